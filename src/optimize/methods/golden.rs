//! Golden-section search in one variable.

use super::context::{StepContext, number};
use super::{Recipe, Scope};
use crate::diagnostic::{Error, Result};
use crate::optimize::{Advance, Evaluations, Halt, Method, Problem, StepExplanation};

/// The share of the interval that a step keeps: (√5 - 1)/2.
const R: f64 = 0.618_033_988_749_894_9;
/// How often an interval is stretched downhill in search of a rise.
const MOST_STRETCHES: usize = 80;

pub static RECIPE: Recipe = Recipe {
    name: "golden",
    summary: "golden-section search, for one variable",
    rule: "r = (sqrt(5) - 1)/2\nc = b - r*(b - a)\nd = a + r*(b - a)\nkeep [a, d] if f(c) <= f(d), and otherwise [c, b]",
    idea: "Compare f at two points inside an interval, and drop the end beyond the higher one. In the golden ratio, the \
           other point serves again. The interval is that of the bounds; without them, it is found by walking downhill \
           from the start. The point shown is the lower of the two.",
    strengths: "It takes one value a step and no derivative, and the interval shrinks by 0.618 whatever f is.",
    weaknesses: "It finds only half the digits of a smooth minimum, and only one of several minima in the interval.",
    citation: "Kiefer (1953)",
    options: &[],
    scope: Scope::Bounds,
    build: |_, problem, start| Ok(Box::new(Section::new(problem, start)?)),
};

#[derive(Clone)]
struct Section {
    problem: Problem,
    /// `a < c < d < b`
    x: [f64; 4],
    /// At `c` and `d`.
    f: [f64; 2],
    /// A narrower interval is not divided, should it close on zero.
    floor: f64,
    spent: Evaluations,
}

/// A point outside the domain is worse than any other.
fn height(context: &StepContext, x: f64) -> f64 {
    Some(context.value(&[x])).filter(|f| !f.is_nan()).unwrap_or(f64::INFINITY)
}

/// An interval within the bounds in which f stops falling, by ever longer strides downhill.
fn bracket(context: &StepContext, start: f64) -> [f64; 2] {
    let (lower, upper) = context.problem.bounds.of(0);
    let inside = |x: f64| x.clamp(lower, upper);
    let stride = 0.1 * if start == 0.0 { 1.0 } else { start.abs() };
    let is_rightward = height(context, inside(start + stride)) < height(context, start);
    let stride = if is_rightward { stride } else { -stride };
    let (mut behind, mut here, mut ahead) = (inside(start - stride), start, inside(start + stride));
    let mut lowest = height(context, start);
    for _ in 0..MOST_STRETCHES {
        match height(context, ahead) {
            f if f < lowest => lowest = f,
            _ => break,
        }
        (behind, here, ahead) = (here, ahead, inside(ahead + (ahead - here) / R));
    }
    [behind.min(ahead), behind.max(ahead)]
}

impl Section {
    fn new(problem: &Problem, start: &[f64]) -> Result<Self> {
        let &[start] = start else {
            let error = Error::new(format!("`golden` is for one variable, and this has {}", start.len()));
            return Err(error.hint("`coordinate` searches along each in turn"));
        };
        let context = StepContext::new(problem);
        let [a, b] = match problem.bounds.of(0) {
            (a, b) if (b - a).is_finite() => [a, b],
            _ => bracket(&context, start),
        };
        let (c, d) = (b - R * (b - a), a + R * (b - a));
        let (f, floor) = ([c, d].map(|x| height(&context, x)), 1e-20 * (b - a));
        Ok(Self { problem: problem.clone(), x: [a, c, d, b], f, floor, spent: context.spent.get() })
    }

    fn keeps_left(&self) -> bool {
        self.f[0] <= self.f[1]
    }

    fn step(&mut self, context: &mut StepContext) {
        let ([a, c, d, b], [fc, fd], sense) = (self.x, self.f, self.problem.sense);
        let value = |x: f64, f: f64| format!("f({}) = {}", number(x), number(sense.shown(f)));
        context.note("interval", "a < c < d < b", || self.x.map(number).join(" < "));
        let better = sense.pick("lower", "higher");
        let (side, formula) = match self.keeps_left() {
            true => (format!("f(c) is {better}, so keep [a, d]; c becomes d"), "c = b - r*(b - a)"),
            false => (format!("f(d) is {better}, so keep [c, b]; d becomes c"), "d = a + r*(b - a)"),
        };
        context.note("compare", side, || format!("{}, {}", value(c, fc), value(d, fd)));
        // Measured from the point that stays, so that rounding cannot put the two out of order.
        let (from, sign, new) = match self.keeps_left() {
            true => (d, '-', c - (1.0 - R) * (c - a)),
            false => (c, '+', d + (1.0 - R) * (b - d)),
        };
        let f = height(context, new);
        (self.x, self.f) = if self.keeps_left() { ([a, new, c, d], [f, fc]) } else { ([c, d, new, b], [fd, f]) };
        context.note("new point", formula, || {
            let [from, r, width, x] = [from, R, self.x[3] - self.x[0], new].map(number);
            format!("{} = {from} {sign} {r}*{width} = {x}, {}", &formula[..1], value(new, f))
        });
        context.arrow("what is kept", &[self.x[0]], 1.0, &[self.x[3] - self.x[0]]);
    }

    fn has_closed(&self) -> bool {
        let [a, _, _, b] = self.x;
        b - a <= self.floor.max(8.0 * f64::EPSILON * a.abs().max(b.abs()))
    }

    /// The inner points only approach a bound, so a closed interval that touches one moves onto it.
    fn land(&mut self, context: &StepContext) {
        let ends = [self.x[0], self.x[3]].into_iter().filter(|&end| self.problem.bounds.touches(0, end));
        if let Some((end, f)) = ends.map(|end| (end, height(context, end))).find(|(_, f)| f.is_finite()) {
            (self.x, self.f) = ([end; 4], [f; 2]);
        }
    }
}

impl Method for Section {
    fn name(&self) -> String {
        RECIPE.name.into()
    }

    fn recipe(&self) -> Option<&'static Recipe> {
        Some(&RECIPE)
    }

    fn point(&self) -> &[f64] {
        &self.x[if self.keeps_left() { 1..2 } else { 2..3 }]
    }

    fn advance(&mut self, steps: u64) -> Advance {
        let problem = self.problem.clone();
        for taken in 0..steps {
            if self.has_closed() {
                return Advance { taken, halt: Some(Halt::Stuck("its interval has closed to a point".into())) };
            }
            let mut context = StepContext::new(&problem);
            self.step(&mut context);
            if self.has_closed() {
                self.land(&context);
            }
            self.spent = self.spent + context.spent.get();
        }
        Advance::all(steps)
    }

    fn evaluations(&self) -> Evaluations {
        self.spent
    }

    fn cost(&self) -> u64 {
        100 + self.problem.objective.cost()
    }

    fn state(&self) -> Vec<(String, Vec<f64>)> {
        ["a", "c", "d", "b"].into_iter().zip(self.x).map(|(name, x)| (name.into(), vec![x])).collect()
    }

    fn descends(&self) -> bool {
        true
    }

    fn explanation(&self) -> StepExplanation {
        let mut context = StepContext::with_explanation(&self.problem);
        self.clone().step(&mut context);
        context.into_explanation()
    }
}

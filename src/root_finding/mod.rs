//! Newton's method, the secant method and bisection, as runs toward a root.
//!
//! They are the textbook's, with no safeguard, so that they match a calculation by hand. Where one stops says nothing:
//! `judge` looks for a proof of a root there.

mod equations;
mod explanation;
mod judge;

use std::sync::Arc;

pub use equations::Equations;

use crate::diagnostic::digits::number;
use crate::diagnostic::{Error, Result};
use crate::fail;
use crate::optimize::objective::Hessian;
use crate::optimize::vector::{is_finite, largest, minus, norm};
use crate::optimize::verdict::Ending;
use crate::optimize::{Advance, Evaluations, Halt, Method, StepExplanation, Verdict};

#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    Newton,
    Secant,
    Bisection,
}

impl Scheme {
    pub const NAMES: [&str; 3] = ["newton", "secant", "bisection"];

    pub fn named(name: &str) -> Option<Self> {
        [Self::Newton, Self::Secant, Self::Bisection].into_iter().find(|scheme| scheme.name() == name)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// A point, with the value of each equation there.
#[derive(Clone)]
struct Iterate {
    x: Vec<f64>,
    f: Vec<f64>,
}

/// Why no more steps are taken.
#[derive(Clone)]
enum Stop {
    /// The steps, the interval or the values are down to rounding error.
    Settled,
    /// The tangent or the secant is level, or has no slope.
    Level,
    /// The next point, where not all is finite.
    Outside(Vec<f64>),
    Cycle(u64),
}

#[derive(Clone)]
pub struct RootFinder {
    pub equations: Arc<Equations>,
    scheme: Scheme,
    /// One point for Newton's method, and two numbers for the others.
    start: Vec<f64>,
    here: Iterate,
    /// The point before.
    last: Iterate,
    /// Those of the interval that bisection keeps. The point is its middle.
    ends: [Iterate; 2],
    /// Where it was when the number of steps was last a power of two (Brent, 1980).
    mark: (u64, [Vec<f64>; 2]),
    taken: u64,
    spent: Evaluations,
    stop: Option<Stop>,
}

impl RootFinder {
    pub fn new(equations: Arc<Equations>, scheme: Scheme, start: Vec<f64>) -> Result<Self> {
        let given = if scheme == Scheme::Newton { [&start[..]; 2] } else { [&start[..1], &start[1..]] };
        let [a, b] = given.map(|x| Iterate { x: x.to_vec(), f: equations.values(x) });
        if let Some(Iterate { x, .. }) = [&a, &b].into_iter().find(|given| !is_finite(&given.f)) {
            fail!("the equation is not defined at the start: {}", equations.fault(x));
        } else if scheme != Scheme::Newton && a.x == b.x {
            fail!("the two starts must differ");
        }
        let ends = if a.x[0] <= b.x[0] { [a.clone(), b.clone()] } else { [b.clone(), a.clone()] };
        let spent = Evaluations { f: if scheme == Scheme::Newton { 1 } else { 2 }, ..Evaluations::default() };
        let mark = (0, [a.x.clone(), b.x.clone()]);
        let mut finder = Self { equations, scheme, start, here: b, last: a, ends, mark, taken: 0, spent, stop: None };
        if scheme == Scheme::Bisection {
            finder.open_interval()?;
        }
        finder.stop = finder.stop.take().or(finder.has_settled().then_some(Stop::Settled));
        Ok(finder)
    }

    /// Moves to the middle of the first interval, unless an end is a root or the middle is outside the domain.
    fn open_interval(&mut self) -> Result<()> {
        let [a, b] = self.ends.clone();
        if let Some(end) = [&a, &b].into_iter().find(|end| self.equations.may_vanish_at(&end.x)) {
            (self.here, self.stop) = (end.clone(), Some(Stop::Settled));
            if self.equations.root_near(&end.x, self.radii()).is_some() {
                return Ok(());
            }
        }
        if (a.f[0] < 0.0) == (b.f[0] < 0.0) {
            let [a, fa, b, fb] = [a.x[0], a.f[0], b.x[0], b.f[0]].map(number);
            let error = Error::new(format!("bisection needs a change of sign, but f({a}) = {fa} and f({b}) = {fb}"));
            return Err(error.hint("choose other ends, or use `secant`; `over` in place of `from` finds every root"));
        }
        self.stop = self.visit(vec![a.x[0].midpoint(b.x[0])]).map(|middle| self.here = middle).err();
        Ok(())
    }

    fn visit(&mut self, x: Vec<f64>) -> Result<Iterate, Stop> {
        self.spent = self.spent + Evaluations::VALUE;
        let f = self.equations.values(&x);
        if is_finite(&x) && is_finite(&f) { Ok(Iterate { x, f }) } else { Err(Stop::Outside(x)) }
    }

    fn step(&mut self) -> Result<(), Stop> {
        let (Iterate { x, f }, mut ends) = (&self.here, self.ends.clone());
        let next = match self.scheme {
            Scheme::Newton => {
                self.spent.grad += 1;
                let jacobian = Some(self.equations.jacobian(x)).filter(|entries| is_finite(entries));
                minus(x, &jacobian.and_then(|rows| Hessian::from_rows(x.len(), &rows).solve(f)).ok_or(Stop::Level)?)
            }
            Scheme::Secant if f[0] == self.last.f[0] => return Err(Stop::Level),
            Scheme::Secant => vec![x[0] - f[0] / (f[0] - self.last.f[0]) * (x[0] - self.last.x[0])],
            Scheme::Bisection => {
                ends[usize::from((f[0] < 0.0) != (self.ends[0].f[0] < 0.0))] = self.here.clone();
                vec![ends[0].x[0].midpoint(ends[1].x[0])]
            }
        };
        let next = self.visit(next)?;
        (self.last, self.ends) = (std::mem::replace(&mut self.here, next), ends);
        self.taken += 1;
        let state = [self.last.x.clone(), self.here.x.clone()];
        if self.has_settled() {
            self.stop = Some(Stop::Settled);
        } else if state == self.mark.1 {
            self.stop = Some(Stop::Cycle(self.taken - self.mark.0));
        } else if self.taken.is_power_of_two() {
            self.mark = (self.taken, state);
        }
        Ok(())
    }

    /// How far the point has just moved, or half the interval.
    fn stride(&self) -> f64 {
        match self.scheme {
            Scheme::Bisection => 0.5 * self.ends[1].x[0] - 0.5 * self.ends[0].x[0],
            _ => largest(&minus(&self.here.x, &self.last.x)),
        }
    }

    fn has_settled(&self) -> bool {
        let x = &self.here.x;
        // A root at 0 could be approached for a thousand steps more.
        let is_at_zero = || {
            self.stride().max(largest(x)) <= f64::EPSILON * largest(&self.start)
                && self.equations.may_vanish_at(&vec![0.0; x.len()])
        };
        let is_still = match self.scheme {
            Scheme::Bisection => self.ends.iter().any(|end| end.x == *x),
            _ => x.iter().zip(&self.last.x).all(|(x, last)| (x - last).abs() <= 2.0 * f64::EPSILON * x.abs()),
        };
        let is_zero = match self.scheme {
            // Beside a jump the value is in doubt too, and the signs lead on to it.
            Scheme::Bisection => self.here.f[0] == 0.0,
            _ => self.equations.may_vanish_at(x),
        };
        is_zero || self.taken > 0 && (is_still || is_at_zero())
    }

    /// The other point of the next secant, or the ends of the interval.
    pub fn companions(&self) -> Vec<f64> {
        match self.scheme {
            Scheme::Newton => Vec::new(),
            Scheme::Secant => self.last.x.clone(),
            Scheme::Bisection => self.ends.iter().map(|end| end.x[0]).collect(),
        }
    }
}

impl Method for RootFinder {
    fn name(&self) -> String {
        self.scheme.name().into()
    }

    fn point(&self) -> &[f64] {
        &self.here.x
    }

    fn advance(&mut self, steps: u64) -> Advance {
        let first = self.taken;
        while self.stop.is_none() && self.taken - first < steps {
            self.step().unwrap_or_else(|stop| self.stop = Some(stop));
        }
        let taken = self.taken - first;
        Advance { taken, halt: (taken < steps).then(|| Halt::Stuck("it can go no further".into())) }
    }

    fn evaluations(&self) -> Evaluations {
        self.spent
    }

    fn cost(&self) -> u64 {
        1000 + 30 * self.equations.cost() + self.here.x.len().pow(3) as u64
    }

    fn state(&self) -> Vec<(String, Vec<f64>)> {
        let Iterate { x, .. } = &self.here;
        let moved = ("step", if x.len() == 1 { x[0] - self.last.x[0] } else { norm(&minus(x, &self.last.x)) });
        let named = match self.scheme {
            Scheme::Newton if x.len() == 1 => vec![("slope", self.equations.jacobian(x)[0]), moved],
            Scheme::Bisection => vec![("a", self.ends[0].x[0]), ("b", self.ends[1].x[0])],
            _ => vec![moved],
        };
        named.into_iter().map(|(name, value)| (name.into(), vec![value])).collect()
    }

    fn seeks_a_root(&self) -> bool {
        true
    }

    fn own_verdict(&self, ending: &Ending) -> Option<Verdict> {
        (!matches!(ending, Ending::Interrupted)).then(|| self.verdict(ending))
    }

    fn explanation(&self) -> StepExplanation {
        self.explain().unwrap_or_default()
    }
}

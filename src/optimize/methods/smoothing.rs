//! Newton's method on a function whose kinks are rounded off less and less.

use std::sync::Arc;

use itertools::izip;

use super::context::{number, vector};
use super::descent::Descent;
use super::newton_damped::Newton;
use super::{Choice, Recipe, Scope};
use crate::diagnostic::{Error, interrupt};
use crate::optimize::vector::minus;
use crate::optimize::{Advance, Evaluations, Halt, Method, Problem, StepExplanation, StepLine};

/// Each stage's width, as a share of the one before.
const NARROWING: f64 = 0.1;
const MOST_STAGES: u32 = 45;
const MOST_RESTING: u32 = 16;
const STEPS_A_STAGE: u32 = 200;

pub static RECIPE: Recipe = Recipe {
    name: "smoothing",
    summary: "Newton on a function whose kinks are rounded off less and less",
    rule: "round off each kink over a width\ntake damped Newton steps to the minimum of that smooth function\n\
           divide the width by 10, and repeat until the minimum stays put",
    idea: "A kink has no Hessian, but a rounded one has, and its minimum tends to the true one as the rounding \
           shrinks.",
    strengths: "It follows a crease that stops every line search: L1 penalties, absolute errors, the largest of \
                several functions.",
    weaknesses: "It takes several Newton steps for each digit, f need not fall at every step, and it cannot see jumps.",
    citation: "Chen (2012)",
    options: &[],
    scope: Scope::Bounds,
    build: |_, problem, start| {
        let lengths: Vec<f64> = start.iter().map(|x| x.abs().max(1.0)).collect();
        match Smoothing::new(problem, start, &lengths, 0.1) {
            Some(method) if problem.objective.has_kinks() => Ok(Box::new(method)),
            _ => Err(Error::new("`smoothing` found no kink to round off").hint("`newton_damped` is the same without")),
        }
    },
};

#[derive(Clone)]
pub struct Smoothing {
    problem: Problem,
    newton: Descent<Newton>,
    width: f64,
    stage: u32,
    steps_in_stage: u32,
    /// The minimum of the stage before.
    last_minimum: Option<Arc<[f64]>>,
    /// How many stages in a row have ended where they began.
    resting: u32,
    /// A long move in each coordinate.
    lengths: Arc<[f64]>,
    spent: Evaluations,
}

/// `problem` with its kinks rounded off.
pub fn rounded_off(problem: &Problem, width: f64) -> Option<Problem> {
    Some(Problem { objective: problem.objective.smoothed(width)?.into(), ..problem.clone() })
}

/// How far the arguments of the kinks range when each coordinate moves by its length.
fn kink_scale(problem: &Problem, x: &[f64], lengths: &[f64]) -> f64 {
    let scale = problem.switches(x).map_or(0.0, |(values, jacobian)| {
        let reach = |j: usize| jacobian.row(j).iter().zip(lengths).map(|(slope, length)| (slope * length).abs()).sum();
        let sizes = values.iter().enumerate().map(|(j, value)| value.abs().max(reach(j)));
        sizes.filter(|size| size.is_finite()).fold(0.0, f64::max)
    });
    // Failing that, the kinks are taken to be in the units of the variable that is nearest to 1.
    let ordinary = lengths.iter().copied().min_by(|a, b| a.ln().abs().total_cmp(&b.ln().abs()));
    if scale > 0.0 { scale } else { ordinary.unwrap_or(1.0) }
}

impl Smoothing {
    /// Starts with a width that is `share` of [`kink_scale`].
    pub fn new(problem: &Problem, start: &[f64], lengths: &[f64], share: f64) -> Option<Self> {
        let width = share * kink_scale(problem, start, lengths);
        Some(Self {
            problem: problem.clone(),
            newton: Self::newton(&rounded_off(problem, width)?, start),
            width,
            stage: 0,
            steps_in_stage: 0,
            last_minimum: None,
            resting: 0,
            lengths: lengths.into(),
            spent: Evaluations::default(),
        })
    }

    fn newton(smooth: &Problem, start: &[f64]) -> Descent<Newton> {
        Descent::new(&Choice::new(&RECIPE), smooth, start, Newton::default())
    }

    pub fn width(&self) -> f64 {
        self.width
    }

    /// Ends a stage and begins the next, unless the minimum has stopped moving.
    fn narrow(&mut self) -> Option<()> {
        let minimum: Arc<[f64]> = self.point().into();
        let moved = minus(&minimum, self.last_minimum.as_ref().unwrap_or(&minimum));
        let still = izip!(&moved, &*minimum, &*self.lengths)
            .all(|(moved, x, length)| moved.abs() <= 1e-17 * length + 4.0 * f64::EPSILON * x.abs());
        // A minimum can rest while the width dwarfs the kinks that matter, so the values must agree too.
        let (f, smooth_f) = (self.problem.objective.value(&minimum), self.newton.value_and_gradient()?.0);
        let resting = if still { self.resting + 1 } else { 0 };
        if self.stage >= MOST_STAGES
            || (resting >= 2 && (f - smooth_f).abs() <= 1e-14 * f.abs())
            || resting >= MOST_RESTING
        {
            return None;
        }
        let smooth = rounded_off(&self.problem, self.width * NARROWING)?;
        // The minimum moves in proportion to the width, so its last move predicts the next.
        let predicted = smooth.bounds.along(&minimum, NARROWING, &moved);
        let better = smooth.objective.value(&predicted) <= smooth.objective.value(&minimum);
        self.spent = self.evaluations() + Evaluations { f: 3, ..Evaluations::default() };
        self.newton = Self::newton(&smooth, if better { &predicted } else { &minimum });
        (self.width, self.stage, self.steps_in_stage) = (self.width * NARROWING, self.stage + 1, 0);
        (self.last_minimum, self.resting) = (Some(minimum), resting);
        Some(())
    }

    /// One Newton step within this stage, if there is one to take.
    pub fn refine(&mut self) -> bool {
        let stepped = self.steps_in_stage < STEPS_A_STAGE && self.newton.advance(1).taken == 1;
        self.steps_in_stage += u32::from(stepped);
        stepped
    }

    /// The method after its next move, which may be a new stage's prediction.
    fn stepped(&self) -> Option<Self> {
        let mut next = self.clone();
        while !next.refine() {
            interrupt::check().ok()?;
            next.narrow()?;
            if next.point() != self.point() {
                break;
            }
        }
        Some(next)
    }
}

impl Method for Smoothing {
    fn name(&self) -> String {
        RECIPE.name.into()
    }

    fn point(&self) -> &[f64] {
        self.newton.point()
    }

    fn advance(&mut self, steps: u64) -> Advance {
        let taken = (0..steps).map_while(|_| self.stepped().map(|next| *self = next)).count() as u64;
        let finished = taken < steps && !interrupt::requested();
        Advance { taken, halt: finished.then(|| Halt::Stuck("less rounding no longer moves the point".into())) }
    }

    fn evaluations(&self) -> Evaluations {
        self.spent + self.newton.evaluations()
    }

    fn cost(&self) -> u64 {
        2 * self.newton.cost()
    }

    fn state(&self) -> Vec<(String, Vec<f64>)> {
        vec![("width".into(), vec![self.width])]
    }

    fn descends(&self) -> bool {
        true
    }

    fn explanation(&self) -> StepExplanation {
        let next = self.stepped().unwrap_or_else(|| self.clone());
        let mut explanation =
            if next.stage == self.stage { self.newton.explanation() } else { StepExplanation::default() };
        if explanation.lines.is_empty() {
            let numbers = format!("theta = {}", vector(next.point()));
            explanation.lines.push(StepLine::new(
                "update",
                "theta = a first guess at the minimum for the new width",
                numbers,
            ));
        }
        let numbers = format!("width = {}", number(next.width));
        explanation
            .lines
            .insert(0, StepLine::new("smoothing", "f = the function with its kinks rounded off over a width", numbers));
        explanation
    }
}

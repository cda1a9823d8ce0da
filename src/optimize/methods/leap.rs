//! One step to a point found by other means, so that the move shows in the run's history.

use super::context::vector;
use crate::optimize::{Advance, Arrow, Evaluations, Halt, Method, StepExplanation, StepLine};

#[derive(Clone)]
pub struct Leap {
    /// The method that it helps out.
    name: String,
    from: Vec<f64>,
    to: Vec<f64>,
    /// How the point was found.
    reason: &'static str,
    landed: bool,
}

impl Leap {
    pub const LABEL: &str = "probe";

    pub fn new(from: &dyn Method, to: Vec<f64>, reason: &'static str) -> Self {
        Self { name: from.name(), from: from.point().to_vec(), to, reason, landed: false }
    }
}

impl Method for Leap {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn label(&self) -> String {
        Self::LABEL.into()
    }

    fn point(&self) -> &[f64] {
        if self.landed { &self.to } else { &self.from }
    }

    fn advance(&mut self, steps: u64) -> Advance {
        let taken = steps.min(u64::from(!self.landed));
        self.landed |= taken > 0;
        Advance { taken, halt: (taken < steps).then(|| Halt::Stuck("it has made its one move".into())) }
    }

    fn evaluations(&self) -> Evaluations {
        Evaluations { f: self.landed.into(), ..Evaluations::default() }
    }

    fn cost(&self) -> u64 {
        1
    }

    fn descends(&self) -> bool {
        true
    }

    fn explanation(&self) -> StepExplanation {
        let numbers = format!("theta = {}", vector(&self.to));
        StepExplanation {
            lines: vec![StepLine::new(Self::LABEL, format!("theta = {}", self.reason), numbers)],
            arrows: vec![Arrow::new("step", &self.from, &self.to)],
        }
    }
}

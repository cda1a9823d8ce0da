//! The methods for general constraints. Each works on the problem's standard form, and keeps multipliers.

pub mod interior;
mod merit;
pub mod sequential;
pub mod sqp;

use std::sync::Arc;

use super::context::StepContext;
use super::{Choice, Recipe};
use crate::diagnostic::{Result, interrupt};
use crate::optimize::nlp::{Nlp, Point, StandardForm, Structure};
use crate::optimize::vector::minus;
use crate::optimize::{Advance, Bounds, Evaluations, Halt, Method, PrimalDual, Problem, StepExplanation};

/// The point, with the variables that the standard form adds, and the multipliers of its rows.
#[derive(Clone)]
pub struct Iterate {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}

/// The part of a method that chooses the next iterate.
pub trait Iteration: Clone + Send + Sync + 'static {
    /// The work of a step, as a multiple of one Newton's step.
    const NEWTON_STEPS: u64;

    fn step(&mut self, context: &mut StepContext, form: &Arc<StandardForm>, here: &Iterate) -> Result<Iterate, Halt>;

    fn state(&self) -> Vec<(&'static str, f64)>;
}

/// An iteration as a [`Method`].
#[derive(Clone)]
struct Constrained<I> {
    choice: Choice,
    problem: Problem,
    form: Arc<StandardForm>,
    iteration: I,
    here: Arc<Iterate>,
    spent: Evaluations,
    halt: Option<Halt>,
}

fn begin<I: Iteration>(
    choice: &Choice,
    problem: &Problem,
    start: &[f64],
    first: impl FnOnce(&StandardForm, &[f64]) -> I,
) -> Result<Box<dyn Method>> {
    let form = problem.standard_form()?;
    let here = Arc::new(Iterate { x: form.lift(start), y: vec![0.0; form.structure().size().1] });
    let iteration = first(&form, &here.x);
    let (choice, problem, spent) = (choice.clone(), problem.clone(), Evaluations::default());
    Ok(Box::new(Constrained { choice, problem, form, iteration, here, spent, halt: None }))
}

impl<I: Iteration> Constrained<I> {
    /// Takes a step, or records why not. An interrupted step leaves no trace.
    fn try_step(&mut self) -> bool {
        let (mut context, mut iteration) = (StepContext::new(&self.problem), self.iteration.clone());
        let outcome = iteration.step(&mut context, &self.form, &self.here);
        if interrupt::requested() {
            return false;
        }
        self.spent = self.spent + context.spent.get();
        let Ok(next) = outcome.map_err(|halt| self.halt = Some(halt)) else { return false };
        // Far out, the objective's own formula may overflow where the standard form's does not.
        if next.x.len() > self.form.own && !self.problem.objective.value(&next.x[..self.form.own]).is_finite() {
            self.halt = Some(Halt::Stuck("f is not finite at its next point".into()));
            return false;
        }
        (self.iteration, self.here) = (iteration, Arc::new(next));
        true
    }
}

impl<I: Iteration> Method for Constrained<I> {
    fn name(&self) -> String {
        self.choice.recipe.name.into()
    }

    fn label(&self) -> String {
        self.choice.label()
    }

    fn recipe(&self) -> Option<&'static Recipe> {
        Some(self.choice.recipe)
    }

    fn point(&self) -> &[f64] {
        &self.here.x[..self.form.own]
    }

    fn primal_dual(&self) -> Option<PrimalDual<'_>> {
        Some(PrimalDual { form: &self.form, x: &self.here.x, y: &self.here.y })
    }

    fn advance(&mut self, steps: u64) -> Advance {
        let taken = (0..steps).take_while(|_| self.halt.is_none() && self.try_step()).count() as u64;
        Advance { taken, halt: self.halt.clone().filter(|_| taken < steps) }
    }

    fn evaluations(&self) -> Evaluations {
        self.spent
    }

    fn cost(&self) -> u64 {
        I::NEWTON_STEPS * self.form.cost()
    }

    fn state(&self) -> Vec<(String, Vec<f64>)> {
        self.iteration.state().into_iter().map(|(name, value)| (name.into(), vec![value])).collect()
    }

    fn footprint(&self) -> usize {
        8 * (8 * (self.here.x.len() + self.here.y.len()) + self.form.structure().cells.len())
    }

    fn descends(&self) -> bool {
        true
    }

    fn explanation(&self) -> StepExplanation {
        let mut context = StepContext::with_explanation(&self.problem);
        if let Ok(next) = self.iteration.clone().step(&mut context, &self.form, &self.here) {
            context.arrow("step", self.point(), 1.0, &minus(&next.x, self.point()));
        }
        context.into_explanation()
    }
}

/// A program whose calls are counted.
struct Counted<'a> {
    form: &'a StandardForm,
    context: &'a StepContext<'a>,
}

impl Nlp for Counted<'_> {
    fn structure(&self) -> &Structure {
        self.form.structure()
    }

    fn bounds(&self) -> &Bounds {
        self.form.bounds()
    }

    fn values(&self, x: &[f64]) -> (f64, Vec<f64>) {
        self.context.count(Evaluations::VALUE);
        self.form.values(x)
    }

    fn at(&self, x: Vec<f64>) -> Point {
        self.context.count(Evaluations::GRADIENT);
        self.form.at(x)
    }

    fn hessian(&self, x: &[f64], weight: f64, y: &[f64]) -> Vec<f64> {
        self.context.count(Evaluations::HESSIAN);
        self.form.hessian(x, weight, y)
    }
}

fn stuck(reason: &str) -> Halt {
    Halt::Stuck(reason.into())
}

/// The first line of every explanation.
fn note_constraints(context: &mut StepContext, form: &StandardForm, x: &[f64]) {
    let formula = "c = the constraints other than bounds, each as c <= 0 or c = 0";
    context.note("constraints", formula, || format!("c = {}", super::context::vector(&form.values(x).1)));
}

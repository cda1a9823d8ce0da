//! What the run loop asks of an optimizer, be it a rule in the language or a method in Rust.

use std::any::Any;
use std::fmt::Display;
use std::ops::Add;

use itertools::Itertools;

use super::Verdict;
use super::methods::Recipe;
use super::methods::exact::Decisions;
use super::nlp::StandardForm;
use super::verdict::Ending;

/// An optimizer in mid-run: its problem, its point and its state.
///
/// A clone must step to the very same bits, however the steps are split between calls of [`Method::advance`],
/// because history is checkpoints and replay. To reach a concrete type, cast to `&dyn Any`.
pub trait Method: Any + Send + Sync + CloneMethod {
    /// Such as `adam`.
    fn name(&self) -> String;

    /// The name with its options, such as `adam(lr = 0.1)`.
    fn label(&self) -> String {
        self.name()
    }

    /// What it was made from, if it is a descent method.
    fn recipe(&self) -> Option<&'static Recipe> {
        None
    }

    fn point(&self) -> &[f64];

    /// Its multipliers, if it is a method for constraints.
    fn primal_dual(&self) -> Option<PrimalDual<'_>> {
        None
    }

    /// Takes `steps` steps, or fewer with a reason. It need not watch for numbers that are not finite, provided that
    /// they reach the point and stay there: the run finds the first such step by replay.
    fn advance(&mut self, steps: u64) -> Advance;

    /// Calls of the objective since this method began.
    fn evaluations(&self) -> Evaluations;

    /// Rough floating-point operations in one step.
    fn cost(&self) -> u64;

    /// The named state, each one number or one for each coordinate.
    fn state(&self) -> Vec<(String, Vec<f64>)> {
        Vec::new()
    }

    /// Rough bytes that a clone takes.
    fn footprint(&self) -> usize {
        32 * self.point().len()
    }

    /// The value and gradient at the point, if the method has them already.
    fn value_and_gradient(&self) -> Option<(f64, &[f64])> {
        None
    }

    /// Whether every step lowers the objective or a merit function, so that it can neither cycle nor blow up.
    fn descends(&self) -> bool {
        false
    }

    /// The steps in one pass over the rows, if a step sees only a batch of them.
    fn steps_per_epoch(&self) -> Option<u64> {
        None
    }

    /// The rate, if a step is plain `theta -= rate*g`.
    fn fixed_rate(&self) -> Option<f64> {
        None
    }

    /// A copy in the same state whose clock is so many steps ahead, if the steps depend on the clock.
    fn postponed(&self, _steps: u64) -> Option<Box<dyn Method>> {
        None
    }

    /// A copy in the same state at another point, if it is a rule.
    fn moved_to(&self, _x: &[f64]) -> Option<Box<dyn Method>> {
        None
    }

    /// The passes over the rows so far, if rows have been added since it began.
    fn epochs(&self) -> Option<f64> {
        None
    }

    /// Whether it looks for a root of the problem's function, and not for a minimum.
    fn seeks_a_root(&self) -> bool {
        false
    }

    /// The verdict on its point, if it does not look for a minimum.
    fn own_verdict(&self, _ending: &Ending) -> Option<Verdict> {
        None
    }

    /// What the next step decides in floating point, if the rest of it can be redone in fractions.
    fn decisions(&self) -> Option<Decisions> {
        None
    }

    /// The working of the step that would be taken next.
    fn explanation(&self) -> StepExplanation {
        StepExplanation::default()
    }
}

/// `name(a = 1, b = 2)`, or just the name if there are no options.
pub fn labelled(name: &str, options: impl IntoIterator<Item = (impl Display, impl Display)>) -> String {
    match options.into_iter().map(|(option, value)| format!("{option} = {value}")).join(", ") {
        options if options.is_empty() => name.into(),
        options => format!("{name}({options})"),
    }
}

pub trait CloneMethod {
    fn boxed(&self) -> Box<dyn Method>;
}

impl<M: Method + Clone> CloneMethod for M {
    fn boxed(&self) -> Box<dyn Method> {
        Box::new(self.clone())
    }
}

/// A point of a standard form, and the multipliers of its rows.
#[derive(Clone, Copy)]
pub struct PrimalDual<'a> {
    pub form: &'a StandardForm,
    pub x: &'a [f64],
    pub y: &'a [f64],
}

pub struct Advance {
    pub taken: u64,
    /// Why the next step was not taken. The method stays where the last good step left it.
    pub halt: Option<Halt>,
}

impl Advance {
    pub fn all(taken: u64) -> Self {
        Self { taken, halt: None }
    }
}

/// Each reason is a clause, such as "the Hessian is singular".
#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    /// The step cannot be computed.
    Undefined(String),
    /// The method finds nothing lower, perhaps because it has converged.
    Stuck(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Evaluations {
    pub f: u64,
    pub grad: u64,
    pub hess: u64,
}

impl Evaluations {
    pub const VALUE: Self = Self { f: 1, grad: 0, hess: 0 };
    /// A gradient comes with its value.
    pub const GRADIENT: Self = Self { f: 1, grad: 1, hess: 0 };
    pub const HESSIAN: Self = Self { f: 0, grad: 0, hess: 1 };
}

impl Add for Evaluations {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { f: self.f + other.f, grad: self.grad + other.grad, hess: self.hess + other.hess }
    }
}

/// One step, told for `explain step` and drawn for `plot step`.
#[derive(Clone, Debug, Default)]
pub struct StepExplanation {
    pub lines: Vec<StepLine>,
    pub arrows: Vec<Arrow>,
}

#[derive(Clone, Debug)]
pub struct StepLine {
    /// What the line does, such as "line search".
    pub rule: String,
    /// In symbols: `theta = theta + alpha*d`.
    pub formula: String,
    /// With this step's numbers: `theta = (1, 2) + 0.5*(-2, 0) = (0, 2)`.
    pub numbers: String,
}

impl StepLine {
    pub fn new(rule: &str, formula: impl Into<String>, numbers: String) -> Self {
        Self { rule: rule.into(), formula: formula.into(), numbers }
    }
}

#[derive(Clone, Debug)]
pub struct Arrow {
    pub label: String,
    pub from: Vec<f64>,
    pub to: Vec<f64>,
}

impl Arrow {
    pub fn new(label: &str, from: &[f64], to: &[f64]) -> Self {
        Self { label: label.into(), from: from.to_vec(), to: to.to_vec() }
    }
}

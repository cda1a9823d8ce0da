//! An objective made from a formula.

mod batched;
mod components;
mod evaluator;
mod gather;
mod hessian;
mod kinks;
mod layers;
mod rows;
mod squares;
mod tapes;
mod terms;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use nalgebra::DMatrix;

pub use batched::{Batched, Window};
use components::Components;
use evaluator::Evaluator;
use kinks::Rounded;
pub use kinks::{has_kinks, root_exponent};
use layers::Layers;
pub use rows::Rows;
use squares::SumOfSquares;
use tapes::{Inputs, POINT};
pub use terms::{Index, index_of, over, separate_kinks, weighted};

use super::l1::{L1Terms, Residuals};
use super::objective::{Hessian, Objective, Squares};
use super::symbolic::Symbolic;
use crate::calculus::degree;
use crate::diagnostic::Result;
use crate::diagnostic::interrupt::once;
use crate::eval::{self, Builder, Circuit};
use crate::expr::{Expr, Shape, Signature, Value};
use crate::interval::Interval;
use crate::interval::convexity::Rules;

/// A sum with more terms than this and than the variables runs over data, and a model must be free to pass its rows.
const MOST_POLES: usize = 32;
const MOST_SWITCHES: f64 = 1e7;

/// All but the gradient is compiled the first time that it is asked for.
pub struct Compiled {
    symbolic: Symbolic,
    evaluator: Evaluator,
    /// The layers of one term, and the other terms.
    layers: Option<(Arc<Layers>, Expr)>,
    has_kinks: bool,
    has_roots: bool,
    squares: OnceLock<Option<SumOfSquares>>,
    l1_terms: OnceLock<Option<L1Terms>>,
    smooth_residuals: OnceLock<Option<Residuals>>,
    switches: OnceLock<Option<Components>>,
    poles: OnceLock<Option<Components>>,
    rounded: OnceLock<Option<Rounded>>,
    modulus: OnceLock<Option<f64>>,
}

impl Compiled {
    /// Fails if the formula has a symbol that is not a parameter.
    pub fn new(formula: &Expr, signature: &Signature) -> Result<Self> {
        let (has_kinks, has_roots) = (kinks::has_kinks(formula, signature), kinks::has_roots(formula, signature));
        let stable = eval::stabilize(formula)?;
        let variables = signature.clone();
        let build = move |formula: &Expr| {
            let mut circuit = Circuit::default();
            let mut builder = Builder::new(&mut circuit);
            builder.bind_point(&variables, POINT);
            let f = builder.build(formula)?;
            Ok((circuit, f, f))
        };
        let layers = Layers::split(&stable, signature).map(|(layers, rest)| (Arc::new(layers), rest));
        let evaluator = Evaluator::new(&stable, layers.as_ref(), build)?;
        let symbolic = Symbolic::new(formula.clone(), stable, signature.clone());
        let (squares, l1_terms, smooth_residuals, switches, poles, rounded, modulus) = Default::default();
        Ok(Self {
            symbolic,
            evaluator,
            layers,
            has_kinks,
            has_roots,
            squares,
            l1_terms,
            smooth_residuals,
            switches,
            poles,
            rounded,
            modulus,
        })
    }

    /// The formula, in its numerically stable form.
    pub fn formula(&self) -> &Expr {
        &self.symbolic.stable
    }

    pub fn signature(&self) -> &Signature {
        &self.symbolic.signature
    }

    /// Whether the argument of a kink is exactly zero, unless there are too many to look at.
    pub fn is_on_a_kink(&self, x: &[f64]) -> bool {
        let switches = || {
            let mut circuit = self.evaluator.tapes.circuit.clone();
            let switches = circuit.switches(self.evaluator.tapes.f);
            let count: f64 = switches.iter().map(|&(scope, _)| circuit.passes(scope)).sum();
            (count <= MOST_SWITCHES).then(|| Components::without_jacobian(circuit, &switches))?
        };
        self.has_kinks && switches().is_some_and(|switches| switches.values(x).contains(&0.0))
    }

    /// Whether its sums are short enough to have been written out.
    pub fn is_straight_line(&self) -> bool {
        !self.evaluator.has_layers() && !self.evaluator.tapes.has_loops()
    }
}

/// Whether `part` has one of the variables in it.
pub fn varies(part: &Expr, signature: &Signature) -> bool {
    part.free_symbols().iter().any(|&symbol| signature.contains(symbol))
}

impl Objective for Compiled {
    fn dimension(&self) -> usize {
        self.signature().dimension()
    }

    fn name(&self, coordinate: usize) -> String {
        self.signature().name(coordinate)
    }

    fn value(&self, x: &[f64]) -> f64 {
        self.evaluator.value(Inputs::at(x))
    }

    fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.evaluator.gradient(Inputs::at(x), gradient)
    }

    fn hessian(&self, x: &[f64]) -> Option<Hessian> {
        match self.evaluator.has_layers() {
            true => self.evaluator.hessian_by_columns(Inputs::at(x), None),
            false => self.evaluator.tapes.hessian(Inputs::at(x)),
        }
    }

    fn has_only_products(&self) -> bool {
        !self.evaluator.forms_hessian(self.dimension())
    }

    fn dense_hessian_cost(&self) -> Option<u64> {
        (!self.evaluator.has_layers()).then(|| self.evaluator.tapes.dense_hessian_cost(self.dimension() as u64))?
    }

    fn strong_convexity(&self) -> Option<f64> {
        let (_, rest) =
            self.layers.as_ref().filter(|_| self.has_only_products() && !self.has_kinks && !self.has_roots)?;
        let of_a_convex_loss_and_a_ridge = || {
            let (n, names) = (self.dimension(), self.signature().parameters.iter().map(|parameter| parameter.name));
            (degree(rest, &names.collect::<Vec<_>>()) == Some(2)).then_some(())?;
            let least = self.evaluator.least_curvature_outside_layers(Inputs::at(&vec![0.0; n]))?;
            let is_convex = || {
                Rules::new(self.signature(), &vec![Interval::ENTIRE; n]).curvature(&(self.formula() - rest)).is_convex
            };
            (least > 0.0 && is_convex()).then_some(least)
        };
        once(&self.modulus, of_a_convex_loss_and_a_ridge).copied()
    }

    fn hessian_times(&self, x: &[f64], direction: &[f64], product: &mut [f64]) {
        self.evaluator.hessian_times(Inputs::at(x), direction, product);
    }

    fn rounding(&self, x: &[f64]) -> f64 {
        self.evaluator.rounding(Inputs::at(x))
    }

    fn symbolic(&self) -> Option<&Symbolic> {
        Some(&self.symbolic)
    }

    fn poles(&self, x: &[f64]) -> Vec<f64> {
        let poles = self.poles.get_or_init(|| {
            let tapes = self.evaluator.outside_layers();
            let mut circuit = tapes.circuit.clone();
            let mut poles = circuit.poles(tapes.f);
            poles.retain(|&(scope, _)| circuit.passes(scope) <= self.dimension().max(MOST_POLES) as f64);
            (!poles.is_empty()).then(|| Components::without_jacobian(circuit, &poles))?
        });
        poles.as_ref().map_or_else(Vec::new, |poles| poles.values(x))
    }

    fn squares(&self) -> Option<&dyn Squares> {
        Some(once(&self.squares, || SumOfSquares::new(self.formula(), self.signature()))?)
    }

    fn l1_terms(&self) -> Option<&L1Terms> {
        let kinked = || separate_kinks(self.formula(), self.signature()).ok().map(|(_, kinked)| kinked);
        self.has_kinks.then(|| once(&self.l1_terms, || terms::l1_terms(&kinked()?, self.signature())))?
    }

    fn smooth_residuals(&self) -> Option<&Residuals> {
        once(&self.smooth_residuals, || {
            let smooth = separate_kinks(self.formula(), self.signature()).ok()?.0;
            let names: Vec<_> = self.signature().parameters.iter().map(|parameter| parameter.name).collect();
            let squares = Box::new(SumOfSquares::new(&smooth, self.signature())?);
            Some(Residuals::new(squares, degree(&smooth, &names) == Some(2)))
        })
    }

    fn has_kinks(&self) -> bool {
        self.has_kinks
    }

    fn has_roots(&self) -> bool {
        self.has_roots
    }

    fn smoothed(&self, width: f64) -> Option<Box<dyn Objective>> {
        let rounded = once(&self.rounded, || Rounded::new(self.formula(), self.signature()))?;
        Some(Box::new(rounded.with_width(width)))
    }

    fn switches(&self, x: &[f64]) -> Option<(Vec<f64>, DMatrix<f64>)> {
        let switches = self.switches.get_or_init(|| {
            let mut circuit = self.evaluator.tapes.circuit.clone();
            let switches = circuit.switches(self.evaluator.tapes.f);
            Components::new(circuit, &switches, self.dimension())
        });
        Some(switches.as_ref()?.jacobian(x))
    }

    fn fault(&self, x: &[f64]) -> Option<String> {
        let point = self.signature().bind(&Value::floats(Shape::Vector(x.len()), x.to_vec())).ok()?;
        eval::fault(&point.apply(self.formula()).ok()?)
    }

    fn cost(&self) -> u64 {
        self.evaluator.cost(None)
    }
}

//! A formula's value and derivatives: by matrix products where it has layers, and otherwise by its tapes.

use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use super::layers::{Layers, Wanted};
use super::tapes::{Inputs, Tapes};
use crate::diagnostic::{Result, interrupt};
use crate::eval::{Circuit, Wire};
use crate::expr::Expr;
use crate::optimize::objective::Hessian;
use crate::optimize::vector::is_finite;

/// Past this many weights in layers, a few dozen products with the Hessian cost far less than forming it.
const LARGEST_FORMED: usize = 300;

/// Tapes that are made when they are first used.
pub enum Later {
    FromCircuit(LazyLock<Tapes, Box<dyn FnOnce() -> Tapes + Send>>),
    /// They give NaN for as long as the circuit cannot be built, as after Ctrl-C.
    FromFormula(OnceLock<Option<Tapes>>, Box<dyn Fn() -> Option<Tapes> + Send + Sync>),
}

impl Deref for Later {
    type Target = Tapes;

    fn deref(&self) -> &Tapes {
        static UNDEFINED: LazyLock<Tapes> = LazyLock::new(|| {
            let mut circuit = Circuit::default();
            let f = circuit.constant(f64::NAN);
            Tapes::new(circuit, f, f)
        });
        match self {
            Self::FromCircuit(tapes) => tapes,
            Self::FromFormula(tapes, make) => interrupt::once(tapes, make).unwrap_or(&UNDEFINED),
        }
    }
}

/// A circuit, the function in it, and the value to return with each gradient.
type Built = (Circuit, Wire, Wire);

impl Tapes {
    fn of((circuit, f, returned): Built) -> Self {
        Self::new(circuit, f, returned)
    }
}

pub struct Evaluator {
    /// Of the whole formula. Beside layers, they only serve where a number overflows or is undefined.
    pub tapes: Later,
    /// The layers of one term, and the tapes of the others.
    layered: Option<(Arc<Layers>, Tapes)>,
}

impl Evaluator {
    /// `split` has the layers and the other terms. `build` makes the circuit of a formula, for its tapes.
    pub fn new(
        formula: &Expr,
        split: Option<&(Arc<Layers>, Expr)>,
        build: impl Fn(&Expr) -> Result<Built> + Send + Sync + 'static,
    ) -> Result<Self> {
        let Some((layers, rest)) = split else {
            let built = build(formula)?;
            return Ok(Self { tapes: Later::FromCircuit(LazyLock::new(Box::new(|| Tapes::of(built)))), layered: None });
        };
        let (layered, formula) = (Some((layers.clone(), Tapes::of(build(rest)?))), formula.clone());
        let make = move || build(&formula).ok().map(Tapes::of);
        Ok(Self { tapes: Later::FromFormula(OnceLock::new(), Box::new(make)), layered })
    }

    pub fn has_layers(&self) -> bool {
        self.layered.is_some()
    }

    pub fn forms_hessian(&self, variables: usize) -> bool {
        !self.has_layers() || variables <= LARGEST_FORMED
    }

    /// Of a gradient on so many rows, or on all.
    pub fn cost(&self, rows: Option<usize>) -> u64 {
        let of_layers = |(layers, rest): &(Arc<Layers>, Tapes)| {
            layers.cost * rows.unwrap_or(layers.rows.count) as u64 + rest.cost()
        };
        self.layered.as_ref().map_or_else(|| self.tapes.cost(), of_layers)
    }

    fn run(&self, inputs: Inputs, wanted: Wanted, vector: &mut [f64]) -> f64 {
        let by_tapes = |tapes: &Tapes, vector: &mut [f64]| match wanted {
            Wanted::Value => tapes.value(inputs),
            Wanted::Rounding => tapes.rounding(inputs),
            Wanted::Gradient => tapes.gradient(inputs, vector),
            Wanted::HessianTimes(direction) => {
                tapes.hessian_times(inputs, direction, vector);
                0.0
            }
        };
        let by_layers =
            self.layered.as_ref().map(|(layers, rest)| by_tapes(rest, vector) + layers.run(inputs, wanted, vector));
        by_layers.filter(|f| f.is_finite() && is_finite(vector)).unwrap_or_else(|| by_tapes(&self.tapes, vector))
    }

    pub fn value(&self, inputs: Inputs) -> f64 {
        self.run(inputs, Wanted::Value, &mut [])
    }

    pub fn rounding(&self, inputs: Inputs) -> f64 {
        self.run(inputs, Wanted::Rounding, &mut [])
    }

    /// The tapes of all that is not in layers.
    pub fn outside_layers(&self) -> &Tapes {
        self.layered.as_ref().map_or_else(|| &*self.tapes, |(_, rest)| rest)
    }

    /// A bound below the eigenvalues of the Hessian of all that is not in layers, by Gershgorin's circles.
    pub fn least_curvature_outside_layers(&self, inputs: Inputs) -> Option<f64> {
        let Hessian::Sparse(hessian) = self.outside_layers().hessian(inputs)? else { return None };
        let mut bounds = vec![0.0; hessian.order()];
        hessian.entries().for_each(|(i, j, entry)| bounds[i] += if i == j { entry } else { -entry.abs() });
        is_finite(&bounds).then(|| bounds.into_iter().reduce(f64::min))?
    }

    pub fn gradient(&self, inputs: Inputs, gradient: &mut [f64]) -> f64 {
        self.run(inputs, Wanted::Gradient, gradient)
    }

    pub fn hessian_times(&self, inputs: Inputs, direction: &[f64], product: &mut [f64]) {
        self.run(inputs, Wanted::HessianTimes(direction), product);
    }

    pub fn hessian_by_columns(&self, inputs: Inputs, rows: Option<usize>) -> Option<Hessian> {
        let (n, times) =
            (inputs.x.len(), |unit: &[f64], product: &mut [f64]| self.hessian_times(inputs, unit, product));
        self.forms_hessian(n).then(|| Hessian::by_columns(n, self.cost(rows), times))?
    }
}

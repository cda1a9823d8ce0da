//! A formula's value and derivatives: by matrix products where it has layers, and otherwise by its tapes.

use std::sync::{Arc, LazyLock};

use super::layers::{Layers, Wanted};
use super::tapes::{Inputs, Tapes};
use crate::optimize::objective::Hessian;
use crate::optimize::vector::is_finite;

/// Past this many weights in layers, a few dozen products with the Hessian cost far less than forming it.
const LARGEST_FORMED: usize = 300;

type Later<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

pub struct Evaluator {
    /// Of the whole formula. Beside layers, they only serve where a number overflows or is undefined.
    pub tapes: Later<Tapes>,
    /// The layers of one term, and the tapes of the others.
    layered: Option<(Arc<Layers>, Tapes)>,
}

impl Evaluator {
    pub fn new(tapes: impl FnOnce() -> Tapes + Send + 'static, layered: Option<(Arc<Layers>, Tapes)>) -> Self {
        Self { tapes: LazyLock::new(Box::new(tapes)), layered }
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

//! The tapes of one function. Each derivative past the gradient is compiled the first time that it is asked for.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use super::gather::Gather;
use super::hessian::{Assembly, SecondDerivatives};
use crate::diagnostic::interrupt::{self, once};
use crate::eval::{Adjoint, Circuit, Effect, Op, Place, Scope, Tape, Wire};
use crate::linalg::Pattern;
use crate::optimize::objective::Hessian;

/// The slices that the tapes read.
pub const POINT: usize = 0;
pub const SETTINGS: usize = 1;
pub const ORDER: usize = 2;
const DIRECTION: usize = 3;
pub const CELLS: usize = 4;
/// The slices that they write.
const VALUE: usize = 0;
const VECTOR: usize = 1;

/// Rough operations in finding the place of a second derivative, and storing it there.
const ENTRY_COST: u64 = 300;

#[derive(Clone, Copy, Default)]
pub struct Inputs<'a> {
    pub x: &'a [f64],
    /// Numbers that are not variables, yet change from call to call: the ends of a batch, or a width.
    pub settings: &'a [f64],
    /// The order of the rows, if they are shuffled, and how far apart a batch's columns are gathered.
    pub order: &'a [f64],
    pub stride: usize,
}

impl<'a> Inputs<'a> {
    pub fn at(x: &'a [f64]) -> Self {
        Self { x, ..Self::default() }
    }

    pub fn slices(self, direction: &'a [f64]) -> [&'a [f64]; 4] {
        [self.x, self.settings, self.order, direction]
    }
}

pub struct Tapes {
    pub circuit: Circuit,
    pub f: Wire,
    adjoints: Vec<Adjoint>,
    gradient: Tape,
    gather: Gather,
    value: OnceLock<Tape>,
    rounding: OnceLock<Tape>,
    product: OnceLock<Tape>,
    seconds: OnceLock<Option<SecondDerivatives>>,
    assembly: OnceLock<Option<Assembly>>,
}

impl Tapes {
    /// The value `returned` with each gradient is `f` itself, or a constant where nobody needs it.
    pub fn new(mut circuit: Circuit, f: Wire, returned: Wire) -> Self {
        let adjoints = circuit.gradient(f);
        let mut effects = scatter(&adjoints);
        effects.push(Circuit::output(VALUE, 0, returned));
        let (value, rounding, product, seconds, assembly) = Default::default();
        let gather = Gather::new(circuit.gathered.clone());
        Self {
            gradient: circuit.tape(&effects),
            gather,
            circuit,
            f,
            adjoints,
            value,
            rounding,
            product,
            seconds,
            assembly,
        }
    }

    /// Runs a tape that adds to a vector, writes a value, or both.
    fn run(&self, inputs: Inputs, tape: &Tape, direction: &[f64], vector: &mut [f64]) -> f64 {
        thread_local!(static BUFFER: Cell<Vec<f64>> = const { Cell::new(Vec::new()) });
        let mut value = [0.0];
        vector.fill(0.0);
        match inputs {
            Inputs { x, settings: &[first, last], order: order @ [_, ..], stride } => {
                let (mut cells, positions) = (BUFFER.take(), first as usize - 1..last as usize);
                cells.resize(self.gather.columns.len() * stride, 0.0);
                self.gather.rows(order, positions.clone(), &mut cells, stride);
                let slices = [x, &[1.0, positions.len() as f64], &order[positions], direction, &cells];
                tape.run(&slices, &mut [&mut value, vector], &mut []);
                BUFFER.set(cells);
            }
            _ => tape.run(&inputs.slices(direction), &mut [&mut value, vector], &mut []),
        }
        value[0]
    }

    pub fn cost(&self) -> u64 {
        self.gradient.cost()
    }

    pub fn has_loops(&self) -> bool {
        self.gradient.has_loops()
    }

    pub fn value(&self, inputs: Inputs) -> f64 {
        self.run(
            inputs,
            self.value.get_or_init(|| self.circuit.tape(&[Circuit::output(VALUE, 0, self.f)])),
            &[],
            &mut [],
        )
    }

    pub fn gradient(&self, inputs: Inputs, gradient: &mut [f64]) -> f64 {
        let value = self.run(inputs, &self.gradient, &[], gradient);
        if value.is_nan() {
            gradient.fill(f64::NAN);
        }
        value
    }

    /// The inputs must not change which second derivatives there are, as the rows of a batch might.
    pub fn hessian(&self, inputs: Inputs) -> Option<Hessian> {
        self.assembly(inputs).map_or_else(|| self.hessian_by_columns(inputs), |assembly| Some(assembly.at(inputs)))
    }

    fn assembly(&self, inputs: Inputs) -> Option<&Assembly> {
        once(&self.assembly, || Assembly::new(self.seconds()?, inputs))
    }

    fn seconds(&self) -> Option<&SecondDerivatives> {
        once(&self.seconds, || SecondDerivatives::new(&self.circuit, &self.adjoints))
    }

    /// Rough operations in forming the Hessian of `n` variables, unless it is sparse.
    pub fn dense_hessian_cost(&self, n: u64) -> Option<u64> {
        match self.seconds() {
            Some(seconds) => {
                Some(seconds.count as u64).filter(|&count| count >= n * n / 10).map(|count| ENTRY_COST * count)
            }
            None => Some(3 * n * self.cost()),
        }
    }

    /// Which entries of the Hessian can be nonzero. `None` if they are too many.
    pub fn hessian_pattern(&self, inputs: Inputs) -> Option<Arc<Pattern>> {
        let n = inputs.x.len();
        let full = || Pattern::of_cells(n, (0..n).flat_map(|j| (j..n).map(move |i| (i, j))));
        let sparse = self.assembly(inputs).map(|assembly| assembly.pattern.clone());
        sparse.or_else(|| (n <= Hessian::LARGEST_DENSE && !interrupt::requested()).then(|| Arc::new(full())))
    }

    /// Those of [`Self::hessian_pattern`]. They are NaN on Ctrl-C, or if they are too much work.
    pub fn hessian_entries(&self, inputs: Inputs) -> Vec<f64> {
        if let Some(assembly) = self.assembly(inputs) {
            return assembly.entries(inputs);
        }
        let (n, dense) = (inputs.x.len(), self.hessian_by_columns(inputs).map(Hessian::into_dense));
        let entry = |i: usize, j: usize| dense.as_ref().map_or(f64::NAN, |dense| dense[(i, j)]);
        (0..n).flat_map(|j| (j..n).map(move |i| entry(i, j))).collect()
    }

    pub fn hessian_by_columns(&self, inputs: Inputs) -> Option<Hessian> {
        Hessian::by_columns(inputs.x.len(), self.cost(), |unit, product| self.hessian_times(inputs, unit, product))
    }

    pub fn hessian_times(&self, inputs: Inputs, direction: &[f64], product: &mut [f64]) {
        self.run(inputs, self.product.get_or_init(|| self.product_tape()), direction, product);
    }

    pub fn rounding(&self, inputs: Inputs) -> f64 {
        let tape = self.rounding.get_or_init(|| {
            let mut circuit = self.circuit.clone();
            let bound = circuit.rounding(self.f, Scope::TOP);
            circuit.tape(&[Circuit::output(VALUE, 0, bound)])
        });
        let bound = self.run(inputs, tape, &[], &mut []);
        if bound.is_finite() { bound } else { self.value(inputs).abs() * f64::EPSILON }
    }

    /// The Hessian times a direction is the gradient of the slope along it.
    fn product_tape(&self) -> Tape {
        let mut circuit = self.circuit.clone();
        let along = |adjoint: &Adjoint| {
            let component = circuit.load(Place::given(DIRECTION), adjoint.coordinate);
            // An index that is out of range in a branch not taken reads NaN, and its derivative is 0.
            (adjoint.scope, circuit.apply(Op::GuardedMul, &[adjoint.derivative, component]))
        };
        let parts = self.adjoints.iter().map(along).collect();
        let slope = circuit.gather(parts, Scope::TOP);
        let effects = scatter(&circuit.gradient(slope));
        circuit.tape(&effects)
    }
}

/// The effects that add derivatives into a vector.
fn scatter(adjoints: &[Adjoint]) -> Vec<Effect> {
    adjoints.iter().map(|a| Effect::add(a.scope, Place::given(VECTOR), a.coordinate, a.derivative)).collect()
}

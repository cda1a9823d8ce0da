//! An objective on a batch of its rows.

use std::sync::OnceLock;

use super::{Compiled, POINT, VALUE, VECTOR, hessian, product_tape, scatter};
use crate::diagnostic::Result;
use crate::eval::{Adjoint, Batch, Builder, Circuit, Place, Tape, Wire};
use crate::expr::{Domain, FoldKind, Node, Rows, postorder};
use crate::optimize::objective::Hessian;

const ENDS: usize = 2;
const ORDER: usize = 3;

/// The rows of one batch: those from one position to another, counting from 1, in `order` if the rows are shuffled.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub ends: [f64; 2],
    pub order: &'a [f64],
}

pub struct Batched {
    circuit: Circuit,
    f: Wire,
    adjoints: Vec<Adjoint>,
    gradient: Tape,
    value: OnceLock<Tape>,
    product: OnceLock<Tape>,
}

impl Compiled {
    /// The rows that batches are drawn from: the most that any sum or mean of the variables runs over.
    pub fn rows(&self) -> Option<Rows> {
        let folds = postorder([&self.formula]).into_iter().filter(|part| !part.is_constant());
        let rows = folds.filter_map(|part| match part.node() {
            Node::Fold(fold)
                if fold.kind != FoldKind::Product
                    && let Domain::Rows(rows) = &fold.domain =>
            {
                Some(rows)
            }
            _ => None,
        });
        rows.max_by_key(|rows| rows.count).cloned()
    }
}

impl Batched {
    pub fn new(whole: &Compiled, rows: Rows, size: usize, shuffled: bool) -> Result<Self> {
        let mut circuit = Circuit::default();
        let (first, last) = (circuit.input(ENDS, 0), circuit.input(ENDS, 1));
        let mut builder = Builder::new(&mut circuit);
        builder.batch = Some(Batch { rows, size, first, last, order: shuffled.then(|| Place::given(ORDER)) });
        builder.bind_point(&whole.signature, POINT);
        let f = builder.build(&whole.formula)?;
        let adjoints = circuit.gradient(f);
        let mut effects = scatter(&adjoints, VECTOR);
        // The value is wanted only to tell whether the point has left the domain.
        effects.extend((!whole.formula.is_total()).then(|| Circuit::output(VALUE, 0, f)));
        Ok(Self {
            gradient: circuit.tape(&effects),
            circuit,
            f,
            adjoints,
            value: OnceLock::new(),
            product: OnceLock::new(),
        })
    }

    pub fn cost(&self) -> u64 {
        self.gradient.cost()
    }

    pub fn value(&self, window: Window, x: &[f64]) -> f64 {
        run(self.value.get_or_init(|| self.circuit.tape(&[Circuit::output(VALUE, 0, self.f)])), window, x, &[], &mut [])
    }

    pub fn gradient(&self, window: Window, x: &[f64], gradient: &mut [f64]) {
        if run(&self.gradient, window, x, &[], gradient).is_nan() {
            gradient.fill(f64::NAN);
        }
    }

    pub fn hessian(&self, window: Window, x: &[f64]) -> Option<Hessian> {
        let tape = self.product.get_or_init(|| product_tape(&self.circuit, &self.adjoints));
        hessian::by_columns(x.len(), self.cost(), |unit, product| {
            run(tape, window, x, unit, product);
        })
    }
}

fn run(tape: &Tape, window: Window, x: &[f64], direction: &[f64], vector: &mut [f64]) -> f64 {
    let mut value = [0.0];
    vector.fill(0.0);
    tape.run(&[x, direction, &window.ends, window.order], &mut [&mut value, vector], &mut []);
    value[0]
}

//! An objective on a batch of its rows.

use super::Compiled;
use super::evaluator::Evaluator;
use super::tapes::{CELLS, Inputs, ORDER, POINT, SETTINGS};
use crate::diagnostic::Result;
use crate::eval::{Batch, Builder, Circuit, Place, Shuffle};
use crate::expr::{Domain, Expr, FoldKind, Node, Rows, postorder};
use crate::optimize::objective::Hessian;

/// The rows of one batch: those from one position to another, counting from 1, in `order` if the rows are shuffled.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub ends: [f64; 2],
    pub order: &'a [f64],
}

/// With room for a whole group of lanes, and not a power of two, which would crowd the columns into one cache set.
fn stride_for(size: usize) -> usize {
    size.next_multiple_of(16) + 8
}

pub struct Batched {
    evaluator: Evaluator,
    size: usize,
}

impl Compiled {
    /// The rows that batches are drawn from: the most that any sum or mean of the variables runs over.
    pub fn rows(&self) -> Option<Rows> {
        let folds = postorder([self.formula()]).into_iter().filter(|part| !part.is_constant());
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
        let (layers, signature) =
            (whole.layers.as_ref().filter(|(layers, _)| layers.rows == rows), whole.signature().clone());
        let build = move |formula: &Expr| {
            let mut circuit = Circuit::default();
            let (first, last) = (circuit.input(SETTINGS, 0), circuit.input(SETTINGS, 1));
            let mut builder = Builder::new(&mut circuit);
            let shuffle = Shuffle { order: Place::given(ORDER), cells: Place::given(CELLS), stride: stride_for(size) };
            builder.batch = Some(Batch { rows: rows.clone(), size, first, last, shuffle: shuffled.then_some(shuffle) });
            builder.bind_point(&signature, POINT);
            let f = builder.build(formula)?;
            // With a gradient, the value is wanted only to tell whether the point has left the domain.
            Ok((circuit, f, if formula.is_total() { Circuit::ZERO } else { f }))
        };
        Ok(Self { evaluator: Evaluator::new(whole.formula(), layers, build)?, size })
    }

    fn inputs<'a>(&self, window: &'a Window, x: &'a [f64]) -> Inputs<'a> {
        Inputs { x, settings: &window.ends, order: window.order, stride: stride_for(self.size) }
    }

    pub fn cost(&self) -> u64 {
        self.evaluator.cost(Some(self.size))
    }

    pub fn value(&self, window: Window, x: &[f64]) -> f64 {
        self.evaluator.value(self.inputs(&window, x))
    }

    pub fn gradient(&self, window: Window, x: &[f64], gradient: &mut [f64]) {
        self.evaluator.gradient(self.inputs(&window, x), gradient);
    }

    pub fn hessian(&self, window: Window, x: &[f64]) -> Option<Hessian> {
        self.evaluator.hessian_by_columns(self.inputs(&window, x), Some(self.size))
    }
}

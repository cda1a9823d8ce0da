//! Formulas as one list of simple operations, which a search runs forward for ranges and backward for everything else.
//!
//! A range is taken over the points of a box where its formula is defined, and comes with a [`Regularity`].

mod compile;
mod forward;
mod growth;
mod narrow;
mod slopes;

use super::Interval;
use super::program::Exponent;
use crate::expr::Function;

/// What is known of a formula throughout a box, from best to worst: the decorations of IEEE 1788.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Regularity {
    /// Also a little way beyond the box.
    Smooth,
    /// It may have kinks.
    Lipschitz,
    /// It may have jumps, or infinite slopes.
    Defined,
    /// It may be undefined in places.
    Partial,
    /// It is defined nowhere.
    Empty,
}

/// An operand is the position of an earlier operation. The variables come first.
enum Operation {
    Variable,
    /// A constant, plus multiples of operands.
    Linear(Interval, Vec<(Interval, usize)>),
    Product(usize, usize),
    Power(usize, Exponent),
    /// A smooth function that is defined everywhere.
    Call(Function, usize),
    /// A special function, whose range is undefined where it may be. With one argument, both operands are that.
    Special(Function, usize, usize),
    /// Within a power `exp(v*ln(u))`, 0 is in its domain.
    Ln {
        of: usize,
        allows_zero: bool,
    },
    Abs(usize),
    Max(usize, usize),
    /// `floor`, `sign`, or a relation of the operand to 0.
    Step(Function, usize),
    If(usize, usize, usize),
}

pub struct Graph {
    operations: Vec<Operation>,
    /// False for those that only a branch of an `if` needs, which may be undefined without harm.
    is_required: Vec<bool>,
    outputs: Vec<usize>,
    dimension: usize,
    cost: u64,
}

/// The range of every operation over one box. It is kept between boxes, to save allocating.
#[derive(Clone, Default)]
pub struct Enclosures {
    ranges: Vec<Interval>,
    regularities: Vec<Regularity>,
    /// The narrowed ranges or the adjoints of a backward pass.
    backward: Vec<Interval>,
    partial_sums: Vec<Interval>,
}

impl Graph {
    /// Roughly, the operations in one pass.
    pub fn cost(&self) -> u64 {
        self.cost
    }

    pub fn output_count(&self) -> usize {
        self.outputs.len()
    }

    pub fn range(&self, over: &Enclosures, output: usize) -> Interval {
        over.ranges[self.outputs[output]]
    }

    /// That of the worst output.
    pub fn regularity(&self, over: &Enclosures) -> Regularity {
        self.outputs.iter().map(|&k| over.regularities[k]).max().unwrap_or(Regularity::Smooth)
    }

    /// The first output's range, and the regularity.
    pub fn over(&self, region: &[Interval]) -> (Interval, Regularity) {
        let mut over = Enclosures::default();
        self.enclose(region, &mut over);
        (self.range(&over, 0), self.regularity(&over))
    }
}

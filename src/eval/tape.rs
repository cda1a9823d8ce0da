//! A scheduled program: steps on numbered registers, with loops.

use std::sync::Arc;

use super::machine::Hot;
use super::op::Reduction;
use super::{Op, Place, WriteMode};
use crate::diagnostic::interrupt;

/// The numbers of the two kinds of register.
pub(super) type ScalarId = u32;
pub(super) type BlockId = u32;

#[derive(Clone)]
pub struct Tape {
    /// The top level, as a loop that goes round once.
    pub(super) top: Loop,
    /// The values of the first scalar registers, starting with 0 and 1.
    pub(super) constants: Vec<f64>,
    /// How many registers of each kind it needs.
    pub(super) scalars: usize,
    pub(super) blocks: usize,
    /// The most totals of any loop in lanes.
    pub(super) totals: usize,
    pub(super) tables: Vec<Arc<Vec<f64>>>,
    /// The widest vector instructions that the processor has.
    pub(super) arch: pulp::Arch,
    /// Whether Ctrl-C may end a run early, leaving its outputs meaningless.
    pub(super) abandonable: bool,
}

/// A register: one number, or a block with one for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Register {
    Scalar(ScalarId),
    Block(BlockId),
}

impl Register {
    pub const ZERO: ScalarId = 0;
    pub const ONE: ScalarId = 1;
}

/// An index in each lane.
#[derive(Clone, Copy, Debug)]
pub(super) enum Indexes {
    /// A scalar register has the first, and each next one is `stride` further.
    Strided {
        first: ScalarId,
        stride: i64,
    },
    Block(BlockId),
}

/// Its tag is a byte of its own, which is the quickest to dispatch on.
#[derive(Clone, Debug)]
#[repr(u8)]
pub(super) enum Step {
    /// One operation on scalars.
    Apply { op: Op, out: ScalarId, operands: [ScalarId; 3] },
    /// Loads from fixed positions of a given slice.
    Fetch { slice: usize, moves: Vec<(ScalarId, usize)> },
    /// Writes to fixed positions of a given slice.
    Put { mode: WriteMode, slice: usize, moves: Vec<(ScalarId, usize)> },
    /// Loads from a computed index.
    Load { out: ScalarId, place: Place, index: ScalarId },
    /// Writes to a computed index.
    Write { mode: WriteMode, place: Place, index: ScalarId, value: ScalarId },
    /// Appends a scalar, or every lane, to a stream.
    Push { stream: usize, value: Register },
    /// Goes round an inner loop.
    Loop(Box<Loop>),
    /// One operation in every lane.
    ApplyLanes { op: Op, out: BlockId, operands: [Register; 3] },
    /// `start` plus each scalar times its block: a chain of multiply-adds in one pass.
    Combine { out: BlockId, start: Register, terms: Vec<(ScalarId, BlockId)> },
    /// A moving average in every lane.
    Blend { out: BlockId, blend: Blend },
    /// Counts along the lanes.
    Ramp { out: BlockId, first: ScalarId, stride: f64 },
    /// Loads from an index in each lane.
    LoadLanes { out: BlockId, place: Place, indexes: Indexes },
    /// Writes to an index in each lane.
    WriteLanes { mode: WriteMode, place: Place, indexes: Indexes, value: BlockId },
    /// Loads the same rows of several tables that are all this long.
    Columns { first: ScalarId, length: usize, tables: Vec<(BlockId, usize)> },
    /// Adds the lanes of each term, times those of `weight`, to the loop's total with the position beside it.
    Sum { weight: Option<BlockId>, terms: Vec<(BlockId, usize)> },
    /// Combines the lanes of a term into a scalar, one by one.
    Collect { reduction: Reduction, total: ScalarId, term: BlockId },
    /// Combines a term into a running total, lane by lane.
    Accumulate { reduction: Reduction, total: BlockId, term: Register },
}

/// `weight*(a*b) + decay*old`, for the factors `a` and `b`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blend {
    pub weight: ScalarId,
    pub factors: [Register; 2],
    pub decay: ScalarId,
    pub old: BlockId,
}

#[derive(Clone, Debug)]
pub(super) struct Loop {
    pub counter: ScalarId,
    pub first: ScalarId,
    pub last: ScalarId,
    /// Whether each pass takes a block of counter values, one to a lane.
    pub lanes: bool,
    pub totals: Vec<(Reduction, Register)>,
    pub body: Vec<Step>,
    /// Rough operations for one counter value.
    pub cost: f64,
    /// The output slices that it adds to, unless it also stores and so cannot be split among threads.
    pub adds_to: Option<Vec<usize>>,
    pub hot: Hot,
}

impl Loop {
    /// Whether to leave it after Ctrl-C. One that fills a stream goes on, since readers count on its length.
    #[cold]
    pub fn abandon(&self) -> bool {
        !self.pushes() && interrupt::abandon()
    }

    fn pushes(&self) -> bool {
        self.body.iter().any(|step| match step {
            Step::Loop(inner) => inner.pushes(),
            step => matches!(step, Step::Push { .. }),
        })
    }
}

impl Tape {
    /// A tape of so many operations takes long enough that Ctrl-C always ends it early.
    pub const INTERRUPTIBLE_COST: u64 = 300_000_000;

    /// Rough operations in one run.
    pub fn cost(&self) -> u64 {
        self.top.cost as u64 + 1
    }

    pub fn has_loops(&self) -> bool {
        self.top.body.iter().any(|step| matches!(step, Step::Loop(_)))
    }

    /// Lets Ctrl-C end a run early. The caller must then check for it before using the outputs.
    pub fn abandonable(self) -> Self {
        Self { abandonable: true, ..self }
    }
}

//! A scheduled program: steps on numbered registers, with loops.

use std::sync::Arc;

use super::op::Reduction;
use super::{Op, Place};

#[derive(Clone)]
pub struct Tape {
    /// The top level, as a loop that goes round once.
    pub(super) top: Loop,
    /// The first scalar registers.
    pub(super) constants: Vec<f64>,
    pub(super) scalars: usize,
    pub(super) blocks: usize,
    pub(super) tables: Vec<Arc<Vec<f64>>>,
    /// The widest vector instructions that the processor has.
    pub(super) arch: pulp::Arch,
    /// Whether Ctrl-C may end a run early, leaving its outputs meaningless.
    pub(super) abandonable: bool,
}

/// A register: one number, or a block with one for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Register {
    Scalar(u32),
    Block(u32),
}

/// An index in each lane.
#[derive(Clone, Copy, Debug)]
pub(super) enum Indexes {
    /// A scalar register has the first, and each next one is `stride` further.
    Strided {
        first: u32,
        stride: i64,
    },
    Block(u32),
}

/// Its tag is a byte of its own, which is the quickest to dispatch on.
#[derive(Clone, Debug)]
#[repr(u8)]
pub(super) enum Step {
    Apply {
        op: Op,
        out: u32,
        operands: [u32; 3],
    },
    /// Loads and writes at fixed positions of a given slice: a register and a position for each.
    Fetch {
        slice: usize,
        moves: Vec<(u32, usize)>,
    },
    Put {
        add: bool,
        slice: usize,
        moves: Vec<(u32, usize)>,
    },
    Load {
        out: u32,
        place: Place,
        index: u32,
    },
    Write {
        add: bool,
        place: Place,
        index: u32,
        value: u32,
    },
    Push {
        stream: usize,
        value: Register,
    },
    Loop(Box<Loop>),
    ApplyLanes {
        op: Op,
        out: u32,
        operands: [Register; 3],
    },
    /// `start` plus each scalar times its block: a chain of multiply-adds in one pass.
    Combine {
        out: u32,
        start: Register,
        terms: Vec<(u32, u32)>,
    },
    /// `weights[0]*(a*b) + weights[1]*old`, which is the shape of every moving average.
    Blend {
        out: u32,
        weights: [u32; 2],
        factors: [Register; 2],
        old: u32,
    },
    /// Counts along the lanes.
    Ramp {
        out: u32,
        first: u32,
        stride: f64,
    },
    LoadLanes {
        out: u32,
        place: Place,
        indexes: Indexes,
    },
    WriteLanes {
        add: bool,
        place: Place,
        indexes: Indexes,
        value: u32,
    },
    /// Loads the same rows of tables that are all this long: a block and a table for each.
    Columns {
        first: u32,
        length: usize,
        tables: Vec<(u32, usize)>,
    },
    /// Adds the lanes of each term, times those of `weight`, to the loop's total with the position beside it.
    Sum {
        weight: Option<u32>,
        terms: Vec<(u32, usize)>,
    },
    /// Combines the lanes of a term into a scalar, one by one.
    Collect {
        reduction: Reduction,
        total: u32,
        term: u32,
    },
    /// Combines a term into a running total, lane by lane.
    Accumulate {
        reduction: Reduction,
        total: u32,
        term: Register,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Loop {
    pub counter: u32,
    pub first: u32,
    pub last: u32,
    /// Whether each pass takes a block of counter values, one to a lane.
    pub lanes: bool,
    pub totals: Vec<(Reduction, Register)>,
    pub body: Vec<Step>,
    /// Rough operations for one counter value.
    pub cost: f64,
    /// The output slices that it adds to, unless it also stores and so cannot be split among threads.
    pub adds_to: Option<Vec<usize>>,
}

impl Tape {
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

impl Place {
    /// Where an index lies in a slice of this length, if it is a whole number in range.
    #[inline(always)]
    pub(super) fn position(self, index: f64, available: usize) -> Option<usize> {
        // Adding 2^52 leaves a whole number in the low bits, which is far quicker than a saturating cast.
        const SHIFT: f64 = (1u64 << 52) as f64;
        let shifted = index + SHIFT;
        let from_zero = shifted.to_bits().wrapping_sub(SHIFT.to_bits() + 1) as usize;
        let is_inside =
            (shifted - SHIFT == index) & (from_zero < self.length.min(available.saturating_sub(self.offset)));
        is_inside.then(|| self.offset + from_zero)
    }

    #[inline(always)]
    pub(super) fn read(self, memory: &[f64], index: f64) -> f64 {
        self.position(index, memory.len()).map_or(f64::NAN, |position| memory[position])
    }
}

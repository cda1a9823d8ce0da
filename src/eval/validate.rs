//! The check that makes the machine's unchecked access to registers sound.

use super::Tape;
use super::tape::{Blend, BlockId, Indexes, Loop, Register, Step};

impl Tape {
    /// Whether every register is within the tape's counts, every block is written before it is read in the same pass
    /// of one loop in lanes, and no step writes a block that it reads.
    pub(super) fn is_valid(&self) -> bool {
        self.constants.len() <= self.scalars && self.is_valid_loop(&self.top, &vec![false; self.blocks], false)
    }

    /// `written` has the blocks that hold lanes as the loop begins.
    fn is_valid_loop(&self, body: &Loop, written: &[bool], is_in_lanes: bool) -> bool {
        let has_lanes = is_in_lanes || body.lanes;
        let mut written = written.to_vec();
        let is_valid_step = |step: &Step| {
            let (reads, writes) = operands(step);
            let is_readable = |register: &Register| match *register {
                Register::Scalar(scalar) => (scalar as usize) < self.scalars,
                Register::Block(block) => written.get(block as usize) == Some(&true) && !writes.contains(&block),
            };
            let is_valid = reads.iter().all(is_readable)
                && writes.iter().all(|&block| has_lanes && (block as usize) < self.blocks)
                && !matches!(step, Step::Accumulate { total, .. } if !written[*total as usize])
                && !matches!(step, Step::Sum { terms, .. } if terms.iter().any(|term| term.1 >= body.totals.len()));
            writes.iter().filter(|_| is_valid).for_each(|&block| written[block as usize] = true);
            is_valid && if let Step::Loop(inner) = step { self.is_valid_loop(inner, &written, has_lanes) } else { true }
        };
        let has_room = !body.lanes || !is_in_lanes && body.totals.len() <= self.totals;
        has_room && (body.counter as usize) < self.scalars && body.body.iter().all(is_valid_step)
    }
}

/// The blocks that a step reads, with every scalar that it touches; and the blocks that it writes.
pub(super) fn operands(step: &Step) -> (Vec<Register>, Vec<BlockId>) {
    use Register::{Block, Scalar};
    let of = |indexes: Indexes| match indexes {
        Indexes::Strided { first, .. } => Scalar(first),
        Indexes::Block(block) => Block(block),
    };
    match *step {
        Step::Apply { out, operands: [a, b, c], .. } => ([out, a, b, c].map(Scalar).into(), vec![]),
        Step::Fetch { ref moves, .. } | Step::Put { ref moves, .. } => {
            (moves.iter().map(|&(scalar, _)| Scalar(scalar)).collect(), vec![])
        }
        Step::Load { out: value, index, .. } | Step::Write { index, value, .. } => {
            (vec![Scalar(value), Scalar(index)], vec![])
        }
        Step::Push { value, .. } => (vec![value], vec![]),
        Step::Loop(ref inner) => {
            let totals = inner.totals.iter().map(|&(_, total)| total);
            let blocks = totals.clone().filter_map(|total| if let Block(block) = total { Some(block) } else { None });
            let scalars = totals.filter(|total| matches!(total, Scalar(_)));
            (scalars.chain([Scalar(inner.first), Scalar(inner.last)]).collect(), blocks.collect())
        }
        Step::ApplyLanes { out, operands, .. } => (operands.into(), vec![out]),
        Step::Combine { out, start, ref terms } => (
            terms.iter().flat_map(|&(weight, block)| [Scalar(weight), Block(block)]).chain([start]).collect(),
            vec![out],
        ),
        Step::Blend { out, blend: Blend { weight, factors: [a, b], decay, old } } => {
            (vec![Scalar(weight), a, b, Scalar(decay), Block(old)], vec![out])
        }
        Step::Ramp { out, first, .. } => (vec![Scalar(first)], vec![out]),
        Step::LoadLanes { out, indexes, .. } => (vec![of(indexes)], vec![out]),
        Step::WriteLanes { indexes, value, .. } => (vec![of(indexes), Block(value)], vec![]),
        Step::Columns { first, ref tables, .. } => (vec![Scalar(first)], tables.iter().map(|&(out, _)| out).collect()),
        Step::Sum { weight, ref terms } => {
            (terms.iter().map(|&(term, _)| term).chain(weight).map(Block).collect(), vec![])
        }
        Step::Collect { total, term, .. } => (vec![Scalar(total), Block(term)], vec![]),
        Step::Accumulate { total, term, .. } => (vec![term], vec![total]),
    }
}

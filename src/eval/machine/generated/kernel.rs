//! Cutting a loop's steps into kernels, and the steps that are left between them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::program::{Address, Binary, Instruction, Program, Value};
use crate::eval::tape::{Blend, BlockId, Indexes, Register, ScalarId, Step};
use crate::eval::validate::operands;
use crate::eval::{Memory, Place, WriteMode};

/// A kernel has at most so many results and stretches, which bounds its room on the stack.
pub const MOST_RESULTS: usize = 64;
pub const MOST_STRETCHES: usize = 128;

pub enum Segment {
    Kernel(Kernel),
    Interpreted(Range<usize>),
    /// The step at this position, which is a loop.
    Loop(usize),
}

/// Its scalar steps are done first, then the checks of its stretches, and then its program for each vector of lanes.
#[derive(Default)]
pub struct Kernel {
    pub steps: Range<usize>,
    pub stretches: Vec<Stretch>,
    pub program: Program,
    /// The blocks that later steps read, and where their lanes are.
    pub results: Vec<(BlockId, Address)>,
    values: FxHashMap<Register, Value>,
}

/// A number for each lane, side by side in memory.
pub struct Stretch {
    pub place: Place,
    pub first: ScalarId,
    pub is_written: bool,
    /// Whether a block will view it, and so read up to a whole group.
    pub is_viewed: bool,
}

/// For the position of a step and a block that it writes, the last step that reads the value.
type LastReads = FxHashMap<(usize, BlockId), usize>;

pub fn segments(steps: &[Step]) -> Vec<Segment> {
    let (last_reads, mut segments, mut start) = (last_reads(steps), Vec::new(), 0);
    while start < steps.len() {
        let end = start + kernel_length(&steps[start..]);
        match (&steps[start], segments.last_mut()) {
            _ if end > start => segments.push(Segment::Kernel(Kernel::new(steps, start..end, &last_reads))),
            (Step::Loop(_), _) => segments.push(Segment::Loop(start)),
            (_, Some(Segment::Interpreted(range))) => range.end += 1,
            _ => segments.push(Segment::Interpreted(start..start + 1)),
        }
        start = end.max(start + 1);
    }
    segments
}

/// How many of the first steps make one kernel.
fn kernel_length(steps: &[Step]) -> usize {
    // It has an effect, which must not be repeated if a later check sends the kernel to the interpreter.
    if let Step::Put { .. } = steps[0] {
        return 1;
    }
    let (mut results, mut stretches, mut written) = (0, 0, Vec::<Place>::new());
    let overlap = |a: &Place, b: &Place| {
        a.memory == b.memory
            && a.offset < b.offset.saturating_add(b.length)
            && b.offset < a.offset.saturating_add(a.length)
    };
    let mut fits = |step: &Step| {
        let (is_possible, more_results, more_stretches) = match *step {
            Step::Apply { op, .. } => (Program::can_do(op), 0, 0),
            Step::Fetch { .. } | Step::Load { .. } | Step::Sum { .. } => (true, 0, 0),
            Step::ApplyLanes { op, .. } => (Program::can_do(op), 1, 0),
            Step::Combine { .. } | Step::Blend { .. } | Step::Ramp { .. } | Step::Accumulate { .. } => (true, 1, 0),
            Step::Columns { ref tables, .. } => (true, 0, tables.len()),
            Step::LoadLanes { indexes: Indexes::Strided { stride: 1, .. }, .. } => (true, 0, 1),
            // Two writes to the same numbers would change their order.
            Step::WriteLanes { place, indexes: Indexes::Strided { stride: 1, .. }, .. } => {
                let is_apart = !written.iter().any(|other| overlap(other, &place));
                written.push(place);
                (is_apart && matches!(place.memory, Memory::Given(_)), 0, 1)
            }
            _ => (false, 0, 0),
        };
        (results, stretches) = (results + more_results, stretches + more_stretches);
        is_possible && results <= MOST_RESULTS && stretches <= MOST_STRETCHES
    };
    steps.iter().take_while(|step| fits(step)).count()
}

fn last_reads(steps: &[Step]) -> LastReads {
    fn visit_reads(step: &Step, visit: &mut impl FnMut(BlockId)) {
        for register in operands(step).0 {
            if let Register::Block(block) = register {
                visit(block);
            }
        }
        if let Step::Loop(inner) = step {
            inner.body.iter().for_each(|step| visit_reads(step, visit));
        }
    }
    let (mut written_at, mut last_reads) = (FxHashMap::default(), LastReads::default());
    for (position, step) in steps.iter().enumerate() {
        visit_reads(step, &mut |block| last_reads.extend(written_at.get(&block).map(|&at| ((at, block), position))));
        written_at.extend(operands(step).1.into_iter().map(|block| (block, position)));
        if let Step::Accumulate { total, .. } = *step {
            last_reads.insert((position, total), steps.len());
        }
    }
    last_reads
}

impl Kernel {
    fn new(steps: &[Step], range: Range<usize>, last_reads: &LastReads) -> Self {
        let mut kernel = Self { steps: range.clone(), ..Self::default() };
        for position in range.clone() {
            let is_kept = |block: BlockId| last_reads.get(&(position, block)).is_some_and(|&last| last >= range.end);
            if let Some((out, value)) = kernel.add(&steps[position], is_kept) {
                kernel.values.insert(Register::Block(out), value);
                if is_kept(out) {
                    kernel.program.push(Instruction::Store(Address::Own(out), value));
                    kernel.results.push((out, Address::Own(out)));
                }
            }
        }
        kernel
    }

    /// The block that the step computes, if it computes one, and its value.
    fn add(&mut self, step: &Step, is_kept: impl Fn(BlockId) -> bool) -> Option<(BlockId, Value)> {
        use Register::{Block, Scalar};
        match *step {
            Step::ApplyLanes { op, out, operands } => {
                let operands = operands.map(|operand| self.read(operand));
                return Some((out, self.program.apply(op, operands)?));
            }
            Step::Combine { out, start, ref terms } => {
                let start = self.read(start);
                let add = |sum, &(weight, block): &_| self.plus_product(sum, [Scalar(weight), Block(block)]);
                return Some((out, terms.iter().fold(start, add)));
            }
            Step::Blend { out, blend: Blend { weight, factors, decay, old } } => {
                let (weight, product) = (self.read(Scalar(weight)), self.product(factors));
                let fresh = self.program.binary(Binary::Mul, weight, product);
                return Some((out, self.plus_product(fresh, [Scalar(decay), Block(old)])));
            }
            Step::Ramp { out, first, stride } => {
                let (first, lanes) = (self.read(Scalar(first)), self.program.load(Address::LaneNumbers));
                let stride = self.program.load(Address::Constant(stride));
                let offsets = self.program.binary(Binary::Mul, stride, lanes);
                return Some((out, self.program.binary(Binary::Add, first, offsets)));
            }
            Step::Accumulate { reduction, total, term } => {
                let [all, term] = [Block(total), term].map(|operand| self.read(operand));
                return Some((total, self.program.apply(reduction.op(), [all, term, term])?));
            }
            Step::LoadLanes { out, place, indexes: Indexes::Strided { first, .. } } => {
                self.view(out, place, first, is_kept(out));
            }
            Step::Columns { first, length, ref tables } => {
                for &(out, table) in tables {
                    self.view(out, Place { memory: Memory::Table(table), offset: 0, length }, first, is_kept(out));
                }
            }
            Step::WriteLanes { mode, place, indexes: Indexes::Strided { first, .. }, value } => {
                let (address, value) = (Address::Stretch(self.stretches.len(), false), self.read(Block(value)));
                self.stretches.push(Stretch { place, first, is_written: true, is_viewed: false });
                self.write(address, value, mode);
            }
            Step::Sum { weight, ref terms } => {
                for &(term, total) in terms {
                    let term = match weight {
                        Some(weight) => self.product([Block(term), Block(weight)]),
                        None => self.read(Block(term)),
                    };
                    let term = self.program.push(Instruction::Masked(term));
                    self.write(Address::Sums(total), term, WriteMode::Add);
                }
            }
            _ => {}
        }
        None
    }

    fn read(&mut self, register: Register) -> Value {
        let address = match register {
            Register::Scalar(scalar) => Address::Scalar(scalar),
            Register::Block(block) => Address::Block(block),
        };
        *self.values.entry(register).or_insert_with(|| self.program.load(address))
    }

    fn product(&mut self, factors: [Register; 2]) -> Value {
        let [a, b] = factors.map(|factor| self.read(factor));
        self.program.binary(Binary::Mul, a, b)
    }

    fn plus_product(&mut self, sum: Value, factors: [Register; 2]) -> Value {
        let product = self.product(factors);
        self.program.binary(Binary::Add, sum, product)
    }

    fn view(&mut self, out: BlockId, place: Place, first: ScalarId, is_viewed: bool) {
        let address = Address::Stretch(self.stretches.len(), matches!(place.memory, Memory::Table(_)));
        self.stretches.push(Stretch { place, first, is_written: false, is_viewed });
        self.values.insert(Register::Block(out), self.program.load(address));
        self.results.extend(is_viewed.then_some((out, address)));
    }

    fn write(&mut self, address: Address, mut value: Value, mode: WriteMode) {
        if mode == WriteMode::Add {
            let old = self.program.load(address);
            value = self.program.binary(Binary::Add, old, value);
        }
        self.program.push(Instruction::Store(address, value));
    }
}

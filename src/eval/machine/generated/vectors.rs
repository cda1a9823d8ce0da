//! A program as vector instructions. Registers are given out by Belady's (1966) rule: the value that is needed last
//! makes room.

use std::collections::BTreeMap;

use dynasmrt::x64::{Rq, X64Relocation};
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

use super::encoding::{self, Lanes, Opcode, Operand, Vectors};
use super::kernel::{MOST_RESULTS, MOST_STRETCHES};
use super::pipeline::{MOST_CARRIED, RING};
use super::program::{Address, Binary, Instruction, Program, Value};
use crate::eval::machine::registers::{BLOCK_BYTES, Group, LANES};

/// The general registers, named for what they hold. `at` is the offset in bytes of the present lanes, `half` that
/// within a group, `ring` that within a ring, and `ahead` that of the numbers to prefetch.
macro_rules! x64 {
    ($code:expr; $($rest:tt)*) => {
        dynasm!($code
            ; .arch x64
            ; .alias scalars, rbx ; .alias views, r12 ; .alias blocks, r13 ; .alias sums, rbp
            ; .alias frame, r14 ; .alias width, r15 ; .alias at, rcx ; .alias half, rsi ; .alias ahead, rdi ; .alias ring, r8
            ; $($rest)*)
    };
}
pub(super) use x64;

/// The register with the mask of the lanes in use, in AVX2 and in AVX-512, and a mask register for other uses.
const VECTOR_IN_USE: u8 = 15;
const MASK_IN_USE: u8 = 1;
const SPARE_MASK: u8 = 2;

/// The stack has the address of each stretch, the rings, and the values that have no register.
const RINGS: usize = 8 * MOST_STRETCHES;
const SPILLS: usize = RINGS + RING * size_of::<Group>() * MOST_CARRIED;
pub const STACK_BYTES: usize = SPILLS + size_of::<Group>() * (MOST_RESULTS + 8);

/// Four entries from the right place are the mask of the last few lanes.
static MASKS: [i64; 8] = [-1, -1, -1, -1, 0, 0, 0, 0];

static LANE_NUMBERS: [f64; LANES] = {
    let (mut numbers, mut lane) = ([0.0; LANES], 0);
    while lane < LANES {
        numbers[lane] = lane as f64;
        lane += 1;
    }
    numbers
};

/// Machine code in the making, and the constants that will follow it.
pub struct Writer {
    pub code: VecAssembler<X64Relocation>,
    pub vectors: Vectors,
    pub constants: BTreeMap<u64, DynamicLabel>,
    /// The stretches of the present kernel that lie at a fixed offset from a general register.
    pub pinned: BTreeMap<usize, (u8, i32)>,
}

struct Allocation<'a> {
    program: &'a [Instruction],
    /// For each value, the positions that still need it, the nearest last.
    uses: Vec<Vec<usize>>,
    held: Vec<Option<Value>>,
    spilled: Vec<Option<Value>>,
    is_masked: bool,
}

impl Writer {
    /// With `is_masked`, only the lanes of the mask are read from stretches, written to them or added up.
    pub fn program(&mut self, Program(program): &Program, is_masked: bool) {
        let mut uses = vec![Vec::new(); program.len()];
        for (position, instruction) in program.iter().enumerate().rev() {
            instruction.operands().iter().for_each(|&operand| uses[operand].push(position));
        }
        let held = vec![None; self.vectors.registers()];
        let mut allocation = Allocation { program, uses, held, spilled: Vec::new(), is_masked };
        // A load waits for the instruction that needs it.
        for (position, instruction) in program.iter().enumerate().filter(|(_, each)| !each.operands().is_empty()) {
            let mut sources = [0; 3];
            for (source, &operand) in sources.iter_mut().zip(instruction.operands()) {
                *source = allocation.fetch(self, operand);
            }
            instruction.operands().iter().for_each(|&operand| allocation.release(operand));
            match *instruction {
                Instruction::Store(address, _) => self.store(address, sources[0], is_masked),
                _ => {
                    let out = allocation.claim(self, position);
                    self.compute(*instruction, out, sources, is_masked);
                }
            }
        }
    }

    /// Makes the mask of the first `rdx` lanes.
    pub fn mask(&mut self) {
        if self.vectors == Vectors::Avx2 {
            x64!(self.code; neg rdx ; mov rax, QWORD MASKS.as_ptr() as i64 ; vmovupd Ry(VECTOR_IN_USE), [rax + rdx * 8 + 32]);
        } else {
            x64!(self.code; xor eax, eax ; bts eax, edx ; dec eax);
            self.code.extend(encoding::FIRST_MASK_FROM_EAX);
        }
    }

    fn write(&mut self, opcode: Opcode, lanes: Lanes, operands: (u8, u8, Operand)) {
        encoding::encode(&mut self.code, self.vectors, opcode, lanes, operands);
    }

    fn compute(&mut self, instruction: Instruction, out: u8, [a, b, c]: [u8; 3], is_masked: bool) {
        use Operand::Vector;
        use encoding::*;
        const DOWNWARD: u8 = 9;
        let is_avx2 = self.vectors == Vectors::Avx2;
        match instruction {
            Instruction::Binary(binary, _) => match opcode(binary) {
                (opcode, None) => self.write(opcode, Lanes::All, (out, a, Vector(b))),
                (opcode, Some(predicate)) => {
                    self.write(opcode, Lanes::All, (if is_avx2 { out } else { SPARE_MASK }, a, Vector(b)));
                    self.code.push(predicate);
                    if !is_avx2 {
                        self.write(VECTOR_OF_MASK, Lanes::All, (out, 0, Vector(SPARE_MASK)));
                    }
                }
            },
            Instruction::Sqrt(_) => self.write(SQRT, Lanes::All, (out, 0, Vector(a))),
            Instruction::Floor(_) => {
                self.write(ROUND, Lanes::All, (out, 0, Vector(a)));
                self.code.push(DOWNWARD);
            }
            Instruction::Select(_) if is_avx2 => {
                self.write(BLEND_BY_VECTOR, Lanes::All, (out, c, Vector(b)));
                self.code.push(a << 4);
            }
            Instruction::Select(_) => {
                self.write(MASK_OF_VECTOR, Lanes::All, (SPARE_MASK, 0, Vector(a)));
                self.write(BLEND_BY_MASK, Lanes::Only(SPARE_MASK), (out, c, Vector(b)));
            }
            Instruction::Masked(_) if is_masked && is_avx2 => {
                self.write(AND, Lanes::All, (out, a, Vector(VECTOR_IN_USE)))
            }
            Instruction::Masked(_) if is_masked => self.write(LOAD, Lanes::ZeroBut(MASK_IN_USE), (out, 0, Vector(a))),
            Instruction::Masked(_) if out != a => self.write(LOAD, Lanes::All, (out, 0, Vector(a))),
            Instruction::Masked(_) | Instruction::Load(_) | Instruction::Store(..) => {}
        }
    }

    fn load(&mut self, address: Address, out: u8, is_masked: bool) {
        let source = self.operand(address);
        let (opcode, lanes, mask) = match (address, self.vectors) {
            (Address::Scalar(_) | Address::Constant(_), _) => (encoding::BROADCAST, Lanes::All, 0),
            (Address::Stretch(..), Vectors::Avx2) if is_masked => (encoding::LOAD_BY_VECTOR, Lanes::All, VECTOR_IN_USE),
            (Address::Stretch(..), Vectors::Avx512) if is_masked => (encoding::LOAD, Lanes::ZeroBut(MASK_IN_USE), 0),
            _ => (encoding::LOAD, Lanes::All, 0),
        };
        self.write(opcode, lanes, (out, mask, source));
        if let Address::Stretch(_, true) = address {
            x64!(self.code; prefetcht1 [rax + ahead]);
        }
    }

    fn store(&mut self, address: Address, value: u8, is_masked: bool) {
        let (opcode, lanes, mask) = match (address, self.vectors) {
            (Address::Scalar(scalar), _) => {
                return x64!(self.code; vmovsd QWORD [scalars + 8 * scalar as i32], Rx(value));
            }
            (Address::Stretch(..), Vectors::Avx2) if is_masked => {
                (encoding::STORE_BY_VECTOR, Lanes::All, VECTOR_IN_USE)
            }
            (Address::Stretch(..), Vectors::Avx512) if is_masked => (encoding::STORE, Lanes::Only(MASK_IN_USE), 0),
            _ => (encoding::STORE, Lanes::All, 0),
        };
        let target = self.operand(address);
        self.write(opcode, lanes, (value, mask, target));
    }

    fn operand(&mut self, address: Address) -> Operand {
        match address {
            Address::Scalar(scalar) => Operand::Memory(Rq::RBX as u8, None, 8 * scalar as i32),
            Address::Constant(number) => {
                let label = *self.constants.entry(number.to_bits()).or_insert_with(|| self.code.new_dynamic_label());
                x64!(self.code; lea rax, [=>label]);
                Operand::Memory(Rq::RAX as u8, None, 0)
            }
            _ => {
                let (base, index, offset) = self.locate(address);
                Operand::Memory(base, Some(index), offset)
            }
        }
    }

    fn spill_slot(&self, slot: usize) -> Operand {
        assert!(SPILLS + size_of::<Group>() * slot < STACK_BYTES, "a kernel has more values than its room");
        Operand::Memory(Rq::RSP as u8, None, SPILLS as i32 + self.vectors.bytes() * slot as i32)
    }

    /// The base register, index register and offset of the present lanes.
    pub fn locate(&mut self, address: Address) -> (u8, u8, i32) {
        match address {
            Address::Own(block) => return (Rq::R13 as u8, Rq::RCX as u8, (block as usize * BLOCK_BYTES) as i32),
            Address::Sums(total) => return (Rq::RBP as u8, Rq::RSI as u8, (total * size_of::<Group>()) as i32),
            Address::Carried(k) => {
                return (Rq::RSP as u8, Rq::R8 as u8, RINGS as i32 + (k * RING) as i32 * self.vectors.bytes());
            }
            Address::Stretch(stretch, _) if let Some(&(base, offset)) = self.pinned.get(&stretch) => {
                return (base, Rq::RCX as u8, offset);
            }
            Address::Block(block) => x64!(self.code; mov rax, [views + 8 * block as i32]),
            Address::Stretch(stretch, _) => x64!(self.code; mov rax, [rsp + 8 * stretch as i32]),
            Address::LaneNumbers => x64!(self.code; mov rax, QWORD LANE_NUMBERS.as_ptr() as i64),
            Address::Scalar(_) | Address::Constant(_) => unreachable!("one number has no lanes"),
        }
        (Rq::RAX as u8, Rq::RCX as u8, 0)
    }
}

/// With the predicate, if it is a comparison.
fn opcode(binary: Binary) -> (Opcode, Option<u8>) {
    match binary {
        Binary::Add => (encoding::ADD, None),
        Binary::Sub => (encoding::SUB, None),
        Binary::Mul => (encoding::MUL, None),
        Binary::Div => (encoding::DIV, None),
        Binary::And => (encoding::AND, None),
        Binary::AndNot => (encoding::AND_NOT, None),
        Binary::Or => (encoding::OR, None),
        Binary::Xor => (encoding::XOR, None),
        Binary::Equal => (encoding::COMPARE, Some(0)),
        Binary::Less => (encoding::COMPARE, Some(1)),
        Binary::LessEqual => (encoding::COMPARE, Some(2)),
        Binary::Unordered => (encoding::COMPARE, Some(3)),
    }
}

impl Allocation<'_> {
    /// The register with the value, which is loaded if need be.
    fn fetch(&mut self, writer: &mut Writer, value: Value) -> u8 {
        if let Some(register) = self.held.iter().position(|&held| held == Some(value)) {
            return register as u8;
        }
        let register = self.claim(writer, value);
        match (self.program[value], self.slot_of(Some(value))) {
            (_, Some(slot)) => writer.write(encoding::LOAD, Lanes::All, (register, 0, writer.spill_slot(slot))),
            (Instruction::Load(address), _) => writer.load(address, register, self.is_masked),
            _ => unreachable!("a value is in a register, spilled, or a load"),
        }
        register
    }

    /// A register for the value. The operands of the present instruction are needed soonest, so they keep theirs.
    fn claim(&mut self, writer: &mut Writer, value: Value) -> u8 {
        let next_use = |held: Option<Value>| held.and_then(|held| self.uses[held].last().copied());
        let register = (0..self.held.len()).max_by_key(|&k| next_use(self.held[k]).unwrap_or(usize::MAX)).unwrap_or(0);
        let evicted = self.held[register].replace(value).filter(|&old| !self.uses[old].is_empty());
        if evicted.is_some_and(|old| !matches!(self.program[old], Instruction::Load(_)))
            && self.slot_of(evicted).is_none()
        {
            let slot = self.slot_of(None).unwrap_or(self.spilled.len());
            self.spilled.resize(self.spilled.len().max(slot + 1), None);
            self.spilled[slot] = evicted;
            writer.write(encoding::STORE, Lanes::All, (register as u8, 0, writer.spill_slot(slot)));
        }
        register as u8
    }

    fn release(&mut self, value: Value) {
        self.uses[value].pop();
        if let Some(slot) = self.slot_of(Some(value)).filter(|_| self.uses[value].is_empty()) {
            self.spilled[slot] = None;
        }
    }

    fn slot_of(&self, value: Option<Value>) -> Option<usize> {
        self.spilled.iter().position(|&spilled| spilled == value)
    }
}

//! A program as vector instructions. Registers are given out by Belady's (1966) rule: the value that is needed last
//! makes room.

use std::collections::BTreeMap;

use dynasmrt::x64::{Rq, X64Relocation};
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

use super::kernel::{MOST_RESULTS, MOST_STRETCHES};
use super::pipeline::{MOST_CARRIED, RING};
use super::program::{Address, Binary, Instruction, Program, Value};
use crate::eval::machine::registers::{BLOCK_BYTES, Group, LANES};

/// The general registers, named for what they hold. `at` is the offset in bytes of the present four lanes, `half` that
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

/// The last vector register holds the mask of the lanes in use.
const REGISTERS: usize = 15;
/// The stack has the address of each stretch, the rings, and the values that have no register. It is under two pages.
const RINGS: usize = 8 * MOST_STRETCHES;
const SPILLS: usize = RINGS + RING * MOST_CARRIED;
pub const STACK_BYTES: usize = SPILLS + 32 * (MOST_RESULTS + 8);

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
    pub constants: BTreeMap<u64, DynamicLabel>,
    /// The stretches of the present kernel that lie at a fixed offset from a general register.
    pub pinned: BTreeMap<usize, (u8, i32)>,
}

struct Allocation<'a> {
    program: &'a [Instruction],
    /// For each value, the positions that still need it, the nearest last.
    uses: Vec<Vec<usize>>,
    held: [Option<Value>; REGISTERS],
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
        let mut allocation = Allocation { program, uses, held: [None; _], spilled: Vec::new(), is_masked };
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

    fn compute(&mut self, instruction: Instruction, out: u8, [a, b, c]: [u8; 3], is_masked: bool) {
        let code = &mut self.code;
        match instruction {
            Instruction::Binary(Binary::Add, _) => x64!(code; vaddpd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::Sub, _) => x64!(code; vsubpd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::Mul, _) => x64!(code; vmulpd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::Div, _) => x64!(code; vdivpd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::And, _) => x64!(code; vandpd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::AndNot, _) => x64!(code; vandnpd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::Or, _) => x64!(code; vorpd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::Xor, _) => x64!(code; vxorpd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::Equal, _) => x64!(code; vcmpeqpd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::Less, _) => x64!(code; vcmpltpd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::LessEqual, _) => x64!(code; vcmplepd Ry(out), Ry(a), Ry(b)),
            Instruction::Binary(Binary::Unordered, _) => x64!(code; vcmpunordpd Ry(out), Ry(a), Ry(b)),
            Instruction::Sqrt(_) => x64!(code; vsqrtpd Ry(out), Ry(a)),
            Instruction::Floor(_) => x64!(code; vroundpd Ry(out), Ry(a), 9),
            Instruction::Select(_) => x64!(code; vblendvpd Ry(out), Ry(c), Ry(b), Ry(a)),
            Instruction::Masked(_) if is_masked => x64!(code; vandpd Ry(out), Ry(a), ymm15),
            Instruction::Masked(_) if out != a => x64!(code; vmovapd Ry(out), Ry(a)),
            Instruction::Masked(_) | Instruction::Load(_) | Instruction::Store(..) => {}
        }
    }

    fn load(&mut self, address: Address, out: u8, is_masked: bool) {
        match address {
            Address::Scalar(scalar) => x64!(self.code; vbroadcastsd Ry(out), QWORD [scalars + 8 * scalar as i32]),
            Address::Constant(number) => {
                let label = *self.constants.entry(number.to_bits()).or_insert_with(|| self.code.new_dynamic_label());
                x64!(self.code; vbroadcastsd Ry(out), QWORD [=>label]);
            }
            _ => {
                let (base, index, offset) = self.locate(address);
                match address {
                    Address::Stretch(..) if is_masked => {
                        x64!(self.code; vmaskmovpd Ry(out), ymm15, [Rq(base) + at + offset])
                    }
                    _ => x64!(self.code; vmovupd Ry(out), [Rq(base) + Rq(index) * 1 + offset]),
                }
                if let Address::Stretch(_, true) = address {
                    x64!(self.code; prefetcht1 [rax + ahead]);
                }
            }
        }
    }

    fn store(&mut self, address: Address, value: u8, is_masked: bool) {
        if let Address::Scalar(scalar) = address {
            return x64!(self.code; vmovsd QWORD [scalars + 8 * scalar as i32], Rx(value));
        }
        let (base, index, offset) = self.locate(address);
        match address {
            Address::Stretch(..) if is_masked => x64!(self.code; vmaskmovpd [Rq(base) + at + offset], ymm15, Ry(value)),
            _ => x64!(self.code; vmovupd [Rq(base) + Rq(index) * 1 + offset], Ry(value)),
        }
    }

    /// The base register, index register and offset of the present lanes.
    pub fn locate(&mut self, address: Address) -> (u8, u8, i32) {
        match address {
            Address::Own(block) => return (Rq::R13 as u8, Rq::RCX as u8, (block as usize * BLOCK_BYTES) as i32),
            Address::Sums(total) => return (Rq::RBP as u8, Rq::RSI as u8, (total * size_of::<Group>()) as i32),
            Address::Carried(k) => {
                x64!(self.code; lea rax, [rsp + (RINGS + k * RING) as i32]);
                return (Rq::RAX as u8, Rq::R8 as u8, 0);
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

impl Allocation<'_> {
    /// The register with the value, which is loaded if need be.
    fn fetch(&mut self, writer: &mut Writer, value: Value) -> u8 {
        if let Some(register) = self.held.iter().position(|&held| held == Some(value)) {
            return register as u8;
        }
        let register = self.claim(writer, value);
        match (self.program[value], self.slot_of(Some(value))) {
            (_, Some(slot)) => x64!(writer.code; vmovupd Ry(register), [rsp + (SPILLS + 32 * slot) as i32]),
            (Instruction::Load(address), _) => writer.load(address, register, self.is_masked),
            _ => unreachable!("a value is in a register, spilled, or a load"),
        }
        register
    }

    /// A register for the value. The operands of the present instruction are needed soonest, so they keep theirs.
    fn claim(&mut self, writer: &mut Writer, value: Value) -> u8 {
        let next_use = |held: Option<Value>| held.and_then(|held| self.uses[held].last().copied());
        let register = (0..REGISTERS).max_by_key(|&k| next_use(self.held[k]).unwrap_or(usize::MAX)).unwrap_or(0);
        let evicted = self.held[register].replace(value).filter(|&old| !self.uses[old].is_empty());
        if evicted.is_some_and(|old| !matches!(self.program[old], Instruction::Load(_)))
            && self.slot_of(evicted).is_none()
        {
            let slot = self.slot_of(None).unwrap_or(self.spilled.len());
            assert!(SPILLS + 32 * slot < STACK_BYTES, "a kernel has more values than its room");
            self.spilled.resize(self.spilled.len().max(slot + 1), None);
            self.spilled[slot] = evicted;
            x64!(writer.code; vmovupd [rsp + (SPILLS + 32 * slot) as i32], Ry(register as u8));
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

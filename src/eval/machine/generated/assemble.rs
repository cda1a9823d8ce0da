//! The code around the programs: scalar steps, checks of indexes, loops over the lanes, and calls of the interpreter.

use std::cmp::Reverse;
use std::mem::offset_of;

use dynasmrt::mmap::MutableBuffer;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};
use itertools::Itertools;

use super::encoding::Vectors;
use super::kernel::{Kernel, Segment, Stretch, segments};
use super::pipeline::{LAG, RING, stages};
use super::program::{Address, Instruction, Program};
use super::vectors::{STACK_BYTES, Writer, x64};
use super::{Code, Frame, interpret};
use crate::eval::machine::registers::{GROUP, Group, LANES};
use crate::eval::op::Reduction;
use crate::eval::tape::{Loop, Register, ScalarId, Step};
use crate::eval::{Memory, Place, Tape, WriteMode};

/// Longer code would not stay in the processor's caches. The limit also keeps every offset within 32 bits.
const MOST_REGISTERS: usize = 100_000;
/// A call of the interpreter costs about as much as this many scalar steps save.
const STEPS_A_CALL: usize = 6;

const PAGE: usize = 4096;

struct Assembler<'a> {
    writer: Writer,
    tape: &'a Tape,
    slices: [usize; 2],
    /// What is out of the usual way: a label, the steps to interpret there, and where to go on.
    detours: Vec<(DynamicLabel, &'a [Step], DynamicLabel)>,
    /// Kernels with lanes and scalar steps, less what the calls cost.
    gain: isize,
}

pub fn assemble(tape: &Tape, body: &Loop, vectors: Vectors) -> Option<Code> {
    (tape.scalars + tape.blocks <= MOST_REGISTERS).then_some(())?;
    let writer =
        Writer { code: VecAssembler::new(0), vectors, constants: Default::default(), pinned: Default::default() };
    let mut assembler = Assembler { writer, tape, slices: [0; 2], detours: Vec::new(), gain: 0 };
    assembler.function(body);
    let bytes = (assembler.gain > 0).then(|| assembler.writer.code.finalize().ok())??;
    let mut buffer = MutableBuffer::new(bytes.len()).ok()?;
    buffer.set_len(bytes.len());
    buffer.copy_from_slice(&bytes);
    Some(Code { buffer: buffer.make_exec().ok()?, slices: assembler.slices })
}

impl<'a> Assembler<'a> {
    fn function(&mut self, body: &'a Loop) {
        // The stack is touched a page at a time, so that its guard is never passed, and is aligned to a cache line.
        let stack = STACK_BYTES as i32;
        x64!(self.writer.code; push rbx ; push rbp ; push r12 ; push r13 ; push r14 ; push r15 ; mov rax, rsp ; and rsp, -64);
        for _ in 0..=STACK_BYTES / PAGE {
            x64!(self.writer.code; mov [rsp - 8], rax ; sub rsp, PAGE as i32);
        }
        x64!(self.writer.code
            ; mov [rsp], rax ; mov [rsp + stack], rax
            ; mov frame, rdi ; mov width, rsi
            ; mov scalars, [frame + offset_of!(Frame, registers.scalars) as i32]
            ; mov views, [frame + offset_of!(Frame, registers.views) as i32]
            ; mov blocks, [frame + offset_of!(Frame, registers.blocks) as i32]
            ; mov sums, [frame + offset_of!(Frame, registers.sums) as i32]);
        self.pass(&body.body);
        x64!(self.writer.code
            ; vzeroupper ; mov rsp, [rsp + stack] ; pop r15 ; pop r14 ; pop r13 ; pop r12 ; pop rbp ; pop rbx ; ret);
        for (label, steps, back) in std::mem::take(&mut self.detours) {
            x64!(self.writer.code; =>label);
            self.call(steps);
            x64!(self.writer.code; jmp =>back);
        }
        for (&bits, &label) in &self.writer.constants {
            x64!(self.writer.code; .align 8 ; =>label);
            self.writer.code.push_u64(bits);
        }
    }

    fn pass(&mut self, steps: &'a [Step]) {
        for segment in segments(steps) {
            match segment {
                Segment::Kernel(kernel) => {
                    let own = &steps[kernel.steps.clone()];
                    self.or_else(own, |assembler, otherwise| assembler.kernel(&kernel, own, otherwise));
                }
                Segment::Loop(k)
                    if let Step::Loop(inner) = &steps[k]
                        && is_simple(inner) =>
                {
                    self.or_else(&steps[k..=k], |assembler, otherwise| assembler.single_pass(inner, otherwise));
                }
                Segment::Loop(k) => self.call(&steps[k..=k]),
                Segment::Interpreted(range) => {
                    self.gain -= STEPS_A_CALL as isize;
                    self.call(&steps[range]);
                }
            }
        }
    }

    /// Code that may, before it has any effect, jump to a label from which the `steps` are interpreted instead.
    fn or_else(&mut self, steps: &'a [Step], write: impl FnOnce(&mut Self, DynamicLabel)) {
        let [otherwise, back] = [(); 2].map(|()| self.writer.code.new_dynamic_label());
        write(self, otherwise);
        x64!(self.writer.code; =>back);
        self.detours.push((otherwise, steps, back));
    }

    fn call(&mut self, steps: &[Step]) {
        x64!(self.writer.code
            ; vzeroupper ; mov rdi, frame ; mov rsi, QWORD steps.as_ptr() as i64 ; mov edx, steps.len() as i32
            ; mov rcx, width ; mov rax, QWORD interpret as *const () as i64 ; call rax);
    }

    /// An inner loop whose trips fit in one block of lanes.
    fn single_pass(&mut self, inner: &'a Loop, otherwise: DynamicLabel) {
        let [first, last, counter] = [inner.first, inner.last, inner.counter].map(|scalar| 8 * scalar as i32);
        x64!(self.writer.code
            ; vmovsd xmm0, QWORD [scalars + first] ; vmovsd xmm1, QWORD [scalars + last] ; vsubsd xmm1, xmm1, xmm0
            ; vcvttsd2si rax, xmm1 ; vcvtsi2sd xmm2, xmm0, rax ; vucomisd xmm1, xmm2 ; jne =>otherwise
            ; cmp rax, LANES as i32 ; jae =>otherwise
            ; lea width, [rax + 1] ; vmovsd QWORD [scalars + counter], xmm0 ; vxorpd ymm0, ymm0, ymm0);
        let offsets = || (0..).step_by(size_of::<Group>()).zip(&inner.totals);
        for (offset, _) in offsets() {
            x64!(self.writer.code; vmovupd [sums + offset], ymm0 ; vmovupd [sums + offset + 32], ymm0);
        }
        self.pass(&inner.body);
        for (offset, total) in offsets() {
            let (_, Register::Scalar(total)) = *total else { continue };
            // In the order of `sums::total`.
            x64!(self.writer.code
                ; vmovupd ymm0, [sums + offset] ; vaddpd ymm0, ymm0, [sums + offset + 32]
                ; vextractf128 xmm1, ymm0, 1 ; vaddpd xmm0, xmm0, xmm1
                ; vunpckhpd xmm1, xmm0, xmm0 ; vaddsd xmm0, xmm0, xmm1
                ; vmovsd QWORD [scalars + 8 * total as i32], xmm0);
        }
        x64!(self.writer.code; mov r15d, 1);
    }

    fn kernel(&mut self, kernel: &Kernel, steps: &[Step], otherwise: DynamicLabel) {
        steps.iter().for_each(|step| self.scalar_step(step, otherwise));
        let mut index = None;
        for (number, &Stretch { place, first, is_written, is_viewed }) in kernel.stretches.iter().enumerate() {
            if index.replace(first) != Some(first) {
                self.position(first, otherwise);
                x64!(self.writer.code
                    ; lea r9, [r8 + width] ; lea r10, [width + GROUP as i32 - 1] ; and r10, -(GROUP as i32) ; add r10, r8);
            }
            self.address(place, is_written, is_viewed, otherwise);
            x64!(self.writer.code; mov [rsp + 8 * number as i32], rax);
        }
        self.pin(&kernel.stretches);
        if kernel.program.0.iter().any(|instruction| matches!(instruction, Instruction::Store(..))) {
            self.gain += 4 * STEPS_A_CALL as isize;
            self.over_lanes(&kernel.program);
        }
        for &(block, address) in &kernel.results {
            let (base, _, offset) = self.writer.locate(address);
            x64!(self.writer.code; lea rax, [Rq(base) + offset] ; mov [views + 8 * block as i32], rax);
        }
    }

    /// Gives `r10` and `r11` to the two given slices that have the most stretches at one index.
    fn pin(&mut self, stretches: &[Stretch]) {
        let given = stretches.iter().enumerate().filter(|(_, each)| matches!(each.place.memory, Memory::Given(_)));
        let near = given.filter(|(_, each)| each.place.offset < i32::MAX as usize / 8);
        let groups = near.into_group_map_by(|(_, each)| (each.place.memory, each.first, each.is_written));
        let largest = groups.into_values().sorted_by_key(|group| (Reverse(group.len()), group[0].0));
        self.writer.pinned.clear();
        for (group, base) in largest.zip([10_u8, 11]) {
            let offset = |stretch: &Stretch| 8 * (stretch.place.offset as i32 - group[0].1.place.offset as i32);
            x64!(self.writer.code; mov Rq(base), [rsp + 8 * group[0].0 as i32]);
            self.writer.pinned.extend(group.iter().map(|&(number, stretch)| (number, (base, offset(stretch)))));
        }
    }

    fn over_lanes(&mut self, program: &Program) {
        let [again, done] = [(); 2].map(|()| self.writer.code.new_dynamic_label());
        let pipeline = stages(program);
        let stages = pipeline.as_deref().unwrap_or(std::slice::from_ref(program));
        let bytes = self.writer.vectors.bytes();
        let lag = |stage: usize| (stage * LAG) as i32 * bytes;
        // `rdx` ends the whole vectors, and `r9` is where the first stage has got to.
        x64!(self.writer.code; lea rdx, [width * 8] ; and rdx, -bytes ; xor r9d, r9d ; .align 16 ; =>again);
        for (number, stage) in stages.iter().enumerate() {
            let idle = self.writer.code.new_dynamic_label();
            x64!(self.writer.code; lea at, [r9 - lag(number)] ; cmp at, rdx ; jae =>idle);
            self.at_lanes(stage, false);
            x64!(self.writer.code; =>idle);
        }
        x64!(self.writer.code
            ; add r9, bytes ; lea rax, [rdx + lag(stages.len() - 1)] ; cmp r9, rax ; jb =>again
            ; mov at, rdx ; mov rdx, width ; and edx, bytes / 8 - 1 ; jz =>done);
        self.writer.mask();
        self.at_lanes(program, true);
        x64!(self.writer.code; =>done);
    }

    fn at_lanes(&mut self, program: &Program, is_masked: bool) {
        let uses = |is_wanted: fn(&Address) -> bool| {
            program
                .0
                .iter()
                .any(|each| matches!(each, Instruction::Load(at) | Instruction::Store(at, _) if is_wanted(at)))
        };
        if uses(|at| matches!(at, Address::Sums(_))) {
            x64!(self.writer.code; mov half, at ; and esi, size_of::<Group>() as i32 - 1);
        }
        if uses(|at| matches!(at, Address::Carried(_))) {
            x64!(self.writer.code; mov ring, at ; and r8d, RING as i32 * self.writer.vectors.bytes() - 1);
        }
        // Batches walk many columns at once, which defeats the processor's own guess of what to prefetch.
        if uses(|at| matches!(at, Address::Stretch(_, true))) {
            x64!(self.writer.code; lea ahead, [at + width * 8]);
        }
        self.writer.program(program, is_masked);
    }

    fn scalar_step(&mut self, step: &Step, otherwise: DynamicLabel) {
        match *step {
            Step::Apply { op, out, operands } => {
                let mut program = Program::default();
                let operands = operands.map(|operand| program.load(Address::Scalar(operand)));
                let store = program.apply(op, operands).map(|value| Instruction::Store(Address::Scalar(out), value));
                program.0.extend(store);
                // The narrower vectors are quicker for one number.
                let vectors = std::mem::replace(&mut self.writer.vectors, Vectors::Avx2);
                self.writer.program(&program, false);
                self.writer.vectors = vectors;
                self.gain += 1;
            }
            Step::Load { out, place, index } => {
                self.position(index, otherwise);
                x64!(self.writer.code; lea r9, [r8 + 1]);
                self.address(place, false, false, otherwise);
                x64!(self.writer.code; mov rax, [rax] ; mov [scalars + 8 * out as i32], rax);
            }
            Step::Fetch { slice, ref moves } => self.for_each_move(slice, false, moves, otherwise, |writer, scalar, from| {
                x64!(writer.code; mov rdx, [rax + from] ; mov [scalars + scalar], rdx);
            }),
            Step::Put { mode, slice, ref moves } => self.for_each_move(slice, true, moves, otherwise, |writer, scalar, to| {
                match mode {
                    WriteMode::Add => x64!(writer.code; vmovsd xmm0, QWORD [rax + to] ; vaddsd xmm0, xmm0, QWORD [scalars + scalar]),
                    WriteMode::Replace => x64!(writer.code; vmovsd xmm0, QWORD [scalars + scalar]),
                }
                x64!(writer.code; vmovsd QWORD [rax + to], xmm0);
            }),
            _ => {}
        }
    }

    /// `write` is given the offsets of a scalar, and of its place in the slice at `rax`.
    fn for_each_move(
        &mut self,
        slice: usize,
        is_written: bool,
        moves: &[(ScalarId, usize)],
        otherwise: DynamicLabel,
        write: impl Fn(&mut Writer, i32, i32),
    ) {
        let last = moves.iter().map(|&(_, position)| position).max().unwrap_or(0);
        if last >= i32::MAX as usize / 8 {
            return x64!(self.writer.code; jmp =>otherwise);
        }
        x64!(self.writer.code; xor r8d, r8d ; mov r9d, last as i32 + 1);
        self.address(Place::given(slice), is_written, false, otherwise);
        moves.iter().for_each(|&(scalar, position)| write(&mut self.writer, 8 * scalar as i32, 8 * position as i32));
    }

    /// Leaves in `r8` the position from 0 of an index from 1, if that is a whole number below 2^53.
    fn position(&mut self, index: ScalarId, otherwise: DynamicLabel) {
        x64!(self.writer.code
            ; vmovsd xmm0, QWORD [scalars + 8 * index as i32] ; vcvttsd2si r8, xmm0 ; vcvtsi2sd xmm1, xmm0, r8
            ; vucomisd xmm0, xmm1 ; jne =>otherwise ; dec r8 ; mov rax, r8 ; shr rax, 53 ; jnz =>otherwise);
    }

    /// Leaves in `rax` the address of position `r8`, if the place reaches to `r9`, and for a view its memory to `r10`.
    fn address(&mut self, place: Place, is_written: bool, is_viewed: bool, otherwise: DynamicLabel) {
        let code = &mut self.writer.code;
        x64!(code; mov rax, QWORD place.length as i64 ; cmp r9, rax ; ja =>otherwise);
        match place.memory {
            Memory::Table(table) => {
                let table = &self.tape.tables[table];
                x64!(code; mov rax, QWORD table.as_ptr() as i64 ; mov rdx, QWORD table.len() as i64);
            }
            Memory::Given(slice) => {
                let (count, list) = match is_written {
                    true => (&mut self.slices[1], offset_of!(Frame, outputs)),
                    false => (&mut self.slices[0], offset_of!(Frame, inputs)),
                };
                *count = (*count).max(slice + 1);
                let entry = 16 * slice as i32;
                x64!(code; mov rdx, [frame + list as i32] ; mov rax, [rdx + entry] ; mov rdx, [rdx + entry + 8]);
            }
        }
        if place.offset > 0 {
            x64!(code; mov r11, QWORD place.offset as i64 ; sub rdx, r11 ; jb =>otherwise ; lea rax, [rax + r11 * 8]);
        }
        x64!(code; cmp Rq(if is_viewed { 10_u8 } else { 9 }), rdx ; ja =>otherwise ; lea rax, [rax + r8 * 8]);
    }
}

/// Whether it is in lanes, has no loop of its own, and only adds up.
fn is_simple(inner: &Loop) -> bool {
    inner.lanes
        && inner.totals.iter().all(|total| matches!(total, (Reduction::Sum, Register::Scalar(_))))
        && !inner.body.iter().any(|step| matches!(step, Step::Loop(_)))
}

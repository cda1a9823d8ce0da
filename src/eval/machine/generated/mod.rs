//! One pass through a loop as AVX2 or AVX-512 machine code, made once the loop has proved hot. Runs of steps become kernels that
//! keep their numbers in the processor's registers. Any other step, and any kernel whose indexes are out of range, goes
//! to the interpreter, whose bits the code always gives.

#![expect(clippy::useless_conversion, reason = "dynasm converts the number of every register")]

mod assemble;
mod encoding;
mod kernel;
mod pipeline;
mod program;
mod vectors;

use dynasmrt::{AssemblyOffset, ExecutableBuffer};

use self::encoding::Vectors;
use super::Machine;
use super::registers::Pointers;
use crate::eval::Tape;
use crate::eval::tape::{Loop, Step};

pub struct Code {
    buffer: ExecutableBuffer,
    /// How many of the given slices it uses, to read and to write.
    slices: [usize; 2],
}

/// What the code is given. It reads each slice as an address and a length.
#[repr(C)]
struct Frame {
    registers: Pointers,
    inputs: *const &'static [f64],
    outputs: *mut &'static mut [f64],
    machine: *mut Machine<'static, 'static>,
}

impl Code {
    /// `None` if it would be no faster, or if this processor or system cannot run it.
    pub fn new(tape: &Tape, body: &Loop) -> Option<Self> {
        // SAFETY: a slice is two words, and this only looks at which is which.
        let [_, length] = unsafe { std::mem::transmute::<&[f64], [usize; 2]>(&[0.0; 3]) };
        let vectors = vectors_of(tape.arch).filter(|_| length == 3)?;
        assemble::assemble(tape, body, vectors)
    }

    pub fn can_run() -> bool {
        vectors_of(pulp::Arch::new()).is_some()
    }

    /// Whether it ran. It must have been made for this machine's tape.
    #[inline]
    pub(super) fn run(&self, machine: &mut Machine, width: usize) -> bool {
        if machine.inputs.len() < self.slices[0] || machine.outputs.len() < self.slices[1] {
            return false;
        }
        let frame = Frame {
            registers: machine.registers.pointers(),
            inputs: machine.inputs.as_ptr().cast(),
            outputs: machine.outputs.as_mut_ptr().cast(),
            machine: std::ptr::from_mut(machine).cast(),
        };
        // SAFETY: the code has this signature. It checks each index against its slice, and the tape is valid.
        unsafe {
            let entry = self.buffer.ptr(AssemblyOffset(0));
            std::mem::transmute::<*const u8, extern "sysv64" fn(&Frame, usize)>(entry)(&frame, width);
        }
        true
    }
}

fn vectors_of(arch: pulp::Arch) -> Option<Vectors> {
    match arch {
        pulp::Arch::V4(_) => Some(Vectors::Avx512),
        pulp::Arch::V3(_) => Some(Vectors::Avx2),
        _ => None,
    }
}

/// The code's way back to the interpreter.
unsafe extern "sysv64" fn interpret(frame: &Frame, steps: *const Step, count: usize, width: usize) {
    // SAFETY: the machine waits in `Code::run`, and the steps are those of the loop that owns the code.
    unsafe { (*frame.machine).interpret(std::slice::from_raw_parts(steps, count), width) }
}

//! Loads and writes of a block of lanes. Lanes that lie side by side in memory are not even copied.

use super::lanes::keep_groups_apart;
use super::registers::Registers;
use super::registers::{GROUP, LANES};
use super::sums;
use crate::eval::tape::{BlockId, Indexes};
use crate::eval::{Place, WriteMode};

#[inline(always)]
pub fn load(registers: &Registers, memory: &[f64], place: Place, indexes: Indexes, out: BlockId, width: usize) {
    match indexes {
        Indexes::Strided { first, stride } => {
            let first = registers.get(first);
            match place.stretch(first, width, memory.len()).filter(|_| stride == 1).map(|start| &memory[start..]) {
                Some(rest) if registers.view(out, width, rest) => {}
                Some(rest) => registers.write(out, width, |out| out[..width].copy_from_slice(&rest[..width])),
                None => {
                    let read = |(lane, out): (i64, &mut f64)| *out = place.read(memory, first + (lane * stride) as f64);
                    registers.write(out, width, |out| (0..).zip(&mut out[..width]).for_each(read));
                }
            }
        }
        Indexes::Block(indexes) => {
            let indexes = registers.read(indexes, width);
            let read = |(out, &index): (&mut f64, &f64)| *out = place.read(memory, index);
            registers.write(out, width, |out| out[..width].iter_mut().zip(indexes).for_each(read));
        }
    }
}

#[inline(always)]
pub fn write(
    registers: &Registers,
    memory: &mut [f64],
    place: Place,
    indexes: Indexes,
    values: &[f64],
    mode: WriteMode,
) {
    match indexes {
        Indexes::Strided { first, stride } => {
            let first = registers.get(first);
            match (place.stretch(first, values.len(), memory.len()), stride, mode) {
                (Some(start), 1, WriteMode::Replace) => memory[start..start + values.len()].copy_from_slice(values),
                (Some(start), 1, WriteMode::Add) => {
                    memory[start..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                }
                (_, 0, WriteMode::Add) => place.write(memory, first, sums::sum(values), mode),
                _ => {
                    for (lane, &value) in (0..).zip(values) {
                        place.write(memory, first + (lane * stride) as f64, value, mode);
                    }
                }
            }
        }
        Indexes::Block(indexes) => {
            let indexes = registers.read(indexes, values.len());
            indexes.iter().zip(values).for_each(|(&index, &value)| place.write(memory, index, value, mode));
        }
    }
}

/// Asks for the numbers after a short stretch. Batches walk many columns at once, which defeats the processor's own
/// guess.
#[inline(always)]
pub fn prefetch_after(memory: &[f64], width: usize) {
    if let Some(next) = memory.get(width..2 * width).filter(|_| width <= LANES / 2) {
        prefetch(next);
    }
}

/// Asks for numbers to be brought into the cache.
#[inline(always)]
pub fn prefetch(numbers: &[f64]) {
    for group in numbers.chunks(GROUP) {
        // SAFETY: every x86-64 processor has the instruction, and it cannot fault.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(group.as_ptr().cast());
        }
        let _ = group;
        keep_groups_apart();
    }
}

//! The registers of a running tape. Decoding a step would otherwise cost more than doing it, so access is unchecked.
//!
//! It is sound because every tape is validated as it is made (see `Tape::is_valid`), and the memory that a block views
//! is borrowed for the whole run.

use std::cell::{Cell, UnsafeCell};

use crate::eval::Tape;
use crate::eval::tape::{BlockId, Register, ScalarId};

pub const LANES: usize = 256;
pub const GROUP: usize = 8;

pub type Group = [f64; GROUP];

/// The lanes in use and the spare ones up to a whole group, whose values mean nothing.
pub fn padded(width: usize) -> usize {
    width.next_multiple_of(GROUP)
}

/// One cache line longer than its lanes, so that the blocks do not all start in the same sets of the cache.
#[repr(align(64))]
struct Block(UnsafeCell<[f64; LANES + 8]>);

#[cfg(target_arch = "x86_64")]
pub const BLOCK_BYTES: usize = size_of::<Block>();

/// Where generated code finds the registers. None of them moves during a run.
#[cfg(target_arch = "x86_64")]
#[repr(C)]
pub struct Pointers {
    pub scalars: *mut f64,
    pub views: *mut *const f64,
    pub blocks: *mut f64,
    pub sums: *mut Group,
}

#[derive(Default)]
#[repr(align(64))]
struct Sums(UnsafeCell<Group>);

#[derive(Default)]
pub struct Registers {
    pub scalars: Vec<f64>,
    /// Eight running sums for each total of the loop that is in lanes.
    sums: Vec<Sums>,
    blocks: Vec<Block>,
    /// Where each block's lanes are: in the block itself, or in memory that a load had no need to copy.
    lanes: Vec<Cell<*const f64>>,
}

thread_local! {
    static SPARE: Cell<Option<Box<Registers>>> = const { Cell::new(None) };
}

impl Registers {
    /// Those that this thread used last, made large enough, with `first` in the first scalars.
    pub fn for_tape(tape: &Tape, first: &[f64]) -> Box<Self> {
        let mut registers = SPARE.take().unwrap_or_default();
        if registers.sums.len() < tape.totals {
            registers.sums.resize_with(tape.totals, Sums::default);
        }
        if registers.scalars.len() < tape.scalars {
            registers.scalars.resize(tape.scalars, 0.0);
        }
        if registers.blocks.len() < tape.blocks {
            registers.blocks.resize_with(tape.blocks, || Block(UnsafeCell::new([0.0; _])));
            registers.lanes.resize(tape.blocks, Cell::new(std::ptr::null()));
        }
        registers.scalars[..first.len()].copy_from_slice(first);
        registers
    }

    /// Leaves them for this thread's next run.
    pub fn recycle(self: Box<Self>) {
        SPARE.set(Some(self));
    }

    #[cfg(target_arch = "x86_64")]
    pub fn pointers(&mut self) -> Pointers {
        Pointers {
            scalars: self.scalars.as_mut_ptr(),
            views: self.lanes.as_mut_ptr().cast(),
            blocks: self.blocks.as_mut_ptr().cast(),
            sums: self.sums.as_mut_ptr().cast(),
        }
    }

    #[inline(always)]
    pub fn get(&self, scalar: ScalarId) -> f64 {
        debug_assert!((scalar as usize) < self.scalars.len());
        // SAFETY: see the module's comment, here and below.
        unsafe { *self.scalars.get_unchecked(scalar as usize) }
    }

    #[inline(always)]
    pub fn set(&mut self, scalar: ScalarId, value: f64) {
        debug_assert!((scalar as usize) < self.scalars.len());
        unsafe { *self.scalars.get_unchecked_mut(scalar as usize) = value }
    }

    /// The padded lanes of a block.
    #[inline(always)]
    pub fn read(&self, block: BlockId, width: usize) -> &[f64] {
        unsafe { std::slice::from_raw_parts(self.lanes.get_unchecked(block as usize).get(), padded(width)) }
    }

    /// Only the lanes in use.
    #[inline(always)]
    pub fn used(&self, block: BlockId, width: usize) -> &[f64] {
        &self.read(block, width)[..width]
    }

    #[inline(always)]
    pub fn lane(&self, register: Register, width: usize, lane: usize) -> f64 {
        match register {
            Register::Scalar(scalar) => self.get(scalar),
            Register::Block(block) => self.read(block, width)[lane],
        }
    }

    /// Has `fill` write the padded lanes of a block. It may read the other blocks.
    #[inline(always)]
    pub fn write(&self, block: BlockId, width: usize, fill: impl FnOnce(&mut [f64])) {
        debug_assert!((block as usize) < self.blocks.len() && width <= LANES);
        let own = unsafe { self.blocks.get_unchecked(block as usize) }.0.get().cast::<f64>();
        unsafe { self.lanes.get_unchecked(block as usize) }.set(own);
        fill(unsafe { std::slice::from_raw_parts_mut(own, padded(width)) });
    }

    pub fn clear_sums(&mut self, count: usize) {
        self.sums[..count].fill_with(Sums::default);
    }

    /// Has `change` update the running sums of one total. It may read the blocks.
    #[inline(always)]
    pub fn with_sums<T>(&self, total: usize, change: impl FnOnce(&mut Group) -> T) -> T {
        change(unsafe { &mut *self.sums[total].0.get() })
    }

    /// Lets `memory`, which must outlast the run, stand in for a block. Says whether it is long enough.
    #[inline(always)]
    pub fn view(&self, block: BlockId, width: usize, memory: &[f64]) -> bool {
        let is_long_enough = memory.len() >= padded(width);
        if is_long_enough {
            unsafe { self.lanes.get_unchecked(block as usize) }.set(memory.as_ptr());
        }
        is_long_enough
    }
}

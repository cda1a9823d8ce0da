//! How the program gets its memory. On large jobs, faulting in fresh pages is otherwise a third of the time.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

const M_TRIM_THRESHOLD: i32 = -1;
const M_TOP_PAD: i32 = -2;
const M_MMAP_THRESHOLD: i32 = -3;
const MADV_HUGEPAGE: i32 = 14;

const PAGE: usize = 1 << 12;
/// glibc gives each thread heaps of this size and alignment, and maps anything past half of it apart.
const HEAP: usize = 64 << 20;
/// A job that asks for this much at once is large enough for huge pages.
const LARGE: usize = 128 << 10;

unsafe extern "C" {
    safe fn mallopt(parameter: i32, value: i32) -> i32;
    fn madvise(address: usize, length: usize, advice: i32) -> i32;
}

/// glibc would give each large vector back to the system, and a solver would fault in its pages afresh at every step.
pub fn keep_freed_memory() {
    mallopt(M_MMAP_THRESHOLD, HEAP as i32 / 2);
    mallopt(M_TRIM_THRESHOLD, 4 * HEAP as i32);
    // A thread's free heap is unmapped unless the padding covers it.
    mallopt(M_TOP_PAD, HEAP as i32);
}

/// The system's allocator, which asks for transparent huge pages from the first large block of a heap on.
pub struct HugePages;

#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    thread_local!(static ADVISED: Cell<usize> = const { Cell::new(0) });
    if size >= LARGE && !block.is_null() {
        let start = block.addr() / PAGE * PAGE;
        let end = if size < HEAP / 2 { (start + 1).next_multiple_of(HEAP) } else { block.addr() + size };
        if ADVISED.replace(end) != end {
            // SAFETY: this advice changes no contents, and failing is harmless.
            unsafe { madvise(start, end - start, MADV_HUGEPAGE) };
        }
    }
    block
}

// SAFETY: every block is the system allocator's own.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

//! A loop's generated code, which is made only once the loop has gone round often enough to repay it.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::generated::Code;
use crate::eval::Tape;
use crate::eval::tape::Loop;

pub const PASSES_BEFORE_CODE: usize = 256;

#[derive(Default)]
pub struct Hot {
    passes: AtomicUsize,
    code: OnceLock<Option<Code>>,
}

impl Loop {
    /// For so many more passes.
    #[inline]
    pub(super) fn code(&self, tape: &Tape, passes: usize) -> Option<&Code> {
        let Hot { passes: so_far, code } = &self.hot;
        let is_due = || so_far.fetch_add(passes, Ordering::Relaxed) + passes >= PASSES_BEFORE_CODE;
        code.get().or_else(|| is_due().then(|| code.get_or_init(|| Code::new(tape, self))))?.as_ref()
    }
}

/// Code holds the addresses of its own loop's steps, so a copy starts afresh.
impl Clone for Hot {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for Hot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hot").finish_non_exhaustive()
    }
}

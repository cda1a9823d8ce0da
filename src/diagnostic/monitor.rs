//! What a session shares with whoever watches it: the Ctrl-C flag, and how far its work has come.
//!
//! A watched session runs on a pool of threads of its own, each of which knows the session's monitor. So code at any
//! depth, parallel or not, reaches the right one without being handed it. On other threads there is none.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// What is being counted, such as "steps".
    pub unit: &'static str,
    pub done: u64,
    pub total: Option<u64>,
}

#[derive(Default)]
pub struct Monitor {
    requested: AtomicBool,
    /// Whether an evaluation has stopped part-way since the request.
    pub(super) abandoned: AtomicBool,
    /// While this is positive, no evaluation stops part-way.
    pub(super) shields: AtomicUsize,
    progress: Mutex<Option<Progress>>,
}

thread_local! {
    static CURRENT: OnceCell<Arc<Monitor>> = const { OnceCell::new() };
}

/// Uses the monitor of the session that this thread works for, if there is one.
#[inline]
pub(super) fn with_current<T>(action: impl FnOnce(&Monitor) -> T) -> Option<T> {
    CURRENT.with(|current| current.get().map(|monitor| action(monitor)))
}

impl Monitor {
    /// Threads whose work answers to this monitor. `None` if the system allows no more.
    pub fn thread_pool(self: &Arc<Self>) -> Option<ThreadPool> {
        let monitor = self.clone();
        let adopt = move |_| CURRENT.with(|current| drop(current.set(monitor.clone())));
        ThreadPoolBuilder::new().start_handler(adopt).build().ok()
    }

    pub fn interrupt(&self) {
        self.requested.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub fn is_interrupted(&self) -> bool {
        self.requested.load(Ordering::Relaxed)
    }

    pub fn clear_interrupt(&self) {
        self.requested.store(false, Ordering::Relaxed);
        self.abandoned.store(false, Ordering::Relaxed);
    }

    pub fn progress(&self) -> Option<Progress> {
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn set_progress(&self, progress: Option<Progress>) {
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) = progress;
    }
}

//! The last comparison and sweep.

//! The user's definitions and runs.

pub mod experiments;
pub mod fitted;
pub mod runs;

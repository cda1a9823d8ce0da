//! Objectives, methods, runs and their verdicts.

pub mod compiled;
pub mod fit;
pub mod objective;
pub mod rule;
pub mod sweep;

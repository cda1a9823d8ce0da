//! The statements of the language, one to a file.

pub mod calculus;
pub mod check;
pub mod data;
pub mod define;
pub mod experiments;
pub mod files;
pub mod general;
pub mod runs;
pub mod solve;

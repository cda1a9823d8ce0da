//! The surface for Rust programs.

mod function;
mod search;

pub use function::Function;
pub use search::{Run, Search, Solution};

//! Formulas to tapes, and the ways to run a tape.
//!
//! A [`Builder`] turns formulas into a [`Circuit`] of simple gates, where reverse accumulation adds derivatives.
//! The circuit is scheduled into a [`Tape`], whose loops run over blocks of lanes and whose straight-line
//! steps can become [`Native`] code.

mod allocate;
mod build;
mod circuit;
mod fault;
mod formulas;
mod fuse;
mod lanes;
mod machine;
mod native;
mod op;
mod power;
mod registers;
mod reverse;
mod schedule;
mod stable;
mod tape;
#[cfg(test)]
mod tests;
mod vector_math;

pub use build::{Batch, Binding, Builder};
pub use circuit::{Circuit, Effect, Memory, Place, Scope, Wire};
pub use fault::fault;
pub use formulas::{Formulas, number, numbers, unchecked_numbers};
pub use native::Native;
pub use op::Op;
pub use reverse::Adjoint;
pub use stable::stabilize;
pub use tape::Tape;

//! Formulas to tapes, and the ways to run a tape.
//!
//! A [`Builder`] turns formulas into a [`Circuit`] of simple gates, where reverse accumulation adds derivatives.
//! The circuit is scheduled into a [`Tape`], whose loops run over blocks of lanes and whose straight-line
//! steps can become [`Native`] code.

mod arithmetic;
mod build;
mod circuit;
mod complement;
mod fault;
mod formulas;
mod loops;
mod machine;
mod native;
mod op;
mod place;
mod poles;
mod power;
mod reverse;
mod schedule;
mod stable;
mod tape;
#[cfg(test)]
mod tests;
mod validate;
mod wide;

pub use build::{Batch, Binding, Builder, Shuffle};
pub use circuit::{Circuit, Effect, Scope, Wire};
pub use fault::{fault, number, numbers};
pub use formulas::{Formulas, unchecked_numbers};
pub use machine::prefetch;
pub use native::Native;
pub use op::Op;
pub use place::{Memory, Place, WriteMode};
pub use reverse::Adjoint;
pub use stable::{in_logistic_form, stabilize};
pub use tape::Tape;
pub use wide::is_finite;

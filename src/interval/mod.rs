//! What can be proved of a formula with outward-rounded arithmetic.
//!
//! A [`Program`] is a formula with its exact constants enclosed. It runs in three arithmetics: [`Ranges`] over a box,
//! [`Jets`] for derivatives over a box, and [`Asymptotics`] for a limit along a curve.

mod asymptotic;
mod jet;
mod number;
mod program;
mod range;
mod term;
#[cfg(test)]
mod tests;

pub use asymptotic::{Asymptotic, Asymptotics, Limit};
pub use jet::{Jet, Jets, Switch, SwitchKind};
pub use number::Interval;
pub use program::Program;
pub use range::Ranges;

//! What can be proved of a formula with outward-rounded arithmetic.
//!
//! A [`Program`] is a formula with its exact constants enclosed. It runs in three arithmetics: [`Ranges`] over a box,
//! [`Jets`] for derivatives over a box, and [`Asymptotics`] for a limit along a curve. A [`Graph`] is several
//! formulas in a form that also runs backward, for searches that look at millions of boxes.

mod asymptotic;
pub mod convexity;
mod graph;
mod jet;
mod number;
mod program;
mod range;
mod term;
#[cfg(test)]
mod tests;

pub use asymptotic::{Asymptotic, Asymptotics, Limit};
pub use graph::{Enclosures, Graph, Regularity};
pub use jet::{Jet, Jets, Switch, SwitchKind};
pub use number::Interval;
pub use program::Program;
pub use range::Ranges;

//! Vectors and matrices of any size, in matrix notation.
//!
//! They are ordinary formulas, read entry by entry, in which a matrix operation is an opaque part. So sums, entrywise
//! products and functions need nothing new: the scalar differentiator, simplifier and prover serve them.

mod collect;
mod derivative;
mod normal;
mod numpy;
mod print;
mod slip;
mod solve;
mod term;
mod working;

pub use collect::collected;
pub use derivative::{gradient, hessian, jacobian, scalar_derivative};
pub use normal::{expanded, is_zero};
pub use numpy::numpy;
pub use print::text;
pub use slip::slip;
pub use solve::solve;
pub use term::*;
pub use working::{WorkedLine, working};

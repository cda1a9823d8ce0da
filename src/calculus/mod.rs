//! Derivatives, other forms of a value, solving, and deciding equality.

pub mod check;
mod derivative;
mod gradient;
mod matching;
pub mod polynomial;
mod rules;
mod tidy;

pub use check::precise::value;
pub use derivative::{Differentiator, MAX_ORDER, derivative, diff};
pub use gradient::{gradient, hessian, jacobian};
pub use tidy::tidy;

//! Derivatives, other forms of a value, solving, and deciding equality.

pub mod check;
mod derivative;
pub mod domain;
pub mod explain;
mod factor;
mod forms;
mod gradient;
mod implicit;
pub mod lagrange;
pub mod limit;
mod matching;
pub mod matrix;
mod polynomial;
pub mod precise;
mod quadratic;
mod recurrence;
mod rules;
mod series;
mod solve;
mod summation;
mod sums;
mod taylor;
#[cfg(test)]
mod tests;
mod tidy;

pub use derivative::{derivative, diff};
pub use factor::factor;
pub use forms::{expand, simplify};
pub use gradient::{gradient, hessian, jacobian, shaped_gradient};
pub use implicit::Curve;
#[cfg(test)]
pub use precise::evaluate as evaluate_precisely;
pub use precise::{is_undefined, value};
pub use quadratic::{Quadratic, degree};
pub use recurrence::{Recurrence, solve_recurrences};
pub use solve::{Solutions, as_value, numerator, solve, stationary_points};
pub use summation::{closed, is_infinite, series};
pub use taylor::taylor;
pub use tidy::tidy;

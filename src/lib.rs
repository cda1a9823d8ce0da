//! Symbolic optimization: exact derivatives, optimizers you can step through, and verdicts you can trust.
//!
//! [`Function`] covers the common case, and [`run_script`] gives the whole language.
//!
//! ```
//! use gradus::{Function, Status};
//!
//! let f = Function::new("f(x, y) = (1 - x)^2 + 100(y - x^2)^2")?;
//! assert_eq!(f.value(&[0.0, 1.0])?, 101.0);
//! assert_eq!(f.gradient(&[0.0, 1.0])?, [-2.0, 200.0]);
//! assert_eq!(f.derivative("y")?.derivative("y")?.to_string(), "200");
//!
//! let solution = f.minimize(&[-1.2, 1.0])?;
//! assert_eq!(solution.status, Status::Minimum);
//! assert!((solution.x[0] - 1.0).abs() < 1e-12);
//!
//! let results = gradus::run_script("check diff(sin(x)^2, x) = sin(2x)").unwrap();
//! assert_eq!(results[0]["steps"][0]["verdict"], "proved");
//! # Ok::<(), gradus::Error>(())
//! ```

// Each module imports only those above it. The blank lines keep rustfmt from sorting them.
mod diagnostic;

mod syntax;

mod data;

mod expr;

mod eval;

mod calculus;

mod interval;

mod optimize;

mod output;

mod workspace;

mod charts;

mod commands;

mod session;

mod function;

mod repl;

use diagnostic::fail;
pub use diagnostic::{Error, Span};
pub use function::{Function, Solution};
pub use optimize::Status;
#[doc(hidden)]
pub use repl::main;
pub use session::{Failure, run_script};

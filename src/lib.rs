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
//!
//! A [`Search`] adds constraints and a choice of optimizer, and a [`Run`] steps with its state in view.
//!
//! ```
//! use gradus::{ErrorKind, Function, Status};
//!
//! let f = Function::new("f(x, y) = x^2 + 10(y - 1)^2")?;
//! assert_eq!(f.hessian(&[0.0, 0.0])?, [[2.0, 0.0], [0.0, 20.0]]);
//!
//! let solution = f.search()?.bound("y", ..=0.5)?.optimizer("bfgs")?.minimize(&[1.0, 0.0])?;
//! assert_eq!((solution.status, solution.x[1]), (Status::Minimum, 0.5));
//!
//! let solution = f.search()?.subject_to("x + y = 12")?.minimize(&[0.0, 0.0])?;
//! assert!((solution.x[0] - 10.0).abs() < 1e-12 && (solution.multipliers[0].1[0] - 20.0).abs() < 1e-9);
//!
//! let mut run = f.search()?.optimizer("adam(lr = 0.1, beta1 = 0.5)")?.start(&[1.0, 0.0])?;
//! run.step(3);
//! run.back(2)?;
//! assert_eq!((run.t(), run.state("m")), (1, Some(vec![1.0, -10.0])));
//!
//! assert_eq!(Function::new("f(x) = x + * 2").err().map(|error| error.kind), Some(ErrorKind::Syntax));
//! # Ok::<(), gradus::Error>(())
//! ```

// Each module imports only those above it. The blank lines keep rustfmt from sorting them.
mod diagnostic;

mod syntax;

mod linalg;

mod expr;

mod data;

mod eval;

mod calculus;

mod interval;

mod optimize;

mod proofs;

mod root_finding;

mod output;

mod workspace;

mod charts;

mod commands;

mod session;

mod library;

mod repl;

pub use diagnostic::{Error, ErrorKind, Span};
use diagnostic::{fail, past_limit};
pub use library::{Function, Run, Search, Solution};
pub use optimize::Status;
#[doc(hidden)]
pub use repl::main;
pub use session::{Failure, run_script};

//! Objectives, methods, runs and their verdicts.

pub mod compiled;
pub mod curvature;
pub mod fit;
pub mod method;
pub mod methods;
pub mod minimize;
pub mod objective;
pub mod optimizer;
pub mod problem;
pub mod rule;
pub mod run;
pub mod stationary;

pub mod vector;
pub mod verdict;

pub use compiled::Compiled;
pub use method::{Account, Advance, Arrow, Evaluations, Halt, Line, Method};
pub use objective::Objective;
pub use optimizer::Optimizer;
pub use problem::{Bounds, Problem, Sense};
pub use run::{Row, Run};
pub use verdict::{Status, Verdict};

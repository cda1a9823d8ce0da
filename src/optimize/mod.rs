//! Objectives, methods, runs and their verdicts.

pub mod analysis;
mod bounds;
mod compiled;
pub mod constraints;
pub mod curvature;
mod face;
pub mod fit;
pub mod fractions;
mod l1;
mod method;
pub mod methods;
pub mod minimize;
pub mod multipliers;
pub mod nlp;
pub mod objective;
mod optimizer;
mod problem;
pub mod rule;
mod run;
pub mod stationary;
pub mod symbolic;
pub mod vector;
pub mod verdict;

pub use bounds::Bounds;
pub use compiled::Compiled;
pub use method::{Advance, Arrow, Evaluations, Halt, Method, PrimalDual, StepExplanation, StepLine};
pub use objective::Objective;
pub use optimizer::Optimizer;
pub use problem::{Problem, Sense};
pub use run::{Row, Run};
pub use verdict::{Evidence, Status, Verdict};

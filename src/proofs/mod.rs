//! Answers about a whole region, each with a proof: global minima, every root, inequalities and convexity.

mod claim;
pub mod convexity;
pub mod definite;
mod enclosed;
mod exact;
pub mod inequality;
pub mod minimum;
pub mod region;
pub mod roots;
pub mod witness;

pub use claim::always_holds;

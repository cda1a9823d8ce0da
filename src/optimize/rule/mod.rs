//! Update rules written in the language.
//!
//! A rule is lowered to a [`Plan`] for the size of the problem. A small problem's gradient is [`fused`] into the
//! rule's own tape, which becomes native code or fills the lanes of a [`sweep`]; any other is [`staged`] around calls
//! of the objective. The same plan is [`trace`]d with formulas to explain a step or to unroll the rule.

mod choice;
mod explanation;
mod fused;
mod layout;
mod linearize;
mod method;
mod nonsmooth;
mod oracle;
mod plan;
mod roughness;
mod staged;
mod sweep;
mod trace;
mod unroll;

pub use choice::{Batching, RuleChoice};
pub use linearize::{Bowl, Jacobian};
pub use method::RuleMethod;
pub use plan::{Pass, Plan, Slot, Source, Stage, Work, Written};
pub use sweep::{Outcomes, Sweep};

//! What can be said of where a run has got to.

mod candidate;
mod constrained;
mod escape;
mod examine;
mod finding;
mod instability;
mod judge;
mod newton;
mod probes;
mod proof;
mod scales;
mod smooth;
mod strict;
mod support;
mod trail;
mod wording;

use std::fmt;
use std::sync::Arc;

pub use constrained::{Unmet, kkt_point_near};
pub use examine::{examine, unbounded_beyond};
pub use finding::Evidence;
pub use judge::{Ending, Judge};
pub use proof::has_a_slope;
pub use scales::{Scales, Standard};
pub use trail::{Judged, Trail};
pub use wording::elsewhere;

use super::Sense;
use super::multipliers::Multipliers;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    Running,
    Limit,
    Interrupted,
    Minimum,
    Degenerate,
    Saddle,
    Maximum,
    Unbounded,
    Infeasible,
    Diverged,
    Cycle,
    Undefined,
    Stalled,
    Root,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Limit => "limit",
            Self::Interrupted => "interrupted",
            Self::Minimum => "minimum",
            Self::Degenerate => "degenerate",
            Self::Saddle => "saddle",
            Self::Maximum => "maximum",
            Self::Unbounded => "unbounded",
            Self::Infeasible => "infeasible",
            Self::Diverged => "diverged",
            Self::Cycle => "cycle",
            Self::Undefined => "undefined",
            Self::Stalled => "stalled",
            Self::Root => "root",
        }
    }

    /// Whether there is no verdict yet.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Running | Self::Limit | Self::Interrupted)
    }

    /// The status of a strict minimum of the objective, which under `maximize` is the user's maximum.
    pub fn goal(sense: Sense) -> Self {
        sense.pick(Self::Minimum, Self::Maximum)
    }

    /// Whether it is what was looked for: a point with nothing better nearby, or a root.
    pub fn is_success(self, sense: Sense) -> bool {
        self == Self::goal(sense) || matches!(self, Self::Degenerate | Self::Root)
    }

    pub fn is_stationary(self) -> bool {
        matches!(self, Self::Minimum | Self::Degenerate | Self::Saddle | Self::Maximum)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub status: Status,
    /// `None` where the status makes no claim about the function.
    pub evidence: Option<Evidence>,
    /// What was found, how sure that is, and what to try.
    pub message: String,
    /// A better point that was met while judging this one.
    pub lower: Option<Vec<f64>>,
    /// Those that it rests on, under general constraints.
    pub multipliers: Option<Arc<Multipliers>>,
}

impl Verdict {
    /// One that claims nothing of the function.
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, evidence: None, message: message.into(), lower: None, multipliers: None }
    }
}

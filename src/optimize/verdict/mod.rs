//! What can be said of where a run has got to.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    Running,
    Limit,
    Interrupted,
    Minimum,
    Degenerate,
    Saddle,
    Maximum,
    Unbounded,
    Diverged,
    Cycle,
    Undefined,
    Stalled,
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
            Self::Diverged => "diverged",
            Self::Cycle => "cycle",
            Self::Undefined => "undefined",
            Self::Stalled => "stalled",
        }
    }

    /// Whether there is no verdict yet.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Running | Self::Limit | Self::Interrupted)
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
    /// The evidence, and what to try.
    pub message: String,
}

impl Verdict {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }
}

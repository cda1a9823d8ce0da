//! What an examination can find, and what that rests on.

use super::escape::Escape;
use crate::interval::Interval;

#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    /// By exact algebra or outward-rounded intervals. For a point, with a box that holds the true one.
    Proved(Option<Vec<Interval>>),
    /// The first- and second-order conditions hold, by a margin above a bound on the rounding error.
    Numerical,
    /// Probes found nothing against it.
    Sampled,
}

impl Evidence {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Proved(_) => "proved",
            Self::Numerical => "numerical",
            Self::Sampled => "sampled",
        }
    }

    pub fn without_enclosure(self) -> Self {
        if self.enclosure().is_some() { Self::Proved(None) } else { self }
    }

    pub fn enclosure(&self) -> Option<&[Interval]> {
        if let Self::Proved(enclosure) = self { enclosure.as_deref() } else { None }
    }
}

/// Where a minimum lies, bounds apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Interior,
    Kink,
    /// Of the domain.
    Edge,
    /// Where one piece of the function ends and the next begins.
    Jump,
    /// On constraints other than bounds.
    Constraints,
    /// Where the active constraints' gradients are dependent.
    Irregular,
}

/// Those that hold just a point have found it to be lower.
pub enum Finding {
    Minimum(Place, Evidence),
    /// Rising all round, but more slowly than a parabola; if it is wide, visibly only far off.
    FlatBottom {
        is_wide: bool,
    },
    /// Level in some direction, and falling in none.
    Valley(Evidence),
    /// Rising in no direction.
    Peak {
        evidence: Evidence,
        lower: Option<Vec<f64>>,
    },
    Saddle {
        evidence: Evidence,
        lower: Option<Vec<f64>>,
    },
    Unbounded(Escape),
    /// With the constraints that cannot all hold.
    Infeasible {
        conflict: Vec<String>,
        evidence: Evidence,
    },
    /// A peak or a saddle: no probe has risen.
    NoRise(Vec<f64>),
    /// Level to rounding error on one side, as on an asymptote.
    LevelOneWay,
    /// Level all round.
    Constant,
    /// Level all round, until far away.
    Plateau(Vec<f64>),
    /// Not stationary, though no gradient shows the way down.
    Crease(Vec<f64>),
    /// Not stationary, though f rises along every axis.
    Corner(Vec<f64>),
    /// Falling toward this point, where it jumps up to this value.
    Jump {
        at: Vec<f64>,
        to: f64,
    },
}

impl Finding {
    pub fn is_flat(&self) -> bool {
        matches!(self, Self::FlatBottom { .. } | Self::Valley(_))
    }

    /// `None` if it makes no claim about the function.
    pub fn evidence(&self) -> Option<Evidence> {
        match self {
            Self::Minimum(_, evidence)
            | Self::Valley(evidence)
            | Self::Peak { evidence, .. }
            | Self::Saddle { evidence, .. }
            | Self::Infeasible { evidence, .. }
            | Self::Unbounded(Escape { evidence, .. }) => Some(evidence.clone()),
            Self::FlatBottom { .. } | Self::Crease(_) | Self::Corner(_) | Self::Jump { .. } => Some(Evidence::Sampled),
            _ => None,
        }
    }

    pub fn is_proved(&self) -> bool {
        matches!(self.evidence(), Some(Evidence::Proved(_)))
    }

    pub fn lower(&self) -> Option<&Vec<f64>> {
        match self {
            Self::Peak { lower, .. } | Self::Saddle { lower, .. } | Self::Unbounded(Escape { lower, .. }) => {
                lower.as_ref()
            }
            Self::NoRise(lower) | Self::Plateau(lower) | Self::Crease(lower) | Self::Corner(lower) => Some(lower),
            _ => None,
        }
    }

    pub fn with_lower(mut self, found: Option<Vec<f64>>) -> Self {
        if let Self::Peak { lower, .. } | Self::Saddle { lower, .. } = &mut self {
            *lower = found;
        }
        self
    }
}

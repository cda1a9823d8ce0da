//! Which of the KKT conditions a point fails.

use std::fmt;

use crate::diagnostic::digits::rounded;
use crate::optimize::Problem;
use crate::optimize::multipliers::{Entry, Multipliers, Standing};

/// The first that fails, in the order in which a textbook checks them.
pub enum Unmet {
    Feasibility { constraint: String, excess: f64 },
    Stationarity { imbalance: f64 },
    DualFeasibility { constraint: String, multiplier: f64, are_all_negative: bool },
}

impl Unmet {
    pub fn of(problem: &Problem, multipliers: &Multipliers) -> Option<Self> {
        let standings = multipliers.standings(problem);
        let entries = || {
            standings
                .iter()
                .flat_map(|standing| standing.entries.iter().enumerate().map(move |(k, entry)| (standing, k, entry)))
        };
        let name = |standing: &Standing, k: usize| match standing.is_scalar {
            true => format!("`{}`", standing.text),
            false => format!("entry {} of `{}`", k + 1, standing.text),
        };
        let broken = entries().filter(|(standing, _, entry)| standing.is_broken(entry));
        if let Some((standing, k, entry)) = broken.max_by(|a, b| a.2.excess.abs().total_cmp(&b.2.excess.abs())) {
            let excess = if entry.is_ruled_out { 0.0 } else { entry.excess.abs() };
            return Some(Self::Feasibility { constraint: name(standing, k), excess });
        } else if let Some(imbalance) = multipliers.imbalance {
            return Some(Self::Stationarity { imbalance });
        }
        let inequalities = || entries().filter(|(standing, ..)| !standing.is_equation);
        let (standing, k, &Entry { multiplier, .. }) =
            inequalities().min_by(|a, b| a.2.multiplier.total_cmp(&b.2.multiplier))?;
        let are_all_negative = inequalities().all(|(.., entry)| entry.multiplier <= 0.0);
        (multiplier < 0.0).then(|| Self::DualFeasibility {
            constraint: name(standing, k),
            multiplier,
            are_all_negative,
        })
    }
}

impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Feasibility { constraint, excess: 0.0 } => {
                write!(f, "The point is not feasible: {constraint} is strict, and its sides are equal.")
            }
            Self::Feasibility { constraint, excess } => {
                write!(f, "The point is not feasible: it breaks {constraint} by {}.", rounded(*excess, 3))
            }
            Self::Stationarity { imbalance } => write!(
                f,
                "Stationarity fails: the active constraints' gradients cannot balance that of f, and the best \
                 multipliers leave a gradient of length {}.",
                rounded(*imbalance, 3)
            ),
            Self::DualFeasibility { constraint, multiplier, are_all_negative } => write!(
                f,
                "Dual feasibility fails: the multiplier of {constraint} is {}, so f improves on moving off it.{}",
                rounded(*multiplier, 4),
                if *are_all_negative {
                    " With none positive, this is a KKT point of the opposite problem."
                } else {
                    ""
                }
            ),
        }
    }
}

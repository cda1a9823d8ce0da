//! The trials of a line search, as an explanation tells them.

use crate::optimize::StepLine;

pub struct SearchRecord {
    pub tried: Vec<Tried>,
    /// The length that was taken.
    pub alpha: f64,
}

/// A length that a search tried, for the explanation of its step.
#[derive(Clone, Copy, Debug)]
pub struct Tried {
    pub alpha: f64,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Accepted,
    /// Accepted by the approximate Wolfe conditions.
    Level,
    TooHigh,
    /// Low enough, but above the best trial so far.
    NoBetter,
    TooSteep,
    Undefined,
    PastAPole,
}

/// The numbers of a trial as they are shown, in digits or in fractions.
pub struct TrialNumbers {
    pub alpha: String,
    pub f: String,
    /// The most that f may be.
    pub ceiling: String,
    /// The slope along the line and the most that its size may be, in a Wolfe search.
    pub slopes: Option<[String; 2]>,
}

impl Outcome {
    pub fn line(self, count: usize, TrialNumbers { alpha, f, ceiling, slopes }: TrialNumbers) -> StepLine {
        let slope = |sign: &str| slopes.as_ref().map(|[slope, most]| format!(", |slope| = |{slope}| {sign} {most}"));
        let low = |sign: &str| format!("f = {f} <= {ceiling}{}", slope(sign).unwrap_or_default());
        let numbers = match self {
            Self::Accepted => format!("{}: accepted", low("<=")),
            Self::Level => format!("f = {f} is no higher{}: accepted", slope("<=").unwrap_or_default()),
            Self::TooSteep => format!("{}: too steep", low(">")),
            Self::TooHigh => format!("f = {f} > {ceiling}: too high"),
            Self::NoBetter => format!("f = {f}: above an earlier trial"),
            Self::Undefined => "f has no value there: too long".into(),
            Self::PastAPole => "f has a pole on the way: too long".into(),
        };
        StepLine::new(&format!("trial {count}"), format!("alpha = {alpha}"), numbers)
    }
}

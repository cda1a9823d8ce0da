//! The next length for a line search to try, by cubic interpolation with safeguards.

use crate::optimize::vector::largest;

/// A length along the line, with the value and slope there.
#[derive(Clone, Copy)]
pub struct Trial {
    pub alpha: f64,
    pub f: f64,
    pub slope: f64,
}

pub struct Bracket {
    /// The best trial so far, and one such that a minimum lies between the two.
    pub low: Trial,
    pub high: Option<Trial>,
    /// The share of the length that was kept on the last retreat toward the origin.
    retreat: f64,
    /// How far apart the ends were at the trial before.
    width: f64,
}

impl Bracket {
    pub fn new(origin: Trial) -> Self {
        Self { low: origin, high: None, retreat: 0.5, width: f64::INFINITY }
    }

    pub fn lower_to(&mut self, trial: Trial) {
        if trial.slope * (trial.alpha - self.low.alpha) > 0.0 {
            self.high = Some(self.low);
        }
        self.low = trial;
    }

    /// The length to try after trial number `count`: by interpolation, or by halving where that gains too little.
    pub fn inside(&mut self, high: Trial, count: usize) -> f64 {
        let (low, span) = (self.low, high.alpha - self.low.alpha);
        let is_sluggish = span.abs() > 0.66 * std::mem::replace(&mut self.width, span.abs());
        let guess = interpolate(low, high).map(|guess| (guess - low.alpha) / span);
        let share = match guess.filter(|share| (0.0..1.0).contains(share)) {
            // Nothing is acceptable yet, so the length may be wrong by many orders of magnitude.
            _ if low.alpha == 0.0 && (guess.is_none() || count >= 4) => {
                self.retreat = (0.5 * self.retreat).max(2e-4);
                self.retreat
            }
            Some(share) if low.alpha == 0.0 => share.clamp(0.01, 0.9),
            Some(share) if !is_sluggish || count.is_multiple_of(2) => share.max(1e-6),
            _ => 0.5,
        };
        low.alpha + share * span
    }
}

/// The length to try after trial number `count`, while f keeps falling. It grows more boldly as that goes on.
pub fn longer(before: Trial, last: Trial, count: usize) -> f64 {
    let most = if count < 6 { 4.0 } else { 32.0 } * last.alpha;
    match interpolate(before, last).filter(|&guess| guess > last.alpha) {
        Some(guess) => guess.clamp(1.1 * last.alpha, most),
        None if count < 2 => 2.0 * last.alpha,
        None => most,
    }
}

/// The minimizer of the cubic through two trials, or of the parabola through their slopes if the values are too close.
fn interpolate(a: Trial, b: Trial) -> Option<f64> {
    let span = b.alpha - a.alpha;
    let guess = if (b.f - a.f).abs() <= 1e-9 * a.f.abs() {
        a.alpha + span * a.slope / (a.slope - b.slope)
    } else {
        let d1 = a.slope + b.slope - 3.0 * (b.f - a.f) / span;
        let scale = largest(&[d1, a.slope, b.slope]);
        let d2 = span.signum() * scale * ((d1 / scale).powi(2) - a.slope / scale * (b.slope / scale)).sqrt();
        b.alpha - span * (b.slope + d2 - d1) / (b.slope - a.slope + 2.0 * d2)
    };
    guess.is_finite().then_some(guess)
}

//! A least value that is approached but not attained, because the function jumps just where it would be.

use crate::optimize::vector::{dot, minus};
use crate::optimize::verdict::finding::Finding;
use crate::optimize::verdict::spot::Spot;

/// The jump, if f is higher than any slope explains at the point that the spot is closing on, `step` away.
pub fn unattained(spot: Spot, step: &[f64]) -> Option<Finding> {
    let Spot { problem, x, f, yardstick, .. } = spot;
    if !problem.objective.has_kinks() {
        return None;
    }
    // Steps toward zero can shrink for ever without landing on it.
    let vanishes = |i: usize| x[i].abs() <= (4.0 * step[i].abs()).max(1e-15 * yardstick.coarse[i]);
    let mut limit: Vec<f64> = (0..x.len()).map(|i| if vanishes(i) { 0.0 } else { x[i] + step[i] }).collect();
    problem.bounds.project(&mut limit);
    let (there, g) = problem.slope(&limit);
    let way = minus(&limit, x);
    // On a kink the gradient may be that of either side, but a slope shows in the value halfway there.
    let is_gradual = (0.01..0.99).contains(&(spot.rise(0.5, &way) / (there - f)));
    let explained = dot(&g, &way).abs() + problem.noise(&limit, there, &g) + problem.noise(x, f, &[]);
    (there - f > 100.0 * explained && !is_gradual).then_some(Finding::Jump { at: limit })
}

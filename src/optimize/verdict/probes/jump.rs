//! A least value that is approached but not attained, because the function jumps just where it would be.

use crate::optimize::vector::{dot, minus};
use crate::optimize::verdict::candidate::Candidate;
use crate::optimize::verdict::finding::Finding;

/// The jump, if f is higher than any slope explains at the point that the candidate is closing on, `step` away.
pub fn unattained(candidate: Candidate, step: &[f64]) -> Option<Finding> {
    let Candidate { problem, x, f, scales, .. } = candidate;
    if !problem.objective.has_kinks() {
        return None;
    }
    // Steps toward zero can shrink for ever without landing on it.
    let vanishes = |i: usize| x[i].abs() <= (4.0 * step[i].abs()).max(1e-15 * scales.coarse[i]);
    let mut limit: Vec<f64> = (0..x.len()).map(|i| if vanishes(i) { 0.0 } else { x[i] + step[i] }).collect();
    problem.bounds.project(&mut limit);
    let (there, g) = problem.value_and_gradient(&limit);
    let way = minus(&limit, x);
    // On a kink the gradient may be that of either side, but a slope shows in the value halfway there.
    let is_gradual = (0.01..0.99).contains(&(candidate.rise(0.5, &way) / (there - f)));
    let explained = dot(&g, &way).abs() + problem.noise(&limit, there, &g) + problem.noise(x, f, &[]);
    (there - f > 100.0 * explained && !is_gradual).then_some(Finding::Jump { at: limit, to: there })
}

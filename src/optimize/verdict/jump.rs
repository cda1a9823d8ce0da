//! A least value that is approached but not attained, because the function jumps just where it would be.

use super::Yardstick;
use super::finding::Finding;
use crate::optimize::Problem;
use crate::optimize::vector::{dot, minus};

/// The finding, unless f is higher than any slope explains at the point that `x` is closing on, `step` away.
pub fn unless_unattained(
    finding: Finding,
    problem: &Problem,
    x: &[f64],
    f: f64,
    step: &[f64],
    yardstick: &Yardstick,
) -> Finding {
    if !problem.objective.has_kinks() || finding.lower().is_some() {
        return finding;
    }
    // Steps toward zero can shrink for ever without landing on it.
    let vanishes = |i: usize| x[i].abs() <= (4.0 * step[i].abs()).max(1e-15 * yardstick.coarse[i]);
    let mut limit: Vec<f64> = (0..x.len()).map(|i| if vanishes(i) { 0.0 } else { x[i] + step[i] }).collect();
    problem.bounds.project(&mut limit);
    let (there, g) = problem.slope(&limit);
    let way = minus(&limit, x);
    // On a kink the gradient may be that of either side, but a slope shows in the value halfway there.
    let halfway = problem.objective.value(&problem.bounds.along(x, 0.5, &way));
    let is_gradual = |rise: f64| (0.01..0.99).contains(&((halfway - f) / rise));
    let explained = dot(&g, &way).abs() + problem.noise(&limit, there, &g) + problem.noise(x, f, &[]);
    if there - f > 100.0 * explained && !is_gradual(there - f) { Finding::Jump { at: limit } } else { finding }
}

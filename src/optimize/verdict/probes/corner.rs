//! Looking for a way down from a point where roots or kinks meet, such as `x + y - 3 sqrt(x y)` at the origin.
//!
//! There f can rise along every axis and fall between them, within a thin cone or only along a curve like `y = x^2`.
//! In the logarithms of the offsets from the point, every such cone and curve is a straight valley. They are followed
//! by the signs of the slopes alone (Rprop), which have no units and still show where values are lost in rounding.

use crate::diagnostic::interrupt;
use crate::optimize::curvature::Curvature;
use crate::optimize::vector::{add, axis, dot, largest, scattered, times, zip};
use crate::optimize::verdict::candidate::Candidate;

/// The first and the least offsets, as shares of a long move.
const FIRST: f64 = 1e-8;
const LEAST: f64 = 1e-40;
/// The first and the longest stride in an offset's logarithm, and its change as the slope keeps its sign or not.
const STRIDE: f64 = 0.5;
const LONGEST: f64 = 2.0;
const QUICKER: f64 = 1.2;
const SLOWER: f64 = 0.5;
/// The operations that one search may take, and the limits on its steps.
const WORK: u64 = 20_000_000;
const STEPS: (u64, u64) = (20, 300);
/// Past this many operations in a gradient, a point where f looks smooth is not searched.
const MAX_COST_WHERE_SMOOTH: u64 = 100_000;
/// The most orthants that are searched, each with its opposite.
const MOST_ORTHANTS: usize = 6;

/// A point that is lower by more than the `margin`, and is reached from right beside the candidate.
/// With the `curvature`, offsets are also taken along its modes, since a valley between the axes is hard to follow.
pub fn way_down(candidate: Candidate, margin: f64, curvature: Option<&Curvature>) -> Option<Vec<f64>> {
    if candidate.problem.objective.cost() > MAX_COST_WHERE_SMOOTH && looks_smooth(candidate) {
        return None;
    }
    let in_frame = |frame: Frame| frame.orthants().iter().find_map(|signs| frame.search(signs, margin));
    in_frame(Frame { candidate, turned: Vec::new() }).or_else(|| in_frame(Frame::along_modes(candidate, curvature?)?))
}

/// Whether, inward from the candidate, every slope changes in proportion to the distance or more slowly.
fn looks_smooth(candidate: Candidate) -> bool {
    let (Candidate { problem, x, g, .. }, frame) = (candidate, Frame { candidate, turned: Vec::new() });
    let inward: Vec<f64> = (0..x.len()).map(|i| if frame.is_barred(i, 1.0, false) { -1.0 } else { 1.0 }).collect();
    let direction = frame.movement(&inward);
    let [near, far] =
        [1.0, 100.0].map(|length| problem.value_and_gradient(&problem.bounds.along(x, length * FIRST, &direction)).1);
    (0..x.len()).all(|i| (near[i] - g[i]).abs() <= 0.03 * (far[i] - g[i]).abs() + 1e-12 * g[i].abs())
}

/// The directions in which offsets are taken. An offset of 1 is a long move.
struct Frame<'a> {
    candidate: Candidate<'a>,
    /// The coordinates whose axes give way to other directions.
    turned: Vec<(usize, Vec<f64>)>,
}

impl<'a> Frame<'a> {
    fn along_modes(candidate: Candidate<'a>, curvature: &Curvature) -> Option<Self> {
        let (on_bound, free): (Vec<_>, Vec<_>) =
            (0..candidate.x.len()).partition(|&i| candidate.problem.bounds.touches(i, candidate.x[i]));
        let mut curvature = curvature.clone();
        curvature.hold(&on_bound);
        let modes = curvature.modes().filter(|modes| modes.len() > 1)?;
        let directions = modes.iter().map(|mode| times(candidate.long_move(&mode.direction), &mode.direction));
        Some(Self { candidate, turned: free.into_iter().zip(directions).collect() })
    }

    fn movement(&self, offsets: &[f64]) -> Vec<f64> {
        let mut movement = zip(offsets, &self.candidate.scales.coarse, |offset, long| offset * long);
        self.turned.iter().for_each(|(i, _)| movement[*i] = 0.0);
        self.turned.iter().for_each(|(i, direction)| add(&mut movement, offsets[*i], direction));
        movement
    }

    /// Numbers with the signs of the slopes in the offsets.
    fn slopes(&self, g: &[f64]) -> Vec<f64> {
        let mut slopes = g.to_vec();
        self.turned.iter().for_each(|(i, direction)| slopes[*i] = dot(g, direction));
        slopes
    }

    /// The offsets below which rounding the point would undo them.
    fn least_offsets(&self) -> Vec<f64> {
        let Candidate { x, scales, .. } = self.candidate;
        let mut least = zip(x, &scales.coarse, |x, long| (4.0 * f64::EPSILON * x.abs() / long).max(LEAST));
        let coarsest = self.turned.iter().map(|(i, _)| least[*i]).collect::<Vec<_>>();
        self.turned.iter().for_each(|(i, _)| least[*i] = largest(&coarsest));
        least
    }

    /// Some choices of a sign for each offset, all leading inward.
    fn orthants(&self) -> Vec<Vec<f64>> {
        let (n, affordable) = (self.candidate.x.len(), self.candidate.prober(0.0).affordable_rays());
        let signs = |seed| scattered(n, seed as u64).iter().map(|v| if seed == 0 { 1.0 } else { v.signum() }).collect();
        let choices = (0..affordable.min(MOST_ORTHANTS).min(2 * (n - 1))).map(signs);
        let mut orthants = Vec::new();
        for signs in choices.flat_map(|signs: Vec<f64>| [times(-1.0, &signs), signs]) {
            let inward = |i: usize| if self.is_barred(i, signs[i], n <= affordable) { -signs[i] } else { signs[i] };
            let signs: Vec<f64> = (0..n).map(inward).collect();
            if !orthants.contains(&signs) {
                orthants.push(signs);
            }
        }
        orthants
    }

    /// Whether an offset of this sign leads out of the bounds or, if f `may_be_asked`, out of the domain.
    fn is_barred(&self, i: usize, sign: f64, may_be_asked: bool) -> bool {
        let Candidate { problem, x, .. } = self.candidate;
        problem.bounds.blocks(i, x[i], sign)
            || (may_be_asked && self.candidate.rise(FIRST, &self.movement(&axis(x.len(), i, sign))).is_nan())
    }

    /// The lowest point met in one orthant, if it is lower than the candidate.
    fn search(&self, signs: &[f64], margin: f64) -> Option<Vec<f64>> {
        let (Candidate { problem, x, .. }, n, least) = (self.candidate, signs.len(), self.least_offsets());
        let (mut offsets, mut strides, mut turns) = (vec![FIRST; n], vec![STRIDE; n], vec![0.0; n]);
        let (mut level, mut lowest) = (self.candidate.f - margin, None);
        for _ in 0..(WORK / (1 + problem.objective.cost() + 10 * n as u64)).clamp(STEPS.0, STEPS.1) {
            let point = problem.bounds.along(x, 1.0, &self.movement(&zip(signs, &offsets, |sign, size| sign * size)));
            let (f, g) = problem.value_and_gradient(&point);
            if !f.is_finite() || interrupt::requested() {
                break;
            }
            if f < level && f + 4.0 * problem.noise(&point, f, &[]) < level {
                (level, lowest) = (f, Some(point));
            }
            let (before, slopes) = (offsets.clone(), self.slopes(&g));
            for i in (0..n).filter(|&i| slopes[i].abs() > 0.0) {
                let turn = -signs[i] * slopes[i].signum();
                let has_overshot = turn == -turns[i];
                strides[i] = (strides[i] * if has_overshot { SLOWER } else { QUICKER }).min(LONGEST);
                turns[i] = if has_overshot { 0.0 } else { turn };
                offsets[i] = (offsets[i] * (turn * strides[i]).exp()).clamp(least[i], 1.0);
            }
            if offsets == before {
                break;
            }
        }
        lowest
    }
}

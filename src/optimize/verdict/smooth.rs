//! Whether a point away from any kink is stationary, and of what kind.
//!
//! Nothing here compares a gradient or an eigenvalue with a fixed number. Distances are Newton's, curvatures are
//! scaled by the Hessian's own diagonal, and values are compared with their rounding error, so units do not matter.

use super::finding::Finding;
use super::jump;
use super::probe::{Change, Prober, uneven};
use super::yardstick::{Standard, Yardstick, is_slight, variation};
use crate::optimize::Problem;
use crate::optimize::curvature::{Curvature, Factor, Mode};
use crate::optimize::vector::{add, axis, dot, largest, minus, norm, plus, scattered, times, zip};

/// A scaled eigenvalue must exceed this to count as positive.
const DEFINITE: f64 = 2e-13;
/// Above this many operations for a Hessian, a clear minimum is confirmed by a few evaluations.
const DEAR: u64 = 300_000;

pub fn examine(
    problem: &Problem,
    x: &[f64],
    (f, g): (f64, Vec<f64>),
    yardstick: &Yardstick,
    standard: Standard,
) -> Option<Finding> {
    let mut curvature = Curvature::at(&problem.objective, x, &g);
    let free_gradient = problem.bounds.free_part(x, &g);
    let rounding = problem.noise(x, f, &[]);
    let mut held = problem.bounds.held(x, &g);
    if !held.is_empty() {
        // A slope too slight to matter does not hold its coordinate: the curvature decides.
        let diagonal = curvature.diagonal();
        let fixed = |i: usize| problem.bounds.of(i).0 == problem.bounds.of(i).1;
        held.retain(|&i| fixed(i) || !diagonal[i].is_finite() || g[i] * g[i] > 64.0 * rounding * diagonal[i].abs());
        curvature.hold(&held);
    }
    let (step, factor) = curvature.descent(&free_gradient)?;
    let gain = 0.5 * dot(&free_gradient, &step).abs();
    let noise = rounding + 2.0 * curvature.resolution(x);

    let tolerance = if standard == Standard::Tight { 1e-9 } else { 1e-6 };
    let near = step.iter().zip(&yardstick.fine).all(|(step, size)| step.abs() <= tolerance * size);
    let exhausted = standard == Standard::Final && gain <= 4.0 * noise;

    // Where the Hessian is singular, no method can find more than half the digits.
    let halfway = standard == Standard::Final && yardstick.is_half_precise(&step);
    if !(gain.is_finite() && (near || exhausted || halfway) && is_slight(gain, 1e-5, problem, x, f, yardstick)) {
        return None;
    }
    let margin = 4.0 * (noise + gain);
    let prober = Prober { problem, x, f, margin, lengths: &yardstick.coarse, curvature: Some(&curvature) };
    let stationary = Stationary { prober, curvature: &curvature, yardstick, g, step, held, near };
    let finding = stationary.classify(factor)?;
    let is_flat = matches!(finding, Finding::FlatBottom | Finding::Valley);
    // In a quartic bottom Newton's step goes a third of the way.
    let rest_of_way = times(if is_flat { 3.0 } else { 1.0 }, &stationary.step);
    (near || exhausted || is_flat).then(|| jump::unless_unattained(finding, problem, x, f, &rest_of_way, yardstick))
}

/// A point from which Newton's step gains next to nothing.
struct Stationary<'a> {
    prober: Prober<'a>,
    curvature: &'a Curvature,
    yardstick: &'a Yardstick,
    g: Vec<f64>,
    step: Vec<f64>,
    held: Vec<usize>,
    /// Whether that step is also short.
    near: bool,
}

impl Stationary<'_> {
    fn classify(&self, factor: Option<Factor>) -> Option<Finding> {
        let problem = self.prober.problem;
        let minimum = Some(Finding::Minimum { newton_step: largest(&self.step) });
        if let Some((lower, _)) = self.prober.lowest(&self.inward_changes()) {
            return Some(Finding::Crease(lower));
        }
        if problem.hessian_cost() > DEAR && factor.as_ref().is_some_and(|factor| self.fits_its_parabola(factor)) {
            return minimum;
        }
        let mut modes = self.curvature.modes().or_else(|| self.some_modes())?;
        let softest = modes.iter().map(|mode| mode.curvature).fold(f64::INFINITY, f64::min);
        let firm = factor.is_some() && softest > DEFINITE && self.is_steady(&modes);
        if !firm {
            modes.extend(self.other_directions(&modes));
        }
        let bends_down = softest < -1e-8;
        // Short of a flat bottom Newton's step falls short too, so a fall that ends right here is no way out.
        let probe = |mode, sign| match self.prober.along(mode, sign) {
            Change::Down { lower, .. }
                if !firm && ((!bends_down && self.is_right_here(&lower)) || self.squares_vanish()) =>
            {
                Change::Up
            }
            change => change,
        };
        let rays: Vec<_> = modes.iter().map(|mode| [1.0, -1.0].map(|sign| probe(mode, sign))).collect();
        let all = |test: fn(&Change) -> bool| rays.iter().flatten().all(test);
        let any = |kind: Change| rays.iter().flatten().any(|change| *change == kind);

        if let Some((lower, far)) = self.prober.lowest(rays.iter().flatten()) {
            let falls = self.held.is_empty() && all(|change| matches!(change, Change::Down { .. }));
            return Some(match (falls, bends_down && self.step.len() > 1) {
                _ if far && !(self.near && bends_down) => Finding::Plateau(lower),
                (true, _) => Finding::Peak(lower),
                (false, true) => Finding::Saddle(lower),
                (false, false) => Finding::Shelf(lower),
            });
        }
        let rises = all(|change| matches!(change, Change::Up | Change::Bound));
        // Without kinks, only underflow can make a function level over a stretch and not everywhere.
        let analytic = !problem.objective.has_kinks();
        let one_sided = |ray: &[Change; 2]| ray.contains(&Change::Up) && ray.contains(&Change::Level);
        if (firm && !any(Change::Level)) || (rises && any(Change::Bound)) {
            minimum
        } else if any(Change::Edge) {
            None
        } else if rises {
            Some(Finding::FlatBottom)
        } else if analytic && rays.iter().any(one_sided) {
            Some(Finding::Asymptote)
        } else if analytic && self.held.is_empty() && all(|change| matches!(change, Change::Level | Change::Lost)) {
            Some(Finding::Constant)
        } else {
            Some(Finding::Valley)
        }
    }

    /// Whether `lower` is close by, and f is above its value here a little further on.
    fn is_right_here(&self, lower: &[f64]) -> bool {
        let Prober { problem, x, f, .. } = &self.prober;
        let way = minus(lower, x);
        self.yardstick.is_half_precise(&way) && problem.objective.value(&problem.bounds.along(x, 8.0, &way)) > *f
    }

    /// Whether f is a sum of squares that are all zero to working precision, so that nothing is really lower.
    fn squares_vanish(&self) -> bool {
        let Prober { problem, x, f, lengths, .. } = self.prober;
        let sum = problem.objective.squares().map(|squares| norm(&squares.residuals(x)).powi(2));
        sum.is_some_and(|sum| self.near && sum <= 1e-40 * variation(problem, x, f, lengths, 0.1))
    }

    /// What happens on stepping off the bounds. A gradient can mislead there, if a kink lies on the bound.
    fn inward_changes(&self) -> Vec<Change> {
        let Prober { problem, x, .. } = self.prober;
        let inward = |i: usize| axis(x.len(), i, if x[i] == problem.bounds.of(i).0 { 1.0 } else { -1.0 });
        let count = if problem.objective.has_kinks() { self.prober.affordable_rays() } else { 0 };
        self.held.iter().take(count).map(|&i| self.prober.straight(&inward(i))).collect()
    }

    /// Whether the function agrees with its quadratic model out to where that clears the margin:
    /// in each coordinate's slope, and in value along Newton's step and the softest direction.
    fn fits_its_parabola(&self, factor: &Factor) -> bool {
        let (Prober { problem, x, f, margin, .. }, curvature) = (&self.prober, self.curvature);
        let radius = (128.0 * margin).sqrt().max(1e-100);
        let scaled = |v: &[f64]| zip(&curvature.free(v), &curvature.weights, |v, weight| v / weight.sqrt());
        let moved = problem.bounds.along(x, radius, &scaled(&scattered(x.len(), 2)));
        let expected = plus(&self.g, 1.0, &curvature.times(&minus(&moved, x)));
        let misses = scaled(&minus(&problem.slope(&moved).1, &expected));
        let rises_as_modelled = |mode: Mode| {
            let moved = problem.bounds.along(x, radius / mode.curvature.sqrt(), &mode.direction);
            let step = minus(&moved, x);
            let model = dot(&curvature.free(&self.g), &step) + 0.5 * curvature.along(&step);
            mode.curvature > DEFINITE && (problem.objective.value(&moved) - f - model).abs() <= 0.2 * model + margin
        };
        misses.iter().all(|miss| miss.abs() <= 0.1 * radius)
            && curvature.softest(factor, 2, 0).is_none_or(rises_as_modelled)
            && curvature.mode(&self.step).is_none_or(rises_as_modelled)
    }

    /// Whether the Hessian keeps most of its curvature over Newton's step (Kantorovich's condition). It does not
    /// near an inflection, an asymptote or a minimum flatter than a parabola.
    fn is_steady(&self, modes: &[Mode]) -> bool {
        let Prober { problem, x, .. } = self.prober;
        let felt =
            |step: f64, x: f64| if step == 0.0 { 0.0 } else { step.abs().max(f64::EPSILON * x.abs()).copysign(step) };
        let there = problem.bounds.along(x, 1.0, &zip(&self.step, x, felt));
        let mut later = Curvature::at(&problem.objective, &there, &self.g);
        later.hold(&self.held);
        let keeps = |now: f64, then: f64| (0.75..1.5).contains(&(then / now));
        let changed = zip(&self.curvature.diagonal(), &later.diagonal(), |now, then| f64::from(!keeps(now, then)));
        largest(&self.curvature.free(&changed)) == 0.0
            && modes.iter().all(|mode| keeps(mode.curvature, later.along(&mode.direction)))
    }

    /// A sample of the softest modes of a problem too large for all of them.
    fn some_modes(&self) -> Option<Vec<Mode>> {
        let (factor, shift) = self.curvature.least_shifted(1e-12)?;
        let iterations = if shift > 1e-12 { 30 } else { 3 };
        (0..3).map(|seed| self.curvature.softest(&factor, iterations, seed)).collect()
    }

    /// For where the Hessian does not tell: Newton's step, the axes, and mixtures of the flat modes.
    fn other_directions(&self, modes: &[Mode]) -> Vec<Mode> {
        let Prober { problem, x, lengths, .. } = self.prober;
        let count = self.prober.affordable_rays().clamp(2, 24);
        // The coordinates whose curvature is slightest over their own length are the likeliest to hide a way down.
        let stiffness = zip(&self.curvature.diagonal(), lengths, |entry, length| entry * length * length);
        let mut order: Vec<usize> = (0..x.len()).filter(|i| self.held.binary_search(i).is_err()).collect();
        order.sort_by(|&i, &j| stiffness[i].total_cmp(&stiffness[j]));
        let axes = order.into_iter().take(count).map(|i| axis(x.len(), i, 1.0));

        let flat = modes.iter().filter(|mode| mode.curvature < 1e-6 || !problem.bounds.is_open());
        let flat = self.prober.evened(flat.map(|mode| &mode.direction[..]));
        let mixtures = (0..if flat.len() > 1 { count } else { 0 }).map(|seed| {
            let mut direction = vec![0.0; x.len()];
            flat.iter().zip(uneven(flat.len(), seed)).for_each(|(part, share)| add(&mut direction, share, part));
            direction
        });
        let directions = [self.step.clone()].into_iter().chain(axes).chain(mixtures);
        directions.filter_map(|direction| self.curvature.mode(&direction)).collect()
    }
}

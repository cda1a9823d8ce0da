//! Whether a point is stationary, and of what kind.
//!
//! Nothing here compares a gradient or an eigenvalue with a fixed number. Distances are Newton's, curvatures are
//! scaled by the Hessian's own diagonal, and values are compared with their rounding error, so units do not matter.

use super::probe::{Change, Prober};
use super::{Status, Verdict, kink};
use crate::optimize::Problem;
use crate::optimize::curvature::{Curvature, Factor, Mode};
use crate::optimize::vector::{add, axis, dot, largest, listed, minus, plus, rounded, scattered, times, zip};

/// A scaled eigenvalue must exceed this to count as positive.
const DEFINITE: f64 = 2e-13;
/// Above this many operations for a Hessian, a clear minimum is confirmed by three evaluations.
const DEAR: u64 = 300_000;

/// How near a stationary point must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Standard {
    /// Near enough to stop a method that is still improving: 9 digits.
    Tight,
    /// 6 digits.
    Loose,
    /// 6 digits, or as near as rounding error in the value can tell: for a method that can do no more.
    Final,
}

/// The sizes against which a move in each coordinate is measured.
pub struct Yardstick {
    /// The coordinate itself; but no more than the way it has come, and not vanishing if it tends to zero.
    pub fine: Vec<f64>,
    /// The larger of the two.
    pub coarse: Vec<f64>,
}

impl Yardstick {
    /// For the point `x`, reached by way of the `past` points.
    pub fn new<'a>(x: &[f64], past: impl IntoIterator<Item = &'a [f64]>) -> Self {
        let mut travel = vec![0.0_f64; x.len()];
        for point in past {
            travel.iter_mut().zip(x.iter().zip(point)).for_each(|(far, (x, old))| *far = far.max((x - old).abs()));
        }
        let fine = zip(x, &travel, |x, travel| x.abs().min(travel).max(1e-3 * travel).max(1e-6 * x.abs()));
        let coarse =
            zip(x, &travel, |x, travel| Some(x.abs().max(travel)).filter(|size| size.is_normal()).unwrap_or(1.0));
        Self { fine, coarse }
    }
}

/// The verdict on `x`, or `None` if it is not stationary.
pub fn examine(problem: &Problem, x: &[f64], yardstick: &Yardstick, standard: Standard) -> Option<Verdict> {
    let (f, g) = problem.slope(x);
    if !f.is_finite() {
        return None;
    }
    if problem.objective.has_kinks() && kink::is_near(problem, x, &g, yardstick, standard) {
        return kink::examine(problem, x, f, &g, yardstick, standard);
    }
    examine_smooth(problem, x, (f, g), yardstick, standard)
}

pub(super) fn examine_smooth(
    problem: &Problem,
    x: &[f64],
    (f, g): (f64, Vec<f64>),
    yardstick: &Yardstick,
    standard: Standard,
) -> Option<Verdict> {
    let mut curvature = Curvature::at(&problem.objective, x, &g);
    let mut held = problem.bounds.held(x, &g);
    let free_gradient = problem.bounds.free_part(x, &g);
    let rounding = problem.noise(x, f, &free_gradient);
    if !held.is_empty() {
        // A slope too slight to matter does not hold its coordinate: the curvature decides.
        let diagonal = curvature.diagonal();
        let fixed = |i: usize| problem.bounds.of(i).0 == problem.bounds.of(i).1;
        held.retain(|&i| fixed(i) || !diagonal[i].is_finite() || g[i] * g[i] > 64.0 * rounding * diagonal[i].abs());
        curvature.hold(&held);
    }
    let (step, factor) = curvature.descent(&free_gradient)?;
    let gain = -0.5 * dot(&free_gradient, &step);
    let noise = rounding + curvature.resolution(x);
    let tolerance = if standard == Standard::Tight { 1e-9 } else { 1e-6 };
    let near = step.iter().zip(&yardstick.fine).all(|(step, size)| step.abs() <= tolerance * size);
    if !(near || (standard == Standard::Final && gain <= 4.0 * noise)) || !gain.is_finite() {
        return None;
    }
    let margin = 4.0 * (noise + gain.abs());
    let prober = Prober { problem, x, f, margin, lengths: &yardstick.coarse, curvature: Some(&curvature) };
    Some(Stationary { prober, curvature: &curvature, g: free_gradient, step, held, near }.classify(factor))
}

/// A point from which Newton's step gains next to nothing.
struct Stationary<'a> {
    prober: Prober<'a>,
    curvature: &'a Curvature,
    g: Vec<f64>,
    step: Vec<f64>,
    held: Vec<usize>,
    /// Whether that step is also short.
    near: bool,
}

impl Stationary<'_> {
    fn classify(&self, factor: Option<Factor>) -> Verdict {
        let Prober { problem, x, .. } = self.prober;
        let inward = self.inward_changes();
        let dear = problem.hessian_cost() > DEAR && self.prober.lowest(&inward).is_none();
        if dear && factor.as_ref().is_some_and(|factor| self.fits_its_parabola(factor)) {
            return self.minimum();
        }
        let modes = self.curvature.modes().unwrap_or_else(|| self.some_modes());
        let softest = modes.iter().map(|mode| mode.curvature).fold(f64::INFINITY, f64::min);
        let firm = factor.is_some() && softest > DEFINITE && self.is_steady();
        let extra = if firm { Vec::new() } else { self.mixed_modes(&modes) };
        let rays: Vec<[Change; 2]> =
            modes.iter().chain(&extra).map(|mode| [1.0, -1.0].map(|sign| self.prober.along(mode, sign))).collect();
        let changes = || rays.iter().flatten();
        let (lower_word, falls) = problem.sense.pick(("lower", "falls"), ("higher", "rises"));

        if let Some((lower, far)) = self.prober.lowest(changes().chain(&inward)) {
            let evidence = format!("f is {lower_word} at {}", listed(&lower, 4));
            let bends_down = softest < -1e-8;
            let verdict = if far && !(self.near && bends_down) {
                Verdict::new(
                    Status::Stalled,
                    format!("This is a plateau: f is level to rounding error, but {evidence}. Start there."),
                )
            } else if self.held.is_empty() && changes().all(|change| matches!(change, Change::Down { .. })) {
                let status = problem.sense.pick(Status::Maximum, Status::Minimum);
                let advice = "Start a little to one side.";
                Verdict::new(
                    status,
                    format!("A local {status}: the gradient vanishes and f {falls} in every direction. {advice}"),
                )
            } else {
                let cause = if bends_down && x.len() > 1 {
                    "the Hessian has eigenvalues of both signs"
                } else {
                    "f does not turn here"
                };
                Verdict::new(
                    Status::Saddle,
                    format!("A saddle: the gradient vanishes, but {cause}, and {evidence}. Start there to leave it."),
                )
            };
            return verdict.beaten_by(lower);
        }
        let rises = changes().all(|change| matches!(change, Change::Up | Change::Wall));
        if (firm && !changes().any(|change| matches!(change, Change::Level)))
            || (rises && changes().any(|change| matches!(change, Change::Wall)))
        {
            return self.minimum();
        }
        // Without kinks, only underflow can make a function rise on one side and be level forever on the other.
        let analytic = !problem.objective.has_kinks();
        let one_sided = |ray: &[Change; 2]| matches!(ray, [Change::Up, Change::Level] | [Change::Level, Change::Up]);
        if analytic && rays.iter().any(one_sided) {
            let message = format!(
                "No {}: f {falls} toward a limit as the point runs away, and is now within rounding error of it. Add bounds or a penalty.",
                Status::goal(problem.sense)
            );
            return Verdict::new(Status::Unbounded, message);
        }
        if analytic && self.held.is_empty() && changes().all(|change| matches!(change, Change::Level | Change::Lost)) {
            let message = "f is level to rounding error in every direction tried: it is constant, or has underflowed. Start where it varies.";
            return Verdict::new(Status::Stalled, message);
        }
        let shape = if rises {
            "f is flatter than a parabola in some direction"
        } else {
            "f stays level in some direction, so other points are as good"
        };
        Verdict::new(
            Status::Degenerate,
            format!("Stationary, and probing found nothing {lower_word} nearby, but the Hessian is singular: {shape}."),
        )
    }

    fn minimum(&self) -> Verdict {
        let Prober { problem, x, .. } = self.prober;
        let status = Status::goal(problem.sense);
        let (definite, lower) = problem.sense.pick(("positive", "lower"), ("negative", "higher"));
        let on_bound: Vec<usize> =
            (0..x.len()).filter(|&i| <[f64; 2]>::from(problem.bounds.of(i)).contains(&x[i])).collect();
        let names = match on_bound[..] {
            [] => String::new(),
            [only] => format!(" with {} at its bound", problem.objective.name(only)),
            [a, b] => format!(" with {} and {} at their bounds", problem.objective.name(a), problem.objective.name(b)),
            _ => format!(" with {} variables at their bounds", on_bound.len()),
        };
        let evidence = if on_bound.len() == x.len() {
            "every move that the bounds allow makes f worse".into()
        } else {
            let others = if on_bound.is_empty() { "" } else { "in the other variables " };
            let distance = rounded(largest(&self.step), 2);
            format!("{others}the Hessian is {definite} definite and Newton's step is {distance} long")
        };
        Verdict::new(status, format!("A local {status}{names}: {evidence}. A {lower} one may lie elsewhere."))
    }

    /// What happens on stepping off the bounds. A gradient can mislead there, if a kink lies on the bound.
    fn inward_changes(&self) -> Vec<Change> {
        let Prober { problem, x, lengths, .. } = self.prober;
        if !problem.objective.has_kinks() {
            return Vec::new();
        }
        let inward = |i: usize| axis(x.len(), i, if x[i] == problem.bounds.of(i).0 { lengths[i] } else { -lengths[i] });
        self.held.iter().take(50).map(|&i| self.prober.straight(&inward(i))).collect()
    }

    /// Whether the function agrees with its quadratic model out to where that clears the margin:
    /// in each coordinate's slope, and in value along Newton's step and the softest direction.
    fn fits_its_parabola(&self, factor: &Factor) -> bool {
        let Prober { problem, x, f, margin, .. } = self.prober;
        let curvature = self.curvature;
        let radius = (128.0 * margin).sqrt().max(1e-100);
        let shove = zip(&curvature.free(&scattered(x.len(), 2)), &curvature.weights, |v, weight| v / weight.sqrt());
        let moved = problem.bounds.along(x, radius, &shove);
        let expected = plus(&problem.slope(x).1, 1.0, &curvature.times(&minus(&moved, x)));
        let misses =
            zip(&curvature.free(&minus(&problem.slope(&moved).1, &expected)), &curvature.weights, |miss, w| {
                miss / w.sqrt()
            });
        let rises_as_modelled = |mode: Mode| {
            let step = minus(&problem.bounds.along(x, radius / mode.curvature.sqrt(), &mode.direction), x);
            let model = dot(&self.g, &step) + 0.5 * curvature.along(&step);
            let rise = problem.objective.value(&plus(x, 1.0, &step)) - f;
            mode.curvature > DEFINITE && (rise - model).abs() <= 0.2 * model + margin
        };
        misses.iter().all(|miss| miss.abs() <= 0.1 * radius)
            && curvature.softest(factor, 2, 0).is_none_or(rises_as_modelled)
            && curvature.mode(&self.step).is_none_or(rises_as_modelled)
    }

    /// Whether the Hessian keeps most of its curvature over Newton's step (Kantorovich's condition). It does not
    /// near an inflection, an asymptote or a minimum flatter than a parabola.
    fn is_steady(&self) -> bool {
        let Prober { problem, x, .. } = self.prober;
        let step =
            zip(
                &self.step,
                x,
                |step, x| if step == 0.0 { 0.0 } else { step.abs().max(f64::EPSILON * x.abs()).copysign(step) },
            );
        let there = problem.bounds.along(x, 1.0, &step);
        let mut later = Curvature::at(&problem.objective, &there, &self.g);
        later.hold(&self.held);
        let keeps = |now: f64, then: f64| (0.75..1.5).contains(&(then / now));
        let modes = self.curvature.modes().unwrap_or_default().into_iter().chain(self.curvature.mode(&self.step));
        let diagonals = zip(&self.curvature.diagonal(), &later.diagonal(), |now, then| f64::from(!keeps(now, then)));
        modes.into_iter().all(|mode| keeps(mode.curvature, later.along(&mode.direction)))
            && largest(&self.curvature.free(&diagonals)) == 0.0
    }

    /// A sample of the softest modes of a problem too large for all of them.
    fn some_modes(&self) -> Vec<Mode> {
        let Some((factor, shift)) = self.curvature.least_shifted(1e-12) else { return Vec::new() };
        let iterations = if shift > 1e-12 { 30 } else { 3 };
        (0..3).filter_map(|seed| self.curvature.softest(&factor, iterations, seed)).collect()
    }

    /// More directions for where the Hessian does not tell: Newton's step, the axes, and mixtures of the flat modes.
    fn mixed_modes(&self, modes: &[Mode]) -> Vec<Mode> {
        let Prober { problem, x, lengths, .. } = self.prober;
        let count = (1_000_000 / (problem.objective.cost() + x.len() as u64)).clamp(2, 24) as usize;
        // The coordinates whose curvature is slightest over their own length are the likeliest to hide a way down.
        let stiffness = zip(&self.curvature.diagonal(), lengths, |entry, length| entry * length * length);
        let mut order: Vec<usize> = (0..x.len()).filter(|i| self.held.binary_search(i).is_err()).collect();
        order.sort_by(|&i, &j| stiffness[i].total_cmp(&stiffness[j]));
        let axes = order.into_iter().take(count).map(|i| axis(x.len(), i, 1.0));
        let flat: Vec<&Mode> = modes.iter().filter(|mode| mode.curvature < 1e-6 || !problem.bounds.is_open()).collect();
        let mixtures = (0..if flat.len() > 1 { count as u64 } else { 0 }).map(|seed| {
            let mut direction = vec![0.0; x.len()];
            let shares =
                zip(&scattered(flat.len(), seed), &scattered(flat.len(), seed + 100), |a, b| a * (2.0 * b.abs() - 1.0));
            flat.iter().zip(shares).for_each(|(mode, share)| add(&mut direction, share, &mode.direction));
            direction
        });
        let step = times(1.0, &self.step);
        [step].into_iter().chain(axes).chain(mixtures).filter_map(|direction| self.curvature.mode(&direction)).collect()
    }
}

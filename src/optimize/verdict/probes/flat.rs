//! A stationary point that the second-derivative test has not shown to be a minimum.

use super::ray::{Change, Prober, deepest};
use super::{nearby, vanishing};
use crate::interval::Interval;
use crate::optimize::curvature::Curvature;
use crate::optimize::curvature::{LEAST_SHIFT, Mode};
use crate::optimize::vector::{add, axis, dot, largest, minus, norm, plus, scattered, zip};
use crate::optimize::verdict::candidate::Candidate;
use crate::optimize::verdict::finding::{Evidence, Finding, Place};
use crate::optimize::verdict::newton::{DEFINITE, Model, Nearness};
use crate::optimize::verdict::proof::Enclosed;
use crate::optimize::verdict::scales::HALF_PRECISE;

/// A scaled eigenvalue counts as negative below the first, and as flat below the second.
const NEGATIVE: f64 = -1e-8;
const FLAT: f64 = 1e-6;
/// Where that is dear, only so many modes are probed, beside the stiffest and a mixture of the flat ones.
const SOFTEST_PROBED: usize = 3;

pub struct Stationary<'a> {
    candidate: Candidate<'a>,
    model: &'a Model<'a>,
    prober: Prober<'a>,
    /// The coordinates that are pressed against a bound.
    held: &'a [usize],
}

/// What the Hessian alone says.
#[derive(Clone, Copy, PartialEq)]
enum Bend {
    Up,
    Down,
    Unclear,
}

impl<'a> Stationary<'a> {
    pub fn new(model: &'a Model<'a>, held: &'a [usize]) -> Self {
        let prober = Prober { candidate: model.candidate, margin: model.margin, curvature: Some(model.curvature) };
        Self { candidate: model.candidate, model, prober, held }
    }

    /// A lower point just off a bound. A gradient can mislead there, if a kink lies on the bound.
    pub fn inward_fall(&self) -> Option<Vec<f64>> {
        let Candidate { problem, x, .. } = self.candidate;
        let inward = |i: usize| axis(x.len(), i, if x[i] == problem.bounds.of(i).0 { 1.0 } else { -1.0 });
        let count = if problem.objective.has_kinks() { self.prober.affordable_rays() } else { 0 };
        let changes: Vec<Change> = self.held.iter().take(count).map(|&i| self.prober.straight(&inward(i))).collect();
        deepest(&changes).map(|fall| fall.to)
    }

    pub fn classify(&self) -> Option<Finding> {
        let all_modes = self.model.curvature.modes();
        let is_regular = all_modes
            .as_ref()
            .filter(|_| !self.candidate.problem.objective.has_kinks())
            .map(|modes| modes.iter().all(|mode| self.model.holds_along(mode)));
        let mut modes = all_modes.or_else(|| self.some_modes())?;
        let bend = match modes.iter().map(|mode| mode.curvature).fold(f64::INFINITY, f64::min) {
            softest if softest > DEFINITE && self.model.factor.is_some() && self.is_steady(&modes) => Bend::Up,
            softest if softest < NEGATIVE => Bend::Down,
            _ => Bend::Unclear,
        };
        // Between several flat directions f may rise, though it is level along each, as `x^2 y^2` does.
        let flat: Vec<&Mode> = modes.iter().filter(|mode| mode.curvature.abs() < FLAT).collect();
        // With one flat direction, all that can happen does so on the floor of its valley: the splitting lemma.
        let may_fall_between =
            !self.candidate.problem.has_a_dear_hessian() || flat.len() != 1 || self.candidate.is_on_a_bound();
        let mut mixture = vec![0.0; self.candidate.x.len()];
        for (mode, share) in flat.iter().zip(scattered(flat.len(), 0)).filter(|_| flat.len() > 1) {
            add(&mut mixture, share * self.candidate.long_move(&mode.direction), &mode.direction);
        }
        if self.candidate.problem.has_a_dear_hessian() && modes.len() > SOFTEST_PROBED {
            modes.drain(SOFTEST_PROBED..modes.len() - 1);
        }
        modes.extend(self.model.curvature.mode(&mixture));
        let rays: Vec<_> = modes.iter().map(|mode| [1.0, -1.0].map(|sign| self.probe(mode, sign, bend))).collect();
        let evidence = if is_regular == Some(true) { Evidence::Numerical } else { Evidence::Sampled };
        let has_a_rise = rays.as_flattened().iter().any(Change::is_up)
            || self.held.iter().any(|&i| !self.candidate.problem.bounds.is_fixed(i));
        let beaten =
            |lower| if has_a_rise { Finding::Saddle { evidence, lower: Some(lower) } } else { Finding::NoRise(lower) };
        let is_curved = self.model.nearness == Nearness::ShortStep && bend == Bend::Down;
        match deepest(rays.as_flattened()) {
            Some(fall) if fall.is_far && !is_curved => Some(Finding::Plateau(fall.to)),
            Some(fall) if self.is_only_a_slope(&fall.to) => None,
            Some(fall) => Some(beaten(fall.to)),
            None if may_fall_between
                && (bend != Bend::Up || is_regular == Some(false))
                && let Some(lower) = self.fall_between_the_rays() =>
            {
                Some(beaten(lower))
            }
            None => self.with_no_fall(&rays, bend),
        }
    }

    fn probe(&self, mode: &Mode, sign: f64, bend: Bend) -> Change {
        match self.prober.along(mode, sign) {
            // Short of a flat bottom Newton's step falls short too, so a fall that ends right here is no way out.
            Change::Down(fall) if bend == Bend::Unclear && self.is_right_here(&fall.to) => Change::Up,
            Change::Down(_) if bend != Bend::Up && self.squares_vanish() => Change::Up,
            change => change,
        }
    }

    /// Whether the gradient explains the fall to `lower`, so that the point is not stationary after all.
    fn is_only_a_slope(&self, lower: &[f64]) -> bool {
        let Candidate { problem, x, f, g, .. } = self.candidate;
        let promised = -dot(g, &minus(lower, x));
        promised > 4.0 * self.prober.margin && promised > 0.5 * (f - problem.objective.value(lower))
    }

    fn fall_between_the_rays(&self) -> Option<Vec<f64>> {
        let lower = (self.candidate.x.len() > 1).then(|| nearby::way_down(&self.prober))??;
        (!self.is_right_here(&lower) && !self.squares_vanish()).then_some(lower)
    }

    fn with_no_fall(&self, rays: &[[Change; 2]], bend: Bend) -> Option<Finding> {
        let any = |kind: Change| rays.as_flattened().contains(&kind);
        let only = |kinds: [Change; 2]| rays.as_flattened().iter().all(|change| kinds.contains(change));
        let rises = rays.as_flattened().iter().all(|change| change.is_up() || *change == Change::Bound);
        // Without kinks, only rounding can make a function level over a stretch and not everywhere.
        let Candidate { problem, x, g, .. } = self.candidate;
        let has_underflowed = || Enclosed::at(problem, x).is_some_and(|f| f.has_underflowed(g));
        let is_analytic = !problem.objective.has_kinks() || has_underflowed();
        let is_one_sided = |ray: &[Change; 2]| {
            ray.iter().any(Change::is_up)
                && (ray.contains(&Change::Level) || ray.contains(&Change::FarUp) && ray.contains(&Change::Lost))
        };
        // Beside a bound, a kink can end a level stretch so soon that the ray seems to rise at once.
        let may_be_level =
            || !is_analytic && problem.is_smooth_in(x.iter().map(|&x| Interval::point(x).widened())) == Some(true);
        if only([Change::Up, Change::Bound]) && (bend == Bend::Up || any(Change::Bound) && !may_be_level()) {
            Some(Finding::Minimum(Place::Interior, Evidence::Sampled))
        } else if any(Change::Edge) || bend == Bend::Down && !self.candidate.is_on_a_bound() {
            None
        } else if rises && any(Change::FarUp) && has_underflowed() {
            Some(Finding::Constant)
        } else if rises {
            Some(Finding::FlatBottom { is_wide: any(Change::FarUp) })
        } else if is_analytic && (bend == Bend::Up || rays.iter().any(is_one_sided) || self.is_level_outward()) {
            Some(Finding::LevelOneWay)
        } else if is_analytic && !self.candidate.is_on_a_bound() && only([Change::Level, Change::Lost]) {
            Some(Finding::Constant)
        } else {
            Some(Finding::Valley(Evidence::Sampled))
        }
    }

    /// Whether f is higher at the origin, and level on the way out from it. The modes are no guide to such a line where
    /// the Hessian has all but vanished, as when a rule separates two classes.
    fn is_level_outward(&self) -> bool {
        let Candidate { problem, x, f, g, .. } = self.candidate;
        let is_level = |length: f64| self.candidate.rise(length, x).abs() <= (1.0 + length) * self.prober.margin;
        let is_open = problem.bounds.along(x, 3.0, x) == plus(x, 3.0, x);
        is_open
            && is_level(1.0)
            && is_level(3.0)
            && self.candidate.rise(-1.0, x) > 64.0 * self.prober.margin.max(problem.noise(&vec![0.0; x.len()], f, g))
    }

    /// Whether `lower` is close by, and f is above its value here a little further on.
    fn is_right_here(&self, lower: &[f64]) -> bool {
        let Candidate { problem, x, scales, .. } = self.candidate;
        let way = minus(lower, x);
        let is_as_low =
            |zero: Vec<f64>| problem.objective.value(&zero) <= problem.objective.value(lower) + self.prober.margin;
        scales.is_half_precise(&way)
            && self.candidate.rise(8.0, &way) > 0.0
            && vanishing::limit(self.candidate, self.model.curvature, &way, HALF_PRECISE)
                .is_none_or(|limit| is_as_low(limit) || is_as_low(vanishing::zeroed(self.candidate, HALF_PRECISE)))
    }

    /// Whether f is a sum of squares that are all zero to working precision, so that nothing is really lower.
    fn squares_vanish(&self) -> bool {
        let Candidate { problem, x, .. } = self.candidate;
        let sum = problem.objective.squares().map(|squares| norm(&squares.residuals(x)).powi(2));
        let is_nothing =
            |sum: f64| sum <= 1e8 * self.prober.margin && sum <= 1e-40 * self.candidate.variation_over_a_long_move();
        self.model.nearness == Nearness::ShortStep && sum.is_some_and(is_nothing)
    }

    /// Whether the Hessian keeps most of its curvature over Newton's step. It does not near an inflection, an asymptote
    /// or a minimum flatter than a parabola.
    fn is_steady(&self, modes: &[Mode]) -> bool {
        // Just off the floor of a level valley that bends, the wall lends curvature to the direction along it. The
        // whole step may end as far off the floor again, but its part across the valley does not.
        let (step, mut across) = (&self.model.step, self.model.step.clone());
        for Mode { direction, .. } in modes.iter().filter(|mode| mode.curvature < FLAT) {
            let share = dot(&self.model.curvature.weighted(direction), &across);
            add(&mut across, -share, direction);
        }
        self.keeps_curvature(step, modes) && (across == *step || self.keeps_curvature(&across, modes))
    }

    fn keeps_curvature(&self, step: &[f64], modes: &[Mode]) -> bool {
        let (Candidate { problem, x, .. }, now) = (self.candidate, self.model.curvature);
        // A step too short to change a coordinate is lengthened until it does.
        let felt =
            |step: f64, x: f64| if step == 0.0 { 0.0 } else { step.abs().max(f64::EPSILON * x.abs()).copysign(step) };
        let there = problem.bounds.along(x, 1.0, &zip(step, x, felt));
        let mut later = Curvature::at(&problem.objective, &there, self.candidate.g);
        later.hold(self.held);
        let keeps = |now: f64, then: f64| (0.75..1.5).contains(&(then / now));
        let changed = zip(&now.diagonal(), &later.diagonal(), |now, then| f64::from(!keeps(now, then)));
        largest(&now.free(&changed)) == 0.0
            && modes.iter().all(|mode| keeps(mode.curvature, later.along(&mode.direction)))
    }

    /// For a problem too large for all of them: a sample of the softest, and a direction in general position.
    fn some_modes(&self) -> Option<Vec<Mode>> {
        let curvature = self.model.curvature;
        let (factor, shift) = curvature.least_shifted(LEAST_SHIFT)?;
        let (iterations, mut modes) = (if shift > LEAST_SHIFT { 30 } else { 3 }, Vec::<Mode>::new());
        for seed in 0..3 {
            let mode = curvature.softest(&factor, iterations, seed)?;
            let across = curvature.weighted(&mode.direction);
            // Two random starts end in the same direction only if no other is as soft.
            if modes.iter().any(|known| 1.0 - dot(&across, &known.direction).abs() < FLAT * FLAT.sqrt()) {
                break;
            }
            modes.push(mode);
        }
        let general = zip(&scattered(curvature.weights.len(), 3), &curvature.weights, |v, weight| v / weight.sqrt());
        modes.extend(curvature.mode(&general).filter(|mode| mode.curvature > FLAT));
        Some(modes)
    }
}

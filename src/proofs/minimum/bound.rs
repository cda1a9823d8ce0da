//! What can be shown of one box: a lower bound, and a smaller box that holds whatever in it could be a global minimizer.

use std::sync::OnceLock;

use itertools::{Itertools, izip};

use super::model::Model;
use super::relaxation::{HalfSpace, multipliers};
use crate::calculus::derivative;
use crate::interval::{Enclosures, Graph, Interval, Regularity};
use crate::proofs::region::{Region, best_cut, centre, has_shrunk, points};
use crate::proofs::roots::newton::Linearized;

/// A box is examined again, rather than divided, while that takes this share off some range.
const WORTHWHILE: f64 = 0.5;
const MOST_REPEATS: usize = 6;
/// Newton's step encloses the Hessian, which costs a pass for each variable.
const MOST_FOR_NEWTON: usize = 12;

pub struct Bounder {
    pub model: Model,
    pub graph: Graph,
    gradient: OnceLock<Option<Graph>>,
}

/// A box that is still in question.
pub struct Open {
    pub lower: f64,
    pub region: Region,
    /// `None` if it cannot be divided.
    pub cut: Option<(usize, f64)>,
}

#[derive(Default)]
pub struct Scratch {
    over: Enclosures,
    centre: Enclosures,
}

/// What was learned beside the bound.
pub struct Findings {
    /// Points above this are of no interest.
    pub cutoff: f64,
    /// The lowest feasible point met below the cutoff, with a bound above its value.
    pub lowest: Option<(f64, Vec<f64>)>,
    pub work: u64,
}

impl Bounder {
    pub fn new(model: Model) -> Option<Self> {
        Some(Self { graph: Graph::new(&model.formulas(), &model.variables)?, model, gradient: OnceLock::new() })
    }

    /// The ranges that the objective and the rows must be in.
    pub fn wanted(&self, cutoff: f64) -> Vec<Interval> {
        let rows = self.model.rows.iter().map(|row| if row.1 { Interval::ZERO } else { -Interval::NONNEGATIVE });
        [Interval::new(f64::NEG_INFINITY, cutoff)].into_iter().chain(rows).collect()
    }

    /// A bound above the objective at a point that is shown to be feasible.
    pub fn value_at(&self, x: &[f64], at: &mut Enclosures) -> Option<f64> {
        self.graph.enclose(&points(x), at);
        let holds = |(i, row): (usize, &(_, bool))| {
            let value = self.graph.range(at, i + 1);
            value.is_zero() || !row.1 && value.high <= 0.0
        };
        let is_feasible = self.graph.regularity(at) <= Regularity::Defined
            && self.model.rows.iter().enumerate().all(holds)
            && self.model.limits.iter().zip(x).all(|(limits, &x)| limits.contains(x));
        Some(self.graph.range(at, 0).high).filter(|value| is_feasible && value.is_finite())
    }

    /// `None` if nothing in the box matters.
    pub fn examine(
        &self,
        mut region: Region,
        mut lower: f64,
        scratch: &mut Scratch,
        found: &mut Findings,
    ) -> Option<Open> {
        let (graph, wanted) = (&self.graph, self.wanted(found.cutoff));
        let mut smears = Vec::new();
        for _ in 0..MOST_REPEATS {
            let mut before = region.clone();
            self.enclose(&region, &wanted, scratch, found)?;
            graph.narrow(&mut scratch.over, &wanted, &mut region)?;
            if has_shrunk(&before, &region, 0.1) {
                self.enclose(&region, &wanted, scratch, found)?;
                before.clone_from(&region);
            }
            lower = lower.max(graph.range(&scratch.over, 0).low);
            let regularity = graph.regularity(&scratch.over);
            let is_free = self
                .model
                .rows
                .iter()
                .enumerate()
                .all(|(i, row)| !row.1 && graph.range(&scratch.over, i + 1).high < 0.0);
            // No minimizer can be missed by dropping such a box for its slope, since f is lower just outside it.
            let is_interior = is_free && regularity == Regularity::Smooth && region.iter().all(|x| x.is_bounded());

            found.work += 3 * graph.cost();
            let gradient = graph.gradient(&mut scratch.over, &[1.0]).to_vec();
            smears = izip!(&gradient, &region).map(|(slope, x)| slope.magnitude() * x.width()).collect();
            if is_free && regularity <= Regularity::Lipschitz {
                self.follow_slopes(&mut region, &gradient, is_interior)?;
            }
            let x = self.try_centre(&region, &mut scratch.centre, found);
            if regularity > Regularity::Lipschitz {
                break;
            }
            let weights =
                if is_free { vec![1.0] } else { self.weigh_rows(&region, &gradient, scratch, &mut smears, found) };
            lower = lower.max(self.mean_value(&mut region, &x, &weights, scratch, found.cutoff)?);
            if is_interior && !has_shrunk(&before, &region, WORTHWHILE) && self.is_close(lower, scratch) {
                self.newton(&mut region, scratch, found)?;
            }
            if !has_shrunk(&before, &region, WORTHWHILE) {
                break;
            }
        }
        let has_smears = smears.iter().all(|smear| smear.is_finite()) && smears.iter().any(|&smear| smear > 0.0);
        let share = |j: usize| match self.model.region[j].width() {
            whole if whole.is_finite() => region[j].width() / whole,
            _ => region[j].width() / (1.0 + region[j].magnitude()),
        };
        let cut = best_cut(&region, |j| if has_smears { smears[j] } else { share(j) });
        Some(Open { lower, region, cut })
    }

    fn enclose(
        &self,
        region: &[Interval],
        wanted: &[Interval],
        scratch: &mut Scratch,
        found: &mut Findings,
    ) -> Option<()> {
        found.work += self.graph.cost() + 10;
        self.graph.enclose(region, &mut scratch.over);
        let is_possible = |(k, wanted): (usize, &Interval)| wanted.meet(self.graph.range(&scratch.over, k)).is_some();
        (self.graph.regularity(&scratch.over) != Regularity::Empty && wanted.iter().enumerate().all(is_possible))
            .then_some(())
    }

    /// The monotonicity test: where f only rises along a coordinate, its least values are on the lower face.
    fn follow_slopes(&self, region: &mut [Interval], gradient: &[Interval], is_interior: bool) -> Option<()> {
        for (x, slope, whole) in
            izip!(region, gradient, &self.model.region).filter(|(_, slope, _)| !slope.contains(0.0))
        {
            let (end, bound) = if slope.is_positive() { (x.low, whole.low) } else { (x.high, whole.high) };
            if is_interior && end != bound {
                return None;
            } else if end.is_finite() {
                *x = Interval::point(end);
            }
        }
        Some(())
    }

    /// Encloses the formulas at the centre, and keeps that point, moved within the limits, if it is the lowest.
    fn try_centre(&self, region: &[Interval], at: &mut Enclosures, found: &mut Findings) -> Vec<f64> {
        let x = region.iter().map(|&x| centre(x)).collect_vec();
        let inside = izip!(&x, &self.model.limits).map(|(x, limits)| x.clamp(limits.low, limits.high)).collect_vec();
        let value = self.value_at(&inside, at);
        if inside != x {
            self.graph.enclose(&points(&x), at);
        }
        if let Some(value) =
            value.filter(|&value| value < found.lowest.as_ref().map_or(found.cutoff, |lowest| lowest.0))
        {
            found.lowest = Some((value, inside));
        }
        x
    }

    /// The weights of the objective and the rows in a Lagrangian. Each row that may fail adds its share to the smears.
    fn weigh_rows(
        &self,
        region: &[Interval],
        gradient: &[Interval],
        scratch: &mut Scratch,
        smears: &mut [f64],
        found: &mut Findings,
    ) -> Vec<f64> {
        let scaled =
            |slopes: &[Interval]| izip!(slopes, region).map(|(s, x)| s.middle() * x.width() / 2.0).collect_vec();
        let (mut half_spaces, mut owners) = (Vec::new(), Vec::new());
        let mut weights = vec![0.0; self.graph.output_count()];
        let total = smears.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        smears.iter_mut().for_each(|smear| *smear /= total);
        for (k, (_, is_equation)) in (1..).zip(&self.model.rows) {
            if !is_equation && self.graph.range(&scratch.over, k).high < 0.0 {
                continue;
            }
            let value = self.graph.range(&scratch.centre, k).middle();
            for sign in [1.0, -1.0].into_iter().take(1 + usize::from(*is_equation)) {
                weights[k] = sign;
                found.work += self.graph.cost() / 2 + (region.len() * region.len()) as u64;
                let slopes = self.graph.lower_slopes(&mut scratch.over, &scratch.centre, &weights);
                let error: f64 = izip!(slopes, region).map(|(s, x)| s.width() * x.width() / 4.0).sum();
                if error.is_finite() {
                    half_spaces.push(HalfSpace { normal: scaled(slopes), limit: error - sign * value });
                    owners.push((k, sign));
                }
            }
            let own =
                izip!(self.graph.gradient(&mut scratch.over, &weights), region).map(|(s, x)| s.magnitude() * x.width());
            let total = own.clone().sum::<f64>().max(f64::MIN_POSITIVE);
            smears.iter_mut().zip(own).for_each(|(smear, own)| *smear += own / total);
            weights[k] = 0.0;
        }
        let (of_objective, y) = multipliers(&scaled(gradient), &half_spaces);
        weights[0] = of_objective;
        izip!(owners, y).filter(|(_, y)| y.is_finite()).for_each(|((k, sign), y)| weights[k] += sign * y);
        weights
    }

    /// The mean-value form of the Lagrangian, which at feasible points is no more than the objective. It gives a bound, and
    /// narrows each range to where that bound is below the cutoff.
    fn mean_value(
        &self,
        region: &mut [Interval],
        x: &[f64],
        weights: &[f64],
        scratch: &mut Scratch,
        cutoff: f64,
    ) -> Option<f64> {
        let value: Interval = weights.iter().enumerate().map(|(k, &y)| self.graph.range(&scratch.centre, k) * y).sum();
        let slopes = self.graph.lower_slopes(&mut scratch.over, &scratch.centre, weights);
        let rises =
            izip!(slopes, &*region, x).map(|(&s, &range, &x)| (s * (range - Interval::point(x))).low).collect_vec();
        if !(value.low.is_finite() && rises.iter().all(|rise| rise.is_finite())) {
            return Some(f64::NEG_INFINITY);
        }
        let lower = rises.iter().fold(Interval::point(value.low), |sum, &rise| sum + Interval::point(rise)).low;
        let (cutoff, bound) = if weights[0] == 0.0 { (0.0, f64::NEG_INFINITY) } else { (cutoff, lower) };
        (lower <= cutoff).then_some(())?;
        for (range, &x, &slope, rise) in izip!(region, x, slopes, rises).filter(|_| cutoff.is_finite()) {
            let room = (Interval::point(cutoff) - Interval::point(lower) + Interval::point(rise)).high;
            let offsets = (*range - Interval::point(x)).solving(slope, Interval::new(f64::NEG_INFINITY, room))?;
            *range = range.meet(offsets + Interval::point(x))?;
        }
        Some(bound)
    }

    /// Whether the box is so small that Newton's step has a chance.
    fn is_close(&self, lower: f64, scratch: &Scratch) -> bool {
        let value = self.graph.range(&scratch.centre, 0).high;
        self.model.variables.len() <= MOST_FOR_NEWTON && value - lower < 1e-3 * value.abs()
    }

    /// Narrows a box that touches no bound to where the gradient can be 0.
    fn newton(&self, region: &mut [Interval], scratch: &mut Scratch, found: &mut Findings) -> Option<()> {
        let Model { objective, variables, region: whole, .. } = &self.model;
        if izip!(&*region, whole).any(|(x, whole)| x.low <= whole.low || x.high >= whole.high) {
            return Some(());
        }
        let slopes = || variables.iter().map(|&x| derivative(objective, &x.into()).ok()).collect::<Option<Vec<_>>>();
        let Some(gradient) = self.gradient.get_or_init(|| Graph::new(&slopes()?, variables)) else { return Some(()) };
        found.work += gradient.cost() * (2 + variables.len() as u64);
        gradient.enclose(region, &mut scratch.over);
        Linearized::new(gradient, region, &mut scratch.over, &mut scratch.centre)
            .map_or(Some(()), |step| step.narrow(region))
    }
}

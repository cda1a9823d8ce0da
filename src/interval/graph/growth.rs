//! Ruling out the far field, where plain ranges give `∞ - ∞`.
//!
//! A far point is `t*u`, with `t >= R` its largest unbounded coordinate and `u` on the surface of a cube. Each operation is
//! enclosed as `C*t^p` for all such `t`, so that the leading terms decide.

use itertools::Itertools;

use super::forward::{larger, power};
use super::{Enclosures, Graph, Operation, Regularity};
use crate::diagnostic::interrupt;
use crate::expr::Function;
use crate::interval::Interval;

/// Each radius that is tried is this many times the last.
const RADIUS_FACTOR: f64 = 8.0;
const RADII: i32 = 12;
/// The operations allowed for one radius, and the finest division of a face of the cube.
const MOST_WORK: u64 = 20_000;
const NARROWEST: f64 = 1.0 / 64.0;
/// Powers of `t` are multiples of this, and at most the next, so that their sums are exact.
const POWER_STEP: f64 = 1.0 / 64.0;
const LARGEST_POWER: f64 = 1024.0;

#[derive(Clone, Copy)]
struct Growth {
    coefficient: Interval,
    power: f64,
}

impl Graph {
    /// A bounded part of the region, outside which `excludes` holds of the outputs' ranges wherever they are defined.
    pub fn confine(&self, region: &[Interval], excludes: impl Fn(&[Interval]) -> bool) -> Option<Vec<Interval>> {
        let open = region.iter().positions(|x| !x.is_bounded()).collect_vec();
        let ends = open.iter().flat_map(|&j| [region[j].low, region[j].high]).filter(|end| end.is_finite());
        let least = 4.0 * ends.fold(1.0, |most: f64, end| most.max(end.abs()));
        let mut radii = (0..RADII).map(|k| least * RADIUS_FACTOR.powi(k)).filter(|radius| radius.is_finite());
        let suffices = |radius: &f64| self.excludes_beyond(*radius, region, &open, &excludes);
        let largest = radii.next_back().filter(suffices)?;
        let radius = radii.find(suffices).unwrap_or(largest);
        region.iter().map(|&x| if x.is_bounded() { Some(x) } else { x.meet(Interval::new(-radius, radius)) }).collect()
    }

    fn excludes_beyond(
        &self,
        radius: f64,
        region: &[Interval],
        open: &[usize],
        excludes: &impl Fn(&[Interval]) -> bool,
    ) -> bool {
        let t = Interval::new(radius, f64::INFINITY);
        let cube = region.iter().map(|&x| (x / t).meet(Interval::new(-1.0, 1.0)).unwrap_or(x)).collect_vec();
        let mut faces = Vec::new();
        for (&j, end) in open.iter().flat_map(|j| [(j, region[*j].low), (j, region[*j].high)]) {
            if end.is_infinite() {
                faces.push(cube.clone());
                faces.last_mut().expect("it was just pushed")[j] = Interval::point(end.signum());
            }
        }
        for _ in 0..(MOST_WORK / self.cost).max(1) {
            let Some(mut face) = faces.pop().filter(|_| !interrupt::requested()) else { break };
            let mut far = Far { log_t: t.apply(Function::Ln), growths: Vec::new(), over: Enclosures::default() };
            let mut ranges = region.to_vec();
            far.growths.extend(region.iter().map(|&coefficient| Growth { coefficient, power: 0.0 }));
            for &j in open {
                far.growths[j] = Growth { coefficient: face[j], power: 1.0 };
                ranges[j] = (face[j] * t).meet(region[j]).unwrap_or(region[j]);
            }
            far.over.begin(&ranges);
            self.operations[self.dimension..].iter().for_each(|operation| far.push(operation));
            let outputs = (0..self.outputs.len()).map(|k| self.range(&far.over, k)).collect_vec();
            if self.regularity(&far.over) == Regularity::Empty || excludes(&outputs) {
                continue;
            }
            let widest = open.iter().copied().max_by(|&a, &b| face[a].width().total_cmp(&face[b].width()));
            let Some(j) = widest.filter(|&j| face[j].width() > NARROWEST) else { return false };
            let whole = face[j];
            for half in [Interval::new(whole.low, whole.middle()), Interval::new(whole.middle(), whole.high)] {
                face[j] = half;
                faces.push(face.clone());
            }
        }
        faces.is_empty() && !interrupt::requested()
    }
}

struct Far {
    log_t: Interval,
    growths: Vec<Growth>,
    over: Enclosures,
}

impl Far {
    fn t_to(&self, power: Interval) -> Interval {
        (power * self.log_t).apply(Function::Exp)
    }

    /// The coefficient of an operand at another power of `t`, from its growth and from its range.
    fn at_power(&self, operand: usize, power: f64) -> Interval {
        let Growth { coefficient, power: own } = self.growths[operand];
        let by_growth = coefficient * self.t_to(Interval::point(own - power));
        by_growth.meet(self.over.ranges[operand] * self.t_to(Interval::point(-power))).unwrap_or(by_growth)
    }

    fn push(&mut self, operation: &Operation) {
        let (mut range, regularity) = self.over.apply(operation);
        let mut candidates = self.candidates(operation);
        candidates
            .retain(|growth| growth.coefficient.is_defined() && growth.power.abs() <= LARGEST_POWER * LARGEST_POWER);
        for growth in &candidates {
            range = range.meet(growth.coefficient * self.t_to(Interval::point(growth.power))).unwrap_or(range);
        }
        let best = candidates.iter().find(|growth| !growth.coefficient.contains(0.0)).or(candidates.first());
        self.growths.push(best.copied().unwrap_or(Growth { coefficient: range, power: 0.0 }));
        self.over.ranges.push(range);
        self.over.regularities.push(regularity);
    }

    /// Enclosures of an operation, the most natural first.
    fn candidates(&self, operation: &Operation) -> Vec<Growth> {
        let own = |a: usize| self.growths[a].power;
        let at = |power: f64, coefficient: Interval| Growth { coefficient, power };
        match *operation {
            Operation::Linear(constant, ref terms) => {
                let powers = terms.iter().map(|term| own(term.1)).chain((!constant.is_zero()).then_some(0.0));
                let sum = |power: f64| {
                    let terms = terms.iter().map(|&(weight, a)| weight * self.at_power(a, power));
                    at(power, constant * self.t_to(Interval::point(-power)) + terms.sum())
                };
                powers.sorted_by(|a, b| b.total_cmp(a)).dedup().map(sum).collect()
            }
            Operation::Product(a, b) => [(own(a), own(b)), (own(a), 0.0), (0.0, own(b))]
                .map(|(p, q)| at(p + q, self.at_power(a, p) * self.at_power(b, q)))
                .into(),
            Operation::Power(a, exponent) => {
                let exact = exponent.value * own(a);
                let near = (exact.middle() / POWER_STEP).round() * POWER_STEP;
                vec![at(
                    near,
                    power(self.growths[a].coefficient, exponent).0 * self.t_to(exact - Interval::point(near)),
                )]
            }
            Operation::Step(Function::Floor, a) => {
                let below = Interval::new(-1.0, 0.0) * self.t_to(Interval::point(-own(a)));
                vec![at(own(a), self.growths[a].coefficient + below)]
            }
            Operation::Abs(a) => vec![at(own(a), self.growths[a].coefficient.abs())],
            Operation::Max(a, b) => [own(a).max(own(b)), own(a).min(own(b))]
                .map(|p| at(p, larger(self.at_power(a, p), self.at_power(b, p))))
                .into(),
            Operation::Call(Function::Exp, a) => self.exponential(self.growths[a]).into_iter().collect(),
            Operation::Call(function @ (Function::Sinh | Function::Cosh), a) => {
                let Growth { coefficient, power } = self.growths[a];
                // Past |u| = 1, both are larger in size than exp(|u|)/4.
                let is_odd_and_negative = function == Function::Sinh && coefficient.is_negative();
                let factor = Interval::new(0.25, 1.0) * if is_odd_and_negative { -1.0 } else { 1.0 };
                let size =
                    self.exponential(at(power, coefficient.abs())).filter(|_| self.over.ranges[a].abs().low >= 1.0);
                size.map(|size| at(size.power, size.coefficient * factor)).into_iter().collect()
            }
            Operation::Ln { of, .. } if self.growths[of].coefficient.is_positive() => {
                // ln(t) is at most t^(1/8) times 8/e.
                let of_coefficient =
                    self.growths[of].coefficient.apply(Function::Ln) * self.t_to(Interval::point(-0.125));
                vec![at(0.125, of_coefficient + Interval::new(0.0, 3.0) * own(of))]
            }
            _ => Vec::new(),
        }
    }

    /// `exp(c*t^p)/t^k` rises with `t` once `c*p*t^p >= k`, so it is least at the radius.
    fn exponential(&self, Growth { coefficient, power }: Growth) -> Option<Growth> {
        (power > 0.0 && !coefficient.contains(0.0)).then_some(())?;
        let least = Interval::point((coefficient.abs() * self.t_to(Interval::point(power))).low);
        let k = ((least * power.min(1.0)).low / (1.0 + self.log_t.low)).floor().min(LARGEST_POWER);
        let log_radius = Interval::new(self.log_t.low, self.log_t.low.next_up().next_up().next_up());
        let rising = Interval::new((least - log_radius * k).apply(Function::Exp).low, f64::INFINITY);
        Some(match coefficient.is_positive() {
            true => Growth { coefficient: rising, power: k },
            false => Growth { coefficient: rising.reciprocals(), power: -k },
        })
    }
}

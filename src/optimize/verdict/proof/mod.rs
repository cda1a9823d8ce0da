//! Proofs that a stationary point of some kind lies in a box.

mod kkt;
mod krawczyk;
mod rounding;

use std::cmp::Ordering;

use dashu_ratio::RBig;
use itertools::{Either, Itertools, izip};

use kkt::Row;
pub use kkt::has_a_slope;
pub use rounding::Enclosed;

use super::candidate::Candidate;
use super::finding::{Evidence, Finding, Place};
use super::probes::vanishing;
use crate::expr::Number;
use crate::interval::{Interval, Program, Ranges};
use crate::optimize::symbolic::Symbolic;

const MOST_VARIABLES: u64 = 40;
const MOST_ROWS: usize = 500;
/// The entries of gradients and Hessians that a proof may enclose: while a search goes on, and for its result.
pub const PASSING_WORK: u64 = 200_000;
pub const CLOSING_WORK: u64 = 6_000_000;
/// Where values can no longer tell two points apart, they must still agree to this share of a long move.
const ROUGHLY: f64 = 1e-4;

/// A box with a stationary point in it.
pub struct Proof {
    enclosure: Vec<Interval>,
    place: Place,
    /// How f changes along each of a set of directions, or off a constraint. They span every move.
    changes: Vec<Ordering>,
}

impl Proof {
    /// Whether a proof by intervals would take more than this work.
    pub fn is_beyond(formula: &Symbolic, work: u64) -> bool {
        let n = formula.signature.dimension() as u64;
        !(1..=MOST_VARIABLES).contains(&n)
            || formula.program().operations().saturating_mul((n + 2) * (n + 3) / 2) > work
    }

    /// By intervals, of a point that is not degenerate.
    pub fn by_intervals(candidate: Candidate, work: u64) -> Option<Finding> {
        kkt::prove(candidate, &[], work)?.finding_at(candidate)
    }

    /// The same, at a KKT point that has all its digits, where these of the problem's rows are active.
    pub fn under_constraints(candidate: Candidate, is_active: &[bool]) -> Option<Finding> {
        let Candidate { problem, x, scales, .. } = candidate;
        let (signature, n) = (&problem.objective.symbolic()?.signature, x.len() as u64);
        let work = if candidate.is_final() { CLOSING_WORK } else { PASSING_WORK };
        (n <= MOST_VARIABLES && problem.constraints.row_count() <= MOST_ROWS).then_some(())?;
        let rows = problem
            .constraints
            .rows()
            .map(|(row, is_equation)| Row { program: Program::new(&row, signature), is_equation });
        let (active, inactive): (Vec<Row>, Vec<Row>) = rows
            .zip(is_active)
            .partition_map(|(row, &is_active)| if is_active { Either::Left(row) } else { Either::Right(row) });
        (active.iter().map(|row| row.program.operations()).sum::<u64>().saturating_mul(n * n / 2) <= work)
            .then_some(())?;
        let proof = kkt::prove(candidate, &active, work)?;
        let is_near = izip!(&proof.enclosure, x, &scales.coarse)
            .all(|(range, x, size)| (range.middle() - x).abs() <= 1e-7 * size);
        let holds = |row: &Row| row.program.run(&mut Ranges, &proof.enclosure).is_negative();
        (is_near && inactive.iter().all(holds)).then(|| proof.finding())
    }

    /// `Some(None)` if f is a quadratic with no stationary point near the candidate.
    pub fn by_algebra(candidate: Candidate) -> Option<Option<Finding>> {
        let objective = &candidate.problem.objective;
        let quadratic = objective.symbolic().filter(|_| !candidate.is_on_a_bound())?.quadratic()?;
        let exact: Vec<RBig> = candidate.x.iter().map(|&x| x.try_into().ok()).collect::<Option<_>>()?;
        Some(quadratic.stationary_point(exact).and_then(|point| {
            let enclosure = point.into_iter().map(|x| Interval::of(&Number::from(x))).collect();
            Self { enclosure, place: Place::Interior, changes: quadratic.signs().collect() }.finding_at(candidate)
        }))
    }

    fn finding_at(self, candidate: Candidate) -> Option<Finding> {
        self.is_near(candidate).then(|| self.finding())
    }

    fn finding(self) -> Finding {
        let [falls, is_level, rises] =
            [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|c| self.changes.contains(&c));
        let (evidence, lower) = (Evidence::Proved(Some(self.enclosure)), None);
        match (falls, rises) {
            (true, true) => Finding::Saddle { evidence, lower },
            (true, false) => Finding::Peak { evidence, lower },
            _ if is_level => Finding::Valley(evidence),
            _ => Finding::Minimum(self.place, evidence),
        }
    }

    /// Whether the candidate has the digits of the enclosed point that its standard asks for.
    fn is_near(&self, candidate: Candidate) -> bool {
        let Candidate { problem, x, f, scales, standard, .. } = candidate;
        let nearest: Vec<f64> = self.enclosure.iter().zip(x).map(|(range, x)| x.clamp(range.low, range.high)).collect();
        let is_within = |allowed: &dyn Fn(usize) -> f64| {
            let rounding = |i: usize| self.enclosure[i].width() + 4.0 * f64::EPSILON * x[i].abs();
            (0..x.len()).all(|i| (x[i] - nearest[i]).abs() <= rounding(i) + allowed(i))
        };
        let own_size = |i: usize| scales.fine[i].min(nearest[i].abs());
        if is_within(&|i| standard.tolerance() * own_size(i)) {
            return true;
        }
        // A coordinate that tends to zero has no digits of its own, and is measured by the way that it has come.
        let size = |i: usize| if self.enclosure[i].contains(0.0) { scales.fine[i] } else { own_size(i) };
        let there = Candidate { x: &nearest, f: problem.objective.value(&nearest), ..candidate };
        is_within(&|i| standard.tolerance() * size(i))
            && vanishing::is_self_similar(candidate, there)
            && vanishing::leads_to(candidate, there)
            || candidate.is_final()
                && is_within(&|i| ROUGHLY * scales.coarse[i])
                && (f - there.f).abs() <= 4.0 * problem.noise(x, f, candidate.g)
    }
}

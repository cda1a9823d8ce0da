//! Whether a symmetric matrix is definite: by Sylvester's criterion, or against it by a vector.

use std::cmp::Ordering::{self, Greater, Less};

use itertools::Itertools;
use nalgebra::DMatrix;

use super::always_holds;
use super::enclosed::Enclosed;
pub use super::enclosed::Witness;
use super::exact::vanishes;
use super::witness::{Samples, enclosure};
use crate::calculus::{check, simplify};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Number};
use crate::interval::{Enclosures, Graph, Interval, Regularity};
use crate::linalg::{Congruence, Minors};

/// The most rows for minors of formulas, for minors of numbers, and for exact elimination.
const MOST_WITH_FORMULAS: usize = 5;
const MOST_WITH_MINORS: usize = 8;
const MOST_EXACT: usize = 40;
pub const MOST_ROWS: usize = 200;

/// A principal minor: its rows from 0, and its value.
pub type Minor = (Vec<usize>, Expr);

#[derive(Default)]
pub struct Definiteness {
    /// The sign that `vᵀAv` is proved to have, and whether that is so strictly. A matrix of zeros has `Equal`.
    pub sign: Option<(Ordering, bool)>,
    /// The leading ones, and for a semidefinite matrix the rest.
    pub minors: Vec<Minor>,
    pub negative: Option<Witness>,
    pub positive: Option<Witness>,
    /// A point where it is singular.
    pub singular: Option<Vec<f64>>,
}

impl Definiteness {
    pub fn name(&self) -> &'static str {
        match self.sign {
            Some((Less, true)) => "negative definite",
            Some((Less, false)) => "negative semidefinite",
            Some((_, true)) => "positive definite",
            Some((_, false)) => "positive semidefinite",
            None if self.negative.is_some() && self.positive.is_some() => "indefinite",
            None => "undecided",
        }
    }

    fn witness(&mut self, sign: Ordering) -> &mut Option<Witness> {
        if sign == Less { &mut self.negative } else { &mut self.positive }
    }
}

/// Whether exact algebra or intervals show a comparison to hold wherever it is defined.
pub(super) fn is_shown(test: &Expr, given: &Expr) -> bool {
    test.is_one() || !test.is_zero() && (check::holds(test, given) || always_holds(test, given))
}

/// The entries are by rows. A witness counts only where `source`, which they are derived from, is smooth.
pub fn classify(entries: &[Expr], samples: &Samples, source: Option<&Expr>) -> Result<Definiteness> {
    let (n, mut found) = (entries.len().isqrt(), Definiteness::default());
    let is_constant = entries.iter().all(Expr::is_constant);
    let has_minors = n <= if is_constant { MOST_WITH_MINORS } else { MOST_WITH_FORMULAS };
    if has_minors {
        found.minors = (1..=n).map(|k| minor(entries, (0..k).collect())).try_collect()?;
    }
    let graph = Graph::new(&entries.iter().chain(source).cloned().collect_vec(), samples.variables);
    let look = |found: &mut Definiteness, point: &[f64]| {
        let (graph, mut at) = (graph.as_ref()?, Enclosures::default());
        (!interrupt::requested() && found.name() == "undecided").then_some(())?;
        graph.enclose(&enclosure(point), &mut at);
        (graph.regularity(&at) <= if source.is_some() { Regularity::Smooth } else { Regularity::Defined })
            .then_some(())?;
        let matrix = Enclosed::new(DMatrix::from_fn(n, n, |i, j| graph.range(&at, i * n + j)))?;
        for sign in [Less, Greater] {
            let witness = found.witness(sign);
            *witness = witness.take().or_else(|| matrix.witness(sign, point));
        }
        Some(matrix)
    };
    let points = samples.simple();
    let mut seen = points
        .iter()
        .take(if is_constant && source.is_none() { 1 } else { usize::MAX })
        .filter_map(|point| look(&mut found, point));
    let first = seen.next();
    seen.take(if is_constant { 0 } else { usize::MAX }).for_each(drop);
    // With no point in view, whatever was proved might be about nothing.
    let (Some(first), "undecided") = (first, found.name()) else { return interrupt::check().map(|()| found) };

    if is_constant && !has_minors {
        found.sign = first.definite_sign().map(|sign| (sign, true));
    }
    if found.sign.is_none() && n <= MOST_EXACT && by_elimination(entries, &points[0], &mut found)? {
        let is_semidefinite = matches!(found.sign, Some((_, false)));
        if is_semidefinite && n <= MOST_WITH_FORMULAS {
            found.minors.extend(other_minors(entries)?);
        }
        return Ok(found);
    }
    for sign in [Greater, Less].into_iter().filter(|_| has_minors) {
        if found.sign.is_none() && found.witness(sign.reverse()).is_none() {
            by_minors(entries, sign, samples.given, &mut found)?;
        }
    }
    if found.sign.is_none() && has_minors {
        let diagonal = (0..n).flat_map(|i| [entries[i * n + i].clone(), entries[i * n + i].negated()]);
        let leading = found.minors[1..].iter().flat_map(|(_, minor)| [minor.clone(), minor.negated()]).collect_vec();
        for formula in diagonal.chain(leading).unique() {
            let points = if found.name() == "undecided" { samples.where_negative(&formula) } else { Vec::new() };
            points.iter().for_each(|point| drop(look(&mut found, point)));
        }
    }
    if let (Some((_, false)), Some((_, determinant))) = (found.sign, found.minors.get(n - 1)) {
        let decimals = |point: &[f64]| point.iter().map(|&x| Number::decimal(x).into()).collect_vec();
        let is_defined =
            |point: &[f64]| graph.as_ref().is_some_and(|graph| graph.over(&enclosure(point)).1 <= Regularity::Defined);
        found.singular = points
            .into_iter()
            .find(|point| is_defined(point) && vanishes(determinant, samples.variables, &decimals(point)));
    }
    interrupt::check().map(|()| found)
}

fn minor(entries: &[Expr], rows: Vec<usize>) -> Result<Minor> {
    let n = entries.len().isqrt();
    let chosen = rows.iter().flat_map(|i| rows.iter().map(move |j| entries[i * n + j].clone())).collect();
    let alternating = |pairs: Vec<(Expr, Expr)>| {
        Expr::sum(pairs.into_iter().zip([1, -1].into_iter().cycle()).map(|((a, b), sign)| a * b * sign))
    };
    Ok((rows, simplify(&Minors::new(chosen, Expr::one(), alternating).determinant())?))
}

/// The principal minors that are not leading.
fn other_minors(entries: &[Expr]) -> Result<Vec<Minor>> {
    let others =
        (0..entries.len().isqrt()).powerset().filter(|rows| rows.last().is_some_and(|&last| last >= rows.len()));
    others.map(|rows| minor(entries, rows)).collect()
}

/// Settles a matrix of fractions, and says whether it is one.
fn by_elimination(entries: &[Expr], point: &[f64], found: &mut Definiteness) -> Result<bool> {
    let fraction = |entry: &Expr| match entry.as_number()? {
        Number::Float(x) => (*x).try_into().ok(),
        number => number.exact().cloned(),
    };
    let rows = entries.chunks(entries.len().isqrt()).map(|row| row.iter().map(fraction).collect());
    let Some(rows) = rows.collect::<Option<Vec<Vec<_>>>>() else { return Ok(false) };
    let n = rows.len();
    let reduced = interrupt::aside_if_long(n.pow(4) * 1000, move || Congruence::new(rows))?;
    for sign in [Less, Greater] {
        let Some(direction) = reduced.direction(sign).filter(|_| found.witness(sign).is_none()) else { continue };
        let v = direction.iter().map(|entry| Expr::from(Number::from(entry.clone()))).collect_vec();
        let terms = (0..n * n).map(|k| &v[k / n] * &v[k % n] * Number::from(fraction(&entries[k]).unwrap_or_default()));
        let value = crate::calculus::value(&Expr::sum(terms))?;
        *found.witness(sign) = Some(Witness { point: point.to_vec(), direction: v, value });
    }
    let is_singular = reduced.signs().any(Ordering::is_eq);
    found.singular = is_singular.then(|| point.to_vec());
    found.sign = match reduced.signs().filter(|sign| sign.is_ne()).all_equal_value() {
        Ok(sign) => Some((sign, !is_singular)),
        Err(_) => reduced.signs().all(Ordering::is_eq).then_some((Ordering::Equal, false)),
    };
    Ok(true)
}

fn by_minors(entries: &[Expr], sign: Ordering, given: &Expr, found: &mut Definiteness) -> Result<()> {
    let has_sign = |(rows, value): &Minor, relation: Function| {
        let value = if sign == Less && rows.len() % 2 == 1 { value.negated() } else { value.clone() };
        match Interval::of_constant(&value).filter(|_| value.is_constant()).and_then(Interval::sign) {
            Some(sign) => relation.holds_for(sign.reverse()),
            None => is_shown(&Expr::zero().with(relation, value), given),
        }
    };
    let n = found.minors.len();
    let strict = found.minors.iter().take_while(|minor| has_sign(minor, Function::Less)).count();
    if strict == n {
        found.sign = Some((sign, true));
    } else if found.minors[strict..].iter().all(|minor| has_sign(minor, Function::LessEqual)) {
        // If only the determinant can be 0, the last pivot is the one that can.
        let others = if strict + 1 == n { Vec::new() } else { other_minors(entries)? };
        if others.iter().all(|minor| has_sign(minor, Function::LessEqual)) {
            found.sign = Some((sign, false));
            found.minors.extend(others);
        }
    }
    Ok(())
}

/// The entries of `(A + Aᵀ)/2`, which has the same quadratic form.
pub fn symmetric_part(entries: &[Expr]) -> Vec<Expr> {
    let n = entries.len().isqrt();
    let mean = |a: &Expr, b: &Expr| if a == b { a.clone() } else { (a + b) / 2 };
    (0..n * n).map(|k| mean(&entries[k], &entries[k % n * n + k / n])).collect()
}

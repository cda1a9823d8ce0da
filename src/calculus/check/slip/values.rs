//! The values of formulas at a few points, by which a mended line is told from a wrong one.

use itertools::Itertools;

use crate::calculus::check::claim::Claim;
use crate::calculus::check::sample::{Instance, generic_points, generic_points_within, recognize};
use crate::calculus::check::variables_of;
use crate::calculus::precise::Point;
use crate::eval::Formulas;
use crate::expr::{Expr, Number, Signature};

/// The most points for each choice of stand-ins, and the fewest that are worth having.
const MOST_POINTS: usize = 5;
const FEWEST_POINTS: usize = 3;
const TOLERANCE: f64 = 1e-9;

/// Points near the counterexample and elsewhere in the domain.
pub struct Values<'a>(Vec<Sample<'a>>);

struct Sample<'a> {
    instance: &'a Instance,
    signature: Signature,
    points: Vec<Vec<f64>>,
}

impl<'a> Sample<'a> {
    fn new(claim: &Claim, instance: &'a Instance, counterexample: &Point) -> Option<Self> {
        let Claim { left, right, given, .. } = claim.map(|formula| instance.of(formula)).ok()?;
        let variables = variables_of([&left, &right, &given]);
        let signature = Signature::scalars(variables.iter().copied());
        let assumed = if given.is_one() { Vec::new() } else { generic_points_within(&given, &variables).ok()? };
        let compiled = Formulas::new(&[left, right, given], &signature).ok()?;
        let is_telling = |point: &Vec<f64>| {
            let [left, right, given] = compiled.at(point)[..] else { return false };
            (left.abs() + right.abs()).is_normal() && given > 0.0
        };
        let scaled = |point: &Point, scale: f64| point.iter().map(|(_, x)| x.to_f64() * scale).collect_vec();
        let nearby = [1.0, 1.0137, 0.9871].map(|scale| scaled(counterexample, scale));
        let nearby = nearby.into_iter().filter(|point| point.len() == variables.len());
        let generic = generic_points(&variables).chain(assumed).map(|point| scaled(&point, 1.0));
        let points = nearby.interleave(generic).dedup();
        let points = points.filter(is_telling).take(MOST_POINTS).collect_vec();
        (points.len() >= FEWEST_POINTS || variables.is_empty()).then_some(Self { instance, signature, points })
    }
}

impl<'a> Values<'a> {
    pub fn new(claim: &Claim, instances: &'a [Instance], counterexample: &Point) -> Self {
        Self(instances.iter().filter_map(|instance| Sample::new(claim, instance, counterexample)).collect())
    }

    pub fn of(&self, formula: &Expr) -> Option<Vec<f64>> {
        let mut values = Vec::new();
        for Sample { instance, signature, points } in &self.0 {
            let compiled = Formulas::new(&[instance.of(formula).ok()?], signature).ok()?;
            values.extend(points.iter().map(|point| compiled.at(point)[0]));
        }
        Some(values).filter(|values| !values.is_empty())
    }
}

pub fn is_close(a: f64, b: f64) -> bool {
    a.is_finite() && b.is_finite() && (a - b).abs() <= TOLERANCE * a.abs().max(b.abs())
}

/// The simple number that all of these are.
pub fn constant(values: impl Iterator<Item = f64>) -> Option<Expr> {
    let values = values.collect_vec();
    let simple = recognize(*values.first().filter(|x| x.is_normal())?, TOLERANCE);
    let is_simple = *simple.denominator() <= 1000u32.into() && values[0].abs() < 1e6;
    (is_simple && values.iter().all(|&x| is_close(x, values[0]))).then(|| Number::from(simple).into())
}

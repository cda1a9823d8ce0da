//! Looking for a counterexample by minimizing the margin with which a claim holds.

use itertools::Itertools;

use super::screen::{Margin, POLLS, Screen};
use super::{Doubt, Refutation, Trial};
use crate::calculus::check::Minimizer;
use crate::calculus::check::condition::{Linear, conjuncts, residual};
use crate::calculus::check::sample::{exact_point, polish};
use crate::calculus::derivative;
use crate::calculus::domain::as_comparison;
use crate::diagnostic::{Result, interrupt};
use crate::eval::Formulas;
use crate::expr::{Expr, Function, Node, Signature, postorder, read};

/// The starts of each kind: with the least margin, with the least relative margin, and simple ones. A claim with
/// stand-ins has one of each for every choice of them.
const STARTS: usize = 3;
/// Further out, floating point cannot resolve a well of ordinary width.
const RESOLVED: f64 = 1e7;
const MAX_SWITCHES: usize = 4;
/// The weights of the quadratic penalty on assumed equations, in turn.
const PENALTIES: [i64; 2] = [100, 1_000_000];
/// The relative errors to which a point is rounded, so that the plainest that will do is shown.
const ROUNDINGS: [f64; 7] = [0.3, 0.03, 3e-3, 1e-4, 1e-7, 1e-10, 0.0];
/// A margin or a coordinate this small, where a descent has ended, may be zero.
const CLOSE: f64 = 1e-6;
const MAX_NEWTON_STEPS: usize = 20;

/// The assumptions, in the forms that a minimizer can use.
struct Constraints {
    bounds: Vec<(f64, f64)>,
    /// What must be negative, and what must be zero.
    inequalities: Vec<Expr>,
    equations: Vec<Expr>,
}

impl Trial<'_> {
    pub(super) fn descend(
        &mut self,
        minimizer: Minimizer,
        screen: &Screen,
        points: &[(Margin, Vec<f64>)],
    ) -> Result<Option<Refutation>> {
        let count = if self.instance.has_stand_ins() { 1 } else { STARTS };
        let lowest = |count: usize, reach: f64, key: fn(&Margin) -> f64| {
            let within = points.iter().filter(move |(_, point)| point.iter().all(|x| x.abs() <= reach));
            within.k_smallest_by(count, move |a, b| key(&a.0).total_cmp(&key(&b.0)))
        };
        let anywhere = [|m: &Margin| m.absolute, |m: &Margin| m.relative].map(|key| lowest(count, f64::INFINITY, key));
        // Of many wells of nearly one depth, only a few may reach below 0.
        let wells = lowest(points.len() / (POLLS * self.variables.len()), RESOLVED, |m| m.absolute);
        let wells = wells.map(|(margin, point)| screen.compass_search(margin.absolute, point.clone()));
        let wells = wells.k_smallest_by(count, |a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point).collect_vec();
        let anywhere = anywhere.into_iter().flatten().map(|(_, point)| point);
        let starts = self.inside.iter().take(count).chain(anywhere).chain(&wells);
        let starts = starts.unique_by(|point| point.iter().map(|x| x.to_bits()).collect_vec()).cloned().collect_vec();
        let Constraints { bounds, inequalities, equations } = self.constraints();
        let violation = Expr::sum(equations.iter().map(|equation| equation.pow(2)));
        for target in self.targets(points) {
            // The largest of these is negative just where all are, as in the first phase of a barrier method.
            let largest = read::pairwise(Function::Max, &[std::slice::from_ref(&target), &inequalities].concat());
            let objectives = PENALTIES.iter().map(|&weight| &largest + &violation * weight).dedup().collect_vec();
            for start in &starts {
                let minimize = |x: Vec<f64>, objective| minimizer(objective, &self.variables, &bounds, &x);
                let end = objectives.iter().try_fold(start.clone(), minimize);
                interrupt::check()?;
                let Some(end) = end.filter(|end| end.iter().all(|x| x.is_finite())) else { continue };
                self.renew_allowance();
                let refutation = match &equations[..] {
                    [] => self.try_on_the_way(screen, start, &end, &target)?,
                    _ => self.try_at_zero(&equations, &end)?,
                };
                if refutation.is_some() {
                    return Ok(refutation);
                }
            }
        }
        Ok(None)
    }

    /// What is to be made negative: the margin of an inequality, and each switch of a kink or jump that no point has
    /// thrown, since an equation can fail only beyond one.
    fn targets(&self, points: &[(Margin, Vec<f64>)]) -> Vec<Expr> {
        let switch =
            |part: &Expr| if let Node::Call(function, args) = part.node() { function.kink(args) } else { None };
        let is_closed = |switch: &Expr| switch.free_symbols().iter().all(|symbol| self.variables.contains(symbol));
        let switches = postorder([&self.claim.left, &self.claim.right]).into_iter().filter_map(switch).unique();
        let signature = Signature::scalars(self.variables.iter().copied());
        let unthrown = switches.filter(|switch| !switch.is_constant() && is_closed(switch)).filter_map(|switch| {
            let compiled = Formulas::new(std::slice::from_ref(&switch), &signature).ok()?;
            let is_negative = points.iter().map(|(_, point)| compiled.at(point)[0] < 0.0).all_equal_value().ok()?;
            Some(if is_negative { -switch } else { switch })
        });
        let margin = self.claim.margin().filter(|_| self.claim.test.is_some());
        margin.into_iter().chain(unthrown.take(MAX_SWITCHES)).collect()
    }

    fn constraints(&self) -> Constraints {
        let conditions = conjuncts(&self.claim.given);
        let mut bounds = vec![(f64::NEG_INFINITY, f64::INFINITY); self.variables.len()];
        let mut inequalities = Vec::new();
        let comparisons = conditions.iter().filter_map(as_comparison);
        for (_, gap) in comparisons.filter(|(relation, _)| matches!(relation, Function::Less | Function::LessEqual)) {
            let bound = self.variables.iter().enumerate().find_map(|(k, &variable)| {
                let Linear { slope, zero } = Linear::of(&gap, variable)?;
                Some((k, slope.approximation()?.value > 0.0, zero.approximation()?.value))
            });
            match bound {
                Some((k, true, upper)) => bounds[k].1 = upper.min(bounds[k].1),
                Some((k, false, lower)) => bounds[k].0 = lower.max(bounds[k].0),
                None => inequalities.push(gap),
            }
        }
        Constraints { bounds, inequalities, equations: conditions.iter().filter_map(residual).collect() }
    }

    /// A descent may end far out, or on a bound that is excluded, so the plainest point on its way is tried first.
    fn try_on_the_way(
        &mut self,
        screen: &Screen,
        start: &[f64],
        end: &[f64],
        target: &Expr,
    ) -> Result<Option<Refutation>> {
        let variables = self.variables.clone();
        let between = |share: f64| start.iter().zip(end).map(|(a, b)| a + share * (b - a)).collect_vec();
        let shares = (1..200).rev().map(|k| 0.5f64.powi(k)).chain((2..50).map(|k| 1.0 - 0.5f64.powi(k)));
        let is_suspect = |point: &Vec<f64>| screen.at(point).is_some_and(Margin::is_suspect);
        let suspects = shares.map(between).filter(is_suspect).step_by(2).take(2).collect_vec();
        // What a minimizer leaves of a zero is no reason to miss it.
        let snapped = end.iter().map(|&x| if x.abs() < CLOSE { 0.0 } else { x }).collect_vec();
        let near = suspects.iter().map(Vec::as_slice).chain([&snapped[..], end]).cartesian_product(ROUNDINGS);
        let is_close =
            |point: &[f64]| screen.at(point).is_some_and(|margin| margin.absolute.min(margin.relative) < CLOSE);
        let candidates = near.map(|(point, error)| exact_point(&variables, point, error));
        let candidates = candidates.filter(|point| is_close(&point.iter().map(|(_, x)| x.to_f64()).collect_vec()));
        for point in candidates.unique_by(|point| point.iter().map(|(_, x)| x.to_ratio()).collect_vec()) {
            if let Some(refutation) = self.confirm(point, self.is_rough)? {
                return Ok(Some(refutation));
            }
        }
        // A strict inequality also fails where its sides only touch, at a point that no fraction may name.
        match self.claim.test.as_ref().and_then(Expr::called) {
            Some(Function::NotEqual) => self.try_at_zero(&[&self.claim.left - &self.claim.right], end),
            Some(Function::Less) if is_close(end) => {
                let slopes: Vec<_> = variables.iter().map(|&x| derivative(target, &x.into())).try_collect()?;
                self.try_at_zero(&slopes, end)
            }
            _ => Ok(None),
        }
    }

    fn try_at_zero(&mut self, residuals: &[Expr], near: &[f64]) -> Result<Option<Refutation>> {
        let (start, all) = (exact_point(&self.variables, near, 0.0), (0..near.len()).collect_vec());
        match self.metered(|evaluator| polish(residuals, start, &all, MAX_NEWTON_STEPS, evaluator)) {
            Some(point) => self.try_at(point, Doubt::Zero),
            None => Ok(None),
        }
    }
}

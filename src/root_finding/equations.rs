//! A square system: its values, its Jacobian, and what can be shown of its roots near a point.

use std::sync::Arc;

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::expr::{Expr, Signature, Symbol};
use crate::interval::{Interval, Jet, Jets, Ranges};
use crate::optimize::objective::Hessian;
use crate::optimize::vector::largest;
use crate::optimize::{Bounds, Compiled, Evidence, Objective, Problem};
use crate::proofs::roots::{self, OPEN_WORK};
use crate::{fail, past_limit};

const MOST_UNKNOWNS: usize = 200;

pub struct Equations {
    /// Each is to be zero.
    formulas: Vec<Expr>,
    unknowns: Vec<Symbol>,
    pub(super) compiled: Vec<Arc<Compiled>>,
}

impl Equations {
    pub fn new(formulas: Vec<Expr>, unknowns: Vec<Symbol>) -> Result<Self> {
        let (count, n) = (formulas.len(), unknowns.len());
        if count != n {
            fail!("a run toward a root needs as many equations as unknowns, and here they are {count} and {n}");
        } else if n > MOST_UNKNOWNS {
            past_limit!("a run toward a root is limited to {MOST_UNKNOWNS} unknowns");
        }
        let signature = Signature::scalars(unknowns.iter().copied());
        let compiled = formulas.iter().map(|f| Compiled::new(f, &signature).map(Arc::new)).try_collect()?;
        Ok(Self { formulas, unknowns, compiled })
    }

    /// What a run calls `f`: the one equation's left side minus its right, or the length of all those.
    pub fn residual(&self) -> Expr {
        match &self.formulas[..] {
            [only] => only.clone(),
            all => Expr::sum(all.iter().map(|f| f.pow(2))).sqrt(),
        }
    }

    pub fn problem(&self) -> Result<Problem> {
        let signature = Signature::scalars(self.unknowns.iter().copied());
        Ok(Problem::new(Arc::new(Compiled::new(&self.residual(), &signature)?)))
    }

    /// A problem that has them as its constraints, to draw their curves.
    pub fn as_constraints(&self) -> Result<Problem> {
        let rows = self.formulas.iter().map(|formula| (formula.clone(), true)).collect_vec();
        Problem::of_formulas(&Expr::zero(), &rows, &Signature::scalars(self.unknowns.iter().copied()), |_| Bounds::OPEN)
    }

    pub fn values(&self, x: &[f64]) -> Vec<f64> {
        self.compiled.iter().map(|f| f.value(x)).collect()
    }

    /// By rows.
    pub(super) fn jacobian(&self, x: &[f64]) -> Vec<f64> {
        self.compiled.iter().flat_map(|f| f.value_and_gradient(x).1).collect()
    }

    pub(super) fn cost(&self) -> u64 {
        self.compiled.iter().map(|f| f.cost()).sum()
    }

    pub(super) fn name(&self, coordinate: usize) -> Symbol {
        self.unknowns[coordinate]
    }

    pub(super) fn fault(&self, x: &[f64]) -> String {
        self.compiled.iter().find_map(|f| f.fault(x)).unwrap_or_else(|| "the value is not finite".into())
    }

    pub(super) fn range(&self, equation: usize, region: &[Interval]) -> Interval {
        self.compiled[equation].symbolic().map_or(Interval::UNDEFINED, |f| f.program().run(&mut Ranges, region))
    }

    /// Whether every value is zero, or within its rounding error of that.
    pub(super) fn may_vanish_at(&self, x: &[f64]) -> bool {
        let (point, values) = (x.iter().copied().map(Interval::point).collect_vec(), self.values(x));
        values.iter().enumerate().all(|(k, &value)| value == 0.0 || self.range(k, &point).contains(0.0))
    }

    /// Whether it is proved that there is no root at all.
    pub(super) fn has_no_root(&self) -> bool {
        let everywhere = vec![Interval::ENTIRE; self.unknowns.len()];
        roots::by_intervals(&self.formulas, &self.unknowns, &everywhere, OPEN_WORK / 10)
            .is_ok_and(|roots| roots.is_complete() && roots.found.is_empty())
    }

    /// The best evidence of a root within one of these distances of `x`, which ascend.
    pub(super) fn root_near(&self, x: &[f64], radii: Vec<f64>) -> Option<Evidence> {
        let around = |radius: f64| x.iter().map(|&x| Interval::around(x, radius)).collect_vec();
        let point = x.iter().copied().map(Interval::point).collect_vec();
        if (0..x.len()).all(|k| self.range(k, &point).is_zero()) {
            return Some(Evidence::Proved(Some(point)));
        }
        if let Some(region) = radii.iter().map(|&radius| around(radius)).find(|region| self.crosses_smoothly(region)) {
            return Some(Evidence::Proved(Some(region)));
        }
        let widest = *radii.last()?;
        let distance = |region: &[Interval]| largest(&region.iter().zip(x).map(|(r, x)| r.middle() - x).collect_vec());
        if let Ok(roots) = roots::solve(&self.formulas, &self.unknowns, &around(widest), OPEN_WORK / 10) {
            let nearest =
                roots.found.iter().map(|root| &root.enclosure).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            if nearest.is_some() || roots.is_complete() {
                return nearest.map(|enclosure| Evidence::Proved(Some(enclosure.clone())));
            }
        }
        self.seems_a_root(x, radii[0]).then_some(Evidence::Sampled)
    }

    /// The intermediate value theorem, for one equation.
    fn crosses_smoothly(&self, region: &[Interval]) -> bool {
        let (&[x], Some(f)) = (region, self.compiled[0].symbolic()) else { return false };
        let [left, right] = [x.low, x.high].map(|end| self.range(0, &[Interval::point(end)]));
        (left.is_negative() && right.is_positive() || left.is_positive() && right.is_negative())
            && f.program().run(&mut Jets::smooth(), &[Jet::variable(0, x)]).value.is_defined()
    }

    /// Where nothing is proved: one equation is lost in rounding error and changes sign, with values that shrink toward the point, as they do at no jump
    /// or pole, and a system is smooth with a Newton step that stays within the radius.
    fn seems_a_root(&self, x: &[f64], radius: f64) -> bool {
        if let [middle] = x {
            let sides = |reach: f64| [-reach, reach].map(|side| self.values(&[middle + side * radius])[0]);
            let (near, far) = (sides(2.0), sides(2e4));
            let shrinks = (0..2).all(|side| near[side].abs() < 0.2 * far[side].abs());
            return self.may_vanish_at(x) && (near[0] < 0.0) != (near[1] < 0.0) && shrinks;
        }
        let region = x.iter().map(|&x| Interval::around(x, radius)).collect_vec();
        let may_vanish = (0..x.len()).all(|k| self.range(k, &region).contains(0.0));
        let solve = |v: &[f64]| Hessian::from_rows(x.len(), &self.jacobian(x)).solve(v);
        let is_regular = solve(&vec![1.0; x.len()]).is_some();
        may_vanish && is_regular && solve(&self.values(x)).is_some_and(|step| largest(&step) <= radius)
    }
}

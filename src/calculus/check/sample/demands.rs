//! What the assumptions ask of the stand-ins for unknown functions.

use itertools::Itertools;

use super::Instance;
use crate::calculus::check::Law;
use crate::calculus::check::assumed::Assumed;
use crate::calculus::check::law::order;
use crate::diagnostic::Result;
use crate::expr::{Expr, Symbol, postorder};

pub struct Demands {
    pub(super) laws: Vec<Law>,
    /// What is zero where a value is assumed at a point, as in `g'(x0) = 0`.
    pub(super) residuals: Vec<Expr>,
}

impl Demands {
    /// Also `given` with what the laws say at the formulas' points, and the values that its equations give.
    pub fn of(formulas: &[&Expr], given: &Expr, laws: &[Law], unknowns: &[Symbol]) -> Result<(Expr, Assumed, Self)> {
        let formulas = [formulas, &[given]].concat();
        let with_instances = |laws: &[&Law]| -> Result<Expr> {
            let instances: Vec<Expr> = laws.iter().map(|law| law.instances(&formulas)).flatten_ok().try_collect()?;
            Ok(Expr::all([given].into_iter().chain(&instances)))
        };
        let (local, global): (Vec<&Law>, Vec<&Law>) = laws.iter().partition(|law| law.is_local_to(&formulas));
        let given = with_instances(&laws.iter().collect_vec())?;
        let values = Assumed::new(&given, unknowns)?;
        // A stand-in that obeys a law everywhere need not be moved to obey it at the formulas' points.
        let residuals = if global.is_empty() {
            values.residuals()
        } else {
            Assumed::new(&with_instances(&local)?, unknowns)?.residuals()
        };
        let laws = global.into_iter().map(|law| law.map(|condition| values.apply_symbols(condition))).try_collect()?;
        let demands = Self { laws, residuals };
        Ok((given, values, demands))
    }

    pub fn is_empty(&self) -> bool {
        self.laws.is_empty() && self.residuals.is_empty()
    }

    pub(super) fn formulas(&self) -> impl Iterator<Item = &Expr> {
        self.laws.iter().map(|law| &law.condition).chain(&self.residuals)
    }

    /// That of a polynomial which can take all the assumed values.
    pub(super) fn degree(&self) -> usize {
        postorder(&self.residuals).into_iter().map(order).max().unwrap_or(0) + self.residuals.len()
    }

    /// Why no point was tried, if that is for want of a stand-in.
    pub fn hint(&self, instances: &[Instance]) -> Option<String> {
        (instances.is_empty() && !self.is_empty()).then(|| "no function was found that meets the assumptions".into())
    }
}

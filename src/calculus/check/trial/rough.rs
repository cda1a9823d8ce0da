//! Floating point, for sums too long to be added in high precision.

use super::{Reading, Trial};
use crate::calculus::check::Finding;
use crate::calculus::check::sample::substitution;
use crate::calculus::precise::Point;
use crate::diagnostic::stack::deeper;
use crate::eval;
use crate::expr::{Expr, ExprMap, Fold, Node};

/// Far above the rounding error of a long sum, as a part of the size of its terms.
const TOLERANCE: f64 = 1e-9;

impl Trial<'_> {
    /// `None` also for an inequality whose sides are too close to order.
    pub(super) fn read_roughly(&self, point: &Point) -> Option<Reading> {
        let point = substitution(point);
        let value = |formula: &Expr| eval::number(&point.apply(formula).ok()?).ok();
        value(&self.claim.given).filter(|&truth| truth != 0.0)?;
        let (before, after) = (value(&self.claim.left)?, value(&self.claim.right)?);
        let is_within = |scale: f64| (before - after).abs() <= TOLERANCE * scale;
        let scale = |side: &Expr| value(&magnitude(side, &mut ExprMap::default()));
        let are_equal = is_within(before.abs()) || is_within(scale(&self.claim.left)? + scale(&self.claim.right)?);
        let holds = match &self.claim.test {
            Some(test) => Some(value(test)? != 0.0).filter(|&holds| holds || !are_equal)?,
            None => are_equal,
        };
        let difference = if holds { 0.0 } else { before - after };
        Some(Reading { holds, values: Finding::Values { before, after, difference } })
    }
}

/// The size that a formula would have if none of its terms cancelled, which is the scale of its rounding errors.
fn magnitude(expr: &Expr, done: &mut ExprMap<Expr>) -> Expr {
    if let Some(known) = done.get(expr) {
        return known.clone();
    }
    let size = deeper(|| match expr.node() {
        Node::Add(_) | Node::Mul(_) => expr.with_children(expr.children().map(|part| magnitude(part, done)).collect()),
        Node::Fold(Fold { kind, index, domain, body }) => {
            Expr::fold(*kind, *index, domain.clone(), magnitude(body, done))
        }
        _ => expr.abs(),
    });
    done.insert(expr.clone(), size.clone());
    size
}

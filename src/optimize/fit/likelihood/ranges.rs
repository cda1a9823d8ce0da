//! Keeping rates and probabilities in their range. A row whose count is 0 does not object to a negative rate, so such
//! rows become constraints as they are found to be broken (Kelley's cutting planes).

use std::sync::Arc;

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::expr::{Expr, Number, Substitution};
use crate::optimize::constraints::{Constraint, Constraints};
use crate::optimize::fit::Regression;
use crate::optimize::vector::largest;

/// The most constraints that one formula adds at a time.
const MOST_CUTS: usize = 100;
const TOLERANCE: f64 = 1e-9;

/// With a constraint for the rows in which one of the formulas is negative at `point`. `None` if there is no such row.
pub(super) fn with_cuts(
    regression: &Regression,
    constraints: &Constraints,
    nonnegative: &[Expr],
    point: &[f64],
) -> Result<Option<Arc<Constraints>>> {
    let mut typed = constraints.typed.iter().map(|(constraint, _)| constraint.clone()).collect_vec();
    let has_parameter = |formula: &&Expr| regression.parameters.iter().any(|&parameter| formula.depends_on(parameter));
    for formula in nonnegative.iter().filter(has_parameter) {
        let values = regression.evaluate(&regression.compile(std::slice::from_ref(formula))?, point).remove(0);
        let slack = TOLERANCE * largest(&values);
        let broken = (0..values.len()).filter(|&row| values[row] < -slack);
        let worst = broken.sorted_by(|&a, &b| values[a].total_cmp(&values[b])).unique_by(|&row| values[row].to_bits());
        for row in worst.take(MOST_CUTS) {
            let cells =
                regression.inputs.iter().map(|input| (input.name, Expr::from(Number::decimal(input.values[row]))));
            let in_row = cells.collect::<Substitution>().apply(formula)?;
            let (text, sides) = (format!("{in_row} >= 0"), vec![(-in_row).into()]);
            typed.push(Constraint { text, is_equation: false, sides, are_strict: vec![false] });
        }
    }
    let is_new = typed.len() > constraints.typed.len();
    is_new.then(|| Constraints::new(typed, &regression.signature()).map(Arc::new)).transpose()
}

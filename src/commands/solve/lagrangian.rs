//! A posed problem in plain symbols, for exact algebra.

use super::Posed;
use crate::calculus::lagrange::Lagrangian;
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::expr::{Expr, Value};
use crate::optimize::Sense;
use crate::optimize::symbolic::Flat;
use crate::output::Text;

const MOST_ROWS: usize = 100;

/// Where a row of the Lagrangian came from.
pub struct Origin {
    pub constraint: usize,
    pub entry: usize,
}

impl Posed<'_> {
    /// That of the function, or of its negative when maximizing.
    pub fn lagrangian(&self, sense: Sense) -> Result<(Lagrangian, Vec<Origin>)> {
        let too_large = || {
            let message = format!("exact algebra is limited to 20 variables, {MOST_ROWS} constraints and short sums");
            Error::new(message).of_kind(ErrorKind::Limit).hint("`minimize` takes any number")
        };
        let flat = |formula: &Expr| Flat::new(formula, &self.formula.signature).ok_or_else(too_large);
        let sides = self.clause.constraints.iter().flat_map(|constraint| &constraint.sides);
        if sides.map(Value::count).sum::<usize>() > MOST_ROWS {
            return Err(too_large());
        }
        let (mut rows, mut origins) = (Vec::new(), Vec::new());
        for (number, constraint) in self.clause.constraints.iter().enumerate() {
            for (side, entry) in
                constraint.sides.iter().flat_map(|side| (0..side.count()).map(move |entry| (side, entry)))
            {
                let excess = flat(&side.at(entry))?.formula;
                rows.push((
                    if constraint.is_equation && sense == Sense::Minimize { excess.negated() } else { excess },
                    constraint.is_equation,
                ));
                origins.push(Origin { constraint: number, entry });
            }
        }
        let Flat { formula, variables } = flat(&self.formula.body)?;
        let mut lagrangian = Lagrangian::new(sense.pick(formula.clone(), formula.negated()), variables, rows);
        let strictness = self.clause.constraints.iter().flat_map(|constraint| {
            constraint.are_strict.iter().flat_map(|&is_strict| vec![is_strict; constraint.sides[0].count()])
        });
        lagrangian.rows.iter_mut().zip(strictness).for_each(|(row, is_strict)| row.is_strict = is_strict);
        Ok((lagrangian, origins))
    }
}

/// `f + lambda1*(...) + ...`, term by term in the order typed.
pub fn written(f: &Expr, terms: impl IntoIterator<Item = (Expr, Expr)>) -> Text {
    let term = |text: Text, (multiplier, formula): (Expr, Expr)| {
        text.plain(" + ").math(&multiplier).plain("·(").math(&formula).plain(")")
    };
    terms.into_iter().fold(Text::new().math(f), term)
}

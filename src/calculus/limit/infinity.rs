//! Forms of a function of one large variable in which its leading terms no longer cancel.

use crate::calculus::polynomial::Budget;
use crate::calculus::series::{expansion_within, logarithm, step};
use crate::calculus::tidy::multiply_out;
use crate::expr::{Expr, Number, Symbol, rewrite};

/// The work allowed for each form: some tens of milliseconds.
const MAX_WORK: usize = 30_000;
/// How far a series is followed, in one attempt after another.
const DEGREES: [usize; 2] = [2, 8];

/// With its brackets multiplied out, unless that is long work.
pub fn multiplied_out(expr: &Expr) -> Option<Expr> {
    let budget = Budget::new(MAX_WORK);
    rewrite(expr, |part| multiply_out(&part, &budget)).ok()
}

/// The first terms of its series as `t` tends to infinity, up to one that is not constant. The rest is smaller.
pub fn leading_terms(expr: &Expr, t: Symbol) -> Option<Expr> {
    let (small, large) = (expr.replace(t, &Expr::from(step()).recip()), Expr::from(t));
    let budget = Budget::new(MAX_WORK);
    let forms = DEGREES.into_iter().map_while(|degree| expansion_within(&small, degree, &budget).ok()).map(|series| {
        let terms = series.terms.into_iter();
        Expr::sum(
            terms.map(|(power, factor)| factor.replace(logarithm(), &-large.ln()) * large.pow(Number::from(-power))),
        )
    });
    forms.into_iter().find(|terms| terms.depends_on(t))
}

//! The period of a formula whose unknown is only in trigonometric functions.

use dashu_ratio::RBig;

use crate::calculus::domain::{as_comparison, requirements};
use crate::calculus::{check, degree, derivative};
use crate::expr::{Expr, ExprSet, Function, Number, Symbol, postorder};
use crate::interval::Interval;

/// A common period of more turns than this has too many roots to be of use.
const MOST_TURNS: f64 = 1000.0;

/// One that all its trigonometric functions have. It need not be the least.
pub fn period(formula: &Expr, x: Symbol) -> Option<Expr> {
    use Function::{Cos, Cot, Csc, Sec, Sin, Tan};
    let (mut periodic, mut periods) = (ExprSet::default(), Vec::new());
    for part in postorder([formula]) {
        let angle = part.children().next().filter(|angle| degree(angle, &[x]) == Some(1));
        match (part.called(), angle) {
            (Some(function @ (Sin | Cos | Sec | Csc | Tan | Cot)), Some(angle)) => {
                let rate = derivative(angle, &x.into()).ok().filter(Expr::is_constant)?;
                let rate = if Interval::of_constant(&rate)?.sign().filter(|sign| sign.is_ne())?.is_lt() {
                    -rate
                } else {
                    rate
                };
                periods.push(Expr::pi() * if matches!(function, Tan | Cot) { 1 } else { 2 } / rate);
            }
            _ if part.as_symbol() == Some(x) || !part.children().all(|child| periodic.contains(child)) => continue,
            _ => {}
        }
        periodic.insert(part.clone());
    }
    let first = periods.first().filter(|_| periodic.contains(formula))?;
    let mut turns = RBig::ONE;
    for other in &periods {
        let ratio = (other / first).as_number()?.exact()?.clone();
        turns = &turns * RBig::from((&turns / ratio).denominator().clone());
    }
    let turns = Number::from(turns);
    (turns.to_f64() <= MOST_TURNS).then(|| first * Expr::from(turns))
}

/// Whether a shift multiplies the formula by this sign.
pub fn repeats(formula: &Expr, x: Symbol, shift: &Expr, sign: i32) -> bool {
    let shifted = formula.replace(x, &(Expr::from(x) + shift));
    // Equal values say nothing of where they are defined.
    let keeps_domain = |need: &Expr| {
        as_comparison(need).is_some_and(|(relation, gap)| {
            relation == Function::NotEqual && [1, -1].into_iter().any(|sign| repeats(&gap, x, shift, sign))
        })
    };
    check::is_zero(&(shifted - formula * sign)) && requirements(formula).iter().all(keeps_domain)
}

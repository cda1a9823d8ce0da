//! The dual function: the least value of the Lagrangian over the variables, where that has a closed form.

use itertools::Itertools;

use super::{Lagrangian, Row};
use crate::calculus::check::{Comparison, Premises, compare};
use crate::calculus::domain::{as_comparison, requirements};
use crate::calculus::{derivative, expand, simplify, solve, tidy};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Function, Substitution, Symbol, Value, cancel, postorder};

/// The most multipliers whose signs are tried in turn.
const MOST_SIGNED: usize = 4;

pub struct Dual {
    pub function: Expr,
    /// Where the Lagrangian is least, for the variables that it is not linear in.
    pub minimizer: Vec<(Symbol, Expr)>,
    /// On the multipliers. Where one fails the Lagrangian has no stationary minimum.
    pub conditions: Vec<Expr>,
}

impl Lagrangian {
    pub fn dual(&self) -> Result<Dual> {
        let whole = self.formula();
        let slopes = self.variables.iter().copied().zip(
            self.slopes(&whole)?
                .iter()
                .map(|slope| cancel(slope).and_then(|slope| expand(&slope)))
                .collect::<Result<Vec<_>>>()?,
        );
        let (linear, curved): (Vec<_>, Vec<_>) =
            slopes.partition(|(_, slope)| self.variables.iter().all(|&x| !slope.depends_on(x)));
        // A term that is linear in a variable is bounded below only if it vanishes.
        let mut equations =
            linear.iter().map(|(_, slope)| slope.clone()).filter(|slope| !slope.is_zero()).collect_vec();
        if equations.iter().any(Expr::is_constant) {
            return Err(minus_infinity());
        }
        let mut conditions = self.convexity(&curved, &whole)?;
        let minimizer = minimizer(&curved).ok_or_else(no_closed_form)?;
        let values = linear.iter().map(|&(x, _)| (x, Expr::zero())).chain(minimizer.iter().cloned());
        let values = Substitution::from_iter(values);
        let signs = self.signs_where_stationary(&curved, &values, &conditions)?;
        let function = cancel(&with_signs(&cancel(&values.apply(&whole)?)?, &signs)?)?;
        let function =
            [expand(&function)?, simplify(&function)?].into_iter().min_by_key(Expr::tree_size).expect("there are two");
        // The dual function is upper semicontinuous, so a formula that goes on to the edge holds there.
        if function.is_total() {
            let closed = |strict: &Expr| as_comparison(strict).map(|(_, gap)| gap.with(Function::LessEqual, 0));
            conditions = conditions.iter().filter_map(closed).collect();
        }
        conditions.extend(signs.iter().map(|signed| Expr::zero().with(Function::Less, signed)));
        conditions.extend(requirements(&function).into_iter().filter(|need| {
            as_comparison(need).is_some_and(|(_, gap)| !self.is_positive(&gap) && !self.is_positive(&gap.negated()))
        }));

        for row in self.rows.iter().filter(|row| !row.is_equation) {
            let name = row.multiplier;
            let is_elsewhere =
                function.depends_on(name) || conditions.iter().any(|condition| condition.depends_on(name));
            let only = equations
                .iter()
                .positions(|equation| equation.depends_on(name))
                .exactly_one()
                .ok()
                .filter(|_| !is_elsewhere);
            // The multiplier of a sign restriction is only the slack of one equation.
            match only.filter(|_| row.formula.split_coefficient().1.as_symbol().is_some()) {
                Some(k)
                    if let Some(weight) = Some(derivative(&equations[k], &name.into())?).filter(Expr::is_constant) =>
                {
                    let rest = equations.remove(k).replace(name, &Expr::zero());
                    conditions.push(Expr::zero().with(Function::LessEqual, expand(&(-rest / weight))?));
                }
                _ => conditions.push(Expr::zero().with(Function::LessEqual, name)),
            }
        }
        let conditions = equations.iter().map(|equation| equation.with(Function::Equal, 0)).chain(conditions);
        Ok(Dual {
            function,
            minimizer,
            conditions: conditions.filter(|condition| !condition.is_one()).unique().collect(),
        })
    }

    /// Solving may square an equation, so the minimizer is put back in. It may hold only where some of the equations'
    /// multipliers have one sign: those come back with that sign.
    fn signs_where_stationary(
        &self,
        slopes: &[(Symbol, Expr)],
        at: &Substitution,
        given: &[Expr],
    ) -> Result<Vec<Expr>> {
        let slopes = Value::vector(slopes.iter().map(|(_, slope)| at.apply(slope)).try_collect()?);
        let (equations, inequalities): (Vec<&Row>, Vec<&Row>) = self.rows.iter().partition(|row| row.is_equation);
        let prices = inequalities.iter().map(|row| Expr::from(row.multiplier)).collect_vec();
        let holds = |signs: &Vec<Expr>| {
            let positive = prices.iter().chain(signs).map(|signed| Expr::zero().with(Function::Less, signed));
            let premises = Premises::none().and(&positive.chain(given.iter().cloned()).collect_vec());
            compare(&slopes, &Expr::zero().into(), &Comparison::Equal, &premises)
                .is_ok_and(|found| found.verdict.holds())
        };
        if slopes.count() == 0 || holds(&Vec::new()) {
            return Ok(Vec::new());
        }
        let used = equations.iter().map(|row| row.multiplier).filter(|name| slopes.free_symbols().contains(name));
        let cases = used.take(MOST_SIGNED).map(|name| [Expr::from(name), -Expr::from(name)]).multi_cartesian_product();
        cases.filter(holds).exactly_one().map_err(|_| no_closed_form())
    }

    /// Whether it is above 0 whenever the inequalities' multipliers are at least 0.
    fn is_positive(&self, formula: &Expr) -> bool {
        let signed = self
            .rows
            .iter()
            .filter(|row| !row.is_equation)
            .map(|row| (row.multiplier, Expr::from(row.multiplier).pow(2)));
        Substitution::from_iter(signed).apply(formula).is_ok_and(|formula| formula.sign().is_positive())
    }

    /// What makes the Lagrangian strictly convex in these variables: the pivots of its Hessian must be positive.
    fn convexity(&self, slopes: &[(Symbol, Expr)], whole: &Expr) -> Result<Vec<Expr>> {
        let row = |(_, slope): &(Symbol, Expr)| slopes.iter().map(|&(x, _)| derivative(slope, &x.into())).try_collect();
        let mut hessian: Vec<Vec<Expr>> = slopes.iter().map(row).try_collect()?;
        let is_above_zero = |x: Symbol| {
            requirements(whole)
                .iter()
                .filter_map(as_comparison)
                .any(|(relation, gap)| relation != Function::NotEqual && gap == -Expr::from(x))
        };
        let in_domain: Substitution =
            slopes.iter().filter(|(x, _)| is_above_zero(*x)).map(|&(x, _)| (x, Expr::from(x).exp())).collect();
        // A pole parts the domain, and convexity on each side says nothing of the whole.
        let is_pole = |(relation, gap): (Function, Expr)| {
            let varies = slopes.iter().any(|&(x, _)| gap.depends_on(x));
            relation == Function::NotEqual && varies && !in_domain.apply(&gap).is_ok_and(|gap| gap.sign().is_nonzero())
        };
        if requirements(whole).iter().filter_map(as_comparison).any(is_pole) {
            return Err(no_closed_form());
        }
        let mut conditions = Vec::new();
        for k in 0..hessian.len() {
            let pivot = simplify(&cancel(&hessian[k][k])?)?;
            let signed = in_domain.apply(&pivot)?;
            match slopes.iter().any(|&(x, _)| pivot.depends_on(x)) {
                _ if self.is_positive(&signed) => {}
                true if signed.sign().is_nonnegative() && hessian[k][k + 1..].iter().all(Expr::is_zero) => {}
                false if self.is_positive(&pivot.negated()) => return Err(minus_infinity()),
                false if !pivot.is_zero() => conditions.push(Expr::zero().with(Function::Less, &pivot)),
                _ => return Err(no_closed_form()),
            }
            for (i, j) in (k + 1..hessian.len()).cartesian_product(k + 1..hessian.len()) {
                if !hessian[i][k].is_zero() {
                    hessian[i][j] = &hessian[i][j] - &hessian[i][k] * &hessian[k][j] / &pivot;
                }
            }
        }
        Ok(conditions)
    }
}

/// Without the bars around what is `positive`, or its negative.
fn with_signs(formula: &Expr, positive: &[Expr]) -> Result<Expr> {
    positive.iter().try_fold(formula.clone(), |formula, signed| formula.replace_part(&signed.abs(), signed))
}

/// The one point where the slopes are 0.
fn minimizer(slopes: &[(Symbol, Expr)]) -> Option<Vec<(Symbol, Expr)>> {
    let (variables, equations): (Vec<Symbol>, Vec<Expr>) = slopes.iter().cloned().unzip();
    let together =
        || solve(&equations, &variables).ok().filter(|found| found.exact)?.points.into_iter().exactly_one().ok();
    let apart = || slopes.iter().map(|(x, slope)| inverted(slope, *x)).collect::<Option<Vec<_>>>();
    let values = if slopes.is_empty() { Vec::new() } else { together().or_else(apart)? };
    let is_closed = values.iter().all(|value| variables.iter().all(|&x| !value.depends_on(x)));
    is_closed.then(|| variables.iter().copied().zip(values.iter().map(tidy)).collect())
}

/// The root of a formula in which `x` occurs once, or only within one logarithm or exponential.
fn inverted(formula: &Expr, x: Symbol) -> Option<Expr> {
    let only =
        |equation: Expr, unknown| solve(&[equation], &[unknown]).ok()?.points.concat().into_iter().exactly_one().ok();
    let is_invertible =
        |part: &&Expr| part.depends_on(x) && matches!(part.called(), Some(Function::Ln | Function::Exp));
    let Some(call) = postorder([formula]).into_iter().rfind(is_invertible) else { return only(formula.clone(), x) };
    let name = Symbol::new("the call");
    let value = only(formula.replace_part(call, &name.into()).ok().filter(|outer| !outer.depends_on(x))?, name)?;
    inverted(&(call.children().next()? - if call.called() == Some(Function::Ln) { value.exp() } else { value.ln() }), x)
}

fn no_closed_form() -> Error {
    Error::new("no closed form is found for the dual function").hint(
        "the Lagrangian must be linear or strictly convex in each variable, with a minimizer that can be solved for",
    )
}

fn minus_infinity() -> Error {
    Error::new("the Lagrangian is unbounded in the variables whatever the multipliers, so the dual says nothing")
        .hint("the problem is unbounded, or it is not convex")
}

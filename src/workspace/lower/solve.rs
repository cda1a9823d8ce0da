//! `solve` inside an expression.

use itertools::Itertools;

use super::Scope;
use crate::calculus::{self, Solutions};
use crate::diagnostic::{Error, Locate, Result, interrupt};
use crate::expr::{self, Expr, Symbol, Value};
use crate::fail;
use crate::interval::Interval;
use crate::proofs::roots;
use crate::syntax::Ast;
use crate::workspace::arithmetic::compute;

impl Scope<'_> {
    /// The arguments of `solve`: what must be zero, and the unknowns.
    fn equations(&mut self, arguments: &[Ast]) -> Result<(Vec<Expr>, Vec<Symbol>)> {
        let [system, unknowns @ ..] = arguments else { fail!("write `solve(EQUATION, x)`") };
        let differences = |scope: &mut Self| -> Result<Vec<Expr>> {
            system.items().iter().map(|equation| scope.differences(equation)).flatten_ok().collect()
        };
        let own =
            Some(self.parameters_in(system)?).filter(|own| unknowns.is_empty() && !own.iter().all(|p| p.is_scalar()));
        let own = own
            .into_iter()
            .flatten()
            .unique()
            .map(|parameter| Ast::name(parameter.name.name(), system.span))
            .collect_vec();
        let named = unknowns.iter().flat_map(Ast::items).chain(&own).collect_vec();
        let (equations, variables) =
            self.varying(system, &named, |scope, variables| Ok((differences(scope)?, variables)))?;
        if named.is_empty() {
            let free = self.in_order(equations.iter().flat_map(Expr::free_symbols).copied());
            if free.is_empty() || free.len() > equations.len() {
                fail!("name the unknown, as in `solve({system}, x)`");
            }
            return Ok((equations, free));
        }
        // The entries of a vector are solved for as symbols of their own.
        let entries: Vec<Expr> = variables.iter().map(Value::list).flatten_ok().try_collect()?;
        let symbol = |entry: &Expr| entry.as_symbol().unwrap_or_else(|| Symbol::new(&entry.to_string()));
        let renamed = |equation: &Expr| match entries.iter().all(|entry| entry.as_symbol().is_some()) {
            true => Ok(equation.clone()),
            false => expr::rewrite(&compute::unrolled(equation, true)?, |part| {
                Ok(if entries.contains(&part) { symbol(&part).into() } else { part })
            }),
        };
        Ok((equations.iter().map(renamed).try_collect()?, entries.iter().map(symbol).collect()))
    }

    /// The equations and unknowns of `solve`, given its arguments.
    pub fn system(&mut self, arguments: &[Ast]) -> Result<(Vec<Expr>, Vec<Symbol>)> {
        Ok(self.everywhere(|scope| scope.equations(arguments))?.0)
    }

    /// The condition and the unknown of `solve`, if it is given an inequality.
    pub fn inequality(&mut self, arguments: &[Ast]) -> Result<Option<(Expr, Symbol)>> {
        let is_inequality = |ast: &Ast| ast.is_condition() && ast.as_equation().is_none();
        let Some((system, unknowns)) =
            arguments.split_first().filter(|(first, _)| first.items().iter().any(is_inequality))
        else {
            return Ok(None);
        };
        let named = unknowns.iter().flat_map(Ast::items).collect_vec();
        let lower = |scope: &mut Self, variables: Vec<Value>| {
            let parts = system.items().iter().map(|part| match part.is_condition() {
                true => scope.scalar(part),
                false => Err(Error::new("this is not an equation or an inequality").at(part.span)),
            });
            Ok((Expr::all(parts.collect::<Result<Vec<_>>>()?), variables))
        };
        let ((condition, variables), _) = self.everywhere(|scope| scope.varying(system, &named, lower))?;
        let symbols = variables.iter().flat_map(Value::free_symbols).chain(condition.free_symbols().iter().copied());
        match symbols.unique().collect_vec()[..] {
            [x] => Ok(Some((condition, x))),
            _ => Err(Error::new("`solve` takes an inequality in one unknown, with no other symbol").at(system.span)),
        }
    }

    /// `None` if algebra cannot find them all, and there is no symbol to keep intervals from trying.
    pub fn solved_exactly(&mut self, equations: &[Expr], unknowns: &[Symbol]) -> Result<Option<Value>> {
        match calculus::solve(equations, unknowns) {
            Ok(Solutions { points, notes, .. }) => {
                notes.into_iter().for_each(|note| self.remark(note));
                Ok(Some(calculus::as_value(points, unknowns.len())))
            }
            Err(_) if roots::is_searchable(equations, unknowns) => interrupt::check().map(|()| None),
            Err(error) => Err(error),
        }
    }

    /// All the solutions, or an error.
    pub(super) fn solve(&mut self, arguments: &[Ast]) -> Result<Value> {
        let (equations, unknowns) = self.system(arguments)?;
        if let Some(value) = self.solved_exactly(&equations, &unknowns)? {
            return Ok(value);
        }
        let found =
            roots::by_intervals(&equations, &unknowns, &vec![Interval::ENTIRE; unknowns.len()], roots::OPEN_WORK)?;
        if !found.is_complete() || found.period.is_some() {
            let hint = "on a line of its own, it shows a period or what is unsettled, and takes `over x = -10..10`";
            return Err(Error::new("`solve` cannot list every solution of this").hint(hint));
        }
        Ok(found.value(unknowns.len()))
    }

    /// What must be zero for an equation to hold. One without `=` is such already.
    fn differences(&mut self, equation: &Ast) -> Result<Vec<Expr>> {
        match equation.as_equation() {
            Some((left, right)) => {
                let sides = [&self.value(left)?, &self.value(right)?];
                Value::zip(&sides, |sides| Ok(&sides[0] - &sides[1])).at(equation.span)?.list()
            }
            None if equation.is_condition() => {
                let error = Error::new("within a formula, `solve` takes equations, each with one `=`");
                Err(error.hint("an inequality is solved on a line of its own").at(equation.span))
            }
            None => self.target(equation)?.list(),
        }
    }
}

//! `solve` inside an expression.

use itertools::Itertools;

use super::Scope;
use crate::calculus::{self, Solutions};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{self, Expr, Shape, Symbol, Value};
use crate::fail;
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

    /// What `solve` solves for, given its arguments.
    pub fn unknowns(&mut self, arguments: &[Ast]) -> Result<Vec<Symbol>> {
        Ok(self.equations(arguments)?.1)
    }

    /// The solutions as a vector, or for several unknowns as the rows of a matrix.
    pub(super) fn solve(&mut self, arguments: &[Ast]) -> Result<Value> {
        let ((equations, unknowns), _) = self.everywhere(|scope| scope.equations(arguments))?;
        let Solutions { points, notes, .. } = calculus::solve(&equations, &unknowns)?;
        notes.into_iter().for_each(|note| self.remark(note));
        let is_single = unknowns.len() == 1 || points.is_empty();
        let shape = if is_single { Shape::Vector(points.len()) } else { Shape::Matrix(points.len(), unknowns.len()) };
        Ok(Value::listed(shape, points.concat()))
    }

    /// What must be zero for an equation to hold. One without `=` is such already.
    fn differences(&mut self, equation: &Ast) -> Result<Vec<Expr>> {
        match equation.as_equation() {
            Some((left, right)) => {
                let sides = [&self.value(left)?, &self.value(right)?];
                Value::zip(&sides, |sides| Ok(&sides[0] - &sides[1])).at(equation.span)?.list()
            }
            None if equation.is_condition() => {
                Err(Error::new("`solve` takes equations, each with one `=`").at(equation.span))
            }
            None => self.target(equation)?.list(),
        }
    }
}

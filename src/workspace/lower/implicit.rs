//! Derivatives with `y` a function of `x`: of both sides of an equation, or along the curve that it gives.

use std::rc::Rc;

use itertools::Itertools;

use super::Scope;
use crate::calculus::Curve;
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{self, Expr, Function, Node, Symbol, Value};
use crate::fail;
use crate::syntax::Ast;
use crate::workspace::Definition;
use crate::workspace::arithmetic::{quoted, scalar};

/// The equations after `given`.
pub(super) struct Given {
    residuals: Vec<Expr>,
    /// The names that are differentiated by themselves, as the `y` of `diff(y, x)` is.
    named: Vec<Symbol>,
}

impl Scope<'_> {
    /// Has each `diff` from now on follow those of the `conditions` that are equations, and tells whether there are
    /// any. Unless `always`, that takes a `diff` in the `lines` of a bare name which is in one of them.
    pub fn differentiate_along(&mut self, conditions: &[Ast], lines: &[&Ast], always: bool) -> Result<bool> {
        let calls = lines.iter().flat_map(|line| line.walk()).filter_map(Ast::as_call);
        let targets = calls.filter(|(name, _)| *name == "diff").filter_map(|(_, arguments)| arguments.split_first());
        let is_other = |name: &&str, rest: &[Ast]| rest.first().is_some_and(|by| by.as_name() != Some(name));
        let names = targets.flat_map(|(target, rest)| {
            target.items().iter().filter_map(Ast::as_name).filter(move |name| is_other(name, rest))
        });
        let equations = conditions.iter().flat_map(conjuncts).filter_map(Ast::as_equation).collect_vec();
        let is_given = |name: &&str| equations.iter().any(|(a, b)| a.names().chain(b.names()).contains(name));
        // In a claim, an equation of a declared function is an assumption about that function.
        let is_declared = |name: &str| always && matches!(self.definition(name), Some(Definition::Unknown(_)));
        let names = names.filter(|name| is_declared(name) || !self.is_callable(name)).unique();
        let (names, absent): (Vec<_>, Vec<_>) = names.partition(is_given);
        let calls_function =
            equations.iter().any(|(a, b)| a.names().chain(b.names()).any(|name| self.definition(name).is_some()));
        if let Some(name) = absent.iter().find(|name| always && !calls_function && self.definition(name).is_none()) {
            fail!("`{name}` is not in the equation after `given`");
        }
        if names.is_empty() && !always || equations.is_empty() {
            return Ok(false);
        }
        names.iter().for_each(|name| self.free(name));
        let residual = |(left, right): (&Ast, &Ast)| Ok(self.scalar(left)? - self.scalar(right)?);
        let residuals = equations.into_iter().map(residual).collect::<Result<_>>()?;
        self.implicit = Some(Rc::new(Given { residuals, named: names.into_iter().map(Symbol::new).collect() }));
        Ok(true)
    }

    pub(super) fn derivative_along(&mut self, given: &Given, arguments: &[Ast]) -> Result<Value> {
        let (mut value, steps) = self.differentiation(arguments)?;
        let steps: Vec<_> = steps.iter().map(|(by, order)| scalar(by).map(|by| (by, *order))).try_collect()?;
        let is_independent = |symbol: Symbol| steps.iter().any(|(by, _)| by.depends_on(symbol));
        let symbols = given.residuals.iter().flat_map(Expr::free_symbols).copied().unique().collect_vec();
        if let Some((by, _)) = steps.iter().find(|(by, _)| !symbols.iter().any(|&symbol| by.depends_on(symbol))) {
            fail!("`{by}` is not in the equation after `given`");
        }
        let others = symbols.into_iter().filter(|&symbol| !is_independent(symbol)).collect_vec();
        let named = given.named.iter().copied().filter(|&symbol| others.contains(&symbol)).collect_vec();
        let dependents = match given.residuals.len() {
            count if named.len() == count => named,
            count if others.len() == count => others,
            1 if named.is_empty() => {
                let sides = Value::from(given.residuals[0].clone());
                Vec::from_iter(self.dependent(&sides, &steps[0].0)?)
            }
            _ => Vec::new(),
        };
        if dependents.is_empty() {
            let problem = format!("it is not clear which names depend on `{}`", steps[0].0);
            return Err(Error::new(problem).hint("give one equation for each, as in `diff([u, v], x) given ..., ...`"));
        }
        let curve = Curve::new(&given.residuals, &dependents);
        for (by, order) in &steps {
            value = value.map(|entry| curve.derivative(entry, by, *order)).at(arguments[0].span)?;
        }
        Ok(value)
    }

    /// `diff(left = right, x)`, where `rest` is the variable and perhaps its order.
    pub(super) fn implicit_derivative(&mut self, equation: &Ast, sides: [&Ast; 2], rest: &[Ast]) -> Result<Value> {
        let (sides, by) = self.implicit_sides(equation, sides, rest)?;
        let sides = self.differentiated(&sides, &[by])?;
        Ok(sides.at(0).with(Function::Equal, sides.at(1)).into())
    }

    /// The two sides, with a function in place of the name that depends on the variable; and that variable with its order.
    pub fn implicit_sides(&mut self, equation: &Ast, sides: [&Ast; 2], rest: &[Ast]) -> Result<(Value, (Expr, usize))> {
        let pair = Ast::new(crate::syntax::Node::List(sides.map(Ast::clone).into()), equation.span);
        let arguments = [&[pair], rest].concat();
        let (sides, steps) = self.around_point(|scope| scope.differentiation(&arguments))?;
        let ([(variable, order)], 2) = (&steps[..], sides.count()) else {
            fail!("differentiate an equation of numbers by one variable, as in `diff(x^2 + y^2 = 25, x)`")
        };
        let variable = scalar(variable)?;
        let sides = match self.dependent(&sides, &variable)? {
            Some(name) => {
                self.remark(format!(
                    "`{name}` is taken as a function of `{variable}`; `function {name}` says so for other statements"
                ));
                let function = Expr::unknown(name, vec![0], vec![variable.clone()]);
                sides.map(|side| Ok(side.replace(name, &function)))?
            }
            None => sides,
        };
        Ok((sides, (variable, *order)))
    }

    /// The symbol that the equation makes a function of `variable`, unless it has a declared function for that.
    fn dependent(&self, sides: &Value, variable: &Expr) -> Result<Option<Symbol>> {
        if expr::postorder(sides.formulas()).iter().any(|part| matches!(part.node(), Node::Unknown(_))) {
            return Ok(None);
        }
        let others = sides.free_symbols().into_iter().filter(|&symbol| !variable.depends_on(symbol)).collect_vec();
        let is_named = |name: &str| others.contains(&Symbol::new(name));
        match others[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ if variable.as_symbol() == Some(Symbol::new("x")) && is_named("y") && !is_named("z") => {
                Ok(Some(Symbol::new("y")))
            }
            _ => {
                let problem = format!("it is not clear which of {} depend on `{variable}`", quoted(&others));
                Err(Error::new(problem)
                    .hint(format!("declare those that do, as in `function {}({variable})`", others[0])))
            }
        }
    }
}

fn conjuncts(condition: &Ast) -> &[Ast] {
    match &condition.node {
        crate::syntax::Node::Logic(crate::syntax::Connective::And, parts) => parts,
        _ => condition.items(),
    }
}

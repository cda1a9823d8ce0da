//! The derivative of an equation: both sides differentiated, with `y` a function of `x`.

use itertools::Itertools;

use super::Scope;
use crate::diagnostic::{Error, Result};
use crate::expr::{self, Expr, Function, Node, Symbol, Value};
use crate::fail;
use crate::syntax::Ast;
use crate::workspace::arithmetic::{quoted, scalar};

impl Scope<'_> {
    /// `diff(left = right, x)`, where `rest` is the variable and perhaps its order.
    pub(super) fn implicit_derivative(&mut self, equation: &Ast, sides: [&Ast; 2], rest: &[Ast]) -> Result<Value> {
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
        let sides = self.differentiated(&sides, &[(variable, *order)])?;
        Ok(sides.at(0).with(Function::Equal, sides.at(1)).into())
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

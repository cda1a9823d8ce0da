//! `unroll` inside an expression.

use super::Scope;
use crate::diagnostic::{Locate, Result};
use crate::expr::{Expr, Substitution, Symbol, Value};
use crate::fail;
use crate::optimize::rule::{Plan, RuleChoice};
use crate::syntax::Ast;
use crate::workspace::arithmetic::compute;

impl Scope<'_> {
    /// The number of steps, if they are few enough to write out, and as a formula.
    pub fn steps_to_unroll(&mut self, ast: &Ast) -> Result<(Option<usize>, Expr)> {
        let steps = self.scalar(ast)?;
        let count = steps.is_constant().then(|| compute::count(&steps.clone().into())).transpose().at(ast.span)?;
        Ok((count.filter(|&count| count <= RuleChoice::MAX_UNROLLED), steps))
    }

    pub(super) fn unroll(&mut self, arguments: &[Ast]) -> Result<Value> {
        let Some(state) = arguments[0].as_name() else { fail!("name a state of the rule, as in `unroll(v, 4)`") };
        let (count, steps) = self.steps_to_unroll(&arguments[1])?;
        let rule = self.workspace.runs.rule_to_unroll()?;
        let unrolled = match count {
            Some(count) => rule.unroll(state, count)?,
            None => {
                let unrolled = rule.unroll_any(state)?;
                self.remark_on_conditions(&unrolled.conditions);
                unrolled.value
            }
        };
        // Its names mean what they mean in the rest of the statement, though a function `f` is no sequence `f[i]`.
        let mut meanings = Substitution::from_iter([(Plan::time(), steps)]);
        let is_own = |name: &Symbol| *name != Plan::time() && !self.is_callable(name.name());
        for name in unrolled.free_symbols().iter().copied().filter(is_own).collect::<Vec<_>>() {
            meanings.insert(name, self.value(&Ast::name(name.name(), arguments[0].span))?);
        }
        meanings.apply(&unrolled).map(Value::from)
    }
}

//! A second way to a value that failed: derivatives stay unknown functions until their point is known, and are then
//! taken as limits. So `2 diff(x^y, y) at (0, 2)` is 0, though its formula has `ln(0)` in it.

use itertools::Itertools;

use super::Scope;
use crate::calculus::limit;
use crate::diagnostic::{Locate, Result};
use crate::expr::{self, Expr, Node, Symbol, Unknown, Value};
use crate::fail;
use crate::syntax::Ast;

/// The formula behind each unknown function.
pub(super) type Hidden = Vec<(Symbol, Expr)>;

impl Scope<'_> {
    /// What `read` makes of the value, by the second way if the first fails.
    pub(super) fn read<T>(&mut self, ast: &Ast, read: impl Fn(&Value) -> Result<T>) -> Result<T> {
        read(&self.value(ast)?).at(ast.span).or_else(|error| {
            let lowered = std::mem::take(&mut self.lowered);
            self.hidden = Some(Hidden::new());
            let (value, hidden) = (self.value(ast), self.hidden.take().unwrap_or_default());
            self.lowered = lowered;
            if hidden.is_empty() {
                return Err(error);
            }
            let revealed =
                value.and_then(|value| value.map(|entry| expr::rewrite(entry, |part| revealed(part, &hidden))));
            revealed.and_then(|value| read(&value)).map_err(|_| error)
        })
    }

    /// What to differentiate in place of `original`: on the second way, an unknown function of its symbols.
    pub(super) fn disguised(&mut self, original: &Expr) -> Expr {
        let is_plain = |part: &&Expr| !matches!(part.node(), Node::Unknown(_) | Node::Element { .. } | Node::Fold(_));
        let Some(hidden) = self.hidden.as_mut().filter(|_| expr::postorder([original]).iter().all(is_plain)) else {
            return original.clone();
        };
        let name = Symbol::new(&format!("hidden {}", hidden.len()));
        hidden.push((name, original.clone()));
        let symbols = original.free_symbols();
        Expr::unknown(name, vec![0; symbols.len()], symbols.iter().copied().map(Expr::symbol).collect())
    }

    pub(super) fn is_disguise(&self, symbol: Symbol) -> bool {
        self.hidden.iter().flatten().any(|(name, _)| *name == symbol)
    }
}

fn revealed(part: Expr, hidden: &Hidden) -> Result<Expr> {
    let Node::Unknown(Unknown { name, orders, args }) = part.node() else { return Ok(part) };
    let Some((_, original)) = hidden.iter().find(|(hiding, _)| hiding == name) else { return Ok(part) };
    if !args.iter().all(Expr::is_constant) {
        fail!("a limit needs a point of numbers");
    }
    let variables = original.free_symbols().iter().copied().map(Expr::symbol);
    let by = variables.clone().zip(orders).flat_map(|(variable, &order)| std::iter::repeat_n(variable, order as usize));
    Ok(limit::derivative_at(original, &by.collect_vec(), &variables.zip(args.iter().cloned()).collect_vec())?.value)
}

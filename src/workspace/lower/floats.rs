//! Arithmetic on floating-point numbers rounds at each operation as it is lowered, so `(1 - cos(a))/a^2` would cancel.
//! Such a value is worked out again as one formula in those numbers, just as `f(a)` is.

use rustc_hash::FxHashMap;

use super::Scope;
use super::bindings::{Bindings, evaluated};
use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::expr::{Entries, Expr, Shape, Symbol, Value, read};
use crate::syntax::{Ast, Node};
use crate::workspace::arithmetic::{compute, scalar};

/// The values that a stretch of arithmetic works on, by the address of each one's tree.
pub(super) type Operands = FxHashMap<*const Ast, Value>;

impl Scope<'_> {
    /// The value that `lower` gives the tree, without the rounding of its parts if it is arithmetic on floats.
    pub(super) fn rounded_once(&mut self, ast: &Ast, lower: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        if !self.is_arithmetic(ast) {
            let around = self.operands.take();
            let value = lower(self);
            self.operands = around;
            self.operands.iter_mut().zip(&value).for_each(|(all, value)| drop(all.insert(ast, value.clone())));
            return value;
        } else if self.operands.is_some() {
            return lower(self);
        }
        self.operands = Some(Operands::default());
        let (value, operands) = (lower(self), self.operands.take().unwrap_or_default());
        value.map(|value| as_one_formula(ast, &operands, &value).unwrap_or(value))
    }

    fn is_arithmetic(&self, ast: &Ast) -> bool {
        match &ast.node {
            Node::Sum(_) | Node::Product(_) | Node::Power(..) | Node::Negate(_) => true,
            Node::Call { name, primes: 0, arguments } => {
                arguments.len() == 1 && read::is_elementary(name) && self.definition(name).is_none()
            }
            _ => false,
        }
    }
}

fn as_one_formula(ast: &Ast, operands: &Operands, rounded: &Value) -> Option<Value> {
    let is_float = |entry: &Expr| entry.is_constant() && !entry.is_exact() && !entry.has_fold();
    let Entries::Listed(entries) = rounded.entries() else { return None };
    let is_entrywise = |operand: &Value| {
        operand.shape() == Shape::Scalar
            || matches!(rounded.shape(), shape @ Shape::Vector(_) if shape == operand.shape())
    };
    let has_a_function = || ast.walk().any(|part| matches!(part.node, Node::Call { .. } | Node::Power(..)));
    if entries.len() > Value::SHORT || !entries.iter().any(is_float) || !has_a_function() {
        return None;
    }
    operands.values().all(|operand| is_entrywise(operand) && compute::is_constant(operand)).then_some(())?;
    let entry = |position: usize| {
        let mut floats = Bindings::new();
        let formula = formula_at(ast, operands, position, &mut floats)?;
        scalar(&evaluated(&formula.into(), &floats, &floats.iter().cloned().collect()).ok()?).ok()
    };
    Some(Value::listed(rounded.shape(), (0..entries.len()).map(entry).collect::<Option<_>>()?))
}

/// One entry of the arithmetic, with a symbol for each distinct float.
fn formula_at(ast: &Ast, operands: &Operands, position: usize, floats: &mut Bindings) -> Option<Expr> {
    let Some(operand) = operands.get(&std::ptr::from_ref(ast)).map(|value| value.at(position)) else {
        let parts = ast.children().into_iter().map(|part| deeper(|| formula_at(part, operands, position, floats)));
        let parts = parts.collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty())?;
        return read::operation(&ast.node, &parts).ok();
    };
    if operand.is_exact() || operand.as_number().is_none() {
        return Some(operand);
    }
    let known = floats.iter().position(|(_, float)| float.as_scalar() == Some(&operand)).unwrap_or_else(|| {
        floats.push((Symbol::new(&format!("float {}", floats.len())), operand.into()));
        floats.len() - 1
    });
    Some(floats[known].0.into())
}

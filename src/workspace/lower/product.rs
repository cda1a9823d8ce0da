//! Products, powers and primes, whose meaning depends on the shapes of their operands.

use itertools::Itertools;

use super::Scope;
use super::derive::check_prime;
use super::node::elementwise;
use super::shapes::{declaration_hint, is_square};
use crate::diagnostic::{Error, ErrorKind, Locate, Result};
use crate::expr::{Expr, Shape, Value};
use crate::syntax::{Ast, Node, Operator};
use crate::workspace::arithmetic::compute::is_constant;
use crate::workspace::arithmetic::{linear, square};

impl Scope<'_> {
    pub(super) fn product(&mut self, node: &Node, factors: &[(Operator, Ast)]) -> Result<Value> {
        if let Some(position) = self.position_of_solve(factors) {
            return self.product_with_solve(factors, position);
        }
        let values = self.values(factors.iter().map(|(_, factor)| factor))?;
        for (((_, name), (operator, next)), value) in factors.iter().tuple_windows().zip(&values) {
            if *operator != Operator::Over {
                self.remark_on_false_call(name, value, next);
            }
        }
        factors.iter().try_for_each(|(_, factor)| self.refuse_concentration(factor))?;
        let vectors = values.iter().positions(|value| matches!(value.shape(), Shape::Vector(2..))).collect_vec();
        let is_plain = values.iter().all(|value| matches!(value.shape(), Shape::Scalar | Shape::Vector(_)));
        if let [first, .., last] = vectors[..]
            && is_plain
            && factors[first + 1..=last].iter().any(|(operator, _)| *operator == Operator::Dot)
        {
            let hint = "write `dot(u, v)` for the inner product, or `u*v` to multiply entry by entry";
            return Err(Error::new("between two vectors, `·` and `×` are ambiguous").hint(hint));
        }
        if is_plain {
            return elementwise(node, &values);
        }
        // The scalars go last, so that `1/2 x'*A*x` keeps its half outside.
        let (scalars, others): (Vec<_>, Vec<_>) =
            factors.iter().zip(&values).partition(|(_, value)| value.shape() == Shape::Scalar);
        others.into_iter().chain(scalars).try_fold(Expr::one().into(), |left, ((operator, factor), right)| {
            linear::operate(&left, *operator, right).at(factors[0].1.span.to(factor.span))
        })
    }

    /// `v(2)` and `y(2)` are products, but after a vector or a symbolic constant they are seldom meant as such.
    fn remark_on_false_call(&mut self, factor: &Ast, value: &Value, next: &Ast) {
        let next = if let Node::Power(base, _) = &next.node { base } else { next };
        let Some(name) = factor.as_name().filter(|_| factor.span.end == next.span.start) else { return };
        let number = match &next.node {
            Node::Number(number) => number.clone(),
            Node::Tuple(items) => items.iter().join(", "),
            _ => return,
        };
        let meant = match value.as_scalar() {
            Some(formula)
                if formula.as_symbol().is_some_and(|symbol| self.frame.parameters.contains(symbol))
                    && number.parse::<u16>().is_ok() =>
            {
                format!("an entry of a vector parameter is `{name}[{number}]`")
            }
            Some(formula) if formula.is_constant() || formula.as_symbol().is_some() => return,
            None if is_constant(value) || next.items().len() == 1 => format!("an entry is `{name}[{number}]`"),
            _ => format!("its value there is `{name} at {next}`"),
        };
        self.remark(format!("`{name}({number})` is a product, as `{name}` is not a function; {meant}"));
    }

    /// Where a rule multiplies by an inverse, which it need not form.
    fn position_of_solve(&self, factors: &[(Operator, Ast)]) -> Option<usize> {
        let is_inverse = |ast: &Ast| matches!(ast.as_call(), Some(("inv", [_])));
        let is_solve = |pair: &[(Operator, Ast)]| {
            is_inverse(&pair[0].1) && pair.iter().all(|(op, _)| matches!(op, Operator::Times | Operator::Dot))
        };
        self.hook.and_then(|_| factors.windows(2).position(is_solve))
    }

    fn product_with_solve(&mut self, factors: &[(Operator, Ast)], position: usize) -> Result<Value> {
        let (before, inverse, after) = (&factors[..position], &factors[position].1, &factors[position + 1..]);
        let operands = self.values([inverse.children()[0], &after[0].1])?;
        let solved = match self.hook.and_then(|hook| hook("solve", &operands)) {
            Some(solved) => solved?,
            None => linear::multiply(&square::inverse(&operands[0])?, &operands[1])?,
        };
        let mut apply = |start: Value, factors: &[(Operator, Ast)]| {
            factors
                .iter()
                .try_fold(start, |left, (operator, right)| linear::operate(&left, *operator, &self.value(right)?))
        };
        let left = apply(Expr::one().into(), before)?;
        apply(linear::multiply(&left, &solved)?, &after[1..])
    }

    pub(super) fn power(&mut self, node: &Node, base: &Ast, exponent: &Ast) -> Result<Value> {
        let value = self.value(base)?;
        if exponent.as_name() == Some("T") && self.is_undefined("T") && !self.is_column_in_any_case("T") {
            // `(1 + r)^T` can only be a power.
            let is_number = |scalar: &Expr| !scalar.is_one() && scalar.terms().iter().any(Expr::is_constant);
            match value.as_scalar() {
                None => return linear::transpose(&value),
                Some(scalar) if is_number(scalar) => {}
                Some(_) => {
                    let name = self.shapeless_in(base).or(base.names().next()).unwrap_or("x");
                    let hint = format!("write `^(T)` for a power; to transpose `{name}`, {}", declaration_hint(name));
                    return Err(Error::new(format!(
                        "`^T` can be read two ways, since the size of `{name}` is not known"
                    ))
                    .hint(hint)
                    .of_kind(ErrorKind::UnknownSize));
                }
            }
        }
        let operands = [value, self.value(exponent)?];
        if !operands.iter().any(is_square) {
            return elementwise(node, &operands);
        }
        let Some(times) = operands[1].as_scalar().and_then(Expr::as_integer) else {
            let hint = "write `.^` to work entry by entry";
            return Err(
                Error::new("with a square matrix, `^` is the matrix power, and needs a whole exponent").hint(hint)
            );
        };
        if times > 1 {
            self.remark("`^` of a square matrix is the matrix power; `.^` works entry by entry");
        }
        square::power(&operands[0], times)
    }

    pub(super) fn prime(&mut self, inner: &Ast) -> Result<Value> {
        let (mut primed, mut primes) = (inner, 1);
        while let Node::Prime(inner) = &primed.node {
            (primed, primes) = (inner, primes + 1);
        }
        if self.names_function(primed) {
            let (value, signature) = self.around_point(|scope| scope.mapping(primed))?;
            self.imply(&signature);
            check_prime(&primed.to_string(), &signature)?;
            return self.differentiated(&value, &[(signature.coordinate(0), primes)]);
        }
        let value = self.value(inner)?;
        if value.shape() == Shape::Scalar {
            let mut hint = format!(
                "for a derivative, write `diff({inner}, {})`",
                if inner.as_name() == Some("x") { "t" } else { "x" }
            );
            if let Some(name) = self.shapeless_in(inner).or(inner.as_name()) {
                hint += &format!("; to transpose `{name}`, {}", declaration_hint(name));
            }
            return Err(Error::new("a scalar cannot take a prime").hint(hint).of_kind(ErrorKind::UnknownSize));
        }
        linear::transpose(&value)
    }
}

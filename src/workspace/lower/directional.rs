//! `directional` and `laplacian`, which are made of the gradient and of second derivatives.

use super::Scope;
use crate::calculus;
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Expr, FoldKind, Shape, Signature, Value};
use crate::syntax::Ast;
use crate::workspace::arithmetic::{linear, quoted, scalar, vector};

impl Scope<'_> {
    /// `directional(f, direction)`, perhaps with the variables last.
    pub(super) fn directional(&mut self, arguments: &[Ast]) -> Result<Value> {
        let (direction, span) = (self.value(&arguments[1])?, arguments[1].span);
        let operand = [&arguments[..1], &arguments[2..]].concat();
        let (value, signature) = self.around_point(|scope| scope.operand(&operand))?;
        let flat = Shape::Vector(signature.dimension());
        if direction.count() != flat.count() {
            let names = quoted(signature.parameters.iter().map(|parameter| parameter.name));
            let problem = format!("the direction must have one entry for each variable ({names})");
            let hint =
                format!("to name the variables, write `directional({}, {}, [x, y])`", arguments[0], arguments[1]);
            return Err(Error::new(problem).hint(hint).at(span));
        }
        let direction = direction.with_shape(flat);
        let length = calculus::simplify(&linear::norm(&direction)?)?;
        if length.is_zero() {
            return Err(Error::new("a vector of zeros has no direction").at(span));
        }
        let gradient = self.gradient(&scalar(&value).at(arguments[0].span)?.into(), &signature)?;
        Ok(calculus::tidy(&(linear::dot(&gradient.with_shape(flat), &direction)? / length)).into())
    }

    pub(super) fn laplacian(&mut self, value: &Value, signature: &Signature) -> Result<Value> {
        if signature.dimension() > Value::SHORT {
            let diagonal = vector::diagonal(&self.hessian(value, signature)?)?;
            return linear::total(FoldKind::Sum, &diagonal).map(Value::from);
        }
        let second = |k| self.differentiated(value, &[(signature.coordinate(k), 2)]);
        let seconds = (0..signature.dimension()).map(second).collect::<Result<Vec<_>>>()?;
        Value::zip(&seconds.iter().collect::<Vec<_>>(), |terms| calculus::simplify(&Expr::sum(terms.to_vec())))
    }
}

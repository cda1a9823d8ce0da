//! `directional` and `laplacian`, which are made of the gradient and of second derivatives.

use super::Scope;
use crate::calculus;
use crate::calculus::limit::{self, Derivative};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Expr, FoldKind, Shape, Signature, Substitution, Symbol, Value};
use crate::syntax::Ast;
use crate::workspace::arithmetic::{compute, linear, quoted, scalar, vector};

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
        let function = scalar(&value).at(arguments[0].span)?;
        Ok(calculus::tidy(&(self.slope(&function, &signature, &direction)? / length)).into())
    }

    /// The gradient gives it only where the function is differentiable. At a given point it is taken along the line itself.
    fn slope(&mut self, function: &Expr, signature: &Signature, direction: &Value) -> Result<Expr> {
        let by_gradient = |scope: &mut Self| {
            linear::dot(&scope.gradient(&function.clone().into(), signature)?.with_shape(direction.shape()), direction)
        };
        let t = Symbol::new("the distance");
        let Some(line) = self.along_the_line(function, signature, direction, t) else { return by_gradient(self) };
        let (_, derivatives) = self.everywhere(by_gradient)?;
        self.frame.derivatives.absorb(derivatives);
        match limit::derivative_at(&line, &[t.into()], &[(t.into(), Expr::zero())])? {
            Derivative { kink: false, value } => Ok(value),
            _ => Err(Error::new(
                "there is no derivative in this direction here: the function has a kink or a jump along it",
            )),
        }
    }

    /// The function at `t` times the direction from the point, if that is known and the function is short.
    fn along_the_line(&self, function: &Expr, signature: &Signature, direction: &Value, t: Symbol) -> Option<Expr> {
        let is_sure = self.frame.point.is_known() && !self.frame.is_guarded && !self.frame.point.is_guarded();
        (is_sure && direction.count() <= Value::SHORT).then_some(())?;
        let moved =
            (0..direction.count()).map(|k| (signature.coordinate(k), signature.coordinate(k) + direction.at(k) * t));
        let line = Substitution::of_coordinates(&moved.collect::<Vec<_>>())
            .ok()?
            .apply(&compute::unrolled(function, true).ok()?);
        let line = self.frame.point.apply(&line.ok()?.into()).ok()?.at(0);
        (!line.has_fold() && line.free_symbols().iter().all(|&symbol| symbol == t)).then_some(line)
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

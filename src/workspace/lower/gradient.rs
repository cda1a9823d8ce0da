//! `grad f` and `hess f` at a point of numbers: exact if the function is small, and otherwise without their formulas.

use itertools::Itertools;

use super::Scope;
use super::bindings::{Bindings, flat, parts};
use crate::calculus::limit;
use crate::diagnostic::{Locate, Result, interrupt};
use crate::expr::{self, Expr, Node, Shape, Value};
use crate::fail;
use crate::optimize::{Compiled, Objective};
use crate::syntax::Ast;
use crate::workspace::arithmetic::compute::{self, is_constant};

/// Formulas are used while the entries wanted, times the parts of the function, are no more than this.
const MOST_EXACT_WORK: u64 = 3000;

const MOST_SEARCHED_FOR_KINKS: usize = 2000;

impl Scope<'_> {
    /// The value of `body at point`, if that is a gradient or Hessian with no symbol left in it.
    pub(super) fn gradient_or_hessian_at(&mut self, body: &Ast, place: &Value, point: &Ast) -> Result<Option<Value>> {
        let Some((operator @ ("grad" | "hess"), arguments)) = body.as_call() else { return Ok(None) };
        if self.definition(operator).is_some() || self.hook.is_some() || !is_constant(place) {
            return Ok(None);
        }
        let implied = self.frame.implied.clone();
        let ((value, signature), inner) = self.everywhere(|scope| scope.operand(arguments)).at(body.span)?;
        self.frame.implied = implied;
        let Some(function) = value.as_scalar().filter(|f| f.free_symbols().iter().all(|&s| signature.contains(s)))
        else {
            return Ok(None);
        };
        let (bindings, n) = (parts(&signature, place).at(point.span)?, signature.dimension());
        let shape = if operator == "grad" { Shape::Vector(n) } else { Shape::Matrix(n, n) };
        compute::check_entries(shape)?;
        let written =
            Some(compute::unrolled(function, true)?).filter(|written| n <= Value::SHORT && !written.has_fold());
        // A sum of logarithms or sigmoids, written out exactly, says less than its digits.
        let has_calls = |written| expr::postorder([written]).iter().any(|part| matches!(part.node(), Node::Call(..)));
        let is_long = |written: &Expr| written.tree_size().saturating_mul(shape.count() as u64) > MOST_EXACT_WORK;
        // Only formulas can tell a true kink from one that is smoothed over, as in `abs(x)^2`.
        let coordinates = || (0..n).map(|k| (signature.coordinate(k), place.at(k))).collect_vec();
        let prefers_digits =
            |written| function.has_fold() && has_calls(written) && !limit::is_kink(written, &coordinates());
        if written.as_ref().is_none_or(|written| is_long(written) || prefers_digits(written)) {
            let numbers =
                self.compiled_derivatives(&Compiled::new(function, &signature)?, &compute::numbers(place)?, shape)?;
            if !numbers.iter().any(|entry| entry.is_nan()) {
                return Ok(Some(Value::floats(if operator == "grad" { signature.shape() } else { shape }, numbers)));
            }
        }
        let Some(written) = written else { fail!("`{body}` has no value at this point") };
        if inner.need_point {
            return Ok(None);
        }
        let derive = if operator == "grad" { Self::gradient } else { Self::hessian };
        let point = self.frame.point.inner(&bindings)?;
        let (formula, derivatives) = self.with_point(point, |scope| derive(scope, &written.into(), &signature))?;
        self.substituted(&formula, derivatives, bindings).map(Some)
    }

    /// A first or second derivative without its formula, if it is finite. The point gives every symbol a value.
    pub(super) fn numeric_derivative(
        &mut self,
        function: &Expr,
        by: &[Expr],
        point: &Bindings,
    ) -> Result<Option<Expr>> {
        let (signature, x) = flat(point)?;
        let n = signature.dimension();
        let position = |variable: &Expr| (0..n).position(|k| signature.coordinate(k) == *variable);
        let (shape, k) = match by.iter().map(position).collect_vec()[..] {
            [Some(i)] => (Shape::Vector(n), i),
            [Some(i), Some(j)] => (Shape::Matrix(n, n), i * n + j),
            _ => return Ok(None),
        };
        let entry = self.compiled_derivatives(&Compiled::new(function, &signature)?, &x, shape)?[k];
        Ok(entry.is_finite().then(|| Expr::float(entry)))
    }

    fn compiled_derivatives(&mut self, objective: &Compiled, x: &[f64], shape: Shape) -> Result<Vec<f64>> {
        let mut gradient = vec![0.0; x.len()];
        let value = objective.gradient(x, &mut gradient);
        interrupt::check()?;
        if value.is_nan() {
            fail!("{}", objective.fault(x).unwrap_or_else(|| "the function has no value at this point".into()));
        }
        if x.len() <= MOST_SEARCHED_FOR_KINKS && objective.is_on_a_kink(x) {
            self.remark_on_kink();
        }
        if matches!(shape, Shape::Vector(_)) { Ok(gradient) } else { dense_hessian(objective, x) }
    }
}

fn dense_hessian(objective: &Compiled, x: &[f64]) -> Result<Vec<f64>> {
    if let Some(hessian) = objective.hessian(x) {
        return Ok(hessian.into_dense().data.into());
    }
    // Too slow for an optimizer's every step, but here it was asked for.
    let n = x.len();
    let mut entries = vec![0.0; n * n];
    for (k, row) in entries.chunks_mut(n).enumerate() {
        interrupt::check()?;
        objective.hessian_times(x, &(0..n).map(|j| f64::from(j == k)).collect_vec(), row);
    }
    Ok(entries)
}

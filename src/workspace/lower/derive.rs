//! Derivatives inside an expression: `diff`, primes, `grad`, `hess`, `jacobian` and `taylor`.

use std::collections::hash_map::Entry;

use itertools::Itertools;

use super::Scope;
use crate::calculus;
use crate::diagnostic::{Error, Result};
use crate::expr::{self, Domain, Entries, Expr, FoldKind, Shape, Signature, Symbol, Value};
use crate::syntax::Ast;
use crate::workspace::arithmetic::compute::is_constant;
use crate::workspace::arithmetic::{quoted, scalar, vector};
use crate::{fail, past_limit};

/// The most rows of a Jacobian by a long vector, where they are not one formula in their index.
const MAX_JACOBIAN_ROWS: usize = 200;

/// A formula, each variable with its order, and whether the result is tidied.
pub(super) type Key = (Expr, Vec<(Expr, usize)>, bool);

pub(super) fn check_prime(name: &str, signature: &Signature) -> Result<()> {
    match signature.dimension() {
        0 => fail!("`{name}` has no variable to differentiate by"),
        1 => Ok(()),
        count => {
            let error = Error::new(format!("a prime needs a function of one variable, and `{name}` has {count}"));
            let first = signature.parameters[0].name;
            Err(error.hint(format!("write `grad {name}`, `hess {name}` or `diff({name}, {first})`")))
        }
    }
}

/// As a formula, an equation is 1 or 0, and its derivative would be 0.
fn refuse_equation(target: &Ast) -> Result<()> {
    let Some((left, right)) = target.items().iter().find_map(Ast::as_equation) else { return Ok(()) };
    let hint = format!("write `{left} - ({right})`, or differentiate both sides with a plain `diff`");
    Err(Error::new("this takes a formula, not an equation").hint(hint).at(target.span))
}

fn data_has_no_derivative() -> Error {
    let hint = "fit a formula to the column, then differentiate that; for a differential equation, fit its solution";
    Error::new("a column of data has no derivative").hint(hint)
}

impl Scope<'_> {
    /// The arguments of `diff`: what to differentiate, and each variable with its order.
    pub fn differentiation(&mut self, arguments: &[Ast]) -> Result<(Value, Vec<(Value, usize)>)> {
        let [target, rest @ ..] = arguments else { fail!("write a derivative as `diff(EXPR, x)`") };
        refuse_equation(target)?;
        if rest.is_empty() {
            let (value, signature) = self.mapping(target)?;
            self.imply(&signature);
            let [only] = signature.parameters.as_slice() else { fail!("name the variable, as in `diff({target}, x)`") };
            return Ok((value, vec![(only.variable(), 1)]));
        }
        let (variables, orders): (Vec<_>, Vec<_>) = self.variables_and_orders(target, rest).into_iter().unzip();

        let orders: Vec<usize> =
            orders.into_iter().map(|ast| ast.map_or(Ok(1), |ast| self.count(ast))).try_collect()?;
        self.varying(target, &variables, |scope, variables| {
            Ok((scope.target(target)?, variables.into_iter().zip(orders).collect()))
        })
    }

    pub(super) fn diff(&mut self, arguments: &[Ast]) -> Result<Value> {
        if let [equation, rest @ ..] = arguments
            && let Some((left, right)) = equation.as_equation()
        {
            return self.implicit_derivative(equation, [left, right], rest);
        }
        if let Some(given) = self.implicit.clone() {
            return self.derivative_along(&given, arguments);
        }
        let (mut value, steps) = self.around_point(|scope| scope.differentiation(arguments))?;
        if let Some(cell) = value.as_scalar().filter(|cell| self.varies_by_row(cell))
            && let Some((variable, _)) = steps.first()
            && (self.varies_by_row(&variable.at(0)) || cell.as_symbol().is_some())
            && !variable.free_symbols().into_iter().any(|symbol| cell.depends_on(symbol))
        {
            return Err(data_has_no_derivative());
        }
        let groups = steps.chunk_by(|a, b| a.0.shape() == Shape::Scalar && b.0.shape() == Shape::Scalar).collect_vec();
        let Some((last, earlier)) = groups.split_last() else { return Ok(value) };
        for group in earlier {
            value = self.around_point(|scope| Ok((scope.by_group(&value, group)?, ())))?.0;
        }
        self.by_group(&value, last)
    }

    /// By several scalars, or by one vector.
    fn by_group(&mut self, value: &Value, group: &[(Value, usize)]) -> Result<Value> {
        match group {
            [(variable, order)] if variable.shape() != Shape::Scalar => self.by_vector(value, variable, *order),
            _ => self
                .differentiated(value, &group.iter().map(|(variable, order)| (variable.at(0), *order)).collect_vec()),
        }
    }

    fn by_vector(&mut self, value: &Value, variable: &Value, order: usize) -> Result<Value> {
        if !(1..=2).contains(&order) {
            fail!("there is no derivative of order {order} by {}", variable.shape());
        }
        let parameter = expr::Parameter::new(variable.free_symbols()[0], variable.shape());
        let derive = match (order, value.shape()) {
            (1, Shape::Scalar) => Self::gradient,
            (1, _) => Self::jacobian,
            _ => Self::hessian,
        };
        derive(self, value, &Signature { parameters: vec![parameter] })
    }

    pub(super) fn differentiated(&mut self, value: &Value, by: &[(Expr, usize)]) -> Result<Value> {
        let variables = by.iter().flat_map(|(variable, _)| variable.free_symbols()).copied().collect_vec();
        let in_turn = || by.iter().flat_map(|(variable, order)| std::iter::repeat_n(variable.clone(), *order));
        if let Some(differentiate) = &self.differentiator {
            return value
                .map(|function| in_turn().try_fold(function.clone(), |formula, by| differentiate(&formula, &by)));
        }
        // Without tidying between them, many derivatives in a row swell.
        let tidies = self.tidies || in_turn().nth(2).is_some();
        value.map_avoiding(
            |symbol| variables.contains(&symbol),
            |function| {
                let mut formula = match self.differentiated.entry((function.clone(), by.to_vec(), tidies)) {
                    Entry::Occupied(known) => known.get().clone(),
                    Entry::Vacant(new) if tidies => new.insert(calculus::diff(function, by)?).clone(),
                    Entry::Vacant(new) => new
                        .insert(
                            in_turn().try_fold(function.clone(), |formula, by| calculus::derivative(&formula, &by))?,
                        )
                        .clone(),
                };
                self.resolve(function, &variables, std::slice::from_mut(&mut formula), &|_| in_turn().collect())?;
                Ok(formula)
            },
        )
    }

    /// `grad`, `hess` or `jacobian`, by its `operator`.
    pub(super) fn derive(
        &mut self,
        arguments: &[Ast],
        operator: fn(&mut Self, &Value, &Signature) -> Result<Value>,
    ) -> Result<Value> {
        let (value, signature) = self.around_point(|scope| scope.operand(arguments))?;
        operator(self, &value, &signature)
    }

    /// The arguments of `grad`, `hess` or `jacobian`: what to differentiate, and its variables.
    pub fn operand(&mut self, arguments: &[Ast]) -> Result<(Value, Signature)> {
        arguments.iter().take(1).try_for_each(refuse_equation)?;
        let (value, mut signature) = match arguments {
            [target] => self.mapping(target)?,
            [target, variables] => self.varying(target, &variables.items().iter().collect_vec(), |scope, values| {
                let parameter = |value: &Value| match (value.free_symbols().as_slice(), value.shape()) {
                    (&[name], shape) if value.formulas().iter().all(|entry| entry.as_symbol().is_some()) => {
                        Ok(expr::Parameter::new(name, shape))
                    }
                    _ => Err(Error::new("name whole variables here, such as `[x, y]`").at(variables.span)),
                };
                Ok((scope.target(target)?, Signature { parameters: values.iter().map(parameter).try_collect()? }))
            })?,
            _ => fail!("name one function or expression, as in `grad(f)`; for a point, write `grad f at (1, 2)`"),
        };
        let names_function = arguments[0].walk().any(|ast| self.names_function(ast));
        if arguments.len() == 1 && !names_function {
            if signature.parameters.iter().any(|parameter| self.frame.parameters.contains(parameter.name)) {
                signature = self.frame.parameters.clone();
            } else if signature.parameters.len() > 1 {
                self.remark(format!(
                    "the variables are {}, in this order",
                    quoted(signature.parameters.iter().map(|p| p.name))
                ));
            }
        }
        if signature.parameters.is_empty() {
            fail!("`{}` has no variable to differentiate by", arguments[0]);
        }
        self.imply(&signature);
        Ok((value, signature))
    }

    pub(super) fn gradient(&mut self, value: &Value, signature: &Signature) -> Result<Value> {
        if value.count() > Value::SHORT {
            let hint =
                "if a scalar was meant, an index may be missing; for the derivatives of each entry, use `jacobian`";
            return Err(Error::new(format!("`grad` takes a scalar, but this is {}", value.shape())).hint(hint));
        }
        if value.shape() != Shape::Scalar {
            return self.jacobian(value, signature);
        }
        let function = value.at(0);
        let by = |k| vec![signature.coordinate(k)];
        if let Some(redone) = self.redone(std::slice::from_ref(&function), signature.shape(), &by) {
            return redone;
        }
        let gradient = calculus::shaped_gradient(&function, signature)?;
        self.resolve_rows(&[function], signature, gradient, &by)
    }

    pub(super) fn hessian(&mut self, value: &Value, signature: &Signature) -> Result<Value> {
        let (function, n) = (scalar(value)?, signature.dimension());
        let by = |k| vec![signature.coordinate(k / n), signature.coordinate(k % n)];
        if let Some(redone) = self.redone(std::slice::from_ref(&function), Shape::Matrix(n, n), &by) {
            return redone;
        }
        let hessian = calculus::hessian(&function, signature)?;
        self.resolve_rows(&[function], signature, hessian, &by)
    }

    pub(super) fn jacobian(&mut self, value: &Value, signature: &Signature) -> Result<Value> {
        if matches!(value.shape(), Shape::Matrix(..)) {
            fail!("a Jacobian is of a vector, not of {}", value.shape());
        }
        if value.count() > Value::SHORT && signature.parameters.iter().any(|p| p.count() > Value::SHORT) {
            if matches!(value.entries(), Entries::Formula { .. }) {
                return self.general_jacobian(value, signature);
            }
            if value.count() > MAX_JACOBIAN_ROWS && !is_constant(value) {
                past_limit!("a Jacobian by a long vector is past the limit of {MAX_JACOBIAN_ROWS} rows written out");
            }
        }
        let functions = value.list()?;
        let by = |k| vec![signature.coordinate(k)];
        if let Some(redone) = self.redone(&functions, Shape::Matrix(functions.len(), signature.dimension()), &by) {
            return redone;
        }
        let jacobian = calculus::jacobian(&functions, signature)?;
        self.resolve_rows(&functions, signature, jacobian, &by)
    }

    /// One formula for all the rows, so that their number costs nothing.
    fn general_jacobian(&mut self, value: &Value, signature: &Signature) -> Result<Value> {
        let row = Symbol::fresh("k", |symbol| signature.contains(symbol) || value.depends_on(symbol));
        let function = value.entry(&[row.into()]);
        let gradient = calculus::gradient(&function, signature)?;
        let column = Symbol::fresh("l", |symbol| symbol == row || gradient.depends_on(symbol));
        let shape = Shape::Matrix(value.count(), signature.dimension());
        let jacobian = Value::formula(shape, vec![row, column], gradient.entry(&[column.into()]));
        // Their sum has a value just where every row has one.
        let all = Expr::fold(FoldKind::Sum, row, Domain::up_to(value.count()), function);
        self.resolve_rows(&[all], signature, jacobian, &|k| vec![signature.coordinate(k)])
    }

    /// The derivatives of the `functions` by the differentiator that stands in, if one does and they are few.
    fn redone(&self, functions: &[Expr], shape: Shape, by: &dyn Fn(usize) -> Vec<Expr>) -> Option<Result<Value>> {
        let differentiate = self.differentiator.as_ref().filter(|_| shape.count() <= Value::SHORT)?;
        let entries = functions.iter().cartesian_product(0..shape.count() / functions.len().max(1));
        let entry = |(function, k): (&Expr, usize)| {
            by(k).iter().try_fold(function.clone(), |formula, by| differentiate(&formula, by))
        };
        Some(entries.map(entry).try_collect().map(|entries| Value::listed(shape, entries)))
    }

    /// Resolves `derivatives`, which has the same number of entries for each of the `functions`.
    fn resolve_rows(
        &mut self,
        functions: &[Expr],
        signature: &Signature,
        derivatives: Value,
        by: &dyn Fn(usize) -> Vec<Expr>,
    ) -> Result<Value> {
        let variables = signature.parameters.iter().map(|parameter| parameter.name).collect_vec();
        let is_listed = matches!(derivatives.entries(), Entries::Listed(_));
        let mut formulas = if is_listed { derivatives.formulas().to_vec() } else { Vec::new() };
        let width = formulas.len() / functions.len().max(1);
        for (row, function) in functions.iter().enumerate() {
            self.resolve(function, &variables, &mut formulas[row * width..][..width], by)?;
        }
        Ok(if is_listed { Value::listed(derivatives.shape(), formulas) } else { derivatives })
    }

    /// `taylor(EXPR, x, x0, order)` or `taylor(f, point, order)`.
    pub(super) fn taylor(&mut self, arguments: &[Ast]) -> Result<Value> {
        let [target, variables @ .., centre, order] = arguments else { fail!("write `taylor(EXPR, x, x0, order)`") };
        refuse_equation(target)?;
        let (point, order) = (self.value(centre)?, self.count(order)?);
        let ((value, variables), _) = self.everywhere(|scope| {
            Ok(match variables {
                [named] => scope.varying(target, &named.items().iter().collect_vec(), |scope, variables| {
                    Ok((scope.target(target)?, vector::joined(&variables)?.list()?))
                })?,
                _ => {
                    let (value, signature) = scope.mapping(target)?;
                    scope.imply(&signature);
                    let variables = signature.parameters.iter().map(|parameter| parameter.variable()).collect_vec();
                    (value, vector::joined(&variables)?.list()?)
                }
            })
        })?;
        if variables.len() != point.count() {
            let message = format!(
                "the centre must have one entry for each variable ({}), but it is {}",
                quoted(&variables),
                point.shape()
            );
            return Err(Error::new(message).at(centre.span));
        }
        let about = variables.into_iter().zip(point.list()?).collect_vec();
        if about.iter().any(|(variable, centre)| variable == centre) {
            let hint = format!("give the centre too, as in `taylor({target}, {centre}, 0, {order})`");
            return Err(Error::new("a variable cannot be its own centre").hint(hint).at(centre.span));
        }
        value.map_avoiding(vector::used_by([&point]), |entry| calculus::taylor(entry, &about, order))
    }
}

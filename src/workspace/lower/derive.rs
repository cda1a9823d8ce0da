//! Calculus inside an expression: `diff`, primes, `grad`, `hess`, `jacobian`, `taylor` and `solve`.

use itertools::Itertools;

use super::compute::{self, is_constant};
use super::point::{Derivation, MOST_DERIVATIONS};
use super::{Scope, quoted, scalar, vector};
use crate::calculus::{self, Solutions};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{self, Entries, Expr, Shape, Signature, Symbol, Value};
use crate::fail;

use crate::syntax::{Ast, Node};

/// The most rows of a Jacobian by a long vector, where they are not one formula in their index.
pub const MAX_JACOBIAN_ROWS: usize = 200;

/// The name that a variable such as `x` or `x[k]` is made of.
fn variable_name(ast: &Ast) -> Option<&str> {
    if let Node::Index(base, _) = &ast.node { base.as_name() } else { ast.as_name() }
}

fn one_or_many(ast: &Ast) -> &[Ast] {
    ast.as_list().unwrap_or(std::slice::from_ref(ast))
}

impl Scope<'_> {
    /// Runs `lower` with `variables` as symbols, and gives it their values. They take their shapes from the
    /// functions that `target` names.
    fn varying<T>(
        &mut self,
        target: &Ast,
        variables: &[&Ast],
        lower: impl FnOnce(&mut Self, Vec<Value>) -> Result<T>,
    ) -> Result<T> {
        let name = |ast: &&'_ Ast| {
            variable_name(ast)
                .map(String::from)
                .ok_or_else(|| Error::new(format!("`{ast}` is not a variable")).at(ast.span))
        };
        let names: Vec<String> = variables.iter().map(name).try_collect()?;
        let declared = self.parameters_in(target)?;
        let columns = names.iter().map(|name| self.column(name)).collect_vec();
        self.shadowing(&names.iter().map(String::as_str).collect_vec(), |scope| {
            for (name, column) in names.iter().zip(columns) {
                match declared.iter().find(|p| p.name.name() == name).map(|p| p.variable()).or(column) {
                    Some(variable) => scope.bind(name, variable),
                    None => scope.free(name),
                }
            }
            let values = scope.values(variables.iter().copied())?;
            lower(scope, values)
        })
    }

    /// The parameters of the functions that are named without arguments.
    fn parameters_in(&mut self, target: &Ast) -> Result<Vec<expr::Parameter>> {
        let functions =
            target.walk().filter(|ast| self.names_function(ast)).filter_map(Ast::as_name).unique().collect_vec();
        let signatures = functions.into_iter().map(|name| self.signature_of(name).at(target.span));
        signatures.map_ok(|signature| signature.parameters).flatten_ok().collect()
    }

    /// An expression to differentiate, which may be the bare name of any function.
    pub(super) fn target(&mut self, ast: &Ast) -> Result<Value> {
        match ast.as_name().filter(|_| self.names_function(ast)) {
            Some(name) => self.in_own_parameters(name).at(ast.span),
            None => self.value(ast),
        }
    }

    /// Makes symbols of the variables of every `diff`, `taylor` and `solve` in the expression, for all that follows.
    pub fn free_variables_of(&mut self, ast: &Ast) {
        for (name, arguments) in ast.walk().filter_map(Ast::as_call) {
            let variables = match (name, arguments) {
                ("diff", [target, rest @ ..]) => {
                    self.variables_and_orders(target, rest).into_iter().map(|(v, _)| v).collect()
                }
                ("taylor", [_, variables, _, _]) | ("solve", [_, variables]) => one_or_many(variables).iter().collect(),
                _ => Vec::new(),
            };
            variables.into_iter().filter_map(Ast::as_name).for_each(|name| self.free(name));
        }
    }

    /// Tells the `y` of `diff(f, x, y)` from the `n` of `diff(f, x, n)`.
    fn variables_and_orders<'t>(&mut self, target: &Ast, rest: &'t [Ast]) -> Vec<(&'t Ast, Option<&'t Ast>)> {
        let declared = self.parameters_in(target).unwrap_or_default();
        let is_order = |ast: &Ast| {
            let Some(name) = variable_name(ast) else { return true };
            let is_index = self.frame.ranges.iter().any(|(index, ..)| index.name() == name);
            let has_value = self.frame.locals.get(name).or_else(|| self.constant(name)).is_some_and(is_constant);
            let is_used = target.names().any(|used| used == name) && !["i", "j", "k", "m", "n"].contains(&name);
            is_index || has_value && !is_used && declared.iter().all(|parameter| parameter.name.name() != name)
        };
        let mut pairs: Vec<(&Ast, Option<&Ast>)> = Vec::new();
        for ast in rest {
            match pairs.last_mut() {
                Some((_, order @ None)) if is_order(ast) => *order = Some(ast),
                _ => pairs.push((ast, None)),
            }
        }
        pairs
    }

    /// The arguments of `diff`: what to differentiate, and each variable with its order.
    pub fn differentiation(&mut self, arguments: &[Ast]) -> Result<(Value, Vec<(Value, usize)>)> {
        let [target, rest @ ..] = arguments else { fail!("write a derivative as `diff(EXPR, x)`") };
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
        let (mut value, steps) = self.differentiation(arguments)?;
        for (are_scalars, group) in &steps.into_iter().chunk_by(|(variable, _)| variable.shape() == Shape::Scalar) {
            if are_scalars {
                value =
                    self.differentiated(&value, &group.map(|(variable, order)| (variable.at(0), order)).collect_vec())?;
                continue;
            }
            for (variable, order) in group {
                let length = variable.shape().dimensions().into_iter().exactly_one();
                let (Ok(length), 1..=2) = (length, order) else {
                    fail!("there is no derivative of order {order} by {}", variable.shape())
                };
                let signature = Signature {
                    parameters: vec![expr::Parameter { name: variable.free_symbols()[0], length: Some(length) }],
                };
                value = match (order, value.shape()) {
                    (1, Shape::Scalar) => self.gradient(&value, &signature),
                    (1, _) => self.jacobian(&value, &signature),
                    _ => self.hessian(&value, &signature),
                }?;
            }
        }
        Ok(value)
    }

    fn differentiated(&mut self, value: &Value, by: &[(Expr, usize)]) -> Result<Value> {
        let is_variable = |symbol| by.iter().any(|(variable, _)| variable.depends_on(symbol));
        value.map_avoiding(is_variable, |original| {
            let original = &self.disguised(original);
            let in_turn = by.iter().flat_map(|(variable, order)| std::iter::repeat_n(variable.clone(), *order));
            // Without tidying between them, many derivatives in a row swell.
            let result = if self.tidies || in_turn.clone().nth(2).is_some() {
                calculus::diff(original, by)?
            } else {
                in_turn
                    .clone()
                    .try_fold(original.clone(), |formula, variable| calculus::derivative(&formula, &variable))?
            };
            self.record(original, vec![(result.clone(), in_turn.collect())]);
            Ok(result)
        })
    }

    fn record(&mut self, original: &Expr, results: Vec<(Expr, Vec<Expr>)>) {
        self.adopt([Derivation { original: original.clone(), results, point: Vec::new(), is_guarded: false }]);
    }

    pub(super) fn primed(&mut self, name: &str, value: &Value, signature: &Signature, primes: usize) -> Result<Value> {
        if signature.dimension() != 1 {
            let hint =
                format!("write `grad {name}`, `hess {name}` or `diff({name}, {})`", signature.parameters[0].name);
            return Err(Error::new(format!(
                "a prime needs a function of one variable, and `{name}` has {}",
                signature.dimension()
            ))
            .hint(hint));
        }
        self.differentiated(value, &[(signature.coordinate(0), primes)])
    }

    /// The arguments of `grad`, `hess` or `jacobian`: what to differentiate, and its variables.
    pub fn operand(&mut self, arguments: &[Ast]) -> Result<(Value, Signature)> {
        let (value, mut signature) = match arguments {
            [target] => self.mapping(target)?,
            [target, variables] => {
                self.varying(target, &one_or_many(variables).iter().collect_vec(), |scope, values| {
                    let parameter = |value: &Value| match (value.free_symbols().as_slice(), value.shape()) {
                        (&[name], shape) if value.formulas().iter().all(|entry| entry.as_symbol().is_some()) => {
                            Ok(expr::Parameter { name, length: shape.dimensions().pop() })
                        }
                        _ => Err(Error::new("name whole variables here, such as `[x, y]`").at(variables.span)),
                    };
                    Ok((scope.target(target)?, Signature { parameters: values.iter().map(parameter).try_collect()? }))
                })?
            }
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
        let original = self.disguised(&value.at(0));
        let gradient = calculus::gradient(&original, signature)?;
        self.record_all(&original, &gradient, |k| vec![signature.coordinate(k)]);
        Ok(gradient)
    }

    pub(super) fn hessian(&mut self, value: &Value, signature: &Signature) -> Result<Value> {
        let (original, n) = (self.disguised(&scalar(value)?), signature.dimension());
        let hessian = calculus::hessian(&original, signature)?;
        self.record_all(&original, &hessian, |k| vec![signature.coordinate(k / n), signature.coordinate(k % n)]);
        Ok(hessian)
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
                fail!("a Jacobian by a long vector is past the limit of {MAX_JACOBIAN_ROWS} rows written out");
            }
        }
        let (originals, n) =
            (value.list()?.iter().map(|entry| self.disguised(entry)).collect_vec(), signature.dimension());
        let jacobian = calculus::jacobian(&originals, signature)?;
        for (row, original) in originals.iter().enumerate() {
            let entries = (0..n).take(Value::SHORT).map(|k| (jacobian.at(row * n + k), vec![signature.coordinate(k)]));
            self.record(original, entries.collect());
        }
        Ok(jacobian)
    }

    /// One formula for all the rows, so that their number costs nothing.
    fn general_jacobian(&mut self, value: &Value, signature: &Signature) -> Result<Value> {
        for row in 0..value.count().min(MOST_DERIVATIONS) {
            let original = self.disguised(&value.at(row));
            self.record(&original, Vec::new());
        }
        let row = Symbol::fresh("k", |symbol| signature.contains(symbol) || value.depends_on(symbol));
        let gradient = calculus::gradient(&self.disguised(&value.entry(&[row.into()])), signature)?;
        let column = Symbol::fresh("l", |symbol| symbol == row || gradient.depends_on(symbol));
        let shape = Shape::Matrix(value.count(), signature.dimension());
        Ok(Value::formula(shape, vec![row, column], gradient.entry(&[column.into()])))
    }

    fn record_all(&mut self, original: &Expr, derivatives: &Value, by: impl Fn(usize) -> Vec<Expr>) {
        let listed = if let Entries::Listed(entries) = derivatives.entries() { &entries[..] } else { &[] };
        self.record(original, listed.iter().enumerate().map(|(k, entry)| (entry.clone(), by(k))).collect());
    }

    /// `taylor(EXPR, x, x0, order)` or `taylor(f, point, order)`.
    pub(super) fn taylor(&mut self, arguments: &[Ast]) -> Result<Value> {
        let [target, variables @ .., centre, order] = arguments else { fail!("write `taylor(EXPR, x, x0, order)`") };
        let (point, order) = (self.value(centre)?, self.count(order)?);
        let (value, variables) = match variables {
            [named] => self.varying(target, &one_or_many(named).iter().collect_vec(), |scope, variables| {
                Ok((scope.target(target)?, vector::joined(&variables)?.list()?))
            })?,
            _ => {
                let (value, signature) = self.mapping(target)?;
                self.imply(&signature);
                let variables = signature.parameters.iter().map(|parameter| parameter.variable()).collect_vec();
                (value, vector::joined(&variables)?.list()?)
            }
        };
        if variables.len() != point.count() {
            let message = format!(
                "the centre must have one entry for each variable ({}), but it is {}",
                quoted(&variables),
                point.shape()
            );
            return Err(Error::new(message).at(centre.span));
        }
        let about = variables.into_iter().zip(point.list()?).collect_vec();
        value.map_avoiding(vector::used_by([&point]), |entry| calculus::taylor(entry, &about, order))
    }

    /// The arguments of `solve`: what must be zero, and the unknowns.
    pub fn equations(&mut self, arguments: &[Ast]) -> Result<(Vec<Expr>, Vec<Symbol>)> {
        let [system, unknowns @ ..] = arguments else { fail!("write `solve(EQUATION, x)`") };
        let differences = |scope: &mut Self| {
            let sides = one_or_many(system).iter().map(|equation| match equation.as_equation() {
                Some((left, right)) => {
                    Value::zip(&[&scope.value(left)?, &scope.value(right)?], |sides| Ok(&sides[0] - &sides[1]))
                        .at(equation.span)?
                        .list()
                }
                None if equation.is_condition() => {
                    Err(Error::new("`solve` takes equations, each with one `=`").at(equation.span))
                }
                None => scope.target(equation)?.list(),
            });
            sides.flatten_ok().collect::<Result<Vec<Expr>>>()
        };
        let named = unknowns.iter().flat_map(one_or_many).collect_vec();
        let (equations, variables) =
            self.varying(system, &named, |scope, variables| Ok((differences(scope)?, variables)))?;
        if named.is_empty() {
            let free = equations.iter().flat_map(Expr::free_symbols).copied().sorted().dedup().collect_vec();
            if free.is_empty() || free.len() > equations.len() {
                fail!("name the unknown, as in `solve({system}, x)`");
            }
            return Ok((equations, free));
        }
        // The entries of a vector are solved for as symbols of their own.
        let entries = vector::joined(&variables)?.list()?;
        let symbol = |entry: &Expr| entry.as_symbol().unwrap_or_else(|| Symbol::new(&entry.to_string()));
        let renamed = |equation: &Expr| match entries.iter().all(|entry| entry.as_symbol().is_some()) {
            true => Ok(equation.clone()),
            false => expr::rewrite(&compute::unrolled(equation, true)?, |part| {
                Ok(if entries.contains(&part) { symbol(&part).into() } else { part })
            }),
        };
        Ok((equations.iter().map(renamed).try_collect()?, entries.iter().map(symbol).collect()))
    }

    /// The solutions as a vector, or for several unknowns as the rows of a matrix.
    pub(super) fn solve(&mut self, arguments: &[Ast]) -> Result<Value> {
        let (equations, unknowns) = self.binding(|scope| scope.equations(arguments))?;
        let Solutions { points, notes, .. } = calculus::solve(&equations, &unknowns)?;
        notes.into_iter().for_each(|note| self.remark(note));
        let is_single = unknowns.len() == 1 || points.is_empty();
        let shape = if is_single { Shape::Vector(points.len()) } else { Shape::Matrix(points.len(), unknowns.len()) };
        Ok(Value::listed(shape, points.concat()))
    }
}

//! Calls in matrix notation: of matrix functions, of the user's functions, and of calculus.

use std::sync::Arc;

use itertools::Itertools;

use super::{Algebra, unsupported};
use crate::calculus::matrix::{self, Op, Size, product, sized, transpose};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Expr, read};
use crate::fail;
use crate::syntax::{Ast, Node};
use crate::workspace::{Definition, Function, prelude};

impl Algebra<'_> {
    pub(super) fn function(&self, name: &str) -> Option<Arc<Function>> {
        match self.workspace.get(name).filter(|_| self.local(name).is_none()) {
            Some(Definition::Function(function)) => Some(function.clone()),
            _ => None,
        }
    }

    pub(super) fn call(&mut self, ast: &Ast, name: &str, arguments: &[Ast]) -> Result<Expr> {
        if let Some(function) = self.function(name).or_else(|| prelude::function(name).cloned()) {
            return self.call_function(&function, arguments);
        }
        let unary = [Op::Inverse, Op::Trace, Op::Determinant, Op::Norm, Op::Sum, Op::Diag, Op::Softmax, Op::LogSumExp];
        match (name, arguments) {
            ("sum", [Ast { node: Node::Abs(a), .. }]) => {
                self.matrix("`sum`", a).map(|value| Op::Sum.apply(&value.abs()))
            }
            (_, [a]) if let Some(op) = unary.into_iter().find(|op| op.name() == name) => self.of_matrix(op, a),
            ("transpose", [a]) => {
                self.guesses.is_plainly_meant = true;
                self.transpose(a)
            }
            ("sum" | "mean", [_, _]) => self.indexed_sum(ast),
            ("mean" | "length", [a]) => {
                let (value, Size { rows, columns }) =
                    self.matrix(name, a).map(|value| (value.clone(), Size::of(&value)))?;
                Ok(if name == "mean" {
                    Op::Sum.apply(&value) / rows / columns
                } else if rows.is_one() {
                    columns
                } else {
                    rows
                })
            }
            ("norm", [a, p]) => {
                let (value, p) = (self.vector(name, a)?, self.value(p)?);
                self.guesses.is_plainly_meant = true;
                match p.as_integer() {
                    Some(2) => Ok(Op::Norm.apply(&value)),
                    _ if p.is_constant() => Ok(Op::Sum.apply(&value.abs().pow(&p)).pow(p.recip())),
                    _ => Err(unsupported(format!("`{ast}`"))),
                }
            }
            ("dot" | "outer", [a, b]) => {
                let (u, v) = (self.vector(name, a)?, self.vector(name, b)?);
                self.guesses.is_plainly_meant = true;
                if name == "outer" {
                    return Ok(product([&u, &transpose(&v)]));
                }
                self.common_size(&[(a, &u), (b, &v)]).map(|_| product([&transpose(&u), &v]))
            }
            ("eye", [_]) => self
                .size(arguments)
                .map(|size| matrix::identity(&size.rows))
                .inspect(|_| self.guesses.has_declared = true),
            ("ones" | "zeros", [_] | [_, _]) => {
                self.guesses.has_declared = true;
                Ok(sized(&Expr::from(i64::from(name == "ones")), &self.size(arguments)?))
            }
            ("expand", [a]) => matrix::expanded(&self.value(a)?),
            ("factor", [a]) => Ok(matrix::collected(&self.value(a)?)),
            ("simplify", [a]) => {
                let value = self.value(a)?;
                let forms = [matrix::collected(&matrix::expanded(&value)?), matrix::collected(&value)];
                Ok(forms.into_iter().min_by_key(Expr::tree_size).unwrap_or(value))
            }
            ("diff" | "grad" | "hess" | "jacobian", [_, ..]) => {
                let (function, variables) = self.differentiation(name, arguments)?;
                variables.iter().try_fold(function, |function, variable| self.derivative(name, &function, variable))
            }
            ("solve", _) => self
                .solutions(arguments)?
                .1
                .into_iter()
                .exactly_one()
                .map_err(|_| Error::new("this has not just one solution")),
            _ if read::is_elementary(name)
                && name != "if"
                && (arguments.len() > 1 || !["min", "max"].contains(&name)) =>
            {
                self.by_entries(ast)
            }
            _ => Err(unsupported(format!("`{name}`"))),
        }
    }

    pub(super) fn of_matrix(&mut self, op: Op, ast: &Ast) -> Result<Expr> {
        let operation = format!("`{}`", op.name());
        let value = match op {
            Op::Softmax | Op::LogSumExp => self.vector(op.name(), ast)?,
            _ => self.matrix(&operation, ast)?,
        };
        self.guesses.is_plainly_meant |= op != Op::Sum;
        let size = Size::of(&value);
        if op == Op::Diag && (size.rows.is_one() || size.columns.is_one()) {
            return Ok(op.apply(&if size.is_vector() { value } else { transpose(&value) }));
        } else if matches!(op, Op::Inverse | Op::Trace | Op::Determinant | Op::Diag) {
            self.square(&operation, ast, &value)?;
        }
        Ok(if op == Op::Diag { Op::Diagonal } else { op }.apply(&value))
    }

    fn vector(&mut self, function: &str, ast: &Ast) -> Result<Expr> {
        match self.matrix(&format!("`{function}`"), ast)? {
            value if Size::of(&value).is_vector() => Ok(value),
            value => {
                Err(Error::new(format!("`{function}` takes a vector, and `{ast}` is {}", Size::of(&value)))
                    .at(ast.span))
            }
        }
    }

    fn call_function(&mut self, function: &Function, arguments: &[Ast]) -> Result<Expr> {
        let (name, parameters) = (&function.head.name, function.head.parameters.as_deref().unwrap_or_default());
        if parameters.len() != arguments.len() {
            return Err(read::wrong_count(name, parameters.len(), arguments.len()));
        }
        let values: Vec<Expr> = arguments.iter().map(|argument| self.value(argument)).try_collect()?;
        self.within(|algebra| {
            for ((parameter, value), argument) in
                parameters.iter().zip(&values).zip(arguments).filter(|((p, _), _)| !p.sizes.is_empty())
            {
                let given = Size::of(value);
                for (size, length) in
                    parameter.sizes.iter().zip([&given.rows, &given.columns]).filter(|(_, length)| !length.is_one())
                {
                    let open = size.as_name().filter(|name| algebra.is_undefined(name));
                    algebra.locals.extend(open.map(|name| (name.into(), length.clone())));
                }
                let wanted = algebra.size(&parameter.sizes)?;
                let problem = || format!("`{name}` takes {wanted} for `{}`, not {given}", parameter.name);
                algebra.fit(&wanted, &given, problem).at(argument.span)?;
            }
            algebra.applied(function, values.clone())
        })
    }

    /// Runs `lower`, and forgets the names that it bound.
    fn within<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.locals.len();
        let result = lower(self);
        self.locals.truncate(outer);
        result
    }

    pub fn applied(&mut self, Function { head, body, .. }: &Function, values: Vec<Expr>) -> Result<Expr> {
        if self.active.contains(&head.name) {
            fail!("`{}` is defined in terms of itself", head.name);
        }
        // The body sees the variables and sizes around it, but not the values of its caller's parameters.
        let sizes =
            head.parameters.iter().flatten().flat_map(|parameter| &parameter.sizes).flat_map(Ast::names).collect_vec();
        let is_seen = |(name, value): &&(String, Expr)| {
            matrix::name_of(value).is_some_and(|own| own.name() == name) || sizes.contains(&name.as_str())
        };
        let own = self
            .locals
            .iter()
            .filter(is_seen)
            .cloned()
            .chain(head.parameter_names().map(String::from).zip(values))
            .collect();
        let outer = std::mem::replace(&mut self.locals, own);
        self.active.push(head.name.clone());
        let value = self.value(body);
        self.active.pop();
        self.locals = outer;
        value.map_err(|error| Error { span: None, message: format!("in `{}`: {}", head.name, error.message), ..error })
    }

    /// Runs `lower` with these names as variables. They take their sizes from the functions that `target` names.
    pub(super) fn varying<T>(
        &mut self,
        target: &Ast,
        names: &[&str],
        lower: impl FnOnce(&mut Self, Vec<Expr>) -> Result<T>,
    ) -> Result<T> {
        let parameters = self.parameters_in(target)?;
        let own = |name: &str| {
            parameters.iter().find(|parameter| matrix::name_of(parameter).is_some_and(|own| own.name() == name))
        };
        if let Some(name) =
            names.iter().find(|name| self.local(name).is_some_and(|value| matrix::name_of(value).is_none()))
        {
            fail!("`{name}` has a value here, so it cannot be a variable");
        }
        let variables: Vec<Expr> =
            names.iter().map(|name| own(name).cloned().map_or_else(|| self.variable(name), Ok)).try_collect()?;
        self.within(|algebra| {
            algebra.bind(&variables);
            lower(algebra, variables)
        })
    }

    /// What to differentiate, and each variable in turn.
    pub fn differentiation(&mut self, operator: &str, arguments: &[Ast]) -> Result<(Expr, Vec<Expr>)> {
        let (target, mut names) = (&arguments[0], Vec::new());
        for ast in &arguments[1..] {
            match (ast.as_name(), names.last().copied(), ast.to_string().parse::<usize>()) {
                (Some(name), ..) if operator == "diff" || names.is_empty() => names.push(name),
                (_, Some(last), Ok(order @ 1..=4)) if operator == "diff" => names.extend(vec![last; order - 1]),
                _ => return Err(Error::new("name one whole variable here, as in `grad(f, W)`").at(ast.span)),
            }
        }
        if !names.is_empty() {
            return self.varying(target, &names, |algebra, variables| Ok((algebra.value(target)?, variables)));
        }
        let (parameters, function) = (self.parameters_in(target)?, self.value(target)?);
        let matrices = matrix::names_in([&function]).into_iter().filter(|name| name.as_symbol().is_none());
        match if parameters.is_empty() { matrices.collect() } else { parameters } {
            only if only.len() == 1 => Ok((function, only)),
            all => fail!(
                "name the variable, as in `{operator}({target}, {})`",
                all.last().and_then(matrix::name_of).map_or("x", |name| name.name())
            ),
        }
    }

    pub fn derivative(&mut self, operator: &str, function: &Expr, variable: &Expr) -> Result<Expr> {
        let (of, by) = (Size::of(function), Size::of(variable));
        // The gradient of a vector is more often a misread scalar.
        self.guesses.oddities += usize::from(!of.is_scalar() && ["grad", "hess"].contains(&operator));
        let size = match operator {
            "hess" if of.is_scalar() && by.columns.is_one() => Size::new(&by.rows, &by.rows),
            "hess" => fail!("in matrix notation a Hessian is of a scalar by a vector, and this is of {of} by {by}"),
            _ if by.is_scalar() => of.clone(),
            "diff" | "grad" if of.is_scalar() => by.clone(),
            _ if of.columns.is_one() && by.is_vector() => Size::new(&of.rows, &by.rows),
            _ => fail!("the derivative of {of} by {by} is not a matrix"),
        };
        match operator {
            _ if self.is_trial => Ok(sized(&Expr::named("a derivative"), &size)),
            "hess" if by.is_scalar() => matrix::gradient(&matrix::gradient(function, variable)?, variable),
            "hess" => matrix::hessian(function, variable),
            _ if of.is_scalar() && size == by => matrix::gradient(function, variable),
            _ if by.is_scalar() => matrix::scalar_derivative(function, variable),
            _ => matrix::jacobian(function, variable),
        }
    }

    /// The unknown and its values, from the arguments of `solve`.
    pub fn solutions(&mut self, arguments: &[Ast]) -> Result<(Expr, Vec<Expr>)> {
        let name = |variable: &Expr| matrix::name_of(variable).map(|name| name.name());
        let (equation, unknown) = match arguments {
            [equation] => (equation, self.parameters_in(equation)?.iter().exactly_one().ok().and_then(name)),
            [equation, unknown] => (equation, unknown.as_name()),
            _ => fail!("in matrix notation, `solve` takes one equation and one unknown"),
        };
        let Some(unknown) = unknown else { fail!("name one unknown, as in `solve({equation}, x)`") };
        self.varying(equation, &[unknown], |algebra, mut unknowns| {
            let sides = equation.as_equation().map_or(vec![equation], |(left, right)| vec![left, right]);
            let values: Vec<Expr> = sides.iter().map(|side| algebra.value(side)).try_collect()?;
            let size = algebra.common_size(&sides.into_iter().zip(&values).collect_vec())?;
            algebra.doubt_scalars_among(&values);
            if algebra.is_trial {
                return Ok((unknowns[0].clone(), unknowns));
            }
            let zero = sized(&values.iter().skip(1).fold(values[0].clone(), |left, right| left - right), &size);
            let (solutions, notes) = matrix::solve(&zero, &unknowns[0])?;
            notes.into_iter().for_each(|note| algebra.remark(note));
            Ok((unknowns.remove(0), solutions))
        })
    }
}

//! The table of built-in functions beyond the elementary ones. Lowering, help and completion all read it.

use std::ops::RangeInclusive;

use super::Scope;
use crate::calculus;
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, FoldKind, Function, Shape, Value};
use crate::fail;
use crate::syntax::Ast;
use crate::workspace::arithmetic::{decompose, eigenvalues, linear, scalar, square, vector};
use crate::workspace::prelude::{self, Entry};

pub(super) struct Builtin {
    /// Starts with the name and a bracket.
    usage: &'static str,
    summary: &'static str,
    arguments: RangeInclusive<usize>,
    form: Form,
}

enum Form {
    OfValues(fn(&[Value]) -> Result<Value>),
    /// Some of its arguments introduce names, or stand for functions or data.
    OfSyntax(fn(&mut Scope, &[Ast]) -> Result<Value>),
}

use Form::{OfSyntax, OfValues};

const fn row(usage: &'static str, arguments: RangeInclusive<usize>, summary: &'static str, form: Form) -> Builtin {
    Builtin { usage, summary, arguments, form }
}

const MANY: usize = usize::MAX;

#[rustfmt::skip]
static TABLE: &[Builtin] = &[
    row("diff(EXPR, x), diff(f, x, y), diff(f, x, 3)", 1..=MANY, "a partial, mixed or higher derivative; `diff(y, x) given x^2 + y^2 = 25` is an implicit one",
        OfSyntax(|scope, arguments| scope.diff(arguments))),
    row("grad(f), grad f, grad(EXPR, [x, y])", 1..=2, "the gradient",
        OfSyntax(|scope, arguments| scope.derive(arguments, Scope::gradient))),
    row("hess(f), hess f, hess(EXPR, [x, y])", 1..=2, "the Hessian: the matrix of second derivatives",
        OfSyntax(|scope, arguments| scope.derive(arguments, Scope::hessian))),
    row("jacobian([g, h]), jacobian([EXPR, EXPR], [x, y])", 1..=2, "the matrix whose rows are gradients",
        OfSyntax(|scope, arguments| scope.derive(arguments, Scope::jacobian))),
    row("directional(f, (2, 5)), directional(EXPR, DIRECTION, [x, y])", 2..=3, "the slope along a direction, which is scaled to length 1",
        OfSyntax(|scope, arguments| scope.directional(arguments))),
    row("laplacian(f), laplacian f, laplacian(EXPR, [x, y])", 1..=2, "the trace of the Hessian",
        OfSyntax(|scope, arguments| scope.derive(arguments, Scope::laplacian))),
    row("taylor(EXPR, x, x0, order), taylor(f, (1, 2), order)", 3..=4, "the Taylor polynomial about a point",
        OfSyntax(|scope, arguments| scope.taylor(arguments))),
    row("solve(EQUATION, x), solve([EQ1, EQ2], [x, y])", 1..=MANY, "all real solutions; as a statement, also `over x = -3..3`, and of an inequality",
        OfSyntax(|scope, arguments| scope.solve(arguments))),
    row("simplify(EXPR)", 1..=1, "a shorter form of the same value, with sums of polynomials and geometric series closed", 
        OfSyntax(|scope, arguments| in_form(scope, arguments, calculus::simplify))),
    row("expand(EXPR)", 1..=1, "the same value with products and powers multiplied out", 
        OfSyntax(|scope, arguments| in_form(scope, arguments, calculus::expand))),
    row("factor(EXPR)", 1..=1, "the same value as a product", 
        OfSyntax(|scope, arguments| in_form(scope, arguments, calculus::factor))),
    row("unroll(v, 4), unroll(v, t)", 2..=2, "a rule's state in terms of the gradients g1, g2, ..., or after any number of steps as a sum over g[i]",
        OfSyntax(|scope, arguments| scope.unroll(arguments))),

    row("sum(i = 1..n, EXPR), sum(d, EXPR), sum(v)", 1..=2, "the sum over an index, the rows of a dataset, or a vector",
        OfSyntax(|scope, arguments| scope.fold(FoldKind::Sum, arguments))),
    row("prod(i = 1..n, EXPR), prod(d, EXPR), prod(v)", 1..=2, "the product over an index, the rows of a dataset, or a vector",
        OfSyntax(|scope, arguments| scope.fold(FoldKind::Product, arguments))),
    row("mean(d, EXPR), mean(i = 1..n, EXPR), mean(v)", 1..=2, "the mean over the rows of a dataset, an index, or a vector",
        OfSyntax(|scope, arguments| scope.fold(FoldKind::Mean, arguments))),
    row("length(v), length(d)", 1..=1, "the entries of a vector, or the rows of a matrix or dataset", OfSyntax(length)),

    row("dot(u, v)", 2..=2, "the inner product", OfValues(|v| linear::dot(&v[0], &v[1]).map(Value::from))),
    row("norm(v), norm(v, p)", 1..=2, "the length of a vector, ||v||, or its p-norm; norm(A) is that of all the entries",
        OfValues(norm)),
    row("transpose(A)", 1..=1, "the same as A'", OfValues(|v| linear::transpose(&v[0]))),
    row("inv(A)", 1..=1, "the inverse of a matrix", OfValues(|v| square::inverse(&v[0]))),
    row("det(A)", 1..=1, "the determinant", OfValues(|v| square::determinant(&v[0]).map(Value::from))),
    row("trace(A)", 1..=1, "the sum of the diagonal",
        OfValues(|v| linear::total(FoldKind::Sum, &vector::diagonal(&v[0])?).map(Value::from))),
    row("eigenvalues(A)", 1..=1, "the eigenvalues, in ascending order", OfValues(|v| eigenvalues(&v[0]))),
    row("eigenvectors(A)", 1..=1, "the unit eigenvectors as columns, in the order of `eigenvalues`", OfValues(|v| decompose::eigenvectors(&v[0]))),
    row("singular_values(A)", 1..=1, "the singular values, in descending order", OfValues(|v| decompose::singular_values(&v[0]))),
    row("rank(A)", 1..=1, "the number of independent rows", OfValues(|v| decompose::rank(&v[0]).map(Value::from))),
    row("cond(A)", 1..=1, "the condition number: the largest singular value over the least",
        OfValues(|v| decompose::condition_number(&v[0]).map(Value::from))),
    row("cholesky(A)", 1..=1, "the lower triangular L with L*L' = A", OfValues(|v| decompose::cholesky(&v[0]))),
    row("outer(u, v)", 2..=2, "the same as u*v'", OfValues(|v| linear::outer(&v[0], &v[1]))),
    row("reshape(v, rows, columns), reshape(A, n)", 2..=3, "the same entries in another shape, row by row",
        OfValues(|v| vector::reshaped(&v[0], &v[1..]))),
    row("softmax(v)", 1..=1, "exp(v)/sum(exp(v)), without overflow", OfValues(|v| linear::softmax(&v[0]))),
    row("logsumexp(v)", 1..=1, "ln(sum(exp(v))), without overflow", OfValues(|v| linear::logsumexp(&v[0]).map(Value::from))),
    row("diag(v), diag(A)", 1..=1, "the matrix with this diagonal, or the diagonal of a matrix", OfValues(|v| vector::diagonal(&v[0]))),
    row("eye(n)", 1..=1, "the identity matrix", OfValues(|v| vector::identity(vector::size(&v[0])?))),
    row("zeros(n), zeros(rows, columns)", 1..=2, "a vector or matrix of zeros", OfValues(|sizes| vector::filled(sizes, 0))),
    row("ones(n), ones(rows, columns)", 1..=2, "a vector or matrix of ones", OfValues(|sizes| vector::filled(sizes, 1))),
    row("linspace(a, b, n)", 3..=3, "n numbers from a to b, in equal steps", OfValues(vector::linspace)),
    row("logspace(a, b, n)", 3..=3, "n numbers from a to b themselves, in equal ratios", OfValues(vector::logspace)),
    row("rand(n, seed), rand(rows, columns, seed)", 1..=3, "seeded random numbers, uniform between 0 and 1", OfValues(|v| vector::random(v, fastrand::Rng::f64))),
    row("randn(n, seed), randn(rows, columns, seed)", 1..=3, "seeded random numbers from the standard normal distribution",
        OfValues(|v| vector::random(v, vector::standard_normal))),
];

/// A form of the value, after its sums are closed.
fn in_form(scope: &mut Scope, arguments: &[Ast], form: fn(&Expr) -> Result<Expr>) -> Result<Value> {
    scope.value(&arguments[0])?.map(|entry| {
        let closed = calculus::closed(entry)?;
        scope.remark_on_conditions(&closed.conditions);
        form(&closed.value)
    })
}

fn norm(arguments: &[Value]) -> Result<Value> {
    match arguments {
        [matrix, _] if matches!(matrix.shape(), Shape::Matrix(2.., 2..)) => {
            let hint = "`norm(A)` is Frobenius's, and `singular_values(A)[1]` the spectral norm";
            Err(Error::new("a matrix has no p-norm here").hint(hint))
        }
        [vector, p] => linear::p_norm(vector, &scalar(p)?).map(Value::from),
        _ => linear::norm(&arguments[0]).map(Value::from),
    }
}

fn length(scope: &mut Scope, arguments: &[Ast]) -> Result<Value> {
    let length = match &arguments[0] {
        rows if scope.names_dataset(rows) => scope.dataset(rows)?.rows(),
        value => scope.entries("length", value)?.shape().dimensions().first().copied().unwrap_or(1),
    };
    Ok(Expr::from(length).into())
}

impl Builtin {
    fn name(&self) -> &'static str {
        self.usage.split_once('(').map_or(self.usage, |(name, _)| name)
    }

    fn check_count(&self, given: usize) -> Result<()> {
        if self.arguments.contains(&given) {
            return Ok(());
        }
        let noun = if given == 1 { "argument" } else { "arguments" };
        Err(Error::new(format!("`{}` cannot take {given} {noun}", self.name())).hint(format!("write `{}`", self.usage)))
    }

    /// The value, if this is a function that reads its arguments itself.
    pub fn apply_to_syntax(&self, scope: &mut Scope, arguments: &[Ast]) -> Option<Result<Value>> {
        let OfSyntax(apply) = self.form else { return None };
        Some(self.check_count(arguments.len()).and_then(|()| apply(scope, arguments)))
    }

    pub fn apply(&self, arguments: &[Value]) -> Result<Value> {
        let OfValues(apply) = self.form else { fail!("`{}` cannot be used like this in a rule", self.name()) };
        self.check_count(arguments.len()).and_then(|()| apply(arguments))
    }
}

pub(super) fn find(name: &str) -> Option<&'static Builtin> {
    TABLE.iter().find(|builtin| builtin.usage.strip_prefix(name).is_some_and(|rest| rest.starts_with('(')))
}

pub fn is_builtin(name: &str) -> bool {
    find(name).is_some()
}

/// The elementary functions, those of the table, and those of the prelude.
pub fn builtins() -> Vec<Entry> {
    let call = |name, arity: usize, summary| Entry {
        name,
        usage: format!("{name}({})", ["u", "v", "w"][..arity].join(", ")),
        summary,
    };
    let roots = [call("sqrt", 1, "the square root"), call("cbrt", 1, "the real cube root")];
    let logarithm = Entry {
        name: "log",
        usage: "log(u), log(u, base)".into(),
        summary: "the natural logarithm, or that to a base",
    };
    let elementary =
        Function::callable().map(|function| call(function.name(), function.arity(), function.row().summary));
    let table = TABLE.iter().map(|builtin| Entry {
        name: builtin.name(),
        usage: builtin.usage.into(),
        summary: builtin.summary,
    });
    roots.into_iter().chain([logarithm]).chain(elementary).chain(table).chain(prelude::entries()).collect()
}

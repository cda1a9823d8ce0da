//! `matrix A[m, n]`, `symmetric S[n, n]` and `vector x[n]`

use itertools::Itertools;

use super::describe;
use crate::calculus::matrix::{Op, Size};
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Result};
use crate::expr::Expr;
use crate::output::Output;
use crate::syntax::{Arguments, Parameter};
use crate::workspace::Definition;
use crate::workspace::matrices::declaration;

pub const MATRIX: Command = Command {
    name: "matrix",
    usage: &["matrix A[m, n], B[n, p]"],
    summary: "declare matrices of any size, to derive in matrix notation",
    help: "A size with no value is a symbol. `grad`, `hess`, `jacobian`, `explain`, `check`, `solve`, `latex` and `export` \
           then work without indexes, and a gradient has the shape of its variable.\n\n\
           Often no declaration is needed. Where a statement transposes an undeclared name, or takes its trace, \
           determinant, inverse or norm, capitals are matrices and the other shapes follow from the products.",
    examples: &["matrix X[m, n]\nvector w[n], y[m]\ngrad(norm(X*w - y)^2, w)", "check grad(x^T A x, x) = (A + A^T) x"],
    words: &[],
    run: |context, arguments| declare(context, arguments, Op::Name, "A[m, n]"),
};

pub const SYMMETRIC: Command = Command {
    name: "symmetric",
    usage: &["symmetric S[n, n]"],
    summary: "declare matrices that equal their transposes",
    help: "As `matrix`. A gradient by a symmetric matrix is symmetric too.",
    examples: &["symmetric S[n, n]\nvector x[n]\ngrad(x'*S*x, x)"],
    words: &[],
    run: |context, arguments| declare(context, arguments, Op::Symmetric, "S[n, n]"),
};

pub const VECTOR: Command = Command {
    name: "vector",
    usage: &["vector x[n], y[m]"],
    summary: "declare column vectors of any length",
    help: "See `help matrix`. A function's parameter can be declared in place, as in `f(x[n]) = x'*x`.",
    examples: &["vector x[n]\nhess(logsumexp(x), x)"],
    words: &[],
    run: |context, arguments| declare(context, arguments, Op::Name, "x[n]"),
};

fn declare(context: &mut Context, arguments: &mut Arguments, kind: Op, form: &str) -> Result<()> {
    let declared = arguments.separated(|arguments| Ok((arguments.span(), arguments.parameter(&context.workspace)?)))?;
    arguments.finish()?;
    let (mut output, mut texts) = (Output::new("definition"), Vec::new());
    for (span, Parameter { name, sizes }) in &declared {
        let refusal =
            |problem: &str| Error::new(format!("`{name}` {problem}")).hint(format!("write it as `{form}`")).at(*span);
        let size = match sizes.len() {
            count if count == form.split(',').count() => context.workspace.declared_size(sizes)?,
            _ => return Err(refusal("needs its size")),
        };
        let is_size = |(_, other): &(_, Parameter)| other.sizes.iter().any(|size| size.names().contains(name.as_str()));
        if size == Size::scalar() || kind == Op::Symmetric && !size.is_square() || declared.iter().any(is_size) {
            return Err(refusal(&format!("cannot be declared as {size}")));
        }
        let value = kind.node(size, [Expr::named(name)]);
        texts.push(declaration(&value));
        output = output.line(describe(name, &Definition::Matrix(value.clone())));
        context.workspace.define(name, Definition::Matrix(value));
    }
    context.emit(output.field("text", texts.join("; ")));
    Ok(())
}

//! `export`

use super::exponentials::without_overflow;
use crate::calculus::matrix::{self, Size};
use crate::calculus::{gradient, hessian};
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Locate, Result};
use crate::eval::stabilize;
use crate::expr::print::code::{self, Language};
use crate::expr::{Expr, ExprSet, Function, Value, postorder, rewrite};
use crate::syntax::{Arguments, Ast};
use crate::workspace::Formula;
use crate::workspace::matrices::Algebra;

pub const COMMAND: Command = Command {
    name: "export",
    usage: &["export f to \"f.py\""],
    summary: "write a function, its gradient and its Hessian as Python, C or Rust",
    help: "The extension picks the language: `.py`, `.c` or `.rs`. The file defines `f`, `grad` and `hess`, which take \
           the function's own arguments and need only the standard library. In C, `grad` and `hess` fill a last \
           argument `out`.\n\n\
           Constants are written with their current values, sums become loops, and data becomes tables in the file. \
           A function in matrix notation becomes NumPy code for any sizes, and takes its other matrices as arguments.",
    examples: &["f(x, y) = (1 - x)^2 + 100(y - x^2)^2\nexport f to \"f.py\""],
    words: &["to"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let ast = arguments.expression(&context.workspace)?;
    let destination = context.destination(arguments, &Language::EXTENSIONS)?;
    let Some((language, destination)) = destination.and_then(|to| Some((Language::of_extension(&to.extension)?, to)))
    else {
        return Err(arguments.expected("`to` and a file, as in `export f to \"f.py\"`"));
    };
    arguments.finish()?;
    let source = match context.workspace.function(&ast) {
        Ok(function) => source(&function, language),
        Err(error) => context.workspace.in_matrices(error, |algebra| for_any_size(algebra, &ast, language)),
    };
    let source = source.at(ast.span)?;
    context.write(&destination, source.as_bytes())
}

/// The gradient has a part for each parameter. Only a function of one vector has a Hessian.
fn for_any_size(algebra: &mut Algebra, ast: &Ast, language: Language) -> Result<String> {
    let (parameters, f) = (algebra.parameters_in(ast)?, algebra.value(ast)?);
    if language != Language::Python {
        return Err(Error::new("a formula for any size is exported as NumPy code")
            .hint("export it to \"f.py\", or give the sizes values"));
    }
    let mut functions = vec![("f", vec![f.clone()])];
    if !parameters.is_empty() && Size::of(&f).is_scalar() {
        functions
            .push(("grad", parameters.iter().map(|by| algebra.derivative("grad", &f, by)).collect::<Result<_>>()?));
    }
    if let [only] = &parameters[..] {
        functions.extend(algebra.derivative("hess", &f, only).map(|hessian| ("hess", vec![hessian])));
    }
    if algebra.is_trial() { Ok(String::new()) } else { matrix::numpy(&functions, &parameters) }
}

fn source(Formula { body, signature, .. }: &Formula, language: Language) -> Result<String> {
    if let Some(free) = body.free_symbols().iter().find(|&&symbol| !signature.contains(symbol)) {
        return Err(Error::new(format!("`{free}` has no value")).hint("define it, or make it a parameter"));
    }
    if signature.dimension() == 0 {
        return Err(Error::new("this has no variables").hint("export a function, such as `f(x) = x^2`"));
    }
    let body = stabilize(body)?;
    let (gradient, hessian) = (gradient(&body, signature)?, hessian(&body, signature)?);
    let functions =
        [("f", body.clone().into()), ("grad", guarded(&gradient, &body)?), ("hess", guarded(&hessian, &body)?)];
    let functions: Vec<_> = functions
        .iter()
        .map(|(name, value)| value.map(without_overflow).map(|value| (*name, value)))
        .collect::<Result<_>>()?;
    code::source(&functions, signature, language)
}

/// Where `u` is 0, these must not spoil the factor beside them that is 0 too: the `ln(u)` in the derivative of `u^b` by
/// `b`, and a division by `u` where that is clamped, as in the derivatives of `max(x, 0)^1.5`.
fn guarded(derivative: &Value, f: &Expr) -> Result<Value> {
    let powers = postorder([f]).into_iter().filter(|part| part.base() != *part && !part.base().sign().is_positive());
    let (fixed, varying): (Vec<&Expr>, Vec<&Expr>) = powers.partition(|power| power.exponent().is_constant());
    let is_clamped = |u: &&Expr| [Function::Max, Function::Relu].into_iter().any(|clamp| u.as_call(clamp).is_some());
    let clamped: ExprSet = fixed
        .iter()
        .filter(|power| !power.is_divisor())
        .map(|power| power.base())
        .filter(is_clamped)
        .cloned()
        .collect();
    let bases: ExprSet = varying.iter().map(|power| power.base().clone()).collect();
    let nonzero = |u: &Expr| u.with(Function::Equal, 0).choose(1, u);
    let guard = |part: Expr| match part.as_call(Function::Ln) {
        Some([u]) if bases.contains(u) => Ok(nonzero(u).ln()),
        _ if part.is_divisor() && clamped.contains(part.base()) => Ok(nonzero(part.base()).pow(part.exponent())),
        _ => Ok(part),
    };
    if bases.is_empty() && clamped.is_empty() {
        Ok(derivative.clone())
    } else {
        derivative.map(|entry| rewrite(entry, guard))
    }
}

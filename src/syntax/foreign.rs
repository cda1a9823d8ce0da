//! The gradus spelling of what people type from other languages.

use super::{Token, TokenKind};
use crate::diagnostic::Error;

const NO_INTEGRALS: &str = "gradus has no integrals, but it can check one: `check diff(x^3/3, x) = x^2`";
pub(super) const AT_IS_RESERVED: &str = "`at` gives a point, as in `f at (1, 2)`; for a product, write `a*t`";
pub(super) const SUBSCRIPTS: &str = "write an entry as `x[i + 1]`, and a sum as `sum(i = 1..n, x[i])`";

pub(super) fn is_import(line: &[Token]) -> bool {
    match line {
        [word, next, ..] if word.is_any(&["import", "using"]) => next.is_name(),
        [word, rest @ ..] if word.is("from") => rest.iter().any(|token| token.is("import")),
        _ => false,
    }
}

/// In a statement that can have constraints, takes `subject to` and `s.t.` for `where`.
pub(super) fn respell_constraints(line: &mut Vec<Token>) {
    const POSING: [&str; 10] =
        ["minimize", "maximize", "start", "classify", "stationary", "explain", "dual", "compare", "plot", "fit"];
    let first = line.iter().position(|word| !word.is("time")).unwrap_or(0);
    if line.iter().any(|token| token.is("where")) || !line.get(first).is_some_and(|word| word.is_any(&POSING)) {
        return;
    }
    for phrase in [&["subject", "to"][..], &["s", ".", "t", "."]] {
        let spells = |tokens: &[Token]| tokens.iter().zip(phrase).all(|(token, word)| token.is(word));
        let is_file = |start: &usize| line.get(start + phrase.len()).is_none_or(|next| next.kind == TokenKind::Text);
        if let Some(start) = line.windows(phrase.len()).position(spells).filter(|start| !is_file(start)) {
            let span = line[start].span.to(line[start + phrase.len() - 1].span);
            line.splice(start..start + phrase.len(), [Token { text: "where".into(), span, ..line[start].clone() }]);
        }
    }
}

/// The error for a statement of another language, which might otherwise read as a product of names.
pub(super) fn statement(line: &[Token]) -> Option<Error> {
    let [word, next, rest @ ..] = line else { return None };
    let has = |symbol| rest.iter().any(|token| token.is(symbol));
    let advice = match word.text.as_str() {
        _ if is_import(line) => "nothing needs importing: `exp`, `sin`, `grad` and the rest are built in",
        "lambda" if has(":") => "define a function as `f(x) = x^2`",
        "if" | "while" if !next.is("(") => {
            "choose a value with `if(condition, a, b)`; repeat with `for` or `run until`"
        }
        _ if !next.is_name() => return None,
        "def" | "fn" | "func" | "return" => "define a function on one line, as `f(x) = x^2`",
        "let" | "var" | "const" | "set" | "define" if has("=") => {
            "define a name as `a = 2`, or a function as `f(x) = x^2`"
        }
        "syms" | "symbols" => "symbols need no declaring: a name with no value is a free symbol",
        _ => return None,
    };
    Some(Error::new(format!("`{}` is not a gradus statement: {advice}", word.text)).at(word.span))
}

pub(super) fn is_library(name: &str) -> bool {
    ["np", "numpy", "jnp", "jax", "math", "Math", "torch", "sp", "sym", "sympy", "scipy", "tf", "plt"].contains(&name)
}

/// What to do in place of a function of another language.
pub fn function(name: &str) -> Option<String> {
    let spelling = match name.to_lowercase().as_str() {
        "symbol" | "symbols" | "var" => return Some("symbols need no declaring: a name with no value is one".into()),
        "integrate" | "integral" | "int" => return Some(NO_INTEGRALS.into()),
        "limit" | "lim" => return Some("gradus takes no limits, but `taylor(f, x, 0, 3)` often shows one".into()),
        "function" | "lambda" => "f(x) = x^2",
        "pow" | "power" => "x^y",
        "square" => "x^2",
        "derivative" | "deriv" | "derive" => "diff(f, x)",
        "gradient" | "nabla" => "grad(f)",
        "hessian" => "hess(f)",
        "subs" | "substitute" | "evalf" => "EXPR at x = 1",
        "array" | "matrix" | "vector" | "tensor" => "[1, 2], or [[1, 2], [3, 4]] for a matrix",
        "range" | "arange" => "1..n, or linspace(a, b, n)",
        "eig" | "eigvals" | "eigvalsh" => "eigenvalues(A)",
        "tr" | "Tr" => "trace(A)",
        "logdet" => "ln(det(A))",
        "svd" => "singular_values(A)",
        "inverse" => "inv(A)",
        "identity" => "eye(n)",
        "len" | "size" | "numel" => "length(v)",
        "series" => "taylor(f, x, 0, 3)",
        "product" => "prod(i = 1..n, x[i])",
        "fact" => "n!",
        "choose" | "comb" | "binom" | "nchoosek" => "binomial(n, k)",
        "piecewise" | "ifelse" => "if(condition, a, b)",
        "sigma" => {
            return Some("write `sum(i = 1..n, x[i])` for a sum, and `sigmoid(x)` for the logistic function".into());
        }
        "maximum" => "max(a, b)",
        "minimum" => "min(a, b)",
        "fabs" => "abs(x)",
        "lg" => "log10(x)",
        "tg" => "tan(x)",
        "ctg" | "cotg" => "cot(x)",
        "arctg" => "atan(x)",
        "sine" => return Some("did you mean `sin`?".into()),
        "cosine" => return Some("did you mean `cos`?".into()),
        _ => return None,
    };
    Some(format!("write `{spelling}`"))
}

/// The call for a function that other languages put between its arguments.
pub(super) fn infix(name: &str) -> Option<&'static str> {
    match name {
        "if" => Some("if(condition, a, b)"),
        "mod" => Some("mod(a, b)"),
        _ => None,
    }
}

/// What to type for a token that has no place where it stands.
pub(super) fn token(token: &Token) -> Option<&'static str> {
    if token.kind == TokenKind::Number {
        return Some("put an operator or a comma before it");
    }
    Some(match token.text.as_str() {
        "%" => "write `mod(a, b)` for a remainder; a comment starts with `#`",
        "/" => "a comment starts with `#`; write `floor(a/b)` to divide and round down",
        "!" => "a factorial is `n!`, and a negation is `not`",
        "@" => "`*` is the matrix product, and a function is `f(x) = x^2`",
        "." => "a decimal is `0.5`, and a product is `a*b`",
        "≻" | "⪰" | "≺" | "⪯" => {
            "write `check A ≻ 0` or `definite A`; in a formula, compare `min(eigenvalues(A))` with 0"
        }
        "&" => "write `and`",
        "?" => "write `if(condition, a, b)`, or `help` for help",
        ":" => "a range is `1..n`, and a function is `f(x) = x^2`",
        ";" => "a matrix is a list of rows: `[[1, 2], [3, 4]]`",
        "∂" | "\\partial" => "write `diff(f, x)`",
        "_" => SUBSCRIPTS,
        "°" => "angles are in radians: write `30 pi/180`",
        "at" => AT_IS_RESERVED,
        "$" => "leave out the dollar signs",
        "'" => "text goes in double quotes",
        "∞" => "leave out a bound that is infinite",
        "∫" => NO_INTEGRALS,
        latex if latex.starts_with("\\int") => NO_INTEGRALS,
        "\\frac" => "write `\\frac{a}{b}`",
        latex if latex.starts_with('\\') => {
            "of LaTeX, gradus reads `\\frac`, `\\sqrt`, functions, operators and Greek letters"
        }
        "=>" => "`=>` joins the equations of a `check`",
        _ => return None,
    })
}

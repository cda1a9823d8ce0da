//! The functions that a language lacks, or has with other values than gradus at the edges.

use super::language::Language::{self, C, Python, Rust};
use super::language::helper_name;
use crate::expr::Function;

/// The formula of a helper, where the function's own definition would overflow or lose a NaN.
pub fn formula(function: Function) -> Option<&'static str> {
    Some(match function {
        Function::Sigmoid => "exp(min(u, 0))/(1 + exp(-abs(u)))",
        Function::Softplus => "max(u, 0) + log1p(exp(-abs(u)))",
        Function::Sech => "2*exp(-abs(u))/(1 + exp(-2*abs(u)))",
        Function::Coth => "1/tanh(u)",
        Function::Sign => "if(u > 0, 1, if(u < 0, -1, u))",
        _ => return None,
    })
}

/// The code of a helper that no formula gives.
pub fn code(function: Function, language: Language) -> Option<String> {
    let name = helper_name(function);
    let binary = |python: &str, c: &str, rust: &str| match language {
        Python => format!("def {name}(u, v):\n    {python}\n"),
        C => format!("static double {name}(double u, double v) {{\n    {c}\n}}\n"),
        Rust => format!("fn {name}(u: f64, v: f64) -> f64 {{\n    {rust}\n}}\n"),
    };
    Some(match (function, language) {
        // The libraries' own would drop a NaN.
        (Function::Min | Function::Max, _) => {
            let sign = if function == Function::Min { '<' } else { '>' };
            binary(
                &format!("return u if u {sign} v or math.isnan(u) else v"),
                &format!("return u {sign} v || isnan(u) ? u : v;"),
                &format!("if u {sign} v || u.is_nan() {{ u }} else {{ v }}"),
            )
        }
        (Function::Mod, _) => binary(
            "return float(u) % v",
            "const double r = fmod(u, v);\n    return r != 0.0 && (r < 0.0) != (v < 0.0) ? r + v : r;",
            "let r = u % v;\n    if r != 0.0 && (r < 0.0) != (v < 0.0) { r + v } else { r }",
        ),
        (Function::Exp | Function::Expm1 | Function::Cosh, Python) => saturating(&name, "u", "math.inf"),
        (Function::Sinh, Python) => saturating(&name, "u", "math.copysign(math.inf, u)"),
        // Rust's standard library lacks these or overflows in them, but links the C library.
        (Function::Erf | Function::Erfc | Function::Asinh | Function::Acosh, Rust) => {
            format!("unsafe extern \"C\" {{\n    safe fn {name}(u: f64) -> f64;\n}}\n")
        }
        _ => return None,
    })
}

/// Python's `pow`, for [`saturating`]'s reason.
pub fn python_power() -> String {
    saturating("pow", "u, v", "-math.inf if u < 0 and v % 2 == 1 else math.inf")
}

/// Python raises an error where a part overflows, though the whole may be finite, as `x/cosh(x)` is.
fn saturating(name: &str, parameters: &str, limit: &str) -> String {
    format!(
        "def {name}({parameters}):\n    try:\n        return math.{name}({parameters})\n    \
         except OverflowError:\n        return {limit}\n"
    )
}

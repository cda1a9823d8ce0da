//! The functions that a language lacks, or has with other values than gradus at the edges.

use super::language::Language::{self, C, Python, Rust};
use super::language::helper_name;
use crate::diagnostic::Result;
use crate::expr::special::{BERNOULLI, DIRECT_TERMS, NODES, STEP};
use crate::expr::{Domain, Expr, FoldKind, Function, Symbol, read};

/// The formula of a helper, where the function has no definition, or one that would overflow or lose a NaN.
pub fn formula(function: Function) -> Result<Option<Expr>> {
    let text = match function {
        Function::Polygamma => return polygamma().map(Some),
        Function::FaddeevaRe => return faddeeva("v", "cos(2*u*v)").map(Some),
        Function::FaddeevaIm => return faddeeva("(u - t)", "(-sin(2*u*v))").map(Some),
        Function::Erfcx => {
            "if(u < 25, exp(u^2)*erfc(u), \
             (1 - 1/(2*u^2) + 3/(4*u^4) - 15/(8*u^6) + 105/(16*u^8) - 945/(32*u^10))/(u*sqrt(pi)))"
        }
        Function::Binomial => {
            "if(v == min(floor(v), -1) or u - v == min(floor(u - v), -1), 0, if(u > 170 and 0 <= v <= u, \
             exp(lgamma(u + 1) - lgamma(v + 1) - lgamma(u - v + 1)), gamma(u + 1)/(gamma(v + 1)*gamma(u - v + 1))))"
        }
        Function::Sigmoid => "exp(min(u, 0))/(1 + exp(-abs(u)))",
        Function::Softplus => "max(u, 0) + log1p(exp(-abs(u)))",
        Function::Sech => "2*exp(-abs(u))/(1 + exp(-2*abs(u)))",
        Function::Coth => "1/tanh(u)",
        Function::Sign => "if(u > 0, 1, if(u < 0, -1, u))",
        _ => return Ok(None),
    };
    read::formula(text).map(Some)
}

fn sum_over_k(first: Expr, last: Expr, term: Expr) -> Expr {
    Expr::fold(FoldKind::Sum, Symbol::new("k"), Domain::Range(first, last), term)
}

/// The series of `special::polygamma`, whose direct terms here also cross the negative axis.
fn polygamma() -> Result<Expr> {
    let count = read::formula(&format!("{DIRECT_TERMS} + ceil(max(-v, 0))"))?;
    let direct = sum_over_k(Expr::zero(), &count - 1, read::formula("(v + k)^(-u - 1)")?);
    let term = |(k, bernoulli): (i32, f64)| format!(" + ({bernoulli:e})*gamma(u + {0})/z^(u + {0})", 2 * k);
    let series: String = (1..).zip(BERNOULLI).map(term).collect();
    let whole =
        format!("(2*mod(u, 2) - 1)*(gamma(u + 1)*(s + 1/(2*z^(u + 1))) + if(u == 0, -ln(z), gamma(u)/z^u){series})");
    Ok(read::formula(&whole)?.replace(Symbol::new("z"), &(count + Expr::named("v"))).replace(Symbol::new("s"), &direct))
}

/// The rule of `special::faddeeva`, for the part with this `numerator` at a node and this `wave` in its residue.
fn faddeeva(numerator: &str, wave: &str) -> Result<Expr> {
    let term = read::formula(&format!("{STEP}/pi*exp(-t^2)*{numerator}/((u - t)^2 + v^2)"))?;
    let term = term.replace(Symbol::new("t"), &read::formula(&format!("mod(u, {STEP}) + (k - 1/2)*{STEP}"))?);
    let residue = format!("if(v < pi/{STEP}, 2*exp(v^2 - u^2)*{wave}/(1 + exp(2*pi*v/{STEP})), 0)");
    Ok(sum_over_k((-NODES).into(), NODES.into(), term) + read::formula(&residue)?)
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
        (Function::Gamma, Python) => saturating(&name, "u", "math.inf").replace("math.tgamma", "math.gamma"),
        (Function::BesselJ, Python) => PYTHON_BESSEL.into(),
        (Function::BesselJ, _) => {
            let declaration = language.pick(
                "",
                "double jn(int, double);\n\n",
                "unsafe extern \"C\" {\n    safe fn jn(n: i32, x: f64) -> f64;\n}\n\n",
            );
            let rust = "if u == u.floor() { jn(u as i32, v) } else { f64::NAN }";
            declaration.to_string() + &binary("", "return u == floor(u) ? jn((int)u, v) : NAN;", rust)
        }
        (Function::Sinh, Python) => saturating(&name, "u", "math.copysign(math.inf, u)"),
        // Rust's standard library lacks these or overflows in them, but links the C library.
        (
            Function::Erf | Function::Erfc | Function::Gamma | Function::Lgamma | Function::Asinh | Function::Acosh,
            Rust,
        ) => {
            format!("unsafe extern \"C\" {{\n    safe fn {name}(u: f64) -> f64;\n}}\n")
        }
        _ => return None,
    })
}

/// The power series where its terms fall at once, and otherwise Bessel's integral by the midpoint rule.
const PYTHON_BESSEL: &str = "\
def besselj(u, v):
    if u != math.floor(u):
        return math.nan
    n, x = int(abs(u)), v if u >= 0 else -v
    if x * x < 4 * (n + 1):
        terms = [math.prod(x / (2 * k + 2) for k in range(n))]
        for k in range(1, 20):
            terms.append(-terms[-1] * x * x / (4 * k * (k + n)))
        return math.fsum(terms)
    count = n + int(abs(x)) + 40
    angles = (math.pi * (k + 0.5) / count for k in range(count))
    return math.fsum(math.cos(n * t - x * math.sin(t)) for t in angles) / count
";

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

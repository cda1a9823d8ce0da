//! The table of functions. Derivatives, `explain`, tapes, checks, help and completion all read it.

use std::cmp::Ordering;
use std::sync::{LazyLock, OnceLock};

use super::{Expr, Node, Sign, Substitution, Symbol, read, special};

/// One function. Its formulas are in the language, in terms of the arguments `u`, `v` and `w`.
pub struct Row {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub summary: &'static str,
    /// NaN outside the domain, and for a NaN argument.
    pub numeric: Numeric,
    /// Where it is defined; empty for everywhere.
    pub domain: &'static str,
    pub partials: &'static [&'static str],
    /// The same function in terms of more basic ones; empty for a primitive.
    pub definition: &'static str,
    /// What is zero where it has a kink or a jump; empty if it is smooth.
    pub kink: &'static str,
    pub parity: Option<Parity>,
    pub sign: Sign,
    pub enclosure: Enclosure,
}

/// How to bound a smooth function over an interval; an even one over its positive half.
/// Each `f` is right to within one unit in the last place, which the platform's own functions do not promise.
#[derive(Clone, Copy)]
pub enum Enclosure {
    ByDefinition,
    Monotonic(fn(f64) -> f64),
    /// Between -1 and 1, with a period of two half turns and a maximum at `crest` half turns.
    Wave {
        f: fn(f64) -> f64,
        crest: f64,
    },
    /// By what `interval/special.rs` knows of it.
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parity {
    Even,
    Odd,
}

impl Parity {
    /// `f(-u)/f(u)`
    pub fn factor(self) -> i32 {
        if self == Parity::Even { 1 } else { -1 }
    }
}

#[derive(Clone, Copy)]
pub enum Numeric {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    Ternary(fn(f64, f64, f64) -> f64),
}

impl Numeric {
    #[inline(always)]
    pub fn apply(self, args: &[f64]) -> f64 {
        match self {
            Numeric::Unary(f) => f(args[0]),
            Numeric::Binary(f) => f(args[0], args[1]),
            Numeric::Ternary(f) => f(args[0], args[1], args[2]),
        }
    }
}

impl Row {
    const fn new(
        name: &'static str,
        summary: &'static str,
        numeric: Numeric,
        partials: &'static [&'static str],
    ) -> Self {
        Self {
            name,
            aliases: &[],
            summary,
            numeric,
            domain: "",
            partials,
            definition: "",
            kink: "",
            parity: None,
            sign: Sign::ANY,
            enclosure: Enclosure::ByDefinition,
        }
    }

    const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn given(self, domain: &'static str) -> Self {
        Self { domain, ..self }
    }

    const fn equals(self, definition: &'static str) -> Self {
        Self { definition, ..self }
    }

    const fn kink(self, kink: &'static str) -> Self {
        Self { kink, ..self }
    }

    const fn odd(self) -> Self {
        Self { parity: Some(Parity::Odd), ..self }
    }

    const fn even(self) -> Self {
        Self { parity: Some(Parity::Even), ..self }
    }

    const fn sign(self, sign: Sign) -> Self {
        Self { sign, ..self }
    }

    const fn monotonic(self, f: fn(f64) -> f64) -> Self {
        Self { enclosure: Enclosure::Monotonic(f), ..self }
    }

    const fn wave(self, f: fn(f64) -> f64, crest: f64) -> Self {
        Self { enclosure: Enclosure::Wave { f, crest }, ..self }
    }

    const fn special(self) -> Self {
        Self { enclosure: Enclosure::Special, ..self }
    }

    /// A relation or connective: 1 where it holds and 0 where it does not.
    const fn test(name: &'static str, holds: fn(f64, f64) -> f64) -> Self {
        Self::new(name, "", Binary(holds), &["0", "0"]).sign(Sign::NONNEGATIVE)
    }
}

macro_rules! functions {
    ($($variant:ident => $row:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Function { $($variant),* }

        const ROWS: &[Row] = &[$($row),*];

        impl Function {
            pub const ALL: &[Function] = &[$(Function::$variant),*];
        }
    };
}

use Numeric::{Binary, Ternary, Unary};

// Factors are printed in the order of these rows, and a definition may use only the rows above it.
functions! {
    Exp => Row::new("exp", "the exponential, e^u", Unary(f64::exp), &["exp(u)"]).sign(Sign::POSITIVE).monotonic(pxfm::f_exp),
    Ln => Row::new("ln", "the natural logarithm", Unary(|u| only_if(u > 0.0, u.ln())), &["1/u"]).also(&["log"]).given("u > 0")
        .monotonic(pxfm::f_log),
    Log10 => Row::new("log10", "the logarithm to base 10", Unary(|u| only_if(u > 0.0, u.log10())), &["1/(u*ln(10))"])
        .given("u > 0").equals("ln(u)/ln(10)"),
    Log2 => Row::new("log2", "the logarithm to base 2", Unary(|u| only_if(u > 0.0, u.log2())), &["1/(u*ln(2))"])
        .given("u > 0").equals("ln(u)/ln(2)"),
    Sin => Row::new("sin", "the sine, in radians", Unary(f64::sin), &["cos(u)"]).odd().wave(pxfm::f_sin, 0.5),
    Cos => Row::new("cos", "the cosine, in radians", Unary(f64::cos), &["-sin(u)"]).even().wave(pxfm::f_cos, 0.0),
    Sec => Row::new("sec", "the secant", Unary(|u| 1.0 / u.cos()), &["sec(u)*tan(u)"]).given("cos(u) != 0").equals("1/cos(u)").even(),
    Tan => Row::new("tan", "the tangent", Unary(f64::tan), &["sec(u)^2"]).given("cos(u) != 0").equals("sin(u)/cos(u)").odd(),
    Csc => Row::new("csc", "the cosecant", Unary(|u| only_if(u != 0.0, 1.0 / u.sin())), &["-csc(u)*cot(u)"])
        .also(&["cosec"]).given("sin(u) != 0").equals("1/sin(u)").odd(),
    Cot => Row::new("cot", "the cotangent", Unary(|u| only_if(u != 0.0, 1.0 / u.tan())), &["-csc(u)^2"])
        .given("sin(u) != 0").equals("cos(u)/sin(u)").odd(),
    Asin => Row::new("asin", "the inverse sine", Unary(f64::asin), &["1/sqrt(1 - u^2)"]).also(&["arcsin"]).given("abs(u) <= 1").odd(),
    Acos => Row::new("acos", "the inverse cosine", Unary(f64::acos), &["-1/sqrt(1 - u^2)"])
        .also(&["arccos"]).given("abs(u) <= 1").equals("pi/2 - asin(u)").sign(Sign::NONNEGATIVE),
    Atan => Row::new("atan", "the inverse tangent", Unary(f64::atan), &["1/(1 + u^2)"]).also(&["arctan"]).odd()
        .monotonic(pxfm::f_atan),
    Asec => Row::new("asec", "the inverse secant", Unary(|u| (1.0 / u).acos()), &["1/(abs(u)*sqrt(u^2 - 1))"])
        .also(&["arcsec"]).given("abs(u) >= 1").equals("acos(1/u)"),
    Acsc => Row::new("acsc", "the inverse cosecant", Unary(|u| (1.0 / u).asin()), &["-1/(abs(u)*sqrt(u^2 - 1))"])
        .also(&["arccsc"]).given("abs(u) >= 1").equals("asin(1/u)").odd(),
    Acot => Row::new("acot", "the inverse cotangent, atan(1/u)", Unary(|u| only_if(u != 0.0, (1.0 / u).atan())), &["-1/(1 + u^2)"])
        .also(&["arccot"]).given("u != 0").equals("atan(1/u)").odd(),
    Atan2 => Row::new("atan2", "the angle of the point (v, u)", Binary(|u, v| (u + 0.0).atan2(v + 0.0)), &["v/(u^2 + v^2)", "-u/(u^2 + v^2)"])
        .also(&["arctan2"]),
    Sinh => Row::new("sinh", "the hyperbolic sine", Unary(f64::sinh), &["cosh(u)"]).equals("(exp(u) - exp(-u))/2").odd()
        .monotonic(pxfm::f_sinh),
    Cosh => Row::new("cosh", "the hyperbolic cosine", Unary(f64::cosh), &["sinh(u)"])
        .equals("(exp(u) + exp(-u))/2").even().sign(Sign::POSITIVE).monotonic(pxfm::f_cosh),
    Sech => Row::new("sech", "the hyperbolic secant", Unary(|u| 1.0 / u.cosh()), &["-sech(u)*tanh(u)"])
        .equals("1/cosh(u)").even().sign(Sign::POSITIVE),
    Tanh => Row::new("tanh", "the hyperbolic tangent", Unary(f64::tanh), &["1 - tanh(u)^2"]).equals("sinh(u)/cosh(u)").odd()
        .monotonic(pxfm::f_tanh),
    Csch => Row::new("csch", "the hyperbolic cosecant", Unary(|u| only_if(u != 0.0, 1.0 / u.sinh())), &["-csch(u)*coth(u)"])
        .given("u != 0").equals("1/sinh(u)").odd(),
    Coth => Row::new("coth", "the hyperbolic cotangent", Unary(|u| only_if(u != 0.0, 1.0 / u.tanh())), &["-csch(u)^2"])
        .given("u != 0").equals("cosh(u)/sinh(u)").odd(),
    Asinh => Row::new("asinh", "the inverse hyperbolic sine", Unary(libm::asinh), &["1/sqrt(u^2 + 1)"])
        .also(&["arcsinh", "arsinh"]).equals("ln(u + sqrt(u^2 + 1))").odd().monotonic(pxfm::f_asinh),
    Acosh => Row::new("acosh", "the inverse hyperbolic cosine", Unary(|u| only_if(u >= 1.0, libm::acosh(u))), &["1/sqrt(u^2 - 1)"])
        .also(&["arccosh", "arcosh"]).given("u >= 1").equals("ln(u + sqrt(u^2 - 1))").sign(Sign::NONNEGATIVE),
    Atanh => Row::new("atanh", "the inverse hyperbolic tangent", Unary(|u| only_if(u.abs() < 1.0, libm::atanh(u))), &["1/(1 - u^2)"])
        .also(&["arctanh", "artanh"]).given("abs(u) < 1").equals("ln((1 + u)/(1 - u))/2").odd(),
    Acoth => Row::new("acoth", "the inverse hyperbolic cotangent", Unary(|u| only_if(u.abs() > 1.0, libm::atanh(1.0 / u))), &["1/(1 - u^2)"])
        .also(&["arccoth", "arcoth"]).given("abs(u) > 1").equals("atanh(1/u)").odd(),
    Erf => Row::new("erf", "the error function", Unary(libm::erf), &["2*exp(-u^2)/sqrt(pi)"]).odd().monotonic(pxfm::f_erf),
    Erfc => Row::new("erfc", "the complementary error function", Unary(libm::erfc), &["-2*exp(-u^2)/sqrt(pi)"])
        .equals("1 - erf(u)").sign(Sign::POSITIVE).monotonic(pxfm::f_erfc),
    Erfcx => Row::new("erfcx", "exp(u^2)*erfc(u), which does not underflow", Unary(pxfm::f_erfcx), &["2*u*erfcx(u) - 2/sqrt(pi)"])
        .equals("exp(u^2)*erfc(u)").sign(Sign::POSITIVE).monotonic(pxfm::f_erfcx),
    NormalPdf => Row::new("normal_pdf", "the standard normal density; also normal_pdf(x, mean, sd)", Unary(special::normal_pdf), &["-u*normal_pdf(u)"])
        .equals("exp(-u^2/2)/sqrt(2*pi)").even().sign(Sign::POSITIVE),
    NormalCdf => Row::new("normal_cdf", "its integral up to u; also normal_cdf(x, mean, sd)", Unary(special::normal_cdf), &["normal_pdf(u)"])
        .equals("erfc(-u/sqrt(2))/2").sign(Sign::POSITIVE),
    Gamma => Row::new("gamma", "the gamma function, where `gamma` has no other meaning; also Γ(u)", Unary(special::gamma), &["gamma(u)*digamma(u)"])
        .given("u != min(floor(u), 0)").special(),
    Lgamma => Row::new("lgamma", "ln|gamma(u)|, which does not overflow", Unary(special::lgamma), &["digamma(u)"])
        .also(&["gammaln"]).given("u != min(floor(u), 0)").equals("ln(abs(gamma(u)))").special(),
    Polygamma => Row::new("polygamma", "derivative number u of digamma, at v", Binary(special::polygamma), &["0", "polygamma(u + 1, v)"])
        .given("u == abs(floor(u)) and v != min(floor(v), 0)").special(),
    Digamma => Row::new("digamma", "the derivative of lgamma", Unary(|u| special::polygamma(0.0, u)), &["polygamma(1, u)"])
        .given("u != min(floor(u), 0)").equals("polygamma(0, u)"),
    Factorial => Row::new("factorial", "u!, which is gamma(u + 1)", Unary(|u| special::gamma(u + 1.0)), &["factorial(u)*digamma(u + 1)"])
        .given("u != min(floor(u), -1)").equals("gamma(u + 1)"),
    Binomial => Row::new("binomial", "the number of ways to choose v things of u", Binary(special::binomial),
        &["binomial(u, v)*(digamma(u + 1) - digamma(u - v + 1))", "binomial(u, v)*(digamma(u - v + 1) - digamma(v + 1))"])
        .given("u != min(floor(u), -1)").equals("gamma(u + 1)/(gamma(v + 1)*gamma(u - v + 1))"),
    BesselJ => Row::new("besselj", "Bessel's function J of the whole order u, at v", Binary(special::besselj), &["0", "(besselj(u - 1, v) - besselj(u + 1, v))/2"])
        .given("u == floor(u)").special(),
    FaddeevaRe => Row::new("faddeeva_re", "the real part of Faddeeva's w(u + iv)", Binary(|u, v| special::faddeeva(0, u, v)[0]),
        &["faddeeva1_re(u, v)", "-faddeeva1_im(u, v)"]).given("v >= 0").special(),
    FaddeevaIm => Row::new("faddeeva_im", "its imaginary part", Binary(|u, v| special::faddeeva(0, u, v)[1]),
        &["faddeeva1_im(u, v)", "faddeeva1_re(u, v)"]).given("v >= 0").special(),
    // Far from 0 the terms of these definitions cancel, so the derivatives are functions of their own.
    Faddeeva1Re => Row::new("faddeeva1_re", "the real part of w'", Binary(|u, v| special::faddeeva(1, u, v)[0]),
        &["faddeeva2_re(u, v)", "-faddeeva2_im(u, v)"]).given("v >= 0").equals("2*v*faddeeva_im(u, v) - 2*u*faddeeva_re(u, v)"),
    Faddeeva1Im => Row::new("faddeeva1_im", "its imaginary part", Binary(|u, v| special::faddeeva(1, u, v)[1]),
        &["faddeeva2_im(u, v)", "faddeeva2_re(u, v)"]).given("v >= 0").equals("2/sqrt(pi) - 2*u*faddeeva_im(u, v) - 2*v*faddeeva_re(u, v)"),
    Faddeeva2Re => Row::new("faddeeva2_re", "the real part of w''", Binary(|u, v| special::faddeeva(2, u, v)[0]),
        &["faddeeva3_re(u, v)", "-faddeeva3_im(u, v)"]).given("v >= 0").equals("2*v*faddeeva1_im(u, v) - 2*u*faddeeva1_re(u, v) - 2*faddeeva_re(u, v)"),
    Faddeeva2Im => Row::new("faddeeva2_im", "its imaginary part", Binary(|u, v| special::faddeeva(2, u, v)[1]),
        &["faddeeva3_im(u, v)", "faddeeva3_re(u, v)"]).given("v >= 0").equals("-2*u*faddeeva1_im(u, v) - 2*v*faddeeva1_re(u, v) - 2*faddeeva_im(u, v)"),
    Faddeeva3Re => Row::new("faddeeva3_re", "the real part of w'''", Binary(|u, v| special::faddeeva(3, u, v)[0]),
        &["2*v*faddeeva3_im(u, v) - 2*u*faddeeva3_re(u, v) - 6*faddeeva2_re(u, v)", "2*u*faddeeva3_im(u, v) + 2*v*faddeeva3_re(u, v) + 6*faddeeva2_im(u, v)"])
        .given("v >= 0").equals("2*v*faddeeva2_im(u, v) - 2*u*faddeeva2_re(u, v) - 4*faddeeva1_re(u, v)"),
    Faddeeva3Im => Row::new("faddeeva3_im", "its imaginary part", Binary(|u, v| special::faddeeva(3, u, v)[1]),
        &["-2*u*faddeeva3_im(u, v) - 2*v*faddeeva3_re(u, v) - 6*faddeeva2_im(u, v)", "2*v*faddeeva3_im(u, v) - 2*u*faddeeva3_re(u, v) - 6*faddeeva2_re(u, v)"])
        .given("v >= 0").equals("-2*u*faddeeva2_im(u, v) - 2*v*faddeeva2_re(u, v) - 4*faddeeva1_im(u, v)"),
    Voigt => Row::new("voigt", "the Voigt profile at u: a normal density of deviation v, blurred by a Cauchy one of half-width w", Ternary(special::voigt), &[
        "faddeeva1_re(u/(v*sqrt(2)), w/(v*sqrt(2)))/(2*sqrt(pi)*v^2)",
        "faddeeva2_re(u/(v*sqrt(2)), w/(v*sqrt(2)))/(2*sqrt(2*pi)*v^2)",
        "-faddeeva1_im(u/(v*sqrt(2)), w/(v*sqrt(2)))/(2*sqrt(pi)*v^2)"])
        .given("v >= 0 and w >= 0").sign(Sign::NONNEGATIVE)
        .equals("if(v == 0, w/(pi*(u^2 + w^2)), faddeeva_re(u/(v*sqrt(2)), w/(v*sqrt(2)))/(v*sqrt(2*pi)))"),
    Expm1 => Row::new("expm1", "exp(u) - 1, accurate near 0", Unary(f64::exp_m1), &["exp(u)"]).equals("exp(u) - 1")
        .monotonic(pxfm::f_expm1),
    Log1p => Row::new("log1p", "ln(1 + u), accurate near 0", Unary(|u| only_if(u > -1.0, u.ln_1p())), &["1/(1 + u)"])
        .given("u > -1").equals("ln(1 + u)").monotonic(pxfm::f_log1p),
    Sigmoid => Row::new("sigmoid", "the logistic function", Unary(|u| 1.0 / (1.0 + (-u).exp())), &["sigmoid(u)*sigmoid(-u)"])
        .equals("1/(1 + exp(-u))").sign(Sign::POSITIVE),
    Softplus => Row::new("softplus", "a smooth relu", Unary(|u| u.max(0.0) + (-u.abs()).exp().ln_1p()), &["sigmoid(u)"])
        .equals("ln(1 + exp(u))").sign(Sign::POSITIVE),
    Abs => Row::new("abs", "the absolute value, |u|", Unary(f64::abs), &["sign(u)"]).kink("u").even(),
    Sign => Row::new("sign", "-1, 0 or 1", Unary(|u| if u == 0.0 { 0.0 } else { u.signum() }), &["0"]).also(&["sgn"]).kink("u").odd(),
    Relu => Row::new("relu", "the positive part", Unary(|u| if u < 0.0 { 0.0 } else { u }), &["(1 + sign(u))/2"])
        .equals("max(u, 0)").kink("u").sign(Sign::NONNEGATIVE),
    Min => Row::new("min", "the smaller", Binary(|u, v| if u < v || u.is_nan() { u } else { v }), &["(1 - sign(u - v))/2", "(1 + sign(u - v))/2"])
        .equals("(u + v - abs(u - v))/2").kink("u - v"),
    Max => Row::new("max", "the larger", Binary(|u, v| if u > v || u.is_nan() { u } else { v }), &["(1 + sign(u - v))/2", "(1 - sign(u - v))/2"])
        .equals("(u + v + abs(u - v))/2").kink("u - v"),
    Floor => Row::new("floor", "the nearest whole number at or below", Unary(f64::floor), &["0"]).kink("u - floor(u + 1/2)"),
    Ceil => Row::new("ceil", "the nearest whole number at or above", Unary(f64::ceil), &["0"]).equals("-floor(-u)").kink("u - floor(u + 1/2)"),
    Mod => Row::new("mod", "the remainder, with the sign of v", Binary(remainder), &["1", "-floor(u/v)"])
        .given("v != 0").equals("u - v*floor(u/v)").kink("u/v - floor(u/v + 1/2)"),
    If => Row::new("if", "v where the condition u holds, and w elsewhere", Ternary(choose), &["0", "if(u, 1, 0)", "if(u, 0, 1)"]),
    Less => Row::test("<", |u, v| truth(u < v, u, v)).kink("u - v"),
    LessEqual => Row::test("<=", |u, v| truth(u <= v, u, v)).kink("u - v"),
    Equal => Row::test("==", |u, v| truth(u == v, u, v)).kink("u - v"),
    NotEqual => Row::test("!=", |u, v| truth(u != v, u, v)).kink("u - v"),
    And => Row::test("and", |u, v| choose(u, choose(v, 1.0, 0.0), 0.0)),
    Or => Row::test("or", |u, v| choose(u, 1.0, choose(v, 1.0, 0.0))),
}

fn only_if(defined: bool, value: f64) -> f64 {
    if defined { value } else { f64::NAN }
}

fn truth(holds: bool, u: f64, v: f64) -> f64 {
    only_if(!u.is_nan() && !v.is_nan(), f64::from(holds))
}

fn choose(condition: f64, then: f64, otherwise: f64) -> f64 {
    only_if(!condition.is_nan(), if condition == 0.0 { otherwise } else { then })
}

fn remainder(u: f64, v: f64) -> f64 {
    let r = u % v;
    if r != 0.0 && (r < 0.0) != (v < 0.0) { r + v } else { r }
}

impl Function {
    #[inline(always)]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The function that users call by this name. Relations and connectives have operators instead.
    pub fn named(name: &str) -> Option<Self> {
        Self::callable().find(|function| function.name() == name || function.row().aliases.contains(&name))
    }

    pub fn callable() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|function| !function.is_operator())
    }

    /// Whether it is written between its arguments, as `<` and `and` are.
    pub fn is_operator(self) -> bool {
        self.is_relation() || self.is_connective()
    }

    pub fn is_relation(self) -> bool {
        matches!(self, Function::Less | Function::LessEqual | Function::Equal | Function::NotEqual)
    }

    pub fn is_connective(self) -> bool {
        matches!(self, Function::And | Function::Or)
    }

    /// Whether this relation holds between two values that compare as `order`.
    pub fn holds_for(self, order: Ordering) -> bool {
        match self {
            Function::Less => order.is_lt(),
            Function::LessEqual => order.is_le(),
            Function::Equal => order.is_eq(),
            _ => order.is_ne(),
        }
    }

    /// Whether it has neither a kink nor a jump.
    pub fn is_smooth(self) -> bool {
        self.row().kink.is_empty()
    }

    #[inline(always)]
    pub fn arity(self) -> usize {
        self.row().partials.len()
    }

    /// The symbols that stand for the arguments in a row's formulas.
    pub fn parameters() -> [Symbol; 3] {
        static PARAMETERS: LazyLock<[Symbol; 3]> = LazyLock::new(|| ["u", "v", "w"].map(Symbol::new));
        *PARAMETERS
    }

    /// The derivative in argument `k`, in terms of [`Function::parameters`].
    pub fn partial_formula(self, k: usize) -> &'static Expr {
        formula(&self.formulas().partials[k], self.row().partials[k])
    }

    /// The derivative in argument `k`, at `args`.
    pub fn partial(self, k: usize, args: &[Expr]) -> Expr {
        instantiate(self.partial_formula(k), args)
    }

    /// The condition for it to be defined at `args`, unless it is defined everywhere.
    pub fn domain(self, args: &[Expr]) -> Option<Expr> {
        optional(&self.formulas().domain, self.row().domain, args)
    }

    /// Its value at `args` in terms of more basic functions, unless it is a primitive.
    pub fn definition(self, args: &[Expr]) -> Option<Expr> {
        optional(&self.formulas().definition, self.row().definition, args)
    }

    /// Like [`Function::definition`], but `asin` and `atan2`, which nobody wants to see so, go by `atan` too.
    pub fn reduction(self, args: &[Expr]) -> Option<Expr> {
        let atan = |slope: Expr| Expr::verbatim(Node::Call(Function::Atan, vec![slope]));
        match (self, args) {
            (Function::Asin, [u]) => Some(atan(u / ((-u.pow(2) + 1).sqrt() + 1)) * 2),
            (Function::Atan2, [y, x]) => {
                let half_turn = y.with(Function::Less, 0).choose(-Expr::pi(), Expr::pi());
                let off_the_axis = atan(y / x) + x.with(Function::Less, 0).choose(half_turn, 0);
                Some(x.with(Function::Equal, 0).choose(y.apply(Function::Sign) * Expr::pi() / 2, off_the_axis))
            }
            _ => self.definition(args),
        }
    }

    /// What is zero where it has a kink or a jump, unless it is smooth.
    pub fn kink(self, args: &[Expr]) -> Option<Expr> {
        optional(&self.formulas().kink, self.row().kink, args)
    }

    fn formulas(self) -> &'static Formulas {
        static ALL: LazyLock<Vec<Formulas>> = LazyLock::new(|| ROWS.iter().map(|_| Formulas::default()).collect());
        &ALL[self as usize]
    }
}

/// The formulas of a row, each read the first time that it is needed.
#[derive(Default)]
struct Formulas {
    partials: [OnceLock<Expr>; 3],
    domain: OnceLock<Expr>,
    definition: OnceLock<Expr>,
    kink: OnceLock<Expr>,
}

fn formula<'a>(cell: &'a OnceLock<Expr>, text: &str) -> &'a Expr {
    cell.get_or_init(|| read::formula(text).expect("a test reads every formula in the table"))
}

fn optional(cell: &OnceLock<Expr>, text: &str, args: &[Expr]) -> Option<Expr> {
    (!text.is_empty()).then(|| instantiate(formula(cell, text), args))
}

fn instantiate(formula: &Expr, args: &[Expr]) -> Expr {
    let bindings = Function::parameters().into_iter().zip(args.iter().cloned());
    Substitution::from_iter(bindings).apply_unlimited(formula)
}

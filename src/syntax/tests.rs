use super::*;

pub(super) struct Textbook;

impl Names for Textbook {
    fn meaning(&self, name: &str) -> Meaning {
        match name {
            "sin" | "cos" | "ln" | "sqrt" | "exp" | "grad" | "hess" | "diff" | "sum" | "norm" | "max" | "floor"
            | "dot" | "if" | "abs" | "ceil" | "asin" | "acos" | "log" => Meaning::Builtin,
            "f" => Meaning::Function,
            "e" | "pi" | "p" => Meaning::Constant,
            "x" | "y" => Meaning::Variable,
            _ => Meaning::Unknown,
        }
    }
}

fn echo(text: &str) -> String {
    parse_formula(text, &Textbook).map_or_else(|error| format!("error: {error}"), |ast| ast.to_string())
}

#[test]
fn reads_textbook_notation() {
    for (typed, understood) in [
        ("-x^2", "-x^2"),
        ("2^3^2", "2^(3^2)"),
        ("y^-2*z", "y^(-2)*z"),
        ("x**2", "x^2"),
        ("3(x + 1)(x - 1)", "3*(x + 1)*(x - 1)"),
        ("2e + 2e3 x - 1e-3", "2*e + 2e3*x - 1e-3"),
        ("1/2 x^2", "(1/2)*x^2"),
        ("axy + ax + xy^2 + xyx", "a*x*y + a*x + x*y^2 + x*y*x"),
        ("x1x2 + x1 + x2", "x1*x2 + x1 + x2"),
        ("xi + lr + r", "xi + lr + r"),
        ("diff(ux^2, ux)", "diff(ux^2, ux)"),
        ("x(x + 1) + f(x + 1) + u(u + 1)", "x*(x + 1) + f(x + 1) + u*(u + 1)"),
        ("2x sin 2x cos x", "2*x*sin(2*x)*cos(x)"),
        ("sin^2(x) + sin^-1 x + sin²x", "sin(x)^2 + asin(x) + sin(x)^2"),
        ("grad (x + 1)^2 + y at (1, 2)", "grad((x + 1)^2 + y) at (1, 2)"),
        ("diff x^2 - x, x", "diff(x^2 - x, x)"),
        ("diff (x^2, x) + 1", "diff(x^2, x) + 1"),
        ("grad f + p", "grad(f) + p"),
        ("f''(x) + f' - f", "f''(x) + f' - f"),
        ("3|x| + ||x - 5| - 1| + ||y||", "3*abs(x) + abs(abs(x - 5) - 1) + norm(y)"),
        ("（x − 1）² + 2·x⁻¹ ÷ √x₁", "(x - 1)^2 + 2*x^(-1)/sqrt(x1)"),
        ("2πr + β₁θ_t + 𝑥", "2*pi*r + beta1*theta_t + x"),
        ("∇f(1, 2) + ∇²f", "(grad(f) at (1, 2)) + hess(f)"),
        ("grad f at x = 1, y = 2 = p", "(grad(f) at x = 1, y = 2) = p"),
        ("sum(i = 1..n - 1, x[i + 1]x[i])", "sum(i = 1..n - 1, x[i + 1]*x[i])"),
        ("[i^2 for i in 1..3]'", "[i^2 for i = 1..3]'"),
        ("0 ≤ x < 2 and not y == 1", "0 <= x < 2 and not y = 1"),
        ("2 fit.a + `Time (s)`", "2*fit.a + `Time (s)`"),
        ("\\frac{\\alpha}{2} \\cdot e^{-x} \\sqrt{x}", "(alpha/2)*e^(-x)*sqrt(x)"),
        ("\\sqrt[3]{8} \\sqrt[n + 1]{x} + sqrt[1, 4]", "8^(1/3)*x^(1/(n + 1)) + sqrt([1, 4])"),
        ("\\mathrm{e}^{x} \\; \\operatorname{sin}\\big(\\mathbf{x}_{1}\\big)", "e^x*sin(x_1)"),
        ("\\lvert x \\rvert \\div \\|y\\| + \\varepsilon_0", "abs(x)/norm(y) + epsilon_0"),
        ("log_3(9) + log₅ 2x + log_b(x) + \\log_{7}{x}", "log(9, 3) + log(2*x, 5) + log(x, b) + log(x, 7)"),
        ("log_a + log_k x + log_a (x + 1)", "log_a + log_k*x + log_a*(x + 1)"),
        ("\\frac{d}{2} + d^2/y", "d/2 + d^2/y"),
        ("2[1 + x]^2 - exp[-x] + [x + 1][y - 1]", "2*(1 + x)^2 - exp(-x) + (x + 1)*(y - 1)"),
        ("[p x - y]'[p x - y] + 2[-1] + [x]*[x1..x2]", "(p*x - y)'*(p*x - y) + 2*[-1] + [x]*[x1..x2]"),
        ("[x + 1]", "[x + 1]"),
        ("exp -x^2 + sin ½x", "exp(-x^2) + sin((1/2)*x)"),
        ("2.*p + 1./p + 2.^p + p ⊙ p", "2.*p + 1/p + 2.^p + p.*p"),
        ("p^\\top p + fᵀ + x^T + x^(T)", "p'*p + transpose(f) + x^T + x^(T)"),
        ("nx̄ + \\hat{\\theta} + \\bar{y}_1", "n*x̄ + θ̂ + ȳ_1"),
        ("3f^2 f' + f f' + f^2 x", "3*f^2*f' + f*f' + f^2*x"),
        ("max{0, 1 - x} + \\max\\{x, y\\} + ⌊x/2⌋ + ⟨x, y⟩", "max(0, 1 - x) + max(x, y) + floor(x/2) + dot(x, y)"),
        (
            "||x - y||_2^2 + p‖x‖₁ + \\|x\\|_{\\infty} + ||x|| y",
            "norm(x - y, 2)^2 + p*norm(x, 1) + norm(x, inf) + norm(x)*y",
        ),
    ] {
        assert_eq!(echo(typed), understood);
    }
}

#[test]
fn a_claim_may_compare_the_value_at_a_named_point() {
    let is_equation = |text| {
        let statement = statements(text).next().unwrap().unwrap();
        let mut arguments = statement.arguments();
        arguments.word("check");
        arguments.expression(&Textbook).unwrap().as_equation().is_some()
    };
    assert!(is_equation("check f at p = 3"));
    assert!(!["f at p = 3", "check p f at p = 3", "check f(1) at p = 3"].into_iter().any(is_equation));
}

#[test]
fn refusals_offer_the_spelling() {
    for (typed, offered) in [
        ("1/2x", "`(1/2)*x` or `1/(2*x)`"),
        ("1/xy", "`(1/x)*y` or `1/(x*y)`"),
        ("1/2(x + 1)", "`1/(2*(x + 1))`"),
        ("e^2x", "`e^2*x` or `e^(2*x)`"),
        ("sinx", "`sin(x)`"),
        ("xcos2x", "`x cos(2x)`"),
        ("xsin(x)", "`x sin(...)`"),
        ("g(x)", "`g*(...)`"),
        ("np.exp(x)", "`exp`"),
        ("d/dx x^2", "`diff(x^2, x)`"),
        ("df/dx", "`diff(f, x)`"),
        ("\\frac{d}{dx} x^2", "`diff(x^2, x)`"),
        ("\\frac{\\mathrm{d}^{2} f}{\\mathrm{d}x^{2}}", "`diff(f, x, 2)`"),
        ("d²/dx² x^3", "`diff(x^3, x, 2)`"),
        ("d^2f/dx^2", "`diff(f, x, 2)`"),
        ("\\frac{\\partial f}{\\partial x}", "`diff(f, x)`"),
        ("\\int_0^1 x dx", "no integrals"),
        ("x \\pm 1", "found `\\pm`"),
        ("Sin[x]", "`sin(x)`"),
        ("x^2 if x > 0 else 0", "`if(condition, a, b)`"),
        ("[1 2]", "comma"),
        ("!5", "factorial"),
        ("x + * y", "expected a value, found `*`"),
        ("(x + 1; y)", "expected `)`, found `;`"),
        ("2|x + 1", "never closed"),
        ("\\frac{x}", "expected `{`"),
        ("f' x", "`f'*...`"),
        ("v + 2at - 1", "`a*t`"),
        ("x^TAx", "`^T Ax`"),
        ("∑(x - 1)²", "`sum(...)`"),
    ] {
        assert!(echo(typed).starts_with("error") && echo(typed).contains(offered), "{typed}: {}", echo(typed));
    }
}

#[test]
fn nesting_is_limited_but_generous() {
    assert!(parse_formula(&format!("{}x{}", "sin(-(".repeat(200), "))".repeat(200)), &Textbook).is_ok());
    for (before, after) in
        [("(", ")"), ("-", ""), ("sin ", ""), ("x^", ""), ("", "'"), ("", " at 1"), ("|", "|"), ("not ", "")]
    {
        assert!(echo(&format!("{}x{}", before.repeat(3000), after.repeat(3000))).contains("limit"), "{before}x{after}");
    }
}

/// With an alternative tried twice at each level, this would take 2^60 steps.
#[test]
fn a_mistake_deep_inside_is_found_without_backtracking() {
    for (before, after) in [
        ("x[", "]"),
        ("2|(", ")|"),
        ("(x at y = 1, z = ", ")"),
        ("\\frac{1}{", "}"),
        ("{a: ", "}"),
        ("[x for i = ", "]"),
        ("(x in ", ")"),
    ] {
        let text = format!("{}x + * y{}", before.repeat(60), after.repeat(60));
        assert!(echo(&text).contains("found `*`"), "{before}: {}", echo(&text));
    }
}

#[test]
fn splits_statements_up_to_a_malformed_one() {
    let script = "\u{feff}a = 1; b = 2 + # more\r\n 3\nfor k in [1,\n2]\n  check\n x\n = x\n end\nend\nc = (1]\nd = 4";
    let all: Vec<_> = statements(script).collect();
    let texts: Vec<_> = all.iter().flatten().map(|statement| statement.text().lines().next().unwrap()).collect();
    assert_eq!(texts, ["a = 1", "b = 2 + # more", "for k in [1,"]);
    assert_eq!(all[2].as_ref().unwrap().arguments().lines()[0].lines().len(), 2);
    assert!(all.len() == 4 && all[3].is_err());
}

#[test]
fn knows_when_more_lines_must_follow() {
    for text in ["f(x", "1 +", "check for x", "optimizer a(lr = 1)\n theta -= lr"] {
        assert!(is_incomplete(text), "{text}");
    }
    for text in ["", "x'", "(1]", "check x = x", "check = 2", "optimizer a = gd", "print \"a", "from numpy import *"] {
        assert!(!is_incomplete(text), "{text}");
    }
}

#[test]
fn tells_definitions_from_commands() {
    let is_definition = |text| statements(text).next().unwrap().unwrap().arguments().is_definition();
    assert!(["step = 1", "data(x) = x", "f(w[n + 1], c) = 1", "s += 1"].into_iter().all(is_definition));
    assert!(!["step 1", "check (x + 1) = 1", "f(1) = 2", "a == 1", "f(x)", "v[1] = 2"].into_iter().any(is_definition));
}

#[test]
fn text_holds_expressions() {
    let statement = statements("“{{a}} {2x:.3f}”").next().unwrap().unwrap();
    let pieces = statement.arguments().template(&Textbook).unwrap();
    let shown = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Value { ast, format } => format!("<{ast} {}>", format.as_deref().unwrap()),
    });
    assert_eq!(shown.collect::<String>(), "{a} <2*x .3f>");
}

#[test]
fn latex_keeps_text_as_text() {
    let latex = |text| parse_formula(text, &Textbook).unwrap().latex();
    assert_eq!(latex("(x + 1)/2 sqrt(beta1)"), "\\frac{x + 1}{2} \\sqrt{\\beta_{1}}");
    assert_eq!(latex("diff(sin(x), x) + grad(f)"), "\\frac{d}{d x}\\left[\\sin\\left(x\\right)\\right] + \\nabla f");
    assert_eq!(latex("lr*g - (-1)"), "\\mathrm{lr} \\, g - \\left(-1\\right)");
    assert_eq!(latex("`50% }`"), "\\text{50\\% \\}}");
}

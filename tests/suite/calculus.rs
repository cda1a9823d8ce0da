//! Derivatives, their working, other forms, equations and exported code, against hand calculations.

mod course;

use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Outcome, Script, near, numbers, run};

fn flat(text: &Value) -> String {
    match text {
        Value::Array(items) => format!("[{}]", items.iter().map(flat).collect::<Vec<_>>().join(", ")),
        _ => text.as_str().unwrap().into(),
    }
}

/// Insists that each statement, after `setup`, prints the text beside it.
#[track_caller]
fn prints(setup: &str, cases: &[(&str, &str)]) {
    let statements: Vec<&str> = cases.iter().map(|case| case.0).collect();
    let outcome = run(&format!("{setup}\n{}", statements.join("\n"))).ok();
    let printed: Vec<String> = outcome.of("value").into_iter().map(|value| flat(&value["text"])).collect();
    assert_eq!(printed, cases.iter().map(|case| case.1).collect::<Vec<_>>());
}

#[test]
fn derivatives_look_like_a_careful_persons() {
    prints(
        "function g",
        &[
            ("diff(0.1x^2, x)", "0.2*x"),
            ("diff(x^x, x)", "x^x*(ln(x) + 1)"),
            ("diff(x^n, x, 2)", "n*(n - 1)*x^(n - 2)"),
            ("diff(x/(x + 1)^2, x)", "(1 - x)/(x + 1)^3"),
            ("diff(ln(x + sqrt(x^2 + 1)), x)", "1/sqrt(x^2 + 1)"),
            ("diff(atan(x), x, 3)", "(6*x^2 - 2)/(x^2 + 1)^3"),
            ("diff(ln(abs(x)), x)", "1/x"),
            ("diff(abs(x)^3, x, 2)", "6*abs(x)"),
            ("diff(tan(x) - x, x)", "tan(x)^2"),
            ("diff(-ln(cos(x)), x)", "tan(x)"),
            ("diff(-y ln(sigmoid(z)) - (1 - y) ln(1 - sigmoid(z)), z)", "sigmoid(z) - y"),
            ("diff(ln(1 + exp(x)), x)", "1/(exp(-x) + 1)"),
            ("diff(g(x^2), x)", "2*x*g'(x^2)"),
        ],
    );
}

#[test]
fn the_derivative_of_a_sum_is_a_sum() {
    let setup = "data d = {x: [1, 2, 3], y: [2, 4, 7]}\nq(v[100]) = sum(i = 1..99, v[i]*v[i + 1])";
    prints(
        setup,
        &[
            ("diff(mean(d, (w*x - y)^2), w)", "2*mean(d, x*(w*x - y))"),
            ("diff(q, v[k])", "if(k >= 2, v[k - 1], 0) + if(k <= 99, v[k + 1], 0)"),
        ],
    );
}

#[test]
fn derivatives_over_rows_read_back() {
    let setup = "data d = {y: [2, 4, 7]}\nk(x) = mean(d, w^3 (x - y)^2)\n";
    for (formula, wanted) in [("prod(d, w y - 1)", 81.0), ("mean(d, k(y))", 76.0 / 3.0)] {
        let printed = run(&format!("{setup}diff({formula}, w)")).ok();
        near(
            &run(&format!("{setup}({}) at w = 1", flat(&printed.last()["text"]))).ok().last()["value"],
            &[wanted],
            1e-12,
        );
    }
}

#[test]
fn a_derivative_that_exists_is_found_as_a_limit() {
    for (function, question, wanted) in [
        ("f(x, y) = (x^2 + y^2)^(3/2)", "hess f at (0, 0)", &[0.0; 4][..]),
        ("f(x, y) = sqrt(x^4 + y^4)", "grad f at (0, 0)", &[0.0; 2]),
        ("f(x, b) = x^b", "hess f at (0, 2)", &[2.0, 0.0, 0.0, 0.0]),
        ("f(x) = if(x == 0, 1, sin(x)/x)", "f''(0)", &[-1.0 / 3.0]),
        ("f(x) = if(x == 0, 0, x + x^2 sin(1/x))", "f'(0)", &[1.0]),
        ("f(x) = if(x == 0, 0, exp(-1/x^2))", "f''(0)", &[0.0]),
        ("f(x) = acos(x)^2", "f'(1)", &[-2.0]),
        ("f(x) = cos(sqrt(x))", "f'(0)", &[-0.5]),
        ("f(x) = sum(k = 0..3, (k + 1) x^k)", "f''(0)", &[6.0]),
        ("f(x) = max(x, 0) - x + ln(1 + exp(-abs(x)))", "f''(0)", &[0.25]),
        ("f(x) = 1/(1 + exp(-x))", "f''(-800)", &[0.0]),
    ] {
        near(&run(&format!("{function}\n{question}")).ok().last()["value"], wanted, 1e-12);
    }
    for function in ["sqrt(x)", "x^(1/3)", "x^x"] {
        assert!(run(&format!("f(x) = {function}\nf'(0)")).error().contains("infinite"), "{function}");
    }
}

#[test]
fn the_working_names_its_rules_and_ends_in_the_answer() {
    let outcome = run("explain diff(x^2 sin(3x), x)").ok();
    let steps = outcome.last()["steps"].as_array().unwrap();
    let rules: Vec<_> = steps.iter().map(|step| step["rule"].as_str().unwrap()).collect();
    assert_eq!(
        rules,
        ["product rule", "power rule", "chain rule: sin(u) with u = 3*x", "constant multiple rule", "simplify"]
    );

    for question in ["diff(f, x, 2, y)", "grad f", "hess f", "g''(t)", "grad f at (1, 2)"] {
        let outcome = run(&format!("f(x, y) = x^3 exp(x y)\ng(x) = x/(x + 1)\n{question}\nexplain {question}")).ok();
        assert_eq!(
            outcome.last()["steps"].as_array().unwrap().last().unwrap()["text"],
            outcome.texts()[0],
            "{question}"
        );
    }
}

#[test]
fn each_step_reads_back_with_the_same_value() {
    let outcome = run("explain diff(x^2 exp(sin x)/(1 + x), x, 2)").ok();
    let steps = outcome.last()["steps"].as_array().unwrap();
    let script: String = steps.iter().map(|step| format!("({}) at x = 0\n", step["text"].as_str().unwrap())).collect();
    near(&run(&script).ok().values(), &vec![2.0; steps.len()], 1e-12);
}

#[test]
fn other_forms() {
    prints(
        "",
        &[
            ("expand((x + 1)^3)", "x^3 + 3*x^2 + 3*x + 1"),
            ("factor(x^2 - 0.25)", "(x - 0.5)*(x + 0.5)"),
            ("factor(x^4 + 4)", "(x^2 - 2*x + 2)*(x^2 + 2*x + 2)"),
            ("factor(x^3 + y^3 + z^3 - 3 x y z)", "(x + y + z)*(x^2 - x*y - x*z + y^2 - y*z + z^2)"),
            ("factor(x^4 - 10x^2 + 1)", "x^4 - 10*x^2 + 1"),
            ("simplify((x^2 - 1)/(x - 1))", "x + 1"),
            ("simplify(1/(x - 1) - 1/(x + 1))", "2/(x^2 - 1)"),
            ("simplify(sin(a) cos(b) + cos(a) sin(b))", "sin(a + b)"),
            ("simplify(sqrt(x^2 + 2x + 1))", "abs(x + 1)"),
            ("simplify(ln(8)/ln(2))", "3"),
            ("simplify(if(x, x^2, 0))", "if(x, x^2, 0)"),
            ("simplify(ln(x*y))", "ln(x*y)"),
            ("simplify(asin(sin(x)))", "asin(sin(x))"),
        ],
    );
}

#[test]
fn taylor_polynomials() {
    prints(
        "function g\ndata d = {t: [1, 2, 3]}\nm(w, c) = mean(d, exp(w t + c))",
        &[
            ("taylor(sin(x)/x, x, 0, 4)", "1 - x^2/6 + x^4/120"),
            ("taylor(ln(x), x, 1, 2)", "(x - 1) - (x - 1)^2/2"),
            ("taylor((1 + x)^(1/x), x, 0, 2)", "e - e*x/2 + 11*e*x^2/24"),
            ("taylor(g(x), x, a, 2)", "g(a) + g'(a)*(x - a) + g''(a)*(x - a)^2/2"),
            ("taylor(exp(x) cos(y), [x, y], (0, 0), 2)", "1 + x + x^2/2 - y^2/2"),
            ("taylor(m, (0, 0), 2) at w = 3, c = 1", "35.5"),
            ("taylor(floor(0.5^(1/3))^x, x, 1, 2)", "0"),
            ("taylor((sin(1)^2 + cos(1)^2 - 1)^x, x, 1, 2)", "0"),
            ("taylor(atan2(x, 1), x, 0, 3)", "x - x^3/3"),
        ],
    );
    for function in ["abs(x)", "sqrt(x)", "1/x", "ln(x)", "sin(1/x)", "max(x, 0)", "atan2(x, -1)"] {
        assert!(run(&format!("taylor({function}, x, 0, 2)")).error().contains("no Taylor polynomial"), "{function}");
    }
}

#[test]
fn solve_gives_every_real_solution_or_an_error() {
    prints(
        "",
        &[
            ("solve(x^2 = 2, x)", "[-sqrt(2), sqrt(2)]"),
            ("solve(x^2 + 1 = 0, x)", "[]"),
            ("solve(x^2 = exp(-1000) - exp(-999), x)", "[]"),
            ("solve((x - 1)^2*(x^3 - 2) = 0, x)", "[1, 2^(1/3)]"),
            ("solve((x^2 - 1)/(x - 1) = 0, x)", "[-1]"),
            ("solve(x ln(x) = 0, x)", "[1]"),
            ("solve(sqrt(x + 2) = x, x)", "[2]"),
            ("solve(|x - 1| = 2x, x)", "[1/3]"),
            ("solve(exp(2x) - 3exp(x) + 2 = 0, x)", "[0, ln(2)]"),
            ("solve(exp(2x) = 3, x)", "[ln(3)/2]"),
            ("solve([a x + b y = 1, c x + d y = 0], [x, y])", "[[d/(a*d - b*c), -c/(a*d - b*c)]]"),
            ("solve([x + y = 1, x + y = 2], [x, y])", "[]"),
            ("solve([x^2 = y, y^2 = x], [x, y])", "[[0, 0], [1, 1]]"),
        ],
    );
    let cosines = [8.0, 4.0, 2.0].map(|ninths: f64| 2.0 * (ninths * std::f64::consts::PI / 9.0).cos());
    near(&run("solve(x^3 - 3x + 1 = 0, x)").ok().last()["value"], &cosines, 1e-14);
    let himmelblau = "f(x, y) = (x^2 + y - 11)^2 + (x + y^2 - 7)^2\nsolve([diff(f, x) = 0, diff(f, y) = 0], [x, y])";
    assert_eq!(numbers(&run(himmelblau).ok().last()["value"]).len(), 2 * 9);
    for equation in ["sin(x) = 0", "|x| = x", "x^3 + a x + 1 = 0"] {
        assert!(run(&format!("r = solve({equation}, x)")).error().contains("every solution"), "{equation}");
    }
}

#[test]
fn a_rounded_root_at_the_edge_of_a_domain_is_on_the_right_side_of_it() {
    const PLASTIC_NUMBER: f64 = 1.324717957244746;
    for (equation, roots) in [
        ("sqrt(x^3 - x - 1) = 0", &[PLASTIC_NUMBER][..]),
        ("sqrt(1 + x - x^3) = 0", &[PLASTIC_NUMBER]),
        ("abs(x^3 - x - 1) = -(x^3 - x - 1)^2", &[PLASTIC_NUMBER]),
        ("(x^3 - x - 1) ln(1 + x - x^3) = 0", &[-1.0, 0.0, 1.0]),
    ] {
        near(&run(&format!("solve({equation}, x)")).ok().last()["value"], roots, 1e-14);
    }
}

#[test]
fn a_free_unknown_keeps_to_its_domain() {
    let outcome = Script::new("solve(ln(x) = ln(x), x)").human();
    assert!(outcome.stdout.contains("x is free, where x > 0"), "{}", outcome.stdout);
}

#[test]
fn rare_functions_appear_only_where_they_were_used() {
    prints(
        "",
        &[
            ("diff(ln(sin(x)), x)", "cos(x)/sin(x)"),
            ("diff(1/sin(x), x)", "-cos(x)/sin(x)^2"),
            ("diff(ln(sinh(x)), x)", "cosh(x)/sinh(x)"),
            ("diff(tanh(x), x)", "1 - tanh(x)^2"),
            ("diff(1/cos(x), x)", "sec(x)*tan(x)"),
            ("diff(ln(csc(x)), x)", "-cot(x)"),
        ],
    );
    for formula in ["tanh(x)", "x tanh(x)", "tanh(2x)/(1 + exp(-x))", "1/cosh(x)", "ln(tan(x))", "x/sinh(x)"] {
        let outcome = run(&format!("diff({formula}, x); diff({formula}, x, 2); simplify(diff({formula}, x))")).ok();
        let printed = flat(&outcome.texts());
        assert!(!["cot", "csc", "sech"].iter().any(|name| printed.contains(name)), "{printed}");
    }
}

#[test]
fn parts_that_are_undefined_somewhere_do_not_make_algebra_go_round() {
    prints("", &[("simplify(sin(1/x + 1))", "sin(1/x + 1)"), ("simplify(cos(2/x))", "cos(2/x)")]);
    for function in ["asin", "acos", "atan", "acot"] {
        assert!(run(&format!("taylor({function}(ln(x)), x, 0, 2)")).error().contains("no Taylor polynomial"));
    }
}

#[test]
fn polynomials_may_be_written_as_sums() {
    prints(
        "data d = {x: [1, 2, 3], y: [2, 4, 7]}\nf(v[2]) = sum(i = 1..2, v[i]^2)
         p(t) = sum(k = 0..1000, t^k)\nq(t) = sum(k = 0..1000, k t^(1000 - k))",
        &[
            ("solve(diff(mean(d, (w*x - y)^2), w) = 0, w)", "[31/14]"),
            ("solve(sum(i = 1..3, t - i) = 0, t)", "[2]"),
            ("solve(sum(i = 1..1000, t - i) = 0, t)", "[1001/2]"),
            ("solve(sum(k = 0..41, t^k) = 0, t)", "[-1]"),
            ("solve(prod(i = 1..3, t - i) = 0, t)", "[1, 2, 3]"),
            ("taylor(f, (1, 1), 1)", "2 + 2*(v[1] - 1) + 2*(v[2] - 1)"),
            ("taylor(sum(i = 1..3, t^i), t, 0, 2)", "t + t^2"),
            ("taylor(p, 0, 2)", "1 + t + t^2"),
            ("p'(0)", "1"),
            ("p''(0)", "2"),
            ("q'(0)", "999"),
            ("simplify(mean(d, (2.5x - 2/3 - y)^2))", "1/18"),
        ],
    );
    let outcome = run("data d = {x: [1, 2, 3], y: [2, 4, 7]}\nm(w, b) = mean(d, (w x + b - y)^2)\nstationary m").ok();
    assert_eq!(outcome.last()["complete"], json!(true));
}

#[test]
fn a_long_sum_at_a_kink_is_answered_or_refused() {
    let sum = |count: usize, term: fn(usize) -> String| (0..count).map(term).collect::<Vec<_>>().join(" + ");
    let outcome = run(&format!("f(x) = x abs(x) + {}\nf'(0)", sum(100, |k| format!("abs(x - {k})")))).ok();
    near(&outcome.last()["value"], &[-99.0], 0.0);
    assert!(run(&format!("f(x) = {}\nf'(0)", sum(7000, |k| format!("abs(x + {k}x^2)")))).error().contains("limit"));
}

#[test]
fn latex_source() {
    let outcome = run("latex diff(sqrt(1 + theta^2), theta)").ok();
    assert_eq!(outcome.last()["text"], json!(r"\frac{\theta}{\sqrt{\theta^{2} + 1}}"));
}

#[test]
fn work_past_a_limit_is_refused_by_name() {
    for statement in
        ["diff(tan(x^x), x, 100000)", "expand((a + b + c + d + x + y)^500)", "taylor(exp(x), x, 0, 100000)"]
    {
        assert!(run(statement).error().contains("limit"), "{statement}");
    }
}

/// Keywords for names, odd roots, a guarded branch, functions that overflow when written naively, sums and data.
const EXPORTED: &str = "\
data d = {t: [1, 2, 3], y: [2, 4, 7]}
A = [[2, 1], [1, 3]]
f(lambda, double) = lambda^(1/3) + if(lambda > 0, sqrt(lambda) ln(sqrt(lambda)), erf(double)) + max(lambda, double)^2 \
    + ln(1 + exp(-200lambda)) + tanh(400lambda double) + mod(double, 0.3)/2 + mean(d, (lambda t + double - y)^2)
g(x[40], c) = sum(i = 1..39, (x[i + 1] - c x[i]^2)^2/i)/norm(x) + sum(i = 1..2, sum(j = 1..i, A[i, j] x[i] x[2j])) \
    + prod(i = 1..3, x[i])
p = [if(i <= 40, i/40, 2) for i = 1..41]
";

/// Exports both functions, has `results` print their values, gradients and Hessians, and compares with gradus's own.
fn check_export(extension: &str, results: impl Fn(&Outcome) -> Option<String>) {
    let questions = "f(-8, 0.7); grad f at (-8, 0.7); hess f at (-8, 0.7); g at p; grad g at p; hess g at p";
    let outcome =
        run(&format!("{EXPORTED}{questions}\nexport f to \"f.{extension}\"\nexport g to \"g.{extension}\"")).ok();
    let Some(printed) = results(&outcome) else { return };
    let (got, wanted) =
        (printed.split_whitespace().map(|word| word.parse::<f64>().unwrap()), numbers(&outcome.values()));
    assert_eq!(got.clone().count(), wanted.len());
    got.zip(wanted)
        .for_each(|(got, wanted)| assert!((got - wanted).abs() <= 1e-11 * (1.0 + wanted.abs()), "{got} {wanted}"));
}

/// What a program prints, or `None` if it is not installed.
fn output(outcome: &Outcome, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Option<String> {
    let Ok(output) = Command::new(&program).args(arguments).current_dir(outcome.folder.path()).output() else {
        // The harness would hide `eprintln!` from a test that passes.
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        let line = format!("SKIPPED {test}: {} is not installed\n", program.as_ref().display());
        std::io::stderr().write_all(line.as_bytes()).unwrap();
        return None;
    };
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).ok()
}

#[test]
fn exported_python_gives_the_same_numbers() {
    let main = "import f, g
for module, point in (f, (-8.0, 0.7)), (g, ([i / 40 for i in range(1, 41)], 2.0)):
    print(module.f(*point), *module.grad(*point), *sum(module.hess(*point), []))";
    check_export("py", |outcome| output(outcome, "python3", &["-c", main]));
}

/// At 0 the derivatives of `u^b` in `b` are 0, although their formulas have `ln(u)`.
#[test]
fn an_exported_power_has_its_derivatives_where_the_base_is_zero() {
    let outcome = run("f(u, b) = u^b\nexport f to \"f.py\"").ok();
    let main = "import f; print([f.grad(0.0, 2.0), f.hess(0.0, 2.0)])";
    let Some(printed) = output(&outcome, "python3", &["-c", main]) else { return };
    near(&serde_json::from_str(&printed).unwrap(), &[0.0, 0.0, 2.0, 0.0, 0.0, 0.0], 0.0);
}

#[test]
fn exported_c_gives_the_same_numbers() {
    let main = r#"#include <stdio.h>
int main(void) {
    double x[40], first[N], second[N][N];
    for (int i = 0; i < 40; i++) x[i] = (i + 1) / 40.0;
    grad(POINT, first);
    hess(POINT, second);
    printf("%.17g ", f(POINT));
    for (int i = 0; i < N; i++) printf("%.17g ", first[i]);
    for (int i = 0; i < N * N; i++) printf("%.17g ", second[i / N][i % N]);
}"#;
    check_export("c", |outcome| {
        std::fs::write(outcome.folder.path().join("main.c"), main).unwrap();
        let printed = [("f.c", "-DN=2", "-DPOINT=-8,0.7"), ("g.c", "-DN=41", "-DPOINT=x,2")].map(|(file, n, point)| {
            output(outcome, "cc", &["-std=c99", "-include", file, n, point, "main.c", "-o", "main", "-lm"])?;
            output(outcome, outcome.folder.path().join("main"), &[])
        });
        printed.into_iter().collect()
    });
}

#[test]
fn exported_rust_gives_the_same_numbers() {
    let main = r#"mod f;
mod g;
fn main() {
    let x: Vec<f64> = (1..=40).map(|i| f64::from(i) / 40.0).collect();
    let all = format!("{:?}", (f::f(-8.0, 0.7), f::grad(-8.0, 0.7), f::hess(-8.0, 0.7), g::f(&x, 2.0), g::grad(&x, 2.0), g::hess(&x, 2.0)));
    println!("{}", all.replace(['(', ')', '[', ']', ','], " "));
}"#;
    check_export("rs", |outcome| {
        std::fs::write(outcome.folder.path().join("main.rs"), main).unwrap();
        output(outcome, "rustc", &["--edition=2021", "-Dwarnings", "main.rs", "-o", "main"])?;
        output(outcome, outcome.folder.path().join("main"), &[])
    });
}

#[test]
fn an_exported_hessian_is_zero_on_a_flat_branch() {
    let outcome = run("f(x) = max(x, 0)^1.5\nexport f to \"f.py\"").ok();
    let main = "import f; print([f.hess(-1.0), f.hess(4.0)])";
    let Some(printed) = output(&outcome, "python3", &["-c", main]) else { return };
    near(&serde_json::from_str(&printed).unwrap(), &[0.0, 0.375], 0.0);
}

/// Each formula, a point where a plain translation overflows or differs, and the value and slope in `x` there.
const EDGES: &[(&str, [f64; 2], [f64; 2])] = &[
    ("ln(exp(x) + exp(y))", [800.0, 1.0], [800.0, 1.0]),
    ("ln(sum(i = 1..50, exp(i x + y)))", [100.0, 1.0], [5001.0, 50.0]),
    ("exp(x)/(exp(x) + exp(y))", [900.0, 900.0], [0.5, 0.25]),
    ("coth(x) + y", [800.0, 1.0], [2.0, 0.0]),
    ("y/cosh(x) + 1/(1 + 2^x) + y", [2000.0, 1.0], [1.0, f64::INFINITY]),
    ("atan2(-y, x)", [-1.0, 0.0], [std::f64::consts::PI, 0.0]),
    ("mod(x, 3) + mod(y, 3)", [1e17, -1.0], [3.0, 1.0]),
    ("max(x, y) + min(y, x)", [f64::NAN, 1.0], [f64::NAN, f64::INFINITY]),
    ("sum(i = 49999..50000, sum(j = 49999..i, if(i j > 2000000000, x, y)))", [1.0, 0.0], [3.0, 3.0]),
];

/// `program` gives what the exported file prints for a point: the value, then the slope. An infinite slope is not compared.
fn check_edges(extension: &str, program: impl Fn(&Outcome, [f64; 2]) -> Option<String>) {
    for (formula, point, wanted) in EDGES {
        let outcome = run(&format!("f(x, y) = {formula}\nexport f to \"f.{extension}\"")).ok();
        let Some(printed) = program(&outcome, *point) else { return };
        let got: Vec<f64> = printed.split_whitespace().map(|word| word.parse().unwrap()).collect();
        let agrees = |(got, wanted): (&f64, &f64)| {
            wanted.is_infinite() || (got - wanted).abs() < 1e-12 || got.is_nan() && wanted.is_nan()
        };
        assert!(got.len() == 2 && got.iter().zip(wanted).all(agrees), "{formula} in .{extension}: {printed}");
    }
}

#[test]
fn exported_code_has_the_same_values_at_the_edges() {
    check_edges("py", |outcome, [x, y]| {
        let main = format!("import f; p = float('{x}'), float('{y}'); print(f.f(*p), f.grad(*p)[0])");
        output(outcome, "python3", &["-c", &main])
    });
    check_edges("c", |outcome, [x, y]| {
        let main = format!(
            "#include <stdio.h>\n#include \"f.c\"\n#define NaN NAN\n\
             int main(void) {{ double g[2]; grad({x:?}, {y:?}, g); printf(\"%.17g %.17g\", f({x:?}, {y:?}), g[0]); }}"
        );
        std::fs::write(outcome.folder.path().join("main.c"), main).unwrap();
        output(outcome, "cc", &["-std=c99", "main.c", "-o", "main", "-lm"])?;
        output(outcome, outcome.folder.path().join("main"), &[])
    });
    check_edges("rs", |outcome, point| {
        let point = format!("{:?}, {:?}", point[0], point[1]).replace("NaN", "f64::NAN");
        let main = format!("mod f;\nfn main() {{ println!(\"{{}} {{}}\", f::f({point}), f::grad({point})[0]); }}");
        std::fs::write(outcome.folder.path().join("main.rs"), main).unwrap();
        output(outcome, "rustc", &["--edition=2021", "-Dwarnings", "main.rs", "-o", "main"])?;
        output(outcome, outcome.folder.path().join("main"), &[])
    });
}

#[test]
fn latex_has_room_for_more_than_ten_columns() {
    for matrix in ["eye(11)", "[[a + i j for i = 1..11] for j = 1..2]"] {
        let outcome = run(&format!("latex {matrix}")).ok();
        assert!(outcome.last()["text"].as_str().unwrap().starts_with(r"\left[\begin{array}{ccccccccccc} "));
    }
}

//! Marking: wrong answers of the kinds that students hand in, each made by one known slip. They are model-labelled.

use crate::support::run;

/// A claim, and words of the hint that names its slip.
#[rustfmt::skip]
const ANSWERS: [(&str, &str); 40] = [
    ("diff((3x + 1)^5, x) = 5(3x + 1)^4", "inner derivative of `3*x + 1`"),
    ("diff((1 - x)^2, x) = 2(1 - x)", "inner derivative of `1 - x`"),
    ("diff(sum(i = 1..n, (y[i] - a*x[i])^2), a) = 2sum(i = 1..n, y[i] - a*x[i])", "chain rule"),
    ("diff(ln(1 + x^2), x) = 1/(1 + x^2)", "inner derivative of `x^2 + 1`"),
    ("diff(sin(x^2), x) = cos(2x)", "must stay as it is"),
    ("diff(sin(2x) + cos(5x), x) = cos(2x) - sin(5x)", "chain rule"),
    ("diff((2x)^3, x) = 3(2x)^2", "inner derivative of `2*x`"),
    ("grad((x - 2y)^2, [x, y]) = [2(x - 2y), 2(x - 2y)]", "chain rule"),
    ("diff(x^3 ln(x), x) = 3x^2/x", "were multiplied: the product rule"),
    ("diff(x^2 cos(x), x) = 2x cos(x)", "is missing: the product rule"),
    ("diff(x^2*x^5, x) = 2x*5x^4", "were multiplied: the product rule"),
    ("diff(sin(x)/x^2, x) = cos(x)/(2x)", "differentiated separately"),
    ("diff(x/(x + 1), x) = (x - (x + 1))/(x + 1)^2", "wrong order"),
    ("diff(x^2/(x + 3), x) = (2x(x + 3) - x^2)/(x + 3)", "not squared"),
    ("diff(exp(x)/x, x) = (x exp(x) + exp(x))/x^2", "were added"),
    ("diff(5^x, x) = x*5^(x - 1)", "power rule does not apply"),
    ("diff(3^x, x) = 3^x", "`ln(3)` is missing"),
    ("diff(x^x, x) = x*x^(x - 1)", "both base and exponent vary"),
    ("diff(x^-3, x) = -3x^-2", "and not up"),
    ("diff(x^4, x) = x^5/5", "integrated"),
    ("diff(cos(3x), x) = 3sin(3x)", "the derivative of `cos(u)`"),
    ("diff(x^3 + 7, x) = 3x^2 + 7", "is constant in `x`"),
    ("diff(x^2 + y^2, x) = 2x + 2y", "is constant in `x`"),
    ("diff(x^4, x, 2) = 4x^3", "first derivative"),
    ("(x + 3)^2 = x^2 + 9", "taken term by term"),
    ("(a - b)^2 = a^2 - b^2", "taken term by term"),
    ("sqrt(x^2 + 16) = x + 4", "taken term by term"),
    ("ln(x + y) = ln(x) + ln(y)", "taken term by term"),
    ("1/(x + y) = 1/x + 1/y", "sum in its denominator"),
    ("a/b + c/d = (a + c)/(b + d)", "common denominator"),
    ("(2x + 5)/2 = x + 5", "divides every term"),
    ("7 - 2(x - 3) = 7 - 2x - 6", "changes the sign of every term"),
    ("3(x + 4) = 3x + 4", "not only the first"),
    ("(x^3)^4 = x^7", "exponents multiply"),
    ("(3x)^2 = 3x^2", "applies to every factor"),
    ("-3x > 12 => x > -4", "was not turned"),
    ("-1 < 1 - 20a < 1 => 1/10 < a < 0", "was not turned"),
    ("4x + 3 = 15 => 4x = 18", "moves to the other side"),
    ("(x - 1)(x - 2) = 6 => x = 7 or x = 8", "only when it is 0"),
    ("x^2 = 5x => x = 5", "a solution was lost"),
];

fn hints(setup: &str, claims: &[&str]) -> Vec<Option<String>> {
    let outcome = run(&claims.iter().fold(setup.to_string(), |script, claim| format!("{script}\ncheck {claim}")));
    let steps = outcome.of("check").into_iter().map(|check| &check["steps"][0]).collect::<Vec<_>>();
    assert!(steps.len() == claims.len() && steps.iter().all(|step| step["verdict"] == "differs"), "{}", outcome.stdout);
    steps.into_iter().map(|step| step["hint"].as_str().map(String::from)).collect()
}

#[track_caller]
fn assert_named(setup: &str, answers: &[(&str, &str)]) {
    let claims: Vec<_> = answers.iter().map(|(claim, _)| *claim).collect();
    for ((claim, words), hint) in answers.iter().zip(hints(setup, &claims)) {
        assert!(
            hint.as_ref().is_some_and(|hint| hint.contains(words) && !hint.starts_with("either")),
            "{claim}: {hint:?}"
        );
    }
}

#[test]
fn each_slip_is_named() {
    assert_named("", &ANSWERS);
}

#[test]
fn a_slip_is_found_through_names_points_and_entries() {
    assert_named(
        "f(x) = (5x - 1)^3\nq(x, y) = (x - 3y)^2\nfunction h",
        &[
            ("f'(x) = 3(5x - 1)^2", "a factor of `5`"),
            ("f'(2) = 243", "chain rule"),
            ("grad q = [2(x - 3y), 2(x - 3y)]", "a factor of `-3`"),
            ("grad q = [-6(x - 3y), 2(x - 3y)]", "wrong order"),
            ("jacobian([x*y, x + y], [x, y]) = [[y, 1], [x, 1]]", "transposed"),
            ("h(x + 2) = h(x) + h(2)", "term by term"),
            ("diff(x^2 + (4 - 2x)^2, x) = 0 => 2x + 2(4 - 2x) = 0", "inner derivative of `4 - 2*x`"),
            ("x^2 - 4x + 1 = 0 => x = 4 + sqrt(3) or x = 4 - sqrt(3)", "quadratic formula"),
            ("diff(x*ln(x), x) = ln(x) - 1", "the sign of the term `1`"),
            ("diff(ln(x), x, 2) = 1/x^2", "the sign is wrong"),
            ("6x + 9 = 21 => 2x + 9 = 7", "`9` was not divided by `3`"),
            ("diff(x^2*exp(x), x, 2) = 2exp(x) + x^2*exp(x)", "`4*x*exp(x)` may have been dropped"),
            ("1/x < 2 => 1 < 2x", "may be negative"),
        ],
    );
}

#[test]
fn nothing_is_said_where_no_one_slip_fits() {
    let claims = [
        "diff(x^2 sin(x), x) = 7x + cos(x)",
        "diff(x^3, x) = 0",
        "(x + 2)(x + 3) = x^2 + 6x + 5",
        "x^2 + 9 = (x + 3)^2",
        "2 + 3 = 6",
        "x < 3 => x < 5",
        "x^2 < 4 => x < 2",
    ];
    assert_eq!(hints("", &claims), vec![None; claims.len()]);
}

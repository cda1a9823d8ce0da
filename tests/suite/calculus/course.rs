//! Implicit and directional derivatives, closed sums, and estimates. The wanted values are worked by hand.

use serde_json::json;

use crate::support::{near, refusals, run, values};

#[test]
fn implicit_derivatives() {
    let texts = run("diff(y, x, 2) given x^2 + y^2 = 9\ndy/dx given x*y = 1\ndiff(z, y) given x^2 + y^2 + z^2 = 1\n\
                     function y(x)\ndiff(y, x) given x^2 - y^2 = 1");
    assert_eq!(texts.ok().texts(), json!(["-9/y^3", "-y/x", "-y/z", "x/y"]));
    values(&[
        ("diff(y, x) given x^3 + y^3 = 6x*y at (3, 3)", &[-1.0]),
        ("diff(y, x, 2) given x^3 + y^3 = 6x*y at x = 3, y = 3", &[-16.0 / 3.0]),
        ("diff(y, x) at (2, 1) given y^3 + y = x", &[0.25]),
        ("diff([u, v], x) given u + v = x, u*v = 6 at u = 3, v = 2, x = 5", &[3.0, -2.0]),
    ]);
    let claims = run("check diff(y, x) = -x/(4y) given x^2 + 4y^2 = 1\ncheck diff(x*y, x) = y given x + y = 1").ok();
    assert!(claims.of("check").iter().all(|check| check["steps"][0]["verdict"] == "proved"));
    refusals(&[
        ("diff(y, x) given x^2 + y^2 = 25 at (3, 3)", "not on the curve"),
        ("diff(y, x) given x^2 + y^2 = 25 at (5, 0)", "vertical"),
        ("diff(w, x) given x^2 + y^2 = 25", "`w` is not in the equation"),
        ("diff(y, t) given x^2 + y^2 = 25", "`t` is not in the equation"),
    ]);
}

/// The gradient gives 0 for the first and nothing for the second.
#[test]
fn a_slope_at_a_point_is_taken_along_the_line() {
    values(&[
        ("directional(if(x = 0 and y = 0, 0, x^2*y/(x^2 + y^2)), (1, 1)) at (0, 0)", &[2f64.sqrt() / 4.0]),
        ("directional(cbrt(x^3 + y^3), (1, 1)) at (0, 0)", &[2f64.cbrt() / 2f64.sqrt()]),
    ]);
    refusals(&[("directional(floor(x) + y, (-1, 1)) at (0, 0)", "a kink or a jump")]);
}

#[test]
fn slopes_along_a_direction_and_laplacians() {
    values(&[
        ("f(x, y, z) = x*y^2*z\ndirectional(f, (1, 2, -2)) at (1, 2, 3)", &[28.0 / 3.0]),
        ("f(x, y) = x^2 + 3y\ndirectional(f, -grad f) at (2, 0)", &[-5.0]),
        ("laplacian(1/sqrt(x^2 + y^2 + z^2))", &[0.0]),
        ("laplacian(a*x^4 + y^2, [x, y]) at a = 2, x = 1", &[26.0]),
        ("q(w[50]) = sum(w^3)\nlaplacian q at ones(50)", &[300.0]),
    ]);
    refusals(&[("directional(x*y, (0, 0))", "no direction"), ("directional(x*y, (1, 2, 3))", "one entry for each")]);
}

#[test]
fn a_closed_sum_has_the_value_of_its_terms() {
    let bodies = [
        "i^5 - i",
        "(2i + 1)^2*r^i",
        "r^(n - i)*i",
        "(-1)^i*i^2",
        "exp(-r*i)",
        "r^(2i + 1) + 3",
        "sum(j = 1..i, j*r^j)",
    ];
    for body in bodies {
        let sum = format!("sum(i = 2..n, {body})");
        let outcome = run(&format!("simplify({sum})\nsimplify({sum})/{sum} at n = 7, r = 0.3")).ok();
        assert!(!outcome.texts()[0].as_str().unwrap().contains("sum"), "{body}");
        near(&outcome.last()["value"], &[1.0], 1e-12);
    }
    values(&[("simplify(sum(k = 1..inf, k/3^k))", &[0.75])]);
}

#[test]
fn a_closed_sum_says_what_it_assumes() {
    for (sum, note) in [("i = 0..n, r^i", "r != 1"), ("i = 0..inf, r^i", "abs(r) < 1"), ("i = 5..n, i", "n >= 4")] {
        assert_eq!(run(&format!("simplify(sum({sum}))")).ok().last()["notes"], json!([format!("provided {note}")]));
    }
    refusals(&[("simplify(sum(i = 1..inf, 2^i))", "diverges"), ("prod(i = 1..inf, 1 + 1/i^2)", "has no end")]);
    // No finite number of terms stands in for all of them.
    assert_eq!(run("check sum(i = 1..inf, 1/2^i) < 1").status, 1);
    assert_eq!(run("check sum(i = 0..inf, 1/2^i) = 2").status, 0);
}

/// An inner range may be empty for some values of the outer index, and a range stops short of an end like `n/2`.
#[test]
fn a_sum_is_closed_only_to_what_it_adds_up_to() {
    values(&[
        ("simplify(sum(i = 0..n, sum(j = 1..i - 1, 1))) at n = 5", &[10.0]),
        ("simplify(sum(i = 1..n, sum(j = 2i..n, 1))) at n = 10", &[25.0]),
        ("simplify(sum(i = 1..n, sum(j = i + 2..n, 1))) at n = 5", &[6.0]),
        ("sum(k = 1..inf, 1/(1 + r)^k) at r = 0.05", &[20.0]),
    ]);
    let triangle = run("simplify(sum(i = 1..n, sum(j = i..n, j)))").ok();
    assert!(triangle.texts() == json!(["n*(n + 1)*(2*n + 1)/6"]) && triangle.last()["notes"].is_null());
    assert_eq!(run("simplify(sum(k = 1..n/2, k))").ok().texts(), json!(["sum(k = 1..n/2, k)"]));
    assert!(run("check sum(k = 1..n/2, k) = n*(n + 2)/8").stdout.contains("mod(n/2, 1) = 0"));
}

#[test]
fn estimates_come_out_as_in_the_book() {
    for (likelihood, estimate) in [
        ("sum(i = 1..n, x[i]*ln(p) + (1 - x[i])*ln(1 - p))", "sum(i = 1..n, x[i])/n"),
        ("ln(prod(i = 1..n, p^x[i]*(1 - p)^(1 - x[i])))", "sum(i = 1..n, x[i])/n"),
        ("sum(i = 1..n, ln(p) - p*x[i])", "n/sum(i = 1..n, x[i])"),
        ("sum(i = 1..n, -ln(s) - (x[i] - p)^2/(2s^2))", "sum(i = 1..n, x[i])/n"),
        ("sum(i = 1..n, -ln(p)/2 - (x[i] - m)^2/(2p))", "sum(i = 1..n, (x[i] - m)^2)/n"),
    ] {
        assert_eq!(run(&format!("solve(diff({likelihood}, p) = 0, p)")).ok().texts(), json!([[estimate]]));
    }
}

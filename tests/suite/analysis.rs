//! `analyze`, against the textbooks' formulas and against runs.

use serde_json::{Value, json};

use crate::support::{Script, near, numbers, refusals, run};

/// Its Hessian has the eigenvalues 1 and 9, along the diagonals, and its minimum is at (1, 2).
const BOWL: &str = "f(x, y) = (x + y - 3)^2/4 + 9(x - y + 1)^2/4\n";

fn analyzed(rule: &str) -> Value {
    run(&format!("{BOWL}analyze {rule} on f")).ok().last().clone()
}

fn own(options: &str, lines: &str) -> Value {
    run(&format!("{BOWL}optimizer own({options})\n{lines}\nend\nanalyze own on f")).ok().last().clone()
}

fn summary(found: &Value) -> Value {
    json!([found["rate"], found["stable_rate"], found["best"].as_object().unwrap().values().collect::<Vec<_>>()])
}

/// Polyak (1964), and Lessard, Recht and Packard (2016), proposition 1.
#[test]
fn the_built_in_rules_have_their_published_rates() {
    let root = 28_f64.sqrt();
    for (rule, wanted) in [
        ("gd(lr = 0.25)", vec![1.25, 2.0 / 9.0, 0.2, 0.8]),
        ("momentum(lr = 0.1, beta = 0.64)", vec![0.8, 3.28 / 9.0, 0.25, 0.25, 0.5]),
        ("momentum_ema(lr = 0.5, beta = 0.64)", vec![0.8, 3.28 / 9.0 / 0.36, 1.0 / 3.0, 0.25, 0.5]),
        (
            "nesterov(lr = 0.1, beta = 0)",
            vec![0.9, 2.0 / 9.0, 1.0 / 7.0, (root - 2.0) / (root + 2.0), 1.0 - 2.0 / root],
        ),
        ("newton(lr = 0.25)", vec![0.75, 2.0, 1.0, 0.0]),
    ] {
        near(&summary(&analyzed(rule)), &wanted, 1e-11);
    }
}

#[test]
fn formulas_come_from_the_text_and_not_from_the_name() {
    let lines = "state p = theta\nq = theta - h*grad(theta) + b*(theta - p)\np = theta\ntheta = q";
    let formulas = &own("h = 0.1, b = 0.5", lines)["formulas"];
    let [limit, rate] = [&formulas["stable_rate"], &formulas["best"]["rate"]].map(|text| text.as_str().unwrap());
    run(&format!("check {limit} = (2 + 2b)/L\ncheck {rate} = 1 - 2/(sqrt(kappa) + 1)")).ok();
    let impostor = run("optimizer gd(lr = 0.1)\ntheta -= 4lr*grad(theta)\nend\nanalyze gd on x^2").ok();
    near(&summary(impostor.last()), &[0.2, 0.25, 0.125, 0.0], 1e-12);
}

#[test]
fn a_kink_away_from_the_minimum_or_of_second_order_does_no_harm() {
    for step in ["g*min(1, 2/norm(g))", "g/max(1, norm(g))", "g/(1 + norm(g))", "tanh(g)", "max(-1, min(1, g))"] {
        let found = own("lr = 0.1", &format!("g = grad(theta)\ntheta -= lr*{step}"));
        near(&summary(&found), &[0.9, 2.0 / 9.0, 0.2, 0.8], 1e-11);
        assert_eq!(found["formulas"]["stable_rate"], "2/L", "{step}");
    }
}

/// Young (1950): Jacobi's rate is 0.8 here, so that of Gauss-Seidel is 0.64, and over-relaxation is best at 1.25.
#[test]
fn successive_over_relaxation_has_youngs_optimum() {
    let found = own("w = 1", "theta[1] -= w*grad(theta)[1]/5\ntheta[2] -= w*grad(theta)[2]/5");
    near(&summary(&found), &[0.64, 2.0, 1.25, 0.25], 1e-5);
}

#[test]
fn the_rate_is_the_one_that_a_run_shows() {
    for lines in [
        "state u = 0, v = 0\nu = 0.5u + grad(theta)\nv = 0.3v + u\ntheta -= lr*v",
        "theta -= lr*inv(hess(theta) + [[1, 0], [0, 7]])*grad(theta)",
        "theta -= lr*grad(theta)/[1, 3]",
    ] {
        let script = format!(
            "{BOWL}optimizer own(lr = 0.01)\n{lines}\nend\nanalyze own on f\nuse own\nstart f at (1e8, 0)\n\
             step ceil(-20/ln(analysis.rate))\nfar = norm(here - [1, 2])\nstep\nnorm(here - [1, 2])/far"
        );
        let outcome = run(&script).ok();
        near(&outcome.last()["value"], &numbers(&outcome.of("analysis")[0]["rate"]), 1e-5);
    }
}

/// With `nu = 1` it is the heavy ball, which no rule of this kind beats by much.
#[test]
fn three_options_are_tuned_together() {
    let lines = "state v = 0\ng = grad(theta)\nv = b*v + (1 - b)*g\ntheta -= lr*((1 - nu)*g + nu*v)";
    assert!(numbers(&own("lr = 0.1, b = 0.9, nu = 0.7", lines)["best"]["rate"])[0] <= 0.5 + 1e-5);
}

#[test]
fn a_rule_with_no_linearization_says_why() {
    let by_name = [
        ("adam", "changes with `t`"),
        ("gd(lr = 1/t)", "changes with `t`"),
        ("rmsprop", "sqrt(s)"),
        ("lion", "no derivative"),
        ("adagrad_inside", "never forgets"),
        ("fista", "come to rest"),
        ("sgd", "batch"),
        ("bfgs", "no fixed rule"),
    ];
    let by_text = [
        ("theta -= lr*grad(theta)/norm(grad(theta))", "no derivative"),
        ("theta -= lr*abs(grad(theta))", "no derivative"),
        ("p = theta - lr*grad(theta)\ntheta = if(value(p) < value(theta), p, theta)", "no derivative"),
        ("theta -= lr*tanh(grad(theta) + theta)", "does not rest"),
    ];
    let found = by_name.map(|(rule, why)| (analyzed(rule), why)).into_iter();
    for (found, why) in found.chain(by_text.map(|(lines, why)| (own("lr = 0.1", lines), why))) {
        assert!(found["rate"].is_null() && found["message"].as_str().unwrap().contains(why), "{found}");
    }
}

#[test]
fn the_point_must_be_stationary_and_smooth() {
    let saddle = run("analyze gd(lr = 0.1) on x^2 - y^2 at (0, 0)").ok();
    near(&saddle.last()["rate"], &[1.2], 1e-14);
    assert!(saddle.last()["stable_rate"].is_null() && saddle.last()["best"].is_null());
    near(&run("analyze gd on x^2 + 1e-14y^2").ok().last()["stable_rate"], &[1.0], 1e-12);
    assert!(Script::new("analyze gd on x^2 + 1e-13y^2").human().stdout.contains("μ = 2e-13 "));
    let flat = run("analyze gd(lr = 0.1) on x^4 + y^2").ok();
    assert!(flat.last()["rate"] == 1.0 && flat.last()["best"].is_null());
    near(&run("analyze gd on cos(x) at 3.14").ok().last()["x"], &[std::f64::consts::PI], 1e-14);
    refusals(&[
        ("analyze gd on cos(x) at 2", "is no minimum"),
        ("analyze gd on |x| + y^2", "not smooth"),
        ("analyze gd on x + y^2", "the search ends `unbounded`"),
        ("analyze adam on x^2\nplot analysis", "no linearization"),
        ("analyze newton on x^4 at 0\nplot analysis", "no linearization"),
        ("plot analysis", "no analysis"),
    ]);
}

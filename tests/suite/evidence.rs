//! What verdicts rest on, and values whose parts do not fit in a double.

use serde_json::{Value, json};

use crate::support::{near, numbers, run};

#[track_caller]
fn expect(script: &str, status: &str, evidence: Option<&str>) -> Value {
    let result = run(script).ok().last().clone();
    assert_eq!((&result["status"], &result["evidence"]), (&json!(status), &json!(evidence)), "{script}\n{result}");
    result
}

#[track_caller]
fn says(result: &Value, words: &str) {
    assert!(result["message"].as_str().unwrap().contains(words), "{}", result["message"]);
}

#[test]
fn a_proof_has_a_narrow_box_around_the_true_point() {
    let half = 0.5_f64.sqrt();
    for (script, status, truth) in [
        ("minimize rosenbrock from (-1.2, 1)", "minimum", &[1.0, 1.0][..]),
        ("minimize rosenbrock from (-1.2, 1) where x <= 0.5", "minimum", &[0.5, 0.25]),
        ("minimize 1e14 + x^3 - 6x from 3", "minimum", &[2.0_f64.sqrt()]),
        ("maximize x*exp(-x) from 0", "maximum", &[1.0]),
        ("minimize (x - 1)^2 + (y - 0.25)^2 + |x| + |y| from (3, 3)", "minimum", &[0.5, 0.0]),
        ("minimize x + y + sqrt(1 - x^2 - y^2) from (0.1, 0.2)", "minimum", &[-half, -half]),
        ("classify x^2 + y^2 - |x + y| at (0, 0)", "saddle", &[0.0, 0.0]),
        ("classify 10|x^2 + y^2 - 1| + y at (0, 1)", "saddle", &[0.0, 1.0]),
        ("classify -|x| - y^2 at (0, 0)", "maximum", &[0.0, 0.0]),
        ("classify x^2 + 2x y + (1 - 1e-17)y^2 at (0, 0)", "saddle", &[0.0, 0.0]),
        ("classify (x + y - 2)^2 at (0.5, 1.5)", "degenerate", &[0.5, 1.5]),
        (
            "f(x[20]) = sum(i = 1..20, cosh(x[i] - 1)) + (sum(x) - 20)^2\nminimize f from zeros(20)",
            "minimum",
            &[1.0; 20],
        ),
        ("data d = {y: 1..3001}\nL(m) = sum(d, ln(cosh((y - m)/100)))\nminimize L from 1", "minimum", &[1501.0]),
    ] {
        let ends = numbers(&expect(script, status, Some("proved"))["enclosure"]);
        for (range, x) in ends.chunks(2).zip(truth) {
            assert!(range[0] <= *x && *x <= range[1] && range[1] - range[0] < 1e-8, "{script}: {range:?}");
        }
    }
}

#[test]
fn weaker_evidence_is_named() {
    let large = "f(x[300]) = sum(i = 1..300, cosh(x[i] - i/300))\nminimize f from zeros(300)";
    assert!(expect(large, "minimum", Some("numerical"))["enclosure"].is_null());
    says(&expect("minimize x^4 + y^2 from (1, 1)", "degenerate", Some("sampled")), "not proved");
    expect("classify x^2*y^2 at (0, 0)", "degenerate", Some("sampled"));
    expect("minimize exp(-1/x^2) from 1", "stalled", None);
    expect("use gd(lr = 1.5)\nstart x^2 at 1\nrun", "diverged", None);
    expect("classify 1e20 + x^2 at 1", "not stationary", Some("proved"));
}

#[test]
fn unbounded_gives_the_curve_and_the_limit() {
    for (problem, words) in [
        ("x^2 + 2x y + y^2 + x from (1, 1)", "without limit as x runs to -infinity and y runs to +infinity"),
        (
            "sqrt(1 + (x + y)^2) + x + y + (x - 1)^2 from (0, 0)",
            "toward 0 but never gets there, as y runs to -infinity",
        ),
        ("abs(y - x^2) + x from (0, 0)", "along y = x^2"),
        ("3 + exp(-x) from 0", "toward 3"),
        ("-ln(ln(x)) from 3", "without limit"),
        ("tan(x) from 0", "as x nears -1.5708"),
        ("1/(x^2 - 2) from 0.5", "as x nears 1.41421"),
        ("-1/sqrt((x - 1)^2 + y^2) from (2, 2)", "y nears 0"),
    ] {
        says(&expect(&format!("minimize {problem}"), "unbounded", Some("proved")), words);
    }
    let separable = "data d = {a: [1, 2, 3, -1, -2], y: [1, 1, 1, 0, 0]}\n\
                     L(w, b) = -mean(d, y*ln(sigmoid(w*a + b)) + (1 - y)*ln(1 - sigmoid(w*a + b)))\n\
                     minimize L from (0, 0)";
    says(&expect(separable, "unbounded", Some("proved")), "toward 0");
}

#[test]
fn a_long_way_down_is_not_unbounded() {
    for size in [1e3, 1e4] {
        let result = run(&format!("minimize (y - x^2)^2 + (x/{size} - 1)^2 from (1, 1)")).ok().last().clone();
        assert_eq!(result["status"], "minimum");
        near(&result["x"], &[size, size * size], 1e-6);
    }
    // The valley is a parabola whose axis is no variable's.
    says(&expect("minimize (3x + 4y - (4x - 3y)^2)^2 + 4x - 3y from (0, 0)", "stalled", None), "still falling");
    expect("minimize x*ln(x)^2 from 0.1", "stalled", None);
}

#[test]
fn a_descent_stops_before_a_pole_or_a_cusp() {
    for method in ["", "with bfgs", "with trust", "with cg", "with steepest(search = armijo)", "with nelder_mead"] {
        for (problem, x) in [("100/q + q from 30", 10.0), ("x - x^0.8 from 5", 0.32768), ("x + 4/(x - 1) from 50", 3.0)]
        {
            near(&expect(&format!("minimize {problem} {method}"), "minimum", Some("proved"))["x"], &[x], 1e-6);
        }
    }
    near(&expect("maximize K^0.4*L^0.4 - K - L from (1, 1)", "maximum", Some("proved"))["x"], &[0.01024; 2], 1e-12);
}

#[test]
fn a_maximum_needs_as_much_evidence_as_a_minimum() {
    expect("classify -(y - x^2)(y - 2x^2) at (0, 0)", "saddle", Some("sampled"));
    expect("classify -(3x + 4y)^4 - (4x - 3y)^5 at (0, 0)", "saddle", Some("sampled"));
    expect("classify -(x + y)^2 at (0, 0)", "maximum", Some("proved"));
}

#[test]
fn second_derivatives_say_nothing_across_a_bound_a_jump_or_an_overflow() {
    let status = |script: &str| run(script).ok().last()["status"].clone();
    for (script, wanted) in [
        ("minimize x^2 + y^2 + 3x y from (0, 0) where x >= 0, y >= 0", "minimum"),
        ("minimize x*y from (0, 0) where x >= 0, y >= 0", "degenerate"),
        ("classify x^2 + floor(x) at 0", "saddle"),
        ("minimize (x - 100)^2 + if(x < 100, 0, 50) from 150", "stalled"),
        ("classify |x - 1| + |x - 2| at 1", "degenerate"),
        ("classify ln(exp(x) + exp(y)) at (800, 799)", "not stationary"),
        ("classify p^700*(1 - p)^1300 at 0.35", "stalled"),
        ("minimize |x - 2| + tanh(y) from (1, 1)", "unbounded"),
        ("minimize (x - 2)^2 + tanh(y) from (1, 1)", "unbounded"),
        ("minimize |10y - 1.7| + exp(-x) - 30 from (-0.6, 0.04)", "unbounded"),
        ("minimize |x| + exp(y + z) + (y - z)^2 from (2, 1.6, 0.8)", "unbounded"),
        ("classify 1e8 + (x + y)^2 - 2(x + y)^3 at (0, 0)", "degenerate"),
        ("classify 3 + x^4 + y^2 - 100x^5 at (0, 0)", "degenerate"),
        ("classify 1e8 + x^4 + y^4 - 2x^5 at (0, 0)", "degenerate"),
        ("minimize y + sqrt(9 - x^2 - y^2) from (2, 1)", "minimum"),
        ("minimize x^2 + sqrt(9 - x^2 - y^2) from (2, 2)", "minimum"),
    ] {
        assert_eq!(status(script), wanted, "{script}");
    }
    assert_ne!(status("minimize 2x^2 + 0.5cos(x*y) from (1.5, 1)"), "degenerate");
}

#[test]
fn a_rule_is_told_of_its_own_fixed_point() {
    for (rule, x) in [("max(theta - lr*grad(theta), 0)", 0.0), ("theta - lr*grad(theta) - lr*theta", -2.0 / 3.0)] {
        let script = format!("optimizer mine(lr = 0.1)\ntheta = {rule}\nend\nuse mine\nstart (x + 1)^2 at 3\nrun");
        let result = expect(&script, "stalled", None);
        near(&result["x"], &[x], 1e-12);
        says(&result, "fixed point");
    }
    says(&expect("use gd(lr = 1e-20)\nstart x^2 at 1\nrun", "stalled", None), "larger rate");
}

/// The wanted values are from the asymptotic series of erfc, and from algebra.
#[test]
fn a_value_survives_its_parts() {
    let normal = "P(z) = (1 + erf(z/sqrt(2)))/2\n";
    for (formula, at, value, slope) in [
        ("exp(x^2)*erfc(x)", 100.0, 5.641_613_782_989_433e-3, -5.641_049_762_599_319e-5),
        ("sinh(x)/cosh(x - 1)", 800.0, 1.0_f64.exp(), 0.0),
        ("ln(1 - P(x))", 40.0, -804.608_442_013_753_8, -40.024_968_847_207_26),
        ("ln(1 - P(x)^2)", 40.0, -804.608_442_013_753_8 + 2.0_f64.ln(), -40.024_968_847_207_26),
        ("ln(P(x + 50) - P(x))", 40.0, -804.608_442_013_753_8, -40.024_968_847_207_26),
        ("ln(exp(-x^2) + x^2*exp(-2x^2))", 30.0, -900.0, -60.0),
        ("ln(1 - x^40/(1 + x^40))", 1e10, -400.0 * 10.0_f64.ln(), -4e-9),
        ("(x/1000)^110", 1100.0, 1.1_f64.powi(110), 0.1 * 1.1_f64.powi(110)),
        ("(1 + 1/x)^x + x/1e17", 1e17, 1.0_f64.exp() + 1.0, 1e-17),
        ("ln(prod(i = 1..5000, x))", 0.5, 5000.0 * 0.5_f64.ln(), 10_000.0),
    ] {
        let outcome = run(&format!("{normal}f(x) = {formula}\nf({at})\nuse gd\nstart f at {at}")).ok();
        near(&outcome.values(), &[value], 1e-11);
        near(&outcome.last()["f"], &[value], 1e-11);
        near(&outcome.last()["grad_norm"], &[f64::abs(slope)], 1e-7);
    }
}

#[test]
fn one_far_row_does_not_spoil_a_likelihood() {
    let script = "data d = {i: 1..600, z: if(i = 300, 60, sin(i))}\n\
                  L(m) = -sum(d, ln(erfc((z - m)/sqrt(2)))) + 300m^2\n\
                  use gd(lr = 1e-3)\nstart L at 0\nrun\nminimize L from 0";
    let outcome = run(script).ok();
    assert_eq!(outcome.last()["status"], "minimum");
    near(&outcome.of("run")[1]["x"], &numbers(&outcome.last()["x"]), 1e-7);
    let heights = "data d = {x: [171, 165, 180, 176, 168, 174, 183, 169]}\n\
                   L(m, s) = -sum(d, ln(exp(-(x - m)^2/(2s^2))/(s*sqrt(2pi))))\nminimize L from (0, 1)";
    near(&expect(heights, "minimum", Some("proved"))["x"], &[173.25, 33.4375_f64.sqrt()], 1e-12);
}

#[test]
fn a_rule_steps_through_an_overflow_in_the_same_bits_however_it_is_driven() {
    let start = "use gd(lr = 0.001)\nstart (sinh(x)/cosh(x) - 800/x)^2*1e6 at 700\n";
    let [whole, parts] =
        ["step 20000", "step 5000\nstep 4000\nback 1000\nstep 12000"].map(|steps| run(&format!("{start}{steps}")).ok());
    assert_eq!(whole.last()["x"], parts.last()["x"]);
    near(&whole.last()["x"], &[800.0], 1e-9);
}

#[test]
fn arithmetic_on_floats_does_not_cancel() {
    let setup = "data d = {x: [1e-9, 1e-8]}\na = d.x[1]\n";
    for (formula, wanted) in [
        ("(1 - cos(d.x))/d.x^2", &[0.5, 0.5][..]),
        ("sum((1 - cos(d.x))/d.x^2)", &[1.0]),
        ("(1 - cos(a))/a^2", &[0.5]),
        ("ln(1 + a^2)/a^2", &[1.0]),
        ("(exp(a) - 1)/a", &[1.000_000_000_5]),
        ("f(x) = (1 - cos(x))/x^2\nf(logspace(1e-9, 1e-8, 40))[1]", &[0.5]),
    ] {
        near(&run(&format!("{setup}{formula}")).ok().last()["value"], wanted, 1e-13);
    }
}

#[test]
fn a_search_finds_a_double_root_of_the_gradient() {
    let outcome = run("stationary exp(x) - x - x^2/2").ok();
    assert_eq!(
        (&outcome.last()["points"][0]["x"], &outcome.last()["points"][0]["status"]),
        (&json!([0.0]), &json!("saddle"))
    );
}

#[test]
fn an_inequality_is_tried_in_far_wells() {
    // The sum first passes this level near x = 16488.6.
    assert_eq!(run("check sin(x) + sin(sqrt(2)*x) < 1.99999").status, 1);
}

#[test]
fn a_point_beside_a_curved_jump_is_no_minimum_unless_the_jump_belongs_to_its_side() {
    let open = "minimize if(y > 2.87x^2, 1000(y - 2.87x^2), 1 + 2.87x^2 - y) + (x + 1.26)^2 from (0, 9)";
    assert_eq!(run(open).ok().last()["status"], "stalled");
    let closed = run("minimize if(y >= 2.26sin(x), 3(y - 2.26sin(x)), 40) + (x + 1.07)^2 from (0, 9)").ok();
    assert_eq!(closed.last()["status"], "minimum");
    near(&closed.last()["x"], &[-1.07, -2.26 * 1.07_f64.sin()], 1e-9);
}

//! `minimize`, `maximize`, the methods with control flow, and verdicts.

use serde_json::Value;

use crate::support::{near, numbers, run};

const ROSENBROCK: &str = "f(x, y) = (1 - x)^2 + 100(y - x^2)^2\n";
const BOWL: &str = "f(x, y) = (x^2 + 10y^2)/2\n";
const METHODS: [&str; 8] = ["newton_damped", "trust", "cg", "bfgs", "lbfgs", "gauss_newton", "lm", "nelder_mead"];

#[track_caller]
fn last(script: &str) -> Value {
    run(script).ok().last().clone()
}

#[track_caller]
fn expect(script: &str, status: &str) -> Value {
    let result = last(script);
    assert_eq!(result["status"], status, "{script}\n{}", result["message"]);
    result
}

#[track_caller]
fn says(result: &Value, words: &str) {
    assert!(result["message"].as_str().unwrap().contains(words), "{}", result["message"]);
}

/// Each case is a formula, what follows `from`, and the minimizer.
#[track_caller]
fn finds(cases: &[(&str, &str, &[f64])], tolerance: f64) {
    for (formula, start, minimizer) in cases {
        near(&expect(&format!("minimize {formula} from {start}"), "minimum")["x"], minimizer, tolerance);
    }
}

#[test]
fn finishes_to_full_precision() {
    finds(
        &[
            ("(1 - x)^2 + 100(y - x^2)^2", "(-1.2, 1)", &[1.0, 1.0]),
            ("1e10 + (1 - x)^2 + 100(y - x^2)^2", "(-1.2, 1)", &[1.0, 1.0]),
            ("(x - 1e6)^2 + (y - 2e-6)^2 + (x*y - 2)^2", "(1, 1)", &[1e6, 2e-6]),
            ("x^x", "2", &[(-1.0_f64).exp()]),
            ("x - log(x)", "3", &[1.0]),
            ("4(1/x^12 - 1/x^6)", "3", &[2.0_f64.powf(1.0 / 6.0)]),
        ],
        1e-14,
    );
}

#[test]
fn leaves_saddles_plateaus_and_shelves() {
    finds(
        &[("1 - exp(-(x - 10)^2)", "0", &[10.0]), ("-exp(-(x - 100)^2)", "0", &[100.0]), ("x^4 - 4x^3", "-1", &[3.0])],
        1e-12,
    );
    for method in ["", "with bfgs", "with trust"] {
        near(&expect(&format!("minimize x^4 + y^4 - 4x*y from (0, 0) {method}"), "minimum")["f"], &[-2.0], 1e-12);
    }
}

#[test]
fn does_not_leap_past_a_minimum() {
    finds(&[("x^3 - 3x", "5", &[1.0]), ("x*y + 2/x + 4/y", "(5, 5)", &[1.0, 2.0])], 1e-12);
}

#[test]
fn follows_kinks() {
    finds(
        &[
            ("|x - 1|", "3.3", &[1.0]),
            ("x^(2/3)", "1", &[0.0]),
            ("(x - 2)^(2/3) + (y - 1)^2", "(1, 0)", &[2.0, 1.0]),
            ("(x - 1)^2 + (y - 0.2)^2 + |x| + |y|", "(3, 3)", &[0.5, 0.0]),
            ("|x - 1| + 100|y - x^2|", "(-1.2, 1)", &[1.0, 1.0]),
            ("max(5x + y, -5x + y, x^2 + y^2 + 4y)", "(1, 1)", &[0.0, -3.0]),
            ("sqrt((x - 1)^2 + (y - 2)^2) + x/2", "(4, 4)", &[1.0, 2.0]),
            ("if(x > y, x - y, 2(y - x)) + (x + y - 2)^2/100", "(5, 5)", &[1.0, 1.0]),
        ],
        1e-6,
    );
}

#[test]
fn lands_on_bounds_and_on_the_edge_of_the_domain() {
    finds(
        &[
            ("(x - 3)^2 + (y + 1)^2", "(9, 9) where 0 <= x <= 2, y >= 0", &[2.0, 0.0]),
            ("(x - 3)^2 + (y + 1)^2", "(0, 0) where |2x| <= 1 and y = 4", &[0.5, 4.0]),
            ("(1 - x)^2 + 100(y - x^2)^2", "(-1.2, 1) where x <= 1/2", &[0.5, 0.25]),
            ("(x - 3)^2", "0 where abs(x) <= 1", &[1.0]),
            ("x^2 - 4sqrt(-x)", "0 where x <= 0", &[-1.0]),
            ("x^3", "1 where x >= 0", &[0.0]),
            ("-x^2", "0 where x = 0..2", &[2.0]),
            ("x - 2|x|", "0 where 0 <= x <= 1", &[1.0]),
            ("x - log(x)", "-1 where x > 0", &[1.0]),
            ("sqrt(x) + (y - 1)^2", "(1, 3)", &[0.0, 1.0]),
        ],
        1e-14,
    );
    let vector =
        "f(x[4]) = sum(i = 1..4, (x[i] - i)^2)\nminimize f from zeros(4) where x <= [5, 5, 5, 3], x >= 1.5, x[3] <= 2";
    near(&expect(vector, "minimum")["x"], &[1.5, 2.0, 2.0, 3.0], 1e-14);
}

#[test]
fn never_calls_these_a_minimum() {
    for (formula, start) in [
        ("x^3", "1"),
        ("x^3 - 3x^2 + 3x", "2"),
        ("1 + exp(-x)", "0"),
        ("-exp(x)", "1"),
        ("log(x)", "1"),
        ("-1/(x - 1)^2", "3"),
        ("log(|x/1e12 - 1|)", "3e12"),
        ("exp(-x) + (y - 1)^2", "(0, 0)"),
        ("x^2 + (x*y - 1)^2", "(1, 1)"),
        ("x^3 - 3x*y^2", "(0, 0)"),
        ("(y - x^2)(y - 2x^2)", "(0, 0)"),
        ("|x| - |y|", "(1, 0)"),
    ] {
        expect(&format!("minimize {formula} from {start}"), "unbounded");
    }
}

#[test]
fn verdicts_do_not_depend_on_units() {
    for (formula, status) in [
        ("(1 - u)^2 + 100(y - u^2)^2", "minimum"),
        ("|u - 1| + (y - u)^2", "minimum"),
        ("(u + y - 2)^2", "degenerate"),
        ("u^4 + y^2", "degenerate"),
        ("u^3 + y^2", "unbounded"),
        ("exp(-u) + y^2", "unbounded"),
    ] {
        for (of_f, of_x) in [("1e12", "1"), ("1e-12", "1"), ("1", "1e12"), ("1", "1e-12")] {
            let script = format!("g(u, y) = {formula}\nf(x, y) = {of_f}*g(x/{of_x}, y)\nminimize f from (2*{of_x}, 3)");
            expect(&script, status);
        }
    }
}

#[test]
fn maximize_reports_the_function_itself() {
    let result = expect("maximize x*exp(-x) from 0", "maximum");
    near(&result["f"], &[(-1.0_f64).exp()], 1e-15);
    expect("maximize x^2 from 0", "unbounded");
}

#[test]
fn many_starts_find_the_four_minima_of_himmelblau() {
    let result =
        expect("minimize (x^2 + y - 11)^2 + (x + y^2 - 7)^2 with starts = 24 where |x| <= 5, |y| <= 5", "minimum");
    let mut xs: Vec<f64> = result["minima"].as_array().unwrap().iter().map(|found| numbers(&found["x"])[0]).collect();
    xs.sort_by(f64::total_cmp);
    near(&xs.into(), &[-3.779310, -2.805118, 3.0, 3.584428], 1e-6);
}

#[test]
fn large_problems_use_their_structure() {
    // Banded, sparse but not banded, and dense. Each has its minimum at x[i] = i.
    for coupling in [
        "sum(i = 2..n, (x[i] - x[i - 1] - 1)^2)",
        "sum(i = 1..n, (x[i] + x[n + 1 - i] - n - 1)^2)",
        "(sum(i = 1..n, x[i] - i))^2",
    ] {
        let script =
            format!("n = 150\nf(x[n]) = sum(i = 1..n, sqrt(1 + (x[i] - i)^2)) + {coupling}\nminimize f from zeros(n)");
        near(&expect(&script, "minimum")["x"], &(1..=150).map(f64::from).collect::<Vec<_>>(), 1e-10);
    }
    let hidden_saddle = "f(x[300]) = sum(i = 2..300, (x[i] - 1)^2) + x[1]^3\nminimize f from ones(300)";
    expect(hidden_saddle, "unbounded");
    near(
        &expect("f(x[1000]) = sum(i = 1..1000, (x[i]^2 - 1)^2)\nminimize f from zeros(1000)", "minimum")["f"],
        &[0.0],
        1e-20,
    );
}

#[test]
fn every_method_solves_rosenbrock_within_bounds_or_not() {
    for method in METHODS {
        let free = expect(&format!("{ROSENBROCK}minimize f from (-1.2, 1) with {method}"), "minimum");
        assert!(free["optimizer"].as_str().unwrap().starts_with(method));
        near(&free["x"], &[1.0, 1.0], 1e-6);
        let bounded = expect(&format!("{ROSENBROCK}minimize f from (-1.2, 1) with {method} where x <= 0.5"), "minimum");
        near(&bounded["x"], &[0.5, 0.25], 1e-6);
    }
}

#[test]
fn every_method_rewinds_and_explains() {
    for method in METHODS.into_iter().chain(["steepest"]) {
        let outcome =
            run(&format!("{ROSENBROCK}use {method}\nstart f at (-1.2, 1)\nstep 7\nback 4\nstep 4\nexplain step")).ok();
        let runs = outcome.of("run");
        assert_eq!((&runs[1]["x"], &runs[1]["evals"]), (&runs[3]["x"], &runs[3]["evals"]), "{method}");
        assert!(outcome.last()["steps"].as_array().unwrap().len() >= 3, "{method}");
    }
}

#[test]
fn line_searches_match_the_hand_calculation() {
    let after =
        |method: &str, steps: u32| last(&format!("{BOWL}use {method}\nstart f at (10, 1)\nstep {steps}"))["x"].clone();
    let ratio: f64 = 9.0 / 11.0;
    near(&after("steepest(search = exact)", 2), &[10.0 * ratio.powi(2), ratio.powi(2)], 1e-12);
    // f is 55 at the start, then 405, 92.5 and 39.375 at the lengths 1, 1/2 and 1/4.
    near(&after("steepest(search = armijo)", 1), &[7.5, -1.5], 0.0);
    near(&after("cg(search = exact)", 2), &[0.0, 0.0], 1e-10);
    near(&after("bfgs(search = exact, initial = identity)", 2), &[0.0, 0.0], 1e-10);
}

#[test]
fn methods_refuse_what_they_cannot_do() {
    assert!(run("minimize exp(x) - x from 1 with lm").error().contains("sum of squares"));
    assert!(run("use steepest(search = golden)").error().contains("armijo"));
    assert!(run("f(x[5000]) = dot(x, x)\nminimize f from ones(5000) with bfgs").error().contains("3000"));
}

#[test]
fn rules_are_told_how_they_went_wrong() {
    let verdict = |formula: &str, rule: &str, start: &str, status: &str| {
        expect(&format!("use {rule}\nf(x) = {formula}\nstart f at {start}\nrun"), status)
    };
    says(&verdict("5x^2", "gd(lr = 0.3)", "1", "diverged"), "0.2 ");
    says(&verdict("x^2", "gd(lr = 1)", "1", "cycle"), "every 2 steps");
    says(&verdict("x - log(x)", "newton", "3", "undefined"), "-3");
    verdict("-x^2", "gd(lr = 0.1)", "1", "unbounded");
    verdict("x^3", "newton", "1", "saddle");
    verdict("x^3 + x", "newton", "0", "undefined");
    verdict("sqrt(1 + x^2)", "newton", "2", "diverged");
    verdict("exp(x^2)", "gd(lr = 0.1)", "3", "diverged");
    expect("use newton\nstart (a + 10b)^2 + 5(c - d)^2 + (b - 2c)^4 + 10(a - d)^4 at (3, -1, 0, 1)\nrun", "degenerate");
    verdict("x^4", "newton", "1", "degenerate");
    verdict("cos(x)", "newton", "0.1", "maximum");
    verdict("1e-12 (x - 3)^2", "gd(lr = 1e11)", "0", "minimum");
    expect("use gd(lr = 0.1)\nf(x) = 1e-12 (x - 3)^2\nstart f at 0\nrun 1000", "limit");
}

#[test]
fn a_long_step_stops_at_the_last_finite_point() {
    // x doubles, so x^2 overflows at step 512.
    let result = expect("f(x) = x^2\nuse gd(lr = 1.5)\nstart f at 1\nstep 100000", "diverged");
    assert_eq!(result["t"], 511);
}

#[test]
fn a_noise_floor_is_named() {
    let script = "data d = {y: [1, 2, 4, 8, 3]}\nf(c) = mean(d, (c - y)^2)\nuse sgd(lr = 0.1)\nstart f at 0\nrun";
    says(&expect(script, "stalled"), "Anneal");
}

#[test]
fn going_back_crosses_a_change_of_method() {
    let outcome =
        run(&format!("{ROSENBROCK}use bfgs\nstart f at (-1.2, 1)\nstep 2\nstep\nuse trust\nstep 3\nback 4")).ok();
    assert_eq!(outcome.last()["x"], outcome.of("run")[1]["x"]);
}

#[test]
fn classify_goes_past_the_second_derivative_test() {
    near(&expect("classify x^2 + y^4/4 - y^2/2 at (0, 0)", "saddle")["eigenvalues"], &[-1.0, 2.0], 1e-15);
    near(&expect(&format!("{BOWL}classify f at (0, 0)"), "minimum")["stable_rate"], &[0.2], 1e-15);
    expect(&format!("{BOWL}classify f at (1e-9, 0)"), "not stationary");
    expect("classify x^4 + y^2 at (0, 0)", "degenerate");
    expect("classify (y - x^2)(y - 2x^2) at (0, 0)", "saddle");
    expect("classify -x^4 - y^4 at (0, 0)", "maximum");
    expect("classify |x| + |y| at (0, 0)", "minimum");
}

#[test]
fn stationary_points_are_exact_where_they_can_be() {
    let field = |result: &Value, name: &str| -> Value {
        result["points"].as_array().unwrap().iter().map(|p| p[name].clone()).collect()
    };
    let exact = last("stationary x^3 - 6x + y^2");
    assert_eq!(exact["complete"], true);
    assert_eq!(field(&exact, "text"), serde_json::json!([["-sqrt(2)", "0"], ["sqrt(2)", "0"]]));
    assert_eq!(field(&exact, "status"), serde_json::json!(["saddle", "minimum"]));

    // The roots of tan(x) = -x.
    let numeric = last("stationary x*sin(x) over x = -1..5");
    assert_eq!(numeric["complete"], true);
    near(&field(&numeric, "x"), &[0.0, 2.028757838110434, 4.913180439434884], 1e-13);
    assert_eq!(field(&numeric, "status"), serde_json::json!(["minimum", "maximum", "minimum"]));
}

#[test]
fn a_limit_at_a_jump_is_a_minimum_only_if_attained() {
    for problem in [
        "x^2 + sign(x) from 1",
        "x^2 + floor(x) from 0.5",
        "(x - 1)^2 + if(x >= 1, 1, 0) from 0",
        "x^4 + sign(x) from 1",
        "if(x >= 1, 5, -x) from 0",
    ] {
        says(&expect(&format!("minimize {problem}"), "stalled"), "never attained");
    }
    finds(&[("(x - 1)^2 + if(x > 1, 1, 0)", "0", &[1.0]), ("x^2 + ceil(x)", "-0.5", &[0.0])], 1e-14);
}

#[test]
fn repetition_is_no_verdict_while_a_schedule_has_a_change_in_store() {
    for (rate, status) in [
        ("0.5^floor(t/100)", "minimum"),
        ("if(t < 100, 0, 0.1)", "minimum"),
        ("if(t < 100, 0, 1)", "cycle"),
        ("0.1*0.5^t", "stalled"),
    ] {
        expect(&format!("f(x) = x^2\nuse gd(lr = {rate})\nstart f at 1\nrun 1000"), status);
    }
}

#[test]
fn a_fall_past_a_shelf_is_followed() {
    for method in ["", "with trust"] {
        assert!(numbers(&expect(&format!("minimize x^5 from 1 {method}"), "unbounded")["x"])[0] < -1.0);
    }
    expect("minimize (y - x^2)^2 + x^5 from (1, 1)", "unbounded");
}

#[test]
fn a_fall_down_a_curved_crease_is_followed() {
    expect("minimize abs(y - x^2) + x from (0, 0)", "unbounded");
    expect("minimize if(y < x^2, 1e9, x + y - x^2) from (1, 3)", "unbounded");
    expect("classify abs(y - x^2) + x at (-2^40, 2^80)", "not stationary");
}

/// The minimizers are those of Lagrange's method, by hand.
#[test]
fn follows_curved_edges_and_jumps() {
    let (half, third) = (0.5_f64.sqrt(), 14.0_f64.sqrt().recip());
    finds(
        &[
            ("x + y + sqrt(1 - x^2 - y^2)", "(0.1, 0.2)", &[-half, -half]),
            ("x + 2y + 3z + sqrt(1 - x^2 - y^2 - z^2)", "(0.1, 0.2, 0)", &[-third, -2.0 * third, -3.0 * third]),
            ("x + y + sqrt(1 - x^2 - y^2)", "(0.1, 0.2) where x >= -0.6", &[-0.6, -0.8]),
            ("x*ln(x) + y*ln(y) + (1 - x - y)^1.5 - 9x - 9y", "(0.1, 0.2)", &[0.5, 0.5]),
            ("asin(x + y) + x^2 + y^2/9", "(0, 0)", &[-0.1, -0.9]),
            ("if(x > 1, 5, -x)", "0", &[1.0]),
            ("x + 5ceil(x^2 + y^2)", "(0.3, 0.5)", &[-1.0, 0.0]),
            ("if(x > 1, 5, -x) + (y - x)^2", "(0, 0)", &[1.0, 1.0]),
            ("if(x^2 + y^2 > 1, 5, x + y)", "(0.1, 0.2)", &[-half, -half]),
        ],
        1e-8,
    );
    let many = last("minimize x + y + sqrt(1 - x^2 - y^2) with starts = 30 where |x| <= 1, |y| <= 1");
    near(&many["minima"][0]["x"], &[-half, -half], 1e-8);
    expect("minimize sqrt(1 - x^2 - y^2) from (0.1, 0.2)", "degenerate");
    expect("maximize x + y - sqrt(1 - x^2 - y^2) from (0.1, 0.2)", "maximum");
}

/// Each point is a minimum along its seam and along the axes, yet lower points come arbitrarily near.
#[test]
fn a_seam_hides_no_way_down() {
    for formula in [
        "3(y - x)*sqrt(x + y) + x + y + (y - x)^2",
        "3y*sqrt(x) + x + y^2",
        "if(x > 0, y + x, -x) + y^2",
        "if(x > 0, 5, 0) + if(x < 0, y - x, 0) + y^2",
        "if(x >= 0, 5, -x) + y^2",
    ] {
        assert_ne!(last(&format!("classify {formula} at (0, 0)"))["status"], "minimum", "{formula}");
    }
}

#[test]
fn a_family_of_stationary_points_is_judged_by_many_members() {
    let kinds = |script: &str| -> Vec<Value> {
        last(script)["points"].as_array().unwrap().iter().map(|point| point["status"].clone()).collect()
    };
    // Along x = 0 it is a valley where y > 0, and a ridge where y < 0.
    assert!(kinds("stationary x^2*y").contains(&"degenerate or maximum".into()));
    assert_eq!(kinds("stationary x^2*y over y = 1..2"), ["degenerate"]);
    assert!(kinds("stationary (x - y)^2 over x = 1..2, y = 5..6").is_empty());
}

#[test]
fn a_limit_on_steps_counts_every_method() {
    let after = |steps: u32| last(&format!("minimize |x - 1| + 100|y - x^2| from (-1.2, 1) steps {steps}"));
    assert_eq!((&after(0)["t"], &after(1)["t"]), (&0.into(), &1.into()));
    assert_eq!((&after(8)["t"], &after(8)["optimizer"]), (&8.into(), &"smoothing".into()));
    assert_eq!(after(100_000)["status"], "minimum");
}

#[test]
fn a_simplex_stops_once_it_finds_nothing_lower() {
    let script =
        "f(x[12]) = 7 + sum(i = 1..12, i*(x[i] - 1)^2 + (x[i] - 1)^4)\nminimize f from zeros(12) with nelder_mead";
    let result = expect(script, "minimum");
    near(&result["x"], &[1.0; 12], 1e-6);
    assert!(numbers(&result["t"])[0] < 10_000.0);
}

#[test]
fn a_long_excursion_makes_no_slope_small() {
    let newton = |formula: &str, start: &str| format!("use newton\nstart {formula} at {start}\nrun 2000");
    for (script, minimizer) in [
        (newton("x^4/4 - x", "1e-5"), 1.0),
        (newton("x^4/4 - x", "1e-8"), 1.0),
        (newton("x^3/3 - 2x", "1e12"), 2.0_f64.sqrt()),
        // Zero is stationary in these, but is of another kind or lies beyond a well.
        (newton("(x^2 - 9)^2", "1e20"), 3.0),
        (newton("x^4 + x^2", "1e20"), 0.0),
        (newton("x^8 - 3x^6 + 2x^4", "1e20"), (1.0 + 17.0_f64.sqrt()) / 4.0),
        ("use gd(lr = 0.1)\nstart (x - 1)^2 at 1e30\nrun".into(), 1.0),
        ("minimize x^4/4 - x from 1e12".into(), 1.0),
    ] {
        near(&expect(&script, "minimum")["x"], &[minimizer], 1e-8);
    }
    finds(&[("|x - 1| + |y + 2|", "(1e15, 1e15)", &[1.0, -2.0])], 1e-12);
    expect("use gd(lr = 0.1)\nstart |x - 1| + x^2/4 at 1e15\nrun 600", "limit");
    // Zero is a minimum, but this rate is unstable there.
    assert_ne!(last("use gd(lr = 0.1)\nstart |x| + x^2 - 50cos(x) at 1e20\nrun 1000")["status"], "minimum");
    expect(&newton("x^3/3 + x", "1e12"), "limit");
    expect(&newton("x^3 + x^4", "1e6"), "saddle");
    expect("use newton\nstart x^4/4 - x at 1e-6\nstep 66\nclassify x^4/4 - x at here", "not stationary");
}

#[test]
fn a_minimum_at_zero_is_recognised_in_any_unit() {
    for unit in ["1e-12", "1", "1e12"] {
        expect(&format!("use gd(lr = 0.1*{unit}^2)\nstart (x/{unit})^2 at {unit}\nrun 200"), "minimum");
        expect(&format!("use newton\nstart (x/{unit})^4 at {unit}\nrun 100"), "degenerate");
    }
    let powell = "(a + 10b)^2 + 5(c - d)^2 + (b - 2c)^4 + 10(a - d)^4";
    expect(&format!("minimize {powell} from (3, -1, 0, 1) with cg"), "degenerate");
}

/// Each input is its exponent times the output, over its price.
#[test]
fn a_profit_is_not_greatest_at_no_output() {
    for (problem, inputs) in [
        ("4K^(1/3)*L^(1/3) - K - L from (100, 100) where K >= 0, L >= 0", &[64.0 / 27.0; 2][..]),
        ("8(x*y*z)^(1/4) - x - 2y - z/2 from (0, 0, 0) where x >= 0, y >= 0, z >= 0", &[16.0, 8.0, 32.0]),
        ("7 + 3((x - 2)*y)^(1/3) - 100x - y/100 from (2, 0) where x >= 2, y >= 0", &[2.01, 100.0]),
    ] {
        near(&expect(&format!("maximize {problem}"), "maximum")["x"], inputs, 1e-9);
    }
    let many = last("maximize 4K^(1/3)*L^(1/3) - K - L with starts = 30 where 0 <= K <= 100, 0 <= L <= 100");
    assert_eq!(many["maxima"].as_array().unwrap().len(), 1);
}

/// By the inequality of the means, each has a way down from the origin just when `k` is above 2.
#[test]
fn a_corner_hides_no_thin_cone_or_curve() {
    for problem in [
        "x + y - k*sqrt(x*y) from (0, 0) where x >= 0, y >= 0",
        "1000x + y/1000 - k*sqrt(x)*sqrt(y) from (0, 0)",
        "y + x^2 + k*x*sqrt(y) from (0, 0) where y >= 0",
        "y + (x + z)^2 - k*(x + z)*sqrt(y) + 1e4(x - z)^2 from (0, 0, 0) where y >= 0",
    ] {
        expect(&format!("k = 2.05\nminimize {problem}"), "unbounded");
        near(&expect(&format!("k = 1.95\nminimize {problem}"), "minimum")["f"], &[0.0], 0.0);
    }
    // With increasing returns the fall begins only some way off.
    expect("minimize x + y - 3(x*y)^(2/3) from (0, 0) where x >= 0, y >= 0", "minimum");
}

#[test]
fn a_peak_along_a_crease_is_no_minimum() {
    near(&expect("minimize 10|x^2 + y^2 - 1| - x^2 - 2y^2 from (2, 0)", "minimum")["f"], &[-2.0], 1e-14);
    let steep = "minimize 1e6|x^2 + y^2 + z^2 - 1| + 1e6|z| - x^2 - 2y^2 - 3z^2 from (2, 0, 0)";
    near(&expect(steep, "minimum")["f"], &[-2.0], 1e-9);
    expect("minimize 2|y - x^2| - x^2 from (0, 1)", "unbounded");
    expect("classify |x - y| + |y - z| at (1, 1, 1)", "degenerate");
    for (formula, point) in [
        ("10|x^2 + y^2 - 1| + s*y", "(0, -1)"),
        ("|y - x^2| + s*x^4", "(0, 0)"),
        ("1000|y - (x - 1)^2| + s*(x - 1)^2", "(1, 0)"),
        ("10|x^2 + y^2 + z^2 - 1| + 10|z| + s*y", "(0, -1, 0)"),
        ("if(y > x^2, y - x^2, x^2 - y) + if(z > x^3, z - x^3, x^3 - z) + s*x^2", "(0, 0, 0)"),
    ] {
        expect(&format!("s = 1\nclassify {formula} at {point}"), "minimum");
        says(&last(&format!("s = -1\nclassify {formula} at {point}")), "f is lower at");
    }
}

#[test]
fn a_level_valley_that_bends_is_degenerate() {
    let data = |y: &str| format!("data d = {{x: [1, 2, 3, 4, 5], y: [{y}]}}\n");
    let loss = "L(a, b) = sum(d, (a*b*x - y)^2)\nminimize L from (3.2, 3.6)";
    expect(&(data("3.0, 4.2, 8.5, 9.3, 11.4") + loss), "degenerate");
    let ratio = "L(a, b) = sum(d, (a/b*x - y)^2)\nminimize L from (1.966, 2.454)";
    expect(&(data("4.3, 6.9, 9.2, 12.6, 15.7") + ratio), "degenerate");
    for y in ["2.1, 4.4, 7.2, 8.7, 11.3", "1, 2, 4, 4, 5", "3.1, 5.0, 6.6, 7.8, 9.9"] {
        for model in ["a*b*x", "a*b*x + c", "a*x + b*c", "a*exp(k*x + c)"] {
            expect(&format!("{}fit y = {model} on d", data(y)), "degenerate");
        }
    }
}

#[test]
fn the_variable_that_runs_away_is_named() {
    for (problem, words) in [
        ("minimize x^2 + y", "y runs to -infinity"),
        ("minimize x + y^2", "x runs to -infinity"),
        ("maximize y - x^2", "y runs to +infinity"),
    ] {
        says(&expect(&format!("{problem} from (1, 1)"), "unbounded"), words);
    }
}

#[test]
fn a_point_within_a_ring_of_stationary_points_is_found() {
    for (formula, centre) in [("(x^2 + y^2 - 1)^2", [0.0, 0.0]), ("((x - 3)^2 + (y + 5)^2 - 1)^2", [3.0, -5.0])] {
        let result = last(&format!("stationary {formula}"));
        let peak = result["points"].as_array().unwrap().iter().find(|point| point["status"] == "maximum");
        near(&peak.expect(formula)["x"], &centre, 1e-9);
    }
    assert!(run("stationary 3").error().contains("no variables"));
}

#[test]
fn a_leap_that_comes_back_is_no_divergence() {
    let script = "use newton\nstart x^4 + y^4 - 4x*y at (-1.7966101694915255, 1.4576271186440677)\nrun";
    near(&expect(script, "minimum")["x"], &[-1.0, -1.0], 1e-8);
}

#[test]
fn messages_name_the_true_cause() {
    for rule in ["gd", "momentum"] {
        says(&expect(&format!("use {rule}(lr = -0.1)\nstart x^2 at 1\nrun"), "diverged"), "negative rate");
    }
    says(&last("classify floor(x) at 1"), "lower at 0.");
    expect("minimize sqrt(y - x^2) - x^4 from (0, 1)", "unbounded");
    for problem in ["asin(x) from 0", "sqrt(x) from 1"] {
        says(&expect(&format!("minimize {problem}"), "minimum"), "edge of the domain");
    }
}

/// The domain is x >= 0 above the x axis and x <= 0 below it, where f falls steeply away from the edge.
#[test]
fn an_edge_is_a_bound_only_while_it_is_an_edge() {
    let result = expect("minimize (y + 1)^2 + y*sqrt(x*y) + x^2 from (0, 1)", "minimum");
    assert!(numbers(&result["f"])[0] < -0.89);
}

#[test]
fn points_at_zero_are_judged_whatever_rounding_and_curvature_do_there() {
    for (script, status) in [
        ("classify x^2*y + y^3 - 3y at (sqrt(3), 0)", "saddle"),
        ("classify x^2*y - 2y at (sqrt(2), 0)", "saddle"),
        ("classify x^2*y - 2y at (1.41421, 0)", "not stationary"),
        ("minimize x^(4/3) from 1", "minimum"),
        ("classify x^(4/3) - y^2 at (0, 0)", "saddle"),
        ("minimize x^1.5 + (y - 1)^2 from (1, 0) where x >= 0", "minimum"),
        ("use lm; start x^2 + max(0, x)^2 at 1; run 20000", "degenerate"),
    ] {
        assert_eq!(last(script)["status"], status, "{script}");
    }
}

#[test]
fn separated_classes_have_no_best_weight() {
    for f in ["ln(1 + exp(-w)) + ln(1 + exp(-2w))", "ln(1 + exp(w)) - w"] {
        assert_eq!(run(&format!("minimize {f} from 0")).ok().last()["status"], "unbounded", "{f}");
    }
}

#[test]
fn a_minimum_is_recognised_where_many_coupled_coordinates_vanish() {
    for (n, more) in [(200, "0"), (1000, "0"), (300, "sum(x.^4)"), (300, "sum(i = 1..300, 1 - cos(x[i]))")] {
        let f = format!("f(x[{n}]) = sum(i = 1..{n}, i*x[i]^2) + sum(i = 2..{n}, x[i]*x[i - 1]) + {more}");
        let outcome = run(&format!("{f}\nminimize f from ones({n})")).ok();
        assert_eq!(outcome.last()["status"], "minimum", "{f}");
        near(&outcome.last()["x"], &vec![0.0; n], 1e-12);
    }
}

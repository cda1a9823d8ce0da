//! `compare` and `sweep`.

use serde_json::Value;

use crate::support::{near, numbers, run};

const BOWL: &str = "f(x, y) = x^2 + 10y^2\n";
const NOISY: &str = "xs = randn(32, 1)\ndata d = {x: xs, y: 2xs + randn(32, 2)}\nloss(w) = mean(d, (w*x - y)^2)\n";

fn column(runs: &Value, field: &str) -> Value {
    runs["runs"].as_array().unwrap().iter().map(|run| run[field].clone()).collect()
}

#[test]
fn a_comparison_matches_the_closed_form() {
    let outcome =
        run(&format!("{BOWL}compare gd(lr = 0.09), newton on f from (-4, 1) steps 100 with tolerance = 0.001")).ok();
    let [gd, newton] = [0, 1].map(|index| &outcome.last()["runs"][index]);
    near(&gd["x"], &[-4.0 * 0.82f64.powi(100), 0.8f64.powi(100)], 1e-9);
    let arrival = (0..).find(|&t| (8.0 * 0.82f64.powi(t)).hypot(20.0 * 0.8f64.powi(t)) <= 0.001);
    assert_eq!(gd["steps_to_tolerance"], arrival.unwrap());
    assert_eq!((&gd["order"], &newton["order"]), (&"1 (×0.82)".into(), &"finite".into()));
    assert_eq!(outcome.last()["best"]["optimizer"], "newton");
}

#[test]
fn arrival_is_exact_in_a_thinned_history() {
    let outcome = run("f(x) = x^2/2\ncompare gd(lr = 0.0001) on f from 1 steps 100000 with tolerance = 0.001").ok();
    assert_eq!(outcome.last()["runs"][0]["steps_to_tolerance"], (0.001f64.ln() / 0.9999f64.ln()).ceil() as u64);
}

#[test]
fn orders_of_convergence_are_the_textbook_ones() {
    let order = |f: &str, method: &str| {
        let outcome = run(&format!("f(x) = {f}\ncompare {method} on f from 1 steps 60")).ok();
        outcome.last()["runs"][0]["order"].as_str().unwrap().to_string()
    };
    assert_eq!(order("exp(x) - 2x", "newton"), "2.0");
    assert_eq!(order("x^4", "newton"), "1 (×0.3)");
    assert_eq!(order("x^4", "gd(lr = 0.1)"), "< 1");
}

#[test]
fn a_diverging_run_spoils_no_other() {
    let outcome = run(&format!("{BOWL}compare gd(lr = 100), gd(lr = 0.05) on f from (1, 1) steps 500")).ok();
    assert_eq!(column(outcome.last(), "status"), serde_json::json!(["diverged", "minimum"]));
}

#[test]
fn the_best_rate_is_two_over_the_sum_of_the_extreme_curvatures_in_any_units() {
    for scale in [1.0, 1e-9, 1e12] {
        let script = format!("f(x, y) = {scale:e}(x^2 + 10y^2)\ncompare gd(lr = best) on f from (1, 1) steps 100");
        let label = run(&script).ok().last()["runs"][0]["label"].as_str().unwrap().to_string();
        let rate: f64 = label.trim_start_matches("gd(lr = ").trim_end_matches(')').parse().unwrap();
        assert!((rate * scale * 11.0 - 1.0).abs() < 0.01, "{label}");
    }
}

#[test]
fn seeds_give_the_median_of_the_single_runs() {
    let singles = (0..5).map(|seed| format!("sgd(seed = {seed})")).collect::<Vec<_>>().join(", ");
    let outcome = run(&format!("{NOISY}compare {singles} on loss from 0 epochs 2")).ok();
    let mut values = numbers(&column(outcome.last(), "f"));
    values.sort_by(f64::total_cmp);
    let outcome = run(&format!("{NOISY}compare sgd, gd on loss from 0 epochs 2 with seeds = 5")).ok();
    near(&column(outcome.last(), "t"), &[64.0, 2.0], 0.0);
    near(&outcome.last()["runs"][0]["f"], &[values[2]], 0.0);
    near(&outcome.last()["runs"][0]["quartiles"], &[values[1], values[3]], 0.0);
}

#[test]
fn a_sweep_exports_every_combination() {
    let sweep = "sweep momentum(lr = [0.01, 0.05, 1e9], beta = [0, 0.99]) on f from (1, 1) steps 50";
    let outcome = run(&format!("{BOWL}{sweep}\ntable to \"t.csv\"\nsweep.lr")).ok();
    assert_eq!(outcome.of("sweep")[0]["count"], 6);
    near(&outcome.of("sweep")[0]["best"]["f"], &[0.9f64.powi(100)], 1e-9);
    near(&outcome.values(), &[0.05], 0.0);
    let table = outcome.file("t.csv");
    assert_eq!(table.lines().next(), Some("lr,beta,x,y,f,status"));
    assert_eq!((table.lines().count(), table.matches("diverged").count()), (7, 2));
}

#[test]
fn a_grid_includes_its_ends_and_survives_starts_outside_the_domain() {
    for method in ["gd(lr = 0.5)", "bfgs"] {
        let outcome = run(&format!("f(x) = x - ln(x)\nsweep {method} on f from grid(-1..2, 4) steps 200\ntable")).ok();
        let rows = outcome.last()["rows"].as_array().unwrap();
        near(&rows.iter().map(|row| row[0].clone()).collect(), &[-1.0, 0.0, 1.0, 2.0], 0.0);
        assert_eq!(
            rows.iter().map(|row| &row[3]).collect::<Vec<_>>(),
            ["undefined", "undefined", "minimum", "minimum"]
        );
    }
}

#[test]
fn a_sweep_knows_a_cycle_that_ends_below_its_start() {
    // From 1.5 Newton's method goes to 1, 0, 1, 0, ...
    let outcome = run("f(x) = x^4/4 - x^2 + 2x\nsweep newton on f from grid(-2..1.5, 2) steps 100\ntable").ok();
    let rows = &outcome.last()["rows"];
    assert_eq!([&rows[0][3], &rows[1][3]], ["minimum", "cycle"]);
}

#[test]
fn the_table_follows_the_latest_result() {
    let outcome =
        run(&format!("{BOWL}use gd\nstart f at (1, 1)\ncompare adam on f from (1, 1)\ntable\nstep\ntable")).ok();
    let tables = outcome.of("table");
    assert_eq!((&tables[0]["columns"][0], &tables[1]["columns"][0]), (&"optimizer".into(), &"t".into()));
}

#[test]
fn mistakes_are_named() {
    for (statement, words) in [
        ("compare gd on f from (1, 2, 3)", "2 numbers"),
        ("compare gd(rate = best) on f from (1, 2)", "rate"),
        ("compare gd on f from (1, 2) with seeds = 0", "above 0"),
        ("compare gd on f from (1, 2) with seeds = 1e9", "limited to 1000"),
        ("sweep gd(lr = 0..1) on f from (1, 2)", "values to try"),
        ("sweep gd on f from grid(0..1, 5)", "2 ranges"),
        ("sweep gd on f from grid(0..1, 0..1, 1e6)", "limited to"),
        ("sweep.lr", "needs a `sweep`"),
    ] {
        let outcome = run(&format!("{BOWL}{statement}"));
        assert!(outcome.error().contains(words), "{statement}: {}", outcome.error());
    }
}

#[test]
fn the_order_tells_superlinear_from_sublinear() {
    let table = |race: &str| run(&format!("compare {race}\ntable to \"t.csv\"")).ok().file("t.csv");
    assert!(table("bfgs on rosenbrock from (-1.2, 1)").contains("> 1"));
    assert!(table("gd(lr = 0.1) on x^4 from 1").contains("< 1"));
}

//! Runs toward a root.

use crate::support::{near, numbers, refusals, run};

fn column(script: &str) -> serde_json::Value {
    run(&format!("{script}\ntable")).ok().last()["rows"].as_array().unwrap().iter().map(|row| row[1].clone()).collect()
}

#[test]
fn the_iterates_are_those_of_a_hand_calculation() {
    near(&column("solve x^2 = 2 from 1 steps 3"), &[1.0, 1.5, 17.0 / 12.0, 577.0 / 408.0], 1e-15);
    near(&column("solve x^2 = 2 from (1, 2) with secant steps 3"), &[2.0, 4.0 / 3.0, 1.4, 58.0 / 41.0], 1e-15);
    near(&column("solve x^2 = 2 from (2, 1) with bisection steps 3"), &[1.5, 1.25, 1.375, 1.4375], 0.0);
    for (method, fraction) in [("1", "577/408"), ("(1, 2) with secant", "58/41"), ("(1, 2) with bisection", "23/16")] {
        let outcome = run(&format!("solve x^2 = 2 from {method}\nback run.t - 3\nexplain step exact")).ok();
        assert!(outcome.last()["steps"].to_string().contains(fraction), "{method}");
    }
}

/// The roots are mpmath's.
#[test]
fn a_root_is_enclosed() {
    for (problem, root) in [
        ("cos(x) = x from 1", vec![0.739_085_133_215_160_7]),
        ("x*exp(x) = 1 from (0, 1)", vec![0.567_143_290_409_783_8]),
        ("(x^2 = 2, x) from 1..2 with secant", vec![std::f64::consts::SQRT_2]),
        ("1e-200(x - 3) = 0 from 1", vec![3.0]),
        ("x = 1e-30 from (0, 1)", vec![1e-30]),
        ("x^2 = 0 from 1", vec![0.0]),
        ("x^3 - 3x^2 + 3x = 1 from 2", vec![1.0]),
        ("cbrt(x - 0.25) = 0 from (-1, 2)", vec![0.25]),
        ("sqrt(x) = 0 from (0, 1) with bisection", vec![0.0]),
        ("x^2 + y^2 = 25, x*y = 12 from (5, 1)", vec![4.0, 3.0]),
    ] {
        let outcome = run(&format!("solve {problem}")).ok();
        let (found, ends) = (outcome.last(), numbers(&outcome.last()["enclosure"]));
        assert!(found["status"] == "root" && found["evidence"] == "proved", "{problem}: {found}");
        assert!(root.iter().zip(ends.chunks(2)).all(|(&x, ends)| ends[0] <= x && x <= ends[1]), "{problem}: {found}");
        near(&found["x"], &root, 1e-4);
    }
}

#[test]
fn what_only_looks_like_a_root_is_not_called_one() {
    for (problem, status, words) in [
        ("tan(x) = 0 from (1, 2)", "undefined", "pole"),
        ("1/x = 1000 from (-1, 0.0001)", "undefined", "pole"),
        ("1/x = 0 from (-1, 1)", "undefined", "no value"),
        ("floor(x) = 0.5 from (0, 3)", "stalled", "jump"),
        ("x - 1 + if(x < 1, -1e-12, 1e-12) = 0 from (0, 3)", "stalled", "jump"),
        ("x^2 - 2x + 1 + 1e-17 = 0 from 2", "stalled", "no root"),
        ("exp(x) = 0 from 1", "diverged", "no real root"),
        ("x*exp(-x) = 0 from 2", "diverged", "run away"),
        ("x^2 + 1e-20 = 0 from 1", "limit", "no real root"),
        ("x^2 = 1 from 0", "undefined", "level"),
        ("ln(x) = 0 from 3", "undefined", "domain"),
        ("x^3 - 2x + 2 = 0 from 0", "cycle", "every 2 steps"),
    ] {
        let outcome = run(&format!("solve {problem}")).ok();
        let found = outcome.last();
        assert!(found["status"] == status && found["message"].as_str().unwrap().contains(words), "{problem}: {found}");
    }
}

#[test]
fn each_method_is_drawn() {
    for (start, legend) in [("2", "tangents"), ("(2, 3) with secant", "secants"), ("(1, 3)", "intervals")] {
        let script = format!("solve x^2 = 2 from {start}\nplot path to \"p.svg\"\nplot step\nplot convergence");
        assert!(run(&script).ok().file("p.svg").contains(legend));
    }
}

#[test]
fn a_start_must_suit_the_method() {
    refusals(&[
        ("solve x^2 = 2 from (2, 3) with bisection", "change of sign"),
        ("solve x^2 = 2 from 2 with secant", "from two"),
        ("solve x^2 = 2 from (1, 1) with secant", "must differ"),
        ("solve x^2 = 2 from 1 with adam", "not a method for roots"),
        ("solve x = y, x*y = 1 from (1, 2) with secant", "one unknown"),
        ("solve ln(x) = 1 from -1", "not defined at the start"),
        ("solve x^2 = 2 from 1\nuse gd\nstep", "looks for a root"),
        ("use bisection", "finds roots"),
    ]);
}

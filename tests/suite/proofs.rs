//! Global minima, lists of roots, inequalities and convexity, against answers that are known by construction.

use std::f64::consts::{E, PI};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Script, near, numbers, refusals, run};

fn last(script: &str) -> Value {
    println!("{script}");
    run(script).ok().last().clone()
}

#[test]
fn with_no_start_a_textbook_minimum_is_proved_global() {
    for (problem, least) in [
        ("x^2 + y^2 - 2x", -1.0),
        ("x^4 + y^4 - 4x*y", -2.0),
        ("x*exp(-x^2)", -(2.0 * E).sqrt().recip()),
        ("x^x", (-1.0 / E).exp()),
        ("2x^2 - 1.05x^4 + x^6/6 + x*y + y^2", 0.0),
        ("x + y where x^2 + y^2 = 1", -(2.0_f64.sqrt())),
        ("x*y where x^2 + y^2 <= 2", -1.0),
        ("2r^2 + 2r*h where r^2*h = 2, r > 0, h > 0", 6.0),
        ("sqrt(|x - 3|) + x^2/100", 0.09),
        ("if(x < 2, x^2 + 1, (x - 5)^2)", 0.0),
    ] {
        let result = last(&format!("minimize {problem}"));
        near(&result["f"], &[least], 1e-8);
        let bound = numbers(&result["lower_bound"])[0];
        assert!(result["global"] == true && least - 1e-6 * least.abs().max(1.0) <= bound && bound <= least + 1e-15);
    }
}

#[test]
fn a_maximum_has_an_upper_bound_and_lists_its_ties() {
    let result = last("maximize x*y*exp(-x^2 - y^2)");
    let half = 0.5_f64.sqrt();
    near(&result["upper_bound"], &[0.5 / E], 1e-5);
    near(&result["maximizers"], &[-half, -half, half, half], 1e-9);
}

#[test]
fn what_is_not_the_least_is_never_called_global() {
    for problem in [
        "x^4 - 3x^2 + x from 1",
        "x^3 - 3x",
        "exp(x)",
        "x^2 - 1e-9/(x - 7)^2 from 1",
        "x^2 where |x - 1| >= 2 from 4",
        "1/x^2 + (x + 3)^2 from 1",
        "x^2 + 1e-6ln(|x - 5|)",
    ] {
        assert_eq!(last(&format!("minimize {problem}"))["global"], false);
    }
}

#[test]
fn a_far_point_that_breaks_a_constraint_does_not_displace_the_answer() {
    near(&last("maximize x*y*z where x*y + y*z + x*z = 12, x >= 0, y >= 0, z >= 0")["x"], &[2.0; 3], 1e-8);
}

#[test]
fn a_convex_problem_is_global_from_any_start() {
    for problem in [
        "data d = {x: [-1, 1, 2], y: [1, 0, 1]}\nminimize mean(d, softplus(w*x) - y*w*x) + w^2 from 0",
        "minimize x^2 + x*y + y^2 + exp(x) from (3, 3) where x^2 + y^2 <= 1, x + y = 1",
        "maximize ln(x) + 2ln(y) from (1, 1) where x + y <= 3",
    ] {
        assert_eq!(last(problem)["global"], true);
    }
}

#[test]
fn a_search_gives_the_same_result_on_any_number_of_threads() {
    let script = "minimize sin(9x*y) + cos(7x + z)*sin(8y - z) + (x^2 + z^2)/9 globally where |x| <= 2, |y| <= 2, |z| <= 2\n\
                  solve([sin(y) = x/5, sin(x) = y/5], [x, y]) over x = -9..9, y = -9..9";
    let on = |threads| Script::new(script).env("RAYON_NUM_THREADS", threads).run().ok().stdout;
    assert_eq!(on("1"), on("3"));
}

#[test]
fn every_root_is_found_beside_poles_and_double_roots() {
    for (equation, roots) in [
        ("solve(x^2 = 2^x, x)", &[-0.766664695962123, 2.0, 4.0][..]),
        ("solve(exp(x) = x, x)", &[]),
        ("solve(tan(x) = x, x) over x = -1..8", &[0.0, 4.493409457909064, 7.725251836937707]),
        ("solve(sin(x)/x = 1/2, x)", &[-1.895494267033981, 1.895494267033981]),
        ("solve(exp(x) = 1 + x, x)", &[0.0]),
        ("solve((cos(x) - x)^2 = 0, x)", &[0.7390851332151607]),
        ("solve(sin(x) = 0, x) over x = 0..2pi", &[0.0, PI, 2.0 * PI]),
        ("solve(x^(x + 1) = 0, x) over x = 1..2", &[]),
        ("solve([sin(x) = y, y = x^2], [x, y])", &[0.0, 0.0, 0.8767262153950625, 0.7686488567609496]),
    ] {
        let result = last(equation);
        assert_eq!(result["complete"], true);
        near(&result["value"], roots, 1e-12);
    }
}

#[test]
fn what_cannot_be_settled_is_listed() {
    for (equation, root) in [("tan(x) = x", 1e9), ("|x| = x", 5.0), ("x^(x + 1) = 0", 0.0)] {
        let result = last(&format!("solve({equation}, x)"));
        let is_covered = numbers(&result["unsettled"]).chunks(2).any(|ends| ends[0] <= root && root <= ends[1]);
        assert!(result["complete"] == false && is_covered, "{result}");
    }
    refusals(&[
        ("r = solve(sin(x) = 0, x)", "cannot list every solution"),
        ("solve(cos(x) = a*x, x)", "cannot find every solution"),
        ("solve(cos(x) = x, x) over x = 2..1", "empty"),
        ("solve(x + y < 1, x)", "one unknown"),
    ]);
}

#[test]
fn a_periodic_equation_is_solved_in_one_period() {
    for (equation, roots, period) in [
        ("sin(x) + cos(2x) = 0", json!(["pi/2", "7*pi/6", "11*pi/6"]), 2.0 * PI),
        ("sin(x) = 0", json!(["0"]), PI),
        ("tan(2x) = 1", json!(["pi/8"]), PI / 2.0),
        ("cos(pi*x) = 1", json!(["0"]), 2.0),
    ] {
        let result = last(&format!("solve({equation}, x)"));
        assert_eq!(result["text"], roots);
        near(&result["period"], &[period], 1e-15);
    }
    // The gradient's roots repeat after π, but a maximum is not a minimum.
    assert_eq!(last("stationary sin(x) + cos(x)")["points"].as_array().unwrap().len(), 2);
}

#[test]
fn an_inequality_gives_intervals_with_the_right_ends() {
    for (inequality, text) in [
        ("x^2 >= 4", "x <= -2 or x >= 2"),
        ("(x - 1)/(x + 2) <= 0", "-2 < x <= 1"),
        ("sqrt(x) < 2", "0 <= x < 4"),
        ("x^2 <= 0", "x = 0"),
        ("exp(x) > 1 + x", "x < 0 or x > 0"),
        ("exp(x) < x", ""),
        ("|x - 1| + |x + 1| > 2", "x < -1 or x > 1"),
        ("|x - 1/3| + |x - 3| <= 8/3", "1/3 <= x <= 3"),
        ("|x| > x", "x < 0"),
        ("max(x, 0) <= 0", "x <= 0"),
    ] {
        assert_eq!(last(&format!("solve({inequality}, x)"))["text"], text);
    }
    near(&last("solve(sin(x) > 1/2, x)")["intervals"], &[PI / 6.0, 5.0 * PI / 6.0], 1e-15);
}

#[test]
fn convexity_is_proved_or_refuted() {
    for (function, status) in [
        ("x^4 + y^4 + x^2*y^2", "convex"),
        ("x*ln(x/y) where y > 0", "convex"),
        ("x*exp(x) where x >= -2", "convex"),
        ("x*exp(x) where x >= -2.001", "neither"),
        ("x^0.3*y^0.7", "concave"),
        ("x^0.4*y^0.7", "neither"),
        ("x*y where x + y = 1", "concave"),
        ("x^2/y", "neither"),
        ("1/x^2", "neither"),
        ("sqrt(x*y)", "neither"),
        ("|x^2 - 1|", "neither"),
        ("x^2 - exp(-1e6(x - 3)^2)", "neither"),
        ("3 - x", "affine"),
    ] {
        assert_eq!(last(&format!("convex {function}"))["status"], status);
    }
    let against = &last("convex x^2 + 3x*y + y^2")["witnesses"][0]["direction"];
    let [u, v] = numbers(against)[..] else { panic!("{against}") };
    assert!(u * u + 3.0 * u * v + v * v < 0.0);
}

#[test]
fn definiteness_does_not_go_by_leading_minors_alone() {
    for (matrix, status) in [
        ("[[0, 0], [0, -1]]", "negative semidefinite"),
        ("[[1, 1, 1], [1, 1, 1], [1, 1, 0]]", "indefinite"),
        ("[[-2, 1], [1, -2]]", "negative definite"),
        ("[[1, 4], [0, 1]]", "indefinite"),
        ("2x^2 + 2x*y + 3y^2", "positive definite"),
        ("hess(x^4)", "positive semidefinite"),
        ("[[sqrt(2), 2], [2, sqrt(8)]]", "positive semidefinite"),
        ("[[a, 1], [1, a]] where a > 1", "positive definite"),
        ("[[1/(i + j - 1) for j = 1..14] for i = 1..14]", "positive definite"),
    ] {
        assert_eq!(last(&format!("definite {matrix}"))["status"], status);
    }
    refusals(&[("definite [1, 2]", "square"), ("check [[1, 0], [0, 1]] ≻ 2", "same size")]);
}

#[test]
fn check_proves_inequalities_and_no_false_ones() {
    for (claim, verdict) in [
        ("sin(x) < x given 0 < x < 3", "proved"),
        ("sin(x) >= x - x^3/6 given x >= 0", "proved"),
        ("x*ln(x) >= x - 1", "proved"),
        ("ln(1 + x) >= x/(1 + x)", "proved"),
        ("exp(x) + exp(y) >= 2 + x + y", "proved"),
        ("x^4 + y^4 + 2 >= 4x*y", "proved"),
        ("hess(x^4 + y^2) ⪰ 0", "proved"),
        ("hess(x^4 + y^2) ≻ 0", "differs"),
        ("exp(x) > 1 + x", "differs"),
        ("x*exp(-x) < 0.3678", "differs"),
        ("x^4 + y^4 + 1.999 >= 4x*y", "differs"),
    ] {
        assert_eq!(run(&format!("check {claim}")).last()["steps"][0]["verdict"], verdict, "{claim}");
    }
}

/// A number with three decimals, so that it is typed exactly.
fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    ((low + rng.f64() * (high - low)) * 1000.0).round() / 1000.0
}

/// A random formula in these variables, with values from -1 to 1.
fn ripple(rng: &mut Rng, names: &[&str], depth: usize) -> String {
    if depth == 0 {
        return format!(
            "sin({}*{} + {})",
            between(rng, 0.5, 4.0),
            names[rng.usize(..names.len())],
            between(rng, 0.0, 3.0)
        );
    }
    let [a, b] = [(); 2].map(|()| ripple(rng, names, depth - 1));
    match rng.usize(..7) {
        0 => format!("{a}*{b}"),
        1 => format!("(({a} - {b})/2)"),
        2 => format!("tanh(2*{a} + {b})"),
        3 => format!("max({a}, {b})"),
        4 => format!("({a}/(1 + ({b})^2))"),
        5 => format!("exp(-|{a} + {b}|)"),
        _ => format!("(ln(2 + {a})*({b})^3/2)"),
    }
}

/// The seed and the number of trials, which `GRADUS_SEED` changes for a longer hunt.
fn trials() -> (Rng, usize) {
    let seed = std::env::var("GRADUS_SEED").ok().map(|seed| seed.parse().unwrap());
    (Rng::with_seed(seed.unwrap_or(17)), if seed.is_some() { 1000 } else { 24 })
}

#[test]
fn a_planted_well_is_never_missed_by_a_global_minimum() {
    let (mut rng, count) = trials();
    let mut proved = 0;
    for _ in 0..count {
        let names = &["x", "y", "z"][..rng.usize(1..=3)];
        let centre: Vec<f64> = names.iter().map(|_| between(&mut rng, -3.0, 3.0)).collect();
        let distance: Vec<String> = names.iter().zip(&centre).map(|(name, c)| format!("({name} - ({c}))^2")).collect();
        let distance = format!("1e{}*({})", rng.usize(4..12), distance.join(" + "));
        let well = [format!("exp(-{distance})"), format!("1/(1 + {distance})"), format!("max(0, 1 - {distance})")];
        let bowl: Vec<String> = names.iter().map(|name| format!("{name}^2/50")).collect();
        let bounds: Vec<String> = names.iter().map(|name| format!("-4 <= {name} <= 4")).collect();
        let clause = match rng.usize(..3) {
            0 => String::new(),
            1 => format!("where {}", bounds.join(", ")),
            _ => format!("where {} <= 0.6", bowl.join(" + ")),
        };
        // Outside the well f is above -1.5, and at its centre below -2.4.
        let f = format!("{} + {} - 4*{}", ripple(&mut rng, names, 2), bowl.join(" + "), well[rng.usize(..3)]);
        let script = format!("f({}) = {f}\nf at {centre:?}\nminimize f {clause}", names.join(", "));
        let outcome = run(&script).ok();
        let (at_centre, result) = (numbers(&outcome.values())[0], outcome.last());
        assert!(result["lower_bound"].is_null() || numbers(&result["lower_bound"])[0] <= at_centre, "{script}");
        if result["global"] == true {
            assert!(numbers(&result["f"])[0] <= at_centre + 1e-5, "{script}");
            proved += 1;
        }
    }
    println!("{proved} of {count} proved");
    assert!(proved * 4 >= count * 3, "{proved} of {count}");
}

#[test]
fn planted_close_roots_are_never_missed_by_a_complete_list() {
    let (mut rng, count) = trials();
    let mut proved = 0;
    for _ in 0..count {
        // Roots too close for doubles are tried in one unknown only, where giving up is quick.
        let form = rng.usize(..3);
        let (a, c, digits) =
            (between(&mut rng, -3.0, 0.0), between(&mut rng, 1.0, 3.0), rng.i32(2..if form == 2 { 6 } else { 10 }));
        let (gap, weight) = (10.0_f64.powi(-digits), format!("(2 + {})", ripple(&mut rng, &["x"], 2)));
        // Each factor is 0 just where it seems to be, and the weight is positive.
        let pair = format!("(exp((x - ({a}))^2) - exp(1e-{}))", 2 * digits);
        let pair = [pair, format!("atan((x - ({a}))^2 - 1e-{})", 2 * digits)];
        let f = format!("{weight}*{}*tanh(x - {c})", pair[rng.usize(..2)]);
        let (script, wanted) = match form {
            0 => (format!("solve({f} = 0, x)"), vec![a - gap, a + gap, c]),
            1 => (format!("solve({f} = 0, x) over x = -4..4"), vec![a - gap, a + gap, c]),
            _ => (
                format!("solve([{f} = y - sin(x), exp(y) = exp(sin(x))], [x, y]) over x = -4..4, y = -2..2"),
                [a - gap, a + gap, c].iter().flat_map(|&x| [x, x.sin()]).collect(),
            ),
        };
        let result = last(&script);
        if result["complete"] == true {
            let found = numbers(&result["value"]);
            let is_near = |(x, wanted): (&f64, &f64)| (x - wanted).abs() < gap / 2.0;
            assert!(found.len() == wanted.len() && found.iter().zip(&wanted).all(is_near), "{script}: {found:?}");
            proved += 1;
        }
    }
    println!("{proved} of {count} proved");
    assert!(proved * 2 >= count, "{proved} of {count}");
}

#[test]
fn overflow_far_out_does_not_hide_the_roots_near_by() {
    let found = last("solve(2^x = x^100, x)");
    assert_eq!(found["complete"], false);
    near(&found["value"], &[-0.993139739, 1.007004437, 996.0], 1e-5);
}

#[test]
fn a_search_that_finds_no_feasible_point_proves_that() {
    assert_eq!(last("minimize x where exp(x) <= 0")["status"], "infeasible");
}

//! Constraints, against hand calculations and problems that are built around a known solution.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Script, near, numbers, refusals, run};

const WORKSHOP: &str = "3x + 5y where x <= 4, 2y <= 12, 3x + 2y <= 18, x >= 0, y >= 0";
const LENS: &str = "where x + y <= 2, y >= x^2";

fn last(script: &str) -> Value {
    println!("{script}");
    run(script).ok().last().clone()
}

fn multipliers(result: &Value) -> Value {
    result["constraints"].as_array().unwrap().iter().map(|constraint| constraint["multiplier"].clone()).collect()
}

#[test]
fn solutions_and_multipliers_match_hand_calculations() {
    let cases: &[(&str, &[f64], &[f64])] = &[
        ("maximize x*y where x + y = 10", &[5.0, 5.0], &[5.0]),
        ("minimize x + 2y from (0, 0) where x^2 + y^2 = 5", &[-1.0, -2.0], &[-0.5]),
        ("minimize x + 2y from (0, 0) where 5 = x^2 + y^2", &[-1.0, -2.0], &[0.5]),
        (&format!("maximize {WORKSHOP}"), &[2.0, 6.0], &[0.0, 1.5, 1.0, 0.0, 0.0]),
        (&format!("minimize (x - 2)^2 + (y - 1)^2 from (9, -9) {LENS}"), &[1.0, 1.0], &[2.0 / 3.0, 2.0 / 3.0]),
        ("minimize 1e9 (x^2 + y^2) s.t. 1e-9 (x + y) >= 2e-9", &[1.0, 1.0], &[2e18]),
        ("minimize |x| + |y| subject to x + 2y = 1", &[0.0, 0.5], &[0.5]),
        ("minimize (x - 2)^2 + (y - 0.5)^2 where |x| + |y| <= 1", &[1.0, 0.0], &[2.0]),
        (
            "f(x[3]) = norm(x - [2, 1, 3])^2\nminimize f where x[i] <= x[i + 1] for i = 1..2",
            &[1.5, 1.5, 3.0],
            &[1.0, 0.0],
        ),
        ("f(x[2]) = dot(x, x)\nminimize f where [[1, 1], [1, -1]]*x >= [2, -5]", &[1.0, 1.0], &[2.0, 0.0]),
    ];
    for (script, x, lambda) in cases {
        let found = last(script);
        assert!(found["status"] == "minimum" || found["status"] == "maximum", "{found}");
        near(&found["x"], x, 1e-10);
        near(&multipliers(&found), lambda, 1e-9);
    }
}

#[test]
fn sqp_sees_a_constraints_curvature_from_its_first_step() {
    let found = last("f(x, y) = x\nuse sqp\nstart f at (-0.8, 0.6) where x^2 + y^2 = 1\nrun");
    near(&found["x"], &[-1.0, 0.0], 1e-9);
    assert!(found["t"].as_u64().unwrap() <= 7, "{found}");
}

#[test]
fn awkward_problems_get_the_right_verdict() {
    let cases = [
        ("minimize x^2 + y^2 where x + y = 2, 2x + 2y = 4, x + y >= 2", "minimum"),
        ("minimize x + y from (0, 0) where x^2 + y^2 = 1", "minimum"),
        ("maximize x + y where x + y <= 1, x >= 0, y >= 0", "degenerate"),
        ("minimize x^2 + y^2 from (0, 0) where x^2 + y^2 >= 1", "degenerate"),
        ("minimize max(x, 0.01) where x >= 0", "degenerate"),
        ("minimize max(x + y, 1.0001) + (x - y)^2 from (3, 3) where x + y >= 1", "degenerate"),
        ("use penalty\nstart (x + 1)^2 + y^2 at (1, 1) where x >= 0\nstep\nuse bfgs\nrun", "minimum"),
        ("minimize x + y where x >= 0, y >= 0, x + 2y >= 0, 2x + y >= 0", "minimum"),
        ("maximize x + y where x - y <= 1, x >= 0, y >= 0", "unbounded"),
        ("minimize -y where y = x^2", "unbounded"),
        ("minimize x where x*y >= 1, x >= 0", "unbounded"),
        ("minimize x where x >= 2, x <= 1", "infeasible"),
        ("minimize x + y where x*y >= 10, x + y <= 2, x >= 0, y >= 0", "infeasible"),
        ("classify x + y at (1, 1) where x^2 + y^2 = 2", "maximum"),
        ("classify x + y at (0, 1) where x^2 + y^2 = 1", "not stationary"),
        ("classify x + y at (0, 2) where x^2 + y^2 = 1", "infeasible"),
        ("classify y - x^2 at (0, 0) where y = 0", "maximum"),
        ("classify y at (0, 0) where y >= -x^4", "saddle"),
        ("minimize y from (0, 1) where y >= -x^6", "unbounded"),
        ("minimize t where t >= x^2", "minimum"),
        ("classify x^3 + y at (0, 0) where y = 0", "saddle"),
    ];
    for (script, status) in cases {
        assert_eq!(last(script)["status"], status);
    }
}

#[test]
fn a_far_start_leads_to_no_false_verdict() {
    let cases = [("x + 2y + 2z <= 72", 3456.0), ("x*y + y*z + x*z = 3", 1.0)];
    for (constraint, most) in cases {
        let found = last(&format!("maximize x*y*z from (1e20, 1e20, 1e-9) where {constraint}, x >= 0, y >= 0, z >= 0"));
        assert_ne!(found["status"], "infeasible");
        if found["status"] == "maximum" {
            near(&found["f"], &[most], 1e-9);
        }
    }
}

#[test]
fn a_cusp_is_a_minimum_without_multipliers() {
    for script in ["minimize x from (1, 0.5) where y <= x^3, y >= 0", "minimize x + y where x^2 + y^2 <= 0"] {
        let found = last(script);
        assert_eq!(found["status"], "minimum");
        assert!(!found["message"].as_str().unwrap().contains("KKT conditions hold"), "{found}");
        near(&found["x"], &[0.0, 0.0], 1e-6);
    }
}

#[test]
fn a_conflict_names_only_its_own_constraints() {
    let found = last("minimize x where z >= 7, x^2 + y^2 <= 1, x - y <= 5, x + y >= 3");
    let message = found["message"].as_str().unwrap();
    assert!(message.contains("x^2 + y^2 <= 1") && message.contains("x + y >= 3"), "{message}");
    assert!(!message.contains("z >= 7") && !message.contains("x - y"), "{message}");
}

#[test]
fn a_vertex_with_spare_constraints_is_told_from_an_edge() {
    let program = "A = [[sin(i*j + j) for j = 1..60] for i = 1..20]\nb = A*[if(j < 3, 1, 0) for j = 1..60]\n";
    let costs = "f(x[60]) = sum(j = 3..60, x[j])\nminimize f where A*x = b, x >= 0";
    assert_eq!(last(&format!("{program}{costs}"))["status"], "minimum");
    assert_eq!(last("f(x[60]) = sum(j = 3..60, x[j])\nminimize f where sum(x) = 1, x >= 0")["status"], "degenerate");
}

/// The objective is built so that the chosen point and multipliers meet the KKT conditions of a convex program.
#[test]
fn a_planted_solution_is_found_with_its_multipliers() {
    let mut random = fastrand::Rng::with_seed(15);
    let mut draw = |count: usize| (0..count).map(|_| f64::from(random.i32(-20..=20)) / 8.0 + 0.0625).collect_vec();
    for case in 0..40 {
        let (n, active) = (3 + case % 4, 1 + case % 3);
        let (x, start, normals) = (draw(n), draw(n), (0..active + 2).map(|_| draw(n)).collect_vec());
        let is_equation = |k: usize| k == 0 && case % 2 == 1;
        let lambda = draw(active).into_iter().map(f64::abs).chain([0.0; 2]).collect_vec();
        let slope = (0..n).map(|j| -(0..active).map(|k| lambda[k] * normals[k][j]).sum::<f64>()).collect_vec();
        let row = |k: usize| match is_equation(k) {
            true => format!("0 = dot({:?}, x - p)", normals[k]),
            false => format!("dot({:?}, x - p) + dot(x - p, x - p)/{} <= {}", normals[k], k + 1, u8::from(k >= active)),
        };
        let found = last(&format!(
            "p = {x:?}\nf(x[{n}]) = dot({slope:?}, x) + sum(cosh(x - p))\nminimize f from 3*{start:?} where {}",
            (0..active + 2).map(row).join(", ")
        ));
        assert_eq!(found["status"], "minimum");
        near(&found["x"], &x, 1e-9);
        near(&multipliers(&found), &lambda, 1e-7);
    }
}

#[test]
fn a_long_family_is_solved() {
    // The straight line between the ends breaks the floor, so the string touches it at the middle alone.
    let found = last(
        "n = 2001\nf(x[n]) = sum(i = 1..n - 1, (x[i + 1] - x[i])^2)\n\
         minimize f where x[1] + x[n] = 0, x[1] = x[n], x[i] >= 1 - (i - 1001)^2 for i = 2..n - 1",
    );
    assert_eq!(found["status"], "minimum");
    near(&found["f"], &[0.002], 1e-9);
}

#[test]
fn every_method_reaches_the_solution_and_rewinds() {
    for method in ["interior", "sqp", "penalty", "barrier", "augmented_lagrangian", "projected(lr = 0.2)"] {
        let outcome = run(&format!(
            "use {method}\nstart (x - 2)^2 + (y - 1)^2 at (0, 1) {LENS}\nstep\nfirst = here\nexplain step\n\
             step\nback run.t - 1\nassert here == first\nrun"
        ));
        near(&outcome.ok().last()["x"], &[1.0, 1.0], 1e-6);
    }
}

#[test]
fn first_steps_match_hand_calculations() {
    let cases: &[(&str, &[f64])] = &[
        ("use penalty(rho = 2)\nstart x^2 + y^2 at (3, 0) where x + y >= 3", &[1.0, 1.0]),
        ("use barrier(mu = 0.5)\nstart x + y^2 at (3, 0) where x + y >= 0", &[0.0, 0.5]),
        ("use sqp\nstart x^2 + y^2 at (5, 3) where x + y = 2", &[1.0, 1.0]),
        ("use projected(lr = 1)\nstart -3x - 4y at (0, 0) where x^2 + y^2 <= 1", &[0.6, 0.8]),
        ("use ista(lr = 0.5)\nstart (x - 3)^2/2 + y^2/2 + |x| + |y| at (1, 0.5)", &[1.5, 0.0]),
    ];
    for (script, x) in cases {
        near(&last(&format!("{script}\nstep"))["x"], x, 1e-7);
    }
}

#[test]
fn kinks_are_met_exactly() {
    // With orthogonal features the lasso is a soft threshold.
    let lasso = last("f(w[30]) = sum(j = 1..30, (w[j] - j/10)^2)/2 + 1.55*norm(w, 1)\nminimize f from ones(30)");
    near(&lasso["x"], &(1..=30).map(|j| (f64::from(j) / 10.0 - 1.55).max(0.0)).collect_vec(), 1e-11);
    assert!(numbers(&lasso["x"])[..15].iter().all(|&weight| weight == 0.0) && lasso["status"] == "minimum");

    // The best approximation to t^10 by lower powers misses by 2^-9, at the extrema of Chebyshev's polynomial.
    let minimax = last(
        "f(c[10]) = max([|cos(i*pi/10)^10 - c[1] - sum(j = 2..10, c[j]*cos(i*pi/10)^(j - 1))| for i = 0..10])\n\
         minimize f from zeros(10)",
    );
    near(&minimax["f"], &[1.0 / 512.0], 1e-9);
}

#[test]
fn an_exercise_is_solved_exactly() {
    let found = last("stationary x^2 + 2y^2 where x^2 + y^2 = 1");
    let points = found["points"].as_array().unwrap();
    let described = |point: &Value| format!("{} {} {}", point["x"], multipliers(point), point["status"]);
    let wanted = [
        r#"[-1.0,0.0] [1.0] "minimum""#,
        r#"[0.0,-1.0] [2.0] "maximum""#,
        r#"[0.0,1.0] [2.0] "maximum""#,
        r#"[1.0,0.0] [1.0] "minimum""#,
    ];
    assert_eq!(points.iter().map(described).sorted().collect_vec(), wanted);

    let demand = Script::new("u(x, y) = x*y\nstationary u where p*x + q*y = m").human().ok().stdout;
    assert!(demand.contains("m/(2p)") && demand.contains("m/(2q)"), "{demand}");
}

#[test]
fn a_dual_function_is_the_least_value_of_the_lagrangian() {
    let dual = last("dual x^2 + y^2 where x + y >= 1");
    assert_eq!(run(&format!("check {} = lambda1 - lambda1^2/2", dual["text"].as_str().unwrap())).status, 0);
}

#[test]
fn a_fit_keeps_to_its_constraints() {
    // With b = 1 - a this is the line y - v = a(u - v), with slope 1.3/3 and one parameter.
    let fit = last(
        "data d = {u: [1, 0, 1, 2], v: [0, 1, 1, 1], y: [0.5, 0.7, 1, 1.5]}\nfit y = a*u + b*v on d where a + b = 1",
    );
    let (a, rss) = (1.3 / 3.0, 0.59 - 1.3 * 1.3 / 3.0);
    near(&json!([fit["params"]["a"]["value"], fit["params"]["b"]["value"]]), &[a, 1.0 - a], 1e-10);
    near(&json!([fit["params"]["a"]["stderr"], fit["params"]["b"]["stderr"]]), &[(rss / 9.0_f64).sqrt(); 2], 1e-8);
}

#[test]
fn a_saved_session_keeps_its_constraints() {
    let saved = run(&format!("use sqp\nstart x*y at (0.5, 1) {LENS}\nstep\nsave \"s.grad\"")).ok();
    let loaded = Script::new("load \"s.grad\"\nhere").file("s.grad", saved.file("s.grad")).run().ok();
    assert_eq!(loaded.last()["value"], saved.of("run").last().unwrap()["x"]);
}

#[test]
fn what_is_no_constraint_is_refused() {
    refusals(&[
        ("minimize x^2 where x + 1", "constraint"),
        ("f(x) = x^2\nminimize f where z >= 0", "`z`"),
        ("minimize x^2 where x != 1", "constraint"),
        ("minimize x^2 + y^2 from (1, 1) with bfgs where x + y >= 1", "interior"),
    ]);
}

#[test]
fn a_strict_inequality_rules_out_its_end() {
    let cases = [
        ("minimize x^2 where x > 1", "unbounded"),
        ("maximize x + y from (0, 0) where x^2 + y^2 < 2", "unbounded"),
        ("minimize x^2 where 1 <= x < 2", "minimum"),
        ("minimize x^2 where 1 < x <= 2", "unbounded"),
        ("minimize x^2 where x > 1, x < 1", "infeasible"),
        ("minimize x^2 + y^2 where x + y > 1, x + y < 1", "stalled"),
        ("maximize ln(x) + ln(y) where x + y = 1, x > 0, y > 0", "maximum"),
        ("data d = {x: 1..4, y: [4, 3, 2.5, 1]}\nfit y = a*x + b on d where a > 0", "unbounded"),
        ("minimize (x - 1)^2 from 3 with gd(lr = 0.1) where x > 1", "unbounded"),
        ("minimize sign(x) + x where x > 0", "stalled"),
        ("minimize if(x > 0, (x - 1)^2 + 1, 0) where x > 0", "minimum"),
        ("minimize (x^2 - 1)^2 with starts = 10 where -1 < x < 2", "minimum"),
        ("classify 2x + y at (0.5, 0.500000001) where x + y > 1", "not stationary"),
        ("classify x^2 at 1 where x > 1", "infeasible"),
        ("use gd(lr = 0.1)\nstart x^2 at 3 where x > 1\nrun", "unbounded"),
    ];
    for (script, status) in cases {
        let found = last(script);
        assert_eq!(found["status"], status, "{found}");
        assert!(found["global"] != true || ["minimum", "maximum"].contains(&status));
    }
    for (side, x) in [("x > -1", 1.0), ("x < 1", -1.0)] {
        let found = last(&format!("minimize (x^2 - 1)^2 where {side}"));
        assert_eq!((&found["x"], &found["global"]), (&json!([x]), &json!(true)));
    }
    near(&last("solve(sin(x) = 0, x) over 0 < x < 4")["value"], &[std::f64::consts::PI], 1e-12);
    assert_eq!(last("solve(x^2 < 4, x) over x > 0")["text"], "0 < x < 2");
    for script in ["stationary x^3 - 3x over x > 1", "stationary x^2 + y^2 where x + y > 1"] {
        assert_eq!(last(script)["points"], json!([]));
    }
}

#[test]
fn the_penalty_method_approaches_a_bound_from_outside() {
    // The minimizer of x^2 + rho/2 (1 - x)^2 is rho/(2 + rho).
    let outcome = run("use penalty\nstart x^2 at 0 where x >= 1\nstep\nstep\nrun").ok();
    let runs = outcome.of("run");
    near(&runs[1]["x"], &[1.0 / 3.0], 1e-9);
    near(&runs[2]["x"], &[10.0 / 12.0], 1e-9);
    assert_eq!(runs[3]["status"], "minimum");
    near(&multipliers(runs[3]), &[2.0], 1e-6);
    near(&last("minimize x - sqrt(x) from 4 with penalty where x >= 1")["x"], &[1.0], 1e-12);
}

#[test]
fn a_program_is_read_as_a_book_states_it() {
    let result = last("maximize z = 3x + 5y where x + y <= 4, x, y >= 0");
    near(&json!([result["x"], result["f"], multipliers(&result)]), &[0.0, 4.0, 20.0, 5.0, 2.0, 0.0], 1e-9);
    assert_eq!(result["constraints"][1]["text"], "x >= 0");
    refusals(&[
        ("minimize z = x + y where z >= 1", "names the objective"),
        ("minimize x^2 = y", "this is a condition"),
        ("convex x^2 + y^2 <= 1", "this is a condition"),
        ("stationary maximize x*y where x + y = 10", "takes no `maximize`"),
        ("minimize x + y where x, x + y >= 0", "cannot be a constraint"),
    ]);
}

#[test]
fn a_dual_rests_on_a_minimizer_that_exists() {
    let roots = last("dual maximize sqrt(x) + sqrt(y) where x + y = 1");
    near(&last(roots["problem"].as_str().unwrap())["f"], &[2f64.sqrt()], 1e-9);
    near(&last(last("dual -x^2 where x^2 <= 1")["problem"].as_str().unwrap())["f"], &[-1.0], 1e-9);
    for problem in ["x^1.5 where x <= 1", "1/x^2 where x >= 1", "exp(-x) where x >= 0", "exp(x) + exp(y) where x <= y"]
    {
        refusals(&[(&format!("dual {problem}"), "no closed form")]);
    }
}

#[test]
fn the_cusps_of_a_constraint_are_candidates_and_each_branch_is_tried() {
    let astroid = "where x^(2/3) + y^(2/3) = 1";
    assert_eq!(last(&format!("classify x at (-1, 0) {astroid}"))["status"], "minimum");
    assert_ne!(last(&format!("classify x at (0, -1) {astroid}"))["status"], "minimum");
    assert_ne!(last("classify 2x + 3y at (0, 25) where sqrt(x) + sqrt(y) = 5")["status"], "minimum");
    let points = last("stationary 2x + 3y where sqrt(x) + sqrt(y) = 5")["points"].clone();
    near(&points.as_array().unwrap().iter().map(|point| point["f"].clone()).collect(), &[75.0, 30.0, 50.0], 1e-12);
}

#[test]
fn large_degenerate_programs_are_solved_by_the_interior_point_method_alone() {
    // With a convex cost of distance, the best transport keeps the order (Monge): i goes to i, at 0.3² each.
    let transport = "n = 20\nf(T[n, n]) = sum(i = 1..n, sum(j = 1..n, (i - j - 0.3)^2*T[i, j]))\n\
                     minimize f where T >= 0, T*ones(n) = 1, T'*ones(n) = 1";
    // Under total variation a spike costs 2*0.7 to keep and 1 to drop, and a long step costs more to drop than to keep.
    let denoising = "n = 400; clean = [floor(i/201) for i = 1..n]; y = clean + [if(mod(i, 9) = 0, sin(i), 0) for i = 1..n]\n\
                     f(x[n]) = norm(x - y, 1) + 0.7sum(i = 1..n - 1, |x[i + 1] - x[i]|)\nminimize f from zeros(n)";
    let spikes: f64 = (1..=44).map(|k| f64::from(9 * k).sin().abs()).sum();
    for (script, least) in [(transport, 1.8), (denoising, spikes + 0.7)] {
        let result = last(script);
        assert_eq!((&result["status"], &result["methods"]), (&json!("minimum"), &json!(["interior"])));
        near(&result["f"], &[least], 1e-9);
    }
}

//! Answer keys, searches along a line, rows that arrive, and the plots of a first course in learning.

use itertools::Itertools;

use crate::support::{Outcome, Script, near, numbers, refusals, run};

const STREAM: &str = "data d = {x: [1, 2, 3], y: [2, 4, 7]}\nL(w) = mean(d, (w*x - y)^2)/2\n";

fn working(script: &str) -> String {
    let outcome = run(script).ok();
    let steps = outcome.of("explain").into_iter().flat_map(|explained| explained["steps"].as_array().unwrap());
    steps.filter_map(|step| step["text"].as_str()).join("\n")
}

fn last_point(outcome: &Outcome) -> Vec<f64> {
    numbers(&outcome.of("run").last().unwrap()["x"])
}

#[test]
fn answer_keys_match_hand_calculations() {
    for (method, steps, wanted) in [
        ("steepest", 1, "alpha = 61/254"),
        ("cg(search = exact)", 2, "= (0, 0)"),
        // After n exact steps, BFGS has the inverse Hessian.
        ("bfgs(search = exact)", 2, "B = [[4/7, -1/7], [-1/7, 2/7]]"),
        ("newton_damped", 1, "d = (-2, -1)"),
        ("nelder_mead", 2, "w = (7/5, 41/40)"),
        ("coordinate", 2, "= (-1/2, 1/8)"),
        ("steepest(search = armijo, c1 = 0.5)", 1, "alpha = 1/4\nf = 11/16 > 3/8: too high"),
    ] {
        let script = format!("use {method}\nstart x^2 + x*y + 2y^2 at (2, 1)\nstep {steps}\nexplain step exact");
        let text = working(&script);
        assert!(text.contains(wanted), "{method}: {text}");
    }
    let armijo = working("use steepest(search = armijo)\nstart x^4 at 1\nstep\nexplain step");
    assert!(armijo.contains("f = 81 > 0.9984: too high") && armijo.contains("alpha = 0.25\nf = 0 <="), "{armijo}");
    let simplex = working("use nelder_mead(size = 1)\nstart x^2 + 2y^2 at (1, 1)\nstep\nexplain step");
    assert!(simplex.contains("f(1, 1) = 3, f(2, 1) = 6, f(1, 2) = 9"), "{simplex}");
    refusals(&[
        ("use steepest\nstart x^4 + x at 1\nstep\nexplain step exact", "no form in fractions"),
        ("use steepest\nstart x^2 + y^2 at (2, 2) where x >= 1\nstep\nexplain step exact", "a bound"),
    ]);
}

#[test]
fn exercises_of_calculus_and_earlier_steps_have_answer_keys() {
    for (script, line) in [
        ("explain diff(y, x) given x^2 + y^2 = 25", "-x/y"),
        ("explain directional(x*y, (3, 4)) at (1, 2)", "(4*x + 3*y)/5"),
        ("explain stationary x^3 - 3x + y^2", "-12"),
        ("use gd(lr = 0.25)\nstart x^2 at 1\nstep 4\nexplain step 2..3 exact", "1/4 - (1/4)*(1/2) = 1/8"),
    ] {
        assert!(working(script).contains(line), "{}", working(script));
    }
}

#[test]
fn every_step_meets_the_wolfe_conditions_that_were_set() {
    for method in ["steepest(search = wolfe, ", "bfgs(", "lbfgs(", "cg(", "newton_damped(", "gauss_newton("] {
        let script = format!(
            "use {method}c1 = 0.45, c2 = 0.5)\nstart rosenbrock at (-1.2, 1)\nfor k in 1..6\n\
             p = here\nbefore = run.f\ng = grad rosenbrock at p\nstep\nassert run.f <= before + 0.4499dot(g, here - p)\n\
             assert abs(dot(grad rosenbrock at here, here - p)) <= 0.5abs(dot(g, here - p))\nend"
        );
        run(&script).ok();
    }
    refusals(&[("use bfgs(c1 = 0.5, c2 = 0.4)", "c1 < c2"), ("use steepest(c2 = 0.4)", "no use for `c2`")]);
}

#[test]
fn golden_sections_and_coordinates_reach_minima() {
    for (problem, wanted) in [
        ("x*ln(x) with golden where 0 <= x <= 2", vec![(-1_f64).exp()]),
        ("(x - 3)^2 with golden where 0 <= x <= 2", vec![2.0]),
        ("(x + 30)^2 from 1 with golden", vec![-30.0]),
        ("x + 4/x from 9 with golden where x >= 0.1", vec![2.0]),
        ("x^2 + y^2 + (z - 1)^2 from (0, 0, 0) with coordinate", vec![0.0, 0.0, 1.0]),
        ("(x - 1)^2 + (x + y - 0.2)^2 + |x| + 2|y| from (2, 2) with coordinate", vec![0.35, 0.0]),
    ] {
        let outcome = run(&format!("minimize {problem}")).ok();
        assert_eq!(outcome.last()["status"], "minimum", "{problem}");
        near(&outcome.last()["x"], &wanted, 1e-7);
    }
    let width = run("use golden\nstart x^2 at 0 where -1 <= x <= 2\nstep 10\nrun.b - run.a").ok();
    near(&width.last()["value"], &[3.0 * ((5_f64.sqrt() - 1.0) / 2.0).powi(10)], 1e-12);
}

#[test]
fn a_rule_assigns_one_entry() {
    let rule = "optimizer one(lr = 0.25)\nstate n = 0\ni = 1 + mod(t - 1, length(theta))\nn[i] += 1\n\
                theta[i] -= lr*grad(theta)[i]/n[i]\nend\nuse one\n";
    for n in [2, 20, 100] {
        let script = format!("{rule}f(x[{n}]) = sum(i = 1..{n}, x[i]^2)\nstart f at ones({n})\nstep {n} + 1");
        assert_eq!(last_point(&run(&script).ok()), [vec![0.375], vec![0.5; n - 1]].concat());
    }
    refusals(&[(&format!("{rule}unroll theta 2"), "single entries")]);
    let outside = run("optimizer far(lr = 1)\ntheta[t] = 0\nend\nuse far\nstart x^2 + y^2 at (1, 1)\nstep 5").ok();
    assert!(outside.last()["status"] == "undefined" && outside.last()["t"] == 2);
}

#[test]
fn new_rows_join_the_present_epoch() {
    for steps in 1..=3 {
        let more = "data d += {x: [4, 5], y: [8, 9]}\ndata d += {y: 12, x: 6}\n";
        let script = format!(
            "{STREAM}use sgd(seed = 4)\nstart L at 0\n{}",
            (0..12)
                .map(|t| if t == steps { more } else { "" })
                .map(|rows| format!("{rows}step\nexplain step\n"))
                .join("")
        );
        let text = working(&script);
        let rows = text.lines().filter_map(|line| line.strip_prefix("rows = ")).collect_vec();
        assert!(rows.len() == 12 && rows.chunks(6).all(|epoch| epoch.iter().all_unique()), "{rows:?}");
    }
}

#[test]
fn a_run_keeps_its_state_and_meets_the_rows_again() {
    let begun =
        format!("{STREAM}use momentum(lr = 0.1, beta = 0.5)\nstart L at 0\nstep\ndata d += {{x: 1, y: 0}}\nstep\n");
    // The gradients are -31/3 at 0 on three rows, and (15w - 31)/4 at w = 31/30 on four.
    assert!(working(&format!("{begun}explain step exact")).contains("= 31/16"));
    let outcome = run(&format!("{begun}back 2\nstep 2\nsave \"s.grad\"\ntable")).ok();
    let runs = outcome.of("run");
    assert!(runs[2]["x"] == runs[4]["x"] && runs[0]["f"] == runs[3]["f"] && runs[2]["evals"] == runs[4]["evals"]);
    near(&outcome.last()["rows"][0][2], &[11.5], 1e-14);
    assert_eq!(last_point(&run(&outcome.file("s.grad")).ok()), last_point(&outcome));
    let columns = run(&format!(
        "{STREAM}c = 1\nC(w) = c*norm(w*d.x - d.y)^2\nstart C at 0\nc = 5\ndata d += {{x: 1, y: 1}}\nrun.f"
    ))
    .ok();
    near(&columns.last()["value"], &[70.0], 1e-14);
    let solved = run(&format!("{STREAM}minimize L from 0\ndata d += {{x: 1, y: 0}}\nrun")).ok();
    near(&solved.last()["x"], &[31.0 / 15.0], 1e-12);
}

#[test]
fn a_run_says_when_it_keeps_old_rows() {
    let outcome = run(&format!("{STREAM}start L at 0\ndata d = {{x: 1, y: 0}}\ndata d += {{x: 2, y: 0}}\nstep")).ok();
    assert!(outcome.last()["notes"].to_string().contains("earlier `d`, of 3 rows"));
    near(&outcome.last()["x"], &[0.31 / 3.0], 1e-14);
}

#[test]
fn added_rows_must_fit() {
    refusals(&[
        (&format!("{STREAM}data d += {{x: 1}}"), "no column `y`"),
        (&format!("{STREAM}data d += {{x: 1, y: 1, z: 1}}"), "no column `z`"),
        ("data d += {x: 1}", "not a dataset"),
    ]);
    let files = |more: &str| {
        let script = format!("data d = \"a.csv\"\ndata d += \"b.csv\"{more}\nsum(d[kind = \"new\"], t)");
        Script::new(&script)
            .file("a.csv", "t,kind\n2024-01-01,old\n2024-01-03,new\n")
            .file("b.csv", "kind,t\nnew,2024-01-11\nold,2024-01-12\n")
            .run()
    };
    assert!(files("").error().contains("dates"));
    near(&files(" with origin = \"2024-01-01\"").ok().last()["value"], &[12.0], 0.0);
}

#[test]
fn a_split_is_a_seeded_partition() {
    let sums = |seed: u64| {
        let script = format!(
            "data d = {{k: 0..19, x: 2^k}}\ndata a, b, c = split(d, 0.5, 0.3) with seed = {seed}\n[sum(a, x), sum(b, x), sum(c, x)]"
        );
        numbers(&run(&script).ok().last()["value"]).into_iter().map(|sum| sum as u32).collect_vec()
    };
    let parts = sums(1);
    assert_eq!(parts.iter().map(|part| part.count_ones()).collect_vec(), [10, 6, 4]);
    assert!(parts.iter().fold(0, |all, part| all | part) == (1 << 20) - 1 && parts == sums(1) && parts != sums(2));
    refusals(&[
        (&format!("{STREAM}data a, b = split(d, 80)"), "less than 1"),
        (&format!("{STREAM}data a, b = split(d, 0.9)"), "none would go to `b`"),
    ]);
}

#[test]
fn curves_and_boundaries_are_drawn() {
    let curves =
        run(&format!("{STREAM}V(u) = (u - 2)^2\ncompare gd, adam on L from 0 steps 9\nplot L, V vs t to \"c.svg\""))
            .ok();
    assert!(["gd: L", "gd: V", "adam: L", "adam: V"].iter().all(|label| curves.file("c.svg").contains(label)));
    let script =
        "data d = \"d.csv\"\nf(a, b) = a + b - 3\nplot f = 0 on d by kind to \"b.svg\"\nplot u = 99 on d by kind";
    let boundary = Script::new(script).file("d.csv", "u,v,kind\n0,1,cat\n1,0,cat\n2,3,<dog>\n3,2,<dog>\n").run().ok();
    assert!(["kind = cat", "kind = &lt;dog&gt;", "f = 0"].iter().all(|label| boundary.file("b.svg").contains(label)));
    assert!(
        boundary.of("file")[0]["notes"].is_null() && boundary.last()["notes"].to_string().contains("does not pass")
    );
    refusals(&[
        ("start x^2 at 1\nstep\nplot x + q vs t", "`q` has no value"),
        ("data d = {u: 1..20, v: u^2, y: u}\nplot u = v on d by y", "20 values"),
    ]);
}

#[test]
fn a_loop_shows_what_it_asks_for() {
    let shown = |body: &str| Script::new(&format!("for a in [1, 2]\n{body}\nend")).human().ok().stdout;
    assert_eq!(shown("r = a/4\nuse gd(lr = r)\nstart x^2 at 1\nstep\nprint here"), "0.5\n0\n");
    assert_eq!(shown("minimize (x - a)^2 from 0\nprint here"), "1\n2\n");
    assert_eq!(shown("minimize (x - a)^2 from 0").matches("\nminimum:").count(), 2);
    assert_eq!(shown("minimize a*x from 0\nprint a").matches("unbounded:").count(), 2);
}

#[test]
fn a_finished_comparison_is_not_running() {
    let outcome = run("compare gd(lr = 0.01), newton on x^2 from 1 steps 5").ok();
    assert!(outcome.last()["runs"][0]["status"] == "limit" && outcome.last()["runs"][1]["status"] == "minimum");
}

//! `plot`.

use crate::support::{Script, run};

const RACE: &str = "f(a, b) = a^2 + 10b^2\ncompare gd(lr = 0.09), momentum(lr = 0.02) on f from (-4, 1) steps 12\n";

/// The SVG of a script's last statement, which is a plot.
fn svg(script: &str) -> String {
    let svg = run(&format!("{script} to \"p.svg\"")).ok().file("p.svg");
    assert!(!svg.contains("NaN") && !svg.replace("infeasible", "").contains("inf"), "{script}");
    svg
}

fn texts(svg: &str) -> Vec<&str> {
    svg.lines().filter_map(|line| line.strip_suffix("</text>")?.split_once('>')).map(|(_, text)| text).collect()
}

#[track_caller]
fn shows(script: &str, wanted: &[&str]) {
    let svg = svg(script);
    let texts = texts(&svg);
    assert!(wanted.iter().all(|text| texts.contains(text)), "{script}: {texts:?}");
}

/// The unbroken pieces of the curve in a plot of one function.
fn pieces(script: &str) -> usize {
    svg(script).lines().find(|line| line.contains("stroke=\"#0072b2\"")).unwrap().matches('M').count()
}

#[test]
fn every_kind_names_what_it_shows() {
    shows("g(theta) = (theta - 1)^2\nplot g", &["θ", "g", "minimum"]);
    shows("plot sin(x), cos(x)", &["sin(x)", "cos(x)"]);
    shows("plot surface himmelblau", &["x", "y", "himmelblau"]);
    shows(&format!("{RACE}plot path"), &["a", "b", "gd(lr = 0.09)", "momentum(lr = 0.02)", "start", "minimum"]);
    shows(&format!("{RACE}plot convergence"), &["step", "f", "‖∇f‖"]);
    shows(&format!("{RACE}plot state v"), &["momentum(lr = 0.02): a", "momentum(lr = 0.02): b"]);
    shows("use nesterov\nstart booth at (0, 0)\nstep 2\nplot step", &["the step", "direction of −∇f"]);
    shows("use newton\nstart exp(x) - 2x at 2\nstep 2\nplot path with parabolas", &["parabola at step 1"]);
    shows(
        "data d = {t: [1, 2, 3], y: [2, 4.1, 5.9]}\nfit y = k*t on d\nplot fit",
        &["t", "residual", "95% confidence"],
    );
    shows("sweep gd(lr = logspace(0.001, 1, 9)) on booth from (0, 0) steps 9\nplot sweep", &["lr", "best"]);
    shows(
        "sweep gd on himmelblau from grid(-4..4, -4..4, 6) steps 200\nplot sweep",
        &["to (3, 2)", "to (−2.81, 3.13)"],
    );
}

#[test]
fn curves_break_at_poles_and_jumps_but_not_where_they_are_steep() {
    assert_eq!(pieces("plot tan(x) over x = -4..4"), 3);
    assert_eq!(pieces("plot floor(x) over x = 0.5..4.5"), 5);
    assert_eq!(pieces("plot sqrt(x^2 - 1) over x = -2..2"), 2);
    assert_eq!(pieces("plot tanh(5000x) over x = -1..1.1"), 1);
}

#[test]
fn a_diverging_run_leaves_the_axes_alone() {
    let numbers = |entrants: &str| {
        let svg = svg(&format!("f(x, y) = x^2 + 10y^2\ncompare {entrants} on f from (-4, 1) steps 300\nplot path"));
        texts(&svg).into_iter().filter(|text| !text.contains(char::is_alphabetic)).map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(numbers("gd(lr = 0.05)"), numbers("gd(lr = 0.05), gd(lr = 50)"));
}

#[test]
fn panels_of_state_share_their_steps() {
    let outcome = run("use momentum(lr = 0.02)\nstart booth at (0, 0)\nstep 9\nplot state theta, v").ok();
    let text = outcome.last()["text"].as_str().unwrap();
    let rules: Vec<_> = text.lines().filter(|line| line.contains('└')).collect();
    assert!(rules.len() == 2 && rules[0] == rules[1], "{text}");
}

#[test]
fn many_variables_are_projected() {
    let script = "f(w[5]) = sum(i = 1..5, i*w[i]^2)\nuse gd(lr = 0.05)\nstart f at [1, 0, 0, 0, 0]\nstep 9\nplot path";
    shows(script, &["u (100.0% of the path's spread)"]);
}

#[test]
fn other_spellings_draw_the_same_picture() {
    assert_eq!(svg("plot y = sin(x) over 0..5"), svg("plot sin(x) over x = 0..5"));
    let bowl = "q(w[2]) = w[1]^2 + w[2]^2\n";
    assert_eq!(
        svg(&format!("{bowl}plot contour q over w[2] = 0..2, w[1] = 0..1")),
        svg(&format!("{bowl}plot q over 0..1, 0..2"))
    );
}

#[test]
fn a_long_run_makes_a_small_file() {
    assert!(svg("use adam\nstart rosenbrock at (-1.2, 1)\nstep 200000\nplot convergence").len() < 100_000);
}

#[test]
fn options_reach_the_picture_and_stay_text() {
    let svg = svg("k = 3\nplot x^2 with title = \"<b>{k}\", xlabel = \"time\", size = (400, 300), xscale = log");
    assert!(svg.contains("width=\"400\" height=\"300\""));
    assert!(["&lt;b&gt;3", "time", "0.1"].iter().all(|text| texts(&svg).contains(text)), "{svg}");
}

#[test]
fn the_extension_picks_the_format() {
    let outcome = run(&format!("{RACE}plot path with size = (200, 150) to \"a.gif\"\nplot f to \"b.PNG\"")).ok();
    assert!(outcome.bytes("a.gif").starts_with(b"GIF89a") && outcome.bytes("b.PNG").starts_with(b"\x89PNG"));
}

#[test]
fn pictures_do_not_depend_on_the_threads() {
    let picture = |threads| {
        Script::new(&format!("{RACE}plot path to \"p.svg\"")).env("RAYON_NUM_THREADS", threads).run().ok().file("p.svg")
    };
    assert_eq!(picture("1"), picture("3"));
}

#[test]
fn the_terminal_gets_plain_text_through_a_pipe() {
    let outcome = run(&format!("{RACE}plot path")).ok();
    let text = outcome.last()["text"].as_str().unwrap();
    assert!(text.contains('★') && text.contains("● gd(lr = 0.09)") && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn mistakes_are_named() {
    for (statement, words) in [
        ("plot x^2 over x = 2..1", "lower number"),
        ("plot x^2 over z = 0..1", "no axis `z`"),
        ("plot x^2 over x = -1..1 with xscale = log", "above 0"),
        ("plot x^2 with size = (1e6, 1e6)", "limited to"),
        ("plot x^2 with titel = \"a\"", "no option"),
        ("plot x^2 to \"a.gif\"", "only `plot path`"),
        ("plot ln(x) over x = -2..-1", "no value"),
        ("plot x + y + z", "3 variables"),
        ("plot surface x^2", "two variables"),
        ("plot convergance", "no plot of"),
        ("plot sweep", "no sweep"),
        ("sweep gd on booth from (0, 0); plot sweep", "varied nothing"),
        ("plot x^2 + y^2 = 1", "equation"),
        ("plot -1 - x^2 with yscale = log", "above 0"),
        ("plot booth over 0..1, 0..1, 0..1", "already has a range"),
    ] {
        let outcome = run(statement);
        assert!(outcome.error().contains(words), "{statement}: {}", outcome.error());
    }
}

#[test]
fn columns_are_drawn_as_dots_and_none_is_lost_in_silence() {
    let data = "data d = {`Time (s)`: [0, 1, 2], y: [4, 2, 1]}\n";
    shows(&format!("{data}plot y, ln(y) vs `Time (s)` on d"), &["Time (s)", "ln(y)"]);
    let logarithmic = run(&format!("{data}plot y vs `Time (s)` on d with xscale = log")).ok();
    assert!(logarithmic.last()["notes"][0].as_str().unwrap().contains("1 point"));
}

#[test]
fn a_letter_that_no_font_has_is_named() {
    // Unicode will never assign U+FDD0.
    let plot = |file: &str| run(&format!("plot x with title = \"θ 温度 \u{FDD0}\" to \"{file}\"")).ok();
    assert!(plot("p.png").last()["notes"].to_string().contains("no font on this system"));
    let svg = plot("p.svg");
    assert!(svg.last()["notes"].is_null() && svg.file("p.svg").contains("θ 温度"));
}

#[test]
fn a_path_shows_the_bounds_that_stop_it() {
    shows("minimize booth from (0, 0) where y <= 2\nplot path", &["bound"]);
    assert!(!svg("minimize booth from (0, 0) where y <= 200\nplot path").contains(">bound<"));
}

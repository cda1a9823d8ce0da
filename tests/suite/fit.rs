//! `fit`, against hand calculations and data with known parameters.

mod coverage;
mod kinds;
mod likelihood;
mod special;

use serde_json::{Value, json};

use crate::support::{Outcome, Script, near, numbers, run};

/// By hand: Sxx = 5, slope 2.2, intercept 0.7, rss 1.8, so s² = 0.9.
const LINE: &str = "data d = {x: [0, 1, 2, 3], y: [1, 3, 4, 8]}\n";

fn field(outcome: &Outcome, name: &str) -> Value {
    let fit = *outcome.of("fit").last().expect("there is a fit");
    fit["params"].as_object().unwrap().values().map(|parameter| parameter[name].clone()).collect()
}

#[test]
fn a_line_has_the_textbook_errors() {
    let outcome = run(&format!("{LINE}fit y = a*x + b on d\nfit.covariance\nfit.residuals\nfit.r2")).ok();
    near(&field(&outcome, "value"), &[2.2, 0.7], 1e-13);
    near(&field(&outcome, "stderr"), &[0.18f64.sqrt(), 0.63f64.sqrt()], 1e-12);
    // Student's t with two degrees of freedom has a closed form.
    let half_width = (2.0 * 0.95f64.powi(2) / (1.0 - 0.95f64.powi(2)) * 0.18).sqrt();
    near(&field(&outcome, "interval")[0], &[2.2 - half_width, 2.2 + half_width], 1e-8);
    near(&outcome.values(), &[0.18, -0.27, -0.27, 0.63, 0.3, 0.1, -1.1, 0.7, 1.0 - 1.8 / 26.0], 1e-12);
}

#[test]
fn sigma_is_absolute_and_gives_chi_square() {
    let outcome = run(&format!("{LINE}fit y = a*x + b on d sigma 0.5")).ok();
    near(&field(&outcome, "stderr"), &[0.05f64.sqrt(), 0.175f64.sqrt()], 1e-12);
    near(&json!([outcome.last()["chi2"], outcome.last()["p_value"]]), &[7.2, (-3.6f64).exp()], 1e-10);
    assert!(run(&format!("{LINE}fit y = a*x on d sigma x")).error().starts_with("sigma must be above 0"));
}

#[test]
fn the_model_is_a_function_and_errors_propagate() {
    let outcome = run(&format!("{LINE}fit y = a*x + b on d\nfit(1.5)\n3 fit.a\ndiff(fit(x)^2, x) at x = 0")).ok();
    near(&outcome.values(), &[4.0, 6.6, 3.08], 1e-12);
    // At the centre of the data, the line is as uncertain as their mean.
    let errors: Value = outcome.of("value")[..2].iter().map(|value| value["stderr"].clone()).collect();
    near(&errors, &[0.225f64.sqrt(), 3.0 * 0.18f64.sqrt()], 1e-12);
}

#[test]
fn constants_stay_fixed_and_bounds_hold() {
    let fixed = run(&format!("{LINE}b = 0\nfit y = a*x + b on d")).ok();
    near(&field(&fixed, "value"), &[2.5], 1e-13);
    assert_eq!(fixed.last()["fixed"], json!(["b"]));
    near(&field(&run(&format!("{LINE}b = 0\nfit y = a*x + b on d from b = 5")).ok(), "value"), &[2.2, 0.7], 1e-12);
    near(&field(&run(&format!("{LINE}fit y = a*x + b on d where a <= 2")).ok(), "value"), &[2.0, 1.0], 1e-12);
}

#[test]
fn habits_of_writing_give_the_same_line() {
    for statement in ["fit y(x) = a*x + b on d", "fit y = cx + d on d", "fit Y ~ a*X + e on d from e = 1"] {
        near(&field(&run(&format!("{LINE}{statement}")).ok(), "value"), &[2.2, 0.7], 1e-12);
    }
    let notes = run(&format!("{LINE}fit y = a*x + b*e^2 on d")).ok().last()["notes"].to_string();
    assert!(notes.contains("e is the constant"));
}

#[test]
fn undetermined_parameters_are_named_and_their_product_is_known() {
    let outcome = run(&format!("{LINE}fit y = a*b*x + c on d\nfit.a*fit.b")).ok();
    assert_eq!(outcome.of("fit")[0]["undetermined"], json!(["a", "b"]));
    near(&field(&outcome, "stderr")[2], &[0.63f64.sqrt()], 1e-9);
    near(&json!([outcome.last()["value"], outcome.last()["stderr"]]), &[2.2, 0.18f64.sqrt()], 1e-9);
    let line = run("data d = {x: [1, 2, 3, 4, 5], y: 2 + 0.3x}\nfit y = a*exp(-x/tau) + c on d").ok();
    assert_eq!(line.last()["undetermined"], json!(["a", "c", "tau"]));
    let flat = run("data d = {x: [1, 2, 3, 4, 5], y: 2 + 0x}\nfit y = a*exp(-x/tau) + 2 on d").ok();
    assert_eq!(flat.last()["undetermined"], json!(["tau"]));
}

#[test]
fn finds_its_own_start_in_any_units() {
    // The parameters are in alphabetical order.
    for (range, model, truth) in [
        ("0, 5e-9", "a*exp(-x/b) + c", &[3e-12, 8e-10, -1e-12][..]),
        ("2000, 2020", "a*exp(b*x)", &[1e-41, 0.05]),
        ("6e14, 7e14", "a*exp(-(x - b)^2/(2c^2)) + k", &[-2.0, 6.71e14, 4e12, 9.0]),
        ("0, 100", "a/(1 + ((x - b)/c)^2) + k/(1 + ((x - m)/n)^2)", &[1.0, 30.0, 4.0, 3.0, 70.0, 9.0]),
        ("1990, 2020", "a/(1 + exp(-b*(x - c)))", &[7e9, 0.4, 2008.0]),
        ("1e-9, 1e-6", "a*x^b/(c^b + x^b)", &[100.0, 2.5, 2e-7]),
        ("0, 9", "a*sum(j = 1..3, sin(j*b*x + c)/j)", &[2.0, 1.7, 0.4]),
        ("1e3, 1e5", "a*x^b + c", &[5.0, -0.7, 0.01]),
        ("0, 1e-3", "a*exp(-x/b)*sin(2 pi*c*x + k)", &[0.3, 5e-4, 7300.0, -2.0]),
    ] {
        let names = ["a", "b", "c", "k", "m", "n"]
            .into_iter()
            .filter(|name| model.split(|c: char| !c.is_alphabetic()).any(|word| word == *name));
        let values: Vec<_> = names.zip(truth).map(|(name, value)| format!("{name} = {value:e}")).collect();
        let data = format!("data d = {{x: linspace({range}, 40), y: ({model} at {})}}", values.join(", "));
        let outcome = run(&format!("{data}\nfit y = {model} on d")).ok();
        assert_eq!(outcome.last()["status"], "minimum", "{model}");
        near(&field(&outcome, "value"), truth, 1e-7);
    }
}

#[test]
fn a_start_picks_a_peak_unless_it_leads_nowhere() {
    let data = "data d = {x: linspace(0, 20, 41), y: exp(-(x - 4)^2) + 1.2 exp(-(x - 15)^2)}";
    let centre = |start| field(&run(&format!("{data}\nfit y = a*exp(-(x - c)^2) on d from {start}")).ok(), "value");
    near(&centre("a = 1, c = 5"), &[1.0, 4.0], 1e-9);
    near(&centre("a = 1, c = 500"), &[1.2, 15.0], 1e-9);
    let wave =
        "data d = {x: linspace(0, 10, 60), y: x + sin(3x)}\nfit y = a*x + b*sin(w*x) on d from a = 1, b = 1, w = 1";
    near(&field(&run(wave).ok(), "value"), &[1.0, 1.0, 3.0], 1e-9);
}

#[test]
fn a_cubic_in_the_year_is_a_minimum() {
    // The last column is orthogonal to every cubic, so the fit is the first term exactly.
    let data = "data d = {x: [2018, 2019, 2020, 2021, 2022], y: (x - 2020)^3 + [1, -4, 6, -4, 1]}";
    let outcome = run(&format!("{data}\nfit y = a*x^3 + b*x^2 + c*x + k on d")).ok();
    assert_eq!(outcome.last()["status"], "minimum");
    near(&field(&outcome, "value"), &[1.0, -6060.0, 3.0 * 2020f64.powi(2), -2020f64.powi(3)], 1e-4);
}

#[test]
fn a_robust_loss_limits_the_pull_of_an_outlier() {
    // Huber's loss pulls with 1.345 at most, which the four good rows share.
    let data = "data d = {y: [1, 1, 1, 1, 100]}";
    near(&field(&run(&format!("{data}\nfit y = c on d with loss = huber, scale = 1")).ok(), "value"), &[1.33625], 1e-9);
    let line = "data d = {x: linspace(1, 20, 20), y: 2x + 0.01 randn(20, 1) + if(x > 18.5, 50, 0)}";
    let decay = "data d = {x: linspace(0, 5, 21), y: 3 exp(-x) + if(x < 0.1, 1000, 0) + 0.001 randn(21, 1)}";
    near(&field(&run(&format!("{decay}\nfit y = a*exp(-k*x) on d with cauchy")).ok(), "value"), &[3.0, 1.0], 2e-3);
    for loss in ["huber", "soft_l1", "cauchy"] {
        near(&field(&run(&format!("{line}\nfit y = a*x on d with {loss}")).ok(), "value"), &[2.0], 2e-3);
    }
}

#[test]
fn many_rows_give_the_exact_optimum() {
    let data = "n = 60000\ndata d = {x: linspace(0, 4, n), y: 3 exp(-x) + 0.1 randn(n, 1)}";
    let fit = "fit y = a*exp(-k*x) on d from a = 1, k = 2";
    let outcome = run(&format!("{data}\n{fit}\nmean(d, (fit(x) - y)*[1, x]*exp(-fit.k*x))")).ok();
    near(&outcome.values(), &[0.0, 0.0], 1e-10);
    near(&field(&outcome, "value"), &[3.0, 1.0], 5e-3);
}

#[test]
fn leaves_out_missing_rows_and_exports() {
    let source = "data d = \"d.csv\"\nfit log2(y) = a*x on d\nfit residuals to \"r.csv\"\nfit to \"p.csv\"\nrun.f";
    let outcome = Script::new(source).file("d.csv", "x,y\n1,1\nNA,3\n-1,0.25\n4,\n").run().ok();
    assert_eq!(outcome.of("fit")[0]["rows"], 2);
    assert!(outcome.file("r.csv").starts_with("x,log2(y),predicted,residual"));
    assert!(outcome.file("p.csv").starts_with("parameter,estimate,stderr,lower95,upper95"));
    near(&outcome.values(), &[2.0], 1e-12);
}

#[test]
fn mistakes_are_explained() {
    for (fit, message) in [
        ("z = a*x on d", "there is no column `z`"),
        ("y = a*t + b on d", "the model uses no column"),
        ("y = 2x on d", "the model has no parameter"),
        ("y = a*x on d from b = 1", "`b` is not in the model"),
        ("y = a*x on d from x = 1", "`x` is a column"),
        ("ln(x) = a*y on d", "ln(x) has no value in the row where x = 0"),
        ("y = a*ln(x) on d", "the model is undefined in some row"),
        ("y = a*x on d with loss = l7", "there is no loss `l7`"),
        ("residuals", "there is no fit yet"),
    ] {
        let outcome = run(&format!("{LINE}fit {fit}"));
        assert!(outcome.error().starts_with(message), "{fit}: {}", outcome.error());
    }
}

fn fit_to(y: &str, model: &str) -> Value {
    run(&format!("data d = {{x: [1, 2, 3, 4, 5], y: [{y}]}}\nfit y = {model}")).ok().last().clone()
}

#[test]
fn a_parameter_that_runs_away_is_no_minimum() {
    for (y, model) in [
        ("2, 4.1, 6.3, 8.2, 10.9", "a*(1 - exp(-x/b)) on d where b > 0"),
        ("2, 4.1, 6.3, 8.2, 10.9", "a*(1 - exp(-k*x)) on d where k > 0"),
        ("1, 2, 3, 4, 5", "a*x/(b + x) on d"),
        ("3, 3, 3, 3, 3", "a*exp(-x/b) on d"),
    ] {
        assert_eq!(fit_to(y, model)["status"], "unbounded", "{model}");
    }
    assert!(fit_to("1, 2, 3, 4, 5", "a*(1 - exp(-x/b)) on d")["message"].as_str().unwrap().contains("b runs to"));
    assert_eq!(fit_to("3, 3, 3, 3, 3", "a*exp(-k*x) on d")["status"], "minimum");
    assert_eq!(fit_to("1, 3, 2, 5, 4", "a + b*(x + 2000) + c*(x + 2000)^2 + g*(x + 2000)^3 on d")["status"], "minimum");
}

#[test]
fn a_redundant_parameter_does_not_run_away() {
    for model in ["a*exp(b*x) + c*exp(g*x)", "a*b*x", "a*sin(b)*x", "a*x/b", "a*exp(b*x + c)"] {
        assert_eq!(fit_to("1, 2, 4, 8, 16", &format!("{model} on d"))["status"], "degenerate", "{model}");
    }
}

#[test]
fn a_step_between_two_rows_has_no_determined_place() {
    let fit = fit_to("0, 0, 1, 1, 1", "1/(1 + exp(-k*(x - m))) on d");
    assert_eq!((&fit["status"], &fit["undetermined"]), (&json!("unbounded"), &json!(["k", "m"])));
}

#[test]
fn correlations_survive_an_estimate_whose_square_overflows() {
    let data = "data d = {x: [2000, 2002, 2004, 2006, 2008], y: [50.2, 33.3, 22.6, 15, 10.1]}";
    let outcome = run(&format!("{data}\nfit y = a*exp(-x/b) on d")).ok();
    near(&outcome.last()["correlation"], &[1.0, -1.0, -1.0, 1.0], 1e-3);
}

#[test]
fn growth_in_calendar_years_agrees_with_the_fit_from_a_near_origin() {
    for rate in [0.2, 0.3, -0.3] {
        let data =
            format!("data d = {{x: linspace(2000, 2020, 21), y: 5 exp({rate}(x - 2000)) + 3 + 0.05 randn(21, 1)}}");
        let shifted = "fit y = a*exp(b*(x - 2000)) + c on d\n[fit.a*exp(-2000 fit.b), fit.b, fit.c, fit.b_stderr]";
        let outcome =
            run(&format!("{data}\n{shifted}\nfit y = a*exp(b*x) + c on d\n[fit.a, fit.b, fit.c, fit.b_stderr]")).ok();
        assert_eq!(outcome.of("fit")[1]["status"], "minimum", "{rate}");
        near(&outcome.values()[1], &numbers(&outcome.values()[0]), 1e-5);
    }
    let outcome = run("data d = {x: linspace(2000, 2020, 21), y: exp((x - 2000)/2)}\nfit y = a*exp(b*x) on d").ok();
    assert!(outcome.last()["message"].as_str().unwrap().contains("nearer origin"));
}

#[test]
fn observations_whose_squares_leave_floating_point_have_the_textbook_errors() {
    for unit in [1e-170, 1e-300, 1e170] {
        let data = format!("data d = {{x: [0, 1, 2, 3], y: {unit:e}*[1, 3, 4, 8]}}");
        let outcome = run(&format!("{data}\nfit y = a*x + b on d\n[fit.sd, fit.r2]")).ok();
        assert_eq!(outcome.of("fit")[0]["status"], "minimum");
        near(&field(&outcome, "value"), &[2.2 * unit, 0.7 * unit], 1e-12);
        near(&field(&outcome, "stderr"), &[0.18f64.sqrt() * unit, 0.63f64.sqrt() * unit], 1e-12);
        near(&outcome.values(), &[0.9f64.sqrt() * unit, 1.0 - 1.8 / 26.0], 1e-12);
        let outcome = run(&format!("{data}\nfit y = a*x + b on d sigma {unit:e}/2 where a <= 2*{unit:e}")).ok();
        near(&field(&outcome, "value"), &[2.0 * unit, unit], 1e-12);
        near(&outcome.last()["chi2"], &[8.0], 1e-12);
        let data = format!("data d = {{y: {unit:e}*[1, 1, 1, 1, 100]}}");
        let outcome = run(&format!("{data}\nfit y = c on d with huber, scale = {unit:e}")).ok();
        near(&field(&outcome, "value"), &[1.33625 * unit], 1e-9);
    }
}

#[test]
fn a_short_name_is_a_product_only_with_its_column_last() {
    for (columns, model, names, values) in [
        ("t: 0..6, T: 20 + 70exp(-t/4)", "T = Ta + (90 - Ta)*exp(-kt)", "Ta k", [20.0, 0.25]),
        ("S: 1..6, v: 5S/(3 + S)", "v = Vm*S/(Ks + S)", "Ks Vm", [3.0, 5.0]),
        ("x: 1..6, y: 5x/(3 + x)", "y = B*x/(Kd + x)", "B Kd", [5.0, 3.0]),
        ("x: 1..6, y: 2(x - 3)^2", "y = c*(x - xc)^2", "c xc", [2.0, 3.0]),
        ("t: 1..6, v: 9(1 - exp(-t/2))", "v = vt*(1 - exp(-t/tc))", "tc vt", [2.0, 9.0]),
        ("x: 1..6, y: 2exp(x/4)", "y = ae^(bx)", "a b", [2.0, 0.25]),
        ("X: 1..6, Y: 2X^2 + 3X", "y = ax^2 + bx", "a b", [2.0, 3.0]),
    ] {
        let outcome = run(&format!("data d = {{{columns}}}\nfit {model} on d")).ok();
        let found: Vec<&str> = outcome.last()["params"].as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!(found.join(" "), names);
        near(&field(&outcome, "value"), &values, 1e-8);
    }
}

#[test]
fn a_dose_of_zero_has_the_error_of_the_top() {
    let data = "data d = {x: [0, 1, 3, 10, 30, 100], y: [100, 91, 72, 41, 15, 5]}";
    let outcome = run(&format!("{data}\nfit y = top/(1 + (x/K)^n) on d\nfit(0)\nfit.top")).ok();
    let [at_zero, top] = [0, 1].map(|k| &outcome.of("value")[k]["stderr"]);
    near(at_zero, &numbers(top), 1e-12);
}

#[test]
fn a_misspelt_column_is_pointed_out() {
    let outcome = run("data d = {x: 1..4, pres: [3, 1, 2, 2], y: [2, 3, 5, 8]}\nfit y = a*x + press on d").ok();
    assert!(outcome.last()["notes"].to_string().contains("the column `pres`"));
}

#[test]
fn residuals_are_noise_or_a_pattern_or_too_few() {
    for (columns, model, residuals) in [
        ("x: 1..40, y: x^2 + randn(40, 1)", "a*x + b", "pattern"),
        ("x: 1..7, y: x^2 + 0.01randn(7, 1)", "a*x + b", "pattern"),
        ("x: 1..12, y: 2^x", "a*x + b", "pattern"),
        ("x: 1..12, y: 10x/(1 + x)", "a*x + b", "too few"),
        ("x: -10..10, y: 5 + 2x + 0.1randn(21, 1)", "a*x", "pattern"),
        ("x: 1..200, y: x + sin(1.6x) + 0.5randn(200, 1)", "a*x + b", "pattern"),
        ("x: rand(100, 2), z: rand(100, 3), y: x + z^2 + 0.02randn(100, 1)", "a*x + b*z + c", "pattern"),
        ("x: 1..40, y: x^2 + randn(40, 1)", "a*x^2 + b", "noise"),
        ("x: 1..40, y: x^2/3", "a*x^n", "noise"),
        ("x: linspace(0, 8, 500), y: exp(-x)*(1 + 0.1randn(500, 1))", "a*exp(-k*x)", "noise"),
        ("x: 1..40, y: x + randn(40, 1) + if(x = 40, 500, 0)", "a*x + b on d with cauchy #", "noise"),
        ("x: 1..5, y: x + randn(5, 1)", "a*x + b", "too few"),
    ] {
        let fit = run(&format!("data d = {{{columns}}}\nfit y = {model} on d")).ok().last().clone();
        assert_eq!(fit["residuals"], residuals, "{columns}");
        assert_eq!(fit["notes"].to_string().contains("follow a pattern"), residuals == "pattern", "{columns}");
    }
}

#[test]
fn modulated_waves_need_no_start() {
    for (y, model, truth) in [
        ("2cos(6x + 1.5sin(x))", "a*cos(w*x + b*sin(v*x))", &[2.0, 1.5, 1.0, 6.0][..]),
        ("2sin(9x)*sin(1.3x + 1)", "a*sin(w*x)*sin(v*x + p)", &[2.0, 1.0, 1.3, 9.0]),
    ] {
        let data = format!("data d = {{x: linspace(0, 10, 100), y: {y} + 0.02randn(100, 1)}}");
        let outcome = run(&format!("{data}\nfit y = {model} on d")).ok();
        assert_eq!(outcome.last()["residuals"], "noise");
        near(&field(&outcome, "value"), truth, 0.02);
    }
}

#[test]
fn a_robust_error_is_positive_and_has_hubers_correction() {
    // By hand: the pulls are four of -0.33625 and one of 1.345, and their slopes four of 1 and one of 0.
    let outcome = run("data d = {y: [1, 1, 1, 1, 100]}\nfit y = c on d with loss = huber, scale = 1").ok();
    let variance = (4.0 * 0.33625f64.powi(2) + 1.345f64.powi(2)) / 4.0 / 0.64 / 5.0;
    near(&field(&outcome, "stderr"), &[(1.0 + 0.2 * 0.16 / 0.64) * variance.sqrt()], 1e-8);
    // Most rows are where the slope of Cauchy's loss falls.
    let data = "data d = {x: [0.1 + if(i = 21, 100, 0) for i = 1..21], y: 2x + [if(i = 21, 0, 4(-1)^i) for i = 1..21]}";
    assert!(numbers(&field(&run(&format!("{data}\nfit y = a*x on d with cauchy, scale = 1")).ok(), "stderr"))[0] > 0.0);
}

//! Groups, errors in x, implicit models, limits and profiles. The values are from SciPy 1.17: `least_squares` and
//! `brentq` on residuals written out by hand, and ODRPACK.

use serde_json::json;

use super::field;
use crate::support::{Outcome, Script, near, numbers, refusals, run};

fn agrees(outcome: &Outcome, values: &[f64], errors: &[f64], profiles: &[f64]) {
    assert_eq!(outcome.of("fit").last().unwrap()["status"], "minimum");
    near(&field(outcome, "value"), values, 1e-7);
    near(&field(outcome, "stderr"), errors, 1e-6);
    if !profiles.is_empty() {
        near(&field(outcome, "profile"), profiles, 1e-6);
    }
}

#[test]
fn a_decay_has_profile_intervals_and_information_criteria() {
    let fit = "data d = {t: [0, 1, 2, 4, 8], y: [10.1, 7.1, 5.2, 2.6, 0.9]}\nfit y = a*exp(-t/tau) on d";
    let outcome = run(&format!("{fit}\nfit.aic\nfit.bic\nfit.tau_profile")).ok();
    let profiles = [9.6437749021, 10.4364700187, 2.7457494186, 3.315703086];
    agrees(&outcome, &[10.0383537767, 3.0137583404], &[0.1239223941, 0.0879201568], &profiles);
    near(&outcome.values(), &[-2.182834053, -3.354520316, profiles[2], profiles[3]], 1e-7);
}

#[test]
fn a_profile_is_shown_when_it_differs_and_may_have_no_end() {
    let data = "data d = {x: [1.1, 1.9, 3.2, 3.8, 5.3], y: [2.9, 5.6, 6.6, 9.7, 10.4]}";
    let shows = |model: &str| Script::new(&format!("{data}\nfit {model}")).human().ok().stdout.contains("by profile");
    assert!(shows("y = V*x/(K + x) on d") && !shows("y = a*x + b on d"));
    // A line through the origin fits well enough, and the model tends to one.
    assert_eq!(numbers(&field(&run(&format!("{data}\nfit y = V*x/(K + x) on d")), "profile")[0])[1], f64::INFINITY);
    let bounded = run(&format!("{data}\nfit y = a*x + b on d where b >= 0"));
    assert_eq!(numbers(&field(&bounded, "profile")[1])[0], 0.0);
}

#[test]
fn a_threshold_lies_between_the_rows_that_it_parts() {
    let outcome = run("data d = {x: 1..8, y: [1, 1.1, 0.9, 1, 4.5, 4.4, 4.6, 4.5]}\nfit y = if(x < c, a, b) on d").ok();
    near(&field(&outcome, "profile")[2], &[4.0, 5.0], 1e-7);
}

#[test]
fn the_profile_of_many_rows_keeps_its_lopsidedness() {
    // With the second half of each pair as far below as the first is above, the profile in `a = 1/c` is exact.
    let outcome = run("data d = {i: 1..8000, y: 1 + 10cos(pi*i)}\nfit y = 1/c on d sigma 10").ok();
    let half_width = 1.959963984540054 * 10.0 / 8000f64.sqrt();
    near(&field(&outcome, "profile"), &[1.0 / (1.0 + half_width), 1.0 / (1.0 - half_width)], 1e-3);
}

const BATCHES: &str = "t,lot,y\n0,red,8.1\n2,red,4.8\n5,red,2.4\n0,blue,3\n2,blue,1.9\n5,blue,0.8\n9,blue,0.4\n1,,7\n";

fn on_batches(statements: &str) -> Outcome {
    Script::new(&format!("data d = \"d.csv\"\n{statements}")).file("d.csv", BATCHES).run()
}

#[test]
fn groups_share_a_rate() {
    let outcome =
        on_batches("fit y = A[lot]*exp(-k*t) on d\nfit.A[red]\nfit.A\nfit(0, \"blue\")\nfit.A_stderr[blue]").ok();
    let (blue, red) = (3.0241892695, 8.0595244662);
    let profiles = [2.8110339179, 3.2385117806, 7.8209990728, 8.2989328796, 0.2311155646, 0.2669200899];
    agrees(&outcome, &[blue, red, 0.2486052608], &[0.0769924373, 0.0858801938, 0.0063910122], &profiles);
    assert!(outcome.of("fit")[0]["params"].as_object().unwrap().keys().eq(["A[blue]", "A[red]", "k"]));
    near(&outcome.values(), &[red, blue, red, blue, 0.0769924373], 1e-7);
}

#[test]
fn a_constraint_is_on_a_whole_family_or_on_one_member() {
    let values =
        |clause: &str| numbers(&field(&on_batches(&format!("fit y = A[lot]*exp(-k*t) on d {clause}")).ok(), "value"));
    assert_eq!(values("where 4 <= A <= 7 from A = 5")[..2], [4.0, 7.0]);
    let tied = values("where A[red] = 2A[blue]");
    assert!((tied[1] / tied[0] - 2.0).abs() < 1e-9);
    assert!(on_batches("fit y = A[lot]*exp(-k*t) + A on d").error().contains("two different"));
    assert!(on_batches("fit y = A[lot]*exp(-k*t) + lot on d").error().contains("not a number"));
    assert!(on_batches("fit y = A[lot]*exp(-k*t) on d\nfit.A[green]").error().contains("no group `green`"));
}

#[test]
fn each_group_finds_its_own_peak() {
    let data = "data d = {i: 0..89, run: 5floor(i/30), x: mod(i, 30), y: 2exp(-(x - 4 - 2run)^2/3)}";
    let outcome = run(&format!("{data}\nfit y = h*exp(-(x - c[run])^2/w) on d\nfit.c[10]")).ok();
    near(&field(&outcome, "value"), &[4.0, 14.0, 24.0, 2.0, 3.0], 1e-8);
    near(&outcome.values(), &[24.0], 1e-8);
}

/// Pearson's points with York's weights.
#[test]
fn errors_in_x_give_yorks_line() {
    let data = "data d = {x: [0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4], y: [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5], \
                wx: [1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1], wy: [1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500]}";
    let fit = format!("{data}\nfit y = a*x + b on d sigma x: 1/sqrt(wx), y: 1/sqrt(wy)");
    let outcome = run(&fit).ok();
    let profiles = [-0.6014413325, -0.3763021967, 4.934431114, 6.0773880274];
    agrees(&outcome, &[-0.4805334074, 5.479910224], &[0.057985009, 0.2949707355], &profiles);
    near(&outcome.last()["chi2"], &[11.866353194], 1e-9);
    // A constraint that the best line meets anyway leaves it where it is.
    near(&field(&run(&format!("{fit} where a + b = 4.9993768166")).ok(), "value"), &[-0.4805334074, 5.479910224], 1e-6);
}

#[test]
fn errors_in_x_on_a_curve_are_those_of_odrpack() {
    let data = "data d = {x: [0.5, 1.1, 1.4, 2.1, 2.4, 3.1], y: [1.6, 2.3, 3.6, 4.9, 7.9, 11.2]}";
    let outcome = run(&format!("{data}\nfit y = a*exp(b*x) on d sigma y: 0.3, x: 0.1")).ok();
    agrees(&outcome, &[1.0896722046, 0.7709844454], &[0.1473101024, 0.0582491557], &[]);
    let exact_in_x = run(&format!("{data}\nfit y = a*exp(b*x) on d sigma y: 0.3, x: 0")).ok();
    let plain = run(&format!("{data}\nfit y = a*exp(b*x) on d sigma 0.3")).ok();
    near(&field(&exact_in_x, "value"), &numbers(&field(&plain, "value")), 1e-8);
}

#[test]
fn more_rows_than_one_block_are_all_solved() {
    // Half of the rows lie 0.1 inside a circle, and half as far outside.
    let data = "data d = {i: 1..4400, l: 2 + 0.1cos(pi*i), x: 1 + l*cos(pi*i/2200), y: l*sin(pi*i/2200)}";
    let outcome = run(&format!("{data}\nfit (x - a)^2 + y^2 = r^2 on d from a = 1.1, r = 2.1")).ok();
    near(&json!([field(&outcome, "value"), outcome.last()["rss"]]), &[1.0, 2.0, 44.0], 1e-8);
}

/// The points of Gander, Golub and Strebel (1994), for which an algebraic fit gives quite another circle.
#[test]
fn a_circle_is_fitted_by_distance() {
    let data = "data d = {x: [1, 2, 5, 7, 9, 3], y: [7, 6, 8, 7, 5, 7]}";
    for equation in ["(x - a)^2 + (y - b)^2 = r^2", "r^2 = (x - a)^2 + (y - b)^2", "sqrt((x - a)^2 + (y - b)^2) = r"] {
        let outcome = run(&format!("{data}\nfit {equation} on d\nnorm(fit.residuals)^2")).ok();
        agrees(&outcome, &[4.7397824086, 2.9835326881, 4.7142260464], &[0.4775930697, 1.542912859, 1.2243191062], &[]);
        near(&outcome.values(), &[1.227599078], 1e-8);
    }
}

#[test]
fn a_response_on_both_sides_is_solved_for() {
    let data = "data d = {V: [0.5, 1, 1.5, 2, 2.5, 3], I: [0.3, 0.72, 1.31, 1.93, 2.71, 3.46]}";
    let outcome = run(&format!("{data}\nfit I = a*(exp(V - r*I) - 1) on d\nfit(1.2)")).ok();
    let profiles = [0.5944690587, 0.8134842467, 0.2997446598, 0.3923787421];
    agrees(&outcome, &[0.6889930752, 0.3435279394], &[0.0391902535, 0.0168316095], &profiles);
    near(&outcome.values(), &[0.9573951754], 1e-7);
}

#[test]
fn a_solar_cell_is_not_fitted_as_the_identity() {
    let data = "data d = {u: linspace(0, 0.6, 13), J: 0.03 - 1e-9*(exp(u/0.035) - 1) - u/200, V: u - 1.5J}";
    let outcome = run(&format!("{data}\nfit J = L - S*(exp((V + J*Rs)/n) - 1) - (V + J*Rs)/Rp on d")).ok();
    near(&field(&outcome, "value"), &[0.03, 200.0, 1.5, 1e-9, 0.035], 1e-6);
}

#[test]
fn a_row_without_a_value_takes_the_limit() {
    let data = "data d = {c: [0, 0, 0.1, 0.3, 1, 3, 10], y: [99, 102, 93, 78, 44, 17, 4]}";
    for model in ["top/(1 + exp(b*ln(c/half)))", "top/(1 + 10^(b*(log10(c) - log10(half))))"] {
        let profiles = [1.129923386, 1.348851928, 0.7505873624, 0.8928674617, 98.364671593, 102.4304343197];
        let outcome = run(&format!("{data}\nfit y = {model} on d")).ok();
        agrees(
            &outcome,
            &[1.2321326629, 0.8188235508, 100.3875748024],
            &[0.0391591426, 0.025554517, 0.7312734781],
            &profiles,
        );
    }
    for (y, model) in [
        ("if(x = 0, 3.9, 3sin(1.3x)/x)", "a*sin(k*x)/x"),
        ("if(x = 0, 0, 3x^3/(exp(x/1.3) - 1))", "a*x^3/(exp(x/k) - 1)"),
        ("if(x = 0, 3, 3 + 1.3x*ln(|x|))", "a + k*x*ln(|x|)"),
    ] {
        let outcome = run(&format!("data d = {{x: -3..5, y: {y}}}\nfit y = {model} on d")).ok();
        near(&field(&outcome, "value"), &[3.0, 1.3], 1e-9);
    }
    assert!(run("data d = {x: -2..2, y: x}\nfit y = a*|x|/x on d").error().starts_with("the model is undefined"));
}

#[test]
fn a_limit_is_found_where_an_exponential_outruns_a_pole() {
    let outcome = run("data d = {x: 0..6, y: [0.01, 0.42, 1.09, 1.55, 1.81, 2.03, 2.14]}\nfit y = a*exp(-b/x) on d");
    agrees(&outcome.ok(), &[2.9959632857652, 1.9931931397215], &[0.026135288744668, 0.031162712076608], &[]);
    for model in ["a/(x^5*(exp(b/x) - 1))", "a*(b/x)^2*exp(b/x)/(exp(b/x) - 1)^2", "a/sqrt(x)*exp(-b/x)"] {
        let truth = model.replace('a', "3").replace('b', "9");
        let outcome = run(&format!("data d = {{x: 0..8, y: if(x = 0, 0, {truth})}}\nfit y = {model} on d")).ok();
        near(&field(&outcome, "value"), &[3.0, 9.0], 1e-8);
    }
}

#[test]
fn errors_in_x_count_in_the_likelihood_by_their_effective_variance() {
    let fit = "data d = {x: [1, 2, 3], y: [1, 2, 3]}\nfit y = a*x + b on d sigma y: 0.3, x: 0.4\nfit.loglik";
    near(&run(fit).ok().values(), &[-1.5 * (std::f64::consts::TAU * 0.25).ln()], 1e-9);
}

#[test]
fn e_is_a_parameter_unless_a_formula_is_its_exponent() {
    for (y, model, values) in [
        ("2x + 5", "a*x + e", [2.0, 5.0]),
        ("2e^(-x) + 5", "a*e^(-x) + e", [2.0, 5.0]),
        ("2*0.91/(1 + 0.3cos(x))", "a*(1 - e^2)/(1 + e*cos(x))", [2.0, 0.3]),
    ] {
        near(&field(&run(&format!("data d = {{x: 0..6, y: {y}}}\nfit y = {model} on d")).ok(), "value"), &values, 1e-8);
    }
}

#[test]
fn constants_are_echoed_by_name() {
    let outcome = run(
        "kB = 1.380649e-23\nq = 1.602176634e-19\ndata d = {T: 300..305, y: 2exp(-0.1q/(kB*T))}\nfit y = a*exp(-E*q/(kB*T)) on d",
    );
    assert_eq!(outcome.ok().last()["model"], json!("y = a*exp(-E*q/(kB*T))"));
}

#[test]
fn every_kind_is_drawn_with_its_bars_and_bands() {
    for (fit, parts) in [
        ("y = a*exp(-k*t)", ["95% confidence", "95% prediction"]),
        ("y = A[lot]*exp(-k*t)", ["lot = blue", "lot = red"]),
        ("y = a*exp(-k*t - y/20)", ["model", "95% prediction"]),
        ("a*t + b*y = 1", ["data", "model"]),
        ("likelihood exp(-y/m)/m", ["density", "model"]),
    ] {
        let picture = on_batches(&format!("fit {fit} on d\nplot fit to \"f.svg\"")).ok().file("f.svg");
        assert!(parts.iter().all(|part| picture.contains(part)), "{fit}");
    }
}

#[test]
fn mistakes_are_explained() {
    let script = |rest: &str| format!("data d = {{x: [1, 2, 3, 4], y: [1, 3, 4, 8], z: [0, 0, 1, 1]}}\nfit {rest}");
    for (rest, words) in [
        ("y = a*x on d sigma z: 1", "`z` is not a column of the model"),
        ("y = a*x on d sigma y: 1, y: 2", "has its error twice"),
        ("y = a*x on d sigma y: 1, x: -1", "sigma must be above 0"),
        ("y = a*y + b on d", "no column of the data but `y` itself"),
        ("y = a[x]*z on d", "would be 4 parameters, for 4 rows"),
        ("a*x + b*y = 1 on d\nfit(1)", "`fit` is no function"),
        ("y = a*x - b*y^2 on d\nfit(x)", "takes only numbers"),
        ("y = a*x on d with huber\nfit.aic", "a robust loss has no likelihood"),
    ] {
        refusals(&[(&script(rest), words)]);
    }
}

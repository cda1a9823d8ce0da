//! `fit likelihood`, against closed forms and mpmath.

use serde_json::json;

use super::field;
use crate::support::{Outcome, near, numbers, refusals, run};

const LIVES: &str = "data d = {x: [12, 19, 25, 31, 34, 46, 52, 80]}";

fn on_lives(density: &str) -> Outcome {
    run(&format!("{LIVES}\nfit likelihood {density} on d")).ok()
}

fn notes(outcome: &Outcome) -> String {
    outcome.last()["notes"].to_string()
}

#[test]
fn a_weibull_has_the_errors_and_profile_of_mpmath() {
    let outcome = on_lives("(k/l)*(x/l)^(k - 1)*exp(-(x/l)^k)");
    near(&field(&outcome, "value"), &[1.97067427975540, 42.3788131065536], 1e-10);
    near(&field(&outcome, "stderr"), &[0.530060362547419, 8.05023714384723], 1e-9);
    near(&field(&outcome, "profile")[0], &[1.06788155746718, 3.14744417212640], 1e-7);
    near(&json!([outcome.last()["loglik"], outcome.last()["aic"]]), &[-34.6842937632748, 73.3685875265496], 1e-12);
    assert_eq!(notes(&outcome), "[]");
}

#[test]
fn a_normal_needs_no_start_in_any_units() {
    for (mean, sd) in [(0.0, 1.0), (3e-9, 1e-12), (-5e8, 2e3)] {
        let data = format!("data d = {{x: {mean:e} + {sd:e}*[-1, 1, -1, 1, 1, -1, 1, -1]}}");
        let outcome = run(&format!("{data}\nfit likelihood exp(-(x - m)^2/(2s^2))/sqrt(2pi*s^2) on d")).ok();
        near(&field(&outcome, "value"), &[mean, sd], 1e-8);
        near(&field(&outcome, "stderr"), &[sd / 8f64.sqrt(), sd / 4.0], 1e-7);
        assert_eq!(notes(&outcome), "[]");
    }
}

#[test]
fn counts_whose_factorials_overflow_are_fitted_in_logarithms() {
    let outcome = run("data d = {n: [5000, 5100, 4870, 5030]}\nfit likelihood m^n*e^(-m)/n! on d").ok();
    near(&json!([field(&outcome, "value"), field(&outcome, "stderr")]), &[5000.0, 1250f64.sqrt()], 1e-9);
    assert_eq!(notes(&outcome), "[]");
    let outcome =
        run("data d = {n: [4000, 6000], k: [1000, 2000]}\nfit likelihood binomial(n, k)*p^k*(1 - p)^(n - k) on d");
    near(&json!([field(&outcome, "value"), field(&outcome, "stderr")]), &[0.3, 2.1e-5f64.sqrt()], 1e-9);
}

#[test]
fn a_mixture_finds_both_parts() {
    let data = "data d = {x: [-1, 1, -1, 1, 48, 52, 48, 52, 48, 52, 48, 52]}";
    for weights in ["(1 - p)*normal_pdf(x, m2, s2) on d", "q*normal_pdf(x, m2, s2) on d where p + q = 1"] {
        let outcome = run(&format!(
            "{data}\nfit likelihood p*normal_pdf(x, m1, s1) + {weights}\nfit.m1 + fit.m2\nfit.s1*fit.s2\nfit.p*(1 - fit.p)"
        ));
        near(&outcome.ok().values(), &[50.0, 2.0, 2.0 / 9.0], 1e-6);
    }
}

#[test]
fn a_maximum_at_an_edge_has_a_profile_and_no_standard_error() {
    // The exact interval of a uniform ends where the chance of no larger row is 5%.
    let uniform = on_lives("if(0 <= x <= b, 1/b, 0)");
    near(&field(&uniform, "profile"), &[80.0, 80.0 / 0.05f64.powf(1.0 / 8.0)], 1e-7);
    assert!(numbers(&field(&uniform, "stderr"))[0].is_nan() && notes(&uniform).contains("at an edge"));
    near(&field(&on_lives("(x >= m)*exp(-(x - m)/s)/s"), "value"), &[12.0, 25.375], 1e-9);
    let no_events = run("data d = {y: [0, 0, 0, 0]}\nfit likelihood p^y*(1 - p)^(1 - y) on d").ok();
    near(&field(&no_events, "profile"), &[0.0, 1.0 - (-1.920729410347f64 / 4.0).exp()], 1e-7);
}

/// A row with no events would reward a negative rate.
#[test]
fn rates_and_probabilities_stay_in_their_range() {
    let rates = run("data d = {x: 1..5, n: [0, 0, 2, 5, 5]}\nfit likelihood (a + b*x)^n*exp(-a - b*x)/n! on d").ok();
    near(&field(&rates, "value"), &[-1.2, 1.2], 1e-7);
    let groups = run("data d = {g: [1, 1, 2, 2], n: [0, 0, 2, 3]}\nfit likelihood m[g]^n*exp(-m[g])/n! on d").ok();
    near(&field(&groups, "value"), &[0.0, 2.5], 1e-7);
    let groups =
        run("data d = {g: [1, 1, 1, 2, 2], y: [0, 1, 0, 1, 1]}\nfit likelihood p[g]^y*(1 - p[g])^(1 - y) on d");
    near(&field(&groups.ok(), "value"), &[1.0 / 3.0, 1.0], 1e-7);
}

#[test]
fn the_number_of_trials_is_no_less_than_any_count() {
    let counts = "data d = {k: [20, 25, 17, 22, 24, 19, 27, 21, 15, 26]}";
    let outcome = run(&format!("{counts}\nfit likelihood binomial(n, k)*p^k*(1 - p)^(n - k) on d")).ok();
    near(&field(&outcome, "value"), &[59.0930586824853, 21.6 / 59.0930586824853], 1e-7);
}

#[test]
fn only_a_density_is_drawn_over_a_histogram() {
    let odds = "data d = {x: 1..6, y: [0, 0, 1, 0, 1, 1]}\nfit likelihood exp(y*(a + b*x))/(1 + exp(a + b*x)) on d";
    assert!(run(&format!("{odds}\nplot fit to \"p.svg\"")).ok().file("p.svg").contains("probability that y = 1"));
    let censored = "data d = {t: [1, 2, 3, 5, 5], dead: [1, 1, 1, 0, 0]}\nfit likelihood k^dead*exp(-k*t) on d";
    refusals(&[(&format!("{censored}\nplot fit"), "no histogram")]);
}

#[test]
fn a_formula_that_is_no_density_is_pointed_out() {
    assert!(notes(&on_lives("exp(-(x - m)^2/(2s^2))/s")).contains("adds up to 2.51"));
    assert!(notes(&on_lives("exp(-x/m)/m^2")).contains("No range was found"));
    assert_eq!(on_lives("exp(-k*x)/(1 + k^2)").last()["status"], "unbounded");
    // These are densities: given another column, on part of the line, and with a censored row.
    for fit in [
        "{t: 1..8, y: 100t + 0.01*[1, -1, -1, 1, 1, -1, -1, 1]}\nfit likelihood normal_pdf(y, a + b*t, s)",
        "{x: [2.1, 2.5, 3, 4.4, 9]}\nfit likelihood a*2^a/x^(a + 1)",
        "{t: [1, 2, 3, 5, 5], dead: [1, 1, 1, 0, 0]}\nfit likelihood k^dead*exp(-k*t)",
    ] {
        assert_eq!(notes(&run(&format!("data d = {fit} on d")).ok()), "[]", "{fit}");
    }
}

/// With `s < 0` this formula is no density, and grows without end.
#[test]
fn the_search_keeps_to_parameters_that_make_a_density() {
    let data = "data d = {x: 0.002*(randn(60, 1) - 2ln(rand(60, 2)))}";
    let density = "l/2*exp(l/2*(2m + l*s^2 - 2x))*erfc((m + l*s^2 - x)/(sqrt(2)*s))";
    let [found, guided] = ["", "from l = 250, m = 0, s = 0.002"]
        .map(|start| run(&format!("{data}\nfit likelihood {density} on d {start}")).ok());
    assert_eq!(found.last()["status"], "minimum");
    near(&field(&found, "value"), &numbers(&field(&guided, "value")), 1e-7);
}

#[test]
fn a_kink_in_every_row_takes_its_errors_from_the_scores() {
    let outcome = run("data d = {x: [1, 2, 4, 5, 9]}\nfit likelihood exp(-|x - m|/b)/(2b) on d").ok();
    near(&field(&outcome, "value"), &[2.2, 4.0], 1e-7);
    assert!(
        numbers(&field(&outcome, "stderr")).iter().all(|error| error.is_finite()) && notes(&outcome).contains("scores")
    );
    let even_spread = run("data d = {x: 1..7}\nfit likelihood exp(-|x - m|/b)/(2b) on d").ok();
    near(&field(&even_spread, "stderr")[0], &[12.0 / 7.0 / 7f64.sqrt()], 1e-6);
    // Any point between the middle two rows is a median.
    let even = run("data d = {x: [1, 2, 4, 7]}\nfit likelihood exp(-|x - m|/b)/(2b) on d").ok();
    assert_eq!(even.last()["status"], "degenerate");
}

#[test]
fn mistakes_are_explained() {
    for (rest, words) in [
        ("1/b on d", "the density uses no column"),
        ("exp(-x/m)/m on d sigma 1", "takes no `sigma`"),
        ("m^(x - 20)*exp(-m)/(x - 20)! on d", "not a positive number in the row where x = 12"),
        ("exp(-x/m)/m on d\nfit.residuals", "no predictions or residuals"),
    ] {
        refusals(&[(&format!("{LIVES}\nfit likelihood {rest}"), words)]);
    }
}

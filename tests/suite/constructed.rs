//! Problems whose answer is known by construction: a normal form in `u`, `v` and `w`, rotated, scaled, shifted and
//! perhaps multiplied out. No verdict on one may be false.
//!
//! `GRADUS_PROBLEMS=20000 cargo test --release constructed -- --nocapture` tries more of them, and prints the tally.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use crate::support::{numbers, run};

/// What the origin is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    /// The only local minimum, with a positive definite Hessian.
    Minimum,
    KinkedMinimum,
    /// The only local minimum, with a singular Hessian.
    FlatBottom,
    /// One of a whole curve of minima.
    Valley,
    /// A saddle, in a function with no local minimum.
    Saddle,
    /// Not stationary, in a function with no stationary point.
    Slope,
}

const FORMS: &[(Truth, &str)] = &[
    (Truth::Minimum, "u^2 + v^2"),
    (Truth::Minimum, "u^2 + v^2/1000 + u^4"),
    (Truth::Minimum, "10(v - u^2)^2 + u^2"),
    (Truth::Minimum, "exp(u) - u + sqrt(1 + v^2)"),
    (Truth::Minimum, "ln(1 + u^2) + cosh(v)"),
    (Truth::Minimum, "u^2 + atan(v)^2"),
    (Truth::KinkedMinimum, "abs(u) + u/2 + v^2"),
    (Truth::KinkedMinimum, "2abs(v - u^2) + u^2"),
    (Truth::KinkedMinimum, "max(u, -2u) + abs(v)"),
    (Truth::FlatBottom, "u^2 + v^4"),
    (Truth::FlatBottom, "u^4 + v^4"),
    (Truth::FlatBottom, "(v - u^2)^2 + u^6"),
    (Truth::Valley, "u^2"),
    (Truth::Valley, "u^2 + u^4"),
    (Truth::Valley, "(v - u^2)^2"),
    (Truth::Valley, "exp(u) - u"),
    (Truth::Valley, "abs(u)"),
    (Truth::Valley, "((u + 20)/(v + 10) - 2)^2"),
    (Truth::Valley, "(v - sin(u))^2"),
    (Truth::Saddle, "u^2 - v^2"),
    (Truth::Saddle, "u^2 - v^2/1000000"),
    (Truth::Saddle, "u^2 + v^3"),
    (Truth::Saddle, "u^2 - v^4"),
    (Truth::Saddle, "u^4 + v^5"),
    (Truth::Saddle, "u^3 - 3u*v^2"),
    (Truth::Saddle, "(v - u^2)*(v - 2u^2)"),
    (Truth::Saddle, "abs(u) - v^2"),
    (Truth::Saddle, "v^2 - abs(u)"),
    (Truth::Saddle, "3abs(v - u^2) - u^4"),
    (Truth::Slope, "u^2 + v"),
    (Truth::Slope, "u^2 + v/1000"),
    (Truth::Slope, "u^4 + v"),
    (Truth::Slope, "u^2 + exp(v)"),
    (Truth::Slope, "u^2 + atan(v)"),
    (Truth::Slope, "sqrt(1 + u^2) + u + v^2"),
    (Truth::Slope, "cosh(u) + ln(1 + exp(v))"),
    (Truth::Slope, "(v - u^2)^2 + u"),
    (Truth::Slope, "abs(u) + v"),
    (Truth::Slope, "abs(u) + exp(v)"),
];

/// Cosines and sines that are fractions.
const TURNS: [(i32, i32, i32); 6] = [(1, 0, 1), (0, 1, 1), (3, 4, 5), (-5, 12, 13), (15, -8, 17), (-20, -21, 29)];
const UNITS: [&str; 7] = ["1", "1", "1", "3", "0.1", "1000", "0.001"];

struct Problem {
    truth: Truth,
    /// Whether it is turned upside down.
    is_negated: bool,
    is_classified: bool,
    centre: Vec<f64>,
    script: String,
}

fn construct(random: &mut Rng) -> Problem {
    let (truth, form) = *random.choice(FORMS).unwrap();
    let names = &["x", "y", "z"][..random.usize(2..=3)];
    let units: Vec<&str> = names.iter().map(|_| random.choice(UNITS).unwrap()).collect();
    let is_shifted = random.bool();
    let shifts: Vec<f64> =
        names.iter().map(|_| f64::from(random.i32(-40..=40) * i32::from(is_shifted)) / 10.0).collect();
    let mut axes: Vec<String> =
        (0..names.len()).map(|i| format!("({}/{} - ({}))", names[i], units[i], shifts[i])).collect();
    for i in 1..names.len() {
        let (c, s, r) = random.choice(TURNS).unwrap();
        let (a, b) = (axes[i - 1].clone(), axes[i].clone());
        (axes[i - 1], axes[i]) = (format!("(({c})*{a} + ({s})*{b})/{r}"), format!("(({c})*{b} - ({s})*{a})/{r}"));
        (axes[i - 1], axes[i]) = (format!("({})", axes[i - 1]), format!("({})", axes[i]));
    }
    let is_negated = random.u8(..4) == 0;
    let (factor, offset) =
        (random.choice(["1", "1", "7", "1e6", "1e-6"]).unwrap(), random.choice([0, 0, 1, -30]).unwrap());
    let (parameters, third) = if names.len() == 3 { ("u, v, w", " + w^2") } else { ("u, v", "") };
    let body = format!("{}{factor}*(g({}) + ({offset}))", if is_negated { "-" } else { "" }, axes.join(", "));
    let body = if random.bool() { format!("expand({body})") } else { body };

    let is_classified = random.u8(..3) == 0;
    let coordinate = |(unit, shift): (&&str, &f64)| {
        let offset = if is_classified { 0.0 } else { f64::from(random.i32(-25..=25)) / 10.0 };
        format!("{unit}*(({shift}) + ({offset}))")
    };
    let point = units.iter().zip(&shifts).map(coordinate).collect::<Vec<_>>().join(", ");
    let statement = match (is_classified, is_negated) {
        (true, _) => format!("classify f at ({point})"),
        (false, false) => format!("minimize f from ({point})"),
        (false, true) => format!("maximize f from ({point})"),
    };
    let centre = units.iter().zip(&shifts).map(|(unit, shift)| unit.parse::<f64>().unwrap() * shift).collect();
    let script = format!("g({parameters}) = {form}{third}; f({}) = {body}; {statement}", names.join(", "));
    Problem { truth, is_negated, is_classified, centre, script }
}

impl Problem {
    /// `None` if the result claims nothing.
    fn is_true(&self, result: &Value) -> Option<bool> {
        let (goal, opposite) = if self.is_negated { ("maximum", "minimum") } else { ("minimum", "maximum") };
        let is_least = !matches!(self.truth, Truth::Saddle | Truth::Slope);
        // `classify` asks for a minimum, and so calls any other highest point a maximum.
        let is_peak = self.is_classified && self.is_negated;
        let encloses = result["enclosure"].is_null() || self.truth == Truth::Valley || {
            let ends = numbers(&result["enclosure"]);
            let slack = |x: f64| 2.0 * f64::EPSILON * x.abs();
            ends.chunks(2).zip(&self.centre).all(|(range, &x)| range[0] - slack(x) <= x && x <= range[1] + slack(x))
        };
        Some(match result["status"].as_str().unwrap() {
            status if status == goal => match self.truth {
                Truth::Minimum | Truth::KinkedMinimum => encloses,
                Truth::FlatBottom => result["evidence"] == "sampled",
                _ => is_least && is_peak,
            },
            status if status == opposite => false,
            "degenerate" => matches!(self.truth, Truth::FlatBottom | Truth::Valley) && !is_peak,
            "saddle" => self.truth == Truth::Saddle && encloses,
            "unbounded" => !is_least,
            "not stationary" => self.truth == Truth::Slope,
            _ => return None,
        })
    }
}

#[test]
fn no_verdict_on_a_constructed_problem_is_false() {
    let count = std::env::var("GRADUS_PROBLEMS").map_or(60, |count| count.parse().unwrap());
    let mut random = Rng::with_seed(std::env::var("GRADUS_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let problems: Vec<Problem> = (0..count).map(|_| construct(&mut random)).collect();
    let (mut tally, mut false_claims, mut undecided) = (BTreeMap::<_, usize>::new(), 0, 0);
    for batch in problems.chunks(100) {
        let outcome = run(&batch.iter().map(|problem| &problem.script[..]).collect::<Vec<_>>().join("\n")).ok();
        let results: Vec<&Value> = outcome.results.iter().filter(|result| result.get("evidence").is_some()).collect();
        assert_eq!(results.len(), batch.len());
        for (problem, result) in batch.iter().zip(results) {
            let verdict = problem.is_true(result);
            if verdict != Some(true) {
                let label = if verdict.is_none() { "undecided" } else { "FALSE" };
                println!("{label}: {}\n    {}: {}", problem.script, result["status"], result["message"]);
            }
            false_claims += usize::from(verdict == Some(false));
            undecided += usize::from(verdict.is_none());
            *tally.entry((problem.truth, result["evidence"].as_str().unwrap_or("none").to_string())).or_default() += 1;
        }
    }
    println!("{count} problems, {false_claims} false, {undecided} undecided: {tally:?}");
    assert_eq!(false_claims, 0);
    assert!(undecided <= count / 10, "{undecided} of {count} got no verdict");
}

//! Seeded simulations: the 95% intervals of each kind of fit hold the truth about that often.

use std::f64::consts::TAU;

use itertools::Itertools;

use crate::support::{Script, numbers};

const FITS: usize = 100;

fn normal(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos()
}

/// `row` draws the columns `u`, `x` and `y` of one of the `rows` of a sample.
fn covers(fit: &str, truth: &[f64], rows: u32, row: impl Fn(f64, &mut fastrand::Rng) -> [f64; 3]) {
    let mut random = fastrand::Rng::with_seed(1);
    let cells = (0..FITS)
        .cartesian_product(0..rows)
        .map(|(k, i)| format!("{k},{}\n", row(i.into(), &mut random).iter().join(",")));
    let script = (0..FITS).map(|k| format!("data d = all[sample = {k}]\nfit {fit}\n")).join("");
    let script = Script::new(&format!("data all = \"d.csv\"\n{script}"))
        .file("d.csv", format!("sample,u,x,y\n{}", cells.format("")));
    let outcome = script.run().ok();
    for kind in ["interval", "profile"] {
        let parameters =
            outcome.of("fit").into_iter().flat_map(|fit| fit["params"].as_object().unwrap().values().zip(truth));
        let holds = parameters.filter(
            |(parameter, truth)| matches!(numbers(&parameter[kind])[..], [low, high] if (low..=high).contains(truth)),
        );
        let share = holds.count() as f64 / (FITS * truth.len()) as f64;
        assert!((0.9..=0.99).contains(&share), "{kind}: {share}");
    }
}

#[test]
fn of_a_likelihood() {
    let fit = "likelihood (k/l)*(y/l)^(k - 1)*exp(-(y/l)^k) on d from k = 1, l = 1";
    covers(fit, &[1.5, 2.0], 50, |_, random| [0.0, 0.0, 2.0 * (-(1.0 - random.f64()).ln()).powf(1.0 / 1.5)]);
}

#[test]
fn of_groups() {
    covers("y = A[u]*exp(-k*x) on d from A = 1, k = 1", &[2.0, 5.0, 0.4], 16, |i, random| {
        let (group, x) = (i % 2.0, (i / 2.0).floor());
        [group, x, (2.0 + 3.0 * group) * (-0.4 * x).exp() + 0.1 * normal(random)]
    });
}

#[test]
fn of_errors_in_x() {
    covers("y = a*exp(b*x) on d sigma y: 0.2, x: 0.1 from a = 1, b = 1", &[2.0, 0.5], 12, |i, random| {
        [0.0, i / 3.0 + 0.1 * normal(random), 2.0 * (i / 6.0).exp() + 0.2 * normal(random)]
    });
}

#[test]
fn of_a_circle() {
    covers("(x - a)^2 + (y - b)^2 = r^2 on d from a = 0, b = 0, r = 1", &[0.5, -0.2, 2.0], 12, |i, random| {
        let (sin, cos) = (i / 3.0).sin_cos();
        [0.0, 0.5 + 2.0 * cos + 0.05 * normal(random), -0.2 + 2.0 * sin + 0.05 * normal(random)]
    });
}

#[test]
fn of_a_response_on_both_sides() {
    covers("y = a*(exp(x - r*y) - 1) on d from a = 1, r = 1", &[2.0, 0.3], 12, |i, random| {
        let y = 0.5 + i / 2.0;
        [0.0, (y / 2.0).ln_1p() + 0.3 * y, y + 0.05 * normal(random)]
    });
}

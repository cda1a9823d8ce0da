//! `proved` is never wrong: random identities are proved, and no perturbation of one is.

use dashu_ratio::RBig;
use fastrand::Rng;

use super::*;
use crate::calculus::precise::{self, evaluate};
use crate::expr::{Substitution, read};

/// True wherever both sides are defined, whatever is put for `u` and `v`.
const IDENTITIES: &[(&str, &str)] = &[
    ("(u + v)^2", "u^2 + 2*u*v + v^2"),
    ("1/u - 1/v", "(v - u)/(u*v)"),
    ("sin(u + v)", "sin(u)*cos(v) + cos(u)*sin(v)"),
    ("tan(u/2)", "(1 - cos(u))/sin(u)"),
    ("sqrt(1 + cos(2*u))", "sqrt(2)*abs(cos(u))"),
    ("sqrt(u^2*v)", "abs(u)*sqrt(v)"),
    ("sqrt(u)*sqrt(v)", "sqrt(u*v)"),
    ("ln(u^2*v)", "2*ln(abs(u)) + ln(v)"),
    ("u^v*u^2", "u^(v + 2)"),
    ("cosh(asinh(u))", "sqrt(1 + u^2)"),
    ("tanh(u)", "2*sigmoid(2*u) - 1"),
    ("softplus(u) - u", "softplus(-u)"),
    ("atan(u) + atan(1/u)", "sign(u)*pi/2"),
    ("cos(2*asin(u))", "1 - 2*u^2"),
    ("max(u, v) - min(u, v)", "abs(u - v)"),
    ("if(u < v, u, v)", "min(u, v)"),
];

const PARTS: &[&str] =
    &["x", "y", "2*x", "x - 1", "x*y", "1/2 - y", "x^2", "x/3 + y", "sqrt(x)", "exp(y)", "1/(x + 2)"];

fn formula(text: &str) -> Expr {
    read::formula(text).unwrap()
}

fn random_identity(rng: &mut Rng) -> (Expr, Expr) {
    let (left, right) = IDENTITIES[rng.usize(..IDENTITIES.len())];
    let parts = rng.choose_multiple(PARTS, 2).into_iter().map(|part| formula(part));
    let values = Substitution::from_iter(["u", "v"].map(Symbol::new).into_iter().zip(parts));
    (values.apply(&formula(left)).unwrap(), values.apply(&formula(right)).unwrap())
}

/// Changes one part, by a lot or by very little.
fn perturbed(whole: &Expr, rng: &mut Rng) -> Expr {
    let part = rng.choice(postorder([whole])).unwrap();
    let changes = ["-u", "abs(u)", "u + 1", "2*u", "u + 1e-20", "u*(1 + 1e-30)", "u*sign(x)", "max(u, -1000)"];
    let changed = formula(changes[rng.usize(..changes.len())]).replace(Symbol::new("u"), part);
    whole.replace_part(part, &changed).unwrap()
}

/// Whether the two differ at any point of a grid, by evaluation alone.
fn differ_on_a_grid(left: &Expr, right: &Expr) -> bool {
    let values = [-3000.5, -2.25, -0.375, 0.0, 0.125, 0.75, 1.0, 3.5].map(|x| RBig::try_from(x).unwrap());
    let difference = left - right;
    values.iter().cartesian_product(&values).any(|(x, y)| {
        let point = [(Symbol::new("x"), x.clone()), (Symbol::new("y"), y.clone())];
        let mut evaluator = precise::Evaluator::new(256, 100_000);
        let gap =
            evaluator.at(&point.clone().map(|(name, value)| (name, precise::Real::Exact(value)))).value(&difference);
        gap.is_ok_and(|gap| gap.is_certainly_nonzero()) && evaluate(left, &point).is_ok()
    })
}

fn verdict(left: &Expr, right: &Expr) -> Verdict {
    compare(&left.clone().into(), &right.clone().into(), &Comparison::Equal, &Premises::none()).unwrap().verdict
}

#[test]
fn random_identities_are_proved() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..60 {
        let (left, right) = random_identity(&mut rng);
        assert_eq!(verdict(&left, &right), Verdict::Proved, "{left} = {right}");
    }
}

/// The algebra is tested alone too, since sampling stops most slips before they reach it.
#[test]
fn a_perturbed_identity_is_never_proved() {
    let mut rng = Rng::with_seed(2);
    let mut refuted = 0;
    for _ in 0..120 {
        let (left, right) = random_identity(&mut rng);
        let right = perturbed(&right, &mut rng);
        if differ_on_a_grid(&left, &right) {
            assert!(!proof::equal(&left, &right, &Expr::one()), "{left} = {right}");
            assert_eq!(verdict(&left, &right), Verdict::Differs, "{left} = {right}");
            refuted += 1;
        }
    }
    assert!(refuted > 70, "{refuted}");
}

#[test]
fn the_algebra_alone_falls_for_no_tempting_law() {
    for (left, right) in [
        ("(x^a)^b", "x^(a*b)"),
        ("(x^2)^n", "x^(2*n)"),
        ("sqrt(x^(2*n))", "x^n"),
        ("(x^2)^(1/6)", "x^(1/3)"),
        ("0^x", "0"),
        ("asin(sin(x))", "x"),
        ("atan(tan(x))", "x"),
        ("atan(x) + atan(y)", "atan((x + y)/(1 - x*y))"),
        ("atan(2) + atan(3)", "-pi/4"),
        ("acos(2*x^2 - 1)", "2*acos(x)"),
        ("acosh(cosh(x))", "x"),
        ("sqrt(3 - 2*sqrt(2))", "1 - sqrt(2)"),
        ("cos(2*pi/5)", "(-1 - sqrt(5))/4"),
        ("cos(pi/7) - cos(2*pi/7) + cos(3*pi/7)", "-1/2"),
        ("sign(x)^2", "1"),
        ("sign(1 + cos(x))", "1"),
        ("(1 - sign(sin(x))^2)*(1 - cos(x))", "0"),
        ("abs(x) + sign(x^2 + y^2)", "abs(x) + 1"),
        ("if(x < 0, 0, 1)", "if(x <= 0, 0, 1)"),
        ("atan2(y, x)", "atan(y/x)"),
        ("sqrt(x^2*(y - 1)) + abs(y - 1)", "sqrt(x^2*(y - 1)) + y - 1"),
        ("sqrt((x^2 + y^2)*(x - 1)) + abs(x - 1)", "sqrt((x^2 + y^2)*(x - 1)) + x - 1"),
        ("floor(2*x)", "2*floor(x)"),
    ] {
        assert!(!proof::equal(&formula(left), &formula(right), &Expr::one()), "{left} = {right}");
    }
}

#[test]
fn the_algebra_alone_loses_and_gains_no_solution() {
    for (before, after) in [
        ("x^2 = 3*x", "x = 3"),
        ("x^2 = a", "x = sqrt(a)"),
        ("sin(x) = 0", "cos(x) = 1"),
        ("sqrt(x + 2) = x", "x + 2 = x^2"),
        ("sqrt(x) = a", "x = a^2"),
        ("exp(2*x) = a^2", "exp(x) = a"),
        ("ln(x^2) = 0", "x = 1"),
        ("a*x < 1", "x < 1/a"),
    ] {
        let is_proved = proof::equivalent(&formula(before), &formula(after), &[Symbol::new("x")], &Expr::one());
        assert!(!is_proved, "{before} => {after}");
    }
}

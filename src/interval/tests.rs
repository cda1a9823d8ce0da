//! Enclosures against high precision, and limits against those of a calculus course.

use std::cmp::Ordering;

use dashu_ratio::RBig;

use super::*;
use crate::calculus::{derivative, value};
use crate::expr::{Expr, Function, Number, Signature, Substitution, Symbol, read};

fn program(formula: &Expr, names: &[&str]) -> Program {
    Program::new(formula, &Signature::scalars(names.iter().map(|name| Symbol::new(name))))
}

fn exact(x: f64) -> Expr {
    Number::from(RBig::try_from(x).unwrap()).into()
}

/// Each end is compared with the true value in up to 4096 bits, so a miss by any part of a last place shows.
/// A special function has only floating point to be compared with.
#[track_caller]
fn holds(range: Interval, truth: &Expr) {
    let gap = |end: f64, side: f64| {
        let roughly = |_| value(truth).map(|truth| truth - end + side * 1e-11 * truth.abs()).unwrap();
        crate::calculus::evaluate_precisely(&(truth - exact(end)), &[]).unwrap_or_else(roughly)
    };
    assert!(
        range.is_defined() && gap(range.low, 1.0) >= 0.0 && gap(range.high, -1.0) <= 0.0,
        "{range:?} misses {truth}"
    );
}

fn draw(random: &mut fastrand::Rng) -> f64 {
    (2.0 * random.f64() - 1.0) * 10.0_f64.powi(random.i32(-3..=1))
}

#[test]
fn arithmetic_rounds_outward_and_only_when_it_must() {
    let mut random = fastrand::Rng::with_seed(1);
    let rational = |x: f64| RBig::try_from(x).unwrap();
    for _ in 0..3000 {
        let [a, b, c, d] = [(); 4].map(|()| draw(&mut random) * 10.0_f64.powi(random.i32(-170..150)));
        let (u, v) = (Interval::point(a).hull(Interval::point(b)), Interval::point(c).hull(Interval::point(d)));
        for (x, y) in [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| (rational(x), rational(y))) {
            let has = |range: Interval, truth: RBig| {
                (range.low.is_infinite() || rational(range.low) <= truth)
                    && (range.high.is_infinite() || truth <= rational(range.high))
            };
            assert!(has(u + v, &x + &y) && has(u - v, &x - &y) && has(u * v, &x * &y), "{u:?} {v:?}");
            assert!(v.contains(0.0) != (v.recip().is_defined() && has(u / v, &x / &y)), "{u:?} {v:?}");
        }
    }
    assert_eq!(Interval::point(3.0) * 0.5 - Interval::point(2.25).sqrt(), Interval::ZERO);
}

#[test]
fn every_function_holds_its_true_values() {
    let mut random = fastrand::Rng::with_seed(2);
    let names = ["u", "v", "w"];
    for function in Function::callable() {
        let arguments = &mut names.map(Expr::named)[..function.arity()];
        if matches!(function, Function::Polygamma | Function::BesselJ) {
            arguments[0] = Expr::integer(2);
        }
        let formula = Expr::call(function, &*arguments);
        let (program, mut defined) = (program(&formula, &names), 0);
        for case in 0..24 {
            let inside = [(); 3].map(|()| draw(&mut random) + f64::from(case % 3));
            let ranges = inside.map(|x| Interval::around(x, if case % 2 == 0 { 0.0 } else { random.f64() * x.abs() }));
            let at = Substitution::from_iter(names.map(Symbol::new).into_iter().zip(inside.map(exact)));
            let (range, truth) = (program.run(&mut Ranges, &ranges), at.apply(&formula).unwrap());
            if range.is_defined() && value(&truth).is_ok() {
                holds(range, &truth);
                defined += 1;
                assert!(case % 2 == 1 || range.width() <= 1e-9 * range.magnitude().max(1.0), "{truth}: {range:?}");
            }
        }
        assert!(defined > 0, "{function:?}");
    }
}

#[test]
fn jets_hold_the_exact_derivatives() {
    let (names, point) = (["x", "y"], [0.7, -1.3]);
    let at = Substitution::from_iter(names.map(Symbol::new).into_iter().zip(point.map(exact)));
    for text in [
        "(1 - x)^2 + 100*(y - x^2)^2/3",
        "x^x*y^(2/3) + y^(5/3) + sqrt(x)/y",
        "exp(x*y)*sin(x + y) - ln(x)*atan2(y, x)",
        "tanh(x/y) + erfc(x*y) + asin(x) + softplus(x - y) + tan(y)",
        "gamma(x*y) + lgamma(x - y)*besselj(1, x*y) + voigt(y, x, x^2) + digamma(y)",
        "abs(x*y) + max(x, y)^3 + if(x < y, 0, mod(y, x))",
    ] {
        let formula = read::formula(text).unwrap();
        let variables: Vec<Jet> = (0..2).map(|i| Jet::variable(i, Interval::point(point[i]))).collect();
        let jet = program(&formula, &names).run(&mut Jets::new(2), &variables);
        for i in 0..2 {
            let first = derivative(&formula, &Expr::named(names[i])).unwrap();
            holds(jet.slope(i), &at.apply(&first).unwrap());
            for (j, name) in names.into_iter().enumerate() {
                holds(jet.curvature(i, j), &at.apply(&derivative(&first, &Expr::named(name)).unwrap()).unwrap());
                assert!(jet.curvature(i, j).width() < if text.contains("voigt") { 1e-8 } else { 1e-11 }, "{text}");
            }
        }
    }
}

#[test]
fn a_pole_or_an_open_edge_is_undefined_and_a_closed_edge_is_not() {
    let over =
        |text: &str| program(&read::formula(text).unwrap(), &["x"]).run(&mut Ranges, &[Interval::new(-1.0, 4.0)]);
    assert_eq!(over("sqrt(x)"), Interval::new(0.0, 2.0));
    assert!(["1/x", "ln(x)", "tan(x)", "0*ln(x) + 1"].iter().all(|text| !over(text).is_defined()));
}

#[test]
fn limits_are_right_or_unknown() {
    let limit = |text: &str| {
        let t = Asymptotic::monomial(Interval::ZERO, Interval::ONE, 1.0);
        program(&read::formula(text).unwrap(), &["t"]).run(&mut Asymptotics, &[t]).limit()
    };
    for text in [
        "t^100 - exp(t/1000)",
        "ln(1 + t^4) - t",
        "5*sin(t) - ln(t)",
        "t^9 - t^t",
        "-floor(t)",
        "exp(t^2) - exp(exp(t))",
    ] {
        assert_eq!(limit(text), Limit::MinusInfinity, "{text}");
    }
    for (text, wanted, side) in [
        ("1 + t^9*exp(-t)", 1.0, Some(Ordering::Greater)),
        ("ln(1 + exp(-t))", 0.0, Some(Ordering::Greater)),
        ("(sigmoid(t) - 1)^2", 0.0, Some(Ordering::Greater)),
        ("tanh(-t)", -1.0, Some(Ordering::Greater)),
        ("coth(t)", 1.0, Some(Ordering::Greater)),
        ("erf(t)", 1.0, Some(Ordering::Less)),
        ("atan(t)", std::f64::consts::FRAC_PI_2, Some(Ordering::Less)),
        ("max(0, 1 - t)", 0.0, Some(Ordering::Equal)),
        ("sin(t)/t", 0.0, None),
    ] {
        let found = limit(text);
        let is_right = matches!(found, Limit::Finite(value, from) if value.contains(wanted) && from == side);
        assert!(is_right, "{text}: {found:?}");
    }
    for text in ["sqrt(t^2 + 1) - t", "t*sin(t)", "exp(t + 1/t) - exp(t)", "sqrt(-t)", "(t + 1)^2 - t^2 - 3*t"] {
        assert_eq!(limit(text), Limit::Unknown, "{text}");
    }
}

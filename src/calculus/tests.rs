//! Random formulas against high-precision arithmetic, which shares no code with the rules or the tidier.

use dashu_ratio::RBig;
use fastrand::Rng;

use super::explain::explain;
use super::precise::evaluate;
use super::*;
use crate::expr::print::{Style, formula};
use crate::expr::{Array, Domain, Expr, FoldKind, Function, Node, Number, Signature, Symbol, Value, read, rewrite};

fn random_formula(rng: &mut Rng, depth: usize) -> Expr {
    use Function::*;
    if depth == 0 {
        let leaves = ["x", "x", "x", "y", "y", "2", "3", "1/2", "0.3", "pi"];
        return read::formula(leaves[rng.usize(..leaves.len())]).unwrap();
    }
    let (u, v) = (random_formula(rng, depth - 1), {
        let depth = rng.usize(..depth);
        random_formula(rng, depth)
    });
    let functions = [Exp, Ln, Sin, Cos, Tan, Sec, Cot, Atan, Asin, Sinh, Cosh, Tanh, Abs, Sigmoid, Softplus, Relu];
    let exponents = [(2, 1), (3, 1), (-1, 1), (-2, 1), (1, 2), (-1, 2), (3, 2), (1, 3), (2, 3)];
    match rng.usize(..16) {
        0..=1 => u + v,
        2..=3 => u - v,
        4..=6 => u * v,
        7..=8 => u / v,
        9..=10 => rng.choice(exponents).map(|(p, q)| u.pow(Expr::ratio(p, q))).unwrap(),
        11 => rng.choice([u.pow(&v), u.with(Max, &v), u.with(Atan2, &v), v.with(Less, 1).choose(&u, &v)]).unwrap(),
        _ => u.apply(rng.choice(functions).unwrap()),
    }
}

type Point = [(Symbol, RBig); 2];

/// Formulas, each with a point where it is defined and of modest size.
fn samples(seed: u64, count: usize) -> impl Iterator<Item = (Expr, Point)> {
    let mut rng = Rng::with_seed(seed);
    let sample = move || {
        let point = ["x", "y"].map(|name| (Symbol::new(name), RBig::from(rng.i32(-3000..3000)) / RBig::from(1009)));
        (random_formula(&mut rng, 3), point)
    };
    let is_tame = |(f, point): &(Expr, Point)| !f.is_constant() && evaluate(f, point).is_ok_and(|f| f.abs() < 1e6);
    std::iter::repeat_with(sample).filter(is_tame).take(count)
}

/// A central difference with a step so small that it is the derivative to every digit of a float.
fn difference(f: &Expr, variable: Symbol) -> Expr {
    let step = Expr::integer(10).pow(-20);
    (f.replace(variable, &(&step + variable)) - f.replace(variable, &(-&step + variable))) / (step * 2)
}

#[track_caller]
fn assert_same(got: &Expr, wanted: &Expr, point: &[(Symbol, RBig)], from: &Expr) {
    let Ok(wanted) = evaluate(wanted, point) else { return };
    let is_near = evaluate(got, point).is_ok_and(|got| (got - wanted).abs() <= 1e-12 * wanted.abs() + 1e-25);
    assert!(is_near, "from {from}: {got} is {:?} at {point:?}, not {wanted}", evaluate(got, point));
}

#[test]
fn gradients_and_hessians_match_high_precision_differences() {
    let variables = ["x", "y"].map(Symbol::new);
    let signature = Signature::scalars(variables);
    for (f, point) in samples(1, 100) {
        let (first, second) = (gradient(&f, &signature).unwrap(), hessian(&f, &signature).unwrap());
        for (i, &a) in variables.iter().enumerate() {
            assert_same(&first.at(i), &difference(&f, a), &point, &f);
            assert_same(&second.at(i), &difference(&difference(&f, a), variables[0]), &point, &f);
        }
    }
}

#[test]
fn printed_text_reads_back_to_the_same_value() {
    for (f, point) in samples(2, 200) {
        for shown in [diff(&f, &[(Expr::named("x"), 1)]).unwrap(), f] {
            let text = formula(&shown, Style::Plain).unwrap();
            assert_same(&read::formula(&text).unwrap(), &shown, &point, &shown);
        }
    }
}

#[test]
fn every_step_of_an_explanation_has_the_value_of_the_derivative() {
    let x = Symbol::new("x");
    let settle = |part: Expr| match part.node() {
        Node::Unknown(pending) => Ok(difference(&pending.args[0], x)),
        _ => Ok(part),
    };
    for (f, point) in samples(3, 60) {
        let answer = diff(&f, &[(x.into(), 1)]).unwrap();
        let lines = explain(&f, &x.into(), &answer).unwrap();
        assert_eq!(lines.last().unwrap().formula, answer);
        for line in lines {
            assert_same(&rewrite(&line.formula, settle).unwrap(), &difference(&f, x), &point, &f);
        }
    }
}

#[test]
fn other_forms_keep_the_value() {
    for (f, point) in samples(4, 100) {
        for form in [tidy(&f), simplify(&f).unwrap(), expand(&f).unwrap(), factor(&f).unwrap()] {
            assert_same(&form, &f, &point, &f);
        }
    }
}

#[test]
fn taylor_coefficients_are_derivatives() {
    for (f, point) in samples(5, 60) {
        let (x, centre) = (Expr::symbol(point[0].0), Expr::from(Number::from(point[0].1.clone())));
        let polynomial = taylor(&f, &[(x.clone(), centre)], 2).unwrap_or_else(|error| panic!("{f}: {error}"));
        let second = |f: &Expr| derivative(&derivative(f, &x).unwrap(), &x).unwrap();
        assert_same(&polynomial, &f, &point, &f);
        assert_same(&second(&polynomial), &second(&f), &point, &f);
    }
}

#[test]
fn a_product_of_polynomials_is_factored_at_least_as_far() {
    let mut rng = Rng::with_seed(6);
    for variables in [1, 1, 2, 3].into_iter().cycle().take(40) {
        let mut monomial = |degree| {
            Expr::product((0..degree).map(|_| Expr::named(["x", "y", "z"][rng.usize(..variables)]))) * rng.i32(1..9)
        };
        let factors: Vec<Expr> = (1..=3).map(|degree| Expr::sum((0..=degree).map(&mut monomial)) - 20).collect();
        let expanded = expand(&Expr::product(factors)).unwrap();
        let factored = factor(&expanded).unwrap();
        let brackets = factored.factors().iter().filter(|factor| !factor.is_constant());
        assert!(brackets.map(|factor| factor.exponent().as_integer().unwrap()).sum::<i64>() >= 3, "{factored}");
        assert_eq!(expand(&factored).unwrap(), expanded);
    }
}

#[test]
fn derivatives_of_long_vectors_match_those_of_the_terms_written_out() {
    let (n, name, [i, j]) = (Value::SHORT + 2, Symbol::new("x"), ["i", "j"].map(Symbol::new));
    let x = |index: Expr| Array::variable(name, n).element(vec![index]);
    let over =
        |kind, index, first: usize, last: Expr, body| Expr::fold(kind, index, Domain::Range(first.into(), last), body);
    let sum = |first, last: usize, body| over(FoldKind::Sum, i, first, last.into(), body);
    let (at, c) = (Expr::from(i), Expr::named("c"));
    let mut signature = Signature::scalars([Symbol::new("c"), name]);
    signature.parameters[1].shape = crate::expr::Shape::Vector(n);
    let point = Value::vector((0..=n).map(|k| Expr::ratio(k as i64 % 7 - 2, 3)).collect());
    let at_point = signature.bind(&point).unwrap();
    let written_out = |f: &Expr| {
        let unroll =
            |part: Expr| Ok(if let Node::Fold(fold) = part.node() { fold.unrolled(n).unwrap_or(part) } else { part });
        rewrite(&rewrite(f, unroll).unwrap(), unroll).unwrap()
    };
    for f in [
        sum(1, n - 1, (x(&at + 1) - x(at.clone()).pow(2)).pow(2) * &c),
        sum(1, n, x(at.clone()) * x(-&at + n + 1).pow(2) * i).pow(2),
        sum(1, n / 2, x(&at * 2) * x(at.clone()) * x(Expr::one())),
        sum(2, 6, over(FoldKind::Sum, j, 1, &at - 1, (x(at.clone()) - x(j.into())).pow(3))),
        over(FoldKind::Product, i, 1, 5.into(), x(at.clone()))
            + over(FoldKind::Mean, i, 2, n.into(), x(at.clone()).pow(2)),
    ] {
        let (first, second, terms) =
            (gradient(&f, &signature).unwrap(), hessian(&f, &signature).unwrap(), written_out(&f));
        let number = |formula: &Expr| at_point.apply(&written_out(formula)).unwrap();
        for row in [0, 1, 2, 4, n - 1, n] {
            let partial = derivative(&terms, &signature.coordinate(row)).unwrap();
            assert_eq!(number(&first.at(row)), number(&partial), "{f} at {row}");
            for column in [0, 1, 2, n - 1, n] {
                let wanted = derivative(&partial, &signature.coordinate(column)).unwrap();
                assert_eq!(number(&second.at(row * (n + 1) + column)), number(&wanted), "{f} at {row}, {column}");
            }
        }
    }
}

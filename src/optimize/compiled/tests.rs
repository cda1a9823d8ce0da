//! Compiled derivatives against differences of values and hand calculations.

use nalgebra::DVector;

use super::*;
use crate::expr::{Array, Domain, FoldKind, Function, Parameter, Symbol, read};

const N: usize = 40;

fn x(index: impl Into<Expr>) -> Expr {
    Array::variable(Symbol::new("x"), N).element(vec![index.into()])
}

fn fold(kind: FoldKind, index: &str, first: impl Into<Expr>, last: impl Into<Expr>, body: Expr) -> Expr {
    Expr::fold(kind, Symbol::new(index), Domain::Range(first.into(), last.into()), body)
}

fn compile(formula: &Expr) -> Compiled {
    let parameters =
        [("c", Shape::Scalar), ("x", Shape::Vector(N))].map(|(name, shape)| Parameter::new(Symbol::new(name), shape));
    Compiled::new(formula, &Signature { parameters: parameters.into() }).unwrap()
}

/// Every way in which the terms of a sum can share variables.
fn formulas() -> Vec<Expr> {
    let (i, j, c) = (Expr::named("i"), Expr::named("j"), Expr::named("c"));
    let all = |body| fold(FoldKind::Sum, "i", 1, N, body);
    let hidden = fold(FoldKind::Sum, "j", 1, N, (x(&j) * &i / N + &c).apply(Function::Tanh));
    vec![
        fold(FoldKind::Sum, "i", 1, N - 1, (x(&i + 1) - x(&i).pow(2)).pow(2) + (&c - x(&i)).pow(2)),
        all((x(&i) * x(Expr::from(N + 1) - &i)).exp() * x(3)),
        all(x(&i) * x(i.with(Function::Mod, 7) + 1).pow(2)),
        all(fold(FoldKind::Sum, "j", 1, &i - 1, ((x(&i) - x(&j)).pow(2) + 1).recip())),
        all(fold(FoldKind::Sum, "j", 1, N, (x(&i) - x(&j) * 2).apply(Function::Sin))),
        all(Expr::one().with(Function::Less, &i).choose((x(&i) - x(&i - 1)).pow(4), x(&i))),
        all((x(&i) * &c).exp()).ln(),
        all((x(&i) - fold(FoldKind::Mean, "j", 1, N, x(&j).pow(2))).pow(2)),
        fold(FoldKind::Mean, "i", 1, 70, (hidden - 1).pow(2)),
        fold(FoldKind::Product, "i", 1, N, x(&i) + 1),
    ]
}

#[test]
fn derivatives_match_differences_of_values() {
    let mut random = fastrand::Rng::with_seed(1);
    for formula in formulas() {
        let f = compile(&formula);
        let [point, direction] = [(); 2].map(|()| DVector::from_fn(N + 1, |_, _| random.f64() - 0.5));
        let along = |h: f64| f.value((&point + h * &direction).as_slice());
        let h = 1e-3;
        let slope = (8.0 * (along(h) - along(-h)) - (along(2.0 * h) - along(-2.0 * h))) / (12.0 * h);
        let bend =
            (16.0 * (along(h) + along(-h)) - (along(2.0 * h) + along(-2.0 * h)) - 30.0 * along(0.0)) / (12.0 * h * h);

        let (mut gradient, mut product) = (point.clone(), point.clone());
        f.gradient(point.as_slice(), gradient.as_mut_slice());
        f.hessian_times(point.as_slice(), direction.as_slice(), product.as_mut_slice());
        let hessian = f.hessian(point.as_slice()).unwrap().into_dense();
        assert!((gradient.dot(&direction) / slope - 1.0).abs() < 1e-7, "{formula}");
        assert!((product.dot(&direction) / bend - 1.0).abs() < 1e-5, "{formula}");
        assert!((hessian * &direction - &product).norm() < 1e-12 * product.norm(), "{formula}");
    }
}

#[test]
fn a_product_has_derivatives_at_its_zeros() {
    let f = compile(&fold(FoldKind::Product, "i", 1, N, x(Expr::named("i"))));
    let (mut point, mut gradient) = ([1.0; N + 1], [0.0; N + 1]);
    (point[1], point[2]) = (0.0, 3.0);
    f.gradient(&point, &mut gradient);
    assert_eq!(gradient[..4], [0.0, 3.0, 0.0, 0.0]);
    point[5] = 0.0;
    let hessian = f.hessian(&point).unwrap().into_dense();
    assert_eq!((hessian[(1, 5)], hessian.sum()), (3.0, 6.0));
}

#[test]
fn a_long_chain_has_a_sparse_hessian() {
    let (name, n, i) = (Symbol::new("x"), 1000, Expr::named("i"));
    let x = |index| Array::variable(name, n).element(vec![index]);
    let chain = fold(FoldKind::Sum, "i", 1, n - 1, (x(&i + 1) - x(i.clone())).pow(2));
    let f = Compiled::new(&chain, &Signature { parameters: vec![Parameter::new(name, Shape::Vector(n))] }).unwrap();
    let Some(Hessian::Sparse(hessian)) = f.hessian(&vec![0.0; n]) else { panic!("it is tridiagonal") };
    assert_eq!((hessian.values.len(), &hessian.values[..4]), (2 * n - 1, &[2.0, -2.0, 4.0, -2.0][..]));
}

fn in_two_variables(text: &str) -> Compiled {
    Compiled::new(&read::formula(text).unwrap(), &Signature::scalars(["x", "y"].map(Symbol::new))).unwrap()
}

#[test]
fn a_derivative_that_exists_is_a_number() {
    for (text, point, wanted) in [
        ("x^y", [0.0, 2.0], [0.0, 0.0]),
        ("if(x > 0, sqrt(x), y)", [-1.0, 0.0], [0.0, 1.0]),
        ("(x^2 + y^2)^(3/2)", [0.0, 0.0], [0.0, 0.0]),
        ("sqrt(-x) + y", [0.0, 0.0], [f64::NEG_INFINITY, 1.0]),
        ("sin(x)*sqrt(x) + y", [0.0, 0.0], [0.0, 1.0]),
        ("ln(1 + exp(x)) + 1/(1 + exp(-y))", [800.0, -800.0], [1.0, 0.0]),
        ("max(x, y) + abs(x)", [0.0, 0.0], [0.5, 0.5]),
    ] {
        let mut gradient = [0.0; 2];
        in_two_variables(text).gradient(&point, &mut gradient);
        assert_eq!(gradient, wanted, "{text}");
    }
}

#[test]
fn squares_are_recognised_with_their_weights() {
    let f = in_two_variables("(1 - x)^2 + 100*(y - x^2)^2 + 7");
    let (sum, slope, gram) = f.squares().unwrap().normal_equations(&[2.0, 3.0]);
    assert_eq!((sum, slope, gram.as_slice()), (101.0, vec![401.0, -100.0], &[1601.0, -400.0, -400.0, 100.0][..]));
    assert!(["x^2 - y^2", "x^2 + y", "x^3 + y^2"].iter().all(|text| in_two_variables(text).squares().is_none()));
}

#[test]
fn the_rounding_bound_sees_cancellation() {
    let bound = in_two_variables("exp(x) - exp(y)").rounding(&[10.0, 10.0]);
    assert!((1.0..4.0).contains(&(bound / (10f64.exp() * f64::EPSILON))));
}

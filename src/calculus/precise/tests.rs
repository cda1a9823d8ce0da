use super::*;
use crate::expr::read;

fn value(text: &str) -> Found<f64> {
    evaluate(&read::formula(text).unwrap(), &[(Symbol::new("x"), RBig::from(3))])
}

#[test]
fn every_function_matches_its_floating_point_row() {
    for &function in Function::ALL {
        for start in [-2.75, -0.5, 0.0, 0.25, 1.0, 7.5] {
            let floats = [start, -1.25, 2.0];
            let point: Vec<_> = Function::parameters().into_iter().zip(floats.map(|x| x.try_into().unwrap())).collect();
            let args: Vec<Expr> = point[..function.arity()].iter().map(|(symbol, _)| (*symbol).into()).collect();
            let expected = function.row().numeric.apply(&floats);
            match evaluate(&Expr::call(function, args), &point) {
                Ok(value) => assert!((value - expected).abs() <= 1e-14 * expected.abs(), "{function:?} {start}"),
                // A special function has only the precision of its row.
                Err(Gap::TooLong) if (Function::Gamma..=Function::Voigt).contains(&function) => {}
                Err(gap) => assert!(gap == Gap::Undefined && expected.is_nan(), "{function:?} {start}"),
            }
        }
    }
}

#[test]
fn cancellation_loses_no_digits() {
    assert_eq!(value("(exp(x*1e-40) - 1)*1e40"), Ok(3.0));
    assert_eq!(value("sin(x)^2 + cos(x)^2 - 1"), Ok(0.0));
    assert_eq!(value("exp(800*x)/(1 + exp(800*x))"), Ok(1.0));
    assert_eq!(value("sin(1e22*x/3)"), Ok(-0.8522008497671888));
}

#[test]
fn domains_are_those_of_real_numbers() {
    assert_eq!(value("(1 - x^2)^(1/3)"), Ok(-2.0));
    assert_eq!(value("(1 - x^2)^(1/2)"), Err(Gap::Undefined));
    assert_eq!(value("1/sin(pi*x)"), Err(Gap::Undefined));
    assert_eq!(value("if(x > 3, ln(x - 3), 5)"), Ok(5.0));
}

#[test]
fn inverse_functions_agree_to_the_last_bits_at_every_precision() {
    for bits in [128, 512, MAX_BITS] {
        for identity in ["tan(atan(x))/x", "exp(ln(x))/x", "2*(atan(x) + atan(1/x))/pi", "sin(x)^2 + cos(x)^2"] {
            for x in [RBig::from(3), RBig::from(7).pow(-2), RBig::from(3).pow(-900)] {
                let (mut evaluator, formula) = (Evaluator::new(bits, usize::MAX), read::formula(identity).unwrap());
                let one = evaluator.at(&[(Symbol::new("x"), Real::Exact(x))]).value(&formula).unwrap();
                let error = Real::Exact(one.to_ratio() - RBig::ONE).size();
                assert!(error <= one.radius() && one.radius() < 24.0 - bits as f64, "{identity} in {bits} bits");
            }
        }
    }
}

use super::*;

fn read(text: &str) -> Expr {
    read::formula(text).unwrap()
}

#[test]
fn constructors_collect_and_fold() {
    for (typed, simple) in [
        ("x + 2*x - (x + 1)", "2*x - 1"),
        ("x*y*x^2", "x^3*y"),
        ("(x^2)^(1/2)", "abs(x)"),
        ("(x^3)^(1/3) + abs(y)^2", "x + y^2"),
        ("exp(x)*exp(-x) + ln(exp(y))", "1 + y"),
        ("(1 + x^2)/(1 + x^2)", "1"),
        ("sqrt(8) + 2^(-1/2)", "5/2*sqrt(2)"),
        ("(-8)^(1/3) + 0.1*10", "-1"),
        ("sin(pi/6) + cos(pi) + log10(1000) + atan(1)", "5/2 + pi/4"),
        ("sin(-x) + cos(-abs(x))", "cos(x) - sin(x)"),
        ("if(1 < pi, x, ln(-1)) + mod(-1, 3)", "x + 2"),
        ("floor(0.5^(1/3)) + ceil(pi) + floor(-sqrt(2))", "2"),
        ("x and 2", "x != 0"),
    ] {
        assert_eq!(read(typed), read(simple), "{typed}");
    }
}

#[test]
fn rounding_settles_nothing_at_a_jump() {
    for text in ["sqrt(2)*sqrt(3) != sqrt(6)", "if(sqrt(2)*sqrt(3) == sqrt(6), 1e9, -1e9)", "floor(ln(8)/ln(2)) - 2"] {
        let sign = read(text).sign();
        assert!(!sign.is_positive() && !sign.is_negative(), "{text}");
    }
}

#[test]
fn only_cancel_enlarges_the_domain() {
    for (typed, cancelled) in [
        ("x/x", "1"),
        ("sqrt(x)^2", "x"),
        ("exp(ln(x))", "x"),
        ("ln(x) - ln(x)", "0"),
        ("1/(1/x)", "x"),
        ("sqrt(x)*sqrt(x)", "x"),
    ] {
        assert!(!read(typed).is_total(), "{typed}");
        assert_eq!(cancel(&read(typed)), Ok(read(cancelled)), "{typed}");
    }
}

#[test]
fn substitution_does_not_capture_an_index() {
    let sum = Expr::fold(FoldKind::Sum, Symbol::new("i"), Domain::up_to(3), read("a*i"));
    let replaced = sum.replace(Symbol::new("a"), &read("i"));
    let Node::Fold(fold) = replaced.node() else { panic!("it stays a sum") };
    assert_eq!(fold.unrolled(3), Some(read("6*i")));
}

#[test]
fn a_deep_chain_is_walked_and_freed_without_recursion() {
    let chain = (0..30_000).fold(read("x"), |inner, _| inner.apply(Function::Sin));
    assert_eq!(postorder([&chain]).len(), 30_001);
}

/// Each row's partials, domain and definition against its own numeric function.
#[test]
fn the_function_table_is_consistent() {
    let value = |formula: Expr| formula.approximation().unwrap().value;
    for &function in Function::ALL {
        let numeric = |args: &[f64]| function.row().numeric.apply(args);
        for point in [[0.3, 1.7, 2.0], [-0.6, 0.45, 2.0], [2.2, -0.9, 2.0], [-3.1, -1.3, 2.0]] {
            let args: Vec<Expr> = point[..function.arity()].iter().map(|&x| Expr::float(x)).collect();
            let is_defined = function.domain(&args).is_none_or(|condition| value(condition) == 1.0);
            assert_eq!(is_defined, !numeric(&point).is_nan(), "{function:?} at {point:?}");
            for k in (0..function.arity()).filter(|_| is_defined && !function.is_operator()) {
                let moved =
                    |h: f64| numeric(&std::array::from_fn::<_, 3, _>(|j| point[j] + if j == k { h } else { 0.0 }));
                let slope = (moved(1e-6) - moved(-1e-6)) / 2e-6;
                assert!(
                    (value(function.partial(k, &args)) - slope).abs() < 1e-7 * (1.0 + slope.abs()),
                    "{function:?} at {point:?}"
                );
            }
            if let Some(definition) = function.definition(&args).filter(|_| is_defined) {
                let size = numeric(&point).abs().max(1.0);
                assert!((value(definition) - numeric(&point)).abs() < 1e-13 * size, "{function:?} at {point:?}");
            }
            assert!(function.kink(&args).is_none_or(|switch| value(switch) != 0.0));
        }
    }
}

//! Expressions, definitions, vectors and sums, against hand calculations and plain floating point.

use fastrand::Rng;
use itertools::Itertools;

use crate::support::{Script, near, numbers, refusals, run, values};

#[test]
fn constants_and_functions() {
    values(&[
        ("a = 2; f(x) = a x^2; a = 5; f(1)", &[5.0]),
        ("a = 2; b = a + 1; a = 10; b", &[3.0]),
        ("a = 2; a += 1; a *= 1 + 1; a", &[6.0]),
        ("f(x[n]) = dot(b, x); n = 2; b = [1, 2]; f([3, 4])", &[11.0]),
        ("y = x^2; diff(y, x) at 3", &[6.0]),
        ("x = 5; f(x) = x^2; f(2) + (diff(x^2, x) at x = 1)", &[6.0]),
        ("a = 2; f(x) = a x^2; diff(f, a) at x = 3", &[9.0]),
        ("a = 2; g(x) = a x; f(a) = g(a); f(7)", &[14.0]),
        ("a = 2; f(x) = a x^2; f(1) at a = 3", &[3.0]),
        ("f(e) = 2e; f(3)", &[6.0]),
        ("sigmoid(z) = 2z; pi = 3; sigmoid(1) + rastrigin(0.5, 0)", &[22.25]),
        ("f(x, y) = x - y; f(y, x) at x = 1, y = 5", &[4.0]),
        ("x = 1; for k in 1..200; x = cos(x); end; x", &[0.7390851332151607]),
    ]);
}

#[test]
fn a_definition_is_echoed_with_its_free_symbols() {
    let outcome = run("f(x) = 1/2 ax^2 + θ sin x").ok();
    assert_eq!(outcome.last()["text"], "f(x) = (1/2)*a*x^2 + theta*sin(x)");
    assert_eq!(outcome.last()["free"], serde_json::json!(["a", "theta"]));
}

#[test]
fn the_prelude_has_its_published_values() {
    values(&[
        ("[rosenbrock(1, 1), himmelblau(3, 2), beale(3, 0.5), booth(1, 3), rastrigin(0, 0), ackley(0, 0)]", &[0.0; 6]),
        ("[rosenbrock(-1.2, 1), beale(1, 1), saddle(2, 1), monkey_saddle(2, 1)]", &[24.2, 14.203125, 3.0, 2.0]),
        ("step_decay([1, 10, 11], 1, 0.5, 10)", &[1.0, 1.0, 0.5]),
        (
            "[cosine_decay([1, 51, 101, 500], 2, 100), warmup([1, 2, 4, 9], 2, 4)]",
            &[2.0, 1.0, 0.0, 0.0, 0.5, 1.0, 2.0, 2.0],
        ),
        ("[inverse_time(11, 1, 0.1), ln(exponential_decay(11, 1, 0.1))]", &[0.5, -1.0]),
    ]);
}

#[test]
fn derivatives_at_points() {
    values(&[
        ("f(x, y) = x^3 y^2; [diff(f, x, y), diff(f, x, 2), diff(f, x, 2, y)] at (1, 2)", &[12.0, 24.0, 24.0]),
        ("n = 3; diff(x^n, x, n)", &[6.0]),
        ("f(x, y) = x y^2; ∇f(1, 2)", &[4.0, 4.0]),
        ("g(x, y) = x y; h(x, y) = x + y; jacobian([g, h]) at (2, 3)", &[3.0, 2.0, 1.0, 1.0]),
        ("diff(x^2 y, y) at (3, 1)", &[9.0]),
        ("diff(a x^2, x) at 3 at a = 2", &[12.0]),
        ("f(w[2], c) = c dot(w, w); grad f at (1, 2, 3)", &[6.0, 12.0, 5.0]),
        ("f(w[2], c) = c dot(w, w); diff(f, w[2]) at w = [1, 2], c = 3", &[12.0]),
        ("f(x) = x sqrt(x); f'(0 + 4) + sin'(0)", &[4.0]),
        (
            "g(x, y) = x^y; h(x, y) = 1 + 2 diff(g, y); (h(0, 2), (3 grad(g) at (0, 1)), (norm(grad g) at (0, 2)))",
            &[1.0, 3.0, 0.0, 0.0],
        ),
        ("f(x[2]) = norm(x)^3; grad f at zeros(2)", &[0.0, 0.0]),
        ("f(x) = ln x; g(x) = if(x > 0, f'(x), 7); g(-1)", &[7.0]),
        ("f(x) = exp(x); sum(k = 0..3, (diff(f, x, k) at 0) 2^k)", &[15.0]),
    ]);
    refusals(&[
        ("f(x) = ln x; f'(-1)", "ln"),
        ("f(x) = ln x; g(x) = 2 f'(x); g(-1)", "ln"),
        ("f(x) = sqrt(x); 2 f' at 0", "infinite"),
        ("f(x) = x^2; f'(1) + ln(0)", "ln"),
        ("f(x, y) = y ln x; hess f at (-1, 1)", "ln"),
        ("f(x, y) = x y; f'(1)", "one variable"),
    ]);
    let kink = run("f(x) = |x|; f'(0)").ok();
    assert!(kink.last()["value"] == 0.0 && kink.last()["notes"][0].as_str().unwrap().contains("kink"));
}

#[test]
fn vectors_and_matrices() {
    values(&[
        (
            "A = [[1, 2], [3, 4]]; v = [1, -1]; (A*v, A'*v, v'*A*v, v*v, A[2], A[1, 2])",
            &[-1., -1., -2., -2., 0., 1., 1., 3., 4., 2.],
        ),
        ("A = [[i + 2j for j = 1..70] for i = 1..90]; (A*A')[80, 3] - dot(A[80], A[3])", &[0.0]),
        ("grad(x[1] x[3]) at (1, 2, 3)", &[3.0, 0.0, 1.0]),
        ("[1, 2]*[3, 4]'", &[3.0, 4.0, 6.0, 8.0]),
        ("inv([[1, 2], [3, 4]])", &[-2.0, 1.0, 1.5, -0.5]),
        ("H = [[1/(i + j - 1) for j = 1..5] for i = 1..5]; (1/det(H), inv(H)[5, 5])", &[266716800000.0, 44100.0]),
        ("det([[a, b], [c, d]]) at (1, 2, 3, 4)", &[-2.0]),
        ("A = 2 eye(40) + ones(40, 40); (det(A)/2^40, sum(inv(A)*A), max(eigenvalues(A)))", &[21.0, 40.0, 42.0]),
        ("eigenvalues([[2, 1], [1, 2]])", &[1.0, 3.0]),
        ("eigenvalues([[2, -1, 0], [-1, 2, -1], [0, -1, 2]])", &[2.0 - 2f64.sqrt(), 2.0, 2.0 + 2f64.sqrt()]),
        ("(linspace(1, 2, 3), logspace(1e-2, 1, 3), (3..7)[2..3])", &[1.0, 1.5, 2.0, 0.01, 0.1, 1.0, 4.0, 5.0]),
        ("v = [3, -4]; (||v||, |v|, norm(v, 1), min(v), mean(v), length(v))", &[5.0, 3.0, 4.0, 7.0, -4.0, -0.5, 2.0]),
        ("g(v) = norm(v); f(x) = x^2; (g([3, 4]), f([3, 4]), f'([3, 4]))", &[5.0, 9.0, 16.0, 6.0, 8.0]),
        (
            "v = randn(40000, 1); floor(10 (mean(v) + 0.05, mean(v^2) + 0.05, norm(v - randn(40000, 1))))",
            &[0.0, 10.0, 0.0],
        ),
        ("f(x[100]) = sum(i = 1..100, i x[i]); f([j for j = 1..100])", &[338350.0]),
        ("f(x[3]) = sum(i = 1..3, i x[i]); f([a, b, i]) at (1, 2, 3)", &[14.0]),
        ("f(x) = x^2; grad(sum(i in 1..3, f'(i x))) at 1", &[12.0]),
        ("sum(k = 1..40, length(zeros(k)))", &[820.0]),
        ("sum(i = 1..4, if(i > 1, [5, 6, 7][i - 1], 0))", &[18.0]),
    ]);
    refusals(&[
        ("[1, 2][3]", "index 3"),
        ("f(x[100]) = sum(i = 1..100, x[i + 1])", "index 101"),
        ("[1, 2] + [1, 2, 3]", "vector of 3"),
        ("[[1, 2], [3]]", "equally long"),
        ("inv([[1, 2], [2, 4]])", "singular"),
        ("inv(ones(20, 20)/3)", "singular"),
        ("eigenvalues([[0, 1], [-1, 0]])", "complex"),
        ("[[1, 2], [3, 4]]^0.5", ".^"),
        ("grad(sum(i = 1..3, x[i]^2))", "f(x[3])"),
        ("f(x) = x[1] + x[2]", "f(x[2])"),
        ("f(x) = a x'", "prime"),
    ]);
}

#[test]
fn sums_over_data() {
    let with_data = |formula: &str| {
        let file = "t,X,y,Time (s),θ\n1,1,2,10,1\n2,2,NA,20,1\n3,3,7,30,2\n";
        Script::new(&format!("data d = \"d.csv\"\n{formula}")).file("d.csv", file).run().ok()
    };
    for (formula, wanted) in [
        ("sum(d, x)", 6.0),
        ("x = 10; sum(d, x)", 30.0),
        ("t = 10; sum(d, t)", 6.0),
        ("sum(d, x + X) at x = 0", 6.0),
        ("sum(d, ty)", 23.0),
        ("mean(d[t > 1], `Time (s)`)", 25.0),
        ("sum(d[y > 0], theta)", 3.0),
        ("sum(d, dot([1, 10, 100], [t..y]))", 944.0),
        ("mean(d, (t - mean(d, t))^2)", 2.0 / 3.0),
        ("r = w t - 1; f(w) = sum(d, r^2); f(1)", 5.0),
        ("g(u) = sum(d, t u); sum(d, g(t))", 36.0),
        ("dot(d.t, d.X) + length(d)", 17.0),
        ("t sum(d, t) at 2", 12.0),
        ("sum(d, sum([t X for t = 1..2]))", 18.0),
        ("sum(d, diff(t^2, t))", 12.0),
    ] {
        println!("{formula}");
        near(&with_data(formula).last()["value"], &[wanted], 1e-14);
    }
    assert!(with_data("mean(d, y)").last()["notes"][0].as_str().unwrap().contains("1 of the 3 rows"));
}

#[test]
fn slips_and_habits_get_the_gradus_spelling() {
    refusals(&[
        ("import numpy as np", "built in"),
        ("from math import *", "built in"),
        ("def f(x):", "f(x) = x^2"),
        ("f = lambda x: x^2", "f(x) = x^2"),
        ("f(x) = np.exp(x)", "`exp`"),
        ("d/dx x^2", "diff(x^2, x)"),
        ("A = [1, 2; 3, 4]", "[[1, 2], [3, 4]]"),
        ("x_{t+1}", "x[i + 1]"),
        ("data d = {time: [1]}; mean(d, tmie)", "`time`"),
        ("a = 0,5", "0.5"),
        ("pow(2, 3)", "x^y"),
        ("sine(1)", "`sin`"),
        ("x^2 = 4", "solve"),
        ("x = x + 1", "no value yet"),
        ("a = 1/0", "0"),
        ("function f(x) = x", "no keyword"),
        ("f(x) = x; g(x) = f(x); f(x) = g(a) + 1", "itself"),
        ("f(x) = f(x - 1)", "itself"),
    ]);
}

#[test]
fn a_product_that_looks_like_a_call_is_pointed_out() {
    let note = |script| run(script).ok().last()["notes"][0].to_string();
    assert!(note("v = [5, 6]; v(2)").contains("v[2]") && note("y = x^2; y(3)").contains("y at 3"));
}

#[test]
fn a_script_runs_up_to_a_malformed_line() {
    let outcome = run("1 + 1\nf(x) = (x + 1\n3");
    assert!(outcome.error().contains("never closed") && outcome.results.len() == 2);
    assert_eq!((&outcome.last()["line"], &outcome.last()["column"]), (&2.into(), &8.into()));
}

#[test]
fn large_input_is_answered_or_refused_by_a_limit() {
    let tower = (0..60).map(|k| format!("f{}(x) = sin(f{k}(x))*f{k}(x) + cos(f{k}(x))", k + 1)).join("\n");
    let top = (0..60).fold(0.5_f64, |x, _| x.sin() * x + x.cos());
    values(&[
        (&format!("f(x) = {}\nf'(0)", (1..=3000).map(|k| format!("sin({k}x)")).join(" + ")), &[4501500.0]),
        (&format!("{}1{}", "(".repeat(200), " + 1)".repeat(200)), &[201.0]),
        (&format!("f0(x) = x\n{tower}\nf60(0.5)"), &[top]),
    ]);
    refusals(&[
        (&format!("{}x{}", "(".repeat(5000), ")".repeat(5000)), "limit"),
        (&"for k in [1]\n".repeat(60), "limit"),
        (&(0..40).fold("f0(x) = sin x".into(), |s: String, k| format!("{s}; f{}(x) = f{k}(f{k}(x))", k + 1)), "limit"),
        ("1e999999999", "limit"),
        ("v = zeros(100000000000)", "limit"),
        ("f(x[300000]) = norm(x)^4; hess f at ones(300000)", "limit"),
        ("inv(eye(5000))", "limit"),
    ]);
}

/// A formula that is defined everywhere, and its value at `x = 0.7, y = -1.3`.
fn random_formula(rng: &mut Rng, depth: u32) -> (String, f64) {
    if depth == 0 {
        let (text, value) =
            rng.choice([("x", 0.7), ("y", -1.3), ("2", 2.0), ("0.25", 0.25), ("pi", std::f64::consts::PI)]).unwrap();
        return (text.into(), value);
    }
    let shallower = rng.u32(..depth);
    let ((a, u), (b, v)) = (random_formula(rng, depth - 1), random_formula(rng, shallower));
    match rng.u8(..10) {
        0 => (format!("{a} + {b}"), u + v),
        1 => (format!("{a} - ({b})"), u - v),
        2 => (format!("({a})({b})"), u * v),
        3 => (format!("({a})/(1 + ({b})²)"), u / (1.0 + v * v)),
        4 => (format!("-({a})^2"), -u * u),
        5 => (format!("sin({a}) cos({b})"), u.sin() * v.cos()),
        6 => (format!("|({a})|"), u.abs()),
        7 => (format!("e^-({a})^2"), (-u * u).exp()),
        8 => (format!("1/2 ln(2 + sin({a}))"), (2.0 + u.sin()).ln() / 2.0),
        _ => (format!("max({a}, {b})"), u.max(v)),
    }
}

#[test]
fn echoes_and_printed_values_read_back() {
    let mut rng = Rng::with_seed(1);
    let (formulas, wanted): (Vec<String>, Vec<f64>) = (0..200).map(|_| random_formula(&mut rng, 4)).unzip();
    let printed = run(&formulas.iter().map(|formula| format!("f(x, y) = {formula}\nf")).join("\n")).ok();
    let texts = printed.results.iter().map(|result| result["text"].as_str().unwrap().trim_start_matches("f(x, y) = "));
    let again = run(&texts.map(|text| format!("{text} at x = 0.7, y = -1.3")).join("\n")).ok();
    for ((got, wanted), formula) in numbers(&again.values()).chunks(2).zip_eq(wanted).zip(formulas) {
        assert!(
            got.iter().all(|got| (got - wanted).abs() <= 1e-10 * (1.0 + wanted.abs())),
            "{formula}: {got:?}, not {wanted}"
        );
    }
}

#[test]
fn a_sum_equals_its_terms_written_out() {
    let mut rng = Rng::with_seed(2);
    for n in [4, 5, 6, 14] {
        let mut script = format!("p = [sin(3k) for k = 1..{n}]\n");
        for _ in 0..8 {
            let reversed = format!("{} - I", n + 1);
            let mut entry = || format!("x[{}]", rng.choice(["I", "J", "1", "I - J + 1", &reversed]).unwrap());
            let (a, b, c) = (entry(), entry(), entry());
            let shapes = [format!("{a}*{b}*{c}"), format!("sin({a} + J*{b})*{c}"), format!("({a} - {b}^2)^2/I + {c}")];
            let term = |i: &str, j: &str| shapes[script.len() % 3].replace('I', i).replace('J', j);
            let row = |i: usize| (1..=i).map(|j| term(&i.to_string(), &j.to_string())).join(" + ");
            let (outer, joint) = rng.choice([("sum", " + "), ("prod", " * ")]).unwrap();
            let written = (2..=4).map(|i| format!("({})", row(i))).join(joint);
            script +=
                &format!("f(x[{n}]) = {outer}(i = 2..4, sum(j = 1..i, {}))\ng(x[{n}]) = {written}\n", term("i", "j"));
            script +=
                "f(p); g(p); grad f at p; grad g at p; hess f at p; hess g at p; 1*grad(f) at p; 1*grad(g) at p\n";
        }
        let outcome = run(&script).ok();
        for (sum, written) in outcome.of("value").into_iter().map(|result| numbers(&result["value"])).tuples() {
            let is_close = sum.iter().zip_eq(&written).all(|(a, b)| (a - b).abs() <= 1e-9 * (1.0 + b.abs()));
            assert!(is_close, "{sum:?} and {written:?} in\n{script}");
        }
    }
}

#[test]
fn a_constant_that_a_call_uses_in_place_of_a_variable_is_remarked_on() {
    let notes =
        |script: &str| run(&format!("data d = {{t: [1, 2]}}; m(x) = a x; {script}")).ok().last()["notes"].to_string();
    for script in
        ["L(a) = m(2)^2; a = 10; L'(3)", "a = 10; L(a) = m(2) + a", "a = 1; k(x) = m(x); L(a) = mean(d, k(t))"]
    {
        let wanted = "`m` uses the constant `a`, and not the parameter `a`; to pass that, define `m(x, a)`";
        assert!(notes(script).contains(wanted), "{script}");
    }
    assert!(notes("a = 1; sum(a = 1..3, m(a))").contains("not the variable `a`"));
    assert!(notes("k(w) = w t; t = 5; mean(d, k(2))").contains("not the column `t`"));
    for script in ["L(a) = m(2); L(3)", "a = 1; L(b) = m(b); L(3)", "a = 1; diff(m, a)", "a = 1; m(2) at a = 3"] {
        assert_eq!(notes(script), "null", "{script}");
    }
    let outcome = Script::new("m(x) = a x; L(a) = m(2) + a^2; a = 10; minimize L from 1").human();
    assert!(outcome.stdout.contains("uses the constant"));
    values(&[("a = 10; m(x) = a x; L(a) = m(2) + a; L(3)", &[23.0])]);
}

#[test]
fn matrices_of_fractions_have_exact_determinants_and_inverses() {
    run("check det([[10i + j^2 + i j/7 for i = 1..9] for j = 1..9]) = 0").ok();
    // Cauchy's formula, and the corner n^2 of the inverse of Hilbert's matrix.
    let cauchy = "prod(i = 1..13, prod(j = 1..i - 1, (i - j)^2/(i + j)^2)/(2i))";
    values(&[
        (&format!("det([[1/(i + j) for i = 1..13] for j = 1..13])/{cauchy}"), &[1.0]),
        ("H = [[1/(i + j - 1) for i = 1..40] for j = 1..40]; inv(H)[1, 1]", &[1600.0]),
        ("A = [[0, 1/2, 0], [0, 0, 3], [5, 1, 0]]; inv(A)*A", &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]),
        ("det([[if(i + j == 11, i, 0) for i = 1..10] for j = 1..10])", &[-3628800.0]),
        ("A = eye(101) + ones(101, 101); (det(A), 102 inv(A)[1, 1])", &[102.0, 101.0]),
    ]);
    refusals(&[("inv([[i + j/3 for i = 1..12] for j = 1..12])", "singular")]);
}

#[test]
fn a_sum_has_the_derivatives_of_its_terms() {
    values(&[
        ("f(x) = sum(i = 2..3, abs(x)^i); hess f at 0", &[2.0]),
        ("f(x[2]) = sum(i = 1..2, i abs(x[i])^2 + abs(x[i])^3 + sin(x[i])); hess f at (0, 0)", &[2.0, 0.0, 0.0, 4.0]),
        ("f(x) = sum(k = 0..1000, x^k); (f'(0), f''(0), f'''(0), diff(f, x) at 0)", &[1.0, 2.0, 6.0, 1.0]),
        ("f(x) = sum(k = 0..1000, x^k); g(x) = 1 + 2f'(x) + f''(x); g(0)", &[5.0]),
        ("f(x, y) = sum(k = 0..50000, y x^k); diff(f, x) at (0, 3)", &[3.0]),
    ]);
}

#[test]
fn a_symbol_named_like_a_column_reads_back_as_a_symbol() {
    let setup = "data d = {x: [1, 2, 3]}; data s = {x: [0, 0], y: [5, 7]}; g(u) = mean(d, u x); h(u) = sum(s, u y)";
    for (formula, wanted) in [("g(x)", 20.0), ("g(x) + h(x)", 140.0), ("g(x) + h(2)", 44.0)] {
        let outcome = run(&format!("{setup}; {formula}")).ok();
        values(&[(&format!("{setup}; ({}) at x = 10", outcome.last()["text"].as_str().unwrap()), &[wanted])]);
    }
}

#[test]
fn explain_and_latex_read_a_formula_as_the_plain_statement_does() {
    for prefix in ["explain", "latex"] {
        let [bare, bracketed] = [" x^2 + y^2", "(x^2 + y^2)"].map(|rest| run(&format!("{prefix} grad{rest}")).ok());
        assert_eq!(bare.last(), bracketed.last());
    }
}

#[test]
fn a_long_vector_has_a_jacobian_and_no_gradient() {
    let r = "r(x[1000]) = sum(i = 1..1000, (x[i] - x)^2)";
    refusals(&[(&format!("{r}; grad r"), "a vector of 1000")]);
    run(&format!("{r}; jacobian(r)")).ok();
    values(&[(
        "r(x[40]) = [x[i]^2 x[i + 1] for i = 1..39]; J = jacobian(r) at 1..40; (J[3, 3], J[3, 4], J[4, 3], J[39, 40])",
        &[24.0, 9.0, 0.0, 1521.0],
    )]);
}

#[test]
fn eigenvalues_of_fractions_are_the_roots_of_the_characteristic_polynomial() {
    values(&[
        // The companion matrices of (x - 1)^3 and (x - 1)^2 (x - 2)^2.
        ("eigenvalues([[0, 1, 0], [0, 0, 1], [1, -3, 3]])", &[1.0, 1.0, 1.0]),
        ("eigenvalues([[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [-4, 12, -13, 6]])", &[1.0, 1.0, 2.0, 2.0]),
        ("eigenvalues([[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 0]])", &[0.0, 0.0, 1.0]),
        // x^3 - 3x - 1 has the roots 2 cos(k pi/9) for k = 7, 5, 1.
        (
            "eigenvalues([[0, 1, 0], [0, 0, 1], [1, 3, 0]])",
            &[7.0, 5.0, 1.0].map(|k| 2.0 * (k * std::f64::consts::PI / 9.0).cos()),
        ),
    ]);
    let second_difference = run("eigenvalues([[2, -1, 0], [-1, 2, -1], [0, -1, 2]])").ok();
    assert_eq!(second_difference.last()["text"], serde_json::json!(["2 - sqrt(2)", "2", "sqrt(2) + 2"]));
    refusals(&[("eigenvalues([[0, 1, 0], [0, 0, 1], [1, 0, 0]])", "complex")]);
}

#[test]
fn a_determinant_that_is_all_rounding_is_refused() {
    refusals(&[
        ("det([[1/(i + j - 1) for j = 1..61] for i = 1..61])", "no correct digit"),
        ("det([[(i + j)/7 for j = 1..70] for i = 1..70]*sqrt(2))", "no correct digit"),
    ]);
    // The second difference of order n has the determinant n + 1.
    values(&[
        ("det([[2(i = j) - (|i - j| = 1) for j = 1..70] for i = 1..70])", &[71.0]),
        ("det(ones(70, 70))", &[0.0]),
    ]);
}

#[test]
fn every_statement_tells_of_rows_that_it_leaves_out() {
    for statement in [
        "print \"{mean(d, y)}\"",
        "assert mean(d, y) > 0",
        "latex mean(d, y*w)",
        "explain diff(mean(d, (w*x - y)^2), w)",
        "compare gd on mean(d, (w*x - y)^2) from 0 steps 2",
        "sweep gd(lr = [0.1, 0.2]) on mean(d, (w*x - y)^2) from 0 steps 2",
        "plot mean(d, (w*x - y)^2) to \"loss.svg\"",
        "minimize mean(d, (w*x - y)^2) from 0",
        "check mean(d, y) = 4",
    ] {
        let script = format!("data d = \"d.csv\"\n{statement}\n1");
        let outcome = Script::new(&script).file("d.csv", "x,y\n1,2\n2,\n3,6\n").run().ok();
        let [_, result, next] = &outcome.results[..] else { panic!("{}", outcome.stdout) };
        assert!(result["notes"].to_string().contains("left out 1 of the 3 rows"), "{statement}: {result}");
        assert!(next["notes"].is_null());
    }
}

#[test]
fn notation_from_books() {
    values(&[
        ("\\sqrt[3]{-8}", &[-2.0]),
        ("log_3(81)", &[4.0]),
        ("v = [3, -4]; ||v||_2^2 + ‖v‖₁ + ||v||_∞", &[36.0]),
        // Goldstein and Price's function, as they print it, has the minimum 3 at (0, -1).
        (
            "f(x, y) = [1 + (x + y + 1)^2 (19 - 14x + 3x^2 - 14y + 6xy + 3y^2)][30 + (2x - 3y)^2 (18 - 32x + 12x^2 + 48y - 36xy + 27y^2)]\nf(0, -1)",
            &[3.0],
        ),
        ("minimize (x - 3)^2 from 0 subject to x <= 1\nhere", &[1.0]),
        ("maximize -(x - 3)^2 from 5 s.t. x >= 4\nhere", &[4.0]),
    ]);
    assert!(run("f(x, y) = x^2 y\nf_xy").ok().last()["notes"].to_string().contains("`diff(f, x, y)`"));
}

#[test]
fn a_bracketed_exponent_on_a_function_counts_derivatives() {
    values(&[
        ("f(x) = e^(2x); [f^(4)(0), f⁽⁴⁾(0), f^{(2)}(0), f^(10)(0)]", &[16.0, 16.0, 4.0, 1024.0]),
        ("f(x) = x^3; [f^2(2), f²(2), f^{2}(2), f^(1/3)(2)]", &[64.0, 64.0, 64.0, 2.0]),
        ("f(x) = x^3; n = 1; [f^(n + 1)(2), sum(k = 0..3, f^(k)(1))]", &[12.0, 16.0]),
    ]);
    refusals(&[("f(x) = x^3; f^(n)(x)", "`n` has no value")]);
}

#[test]
fn a_name_that_was_substituted_away_is_no_variable() {
    refusals(&[
        ("u = x^2 + 1; y = u^3; check diff(y, u) = 0", "computed with the value of `u`"),
        ("z = w x + b; r = z - y; L = r^2; diff(L, z)", "`L(z) = ...`"),
    ]);
    values(&[("u = x^2 + 1; y = u^3; diff(y, x) at 1", &[24.0]), ("u = x^2; y(u) = u^3; diff(y, u) at 2", &[12.0])]);
    assert!(run("x = 3; y = x^2; diff(y, x)").ok().last()["notes"][0].as_str().unwrap().contains("value of `x`"));
    run("x = [a, b]; check grad(x' x, x) = 2x").ok();
}

#[test]
fn bounds_may_be_intervals_and_give_a_start() {
    values(&[
        ("minimize (x - 5)^2 + y^2 where x in [1, 3], y ∈ (1, 2); here", &[3.0, 1.0]),
        ("g(w[2]) = norm(w)^2; minimize g from (5, 5) where w = [1, 2]; here", &[1.0, 2.0]),
    ]);
}

#[test]
fn subscripts_identities_and_intervals_mean_what_books_mean() {
    values(&[
        ("x = [1, 2, 3]; sum(i = 1..3, x_i^2 + x_{i} + xᵢ)", &[26.0]),
        ("A = [[1, 2], [3, 4]]; [sum(j = 1..2, A_ij) for i = 1..2]", &[3.0, 7.0]),
        ("f(x[2]) = x_1^2 + 3x_2; grad f at (5, 0)", &[10.0, 3.0]),
        ("diff(k_x*x, x) at k_x = 7", &[7.0]),
        ("A = [[2, 1], [1, 2]]; solve(det(A - λI) = 0, λ)", &[1.0, 3.0]),
        ("diff(Ce^(2x), x) at C = 3, x = 0", &[6.0]),
        ("n = 2; Nu = Re^0.5 + Re^n; Nu at Re = 9", &[84.0]),
        ("f(w, b) = (w - 1)^2 + (b - 2)^2; g = grad f; [solve(g = 0)[1], solve(grad f = 0)[1]]", &[1.0, 2.0, 1.0, 2.0]),
        ("f(x, y) = x^3 + y^2; H = hess f; det(H) at 1", &[12.0]),
        ("f(x) = if(x in [0, 1], 1, 0) + if(x in (0, 1), 2, 0); [f(0.5), f(1), f(2)]", &[3.0, 1.0, 0.0]),
        ("sum(i in [1, 3], i)", &[4.0]),
        ("u = [1, 2]; 2·u*u + 3×u", &[5.0, 14.0]),
        ("f(w, b) = w^2 + 3b^2; g = grad f; g at (1, 2)", &[2.0, 12.0]),
    ]);
    assert_eq!(run("check sum(i = 1..n, x_i^2) = sum(i = 1..n, x_i)^2/n").status, 1);
    assert!(run("v = [3, 4]; v/|v|").ok().last()["notes"][0].as_str().unwrap().contains("`||v||`"));
}

#[test]
fn notation_with_two_readings_is_refused() {
    refusals(&[
        ("u = [1, 2]; u·u", "dot(u, v)"),
        ("[1 -2]", "one entry or two"),
        ("f(t) = v0t", "`v0*t`"),
        ("taylor(exp(x), x, 3)", "taylor(exp(x), x, 0, 3)"),
        ("norm([[1, 2], [3, 4]], 1)", "no p-norm"),
        ("data d = {y: [2, 4, 7]}; mean(d, (y - mean(y))^2)", "mean(d, y)"),
        ("data d = {y: [1, 2, 3]}; length(d[y in [1, 3]])", "for a set"),
        ("data d = {y: [1, 2, 3]}; length(d[y = 1 or 2])", "no condition"),
        ("data d = {y: [1, 2, 3]}; length(d[y > 2024-01-03])", "a date"),
    ]);
}

#[test]
fn every_derivative_in_a_formula_is_resolved_at_its_point() {
    let many = (1..=80).map(|k| format!("diff(sqrt(x + {k}), x)")).collect::<Vec<_>>().join(" + ");
    refusals(&[
        (&format!("{many} + diff(ln x, x) at -1/2"), "ln"),
        ("if(x < 0, diff(ln x, x), 0) at -1", "ln"),
        ("f(x) = ln x; sum(k = 1..1000, f'(k - 1.5))", "ln"),
        ("f(x) = ln x; g(t) = 2 f'(t); h(s) = g(s - 3); h(1)", "ln"),
    ]);
    values(&[
        ("if(x > 0, diff(ln x, x), 7) at -1", &[7.0]),
        ("f(x) = cos(sqrt(x)); g(x) = 4 f'(x); [g(0), g'(0)]", &[-2.0, 1.0 / 3.0]),
        ("f(x, y) = (x^2 + y^2)^(3/2) + x^2 + y^2; det(hess f) at (0, 0)", &[4.0]),
        ("1 + diff(diff(cos(sqrt(x)), x), x) at 0", &[13.0 / 12.0]),
    ]);
}

#[test]
fn the_newest_function_follows_whatever_changes_after_it() {
    let constants = "a = 2\nf(x) = a*x\nf(1)\nfor a in [5, 6]\nf(1)\nend\nf(1) at a = 7\na = 3\nf(1)";
    near(&run(constants).ok().values(), &[2.0, 5.0, 6.0, 7.0, 3.0], 0.0);
    let running = "use gd(lr = 0.25)\nstart u^2 at 8\nf(x) = x*here.u\nf(1)\nstep\nf(1)";
    near(&run(running).ok().values(), &[8.0, 4.0], 0.0);
    let fitted =
        "data d = {t: [1, 2, 3], y: [2, 4, 6]}\nfit y = k*t on d\nf(x) = x*fit.k\nf(1)\nfit t = k*y on d\nf(1)";
    near(&run(fitted).ok().values(), &[2.0, 0.5], 1e-12);
}

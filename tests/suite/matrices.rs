//! Matrix notation against the same formulas written out, and layers against plain arithmetic.

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Script, near, numbers, refusals, run, values};

const DECLARED: &str = "matrix A[m, n], P[n, n], Q[n, n]; symmetric S[n, n]; vector x[n], u[n], b[m]\n";
const ENTRIES: &str = "m = 2; n = 3; c = 0.7; A = [[0.3, -0.8, 0.5], [0.9, 0.2, -0.4]]; x = [0.4, -0.7, 0.2]\n\
    P = [[2.1, 0.3, -0.5], [0.1, 1.7, 0.6], [-0.4, 0.2, 2.4]]; Q = [[1.9, -0.6, 0.2], [0.5, 2.2, 0.1], [0.3, -0.7, 1.6]]\n\
    S = [[2, 0.5, 0.1], [0.5, 3, -0.2], [0.1, -0.2, 1]]; u = [-0.3, 0.6, 0.9]; b = [0.8, -0.1]\n";

fn last(script: &str) -> Value {
    println!("{script}");
    run(&format!("{DECLARED}{script}")).last().clone()
}

#[test]
fn derivatives_read_as_in_a_book() {
    let cases = [
        ("grad(norm(A*x - b)^2, x)", "2*A'*(A*x - b)"),
        ("grad(x'*P*x, x)", "(P + P')*x"),
        ("hess(x'*S*x/2, x)", "S"),
        ("grad(x'*P'*x + c*x'*P*x, x)", "(c + 1)*(P + P')*x"),
        ("grad(ln(det(P)), P)", "inv(P)'"),
        ("grad(trace(S*P), S)", "(P + P')/2"),
        ("grad(sum(i = 1..m, (A[i, :]*x - b[i])^2), x)", "2*A'*(A*x - b)"),
        ("grad(sum(i = 1..m, b[i]*dot(x, A[i, :])), x)", "A'*b"),
        ("diff(inv(c*P), c)", "-inv(P)/c^2"),
        ("grad(sum(i = 1..m, (sum(j = 1..n, A[i, j]*x[j]) - b[i])^2), A)", "2*(A*x - b)*x'"),
    ];
    cases.into_iter().for_each(|(script, text)| assert_eq!(last(script)["text"], text));
    assert_eq!(last("latex grad(b'*A*x, x)")["text"], "{A}^{\\top} b");
    assert_eq!(last("solve(P*Q*S = A'*A, Q)")["text"], json!(["inv(P)*A'*A*inv(S)"]));
}

/// A formula of a kind, `s` for a scalar, `v` for a vector of n or `M` for a square matrix, that is smooth everywhere.
fn formula(random: &mut Rng, kind: char, depth: usize) -> String {
    let forms: &[&str] = match (kind, depth) {
        ('s', 0) => &["c", "(u'*x)", "trace(P)", "(b'*A*x)"],
        ('v', 0) => &["x", "x", "u", "(P*x)"],
        (_, 0) => &["P", "P", "Q", "S", "(A'*A)"],
        ('s', _) => &[
            "($v'*$v)",
            "trace($M)",
            "norm($v - 7)",
            "sum($M)",
            "logsumexp($v)",
            "det($M)",
            "($s*$s)",
            "sin($s)",
            "norm($M)^2",
        ],
        ('v', _) => &[
            "($M*$v)",
            "($v - $v)",
            "($v.*$v)",
            "tanh($v)",
            "softmax($v)",
            "($s*$v)",
            "diag($M)",
            "(A'*sigmoid(A*$v))",
            "($v./(2 + $v.^2))",
        ],
        _ => &[
            "($M*$M)",
            "($M + $M)",
            "($M)'",
            "($v*$v')",
            "diag($v)",
            "inv($M/99 + Q)",
            "($M.*$M)",
            "cos($M)",
            "($s*$M)",
        ],
    };
    let mut pieces = forms[random.usize(..forms.len())].split('$');
    let first = pieces.next().unwrap().to_string();
    pieces.fold(first, |text, piece| text + &formula(random, piece.chars().next().unwrap(), depth - 1) + &piece[1..])
}

#[test]
fn random_derivatives_match_those_of_the_entries() {
    let mut random = Rng::with_seed(std::env::var("GRADUS_SEED").map_or(16, |seed| seed.parse().unwrap()));
    for case in 0..120 {
        let (operator, variable, head) =
            [("grad", "x", "x[3]"), ("grad", "P", "P[3, 3]"), ("hess", "x", "x[3]"), ("grad", "c", "c")][case % 4];
        let f = format!("{} + c*x'*P*x", formula(&mut random, 's', 2 + case % 3 / 2));
        let derived = last(&format!("{operator}({f}, {variable})"));
        let Some(text) = derived["text"].as_str() else {
            assert!(
                operator == "hess" && derived["message"].as_str().unwrap().contains("without indexes"),
                "{derived}"
            );
            continue;
        };
        let outcome = run(&format!("{ENTRIES}f({head}) = {f}\n{text}\n{operator} f at {variable}"));
        // The derivative of a determinant is written with an inverse, which a product of two vectors lacks.
        if outcome.status == 2 && f.contains("det(") && outcome.error().contains("singular") {
            continue;
        }
        let found = outcome.ok().values();
        let [ours, truth] = [&found[0], &found[1]].map(numbers);
        let size = truth.iter().fold(1.0_f64, |most, entry| most.max(entry.abs()));
        assert!(
            ours.len() == truth.len() && ours.iter().zip(&truth).all(|(a, b)| (a - b).abs() < 1e-9 * size),
            "{text}: {found}"
        );
    }
}

#[test]
fn identities_are_proved_and_slips_named() {
    let proved = [
        "inv(P + A'*A) = inv(P) - inv(P)*A'*inv(eye(m) + A*inv(P)*A')*A*inv(P)",
        "det(P + u*x') = det(P)*(1 + x'*inv(P)*u)",
        "det(c*P') = c^n*det(P)",
        "norm(A)^2 = trace(A*A')",
        "diag(u)*P*x = u.*(P*x)",
        "x'*P*x = trace(P*x*x')",
        "grad(x'*P*x, x) = 2P*x given P' = P",
        "A*x - b = 0*b + A*x - b",
    ];
    proved.into_iter().for_each(|claim| assert_eq!(last(&format!("check {claim}"))["steps"][0]["verdict"], "proved"));
    let slips = [
        ("grad(u'*P*x, x) = P*u", "transpose"),
        ("inv(P*Q) = inv(P)*inv(Q)", "order"),
        ("(P + Q)^2 = P^2 + 2P*Q + Q^2", "commute"),
        ("grad(x'*P*x, x) = 2P*x", "symmetric"),
        ("grad(norm(x)^2, x) = x", "factor of 2"),
        ("grad(b'*A*x, A) = x*b'", "transpose"),
    ];
    for (claim, word) in slips {
        let step = &last(&format!("check {claim}"))["steps"][0];
        assert!(step["verdict"] == "differs" && step["hint"].as_str().unwrap().contains(word), "{step}");
    }
    // The first holds for 2 by 2 matrices, by the theorem of Cayley and Hamilton.
    for claim in [
        "P^2 = trace(P)*P - det(P)*I",
        "x'*S*x >= 0",
        "A*inv(A'*A)*A' = I",
        "A'*inv(A*A')*A = I",
        "sum(x)^2 <= 50 x'*x",
        "trace(P)^2 <= 2trace(P'*P)",
        "trace(P) <= 2norm(P)",
        "sum(x.*u) = sum(x)*sum(u)",
        "trace(P*Q*S) = trace(Q*P*S)",
    ] {
        assert_eq!(last(&format!("check {claim}"))["steps"][0]["verdict"], "differs");
    }
}

#[test]
fn shapes_come_from_the_notation_or_are_refused() {
    let cases = [
        ("grad(norm(X w - Y)^2, w)", "2*X'*(X*w - Y)"),
        ("grad(1^T w, w)", "ones(n)"),
        ("matrix S[n, n]\ngrad(trace(A*S), S)", "A'"),
        ("vector x[n]\nf(x) = sum(x.^2)\ngrad f", "2*x"),
        ("matrix X[n, n], A[n, n]\nsolve(grad(ln(det(X)) - trace(A*X), X) = 0, X) + 0", "inv(A)"),
    ];
    cases.into_iter().for_each(|(script, text)| assert_eq!(run(script).ok().last()["text"], text));
    let shown = Script::new("grad(||X w - y||^2 + λ ||w||^2, w)").human().ok().stdout;
    assert!(shown.contains("matrix X[m, n]; vector w[n]; vector y[m]"), "{shown}");
    refusals(&[
        ("matrix A[m, n]; vector b[m]\nA*b", "n and m"),
        ("matrix A[m, n]\ninv(A)", "square"),
        ("matrix A[m, n]\nA^2", "square"),
        ("matrix A[m, n]\neigenvalues(A)", "needs numbers"),
        ("matrix A[m, n]\nhess(norm(A), A)", "by a vector"),
        ("matrix A[m, n]; vector x[n], b[m]\nsolve(A*x = b, x)", "no inverse"),
        ("vector x[n]\nminimize x'*x from 1", "needs numbers"),
        ("grad(ln|X| - trace(S X), X)", "`det(X)`"),
        ("matrix A[n, n]\ncheck trace(I) = trace(A*inv(A))", "`eye(n)`"),
        ("vector x", "size"),
        ("symmetric S[m, n]", "cannot be declared"),
        ("x*y' + y", "prime"),
        ("f(W[2, 3]) = norm(W)\nstart f at W = ones(3, 2)", "3 by 2"),
    ]);
}

#[test]
fn explain_carries_named_errors_back() {
    let steps = last("explain grad(norm(P*tanh(Q*x) - u)^2/2, Q)")["steps"].clone();
    let texts = steps.as_array().unwrap().iter().map(|step| step["text"].as_str().unwrap()).collect_vec();
    assert_eq!(texts[..3], ["Q*x", "tanh(z1)", "P*a1 - u"]);
    assert!(texts.contains(&"P'*delta_u1") && texts.contains(&"delta_z1*x'"), "{texts:?}");
}

#[test]
fn functions_of_numbers_match_hand_calculations() {
    values(&[
        ("softmax([0, ln(3)])", &[0.25, 0.75]),
        ("logsumexp([-2000.5, -2000.5]) + 2000.5", &[std::f64::consts::LN_2]),
        ("f(z[2]) = -ln(softmax(z)[1])\ngrad f at randn(2) + [0, 5000]", &[-1.0, 1.0]),
        ("cholesky([[4, 2], [2, 3]])", &[2.0, 0.0, 1.0, std::f64::consts::SQRT_2]),
        ("rank([[1/(i + j) for j = 1..20] for i = 1..20])", &[20.0]),
        ("rank(outer(randn(9), randn(7, 1)))", &[1.0]),
        ("cond([[1, 1], [1, 1 + 1e-20]])", &[4e20]),
        ("eigenvectors([[1, 3], [0, 5]])", &[1.0, 0.6, 0.0, 0.8]),
        ("reshape(1..40, 5, 8)[:, 2]", &[2.0, 10.0, 18.0, 26.0, 34.0]),
        ("data d = {x: [5, 6, 7]}\n[[1, x] for d[x > 5]]", &[1.0, 6.0, 1.0, 7.0]),
        ("f(x[n]) = sum(i = 2..n, x[i]*x[i - 1])\nn = 3\nf(1, 2, 3)", &[8.0]),
        ("f(x[n]) = x'*x/n\nf([1, 2, 4])", &[7.0]),
        ("vector v[n]\ng = grad(v'*v, v)\ng at v = [1, 2]", &[2.0, 4.0]),
        ("f(W[6, 7]) = sum(W.^2)/2\n(grad f at reshape(1..42, 6, 7))[2, 3]", &[10.0]),
        ("f(W[2, 2]) = norm(W - [[1, 2], [3, 4]])^2\nminimize f where W[2, 1] <= 0\nhere.W[:, 1]", &[1.0, 0.0]),
    ]);
    refusals(&[
        ("cholesky([[1, 2], [2, 1]])", "positive definite"),
        ("eigenvectors([[1, 1], [0, 1]])", "no basis"),
        ("reshape(1..5, 2, 3)", "6 entries"),
    ]);
}

/// Inside a square root, the same mean is not run as layers.
#[test]
fn layers_agree_with_the_plain_tape() {
    let models = [
        ("W[7, 8], b[7], V[3, 7]", 84, "-ln(softmax(V*tanh(W*[x1..x8] + b))[y])"),
        ("W[33, 3], c", 100, "-ln(softmax(c*W*[x1..x3])[y])"),
        ("W[8, 8]", 64, "norm(W'*sigmoid(W*[x1..x8]) - [x1..x8])^2"),
        ("w[72]", 72, "sum(i = 1..9, sin(sum(j = 1..8, w[8i - 8 + j]*x1^j/j^2)))^2"),
    ];
    let columns = (1..=8).map(|k| format!("x{k}: 2rand(300, {k}) - 1")).join(", ");
    for (head, count, term) in models {
        let steps = |f: &str| format!("use gd(lr = 0.1, batch = 70)\nstart {f} at p\nstep 6\nhere");
        let found = run(&format!(
            "data d = {{{columns}, y: 1 + floor(3rand(300))}}\np = randn({count})/3\n\
             f({head}) = mean(d, {term})\ng({head}) = sqrt(mean(d, {term})^2 + 1e-40)\n\
             grad f at p\ngrad g at p\n(hess f at p)*p\n(hess g at p)*p\n{}\n{}",
            steps("f"),
            steps("g")
        ));
        for (layered, plain) in found.ok().of("value").into_iter().map(|value| numbers(&value["value"])).tuples() {
            assert!(layered.iter().zip(&plain).all(|(a, b)| (a - b).abs() < 1e-10), "{term}: {layered:?} {plain:?}");
        }
    }
}

#[test]
fn a_class_out_of_range_is_named() {
    let script = "data d = {x: [1, 2], y: [0, 1]}\nf(W[20, 4]) = mean(d, -ln(softmax(W*[x, x^2, x^3, 1/x])[y]))\nstart f at zeros(80)";
    assert!(run(script).error().contains("out of range"));
    near(&run(&script.replace("[0, 1]", "[2, 1]")).ok().last()["f"], &[20.0_f64.ln()], 1e-14);
}

#[test]
fn an_identity_keeps_its_domain() {
    let halved = "check ln(det(P)^2) = 2ln(det(P))";
    assert_eq!(last(halved)["notes"], json!(["provided `det(P) > 0`"]));
    assert_eq!(last(&format!("{halved} given det(P) < 0"))["steps"][0]["verdict"], "undecided");
}

#[test]
fn the_likeliest_covariance_is_that_of_the_sample() {
    let estimate = last("symmetric C[n, n]\nsolve(grad(ln(det(S)) + trace(inv(S)*C), S) = 0, S)");
    assert_eq!(estimate["text"], json!(["C"]));
}

#[test]
fn what_would_overflow_is_exported_in_logarithms_or_refused() {
    let export = "f(M[n, n], w[n]) = sum(ln(1 + exp(w))) + ln(det(M))\nexport f to \"f.py\"";
    let code = run(export).ok().file("f.py");
    assert!(code.contains("logaddexp") && code.contains("slogdet") && !code.contains("linalg.det"), "{code}");
    assert!(run("det(0.1*eye(400))").error().contains("about 1e-400"));
}

//! Notation as books print it: read as the book means it, or refused.

use crate::support::{Script, near, refusals, run, values};

#[test]
fn formulas_from_books_are_echoed_as_they_are_meant() {
    let cases = [
        ("K(v) = ½mv²", "(1/2)*m*v^2"),
        ("u(t) = Ae^(-γt) cos ωt", "A*e^(-gamma*t)*cos(omega*t)"),
        ("w(x, t) = A sin(kx - ωt)", "A*sin(k*x - omega*t)"),
        ("W(v) = mc²/√(1 - v²/c²)", "m*c^2/sqrt(1 - v^2/c^2)"),
        ("P(V, T) = RT/(V - b) - a/V²", "R*T/(V - b) - a/V^2"),
        ("F(m, T) = a*(T - Tc)m² + cm⁴", "a*(T - Tc)*m^2 + c*m^4"),
        ("J(V) = Is*(exp(V/(n*Vt)) - 1)", "Is*(exp(V/(n*Vt)) - 1)"),
        ("Nu(Re, Pr) = 0.023 Re^0.8 Pr^0.4", "0.023*Re^0.8*Pr^0.4"),
        ("rate(T) = A exp(-Ea/(RT)) + a", "A*exp(-Ea/(R*T)) + a"),
        ("G(T) = ΔH - TΔS", "Delta_H - T*Delta_S"),
        ("peak(x) = a*exp(-(x - xc)^2/w) + c", "a*exp(-(x - xc)^2/w) + c"),
        ("profit(Q) = (a - bQ)Q - cQ", "(a - b*Q)*Q - c*Q"),
        ("Y(K, L) = AK^0.3 L^0.7", "A*K^0.3*L^0.7"),
        ("PV(r) = C/(1 + r)^T", "C/(1 + r)^T"),
        ("U(x, y, λ) = xy + λ(M - px x - py y)", "x*y + lambda*(M - px*x - py*y)"),
        ("loss(w, b) = (wx + b - y)²", "(w*x + b - y)^2"),
        ("ll(λ) = n ln λ - nλx̄", "n*ln(lambda) - n*lambda*x̄"),
        ("conic(x, y) = ax^2 + bxy + cy^2", "a*x^2 + b*x*y + c*y^2"),
        ("y(x) = C_1e^x + C_2e^{-2x}", "C_1*e^x + C_2*e^(-2*x)"),
        ("sq(x) = x^2 + 2xh + h^2", "x^2 + 2*x*h + h^2"),
        ("words(x, m, a, s, r, t) = mass + rate + xmax + dx + tax", "mass + rate + xmax + dx + tax"),
    ];
    let outcome = run(&cases.map(|(typed, _)| typed).join("\nreset\n")).ok();
    let echoes = outcome
        .of("definition")
        .into_iter()
        .map(|result| result["text"].as_str().unwrap().split_once(" = ").unwrap().1);
    assert_eq!(echoes.collect::<Vec<_>>(), cases.map(|(_, meant)| meant));
}

#[test]
fn letters_that_fit_both_habits_are_refused() {
    refusals(&[
        ("U(h) = mgh", "`m*g*h`"),
        ("C(r) = 2pir", "`pi r`"),
        ("f(x) = lg x", "`lg` is not a function"),
        ("f(x) = 1/√2π x", "two ways"),
        ("diff(exp(-kt), k)", "`k*t`"),
        ("area(r) = 2πr² + 2πrh", "`r*h`"),
        ("f(x, y) = (x - cx)^2 + y", "`c_x`"),
        ("diff(Vm*m/(Km + m), m)", "`K_m`"),
        ("f(x, y) = 2*xy", "`x*y`"),
        ("Cp(T) = a + bT + cT² + dT³", "`d*T`"),
        ("n(T) = exp(-E/(k_BT))", "`k_B*T`"),
        ("f(x1) = w1x1", "`w1*x1`"),
        ("w_1x_1", "`w_1*x_1`"),
        ("R0[1 + α T]", "`R0*(1 + alpha*T)`"),
        ("V/(Km + [S])", "concentration"),
        ("k[A]^2", "concentration"),
        ("\\sum_i x_i", "sum(i = 1..n"),
    ]);
}

#[test]
fn the_output_says_how_letters_were_read() {
    for (script, note) in [
        ("ax^2 + bx + c", "`ax` as `a*x`; `bx` as `b*x`"),
        ("diff(t + tp, t)", "`tp` as one name"),
        ("data d = {t: 0..3, y: 5exp(-t/2)}; fit y = a*exp(-kt) on d", "`kt` as `k*t`"),
        ("f(x) = norm(x)^2; grad f", "`f(x[2]) = ...`"),
    ] {
        assert!(Script::new(script).human().ok().stdout.contains(note), "{script}");
    }
}

#[test]
fn a_later_definition_of_a_split_name_counts() {
    values(&[
        ("k = 7; f(x) = kx^2; kx = 2; f(3)", &[4.0]),
        ("k = 7; f(x) = kx^2; g(x) = 2f(x); for kx in [2]; a = g(3); end; [a, g(3)]", &[8.0, 126.0]),
        ("f(x, y) = kx*x^2 + ky*y^2; kx = 2; ky = 3; f(1, 1)", &[5.0]),
        // A loop reads its statements anew when their names change meaning.
        ("k = 7; x = 3; s = 0; for i in 1..2; s = s + kx + 0x; kx = 100; end; s", &[121.0]),
    ]);
}

#[test]
fn an_unknown_word_opens_no_statement() {
    for statement in
        ["tangent f at (2, 1)", "divergence f", "lap f", "find_min x^2", "linearize -f", "time critical [f]"]
    {
        assert!(run(&format!("f(x, y) = x y\n{statement}")).error().contains("not a command"), "{statement}");
    }
    values(&[("beta x + xy x at x = 1, y = 2, beta = 3", &[5.0]), ("mass - 1 at 3", &[2.0])]);
}

#[test]
fn matrix_notation_is_no_arithmetic_on_numbers() {
    for claim in
        ["transpose(A*B) = transpose(A)*transpose(B)", "grad(transpose(x)*A*x, x) = 2*A*x", "diff(trace(A*X), X) = A"]
    {
        assert_eq!(run(&format!("check {claim}")).status, 1, "{claim}");
    }
    refusals(&[
        ("diff(x^T, x)", "`^(T)`"),
        ("diff(sum(x^2), x)", "size of `x`"),
        ("check hess(x^2 + 3x y + y^2) > 0", "≻ 0"),
        ("H = [[1, 2], [2, 1]]; assert 0 <= H", "`min(H) >= 0`"),
        ("e^[[1, 2], [3, 4]]", "`.^`"),
    ]);
    values(&[
        ("A = [[2, 1], [1, 3]]; A^3", &[15.0, 20.0, 20.0, 35.0]),
        ("A = [[2, 1], [1, 3]]; 25A^-2 + A^0", &[11.0, -5.0, -5.0, 6.0]),
        ("([[1, 1], [1, 0]]^70)[1, 2]", &[190392490709135.0]),
        ("A = [[2, 1], [1, 3]]; A.^2 + A.*A + 6./A", &[11.0, 8.0, 8.0, 20.0]),
        ("A = [[2, -1], [-1, 3]]; if(A > 0, A, 0)", &[2.0, 0.0, 0.0, 3.0]),
        ("diff(x^(T), x) at x = 2, T = 3", &[12.0]),
    ]);
    let power = run("diff(b^T, T)").ok();
    run(power.last()["text"].as_str().unwrap()).ok();
}

#[test]
fn an_equation_is_differentiated_on_both_sides() {
    let text = run("diff(x^2 + y^3 = r^2 x, x)").ok().last()["text"].as_str().unwrap().to_string();
    let (left, right) = text.split_once(" == ").unwrap();
    run(&format!("function y\ncheck ({left}) - ({right}) = 2x + 3y^2 y' - r^2")).ok();
    refusals(&[("diff(x^2 + y^2 = 25, t)", "`function x(t)`"), ("grad(x^2 + y^2 = 25)", "not an equation")]);
}

#[test]
fn a_function_of_the_users_may_be_a_factor() {
    run("function y\ncheck diff(y^3, x) = 3y^2 y' = 3y y y'\ncheck diff(xy, x) = y + xy'").ok();
    run("function u, v\ncheck diff(uv, x) = u'v + uv'").ok();
}

#[test]
fn data_has_no_derivative_and_a_sum_keeps_the_domain_of_one() {
    refusals(&[
        ("data d = {t: 0..3, y: 2^t}; fit diff(y, t) = a*y on d", "differential equation"),
        ("data d = {t: 0..3, y: 2^t}; mean(d, diff(y, t))", "no derivative"),
        ("sum(i = 1..3, diff(ln(x - i), x)) at x = 2.5", "ln(-0.5)"),
        ("data d = {t: 0..3}; mean(d, t diff(ln(x), x)) at x = -1", "ln(-1)"),
    ]);
    values(&[("sum(i = 1..2, diff(ln(x - i), x)) at x = 3", &[1.5])]);
}

#[test]
fn a_hint_offers_the_same_function_or_a_vector() {
    for name in ["rang", "erfi", "sinc", "expm", "logit", "dsolve"] {
        assert!(run(&format!("{name}(x) + x")).error().contains("define it first"), "{name}");
    }
    refusals(&[
        ("sigmod(1)", "`sigmoid`"),
        ("Sqrt(1)", "`sqrt`"),
        ("A = eye(3); f(x) = x'*A*x", "`f(x[3]) = ...`"),
        ("f(c, x) = c x[1] + x[4]", "`f(c, x[4]) = ...`"),
        ("f(x) = norm(x)^2; minimize f from (1, 2)", "`f(x[2]) = ...`"),
    ]);
}

#[test]
fn an_option_means_what_it_does_in_the_frameworks_or_is_refused() {
    refusals(&[
        ("use rmsprop(alpha = 0.99)", "decay of the squares"),
        ("optimizer mine = rmsprop_inside(lr = 1)\nuse mine(momentum = 0.9)", "no velocity"),
        ("sweep adadelta(momentum = [0.5, 0.9]) on x^2 from 1", "no velocity"),
    ]);
    // v = 2, then 0.5*2 + 1.6.
    near(
        &run("use momentum_torch(learning_rate = 0.1, momentum = 0.5); start x^2 at 1; step 2").ok().last()["x"],
        &[0.54],
        1e-15,
    );
    let rule = Script::new("use cg(formula = fletcher_reeves, search = exact)").human().ok().stdout;
    assert!(
        rule.contains("beta = dot(g, g)/") && rule.contains("exact line search") && !rule.contains("max(0"),
        "{rule}"
    );
}

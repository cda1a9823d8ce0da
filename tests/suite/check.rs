//! `check`: verdicts, conditions, counterexamples and hints.

mod induction;
mod slips;

use serde_json::{Value, json};

use crate::support::{Script, run};

/// The links of one `check` after a setup.
fn steps(setup: &str, claim: &str) -> Vec<Value> {
    let outcome = run(&format!("{setup}\ncheck {claim}"));
    outcome.last()["steps"].as_array().unwrap_or_else(|| panic!("{claim}: {}", outcome.last())).clone()
}

fn step(claim: &str) -> Value {
    steps("function g", claim).remove(0)
}

fn assert_all(verdict: &str, setup: &str, claims: &[&str]) {
    let outcome = run(&claims.iter().fold(setup.to_string(), |script, claim| format!("{script}\ncheck {claim}")));
    assert_eq!(outcome.of("check").len(), claims.len(), "{}", outcome.last());
    for (claim, result) in claims.iter().zip(outcome.of("check")) {
        assert_eq!(result["steps"][0]["verdict"], verdict, "{claim}");
    }
    assert_eq!(outcome.status, i32::from(!["proved", "agrees"].contains(&verdict)));
}

#[test]
fn trigonometric_identities_are_proved() {
    assert_all(
        "proved",
        "",
        &[
            "sin(x)^2 + cos(x)^2 = 1",
            "sin(3x) = 3 sin(x) - 4 sin(x)^3",
            "tan(x/2) = sin(x)/(1 + cos(x))",
            "tan(x + y) = (tan(x) + tan(y))/(1 - tan(x) tan(y))",
            "sin(x) + sin(y) = 2 sin((x + y)/2) cos((x - y)/2)",
            "sqrt(1 - cos(x)) = sqrt(2) abs(sin(x/2))",
            "sqrt(1 + sin(x)) = abs(sin(x/2) + cos(x/2))",
            "sqrt(1 - cos(x)^2) = sin(x) given 0 < x < pi",
            "sqrt((1 + cos(x))/2) = cos(x/2) given -pi <= x <= pi",
            "asin(sin(x)) = x given -pi/2 <= x <= pi/2",
            "acos(cos(x)) = x given 0 <= x <= pi",
            "atan(tan(x)) = x - pi given pi/2 < x < 3pi/2",
            "sin(x + pi/3) = sin(x)/2 + sqrt(3)/2 cos(x)",
            "tan(x/2 + pi/4) = sec(x) + tan(x)",
            "cos(pi/12) = (sqrt(6) + sqrt(2))/4",
            "cos(pi/5) - cos(2pi/5) = 1/2",
            "tan(pi/8) = sqrt(2) - 1",
            "cos(pi/7) - cos(2pi/7) + cos(3pi/7) = 1/2",
            "cos(pi/9) cos(2pi/9) cos(4pi/9) = 1/8",
            "4 atan(1/5) - atan(1/239) = pi/4",
            "atan(1) + atan(2) + atan(3) = pi",
            "atan(x) + atan(1/x) = pi/2 given x > 0",
            "atan(x) + atan(1/x) = sign(x) pi/2",
            "atan(x) + atan(y) = atan((x + y)/(1 - x y)) given x y < 1",
            "asin(x) + acos(x) = pi/2",
            "asin(x) = 2 atan(x/(1 + sqrt(1 - x^2)))",
            "acos(x) = 2 atan(sqrt((1 - x)/(1 + x)))",
            "acos(2x^2 - 1) = 2 acos(x) given x >= 0",
            "cos(2 asin(x)) = 1 - 2x^2",
            "tan(acos(x)/2) = sqrt((1 - x)/(1 + x))",
            "sin(atan2(y, x)) = y/sqrt(x^2 + y^2)",
            "atan(sinh(x)) = 2 atan(tanh(x/2))",
            "atan(sinh(x)) = asin(tanh(x))",
            "2 atan(e^x) - pi/2 = atan(sinh(x))",
        ],
    );
}

#[test]
fn hyperbolic_and_logistic_identities_are_proved() {
    assert_all(
        "proved",
        "",
        &[
            "asinh(x) = atanh(x/sqrt(1 + x^2))",
            "asinh(x) = -ln(sqrt(x^2 + 1) - x)",
            "asinh(x)^2 = ln(sqrt(x^2 + 1) - x)^2",
            "acosh(2x^2 + 1) = 2 asinh(abs(x))",
            "acosh(cosh(x)) = abs(x)",
            "asinh(sinh(x)) = x",
            "cosh(asinh(x)) = sqrt(1 + x^2)",
            "tanh(acosh(x)/2) = sqrt((x - 1)/(x + 1))",
            "atanh(sin(x)) = ln(abs(sec(x) + tan(x)))",
            "atanh(sin(x)) = asinh(tan(x)) given -pi/2 < x < pi/2",
            "tanh(x) = 2 sigmoid(2x) - 1",
            "softplus(x) - softplus(-x) = x",
            "ln(sigmoid(x)) = -softplus(-x)",
            "diff(softplus(x), x, 2) = sigmoid(x)(1 - sigmoid(x))",
        ],
    );
}

#[test]
fn roots_powers_and_logarithms_are_proved() {
    assert_all(
        "proved",
        "",
        &[
            "sqrt(3 + 2 sqrt(2)) = 1 + sqrt(2)",
            "sqrt(5 + 2 sqrt(6)) = sqrt(2) + sqrt(3)",
            "sqrt(x + 2 sqrt(x - 1)) + sqrt(x - 2 sqrt(x - 1)) = 2 given 1 <= x <= 2",
            "sqrt(2 + 2 sqrt(1 - x^2)) = sqrt(1 + x) + sqrt(1 - x)",
            "sqrt(x^2 - 1) = sqrt(x - 1) sqrt(x + 1)",
            "sqrt(x y) = sqrt(x) sqrt(y)",
            "(x^3)^(1/3) = x",
            "(x^(1/3) - 1)(x^(2/3) + x^(1/3) + 1) = x - 1",
            "x^a x^b = x^(a + b)",
            "(x y)^n = x^n y^n",
            "(x^n)^2 = x^(2n)",
            "(x^a)^b = x^(a b) given x > 0",
            "6^x = 2^x 3^x",
            "4^x = 2^(2x)",
            "a^x = e^(x ln(a))",
            "x^ln(y) = y^ln(x)",
            "diff(x^x, x) = x^x (1 + ln(x))",
            "log(x, 2) = ln(x)/ln(2)",
            "log(x y) = log(x) + log(y)",
            "log(x^2) = 2 log(x)",
            "log(8) = 3 log(2)",
            "ln(3 + 2 sqrt(2)) = 2 ln(1 + sqrt(2))",
            "exp(1/(x - 1) + 1/(x + 1)) = exp(2x/(x^2 - 1))",
        ],
    );
}

#[test]
fn kinks_assumptions_and_high_degrees_are_proved() {
    assert_all(
        "proved",
        "",
        &[
            "abs(x y) = abs(x) abs(y)",
            "max(x, y) + min(x, y) = x + y",
            "relu(x) - relu(-x) = x",
            "max(x, max(y, z)) = max(max(x, y), z)",
            "diff(abs(x), x) = x/abs(x)",
            "if(x > 0, x, -x) = abs(x)",
            "floor(x + 1) = floor(x) + 1",
            "mod(x + 2, 2) = mod(x, 2)",
            "erf(-x) + erf(x) = 0",
            "erf(1 - x) = -erf(x - 1)",
            "sqrt(1e-6 - (x - 500)^2)^2 = 1e-6 - (x - 500)^2",
            "sqrt(1e-4 - (x - 50)^2 - (y + 70)^2)^2 = 1e-4 - (x - 50)^2 - (y + 70)^2",
            "ln(x - 1000) + ln(1000.001 - x) = ln((x - 1000)(1000.001 - x))",
            "abs(x + 1) = x + 1 given x > 0",
            "abs(a - b) = a - b given a > c, c > b",
            "abs(x^2 + x y + y^2) = x^2 + x y + y^2",
            "(a + b)^2 = 9b^2 given a = 2b",
            "x^4 - y^4 = x^2 - y^2 given x^2 + y^2 = 1",
            "x^2 + 1 >= 2x",
            "tanh(1000) < 1",
            "sign(1 - sigmoid(1e6)) = 1",
            "ln(1 - tanh(1000)) < 0",
            "sin(100x) = 2 sin(50x) cos(50x)",
            "sin(40x) = sin(39x) cos(x) + cos(39x) sin(x)",
            "(x + y + z + 1)^8 = (x + y + z + 1)^7 (x + y) + (z + 1)(x + y + z + 1)^7",
            "inv([[a, b], [c, d]]) = [[d, -b], [-c, a]]/(a d - b c)",
        ],
    );
}

#[test]
fn integrals_from_tables_differentiate_back() {
    assert_all(
        "proved",
        "",
        &[
            "diff(2*atan(sqrt(a-b)*tan(1/2*(c+d*x))/sqrt(a+b))/(d*sqrt(a-b)*sqrt(a+b)), x) = 1/(a+b*cos(c+d*x))",
            "diff(-atanh((b*cos(x)-a*sin(x))/sqrt(a^2+b^2))/sqrt(a^2+b^2), x) = 1/(a*cos(x)+b*sin(x))",
            "diff(-2*atanh((b+2*c*x)/sqrt(b^2-4*a*c))/sqrt(b^2-4*a*c), x) = 1/(a+b*x+c*x^2)",
            "diff(-atanh(1/2*(2*a+b*x)/(sqrt(a)*sqrt(a+b*x+c*x^2)))/sqrt(a), x) = 1/(x*sqrt(a+b*x+c*x^2))",
            "diff(-2*cos(x)/sqrt(1+sin(x)), x) = sqrt(1+sin(x))",
            "diff(2*a*sin(c+d*x)/(d*sqrt(a+a*cos(c+d*x))), x) = sqrt(a+a*cos(c+d*x))",
            "diff(asin(sqrt(2)*sin(x))/sqrt(2), x) = cos(x)/sqrt(cos(2*x))",
            "diff(asinh(tan(x)), x) = sqrt(sec(x)^2)",
            "diff(x*acosh(x)-sqrt(-1+x)*sqrt(1+x), x) = acosh(x)",
            "diff(x*asec(x)-atanh(sqrt(1-1/x^2)), x) = asec(x)",
            "diff(x*acoth(x)+log(x^2-1)/2, x) = acoth(x)",
            "diff(x*acos(x)-sqrt(1-x^2), x) = pi/2-asin(x)",
            "diff(1/3*(x+sqrt(a^2+x^2))^(3/2)-a^2/sqrt(x+sqrt(a^2+x^2)), x) = sqrt(x+sqrt(a^2+x^2))",
            "diff(1/2*(x+sqrt(a+x^2))^(1+n)/(1+n)-1/2*a*(x+sqrt(a+x^2))^(-1+n)/(1-n), x) = (x+sqrt(a+x^2))^n",
            "diff(2/3*x^3/(1+sqrt(1+x^2))^(3/2)+2*x/sqrt(1+sqrt(1+x^2)), x) = sqrt(1+sqrt(1+x^2))",
            "diff(1/2*atan(x/(1+x^4)^(1/4))+1/2*atanh(x/(1+x^4)^(1/4)), x) = 1/(1+x^4)^(1/4)",
            "diff(4/3*(x-1)*(2+x)/((-1+x)^3*(2+x)^5)^(1/4), x) = 1/((-1+x)^3*(2+x)^5)^(1/4)",
            "diff(x/(a*(a+b*x^n)^(1/n)), x) = (a+b*x^n)^(-1-1/n)",
            "diff(atan(x^n)/n, x) = x^(n-1)/(1+x^(2*n))",
            "diff((c*x)^(1+m)*log(x)/(c*(1+m))-(c*x)^(1+m)/(c*(1+m)^2), x) = (c*x)^m*log(x)",
            "diff(a^x*b^x/(log(a)+log(b)), x) = (a*b)^x",
            "diff(f^(a+b*x)*(b*log(f)*sin(c+d*x)-d*cos(c+d*x))/(d^2+b^2*log(f)^2), x) = f^(a+b*x)*sin(c+d*x)",
            "diff(sin(x)^n*sin(n*x)/n, x) = sin(x)^(n-1)*sin((n+1)*x)",
            "diff(csc(a-b)*(log(sin(b+x))-log(sin(a+x))), x) = csc(a+x)*csc(b+x)",
            "diff(e^x*cot(pi/4-x/2), x) = e^x*(1+cos(x))/(1-sin(x))",
            "diff(1/2*e^atan(x)*(x-1)/sqrt(1+x^2), x) = e^atan(x)*x/(1+x^2)^(3/2)",
            "diff(x*sqrt(1-1/x^2)+atanh(sqrt(1-1/x^2)), x) = e^acoth(x)",
            "diff(atan(sinh(x)), x) = sech(x)",
            "diff(atanh(sqrt(tanh(x)))-atan(sqrt(tanh(x))), x) = sqrt(tanh(x))",
            "diff(1/2*sqrt(pi)*erf(x*sqrt(a))/sqrt(a), x) = e^(-a*x^2)",
            "diff(atanh(2*cos(x)*sin(x))/2, x) = sec(2*x)",
            "diff(12/7*(1+x^(1/4))^(7/3)-3*(1+x^(1/4))^(4/3), x) = (1+x^(1/4))^(1/3)/sqrt(x)",
            "diff(x^x^x, x) = x^(x^x)*(x^(x-1)+x^x*log(x)*(1+log(x)))",
            "diff(-(3/4)*cos(x)^(4/3)/sin(x)^(4/3), x) = cos(x)^(1/3)/sin(x)^(7/3)",
            "diff(2*atan(sqrt(-1+e^x)), x) = 1/sqrt(e^x-1)",
        ],
    );
}

#[test]
fn index_sums_are_proved() {
    assert_all(
        "proved",
        "function g",
        &[
            "sum(i = 1..n, i) = n(n + 1)/2",
            "sum(i = 1..n, sum(j = 1..i, 1)) = n(n + 1)/2",
            "prod(i = 1..n, 2) = 2^n",
            "prod(i = 1..n, x) = x^n",
            "sum(i = 1..n, i^3) = sum(j = 1..n, j)^2",
            "sum(i = 0..n - 1, r^i) = (1 - r^n)/(1 - r)",
            "(1 - b) sum(i = 1..t, b^(t - i)) = 1 - b^t",
            "sum(i = 1..n, 1/(i (i + 1))) = n/(n + 1)",
            "sum(i = 1..1000, i r^i) = r (1 - 1001 r^1000 + 1000 r^1001)/(1 - r)^2",
            "sum(i = 1..n, g(i + 1) - g(i)) = g(n + 1) - g(1)",
            "sum(i = 1..n, g(i)) = sum(k = 0..n - 1, g(k + 1))",
            "sum(i = 1..n, g(i)) = g(1) + sum(k = 2..n, g(k))",
            "sum(i = 1..t, b^(t - i) g(i)) = sum(k = 0..t - 1, b^k g(t - k))",
            "b sum(i = 1..t - 1, b^(t - 1 - i) g(i)) + g(t) = sum(i = 1..t, b^(t - i) g(i))",
            "sum(i = 1..n, sum(j = 1..n, g(i) g(j))) = sum(i = 1..n, g(i))^2",
            "diff(g(x^2), x) = 2x g'(x^2)",
            "g(x) = 1 given g(0) = 1, x = 0",
            "sum(i = 1..n, sum(j = 1..m, g(i - j))) = sum(j = 1..m, sum(i = 1..n, g(i - j)))",
        ],
    );
}

#[test]
fn false_claims_differ() {
    assert_all(
        "differs",
        "function g",
        &[
            "sqrt(1 - cos(x)) = sqrt(2) sin(x/2)",
            "asin(sin(x)) = x",
            "atan(x) + atan(1/x) = pi/2",
            "atan(x) + atan(y) = atan((x + y)/(1 - x y))",
            "sqrt(x + 2 sqrt(x - 1)) + sqrt(x - 2 sqrt(x - 1)) = 2",
            "sqrt(x^2 y) = x sqrt(y)",
            "(x^a)^b = x^(a b)",
            "sqrt(x^(2n)) = x^n",
            "(x^2)^n = x^(2n)",
            "abs(x)^n = x^n",
            "ln(x + y) = ln(x) + ln(y)",
            "sign(x)^2 = 1",
            "sign(x^2 - 2)^2 = 1",
            "sign(1 + cos(x)) = 1",
            "if(x > 0, 1, 0) = if(x >= 0, 1, 0)",
            "if(x > 1e30, 1, 0) = 0",
            "if(x > 1 and x < 1.000001, 1, 0) = 0",
            "if(x > 1 and x < 1 + 1e-20, 1, 0) = 0",
            "floor(2x) = 2 floor(x)",
            "sqrt(x^2 (x - 1)) + abs(x - 1) = sqrt(x^2 (x - 1)) + x - 1",
            "x + exp(-1000) = x",
            "sin(x) = sin(x) + 1e-100 x",
            "sqrt(1e-6 - (x - 500)^2) = 0",
            "exp(pi sqrt(163)) = 262537412640768744",
            "pi = 3.14159",
            "sin(pi x) = 0",
            "tanh(x + 100) = 1",
            "tanh(1000) = 1",
            "min((x - 3.3)^2 + (y - 7.7)^2, 1e-4) = 1e-4",
            "taylor(g(x), x, 0, 2) = g(0) given g'(0) = 0",
            "sum(i = 1..1000000, i) = 500000500001",
            "x^4 + y^4 = 1 given x^2 + y^2 = 1",
            "x^2 >= x",
            "sin(1)^2 + cos(1)^2 < 1",
            "tanh(1000) >= 1",
            "sum(i = 1..n, 1) = min(n, 40)",
            "abs(x) = x given ((x + 3)^2 + (y - 7.3)^2)(x - 1) >= 0",
            "sum(i = 1..n, 1) relu(1 - abs(n - 4)) = 0",
            "sum(i = 1..n, i) = n(n - 1)/2",
            "[1, 2] = [1, 2, 3]",
            "sum(i = 1..n, g(i)^2) = sum(i = 1..n, g(i))^2",
            "diff(g(x^2), x) = g'(x^2)",
            "diff(g(x), x, 5) = diff(g(x), x, 6)",
        ],
    );
}

#[test]
fn claims_about_nothing_are_undecided() {
    assert_all(
        "undecided",
        "",
        &[
            "1/(sin(x)^2 + cos(x)^2 - 1) = 1",
            "sqrt(-1 - x^2) = 1",
            "1/0 = 1",
            "sqrt(x - 2) = sqrt(-x)",
            "x = x given x > 1, x < 0",
        ],
    );
}

#[test]
fn equations_with_the_same_solutions_are_proved() {
    assert_all(
        "proved",
        "",
        &[
            "x^2 = 3x => x = 0 or x = 3",
            "x^2 = 4 => x = 2 given x > 0",
            "x^2 = 4 => x = 2, -2",
            "e^(2x) - 3e^x + 2 = 0 => x = 0 or ln(2)",
            "a x = 6 => x = 3 given a = 2",
            "x^2 = 2 => x = sqrt(2) or x = -sqrt(2)",
            "a x^2 + b x + c = 0 => x = (-b + sqrt(b^2 - 4a c))/(2a) or x = (-b - sqrt(b^2 - 4a c))/(2a)",
            "a x = b => x = b/a",
            "a x = a => x = 1",
            "e^x = 2 => x = ln(2)",
            "e^(k x) = a => x = ln(a)/k",
            "ln(x) = 1 => x = e",
            "2^x = 8 => x = 3",
            "sqrt(x) = 3 => x = 9",
            "sqrt(x + 2) = x => x = 2",
            "ln(x) + ln(x - 3) = ln(4) => x = 4",
            "x^3 = 8 => x = 2",
            "x^3 = a => x = a^(1/3)",
            "(x - 1)^2 = 0 => x = 1",
            "sin(x) = cos(x) => tan(x) = 1",
            "x e^x = 0 => x = 0",
            "sigmoid(x) = p => x = ln(p/(1 - p))",
            "abs(x - 1) = 2 => x = 3 or x = -1",
            "-2x < 4 => x > -2",
            "x + y = 3, x - y = 1 => x = 2, y = 1",
            "[a x + b y = p, c x + d y = q] => [x, y] = inv([[a, b], [c, d]])*[p, q] for x, y",
            "x^2 + y^2 = 2 and x = y => x^2 = 1 and y = x for x, y",
            "k/p - (n - k)/(1 - p) = 0 => p = k/n",
            "x^2 = -1 => x^2 + 2 = 0",
            "atan(x) = pi/4 => x = 1",
        ],
    );
}

#[test]
fn equations_with_other_solutions_differ() {
    assert_all(
        "differs",
        "",
        &[
            "x^2 = 3x => x = 3",
            "x^2 = 4 => x = 2",
            "x^2 = 2 => x = sqrt(2)",
            "a x = b => x = a/b",
            "a x + b = 0 => x = b/a",
            "sqrt(x + 2) = x => x + 2 = x^2",
            "(x^2 - 1)/(x - 1) = 2 => x + 1 = 2",
            "ln(x) + ln(x - 3) = ln(4) => x(x - 3) = 4",
            "(x^2 - 2)^2 (x - 1) = 0 => x = 1",
            "sin(x) = 0 => x = 0",
            "sin(x) = 0 => cos(x) = 1",
            "abs(x) = x => x = 0",
            "-2x < 4 => x < -2",
            "a x > 2 => x > 2/a",
            "a c x < b => x < b/(a c) given b > 0",
            "sqrt(x) = a => x = a^2",
            "x + y = 3, x - y = 1 => x = 1, y = 2",
            "x^2 + y^2 = 2 and x = y => x = 1 and y = 1",
            "x = 1e-20 => x = 0",
            "x (x - 1e6) = 0 => x = 0",
        ],
    );
}

#[test]
fn sums_over_data_are_proved_as_sums() {
    assert_all(
        "proved",
        "data d = {x: rand(5000, 1), y: rand(5000, 2)}",
        &[
            "mean(d, (x - mean(d, x))^2) = mean(d, x^2) - mean(d, x)^2",
            "diff(-mean(d, y ln(sigmoid(w x)) + (1 - y) ln(1 - sigmoid(w x))), w) = mean(d, (sigmoid(w x) - y) x)",
            "diff(sum(d, abs(w x - y)), w) = -sum(d, sign(y - w x) x)",
            "diff(sum(d, relu(w x - y)^2), w) = sum(d, 2 relu(w x - y) x)",
            "diff(mean(d, (w x - y)^2), w) = 0 => w = mean(d, x y)/mean(d, x^2)",
        ],
    );
    assert_all(
        "differs",
        "data d = {x: rand(50000, 1), y: rand(50000, 2)}",
        &[
            "diff(mean(d, (w x - y)^2), w) = mean(d, (w x - y) x)",
            "sum(d, abs(x - y)) = sum(d, x - y)",
            "diff(mean(d, (w x - y)^2), w) = 0 => w = mean(d, y)/mean(d, x)",
        ],
    );
    assert_all("proved", "data d = {x: [1, 2, 3], y: [2, 4, 7]}", &["sum(d, (w x - y)^2) = 14w^2 - 62w + 69"]);
}

#[test]
fn a_parameter_keeps_its_shape_and_shadows_a_constant() {
    let setup = "A = [[3, 1], [1, 2]]; q(w[2]) = 1/2 w'*A*w; r(v[1000]) = sum(i = 1..1000, v[i]^2); x = 2; f(x) = x^3";
    assert_all(
        "proved",
        setup,
        &["grad(q) = A*w", "hess(q) = A", "grad(r) = 2v", "grad(f) = [3x^2]", "diff(x^2, x) = 2x"],
    );
    assert_all("differs", setup, &["grad(q) = 2A*w", "grad(r) = v", "diff(x^2, x) = 4"]);
    assert_eq!(run("a = 3\ncheck a x = 3x").last()["constants"], json!({"a": "3"}));
}

#[test]
fn what_is_not_proved_only_agrees() {
    assert_all(
        "agrees",
        "f(x) = x^2; use gd(lr = 0.1); start f at 1; step 3",
        &["run.f = 0.262144", "cos(x) = x => acos(x) = x", "sin(1000000x) = sin(999999x) cos(x) + cos(999999x) sin(x)"],
    );
}

/// Each is false only where a square is zero, far from the rest of its domain.
#[test]
fn continuity_proves_nothing_at_an_isolated_point() {
    for claim in
        ["abs(x + 100) = x + 100 given sin(x)^2 (x - 1) >= 0", "0 sqrt(((x + 3)^2 + (y - 7.3)^2)(x - 1)) + abs(x) = x"]
    {
        assert_ne!(step(claim)["verdict"], "proved", "{claim}");
    }
}

#[test]
fn rounded_answers_hold_to_the_digits_typed() {
    let right = ["pi ~ 3.14", "pi ≈ 3", "0.333 ~ 1/3", "1234.5 ~ 1.23e3", "1/8 ~ 0.13", "x/3 + 2/3 ~ 0.333x + 0.667"];
    assert_all("agrees", "", &right);
    assert_all("differs", "", &["pi ~ 3.140", "2/3 ~ 0.666", "[1/3, 2/3] ~ [0.3, 0.670]", "pi ~ 22/7", "x/3 ~ 0.334x"]);
}

#[test]
fn different_domains_are_reported() {
    for (claim, condition) in [
        ("6x^2/(3x) = 2x", json!("x != 0")),
        ("(x^2 - 1)/(x - 1) = x + 1", json!("x != 1")),
        ("log(x^2) = 2 log(x)", json!("x > 0")),
        ("sqrt(x - 2)^2 = x - 2", json!("x >= 2")),
        ("tan(x) cos(x) = sin(x)", json!("cos(x) != 0")),
        ("diff(ln(x), x) = 1/abs(x)", json!("x > 0")),
        ("a x = b => x = b/a", json!("a != 0")),
        ("sum(i = 3..n, 2) = 2n - 4", json!("n >= 2")),
        ("sum(i = m..n, 1) = n - m + 1", json!("m - n <= 1")),
        ("sum(i = 1..10 - n, 1) = 10 - n", json!("n <= 10")),
        ("sum(i = m..n, 1) = n - m + 1 given n >= m", Value::Null),
        ("ln(1 - sigmoid(x)) = -softplus(x)", Value::Null),
        ("log(x^2) = 2 log(x) given x > 0", Value::Null),
        ("1/x + 1/(x + 1) = (2x + 1)/(x^2 + x)", Value::Null),
        ("(x^4 - 1)/(x^2 + 1) = x^2 - 1", Value::Null),
    ] {
        assert_eq!((&step(claim)["verdict"], &step(claim)["condition"]), (&json!("proved"), &condition), "{claim}");
    }
}

#[test]
fn a_counterexample_is_simple_and_has_both_values() {
    let wrong = step("(x + y)^2 = x^2 + y^2");
    assert_eq!((&wrong["point"], &wrong["values"]), (&json!({"x": 1.0, "y": 2.0}), &json!([9.0, 5.0])));
    assert_eq!(step("[x, x^2] = [x, x^3]")["entry"], json!([2]));
    assert_eq!(step("x^2 = 3x => x = 3")["point"], json!({"x": 0.0}));
    assert_eq!(step("sqrt(x + 2) = x => x + 2 = x^2")["solution"], "gained");
}

#[test]
fn the_likely_slip_is_named() {
    for (claim, hint) in [
        ("diff(1/x, x) = 1/x^2", "the sign is wrong"),
        ("diff(x cos x, x) = cos x + x sin x", "the sign is wrong: the derivative of `cos(u)`"),
        ("(x^2 + x)/2 = x(x + 1)", "extra factor of 2"),
        ("diff(e^(x^2) + x, x) = e^(x^2) + 1", "`2*x` is missing: the inner derivative of `x^2`"),
        ("diff(g(3x), x) = g'(3x)", "the inner derivative of `3*x`"),
        ("diff(x sin x, x) = x cos x", "the term `sin(x)`, with the derivative of `x`, is missing"),
        ("diff(x^3 + x^2, x) = 3x^2 + 5x", "the term `5*x` should be `2*x`"),
        ("diff(atan(x), x) = 1/(1 + x^3)", "`x^3` should be `x^2`"),
        ("sqrt(x^2) = x", "absolute value"),
        ("1/3 = 0.333", "`~`"),
        ("a x + b = 0 => x = b/a", "the sign is wrong"),
        ("[1, 2] = [1, 2, 3]", "a vector of 2 cannot equal a vector of 3"),
    ] {
        assert!(step(claim)["hint"].as_str().is_some_and(|found| found.contains(hint)), "{claim}: {}", step(claim));
    }
}

#[test]
fn only_the_wrong_line_is_marked() {
    let script =
        "check\n diff(sin(3x)^2, x)\n = 2 sin(3x) diff(sin(3x), x)\n = 2 sin(3x) cos(3x)\n = sin(6x)\nend\n1 + 1";
    let outcome = Script::new(script).human();
    let marks: Vec<&str> =
        outcome.stdout.lines().filter_map(|line| line.split_once("  = ")).map(|line| line.0).collect();
    assert_eq!(marks.iter().map(|mark| mark.trim()).collect::<Vec<_>>(), ["✓ proved", "✗ differs", "✓ proved"]);
    assert!(outcome.status == 1 && outcome.stdout.ends_with("2\n"), "{}", outcome.stdout);
}

#[test]
fn a_malformed_derivation_says_what_is_missing() {
    for (script, message) in [
        ("check x^2", "nothing to compare"),
        ("check\n x + x\n 2x\nend", "must begin with `=`"),
        ("check\n 2x = 4\n => x = 2\n = 2\nend", "must begin with `=>`"),
        ("check a x = b => a x - b = 0", "check for"),
        ("check 2x = 4 => x = 2 for y", "`y` is in none"),
        ("check 2x => x = 0", "expected an equation"),
        ("check x^2 = 4 => x = ±2", "`x = 2 or x = -2`"),
        ("x = -1\ncheck sqrt(x^2) = x given x > 0", "`x` is the constant -1"),
    ] {
        assert!(run(script).error().contains(message), "{script}");
    }
}

#[test]
fn a_counterexample_is_found_far_out_and_at_a_single_point() {
    let false_ones = [
        "floor(x) = floor(x + 1/10000) given x > 20",
        "floor(x) + floor(y) = floor(x + y) given x > 20, y > 30",
        "floor(x) = x => x > 0 given x > 20",
        "sum(k = 1..n, k) != 1275",
        "sum(k = 1..n, 1) = min(n, 5000)",
        "(x^2 - 2)^2 + (y - x)^2 + (z - y)^2 > 0",
        "x y z <= 0.037 given x + y + z = 1, x > 0, y > 0, z > 0",
        "tanh(x^2 + 1000) >= 1",
    ];
    assert_all("differs", "", &false_ones);
    // Floating point takes this for false.
    assert_all("agrees", "", &["sum(k = 1..n, sin(pi k)) = 0"]);
    assert_all("proved", "", &["abs(x) + abs(sin(x)) >= abs(x + sin(x)) given 0 < x < 1"]);
    assert_all("proved", "", &["a x = 1 => x = 1/a given a > 20"]);
}

#[test]
fn a_margin_that_is_running_out_does_not_agree() {
    assert_all("undecided", "", &["sum(k = 1..n, 1/k) < 30"]);
    assert_all("agrees", "", &["sum(k = 1..n, 1/k^2) < pi^2/6"]);
}

#[test]
fn an_index_is_in_range() {
    let inner = step("diff(sum(i = 1..n - 1, (x[i + 1] - x[i])^2), x[k]) = 4x[k] - 2x[k - 1] - 2x[k + 1]");
    assert_eq!((&inner["verdict"], &inner["condition"]), (&json!("proved"), &json!("k >= 2 and k - n <= -1")));
    assert_all("differs", "", &["sum(i = 1..n, x[i]^2) >= x[n + 1]^2", "if(k <= n, x[k], 0) = x[k]"]);
}

#[test]
fn an_assumption_on_a_function_holds_everywhere_unless_it_names_a_point() {
    assert_all("proved", "function f", &["f(y) > 0 given f > 0", "diff(f(x)^2, x) = 2k f(x)^2 given f' = k f"]);
    assert_all(
        "agrees",
        "function f",
        &["f'(-x) = -f'(x) given f(-t) = f(t)", "sum(i = 1..n, x[i]) > 0 given x[i] > 0"],
    );
    let false_ones = [
        "f(x) >= f(c) given f'(c) = 0, f''(c) > 0",
        "f(y) >= f(x) given f'(x) = 0",
        "f(x) >= 0 given f'' > 0, f(0) = 1",
        "f(x + y) = f(x) + f(y) given f'' = 0",
        "f(1) > f(0) given f'(0) > 0, f'(1) > 0",
        "f(y) <= f(x) + f'(x)(y - x) + L/4 (y - x)^2 given f'' <= L",
        "f(g(b)) >= f(g(a)) given f' >= 0, g' <= 0, b > a",
        "diff(f(x)^2, x) = k f(x)^2 given f' = k f",
    ];
    assert_all("differs", "function f, g", &false_ones);
    assert!(run("function f\ncheck f'(x) = 2x given f(t) = t^2 + 3").error().contains("two ways"));
}

#[test]
fn a_stationary_point_under_a_vanishing_root_is_listed() {
    for (f, points) in [
        ("x*sqrt(x^2 + y^2)", json!([[0.0, 0.0]])),
        ("sqrt((x - 1)^4 + y^4)", json!([[1.0, 0.0]])),
        ("x*sqrt(x*(1 - x))", json!([[0.0], [0.75]])),
        ("sqrt(x^2 + y^2)", json!([])),
        ("exp(100x - x^2)", json!([[50.0]])),
    ] {
        let listing = run(&format!("stationary {f}")).ok().last().clone();
        let found: Value = listing["points"].as_array().unwrap().iter().map(|point| point["x"].clone()).collect();
        assert_eq!((found, &listing["complete"]), (points, &json!(true)), "{f}");
    }
}

//! `check` on generated claims that are true or false by construction. `GRADUS_CLAIMS=5000` tries more of them.

use fastrand::Rng;
use itertools::Itertools;

use crate::support::run;

/// Makes a claim that is true or false as asked.
type Family = fn(&mut Rng, bool) -> String;

const FAMILIES: &[Family] = &[cone, well, kink, disc, range, series, step, entry, shape];

/// Independent linear forms in two to four variables, each with a shift: a product of triangular matrices is regular.
fn forms(rng: &mut Rng, reach: i32) -> Vec<String> {
    let mut forms = ["x", "y", "z", "w"][..rng.usize(2..=4)].iter().map(|name| name.to_string()).collect_vec();
    for _ in 0..2 {
        for k in 1..forms.len() {
            forms[k] = format!("({} + ({})*{})", forms[k], rng.i32(-3..=3), forms[rng.usize(..k)]);
        }
        forms.reverse();
    }
    forms.iter().map(|form| format!("({form} - ({}))", rng.i32(-reach..=reach))).collect()
}

/// A quadratic that is positive, or else negative in a narrow cone only.
fn quadratic(rng: &mut Rng, is_positive: bool) -> String {
    let forms = forms(rng, 5);
    let squares = forms[1..].iter().map(|form| format!("{}*{form}^2", rng.u32(1..9))).join(" + ");
    let sign = if is_positive { '+' } else { '-' };
    format!("expand({squares} {sign} {}^2/{} + {})", forms[0], rng.u32(2..1000), rng.u32(1..100))
}

fn cone(rng: &mut Rng, is_true: bool) -> String {
    format!("{} > 0", quadratic(rng, is_true))
}

fn kink(rng: &mut Rng, is_true: bool) -> String {
    let q = quadratic(rng, is_true);
    if rng.bool() { format!("abs({q}) = {q}") } else { format!("min({q}, 0) = 0") }
}

/// Its least value is 0, far from the origin.
fn well(rng: &mut Rng, is_true: bool) -> String {
    let bowls = ["u^2", "u^4 + u^2", "sqrt(1 + u^2) - 1", "ln(1 + u^2) + u^2/10"];
    let sum = forms(rng, 60).iter().map(|form| bowls[rng.usize(..bowls.len())].replace('u', form)).join(" + ");
    match (is_true, rng.bool()) {
        (true, _) => format!("{sum} >= 0"),
        (false, true) => format!("{sum} > 0"),
        (false, false) => format!("{sum} >= 1e-{}", rng.u32(1..9)),
    }
}

/// On a disc or its rim, `a*x + b*y` reaches the radius times the length of `(a, b)`.
fn disc(rng: &mut Rng, is_true: bool) -> String {
    let [a, b, radius] = [(); 3].map(|()| rng.u32(1..30));
    let bound = f64::from(radius) * f64::from(a * a + b * b).sqrt() * if is_true { 1.0001 } else { 0.9999 };
    format!("{a}x + {b}y <= {bound:.6} given x^2 + y^2 {} {radius}^2", if rng.bool() { "=" } else { "<=" })
}

/// The false ones hold at every whole number.
fn range(rng: &mut Rng, is_true: bool) -> String {
    let true_ones = ["floor(x) > x - 1", "cos(2pi*x) = cos(2pi*(x - floor(x)))", "mod(x, 1) = x - floor(x)"];
    let false_ones = ["floor(x) = x", "cos(2pi*x) = 1", "mod(x, 1) = 0", "ceil(2x) = 2ceil(x)", "sin(pi*x)^2 < 1/2"];
    let claim = rng.choice(if is_true { &true_ones[..] } else { &false_ones[..] }).unwrap();
    let end = rng.i32(11..100) * 10i32.pow(rng.u32(..4));
    match rng.u8(..3) {
        0 => format!("{claim} given x > {end}"),
        1 => format!("{claim} given x <= -{end}"),
        _ => format!("{claim} given {end} < x < {}", end + rng.i32(1..500)),
    }
}

/// A false bound is passed only after hundreds or thousands of terms.
fn series(rng: &mut Rng, is_true: bool) -> String {
    let (shift, power) = (rng.u32(1..9), if is_true { rng.i32(2..4) } else { rng.i32(1..3) });
    let sum = |n: u32| (1..=n).map(|k| f64::from(k + shift).powi(-power)).sum::<f64>();
    // The tail of a convergent one is less than its integral.
    let bound = if is_true { sum(1000) + 1e-3 } else { sum(rng.u32(300..20_000)) };
    format!("sum(k = 1..n, 1/(k + {shift})^{power}) < {bound:.9}")
}

/// Squaring or multiplying gains a solution, also from an equation that has none.
fn step(rng: &mut Rng, is_true: bool) -> String {
    let (slope, other) = (rng.u32(1..9), rng.u32(1..3));
    let (a, b) = (format!("{slope}x + {}", rng.u32(1..40)), format!("{}x - {}", slope * other, 100 + rng.u32(..40)));
    match (is_true, rng.bool()) {
        (true, true) => format!("{a} = {b} => ({a})^3 = ({b})^3"),
        (true, false) => format!("{a} = {b} => (x^2 + 1)({a}) = (x^2 + 1)({b})"),
        (false, true) => format!("{a} = {b} => ({a})^2 = ({b})^2"),
        (false, false) => format!("{a} = {b} => (x - 900)({a}) = (x - 900)({b})"),
    }
}

fn entry(rng: &mut Rng, is_true: bool) -> String {
    let (power, index) = (rng.u32(2..6), rng.choice(["k", "j", "4"]).unwrap());
    let factor = power + u32::from(!is_true);
    format!("diff(sum(i = 1..n, c[i]*x[i]^{power}), x[{index}]) = {factor}c[{index}]*x[{index}]^{}", power - 1)
}

/// What follows from the sign of a derivative, with the relation turned round in a false claim.
fn shape(rng: &mut Rng, is_true: bool) -> String {
    let (sign, m) = (rng.bool(), rng.u32(2..9));
    let [assumed, claimed] = [sign, sign == is_true].map(|is_above| if is_above { ">=" } else { "<=" });
    match rng.u8(..3) {
        0 => format!("f(x + {m}) {claimed} f(x) given f' {assumed} 0"),
        1 => format!("f(x + {m}) {claimed} f(x) + {m}f'(x) given f'' {assumed} 0"),
        _ => format!("f(x) {claimed} f({m}) given f'({m}) = 0, f'' {assumed} 0"),
    }
}

#[test]
fn true_claims_hold_and_false_ones_differ() {
    let count = std::env::var("GRADUS_CLAIMS").map_or(4 * FAMILIES.len(), |count| count.parse().unwrap());
    let mut rng = Rng::with_seed(12);
    let kinds = FAMILIES.iter().cartesian_product([true, false]).cycle().take(count);
    let claims = kinds.map(|(family, is_true)| (family(&mut rng, is_true), is_true)).collect_vec();
    let outcome = run(&format!("function f\n{}", claims.iter().map(|(claim, _)| format!("check {claim}")).join("\n")));
    let verdicts = outcome.of("check").iter().map(|check| check["steps"][0]["verdict"].as_str().unwrap()).collect_vec();
    assert_eq!(verdicts.len(), count, "{}", outcome.last());
    let judged = claims.iter().zip(verdicts);
    println!("{:?}", judged.clone().counts_by(|((_, is_true), verdict)| (is_true, verdict)));
    let is_right =
        |is_true: bool, verdict| if is_true { ["proved", "agrees"].contains(&verdict) } else { verdict == "differs" };
    let wrong = judged.filter(|&(&(_, is_true), verdict)| !is_right(is_true, verdict)).collect_vec();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

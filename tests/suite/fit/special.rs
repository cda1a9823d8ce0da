//! The special functions, against mpmath.

use std::process::Command;

use serde_json::json;

use crate::support::{near, numbers, refusals, run, values};

#[test]
fn have_the_values_of_mpmath() {
    values(&[
        ("[gamma(-2.3), Γ(1/2)^2, lgamma(0.001)]", &[-1.44710739425592, std::f64::consts::PI, 6.90717888538385]),
        ("[digamma(-0.7), polygamma(2, -1.3)]", &[-2.0739527936287, 68.5494134711621]),
        ("diff(lgamma(x), x, 4) at 0.6", &[47.4070410453458]),
        (
            "[binomial(7.5, 2.25), binomial(3, 5), binomial(1/2, 2), 2^3!, |3! - 10|]",
            &[29.7807240185584, 0.0, -0.125, 64.0, 4.0],
        ),
        ("gamma(2000.3)/gamma(1999.3)", &[1999.3]),
        (
            "[erfcx(50), normal_cdf(-21, 3, 2), ln(normal_cdf(-50))]",
            &[0.0112815362653238, 1.77648211207768e-33, -1254.83136113942],
        ),
        ("[besselj(-3, 11.5), besselj(20, 1)]", &[-0.238095464883199, 3.87350300852466e-25]),
        ("[voigt(3, 0.4, 0.05), voigt(1, 0, 1)]", &[0.00187173980228403, 0.5 / std::f64::consts::PI]),
        ("diff(voigt(1, s, g), s, g) at s = 0.8, g = 0.3", &[-0.232336100529243]),
        // Where the differential equation of Faddeeva's function would cancel.
        ("diff(voigt(1, s, 1), s) at 1e-5", &[1.59154943044149e-6]),
        ("diff(voigt(x, 1, 1), x, 2) at 1e4", &[1.90985944442671e-16]),
    ]);
    assert_eq!(run("25!").last()["text"], "15511210043330985984000000");
    refusals(&[
        ("gamma(-2)", "undefined"),
        ("(-1)!", "undefined"),
        ("besselj(1/2, 1)", "undefined"),
        ("normal_pdf(1, 0, -1)", "must be positive"),
        ("5!!", "two ways"),
    ]);
}

#[test]
fn gamma_is_a_function_only_if_it_is_nothing_else() {
    values(&[
        ("gamma = 2\ngamma(5)", &[10.0]),
        ("f(gamma) = gamma(5)\nf(3)", &[15.0]),
        ("gamma(5) + gamma at 1", &[6.0]),
    ]);
    refusals(&[("γ(5)", "not a function")]);
}

#[test]
fn a_factorial_is_printed_as_it_is_read() {
    assert_eq!(
        run("(n - k)!*k!^2/(n!)!").last()["text"],
        run("factorial(n - k)*factorial(k)^2/factorial(n!)").last()["text"]
    );
    let printed = run("(n - k)!*k!^2/(n!)!").last()["text"].as_str().unwrap().to_string();
    values(&[(&format!("{printed} at n = 3, k = 2"), &[4.0 / 720.0]), ("3 != 3!", &[1.0])]);
}

#[test]
fn intervals_prove_their_global_minima() {
    for (problem, least) in
        [("besselj(0, x) where 0 <= x <= 30", -0.402759395702553), ("gamma(x) where 0.1 <= x <= 9", 0.885603194410889)]
    {
        let outcome = run(&format!("minimize {problem}")).ok();
        near(&outcome.last()["f"], &[least], 1e-12);
        assert!(outcome.last()["message"].as_str().unwrap().contains("the global minimum"), "{}", outcome.stdout);
    }
}

#[test]
fn identities_are_checked_in_floating_point() {
    run("check gamma(x + 1) = x*gamma(x)\ncheck binomial(n, 2) = n*(n - 1)/2\ncheck x*(besselj(0, x) + besselj(2, x)) = 2besselj(1, x)").ok();
    assert_eq!(run("check lgamma(x + 1) = lgamma(x) + 1.001ln(x)").status, 1);
}

#[test]
fn are_exported_with_their_derivatives() {
    let f = "f(x) = gamma(-x) + lgamma(9x) + x! + binomial(7, x) + erfcx(30x) + erfcx(x) + normal_cdf(x) + besselj(2, 9x) \
             + besselj(1, x) + voigt(x, x/2, 0.1)";
    let outcome = run(&format!("{f}\nf(1.3)\nf'(1.3)\nf''(1.3)\nexport f to \"f.py\"")).ok();
    let main = "import f; print([f.f(1.3), f.grad(1.3), f.hess(1.3)])";
    let Ok(output) = Command::new("python3").args(["-c", main]).current_dir(outcome.folder.path()).output() else {
        return println!("SKIPPED: python3 is not installed");
    };
    let printed =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| json!(String::from_utf8_lossy(&output.stderr)));
    near(&printed, &numbers(&outcome.values()), 1e-11);
}

//! `unroll` for any number of steps, and proofs by induction.

use serde_json::json;

use super::assert_all;
use crate::support::{near, numbers, refusals, run};

const OWN_RULES: &str = "\
optimizer heavy(lr = 0.1, beta = 0.5)
    state last = theta
    new = theta - lr*grad(theta) + beta*(theta - last)
    last = theta
    theta = new
end
optimizer optimistic(lr = 0.1)
    state old = 1
    g = grad(theta)
    theta -= lr*(2g - old)
    old = g
end
optimizer averaged(lr = 0.1)
    state a = 0
    theta -= lr*grad(theta)/t
    a += (theta - a)/t
end
optimizer extra(lr = 0.1)
    theta -= lr*grad(theta - lr*grad(theta))
end";

#[test]
fn the_formulas_of_the_notes_are_proved() {
    assert_all(
        "proved",
        "use momentum",
        &[
            "unroll(v, n) = lr*sum(k = 1..n, beta^(k - 1)*g[n + 1 - k])",
            "unroll(v, i + 1) = beta*unroll(v, i) + lr*g[i + 1]",
            "unroll(theta, t) = theta0 - lr*sum(i = 1..t, sum(j = 1..i, beta^(i - j)*g[j]))",
            "unroll(v, 2) = lr*(g[2] + beta*g[1])",
            "(unroll(v, t) at g = G) = lr*G*(1 - beta^t)/(1 - beta)",
        ],
    );
    let adam = ["unroll(v, t) = (1 - beta2)*sum(i = 1..t, beta2^(t - i)*g[i]^2)", "(unroll(vhat, t) at g = G) = G^2"];
    assert_all("proved", "use adam", &adam);
    let heavy = "unroll(theta, t) = theta0 - lr*sum(i = 1..t, (1 - beta^(t + 1 - i))/(1 - beta)*g[i])";
    assert_all("proved", &format!("{OWN_RULES}\nuse heavy"), &[heavy]);
    let wrong = ["unroll(m, t) = sum(i = 1..t, beta1^(t - i)*g[i])", "(unroll(m, t) at g = G) = G"];
    assert_all("differs", "use adam", &wrong);
}

/// The same gradients, put into the formula and into the rule followed step by step.
#[test]
fn the_formula_has_the_value_of_the_steps() {
    let values = "theta0 = 2\nlr = 0.3\nbeta = 0.6\nbeta1 = 0.7\nbeta2 = 0.8\nrho = 0.9\neps = 0.01\ndecay = 0.2\n\
                  g = [3, -1, 4, 2]\ng1 = 3\ng2 = -1\ng3 = 4\ng4 = 2\ng_2 = [5, 6, 7, 9]\ng1_2 = 5\ng2_2 = 6\ng3_2 = 7\ng4_2 = 9";
    let built_in =
        ["gd(lr = 1/t)", "momentum(beta = t/(t + 3))", "nesterov_torch", "adadelta", "adamw", "nadam", "lion"];
    let rules = built_in.into_iter().chain(["heavy", "optimistic", "extra"]).map(|rule| (rule, "theta"));
    for (rule, state) in rules.chain([("averaged", "a")]) {
        let asked = "unroll(theta, 4)\nunroll(theta, n) at n = 4\nunroll theta t".replace("theta", state);
        let outcome = run(&format!("{OWN_RULES}\n{values}\nuse {rule}\n{asked}")).ok();
        let results = outcome.of("value");
        near(&results[1]["value"], &numbers(&results[0]["value"]), 1e-12);
        assert_eq!(results[2]["proved"], json!(true), "{rule}");
    }
}

#[test]
fn a_rule_with_no_formula_is_refused() {
    refusals(&[("use amsgrad\nunroll vmax t", "not linear"), ("use fista\nunroll theta t", "formula")]);
}

#[test]
fn induction_needs_its_first_step_and_an_unbroken_chain() {
    let sums =
        ["sum(i = 1..n, i*r^i) = r*(1 - (n + 1)*r^n + n*r^(n + 1))/(1 - r)^2", "prod(i = 1..n, 1 + 1/i) = n + 1"];
    assert_all("proved", "", &sums);
    let wrong =
        ["sum(i = 1..n, i*2^i) = (n - 1)*2^(n + 1)", "sum(i = 4..n, 1)/(n - 3) = 0", "sum(i = 1..n, 1) = min(n, 40)"];
    assert_all("differs", "", &wrong);
}

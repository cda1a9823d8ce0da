//! Huge input gets an answer, or a quick error that names the limit.

use crate::support::{near, run};

#[test]
fn input_past_a_limit_is_refused_by_name() {
    for script in [
        format!("{}x{}", "(".repeat(5000), ")".repeat(5000)),
        format!("{}x", "-".repeat(5000)),
        "1e999999999 + 1".into(),
        "sum(i = 1..10^13, sin(i))".into(),
        "rand(10^11, 1)".into(),
        "diff(sin(x), x, 100000)".into(),
        "solve((x - [1, 2])^2*(x^100000 - 2) = 0, x)".into(),
        "for i in 1..10^12\nend".into(),
        "use amsgrad\nunroll theta 100000".into(),
        "f(x[300000]) = norm(x)^4\nhess f at ones(300000)".into(),
    ] {
        let outcome = run(&script);
        assert!(outcome.error().contains("limit"), "{script:.40}: {}", outcome.error());
    }
}

#[test]
fn a_tower_of_calls_stays_shared() {
    let floors: String = (0..60).map(|k| format!("f{}(x) = (f{k}(x) + sin(f{k}(x)))/2\n", k + 1)).collect();
    near(&run(&format!("f0(x) = x\n{floors}f60'(0)")).ok().values(), &[1.0], 0.0);
}

#[test]
fn a_long_run_rewinds_from_its_checkpoints() {
    let outcome = run("use gd(lr = 1)\nstart -x at 0\nstep 20000000\nback 12345").ok();
    near(&outcome.last()["x"], &[19_987_655.0], 0.0);
}

#[test]
fn a_constant_cannot_be_exported() {
    assert!(run("export 2 to \"f.py\"").error().contains("no variables"));
}

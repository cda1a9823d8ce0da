//! The files that gradus writes: saved sessions, reports, and what they must not replace.

use std::fs;

use tempfile::TempDir;

use crate::support::{Script, gradus, near, run};

#[test]
fn a_session_saved_by_the_first_release_loads() {
    let script = Script::new("load \"old.grad\"\n(total, half, q([1, 2]), run.t, here)");
    let outcome = script.file("old.grad", include_str!("../saved/0.1.0.grad")).run().ok();
    // The point is that of 17 steps of the heavy ball, worked out apart.
    let wanted = [36.0, 4f64.ln(), 11.0, 17.0, -0.9912889388419823, 0.9916337194241048];
    near(&outcome.last()["value"], &wanted, 1e-12);
}

#[test]
fn a_saved_session_keeps_results_and_writes_nothing() {
    let script = "f(x) = x^2\nexport f to \"f.py\"\nfor k in 1..2\n    time plot k f to \"f{k}.svg\"\n    a = k\nend\n\
                  sweep gd(lr = [0.1, 0.5]) on f from 1 steps 1 to \"s.csv\"\nsave \"s.grad\"";
    let saved = run(script).ok().file("s.grad");
    assert_eq!(saved, "f(x) = x^2\nfor k in 1..2\n    a = k\nend\nsweep gd(lr = [0.1, 0.5]) on f from 1 steps 1\n");
    assert!(run(&saved).ok().of("file").is_empty());
}

/// An example that reads a file is saved by its name, so it would write its files again.
#[test]
fn no_example_both_reads_and_writes_files() {
    let folders =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts")).unwrap().flatten().map(|entry| entry.path());
    let paths = folders.flat_map(|path| {
        fs::read_dir(&path).map_or(vec![path], |all| all.flatten().map(|entry| entry.path()).collect())
    });
    let scripts: Vec<String> = paths.map(|path| fs::read_to_string(path).unwrap()).collect();
    let reads = |script: &&String| script.lines().any(|line| line.starts_with("data ") && line.contains(" = \""));
    let readers: Vec<_> = scripts.iter().filter(reads).collect();
    assert!(!readers.is_empty() && readers.iter().all(|script| !script.contains(" to \"")));
}

#[test]
fn a_report_spares_the_files_that_were_not_named() {
    let script = Script::new("plot x^2\nreport to \"lab.md\"\nreport to \"lab.md\"");
    let outcome = script.file("lab-figure-1.svg", "mine").run().ok();
    assert_eq!(outcome.file("lab-figure-1.svg"), "mine");
    assert!(outcome.file("lab.md").contains("lab-figure-2.svg") && outcome.file("lab-figure-2.svg").contains("<svg"));
    assert!(!outcome.folder.path().join("lab-figure-3.svg").exists());
}

#[test]
fn a_report_typesets_the_gradient_at_a_point() {
    let report = run("use newton\nstart x^4 at 1\nstep\nexplain step\nreport to \"r.md\"").ok().file("r.md");
    assert!(
        report.contains(r"\nabla f\left(\theta\right)") && report.contains(r"\nabla^{2} f\left(\theta\right)"),
        "{report}"
    );
}

#[test]
fn a_piped_script_cannot_overwrite_itself() {
    let (folder, script) = (TempDir::new().unwrap(), "a = 1 # mine\r\nsave \"s.grad\"\r\n");
    let path = folder.path().join("s.grad");
    fs::write(&path, script).unwrap();
    let output = gradus(folder.path()).stdin(fs::File::open(&path).unwrap()).output().unwrap();
    assert_eq!((output.status.code(), fs::read_to_string(&path).unwrap().as_str()), (Some(2), script));
}

/// These are the first release's, and scripts rely on them.
#[test]
fn a_seed_gives_the_same_numbers_in_every_release() {
    let drawn = [0.6570395114166052, 0.5346159873685892, 0.29639578155972235, -1.5805993201161754];
    near(&run("rand(2, 1); randn(2, 7)").ok().values(), &drawn, 0.0);
    // At this rate each step lands on its row.
    let rows = "data d = {x: 1..6}; use sgd(lr = 0.5, seed = 3); start mean(d, (w - x)^2) at 0; for k in 1..6; step; here; end";
    near(&run(rows).ok().values(), &[6.0, 1.0, 4.0, 3.0, 5.0, 2.0], 0.0);
}

#[test]
fn the_prose_of_a_report_is_markdown_and_runs_nothing() {
    let script = "## On $\\beta$\n# It is **fast**, for $5 or $6:\n#\n# - see [this](https://example.org)\n# - $$\\frac{a}{b}$$\n#\n\
                  # <script>x</script>\n#\n# <img src=x> [y](JavaScript:y) $\\operatorname{<b>}$ $\\def\\a{\\a\\a}\\a$\n#\n# ```\n\
                  1 + 1\nreport to \"r.html\"\nreport to \"r.md\"";
    let outcome = Script::new(script).run().ok();
    let (html, markdown) = (outcome.file("r.html"), outcome.file("r.md"));
    for wanted in
        ["<h2>On <math", "<strong>fast</strong>", "$5 or $6", "<li>", "<mfrac>", "href=\"https://example.org\""]
    {
        assert!(html.contains(wanted), "{wanted}: {html}");
    }
    assert!(["<script", "<img", "<b>", "href=\"Java"].iter().all(|markup| !html.contains(markup)), "{html}");
    assert!(!markdown.replace("\\<", "").contains('<') && !markdown.contains(" [y]("), "{markdown}");
    assert!(markdown.contains("## On $\\beta$") && markdown.matches("```").count() == 2, "{markdown}");
}

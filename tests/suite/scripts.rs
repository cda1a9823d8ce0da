//! The command line, and the statements for scripts.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, Script, gradus, near, run};

const HALVING: &str = "f(x) = x^2\nuse gd(lr = 0.25)\nstart f at 1\n";

fn printed(outcome: &Outcome) -> Vec<&str> {
    outcome.of("text").iter().map(|result| result["text"].as_str().unwrap()).collect()
}

/// The exit status and standard output of the binary, given arguments and piped input.
fn call(arguments: &[&str], input: &str) -> (i32, String) {
    let folder = TempDir::new().unwrap();
    let mut command = gradus(folder.path());
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn statements_come_from_arguments_or_a_pipe() {
    assert_eq!(call(&["-e", "print 1 + 1", "-e", "-4"], ""), (0, "2\n-4\n".into()));
    assert_eq!(call(&[], "2; 1/3\n"), (0, "2\n1/3 ≈ 0.333333333333\n".into()));
    assert_eq!(call(&["-e", "1", "-e", "quit", "-e", "2"], ""), (0, "1\n".into()));
}

#[test]
fn the_exit_status_tells_a_failed_claim_from_an_error() {
    let failed = run("a = 3\nassert a < 2, \"too big\"\n5");
    assert_eq!((failed.status, &failed.last()["value"]), (1, &json!(5.0)));
    assert_eq!(failed.of("assert")[0]["text"], "fails: a < 2\n  a is 3\n  too big");

    let stopped = run("assert 2 < 1\n\n  1 +* 2\n5");
    assert_eq!((stopped.status, stopped.results.len()), (2, 2));
    assert_eq!((&stopped.last()["line"], &stopped.last()["column"]), (&json!(3), &json!(6)));
}

#[test]
fn a_missing_script_is_an_error_in_json_too() {
    let (status, stdout) = call(&["--json", "absent.grad"], "");
    let error: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((status, &error["kind"]), (2, &json!("error")));
    assert!(error["message"].as_str().unwrap().contains("absent.grad"));
}

#[test]
fn an_error_shows_the_line_the_place_and_the_fix() {
    let wanted = "error: `tabel` is not a command\n  at case.grad:2:1\n  2 │ tabel last 3\n      ^^^^^\nhint: did you mean `table`?\n";
    assert_eq!(Script::new("1\ntabel last 3").human().stderr, wanted);
}

#[test]
fn an_error_in_a_loaded_script_points_into_it() {
    let outcome = Script::new("load \"lib/a.grad\"")
        .file("lib/a.grad", "load \"b.grad\"")
        .file("lib/b.grad", "1\n2\nln(-1)")
        .run();
    assert_eq!((&outcome.last()["file"], &outcome.last()["line"]), (&json!("lib/b.grad"), &json!(3)));
    let circle = Script::new("load \"a.grad\"").file("a.grad", "load \"./case.grad\"").run();
    assert!(circle.error().contains("case.grad"));
}

#[test]
fn scripts_are_read_as_editors_save_them() {
    let utf16: Vec<u8> = "\u{feff}θ = 2\r\n3θ\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    near(&Script::new("").file("case.grad", utf16).run().ok().values(), &[6.0], 0.0);
    near(&Script::new("").file("case.grad", b"# caf\xe9\r1 + 1").run().ok().values(), &[2.0], 0.0);
}

#[test]
fn set_overrides_a_definition_but_not_an_update() {
    let script = "a = 2\nb = 10a\na = a + 1\n[a, b]";
    near(&Script::new(script).arg("--set").arg("a=1/2").run().ok().values(), &[1.5, 5.0], 0.0);
    let misspelt = Script::new("rate = 1\nrate").arg("--set").arg("rat=2").run();
    assert!(misspelt.error().contains("did you mean `rate`") && misspelt.results.len() == 1);
}

#[test]
fn a_closed_pipe_ends_the_script_quietly() {
    let mut command = gradus(&std::env::temp_dir());
    command.args(["-e", "for k in 1..1000000; print \"{k}\"; end"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "1");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = gradus(&std::env::temp_dir()).args(["--json", "-e", "1"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("no space left"));
}

#[test]
fn a_file_that_cannot_be_written_is_named() {
    assert!(run(&format!("{HALVING}table to \"out/t.csv\"")).error().contains("no folder \"out\""));
    assert!(run(&format!("{HALVING}table to \"t.xyz\"")).error().contains(".csv"));
    let own = run("1\nsave \"./case.grad\"");
    assert!(own.error().contains("not overwritten"));
    assert_eq!(own.file("case.grad"), "1\nsave \"./case.grad\"\n");
}

#[test]
fn loops_nest_and_their_names_do_not_leak() {
    let outcome =
        run("k = 7\nfor k in 1..2\n for p in [(k, 0.5), (3, 4)]\n  print \"{k:02d} {p}\"\n end\nend\nprint k");
    assert_eq!(printed(&outcome.ok()), ["01 [1, 0.5]", "01 [3, 4]", "02 [2, 0.5]", "02 [3, 4]", "7"]);
}

#[test]
fn print_takes_text_values_and_verdicts() {
    let outcome =
        run(&format!("{HALVING}run\nprint(\"{{{{a}}}} {{run.status}}\", 1/8)\nprint \"{{pi:.2f}} {{eye(2)/3:.1f}}\""));
    assert_eq!(printed(&outcome.ok()), ["{a} minimum 0.125", "3.14 [[0.3, 0.0], [0.0, 0.3]]"]);
}

#[test]
fn table_chooses_rows() {
    let steps = |options: &str| -> Value {
        let outcome = run(&format!("{HALVING}step 25\ntable {options}")).ok();
        outcome.last()["rows"].as_array().unwrap().iter().map(|row| row[0].clone()).collect()
    };
    assert_eq!(steps("every 10"), json!([0, 10, 20, 25]));
    assert_eq!(steps("last 2"), json!([24, 25]));
    assert_eq!(steps("every 10 last 2"), json!([20, 25]));
    assert_eq!(steps("first 2"), json!([0, 1]));
    assert_eq!(steps("last 1000").as_array().unwrap().len(), 26);
}

#[test]
fn table_has_the_state_of_each_optimizer_used() {
    let script = "f(x, y) = x^2 + y^2\nuse gd(lr = 0.25)\nstart f at (6, 8)\nstep\nuse momentum(lr = 0.5)\nstep\ntable to \"t.csv\"";
    let wanted =
        "t,x,y,f,grad_norm,v_x,v_y\n0,6.0,8.0,100.0,20.0,,\n1,3.0,4.0,25.0,10.0,,\n2,0.0,0.0,0.0,0.0,3.0,4.0\n";
    assert_eq!(run(script).ok().file("t.csv"), wanted);
}

#[test]
fn table_gives_a_matrix_state_by_its_norm() {
    let rule = "optimizer scaled(lr = 1)\n state H = 3eye(2)\n theta -= lr*H*grad(theta)\nend\nuse scaled";
    let outcome = run(&format!("{rule}\nstart booth at (1, 3)\ntable")).ok();
    assert_eq!(outcome.last()["columns"][5], "H_norm");
    near(&outcome.last()["rows"][0][5], &[18f64.sqrt()], 1e-15);
}

#[test]
fn table_shows_a_sweep_until_the_run_moves() {
    let sweep = "sweep gd(lr = [0.1, 0.25, 0.5]) on f from 1 steps 1";
    let outcome = run(&format!("{HALVING}{sweep}\ntable last 2\nstep\ntable")).ok();
    let tables = outcome.of("table");
    assert_eq!((&tables[0]["columns"][0], &tables[0]["rows"][0][0]), (&json!("lr"), &json!(0.25)));
    assert_eq!(tables[1]["columns"][0], "t");
}

#[test]
fn table_stays_readable_for_long_runs_and_many_variables() {
    let script = "f(x[5000]) = sum(i = 1..5000, x[i]^2)\nuse adam\nstart f at ones(5000)\nstep 100\ntable";
    let shown = Script::new(script).human().ok().stdout;
    assert!(shown.lines().count() < 50 && shown.contains("of 5000 variables") && shown.contains("101 rows"), "{shown}");
}

#[test]
fn a_saved_session_repeats_from_another_folder() {
    let script = "load \"lib/model.grad\"\nrate = 1\nfor k in 1..2\n data d = \"d{k}.csv\"\nend\n\
                  use heavy(lr = rate, batch = 1)\nstart loss at 0\nstep 7\nsave \"out/mine.grad\"";
    let model = "optimizer heavy(lr = 1)\n state v = 0\n v = v/2 + grad(theta)\n theta -= lr*v\nend\n\
                 data d = \"../d1.csv\"\nloss(w) = mean(d, (w - x)^2)";
    let files =
        Script::new(script).file("lib/model.grad", model).file("d1.csv", "x\n1\n2\n").file("d2.csv", "x\n5\n9\n3\n");
    let first = files.file("out/keep", "").arg("--set").arg("rate=0.1").run().ok();
    fs::remove_file(first.folder.path().join("lib/model.grad")).unwrap();
    let second = run(&format!("load \"{}\"", first.folder.path().join("out/mine.grad").display())).ok();
    assert_eq!(first.of("run").last(), second.of("run").last());
}

#[test]
fn a_loop_is_saved_round_by_round_from_the_first_that_reads_a_file() {
    let script = "total = 0\nfor k in 1..3\n total = 2total + k\n for j in 3..k\n  load \"add.grad\"\n end\nend\nsave \"s.grad\"";
    let saved = Script::new(script).file("add.grad", "total = total + 100").run().ok().file("s.grad");
    near(&run(&format!("{saved}total")).ok().values(), &[111.0], 0.0);
}

#[test]
fn save_keeps_what_was_typed() {
    let kept = "# Halving.\nf(x) = x^2\nfor k in [1, 2]\n    f(k)\nend\n";
    assert_eq!(run(&format!("{kept}help\nlist\nsave \"s.grad\"")).ok().file("s.grad"), kept);
}

#[test]
fn save_loses_no_script() {
    let loaded = Script::new("load \"s.grad\"\nb = 2\nsave \"s.grad\"").file("s.grad", "a = 1\n").run();
    assert!(loaded.error().contains("not overwritten") && loaded.file("s.grad") == "a = 1\n");
    let slip = Script::new("save \"s.grad\"").file("s.grad", "a = 1\n").run();
    assert!(slip.error().contains("nothing to save") && slip.file("s.grad") == "a = 1\n");
}

#[test]
fn habits_get_the_gradus_spelling() {
    for (typed, offered) in [
        ("undo", "`back`"),
        ("gradient f", "`grad f`"),
        ("Run", "`run`"),
        ("newton f from 0", "`use newton`"),
        ("table 5", "[last N]"),
        ("print 'hello'", "double quotes"),
        ("load \"d.csv\"", "data d = \"d.csv\""),
        ("assert 1 + 2", "not a condition"),
    ] {
        let outcome = Script::new(typed).file("d.csv", "x\n1\n").run();
        assert!(outcome.error().contains(offered), "{}", outcome.error());
    }
}

#[test]
fn a_report_has_comments_formulas_tables_and_plots() {
    let script = format!(
        "## A <i>title\n# Some words.\n{HALVING}diff(1/x, x)\nstep 2\ntable\nplot path to \"p.png\"\n\
         print \"<script>*\"\nreport to \"r.html\"\nreport \"Lab\" to \"r.md\""
    );
    let outcome = run(&script).ok();
    let (html, markdown) = (outcome.file("r.html"), outcome.file("r.md"));
    for part in ["<h2>A &lt;i&gt;title</h2>", "<p>Some words.</p>", "<mfrac>", "<table>", "<svg", "&lt;script&gt;"] {
        assert!(html.contains(part), "{part}");
    }
    for part in ["# Lab\n", "\\frac", "| 2 | 0.25 |", "(<r-figure-1.svg>)", "\\<script\\>\\*"] {
        assert!(markdown.contains(part), "{part}");
    }
    assert!(outcome.file("r-figure-1.svg").contains("<svg"));
}

#[test]
fn products_and_bars_in_prose_are_not_markup() {
    let prose = "# Take 2*x*y, *not* this.\n#\n# | f | g |\n# |---|---|\n# | $|x|$ | last |\nreport to \"r.html\"";
    let html = run(prose).ok().file("r.html");
    assert!(html.contains("2*x*y, <em>not</em>") && html.contains("<td>last</td>"), "{html}");
}

#[test]
fn reset_forgets_and_list_shows() {
    let outcome = run("a = 2\nlist\nreset\n3a").ok();
    assert!(printed(&outcome)[0].contains("a = 2"));
    assert_eq!(outcome.last()["text"], "3*a");
}

#[test]
fn time_runs_its_statement() {
    let outcome = run("time a = 2\ntime = 3\ntime*a\ntime").ok();
    assert!(outcome.of("text")[0]["seconds"].is_number());
    near(&outcome.values(), &[6.0, 3.0], 0.0);
}

#[test]
fn examples_are_inside_the_binary() {
    let outcome = run("examples\nexamples rosenbrock\nexamples to \"copy\"").ok();
    assert!(printed(&outcome)[0].contains("rosenbrock"));
    assert!(outcome.file("newton.svg").contains("<svg") && outcome.file("copy/rosenbrock.grad").contains("use newton"));
}

#[test]
fn print_takes_a_call_or_a_formula_in_brackets() {
    let outcome = run("print(1 + 2)/2\nprint (1 + 2)/2\nprint(\"a\", 1)\nprint (\"a\", 1)\nprint()").ok();
    assert_eq!(printed(&outcome), ["1.5", "1.5", "a 1", "a 1", ""]);
}

#[test]
fn a_loop_can_go_through_optimizers() {
    let script = "f(x) = x^2\nfor o in [gd, adam]\n use o(lr = 0.25)\n start f at 1\n step\n print here\nend";
    // A step of gd is 0.25*2, and the first of Adam is its rate.
    assert_eq!(printed(&run(script).ok()), ["0.5", "0.75"]);
}

#[test]
fn help_knows_the_words_of_a_course() {
    for (words, leads_to) in [
        ("lagrange", "explain stationary"),
        ("KKT conditions", "multiplier"),
        ("convexity", "convex f"),
        ("matrices", "matrix A"),
        ("implicit differentiation", "given"),
        ("positive definite", "definite A"),
        ("Newton's method", "optimizer newton"),
        ("inner product", "help dot"),
    ] {
        assert!(Script::new(&format!("help {words}")).human().ok().stdout.contains(leads_to), "{words}");
    }
}

//! The REPL, driven through a pseudo-terminal.
#![cfg(unix)]

use std::fs;

use rexpect::session::{PtySession, spawn_command};
use tempfile::TempDir;

use crate::support::{self, gradus};

/// Only a hang takes this long.
const PATIENCE_MS: u64 = 60_000;
/// The line editor asks for bracketed paste each time that it is ready for keys.
const READY: &str = "\x1b[?2004h";

struct Terminal {
    session: PtySession,
}

impl Terminal {
    fn open(folder: &TempDir, environment: &[(&str, &str)], arguments: &[&str]) -> Self {
        let mut command = gradus(folder.path());
        command.args(arguments).env("TERM", "xterm").env("NO_COLOR", "1").env("GRADUS_HISTORY", "history");
        command.envs(environment.iter().copied());
        let mut terminal = Self { session: spawn_command(command, Some(PATIENCE_MS)).unwrap() };
        terminal.wait_for(READY);
        terminal
    }

    fn press(&mut self, keys: &str) {
        self.session.send(keys).unwrap();
        self.session.flush().unwrap();
    }

    fn wait_for(&mut self, text: &str) -> String {
        // The reader takes each byte for a character.
        let as_read: String = text.bytes().map(char::from).collect();
        let read = self.session.exp_string(&as_read).unwrap();
        String::from_utf8_lossy(&read.chars().map(|c| c as u8).collect::<Vec<_>>()).into()
    }

    /// Types a line, and returns what is printed before the next prompt.
    fn enter(&mut self, keys: &str) -> String {
        self.press(&format!("{keys}\r"));
        self.wait_for("\x1b[?2004l");
        self.wait_for(READY)
    }

    #[track_caller]
    fn expect(&mut self, keys: &str, wanted: &str) {
        let shown = self.enter(keys);
        assert!(shown.contains(wanted), "{keys:?} gave {shown:?}");
    }
}

#[test]
fn a_first_run_survives_mistakes_and_goes_on_over_lines() {
    let folder = TempDir::new().unwrap();
    let mut terminal = Terminal::open(&folder, &[], &[]);
    terminal.enter("f(x, y) = (1 - x)^2 +");
    terminal.wait_for("...> ");
    terminal.enter("100(y - x^2)^2");
    terminal.expect("f(x, y) = 1/2x", "error");
    terminal.enter("g(x) = (1 +");
    terminal.enter("\x03");
    terminal.expect("use newton; start f at (-1.2, 1); run", "minimum");
    let table = terminal.enter("table");
    assert!(table.contains("grad_norm") && !table.contains("\x1b[1m"), "{table:?}");
    terminal.press("a = 20\rb = 22\ra + b\r");
    terminal.wait_for("42");
    terminal.wait_for(READY);
    terminal.press("\x04");
    terminal.session.exp_eof().unwrap();
}

#[test]
fn tab_completes() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("constants.grad"), "velocity = 21").unwrap();
    let mut terminal = Terminal::open(&folder, &[], &[]);
    terminal.expect("loa\t \"const\t\"", "velocity = 21");
    terminal.expect("\\theta\t = 2velo\t", "42");
    terminal.expect("theta + 1", "43");
    terminal.enter("data d = {`Time (s)`: [100, 23]}");
    terminal.expect("sum(d, `Ti\t)", "123");
    terminal.expect("use adade\t(rh\t0.5)", "rho = 0.5");
}

#[test]
fn colours_and_hints_appear_while_typing() {
    let folder = TempDir::new().unwrap();
    let mut terminal = Terminal::open(&folder, &[("NO_COLOR", "")], &[]);
    terminal.press("load ");
    terminal.wait_for("\x1b[34mload");
    terminal.wait_for("\"FILE.grad\"");
}

#[test]
fn ctrl_c_pauses_every_time_and_the_run_can_be_saved() {
    let folder = TempDir::new().unwrap();
    let start = "f(x, y) = sin(x) + y^2; use momentum(lr = 1e-12); start f at (1, 1)";
    let mut terminal = Terminal::open(&folder, &[], &["-i", "-e", start]);
    for statement in ["step 10^15", "for k in 1..3; step 10^15; end"] {
        terminal.press(&format!("{statement}\r"));
        terminal.wait_for("Ctrl-C stops");
        terminal.press("\x03");
        assert!(terminal.wait_for(READY).contains("interrupted"));
    }
    terminal.enter("table last 1 to \"paused.csv\"; save \"paused.grad\"");
    let saved = fs::read_to_string(folder.path().join("paused.grad")).unwrap();
    let paused = fs::read_to_string(folder.path().join("paused.csv")).unwrap();
    assert!(!saved.contains("10^15"), "{saved}");
    assert_eq!(support::run(&format!("{saved}table last 1 to \"paused.csv\"")).ok().file("paused.csv"), paused);
}

#[test]
fn ctrl_c_in_a_loop_undoes_only_the_statement_that_it_cuts_short() {
    let folder = TempDir::new().unwrap();
    let mut terminal = Terminal::open(&folder, &[], &["-i", "-e", "done = 0"]);
    terminal.press("for n in [1, 2, 10^10]; total = sum(i = 1..n, sin(i)); done = done + 1; end\r");
    terminal.wait_for("Ctrl-C stops");
    terminal.press("\x03");
    assert!(terminal.wait_for(READY).contains("in round 3 of 3"));
    terminal.expect("1000done + floor(100total)", "2175");
    terminal.enter("save \"loop.grad\"");
    let saved = fs::read_to_string(folder.path().join("loop.grad")).unwrap();
    assert_eq!(support::run(&format!("{saved}1000done + floor(100total)")).ok().last()["value"], 2175.0);
}

#[test]
fn a_paused_minimize_is_saved_at_its_step() {
    let folder = TempDir::new().unwrap();
    let chain = "f(x[3000]) = sum(i = 1..2999, 100(x[i + 1] - x[i]^2)^2 + (1 - x[i])^2)";
    let mut terminal = Terminal::open(&folder, &[], &["-i", "-e", chain]);
    terminal.press("minimize f from -ones(3000)\r");
    terminal.wait_for("Ctrl-C stops");
    terminal.press("\x03");
    assert!(terminal.wait_for(READY).contains("interrupted"));
    terminal.enter("table last 2 to \"paused.csv\"; save \"paused.grad\"");
    let [saved, paused] =
        ["paused.grad", "paused.csv"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    assert!(
        support::run(&format!("{saved}table last 2 to \"paused.csv\"")).ok().file("paused.csv") == paused,
        "{saved}"
    );
}

#[test]
fn a_saved_session_can_grow_but_not_lose_text() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("s.grad");
    for (before, after) in [("a = 1\n", "a = 1\nb = 2\n"), ("a = 1 # metres\n", "a = 1 # metres\n")] {
        fs::write(&path, before).unwrap();
        Terminal::open(&folder, &[], &["-i", "s.grad"]).enter("b = 2; save \"s.grad\"");
        assert_eq!(fs::read_to_string(&path).unwrap(), after);
    }
    Terminal::open(&folder, &[], &[]).expect("c = 3; save \"s.grad\"", "holds other work");
    assert!(fs::read_to_string(&path).unwrap().starts_with("a = 1"));
}

#[test]
fn the_prompt_asks_before_replacing_what_it_did_not_write() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("f.py");
    let mut terminal = Terminal::open(&folder, &[], &[]);
    for (answer, is_replaced) in [("", false), ("no", false), ("y", true)] {
        fs::write(&path, "mine").unwrap();
        terminal.enter("export x^2 to \"f.py\"");
        terminal.wait_for("[y/N]");
        terminal.expect(answer, if is_replaced { "wrote" } else { "left as it is" });
        assert_eq!(fs::read_to_string(&path).unwrap() != "mine", is_replaced);
    }
    terminal.expect("export x^3 to \"f.py\"", "wrote");
    fs::write(&path, "edited since").unwrap();
    terminal.enter("export x^4 to \"f.py\"");
    terminal.wait_for("[y/N]");
}

#[test]
fn history_lasts_and_an_unwritable_one_is_only_mentioned() {
    let folder = TempDir::new().unwrap();
    Terminal::open(&folder, &[], &[]).expect("6*7", "42");
    Terminal::open(&folder, &[], &[]).expect("\x1b[A", "42");

    let mut terminal = Terminal::open(&folder, &[("GRADUS_HISTORY", "history/below_a_file")], &[]);
    terminal.expect("1 + 1", "No history is kept");
    assert!(!terminal.enter("2 + 2").contains("history"));
}

#[test]
fn ctrl_c_abandons_a_fit_or_a_picture_and_leaves_nothing_behind() {
    let folder = TempDir::new().unwrap();
    let start =
        "data d = {x: linspace(0, 9, 300), y: randn(300, 1)}; fit y = c + 0x on d; compare gd on booth from (0, 0)";
    let mut terminal = Terminal::open(&folder, &[], &["-i", "-e", start]);
    let waves: Vec<_> = (1..=20).map(|k| format!("a{k}*sin(w{k}*x + p{k})")).collect();
    for statement in [&format!("fit y = {} on d", waves.join(" + ")), "plot path with size = (4000, 4000) to \"p.gif\""]
    {
        terminal.press(&format!("{statement}\r"));
        terminal.wait_for("Ctrl-C stops");
        terminal.press("\x03");
        assert!(terminal.wait_for(READY).contains("interrupted"));
    }
    terminal.expect("fit.dof", "299");
    assert!(fs::read_dir(folder.path()).unwrap().all(|file| file.unwrap().file_name() == "history"));
}

#[test]
fn ctrl_c_ends_one_long_evaluation() {
    let folder = TempDir::new().unwrap();
    let mut terminal = Terminal::open(&folder, &[], &["-i", "-e", "minimize (x - 3)^2 from 0"]);
    for first in ["1", "x"] {
        terminal.press(&format!("minimize sum(i = {first}..10^11, (x - sin(i))^4) from 1\r"));
        terminal.wait_for("Ctrl-C stops");
        terminal.press("\x03");
        assert!(terminal.wait_for(READY).contains("interrupted"));
        terminal.expect("14here", "42");
    }
}

//! Runs scripts through the binary, each in a folder of its own.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const GRADUS: &str = env!("CARGO_BIN_EXE_gradus");

pub struct Script {
    folder: TempDir,
    command: Command,
}

/// What a script printed and wrote.
#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    /// The lines of `--json`.
    pub results: Vec<Value>,
    pub folder: TempDir,
}

/// Runs a script with `--json`, whatever its exit status.
pub fn run(source: &str) -> Outcome {
    Script::new(source).run()
}

/// The binary, set to start in `folder`.
pub fn gradus(folder: &Path) -> Command {
    let mut command = Command::new(GRADUS);
    command.current_dir(folder).env_remove("CLICOLOR_FORCE").env_remove("COLUMNS");
    command
}

impl Script {
    pub fn new(source: &str) -> Self {
        let folder = TempDir::new().unwrap();
        Self { command: gradus(folder.path()), folder }.file("case.grad", format!("{source}\n"))
    }

    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn arg(mut self, argument: &str) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    /// Runs with `--json`.
    pub fn run(self) -> Outcome {
        let mut outcome = self.arg("--json").human();
        outcome.results = outcome.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
        outcome
    }

    /// Runs with the output for people, which is in `stdout` and `stderr`.
    pub fn human(mut self) -> Outcome {
        let output = self.command.arg("case.grad").output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let status = output.status.code().filter(|status| *status <= 2).unwrap_or_else(|| panic!("crashed: {stderr}"));
        Outcome { status, stdout, stderr, results: Vec::new(), folder: self.folder }
    }
}

impl Outcome {
    /// Insists on exit status 0.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{}{}", self.stdout.lines().last().unwrap_or_default(), self.stderr);
        self
    }

    /// Insists on an error, and gives its message.
    #[track_caller]
    pub fn error(&self) -> &str {
        assert_eq!(self.status, 2, "{}", self.stdout);
        self.last()["message"].as_str().unwrap()
    }

    #[track_caller]
    pub fn last(&self) -> &Value {
        self.results.last().expect("nothing was printed")
    }

    pub fn of(&self, kind: &str) -> Vec<&Value> {
        self.results.iter().filter(|result| result["kind"] == kind).collect()
    }

    /// The `value` field of each value, as a list.
    pub fn values(&self) -> Value {
        self.of("value").into_iter().map(|result| result["value"].clone()).collect()
    }

    /// The `text` field of each value, as a list.
    pub fn texts(&self) -> Value {
        self.of("value").into_iter().map(|result| result["text"].clone()).collect()
    }

    #[track_caller]
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.folder.path().join(name)).unwrap_or_else(|error| panic!("{name}: {error}\n{}", self.stdout))
    }

    #[track_caller]
    pub fn file(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }
}

/// A number or nested lists of them, in reading order. `"nan"` and `"inf"` count.
#[track_caller]
pub fn numbers(json: &Value) -> Vec<f64> {
    match json {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        Value::String(word) => vec![word.parse().unwrap()],
        _ => vec![json.as_f64().unwrap_or_else(|| panic!("{json} is not a number"))],
    }
}

/// Insists that the numbers in `json` are the wanted ones, to a relative tolerance. A wanted 0 allows it absolutely.
#[track_caller]
pub fn near(json: &Value, wanted: &[f64], tolerance: f64) {
    let got = numbers(json);
    let close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= tolerance * if *b == 0.0 { 1.0 } else { b.abs() };
    assert!(got.len() == wanted.len() && got.iter().zip(wanted).all(close), "got {got:?}, wanted {wanted:?}");
}

/// Each script's last value.
#[track_caller]
pub fn values(cases: &[(&str, &[f64])]) {
    for (script, wanted) in cases {
        println!("{script}");
        near(&run(script).ok().last()["value"], wanted, 1e-11);
    }
}

/// Each script's error, with its hint, has these words in it.
#[track_caller]
pub fn refusals(cases: &[(&str, &str)]) {
    for (script, words) in cases {
        let outcome = Script::new(script).human();
        assert!(outcome.status == 2 && outcome.stderr.contains(words), "{script:.200}: {}", outcome.stderr);
    }
}

//! The command line: its options, and the exit status.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::exit;
use std::sync::Arc;

use super::console::Console;
use super::prompt;
use crate::diagnostic::Result;
use crate::session::{Failure, Session, Source};
use crate::syntax;
use clap::Parser;

const FAILED_CHECK: i32 = 1;
const ERROR: i32 = 2;

/// Symbolic optimization: exact derivatives, optimizers you can step through, honest verdicts.
///
/// With no script and no -e, gradus starts the REPL, or runs piped input as a script.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Exit status: 0 for success, 1 if a check or assert failed, 2 for an error.
For the language, try `gradus -e help` and `gradus -e examples`."
)]
struct Options {
    /// A script to run, or - for standard input
    #[arg(value_name = "FILE.grad")]
    script: Option<PathBuf>,

    /// Run a statement, after the script if there is one; may be repeated
    #[arg(short, long, value_name = "STATEMENT", allow_hyphen_values = true)]
    execute: Vec<String>,

    /// Stay in the REPL afterwards
    #[arg(short, long)]
    interactive: bool,

    /// Override a constant that the script defines; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,

    /// Print one JSON object a line, and nothing else on standard output
    #[arg(long)]
    json: bool,

    /// Show each statement and comment of the script before its results
    #[arg(long, conflicts_with = "json")]
    echo: bool,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').unwrap_or_default();
    match &syntax::tokens(name)[..] {
        [name] if name.is_name() && !value.trim().is_empty() => Ok((name.text.clone(), value.trim().into())),
        _ => Err("write NAME=VALUE, such as lr=0.1"),
    }
}

impl Options {
    fn has_script(&self) -> bool {
        self.script.is_some() || !self.execute.is_empty()
    }

    fn wants_repl(&self) -> bool {
        self.interactive || (!self.has_script() && io::stdin().is_terminal())
    }

    fn sources(&self) -> Result<Vec<Source>> {
        let script = match &self.script {
            Some(path) if path != "-" => Some(Source::open(path)?),
            None if self.has_script() || self.wants_repl() => None,
            _ => Some(Source::read(Source::PIPED, io::stdin())?),
        };
        let statements = (!self.execute.is_empty()).then(|| Source::new("-e", self.execute.join("\n")));
        Ok(script.into_iter().chain(statements).collect())
    }
}

/// Does what the arguments of this process ask for, and ends it.
pub fn main() -> ! {
    let options = Options::parse();
    let console = Arc::new(Console::new(options.json));
    let shown_on = console.clone();
    let mut session = Session::new(move |output| shown_on.show(output));
    let is_watched = session.watch(&console.monitor);

    let result = options.sources().map_err(Failure::from).and_then(|sources| {
        // A second Ctrl-C ends a script at once, as the first does if no handler can be set.
        let (is_script, monitor) = (!options.wants_repl(), console.monitor.clone());
        let on_ctrl_c = move || if is_script && monitor.is_interrupted() { exit(ERROR) } else { monitor.interrupt() };
        if is_watched {
            ctrlc::set_handler(on_ctrl_c).ok();
        }
        session.set_echo(options.echo);
        console.with_progress(|| session.run_all(sources, &options.set))
    });
    console.monitor.clear_interrupt();
    let mut status = if session.has_failed_check() { FAILED_CHECK } else { 0 };
    if let Some(failure) = result.err().filter(|_| !console.is_closed()) {
        console.report(&failure);
        status = ERROR;
    }
    if options.wants_repl() && !session.has_quit() && !console.is_closed() {
        session.set_echo(false);
        if io::stdin().is_terminal() {
            let asked_on = console.clone();
            session.set_confirmation(move |question| asked_on.without_progress(|| prompt::confirm(question)));
        }
        status =
            prompt::run(&mut session, &console).inspect_err(|failure| console.report(failure)).map_or(ERROR, |()| 0);
    }
    // Exiting here spares the time to free a large workspace.
    exit(status);
}

//! Running scripts, for the binary and for other Rust programs.

mod failure;

use std::sync::mpsc;

pub use failure::Failure;

pub use crate::commands::Source;
use crate::commands::{Context, Overrides};
use crate::diagnostic::{Error, Result, interrupt};
use crate::output::{Json, Output};
use crate::workspace::Workspace;

/// Room for the deepest formula that the limits allow. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// Runs a script, and returns the objects that `--json` would print.
///
/// ```
/// let results = gradus::run_script("f(x) = x^3\nf'(2)").unwrap();
/// assert_eq!(results[1]["value"], 12.0);
/// ```
pub fn run_script(text: &str) -> Result<Vec<serde_json::Value>, Failure> {
    let (sender, results) = mpsc::channel();
    let mut session = Session::new(move |output| {
        let json = serde_json::from_slice(&Json::from(output).to_line()?).expect("the output is JSON");
        sender.send(json).map_err(|error| Error::new(error.to_string()))
    });
    session.run(Source::new("script", text))?;
    Ok(results.try_iter().collect())
}

/// Definitions and runs that last from one text to the next.
pub struct Session {
    context: Context,
}

impl Session {
    /// `show` receives each result once its statement has succeeded.
    pub fn new(show: impl FnMut(Output) -> Result<()> + Send + 'static) -> Self {
        Self { context: Context::new(show) }
    }

    /// Runs the statements of a text, up to the first that fails. That one changes nothing.
    pub fn run(&mut self, source: Source) -> Result<(), Failure> {
        stacker::grow(STACK_BYTES, || self.context.run(source)).map_err(|(error, source)| Failure::new(error, source))
    }

    /// Runs texts in turn, with the values in `settings` in place of those that they give these constants.
    pub fn run_all(&mut self, sources: Vec<Source>, settings: &[(String, String)]) -> Result<(), Failure> {
        self.context.overrides = Overrides::new(settings, &sources)?;
        let result = sources.into_iter().try_for_each(|source| {
            if !self.has_quit() {
                self.run(source)?;
            }
            Ok(interrupt::check()?)
        });
        let overrides = std::mem::take(&mut self.context.overrides);
        if self.has_quit() { result } else { result.and_then(|()| Ok(overrides.check_used()?)) }
    }

    /// Shows each statement and comment before its results.
    pub fn set_echo(&mut self, echoes: bool) {
        self.context.echoes = echoes;
    }

    /// From now on, `confirm` is asked before a file is replaced that this session did not write.
    pub fn set_confirmation(&mut self, confirm: impl FnMut(&str) -> bool + Send + 'static) {
        self.context.confirm = Some(Box::new(confirm));
    }

    pub fn workspace(&self) -> &Workspace {
        &self.context.workspace
    }

    /// Whether a `check` or `assert` has failed.
    pub fn has_failed_check(&self) -> bool {
        self.context.has_failed_check
    }

    pub fn has_quit(&self) -> bool {
        self.context.has_quit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_statement_changes_nothing() {
        let mut session = Session::new(|_| Ok(()));
        let mut succeeds = |text| session.run(Source::typed(text)).is_ok();
        assert!(succeeds("a = 1"));
        assert!(!succeeds("for k in [1, 0]\n a = a + 1\n assert 2 < 1\n 1/k\nend"));
        assert!(!succeeds("a = 5 on"));
        assert!(succeeds("assert a = 1"));
        assert!(!session.has_failed_check() && session.workspace().get("k").is_none());
    }
}

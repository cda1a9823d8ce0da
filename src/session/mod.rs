//! Running scripts, for the binary and for other Rust programs.

mod failure;

use std::sync::{Arc, mpsc};

pub use failure::Failure;
use rayon::ThreadPool;

pub use crate::commands::Source;
use crate::commands::{Context, Overrides};
use crate::diagnostic::monitor::Monitor;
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
    /// Those of its monitor, if it has one.
    threads: Option<ThreadPool>,
}

impl Session {
    /// `show` receives each result once its statement has succeeded.
    pub fn new(show: impl FnMut(Output) -> Result<()> + Send + 'static) -> Self {
        Self { context: Context::new(show), threads: None }
    }

    /// From now on, `monitor` can interrupt this session and follow its progress. `false` if no thread could start.
    pub fn watch(&mut self, monitor: &Arc<Monitor>) -> bool {
        self.threads = monitor.thread_pool();
        self.threads.is_some()
    }

    /// Does work on the session's own threads, with a deep stack.
    fn enter<T: Send>(&mut self, work: impl FnOnce(&mut Context) -> T + Send) -> T {
        let context = &mut self.context;
        let work = || stacker::grow(STACK_BYTES, || work(context));
        match &self.threads {
            Some(threads) => threads.install(work),
            None => work(),
        }
    }

    /// Runs the statements of a text, up to the first that fails. That one changes nothing.
    pub fn run(&mut self, source: Source) -> Result<(), Failure> {
        self.enter(|context| context.run(source)).map_err(|(error, source)| Failure::new(error, source))
    }

    /// Runs texts in turn, with the values in `settings` in place of those that they give these constants.
    pub fn run_all(&mut self, sources: Vec<Source>, settings: &[(String, String)]) -> Result<(), Failure> {
        self.context.overrides = Overrides::new(settings, &sources)?;
        let result = sources.into_iter().try_for_each(|source| {
            if !self.has_quit() {
                self.run(source)?;
            }
            Ok(self.enter(|_| interrupt::check())?)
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

    #[test]
    fn two_sessions_have_their_own_interrupts_and_progress() {
        let start = |script: &'static str| {
            let (monitor, mut session) = (Arc::<Monitor>::default(), Session::new(|_| Ok(())));
            assert!(session.watch(&monitor));
            (monitor, std::thread::spawn(move || session.run(Source::typed(script)).is_ok()))
        };
        let (looping, endless_loop) = start("for i in 1..1000000\nfor j in 1..1000000\na = j\nend\nend");
        // The pieces of this sum run on every thread of the session.
        let (summing, endless_sum) = start("sum(j = 1..300000, sum(i = 1..300000, sin(1.5 i*j)))");
        let sees_progress = || looping.progress().is_some_and(|progress| progress.unit == "rounds");
        while !sees_progress() {
            assert!(!endless_loop.is_finished());
        }
        std::thread::sleep(std::time::Duration::from_millis(300));
        assert!(summing.progress().is_none() && !endless_sum.is_finished());

        summing.interrupt();
        assert!(!endless_sum.join().unwrap());
        assert!(start("assert sum(k = 1..2000000, 0.5 k) = 1000000500000").1.join().unwrap());
        assert!(!endless_loop.is_finished());
        looping.interrupt();
        assert!(endless_loop.join().unwrap());
    }
}

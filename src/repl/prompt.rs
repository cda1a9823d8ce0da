//! The prompt: read a statement, remember it, run it.

use std::path::PathBuf;

use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{Behavior, ColorMode, CompletionType, Config};

use super::console::{self, Console, PROMPT};
use super::helper::Helper;
use crate::diagnostic::Error;
use crate::output::{Output, Text};
use crate::session::{Failure, Session, Source};
use crate::syntax;

const CONTINUATION: &str = "   ...> ";
const HISTORY_LINES: usize = 5000;

type Editor = rustyline::Editor<Helper, FileHistory>;

/// Reads and runs statements until `quit` or the end of input.
pub fn run(session: &mut Session, console: &Console) -> Result<(), Failure> {
    let unreadable = |error| Error::new(format!("cannot read from the terminal: {error}"));
    let mut editor = editor().map_err(unreadable)?;
    let mut history = history_path();
    // There is no history the first time.
    history.iter().for_each(|path| drop(editor.load_history(path)));
    let welcome = Text::prose(". `help` lists the statements, `examples` has scripts to try, and `quit` leaves.");
    console.remark(&Output::text(Text::new().strong(concat!("gradus ", env!("CARGO_PKG_VERSION"))).append(welcome)));

    while !session.has_quit() && !console.is_closed() {
        editor.set_helper(Some(Helper::new(session.workspace().clone())));
        let text = match read_statement(&mut editor) {
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(unreadable(error).into()),
        };
        if let Err(error) = remember(&mut editor, &text, history.as_ref()) {
            let path = history.take().unwrap_or_default();
            console
                .remark(&Output::text(Text::new().faint(format!("No history is kept in {}: {error}", path.display()))));
        }
        console.monitor.clear_interrupt();
        let result = console.with_progress(|| session.run(Source::typed(as_help(text))));
        console.monitor.clear_interrupt();
        result.unwrap_or_else(|failure| console.report(&failure));
    }
    Ok(())
}

/// Asks a question, and takes anything but a yes for a no.
pub fn confirm(question: &str) -> bool {
    let answer = editor().and_then(|mut editor| editor.readline(&format!("{question} [y/N] ")));
    answer.is_ok_and(|answer| ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

fn editor() -> rustyline::Result<Editor> {
    let colour = if console::screen(std::io::stdout()).colour { ColorMode::Enabled } else { ColorMode::Disabled };
    let config = Config::builder()
        .max_history_size(HISTORY_LINES)?
        .completion_type(CompletionType::List)
        .completion_show_all_if_ambiguous(true)
        .color_mode(colour)
        .behavior(Behavior::PreferTerm);
    Editor::with_config(config.build())
}

/// One line, or as many as an open bracket, block or operator calls for.
fn read_statement(editor: &mut Editor) -> rustyline::Result<String> {
    let mut text = editor.readline(PROMPT)?;
    while syntax::is_incomplete(&text) {
        editor.helper_mut().into_iter().for_each(|helper| helper.is_continuing = true);
        match editor.readline(CONTINUATION) {
            Ok(line) => text = text + "\n" + &line,
            // Running what there is says what was left open.
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(text)
}

/// `?` and `?adam` ask for help, as in other REPLs.
fn as_help(text: String) -> String {
    text.strip_prefix('?').map(|topic| format!("help {topic}")).unwrap_or(text)
}

fn history_path() -> Option<PathBuf> {
    match std::env::var_os("GRADUS_HISTORY") {
        Some(path) => (!path.is_empty()).then(|| path.into()),
        None => Some(dirs::data_local_dir()?.join("gradus").join("history")),
    }
}

/// Adds to the history at once, so that it outlives a closed window.
fn remember(editor: &mut Editor, text: &str, file: Option<&PathBuf>) -> rustyline::Result<()> {
    editor.add_history_entry(text)?;
    let Some(file) = file else { return Ok(()) };
    file.parent().map(std::fs::create_dir_all).transpose()?;
    editor.append_history(file)
}

//! `examples`: the scripts that ship inside the binary.

use include_dir::{Dir, File, include_dir};
use itertools::Itertools;

use crate::commands::{Command, Context, Source, paths};
use crate::diagnostic::{Error, Result};
use crate::output::{Output, Table, Text};
use crate::syntax::Arguments;

static SCRIPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scripts");

pub const COMMAND: Command = Command {
    name: "examples",
    usage: &["examples", "examples NAME", "examples show NAME", "examples to \"FOLDER\""],
    summary: "list, run, show or copy the example scripts",
    help: "`examples NAME` runs one in this session and shows each statement before its result; the files that it \
           writes go to the current folder. `to` copies them all, with their data, into a new folder for you to edit.",
    examples: &["examples", "examples show rosenbrock"],
    words: &["show", "to"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if arguments.is_empty() {
        context.emit_aside(listing());
    } else if arguments.word("to") {
        let folder = context.string(arguments)?;
        arguments.finish()?;
        let path = paths::expand_home(&folder);
        let copied = std::fs::create_dir(&path).and_then(|()| SCRIPTS.extract(&path));
        copied.map_err(|error| paths::failure("create", &path, &error))?;
        context.emit_aside(Output::new("file").field("path", &*folder).line(Text::new().faint("wrote ").plain(folder)));
    } else if arguments.word("show") {
        context.emit_aside(Output::new("text").code(text(find(arguments)?)));
    } else {
        let script = find(arguments)?;
        perform(context, script, arguments.statement().text())?;
    }
    Ok(())
}

fn perform(context: &mut Context, script: &File, statement: &str) -> Result<()> {
    // Its data files must be beside it while it runs.
    let folder = tempfile::tempdir().and_then(|folder| SCRIPTS.extract(&folder).map(|()| folder));
    let folder = folder.map_err(|error| paths::failure("unpack the examples in", &std::env::temp_dir(), &error))?;
    let source = Source { path: Some(folder.path().join(script.path())), ..Source::new(name(script), text(script)) };
    let (mark, echoes) = (context.journal.mark(), std::mem::replace(&mut context.echoes, true));
    context.leave_unrecorded();
    context.run_nested(source)?;
    context.echoes = echoes;
    if context.journal.names_files_since(mark) {
        context.journal.forget_since(mark);
        context.journal.insert(mark, statement.into());
    }
    Ok(())
}

fn listing() -> Output {
    let row = |script| {
        let comment =
            text(script).lines().map_while(|line| line.strip_prefix('#')).map(|line| line.trim_matches(['#', ' ']));
        let comment = comment.take_while(|line| !line.is_empty()).join(" ");
        let sentence = comment.split_inclusive(". ").next().unwrap_or_default().trim();
        [Text::new().code(name(script)), Text::prose(sentence)]
    };
    let table = Table::aligned().with_rows(scripts(&SCRIPTS).into_iter().map(row));
    Output::new("text").table(table).gap().prose("`examples NAME` runs one, and `examples show NAME` prints it.")
}

/// The script that the rest of the statement names. Its folder and number may be left out.
fn find(arguments: &mut Arguments) -> Result<&'static File<'static>> {
    let start = arguments.span();
    let typed = arguments.rest_text().trim_matches('"').trim_end_matches(".grad");
    let (all, names) = (scripts(&SCRIPTS), names());
    let is_named =
        |name: &String| name.strip_suffix(typed).is_some_and(|start| start.is_empty() || start.ends_with(['/', '-']));
    names.iter().position(is_named).map(|index| all[index]).ok_or_else(|| {
        let error = Error::new(format!("there is no example `{typed}`")).hint("`examples` lists them");
        error
            .at(start.to(arguments.last_span()))
            .suggest(typed, names.iter().filter_map(|name| name.rsplit('/').next()))
    })
}

pub fn names() -> Vec<String> {
    scripts(&SCRIPTS).into_iter().map(name).collect()
}

fn scripts(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let here = folder.files().filter(|file| file.path().extension().is_some_and(|extension| extension == "grad"));
    here.chain(folder.dirs().flat_map(scripts)).collect()
}

fn name(script: &File) -> String {
    script.path().with_extension("").to_string_lossy().into()
}

fn text<'a>(script: &'a File) -> &'a str {
    script.contents_utf8().unwrap_or_default()
}

//! `report`

use crate::commands::{Command, Context, Destination};
use crate::diagnostic::{Error, Result};
use crate::output::{html, markdown};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "report",
    usage: &["report [\"TITLE\"] to \"FILE.html\"", "report [\"TITLE\"] to \"FILE.md\""],
    summary: "write everything so far as a document",
    help: "The report has each statement with its results: typeset formulas, tables and plots, also the plots that \
           went to files. Comments on lines of their own are the text, in Markdown with `$...$` and `$$...$$` formulas, and one that \
           starts with `##` is a heading. Raw HTML stays text.\n\n\
           HTML is one file that needs no network. Markdown has its formulas between dollar signs, and its plots \
           beside it as `FILE-figure-1.svg` and so on, skipping the names of other files.",
    examples: &[
        "## Newton's method\n# It solves a quadratic such as $x^2 - 2x$ in **one** step.\nf(x) = x^2 - 2x\nuse newton\n\
                 start f at 5\nstep\ntable\nreport \"Lab 1\" to \"lab.html\"",
    ],
    words: &["to"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let title = arguments.sees_string().then(|| context.string(arguments)).transpose()?;
    arguments.expect("to")?;
    let to = context.file_to_write(arguments, &["html", "md"])?;
    arguments.finish()?;
    let stem = to.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let title = title.unwrap_or(stem.clone());
    let blocks = context.journal.transcript()?;
    if blocks.is_empty() {
        return Err(Error::new("there is nothing to report yet").hint("put `report` at the end of the script"));
    }
    let (mut figures, mut names) = (Vec::new(), (1_u64..).map(|number| format!("{stem}-figure-{number}.svg")));
    let document = match to.extension.as_str() {
        "html" => html::render(&title, blocks)?,
        _ => markdown::render(&title, blocks, |svg| {
            // Nobody named these files, so none may replace another's work.
            let is_free =
                |name: &String| !context.files.holds_other_work(&to.path.with_file_name(name), svg.as_bytes());
            let name = names.find(is_free).unwrap_or_default();
            figures.push((Destination { path: to.path.with_file_name(&name), ..to.clone() }, svg));
            name
        })?,
    };
    // The document goes first, so that no figure is left behind if it may not be replaced.
    context.write(&to, document.as_bytes())?;
    figures.iter().try_for_each(|(to, svg)| context.write(to, svg.as_bytes()))?;
    context.leave_unrecorded();
    Ok(())
}

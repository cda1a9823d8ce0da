//! `data`: a table of numbers from a file, from vectors, or from rows of another.

use itertools::Itertools;

use crate::commands::{Command, Context};
use crate::data::{self, Column, Dataset, Options, Reading};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Shape, Value};
use crate::output::{self, Block, Cell, Json, Output, Table, Text};
use crate::syntax::{Arguments, Ast, Node};

pub const COMMAND: Command = Command {
    name: "data",
    usage: &[
        "data NAME = \"file.csv\" [with OPTION = VALUE, ...]",
        "data NAME = {x: VECTOR, y: VECTOR}",
        "data NAME = OTHER[CONDITION]",
        "data NAME += {x: VECTOR, y: VECTOR} | \"file.csv\" | OTHER",
        "data NAME, NAME, ... = split(OTHER, SHARE, ...) [with seed = N]",
        "data NAME [to \"file.csv\"]",
    ],
    summary: "load a table of numbers, and show how it was read",
    help: "Reads CSV, TSV, text in aligned columns, and spreadsheets (xlsx, xls, ods). Inside `sum(d, ...)`, \
           `mean(d, ...)` and `fit`, the columns of `d` are names; put an awkward name in backticks. A row with a \
           missing value in a column that a formula uses is left out, and any other cell that is no number is an error.

           Separator, decimal mark, header and dates are worked out from the file, and its text is UTF-8 unless it has \
           a byte order mark. To overrule that, or to settle a file that reads two ways: \
           `separator = \";\"`, `decimal = \",\"`, `dates = dmy` or `mdy`, \
           `header = LINE` or `none`, `last = LINE`, `names = [t, y]`, `missing = -999` or `none`, `sheet = \"Run 2\"`, \
           `encoding = \"windows-1252\"`, `flags = [p, e]` for letters after numbers. \
           `with transpose` reads a file that has one series in each row.

           Dates count from the earliest, in days, or in seconds if they have times of day. `time = hours` and \
           `origin = \"2024-01-01\"` change that.

           `+=` adds rows that have the same columns. A run on the data takes them into its present epoch and keeps its \
           state; if it goes `back`, they arrive again at the same step. After a plain `=`, a run keeps the rows that \
           it had.

           `split` deals the rows out at random, the same way for the same seed. Every part but the last has a share.",
    examples: &[
        "data toy = {x: [1, 2, 3], y: [2.1, 3.9, 6.2]}\nmean(toy, y/x)",
        "t = linspace(0, 5, 11)\ndata d = {t: t, y: exp(-t)}\ndata late = d[t > 2]\ndata late to \"late.csv\"",
        "data d = {x: 1..10, y: 2x}\ndata train, test = split(d, 0.8)\ndata train += {x: 11, y: 22}",
    ],
    words: Options::NAMES,
    run,
};

const ROWS_SHOWN: usize = 21;

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if arguments.sees_string() {
        return Err(arguments.expected("a name for the data"));
    }
    match arguments.tokens() {
        [_, next, ..] if next.is(",") => return split(context, arguments),
        [_, next, ..] if next.is("+=") => return append(context, arguments),
        _ if !arguments.sees_setting() => return show(context, arguments),
        _ => {}
    }
    let name = arguments.name()?;
    arguments.expect("=")?;
    if arguments.sees("split") && context.workspace.get("split").is_none() {
        return Err(Error::new("a split has several parts").hint(SPLIT).at(arguments.span()));
    }
    let reading = read(context, arguments)?;
    context.emit(summary(&name, &reading));
    context.workspace.replace_data(&name, reading.dataset);
    Ok(())
}

fn read(context: &mut Context, arguments: &mut Arguments) -> Result<Reading> {
    if !arguments.sees_string() {
        let ast = arguments.expression(&context.workspace)?;
        return Ok(computed(context, &ast).at(ast.span)?.into());
    }
    let (span, path) = (arguments.span(), context.file_to_read(arguments)?);
    let options = options(context, arguments)?;
    arguments.finish()?;
    data::read(&path, &options).at(span)
}

fn append(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let (span, name) = (arguments.span(), arguments.name()?);
    let old = context.workspace.dataset(&Ast::name(&name, span))?;
    arguments.expect("+=")?;
    let (span, has_origin) = (arguments.span(), arguments.after(&["origin"]).is_some());
    let reading = read(context, arguments)?;
    let span = span.to(arguments.last_span());
    let is_date = |meaning: &&String| meaning.contains(" since ") && !meaning.contains(" since 0:00");
    if let Some(meaning) = reading.meanings.iter().flatten().find(is_date).filter(|_| !has_origin) {
        let hint = format!("give the date that those of `{name}` count from, as in `with origin = \"2024-01-01\"`");
        return Err(Error::new(format!("this file's dates would count from its own first: {meaning}"))
            .hint(hint)
            .at(span));
    }
    let added = output::count(reading.dataset.rows(), "row");
    let dataset = old.followed_by(&reading.dataset).at(span)?;
    let mut output = summary(&name, &Reading { dataset: dataset.clone(), ..reading });
    output.blocks.retain(|block| !matches!(block, Block::Table(_)));
    if context.workspace.extend_data(&name, &old, dataset).at(span)? {
        let run = context.workspace.runs.current()?;
        let line = Text::new().plain(format!("the run takes in {added} at step {}, and now has f = ", run.t()));
        output = output.line(line.number(run.f()));
    }
    context.emit(output);
    Ok(())
}

const SPLIT: &str = "write `data train, test = split(d, 0.8)`";

fn split(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let (workspace, first) = (&context.workspace, arguments.span());
    let names = arguments.separated(Arguments::name)?;
    if let Some(name) = names.iter().duplicates().next() {
        return Err(Error::new(format!("`{name}` is given twice")).at(first.to(arguments.last_span())));
    }
    ["=", "split", "("].iter().try_for_each(|word| arguments.expect(word)).map_err(|error| error.hint(SPLIT))?;
    let mut parts = arguments.expressions(workspace)?;
    arguments.expect(")")?;
    if arguments.word("with") {
        parts.push(arguments.expression(workspace)?);
    }
    let seed = parts.pop_if(|last| matches!(last.as_binding(), Some(("seed", _))));
    let seed = seed.as_ref().and_then(Ast::as_binding).map_or(Ok(0), |(_, seed)| workspace.count(seed))?;
    let place = first.to(arguments.last_span());
    if parts.len() != names.len() {
        return Err(Error::new("`split` takes the data, and a share for every part but the last")
            .hint(SPLIT)
            .at(place));
    }
    let (dataset, mut total, mut ends) = (workspace.dataset(&parts[0])?, 0.0, vec![0]);
    for ast in &parts[1..] {
        let share = workspace.number(ast)?;
        total += share;
        if share <= 0.0 || total >= 1.0 {
            return Err(Error::new("the shares must be above 0, and add up to less than 1").hint(SPLIT).at(ast.span));
        }
        ends.push((total * dataset.rows() as f64).round() as usize);
    }
    let sizes = ends.into_iter().chain([dataset.rows()]).tuple_windows().map(|(from, to)| to - from).collect_vec();
    if let Some(empty) = sizes.iter().position(|&size| size == 0) {
        let rows = output::count(dataset.rows(), "row");
        return Err(Error::new(format!("of {rows}, none would go to `{}`", names[empty])).at(place));
    }
    for (name, part) in names.iter().zip(dataset.split(&sizes, seed as u64)) {
        let mut output = summary(name, &part.clone().into());
        output.blocks.truncate(1);
        context.emit(output);
        context.workspace.replace_data(name, part);
    }
    Ok(())
}

/// `{x: ..., y: ...}`, or some rows of another table.
fn computed(context: &Context, ast: &Ast) -> Result<Dataset> {
    let Node::Record(fields) = &ast.node else { return context.workspace.dataset(ast) };
    let mut scope = context.workspace.scope();
    let column = |(name, ast): &(String, Ast)| {
        let numbers = scope.numbers(ast)?;
        // A later column may be a formula in this one.
        scope.bind(name, Value::floats(Shape::Vector(numbers.len()), numbers.clone()));
        Ok((name.clone(), numbers))
    };
    Dataset::new(fields.iter().map(column).collect::<Result<_>>()?)
}

fn options(context: &Context, arguments: &mut Arguments) -> Result<Options> {
    let mut options = Options::default();
    if arguments.word("with") {
        arguments.separated(|arguments| {
            let (span, name) = (arguments.span(), arguments.name()?);
            if name == "transpose" && !arguments.sees("=") {
                return options.set(&name, "true").at(span);
            }
            arguments.expect("=")?;
            let values = words(context, arguments)?;
            values.iter().try_for_each(|value| options.set(&name, value)).at(span.to(arguments.last_span()))
        })?;
    }
    Ok(options)
}

/// One value, or a list of them.
fn words(context: &Context, arguments: &mut Arguments) -> Result<Vec<String>> {
    if !arguments.word("[") {
        return Ok(vec![word(context, arguments)?]);
    }
    let values = arguments.separated(|arguments| word(context, arguments))?;
    arguments.expect("]")?;
    Ok(values)
}

/// An option's value: quoted text, a bare word or a number.
fn word(context: &Context, arguments: &mut Arguments) -> Result<String> {
    if arguments.sees_string() {
        context.string(arguments)
    } else if arguments.peek_word().is_some() {
        arguments.name()
    } else {
        Ok(context.workspace.number(&arguments.expression(&context.workspace)?)?.to_string())
    }
}

/// The rows themselves.
fn show(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let dataset = context.workspace.dataset(&arguments.expression(&context.workspace)?)?;
    let destination = context.destination(arguments, Table::FORMATS)?;
    arguments.finish()?;
    let numeric = dataset.columns().iter().filter_map(|column| Some((column.name(), column.values().ok()?.clone())));
    let (names, columns): (Vec<_>, Vec<_>) = numeric.unzip();
    let table = Table::new(names).with_computed_rows(dataset.rows(), move |row| {
        Ok(columns.iter().map(|values| Some(values[row]).filter(|value| !value.is_nan()).into()).collect())
    });
    let left_out = dataset.columns().iter().filter(|column| column.text() > 0).map(Column::name).join(", ");
    if !left_out.is_empty() {
        context.emit(Output::text(Text::new().warning("left out, for cells that are not numbers: ").plain(left_out)));
    }
    if let Some(destination) = destination {
        return context.export(&destination, &table);
    }
    context.emit(Output::new("text").table(table.ends(ROWS_SHOWN)?));
    Ok(())
}

fn summary(name: &str, Reading { dataset, dialect, meanings, notes }: &Reading) -> Output {
    let size =
        format!("{}, {}", output::count(dataset.rows(), "row"), output::count(dataset.columns().len(), "column"));
    let title = Text::new().strong(name).plain(format!(": {size}"));
    let title = dialect.iter().fold(title, |title, dialect| title.faint(format!(" ({dialect})")));
    let rows = dataset.columns().iter().zip(meanings).map(|(column, meaning)| {
        let range = column.range();
        let remarks = remarks(column, meaning.as_deref());
        [
            Cell::from(column.name()),
            range.map(|range| range.0).into(),
            range.map(|range| range.1).into(),
            remarks.into(),
        ]
    });
    let output = Output::new("definition")
        .field("text", format!("data {name}: {size}"))
        .field("rows", dataset.rows())
        .field("columns", Json::list(dataset.columns().iter().map(Column::name)))
        .field("missing", Json::list(dataset.columns().iter().map(Column::missing)))
        .field("meanings", Json::list(meanings.iter().map(Option::as_deref)))
        .field("notes", Json::list(notes.iter().map(String::as_str)))
        .line(title)
        .table(Table::new(["column", "least", "greatest", "notes"]).with_rows(rows));
    notes.iter().chain(&dataset.advice_on_names()).fold(output, |output, note| output.line(Text::new().faint(note)))
}

fn remarks(column: &Column, meaning: Option<&str>) -> Text {
    let missing = (column.missing() > 0).then(|| format!("{} missing", output::grouped(column.missing())));
    let text = Text::from(meaning.map(String::from).into_iter().chain(missing).join("; "));
    match column.values() {
        Err(Error { message, .. }) if meaning != Some(Reading::TEXT) => {
            let gap = if text.is_empty() { "" } else { "; " };
            text.plain(gap).warning(message)
        }
        _ => text,
    }
}

//! `data`: a table of numbers from a file, from vectors, or from rows of another.

use itertools::Itertools;

use crate::commands::{Command, Context};
use crate::data::{self, Column, Dataset, Options, Reading};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Shape, Value};
use crate::output::{self, Cell, Json, Output, Table, Text};
use crate::syntax::{Arguments, Ast, Node};

pub const COMMAND: Command = Command {
    name: "data",
    usage: &[
        "data NAME = \"file.csv\" [with OPTION = VALUE, ...]",
        "data NAME = {x: VECTOR, y: VECTOR}",
        "data NAME = OTHER[CONDITION]",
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
           `origin = \"2024-01-01\"` change that.",
    examples: &[
        "data toy = {x: [1, 2, 3], y: [2.1, 3.9, 6.2]}\nmean(toy, y/x)",
        "t = linspace(0, 5, 11)\ndata d = {t: t, y: exp(-t)}\ndata late = d[t > 2]\ndata late to \"late.csv\"",
    ],
    words: Options::NAMES,
    run,
};

const ROWS_SHOWN: usize = 21;

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if arguments.sees_string() {
        return Err(arguments.expected("a name for the data"));
    } else if !arguments.sees_setting() {
        return show(context, arguments);
    }
    let name = arguments.name()?;
    arguments.expect("=")?;
    let reading = if arguments.sees_string() {
        let (span, path) = (arguments.span(), context.file_to_read(arguments)?);
        let options = options(context, arguments)?;
        arguments.finish()?;
        data::read(&path, &options).at(span)?
    } else {
        let ast = arguments.expression(&context.workspace)?;
        computed(context, &ast).at(ast.span)?.into()
    };
    context.emit(summary(&name, &reading));
    context.workspace.define_data(&name, reading.dataset);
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

//! `table`

use std::iter;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;

use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Result, progress};
use crate::expr::Signature;
use crate::fail;
use crate::optimize::Run;
use crate::output::{Block, Cell, DIGITS, Json, Output, Table, Text, count, ends, grouped};
use crate::syntax::Arguments;

const MAX_CELLS: u64 = 25_000_000;
/// Unless they ask for rows, people see the ends of a longer run.
const MOST_ROWS_SHOWN: usize = 25;
/// Of more variables, people see only the first few.
const MOST_VARIABLES_SHOWN: usize = 8;
const FIRST_VARIABLES: usize = 3;
/// Rows are replayed so many numbers at a time, however few of those are kept.
const BATCH_NUMBERS: usize = 1 << 20;

pub const COMMAND: Command = Command {
    name: "table",
    usage: &["table [every N] [first N] [last N] [all] [digits N] [to \"FILE.csv\"]"],
    summary: "show or export the history of the run",
    help: "A row has the step `t`, the point, `f`, the gradient's length and the optimizer's state after that step. \
           A long run shows its two ends, unless `every`, `first`, `last` or `all` chooses the rows; `every` always \
           ends with the current step. A narrow terminal gets fewer digits and then fewer columns.\n\n\
           A file (`.csv`, `.tsv`, `.json`, `.md`, `.tex`) gets every row and column that was chosen, and the first \
           three get every digit.",
    examples: &[
        "f(x, y) = x^2 + 10y^2\nuse momentum(lr = 0.02)\nstart f at (-4, 1)\nstep 100\ntable every 20",
        "f(x) = x^2 - 2ln(x)\nuse newton\nstart f at 3\nrun\ntable last 3 digits 12\ntable to \"newton.csv\"",
    ],
    words: &["every", "first", "last", "all", "digits", "to"],
    run,
};

/// The steps `0, every, 2*every, ...` and the last, of which only the rows `from..until` are kept.
#[derive(Clone, Copy)]
struct Steps {
    every: u64,
    last: u64,
    from: u64,
    until: u64,
}

impl Steps {
    fn len(self) -> usize {
        (self.until - self.from) as usize
    }

    fn at(self, row: usize) -> u64 {
        (self.from + row as u64).saturating_mul(self.every).min(self.last)
    }
}

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let [mut every, mut first, mut last, mut digits] = [None; 4];
    let mut all = false;
    loop {
        all |= arguments.word("all");
        let options = [("every", &mut every), ("first", &mut first), ("last", &mut last), ("digits", &mut digits)];
        let Some((word, option)) = options.into_iter().find(|(word, _)| arguments.word(word)) else { break };
        let ast = arguments.expression_until(&context.workspace, COMMAND.words)?;
        match context.workspace.count(&ast)? {
            0 => return Err(Error::new(format!("`{word}` needs a number from 1 up")).at(ast.span)),
            n => *option = Some(n as u64),
        }
    }
    let to = context.destination(arguments, Table::FORMATS)?;
    arguments.finish()?;

    let run = context.workspace.runs.current()?.clone();
    let signature = context.workspace.runs.formula()?.signature.clone();
    let is_chosen = all || every.or(first).or(last).is_some();
    let every = every.unwrap_or(1);
    let until = (run.t().div_ceil(every) + 1).min(first.unwrap_or(u64::MAX));
    let steps = Steps { every, last: run.t(), from: until.saturating_sub(last.unwrap_or(until)), until };
    let digits = digits.map_or(DIGITS, |digits| digits as usize);
    let variables = run.point().len();
    let shown_variables = if variables > MOST_VARIABLES_SHOWN { FIRST_VARIABLES } else { variables };
    let most_rows = if is_chosen && to.is_none() { usize::MAX } else { MOST_ROWS_SHOWN };
    let shown = Table { digits, whole: true, ..history(&run, &signature, steps, most_rows, shown_variables)? };

    if let Some(to) = to {
        let whole = Table { digits, ..history(&run, &signature, steps, usize::MAX, variables)? };
        return context.write_showing(&to, &whole.export(&to.extension)?, Block::Table(shown));
    }
    let mut output = Output::new("table").table(shown);
    if steps.len() > most_rows {
        let advice = format!("{} in all; `every N`, `last N` or `all` chooses others", count(steps.len(), "row"));
        output = output.line(Text::prose(&advice));
    }
    if shown_variables < variables {
        output =
            output.line(format!("the first {shown_variables} of {} variables; a file gets all", grouped(variables)));
    }
    let whole = Arc::new(LazyLock::new(move || history(&run, &signature, steps, usize::MAX, variables).map(Arc::new)));
    let field = |part: fn(Arc<Table>) -> Json| {
        let whole = whole.clone();
        Json::later(move || (**whole).clone().map(part))
    };
    let columns = field(|table| Json::list(table.columns.iter().cloned()));
    context.emit(output.field("columns", columns).field("rows", field(Json::Rows)));
    Ok(())
}

/// The rows at `steps`, or those at both ends, with the first so many `variables` and their state.
fn history(run: &Run, signature: &Signature, steps: Steps, most_rows: usize, variables: usize) -> Result<Table> {
    let row_count = steps.len().min(most_rows);
    let width = 3 + variables * (1 + run.method().state().len());
    if (row_count as u64).saturating_mul(width as u64) > MAX_CELLS {
        let (rows, columns, limit) = (grouped(row_count), grouped(width), grouped(MAX_CELLS));
        fail!("{rows} rows of {columns} numbers are past the limit of {limit} for a table; use `every N` or `last N`");
    }
    let names = (0..variables).map(|coordinate| signature.name(coordinate)).collect_vec();
    let mut table = Table::new(iter::once("t").chain(names.iter().map(String::as_str)).chain(["f", "grad_norm"]));
    // A change of optimizer brings new state, so its columns are added as they are met.
    let mut state_columns: Vec<(String, usize, usize)> = Vec::new();
    let rows = ends(steps.len(), most_rows);
    for batch in &rows.clone().flatten().chunks((BATCH_NUMBERS / run.point().len().max(1)).clamp(1, 1 << 14)) {
        progress::report("rows", table.rows.len() as u64, Some(row_count as u64));
        for row in run.rows(batch.map(|row| steps.at(row)))? {
            let numbers = row.x[..variables].iter().chain([&row.f, &row.grad_norm]);
            let mut cells: Vec<Cell> = iter::once(row.t.into()).chain(numbers.map(|&x| x.into())).collect();
            for (state, values) in row.state {
                let known = state_columns.iter().find(|(name, length, _)| *name == state && *length == values.len());
                let start = known.map(|&(_, _, start)| start).unwrap_or_else(|| {
                    let start = table.columns.len();
                    match values.len() {
                        1 => table.columns.push(state.clone()),
                        _ => table.columns.extend(names.iter().map(|name| format!("{state}_{name}"))),
                    }
                    state_columns.push((state, values.len(), start));
                    start
                });
                cells.resize(table.columns.len(), Cell::Empty);
                cells[start..]
                    .iter_mut()
                    .zip(values.into_iter().take(variables))
                    .for_each(|(cell, x)| *cell = x.into());
            }
            table.rows.push(cells);
        }
    }
    table.rows.iter_mut().for_each(|row| row.resize(table.columns.len(), Cell::Empty));
    if let Some(gap) = rows.into_iter().position(|row| row.is_none()) {
        table.rows.insert(gap, vec![Cell::Gap; table.columns.len()]);
    }
    Ok(table)
}

//! `minimize` and `maximize`.

use super::Posed;
use crate::commands::{Command, Context, runs};
use crate::diagnostic::{Error, Locate, Result, Span};
use crate::optimize::minimize::starts::{Basin, spread, survey, without_a_start};
use crate::optimize::minimize::{Begin, Tally, minimize_counting};
use crate::optimize::{Optimizer, Problem, Sense, Status};
use crate::output::{Cell, Json, Math, Output, Table, Text, count};
use crate::past_limit;
use crate::syntax::Arguments;
use crate::workspace::Workspace;

const MOST_STARTS: usize = 100_000;
/// The most coordinates in all the starts together.
const MOST_START_NUMBERS: usize = 20_000_000;

pub const MINIMIZE: Command = Command {
    name: "minimize",
    usage: &[
        "minimize f [from POINT] [with METHOD] [where CONSTRAINTS] [steps N]",
        "minimize f with starts = N where CONSTRAINTS",
    ],
    summary: "find a minimum, with nothing to tune",
    help: "Chooses a method from the structure of the formula. It leaves saddles and plateaus, backs \
           off from the edge of the domain, follows kinks, and finishes to full precision. The result is a run, so \
           `table`, `plot path` and `here` work. `with` names the one method to use instead.\n\n\
           `where` takes equations and inequalities: of numbers, of vectors, or a family such as \
           `x[i] <= x[i + 1] for i = 1..n - 1`. The start need not meet them, and with them it may be left out. The \
           result has each constraint's multiplier.\n\n\
           `minimum` is a local claim. `with starts = N` searches from N points spread within the bounds, lists the \
           distinct minima, and keeps the lowest as the run.\n\n\
           `steps N` stops the search after N steps of all its methods together, as Ctrl-C would.",
    examples: &[
        "f(x, y) = (1 - x)^2 + 100(y - x^2)^2\nminimize f from (-1.2, 1)",
        "f(x, y) = (x - 3)^2 + (y + 1)^2\nminimize f from (1, 1) with bfgs where 0 <= x <= 2, y >= 0",
        "maximize x*y where x + y = 10",
        "f(x, y) = (x^2 + y - 11)^2 + (x + y^2 - 7)^2\nminimize f with starts = 40 where |x| <= 5, |y| <= 5",
    ],
    words: &["from", "with", "where", "starts", "steps"],
    run: |context, arguments| run(context, arguments, Sense::Minimize),
};

pub const MAXIMIZE: Command = Command {
    name: "maximize",
    usage: &[
        "maximize f [from POINT] [with METHOD] [where CONSTRAINTS] [steps N]",
        "maximize f with starts = N where CONSTRAINTS",
    ],
    summary: "find a maximum, with nothing to tune",
    help: "As `minimize`, applied to the negative of the function. Values are shown with their own sign, \
           and the status of success is `maximum`.",
    examples: &["f(x) = x*exp(-x)\nmaximize f from 0"],
    run: |context, arguments| run(context, arguments, Sense::Maximize),
    ..MINIMIZE
};

/// The clauses, which may come in any order.
#[derive(Default)]
struct Request {
    start: Option<(Vec<f64>, Span)>,
    optimizer: Option<(Optimizer, Span)>,
    starts: Option<(usize, Span)>,
    steps: Option<u64>,
}

impl Request {
    fn read<'a>(workspace: &Workspace, arguments: &mut Arguments<'a>, posed: &Posed<'a>) -> Result<Self> {
        let mut request = Self::default();
        loop {
            if request.start.is_none() && (arguments.word("from") || arguments.word("at")) {
                let span = arguments.span();
                let point = runs::read_point(workspace, arguments, &posed.formula)?;
                request.start = Some((point, span.to(arguments.last_span())));
            } else if arguments.word("with") {
                arguments.separated(|arguments| request.read_choice(workspace, arguments))?;
            } else if arguments.word("steps") {
                request.steps = Some(workspace.count(&arguments.expression(workspace)?)? as u64);
            } else if !posed.clause.skip(arguments) {
                return arguments.finish().map(|()| request);
            }
        }
    }

    /// A method, or the number of starts.
    fn read_choice(&mut self, workspace: &Workspace, arguments: &mut Arguments) -> Result<()> {
        let span = arguments.span();
        if arguments.word("starts") {
            arguments.word("=");
            let count = arguments.expression(workspace)?;
            self.starts = Some((workspace.count(&count)?, count.span));
        } else if self.optimizer.is_none() {
            self.optimizer = Some((workspace.choose(&workspace.read_invocation(arguments)?)?, span));
        } else {
            return Err(Error::new("only one method can be named").hint("`compare` runs several").at(span));
        }
        Ok(())
    }
}

fn run(context: &mut Context, arguments: &mut Arguments, sense: Sense) -> Result<()> {
    let function = arguments.expression_until(&context.workspace, &["at"])?;
    let workspace = &context.workspace;
    let posed = Posed::read(workspace, &function, arguments, &["where", "over"])?;
    let request = Request::read(workspace, arguments, &posed)?;
    let (compiled, problem) = posed.problem(sense)?;
    let begin = request
        .optimizer
        .as_ref()
        .map(|(optimizer, span)| |problem: &Problem, x: &[f64]| optimizer.begin(&compiled, problem, x).at(*span));
    let solve = |start: &[f64], tally: &Tally| {
        minimize_counting(&problem, start, begin.as_ref().map(|begin| begin as Begin), tally)
    };

    let (run, output) = match (request.starts, request.start) {
        (Some((count, span)), given) => {
            let ranges = ranges(&problem, count).at(span)?;
            let starts: Vec<_> =
                given.map(|(start, _)| start).into_iter().chain(spread(&ranges, count)).take(count).collect();
            let widths: Vec<f64> = ranges.iter().map(|(lower, upper)| upper - lower).collect();
            let mut basins = survey(&starts, &widths, |start| solve(start, &Tally::new(request.steps)))?;
            basins[0].run.prove();
            (basins[0].run.clone(), listing(runs::report(&basins[0].run), &basins, count))
        }
        (None, None) if posed.clause.constraints.is_empty() => {
            let hint = "add `from` and a point, or `with starts = 50` and bounds to search from many";
            return Err(Error::new("there is no point to start from").hint(hint).at(arguments.span()));
        }
        (None, start) => {
            let tally = Tally::new(request.steps);
            let mut run = match start {
                Some((start, span)) => solve(&start, &tally).at(span),
                None => without_a_start(&problem, &tally, |start| solve(start, &tally)).at(function.span),
            }?;
            run.prove();
            if run.status() == Status::Interrupted {
                context.keep_paused(format!("{} steps {}", arguments.statement().text(), tally.taken()));
            }
            let output = runs::report(&run);
            (run, output)
        }
    };
    context.emit(output);
    context.workspace.set_run(posed.formula, run);
    Ok(())
}

/// The box that the starts are spread over.
fn ranges(problem: &Problem, starts: usize) -> Result<Vec<(f64, f64)>> {
    let most = MOST_STARTS.min(MOST_START_NUMBERS / problem.dimension().max(1));
    if !(1..=most).contains(&starts) {
        past_limit!("the number of starts must be from 1 to the limit of {most}");
    }
    let range = |i| match problem.bounds.of(i) {
        (lower, upper) if (upper - lower).is_finite() => Ok((lower, upper)),
        _ => {
            let name = problem.objective.name(i);
            Err(Error::new(format!("`starts` needs both bounds on `{name}`"))
                .hint(format!("add `where -5 <= {name} <= 5`")))
        }
    };
    (0..problem.dimension()).map(range).collect()
}

fn listing(output: Output, basins: &[Basin], starts: usize) -> Output {
    let sense = basins[0].run.problem().sense;
    let found: Vec<&Basin> = basins.iter().filter(|basin| basin.run.has_succeeded()).collect();
    let rows = basins.iter().map(|Basin { run, hits }| -> [Cell; 4] {
        [Text::new().math(Math::point(run.point())).into(), run.f().into(), run.status().name().into(), (*hits).into()]
    });
    let entries = found.iter().map(|Basin { run, hits }| {
        let status = run.status().name();
        Json::object([
            ("x", run.point().to_vec().into()),
            ("f", run.f().into()),
            ("status", status.into()),
            ("starts", (*hits).into()),
        ])
    });
    let plural = sense.pick("minima", "maxima");
    let noun = if found.len() == 1 { Status::goal(sense).name() } else { plural };
    let summary = format!("{} led to {} distinct {noun}; there may be others.", count(starts, "start"), found.len());
    output
        .field(plural, Json::list(entries))
        .line(summary)
        .table(Table::new(["point", "f", "status", "starts"]).with_rows(rows))
}

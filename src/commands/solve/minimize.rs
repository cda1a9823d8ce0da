//! `minimize` and `maximize`.

use itertools::Itertools;

use super::Posed;
use crate::commands::{Command, Context, runs};
use crate::diagnostic::{Error, Locate, Result, Span, interrupt};
use crate::optimize::methods::golden;
use crate::optimize::minimize::starts::{Basin, spread, survey, without_a_start};
use crate::optimize::minimize::{Begin, Tally, minimize_counting};
use crate::optimize::{Optimizer, Problem, Run, Sense, Status};
use crate::output::{Cell, Json, Math, Output, Table, Text, count};
use crate::past_limit;
use crate::proofs::minimum::{Extent, LONG_WORK, SHORT_WORK, Searched, globally};
use crate::syntax::Arguments;
use crate::workspace::Workspace;

const MOST_STARTS: usize = 100_000;
/// The most coordinates in all the starts together.
const MOST_START_NUMBERS: usize = 20_000_000;

pub const MINIMIZE: Command = Command {
    name: "minimize",
    usage: &[
        "minimize f [from POINT] [with METHOD] [where CONSTRAINTS] [steps N]",
        "minimize f globally [from POINT] [where CONSTRAINTS]",
        "minimize f with starts = N where CONSTRAINTS",
    ],
    summary: "find a minimum, with nothing to tune",
    help: "Chooses a method from the structure of the formula. It leaves saddles and plateaus, backs \
           off from the edge of the domain, follows kinks, and finishes to full precision. The result is a run, so \
           `table`, `plot path` and `here` work. `with` names the one method to use instead.\n\n\
           `where` takes equations and inequalities: of numbers, of vectors, or a family such as \
           `x[i] <= x[i + 1] for i = 1..n - 1`. The start need not meet them. The \
           result has each constraint's multiplier.\n\n\
           With no start, a short search by intervals looks for the global minimum, and the result says whether that is \
           proved. `globally` goes on until no point can be lower by 1e-6 of the value (or of 1, if that is more), or for \
           2 billion operations. Cut short, it gives the best point and a proved bound. From a start, `minimum` is a \
           local claim unless the problem is convex.\n\n\
           `with starts = N` searches from N points spread within the bounds, lists the \
           distinct minima, and keeps the lowest as the run.\n\n\
           `steps N` stops the search after N steps of all its methods together, as Ctrl-C would.",
    examples: &[
        "f(x, y) = (1 - x)^2 + 100(y - x^2)^2\nminimize f from (-1.2, 1)",
        "f(x, y) = (x - 3)^2 + (y + 1)^2\nminimize f from (1, 1) with bfgs where 0 <= x <= 2, y >= 0",
        "minimize x^4 - 3x^2 + x",
        "minimize sin(5x) + sin(7y) + (x - y)^2/10 globally where |x| <= 3, |y| <= 3",
        "maximize x*y where x + y = 10",
        "f(x, y) = (x^2 + y - 11)^2 + (x + y^2 - 7)^2\nminimize f with starts = 40 where |x| <= 5, |y| <= 5",
    ],
    words: &["from", "with", "where", "starts", "steps", "globally"],
    run: |context, arguments| run(context, arguments, Sense::Minimize),
};

pub const MAXIMIZE: Command = Command {
    name: "maximize",
    usage: &[
        "maximize f [from POINT] [with METHOD] [where CONSTRAINTS] [steps N]",
        "maximize f globally [from POINT] [where CONSTRAINTS]",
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
    is_global: bool,
}

impl Request {
    fn read<'a>(workspace: &Workspace, arguments: &mut Arguments<'a>, posed: &Posed<'a>) -> Result<Self> {
        let mut request = Self::default();
        loop {
            if request.start.is_none() && (arguments.word("from") || arguments.word("at")) {
                let span = arguments.span();
                if let Some(after) = arguments.after(&["globally"]) {
                    return Err(Error::new("`globally` goes before the start")
                        .hint("write `minimize f globally from POINT`")
                        .at(after.last_span()));
                }
                let point = runs::read_point(workspace, arguments, &posed.formula)?;
                request.start = Some((point, span.to(arguments.last_span())));
            } else if arguments.word("with") {
                arguments.separated(|arguments| request.read_choice(workspace, arguments))?;
            } else if arguments.word("globally") {
                request.is_global = true;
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
    let function = arguments.expression_until(&context.workspace, &["at", "globally"])?;
    let workspace = &context.workspace;
    let posed = Posed::read(workspace, &function, arguments, &["where", "over"])?;
    let request = Request::read(workspace, arguments, &posed)?;
    let (compiled, problem) = posed.problem(sense)?;
    let begin = request
        .optimizer
        .as_ref()
        .map(|(optimizer, span)| |problem: &Problem, x: &[f64]| optimizer.begin(&compiled, problem, x).at(*span));
    let taken =
        request.optimizer.as_ref().map_or(Ok(problem.clone()), |(optimizer, _)| optimizer.posing(problem.clone()))?;
    let solve = |start: &[f64], tally: &Tally| {
        minimize_counting(&taken, start, begin.as_ref().map(|begin| begin as Begin), tally)
    };

    let (run, output) = match (request.starts, request.start) {
        (Some((_, span)), _) if request.is_global => {
            return Err(Error::new("`globally` chooses its own starts").hint("leave out one of the two").at(span));
        }
        (Some((count, span)), given) => {
            let ranges = ranges(&problem, count).at(span)?;
            let starts: Vec<_> =
                given.map(|(start, _)| start).into_iter().chain(spread(&ranges, count)).take(count).collect();
            let widths: Vec<f64> = ranges.iter().map(|(lower, upper)| upper - lower).collect();
            let mut basins = survey(&starts, &widths, |start| solve(start, &Tally::new(request.steps)))?;
            basins[0].run.prove();
            basins.iter_mut().for_each(|basin| basin.run.heed_strict_inequalities());
            basins.sort_by_key(|basin| !basin.run.has_succeeded());
            let mut extent = Extent::by_convexity(&basins[0].run, &problem);
            extent.conclude(&mut basins[0].run, false);
            (basins[0].run.clone(), listing(with_extent(runs::report(&basins[0].run), &extent, sense), &basins, count))
        }
        (None, start) => {
            let tally = Tally::new(request.steps);
            // The bounds are the start of a golden-section search.
            let is_golden = matches!(&request.optimizer, Some((Optimizer::Method(choice), _)) if std::ptr::eq(choice.recipe, &golden::RECIPE));
            if is_golden && request.is_global {
                let error = Error::new("`golden` searches the whole interval once, so it cannot serve `globally`");
                return Err(error.hint("leave out one of the two").at(function.span));
            }
            let is_local = (start.is_some() || is_golden) && !request.is_global;
            let first = match start {
                Some((start, span)) => solve(&start, &tally).at(span),
                None => without_a_start(&problem, &tally, |start| solve(start, &tally)).at(function.span),
            };
            let first = first.map(|mut run| {
                run.prove();
                run
            });
            let (mut run, mut extent) = match first {
                Ok(run) if is_local => (run.clone(), Extent::by_convexity(&run, &problem)),
                Err(error) if is_local => return Err(error),
                first => {
                    let work = if request.is_global { LONG_WORK } else { SHORT_WORK };
                    globally(&problem, first, work, |start| solve(start, &Tally::new(request.steps)))?
                }
            };
            extent.conclude(&mut run, request.is_global);
            if run.status() == Status::Interrupted {
                context.keep_paused(format!("{} steps {}", arguments.statement().text(), tally.taken()));
            } else if interrupt::requested() && matches!(extent, Extent::Searched(_)) {
                context.keep_paused(from_point(arguments, function.span, &posed, &run));
            }
            let output = with_extent(runs::report(&run), &extent, sense);
            (run, output)
        }
    };
    context.emit(output);
    context.workspace.set_run_of(Some(&function), posed.formula, run);
    Ok(())
}

/// A local search from where a global one was interrupted.
fn from_point(arguments: &Arguments, function: Span, posed: &Posed, run: &Run) -> String {
    let constraints = posed.clause.constraints.iter().map(|constraint| &constraint.text).join(", ");
    let (command, clause) =
        (run.problem().sense.pick("minimize", "maximize"), if constraints.is_empty() { "" } else { " where " });
    format!("{command} {} from {:?}{clause}{constraints}", arguments.source(function), run.point())
}

fn with_extent(output: Output, extent: &Extent, sense: Sense) -> Output {
    let bound = extent.lower_bound().map(|lower| sense.shown(lower));
    let output = output.field("global", extent.is_global()).field(sense.pick("lower_bound", "upper_bound"), bound);
    match extent {
        Extent::Searched(Searched { minimizers, .. }) if minimizers.len() > 1 => {
            let rows = minimizers.iter().map(|x| [Text::new().math(Math::point(x))]);
            output
                .field(sense.pick("minimizers", "maximizers"), Json::list(minimizers.iter().cloned()))
                .line(format!("f has that value at {}:", count(minimizers.len(), "point")))
                .table(Table::aligned().with_rows(rows))
        }
        _ => output,
    }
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

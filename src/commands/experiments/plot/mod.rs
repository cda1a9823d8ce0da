//! `plot`: which kind of picture is asked for, and where it goes.

mod columns;
mod curves;
mod functions;
mod options;

use std::sync::Arc;

use columns::Columns;
use curves::Curves;
use options::Options;

use crate::charts::function::Named;
use crate::charts::{self, View};
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Locate, Result, Span, closest, interrupt};
use crate::fail;
use crate::output::figure::Figure;
use crate::output::{Block, Output, count};
use crate::syntax::{Arguments, Ast};
use crate::workspace::experiments::{Comparison, Entrant, Latest, Length};
use crate::workspace::{Sealed, Workspace};

pub const COMMAND: Command = Command {
    name: "plot",
    usage: &[
        "plot FUNCTION, ... [over x = LOW..HIGH, ...] [with OPTION = VALUE, ...] [to FILE]",
        "plot FUNCTION where CONSTRAINTS ...",
        "plot surface FUNCTION ...",
        "plot path | convergence | step | fit | sweep | analysis ...",
        "plot state EXPRESSION, ...",
        "plot FUNCTION, ... vs t ...",
        "plot COLUMN, ... vs COLUMN on DATA [by CLASS] ...",
        "plot EQUATION on DATA [by CLASS] ...",
    ],
    summary: "draw a function, a run, a comparison, a fit or a sweep",
    help: "`plot f` draws a curve or contours, and `plot surface f` a surface. `plot path` shows the iterates of the \
           last run or comparison, `plot convergence` the value and the gradient's norm by step, `plot step` the last \
           step as arrows, and `plot state` any expression of the rule's state and options by step. `plot fit` and \
           `plot sweep` show the last fit and the last sweep, and `plot y vs t on d` the rows of a dataset. \
           `plot analysis` maps the rate of the last `analyze` over the options.\n\n\
           `plot L, V vs t` shows any functions of the run's point by step, such as the training and validation \
           losses; `vs epoch` counts epochs. `plot f = 0 on d by y` draws a decision boundary over the rows, coloured \
           by `y`.\n\n\
           With `to`, the extension picks SVG, PNG or, for a path, an animated GIF. Without it, the plot is drawn in \
           the terminal. `over` sets the ranges of axes by name; the step is `t`.\n\n\
           The options are `title`, `xlabel`, `ylabel` and `zlabel` in quotes; `size = (800, 600)` in pixels; \
           `xscale`, `yscale` and `zscale`, each `linear` or `log`; and `parabolas`, which adds to a path in one \
           variable the parabola that Newton's method fits at each step.\n\n\
           Under constraints the infeasible region is shaded, and the option `gradients` adds arrows at the solution \
           for the gradients of f and of the active constraints.",
    examples: &[
        "plot sin(x), x - x^3/6 over x = -3..3",
        "plot x + y where x^2 + y^2 <= 2, y >= x^2 - 2 with gradients to \"disc.svg\"",
        "plot surface himmelblau to \"surface.png\"",
        "use newton\nstart rosenbrock at (-1.2, 1)\nrun\nplot path with title = \"Newton's method\" to \"newton.svg\"",
        "use adagrad(lr = 1)\nstart booth at (0, 0)\nstep 50\nplot state lr/sqrt(s + eps) with yscale = log",
        "data d = {t: [0, 1, 2, 4], y: [10.1, 7.1, 5.2, 2.6]}\nplot ln(y) vs t on d",
        "use momentum(lr = 0.02)\nstart booth at (0, 0)\nstep 50\nplot booth, norm(here - [1, 3])^2 vs t",
        "data d = {u: [0, 1, 2, 3], v: [0, 1, 3, 2], y: [0, 0, 1, 1]}\nplot u + v - 3.5 = 0 on d by y",
    ],
    words: &[
        "surface",
        "path",
        "convergence",
        "step",
        "state",
        "fit",
        "sweep",
        "analysis",
        "vs",
        "by",
        "on",
        "over",
        "with",
        "to",
        "title",
        "xlabel",
        "ylabel",
        "zlabel",
        "size",
        "xscale",
        "yscale",
        "zscale",
        "log",
        "linear",
        "parabolas",
        "where",
        "gradients",
    ],
    run,
};

const KINDS: [&str; 8] = ["surface", "path", "convergence", "step", "state", "fit", "sweep", "analysis"];
const MOST_STATES: usize = 4;

enum Kind {
    Functions(Vec<Ast>),
    Constrained(Box<Named>),
    Surface(Ast),
    Columns(Columns),
    Curves(Curves),
    Analysis,
    Path,
    Convergence,
    Step,
    State(Vec<Ast>),
    Fit,
    Sweep,
}

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let first = arguments.span();
    let kind = read_kind(&context.workspace, arguments)?;
    let span = first.to(arguments.last_span());
    let options @ Options { view, destination, .. } = &Options::read(context, arguments)?;
    check_options(&kind, options, span)?;
    let mut figure = draw(&context.workspace, &kind, view).at(span)?;
    // A search for minima that is cut short would only leave them unmarked.
    interrupt::check()?;
    view.check()?;
    options.apply(&mut figure);
    if let hidden @ 1.. = figure.dots_off_scale() {
        context
            .workspace
            .remarks
            .add(format!("a logarithmic axis has no place for {} at or below 0", count(hidden, "point")));
    }
    let Some(destination) = destination else {
        context.emit(Output::new("text").figure(figure));
        return Ok(());
    };
    if destination.extension != "svg"
        && let Some(letter) = figure.undrawable_letter()?
    {
        context
            .workspace
            .remarks
            .add(format!("no font on this system has `{letter}`; an SVG file uses the viewer's fonts"));
    }
    let bytes = match destination.extension.as_str() {
        "png" => figure.png()?,
        "gif" => figure.gif()?,
        _ => figure.svg()?.into_bytes(),
    };
    context.write_showing(destination, &bytes, Block::figure(figure))
}

/// Refuses the options that this kind of plot has no use for.
fn check_options(kind: &Kind, Options { view, destination, .. }: &Options, span: Span) -> Result<()> {
    let animated = destination.as_ref().filter(|destination| destination.extension == "gif");
    let error = match (kind, animated) {
        _ if view.scales[2].is_some() && !matches!(kind, Kind::Surface(_)) => {
            Error::new("only `plot surface` has a `zscale`")
        }
        (Kind::Path, _) => return Ok(()),
        (_, Some(gif)) => Error::new("only `plot path` can be animated").at(gif.span).hint("use .svg or .png"),
        _ if view.parabolas => Error::new("only `plot path` has parabolas"),
        _ if view.gradients && !matches!(kind, Kind::Constrained(_)) => {
            Error::new("only `plot path` and `plot f where ...` have gradients")
        }
        _ => return Ok(()),
    };
    Err(error.at(span))
}

fn read_kind(workspace: &Workspace, arguments: &mut Arguments) -> Result<Kind> {
    if Curves::is_asked(arguments) {
        let subject = subject(workspace).map_err(|error| error.hint(format!("for data, {}", columns::ADVICE)))?;
        return Curves::read(workspace, arguments, &subject).map(Kind::Curves);
    } else if let Some(columns) = Columns::read(workspace, arguments)? {
        return Ok(Kind::Columns(columns));
    }
    let mut after = *arguments;
    let word = after.name().unwrap_or_default();
    let alone = after.is_empty() || ["over", "with", "to"].iter().any(|clause| after.sees(clause));
    let kind = match word.as_str() {
        "" if alone => {
            return Err(arguments.expected("what to plot").hint("try `plot f`, `plot path` or `plot convergence`"));
        }
        "path" if alone => Kind::Path,
        "convergence" if alone => Kind::Convergence,
        "step" if alone => Kind::Step,
        "fit" if alone => Kind::Fit,
        "residuals" if alone && workspace.get(&word).is_none() => Kind::Fit,
        "sweep" if alone => Kind::Sweep,
        "analysis" if alone && workspace.get(&word).is_none() => Kind::Analysis,
        "surface" => Kind::Surface(after.expression(workspace)?),
        "state" => Kind::State(after.expressions(&Sealed)?),
        "contour" | "contours" if !alone && workspace.get(&word).is_none() => {
            Kind::Functions(after.expressions(workspace)?)
        }
        _ => {
            // Any unknown word is a formula in one variable, but a slip for a kind of plot is far more likely.
            let meant = closest(&word, KINDS);
            if let Some(meant) = meant.filter(|&meant| meant != word && workspace.get(&word).is_none()) {
                let error = Error::new(format!("there is no plot of `{word}`")).at(arguments.span());
                return Err(error.hint(format!("did you mean `{meant}`?")));
            }
            return match arguments.expressions(workspace)? {
                asts if asts.len() == 1 && arguments.sees("where") => {
                    functions::constrained(workspace, &asts[0], arguments)
                        .map(|named| Kind::Constrained(Box::new(named)))
                }
                asts => Ok(Kind::Functions(asts)),
            };
        }
    };
    *arguments = after;
    Ok(kind)
}

fn draw(workspace: &Workspace, kind: &Kind, view: &View) -> Result<Figure> {
    let missing = |what: &str| Error::new(format!("there is no {what} to plot")).hint(format!("see `help {what}`"));
    match kind {
        Kind::Functions(asts) => functions::flat(workspace, asts, view),
        Kind::Constrained(named) => charts::function::constrained(named, view),
        Kind::Surface(ast) => functions::surface(workspace, ast, view),
        Kind::Columns(columns) => columns.draw(workspace, view),
        Kind::Curves(curves) => curves.draw(workspace, &*subject(workspace)?, view),
        Kind::Analysis => {
            let missing = || Error::new("there is no analysis to plot").hint("see `help analyze`");
            charts::analysis::analysis(workspace.experiments.analysis.as_ref().ok_or_else(missing)?, view)
        }
        Kind::Path => charts::path::path(&*subject(workspace)?, view),
        Kind::Convergence => charts::convergence::convergence(&*subject(workspace)?, view),
        Kind::Step => charts::step::step(&*subject(workspace)?, view),
        Kind::State(asts) if asts.len() > MOST_STATES => fail!("`plot state` is limited to {MOST_STATES} expressions"),
        Kind::State(asts) => charts::state::state(asts, &*subject(workspace)?, view),
        Kind::Fit => charts::fit::fit(workspace.fitted.as_ref().ok_or_else(|| missing("fit"))?, view),
        Kind::Sweep => {
            charts::sweep::sweep(workspace.experiments.sweep.as_ref().ok_or_else(|| missing("sweep"))?, view)
        }
    }
}

/// The runs that are plotted: the last comparison, the best of the last sweep, or the current run, whichever is latest.
fn subject(workspace: &Workspace) -> Result<Arc<Comparison>> {
    let experiments = &workspace.experiments;
    let (function, run) = match (experiments.latest, &experiments.comparison, &experiments.sweep) {
        (Some(Latest::Comparison), Some(comparison), _) => return Ok(comparison.clone()),
        (Some(Latest::Sweep), _, Some(sweep)) => (sweep.function.clone(), (sweep.rerun)(sweep.best())?),
        _ => (workspace.runs.formula()?.name.clone(), workspace.runs.current()?.clone()),
    };
    let length = Length::Steps(run.t());
    let entrants = vec![Entrant { label: run.label(), runs: vec![run] }];
    Ok(Arc::new(Comparison { function, entrants, tolerance: 0.0, length }))
}

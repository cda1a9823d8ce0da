//! `plot`

use std::sync::Arc;

use itertools::Itertools;

use super::charts::function::Named;
use super::charts::{self, Over, View};
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Locate, Result, Span};
use crate::expr::print;
use crate::optimize::{Compiled, Problem};
use crate::output::figure::{Backdrop, Figure, Scale};
use crate::output::{Block, Output, Picture};
use crate::syntax::{Arguments, Ast, Setting};
use crate::workspace::Workspace;
use crate::workspace::experiments::{Comparison, Entrant, Latest, Length};

pub const COMMAND: Command = Command {
    name: "plot",
    usage: &[
        "plot FUNCTION, ... [over x = LOW..HIGH, ...] [with OPTION = VALUE, ...] [to FILE]",
        "plot surface FUNCTION ...",
        "plot path | convergence | step | fit | sweep ...",
        "plot state EXPRESSION ...",
    ],
    summary: "draw a function, a run, a comparison, a fit or a sweep",
    help: "`plot f` draws a curve or contours, and `plot surface f` a surface. `plot path` shows the iterates of the \
           last run or comparison, `plot convergence` the value and the gradient's norm by step, `plot step` the last \
           step as arrows, and `plot state` any expression of the rule's state and options by step. `plot fit` and \
           `plot sweep` show the last fit and the last sweep.\n\n\
           With `to`, the extension picks SVG, PNG or, for a path, an animated GIF. Without it, the plot is drawn in \
           the terminal. `over` sets the ranges of axes by name; the step is `t`.\n\n\
           The options are `title`, `xlabel`, `ylabel` and `zlabel` in quotes; `size = (800, 600)` in pixels; \
           `xscale`, `yscale` and `zscale`, each `linear` or `log`; and `parabolas`, which adds to a path in one \
           variable the parabola that Newton's method fits at each step.",
    examples: &[
        "plot sin(x), x - x^3/6 over x = -3..3",
        "plot surface himmelblau to \"surface.png\"",
        "use newton\nstart rosenbrock at (-1.2, 1)\nrun\nplot path with title = \"Newton's method\" to \"newton.svg\"",
        "use adagrad(lr = 1)\nstart booth at (0, 0)\nstep 50\nplot state lr/sqrt(s + eps) with yscale = log",
    ],
    words: &[
        "surface",
        "path",
        "convergence",
        "step",
        "state",
        "fit",
        "sweep",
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
    ],
    run,
};

const OPTIONS: [&str; 9] = ["title", "xlabel", "ylabel", "zlabel", "size", "xscale", "yscale", "zscale", "parabolas"];
/// The least and the most pixels along a side.
const SIDES: [f64; 2] = [100.0, 8000.0];
const MOST_CURVES: usize = 50;

enum Kind {
    Functions(Vec<Ast>),
    Surface(Ast),
    Path,
    Convergence,
    Step,
    State(Ast),
    Fit,
    Sweep,
}

/// What the options change in a finished figure.
#[derive(Default)]
struct Finish {
    title: Option<String>,
    labels: [Option<String>; 3],
    size: Option<[u32; 2]>,
}

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let first = arguments.span();
    let kind = read_kind(&context.workspace, arguments)?;
    let span = first.to(arguments.last_span());
    let (mut view, mut finish, mut destination) = (View::default(), Finish::default(), None);
    loop {
        if view.ranges.is_empty() && arguments.clause("over") {
            let settings = arguments.settings(&context.workspace)?;
            view.ranges = settings.into_iter().map(|setting| read_range(&context.workspace, setting)).try_collect()?;
        } else if arguments.clause("with") {
            arguments.separated(|arguments| read_option(context, arguments, &mut view, &mut finish))?;
        } else if destination.is_none() && arguments.sees("to") {
            destination = context.destination(arguments, &["svg", "png", "gif"])?;
        } else {
            break arguments.finish()?;
        }
    }
    if !matches!(kind, Kind::Path) {
        let animated = destination.as_ref().filter(|destination| destination.extension == "gif");
        if let Some(destination) = animated {
            return Err(Error::new("only `plot path` can be animated").at(destination.span).hint("use .svg or .png"));
        } else if view.parabolas {
            return Err(Error::new("only `plot path` has parabolas").at(span));
        }
    }

    let mut figure = draw(&context.workspace, &kind, &view).at(span)?;
    view.check()?;
    finish.apply(&mut figure);
    let Some(destination) = destination else {
        context.emit(Output::new("text").figure(figure));
        return Ok(());
    };
    let bytes = match destination.extension.as_str() {
        "png" => figure.png()?,
        "gif" => figure.gif()?,
        _ => figure.svg()?.into_bytes(),
    };
    context.write_showing(&destination, &bytes, Block::figure(figure))
}

fn read_kind(workspace: &Workspace, arguments: &mut Arguments) -> Result<Kind> {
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
        "sweep" if alone => Kind::Sweep,
        "surface" => Kind::Surface(after.expression(workspace)?),
        "state" => Kind::State(after.expression(&crate::workspace::Sealed)?),
        _ => {
            // Any unknown word is a formula in one variable, but a slip for a kind of plot is far more likely.
            let meant = crate::diagnostic::closest(&word, COMMAND.words[..7].iter().copied());
            if let Some(meant) = meant.filter(|&meant| meant != word && workspace.get(&word).is_none()) {
                let error = Error::new(format!("there is no plot of `{word}`")).at(arguments.span());
                return Err(error.hint(format!("did you mean `{meant}`?")));
            }
            return Ok(Kind::Functions(arguments.expressions(workspace)?));
        }
    };
    *arguments = after;
    Ok(kind)
}

fn read_range(workspace: &Workspace, Setting { name, span, value }: Setting) -> Result<Over> {
    let span = span.to(value.span);
    let (low, high) = value.as_range().ok_or_else(|| Error::new("expected a range such as `-2..2`").at(value.span))?;
    let range @ [low, high] = [workspace.number(low)?, workspace.number(high)?];
    if low >= high {
        return Err(Error::new("a range must run from a lower number to a higher one").at(value.span));
    } else if !(1e-12 * high.abs().max(1e-280)..1e300).contains(&(high - low)) {
        return Err(Error::new("this range is too narrow or too wide to draw").at(value.span));
    }
    Ok(Over { name, range, span })
}

fn read_option(context: &Context, arguments: &mut Arguments, view: &mut View, finish: &mut Finish) -> Result<()> {
    let (span, name) = (arguments.span(), arguments.name()?);
    if !OPTIONS.contains(&name.as_str()) {
        let error = Error::new(format!("`plot` has no option `{name}`")).at(span);
        return Err(error.hint(format!("it has {}", OPTIONS.join(", "))).suggest(&name, OPTIONS));
    } else if name == "parabolas" {
        view.parabolas = true;
        return Ok(());
    }
    arguments.expect("=")?;
    let axis = "xyz".find(&name[..1]).unwrap_or(0);
    match name.as_str() {
        "title" => finish.title = Some(context.string(arguments)?),
        "size" => finish.size = Some(read_size(&context.workspace, arguments)?),
        "xlabel" | "ylabel" | "zlabel" => finish.labels[axis] = Some(context.string(arguments)?),
        _ if arguments.word("log") => view.scales[axis] = Some(Scale::Log),
        _ if arguments.word("linear") => view.scales[axis] = Some(Scale::Linear),
        _ => return Err(arguments.expected("`linear` or `log`")),
    }
    Ok(())
}

fn read_size(workspace: &Workspace, arguments: &mut Arguments) -> Result<[u32; 2]> {
    let (ast, [least, most]) = (arguments.expression(workspace)?, SIDES);
    match workspace.numbers(&ast)?[..] {
        [width, height] if [width, height].iter().all(|side| (least..=most).contains(side)) => {
            Ok([width as u32, height as u32])
        }
        _ => Err(Error::new(format!("a size is a width and a height, each limited to {least} to {most} pixels"))
            .at(ast.span)),
    }
}

impl Finish {
    fn apply(self, figure: &mut Figure) {
        let [x, y, z] = self.labels;
        let set = |label: &mut String, text: Option<String>| text.into_iter().for_each(|text| *label = text);
        figure.size = self.size;
        set(&mut figure.title, self.title);
        figure.panels.iter_mut().for_each(|panel| set(&mut panel.x.label, x.clone()));
        let top = &mut figure.panels[0];
        set(&mut top.y.label, y);
        top.backdrop.iter_mut().for_each(|(_, field): &mut (Backdrop, _)| set(&mut field.label, z.clone()));
    }
}

fn draw(workspace: &Workspace, kind: &Kind, view: &View) -> Result<Figure> {
    let missing = |what: &str| Error::new(format!("there is no {what} to plot")).hint(format!("see `help {what}`"));
    match kind {
        Kind::Functions(asts) => functions(workspace, asts, false, view),
        Kind::Surface(ast) => functions(workspace, std::slice::from_ref(ast), true, view),
        Kind::Path => charts::path::path(&*subject(workspace)?, view),
        Kind::Convergence => charts::progress::convergence(&*subject(workspace)?, view),
        Kind::Step => charts::path::step(&*subject(workspace)?, view),
        Kind::State(ast) => charts::progress::state(ast, &*subject(workspace)?, view),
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
    let entrants = vec![Entrant { label: run.method().label(), runs: vec![run] }];
    Ok(Arc::new(Comparison { function, entrants, tolerance: 0.0, length }))
}

fn functions(workspace: &Workspace, asts: &[Ast], surface: bool, view: &View) -> Result<Figure> {
    let asts = asts.iter().flat_map(|ast| ast.as_list().unwrap_or(std::slice::from_ref(ast))).collect_vec();
    let named: Vec<Named> = asts.iter().map(|ast| compile(workspace, ast, view)).try_collect()?;
    let refuse = |message: String, hint: &str, span: Span| Err(Error::new(message).hint(hint).at(span));
    let dimension = |function: &Named| function.problem.dimension();
    match (&named[..], named.iter().zip(&asts).find(|(function, _)| dimension(function) != 1)) {
        ([function], _) if dimension(function) == 2 => charts::function::relief(function, surface, view),
        ([_], None) if surface => refuse("a surface needs two variables".into(), "leave out `surface`", asts[0].span),
        (_, Some((function, ast))) if dimension(function) == 2 => {
            refuse("only functions of one variable can share a plot".into(), "plot this one alone", ast.span)
        }
        (_, Some((function, ast))) => {
            let message =
                format!("`{}` has {} variables, and a plot shows one or two", function.name, dimension(function));
            refuse(message, "give the others values, as in `plot f(x, y, 0)`", ast.span)
        }
        _ if (1..=MOST_CURVES).contains(&named.len()) => charts::function::curves(&named, view),
        _ => Err(Error::new(format!("a plot is limited to between 1 and {MOST_CURVES} curves"))),
    }
}

/// A function, or a formula in the variables that `over` names or else in its free symbols.
fn compile(workspace: &Workspace, ast: &Ast, view: &View) -> Result<Named> {
    let mut scope = workspace.scope();
    let height = |name: &str| ["f", "y"].contains(&name) && !ast.names().contains(name) || ast.as_name() == Some(name);
    view.ranges.iter().filter(|over| !height(&over.name)).for_each(|over| {
        scope.free(&over.name);
    });
    let formula = scope.function(ast)?;
    let objective = Arc::new(Compiled::new(&formula.body, &formula.signature).at(ast.span)?);
    let definition = format!("{} = {}", formula.name, print::formula(&formula.body, print::Style::Terminal)?);
    let is_telling = ast.as_name().is_some() && definition.chars().count() <= 70 && !definition.contains('\n');
    Ok(Named {
        title: if is_telling { definition } else { formula.name.clone() },
        name: formula.name,
        problem: Problem::new(objective),
    })
}

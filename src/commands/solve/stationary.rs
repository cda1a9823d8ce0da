//! `stationary`: every point where the gradient vanishes, classified.

use itertools::Itertools;

use super::kkt::Analysis;
use crate::calculus::{self, gradient, stationary_points};
use crate::commands::posed::{Clause, Posed};
use crate::commands::{Command, Context};
use crate::diagnostic::digits::number;
use crate::diagnostic::{Error, ErrorKind, Locate, Result, interrupt};
use crate::eval::{self, Formulas};
use crate::expr::print::{self, Style};
use crate::expr::{Expr, Signature, Symbol, Value};
use crate::fail;
use crate::optimize::curvature::Curvature;
use crate::optimize::minimize::starts::spread;
use crate::optimize::stationary::{MOST_ALIKE, MOST_POINTS, ranges, search};
use crate::optimize::verdict::{Scales, Standard, examine};
use crate::optimize::{Bounds, Problem, Sense, Status};
use crate::output::{Json, Math, Output, Table, Text, count};
use crate::proofs::region::around;
use crate::proofs::roots::{self, Roots};
use crate::syntax::Arguments;
use crate::workspace::Formula;

const MOST_VARIABLES: usize = 20;
/// A family of points is judged by this many of them.
const MEMBERS: usize = 40;

pub const COMMAND: Command = Command {
    name: "stationary",
    usage: &["stationary f [over x = -3..3, y = -3..3]", "stationary f where CONSTRAINTS"],
    summary: "list the points where the gradient is zero, and classify each",
    help: "The list is complete where algebra solves `grad f = 0`, or intervals isolate every solution. Otherwise the \
           points are found by Newton's method from many starts within the range, which is -10..10 unless given, and some may \
           be missed. The output says which it is. Kinks are not stationary points; `minimize` finds minima there.\n\n\
           With `where`, it lists the KKT points with their multipliers, and classifies each along the constraints. \
           Those of a maximum on an inequality, whose signs are reversed, are named under the table.",
    examples: &[
        "f(x, y) = x^2 + y^4/4 - y^2/2\nstationary f",
        "f(x) = x*sin(x)\nstationary f over x = -7..7",
        "stationary x^2 + 2y^2 where x^2 + y^2 = 1",
    ],
    words: &["over", "where"],
    run,
};

pub const EXPLAIN: Command = Command {
    name: "explain stationary",
    usage: &["explain stationary f [where CONSTRAINTS]"],
    summary: "work a second-derivative test, or a Lagrange or KKT exercise",
    help: "Writes out the Lagrangian and the KKT conditions, solves them for each choice of active inequalities, says \
           why each other solution is rejected, and classifies the points that are left. With no constraints, it works \
           the second-derivative test.",
    examples: &["explain stationary (x - 2)^2 + (y - 1)^2 where x + y <= 2, y >= x^2"],
    words: &["where"],
    run: |context, arguments| {
        let function = arguments.expression(&context.workspace)?;
        let posed = Posed::read(&context.workspace, &function, arguments, &["where"])?;
        posed.clause.skip(arguments);
        arguments.finish()?;
        context.emit(Analysis::new(&posed).at(function.span)?.working()?);
        Ok(())
    },
};

/// A row of the result. A point with symbols in it has no numbers.
struct Point {
    /// The coordinates and the value.
    exact: Option<(Value, Expr)>,
    x: Option<Vec<f64>>,
    /// Several if it stands for a family of points that differ.
    kinds: Vec<Status>,
}

struct Listing {
    points: Vec<Point>,
    notes: Vec<String>,
    is_complete: bool,
    period: Option<Expr>,
}

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let function = arguments.expression(&context.workspace)?;
    let posed = Posed::read(&context.workspace, &function, arguments, &["where"])?;
    if posed.clause.skip(arguments) {
        arguments.finish()?;
        context.emit(Analysis::new(&posed).at(function.span)?.listing()?);
        return Ok(());
    }
    let (formula, signature) = (&posed.formula, &posed.formula.signature);
    let range = Clause::read(&context.workspace, arguments, &["over"], signature)?;
    let (first, limited) = (arguments.span(), range.skip(arguments));
    arguments.finish()?;
    let range = range.in_numbers(signature)?;
    if !range.blocks.is_empty() {
        let error = Error::new("`over` takes a range for each variable, as in `over x = -3..3`");
        return Err(error.hint("constraints go after `where`").at(first.to(arguments.last_span())));
    }
    if signature.dimension() == 0 {
        let error = Error::new("this has no variables, so it has no stationary points");
        return Err(error.hint("give a function, as in `stationary x^3 - 3x`").at(function.span));
    }
    if signature.dimension() > MOST_VARIABLES {
        let error =
            Error::new(format!("`stationary` is limited to {MOST_VARIABLES} variables")).of_kind(ErrorKind::Limit);
        return Err(error.hint("`minimize` takes any number").at(function.span));
    }

    let problem = formula.compile(Sense::Minimize).map(|compiled| Problem::new(compiled));
    let limits = (0..signature.dimension()).map(|i| range.bounds.of(i)).collect_vec();
    let mut listing = solved(formula, problem.as_ref().ok(), &limits).or_else(|_| {
        interrupt::check()?;
        let problem = problem.as_ref().map_err(Clone::clone).at(function.span)?;
        enclosed(formula, problem, &range.bounds)?.map_or_else(|| searched(problem, &limits), Ok)
    })?;
    let is_an_open_end = |x: &Vec<f64>| range.strict_bounds().any(|bound| x[bound.coordinate] == bound.root);
    listing.points.retain(|point| !point.x.as_ref().is_some_and(is_an_open_end));
    let scope = match (listing.is_complete, limited) {
        (false, _) => " found",
        _ if listing.period.is_some() => " in each period",
        (true, true) => " in the range",
        (true, false) => "",
    };
    let heading = Text::new().strong(how_many(&listing.points, signature) + scope);
    let output = Output::new("stationary").field("complete", listing.is_complete).line(heading);
    let output = tabulate(output, &listing.points, signature, problem.ok().as_ref())?;
    let output = super::roots::with_period(output, listing.period.as_ref())?;
    context.emit(listing.notes.iter().fold(output, |output, note| output.line(Text::new().faint(note))));
    Ok(())
}

fn how_many(points: &[Point], signature: &Signature) -> String {
    let mut symbols = points.iter().filter_map(|point| point.exact.as_ref()).flat_map(|(at, _)| at.free_symbols());
    match points.len() {
        0 => "no stationary point".into(),
        _ if symbols.any(|symbol| signature.contains(symbol)) => "infinitely many stationary points".into(),
        n => count(n, "stationary point"),
    }
}

/// All the points within the limits, by exact algebra.
fn solved(formula: &Formula, problem: Option<&Problem>, limits: &[(f64, f64)]) -> Result<Listing> {
    let Formula { body, signature, .. } = formula;
    // `solve` wants plain unknowns, so each entry of a vector gets a symbol of its own.
    let unknowns = (0..signature.dimension()).map(|i| Symbol::new(&signature.name(i))).collect_vec();
    let flat = signature.bind(&Value::vector(unknowns.iter().copied().map(Expr::symbol).collect()))?;
    let slopes = flat.apply_to(&gradient(body, signature)?)?.list()?;
    let (solutions, is_complete) = stationary_points(&flat.apply(body)?, &slopes, &unknowns)?;
    let is_inside = |x: &Vec<f64>| x.iter().zip(limits).all(|(x, &(lower, upper))| (lower..=upper).contains(x));
    let is_admissible =
        |x: &Vec<f64>| is_inside(x) && problem.is_none_or(|problem| problem.objective.value(x).is_finite());
    let mut points = Vec::new();
    for coordinates in solutions.points {
        let family = members(&coordinates, &unknowns, limits);
        let point = Value::vector(coordinates);
        let x = eval::numbers(&point).ok();
        let judged = x.clone().map_or(family, |x| vec![x]);
        if x.as_ref().is_some_and(|x| !is_inside(x)) {
            continue;
        } else if x.is_none() && !judged.is_empty() && !judged.iter().any(is_admissible) {
            fail!("it is not known whether this family passes through the range");
        }
        let kind = |x: Vec<f64>| match body.is_constant() {
            true => Some(Status::Degenerate),
            false => Some(examine(problem?, &x, &Scales::new(&x, []), Standard::Final)?.status),
        };
        let kinds = judged.into_iter().filter(is_admissible).filter_map(kind).unique().collect();
        let value = calculus::simplify(&signature.bind(&point)?.apply(body)?)?;
        points.push(Point { exact: solutions.exact.then_some((point, value)), x, kinds });
    }
    interrupt::check()?;
    Ok(Listing { points, notes: solutions.notes, is_complete, period: None })
}

/// Some of a family of points, with the unknowns that it leaves free spread over their ranges.
fn members(coordinates: &[Expr], unknowns: &[Symbol], limits: &[(f64, f64)]) -> Vec<Vec<f64>> {
    let Ok(family) = Formulas::new(coordinates, &Signature::scalars(unknowns.iter().copied())) else {
        return Vec::new();
    };
    spread(&ranges(limits), MEMBERS).map(|free| family.at(&free)).collect()
}

/// All the points within the bounds by intervals, if they can prove that.
fn enclosed(Formula { body, signature, .. }: &Formula, problem: &Problem, bounds: &Bounds) -> Result<Option<Listing>> {
    let found = roots::stationary::stationary_points(body, signature, &around(bounds, signature.dimension()));
    interrupt::check()?;
    let Ok(Some(Roots { found, period, .. })) = found else { return Ok(None) };
    let mut points = Vec::new();
    for root in found {
        let point = Value::vector(root.coordinates());
        let x = eval::numbers(&point)?;
        let kinds = examine(problem, &x, &Scales::new(&x, []), Standard::Final).map(|verdict| verdict.status);
        let value = root.exact.map(|_| calculus::simplify(&signature.bind(&point)?.apply(body)?)).transpose()?;
        points.push(Point { exact: value.map(|value| (point, value)), x: Some(x), kinds: kinds.into_iter().collect() });
    }
    let notes = vec!["A search by intervals proves that there are no others.".into()];
    interrupt::check().map(|()| Some(Listing { points, notes, is_complete: true, period }))
}

fn searched(problem: &Problem, limits: &[(f64, f64)]) -> Result<Listing> {
    let ranges = ranges(limits);
    if let Some(i) = ranges.iter().position(|(lower, upper)| lower == upper) {
        fail!("the range of `{}` has no width", problem.objective.name(i));
    }
    let found = search(problem, &ranges)?;
    let range = |(i, (lower, upper)): (usize, &(f64, f64))| {
        format!("{} = {}..{}", problem.objective.name(i), number(*lower), number(*upper))
    };
    let caveat = if found.len() >= MOST_POINTS {
        format!("the search stopped at its limit of {MOST_POINTS}")
    } else if found.iter().filter(|(_, status)| *status == Status::Degenerate).count() >= MOST_ALIKE {
        "there may be others, and the degenerate points may be samples of a whole curve of them".into()
    } else {
        "there may be others".into()
    };
    let note = format!("Searched numerically over {}; {caveat}.", ranges.iter().enumerate().map(range).join(", "));
    let points = found.into_iter().map(|(x, status)| Point { exact: None, x: Some(x), kinds: vec![status] });
    Ok(Listing { points: points.collect(), notes: vec![note], is_complete: false, period: None })
}

fn tabulate(output: Output, points: &[Point], signature: &Signature, problem: Option<&Problem>) -> Result<Output> {
    let names = (0..signature.dimension()).map(|i| signature.name(i));
    let mut table = Table::new(names.chain(["f", "eigenvalues", "kind"].map(String::from)));
    let mut entries = Vec::new();
    for Point { exact, x, kinds } in points {
        let kind = (!kinds.is_empty()).then(|| kinds.iter().map(|status| status.name()).sorted().join(" or "));
        let at = problem.zip(x.as_ref());
        let f = at.map(|(problem, x)| problem.objective.value(x));
        let eigenvalues = at.and_then(|(problem, x)| Curvature::at(&problem.objective, x, &[]).eigenvalues());
        let mut cells: Vec<Text> = match exact {
            Some((point, value)) => point.list()?.iter().chain([value]).map(|entry| Text::new().math(entry)).collect(),
            None => x.iter().flatten().chain(&f).map(|&entry| Text::new().number(entry)).collect(),
        };
        cells.push(eigenvalues.as_ref().map_or_else(Text::new, |all| Text::new().math(Math::vector(all))));
        cells.push(
            kind.as_deref().unwrap_or(if x.is_some() { "not classified" } else { "depends on the symbols" }).into(),
        );
        table.push(cells);
        let text = exact
            .as_ref()
            .map(|(point, _)| point.list()?.iter().map(|entry| print::formula(entry, Style::Plain)).try_collect());
        let text: Option<Vec<String>> = text.transpose()?;
        entries.push(Json::object([
            ("x", x.clone().into()),
            ("text", text.map(Json::list).into()),
            ("f", f.into()),
            ("eigenvalues", eigenvalues.into()),
            ("status", kind.into()),
        ]));
    }
    let output = output.field("points", Json::list(entries));
    Ok(if points.is_empty() { output } else { output.table(table) })
}

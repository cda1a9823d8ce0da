//! `solve` as a statement: with a range, an inequality, or roots that have no formula.

use itertools::Itertools;

use crate::calculus::degree;
use crate::commands::posed::Clause;
use crate::diagnostic::digits::rounded;
use crate::diagnostic::{Error, Locate, Result, interrupt};
use crate::expr::{Expr, Function, Signature, Symbol, Value};
use crate::interval::Interval;
use crate::output::{Json, Output, Text, count, numbers};
use crate::proofs::inequality::{self, End, SolutionSet};
use crate::proofs::region::bounded_by;
use crate::proofs::roots::{self, BOUNDED_WORK, OPEN_WORK, Root, Roots};
use crate::syntax::{Arguments, Ast};
use crate::workspace::Workspace;

/// More places than this are counted, and not listed.
const MOST_UNSETTLED_SHOWN: usize = 6;

const MOST_SHOWN_IF_INCOMPLETE: usize = 15;

pub enum Solved {
    /// Every solution, by algebra alone, with the unknowns.
    Exactly(Value, Vec<Symbol>),
    Otherwise(Output),
}

/// `parts` are the arguments of the call, and the cursor is just past it.
pub fn solve(workspace: &Workspace, call: &Ast, parts: &[Ast], arguments: &mut Arguments) -> Result<Solved> {
    let mut scope = workspace.scope();
    if let Some((condition, x)) = scope.inequality(parts).at(call.span)? {
        let within =
            range(workspace, arguments, &[x])?.into_iter().map(|(row, relation)| row.with(relation, 0)).collect_vec();
        let has_range = !within.is_empty();
        let work = if !has_range { OPEN_WORK } else { BOUNDED_WORK / 10 };
        let set = inequality::solve(&Expr::all(within.into_iter().chain([condition])), x, work).at(call.span)?;
        let unsettled = || {
            let error = Error::new("`solve` cannot find every place where this changes between true and false");
            if has_range { error } else { error.hint(format!("a range may help, as in `over {x} = -10..10`")) }
                .at(call.span)
        };
        return intervals(&set.ok_or_else(unsettled)?, x).map(Solved::Otherwise);
    }
    let (equations, unknowns) = scope.system(parts).at(call.span)?;
    let (rows, relations): (Vec<_>, Vec<_>) = range(workspace, arguments, &unknowns)?.into_iter().unzip();
    let region = bounded_by(&rows, &unknowns)
        .ok_or_else(|| Error::new("this range is empty").hint("put its lower end first").at(arguments.last_span()))?;
    let roots = if rows.is_empty() {
        if let Some(value) = scope.solved_exactly(&equations, &unknowns).at(call.span)? {
            return Ok(Solved::Exactly(value, unknowns));
        }
        roots::by_intervals(&equations, &unknowns, &region, OPEN_WORK)
    } else {
        let is_bounded = region.iter().all(|x| x.is_bounded());
        roots::solve(&equations, &unknowns, &region, if is_bounded { BOUNDED_WORK } else { OPEN_WORK })
    };
    interrupt::check()?;
    let mut roots = roots.at(call.span)?;
    for (row, _) in rows.iter().zip(relations).filter(|(_, relation)| *relation == Function::Less) {
        roots.keep_below_zero(row, &unknowns);
    }
    listing(&roots, &unknowns, !rows.is_empty()).map(Solved::Otherwise)
}

/// What the `over` clause compares with 0, and how.
fn range(workspace: &Workspace, arguments: &mut Arguments, unknowns: &[Symbol]) -> Result<Vec<(Expr, Function)>> {
    let signature = Signature::scalars(unknowns.iter().copied());
    let clause = Clause::read(workspace, arguments, &["over"], &signature)?;
    let first = arguments.span();
    clause.skip(arguments);
    arguments.finish_formula()?;
    let mut rows = Vec::new();
    for (side, &is_strict) in clause.constraints.iter().flat_map(|typed| typed.sides.iter().zip(&typed.are_strict)) {
        let relation = if is_strict { Function::Less } else { Function::LessEqual };
        rows.extend(side.list()?.into_iter().map(|row| (row, relation)));
    }
    let is_bound = |(row, _): &(Expr, Function)| row.free_symbols().len() == 1 && degree(row, unknowns) == Some(1);
    if clause.constraints.iter().any(|constraint| constraint.is_equation) || !rows.iter().all(is_bound) {
        let error = Error::new(format!("`over` takes a range for each unknown, as in `over {} = -3..3`", unknowns[0]));
        return Err(error.at(first.to(arguments.last_span())));
    }
    Ok(rows)
}

/// One line for each solution, however many there are.
pub fn lines(unknowns: &[Symbol], value: &Value) -> Result<Output> {
    let mut output = Output::new("value");
    for solution in value.list()?.chunks(unknowns.len()) {
        let mut line = Text::new();
        for (&unknown, value) in unknowns.iter().zip(solution) {
            let label = if line.is_empty() { line } else { line.plain(",  ") }.math(&Expr::symbol(unknown));
            line = label.plain(" = ").append(Text::of_value(&value.clone().into())?);
        }
        output = output.line(line);
    }
    Ok(output)
}

fn listing(roots: &Roots, unknowns: &[Symbol], has_range: bool) -> Result<Output> {
    let value = roots.value(unknowns.len());
    let pairs = |region: &[Interval]| Json::list(region.iter().map(|x| vec![x.low, x.high]));
    let mut output = Output::value_after(Text::new(), &value)?
        .field("complete", roots.is_complete())
        .field("enclosures", Json::list(roots.found.iter().map(|root| pairs(&root.enclosure))))
        .field("unsettled", Json::list(roots.unsettled.iter().map(|region| pairs(region))));
    let size = |root: &&Root| root.enclosure.iter().map(|x| x.magnitude()).fold(0.0, f64::max);
    let most = if roots.is_complete() { usize::MAX } else { MOST_SHOWN_IF_INCOMPLETE };
    let reach = roots.found.iter().map(|root| size(&root)).sorted_by(f64::total_cmp).nth(most).unwrap_or(f64::INFINITY);
    let shown = roots.found.iter().filter(|root| size(root) < reach).flat_map(Root::coordinates);
    output.blocks = lines(unknowns, &Value::vector(shown.collect()))?.blocks;
    output = if reach.is_finite() { output.line(Text::new().faint("and more, farther from 0")) } else { output };
    output = with_period(output, roots.period.as_ref())?;
    let place = if has_range { " in the range" } else { "" };
    let found = if roots.found.is_empty() { "no solution".into() } else { count(roots.found.len(), "solution") };
    if roots.is_complete() {
        let summary = match (roots.found.len(), &roots.period) {
            (0, _) => format!("No solution{place}. This is proved."),
            (_, Some(_)) => format!("{found} in each period, and no others. This is proved."),
            _ => format!("{found}{place}, and no others. This is proved."),
        };
        return Ok(output.line(Text::new().faint(summary)));
    }
    output = output
        .line(Text::new().warning("incomplete").plain(format!(": {found} found. There may be others, but only where")));
    for region in roots.unsettled.iter().take(MOST_UNSETTLED_SHOWN) {
        let range = |(name, x): (&Symbol, &Interval)| {
            let digits = (6..17).find(|&digits| rounded(x.low, digits) != rounded(x.high, digits)).unwrap_or(17);
            format!("{name} = {}..{}", rounded(x.low, digits), rounded(x.high, digits))
        };
        output = output.line(format!("  {}", unknowns.iter().zip(region).map(range).join(", ")));
    }
    let more = roots.unsettled.len().saturating_sub(MOST_UNSETTLED_SHOWN);
    output = if more > 0 { output.line(format!("  and in {}", count(more, "more place"))) } else { output };
    let hint = format!("A range may settle it, as in `over {} = -10..10`.", unknowns[0]);
    Ok(if has_range { output } else { output.line(Text::prose(&hint)) })
}

pub(super) fn with_period(output: Output, period: Option<&Expr>) -> Result<Output> {
    let Some(period) = period else { return Ok(output) };
    let line = Text::new().plain("plus any whole multiple of ").math(period);
    Ok(output.field("period", numbers(&period.clone().into())?[0]).line(line))
}

fn intervals(SolutionSet { intervals, period }: &SolutionSet, x: Symbol) -> Result<Output> {
    let place = |end: &End| end.as_ref().map(|(root, _)| root.coordinates().remove(0));
    let is_closed = |end: &End| end.as_ref().is_some_and(|end| end.1);
    let (mut output, mut ends, mut texts) = (Output::new("value"), Vec::new(), Vec::new());
    for [low, high] in intervals {
        let sign = |end: &End, signs: [&str; 2]| signs[usize::from(is_closed(end))].to_string();
        let (x, below) = (Expr::symbol(x), [" < ", " <= "]);
        let shown = |end: Expr| match end.is_exact() {
            true => Text::new().math(&end),
            false => rounded(end.approximation().map_or(f64::NAN, |near| near.value), 12).into(),
        };
        let line = match (place(low), place(high)) {
            (None, None) => Text::new().plain("every ").math(&x),
            (Some(a), None) => Text::new().math(&x).plain(sign(low, [" > ", " >= "])).append(shown(a)),
            (None, Some(b)) => Text::new().math(&x).plain(sign(high, below)).append(shown(b)),
            (Some(a), Some(b)) if a == b => Text::new().math(&x).plain(" = ").append(shown(a)),
            (Some(a), Some(b)) => shown(a).plain(sign(low, below)).math(&x).plain(sign(high, below)).append(shown(b)),
        };
        let number =
            |end: &End, infinite: f64| place(end).map_or(Ok(infinite), |end| numbers(&end.into()).map(|all| all[0]));
        ends.push(vec![number(low, f64::NEG_INFINITY)?, number(high, f64::INFINITY)?]);
        texts.push(line.to_plain()?);
        output = output.line(if texts.len() > 1 { Text::new().faint("or ").append(line) } else { line });
    }
    let output = if intervals.is_empty() { output.line("No solution. This is proved.") } else { output };
    let closed = intervals.iter().map(|ends| Json::list(ends.iter().map(is_closed)));
    let output = output
        .field("text", texts.join(" or "))
        .field("intervals", Json::list(ends))
        .field("closed", Json::list(closed));
    with_period(output.field("complete", true), period.as_ref())
}

//! Where a run stands, as a result.

use itertools::Itertools;

use super::constraints;
use crate::commands::Context;
use crate::diagnostic::Result;
use crate::diagnostic::digits::rounded;
use crate::optimize::{Evidence, Run, Sense, Status};
use crate::output::{Json, Math, Output, Text, grouped};

/// Past this many, variables are not named one by one.
const MOST_NAMED: usize = 6;
/// As `solve` shows its other answers.
const ROOT_DIGITS: usize = 12;

pub fn report(run: &Run) -> Output {
    let (evaluations, verdict, x) = (run.evaluations(), run.verdict(), run.point());
    let counts = [("f", evaluations.f), ("grad", evaluations.grad), ("hess", evaluations.hess)];
    let epochs = run.method().epochs().or(run.method().steps_per_epoch().map(|steps| run.t() as f64 / steps as f64));
    let epoch = epochs.map(|epochs| format!(" (epoch {})", rounded(epochs, 4)));
    let place = Text::new()
        .faint(format!("{}, step {}{}:  ", run.method().name(), grouped(run.t()), epoch.unwrap_or_default()))
        .plain(format!("{} = ", point_name(run)))
        .math(if let ([root], Status::Root) = (x, verdict.status) {
            Math::rounded(*root, ROOT_DIGITS)
        } else {
            Math::point(x)
        });
    let has_duals = run.problem().form().is_some() || run.method().primal_dual().is_some();
    let place = match run.method().seeks_a_root() {
        true => place.plain(if x.len() == 1 { "   f = " } else { "   |f| = " }).number(run.f()),
        false => (place.plain("   f = ").number(run.f()))
            .plain(if has_duals { "   KKT error = " } else { "   |∇f| = " })
            .math(Math::rounded(run.grad_norm(), 4)),
    };
    let output = with_evidence(Output::new("run"), verdict.evidence.as_ref())
        .field("optimizer", run.method().name())
        .field("label", run.method().label())
        .field("t", run.t())
        .field("x", x.to_vec())
        .field("f", run.f())
        .field("grad_norm", run.grad_norm())
        .field("status", verdict.status.name())
        .field("message", verdict.message.as_str())
        .field("methods", Json::list(run.method_names().into_iter().dedup()))
        .field("evals", Json::object(counts.map(|(name, count)| (name, count.into()))))
        .line(place);
    let (standings, sense) = (run.standings(), run.problem().sense);
    let output = if standings.is_empty() { output } else { output.field("constraints", constraints::json(&standings)) };
    let has_table = verdict.status.is_stationary() && !standings.is_empty();
    let output =
        if has_table { constraints::with_table(output, &standings, sense, run.has_succeeded()) } else { output };
    match verdict.status {
        Status::Running => output,
        status => output.line(coloured(status, sense).plain(": ").append(Text::prose(&verdict.message))),
    }
}

pub fn with_evidence(output: Output, evidence: Option<&Evidence>) -> Output {
    let enclosure = evidence.and_then(Evidence::enclosure);
    output
        .field("evidence", evidence.map(Evidence::name))
        .field("enclosure", enclosure.map(|ranges| Json::list(ranges.iter().map(|range| vec![range.low, range.high]))))
}

/// `x`, `(x, y)`, or just "point".
fn point_name(run: &Run) -> String {
    let objective = &run.problem().objective;
    let names: Vec<String> = (0..objective.dimension().min(MOST_NAMED + 1)).map(|k| objective.name(k)).collect();
    match &names[..] {
        [only] => only.clone(),
        _ if names.len() > MOST_NAMED || names.iter().any(|name| name.contains('[')) => "point".into(),
        _ => format!("({})", names.join(", ")),
    }
}

pub fn status_text(status: Status) -> Text {
    coloured(status, Sense::Minimize)
}

fn coloured(status: Status, sense: Sense) -> Text {
    match status {
        _ if status.is_success(sense) => Text::new().good(status.name()),
        _ if status.is_open() || status.is_stationary() => Text::new().warning(status.name()),
        _ => Text::new().bad(status.name()),
    }
}

/// Reports a run that has gone forward from step `before`. If Ctrl-C cut it short, a saved script stops there too.
pub(super) fn report_progress(context: &mut Context, before: u64) -> Result<()> {
    let run = context.workspace.runs.current()?;
    let (mut output, steps) = (report(run), run.t() - before);
    // After a single step there is no trend to tell of.
    if run.status() == Status::Running && steps != 1 {
        output = output.line(Text::prose(&run.verdict().message));
    }
    if run.status() == Status::Interrupted {
        context.keep_paused(format!("step {steps}"));
    }
    context.emit(output);
    context.workspace.remark_on_rows(|_| true);
    Ok(())
}

//! `convex`.

use std::cmp::Ordering;

use itertools::Itertools;

use super::{Posed, definite};
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Expr, Shape, Value};
use crate::interval::convexity::{Rules, Step};
use crate::optimize::vector::listed;
use crate::output::{Json, Output, Text, ends};
use crate::proofs::convexity::{Analysis, Chord, analyze};
use crate::proofs::region::around;
use crate::syntax::Arguments;

const MOST_STEPS_SHOWN: usize = 12;
/// A longer list of constraints is used only for its bounds.
const MOST_ROWS: usize = 1000;
/// A larger Hessian is not printed.
const MOST_ENTRIES_SHOWN: usize = 25;

pub const COMMAND: Command = Command {
    name: "convex",
    usage: &["convex f [where CONSTRAINTS]"],
    summary: "prove that a function is convex or concave, or show that it is not",
    help: "The status is `convex`, `concave`, `affine`, `neither` or `undecided`, over the points where f is defined and \
           the constraints hold. The reason is a chain of composition rules, or the minors of the Hessian. `neither` \
           comes with points and directions where f curves each way, or with chords.",
    examples: &["convex x^2 - x*y + y^2", "convex ln(exp(x) + exp(y))", "convex x^3 where x >= 0", "convex x^4 - x^2"],
    words: &["where"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let function = arguments.expression(&context.workspace)?;
    let posed = Posed::read(&context.workspace, &function, arguments, &["where", "over", "given"])?;
    posed.clause.skip(arguments);
    arguments.finish()?;
    let (f, signature) = (&posed.formula.body, &posed.formula.signature);
    if signature.dimension() == 0 {
        return Err(Error::new("this has no variables").hint("give a function, as in `convex x^2`").at(function.span));
    }
    let constraints = posed.clause.in_numbers(signature)?;
    let region = around(&constraints.bounds, signature.dimension());
    let sides =
        constraints.typed.iter().flat_map(|(typed, _)| typed.sides.iter().map(|side| (side, typed.is_equation)));
    let rows = sides.flat_map(|(side, is_equation)| (0..side.count()).map(move |k| (side.at(k), is_equation)));
    let rows = rows.take(MOST_ROWS + 1).collect_vec();
    if rows.len() > MOST_ROWS && constraints.row_count() > 0 {
        return Err(Error::new(format!("`convex` is limited to {MOST_ROWS} constraints")).at(function.span));
    }
    let analysis = analyze(f, signature, &rows, &region).at(function.span)?;
    let mut output = report(&analysis)?;
    let mut rules = Rules::new(signature, &region);
    let is_convex = |(row, is_equation): &(Expr, bool)| {
        rules.curvature(row).is_convex && (!is_equation || rules.curvature(row).is_concave)
    };
    if analysis.curvature.is_some() && !rows.iter().all(is_convex) {
        output = output.line(Text::new().warning("The constraints are not shown to make a convex set."));
    }
    context.emit(output);
    Ok(())
}

fn report(analysis: &Analysis) -> Result<Output> {
    let (status, is_proved) = (analysis.name(), analysis.curvature.is_some());
    let heading = if is_proved { Text::new().good(status) } else { Text::new().warning(status) };
    let heading = match (analysis.bends(Ordering::Less), analysis.bends(Ordering::Greater)) {
        _ if is_proved => heading,
        (true, true) => heading.plain(" convex nor concave"),
        (true, false) => heading.plain(": it is not convex, but it is not proved concave"),
        (false, true) => heading.plain(": it is not concave, but it is not proved convex"),
        (false, false) => heading.plain(": no proof was found, and no counterexample"),
    };
    let mut output = Output::new("convex").field("status", status).line(heading);
    for (x, value) in &analysis.eliminated {
        output = output.line(Text::new().plain(format!("with {x} = ")).math(value));
    }
    for step in ends(analysis.steps.len(), MOST_STEPS_SHOWN).map(|k| k.map(|k| &analysis.steps[k])) {
        let line =
            |(part, curvature, why): &Step| Text::new().math(part).plain(format!(" is {}: {why}", curvature.name()));
        output = output.line(step.map_or("…".into(), line));
    }
    if let Some((entries, found)) =
        analysis.hessian.as_ref().filter(|(_, found)| analysis.steps.is_empty() && (is_proved || found.sign.is_none()))
    {
        let n = analysis.variables.len();
        if entries.len() <= MOST_ENTRIES_SHOWN && entries.iter().all(|entry| entry.tree_size() < 100) {
            let hessian =
                if n == 1 { entries[0].clone().into() } else { Value::listed(Shape::Matrix(n, n), entries.clone()) };
            output = output.line(Text::new().plain("the Hessian H = ").math(&hessian));
        }
        if is_proved && analysis.has_boundary {
            output = output.line("By continuity, it is enough to look inside the region, off its boundary. There:");
        }
        output = definite::reasons(output, found, &analysis.variables, "H")?;
    } else if let Some((_, found)) = analysis.hessian.as_ref().filter(|_| !is_proved) {
        output = found
            .negative
            .iter()
            .chain(&found.positive)
            .fold(output, |output, witness| output.line(definite::witness_line(witness, &analysis.variables, "H")));
    } else if status == "affine" {
        output = output.line("It is a constant plus a multiple of each variable, so it is both convex and concave.");
    }
    for Chord { ends: [a, b], middle } in &analysis.chords {
        let finding = match middle {
            Some(Ordering::Greater) => "f is above its chord",
            Some(_) => "f is below its chord",
            None => "f is undefined, so its domain is not convex",
        };
        output = output.line(format!("Midway between {} and {}, {finding}.", listed(a, 15), listed(b, 15)));
    }
    let chords = analysis.chords.iter().map(|chord| Json::list(chord.ends.clone()));
    Ok(if analysis.chords.is_empty() { output } else { output.field("chords", Json::list(chords)) })
}

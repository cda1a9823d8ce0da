//! `explain step`: the working of the last step.

use std::any::Any;

use itertools::Itertools;

use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Result};
use crate::optimize::Run;
use crate::optimize::methods::exact;
use crate::optimize::rule::RuleMethod;
use crate::output::{Json, Math, Output, Table, Text, count, grouped};
use crate::past_limit;
use crate::root_finding::RootFinder;
use crate::syntax::{self, Arguments, Meaning, Names};
use crate::workspace::Sealed;

pub const COMMAND: Command = Command {
    name: "explain step",
    usage: &["explain step [NUMBER | FIRST..LAST] [exact]"],
    summary: "show the last step, or others, line by line, with its numbers",
    help: "Each line of the rule is shown as a formula, then with this step's numbers in it, rounded for reading. \
           A method shows each trial of its line search, its matrix or its simplex.\n\n\
           `exact` redoes the run in fractions for as long as its arithmetic is rational, for an answer key. That works \
           for rules, root finders, the simplex and methods with a line search; an exact search needs a quadratic.",
    examples: &[
        "f(x) = x^2\nuse momentum(lr = 0.1)\nstart f at 1\nstep 2\nexplain step\nexplain step 1..2 exact",
        "f(x, y) = (1 - x)^2 + 100(y - x^2)^2\nuse newton\nstart f at (0, 1)\nstep\nexplain step exact",
        "f(x, y) = x^2 + x*y + 2y^2\nuse bfgs(search = exact, initial = identity)\nstart f at (2, 1)\nstep\nexplain step exact",
    ],
    words: &["exact"],
    run,
};

const MOST_STEPS: u64 = 100;

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &context.workspace;
    let is_chosen = !arguments.is_empty() && !arguments.sees("exact");
    let chosen = is_chosen.then(|| arguments.expression_until(workspace, &["exact"])).transpose()?;
    let exact = arguments.word("exact");
    arguments.finish()?;
    let run = workspace.runs.current()?;
    let Some(chosen) = chosen else { return explained(run, exact).map(|output| context.emit(output)) };
    let (first, last) = chosen.as_range().unwrap_or((&chosen, &chosen));
    let (first, last) = (workspace.count(first)? as u64, workspace.count(last)? as u64);
    if first == 0 || first > last || last > run.t() {
        return Err(Error::new(format!("the run has taken {}", count(run.t() as usize, "step"))).at(chosen.span));
    } else if last - first >= MOST_STEPS {
        past_limit!("`explain step` is limited to {MOST_STEPS} steps at once");
    }
    let at_step = |t: u64| {
        let mut earlier = run.clone();
        earlier.back(run.t() - t).and_then(|()| explained(&earlier, exact))
    };
    let outputs: Vec<Output> = (first..=last).map(at_step).try_collect()?;
    outputs.into_iter().for_each(|output| context.emit(output));
    Ok(())
}

/// The last step of a run.
fn explained(run: &Run, exact: bool) -> Result<Output> {
    let method = run.before_last_step()?;
    let any = &*method as &dyn Any;
    let explanation = match (any.downcast_ref::<RuleMethod>(), any.downcast_ref::<RootFinder>()) {
        (Some(rule), _) => rule.explain(exact)?,
        (_, Some(finder)) if exact => finder.explain_exactly()?,
        _ if exact => run.last_turn().and_then(|(first, problem, taken)| exact::explain(problem, first, taken))?,
        _ => method.explanation(),
    };
    let mut table = Table::aligned();
    for line in &explanation.lines {
        table.push([Text::new().faint(&line.rule), typeset(&line.formula)]);
        if !line.numbers.is_empty() {
            table.push([Text::new(), typeset(&line.numbers)]);
        }
    }
    let steps = explanation.lines.iter().map(|line| {
        let text = format!("{}\n{}", line.formula, line.numbers);
        let fields = [
            ("rule", line.rule.as_str()),
            ("text", text.trim_end()),
            ("formula", &line.formula),
            ("numbers", &line.numbers),
        ];
        Json::object(fields.map(|(name, text)| (name, text.into())))
    });
    let heading = format!("Step {} of {}", grouped(run.t()), method.label());
    Ok(Output::new("explain").field("steps", Json::list(steps)).heading(heading).table(table.whole()))
}

/// A line as it stands in the terminal, and typeset in a report if it is all formula.
fn typeset(line: &str) -> Text {
    let is_prose = |(a, b): (&str, &str)| a.ends_with(char::is_alphanumeric) && b.starts_with(char::is_alphanumeric);
    let has_words = line.split(' ').tuple_windows().any(is_prose);
    match syntax::parse_formula(line, &Called(line)) {
        Ok(ast) if !has_words => Text::new().math(Math::new(line, ast.latex_in_rule())),
        _ => Text::new().plain(line),
    }
}

/// Takes a name for a function wherever this line calls it.
struct Called<'a>(&'a str);

impl Names for Called<'_> {
    fn meaning(&self, name: &str) -> Meaning {
        match Sealed.meaning(name) {
            _ if !self.0.contains(&format!("{name}(")) => Meaning::Variable,
            Meaning::Builtin => Meaning::Builtin,
            _ => Meaning::Function,
        }
    }
}

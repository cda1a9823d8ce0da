//! `dual`: the Lagrangian, the dual function and the dual problem.

use itertools::Itertools;

use super::Posed;
use super::lagrangian::written;
use crate::calculus::domain::each_in_words;
use crate::calculus::lagrange::Dual;
use crate::commands::{Command, Context};
use crate::diagnostic::{Locate, Result};
use crate::expr::Expr;
use crate::expr::print::{self, Style};
use crate::optimize::Sense;
use crate::output::{Json, Output, Text};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "dual",
    usage: &["dual [minimize | maximize] f where CONSTRAINTS"],
    summary: "write out the Lagrangian, the dual function and the dual problem",
    help: "The dual function is the least value of the Lagrangian over the variables, in the multipliers `lambda1`, \
           `lambda2`, ... of the constraints in order. It is found where the Lagrangian is linear or strictly convex \
           in each variable and its minimizer has a formula. With `maximize` it is the greatest value.\n\n\
           In a linear program, the multiplier of a restriction such as `x >= 0` becomes the slack of an inequality.",
    examples: &[
        "dual x^2 + y^2 where x + y >= 1",
        "dual maximize 3x + 5y where x <= 4, 2y <= 12, 3x + 2y <= 18, x >= 0, y >= 0",
    ],
    words: &["minimize", "maximize", "where"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let sense =
        if !arguments.word("minimize") && arguments.word("maximize") { Sense::Maximize } else { Sense::Minimize };
    let function = arguments.expression(&context.workspace)?;
    let posed = Posed::read(&context.workspace, &function, arguments, &["where"])?;
    if !posed.clause.skip(arguments) {
        return Err(arguments.expected("`where` and the constraints"));
    }
    arguments.finish()?;
    let (lagrangian, _) = posed.lagrangian(sense).at(function.span)?;
    let Dual { function: dual, minimizer, conditions } = lagrangian.dual().at(function.span)?;
    let shown = |formula: &Expr| sense.pick(formula.clone(), formula.negated());
    let (dual, conditions) = (shown(&dual), each_in_words(&conditions));

    let terms = lagrangian.rows.iter().map(|row| (row.multiplier.into(), shown(&row.formula)));
    let mut output =
        Output::new("dual").line(Text::new().faint("Lagrangian     ").append(written(&shown(&lagrangian.f), terms)));
    if !minimizer.is_empty() {
        let label = Text::new().faint(sense.pick("least at       ", "greatest at    "));
        let coordinate = |text: Text, (k, (x, value)): (usize, &(_, Expr))| {
            text.plain(if k == 0 { "" } else { ", " }).math(&Expr::symbol(*x)).plain(" = ").math(value)
        };
        output = output.line(minimizer.iter().enumerate().fold(label, coordinate));
    }
    let text = print::formula(&dual, Style::Plain)?;
    let clause = if conditions.is_empty() { String::new() } else { format!(" where {}", conditions.iter().join(", ")) };
    let problem = format!("{} {text}{clause}", sense.pick("maximize", "minimize"));
    let output = output
        .line(Text::new().faint("dual function  ").math(&dual))
        .line(Text::new().faint("dual problem   ").code(&problem))
        .field("text", text)
        .field("lagrangian", print::formula(&shown(&lagrangian.formula()), Style::Plain)?)
        .field("conditions", Json::list(conditions))
        .field("problem", problem);
    context.emit(output);
    Ok(())
}

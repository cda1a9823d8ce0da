//! `fit`: the parameters of a model that bring it nearest to the data.

use std::sync::Arc;

use itertools::Itertools;

use super::model::Model;
use super::request::Request;
use super::{estimates, report};
use crate::commands::{Command, Context};
use crate::diagnostic::{Locate, Result};
use crate::expr::Symbol;
use crate::optimize::fit::{self, Form};
use crate::syntax::Arguments;
use crate::workspace::Formula;
use crate::workspace::fitted::Fitted;

pub const COMMAND: Command = Command {
    name: "fit",
    usage: &[
        "fit y = MODEL on DATA [sigma EXPR] [from a = 1, ...] [where CONSTRAINTS] [with loss = huber]",
        "fit EQUATION on DATA [sigma y: EXPR, x: EXPR] ...",
        "fit likelihood DENSITY on DATA [from a = 1, ...] [where CONSTRAINTS]",
        "fit [residuals | covariance | correlation] [to \"file.csv\"]",
    ],
    summary: "fit a model to data by least squares or maximum likelihood, with errors",
    help: "The names in the model that are neither columns nor defined are its parameters. A name with a value stays \
           fixed, unless `from` gives it a start. No start is needed: gradus searches the scales of the data for one.

           A letter before a column is a factor, so `kt` is `k*t`. `Tm`, `Kd`, and `xc` beside `x` are single parameters. \
           `e` is a parameter unless it is raised to a power. `A[batch]` is one parameter for each value of a column.

           `sigma y: dy, x: dx` gives errors in several columns. The response may be on both sides, and is then solved \
           for in each row. With parameters on both sides, as in a circle, distances to the curve are fitted.

           `fit likelihood` takes the density or probability of one row as books print it, and maximizes the sum of its \
           logarithms.

           `where` takes bounds and other constraints on the parameters, such as `k > 0, a + b = 1`.

           Standard errors are scaled by the residuals. With `sigma`, the absolute error of each observation, they are \
           not, and chi-square is shown. `with loss = huber` (or `soft_l1`, `cauchy`) resists outliers; `scale = 0.1` \
           after it gives the size of the ordinary noise, which is otherwise estimated.

           Afterwards `fit(x)` is the fitted model and `fit.tau` a parameter, and a formula in them prints with its \
           propagated error. There are also `fit.tau_stderr`, `fit.tau_profile`, `fit.rss`, `fit.dof`, `fit.sd`, \
           `fit.r2`, `fit.aic`, `fit.bic`, `fit.loglik`, `fit.values`, \
           `fit.stderr`, `fit.covariance`, `fit.correlation`, `fit.predicted` and `fit.residuals`. `plot fit` draws \
           it, and it is the current run, so `table` shows its steps.",
    examples: &[
        "data d = {t: [0, 1, 2, 4, 8], y: [10.1, 7.1, 5.2, 2.6, 0.7]}\nfit y = a*exp(-t/tau) on d\nfit.tau*ln(2)\nfit(3)",
        "data d = {x: [0, 1, 3, 5], y: [1.1, 2.9, 7.2, 10.8]}\nfit y = a*x + b on d sigma 0.2 where b >= 0\nfit residuals",
        "data d = {t: [0.3, 0.9, 1.4, 2.2, 5.1]}\nfit likelihood k*exp(-k*t) on d\nfit.k_profile",
    ],
    words: &[
        "likelihood",
        "on",
        "sigma",
        "from",
        "where",
        "with",
        "loss",
        "scale",
        "huber",
        "soft_l1",
        "cauchy",
        "residuals",
        "covariance",
        "correlation",
    ],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if !arguments.tokens().iter().any(|token| token.is_any(&["=", "~", "on", "likelihood"])) {
        return estimates::recall(context, arguments);
    }
    let request = Request::read(&context.workspace, arguments)?;
    let Model { regression, equation, constraints, response, fixed } =
        Model::new(&request, &context.workspace, arguments.source(request.data.span))?;
    let start = |&parameter: &Symbol| {
        let name = regression.groups.family_of(parameter).map_or(parameter, |family| family.name);
        let setting = request.start.iter().find(|setting| setting.name == name.name());
        setting.map(|start| context.workspace.number(&start.value)).transpose()
    };
    let given: Vec<_> = regression.parameters.iter().map(start).try_collect()?;

    let (signature, name) = (regression.signature(), if regression.form == Form::Density { "nll" } else { "rss" });
    let found = fit::fit(regression, equation, constraints, &given, request.robust).at(request.model.span)?;
    let (title, echo) = request.echo();
    context.emit(report::report(&found, echo, &fixed, context.workspace.remarks.take()).field("model", title.as_str()));
    context.workspace.set_run(Formula { name: name.into(), body: found.objective, signature }, found.run);
    context.workspace.fitted = Some(Arc::new(Fitted::new(found.estimate, title, response)));
    Ok(())
}

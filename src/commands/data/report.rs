//! A fit as people and programs read it.

use itertools::Itertools;
use nalgebra::DMatrix;

use crate::commands::runs;
use crate::diagnostic::digits::{DIGITS, number, rounded};
use crate::expr::{Expr, Value};
use crate::optimize::fit::{Estimate, Fit, Parameter, Residuals, Start};
use crate::optimize::{Evidence, Sense, Status};
use crate::output::{Cell, Json, Math, Output, Table, Text, count};

/// Past this many parameters, correlations are left to `fit correlation`.
const MOST_CORRELATIONS_SHOWN: usize = 10;

/// `response` is the left side of the model.
pub(super) fn report(
    fit @ Fit { estimate, run, start, .. }: &Fit,
    response: &Expr,
    fixed: &[(String, Value)],
    remarks: Vec<String>,
) -> Output {
    let (regression, uncertainty) = (&estimate.regression, &estimate.uncertainty);
    let undetermined = estimate.parameters().filter(|parameter| parameter.error.is_infinite());
    let undetermined = undetermined.map(|parameter| parameter.name).collect_vec();
    let params = estimate.parameters().map(|Parameter { name, value, error, interval }| {
        let fields = [("value", value.into()), ("stderr", error.into()), ("interval", interval.to_vec().into())];
        (name, Json::object(fields))
    });
    let rows = |matrix: DMatrix<f64>| Json::list(matrix.row_iter().map(|row| row.iter().copied().collect_vec()));
    let warnings = remarks.into_iter().chain(warnings(estimate, &undetermined, *start)).collect_vec();
    let title = Text::new().math(response).plain(" = ").math(&regression.model);
    let mut output = Output::new("fit")
        .field("params", Json::object(params))
        .field("rss", uncertainty.rss)
        .field("rows", regression.rows())
        .field("undetermined", Json::list(undetermined.iter().copied()))
        .field("status", run.status().name())
        .field("message", run.verdict().message.as_str())
        .field("residuals", estimate.residuals.name())
        .field("evidence", run.verdict().evidence.as_ref().map(Evidence::name))
        .field("methods", Json::list(fit.route.methods.clone()))
        .field("dof", uncertainty.freedom)
        .field("sd", uncertainty.residual_deviation())
        .field("chi2", regression.sigma.as_ref().map(|_| uncertainty.rss))
        .field("p_value", estimate.p_value())
        .field("covariance", rows(estimate.covariance()))
        .field("correlation", rows(estimate.correlation()))
        .field("fixed", Json::list(fixed.iter().map(|(name, _)| name.as_str())))
        .field("notes", Json::list(warnings.clone()))
        .line(title.faint(format!("  on {} of {}", count(regression.rows(), "row"), regression.source)))
        .table(shown(estimate))
        .line(quality(estimate));
    let standings = run.standings();
    if !standings.is_empty() {
        output = output.field("constraints", runs::constraints::json(&standings));
        output = runs::constraints::with_table(output, &standings, Sense::Minimize, run.has_succeeded());
    }
    for (name, value) in fixed {
        output = output.line(Text::new().plain(format!("{name} = ")).math(value).plain(" was held fixed"));
    }
    let output = warnings.iter().fold(output, |output, warning| output.line(Text::new().warning(warning)));
    output.line(verdict(fit, &undetermined))
}

/// The estimates, and beside them the correlations below the diagonal.
fn shown(estimate: &Estimate) -> Table {
    let (count, correlation) = (estimate.values.len(), estimate.correlation());
    let compared = if count <= MOST_CORRELATIONS_SHOWN { count - 1 } else { 0 };
    let headings = ["parameter", "estimate", "std. error", "95% interval"].map(String::from);
    let headings = headings.into_iter().chain(estimate.names().take(compared).map(|name| format!("corr. {name}")));
    // Adding zero turns -0 into 0.
    let signed = |r: f64| Cell::from(r.is_finite().then(|| format!("{:+.3}", (r * 1e3).round() / 1e3 + 0.0)));
    Table::new(headings).whole().with_rows(estimate.parameters().enumerate().map(|(i, parameter)| {
        cells(&parameter).into_iter().chain((0..compared.min(i)).map(|j| signed(correlation[(i, j)]))).collect_vec()
    }))
}

/// A parameter with as many digits as its error calls for.
fn cells(&Parameter { name, value, error, interval }: &Parameter) -> [Cell; 4] {
    let telling = Some((value / error).abs().log10() + 3.0).filter(|digits| (1.0..15.0).contains(digits));
    let digits = |least: usize| telling.map_or(DIGITS, |digits| least.max(digits as usize));
    let [low, high] = interval.map(|end| Math::rounded(end, digits(3)));
    let (spread, interval) = match error {
        f64::INFINITY => (Text::new().warning("undetermined").into(), Cell::Empty),
        _ if error.is_nan() => (Cell::Empty, Cell::Empty),
        _ => (Math::rounded(error, 3).into(), Text::new().math(low).plain(" to ").math(high).into()),
    };
    [name.into(), Math::rounded(value, digits(DIGITS)).into(), spread, interval]
}

fn quality(estimate: &Estimate) -> String {
    let (rss, freedom) = (estimate.uncertainty.rss, estimate.uncertainty.freedom);
    let degrees = format!("{} of freedom", count(freedom, "degree"));
    let short = |x: f64| rounded(x, 4);
    let mut parts = Vec::new();
    if let Some((loss, scale)) = estimate.robust {
        parts.push(format!("{} loss, for noise of size {}, on {degrees}", loss.name, short(scale)));
    } else if estimate.regression.sigma.is_some() {
        parts.push(format!("chi-square {} on {degrees}", short(rss)));
        parts.extend((freedom > 0).then(|| format!("reduced {}", short(rss / freedom as f64))));
        parts.extend(estimate.p_value().map(|p| format!("p = {}", rounded(p, 2))));
    } else if freedom == 0 {
        parts.push(format!("sum of squares {} on {degrees}", short(rss)));
    } else {
        let (deviation, r_squared) = (estimate.uncertainty.residual_deviation(), estimate.r_squared());
        parts.push(format!("residual standard deviation {} on {degrees}", short(deviation)));
        if r_squared.is_finite() && !estimate.regression.inputs.is_empty() {
            parts.push(format!("R² = {}", number(r_squared)));
        }
    }
    match estimate.residuals {
        Residuals::Noise => parts.join(", ") + "; no pattern in the residuals",
        Residuals::TooFew if freedom > 0 => parts.join(", ") + "; too few rows to rule out a pattern",
        _ => parts.join(", "),
    }
}

fn warnings(estimate: &Estimate, undetermined: &[&str], start: Start) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Residuals::Pattern(input) = estimate.residuals {
        let along = input.map_or_else(String::new, |input| format!(" along {input}"));
        let cause = match estimate.regression.is_linear() {
            true => "The model misses something",
            false => "The model misses something, or a better fit needs a start with `from`",
        };
        warnings.push(format!(
            "The residuals follow a pattern{along}, so the errors cannot be trusted. {cause}: look at `plot fit`."
        ));
    }
    match undetermined {
        [] => {}
        [one] => warnings.push(format!("The data cannot determine {one}: it can change without changing the fit.")),
        many => warnings.push(format!(
            "The data cannot determine {}: they can change without changing the fit. Fix one, or merge them.",
            many.join(", ")
        )),
    }
    for (j, (name, &value)) in estimate.names().zip(&estimate.values).enumerate() {
        let (lower, upper) = estimate.regression.bounds.of(j);
        if value == lower || value == upper {
            warnings.push(format!("{name} is at its bound; the errors and intervals take no account of bounds."));
        }
    }
    if estimate.uncertainty.freedom == 0 && estimate.regression.sigma.is_none() {
        warnings.push("With no more rows than parameters, nothing is left to estimate errors from.".into());
    }
    if estimate.p_value().is_some_and(|p| p < 1e-3) {
        warnings.push("The residuals are too large for the given sigma, so the errors are too small.".into());
    }
    match start {
        Start::Replaced => {
            warnings.push("The given start did not lead to a good fit, so this one comes from a search.".into())
        }
        Start::Outdone(share) => warnings.push(format!(
            "Without `from` there is a better fit, with a sum of squares of {} against {}.",
            rounded(share * estimate.uncertainty.rss, 3),
            rounded(estimate.uncertainty.rss, 3)
        )),
        Start::Given | Start::Found => {}
    }
    warnings
}

fn verdict(Fit { estimate, run, start, route, .. }: &Fit, undetermined: &[&str]) -> Text {
    let origin =
        if matches!(start, Start::Found | Start::Replaced) { "a start found by search" } else { "the given start" };
    let route = format!("{} from {origin}", count(route.steps, "step"));
    let status = runs::status_text(run.status());
    match run.status() {
        Status::Minimum
            if estimate.regression.is_linear()
                && estimate.robust.is_none()
                && run.problem().form().is_none_or(|form| form.is_linear_with_degree(2)) =>
        {
            status.faint(" (the only one, since the model is linear in its parameters)")
        }
        Status::Minimum => status.faint(format!(" (a local one), after {route}")),
        Status::Degenerate if !undetermined.is_empty() => status.faint(format!(", after {route}")),
        _ => status.plain(": ").append(Text::prose(&run.verdict().message)),
    }
}

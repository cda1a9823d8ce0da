//! A fit as people and programs read it.

use itertools::Itertools;
use nalgebra::DMatrix;

use crate::commands::runs;
use crate::diagnostic::digits::{DIGITS, number, rounded};
use crate::expr::Value;
use crate::optimize::fit::{Criteria, Estimate, Fit, Likelihood, Mass, Parameter, Residuals, Start};
use crate::optimize::{Evidence, Sense, Status};
use crate::output::{Cell, Json, Math, Output, Table, Text, count};

/// Past this many parameters, correlations are left to `fit correlation`.
const MOST_CORRELATIONS_SHOWN: usize = 10;

/// Profile intervals are shown if an end of one is this share of the first-order half-width away from that one's.
const TELLING_DIFFERENCE: f64 = 0.1;

pub(super) fn report(
    fit @ Fit { estimate, run, start, .. }: &Fit,
    echo: Math,
    fixed: &[(String, Value)],
    remarks: Vec<String>,
) -> Output {
    let (regression, uncertainty) = (&estimate.regression, &estimate.uncertainty);
    let undetermined = estimate.parameters().filter(Parameter::is_undetermined);
    let undetermined = undetermined.map(|parameter| parameter.name).collect_vec();
    let params = estimate.parameters().map(|Parameter { name, value, error, interval, profile }| {
        let [interval, profile] = [interval, profile].map(|ends| Json::from(ends.to_vec()));
        (
            name,
            Json::object([
                ("value", value.into()),
                ("stderr", error.into()),
                ("interval", interval),
                ("profile", profile),
            ]),
        )
    });
    let rows = |matrix: DMatrix<f64>| Json::list(matrix.row_iter().map(|row| row.iter().copied().collect_vec()));
    let warnings = remarks.into_iter().chain(warnings(estimate, &undetermined, *start)).collect_vec();
    let title = Text::new().math(echo);
    let criteria = estimate.criteria();
    let of_squares = |x: f64| estimate.likelihood.is_none().then_some(x);
    let mut output = Output::new("fit")
        .field("params", Json::object(params))
        .field("rss", of_squares(uncertainty.rss))
        .field("rows", regression.rows())
        .field("undetermined", Json::list(undetermined.iter().copied()))
        .field("status", run.status().name())
        .field("message", run.verdict().message.as_str())
        .field("residuals", estimate.likelihood.is_none().then(|| estimate.residuals.name()))
        .field("evidence", run.verdict().evidence.as_ref().map(Evidence::name))
        .field("methods", Json::list(fit.route.methods.clone()))
        .field("dof", uncertainty.freedom)
        .field("sd", of_squares(uncertainty.residual_deviation()))
        .field("chi2", estimate.chi_square())
        .field("loglik", criteria.map(|criteria| criteria.log_likelihood))
        .field("aic", criteria.map(|criteria| criteria.aic))
        .field("bic", criteria.map(|criteria| criteria.bic))
        .field("p_value", estimate.p_value())
        .field("covariance", rows(estimate.covariance()))
        .field("correlation", rows(estimate.correlation()))
        .field("fixed", Json::list(fixed.iter().map(|(name, _)| name.as_str())))
        .field("notes", Json::list(warnings.clone()))
        .line(title.faint(format!("  on {} of {}", count(regression.rows(), "row"), regression.source)))
        .table(shown(estimate));
    output = quality(estimate)
        .into_iter()
        .chain(criteria.and_then(|criteria| compared_by(fit, criteria)))
        .fold(output, Output::line);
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
    let differs = |Parameter { value, interval, profile, .. }: Parameter| {
        let allowed = TELLING_DIFFERENCE * (interval[1] - value);
        let is_near = |k: usize| (profile[k] - interval[k]).abs() <= allowed && allowed.is_finite();
        (0..2).any(|k| !profile[k].is_nan() && profile[k] != interval[k] && !is_near(k))
    };
    let width = 4 + usize::from(estimate.parameters().any(differs));
    let headings = ["parameter", "estimate", "std. error", "95% interval", "95% by profile"].map(String::from);
    let headings =
        headings.into_iter().take(width).chain(estimate.names().take(compared).map(|name| format!("corr. {name}")));
    // Adding zero turns -0 into 0.
    let signed = |r: f64| Cell::from(r.is_finite().then(|| format!("{:+.3}", (r * 1e3).round() / 1e3 + 0.0)));
    Table::new(headings).whole().with_rows(estimate.parameters().enumerate().map(|(i, parameter)| {
        cells(&parameter)
            .into_iter()
            .take(width)
            .chain((0..compared.min(i)).map(|j| signed(correlation[(i, j)])))
            .collect_vec()
    }))
}

/// A parameter with as many digits as its error calls for.
fn cells(parameter @ &Parameter { name, value, error, interval, profile }: &Parameter) -> [Cell; 5] {
    let telling = Some((value / error).abs().log10() + 3.0).filter(|digits| (1.0..15.0).contains(digits));
    let digits = |least: usize| telling.map_or(DIGITS, |digits| least.max(digits as usize));
    let range = |ends: [f64; 2]| {
        let [low, high] =
            ends.map(|end| if end.is_nan() { Math::new("?", "?") } else { Math::rounded(end, digits(3)) });
        let is_shown = (error != f64::INFINITY || ends != interval) && ends.iter().any(|end| !end.is_nan());
        if is_shown { Text::new().math(low).plain(" to ").math(high).into() } else { Cell::Empty }
    };
    let spread = match error {
        _ if parameter.is_undetermined() => Text::new().warning("undetermined").into(),
        _ if !error.is_finite() => Cell::Empty,
        _ => Math::rounded(error, 3).into(),
    };
    [name.into(), Math::rounded(value, digits(DIGITS)).into(), spread, range(interval), range(profile)]
}

/// Only their differences mean anything, so they keep their decimals however large they are.
fn compared_by(Fit { estimate, run, .. }: &Fit, Criteria { log_likelihood, aic, bic }: Criteria) -> Option<String> {
    let own =
        estimate.likelihood.as_ref().map_or_else(String::new, |_| format!("log-likelihood {log_likelihood:.3}, "));
    let has_meaning = run.status().is_stationary() && aic.is_finite() && estimate.uncertainty.freedom > 0;
    has_meaning.then(|| format!("{own}AIC {aic:.2}, BIC {bic:.2}"))
}

fn quality(estimate: &Estimate) -> Option<String> {
    if estimate.likelihood.is_some() {
        return None;
    }
    let (rss, freedom) = (estimate.uncertainty.rss, estimate.uncertainty.freedom);
    let degrees = format!("{} of freedom", count(freedom, "degree"));
    let short = |x: f64| rounded(x, 4);
    let mut parts = Vec::new();
    if let Some((loss, scale)) = estimate.robust {
        parts.push(format!("{} loss, for noise of size {}, on {degrees}", loss.name, short(scale)));
    } else if estimate.uncertainty.is_absolute {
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
    Some(match estimate.residuals {
        Residuals::Noise => parts.join(", ") + "; no pattern in the residuals",
        Residuals::TooFew if freedom > 0 => parts.join(", ") + "; too few rows to rule out a pattern",
        _ => parts.join(", "),
    })
}

/// What a likelihood's estimates and errors rest on, where that is in doubt.
fn doubts(estimate: &Estimate, likelihood: &Likelihood) -> Vec<String> {
    let mass = match likelihood.mass {
        Mass::One(_) => None,
        Mass::Constant(support, total) => Some(format!(
            "The density adds up to {} over {}, not to 1. That leaves the estimates alone, but shifts the log-likelihood, AIC and BIC.",
            rounded(total, 3),
            estimate.regression.inputs[support.column].name
        )),
        Mass::Unknown => Some(
            "No range was found over which the density adds up to 1, which is usual if the rows are censored. If it \
             lacks a factor that depends on the parameters, the estimates are wrong: divide it by its integral."
                .into(),
        ),
    };
    let scores = "The likelihood has kinks, so the scores of the rows stand in for the Hessian.";
    mass.into_iter().chain(likelihood.by_scores.then(|| scores.into())).collect()
}

fn warnings(estimate: &Estimate, undetermined: &[&str], start: Start) -> Vec<String> {
    let mut warnings = estimate.likelihood.as_ref().map_or_else(Vec::new, |likelihood| doubts(estimate, likelihood));
    if let Residuals::Pattern(input) = estimate.residuals {
        let along = input.map_or_else(String::new, |input| format!(" along {input}"));
        let cause = match estimate.is_linear() {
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
    for Parameter { name, .. } in estimate.parameters().filter(|own| own.error.is_infinite() && !own.is_undetermined())
    {
        warnings.push(format!(
            "To first order the model does not depend on {name} here, so it has only a profile interval."
        ));
    }
    for (j, (name, &value)) in estimate.names().zip(&estimate.values).enumerate() {
        let (lower, upper) = estimate.regression.bounds.of(j);
        if estimate.uncertainty.held.contains(&j) {
            warnings
                .push(format!("{name} is at an edge, so it has no standard error, and the others take it as known."));
        } else if value == lower || value == upper {
            warnings.push(format!("{name} is at its bound; only the profile intervals take account of bounds."));
        }
    }
    if estimate.uncertainty.freedom == 0 && !estimate.uncertainty.is_absolute {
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
        Status::Minimum if estimate.likelihood.is_some() => {
            status.faint(format!(" of the negative log-likelihood (a local one), after {route}"))
        }
        Status::Unbounded if estimate.likelihood.is_some() => status
            .plain(
                ": the likelihood has no maximum this way, so these are no estimates. For f, its negative logarithm: ",
            )
            .append(Text::prose(&run.verdict().message)),
        Status::Minimum
            if estimate.is_linear()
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

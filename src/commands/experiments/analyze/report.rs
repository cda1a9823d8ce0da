//! An analysis as a result.

use itertools::Itertools;

use crate::calculus::{self, tidy};
use crate::diagnostic::Result;
use crate::diagnostic::digits::{DIGITS, rounded};
use crate::expr::{Expr, Shape, Substitution, Symbol, Value};
use crate::optimize::Optimizer;
use crate::optimize::analysis::{Analysis, Iteration, Minimum, Quantity};
use crate::output::{Cell, Json, Math, Output, Table, Text, ends};
use crate::workspace::experiments::Analyzed;

/// Of more eigenvalues, the table has those at both ends.
const MOST_MODES: usize = 6;
/// A formula of more parts may take several lines, so its number comes first.
const LONGEST_FORMULA: u64 = 30;

pub fn report(Analyzed { function, optimizer, minimum, analysis }: &Analyzed) -> Result<Output> {
    let kind = if minimum.extremes()[0] < 0.0 { "stationary point" } else { "minimum" };
    let heading =
        Text::from(format!("{} on {function}, near the {kind} ", optimizer.label())).math(Math::point(&minimum.x));
    let output = Output::new("analysis")
        .field("optimizer", optimizer.label())
        .field("x", minimum.x.clone())
        .field("eigenvalues", minimum.eigenvalues.clone())
        .field("condition", minimum.condition())
        .field("linearized", analysis.is_ok())
        .heading(heading);
    match (analysis, optimizer) {
        (Ok(analysis), Optimizer::Rule(rule)) => Report { analysis, minimum, spellings: rule.spellings() }.onto(output),
        _ => {
            let reason = analysis.as_ref().err().map_or("", String::as_str);
            let message =
                format!("It has no linearization there: {reason}. `compare` and `sweep` measure its speed instead.");
            let output =
                ["rate", "stable_rate", "best"].iter().fold(output, |output, name| output.field(name, None::<f64>));
            Ok(output.field("message", message.as_str()).line(Text::prose(&message)))
        }
    }
}

struct Report<'a> {
    analysis: &'a Analysis,
    minimum: &'a Minimum,
    /// The names that the options were set by.
    spellings: Substitution,
}

impl Report<'_> {
    fn onto(&self, output: Output) -> Result<Output> {
        let Analysis { iteration, rate, stable, best, .. } = self.analysis;
        let names = self.analysis.tunable.iter().map(|&option| iteration.options[option].name()).chain(["rate"]);
        let found = best.as_ref().map(|best| names.zip(best.options.iter().chain([&best.rate])).collect_vec());
        let object = |part: &dyn Fn(&Quantity) -> Json| {
            found.as_ref().map(|found| Json::object(found.iter().map(|(name, quantity)| (*name, part(quantity)))))
        };
        let text = |quantity: &Quantity| quantity.formula.as_ref().map(Expr::to_string).into();
        let formulas =
            [("stable_rate", stable.as_ref().map(|(_, limit)| text(limit)).into()), ("best", object(&text).into())];
        let output = output
            .field("rate", *rate)
            .field("stable_rate", stable.as_ref().map(|(_, limit)| limit.value))
            .field("best", object(&|quantity| quantity.value.into()))
            .field("formulas", Json::object(formulas))
            .field("state", Json::list(iteration.jacobian.names.iter().map(String::as_str)))
            .line(self.spectrum());
        let mut output = if iteration.is_modal { self.by_modes(output)? } else { self.as_a_whole(output) };
        // Enough to tell a slow rate from 1.
        let digits = DIGITS.max(2 + (-(1.0 - rate).abs().log10()).min(14.0) as usize);
        let mut table = Table::aligned();
        let mut row = |label: &str, text: Text| table.push([Text::new().faint(label), text]);
        row("rate", Text::new().strong(rounded(*rate, digits)).plain(format!(": {}", self.speed(*rate))));
        if let Some(range) = self.stable_range()? {
            row("stable", range);
        }
        for (index, (name, quantity)) in found.iter().flatten().enumerate() {
            let is_rate = index == self.analysis.tunable.len();
            let name = if is_rate { Text::from("rate") } else { self.name(Symbol::new(name))? };
            let line = name.plain(" = ").append(self.quantity(quantity)?);
            row(
                if index == 0 { "best" } else { "" },
                if is_rate { line.plain(format!(": {}", self.speed(quantity.value))) } else { line },
            );
        }
        output = output.gap().table(table.whole());
        let has_drift = !iteration.jacobian.drift.is_empty() && self.minimum.x.iter().any(|&x| x != 0.0);
        let remarks = [
            (has_drift, "The rule does not rest at the minimum. The error is the distance from its own fixed point."),
            (
                !self.minimum.is_quadratic,
                "This holds near the point. Further off, f curves differently and these settings may diverge.",
            ),
            (
                best.is_some() && self.analysis.tunable.len() > 2,
                "With more than two options, the best that was found may not be the best of all.",
            ),
        ];
        Ok(remarks
            .into_iter()
            .filter(|(holds, _)| *holds)
            .fold(output, |output, (_, remark)| output.line(Text::new().faint(remark))))
    }

    fn name(&self, option: Symbol) -> Result<Text> {
        Ok(Text::new().math(&self.spellings.apply(&option.into())?))
    }

    fn quantity(&self, Quantity { value, formula }: &Quantity) -> Result<Text> {
        Ok(match formula.as_ref().filter(|formula| formula.as_number().is_none()) {
            Some(long) if long.tree_size() > LONGEST_FORMULA => {
                Text::new().number(*value).plain(" = ").math(&self.spellings.apply(long)?)
            }
            Some(formula) => Text::new().math(&self.spellings.apply(formula)?).plain(" = ").number(*value),
            None => Text::new().number(*value),
        })
    }

    fn spectrum(&self) -> Text {
        let (symbols, [least, greatest]) = (self.analysis.iteration.symbols, self.minimum.extremes());
        let named = |symbol: Symbol, value: f64| Text::new().math(&Expr::symbol(symbol)).plain(" = ").number(value);
        let line = Text::from("The Hessian's eigenvalues run from ").append(named(symbols.least, least));
        let line = line.plain(" to ").append(named(symbols.greatest, greatest));
        match self.minimum.condition() {
            Some(condition) => {
                line.plain(", so the condition number is ").append(named(symbols.condition, condition)).plain(".")
            }
            None if least < 0.0 => line.plain(". One is negative, so this is no minimum."),
            None => line.plain(". The Hessian is singular, so the gradient does not pull in proportion to the error."),
        }
    }

    fn errors(iteration: &Iteration) -> String {
        match &iteration.jacobian.names[..] {
            [only] => format!("the error in {only}"),
            names => format!("the errors in ({})", names.join(", ")),
        }
    }

    fn by_modes(&self, output: Output) -> Result<Output> {
        let iteration @ Iteration { jacobian, symbols, modes, settings, .. } = &self.analysis.iteration;
        let rows: Vec<Vec<Expr>> = jacobian.rows.iter().map(|row| row.iter().map(tidy).collect()).collect();
        let shape = if rows.len() == 1 { Shape::Scalar } else { Shape::Matrix(rows.len(), rows.len()) };
        let matrix = self.spellings.apply_to(&Value::listed(shape, rows.concat()))?;
        let eigenvalue = Expr::symbol(symbols.eigenvalue);
        let line = Text::from("Along an eigenvector with eigenvalue ").math(&eigenvalue);
        let mut output = output
            .field("matrix", Json::list(rows.iter().map(|row| Json::list(row.iter().map(Expr::to_string)))))
            .line(line.plain(format!(", a step multiplies {} by", Self::errors(iteration))))
            .line(Text::from("M = ").math(&matrix));
        if let Some(polynomial) = iteration.characteristic().filter(|_| rows.len() > 1) {
            let by_powers = by_powers(&self.spellings.apply(&polynomial)?, symbols.factor, rows.len());
            output = output.line(Text::from("whose eigenvalues solve ").append(by_powers).plain(" = 0."));
        }
        let mut table = Table::new(["eigenvalue", "factor", "the error"]).whole();
        for mode in ends(modes.len(), MOST_MODES) {
            table.push(mode.map_or(vec![Cell::Gap; 3], |mode| {
                let [real, imaginary] =
                    iteration.factor(settings, modes[mode]).map(|part| iteration.beyond_rounding(part));
                vec![modes[mode].into(), real.hypot(imaginary).into(), behaviour(real, imaginary).into()]
            }));
        }
        Ok(output.gap().table(table))
    }

    fn as_a_whole(&self, output: Output) -> Output {
        let iteration = &self.analysis.iteration;
        let (entries, n) = (iteration.matrix(&iteration.settings, 1.0), iteration.jacobian.names.len());
        output
            .field("matrix", Json::list(entries.chunks(n).map(<[f64]>::to_vec)))
            .line(format!(
                "The rule depends on the coordinates or their number. A step multiplies {} by",
                Self::errors(iteration)
            ))
            .line(Text::from("M = ").math(Math::matrix(n, n, |i, j| entries[i * n + j])))
    }

    fn speed(&self, rate: f64) -> String {
        match rate {
            ..1e-7 => "faster than any linear rate".into(),
            _ if (rate - 1.0).abs() <= 1e-14 => "to first order, the error neither shrinks nor grows".into(),
            ..1.0 => format!("a digit every {} steps", rounded(-1.0 / rate.log10(), 3)),
            _ => "unstable, since the error grows".into(),
        }
    }

    fn stable_range(&self) -> Result<Option<Text>> {
        let Some(&option) = self.analysis.tunable.first().filter(|_| self.minimum.extremes()[1] > 0.0) else {
            return Ok(None);
        };
        let name = self.name(self.analysis.iteration.options[option])?;
        Ok(match &self.analysis.stable {
            None if self.minimum.extremes()[0] < 0.0 => None,
            None => Some(Text::from("for no ").append(name).plain(" above 0")),
            Some((low, high)) if high.value.is_infinite() => {
                Some(name.plain(" > ").number(*low).plain(", as far as was tried"))
            }
            Some((low, high)) => {
                Some(Text::new().number(*low).plain(" < ").append(name).plain(" < ").append(self.quantity(high)?))
            }
        })
    }
}

/// A monic polynomial with its terms gathered by powers of `z`.
fn by_powers(polynomial: &Expr, z: Symbol, degree: usize) -> Text {
    let power = |k: usize| Expr::symbol(z).pow(k);
    let coefficient = |k: usize| {
        let own = polynomial.terms().iter().filter(|term| calculus::degree(term, &[z]) == Some(k as u64));
        tidy(&Expr::sum(own.map(|term| term.replace(z, &Expr::one()))))
    };
    let terms = (0..degree).rev().map(|k| coefficient(k) * power(k)).filter(|term| !term.is_zero());
    terms.fold(Text::new().math(&power(degree)), |text, term| match term.to_string().starts_with('-') {
        true if term.terms().len() == 1 => text.plain(" - ").math(&-term),
        true => text.plain(" + (").math(&term).plain(")"),
        false => text.plain(" + ").math(&term),
    })
}

fn behaviour(real: f64, imaginary: f64) -> String {
    let change = match real.hypot(imaginary) {
        ..1e-12 => return "is gone at once".into(),
        size if (size - 1.0).abs() <= 1e-14 => "stays",
        ..1.0 => "shrinks",
        _ => "grows",
    };
    match imaginary > 1e-6 * real.abs() {
        true => format!(
            "{change}, swinging with a period of {} steps",
            rounded(std::f64::consts::TAU / imaginary.atan2(real), 3)
        ),
        false if real < 0.0 => format!("{change}, changing sign at each step"),
        false => change.into(),
    }
}

//! The KKT points as a result.

use std::cmp::Ordering;

use itertools::Itertools;

use super::{Analysis, Point, assignments};
use crate::calculus::domain::in_words;
use crate::calculus::lagrange::{Solution, sign};
use crate::calculus::value;
use crate::commands::runs;
use crate::commands::solve::lagrangian::written;
use crate::diagnostic::Result;
use crate::expr::Expr;
use crate::expr::print::{self, Style};
use crate::optimize::multipliers::{Entry, Standing};
use crate::output::{Json, Output, Table, Text, count};

impl Analysis<'_> {
    pub fn listing(&self) -> Result<Output> {
        let (variables, rows) = (&self.lagrangian.variables, &self.lagrangian.rows);
        let is_family =
            |point: &Point| point.solution.x.iter().any(|x| variables.iter().any(|&name| x.depends_on(name)));
        let heading = match self.points.iter().filter(|point| !point.solution.multipliers.is_empty()).count() {
            0 => "no KKT point".into(),
            _ if self.points.iter().any(is_family) => "infinitely many KKT points".into(),
            number => count(number, "KKT point"),
        };
        let names = variables.iter().map(|x| x.to_string()).chain(["f".into()]);
        let names = names.chain(rows.iter().map(|row| print::name(row.multiplier.name(), Style::Terminal)));
        let table = Table::new(names.chain(["kind".into()]))
            .whole()
            .with_rows(self.points.iter().map(|point| self.cells(point)));
        let points: Vec<Json> = self.points.iter().map(|point| self.json(point)).try_collect()?;

        let mut output =
            Output::new("stationary").field("complete", self.is_complete).field("points", Json::list(points));
        output = output.line(Text::new().strong(heading + if self.is_complete { "" } else { " found" }));
        if !self.points.is_empty() {
            output =
                output.table(table).line(Text::new().faint("The Lagrangian is ").append(self.written_lagrangian()));
        }
        if self.points.iter().any(|point| point.solution.multipliers.is_empty()) {
            let words = "Where there are no multipliers the constraints' gradients are dependent or missing, so the point is a candidate all the same.";
            output = output.line(Text::new().faint(words));
        }
        let is_listed = |solution: &&Solution| self.points.iter().any(|point| point.solution.x == solution.x);
        for solution in self.for_maximum.iter().filter(|solution| !is_listed(solution)) {
            let f = self.lagrangian.at(&solution.x, &self.lagrangian.f)?;
            let place = assignments(variables.iter().copied(), &solution.x);
            output = output.line(
                Text::new()
                    .faint("For a maximum, with the signs reversed: ")
                    .append(place)
                    .plain(", where f = ")
                    .math(&f),
            );
        }
        let notes = self.notes.iter().map(|note| Text::new().faint(note));
        Ok(notes.fold(output, Output::line))
    }

    pub(super) fn written_lagrangian(&self) -> Text {
        written(&self.lagrangian.f, self.lagrangian.rows.iter().map(|row| (row.multiplier.into(), row.formula.clone())))
    }

    fn cells(&self, point: &Point) -> Vec<Text> {
        let Solution { x, multipliers, .. } = &point.solution;
        let numbers = x.iter().chain([&point.f]).map(Some).chain((0..self.origins.len()).map(|i| multipliers.get(i)));
        let cells = numbers.map(|number| {
            number.map_or_else(
                || "none".into(),
                |number| Text::of_value(&number.clone().into()).unwrap_or_else(|_| Text::new().math(number)),
            )
        });
        cells.chain([point.kind_in_words().into()]).collect()
    }

    fn json(&self, point: &Point) -> Result<Json> {
        let texts = |formulas: &[Expr]| {
            formulas.iter().map(|formula| print::formula(formula, Style::Plain)).collect::<Result<Vec<_>>>()
        };
        let Solution { x, multipliers, is_exact, .. } = &point.solution;
        Ok(Json::object([
            ("x", point.x.clone().into()),
            ("text", is_exact.then_some(Json::list(texts(x)?)).into()),
            ("f", point.f.is_constant().then(|| number(&point.f)).into()),
            ("status", point.kind.into()),
            ("constraints", runs::constraints::json(&self.standings(&point.solution))),
            ("multipliers", Json::list(texts(multipliers)?)),
        ]))
    }

    fn standings(&self, solution: &Solution) -> Vec<Standing> {
        let blank = Entry { is_active: false, multiplier: 0.0, excess: f64::NAN, is_ruled_out: false };
        let mut standings = self
            .posed
            .clause
            .constraints
            .iter()
            .map(|constraint| Standing::new(constraint, vec![blank; constraint.sides[0].count()]))
            .collect_vec();
        for (i, origin) in self.origins.iter().enumerate() {
            let entry = &mut standings[origin.constraint].entries[origin.entry];
            entry.is_active |= sign(&solution.values[i], solution.is_exact) == Some(Ordering::Equal);
            entry.multiplier += solution.multipliers.get(i).map_or(f64::NAN, number);
            entry.excess = entry.excess.max(number(&solution.values[i]));
        }
        standings
    }
}

impl Point {
    pub(super) fn kind_in_words(&self) -> String {
        let kind = self.kind.unwrap_or(if self.x.is_some() { "not classified" } else { "depends on the symbols" });
        if self.conditions.is_empty() { kind.into() } else { format!("{kind}; if {}", in_words(&self.conditions)) }
    }
}

fn number(formula: &Expr) -> f64 {
    formula.is_constant().then(|| value(formula).ok()).flatten().unwrap_or(f64::NAN)
}

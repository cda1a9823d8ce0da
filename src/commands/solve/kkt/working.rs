//! The KKT points as an answer key: the Lagrangian, the conditions, and each case.

use itertools::Itertools;

use super::{Analysis, Case, assignments};
use crate::calculus::lagrange::{Admission, Solution};
use crate::calculus::{hessian, simplify, tidy};
use crate::diagnostic::Result;
use crate::expr::print::{self, Style};
use crate::expr::{Expr, Signature, Substitution};
use crate::output::{Json, Output, Text};

/// A named step, and its lines.
type Step = (String, Vec<Text>);

impl Analysis<'_> {
    pub fn working(&self) -> Result<Output> {
        let steps =
            if self.lagrangian.rows.is_empty() { self.by_second_derivatives()? } else { self.by_multipliers()? };
        let (mut output, mut json) = (Output::new("explain"), Vec::new());
        for (rule, lines) in steps.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            let text: Vec<String> = lines.iter().map(Text::to_plain).try_collect()?;
            json.push(Json::object([("rule", rule.as_str().into()), ("text", text.join("\n").into())]));
            output = lines.into_iter().fold(output.line(Text::new().faint(rule)), |output, line| {
                output.line(Text::new().plain("    ").append(line))
            });
        }
        let notes = self.notes.iter().map(|note| Text::new().faint(note));
        Ok(notes.fold(output.field("steps", Json::list(json)), Output::line))
    }

    /// With no constraints.
    fn by_second_derivatives(&self) -> Result<Vec<Step>> {
        let (variables, f) = (&self.lagrangian.variables, self.lagrangian.formula());
        let slope = |(&x, slope): (&_, &Expr)| {
            Text::new().plain("∂f/∂").math(&Expr::symbol(x)).plain(" = ").math(&tidy(slope)).plain(" = 0")
        };
        let hessian = hessian(&f, &Signature::scalars(variables.iter().copied()))?;
        let hessian = if variables.len() == 1 { hessian.at(0).into() } else { hessian };
        let name = if variables.len() == 1 { "f''" } else { "H" };
        let mut steps = vec![
            (
                "set the gradient to zero".into(),
                variables.iter().zip(&self.lagrangian.slopes(&f)?).map(slope).collect(),
            ),
            self.case(1, &self.cases[0]),
            ("the second derivatives".into(), vec![Text::from(format!("{name} = ")).math(&hessian)]),
        ];
        for point in &self.points {
            let at: Substitution = variables.iter().copied().zip(point.solution.x.iter().cloned()).collect();
            let there = at.apply_to(&hessian)?.map(simplify)?;
            let mut lines = vec![Text::from(format!("{name} = ")).math(&there)];
            if variables.len() == 2 {
                let determinant = simplify(&(there.at(0) * there.at(3) - there.at(1).pow(2)))?;
                lines.push(Text::from("D = det H = ").math(&determinant));
            }
            lines.push(Text::from("f = ").math(&point.f).plain(format!(", {}", point.kind_in_words())));
            let place = assignments(variables.iter().copied(), &point.solution.x).to_plain()?;
            steps.push((format!("at {place}"), lines));
        }
        Ok(steps)
    }

    fn by_multipliers(&self) -> Result<Vec<Step>> {
        let (variables, rows) = (&self.lagrangian.variables, &self.lagrangian.rows);
        let slopes = self.lagrangian.slopes(&self.lagrangian.formula())?;
        let slope = |(&x, slope): (&_, &Expr)| {
            Text::new().plain("∂L/∂").math(&Expr::symbol(x)).plain(" = ").math(&tidy(slope)).plain(" = 0")
        };
        let feasible = rows
            .iter()
            .map(|row| Text::new().math(&row.formula).plain(if row.is_equation { " = 0" } else { " ≤ 0" }));
        let slackness = rows.iter().filter(|row| !row.is_equation).map(|row| {
            let multiplier = Expr::symbol(row.multiplier);
            Text::new()
                .math(&multiplier)
                .plain(" ≥ 0 and ")
                .math(&multiplier)
                .plain("·(")
                .math(&row.formula)
                .plain(") = 0")
        });
        let mut steps: Vec<Step> = vec![
            ("the Lagrangian".into(), vec![Text::new().plain("L = ").append(self.written_lagrangian())]),
            ("stationarity".into(), variables.iter().zip(&slopes).map(slope).collect()),
            ("feasibility".into(), feasible.collect()),
            ("signs and complementary slackness".into(), slackness.collect()),
        ];
        steps.extend(self.cases.iter().enumerate().map(|(number, case)| self.case(number + 1, case)));
        let place = |solution: &Solution| assignments(variables.iter().copied(), &solution.x);
        let irregular = self.points.iter().filter(|point| point.solution.multipliers.is_empty());
        steps.push((
            "where the constraints' gradients are dependent or missing".into(),
            irregular.map(|point| place(&point.solution)).collect(),
        ));
        let judged = self.points.iter().map(|point| {
            place(&point.solution).plain(": f = ").math(&point.f).plain(format!(", {}", point.kind_in_words()))
        });
        let none = self.points.is_empty().then(|| Text::new().plain("there is no KKT point"));
        steps.push((
            "the kind of each point, by the curvature of L along the active constraints".into(),
            judged.chain(none).collect(),
        ));
        Ok(steps)
    }

    fn case(&self, number: usize, Case { active, solutions, is_searched }: &Case) -> Step {
        let rows = &self.lagrangian.rows;
        let name = |i: usize| print::name(rows[i].multiplier.name(), Style::Terminal);
        let (tight, slack): (Vec<_>, Vec<_>) =
            (0..rows.len()).filter(|&i| !rows[i].is_equation).partition(|i| active.contains(i));
        let tight = tight.iter().map(|&i| format!("{} = 0", rows[i].formula));
        let zeros = (!slack.is_empty()).then(|| format!("{} = 0", slack.iter().map(|&i| name(i)).join(" = ")));
        let rule = match tight.chain(zeros).join(", ") {
            assumed if assumed.is_empty() => "solve the equations".into(),
            assumed => format!("case {number}: {assumed}"),
        };
        let line = |solution: &Solution| {
            let values = solution.x.iter().chain(active.iter().map(|&i| &solution.multipliers[i]));
            let text = assignments(self.lagrangian.unknowns(active), values);
            match self.lagrangian.admit(solution, 1) {
                Admission::Admitted(_) if self.cases.len() == 1 => text,
                Admission::Admitted(_) => text.plain(": ").good("a KKT point"),
                Admission::Breaks(i) => text
                    .plain(": rejected, since ")
                    .math(&rows[i].formula)
                    .plain(" = ")
                    .math(&solution.values[i])
                    .plain(if rows[i].is_strict { ", not below 0" } else { " > 0" }),
                Admission::NegativeMultiplier(i) => text.plain(format!(": rejected, since {} < 0", name(i))),
            }
        };
        let none = solutions
            .is_empty()
            .then(|| Text::new().plain(if *is_searched { "no solution found" } else { "no solution" }));
        (rule + if *is_searched { ", numerically" } else { "" }, solutions.iter().map(line).chain(none).collect())
    }
}

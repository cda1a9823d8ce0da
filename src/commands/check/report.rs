//! The verdicts, as a marked-up copy of the derivation and as JSON.

use itertools::Itertools;

use super::Step;
use super::chain::{Chain, Link};
use crate::calculus::check::{Counterexample, Evidence, Finding, Judgement, Verdict};
use crate::calculus::domain;
use crate::diagnostic::digits::rounded;
use crate::expr::{Expr, Symbol, Value};
use crate::output::{Json, Math, Output, Table, Text};
use crate::syntax::{Ast, Relation};

/// A longer point is cut short in print.
const MAX_COORDINATES: usize = 8;

pub fn output(chain: &Chain, steps: &[Step], everywhere: &[Expr], constants: &[(String, Value)]) -> Output {
    let named = constants.iter().map(|(name, value)| (name.as_str(), value.to_string().into()));
    let mut output = Output::new("check")
        .field("ok", steps.iter().all(|step| step.judgement.verdict.holds()))
        .field("steps", Json::list(steps.iter().map(json)))
        .field("constants", Json::object(named))
        .table(marked_up(chain, steps));
    if !chain.given.is_empty() {
        output = output.line(listed(Text::new().faint("given "), chain.given.iter().map(|given| typed(given).into())));
    }
    if !everywhere.is_empty() {
        output = output.line(Text::new().faint("taken to hold everywhere: ").plain(domain::in_words(everywhere)));
    }
    if !constants.is_empty() {
        let constants = constants.iter().map(|(name, value)| Text::new().plain(format!("{name} = ")).math(value));
        output = output.line(listed(Text::new().faint("with the constants "), constants));
    }
    output
}

fn marked_up(chain: &Chain, steps: &[Step]) -> Table {
    let mut table = Table::aligned().whole();
    table.push([Text::new().faint("check"), Text::new(), typed(&chain.first).into()]);
    for ((link, line), Step { judgement, worked, values }) in chain.links.iter().zip(steps) {
        let sign = match link {
            Link::Relation(relation) => Math::new(relation.symbol(), relation.latex()),
            Link::Implies => Math::new("=>", "\\Rightarrow"),
        };
        table.push([mark(judgement.verdict), sign.into(), typed(line).into()]);
        let worked = worked.iter().map(|value| Text::new().faint("the line before comes to ").math(value.clone()));
        let with =
            (!values.is_empty()).then(|| listed("with ".into(), values.iter().map(|pair| equation(pair).into())));
        for remark in with.into_iter().chain(remarks(*link, judgement)).chain(worked) {
            table.push([Text::new(), Text::new(), Text::new().plain("  ").append(remark)]);
        }
    }
    table
}

fn typed(ast: &Ast) -> Math {
    Math::new(ast.to_string(), ast.latex())
}

fn listed(start: Text, items: impl Iterator<Item = Text>) -> Text {
    items.enumerate().fold(start, |text, (k, item)| text.plain(if k > 0 { ", " } else { "" }).append(item))
}

pub fn mark(verdict: Verdict) -> Text {
    match verdict {
        Verdict::Proved | Verdict::Agrees => Text::new().good(format!("✓ {}", verdict.name())),
        Verdict::Undecided => Text::new().warning("? undecided"),
        Verdict::Differs => Text::new().bad("✗ differs"),
    }
}

fn remarks(link: Link, judgement: &Judgement) -> Vec<Text> {
    let mut remarks = Vec::new();
    if !judgement.conditions.is_empty() {
        remarks.push(Text::new().warning("where ").plain(domain::in_words(&judgement.conditions)));
    }
    match judgement.verdict {
        Verdict::Agrees => remarks.push(Text::new().faint(grounds(link, judgement.evidence))),
        Verdict::Undecided => remarks.push(match judgement.evidence.and_then(|evidence| evidence.terms) {
            Some(terms) => {
                format!("it holds up to {terms} terms, but its margin keeps shrinking and seems to run out later")
                    .into()
            }
            None => "no point was found where this line and the one before are both defined".into(),
        }),
        Verdict::Proved | Verdict::Differs => {}
    }
    remarks.extend(judgement.counterexample.iter().map(|counterexample| describe(link, counterexample)));
    remarks.extend(judgement.hint.iter().map(|hint| Text::prose(hint)));
    remarks
}

/// What `agrees` rests on.
fn grounds(link: Link, evidence: Option<Evidence>) -> String {
    match evidence {
        _ if link == Link::Relation(Relation::About) => "to the digits typed".into(),
        Some(Evidence { points, terms, is_precise }) => {
            let precision = if is_precise { "high precision" } else { "floating point" };
            let places = if points > 1 { format!(" at {points} points") } else { String::new() };
            let counts = terms.map_or_else(String::new, |terms| format!(", and was tried for counts up to {terms}"));
            format!("not proved, but it holds in {precision}{places}{counts}")
        }
        None => "not proved, but it holds in the entries that were tried".into(),
    }
}

fn describe(link: Link, Counterexample { point, stand_ins, entry, finding }: &Counterexample) -> Text {
    let equation = |left: &Expr, right: &Expr| Text::new().math(left).plain(" = ").math(right);
    let coordinates = point.iter().take(MAX_COORDINATES).map(|(name, value)| equation(&Expr::symbol(*name), value));
    let coordinates = coordinates.chain((point.len() > MAX_COORDINATES).then(|| "...".into()));
    let mut clauses = Vec::new();
    if !stand_ins.is_empty() {
        clauses.push(listed("with ".into(), stand_ins.iter().map(|(pattern, body)| equation(pattern, body))));
    }
    if !entry.is_empty() {
        clauses.push(format!("in entry {}", entry.iter().join(", ")).into());
    }
    match *finding {
        Finding::Lost => {
            clauses.push(listed(Text::new(), coordinates).plain(" solves the line before but not this one"))
        }
        Finding::Gained => {
            clauses.push(listed(Text::new(), coordinates).plain(" solves this line but not the one before"))
        }
        Finding::Values { before, after, difference } => {
            clauses.extend((!point.is_empty()).then(|| listed("at ".into(), coordinates)));
            clauses.push(both_values(link, before, after, difference));
        }
    }
    listed(Text::new(), clauses.into_iter())
}

/// With as many digits as it takes to tell them apart.
fn both_values(link: Link, before: f64, after: f64, difference: f64) -> Text {
    const FEWEST_DIGITS: usize = 6;
    const MOST_DIGITS: usize = 15;
    let are_apart = |&digits: &usize| rounded(before, digits) != rounded(after, digits);
    if let Some(digits) = (FEWEST_DIGITS..=MOST_DIGITS).find(are_apart) {
        let [before, after] = [before, after].map(|x| Math::rounded(x, digits));
        return Text::new().plain("the line before is ").math(before).plain(" and this line is ").math(after);
    }
    let both = Text::new().plain("both are about ").math(Math::rounded(before, FEWEST_DIGITS));
    match link {
        _ if difference.is_normal() => both.plain(", but they differ by ").math(Math::rounded(difference.abs(), 3)),
        // These fail because the sides are equal.
        Link::Relation(Relation::Less | Relation::Greater | Relation::NotEqual) => both,
        _ => both.plain(", but they are not equal"),
    }
}

fn equation((name, value): &(Symbol, Value)) -> String {
    format!("{name} = {value}")
}

fn json(Step { judgement, values, .. }: &Step) -> Json {
    let mut fields: Vec<(&str, Json)> = vec![("verdict", judgement.verdict.name().into())];
    fields.extend(
        (!judgement.conditions.is_empty()).then(|| ("condition", domain::in_words(&judgement.conditions).into())),
    );
    if let Some(Counterexample { point, stand_ins, entry, finding }) = &judgement.counterexample {
        let number = |value: &Expr| value.approximation().map_or(f64::NAN, |near| near.value).into();
        fields.push(("point", Json::object(point.iter().map(|(name, value)| (name.name(), number(value))))));
        let stand_ins = stand_ins.iter().map(|(pattern, body)| format!("{pattern} = {body}"));
        let stand_ins = values.iter().map(equation).chain(stand_ins).collect_vec();
        fields.extend((!stand_ins.is_empty()).then(|| ("with", Json::list(stand_ins))));
        fields.extend((!entry.is_empty()).then(|| ("entry", Json::list(entry.iter().copied()))));
        fields.push(match *finding {
            Finding::Values { before, after, .. } => ("values", vec![before, after].into()),
            Finding::Lost => ("solution", "lost".into()),
            Finding::Gained => ("solution", "gained".into()),
        });
    }
    fields.extend(judgement.hint.iter().map(|hint| ("hint", hint.as_str().into())));
    Json::object(fields)
}

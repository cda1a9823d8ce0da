//! Parameters that have a value for each group of rows, such as `A[batch]`.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::search::{Aim, search};
use super::{MAX_PARAMETERS, Regression, Series, linearity};
use crate::diagnostic::{Error, Result, interrupt};
use crate::expr::{Expr, Function, Substitution, Symbol};
use crate::optimize::methods::{Choice, lm};

/// More groups than this are not searched one by one.
const MOST_SEARCHED: usize = 200;

#[derive(Clone, Default)]
pub struct Groups {
    pub families: Vec<Family>,
    /// For each column of text, the labels that its numbers stand for.
    pub labels: BTreeMap<Symbol, Vec<String>>,
}

#[derive(Clone)]
pub struct Family {
    pub name: Symbol,
    pub columns: Vec<Symbol>,
    /// Each with its label, such as `old`, in the order of the columns' values.
    pub members: Vec<(String, Symbol)>,
}

/// The rows that agree in these columns, in the order of their values.
pub fn partition(columns: &[&Series], rows: usize) -> Vec<(Vec<f64>, Vec<usize>)> {
    let (mut parts, mut key) = (rustc_hash::FxHashMap::<Vec<u64>, Vec<usize>>::default(), Vec::new());
    for row in 0..rows {
        key.clear();
        key.extend(columns.iter().map(|column| (column.values[row] + 0.0).to_bits()));
        match parts.get_mut(&key) {
            Some(part) => part.push(row),
            None => drop(parts.insert(key.clone(), vec![row])),
        }
    }
    let parts = parts.into_iter().map(|(key, rows)| (key.into_iter().map(f64::from_bits).collect_vec(), rows));
    parts.sorted_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal)).collect()
}

impl Groups {
    /// Adds a family, and gives the formula that picks its member in each row.
    pub fn add(&mut self, name: Symbol, columns: &[&Series]) -> Result<Expr> {
        let rows = columns[0].values.len();
        let keys = partition(columns, rows).into_iter().map(|(key, _)| key).collect_vec();
        let columns = columns.iter().map(|column| column.name).collect_vec();
        if keys.len() > MAX_PARAMETERS || keys.len() == rows && rows > 1 {
            let typed = columns.iter().join(", ");
            let error = Error::new(format!("`{name}[{typed}]` would be {} parameters, for {rows} rows", keys.len()));
            return Err(
                error.hint(format!("groups are rows that share a value; for a product, write `{name}*{typed}`"))
            );
        }
        let member = |key: &Vec<f64>| {
            let label = self.label(&columns, key);
            let symbol = Symbol::new(&format!("{name}[{label}]"));
            (label, symbol)
        };
        let members = keys.iter().map(member).collect_vec();
        let choice = pick(&columns, &keys, &members);
        self.families.push(Family { name, columns, members });
        Ok(choice)
    }

    pub fn label(&self, columns: &[Symbol], key: &[f64]) -> String {
        let text = |(column, &value): (&Symbol, &f64)| match self.labels.get(column) {
            Some(labels) => labels[value as usize].clone(),
            None => value.to_string(),
        };
        columns.iter().zip(key).map(text).join(", ")
    }

    pub fn family(&self, name: &str) -> Option<&Family> {
        self.families.iter().find(|family| family.name.name() == name)
    }

    pub fn family_of(&self, parameter: Symbol) -> Option<&Family> {
        self.families.iter().find(|family| family.members.iter().any(|(_, member)| *member == parameter))
    }

    pub fn divides_by(&self, column: Symbol) -> bool {
        self.families.iter().any(|family| family.columns.contains(&column))
    }

    /// The parameter that stands for this one when all the groups share their values.
    pub(super) fn leader(&self, parameter: Symbol) -> Symbol {
        self.family_of(parameter).map_or(parameter, |family| family.members[0].1)
    }

    /// A formula in which all the groups share their values.
    pub(super) fn pooled(&self, formula: &Expr) -> Result<Expr> {
        let members = self.families.iter().flat_map(|family| &family.members).map(|&(_, member)| member);
        members.map(|member| (member, Expr::from(self.leader(member)))).collect::<Substitution>().apply(formula)
    }
}

impl Family {
    pub fn member(&self, label: &str) -> Result<Symbol> {
        let found = self.members.iter().find(|(own, _)| own == label).map(|&(_, member)| member);
        found.ok_or_else(|| {
            let labels = self.members.iter().map(|(label, _)| label).take(12).join("; ");
            Error::new(format!("`{}` has no group `{label}`", self.name)).hint(format!("its groups are {labels}"))
        })
    }
}

/// A balanced tree of comparisons among sorted keys.
fn pick(columns: &[Symbol], keys: &[Vec<f64>], members: &[(String, Symbol)]) -> Expr {
    let Some(k) = (0..columns.len()).find(|&k| keys[0][k] != keys[keys.len() - 1][k]) else {
        return members[0].1.into();
    };
    let cuts = (1..keys.len()).filter(|&cut| keys[cut - 1][k] != keys[cut][k]);
    let cut = cuts.min_by_key(|cut| cut.abs_diff(keys.len() / 2)).unwrap_or(1);
    let is_below = Expr::from(columns[k]).with(Function::Less, Expr::float(keys[cut - 1][k].midpoint(keys[cut][k])));
    is_below.choose(pick(columns, &keys[..cut], &members[..cut]), pick(columns, &keys[cut..], &members[cut..]))
}

/// Completes a start, from a fit of all the groups together or from one of each by itself, whichever leads lower.
pub(super) fn seed(regression: &Regression, given: &[Option<f64>]) -> Result<Vec<Option<f64>>> {
    let groups = &regression.groups;
    let fit = |part: &Regression, model: Expr| -> Result<Vec<(Symbol, f64)>> {
        let (part, kept) = part.with_model(model)?;
        let is_enough = !kept.is_empty() && part.rows() >= kept.len();
        let given = kept.iter().map(|&j| given[j]).collect_vec();
        let found = is_enough.then(|| search(&part, &given, Aim::Rest).ok().flatten()).flatten();
        interrupt::check().map(|()| part.parameters.iter().copied().zip(found.unwrap_or_default()).collect())
    };
    let pooled: BTreeMap<Symbol, f64> = fit(regression, groups.pooled(&regression.model)?)?.into_iter().collect();
    let together = |parameter: Symbol| pooled.get(&groups.leader(parameter)).copied();

    let linear = linearity::linear_parameters(&regression.model, &regression.parameters);
    let is_nonlinear = |family: &Family| family.members.iter().any(|(_, member)| !linear.contains(member));
    let columns = regression.inputs.iter().filter(|input| groups.divides_by(input.name)).collect_vec();
    let parts = groups.families.iter().any(is_nonlinear).then(|| partition(&columns, regression.rows()));
    let mut found = BTreeMap::<Symbol, Vec<f64>>::new();
    for (key, rows) in parts.filter(|parts| parts.len() <= MOST_SEARCHED).unwrap_or_default() {
        let values: Substitution = columns.iter().zip(key).map(|(column, x)| (column.name, Expr::float(x))).collect();
        for (parameter, value) in fit(&regression.select(&rows), values.apply(&regression.model)?)? {
            found.entry(parameter).or_default().push(value);
        }
    }
    let median = |values: &Vec<f64>| values.iter().copied().sorted_by(f64::total_cmp).nth(values.len() / 2);
    let apart = |parameter: Symbol| found.get(&parameter).and_then(median).or_else(|| together(parameter));

    let sample = regression.sample(Aim::Best.rows().max(20 * given.len()), 0);
    let problem = sample.problem(&sample.sum_of_squares()?)?;
    let descend = |value: &dyn Fn(Symbol) -> Option<f64>| {
        let start =
            regression.parameters.iter().zip(given).map(|(&parameter, given)| given.or_else(|| value(parameter)));
        let mut start: Vec<f64> = start.collect::<Option<_>>()?;
        problem.bounds.project(&mut start);
        let mut method = Choice::new(&lm::RECIPE).begin(&problem, &start).ok()?;
        method.advance(if found.is_empty() { 0 } else { 20 });
        Some((problem.objective.value(method.point()), method.point().to_vec())).filter(|(f, _)| f.is_finite())
    };
    let best = [descend(&together), descend(&apart)].into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.map_or_else(|| given.to_vec(), |(_, point)| point.into_iter().map(Some).collect()))
}

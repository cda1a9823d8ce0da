//! The user's definitions and runs, and what an expression stands for among them.

mod arithmetic;
pub mod experiments;
pub mod fitted;
mod formula;
mod lower;
pub mod matrices;
pub mod measures;
mod prelude;
mod remarks;
pub mod rules;
pub mod runs;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

pub use arithmetic::compute::computed;
pub use formula::Formula;
pub use lower::{Hook, Scope, builtins};

use self::fitted::Fitted;
use self::remarks::Remarks;
use self::runs::Runs;
use crate::data::Dataset;
use crate::diagnostic::Result;
use crate::expr::{Expr, Symbol, Value, read};
use crate::syntax::{Assignment, Ast, Head, Meaning, Names, Statement};

const BUCKETS: usize = 32;

#[derive(Clone, Default)]
pub struct Workspace {
    /// Split by hash, so that a copy kept for undoing a statement shares nearly everything.
    buckets: [Arc<Bucket>; BUCKETS],
    /// How many definitions have been made.
    made: usize,
    /// The names that were taken apart, each with the functions that have it.
    split_names: Arc<BTreeMap<String, BTreeSet<String>>>,
    examined: Option<Arc<lower::Examined>>,
    pub runs: Runs,
    pub fitted: Option<Arc<Fitted>>,
    pub experiments: experiments::Experiments,
    pub remarks: Remarks,
}

type Bucket = BTreeMap<Arc<str>, Arc<Stored>>;

struct Stored {
    definition: Definition,
    /// In the order in which definitions were made.
    place: usize,
    origin: Origin,
}

/// What a constant remembers of how it was computed.
#[derive(Default)]
pub struct Origin {
    /// The constants whose values went into it.
    ingredients: Vec<String>,
    /// The parameters of the functions that it named without arguments, as `g = grad f` does, in their order.
    order: Vec<Symbol>,
}

#[derive(Clone, Debug)]
pub enum Definition {
    Constant(Value),
    Function(Arc<Function>),
    /// A smooth function with no formula.
    Unknown(Head),
    Data(Dataset),
    /// A declared vector or matrix, or a formula in such.
    Matrix(Expr),
}

/// A function as it was typed, so that it follows the constants and functions that it names.
#[derive(Debug)]
pub struct Function {
    pub head: Head,
    pub body: Ast,
    /// The definition, if it has names that were taken apart, such as `ax`. It is read again when one is defined.
    source: Option<Statement>,
}

impl Function {
    pub fn new(head: Head, body: Ast) -> Self {
        Self { head, body, source: None }
    }
}

impl From<Assignment> for Function {
    fn from(Assignment { head, value }: Assignment) -> Self {
        Self::new(head, value)
    }
}

fn bucket_of(name: &str) -> usize {
    FxBuildHasher.hash_one(name) as usize % BUCKETS
}

impl Workspace {
    pub fn get(&self, name: &str) -> Option<&Definition> {
        self.stored(name).map(|stored| &stored.definition)
    }

    fn stored(&self, name: &str) -> Option<&Stored> {
        self.buckets[bucket_of(name)].get(name).map(Arc::as_ref)
    }

    /// Without runs, fits, experiments and remarks.
    fn definitions_alone(&self) -> Self {
        Self { buckets: self.buckets.clone(), ..Self::default() }
    }

    /// The bucket in which a name is about to change its meaning.
    fn bucket_mut(&mut self, name: &str) -> &mut Bucket {
        self.examined = None;
        Arc::make_mut(&mut self.buckets[bucket_of(name)])
    }

    /// Whether the value of `ingredient` went into the constant `name`, directly or through others.
    fn is_made_of(&self, name: &str, ingredient: &str) -> bool {
        let (mut open, mut seen) = (vec![name], BTreeSet::new());
        while let Some(name) = open.pop() {
            let direct = self.stored(name).into_iter().flat_map(|stored| &stored.origin.ingredients);
            open.extend(direct.map(String::as_str).filter(|&name| seen.insert(name)));
        }
        seen.contains(ingredient)
    }

    /// In the order in which they were last defined.
    pub fn definitions(&self) -> impl Iterator<Item = (&str, &Definition)> {
        let all = self.buckets.iter().flat_map(|bucket| bucket.iter());
        all.sorted_by_key(|(_, stored)| stored.place).map(|(name, stored)| (&**name, &stored.definition))
    }

    pub fn define(&mut self, name: &str, definition: Definition) {
        self.define_from(name, definition, Origin::default());
    }

    pub fn define_from(&mut self, name: &str, definition: Definition, origin: Origin) {
        self.made += 1;
        let stored = Stored { definition, place: self.made, origin };
        self.bucket_mut(name).insert(name.into(), Arc::new(stored));
        self.read_again(name);
    }

    /// Defines a function from `statement`, so that it can follow a later definition of a name that was split.
    pub fn define_function(&mut self, Assignment { head, value }: Assignment, statement: &Statement) -> Arc<Function> {
        let kept: BTreeSet<&str> = value.names().chain(head.parameter_names()).collect();
        let names =
            statement.arguments().tokens().iter().filter(|token| token.is_name()).map(|token| token.text.as_str());
        let split = names.filter(|name| !kept.contains(name) && self.meaning(name) == Meaning::Unknown).collect_vec();
        for name in &split {
            Arc::make_mut(&mut self.split_names).entry(name.to_string()).or_default().insert(head.name.clone());
        }
        let function = Arc::new(Function { head, body: value, source: (!split.is_empty()).then(|| statement.clone()) });
        self.define(&function.head.name, Definition::Function(function.clone()));
        function
    }

    /// Reads again the functions in which `name` was once split, now that its meaning has changed.
    fn read_again(&mut self, name: &str) {
        for user in self.split_names.get(name).cloned().unwrap_or_default() {
            let Some(&Stored { definition: Definition::Function(ref old), place, .. }) = self.stored(&user) else {
                continue;
            };
            let Some(source) = old.source.clone() else { continue };
            // The notes on its other names were given when it was defined.
            match source.arguments().assignment(&Self { remarks: Remarks::default(), ..self.clone() }) {
                Ok(Assignment { value, .. }) if value == old.body => {}
                Ok(Assignment { head, value }) => {
                    self.remarks.add(format!("`{name}` is in `{user}`, which now reads `{head} = {value}`"));
                    let definition =
                        Definition::Function(Arc::new(Function { head, body: value, source: Some(source) }));
                    let stored = Stored { definition, place, origin: Origin::default() };
                    self.bucket_mut(&user).insert(user.into(), Arc::new(stored));
                }
                Err(error) => self.remarks.add(format!("`{user}` does not use this `{name}`: {error}")),
            }
        }
    }

    pub fn define_constant(&mut self, name: &str, value: Value) {
        self.define(name, Definition::Constant(value));
    }

    pub fn define_data(&mut self, name: &str, dataset: Dataset) {
        self.define(name, Definition::Data(dataset));
    }

    /// Gives a name back the meaning that it had, or none.
    pub fn restore(&mut self, name: &str, definition: Option<Definition>) {
        match definition {
            Some(definition) => self.define(name, definition),
            None => {
                self.bucket_mut(name).remove(name);
                self.read_again(name);
            }
        }
    }

    /// Where expressions get their values. Keep one for a statement, so that each function is lowered once.
    pub fn scope(&self) -> Scope<'_> {
        Scope::new(self, None)
    }

    /// A scope for the lines of a rule, which see built-in names and their own, but no definition of the user's.
    pub fn sealed<'a>(&'a self, hook: Hook<'a>) -> Scope<'a> {
        Scope::new(self, Some(hook))
    }

    pub fn value(&self, ast: &Ast) -> Result<Value> {
        self.scope().value(ast)
    }

    pub fn computed(&self, ast: &Ast) -> Result<Value> {
        self.scope().computed(ast)
    }

    pub fn number(&self, ast: &Ast) -> Result<f64> {
        self.scope().number(ast)
    }

    pub fn numbers(&self, ast: &Ast) -> Result<Vec<f64>> {
        self.scope().numbers(ast)
    }

    pub fn count(&self, ast: &Ast) -> Result<usize> {
        self.scope().count(ast)
    }

    pub fn holds(&self, ast: &Ast) -> Result<bool> {
        self.scope().holds(ast)
    }

    pub fn function(&self, ast: &Ast) -> Result<Formula> {
        self.scope().function(ast)
    }

    pub fn dataset(&self, ast: &Ast) -> Result<Dataset> {
        self.scope().dataset(ast)
    }
}

impl Names for Workspace {
    fn meaning(&self, name: &str) -> Meaning {
        match self.get(name) {
            Some(Definition::Constant(_) | Definition::Data(_)) => Meaning::Constant,
            Some(Definition::Matrix(_)) => Meaning::Variable,
            Some(Definition::Function(_) | Definition::Unknown(_)) => Meaning::Function,
            None if name == "here" => Meaning::Constant,
            None if name == "fit" && self.fitted.is_some() => Meaning::Function,
            None => built_in_meaning(name),
        }
    }

    fn variables_of(&self, name: &str) -> Vec<String> {
        let parameters = |head: &Head| head.parameter_names().map(String::from).collect();
        match self.get(name) {
            Some(Definition::Function(function)) => parameters(&function.head),
            Some(Definition::Unknown(head)) => parameters(head),
            Some(Definition::Data(dataset)) => {
                dataset.columns().iter().map(|column| lower::spelling(column.name())).collect()
            }
            Some(Definition::Constant(_) | Definition::Matrix(_)) => Vec::new(),
            None => prelude::function(name).map_or_else(Vec::new, |function| parameters(&function.head)),
        }
    }

    fn functions(&self) -> Vec<String> {
        let own = self.definitions().map(|(name, _)| name).filter(|name| self.meaning(name).is_function());
        own.map(String::from).chain(Sealed.functions()).collect()
    }

    fn remark(&self, remark: String) {
        self.remarks.add(remark);
    }
}

/// The names that the lines of a rule see, besides their own.
pub struct Sealed;

impl Names for Sealed {
    fn meaning(&self, name: &str) -> Meaning {
        if ["value", "project", "prox"].contains(&name) { Meaning::Builtin } else { built_in_meaning(name) }
    }

    fn functions(&self) -> Vec<String> {
        builtins().into_iter().map(|entry| entry.name.into()).collect()
    }
}

fn built_in_meaning(name: &str) -> Meaning {
    match name {
        _ if read::constant(name).is_some() => Meaning::Constant,
        _ if read::is_elementary(name) || lower::is_builtin(name) => Meaning::Builtin,
        _ if prelude::defines(name) => Meaning::Function,
        _ => Meaning::Unknown,
    }
}

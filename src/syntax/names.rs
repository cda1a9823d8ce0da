//! What a name means to the reader, which decides whether `a(b)` is a call or a product.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;

use itertools::Itertools;

use super::foreign;
use super::usage::Usage;
use crate::diagnostic::Error;

/// One expression gets notes on so many of its names.
const MOST_NOTED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Unknown,
    Variable,
    Constant,
    /// A function of the user's, which may also be named without arguments, as in `f - 1`.
    Function,
    Builtin,
}

impl Meaning {
    pub fn is_function(self) -> bool {
        matches!(self, Meaning::Function | Meaning::Builtin)
    }
}

/// What is defined where an expression is read.
pub trait Names {
    fn meaning(&self, name: &str) -> Meaning;

    /// The variables that come with a name: the columns of a dataset, or the parameters of a function.
    fn variables_of(&self, _name: &str) -> Vec<String> {
        Vec::new()
    }

    /// The functions to suggest for a misspelt one.
    fn functions(&self) -> Vec<String> {
        Vec::new()
    }

    /// Has the statement's result say how something was read.
    fn remark(&self, _remark: String) {}
}

/// Other names, and some variables that shadow them.
pub struct WithVariables<'a>(pub &'a dyn Names, pub &'a [String]);

impl Names for WithVariables<'_> {
    fn meaning(&self, name: &str) -> Meaning {
        if self.1.iter().any(|variable| variable == name) { Meaning::Variable } else { self.0.meaning(name) }
    }

    fn variables_of(&self, name: &str) -> Vec<String> {
        self.0.variables_of(name)
    }

    fn functions(&self) -> Vec<String> {
        self.0.functions()
    }

    fn remark(&self, remark: String) {
        self.0.remark(remark);
    }
}

/// The names of a workspace as one statement sees them.
pub(super) struct Context<'a> {
    pub names: &'a dyn Names,
    pub usage: &'a Usage,
    brought: OnceCell<Brought>,
    /// How names were read, where there was another way.
    readings: RefCell<Vec<String>>,
}

/// The variables that come with the names in a statement.
#[derive(Default)]
pub(super) struct Brought {
    pub parameters: BTreeSet<String>,
    pub columns: BTreeSet<String>,
    /// The columns in lower case, which stands for one that the statement does not spell exactly.
    pub lower_columns: BTreeSet<String>,
}

impl<'a> Context<'a> {
    pub fn new(names: &'a dyn Names, usage: &'a Usage) -> Self {
        Self { names, usage, brought: OnceCell::new(), readings: RefCell::default() }
    }

    pub fn meaning(&self, name: &str) -> Meaning {
        self.names.meaning(name)
    }

    pub fn brought(&self) -> &Brought {
        self.brought.get_or_init(|| {
            let mut brought = Brought::default();
            for owner in &self.usage.alone {
                let variables = self.names.variables_of(owner);
                if variables.is_empty() || self.meaning(owner).is_function() {
                    brought.parameters.extend(variables);
                    continue;
                }
                let unspelled = variables.iter().filter(|column| !self.usage.alone.contains(*column));
                brought.lower_columns.extend(unspelled.map(|column| column.to_lowercase()));
                brought.columns.extend(variables);
            }
            brought
        })
    }

    pub fn is_column(&self, name: &str) -> bool {
        self.brought().columns.contains(name) || self.brought().lower_columns.contains(name)
    }

    /// Whether it is a column of a dataset, or a parameter of a function, that the statement names.
    pub fn is_brought(&self, name: &str) -> bool {
        self.is_column(name) || self.brought().parameters.contains(name)
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.usage.bound.contains(name) || self.is_brought(name)
    }

    /// Whether neither the workspace nor the statement gives it a meaning.
    pub fn is_undefined(&self, name: &str) -> bool {
        self.meaning(name) == Meaning::Unknown && !self.is_declared(name)
    }

    pub fn is_variable(&self, name: &str) -> bool {
        match self.meaning(name) {
            Meaning::Variable => true,
            Meaning::Function | Meaning::Builtin => self.is_declared(name),
            Meaning::Constant | Meaning::Unknown => self.usage.alone.contains(name) || self.is_declared(name),
        }
    }

    /// Keeps a phrase such as "`ax` as `a*x`" for [`Self::tell_readings`].
    pub fn note_reading(&self, reading: String) {
        let mut readings = self.readings.borrow_mut();
        if readings.len() < MOST_NOTED && !readings.contains(&reading) {
            readings.push(reading);
        }
    }

    pub fn tell_readings(&self) {
        let readings = self.readings.take();
        if !readings.is_empty() {
            self.names.remark(format!("read {}", readings.join("; ")));
        }
    }

    /// The error for `name(...)` where `name` is neither a function nor a factor.
    pub fn not_a_function(&self, name: &str) -> Error {
        let error = Error::new(format!("`{name}` is not a function"));
        let mut cuts = name.char_indices().skip(1).take(super::split::LONGEST).map(|(i, _)| name.split_at(i));
        if let Some((factor, function)) = cuts.find(|(a, f)| self.is_variable(a) && self.meaning(f).is_function()) {
            return error.hint(format!("write `{factor} {function}(...)`"));
        }
        match foreign::function(name) {
            Some(advice) => error.hint(advice),
            None => {
                let error = error.hint(format!("define it first, or write `{name}*(...)` for a product"));
                with_respelling(error, name, self.names)
            }
        }
    }
}

/// Offers the function that `typed` is a slip for. Names of different functions are often one letter apart, as `rank`
/// and `rand` are, so only letter case, a swap, or a letter dropped from inside a long name counts.
pub fn with_respelling(error: Error, typed: &str, names: &dyn Names) -> Error {
    let letters = |name: &str| name.to_lowercase().chars().collect_vec();
    let typed = letters(typed);
    let is_meant = |name: &String| {
        let name = letters(name);
        let same = name.iter().zip(&typed).take_while(|(a, b)| a == b).count();
        match (&name[same..], &typed[same..]) {
            ([], []) => true,
            ([a, b, rest @ ..], [c, d, others @ ..]) if (a, b) == (d, c) && rest == others => name.len() > 2,
            ([_, rest @ ..], others) => rest == others && name.len() >= 5 && same > 0 && !rest.is_empty(),
            _ => false,
        }
    };
    match names.functions().into_iter().find(is_meant) {
        Some(name) => error.hint(format!("did you mean `{name}`?")),
        None => error,
    }
}

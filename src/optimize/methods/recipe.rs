//! A method's entry in the registry, and a choice of its options.

use std::fmt;

use itertools::Itertools;

use super::search::Search;
use crate::diagnostic::{Error, Result};
use crate::optimize::method::labelled;
use crate::optimize::{Method, Problem};

pub struct Recipe {
    pub name: &'static str,
    /// One line, for the table of optimizers.
    pub summary: &'static str,
    /// The step in symbols, one line of it to a line. `{search}` is the option of that name, and a line that begins
    /// with `[word]` holds only if an option has that value.
    pub rule: &'static str,
    pub idea: &'static str,
    pub strengths: &'static str,
    pub weaknesses: &'static str,
    pub citation: &'static str,
    pub options: &'static [MethodOption],
    pub scope: Scope,
    pub(super) build: Build,
}

/// What a method keeps to.
#[derive(PartialEq)]
pub enum Scope {
    Bounds,
    Constraints,
}

impl Recipe {
    /// Whether `method` was made from it.
    pub fn made(&'static self, method: &dyn Method) -> bool {
        method.recipe().is_some_and(|recipe| std::ptr::eq(recipe, self))
    }
}

type Build = fn(&Choice, &Problem, &[f64]) -> Result<Box<dyn Method>>;

/// An option of a method.
pub struct MethodOption {
    pub name: &'static str,
    pub meaning: &'static str,
    pub default: Setting<'static>,
    pub range: Range,
}

pub enum Range {
    /// Strictly between the two.
    Between(f64, f64),
    /// A whole number from 1 to this.
    Count(usize),
    Words(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting<'a> {
    Number(f64),
    Word(&'a str),
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Word(word) => f.write_str(word),
        }
    }
}

impl Range {
    fn admit(&self, value: Setting) -> Option<Setting<'static>> {
        match (self, value) {
            (&Self::Between(low, high), Setting::Number(x)) => (low < x && x < high).then_some(Setting::Number(x)),
            (&Self::Count(most), Setting::Number(x)) => {
                (x.fract() == 0.0 && (1.0..=most as f64).contains(&x)).then_some(Setting::Number(x))
            }
            (Self::Words(words), Setting::Word(word)) => words.iter().copied().find(|&w| w == word).map(Setting::Word),
            _ => None,
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Between(low, f64::INFINITY) => write!(f, "a number above {low}"),
            Self::Between(low, high) => write!(f, "a number between {low} and {high}"),
            Self::Count(most) => write!(f, "a whole number from 1 to {most}"),
            Self::Words(words) => write!(f, "one of {}", words.join(", ")),
        }
    }
}

/// A method with values for its options, ready to start on any problem.
#[derive(Clone)]
pub struct Choice {
    pub recipe: &'static Recipe,
    settings: Vec<Setting<'static>>,
}

impl Choice {
    pub fn new(recipe: &'static Recipe) -> Self {
        Self { recipe, settings: recipe.options.iter().map(|knob| knob.default).collect() }
    }

    /// Whether this option's value is a bare word, as in `search = exact`, and so not to be evaluated.
    pub fn takes_word(&self, option: &str) -> bool {
        self.recipe.options.iter().any(|knob| knob.name == option && matches!(knob.range, Range::Words(_)))
    }

    pub fn set(&mut self, option: &str, value: Setting) -> Result<()> {
        let Recipe { name, options, .. } = self.recipe;
        // Books that teach only Armijo's condition have no `c2` to tell it from.
        let option = if option == "c" && self.get("c1").is_some() { "c1" } else { option };
        let Some(index) = options.iter().position(|knob| knob.name == option) else {
            let names = || options.iter().map(|knob| knob.name);
            let known =
                if options.is_empty() { "it has none".into() } else { format!("it has {}", names().join(", ")) };
            return Err(Error::new(format!("`{name}` has no option `{option}`")).hint(known).suggest(option, names()));
        };
        let range = &options[index].range;
        let refusal = || Error::new(format!("`{option}` must be {range}, not {value}"));
        self.settings[index] = range.admit(value).ok_or_else(refusal)?;
        Ok(())
    }

    /// With a number that is known to suit one of its options.
    pub fn with(mut self, option: &str, number: f64) -> Self {
        self.set(option, Setting::Number(number)).expect("the recipe has this option");
        self
    }

    /// The options and their values, defaults included.
    pub fn settings(&self) -> impl Iterator<Item = (&'static str, Setting<'static>)> {
        self.recipe.options.iter().map(|knob| knob.name).zip(self.settings.iter().copied())
    }

    /// The step in symbols, with these options.
    pub fn rule(&self) -> String {
        let chosen = |line: &'static str| match line.strip_prefix('[').and_then(|line| line.split_once("] ")) {
            Some((word, line)) => self.settings.contains(&Setting::Word(word)).then_some(line),
            None => Some(line),
        };
        let search = match self.get("search") {
            Some(Setting::Word("exact")) => "exact line",
            Some(Setting::Word("armijo")) => "backtracking line",
            _ => "strong Wolfe",
        };
        self.recipe.rule.lines().filter_map(chosen).join("\n").replace("{search}", search)
    }

    pub(super) fn get(&self, option: &str) -> Option<Setting<'static>> {
        self.settings().find(|(name, _)| *name == option).map(|(_, value)| value)
    }

    pub(super) fn number(&self, option: &str) -> f64 {
        let Some(Setting::Number(number)) = self.get(option) else { unreachable!("the recipe lists this number") };
        number
    }

    pub(super) fn word(&self, option: &str) -> &'static str {
        let Some(Setting::Word(word)) = self.get(option) else { unreachable!("the recipe lists this word") };
        word
    }

    /// Refuses a problem with too many variables for this method.
    pub(super) fn admit(&self, variables: usize, most: usize, instead: &str) -> Result<()> {
        if variables <= most {
            return Ok(());
        }
        let message = format!("`{}` is limited to {most} variables, and this has {variables}", self.recipe.name);
        Err(Error::new(message).hint(format!("use `{instead}`")))
    }

    /// The options that differ from their defaults.
    pub(super) fn changed(&self) -> impl Iterator<Item = (&'static str, Setting<'static>)> {
        self.settings().zip(self.recipe.options).filter(|((_, value), knob)| knob.default != *value).map(|(set, _)| set)
    }

    pub fn label(&self) -> String {
        labelled(self.recipe.name, self.changed())
    }

    /// Refuses options that do not go together.
    pub fn check(&self) -> Result<()> {
        Search::check(self)
    }

    /// The method with fresh state at `start`. Fails if it does not suit the problem.
    pub fn begin(&self, problem: &Problem, start: &[f64]) -> Result<Box<dyn Method>> {
        if problem.form().is_some() && self.recipe.scope == Scope::Bounds {
            let error = Error::new(format!("`{}` keeps to bounds, but not to other constraints", self.recipe.name));
            return Err(
                error.hint("use `interior`, `sqp`, `penalty`, `barrier`, `augmented_lagrangian` or `projected`")
            );
        }
        self.check()?;
        (self.recipe.build)(self, problem, start)
    }
}

//! A rule with values for its options.

use std::fmt::Display;
use std::sync::Arc;

use itertools::Itertools;

use super::{Plan, Source};
use crate::diagnostic::digits::number;
use crate::diagnostic::{Error, Result};
use crate::eval;
use crate::expr::{Expr, Substitution, Symbol};
use crate::fail;
use crate::optimize::method::labelled;

/// Letters that books and frameworks use for one thing. Any of them sets the option that the rule has.
const SYNONYMS: &[&[&str]] = &[
    &["lr", "eta", "alpha", "learning_rate"],
    &["beta", "gamma", "rho", "momentum"],
    &["eps", "epsilon"],
    &["decay", "weight_decay"],
    &["beta1", "beta_1", "b1"],
    &["beta2", "beta_2", "b2"],
    &["batch", "batch_size"],
];

/// Where one of those names means something else in PyTorch, Keras or optax: the rules, the name, and what to say.
const FALSE_FRIENDS: &[(&[&str], &str, &str)] = &[
    (
        &["rmsprop", "rmsprop_inside"],
        "alpha",
        "PyTorch's `alpha` is the decay of the squares, `beta` here, while the α of many books is the rate, `lr`",
    ),
    (
        &["rmsprop", "rmsprop_inside", "adadelta"],
        "momentum",
        "this rule has no velocity; the decay of its squares is `rho`",
    ),
    (&["gd"], "momentum", "the frameworks' SGD with momentum is `momentum_torch`"),
    (&["momentum_ema"], "momentum", "the frameworks' `momentum` is that of `momentum_torch`; the decay here is `beta`"),
];

#[derive(Clone)]
pub struct RuleChoice {
    pub name: String,
    /// The name that its lines were defined under, which a preset keeps.
    pub origin: String,
    pub source: Arc<dyn Source>,
    /// Each is a number or a formula in `t`.
    pub options: Vec<(Symbol, Expr)>,
    pub batching: Batching,
    pub changed: Vec<Change>,
}

/// An option that was set.
#[derive(Clone)]
pub struct Change {
    option: &'static str,
    /// The name that it was set by, such as `eta` for `lr`.
    spelling: Symbol,
    /// Its value, for the label.
    shown: String,
}

#[derive(Clone, Copy)]
pub struct Batching {
    /// `None` for all the rows.
    pub size: Option<usize>,
    pub shuffle: bool,
    pub seed: u64,
}

impl Default for Batching {
    fn default() -> Self {
        Self { size: None, shuffle: true, seed: 0 }
    }
}

impl Batching {
    fn set(&mut self, option: &str, value: &Expr) -> Result<()> {
        match (option, value.as_integer().and_then(|whole| u64::try_from(whole).ok())) {
            ("batch", Some(size @ 1..)) => self.size = Some(size as usize),
            ("seed", Some(seed)) => self.seed = seed,
            ("shuffle", Some(truth @ (0 | 1))) => self.shuffle = truth == 1,
            ("batch", _) => fail!("`batch` must be a whole number of rows, 1 or more, not {value}"),
            ("seed", _) => fail!("`seed` must be a whole number, 0 or more, not {value}"),
            _ => fail!("`shuffle` must be `true` or `false`, not {value}"),
        }
        Ok(())
    }
}

impl RuleChoice {
    /// The options that every rule takes.
    pub const COMMON: [&str; 3] = ["batch", "shuffle", "seed"];

    pub fn option_names(&self) -> impl Iterator<Item = &'static str> {
        self.options.iter().map(|(name, _)| name.name()).chain(Self::COMMON)
    }

    /// The rule's own name for an option.
    pub fn resolve(&self, option: &str) -> Result<&'static str> {
        let synonyms = SYNONYMS.iter().find(|group| group.contains(&option)).copied().unwrap_or_default();
        let own = |wanted: &&str| self.option_names().find(|name| name == wanted);
        let is_false =
            |(rules, name, _): &&(&[&str], &str, _)| *name == option && rules.contains(&self.origin.as_str());
        if let Some((.., hint)) = FALSE_FRIENDS.iter().find(is_false).filter(|_| own(&option).is_none()) {
            return Err(Error::new(format!("`{}` has no option `{option}`", self.name)).hint(*hint));
        }
        [option].iter().chain(synonyms).find_map(own).ok_or_else(|| {
            let known = self.option_names().map(|name| format!("`{name}`")).join(", ");
            Error::new(format!("`{}` has no option `{option}`; its options are {known}", self.name))
                .suggest(option, self.option_names())
        })
    }

    /// A schedule is shown as it was `typed`, and a number as its value.
    pub fn set(&mut self, spelling: &str, value: Expr, typed: &dyn Display) -> Result<()> {
        let option = self.resolve(spelling)?;
        let mut shown = match value.as_number() {
            // The digits of a computed value would fill a legend.
            Some(computed) if computed.exact().is_none() => number(computed.to_f64()),
            _ if value.is_constant() => value.to_string(),
            _ => typed.to_string(),
        };
        match self.options.iter_mut().find(|(name, _)| name.name() == option) {
            Some((_, own)) => {
                eval::number(&value.replace(Plan::time(), &Expr::one()))?;
                *own = value;
            }
            None => self.batching.set(option, &value)?,
        }
        if option == "shuffle" {
            shown = self.batching.shuffle.to_string();
        }
        self.changed.retain(|change| change.option != option);
        self.changed.push(Change { option, spelling: Symbol::new(spelling), shown });
        Ok(())
    }

    pub fn label(&self) -> String {
        labelled(&self.name, self.changed.iter().map(|change| (change.option, &change.shown)))
    }

    /// Turns the rule's own names for its options into those that they were set by.
    pub fn spellings(&self) -> Substitution {
        self.changed.iter().map(|change| (Symbol::new(change.option), Expr::symbol(change.spelling))).collect()
    }

    /// The options at step `t`, and `t` itself.
    pub(super) fn at_step(&self, t: u64) -> Substitution {
        let t = Expr::integer(t as i64);
        let options = self.options.iter().map(|(name, value)| (*name, value.replace(Plan::time(), &t)));
        options.chain([(Plan::time(), t.clone())]).collect()
    }
}

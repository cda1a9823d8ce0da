//! Optimizers by name: the user's rules, those of the prelude, and the built-in methods.

mod lowering;
mod prelude;
mod rule;

use std::sync::Arc;

use itertools::Itertools;

pub use prelude::About;
use rule::Rule;

use super::{Definition, Workspace};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Expr, Symbol};
use crate::optimize::Optimizer;
use crate::optimize::methods::{self, Choice, Setting};
use crate::optimize::rule::{Batching, RuleChoice};
use crate::root_finding::Scheme;
use crate::syntax::{Arguments, Ast, Invocation, WithVariables};

/// An optimizer, and the text that defines it.
#[derive(Clone)]
pub struct Defined {
    pub name: String,
    pub optimizer: Optimizer,
    /// For a preset, its own line and then the text of the rule that it names.
    pub text: String,
}

impl Workspace {
    /// Reads what follows the word `optimizer`: a rule with its block, or `NAME = OPTIMIZER(options)`.
    pub fn read_optimizer_definition(&self, arguments: &mut Arguments) -> Result<Defined> {
        let mut defined =
            if arguments.sees_setting() { self.read_preset(arguments) } else { self.read_rule(arguments) }?;
        // It goes by its own name, and the options that it was given are its defaults.
        if let Optimizer::Rule(rule) = &mut defined.optimizer {
            (rule.name, rule.changed) = (defined.name.clone(), Vec::new());
        }
        Ok(defined)
    }

    fn read_preset(&self, arguments: &mut Arguments) -> Result<Defined> {
        let name = arguments.name()?;
        arguments.expect("=")?;
        let base = self.read_invocation(arguments)?;
        arguments.finish()?;
        let own_line = arguments.statement().text().to_string();
        let text = [own_line].into_iter().chain(self.rule(&base.name).map(|base| base.text)).join("\n");
        Ok(Defined { name, optimizer: self.choose(&base)?, text })
    }

    fn read_rule(&self, arguments: &mut Arguments) -> Result<Defined> {
        let head = self.read_invocation(arguments)?;
        arguments.finish()?;
        let rule = Rule::read(&head, arguments.lines()).at(head.span)?;
        rule.check().at(head.span)?;
        let mut optimizer = Optimizer::Rule(RuleChoice {
            name: head.name.clone(),
            origin: head.name.clone(),
            options: rule.options.iter().map(|name| (Symbol::new(name), Expr::zero())).collect(),
            source: Arc::new(rule),
            batching: Batching::default(),
            changed: Vec::new(),
        });
        self.configure(&mut optimizer, &head)?;
        Ok(Defined { name: head.name, optimizer, text: arguments.statement().text().into() })
    }

    /// Reads `NAME` or `NAME(option = value, ...)`, where a value may depend on `t`.
    pub fn read_invocation(&self, arguments: &mut Arguments) -> Result<Invocation> {
        arguments.invocation(&WithVariables(self, &["t".into()]))
    }

    /// The user's rule of this name, or else the prelude's.
    pub fn rule(&self, name: &str) -> Option<Defined> {
        self.runs.rules.iter().find(|rule| rule.name == name).cloned().or_else(|| prelude::rule(name))
    }

    /// What the prelude says of a rule, unless the user has replaced it.
    pub fn about_rule(&self, name: &str) -> Option<About> {
        prelude::about(name).filter(|_| self.runs.rules.iter().all(|rule| rule.name != name))
    }

    /// The prelude's rules, the methods, then the user's rules.
    pub fn optimizer_names(&self) -> Vec<String> {
        let built_in = prelude::names().chain(methods::METHODS.iter().map(|recipe| recipe.name));
        built_in.chain(self.runs.rules.iter().map(|rule| rule.name.as_str())).unique().map(String::from).collect()
    }

    /// The optimizer of this name, with its default options.
    pub fn optimizer(&self, name: &str) -> Result<Optimizer> {
        let exactly = |name: &str| {
            let method = || methods::find(name).map(|recipe| Optimizer::Method(Choice::new(recipe)));
            self.rule(name).map(|rule| rule.optimizer).or_else(method)
        };
        // In `for o in [gd, adam]`, the name stands for another.
        let held = || match self.get(name)? {
            Definition::Constant(value) => exactly(value.as_scalar()?.as_symbol()?.name()),
            _ => None,
        };
        exactly(name).or_else(held).or_else(|| exactly(&name.to_lowercase())).ok_or_else(|| {
            if Scheme::named(name).is_some() {
                let hint =
                    format!("write `solve f(x) = 0 from (2, 3) with {name}`, or solve `f'(x) = 0` for a minimum");
                return Error::new(format!("`{name}` finds roots, and is no optimizer")).hint(hint);
            }
            let error = Error::new(format!("there is no optimizer `{name}`")).hint("`help optimizers` lists them");
            error.suggest(name, self.optimizer_names().iter().map(String::as_str))
        })
    }

    pub fn choose(&self, invocation: &Invocation) -> Result<Optimizer> {
        let mut optimizer = self.optimizer(&invocation.name).at(invocation.span)?;
        self.configure(&mut optimizer, invocation)?;
        Ok(optimizer)
    }

    fn configure(&self, optimizer: &mut Optimizer, invocation: &Invocation) -> Result<()> {
        let mut set = Vec::new();
        for option in &invocation.options {
            let (name, value) = (option.name.as_str(), &option.value);
            match optimizer {
                Optimizer::Rule(rule) => {
                    let own = rule.resolve(name).at(option.span)?;
                    if set.contains(&own) {
                        return Err(Error::new(format!("`{name}` is another name for `{own}`, which is already set"))
                            .at(option.span));
                    }
                    set.push(own);
                    rule.set(name, self.schedule(value)?, value).at(value.span)?;
                }
                Optimizer::Method(method) => match value.as_name().filter(|_| method.takes_word(name)) {
                    Some(word) => method.set(name, Setting::Word(word)),
                    None => self.number(value).and_then(|number| method.set(name, Setting::Number(number))),
                }
                .at(option.span)?,
            }
        }
        if let Optimizer::Method(method) = optimizer { method.check().at(invocation.span) } else { Ok(()) }
    }

    /// A number, a truth, or a formula in `t`.
    fn schedule(&self, value: &Ast) -> Result<Expr> {
        match value.as_name().map(str::to_lowercase).as_deref() {
            Some("true") => Ok(Expr::one()),
            Some("false") => Ok(Expr::zero()),
            _ => {
                let mut scope = self.scope();
                scope.bind("t", Expr::named("t"));
                scope.scalar(value)
            }
        }
    }
}

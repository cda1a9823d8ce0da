//! Optimizers by name: the user's rules, those of the prelude, and the built-in methods.

mod lowering;
mod prelude;

use std::sync::Arc;

use itertools::Itertools;

pub use prelude::About;

use super::{Definition, Sealed, Workspace};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Expr, Symbol};
use crate::optimize::Optimizer;
use crate::optimize::methods::{self, Choice, Setting};
use crate::optimize::rule::{Batching, RuleChoice, Source};
use crate::syntax::{Arguments, Assignment, Ast, Invocation, Meaning, Names, Node, Operator, WithVariables};

const MAX_LINES: usize = 1000;

/// An optimizer, and the text that defines it.
#[derive(Clone)]
pub struct Defined {
    pub name: String,
    pub optimizer: Optimizer,
    /// For a preset, its own line and then the text of the rule that it names.
    pub text: String,
}

/// The lines of a rule.
struct Rule {
    options: Vec<String>,
    state: Vec<Assignment>,
    /// An update such as `v += g` is kept as `v = v + g`.
    lines: Vec<Assignment>,
}

/// The names that the next line of a rule sees.
struct Local {
    variables: Vec<String>,
    functions: Vec<String>,
}

impl Names for Local {
    fn meaning(&self, name: &str) -> Meaning {
        let is_function = self.functions.iter().any(|function| function == name);
        if is_function { Meaning::Function } else { WithVariables(&Sealed, &self.variables).meaning(name) }
    }

    fn functions(&self) -> Vec<String> {
        Sealed.functions()
    }
}

impl Workspace {
    /// Reads what follows the word `optimizer`: a rule with its block, or `NAME = OPTIMIZER(options)`.
    pub fn read_optimizer_definition(&self, arguments: &mut Arguments) -> Result<Defined> {
        let text = arguments.statement().text().to_string();
        if arguments.sees_setting() {
            let name = arguments.name()?;
            arguments.expect("=")?;
            let base = self.read_invocation(arguments)?;
            arguments.finish()?;
            let mut optimizer = self.choose(&base)?;
            if let Optimizer::Rule(rule) = &mut optimizer {
                (rule.name, rule.changed) = (name.clone(), Vec::new());
            }
            let text = [text].into_iter().chain(self.rule(&base.name).map(|base| base.text)).join("\n");
            return Ok(Defined { name, optimizer, text });
        }
        let head = self.read_invocation(arguments)?;
        arguments.finish()?;
        let rule = read_rule(&head, arguments.lines()).at(head.span)?;
        rule.check().at(head.span)?;
        let options = rule.options.iter().map(|name| (Symbol::new(name), Expr::zero())).collect();
        let source: Arc<dyn Source> = Arc::new(rule);
        let choice =
            RuleChoice { name: head.name.clone(), source, options, batching: Batching::default(), changed: Vec::new() };
        let mut optimizer = Optimizer::Rule(choice);
        self.configure(&mut optimizer, &head)?;
        if let Optimizer::Rule(rule) = &mut optimizer {
            rule.changed.clear();
        }
        Ok(Defined { name: head.name, optimizer, text })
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
                    rule.set(own, self.schedule(value)?, value).at(value.span)?;
                }
                Optimizer::Method(method) => match value.as_name().filter(|_| method.takes_word(name)) {
                    Some(word) => method.set(name, Setting::Word(word)),
                    None => self.number(value).and_then(|number| method.set(name, Setting::Number(number))),
                }
                .at(option.span)?,
            }
        }
        Ok(())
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

fn read_rule(head: &Invocation, lines: Vec<Arguments>) -> Result<Rule> {
    if lines.len() > MAX_LINES {
        return Err(Error::new(format!("a rule is limited to {MAX_LINES} lines")));
    }
    let own = head.options.iter().filter(|option| !RuleChoice::COMMON.contains(&option.name.as_str()));
    if let Some(taken) = own.clone().find(|option| ["theta", "t"].contains(&option.name.as_str())) {
        return Err(Error::new(format!(
            "`{}` cannot be an option: in a rule `theta` is the point and `t` the step",
            taken.name
        ))
        .at(taken.span));
    }
    let mut rule =
        Rule { options: own.map(|option| option.name.clone()).collect(), state: Vec::new(), lines: Vec::new() };
    let mut local =
        Local { variables: [&rule.options[..], &["theta".into(), "t".into()]].concat(), functions: Vec::new() };
    for mut line in lines {
        let is_state = !line.is_definition() && line.word("state");
        loop {
            if !line.is_definition() {
                return Err(line.expected(if is_state {
                    "a name and its first value, as in `state v = 0`"
                } else {
                    "an assignment, such as `theta -= lr*grad(theta)`"
                }));
            }
            let Assignment { head, update, value } = line.assignment(&local)?;
            if head.name == "t" || is_state && local.variables.contains(&head.name) {
                return Err(Error::new(format!("`{}` already has a meaning in this rule", head.name)).at(head.span));
            }
            if head.parameters.is_some() { &mut local.functions } else { &mut local.variables }.push(head.name.clone());
            let value = update.map_or(value.clone(), |operator| {
                updated(Ast::new(Node::Name(head.name.clone()), head.span), operator, value)
            });
            if is_state { &mut rule.state } else { &mut rule.lines }.push(Assignment { head, update: None, value });
            if !(is_state && line.comma()) {
                break;
            }
        }
        line.finish()?;
    }
    if rule.lines.iter().all(|line| line.head.name != "theta") {
        return Err(Error::new("this rule never moves the point")
            .hint("give `theta` a new value, as in `theta -= lr*grad(theta)`"));
    }
    Ok(rule)
}

/// `target -= value` as `target - value`.
fn updated(target: Ast, operator: Operator, value: Ast) -> Ast {
    let span = target.span.to(value.span);
    match operator {
        Operator::Plus | Operator::Minus => {
            Ast::new(Node::Sum(vec![(Operator::Plus, target), (operator, value)]), span)
        }
        Operator::Times | Operator::Over => {
            Ast::new(Node::Product(vec![(Operator::Times, target), (operator, value)]), span)
        }
    }
}

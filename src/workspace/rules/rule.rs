//! Reading the lines of a rule.

use crate::diagnostic::{Error, Result};
use crate::optimize::rule::RuleChoice;
use crate::past_limit;
use crate::syntax::{Arguments, Assignment, Invocation, Meaning, Names, WithVariables};
use crate::workspace::Sealed;

const MAX_LINES: usize = 1000;

/// The point and the step, which every rule sees.
const GIVEN: [&str; 2] = ["theta", "t"];

pub struct Rule {
    pub options: Vec<String>,
    /// Each state with its first value.
    pub state: Vec<Assignment>,
    pub lines: Vec<Assignment>,
}

impl Rule {
    pub fn read(head: &Invocation, lines: Vec<Arguments>) -> Result<Self> {
        if lines.len() > MAX_LINES {
            past_limit!("a rule is limited to {MAX_LINES} lines");
        }
        let own = head.options.iter().filter(|option| !RuleChoice::COMMON.contains(&option.name.as_str()));
        if let Some(taken) = own.clone().find(|option| GIVEN.contains(&option.name.as_str())) {
            let message =
                format!("`{}` cannot be an option: in a rule `theta` is the point and `t` the step", taken.name);
            return Err(Error::new(message).at(taken.span));
        }
        let options: Vec<String> = own.map(|option| option.name.clone()).collect();
        let mut local = Local { variables: [&options[..], &GIVEN.map(String::from)].concat(), functions: Vec::new() };
        let mut rule = Self { options, state: Vec::new(), lines: Vec::new() };
        for mut line in lines {
            if !line.is_definition() && line.word("state") {
                rule.state.extend(line.separated(|line| local.read_state(line))?);
            } else {
                rule.lines.push(local.read_assignment(&mut line)?);
            }
            line.finish()?;
        }
        if rule.lines.iter().all(|line| line.head.name != "theta") {
            let hint = "give `theta` a new value, as in `theta -= lr*grad(theta)`";
            return Err(Error::new("this rule never moves the point").hint(hint));
        }
        Ok(rule)
    }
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

impl Local {
    fn read_state(&mut self, line: &mut Arguments) -> Result<Assignment> {
        if !line.is_definition() {
            return Err(line.expected("a name and its first value, as in `state v = 0`"));
        }
        if let Some(name) = line.peek_word().filter(|name| self.variables.iter().any(|known| known == name)) {
            return Err(taken(name).at(line.span()));
        }
        self.read_assignment(line)
    }

    fn read_assignment(&mut self, line: &mut Arguments) -> Result<Assignment> {
        if matches!(line.tokens(), [name, bracket, ..] if name.is_name() && bracket.is("[")) {
            return line.entry_assignment(self);
        }
        if !line.is_definition() {
            return Err(line.expected("an assignment, such as `theta -= lr*grad(theta)`"));
        }
        if line.sees("t") {
            return Err(taken("t").at(line.span()));
        }
        let assignment = line.assignment(self)?;
        let names = if assignment.head.parameters.is_some() { &mut self.functions } else { &mut self.variables };
        names.push(assignment.head.name.clone());
        Ok(assignment)
    }
}

fn taken(name: &str) -> Error {
    Error::new(format!("`{name}` already has a meaning in this rule"))
}

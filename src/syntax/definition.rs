//! Reading definitions and updates: `a = 1`, `f(x, w[2]) = ...`, `s += g^2`.

use super::arguments::refuse_repeats;
use super::usage::begins_definition;
use super::{Arguments, Ast, Names, Node, Operator, WithVariables};
use crate::diagnostic::{Error, Result, Span};

/// `x`, `w[20]` or `W[3, 4]`
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub sizes: Vec<Ast>,
}

/// `a` or `f(x, w[2])`
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub parameters: Option<Vec<Parameter>>,
}

/// `a = 1`, `f(x) = x^2` or `s += g^2`
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub head: Head,
    /// For the update `s += g^2`, the whole new value `s + g^2`.
    pub value: Ast,
}

/// Stands for the assignment of one entry. No user can type it.
const SET_ENTRY: &str = "[]=";

impl Assignment {
    /// For `v[i] = x`, the entry `v[i]` and its new value.
    pub fn entry(&self) -> Option<(&Ast, &Ast)> {
        if let Some((SET_ENTRY, [entry, value])) = self.value.as_call() { Some((entry, value)) } else { None }
    }
}

impl Head {
    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().flatten().map(|parameter| parameter.name.as_str())
    }
}

impl Arguments<'_> {
    /// `name` or `name(x, w[n])`
    pub fn head(&mut self, names: &dyn Names) -> Result<Head> {
        let (span, name) = (self.span(), self.name()?);
        if !self.word("(") {
            return Ok(Head { name, span, parameters: None });
        }
        let parameters = self.separated(|arguments| Ok((arguments.span(), arguments.parameter(names)?)))?;
        self.expect(")")?;
        refuse_repeats(parameters.iter().map(|(span, parameter)| (&parameter.name, *span)))?;
        Ok(Head { name, span, parameters: Some(parameters.into_iter().map(|(_, parameter)| parameter).collect()) })
    }

    /// `x`, `w[n]` or `W[m, n]`
    pub fn parameter(&mut self, names: &dyn Names) -> Result<Parameter> {
        let (name, mut sizes) = (self.name()?, Vec::new());
        if self.word("[") {
            sizes = self.expressions(names)?;
            self.expect("]")?;
        }
        match sizes.get(2) {
            Some(third) => Err(Error::new("a vector has one size and a matrix two").at(third.span)),
            None => Ok(Parameter { name, sizes }),
        }
    }

    /// Whether `name =`, `name +=` or `name(names) =` comes next, whatever the name otherwise means.
    pub fn is_definition(&self) -> bool {
        begins_definition(self.tokens())
    }

    /// A definition or update. The parameters are variables in its value.
    pub fn assignment(&mut self, names: &dyn Names) -> Result<Assignment> {
        let head = self.head(names)?;
        let variables: Vec<String> = head.parameter_names().map(String::from).collect();
        let value = self.new_value(Ast::name(&head.name, head.span), &WithVariables(names, &variables))?;
        Ok(Assignment { head, value })
    }

    /// `v[i] = x` or `H[i, j] += x`
    pub fn entry_assignment(&mut self, names: &dyn Names) -> Result<Assignment> {
        let (span, Parameter { name, sizes: indexes }) = (self.span(), self.parameter(names)?);
        let entry = Ast::new(Node::Index(Box::new(Ast::name(&name, span)), indexes), span.to(self.last_span()));
        let arguments = vec![entry.clone(), self.new_value(entry, names)?];
        let value = Ast::new(Node::Call { name: SET_ENTRY.into(), primes: 0, arguments }, span.to(self.last_span()));
        Ok(Assignment { head: Head { name, span, parameters: None }, value })
    }

    /// What `= x` or `+= x` makes of the `old` value.
    fn new_value(&mut self, old: Ast, names: &dyn Names) -> Result<Ast> {
        match Operator::ALL.into_iter().find(|operator| self.word(&format!("{}=", operator.symbol()))) {
            Some(operator) => Ok(updated(old, operator, self.expression(names)?)),
            None => self.expect("=").and_then(|()| self.expression(names)),
        }
    }
}

fn updated(old: Ast, operator: Operator, change: Ast) -> Ast {
    let span = old.span.to(change.span);
    let node = match operator {
        Operator::Plus | Operator::Minus => Node::Sum(vec![(Operator::Plus, old), (operator, change)]),
        _ => Node::Product(vec![(Operator::Times, old), (operator, change)]),
    };
    Ast::new(node, span)
}

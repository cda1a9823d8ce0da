//! Lowering: from an [`Ast`] to the [`Value`] that it stands for.
//!
//! A [`Scope`] does it, and each file here adds one kind of expression to it. `node` is where they all start.

mod bindings;
mod body;
mod builtins;
mod call;
mod columns;
mod derive;
mod directional;
mod examine;
mod floats;
mod fold;
mod gradient;
mod implicit;
mod index;
mod labels;
mod node;
mod point;
mod product;
mod resolve;
mod rows;
mod shapes;
mod solve;
mod unroll;
mod variables;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use builtins::builtins;
pub(super) use {builtins::is_builtin, columns::spelling, examine::Examined};

use super::arithmetic::compute::{self, computed};
use super::arithmetic::scalar;
use super::{Definition, Fitted, Formula, Function, Origin, Workspace};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Expr, Shape, Signature, Symbol, Value};
use crate::fail;
use crate::syntax::{Ast, Head, with_respelling};

/// Sees each call in a rule first, with its arguments lowered. `inv(M)*v` arrives as `solve` of `M` and `v`.
pub type Hook<'a> = &'a dyn Fn(&str, &[Value]) -> Option<Result<Value>>;

/// From a formula and a variable to the derivative.
pub type Differentiator = dyn Fn(&Expr, &Expr) -> Result<Expr>;

pub struct Scope<'a> {
    /// The constants that were put in place of their names.
    pub constants: Vec<(String, Value)>,
    /// The fit that `fit.x` and `fit(x)` refer to.
    pub fitted: Option<Arc<Fitted>>,
    /// Whether derivatives are put in their neatest form. It takes time, and matters only if they are printed.
    pub tidies: bool,
    /// The equations that make some names functions of the others, for `diff`.
    implicit: Option<Rc<implicit::Given>>,
    /// Stands in for the differentiator, to redo a student's working.
    pub differentiator: Option<Rc<Differentiator>>,
    workspace: &'a Workspace,
    hook: Option<Hook<'a>>,
    frame: Frame,
    /// Constants that are symbols for now, also inside the functions that name them.
    freed: BTreeSet<String>,
    local_functions: FxHashMap<String, Rc<Function>>,
    lowered: FxHashMap<body::Key, Rc<body::Lowered>>,
    /// The functions whose bodies are being lowered.
    active: BTreeSet<String>,
    found_cycle: bool,
    /// The derivatives that have been worked out, since one that needs its point is lowered twice.
    differentiated: FxHashMap<derive::Key, Expr>,
    /// Set inside a stretch of arithmetic.
    operands: Option<floats::Operands>,
    /// How many nodes have been lowered.
    work: usize,
    allowed_work: usize,
}

/// What the body of one function sees and gathers.
#[derive(Default)]
struct Frame {
    locals: FxHashMap<String, Value>,
    /// The parameters of the function whose body this is.
    parameters: Signature,
    /// The variables that were freed with nothing to give them a shape.
    shapeless: BTreeSet<String>,
    /// What to say if a parameter that is used like a vector stays a symbol.
    doubt: Option<String>,
    is_sealed: bool,
    /// The datasets whose columns are names, innermost last.
    tables: Vec<columns::Table>,
    /// The names that sums, lists and derivatives have introduced, each with the number of tables around it.
    introduced: Vec<(String, usize)>,
    /// The indexes of the enclosing sums and their ends, innermost last.
    ranges: Vec<(Symbol, Expr, Expr)>,
    /// Whether this is a branch that may not be taken.
    is_guarded: bool,
    /// Whether a symbolic index was applied to entries that are written out.
    wants_numbered_terms: bool,
    /// The parameters of the functions that were named without arguments.
    implied: Signature,
    /// The order of the variables in the constants that were named.
    order: Vec<Symbol>,
    point: resolve::Point,
    derivatives: resolve::Derivatives,
    constants: body::Constants,
}

impl<'a> Scope<'a> {
    pub(super) fn new(workspace: &'a Workspace, hook: Option<Hook<'a>>) -> Self {
        Self {
            constants: Vec::new(),
            fitted: workspace.fitted.clone(),
            tidies: true,
            implicit: None,
            differentiator: None,
            workspace,
            hook,
            frame: Frame { is_sealed: hook.is_some(), ..Frame::default() },
            freed: BTreeSet::new(),
            local_functions: FxHashMap::default(),
            lowered: FxHashMap::default(),
            active: BTreeSet::new(),
            found_cycle: false,
            differentiated: FxHashMap::default(),
            operands: None,
            work: 0,
            allowed_work: node::MAX_WORK,
        }
    }

    /// Gives a name a value, here but not inside the functions that are called.
    pub fn bind(&mut self, name: &str, value: impl Into<Value>) {
        self.frame.shapeless.remove(name);
        self.frame.locals.insert(name.into(), value.into());
    }

    /// Makes each parameter a symbol that shadows any constant.
    pub fn bind_signature(&mut self, signature: &Signature) {
        signature.parameters.iter().for_each(|parameter| self.bind(parameter.name.name(), parameter.variable()));
    }

    /// Defines a function that sees the local names.
    pub fn bind_function(&mut self, head: Head, body: Ast) {
        self.local_functions.insert(head.name.clone(), Rc::new(Function::new(head, body)));
    }

    /// Makes a name a symbol, here and inside the functions that name a constant of that name.
    pub fn free(&mut self, name: &str) {
        if matches!(self.definition(name), Some(Definition::Matrix(_))) && !self.frame.locals.contains_key(name) {
            return;
        }
        let is_shapeless = self.is_shapeless(name);
        self.free_as(name, self.variable(name));
        self.frame.shapeless.extend(is_shapeless.then(|| name.into()));
    }

    fn free_as(&mut self, name: &str, variable: Value) {
        if !self.frame.locals.contains_key(name) && self.constant(name).is_some() {
            self.freed.insert(name.into());
        }
        self.bind(name, variable);
    }

    /// The name as a symbol, of the shape that it has now.
    fn variable(&self, name: &str) -> Value {
        let known = self.frame.locals.get(name).or_else(|| self.constant(name));
        Value::variable(Symbol::new(name), known.map_or(Shape::Scalar, Value::shape))
    }

    /// Runs `lower`, then undoes what it bound or freed of these names.
    fn shadowing<T>(&mut self, names: &[&str], lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (freed, shapeless) = (self.freed.clone(), self.frame.shapeless.clone());
        let before: Vec<_> = names.iter().map(|&name| self.frame.locals.get(name).cloned()).collect();
        let (outer, tables) = (self.frame.introduced.len(), self.frame.tables.len());
        self.frame.introduced.extend(names.iter().map(|&name| (name.into(), tables)));
        let result = lower(self);
        self.frame.introduced.truncate(outer);
        self.freed = freed;
        for (&name, value) in names.iter().zip(before) {
            match value {
                Some(value) => self.bind(name, value),
                None => drop(self.frame.locals.remove(name)),
            }
        }
        self.frame.shapeless = shapeless;
        result
    }

    fn definition(&self, name: &str) -> Option<&'a Definition> {
        self.workspace.get(name).filter(|_| !self.frame.is_sealed)
    }

    fn constant(&self, name: &str) -> Option<&'a Value> {
        if let Some(Definition::Constant(value)) = self.definition(name) { Some(value) } else { None }
    }

    /// Has the statement's result carry a note.
    pub fn remark(&self, remark: impl Into<String>) {
        self.workspace.remarks.add(remark);
    }

    fn remark_on_conditions(&self, conditions: &[Expr]) {
        if !conditions.is_empty() {
            self.remark(format!("provided {}", crate::calculus::domain::in_words(conditions)));
        }
    }

    /// What to keep with a value that this scope has computed.
    pub fn into_origin(self) -> Origin {
        Origin {
            order: self.known_order().collect(),
            ingredients: self.constants.into_iter().map(|(name, _)| name).collect(),
        }
    }

    fn read<T>(&mut self, ast: &Ast, read: impl Fn(&Value) -> Result<T>) -> Result<T> {
        read(&self.value(ast)?).at(ast.span)
    }

    /// The value with its constant sums worked out. It is an error if it lies outside a domain.
    pub fn computed(&mut self, ast: &Ast) -> Result<Value> {
        self.read(ast, computed)
    }

    pub fn scalar(&mut self, ast: &Ast) -> Result<Expr> {
        scalar(&self.value(ast)?).at(ast.span)
    }

    pub fn number(&mut self, ast: &Ast) -> Result<f64> {
        self.read(ast, |value| compute::number(&scalar(value)?))
    }

    /// A flat point: a number, a vector, or a list of both.
    pub fn numbers(&mut self, ast: &Ast) -> Result<Vec<f64>> {
        self.read(ast, |value| match value.shape() {
            shape @ Shape::Matrix(..) => fail!("expected a list of numbers, not {shape}"),
            _ => compute::numbers(value),
        })
    }

    /// A matrix goes by rows.
    pub fn shaped_numbers(&mut self, ast: &Ast) -> Result<(Shape, Vec<f64>)> {
        self.read(ast, |value| Ok((value.shape(), compute::numbers(value)?)))
    }

    /// A whole number that is not negative.
    pub fn count(&mut self, ast: &Ast) -> Result<usize> {
        compute::count(&self.value(ast)?).at(ast.span)
    }

    /// Whether a condition holds; for vectors, in every entry.
    pub fn holds(&mut self, ast: &Ast) -> Result<bool> {
        Ok(self.read(ast, compute::numbers)?.iter().all(|&truth| truth != 0.0))
    }

    /// A function by its name, or an expression as a function of its variables.
    pub fn function(&mut self, ast: &Ast) -> Result<Formula> {
        let (value, signature) = self.mapping(ast)?;
        if let Some(name) = ast.as_name().filter(|&name| name != "x" && self.is_undefined(name)) {
            let error = Error::new(format!("`{name}` is not defined")).hint(format!("define it as `{name}(x) = ...`"));
            return Err(with_respelling(error, name, self.workspace).at(ast.span));
        }
        Ok(Formula { name: ast.to_string(), body: scalar(&value).at(ast.span)?, signature })
    }
}

//! The lines of a rule to its plan. Each assignment and each call of the objective becomes a stage.

use std::cell::RefCell;

use super::Rule;
use crate::diagnostic::{Error, Locate, Result, Span};
use crate::expr::{Entries, Expr, Function, Shape, Symbol, Value};
use crate::fail;
use crate::optimize::rule::{Pass, Plan, Slot, Source, Stage, Work, Written};
use crate::syntax::{Assignment, Ast, Node};
use crate::workspace::{Scope, Workspace};

/// Past this many variables a rule is faster as a loop over them than written out for each.
const MOST_WRITTEN_OUT: usize = 8;

impl Source for Rule {
    fn plan(&self, dimension: usize) -> Result<Plan> {
        // Short vectors are lowered entry by entry, so a loop needs a longer one to stand in.
        let stands_in = (MOST_WRITTEN_OUT + 1..=Value::SHORT).contains(&dimension) && self.is_elementwise();
        // The spans are those of the rule's own text, which is not the statement being run.
        let plan = self
            .lower(if stands_in { Value::SHORT + 1 } else { dimension })
            .map_err(|error| Error { span: None, ..error })?;
        if stands_in { resized(plan, dimension) } else { Ok(plan) }
    }

    fn probe(&self, dimension: usize, expression: &Ast) -> Result<Pass> {
        let slots = self.lower(dimension)?.slots;
        let mut needed: Vec<&str> = expression.names().collect();
        let mut lines = Vec::new();
        for line in self.lines.iter().rev().filter(|line| slots.iter().all(|slot| slot.name.name() != line.head.name)) {
            if needed.contains(&line.head.name.as_str()) {
                needed.extend(line.value.names());
                lines.insert(0, line);
            }
        }
        let result = |scope: &mut Scope, known: &[String]| Ok(vec![lowered(scope, expression, known)?]);
        Ok(self.pass(dimension, &slots, lines, result)?.0)
    }
}

impl Rule {
    /// Finds what is wrong whatever the number of variables.
    pub(super) fn check(&self) -> Result<()> {
        let first = self.lower(2).map(drop);
        if first.is_err() && [1, 3, 4].iter().any(|&dimension| self.lower(dimension).is_ok()) { Ok(()) } else { first }
    }

    fn is_elementwise(&self) -> bool {
        let is_local = |name: &str| self.lines.iter().any(|line| line.head.name == name);
        self.state.iter().chain(&self.lines).flat_map(|line| line.value.walk()).all(|ast| match &ast.node {
            Node::Call { name, arguments, .. } => {
                let table = Function::named(name).is_some_and(|function| function.arity() == arguments.len());
                table || ["grad", "value", "sqrt", "cbrt"].contains(&name.as_str()) || is_local(name)
            }
            Node::Index(..)
            | Node::Norm(_)
            | Node::Prime(_)
            | Node::List(_)
            | Node::Tuple(_)
            | Node::Comprehension { .. } => false,
            _ => true,
        })
    }

    /// A state that starts as one number has one for each coordinate if any line gives it that many.
    fn lower(&self, dimension: usize) -> Result<Plan> {
        let point = Slot { name: Symbol::new("theta"), shape: Shape::Vector(dimension) };
        let names: Vec<&str> =
            ["theta"].into_iter().chain(self.state.iter().map(|state| state.head.name.as_str())).collect();
        let results = |scope: &mut Scope, _: &[String]| {
            names.iter().map(|&name| scope.value(&Ast::name(name, Span::default()))).collect()
        };
        let (mut start, _) = self.pass(dimension, &[point], &self.state, results)?;
        let has_entries = |name: &str| self.lines.iter().any(|line| line.head.name == name && line.entry().is_some());
        let slot = |(&name, first): (&&str, &Value)| Slot {
            name: Symbol::new(name),
            shape: if first.shape() == Shape::Scalar && has_entries(name) { point.shape } else { first.shape() },
        };
        let mut slots: Vec<Slot> = names.iter().zip(&start.results).map(slot).collect();
        loop {
            let (mut step, lines) = self.pass(dimension, &slots, &self.lines, results)?;
            let mut widened = false;
            for (slot, next) in slots.iter_mut().zip(&step.results).filter(|(slot, next)| slot.shape != next.shape()) {
                match (slot.shape, next.shape()) {
                    (Shape::Scalar, shape) => (slot.shape, widened) = (shape, true),
                    (_, Shape::Scalar) => {}
                    (before, after) => fail!("`{}` is {before} before a step, but {after} after it", slot.name),
                }
            }
            if !widened {
                for pass in [&mut start, &mut step] {
                    pass.results =
                        slots.iter().zip(&pass.results).map(|(slot, value)| spread(value, slot.shape)).collect();
                }
                return Ok(Plan { slots, start, step, lines });
            }
        }
    }

    fn pass<'a>(
        &self,
        dimension: usize,
        slots: &[Slot],
        lines: impl IntoIterator<Item = &'a Assignment>,
        results: impl FnOnce(&mut Scope, &[String]) -> Result<Vec<Value>>,
    ) -> Result<(Pass, Vec<Written>)> {
        let stages = Stages { dimension, all: RefCell::default() };
        let hook = |name: &str, operands: &[Value]| stages.call(name, operands);
        let workspace = Workspace::default();
        let mut scope = workspace.sealed(&hook);
        let scalars = self.options.iter().map(|name| Symbol::new(name)).chain([Plan::time()]);
        let mut known = Vec::new();
        for Slot { name, shape } in scalars.map(|name| Slot { name, shape: Shape::Scalar }).chain(slots.iter().copied())
        {
            scope.bind(name.name(), Value::variable(name, shape));
            known.push(name.to_string());
        }
        let mut written = Vec::new();
        for line in lines {
            let (first, mut parts) = (stages.all.borrow().len(), Vec::new());
            if line.head.parameters.is_some() {
                scope.bind_function(line.head.clone(), line.value.clone());
            } else {
                let value = match line.entry() {
                    Some((entry, new)) => with_entry(&mut scope, entry, new, &known, &stages)?,
                    None => lowered(&mut scope, &line.value, &known)?,
                };
                let is_part = |ast: &&Ast| match &ast.node {
                    Node::Name(name) => known.contains(name),
                    Node::Call { name, .. } => {
                        ["grad", "hess", "value", "project", "prox"].contains(&name.as_str()) || known.contains(name)
                    }
                    _ => false,
                };
                parts.extend(
                    line.value.walk().filter(is_part).filter_map(|ast| Some((ast.span, scope.value(ast).ok()?))),
                );
                scope.bind(&line.head.name, stages.add(&line.head.name, value.shape(), Work::Formula(value)));
            }
            known.push(line.head.name.clone());
            written.push(Written { assignment: line.clone(), stages: first..stages.all.borrow().len(), parts });
        }
        let results = results(&mut scope, &known)?;
        Ok((Pass { stages: stages.all.take(), results }, written))
    }
}

/// The value of a line, which may use only the `known` names.
fn lowered(scope: &mut Scope, ast: &Ast, known: &[String]) -> Result<Value> {
    let value = scope.value(ast)?;
    let is_stage = |symbol: &Symbol| symbol.name().contains('\'');
    let Some(stray) = value
        .free_symbols()
        .into_iter()
        .find(|symbol| !is_stage(symbol) && !known.iter().any(|name| name == symbol.name()))
    else {
        return Ok(value);
    };
    let place = ast.walk().find(|part| part.as_name() == Some(stray.name())).unwrap_or(ast);
    let error = Error::new(format!("`{stray}` has no value in this rule"))
        .hint(format!("a rule sees only its own names: make it an option, or declare it with `state {stray} = 0`"));
    Err(error.suggest(stray.name(), known.iter().map(String::as_str))).at(place.span)
}

/// A vector or matrix with a `new` value in one `entry`. That value is a stage of its own.
fn with_entry(scope: &mut Scope, entry: &Ast, new: &Ast, known: &[String], stages: &Stages) -> Result<Value> {
    let parts: Vec<Value> =
        entry.children().into_iter().map(|part| lowered(scope, part, known)).collect::<Result<_>>()?;
    let (old, value) = (lowered(scope, entry, known)?, lowered(scope, new, known)?);
    let (Some(old), Shape::Scalar, [whole, places @ ..]) = (old.as_scalar(), value.shape(), &parts[..]) else {
        return Err(Error::new("an entry has one index for each dimension, and takes one number").at(entry.span));
    };
    let value = stages.add("entry", Shape::Scalar, Work::Formula(value)).at(0);
    let places: Vec<Expr> = places.iter().map(|place| place.at(0)).collect();
    let is_inside = places.iter().zip(whole.shape().dimensions()).map(|(place, length)| {
        let nearest = place.apply(Function::Floor).with(Function::Max, 1).with(Function::Min, length);
        place.with(Function::Equal, nearest)
    });
    let is_inside = Expr::all(is_inside);
    let indexes = Value::fresh_indexes(whole.shape(), |symbol| known.iter().any(|name| name == symbol.name()));
    let at: Vec<Expr> = indexes.iter().copied().map(Expr::symbol).collect();
    let is_chosen = Expr::all(at.iter().zip(&places).map(|(index, place)| index.with(Function::Equal, place)));
    // Outside the range the old entry has no value, so the step is refused and not skipped.
    let body = is_inside.choose(is_chosen.choose(value, whole.entry(&at)), old);
    Value::formula(whole.shape(), indexes, body).map(|entry| Ok(entry.clone()))
}

struct Stages {
    dimension: usize,
    all: RefCell<Vec<Stage>>,
}

impl Stages {
    fn add(&self, name: &str, shape: Shape, work: Work) -> Value {
        let mut all = self.all.borrow_mut();
        let name = Symbol::new(&format!("{name}'{}", all.len()));
        all.push(Stage { name, shape, work });
        Value::variable(name, shape)
    }

    /// The stage for a call of the objective or a solve. The same call again is the same stage.
    fn call(&self, name: &str, operands: &[Value]) -> Option<Result<Value>> {
        let (n, point) = (self.dimension, Shape::Vector(self.dimension));
        let (shape, work) = match (name, operands) {
            ("value" | "grad" | "hess" | "project", _) if operands.len() != 1 || operands[0].shape() != point => {
                return Some(Err(Error::new(format!("in a rule, `{name}` takes a point, as in `{name}(theta)`"))));
            }
            ("project", [x]) => (point, Work::Projection(x.clone())),
            ("prox", [x, rate]) if (x.shape(), rate.shape()) == (point, Shape::Scalar) => {
                (point, Work::Proximal(rate.clone(), x.clone()))
            }
            ("prox", _) => {
                return Some(Err(Error::new("in a rule, `prox` takes a point and a rate, as in `prox(theta, lr)`")));
            }
            ("value", [x]) => (Shape::Scalar, Work::Objective(x.clone())),
            ("grad", [x]) => (point, Work::Gradient(x.clone())),
            ("hess", [x]) => (Shape::Matrix(n, n), Work::Hessian(x.clone())),
            ("solve", [matrix, vector])
                if let Shape::Vector(n) = vector.shape()
                    && matrix.shape() == Shape::Matrix(n, n) =>
            {
                (vector.shape(), Work::Solve(matrix.clone(), vector.clone()))
            }
            _ => return None,
        };
        let same = |(a, b): (&Value, &Value)| a.formulas() == b.formulas() && a.free_symbols() == b.free_symbols();
        let is_earlier = |stage: &&Stage| {
            std::mem::discriminant(&stage.work) == std::mem::discriminant(&work)
                && stage.work.operands().into_iter().zip(work.operands()).all(same)
        };
        let earlier = self.all.borrow().iter().find(is_earlier).map(|stage| Value::variable(stage.name, shape));
        Some(Ok(earlier.unwrap_or_else(|| self.add(name, shape, work))))
    }
}

/// A scalar in every entry of `shape`.
fn spread(value: &Value, shape: Shape) -> Value {
    let indexes = ["i", "j"].map(Symbol::new)[..shape.dimensions().len()].to_vec();
    value.as_scalar().map_or_else(|| value.clone(), |scalar: &Expr| Value::formula(shape, indexes, scalar.clone()))
}

/// An element-by-element plan, for another number of variables.
fn resized(mut plan: Plan, dimension: usize) -> Result<Plan> {
    let shape = |shape: Shape| if shape == Shape::Scalar { shape } else { Shape::Vector(dimension) };
    let value = |value: &Value| match value.entries() {
        Entries::Formula { indexes, body } => Value::formula(shape(value.shape()), indexes.clone(), body.clone()),
        Entries::Array(array) => Value::variable(array.name(), shape(value.shape())),
        Entries::Listed(_) => value.clone(),
    };
    for pass in [&mut plan.start, &mut plan.step] {
        *pass = pass.map(|operand| Ok(value(operand)))?;
        pass.stages.iter_mut().for_each(|stage| stage.shape = shape(stage.shape));
    }
    plan.slots.iter_mut().for_each(|slot| slot.shape = shape(slot.shape));
    plan.lines.iter_mut().flat_map(|line| &mut line.parts).for_each(|(_, part)| *part = value(part));
    Ok(plan)
}

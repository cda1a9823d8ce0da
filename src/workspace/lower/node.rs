//! The value of each kind of node, and of each kind of name.

use itertools::Itertools;

use super::Scope;
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Error, Locate, Result, interrupt};
use crate::expr::{Expr, Shape, Symbol, Value, read};
use crate::syntax::{Ast, Node};
use crate::workspace::Definition;
use crate::workspace::arithmetic::{linear, vector};
use crate::{fail, past_limit};

/// The most nodes that one statement may lower, counting each repeat in a list or a sum that is written out.
pub const MAX_WORK: usize = 5_000_000;

impl Scope<'_> {
    pub fn value(&mut self, ast: &Ast) -> Result<Value> {
        self.work += 1;
        if self.work > self.allowed_work {
            past_limit!("written out, this statement is past the limit of {MAX_WORK} parts");
        }
        interrupt::check()?;
        deeper(|| self.rounded_once(ast, |scope| scope.node(ast))).at(ast.span)
    }

    pub(super) fn values<'t>(&mut self, asts: impl IntoIterator<Item = &'t Ast>) -> Result<Vec<Value>> {
        asts.into_iter().map(|ast| self.value(ast)).collect()
    }

    fn node(&mut self, ast: &Ast) -> Result<Value> {
        match &ast.node {
            Node::Name(name) => self.name(name),
            Node::Column(name) => self.quoted_column(name),
            Node::Field(owner, field) => self.field(owner, field),
            Node::Text(_) => Err(Error::new("text is not a value")
                .hint("`print` shows text, a file may have columns of it, `d[group = \"A\"]` chooses rows by it, and backquotes name a column")),
            Node::Record(_) => Err(Error::new("a table is not a value").hint("name it with `data d = {...}`")),
            Node::Sum(_) => self.sum(ast),
            Node::Abs(inner) => self.bars(ast, inner),
            Node::Product(factors) => self.product(&ast.node, factors),
            Node::Power(base, exponent) => self.power(&ast.node, base, exponent),
            Node::Call { name, primes, arguments } => self.call(ast, name, *primes, arguments),
            Node::Prime(inner) => self.prime(inner),
            Node::Index(base, indexes) => self.index(base, indexes),
            Node::Norm(inner) => {
                let value = self.value(inner)?;
                self.require_shape("norm", inner, &value)?;
                linear::norm(&value).map(Value::from)
            }
            Node::Compare(_, rest) => {
                let (sides, values) = (ast.children(), self.values(ast.children())?);
                for (i, (relation, _)) in rest.iter().enumerate() {
                    self.require_order(*relation, [i, i + 1].map(|side| (sides[side], &values[side])))?;
                }
                elementwise(&ast.node, &values)
            }
            Node::List(items) => self.list(items, vector::stacked),
            Node::Tuple(items) => self.list(items, vector::joined),
            Node::Range(first, last) => self.range(first, last),
            Node::Comprehension { body, index, over } => self.comprehension(body, index, over),
            Node::At(body, point) => self.at(body, point),
            Node::AtNames(body, values) => self.at_names(body, values),
            Node::Logic(..) => elementwise(&ast.node, &self.guarded(|scope| scope.values(ast.children()))?),
            node => elementwise(node, &self.values(ast.children())?),
        }
    }

    /// Beside a square matrix, an undefined `I` is the identity.
    fn sum(&mut self, ast: &Ast) -> Result<Value> {
        let terms = self.values(ast.children())?;
        ast.children().into_iter().try_for_each(|term| self.refuse_concentration(term))?;
        let order = terms.iter().find_map(|term| match term.shape() {
            Shape::Matrix(rows, columns) if rows == columns => Some(rows),
            _ => None,
        });
        let has_identity = |term: &Value| term.as_scalar().is_some_and(|term| term.depends_on(Symbol::new("I")));
        match order.filter(|_| self.is_undefined("I") && terms.iter().any(has_identity)) {
            None => elementwise(&ast.node, &terms),
            Some(order) => self.shadowing(&["I"], |scope| {
                scope.bind("I", vector::identity(order)?);
                scope.value(ast)
            }),
        }
    }

    /// Chemists write `[S]` for a concentration, which would be a vector of one.
    pub(super) fn refuse_concentration(&self, operand: &Ast) -> Result<()> {
        let operand = if let Node::Power(base, _) = &operand.node { base } else { operand };
        let Node::List(items) = &operand.node else { return Ok(()) };
        let is_vector = |name: &str| {
            self.frame.locals.get(name).or(self.constant(name)).is_some_and(|value| value.shape() != Shape::Scalar)
        };
        match &items[..] {
            [only]
                if let Some(name) =
                    only.as_name().filter(|name| name.starts_with(char::is_uppercase) && !is_vector(name)) =>
            {
                Err(concentration(name).at(operand.span))
            }
            _ => Ok(()),
        }
    }

    fn bars(&mut self, ast: &Ast, inner: &Ast) -> Result<Value> {
        let value = self.value(inner)?;
        if value.count() > 1 {
            let whole = if let Shape::Matrix(..) = value.shape() {
                format!("determinant is `det({inner})`")
            } else {
                format!("length is `||{inner}||`")
            };
            self.remark(format!("bars work entry by entry, as `abs` does; the {whole}"));
        }
        elementwise(&ast.node, &[value])
    }

    /// Lowers what may never be evaluated, so that it is no error for it to lie outside a domain or a range.
    pub(super) fn guarded<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let was_guarded = std::mem::replace(&mut self.frame.is_guarded, true);
        let result = lower(self);
        self.frame.is_guarded = was_guarded;
        result
    }

    /// Whether the name has no meaning but as a free symbol.
    pub(super) fn is_undefined(&self, name: &str) -> bool {
        let is_given = self.frame.locals.contains_key(name) || self.definition(name).is_some();
        !(is_given
            || name == "here"
            || read::constant(name).is_some()
            || self.is_callable(name)
            || self.has_column(name))
    }

    pub(super) fn note_constant(&mut self, name: &str, value: &Value) {
        if self.constants.iter().rev().all(|(noted, _)| noted != name) {
            self.constants.push((name.into(), value.clone()));
        }
    }

    pub(super) fn name(&mut self, name: &str) -> Result<Value> {
        if let Some(value) = self.column(name).or_else(|| self.frame.locals.get(name).cloned()) {
            return Ok(value);
        }
        match self.definition(name) {
            Some(Definition::Constant(_)) if self.freed.contains(name) => Ok(self.variable(name)),
            Some(Definition::Constant(value)) => {
                self.note_constant(name, value);
                self.frame.constants.insert((Symbol::new(name), None));
                self.frame
                    .order
                    .extend(self.workspace.stored(name).into_iter().flat_map(|stored| &stored.origin.order));
                Ok(value.named(Symbol::new(name)))
            }
            Some(Definition::Matrix(formula)) => self.with_entries(name, formula),
            Some(Definition::Data(_)) => Err(Error::new(format!("`{name}` is a dataset, not a value")).hint(format!(
                "use its columns in `sum({name}, ...)` or `mean({name}, ...)`, or take one as `{name}.x`"
            ))),
            None if name == Ast::WHOLE => fail!("`:` takes a whole row or column of a matrix, as in `A[:, 1]`"),
            None if name == "here" && !self.frame.is_sealed => self.workspace.runs.here(),
            None if read::is_elementary(name) => fail!("`{name}` needs an argument, as in `{name}(x)`"),
            _ if self.is_callable(name) => self.in_own_parameters(name),
            None if let Some(entry) = self.subscripted_parameter(name) => Ok(entry.into()),
            _ => {
                self.remark_on_false_partial(name);
                Ok(read::constant(name).unwrap_or_else(|| Expr::named(name)).into())
            }
        }
    }

    /// The `x_1` in `f(x[2]) = x_1^2`.
    fn subscripted_parameter(&self, name: &str) -> Option<Expr> {
        let (base, position) = name.rsplit_once('_')?;
        let vector = self.frame.locals.get(base).filter(|value| matches!(value.shape(), Shape::Vector(_)))?;
        position.parse().ok().filter(|k| (1..=vector.count()).contains(k)).map(|k: usize| vector.at(k - 1))
    }

    /// Books write `f_xy` for a partial derivative, but here it is only a name.
    fn remark_on_false_partial(&self, name: &str) {
        let Some((function, subscript)) = name.split_once('_').filter(|(_, subscript)| !subscript.is_empty()) else {
            return;
        };
        let Some(Definition::Function(defined)) = self.definition(function) else { return };
        if subscript.chars().all(|letter| defined.head.parameter_names().any(|name| name.chars().eq([letter]))) {
            let variables = subscript.chars().join(", ");
            self.remark(format!("`{name}` is a free symbol; the derivative is `diff({function}, {variables})`"));
        }
    }

    fn field(&mut self, owner: &str, field: &str) -> Result<Value> {
        match (self.definition(owner), owner) {
            _ if self.frame.is_sealed => fail!("a rule sees only its own names, so not `{owner}.{field}`"),
            (Some(Definition::Data(dataset)), _) => self.whole_column(owner, dataset, field),
            (None, "here") => self.workspace.runs.variable(field),
            (_, "run") => self.workspace.runs.member(field),
            (_, "fit") => self.fitted.as_ref().ok_or_else(|| Error::new("nothing has been fitted yet"))?.member(field),
            (_, "compare" | "sweep" | "analysis" | "analyze") => self.workspace.experiments.member(owner, field),
            _ if self.is_callable(owner) => {
                Err(Error::new(format!("`{owner}` is a function, so there is no `{owner}.{field}`"))
                    .hint(format!("write `diff({owner}, x)`, `{owner} at x = 1` or `simplify({owner})`")))
            }
            _ => Err(Error::new(format!("`{owner}` has no parts, so there is no `{owner}.{field}`"))
                .hint("write `*` for a product, or `dot(u, v)`")),
        }
    }

    fn list(&mut self, items: &[Ast], assemble: fn(&[Value]) -> Result<Value>) -> Result<Value> {
        let values = self.values(items)?;
        if items.iter().any(|item| item.as_range().is_some()) { vector::joined(&values) } else { assemble(&values) }
    }
}

pub(super) fn concentration(name: &str) -> Error {
    let hint = format!("write a concentration without them, as in `k*{name}`");
    Error::new(format!("the brackets of `[{name}]` make a vector or an index")).hint(hint)
}

/// The operation of a node on scalars, or on each entry of vectors and matrices.
pub(super) fn elementwise(node: &Node, operands: &[Value]) -> Result<Value> {
    match operands.iter().map(|operand| operand.as_scalar().cloned()).collect::<Option<Vec<_>>>() {
        Some(scalars) => read::operation(node, &scalars).map(Value::from),
        None => Value::zip(&operands.iter().collect::<Vec<_>>(), |entries| read::operation(node, entries)),
    }
}

//! Matrix notation on what may not be a matrix, which is refused before it is misread as arithmetic on numbers.

use super::Scope;
use crate::calculus::matrix;
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::expr::{Expr, Shape, Value};
use crate::syntax::{Ast, Node, Relation, greek_letter};
use crate::workspace::matrices::instance::Instance;

/// The functions that would pass a number through, and so hide that a symbol was meant as a vector or a matrix.
pub(super) const OF_ARRAYS: &[&str] =
    &["transpose", "trace", "det", "inv", "norm", "dot", "diag", "eigenvalues", "softmax", "logsumexp", "min", "max"];

pub(super) fn is_square(value: &Value) -> bool {
    matches!(value.shape(), Shape::Matrix(rows, columns) if rows == columns && rows > 1)
}

pub(super) fn declaration_hint(name: &str) -> String {
    if name.starts_with(char::is_uppercase) {
        format!("declare it, as in `matrix {name}[m, n]`, or give it entries, as in `{name} = [[a, b], [c, d]]`")
    } else {
        format!(
            "declare it, as in `vector {name}[n]` or `f({name}[2]) = ...`, or give it entries, as in `{name} = [{name}1, {name}2]`"
        )
    }
}

impl Scope<'_> {
    /// Whether nothing says what shape this name has: it is undefined, or only named as a variable to differentiate by.
    pub(super) fn is_shapeless(&self, name: &str) -> bool {
        self.is_undefined(name) || self.frame.shapeless.contains(name) && self.frame.locals.contains_key(name)
    }

    /// That of a parameter that was declared as a vector or matrix, once its sizes have values.
    pub(super) fn declared_shape(&self, name: &str, declared: &Expr) -> Result<Shape> {
        let (size, mut instance) = (matrix::Size::of(declared), Instance::default());
        let symbols = [&size.rows, &size.columns].into_iter().flat_map(Expr::free_symbols);
        instance.scalars =
            symbols.filter_map(|&symbol| Some((symbol, self.constant(symbol.name())?.clone()))).collect();
        instance.shape(&size).map_err(|error| {
            Error { message: format!("`{name}` is {size}, and {}", error.message), ..error }
                .of_kind(ErrorKind::UnknownSize)
        })
    }

    /// A formula in matrix notation, once all its vectors and matrices have been given entries.
    pub(super) fn with_entries(&mut self, name: &str, formula: &Expr) -> Result<Value> {
        let mut instance = Instance::default();
        for named in matrix::names_in([formula]) {
            let Some(own) = matrix::name_of(&named) else { continue };
            let value = self.frame.locals.get(own.name()).or(self.constant(own.name())).cloned();
            match value {
                Some(value) if named.as_symbol().is_none() => instance.give(&named, value)?,
                Some(value) if instance.scalars.get(own).is_none() => instance.scalars.insert(own, value),
                None if named.as_symbol().is_none() => {
                    let error = Error::new(format!("`{name}` is in matrix notation, and this needs numbers"));
                    return Err(error.hint(format!("give `{own}` entries first")).of_kind(ErrorKind::UnknownSize));
                }
                _ => {}
            }
        }
        instance.value(formula).map_err(|error| {
            if error.kind == ErrorKind::Mistake { error.of_kind(ErrorKind::UnknownSize) } else { error }
        })
    }

    /// A name that `ast` does arithmetic on, and whose shape is not known.
    pub(super) fn shapeless_in<'t>(&self, ast: &'t Ast) -> Option<&'t str> {
        self.operands(ast).into_iter().find(|name| self.is_shapeless(name) && !self.is_column_in_any_case(name))
    }

    /// The names that `ast` does arithmetic on, so that it would be a vector if one of them were.
    fn operands<'t>(&self, ast: &'t Ast) -> Vec<&'t str> {
        let (mut pending, mut names) = (vec![ast], Vec::new());
        while let Some(ast) = pending.pop() {
            match &ast.node {
                Node::Name(name) => names.push(name.as_str()),
                Node::Sum(_) | Node::Product(_) | Node::Negate(_) | Node::Abs(_) => {
                    pending.extend(ast.children().into_iter().rev())
                }
                Node::Power(base, _) | Node::EachPower(base, _) => pending.push(base),
                Node::Call { name, arguments, .. } if self.is_callable(name) => pending.extend(arguments),
                _ => {}
            }
        }
        names
    }

    /// Fails if `function` is taken of `operand` as of a vector or matrix, and it holds a name that may be one. A
    /// parameter is let through, since a call may give it a vector.
    pub(super) fn require_shape(&mut self, function: &str, operand: &Ast, value: &Value) -> Result<()> {
        let suspect = if value.shape() == Shape::Scalar { Some(operand) } else { self.multiplied_by_matrix(operand) };
        let Some(suspect) = suspect else { return Ok(()) };
        if let Some(name) = self.shapeless_in(suspect) {
            let problem = format!("`{function}` is for vectors and matrices, and the size of `{name}` is not known");
            return Err(Error::new(problem)
                .hint(declaration_hint(name))
                .at(operand.span)
                .of_kind(ErrorKind::UnknownSize));
        }
        let is_scalar_parameter =
            |name: &&str| self.frame.parameters.parameters.iter().any(|p| p.name.name() == *name && p.is_scalar());
        let doubt = self.operands(suspect).into_iter().find(is_scalar_parameter).map(|name| {
            format!(
                "`{function}` takes the parameter `{name}` as a number; \
                 for a vector, give its length, as in `f({name}[2]) = ...`"
            )
        });
        self.frame.doubt = self.frame.doubt.take().or(doubt);
        Ok(())
    }

    /// The `x` of `A*x`, where `A` is a matrix. Books put a number before its matrix, or give it a Greek letter.
    fn multiplied_by_matrix<'t>(&self, ast: &'t Ast) -> Option<&'t Ast> {
        let Node::Product(factors) = &ast.node else { return None };
        let [.., (_, matrix), (operator, last)] = &factors[..] else { return None };
        let is_matrix = matches!(self.constant(matrix.as_name()?)?.shape(), Shape::Matrix(..));
        (is_matrix && operator.symbol() == "*" && greek_letter(last.as_name()?).is_none()).then_some(last)
    }

    /// Fails if a square matrix is ordered, which may mean its entries or its definiteness.
    pub fn require_order(&self, relation: Relation, sides: [(&Ast, &Value); 2]) -> Result<()> {
        let [smaller, larger] = match relation {
            Relation::Less | Relation::LessEqual => sides,
            Relation::Greater | Relation::GreaterEqual => [sides[1], sides[0]],
            _ => return Ok(()),
        };
        if !is_square(smaller.1) && !is_square(larger.1) {
            return Ok(());
        }
        let is_strict = matches!(relation, Relation::Less | Relation::Greater);
        let (sign, definite) = if is_strict { (">", "≻") } else { (">=", "⪰") };
        let matrix = match (smaller.0.to_string().as_str(), larger.0.to_string()) {
            ("0", larger) => larger,
            (smaller, larger) if larger == "0" => format!("-({smaller})"),
            (smaller, larger) => format!("{larger} - ({smaller})"),
        };
        let hint = format!(
            "for `{matrix} {definite} 0`, write that after `check`, or `min(eigenvalues({matrix})) {sign} 0`; \
             for every entry, write `min({matrix}) {sign} 0`"
        );
        let error = Error::new(format!("for a matrix, `{}` can be read two ways", relation.symbol()));
        Err(error.hint(hint).at(smaller.0.span.to(larger.0.span)))
    }
}

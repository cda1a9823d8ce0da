//! Matrix notation on what may not be a matrix, which is refused before it is misread as arithmetic on numbers.

use super::Scope;
use crate::diagnostic::{Error, Result};
use crate::expr::{Shape, Value};
use crate::syntax::{Ast, Node, Relation, greek_letter};

/// The functions that would pass a number through, and so hide that a symbol was meant as a vector or a matrix.
pub(super) const OF_ARRAYS: &[&str] =
    &["transpose", "trace", "det", "inv", "norm", "dot", "diag", "eigenvalues", "min", "max"];

pub(super) fn is_square(value: &Value) -> bool {
    matches!(value.shape(), Shape::Matrix(rows, columns) if rows == columns && rows > 1)
}

pub(super) fn declaration_hint(name: &str) -> String {
    if name.starts_with(char::is_uppercase) {
        format!("give it entries, as in `{name} = [[a, b], [c, d]]`")
    } else {
        format!(
            "make it a vector parameter, as in `f({name}[2]) = ...`, or give it entries, as in `{name} = [{name}1, {name}2]`"
        )
    }
}

impl Scope<'_> {
    /// Whether nothing says what shape this name has: it is undefined, or only named as a variable to differentiate by.
    pub(super) fn is_shapeless(&self, name: &str) -> bool {
        self.is_undefined(name) || self.frame.shapeless.contains(name) && self.frame.locals.contains_key(name)
    }

    /// A name that `ast` does arithmetic on, and whose shape is not known.
    pub(super) fn shapeless_in<'t>(&self, ast: &'t Ast) -> Option<&'t str> {
        let mut pending = vec![ast];
        while let Some(ast) = pending.pop() {
            match &ast.node {
                Node::Name(name) if self.is_shapeless(name) && !self.is_column_in_any_case(name) => return Some(name),
                Node::Sum(_) | Node::Product(_) | Node::Negate(_) | Node::Abs(_) => {
                    pending.extend(ast.children().into_iter().rev())
                }
                Node::Power(base, _) | Node::EachPower(base, _) => pending.push(base),
                Node::Call { name, arguments, .. } if self.is_callable(name) => pending.extend(arguments),
                _ => {}
            }
        }
        None
    }

    /// Fails if `function` is taken of `operand` as of a vector or matrix, and it holds a name that may be one.
    pub(super) fn require_shape(&self, function: &str, operand: &Ast, value: &Value) -> Result<()> {
        let unknown = if value.shape() == Shape::Scalar {
            self.shapeless_in(operand)
        } else {
            self.multiplied_by_matrix(operand)
        };
        let Some(name) = unknown else { return Ok(()) };
        let problem = format!("`{function}` is for vectors and matrices, and the size of `{name}` is not known");
        Err(Error::new(problem).hint(declaration_hint(name)).at(operand.span))
    }

    /// The `x` of `A*x`, where only `A` is known. Books put a number before its matrix, or give it a Greek letter.
    fn multiplied_by_matrix<'t>(&self, ast: &'t Ast) -> Option<&'t str> {
        let Node::Product(factors) = &ast.node else { return None };
        let [.., (_, matrix), (operator, last)] = &factors[..] else { return None };
        let is_matrix = matches!(self.constant(matrix.as_name()?)?.shape(), Shape::Matrix(..));
        last.as_name().filter(|name| {
            is_matrix && operator.symbol() == "*" && greek_letter(name).is_none() && self.is_shapeless(name)
        })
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
            "for `{matrix} {definite} 0`, write `min(eigenvalues({matrix})) {sign} 0`; for every entry, write `min({matrix}) {sign} 0`"
        );
        let error = Error::new(format!("for a matrix, `{}` can be read two ways", relation.symbol()));
        Err(error.hint(hint).at(smaller.0.span.to(larger.0.span)))
    }
}

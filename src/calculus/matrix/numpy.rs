//! Matrix formulas as NumPy code, for any sizes.

use itertools::Itertools;

use super::term::*;
use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::eval::in_logistic_form;
use crate::expr::print::code::Identifiers;
use crate::expr::{Expr, ExprMap, Function, Node};
use crate::fail;

const HEADER: &str =
    "\"\"\"Written by gradus. Vectors are 1-D arrays, and matrices 2-D ones.\"\"\"\n\nimport numpy as np\n";

/// One function's lines, in which every vector is a 2-D array.
struct Body {
    identifiers: Identifiers,
    code: ExprMap<String>,
    lines: Vec<String>,
}

/// A file with a function for each name, which takes the `parameters` and then the other names in the formulas.
/// Several formulas make a tuple.
pub fn numpy(functions: &[(&str, Vec<Expr>)], parameters: &[Expr]) -> Result<String> {
    let named = names_in(functions.iter().flat_map(|(_, formulas)| formulas));
    let mut body = Body { identifiers: Identifiers::default(), code: ExprMap::default(), lines: Vec::new() };
    ["np", "f", "grad", "hess"].into_iter().for_each(|taken| drop(body.identifiers.fresh(taken)));
    let mut arguments = Vec::new();
    for argument in parameters.iter().chain(&named) {
        let Some(name) = name_of(argument).filter(|_| !body.code.contains_key(argument)) else { continue };
        let (name, size) = (body.identifiers.fresh(name.name()), Size::of(argument));
        if !size.is_scalar() {
            body.lines.push(format!(
                "{name} = np.asarray({name}, dtype=float){}",
                if size.is_vector() { ".reshape(-1, 1)" } else { "" }
            ));
        }
        for (axis, length) in
            [size.rows, size.columns].into_iter().enumerate().filter(|(_, length)| !length.is_constant())
        {
            body.code.entry(length).or_insert(format!("{name}.shape[{axis}]"));
        }
        body.code.insert(argument.clone(), name.clone());
        arguments.push(name);
    }
    let define = |(name, formulas): &(&str, Vec<Expr>)| -> Result<String> {
        let mut body =
            Body { identifiers: body.identifiers.clone(), code: body.code.clone(), lines: body.lines.clone() };
        let returned = |formula: &Expr| {
            Ok(body.of(&in_logistic_form(formula)?)? + if Size::of(formula).is_vector() { ".ravel()" } else { "" })
        };
        let results = formulas.iter().map(returned).collect::<Result<Vec<_>>>()?.join(", ");
        let lines = body.lines.iter().map(|line| format!("    {line}\n")).join("");
        Ok(format!("\n\ndef {name}({}):\n{lines}    return {results}\n", arguments.join(", ")))
    };
    functions.iter().map(define).try_fold(HEADER.to_string(), |file, function| Ok(file + &function?))
}

impl Body {
    /// A name or a number: each operation gets a line of its own, so that none is done twice.
    fn of(&mut self, expr: &Expr) -> Result<String> {
        if let Some(code) = self.code.get(expr) {
            return Ok(code.clone());
        } else if let Some(number) = expr.approximation().map(|near| near.value).filter(|value| value.is_finite()) {
            return Ok(if number < 0.0 { format!("({number:?})") } else { format!("{number:?}") });
        }
        let (code, name) = (deeper(|| self.operation(expr))?, self.identifiers.fresh("t1"));
        self.lines.push(format!("{name} = {code}"));
        Ok(self.code.entry(expr.clone()).or_insert(name).clone())
    }

    fn all(&mut self, parts: &[Expr]) -> Result<Vec<String>> {
        parts.iter().map(|part| self.of(part)).collect()
    }

    fn operation(&mut self, expr: &Expr) -> Result<String> {
        let size = Size::of(expr);
        let Some((op, operands)) = Op::of(expr) else { return self.entrywise(expr) };
        if op == Op::Product {
            let product = if operands.len() > 2 {
                format!("np.linalg.multi_dot([{}])", self.all(operands)?.join(", "))
            } else {
                self.all(operands)?.join(" @ ")
            };
            return Ok(if size.is_scalar() { format!("({product}).item()") } else { product });
        }
        let a = self.all(operands)?.concat();
        Ok(match op {
            Op::Identity => format!("np.eye(int({}))", self.of(&size.rows)?),
            Op::Ones | Op::Zeros => {
                format!("np.{}((int({}), int({})))", op.name(), self.of(&size.rows)?, self.of(&size.columns)?)
            }
            Op::Transpose => format!("{a}.T"),
            Op::Inverse | Op::Determinant | Op::Norm => format!("np.linalg.{}({a})", op.name()),
            Op::Diag => format!("np.diagflat({a})"),
            Op::Diagonal => format!("np.diag({a}).reshape(-1, 1)"),
            Op::LogSumExp => format!("np.logaddexp.reduce({a}, axis=None)"),
            Op::Softmax => format!("np.exp({a} - np.logaddexp.reduce({a}, axis=None))"),
            _ => format!("np.{}({a})", op.name()),
        })
    }

    fn entrywise(&mut self, expr: &Expr) -> Result<String> {
        let (function, arguments) = match expr.node() {
            Node::Add(terms) => return Ok(self.all(terms)?.join(" + ")),
            Node::Mul(factors) => return Ok(self.all(factors)?.join(" * ")),
            Node::Pow(base, exponent)
                if exponent.as_number().is_some_and(|power| !power.is_integer() && power.allows_negative_base()) =>
            {
                let (base, power) = (self.of(base)?, self.of(exponent)?);
                let is_even = exponent.as_number().is_some_and(|power| power.has_even_numerator());
                return Ok(format!(
                    "np.abs({base}) ** {power}{}",
                    if is_even { String::new() } else { format!(" * np.sign({base})") }
                ));
            }
            Node::Pow(base, exponent) => return Ok(format!("{} ** {}", self.of(base)?, self.of(exponent)?)),
            Node::Call(function, arguments) => (*function, arguments),
            _ => fail!("`{expr}` cannot be exported"),
        };
        let name = match function {
            Function::Softplus => return Ok(format!("np.logaddexp(0, {})", self.of(&arguments[0])?)),
            Function::Sigmoid => return Ok(format!("np.exp(-np.logaddexp(0, -{}))", self.of(&arguments[0])?)),
            Function::Ln if let Some(matrix) = Op::Determinant.operand(&arguments[0]) => {
                let (matrix, parts) = (self.of(matrix)?, self.identifiers.fresh("t1"));
                self.lines.push(format!("{parts} = np.linalg.slogdet({matrix})"));
                return Ok(format!("np.log({parts}[0]) + {parts}[1]"));
            }
            Function::Ln => "log".into(),
            Function::Min | Function::Max => format!("{}imum", function.name()),
            Function::Asin
            | Function::Acos
            | Function::Atan
            | Function::Atan2
            | Function::Asinh
            | Function::Acosh
            | Function::Atanh => {
                format!("arc{}", &function.name()[1..])
            }
            _ if "exp expm1 log1p sin cos tan sinh cosh tanh abs sign floor".split(' ').contains(&function.name()) => {
                function.name().into()
            }
            _ if let Some(definition) = function.definition(arguments) => return self.of(&definition),
            _ => fail!("NumPy has no `{}`", function.name()),
        };
        Ok(format!("np.{name}({})", self.all(arguments)?.join(", ")))
    }
}

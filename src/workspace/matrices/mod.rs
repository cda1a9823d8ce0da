//! Lowering in matrix notation, for a statement in which some vector or matrix has no size in numbers.
//!
//! [`super::Scope`] reads every statement first, and gives up with [`ErrorKind::UnknownSize`] where it meets one.

mod calls;
mod indexed;
mod infer;
pub mod instance;

use itertools::Itertools;

use super::{Definition, Function, Workspace};
use crate::calculus::matrix::{self, Op, Size, named, product, sized, transpose};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Error, ErrorKind, Locate, Result, interrupt};
use crate::expr::{Expr, Shape, Symbol, read};
use crate::syntax::{Ast, Node, Operator, Parameter};
use crate::{fail, past_limit};
pub use infer::declaration;
use infer::{Guesses, Obstacle};

const MAX_WORK: usize = 200_000;
const HIGHEST_POWER: i64 = 64;

pub struct Algebra<'a> {
    workspace: &'a Workspace,
    /// The parameters and variables that hide a definition, innermost last.
    locals: Vec<(String, Expr)>,
    guesses: Guesses,
    /// Whether only the sizes are wanted, so that nothing need be differentiated or solved.
    is_trial: bool,
    active: Vec<String>,
    work: usize,
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(format!("{what} needs sizes in numbers, and this statement has a vector or matrix of unknown size"))
        .hint("give it entries, as in `A = [[a, b], [c, d]]`")
        .of_kind(ErrorKind::UnknownSize)
}

impl Algebra<'_> {
    pub fn value(&mut self, ast: &Ast) -> Result<Expr> {
        self.work += 1;
        if self.work > MAX_WORK {
            past_limit!("written out, this statement is past the limit of {MAX_WORK} parts");
        }
        interrupt::check()?;
        deeper(|| self.node(ast)).at(ast.span)
    }

    fn node(&mut self, ast: &Ast) -> Result<Expr> {
        match &ast.node {
            Node::Name(name) if name == "I" && self.is_undefined(name) => self.identity(ast),
            Node::Name(name) => self.name(name),
            Node::Abs(inner) => self.bars(inner),
            Node::Number(_) | Node::Negate(_) | Node::Sum(_) | Node::EachPower(..) => self.by_entries(ast),
            Node::Product(factors) => self.product(factors),
            Node::Power(base, _) if let Some(base) = self.transposed_in(ast).filter(|_| !is_number(base)) => {
                self.transpose(base)
            }
            Node::Power(base, exponent)
                if exponent.to_string().replace(['(', ')'], "") == "-T" && self.is_undefined("T") =>
            {
                self.of_matrix(Op::Inverse, base).map(|inverse| transpose(&inverse))
            }
            Node::Power(base, exponent) => self.power(ast, base, exponent),
            Node::Prime(inner) if inner.as_name().is_none_or(|name| self.function(name).is_none()) => {
                self.transpose(inner)
            }
            Node::Norm(inner) => self.of_matrix(Op::Norm, inner),
            Node::Call { name, primes: 0, arguments } => self.call(ast, name, arguments),
            Node::AtNames(body, values) => {
                let names = values.iter().map(|(name, _)| name.as_str()).collect_vec();
                let (variables, body) =
                    self.varying(body, &names, |algebra, variables| Ok((variables, algebra.value(body)?)))?;
                self.substituted(body, &variables, values.iter().map(|(_, value)| value))
            }
            Node::At(body, point) => {
                let variables = self.parameters_in(body)?;
                if variables.len() != point.items().len() {
                    fail!("name the variables of this point, as in `at x = a`");
                }
                let body = self.value(body)?;
                self.substituted(body, &variables, point.items())
            }
            _ => Err(unsupported(format!("`{ast}`"))),
        }
    }

    /// All at once, so that one value may hold another's variable.
    fn substituted<'t>(
        &mut self,
        body: Expr,
        variables: &[Expr],
        values: impl IntoIterator<Item = &'t Ast>,
    ) -> Result<Expr> {
        let mut steps = Vec::new();
        for (variable, ast) in variables.iter().zip(values) {
            let (size, value) = (Size::of(variable), self.value(ast)?);
            if !value.is_constant() {
                self.fit(&size, &Size::of(&value), || format!("this should be {size}, but it is {}", Size::of(&value)))
                    .at(ast.span)?;
            }
            let stand_in = named(Symbol::new(&format!("value {}", steps.len() / 2)), size.clone());
            steps.insert(0, (variable.clone(), stand_in.clone()));
            steps.push((stand_in, sized(&value, &size)));
        }
        Ok(steps.iter().fold(body, |body, (old, new)| matrix::replaced(&body, old, new)))
    }

    fn local(&self, name: &str) -> Option<&Expr> {
        self.locals.iter().rfind(|(local, _)| local == name).map(|(_, value)| value)
    }

    fn is_undefined(&self, name: &str) -> bool {
        self.local(name).is_none() && self.workspace.get(name).is_none() && read::constant(name).is_none()
    }

    pub fn is_trial(&self) -> bool {
        self.is_trial
    }

    fn remark(&self, remark: String) {
        if !self.is_trial {
            self.workspace.remarks.add(remark);
        }
    }

    pub fn name(&mut self, name: &str) -> Result<Expr> {
        if let Some(value) = self.local(name) {
            return Ok(value.clone());
        }
        match self.workspace.get(name) {
            Some(Definition::Matrix(value)) => {
                self.guesses.has_declared = true;
                Ok(value.clone())
            }
            Some(Definition::Constant(value)) => {
                Ok(value.as_scalar().cloned().unwrap_or_else(|| named(Symbol::new(name), size_of(value.shape()))))
            }
            _ if let Some(function) = self.function(name) => {
                let parameters = self.parameters(&function)?;
                self.applied(&function, parameters)
            }
            None if name != "here" => read::constant(name).map_or_else(|| self.guesses.of(name), Ok),
            _ => Err(unsupported(format!("`{name}`"))),
        }
    }

    /// A name as a variable, of the size that it has now.
    fn variable(&mut self, name: &str) -> Result<Expr> {
        let is_function = self.local(name).is_none() && self.function(name).is_some();
        let value = if is_function { Expr::zero() } else { self.name(name)? };
        let is_itself = matrix::name_of(&value).is_some_and(|own| own.name() == name);
        Ok(if is_itself { value } else { named(Symbol::new(name), Size::of(&value)) })
    }

    /// A parameter without a size has that of its name.
    pub fn parameter(&mut self, Parameter { name, sizes }: &Parameter) -> Result<Expr> {
        if sizes.is_empty() {
            return self.variable(name);
        }
        self.guesses.has_declared = true;
        let (size, declared) = (self.size(sizes)?, self.workspace.get(name));
        Ok(match declared {
            Some(Definition::Matrix(declared)) if Op::Symmetric.is(declared) && Size::of(declared) == size => {
                declared.clone()
            }
            _ => named(Symbol::new(name), size),
        })
    }

    pub fn parameters(&mut self, function: &Function) -> Result<Vec<Expr>> {
        function.head.parameters.iter().flatten().map(|parameter| self.parameter(parameter)).collect()
    }

    /// Those of the functions that are named without arguments.
    pub fn parameters_in(&mut self, ast: &Ast) -> Result<Vec<Expr>> {
        let functions = ast.walk().filter_map(Ast::as_name).filter_map(|name| self.function(name)).collect_vec();
        let parameters: Vec<Expr> =
            functions.iter().map(|function| self.parameters(function)).flatten_ok().try_collect()?;
        Ok(parameters.into_iter().unique().collect())
    }

    /// Gives the names of these variables their meaning, for the rest of the statement.
    pub fn bind(&mut self, variables: &[Expr]) {
        self.locals.extend(
            variables.iter().filter_map(|variable| Some((matrix::name_of(variable)?.to_string(), variable.clone()))),
        );
    }

    /// A vector's or a matrix's, from whole numbers and formulas in scalars.
    pub fn size(&mut self, lengths: &[Ast]) -> Result<Size> {
        let length = |ast: &Ast| {
            let mut scope = self.workspace.scope();
            self.locals
                .iter()
                .filter(|(_, value)| matrix::atoms(value).is_empty())
                .for_each(|(name, value)| scope.bind(name, value.clone()));
            match scope.scalar(ast)? {
                length if length.is_constant() && length.as_integer().is_none_or(|length| length < 1) => {
                    Err(Error::new(format!("a size is a whole number from 1, or a symbol, and this is {length}"))
                        .at(ast.span))
                }
                length => Ok(length),
            }
        };
        let lengths: Vec<Expr> = lengths.iter().map(length).try_collect()?;
        Ok(Size::new(&lengths[0], lengths.get(1).map_or_else(Expr::one, Expr::clone)))
    }

    /// Fails unless two sizes are the same. Where one was guessed, the next guess makes them so.
    pub fn fit(&mut self, a: &Size, b: &Size, problem: impl FnOnce() -> String) -> Result<()> {
        let Some((a, b)) = [(&a.rows, &b.rows), (&a.columns, &b.columns)].into_iter().find(|(a, b)| a != b) else {
            return Ok(());
        };
        self.guesses.obstacle = Some(Obstacle::Unequal(a.clone(), b.clone()));
        Err(Error::new(problem()))
    }

    /// Lines that are to be equal have one size, if a guess can make it so.
    pub fn equate_guessed_sizes(&mut self, lines: &[Expr]) -> Result<()> {
        for (a, b) in lines.iter().map(Size::of).filter(|size| !size.is_scalar()).tuple_windows() {
            match self.fit(&a, &b, String::new) {
                Err(error) if self.is_trial && !self.guesses.next().is_empty() => return Err(error),
                outcome => self.guesses.oddities += usize::from(outcome.is_err()),
            }
        }
        Ok(())
    }

    /// The size that operands share, entry by entry. Scalars go with any.
    pub fn common_size(&mut self, operands: &[(&Ast, &Expr)]) -> Result<Size> {
        let mut matrices =
            operands.iter().map(|(ast, value)| (ast, Size::of(value))).filter(|(_, size)| !size.is_scalar());
        let Some((first, size)) = matrices.next() else { return Ok(Size::scalar()) };
        for (ast, other) in matrices {
            self.fit(&size, &other, || format!("`{first}` is {size}, but `{ast}` is {other}"))
                .at(first.span.to(ast.span))?;
        }
        Ok(size)
    }

    fn by_entries(&mut self, ast: &Ast) -> Result<Expr> {
        let values: Vec<Expr> = ast.children().into_iter().map(|part| self.value(part)).try_collect()?;
        let size = self.common_size(&ast.children().into_iter().zip(&values).collect_vec())?;
        if let Some((name @ ("exp" | "ln" | "log" | "sqrt"), _)) =
            ast.as_call().filter(|_| size.is_square() && !size.is_scalar())
        {
            self.remark(format!("`{name}` of a matrix works entry by entry"));
        } else if matches!(ast.node, Node::Sum(_)) {
            self.doubt_scalars_among(&values);
        }
        Ok(sized(&read::operation(&ast.node, &values)?, &size))
    }

    /// Books seldom add a scalar to a vector, or equate the two.
    pub fn doubt_scalars_among(&mut self, values: &[Expr]) {
        let scalars = values.iter().filter(|value| Size::of(value).is_scalar()).collect_vec();
        if scalars.len() < values.len() {
            self.guesses.oddities += scalars.iter().filter(|scalar| !scalar.is_constant()).count();
        }
    }

    fn product(&mut self, factors: &[(Operator, Ast)]) -> Result<Expr> {
        let (mut left, mut before) = (Expr::one(), &factors[0].1);
        for (k, (operator, ast)) in factors.iter().enumerate() {
            let is_multiplied = factors.get(k + 1).is_some_and(|(next, _)| *next != Operator::Over);
            self.guesses.is_plainly_meant |= is_multiplied && self.transposed_in(ast).is_some();
            let right = self.value(ast)?;
            let (a, b, span) = (Size::of(&left), Size::of(&right), before.span.to(ast.span));
            let are_vectors = a.is_vector() && b.is_vector();
            // Books put a scalar before its matrix, divide only by scalars, and mark an entrywise product.
            self.guesses.oddities += usize::from(match operator {
                Operator::Over => !b.is_scalar(),
                Operator::EachTimes => a.is_scalar() || b.is_scalar(),
                _ => are_vectors || !a.is_scalar() && right.as_symbol().is_some(),
            });
            left = match operator {
                Operator::Dot if are_vectors => {
                    let hint = "write `u'*v` for the inner product, or `u.*v` to multiply entry by entry";
                    return Err(Error::new("between two vectors, `·` and `×` are ambiguous").hint(hint).at(span));
                }
                Operator::Over => sized(&(&left / &right), &self.common_size(&[(before, &left), (ast, &right)])?),
                _ if are_vectors || *operator == Operator::EachTimes => {
                    sized(&(&left * &right), &self.common_size(&[(before, &left), (ast, &right)])?)
                }
                _ if a.is_scalar() || b.is_scalar() => sized(&(left * right), if a.is_scalar() { &b } else { &a }),
                _ => {
                    let problem = || {
                        format!(
                            "cannot multiply {a} by `{ast}`, which is {b}: {} and {} are not the same",
                            a.columns, b.rows
                        )
                    };
                    self.fit(&Size::new(&a.columns, 1), &Size::new(&b.rows, 1), problem).at(span)?;
                    product([&left, &right])
                }
            };
            before = if b.is_scalar() { before } else { ast };
        }
        Ok(left)
    }

    /// The `A` of `A'` or `A^T`.
    fn transposed_in<'t>(&self, ast: &'t Ast) -> Option<&'t Ast> {
        match &ast.node {
            Node::Prime(inner) if !matches!(inner.node, Node::Prime(_)) => Some(inner),
            Node::Power(base, exponent) if exponent.as_name() == Some("T") && self.is_undefined("T") => Some(base),
            _ => None,
        }
    }

    fn transpose(&mut self, ast: &Ast) -> Result<Expr> {
        if ast.to_string() == "1" {
            self.guesses.is_plainly_meant = true;
            return Ok(sized(&Expr::one(), &Size::new(1, self.guesses.identity(ast.span.start)?)));
        }
        let value = self.matrix("a transpose", ast)?;
        if value.is_constant() {
            self.guesses.obstacle = Some(Obstacle::Ambiguous);
            return Err(
                Error::new(format!("`{ast}` is a number, and has no transpose")).hint("a vector of ones is `ones(n)`")
            );
        }
        self.guesses.is_plainly_meant |= ast.as_name().is_none() && !matches!(ast.node, Node::Prime(_));
        Ok(transpose(&value))
    }

    /// Books put bars around a determinant and a length too.
    fn bars(&mut self, inner: &Ast) -> Result<Expr> {
        let is_capital = inner
            .as_name()
            .is_some_and(|name| name.starts_with(char::is_uppercase) && self.workspace.get(name).is_none());
        match self.value(inner)? {
            value if !is_capital && Size::of(&value).is_scalar() => Ok(value.abs()),
            _ => {
                self.guesses.obstacle = is_capital.then_some(Obstacle::Ambiguous);
                let hint = format!("write `det({inner})`, `norm({inner})`, or `abs({inner})` for each entry");
                Err(Error::new(format!("`|{inner}|` can be read in more than one way")).hint(hint))
            }
        }
    }

    /// An operand that shows a name in it to be a vector or matrix.
    fn matrix(&mut self, operation: &str, ast: &Ast) -> Result<Expr> {
        let value = self.value(ast)?;
        if matrix::atoms(&value).is_empty() && !value.is_constant() {
            self.guesses.obstacle = Some(Obstacle::Scalar);
            return Err(
                Error::new(format!("{operation} is for vectors and matrices, and `{ast}` is a scalar")).at(ast.span)
            );
        }
        Ok(value)
    }

    fn square(&mut self, operation: &str, ast: &Ast, value: &Expr) -> Result<()> {
        let size = Size::of(value);
        self.fit(&size, &size.transposed(), || format!("{operation} needs a square matrix, and `{ast}` is {size}"))
            .at(ast.span)
    }

    fn power(&mut self, ast: &Ast, base: &Ast, exponent: &Ast) -> Result<Expr> {
        let (a, times) = (self.value(base)?, self.value(exponent)?);
        let is_matrix = |value: &Expr| !Size::of(value).rows.is_one() && !Size::of(value).columns.is_one();
        self.guesses.oddities += [&a, &times].iter().filter(|value| Size::of(value).is_vector()).count();
        if !is_matrix(&a) && !is_matrix(&times) {
            return Ok(sized(
                &read::operation(&ast.node, &[a.clone(), times.clone()])?,
                &self.common_size(&[(base, &a), (exponent, &times)])?,
            ));
        }
        let each = "write `.^` to work entry by entry";
        let Some(times) = times.as_integer().filter(|times| times.abs() <= HIGHEST_POWER) else {
            return Err(Error::new(format!(
                "with a matrix, `^` is the matrix power, and needs a whole exponent up to {HIGHEST_POWER}"
            ))
            .hint(each));
        };
        self.square("a matrix power", base, &a).map_err(|error| error.hint(each))?;
        let factor = if times < 0 { Op::Inverse.apply(&a) } else { a.clone() };
        Ok(product(
            std::iter::repeat_n(&factor, times.unsigned_abs() as usize).chain([&matrix::identity(&Size::of(&a).rows)]),
        ))
    }

    /// Its order follows from what is around it.
    fn identity(&mut self, ast: &Ast) -> Result<Expr> {
        self.guesses.identity(ast.span.start).map(|order| matrix::identity(&order))
    }
}

/// `(1 + r)^T` is a power.
fn is_number(base: &Ast) -> bool {
    let is_digits = |ast: &Ast| matches!(ast.node, Node::Number(_));
    is_digits(base) && base.to_string() != "1"
        || matches!(base.node, Node::Sum(_)) && base.children().into_iter().any(is_digits) && base.names().count() <= 1
}

fn size_of(shape: Shape) -> Size {
    match shape {
        Shape::Scalar => Size::scalar(),
        Shape::Vector(n) => Size::new(n, 1),
        Shape::Row(n) => Size::new(1, n),
        Shape::Matrix(rows, columns) => Size::new(rows, columns),
    }
}

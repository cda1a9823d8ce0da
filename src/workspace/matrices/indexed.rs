//! Sums over whole vectors and matrices, such as `sum(j = 1..n, A[i, j]*x[j])`, in matrix notation.

use itertools::Itertools;

use super::{Algebra, unsupported};
use crate::calculus::matrix::{Op, Size, product, sized, transpose};
use crate::diagnostic::{Locate, Result};
use crate::expr::{Expr, read};
use crate::syntax::{Ast, Node, Operator};

const FORM: &str = "sum whole ranges of single entries, as in `sum(j = 1..n, A[i, j]*x[j])`, or give the sizes values";

/// An index, and how many values it has.
type Index = (String, Expr);

/// The values of a formula for all values of its free indexes: a scalar, a vector, or a matrix by the two in turn.
#[derive(Clone)]
struct Entries {
    all: Expr,
    indexes: Vec<Index>,
}

fn size_over(indexes: &[Index]) -> Size {
    let length = |k: usize| indexes.get(k).map_or_else(Expr::one, |(_, length)| length.clone());
    Size::new(length(0), length(1))
}

/// The same entries by these indexes, which include their own.
fn spread(Entries { all, indexes }: &Entries, over: &[Index]) -> Expr {
    let ones = |k: usize| sized(&Expr::one(), &size_over(&over[k..=k]));
    match (&indexes[..], over) {
        ([only], [row, _]) if only == row => product([all, &transpose(&ones(1))]),
        ([_], [_, _]) => product([&ones(0), &transpose(all)]),
        ([first, _], [row, _]) if first != row => transpose(all),
        _ => all.clone(),
    }
}

/// `(X*w)[i]` for `X[i, :]*w` and `dot(X[i, :], w)`.
fn without_rows(ast: &Ast) -> Option<Node> {
    let entry = |row: &Ast, vector: &Ast| {
        let Node::Index(matrix, at) = &row.node else { return None };
        let is_row = matches!(&at[..], [_, rest] if rest.as_name() == Some(Ast::WHOLE));
        let factors = [&**matrix, vector].map(|factor| (Operator::Times, factor.clone()));
        is_row.then(|| Node::Index(Box::new(Ast::new(Node::Product(factors.into()), ast.span)), at[..1].to_vec()))
    };
    match (&ast.node, ast.as_call()) {
        (_, Some(("dot", [a, b]))) => entry(a, b).or_else(|| entry(b, a)),
        (Node::Product(factors), _) => factors.windows(2).enumerate().find_map(|(k, pair)| {
            let [(Operator::Times, row), (Operator::Times, vector)] = pair else { return None };
            let joined = (Operator::Times, Ast::new(entry(row, vector)?, ast.span));
            Some(Node::Product([&factors[..k], &[joined], &factors[k + 2..]].concat()))
        }),
        _ => None,
    }
}

impl Algebra<'_> {
    pub(super) fn indexed_sum(&mut self, ast: &Ast) -> Result<Expr> {
        let mut ast = ast.clone();
        ast.replace_parts(&mut without_rows);
        self.entries(&ast, &[]).map(|entries| entries.all)
    }

    fn entries(&mut self, ast: &Ast, outer: &[Index]) -> Result<Entries> {
        let index = |ast: &Ast| outer.iter().rfind(|(name, _)| ast.as_name() == Some(name)).cloned();
        let refusal = || unsupported(format!("`{ast}`")).hint(FORM).at(ast.span);
        match (&ast.node, ast.as_call()) {
            (_, Some((fold @ ("sum" | "mean"), [range, body]))) => {
                let (name, (first, last)) =
                    range.as_binding().and_then(|(name, over)| Some((name, over.as_range()?))).ok_or_else(refusal)?;
                let own = (name.to_string(), self.size(std::slice::from_ref(last))?.rows);
                (first.to_string() == "1" && outer.iter().all(|(other, _)| other != name))
                    .then_some(())
                    .ok_or_else(refusal)?;
                let sum = self.contracted(body, &own, &[outer, std::slice::from_ref(&own)].concat())?;
                Ok(if fold == "mean" { Entries { all: sum.all / own.1, ..sum } } else { sum })
            }
            _ if ast.walk().all(|part| index(part).is_none()) => Some(self.value(ast)?)
                .filter(|value| Size::of(value).is_scalar())
                .map(|all| Entries { all, indexes: Vec::new() })
                .ok_or_else(refusal),
            (Node::Index(base, at), _) => {
                let (all, indexes) =
                    (self.value(base)?, at.iter().map(index).collect::<Option<Vec<_>>>().ok_or_else(refusal)?);
                let (size, wanted) = (Size::of(&all), size_over(&indexes));
                self.fit(&size, &wanted, || format!("`{base}` is {size}, but these indexes run over {wanted}"))
                    .at(ast.span)?;
                Ok(match &indexes[..] {
                    [i, j] if i == j => Entries { all: Op::Diagonal.apply(&all), indexes: vec![i.clone()] },
                    _ => Entries { all, indexes },
                })
            }
            (
                Node::Sum(_) | Node::Product(_) | Node::Negate(_) | Node::Power(..) | Node::Abs(_) | Node::Call { .. },
                call,
            ) if call
                .is_none_or(|(name, _)| read::is_elementary(name) && name != "if" && self.function(name).is_none()) =>
            {
                let parts: Vec<Entries> =
                    ast.children().into_iter().map(|part| self.entries(part, outer)).try_collect()?;
                combined(&parts, |values| read::operation(&ast.node, values))
            }
            _ => Err(refusal()),
        }
    }

    /// The sum of a body over one index: its factors with that index make a matrix times a vector.
    fn contracted(&mut self, body: &Ast, own: &Index, all: &[Index]) -> Result<Entries> {
        let factors = if let Node::Product(factors) = &body.node {
            factors.clone()
        } else {
            vec![(Operator::Times, body.clone())]
        };
        let (mut outside, mut vector, mut matrix) = (Vec::new(), Vec::new(), Vec::new());
        for (operator, ast) in &factors {
            let factor = self.entries(ast, all)?;
            let group = if !factor.indexes.contains(own) {
                &mut outside
            } else if factor.indexes.len() == 1 {
                &mut vector
            } else {
                &mut matrix
            };
            group.push(if *operator == Operator::Over {
                Entries { all: factor.all.recip(), ..factor }
            } else {
                factor
            });
        }
        let multiplied = |parts: &[Entries]| combined(parts, |values| Ok(Expr::product(values.to_vec())));
        let (vector, matrix) =
            (sized(&multiplied(&vector)?.all, &size_over(std::slice::from_ref(own))), multiplied(&matrix)?);
        outside.push(match matrix.indexes.iter().find(|&index| index != own) {
            Some(row) => Entries {
                all: product([&spread(&matrix, &[row.clone(), own.clone()]), &vector]),
                indexes: vec![row.clone()],
            },
            None => Entries { all: Op::Sum.apply(&vector), indexes: Vec::new() },
        });
        multiplied(&outside)
    }
}

fn combined(parts: &[Entries], combine: impl FnOnce(&[Expr]) -> Result<Expr>) -> Result<Entries> {
    let indexes = parts.iter().flat_map(|part| &part.indexes).unique().cloned().collect_vec();
    if indexes.len() > 2 {
        return Err(unsupported("a term with three indexes"));
    }
    let all = combine(&parts.iter().map(|part| spread(part, &indexes)).collect_vec())?;
    Ok(Entries { all: sized(&all, &size_over(&indexes)), indexes })
}

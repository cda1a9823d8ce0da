//! More variables that make a program smooth and sparse.
//!
//! Where a formula rises with `|u|` or `max(u, v)`, the kink becomes a variable that is at least each piece: the
//! epigraph form. In a large program, a sum that would tie every variable to every other becomes a variable too.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Array, Entries, Expr, Function, Node, Parameter, Shape, Signature, Symbol, Value, rewrite};
use crate::optimize::compiled::{Index, has_kinks, index_of, over, varies, weighted};

/// Up to this many variables a dense Hessian costs less than an equation for a sum does.
const MOST_TIED: usize = 500;

pub struct Lifting<'a> {
    signature: &'a Signature,
    added: Array,
    /// What the added variables stand for, block by block.
    pub definitions: Vec<Value>,
    /// The rows that tie them to the others, and whether each block is of equations.
    pub blocks: Vec<(Value, bool)>,
    count: usize,
    done: FxHashMap<(Expr, bool, Vec<Index>), Expr>,
}

impl<'a> Lifting<'a> {
    pub fn new(signature: &'a Signature) -> Self {
        let added = Array::variable(Symbol::new("added'"), Value::MAX_ENTRIES);
        let (definitions, blocks, count, done) = Default::default();
        Self { signature, added, definitions, blocks, count, done }
    }

    /// The variables, with the added ones last.
    pub fn signature(&self) -> Signature {
        let added = (self.count > 0).then(|| Parameter::new(self.added.name(), Shape::Vector(self.count)));
        Signature { parameters: self.signature.parameters.iter().copied().chain(added).collect() }
    }

    pub fn objective(&mut self, f: &Expr) -> Result<Expr> {
        self.lifted(f, Some(true), &[])
    }

    pub fn block(&mut self, block: &Value, is_equation: bool) -> Result<Value> {
        let rises = (!is_equation).then_some(true);
        let Entries::Formula { indexes, body } = block.entries() else {
            return block.map(|entry| self.lifted(entry, rises, &[]));
        };
        let under = indexes.iter().zip(block.shape().dimensions()).map(|(&i, count)| (i, Expr::one(), count));
        Ok(Value::formula(block.shape(), indexes.clone(), self.lifted(body, rises, &under.collect_vec())?))
    }

    /// `rises` tells whether the whole rises or falls with this part, if it is in an inequality or the objective.
    fn lifted(&mut self, part: &Expr, rises: Option<bool>, under: &[Index]) -> Result<Expr> {
        let may_change = self.signature.dimension() > MOST_TIED && part.has_fold() || has_kinks(part, self.signature);
        if !may_change || !varies(part, self.signature) {
            return Ok(part.clone());
        }
        interrupt::check()?;
        let key = rises.map(|rises| (part.clone(), rises, under.to_vec()));
        if let Some(done) = key.as_ref().and_then(|key| self.done.get(key)) {
            return Ok(done.clone());
        }
        let lifted = deeper(|| self.by_kind(part, rises, under))?;
        self.done.extend(key.map(|key| (key, lifted.clone())));
        Ok(lifted)
    }

    fn by_kind(&mut self, part: &Expr, rises: Option<bool>, under: &[Index]) -> Result<Expr> {
        let is_shared = under.iter().all(|(index, ..)| !part.depends_on(*index)) && !under.is_empty();
        match part.node() {
            Node::Add(terms) => {
                terms.iter().map(|term| self.lifted(term, rises, under)).process_results(|terms| Expr::sum(terms))
            }
            Node::Mul(_) if let Some((weight, rest)) = weighted(part, self.signature) => {
                let sign = weight.sign();
                let rises = rises.filter(|_| sign.is_nonnegative() || sign.is_nonpositive());
                Ok(weight * self.lifted(&rest, rises.map(|rises| rises == sign.is_nonnegative()), under)?)
            }
            Node::Fold(fold) if let Some(index) = index_of(fold).filter(|_| !is_shared) => {
                let body = self.lifted(&fold.body, rises, &[under, &[index]].concat())?;
                Ok(Expr::fold(fold.kind, fold.index, fold.domain.clone(), body))
            }
            _ if let Some(rises) = rises
                && let Some(pieces) = pieces(part, rises)
                && let Some((variable, indexes)) = self.add(part, under) =>
            {
                for piece in pieces {
                    let piece = self.lifted(&piece, Some(rises), under)?;
                    let excess = if rises { piece - &variable } else { &variable - piece };
                    self.blocks.push((over(&indexes, &excess), false));
                }
                Ok(variable)
            }
            _ if self.signature.dimension() > MOST_TIED => {
                rewrite(part, |inner| Ok(self.for_sum(&inner).unwrap_or(inner)))
            }
            _ => Ok(part.clone()),
        }
    }

    /// The variable for a long sum that is under no index.
    fn for_sum(&mut self, sum: &Expr) -> Option<Expr> {
        let (_, _, count) = index_of(sum.as_fold()?)?;
        let is_closed = sum.free_symbols().iter().all(|&symbol| self.signature.contains(symbol));
        (count > Value::SHORT && is_closed && !sum.is_constant()).then_some(())?;
        let key = (sum.clone(), true, vec![(self.added.name(), Expr::zero(), 0)]);
        if !self.done.contains_key(&key) {
            let (variable, _) = self.add(sum, &[])?;
            self.blocks.push(((sum - &variable).into(), true));
            self.done.insert(key.clone(), variable);
        }
        self.done.get(&key).cloned()
    }

    /// A variable for `part` at each value of the indexes that it depends on, if those are at most two.
    fn add(&mut self, part: &Expr, under: &[Index]) -> Option<(Expr, Vec<Index>)> {
        let indexes = under.iter().filter(|(index, ..)| part.depends_on(*index)).cloned().collect_vec();
        let count = indexes.iter().try_fold(1_usize, |count, (.., values)| count.checked_mul(*values))?;
        (indexes.len() <= 2 && self.count.saturating_add(count) <= Value::MAX_ENTRIES).then_some(())?;
        let position = indexes.iter().fold(Expr::zero(), |outer, (i, first, count)| outer * *count + *i - first);
        let variable = self.added.element(vec![position + (self.count + 1)]);
        self.definitions.push(over(&indexes, part));
        self.count += count;
        Some((variable, indexes))
    }
}

/// What a kink is the largest of, or the least of if not `is_max`.
fn pieces(kink: &Expr, is_max: bool) -> Option<Vec<Expr>> {
    let Node::Call(function, args) = kink.node() else { return None };
    let pieces = match (function, is_max) {
        (Function::Abs, true) => return Some(vec![args[0].clone(), args[0].negated()]),
        (Function::Relu, true) => vec![args[0].clone(), Expr::zero()],
        (Function::Max, true) | (Function::Min, false) => args.to_vec(),
        _ => return None,
    };
    Some(pieces.into_iter().flat_map(|piece| self::pieces(&piece, is_max).unwrap_or(vec![piece])).collect())
}

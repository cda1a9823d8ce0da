//! A formula as a list of instructions that any arithmetic can run. Unlike a tape, it rounds no constant.

use std::cmp::Ordering;
use std::sync::Arc;

use super::Interval;
use crate::diagnostic::interrupt;
use crate::diagnostic::stack::deeper;
use crate::expr::{Array, Contents, Expr, ExprMap, Fold, FoldKind, Function, Node, Number, Parity, Signature, Symbol};

/// The terms that a sum is taken to have, for the count of operations, if that depends on another index.
const USUAL_TERMS: usize = 32;

/// A fixed exponent.
#[derive(Clone, Copy, Debug)]
pub struct Exponent {
    pub value: Interval,
    /// How the power extends to a negative base, if it does.
    pub parity: Option<Parity>,
}

impl Exponent {
    pub fn of(number: &Number) -> Self {
        let parity = if number.has_even_numerator() { Parity::Even } else { Parity::Odd };
        Self { value: Interval::of(number), parity: number.allows_negative_base().then_some(parity) }
    }

    pub fn whole(n: i64) -> Self {
        Self { value: Interval::point(n as f64), parity: Some(if n % 2 == 0 { Parity::Even } else { Parity::Odd }) }
    }

    /// That of the power's derivative.
    pub fn less_one(self) -> Self {
        let parity = self.parity.map(|parity| if parity == Parity::Even { Parity::Odd } else { Parity::Even });
        Self { value: self.value - Interval::ONE, parity }
    }
}

/// Operations on values that stand for sets of numbers.
pub trait Arithmetic {
    type Value: Clone;

    fn constant(value: Interval) -> Self::Value;

    /// Its range, if it does not depend on the variables.
    fn as_constant(value: &Self::Value) -> Option<Interval>;

    fn add(a: Self::Value, b: &Self::Value) -> Self::Value;

    fn mul(a: &Self::Value, b: &Self::Value) -> Self::Value;

    fn power(&mut self, base: &Self::Value, exponent: Exponent) -> Self::Value;

    /// A smooth function of one argument, or `floor`.
    fn call(&mut self, function: Function, u: &Self::Value) -> Self::Value;

    /// A smooth function of two arguments that has no definition.
    fn call_on_pair(&mut self, function: Function, u: &Self::Value, v: &Self::Value) -> Self::Value {
        let ranges = Self::as_constant(u).zip(Self::as_constant(v));
        Self::constant(ranges.map_or(Interval::UNDEFINED, |(u, v)| u.apply_to_pair(function, v)))
    }

    /// The sign that `u` has throughout.
    fn sign(&mut self, u: &Self::Value) -> Option<Ordering>;

    /// Called just after [`Self::sign`] has failed to tell.
    fn abs(&mut self, u: &Self::Value) -> Self::Value;

    /// A value that is `a` in some places and `b` in the others.
    fn either(_a: &Self::Value, _b: &Self::Value) -> Self::Value {
        Self::constant(Interval::UNDEFINED)
    }
}

type Slot = usize;

enum Operation {
    Constant(Interval),
    /// A coordinate of the point: `offset` plus the position that the indexes pick.
    Variable {
        offset: usize,
        dimensions: Vec<usize>,
        indexes: Vec<Slot>,
    },
    Entry {
        table: Table,
        dimensions: Vec<usize>,
        indexes: Vec<Slot>,
    },
    Sum(Vec<Slot>),
    Product(Vec<Slot>),
    Power(Slot, Exponent),
    VaryingPower(Slot, Slot),
    Call(Function, Vec<Slot>),
    Fold {
        kind: FoldKind,
        index: Slot,
        ends: [Slot; 2],
        body: Vec<(Slot, Operation)>,
        term: Slot,
    },
}

enum Table {
    Decimals(Arc<Vec<f64>>),
    Floats(Arc<Vec<f64>>),
    Enclosed(Vec<Interval>),
}

pub struct Program {
    instructions: Vec<(Slot, Operation)>,
    slots: usize,
    result: Slot,
    operations: u64,
}

impl Program {
    /// A symbol that is not a parameter is undefined.
    pub fn new(formula: &Expr, signature: &Signature) -> Self {
        let mut compiler = Compiler { signature, frames: vec![Frame::default()], slots: 0 };
        let result = compiler.slot_of(formula);
        let Frame { instructions, operations, .. } = compiler.frames.remove(0);
        Self { instructions, slots: compiler.slots, result, operations }
    }

    /// Roughly, in one run.
    pub fn operations(&self) -> u64 {
        self.operations
    }

    /// Ctrl-C leaves a sum undefined.
    pub fn run<A: Arithmetic>(&self, arithmetic: &mut A, point: &[A::Value]) -> A::Value {
        let mut machine = Machine { arithmetic, point, slots: vec![A::constant(Interval::UNDEFINED); self.slots] };
        machine.run(&self.instructions);
        machine.slots.swap_remove(self.result)
    }
}

struct Compiler<'a> {
    signature: &'a Signature,
    /// The top level, then the folds that are being compiled.
    frames: Vec<Frame>,
    slots: usize,
}

#[derive(Default)]
struct Frame {
    index: Option<Symbol>,
    compiled: ExprMap<Slot>,
    instructions: Vec<(Slot, Operation)>,
    operations: u64,
}

impl Compiler<'_> {
    /// Each part is computed in the innermost fold whose index it depends on.
    fn slot_of(&mut self, expr: &Expr) -> Slot {
        let is_home = |frame: &Frame| frame.index.is_some_and(|index| expr.depends_on(index));
        let home = self.frames.iter().rposition(is_home).unwrap_or(0);
        if let Some(&slot) = self.frames[home].compiled.get(expr) {
            return slot;
        }
        let inner = self.frames.split_off(home + 1);
        let (operation, slot) = (deeper(|| self.operation(expr)), self.new_slot());
        let frame = &mut self.frames[home];
        frame.operations = frame.operations.saturating_add(expr.children().count().max(1) as u64);
        frame.instructions.push((slot, operation));
        frame.compiled.insert(expr.clone(), slot);
        self.frames.extend(inner);
        slot
    }

    fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        self.slots - 1
    }

    fn slots_of(&mut self, exprs: &[Expr]) -> Vec<Slot> {
        exprs.iter().map(|expr| self.slot_of(expr)).collect()
    }

    fn operation(&mut self, expr: &Expr) -> Operation {
        match expr.node() {
            Node::Number(number) => Operation::Constant(Interval::of(number)),
            Node::Pi => Operation::Constant(Interval::PI),
            Node::Symbol(symbol) => self.variable(*symbol, Vec::new(), &[]),
            Node::Add(terms) => Operation::Sum(self.slots_of(terms)),
            Node::Mul(factors) => Operation::Product(self.slots_of(factors)),
            Node::Pow(base, exponent) => match exponent.as_number() {
                Some(number) => Operation::Power(self.slot_of(base), Exponent::of(number)),
                None => Operation::VaryingPower(self.slot_of(base), self.slot_of(exponent)),
            },
            Node::Call(Function::Atan2, args) => Operation::Sum(vec![self.slot_of(&angle(&args[0], &args[1]))]),
            Node::Call(
                function @ (Function::Relu | Function::Ceil | Function::Mod | Function::Binomial | Function::Voigt),
                args,
            ) => Operation::Sum(self.slots_of(function.definition(args).as_slice())),
            Node::Call(function, args) if (Function::Faddeeva1Re..=Function::Faddeeva3Im).contains(function) => {
                Operation::Sum(self.slots_of(function.definition(args).as_slice()))
            }
            Node::Call(function, args) => Operation::Call(*function, self.slots_of(args)),
            Node::Element { array, indexes } => self.element(array, indexes),
            Node::Fold(fold) => self.fold(fold),
            Node::Unknown(_) => Operation::Constant(Interval::UNDEFINED),
        }
    }

    fn variable(&mut self, name: Symbol, dimensions: Vec<usize>, indexes: &[Expr]) -> Operation {
        match self.signature.offsets().find(|(parameter, _)| parameter.name == name) {
            Some((_, offset)) => Operation::Variable { offset, dimensions, indexes: self.slots_of(indexes) },
            None => Operation::Constant(Interval::UNDEFINED),
        }
    }

    fn element(&mut self, array: &Array, indexes: &[Expr]) -> Operation {
        let dimensions = array.dimensions().to_vec();
        let enclose = |entry: &Expr| Program::new(entry, &Signature::default()).run(&mut super::Ranges, &[]);
        let table = match array.contents() {
            Contents::Variable => return self.variable(array.name(), dimensions, indexes),
            Contents::Column(cells) => Table::Decimals(cells.clone()),
            Contents::Floats(floats) => Table::Floats(floats.clone()),
            Contents::Exact(entries) => Table::Enclosed(entries.iter().map(enclose).collect()),
        };
        Operation::Entry { table, dimensions, indexes: self.slots_of(indexes) }
    }

    fn fold(&mut self, fold: &Fold) -> Operation {
        let (first, last) = fold.domain.ends();
        let (ends, index) = ([self.slot_of(&first), self.slot_of(&last)], self.new_slot());
        let compiled = ExprMap::from_iter([(fold.index.into(), index)]);
        self.frames.push(Frame { index: Some(fold.index), compiled, ..Frame::default() });
        let term = self.slot_of(&fold.body);
        let body = self.frames.pop().expect("the frame was just pushed");
        // A range that depends on an outer index is at most about as long as its larger fixed end.
        let longest = || [&first, &last].iter().filter_map(|end| end.as_integer()).max().unwrap_or(0).max(0) as usize;
        let terms = fold.domain.count().unwrap_or_else(|| longest().max(USUAL_TERMS));
        let outer = self.frames.last_mut().expect("the top level stays");
        outer.operations = outer.operations.saturating_add((body.operations + 1).saturating_mul(terms as u64));
        Operation::Fold { kind: fold.kind, index, ends, body: body.instructions, term }
    }
}

/// `atan2(y, x)` by the half angle, which has no branch but that of the negative axis.
fn angle(y: &Expr, x: &Expr) -> Expr {
    (y / ((x.pow(2) + y.pow(2)).sqrt() + x)).apply(Function::Atan) * 2
}

struct Machine<'a, A: Arithmetic> {
    arithmetic: &'a mut A,
    point: &'a [A::Value],
    slots: Vec<A::Value>,
}

impl<A: Arithmetic> Machine<'_, A> {
    fn run(&mut self, instructions: &[(Slot, Operation)]) {
        for (slot, operation) in instructions {
            self.slots[*slot] = self.compute(operation).unwrap_or_else(|| A::constant(Interval::UNDEFINED));
        }
    }

    fn compute(&mut self, operation: &Operation) -> Option<A::Value> {
        let (slots, arithmetic) = (&self.slots, &mut *self.arithmetic);
        Some(match operation {
            Operation::Constant(value) => A::constant(*value),
            Operation::Variable { offset, dimensions, indexes } => {
                self.point.get(offset + self.position(dimensions, indexes)?)?.clone()
            }
            Operation::Entry { table, dimensions, indexes } => {
                let position = self.position(dimensions, indexes)?;
                A::constant(match table {
                    Table::Decimals(cells) => Interval::decimal(*cells.get(position)?),
                    Table::Floats(floats) => Interval::point(*floats.get(position)?),
                    Table::Enclosed(entries) => *entries.get(position)?,
                })
            }
            Operation::Sum(terms) => terms[1..].iter().fold(slots[terms[0]].clone(), |sum, &t| A::add(sum, &slots[t])),
            Operation::Product(factors) => {
                let first = A::mul(&slots[factors[0]], &slots[factors[1]]);
                factors[2..].iter().fold(first, |product, &factor| A::mul(&product, &slots[factor]))
            }
            Operation::Power(base, exponent) => arithmetic.power(&slots[*base], *exponent),
            Operation::VaryingPower(base, exponent) => varying_power(arithmetic, &slots[*base], &slots[*exponent]),
            Operation::Call(function, args) => call(arithmetic, *function, |k| &slots[args[k]])?,
            Operation::Fold { kind, index, ends, body, term } => {
                let (first, last) = (self.integer(ends[0])?, self.integer(ends[1])?);
                let mut total = number::<A>(f64::from(*kind == FoldKind::Product));
                for k in first..=last {
                    interrupt::check().ok()?;
                    self.slots[*index] = number::<A>(k as f64);
                    self.run(body);
                    let term = &self.slots[*term];
                    total = if *kind == FoldKind::Product { A::mul(&total, term) } else { A::add(total, term) };
                }
                let count = Interval::point((last - first + 1).max(0) as f64);
                if *kind == FoldKind::Mean { A::mul(&A::constant(count.recip()), &total) } else { total }
            }
        })
    }

    fn integer(&self, slot: Slot) -> Option<i64> {
        A::as_constant(&self.slots[slot])?.as_integer()
    }

    fn position(&self, dimensions: &[usize], indexes: &[Slot]) -> Option<usize> {
        indexes.iter().zip(dimensions).try_fold(0, |position, (&index, &length)| {
            let index = usize::try_from(self.integer(index)?).ok().filter(|index| (1..=length).contains(index))?;
            Some(position * length + index - 1)
        })
    }
}

fn number<A: Arithmetic>(x: f64) -> A::Value {
    A::constant(Interval::point(x))
}

fn scaled<A: Arithmetic>(factor: f64, value: &A::Value) -> A::Value {
    A::mul(&number::<A>(factor), value)
}

fn varying_power<A: Arithmetic>(arithmetic: &mut A, base: &A::Value, exponent: &A::Value) -> A::Value {
    let fixed = A::as_constant(exponent);
    if let Some(n) = fixed.and_then(Interval::as_integer) {
        return arithmetic.power(base, Exponent::whole(n));
    }
    if A::as_constant(base).is_some_and(Interval::is_zero) && arithmetic.sign(exponent) == Some(Ordering::Greater) {
        return base.clone();
    }
    let logarithm = arithmetic.call(Function::Ln, base);
    arithmetic.call(Function::Exp, &A::mul(exponent, &logarithm))
}

/// Picks the piece of a piecewise function where the arithmetic can tell which applies.
fn call<'v, A: Arithmetic<Value: 'v>>(
    arithmetic: &mut A,
    function: Function,
    argument: impl Fn(usize) -> &'v A::Value,
) -> Option<A::Value> {
    let u = argument(0);
    let gap = || A::add(scaled::<A>(-1.0, argument(1)), u);
    // Multiplying by 0 keeps an undefined operand undefined.
    let unsure = |a: &A::Value, b: &A::Value, test: &A::Value| A::add(A::either(a, b), &scaled::<A>(0.0, test));
    let choose = |condition: &A::Value, then: &A::Value, otherwise: &A::Value| match A::as_constant(condition)?.sign() {
        Some(sign) => Some(if sign.is_ne() { then } else { otherwise }.clone()),
        None => Some(unsure(then, otherwise, condition)),
    };
    Some(match function {
        Function::Abs => match arithmetic.sign(u) {
            Some(sign) => scaled::<A>(f64::from(sign as i8), u),
            None => arithmetic.abs(u),
        },
        Function::Sign => match arithmetic.sign(u) {
            Some(sign) => number::<A>(f64::from(sign as i8)),
            None => unsure(&number::<A>(-1.0), &number::<A>(1.0), u),
        },
        Function::Min | Function::Max => match (arithmetic.sign(&gap()), function == Function::Max) {
            (Some(sign), is_max) => argument(usize::from(sign.is_gt() != is_max)).clone(),
            (None, is_max) => {
                let half_gap = scaled::<A>(if is_max { 0.5 } else { -0.5 }, &arithmetic.abs(&gap()));
                A::add(scaled::<A>(0.5, &A::add(u.clone(), argument(1))), &half_gap)
            }
        },
        Function::If => choose(u, argument(1), argument(2))?,
        Function::And => choose(u, argument(1), &number::<A>(0.0))?,
        Function::Or => choose(u, &number::<A>(1.0), argument(1))?,
        _ if function.is_relation() => match arithmetic.sign(&gap()) {
            Some(sign) => number::<A>(f64::from(function.holds_for(sign))),
            None => unsure(&number::<A>(0.0), &number::<A>(1.0), &gap()),
        },
        _ if function.arity() == 2 => arithmetic.call_on_pair(function, u, argument(1)),
        _ => arithmetic.call(function, u),
    })
}

//! Simple gates, interned in an arena with operands first. Each belongs to the innermost loop that it depends on,
//! so whatever a loop does not change is outside it from the start.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::op::{Op, Reduction};
use crate::expr::{Array, Function, Number};

/// The output of a gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire(pub(super) u32);

/// The inside of a loop, or the top level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope(pub(super) u32);

impl Scope {
    pub const TOP: Scope = Scope(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// One of the slices given to each run: an input when read, an output when written.
    Given(usize),
    /// Numbers that the tape holds.
    Table(usize),
}

/// A stretch of memory, indexed from 1. Outside it a read gives NaN and a write does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub memory: Memory,
    pub offset: usize,
    pub length: usize,
}

impl Place {
    /// The whole of a slice given to each run.
    pub fn given(slice: usize) -> Self {
        Self { memory: Memory::Given(slice), offset: 0, length: usize::MAX >> 1 }
    }

    pub fn part(self, offset: usize, length: usize) -> Self {
        Self { offset: self.offset + offset, length, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    Constant(u64),
    Counter(Scope),
    Load(Place, Wire),
    Apply(Op, [Wire; 3]),
    Reduce(Reduction, Scope, Wire),
    /// `value`, as something to differentiate by. `coordinate` says which.
    Variable {
        value: Wire,
        coordinate: Wire,
        scope: Scope,
    },
    /// The same value, with no derivative.
    Detach(Wire),
    /// `value`, differentiated as a power of `base` however it is computed.
    Power {
        value: Wire,
        base: Wire,
        exponent: u32,
    },
}

/// What a tape does besides computing, once for each pass through `scope`.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Store {
        scope: Scope,
        place: Place,
        index: Wire,
        value: Wire,
    },
    Add {
        scope: Scope,
        place: Place,
        index: Wire,
        value: Wire,
    },
    /// Appends to a stream. Streams written in one scope of one circuit come out in the same order.
    Push {
        scope: Scope,
        stream: usize,
        value: Wire,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub parent: Scope,
    pub first: Wire,
    pub last: Wire,
    pub depth: u32,
    /// About how many times it goes round.
    pub trips: f64,
}

#[derive(Clone, Copy)]
struct Traits {
    scope: Scope,
    varies: bool,
    /// The longest chain of operations that leads to it.
    height: u32,
}

#[derive(Clone)]
pub struct Circuit {
    pub(super) gates: Vec<Gate>,
    traits: Vec<Traits>,
    known: FxHashMap<Gate, Wire>,
    pub(super) loops: Vec<Loop>,
    pub(super) tables: Vec<Arc<Vec<f64>>>,
    table_numbers: FxHashMap<u128, usize>,
    pub(super) exponents: Vec<Number>,
}

impl Default for Circuit {
    fn default() -> Self {
        let top = Loop { parent: Scope::TOP, first: Self::ONE, last: Self::ONE, depth: 0, trips: 1.0 };
        let mut circuit = Self {
            gates: Vec::new(),
            traits: Vec::new(),
            known: FxHashMap::default(),
            loops: vec![top],
            tables: Vec::new(),
            table_numbers: FxHashMap::default(),
            exponents: Vec::new(),
        };
        circuit.constant(0.0);
        circuit.constant(1.0);
        circuit
    }
}

impl Circuit {
    pub const ZERO: Wire = Wire(0);
    pub const ONE: Wire = Wire(1);

    pub fn size(&self) -> usize {
        self.gates.len()
    }

    pub(super) fn gate(&self, wire: Wire) -> Gate {
        self.gates[wire.0 as usize]
    }

    pub fn scope(&self, wire: Wire) -> Scope {
        self.traits[wire.0 as usize].scope
    }

    /// Whether it depends on a variable.
    pub fn varies(&self, wire: Wire) -> bool {
        self.traits[wire.0 as usize].varies
    }

    /// Sorts what is known early before what is known late.
    pub(super) fn lateness(&self, wire: Wire) -> (u32, bool, u32) {
        let Traits { scope, varies, height } = self.traits[wire.0 as usize];
        (self.depth(scope), varies, height)
    }

    pub fn value(&self, wire: Wire) -> Option<f64> {
        if let Gate::Constant(bits) = self.gate(wire) { Some(f64::from_bits(bits)) } else { None }
    }

    pub(super) fn intern(&mut self, gate: Gate) -> Wire {
        if let Some(&wire) = self.known.get(&gate) {
            return wire;
        }
        let of = |wire: Wire| self.traits[wire.0 as usize];
        let fixed = |scope| Traits { scope, varies: false, height: 0 };
        let traits = match gate {
            Gate::Constant(_) => fixed(Scope::TOP),
            Gate::Counter(scope) => fixed(scope),
            Gate::Load(_, same) | Gate::Detach(same) => Traits { varies: false, ..of(same) },
            Gate::Apply(_, operands) => operands.map(of).into_iter().fold(fixed(Scope::TOP), |all, one| Traits {
                scope: self.inner(all.scope, one.scope),
                varies: all.varies || one.varies,
                height: all.height.max(one.height + 1),
            }),
            Gate::Reduce(_, scope, term) => Traits { scope: self.parent(scope), ..of(term) },
            Gate::Variable { value, scope, .. } => Traits { scope, varies: true, ..of(value) },
            Gate::Power { value, .. } => of(value),
        };
        let wire = Wire(self.gates.len() as u32);
        self.gates.push(gate);
        self.traits.push(traits);
        self.known.insert(gate, wire);
        wire
    }

    pub fn constant(&mut self, value: f64) -> Wire {
        self.intern(Gate::Constant((value + 0.0).to_bits()))
    }

    pub fn whole(&mut self, value: usize) -> Wire {
        self.constant(value as f64)
    }

    pub fn load(&mut self, place: Place, index: Wire) -> Wire {
        match (place.memory, self.value(index)) {
            (Memory::Table(table), Some(index)) => self.constant(place.read(&self.tables[table], index)),
            _ => self.intern(Gate::Load(place, index)),
        }
    }

    /// Reads one number of a given slice, counting from 0.
    pub fn input(&mut self, slice: usize, position: usize) -> Wire {
        self.load(Place::given(slice).part(position, 1), Self::ONE)
    }

    /// Writes one number of an output slice, counting from 0.
    pub fn output(slice: usize, position: usize, value: Wire) -> Effect {
        Effect::Store { scope: Scope::TOP, place: Place::given(slice).part(position, 1), index: Self::ONE, value }
    }

    /// Marks `value` as the variable with this coordinate, counting from 1, once in each pass through `scope`.
    pub fn variable(&mut self, value: Wire, coordinate: Wire, scope: Scope) -> Wire {
        self.intern(Gate::Variable { value, coordinate, scope })
    }

    pub(super) fn table(&mut self, array: &Array) -> Place {
        let table = *self.table_numbers.entry(array.fingerprint()).or_insert_with(|| {
            self.tables.push(array.floats().unwrap_or_default());
            self.tables.len() - 1
        });
        Place { memory: Memory::Table(table), offset: 0, length: self.tables[table].len() }
    }

    pub fn apply(&mut self, op: Op, operands: &[Wire]) -> Wire {
        let [a, b, c] = std::array::from_fn(|k| operands.get(k).copied().unwrap_or(Self::ZERO));
        let negated = |wire| if let Gate::Apply(Op::Neg, [inner, ..]) = self.gate(wire) { Some(inner) } else { None };
        match (op, [a, b, c].map(|wire| self.value(wire)), negated(a), negated(b)) {
            (_, [Some(a), Some(b), Some(c)], ..) => self.constant(op.apply(a, b, c)),
            (Op::Call(Function::If), [Some(condition), ..], ..) if !condition.is_nan() => {
                [c, b][usize::from(condition != 0.0)]
            }
            (Op::Add | Op::Mul | Op::Gate, [None, Some(_), _], ..) => self.apply(op, &[b, a]),
            (Op::Add, [Some(0.0), ..], ..) | (Op::Mul, [Some(1.0), ..], ..) => b,
            (Op::Sub, [_, Some(0.0), _], ..) | (Op::Div, [_, Some(1.0), _], ..) | (Op::Gate, [Some(0.0), ..], ..) => a,
            (Op::Gate, [Some(factor), ..], ..) if factor.is_finite() => self.mul(a, b),
            (Op::Mul, [Some(-1.0), ..], ..) | (Op::Sub, [Some(0.0), ..], ..) => self.neg(b),
            (Op::Neg, _, Some(inner), _) => inner,
            (Op::Add, _, _, Some(inner)) => self.sub(a, inner),
            (Op::Add, _, Some(inner), _) => self.sub(b, inner),
            (Op::Sub, _, _, Some(inner)) => self.add(a, inner),
            // Signs move outward, where a sum or a constant absorbs them.
            (Op::Mul, [Some(factor), ..], _, Some(inner)) => self.scale(-factor, inner),
            (Op::Mul | Op::Div | Op::Gate, _, Some(inner), _) => self.negative(op, inner, b),
            (Op::Mul | Op::Div | Op::Gate, _, _, Some(inner)) => self.negative(op, a, inner),
            (Op::Mul, [Some(factor), ..], ..)
                if let Gate::Apply(Op::Mul, [other, rest, _]) = self.gate(b)
                    && let Some(other) = self.value(other)
                    && (factor * other).is_normal() =>
            {
                self.scale(factor * other, rest)
            }
            (Op::Add | Op::Mul, [None, ..], ..) if b < a => self.intern(Gate::Apply(op, [b, a, c])),
            _ => self.intern(Gate::Apply(op, [a, b, c])),
        }
    }

    fn negative(&mut self, op: Op, a: Wire, b: Wire) -> Wire {
        let magnitude = self.apply(op, &[a, b]);
        self.neg(magnitude)
    }

    pub fn add(&mut self, a: Wire, b: Wire) -> Wire {
        self.apply(Op::Add, &[a, b])
    }

    pub fn sub(&mut self, a: Wire, b: Wire) -> Wire {
        self.apply(Op::Sub, &[a, b])
    }

    pub fn mul(&mut self, a: Wire, b: Wire) -> Wire {
        self.apply(Op::Mul, &[a, b])
    }

    pub fn div(&mut self, a: Wire, b: Wire) -> Wire {
        self.apply(Op::Div, &[a, b])
    }

    pub fn neg(&mut self, a: Wire) -> Wire {
        self.apply(Op::Neg, &[a])
    }

    pub fn scale(&mut self, factor: f64, a: Wire) -> Wire {
        let factor = self.constant(factor);
        self.mul(factor, a)
    }

    pub fn shift(&mut self, amount: f64, a: Wire) -> Wire {
        let amount = self.constant(amount);
        self.add(amount, a)
    }

    pub fn call(&mut self, function: Function, operands: &[Wire]) -> Wire {
        self.apply(Op::Call(function), operands)
    }

    /// Combines wires with what is known earliest first, so that it can leave a loop or the critical path.
    pub fn combine(&mut self, op: Op, mut wires: Vec<Wire>) -> Option<Wire> {
        wires.sort_by_key(|&wire| self.lateness(wire));
        wires.into_iter().reduce(|all, one| self.apply(op, &[all, one]))
    }

    pub fn sum(&mut self, wires: Vec<Wire>) -> Wire {
        self.combine(Op::Add, wires).unwrap_or(Self::ZERO)
    }

    /// A loop from `first` to `last`, both included. Loops with the same ends in the same place are one.
    pub fn open(&mut self, parent: Scope, first: Wire, last: Wire, trips: f64) -> Scope {
        let same = self.loops.iter().skip(1).position(|l| (l.parent, l.first, l.last) == (parent, first, last));
        let position = same.map_or(self.loops.len(), |position| position + 1);
        if same.is_none() {
            self.loops.push(Loop { parent, first, last, depth: self.depth(parent) + 1, trips });
        }
        Scope(position as u32)
    }

    pub fn counter(&mut self, scope: Scope) -> Wire {
        self.intern(Gate::Counter(scope))
    }

    pub(super) fn reduce(&mut self, reduction: Reduction, scope: Scope, term: Wire) -> Wire {
        self.intern(Gate::Reduce(reduction, scope, term))
    }

    /// The sum of `term` over the loops from `scope` out to, but without, `outer`.
    pub fn total(&mut self, mut term: Wire, mut scope: Scope, outer: Scope) -> Wire {
        while scope != outer {
            term = self.reduce(Reduction::Sum, scope, term);
            scope = self.parent(scope);
        }
        term
    }

    pub(super) fn loop_of(&self, scope: Scope) -> Loop {
        self.loops[scope.0 as usize]
    }

    pub fn parent(&self, scope: Scope) -> Scope {
        self.loop_of(scope).parent
    }

    pub fn depth(&self, scope: Scope) -> u32 {
        self.loop_of(scope).depth
    }

    /// The deeper of two scopes, of which one holds the other.
    pub fn inner(&self, a: Scope, b: Scope) -> Scope {
        if self.depth(b) > self.depth(a) { b } else { a }
    }

    /// `scope` and the loops around it, innermost first.
    pub fn enclosing(&self, scope: Scope) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(scope), |&scope| Some(self.parent(scope))).take(self.depth(scope) as usize)
    }

    /// About how many times `scope` is passed through.
    pub fn passes(&self, scope: Scope) -> f64 {
        self.enclosing(scope).map(|scope| self.loop_of(scope).trips).product()
    }

    /// The number of passes through `scope` and the number of the current one, from 1, if its loops have fixed ends.
    pub fn numbering(&mut self, scope: Scope) -> Option<(usize, Wire)> {
        let (mut count, mut number) = (1, Self::ONE);
        for scope in self.enclosing(scope).collect::<Vec<_>>() {
            let Loop { first, last, .. } = self.loop_of(scope);
            let trips = (self.value(last)? - self.value(first)? + 1.0).max(0.0) as usize;
            let counter = self.counter(scope);
            let done = self.sub(counter, first);
            let skipped = self.scale(count as f64, done);
            (count, number) = (trips.checked_mul(count)?, self.add(number, skipped));
        }
        Some((count, number))
    }

    /// The least and greatest values of an index, if it is affine in the counters.
    pub(super) fn extent(&self, wire: Wire) -> Option<(f64, f64)> {
        match self.gate(wire) {
            Gate::Constant(bits) => Some((f64::from_bits(bits), f64::from_bits(bits))),
            Gate::Counter(scope) => {
                Some((self.extent(self.loop_of(scope).first)?.0, self.extent(self.loop_of(scope).last)?.1))
            }
            Gate::Apply(op @ (Op::Add | Op::Sub | Op::Mul | Op::Neg), [a, b, _]) if self.lateness(wire).2 < 12 => {
                let ((a, b), (c, d)) = (self.extent(a)?, self.extent(b)?);
                let corners = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| op.apply(x, y, 0.0));
                Some((corners.into_iter().reduce(f64::min)?, corners.into_iter().reduce(f64::max)?))
            }
            _ => None,
        }
    }
}

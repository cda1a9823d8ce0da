//! Simple gates, interned in an arena with operands first. Each belongs to the innermost loop that it depends on,
//! so whatever a loop does not change is outside it from the start.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::op::Reduction;
use super::{Memory, Op, Place, WriteMode};
use crate::expr::{Array, Number};

/// The inside of a loop, or the top level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope(pub(super) u32);

impl Scope {
    pub const TOP: Scope = Scope(0);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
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

/// The output of a gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire(pub(super) u32);

impl Wire {
    pub(super) fn index(self) -> usize {
        self.0 as usize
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
    /// `value`, differentiated as a power of `base` however it is computed. `exponent` is a place in the circuit's
    /// list.
    Power {
        value: Wire,
        base: Wire,
        exponent: u32,
    },
}

/// What a tape does besides computing, once for each pass through `scope`.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Write {
        scope: Scope,
        place: Place,
        index: Wire,
        value: Wire,
        mode: WriteMode,
    },
    /// Appends to a stream. Streams written in one scope of one circuit come out in the same order.
    Push {
        scope: Scope,
        stream: usize,
        value: Wire,
    },
}

impl Effect {
    pub fn store(scope: Scope, place: Place, index: Wire, value: Wire) -> Self {
        Self::Write { scope, place, index, value, mode: WriteMode::Replace }
    }

    pub fn add(scope: Scope, place: Place, index: Wire, value: Wire) -> Self {
        Self::Write { scope, place, index, value, mode: WriteMode::Add }
    }
}

/// What a gate inherits from its operands.
#[derive(Clone, Copy)]
struct Traits {
    scope: Scope,
    varies: bool,
    /// The longest chain of operations that leads to it.
    height: u32,
}

#[derive(Clone)]
pub struct Circuit {
    /// The columns whose cells must be given for each shuffled batch.
    pub gathered: Vec<Arc<Vec<f64>>>,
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
            gathered: Vec::new(),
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
        self.gates[wire.index()]
    }

    pub fn scope(&self, wire: Wire) -> Scope {
        self.traits[wire.index()].scope
    }

    /// Whether it depends on a variable.
    pub fn varies(&self, wire: Wire) -> bool {
        self.traits[wire.index()].varies
    }

    pub(super) fn height(&self, wire: Wire) -> u32 {
        self.traits[wire.index()].height
    }

    /// The wire that computes the value of this one, past the gates that only say how to differentiate it.
    pub(super) fn source(&self, mut wire: Wire) -> Wire {
        while let Gate::Variable { value, .. } | Gate::Power { value, .. } | Gate::Detach(value) = self.gate(wire) {
            wire = value;
        }
        wire
    }

    /// Sorts what is known early before what is known late.
    pub(super) fn lateness(&self, wire: Wire) -> impl Ord + use<> {
        let Traits { scope, varies, height } = self.traits[wire.index()];
        (self.depth(scope), varies, height)
    }

    pub fn value(&self, wire: Wire) -> Option<f64> {
        if let Gate::Constant(bits) = self.gate(wire) { Some(f64::from_bits(bits)) } else { None }
    }

    pub(super) fn intern(&mut self, gate: Gate) -> Wire {
        if let Some(&wire) = self.known.get(&gate) {
            return wire;
        }
        let of = |wire: Wire| self.traits[wire.index()];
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
        Effect::store(Scope::TOP, Place::given(slice).part(position, 1), Self::ONE, value)
    }

    /// Marks `value` as the variable with this coordinate, counting from 1, once in each pass through `scope`.
    pub fn variable(&mut self, value: Wire, coordinate: Wire, scope: Scope) -> Wire {
        self.intern(Gate::Variable { value, coordinate, scope })
    }

    /// The same value, with no derivative.
    pub fn detached(&mut self, wire: Wire) -> Wire {
        self.intern(Gate::Detach(wire))
    }

    pub(super) fn table(&mut self, array: &Array) -> Place {
        let table = *self.table_numbers.entry(array.fingerprint()).or_insert_with(|| {
            self.tables.push(array.floats().unwrap_or_default());
            self.tables.len() - 1
        });
        Place { memory: Memory::Table(table), offset: 0, length: self.tables[table].len() }
    }
}

//! Which loops run in lanes, and how each wire then differs from lane to lane.

use itertools::Itertools;

use crate::eval::circuit::Gate;
use crate::eval::{Circuit, Op, Scope, Wire};

/// Lanes repay their overhead from this many trips, and are filled well enough from the second figure.
const FEWEST_LANES: f64 = 4.0;
const PLENTY_OF_LANES: f64 = 64.0;
/// With a shorter stride than this, the index in every lane is exact.
const LONGEST_STRIDE: u64 = 1 << 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    /// A whole number that grows by this from one lane to the next; its scalar register has the first.
    Strided(i64),
    Uniform,
    Varying,
}

pub struct Spreads {
    /// For each scope, the loop at or around it that runs in lanes.
    lane_loops: Vec<Option<Scope>>,
    wires: Vec<Spread>,
}

impl Spreads {
    /// An outer loop in lanes walks down the columns of a matrix that is stored by rows. The inner one may do better.
    pub fn new(circuit: &Circuit) -> Self {
        let outer = Self::with(circuit, lane_loops(circuit, &[]));
        let is_long = |scope: Scope| !outer.fills_lanes(scope) && circuit.loop_of(scope).trips >= PLENTY_OF_LANES;
        let scopes = outer.scattered_loads(circuit).filter(|&scope| is_long(scope));
        let barred: Vec<Scope> = scopes.filter_map(|scope| outer.lane_loops[scope.index()]).unique().collect();
        if barred.is_empty() {
            return outer;
        }
        let inner = Self::with(circuit, lane_loops(circuit, &barred));
        let count = |spreads: &Self| spreads.scattered_loads(circuit).map(|scope| circuit.passes(scope)).sum::<f64>();
        let keeps_lanes = (1..circuit.loops.len())
            .all(|k| inner.lane_loops[k].is_some() || !is_long(Scope(k as u32)) || outer.lane_loops[k].is_none());
        if keeps_lanes && count(&inner) < count(&outer) { inner } else { outer }
    }

    fn with(circuit: &Circuit, lane_loops: Vec<Option<Scope>>) -> Self {
        let mut spreads = Self { lane_loops, wires: Vec::with_capacity(circuit.size()) };
        for &gate in &circuit.gates {
            spreads.wires.push(spreads.of_gate(circuit, gate));
        }
        spreads
    }

    /// The scope of each load whose lanes do not lie side by side.
    fn scattered_loads(&self, circuit: &Circuit) -> impl Iterator<Item = Scope> {
        circuit.gates.iter().filter_map(|&gate| match gate {
            Gate::Load(_, index) if !matches!(self.of(index), Spread::Uniform | Spread::Strided(0 | 1)) => {
                Some(circuit.scope(index))
            }
            _ => None,
        })
    }

    pub fn of(&self, wire: Wire) -> Spread {
        self.wires[wire.index()]
    }

    /// Whether this loop puts one value of its counter in each lane.
    pub fn fills_lanes(&self, scope: Scope) -> bool {
        self.lane_loops[scope.index()] == Some(scope)
    }

    /// Whether it or a loop around it does.
    pub fn is_in_lanes(&self, scope: Scope) -> bool {
        self.lane_loops[scope.index()].is_some()
    }

    fn of_gate(&self, circuit: &Circuit, gate: Gate) -> Spread {
        let is_whole = |value: f64| f64::from(value as i32) == value;
        match gate {
            Gate::Constant(bits) if is_whole(f64::from_bits(bits)) => Spread::Strided(0),
            Gate::Counter(scope) => Spread::Strided(self.fills_lanes(scope).into()),
            Gate::Load(_, index) => self.following(&[index]),
            Gate::Apply(op, [a, b, _]) if let Some(stride) = self.stride(circuit, op, a, b) => Spread::Strided(stride),
            Gate::Apply(_, operands) => self.following(&operands),
            Gate::Reduce(_, scope, _) if self.is_in_lanes(circuit.parent(scope)) => Spread::Varying,
            Gate::Constant(_) | Gate::Reduce(..) => Spread::Uniform,
            Gate::Variable { value, .. } | Gate::Power { value, .. } | Gate::Detach(value) => self.of(value),
        }
    }

    fn following(&self, operands: &[Wire]) -> Spread {
        let is_uniform = |&wire: &Wire| matches!(self.of(wire), Spread::Uniform | Spread::Strided(0));
        if operands.iter().all(is_uniform) { Spread::Uniform } else { Spread::Varying }
    }

    fn stride(&self, circuit: &Circuit, op: Op, a: Wire, b: Wire) -> Option<i64> {
        let (Spread::Strided(of_a), Spread::Strided(of_b)) = (self.of(a), self.of(b)) else { return None };
        let stride = match op {
            Op::Add => of_a + of_b,
            Op::Sub => of_a - of_b,
            Op::Neg => -of_a,
            Op::Mul => of_b.checked_mul(circuit.value(a)? as i64)?,
            _ => return None,
        };
        (stride.unsigned_abs() < LONGEST_STRIDE).then_some(stride)
    }
}

/// The outermost loops that have enough trips, and whose inner loops are the same in every lane.
fn lane_loops(circuit: &Circuit, barred: &[Scope]) -> Vec<Option<Scope>> {
    let mut suits: Vec<bool> = circuit.loops.iter().map(|outer| outer.trips >= FEWEST_LANES).collect();
    barred.iter().for_each(|scope| suits[scope.index()] = false);
    for inner in &circuit.loops[1..] {
        for scope in circuit.enclosing(inner.parent) {
            let outer = circuit.loop_of(scope);
            let is_same = [inner.first, inner.last].iter().all(|&end| circuit.depth(circuit.scope(end)) < outer.depth);
            suits[scope.index()] &= is_same && outer.trips >= inner.trips.min(PLENTY_OF_LANES);
        }
    }
    let mut chosen = vec![None];
    for (number, this) in circuit.loops.iter().enumerate().skip(1) {
        chosen.push(chosen[this.parent.index()].or(suits[number].then_some(Scope(number as u32))));
    }
    chosen
}

//! Circuit to tape: which loops run in lanes, how many passes each needs, and the order of the steps.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::circuit::Gate;
use super::op::Reduction;
use super::tape::{Indexes, Loop, Register, Step};
use super::{Circuit, Effect, Memory, Op, Place, Scope, Tape, Wire, allocate, fuse};

/// Lanes repay their overhead from this many trips, and are filled well enough from the second figure.
const FEWEST_LANES: f64 = 4.0;
const PLENTY_OF_LANES: f64 = 64.0;

/// How a wire differs from lane to lane.
#[derive(Clone, Copy, PartialEq)]
enum Spread {
    /// A whole number that grows by this from one lane to the next; its scalar register has the first.
    Strided(i64),
    Uniform,
    Varying,
}

/// What a loop is run for.
#[derive(Clone, Copy)]
enum Task {
    Total(Wire),
    Effect(Effect),
}

struct Scheduler<'a> {
    circuit: &'a Circuit,
    /// For each scope, the loop at or around it that runs in lanes.
    lane_loop: Vec<Option<Scope>>,
    spread: Vec<Spread>,
    scalars: FxHashMap<Wire, u32>,
    constants: Vec<f64>,
    next_scalar: u32,
    next_block: u32,
}

impl Circuit {
    /// The tape that has these effects. It computes nothing that they do not need.
    pub fn tape(&self, effects: &[Effect]) -> Tape {
        let mut scheduler = Scheduler::new(self);
        let tasks: Vec<Task> = effects.iter().copied().map(Task::Effect).collect();
        scheduler.number_constants(&tasks);
        let mut top = scheduler.pass(Scope::TOP, &tasks);
        let blocks = allocate::allocate(&mut top.body);
        let Scheduler { constants, next_scalar, .. } = scheduler;
        Tape {
            top,
            constants,
            scalars: next_scalar as usize,
            blocks,
            tables: self.tables.clone(),
            arch: pulp::Arch::new(),
            abandonable: false,
        }
    }

    /// The wire that computes the value of this one.
    fn source(&self, mut wire: Wire) -> Wire {
        while let Gate::Variable { value, .. } | Gate::Power { value, .. } | Gate::Detach(value) = self.gate(wire) {
            wire = value;
        }
        wire
    }

    /// The given slice and the position in it, if they are the same in every run.
    fn fixed(&self, place: Place, index: Wire) -> Option<(usize, usize)> {
        let Memory::Given(slice) = place.memory else { return None };
        Some((slice, place.position(self.value(index)?, usize::MAX)?))
    }

    /// The outermost loops that have enough trips, and whose inner loops are the same in every lane.
    fn lane_loops(&self) -> Vec<Option<Scope>> {
        let mut suits: Vec<bool> = self.loops.iter().map(|outer| outer.trips >= FEWEST_LANES).collect();
        for inner in &self.loops[1..] {
            for scope in self.enclosing(inner.parent) {
                let outer = self.loop_of(scope);
                let same = [inner.first, inner.last].iter().all(|&end| self.depth(self.scope(end)) < outer.depth);
                suits[scope.0 as usize] &= same && outer.trips >= inner.trips.min(PLENTY_OF_LANES);
            }
        }
        let mut chosen = vec![None];
        for (number, this) in self.loops.iter().enumerate().skip(1) {
            chosen.push(chosen[this.parent.0 as usize].or(suits[number].then_some(Scope(number as u32))));
        }
        chosen
    }
}

impl<'a> Scheduler<'a> {
    fn new(circuit: &'a Circuit) -> Self {
        let lane_loop = circuit.lane_loops();
        let mut spread: Vec<Spread> = Vec::with_capacity(circuit.size());
        for &gate in &circuit.gates {
            let of = |wire: Wire| spread[wire.0 as usize];
            let is_uniform = |wire: &Wire| matches!(of(*wire), Spread::Uniform | Spread::Strided(0));
            let follows =
                |operands: &[Wire]| if operands.iter().all(is_uniform) { Spread::Uniform } else { Spread::Varying };
            spread.push(match gate {
                Gate::Constant(bits) if f64::from_bits(bits) as i32 as f64 == f64::from_bits(bits) => {
                    Spread::Strided(0)
                }
                Gate::Constant(_) => Spread::Uniform,
                Gate::Counter(scope) => Spread::Strided((lane_loop[scope.0 as usize] == Some(scope)).into()),
                Gate::Load(_, index) => follows(&[index]),
                Gate::Apply(op, operands @ [a, b, _]) => {
                    let stride = match (op, of(a), of(b), circuit.value(a)) {
                        (Op::Add, Spread::Strided(a), Spread::Strided(b), _) => a.checked_add(b),
                        (Op::Sub, Spread::Strided(a), Spread::Strided(b), _) => a.checked_sub(b),
                        (Op::Neg, Spread::Strided(a), ..) => a.checked_neg(),
                        (Op::Mul, Spread::Strided(_), Spread::Strided(b), Some(a)) => b.checked_mul(a as i64),
                        _ => None,
                    };
                    stride
                        .filter(|stride| stride.unsigned_abs() < 1 << 32)
                        .map_or_else(|| follows(&operands), Spread::Strided)
                }
                Gate::Reduce(_, scope, _) if lane_loop[circuit.parent(scope).0 as usize].is_some() => Spread::Varying,
                Gate::Reduce(..) => Spread::Uniform,
                Gate::Variable { value, .. } | Gate::Power { value, .. } | Gate::Detach(value) => of(value),
            });
        }
        Self {
            circuit,
            lane_loop,
            spread,
            scalars: FxHashMap::default(),
            constants: Vec::new(),
            next_scalar: 0,
            next_block: 0,
        }
    }

    fn number_constants(&mut self, tasks: &[Task]) {
        for wire in [Circuit::ZERO, Circuit::ONE].into_iter().chain(self.needs(Scope::TOP, tasks).into_keys()) {
            if let Some(value) = self.circuit.value(wire).filter(|_| !self.scalars.contains_key(&wire)) {
                self.scalar(wire);
                self.constants.push(value);
            }
        }
        self.next_block = self.circuit.size() as u32;
    }

    fn operands(&self, wire: Wire) -> impl Iterator<Item = Wire> + use<'a> {
        let circuit = self.circuit;
        let (operands, count) = match circuit.gate(wire) {
            Gate::Load(_, index) => ([index; 3], 1),
            Gate::Apply(op, operands) => (operands, op.arity()),
            Gate::Reduce(_, scope, term) => ([term, circuit.loop_of(scope).first, circuit.loop_of(scope).last], 3),
            _ => ([wire; 3], 0),
        };
        operands.into_iter().take(count).map(|operand| circuit.source(operand))
    }

    /// The scope that a task is done in, and the wires that it reads, the ends of the loops on the way included.
    fn reads(&self, task: Task) -> (Scope, Vec<Wire>) {
        let (scope, wires) = match task {
            Task::Total(total) => match self.circuit.gate(total) {
                Gate::Reduce(_, scope, term) => (scope, vec![term]),
                _ => unreachable!("only a reduction is a total"),
            },
            Task::Effect(Effect::Push { scope, value, .. }) => (scope, vec![value]),
            Task::Effect(Effect::Store { scope, index, value, .. } | Effect::Add { scope, index, value, .. }) => {
                (scope, vec![index, value])
            }
        };
        let ends =
            self.circuit.enclosing(scope).map(|scope| self.circuit.loop_of(scope)).flat_map(|l| [l.first, l.last]);
        (scope, wires.into_iter().chain(ends).map(|wire| self.circuit.source(wire)).collect())
    }

    /// The wires at or inside `scope` that the tasks need, with the number of uses of each.
    fn needs(&self, scope: Scope, tasks: &[Task]) -> BTreeMap<Wire, u32> {
        let mut uses: FxHashMap<Wire, u32> = FxHashMap::default();
        let mut pending: Vec<Wire> = tasks.iter().flat_map(|&task| self.reads(task).1).collect();
        while let Some(wire) = pending.pop() {
            if self.circuit.depth(self.circuit.scope(wire)) >= self.circuit.depth(scope) {
                let count = uses.entry(wire).or_default();
                *count += 1;
                pending.extend(self.operands(wire).filter(|_| *count == 1));
            }
        }
        uses.into_iter().collect()
    }

    /// One pass through `scope` for these tasks. An inner loop runs again for each total that it has to wait for.
    fn pass(&mut self, scope: Scope, tasks: &[Task]) -> Loop {
        let circuit = self.circuit;
        let uses = self.needs(scope, tasks);
        let mut stages: FxHashMap<Wire, usize> = FxHashMap::default();
        let mut wires: BTreeMap<usize, Vec<Wire>> = BTreeMap::new();
        let mut inner: BTreeMap<(usize, Scope), Vec<Task>> = BTreeMap::new();
        for &wire in uses.keys() {
            let mut stage = self.operands(wire).filter_map(|operand| stages.get(&operand).copied()).max().unwrap_or(0);
            match circuit.gate(wire) {
                _ if circuit.scope(wire) != scope => {}
                Gate::Reduce(_, child, _) => {
                    inner.entry((stage, child)).or_default().push(Task::Total(wire));
                    stage += 1;
                }
                _ => wires.entry(stage).or_default().push(wire),
            }
            stages.insert(wire, stage);
        }
        let mut own = Vec::new();
        for &task in tasks {
            let (home, reads) = self.reads(task);
            let stage = reads.iter().filter_map(|wire| stages.get(wire).copied()).max().unwrap_or(0);
            match circuit.enclosing(home).find(|&child| circuit.parent(child) == scope) {
                Some(child) => inner.entry((stage, child)).or_default().push(task),
                None => own.push(task),
            }
        }

        let mut body = Body { scope, uses, steps: Vec::new(), totals: Vec::new(), cost: 0.0 };
        for stage in 0..=stages.values().copied().max().unwrap_or(0) {
            wires.remove(&stage).into_iter().flatten().for_each(|wire| self.compute(wire, &mut body));
            for (&(_, child), tasks) in inner.range((stage, Scope::TOP)..(stage + 1, Scope::TOP)) {
                let child_pass = self.pass(child, tasks);
                body.cost += child_pass.cost * circuit.loop_of(child).trips;
                body.steps.push(Step::Loop(Box::new(child_pass)));
            }
        }
        own.into_iter().for_each(|task| self.finish(task, &mut body));
        let counter = body.uses.keys().find(|&&wire| circuit.gate(wire) == Gate::Counter(scope));
        let written = tasks.iter().filter_map(|task| match task {
            Task::Effect(Effect::Add { place, .. }) if let Memory::Given(slice) = place.memory => Some(Some(slice)),
            Task::Effect(Effect::Store { .. }) => Some(None),
            _ => None,
        });
        let mut steps = body.steps;
        fuse::fuse(&mut steps, |block| body.uses.get(&Wire(block)) == Some(&1));
        Loop {
            counter: self.scalar(counter.copied().unwrap_or(Wire(u32::MAX - scope.0))),
            first: self.scalar(circuit.source(circuit.loop_of(scope).first)),
            last: self.scalar(circuit.source(circuit.loop_of(scope).last)),
            lanes: self.lane_loop[scope.0 as usize] == Some(scope),
            totals: body.totals,
            body: steps,
            cost: body.cost,
            adds_to: written.collect(),
        }
    }

    fn scalar(&mut self, wire: Wire) -> u32 {
        *self.scalars.entry(wire).or_insert_with(|| {
            self.next_scalar += 1;
            self.next_scalar - 1
        })
    }

    /// The register with a wire's value. Until they are allocated, a block has the number of its wire.
    fn register(&mut self, wire: Wire, body: &mut Body) -> Register {
        let wire = self.circuit.source(wire);
        match self.spread[wire.0 as usize] {
            Spread::Uniform | Spread::Strided(0) => Register::Scalar(self.scalar(wire)),
            Spread::Varying => Register::Block(wire.0),
            Spread::Strided(stride) => {
                let first = self.scalar(wire);
                Register::Block(self.ramp(first, stride as f64, body))
            }
        }
    }

    fn block(&mut self, wire: Wire, body: &mut Body) -> u32 {
        match self.register(wire, body) {
            Register::Block(block) => block,
            Register::Scalar(first) => self.ramp(first, 0.0, body),
        }
    }

    fn ramp(&mut self, first: u32, stride: f64, body: &mut Body) -> u32 {
        self.next_block += 1;
        body.steps.push(Step::Ramp { out: self.next_block, first, stride });
        self.next_block
    }

    fn indexes(&mut self, wire: Wire) -> Indexes {
        let wire = self.circuit.source(wire);
        match self.spread[wire.0 as usize] {
            Spread::Varying => Indexes::Block(wire.0),
            Spread::Uniform => Indexes::Strided { first: self.scalar(wire), stride: 0 },
            Spread::Strided(stride) => Indexes::Strided { first: self.scalar(wire), stride },
        }
    }

    fn compute(&mut self, wire: Wire, body: &mut Body) {
        let circuit = self.circuit;
        let step = match (circuit.gate(wire), self.spread[wire.0 as usize] == Spread::Varying) {
            (Gate::Load(place, index), false) if let Some((slice, position)) = circuit.fixed(place, index) => {
                Step::Fetch { slice, moves: vec![(self.scalar(wire), position)] }
            }
            (Gate::Load(place, index), false) => {
                Step::Load { out: self.scalar(wire), place, index: self.scalar(circuit.source(index)) }
            }
            (Gate::Load(place, index), true) => match (place, self.indexes(index)) {
                (Place { memory: Memory::Table(table), offset: 0, length }, Indexes::Strided { first, stride: 1 }) => {
                    Step::Columns { first, length, tables: vec![(wire.0, table)] }
                }
                (_, indexes) => Step::LoadLanes { out: wire.0, place, indexes },
            },
            (Gate::Apply(op, operands), false) => {
                Step::Apply { op, out: self.scalar(wire), operands: operands.map(|w| self.scalar(circuit.source(w))) }
            }
            (Gate::Apply(op, operands), true) => {
                Step::ApplyLanes { op, out: wire.0, operands: operands.map(|operand| self.register(operand, body)) }
            }
            _ => return,
        };
        body.cost += if let Gate::Apply(op, _) = circuit.gate(wire) { op.cost() } else { 1.0 };
        body.steps.push(step);
    }

    /// Emits the last step of a task.
    fn finish(&mut self, task: Task, body: &mut Body) {
        let (circuit, lane_loop) = (self.circuit, self.lane_loop[body.scope.0 as usize]);
        let step = match task {
            Task::Total(wire) => {
                let Gate::Reduce(reduction, _, term) = circuit.gate(wire) else { return };
                let register = self.register(wire, body);
                body.totals.push((reduction, register));
                match (register, lane_loop) {
                    (Register::Block(total), _) => {
                        Step::Accumulate { reduction, total, term: self.register(term, body) }
                    }
                    (Register::Scalar(_), Some(_)) if reduction == Reduction::Sum => {
                        Step::Sum { weight: None, terms: vec![(self.block(term, body), body.totals.len() - 1)] }
                    }
                    (Register::Scalar(total), Some(_)) => {
                        Step::Collect { reduction, total, term: self.block(term, body) }
                    }
                    (Register::Scalar(out), None) => {
                        Step::Apply { op: reduction.op(), out, operands: [out, self.scalar(circuit.source(term)), 0] }
                    }
                }
            }
            Task::Effect(Effect::Push { stream, value, .. }) if lane_loop.is_some() => {
                Step::Push { stream, value: Register::Block(self.block(value, body)) }
            }
            Task::Effect(Effect::Push { stream, value, .. }) => {
                Step::Push { stream, value: self.register(value, body) }
            }
            Task::Effect(
                effect @ (Effect::Store { place, index, value, .. } | Effect::Add { place, index, value, .. }),
            ) => {
                let add = matches!(effect, Effect::Add { .. });
                match lane_loop {
                    Some(_) => {
                        Step::WriteLanes { add, place, indexes: self.indexes(index), value: self.block(value, body) }
                    }
                    None if let Some((slice, position)) = circuit.fixed(place, index) => {
                        Step::Put { add, slice, moves: vec![(self.scalar(circuit.source(value)), position)] }
                    }
                    None => Step::Write {
                        add,
                        place,
                        index: self.scalar(circuit.source(index)),
                        value: self.scalar(circuit.source(value)),
                    },
                }
            }
        };
        body.cost += 1.0;
        body.steps.push(step);
    }
}

/// The steps of one pass, as they are emitted.
struct Body {
    scope: Scope,
    uses: BTreeMap<Wire, u32>,
    steps: Vec<Step>,
    totals: Vec<(Reduction, Register)>,
    cost: f64,
}

//! Circuit to tape: how many passes each loop needs, and the order of the steps.

mod allocate;
mod emit;
mod fuse;
mod spread;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::circuit::Gate;
use super::op::Reduction;
use super::tape::{BlockId, Loop, Register, ScalarId, Step};
use super::{Circuit, Effect, Memory, Scope, Tape, Wire, WriteMode};
use spread::Spreads;

/// What a loop is run for.
#[derive(Clone, Copy)]
enum Task {
    Total { total: Wire, reduction: Reduction, scope: Scope, term: Wire },
    Effect(Effect),
}

/// How many times each wire is used.
type Uses = BTreeMap<Wire, u32>;

/// The work of a pass that can be done once the inner loops of the stages before it have run.
#[derive(Default)]
struct Stage {
    wires: Vec<Wire>,
    loops: BTreeMap<Scope, Vec<Task>>,
}

/// The steps of one pass, as they are emitted.
struct Body {
    scope: Scope,
    steps: Vec<Step>,
    totals: Vec<(Reduction, Register)>,
    cost: f64,
}

struct Scheduler<'a> {
    circuit: &'a Circuit,
    spreads: Spreads,
    scalars: FxHashMap<Wire, ScalarId>,
    /// Until blocks are allocated, each has the number of its wire, or one past them all.
    last_block: BlockId,
    most_totals: usize,
}

impl Circuit {
    /// The tape that has these effects. It computes nothing that they do not need.
    pub fn tape(&self, effects: &[Effect]) -> Tape {
        let (spreads, last_block) = (Spreads::new(self), self.size() as BlockId);
        let mut scheduler =
            Scheduler { circuit: self, spreads, scalars: FxHashMap::default(), last_block, most_totals: 0 };
        let tasks: Vec<Task> = effects.iter().copied().map(Task::Effect).collect();
        let constants = scheduler.number_constants(&tasks);
        let mut top = scheduler.pass(Scope::TOP, &tasks);
        let tape = Tape {
            blocks: allocate::allocate(&mut top.body),
            abandonable: top.cost >= Tape::INTERRUPTIBLE_COST as f64,
            top,
            constants,
            scalars: scheduler.scalars.len(),
            totals: scheduler.most_totals,
            tables: self.tables.clone(),
            arch: pulp::Arch::new(),
        };
        assert!(tape.is_valid(), "the scheduler has made a tape that is not safe to run");
        tape
    }
}

impl<'a> Scheduler<'a> {
    /// Gives the constants the first scalar registers, and returns their values.
    fn number_constants(&mut self, tasks: &[Task]) -> Vec<f64> {
        let needed = self.needs(Scope::TOP, tasks).into_keys().filter(|&wire| wire > Circuit::ONE);
        let mut constants = Vec::new();
        for wire in [Circuit::ZERO, Circuit::ONE].into_iter().chain(needed) {
            if let Some(value) = self.circuit.value(wire) {
                self.scalar(wire);
                constants.push(value);
            }
        }
        constants
    }

    /// One pass through `scope` for these tasks.
    fn pass(&mut self, scope: Scope, tasks: &[Task]) -> Loop {
        let circuit = self.circuit;
        let uses = self.needs(scope, tasks);
        let mut body = Body { scope, steps: Vec::new(), totals: Vec::new(), cost: 0.0 };
        for Stage { wires, loops } in self.stages(scope, tasks, &uses).into_values() {
            wires.into_iter().for_each(|wire| self.compute(wire, &mut body));
            for (child, tasks) in loops {
                let inner = self.pass(child, &tasks);
                body.cost += inner.cost * circuit.loop_of(child).trips;
                body.steps.push(Step::Loop(Box::new(inner)));
            }
        }
        tasks.iter().filter(|task| task.scope() == scope).for_each(|&task| self.finish(task, &mut body));
        fuse::fuse(&mut body.steps, |block| uses.get(&Wire(block)) == Some(&1));

        if self.spreads.fills_lanes(scope) {
            self.most_totals = self.most_totals.max(body.totals.len());
        }
        // A counter that nothing reads still needs a register.
        let counter = uses.keys().copied().find(|&wire| circuit.gate(wire) == Gate::Counter(scope));
        Loop {
            counter: self.register_of(counter.unwrap_or(Wire(u32::MAX - scope.0))),
            first: self.scalar(circuit.loop_of(scope).first),
            last: self.scalar(circuit.loop_of(scope).last),
            lanes: self.spreads.fills_lanes(scope),
            totals: body.totals,
            body: body.steps,
            cost: body.cost,
            adds_to: slices_added_to(tasks),
            hot: Default::default(),
        }
    }

    /// Orders the work of a pass. An inner loop runs again for each total that it has to wait for.
    fn stages(&self, scope: Scope, tasks: &[Task], uses: &Uses) -> BTreeMap<usize, Stage> {
        let circuit = self.circuit;
        let mut stages: BTreeMap<usize, Stage> = BTreeMap::new();
        let mut known_from = FxHashMap::with_capacity_and_hasher(uses.len(), Default::default());
        for &wire in uses.keys() {
            let mut stage = latest(&known_from, self.operands(wire));
            match circuit.gate(wire) {
                _ if circuit.scope(wire) != scope => {}
                Gate::Reduce(reduction, child, term) => {
                    let task = Task::Total { total: wire, reduction, scope: child, term };
                    stages.entry(stage).or_default().loops.entry(child).or_default().push(task);
                    stage += 1;
                }
                _ => stages.entry(stage).or_default().wires.push(wire),
            }
            known_from.insert(wire, stage);
        }
        for &task in tasks {
            if let Some(child) = circuit.enclosing(task.scope()).find(|&child| circuit.parent(child) == scope) {
                let stage = stages.entry(latest(&known_from, self.reads(task))).or_default();
                stage.loops.entry(child).or_default().push(task);
            }
        }
        stages
    }

    /// The wires at or inside `scope` that the tasks need.
    fn needs(&self, scope: Scope, tasks: &[Task]) -> Uses {
        let mut uses: FxHashMap<Wire, u32> = FxHashMap::default();
        let mut pending: Vec<Wire> = tasks.iter().flat_map(|&task| self.reads(task)).collect();
        while let Some(wire) = pending.pop() {
            if self.circuit.depth(self.circuit.scope(wire)) >= self.circuit.depth(scope) {
                let count = uses.entry(wire).or_default();
                *count += 1;
                if *count == 1 {
                    pending.extend(self.operands(wire));
                }
            }
        }
        uses.into_iter().collect()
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

    /// The wires that a task reads, the ends of the loops on the way included.
    fn reads(&self, task: Task) -> impl Iterator<Item = Wire> + use<'a> {
        let circuit = self.circuit;
        let (value, index) = match task {
            Task::Total { term: value, .. } | Task::Effect(Effect::Push { value, .. }) => (value, None),
            Task::Effect(Effect::Write { index, value, .. }) => (value, Some(index)),
        };
        let loops = circuit.enclosing(task.scope()).map(|scope| circuit.loop_of(scope));
        let ends = loops.flat_map(|around| [around.first, around.last]);
        [value].into_iter().chain(index).chain(ends).map(|wire| circuit.source(wire))
    }
}

impl Task {
    fn scope(self) -> Scope {
        let (Self::Total { scope, .. } | Self::Effect(Effect::Write { scope, .. } | Effect::Push { scope, .. })) = self;
        scope
    }
}

/// The first stage in which all these wires are known.
fn latest(known_from: &FxHashMap<Wire, usize>, wires: impl Iterator<Item = Wire>) -> usize {
    wires.filter_map(|wire| known_from.get(&wire).copied()).max().unwrap_or(0)
}

/// `None` if a task also stores.
fn slices_added_to(tasks: &[Task]) -> Option<Vec<usize>> {
    let mut slices = Vec::new();
    for task in tasks {
        match *task {
            Task::Effect(Effect::Write { mode: WriteMode::Replace, .. }) => return None,
            Task::Effect(Effect::Write { place, .. }) if let Memory::Given(slice) = place.memory => slices.push(slice),
            _ => {}
        }
    }
    Some(slices)
}

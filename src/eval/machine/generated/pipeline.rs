//! Software pipelining (Lam, 1988). A root or a division takes so long that the processor's window fills with what waits
//! for it. So a program is cut after each, and its later stages work on lanes some way behind the first.

use rustc_hash::FxHashMap;

use super::program::{Address, Binary, Instruction, Program, Value};

const MOST_STAGES: usize = 3;
/// In vectors: how far each stage is behind the one before, and the ring in which a value waits for a later stage.
pub const LAG: usize = 3;
pub const RING: usize = 8;
pub const MOST_CARRIED: usize = 12;

/// `None` if that would gain nothing.
pub fn stages(Program(whole): &Program) -> Option<Vec<Program>> {
    let is_slow = |value: Value| matches!(whole[value], Instruction::Sqrt(_) | Instruction::Binary(Binary::Div, _));
    let is_loaded =
        |block| whole.iter().any(|each| matches!(each, Instruction::Load(Address::Block(b)) if *b == block));
    let mut stage_of: Vec<usize> = Vec::new();
    for instruction in whole {
        let after = instruction.operands().iter().map(|&operand| stage_of[operand] + usize::from(is_slow(operand)));
        stage_of.push(match *instruction {
            // The block's old lanes may be needed until the last stage.
            Instruction::Store(Address::Own(block), _) if is_loaded(block) => MOST_STAGES - 1,
            Instruction::Store(_, value) => stage_of[value],
            _ => after.max().unwrap_or(0).min(MOST_STAGES - 1),
        });
    }
    (0..whole.len()).any(is_slow).then_some(())?;

    let mut stages: Vec<Program> = (0..=*stage_of.iter().max()?).map(|_| Program::default()).collect();
    let (mut renamed, mut rings) = (FxHashMap::<(Value, usize), Value>::default(), FxHashMap::default());
    for (position, instruction) in whole.iter().enumerate().filter(|(_, each)| !each.operands().is_empty()) {
        let stage = stage_of[position];
        let instruction = instruction.with_operands(|operand| {
            if let Some(&value) = renamed.get(&(operand, stage)) {
                return value;
            }
            let (source, next) = (stage_of[operand], rings.len());
            let address = match whole[operand] {
                Instruction::Load(address) => address,
                _ => Address::Carried(*rings.entry(operand).or_insert_with(|| {
                    stages[source].push(Instruction::Store(Address::Carried(next), renamed[&(operand, source)]));
                    next
                })),
            };
            *renamed.entry((operand, stage)).or_insert(stages[stage].load(address))
        });
        renamed.insert((position, stage), stages[stage].push(instruction));
    }
    (stages.len() > 1 && rings.len() <= MOST_CARRIED).then_some(stages)
}

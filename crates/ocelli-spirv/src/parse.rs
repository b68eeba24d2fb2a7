//! Turns words into instructions with `rspirv`, keeping from it the inputs that it mishandles.
//!
//! `rspirv` 0.13 panics on a string in an instruction that runs past the end, and on an `OpSpecConstantOp` that wraps
//! certain opcodes. It also refuses valid modules: 8-bit float constants, and an `OpSpecConstantOp` with a list of
//! operands, which GLSL's `gl_WorkGroupSize.xy` produces. So the words are framed here first, and numeric constants are
//! decoded here, while `rspirv` sees them as `OpConstantComposite`, which takes any words.

use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{MAGIC_NUMBER, Op, Word};

use crate::Result;
use crate::error::{bail, ensure};

const HEADER_WORDS: usize = 5;

/// The instructions of a module in native byte order, with each continued struct joined into one.
pub(crate) fn instructions(words: &[Word]) -> Result<Vec<Instruction>> {
    let Some((&[MAGIC_NUMBER, _, _, bound, _], mut rest)) = words.split_first_chunk::<HEADER_WORDS>() else {
        bail!(Invalid, "not a SPIR-V module: its header is missing");
    };
    let mut framed = words.to_vec();
    let mut constants = Vec::new();
    let mut position = 0;
    while let Some(&first) = rest.first() {
        let (length, number, offset) = ((first >> 16) as usize, first & 0xffff, 4 * (words.len() - rest.len()));
        let Some(opcode) = Op::from_u32(number) else {
            bail!(UnknownOpcode, "unknown opcode {number} at byte {offset}");
        };
        let Some(([_, operands @ ..], after)) = rest.split_at_checked(length) else {
            bail!(Invalid, "Op{opcode:?} at byte {offset} claims {length} words, and {} are left", rest.len());
        };
        if matches!(opcode, Op::Constant | Op::SpecConstant | Op::SpecConstantOp) {
            let Some(constant) = constant(opcode, operands) else {
                bail!(Invalid, "Op{opcode:?} at byte {offset} has no valid value");
            };
            framed[offset / 4] = first & !0xffff | Op::ConstantComposite as Word;
            constants.push((position, constant));
        }
        (rest, position) = (after, position + 1);
    }

    let mut parsed = Collector(Vec::with_capacity(position));
    if let Err(cause) = rspirv::binary::parse_words(&framed, &mut parsed) {
        bail!(Invalid, "a malformed instruction: {cause}");
    }
    let Collector(mut instructions) = parsed;
    for (position, constant) in constants {
        instructions[position] = constant;
    }
    instructions.dedup_by(|next, previous| {
        let continues = (previous.class.opcode, next.class.opcode) == (Op::TypeStruct, Op::TypeStructContinuedINTEL);
        if continues {
            previous.operands.append(&mut next.operands);
        }
        continues
    });
    for id in instructions.iter().filter_map(|instruction| instruction.result_id) {
        ensure!((1..bound).contains(&id), Invalid, "%{id} is outside the module's bound of {bound}");
    }
    Ok(instructions)
}

/// Decodes a numeric constant. A literal of several words becomes one operand per word, low word first.
fn constant(opcode: Op, words: &[Word]) -> Option<Instruction> {
    let [result_type, id, value @ ..] = words else { return None };
    let (&first, arguments) = value.split_first()?;
    let operands = if opcode == Op::SpecConstantOp {
        let operation = Op::from_u32(first)?;
        let id_count = match operation {
            Op::CompositeExtract => 1,
            Op::CompositeInsert | Op::VectorShuffle => 2,
            _ => arguments.len(),
        };
        let (ids, literals) = arguments.split_at_checked(id_count)?;
        std::iter::once(Operand::LiteralSpecConstantOpInteger(operation))
            .chain(ids.iter().copied().map(Operand::IdRef))
            .chain(literals.iter().copied().map(Operand::LiteralBit32))
            .collect()
    } else {
        value.iter().copied().map(Operand::LiteralBit32).collect()
    };
    Some(Instruction::new(opcode, Some(*result_type), Some(*id), operands))
}

/// Keeps every instruction in order. `rspirv`'s own loader refuses global instructions that it has no section for.
struct Collector(Vec<Instruction>);

impl Consumer for Collector {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.0.push(instruction);
        ParseAction::Continue
    }
}

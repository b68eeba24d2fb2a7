//! Looks up a module's definitions, names and decorations by id.

use std::collections::HashMap;
use std::sync::Arc;

use rspirv::dr::Instruction;
use rspirv::dr::Operand::{self, IdRef, LiteralBit32, LiteralString};
use rspirv::spirv::{self, Op, Word};

use crate::error::{bail, ensure};
use crate::{Decoration, Result};

/// How many words of decorations a module's groups may expand to. Without a limit, a group with many decorations and
/// many targets takes quadratic memory; this one keeps it near 100 MB.
const MAX_GROUP_WORDS: usize = 1 << 20;

pub(crate) struct Index<'a> {
    pub instructions: &'a [Instruction],
    positions: HashMap<Word, usize>,
    names: HashMap<(Word, Option<u32>), Arc<str>>,
    decorations: HashMap<Word, Vec<Decoration>>,
    group_words: usize,
}

impl<'a> Index<'a> {
    pub fn new(instructions: &'a [Instruction]) -> Result<Self> {
        let (positions, names, decorations) = Default::default();
        let mut index = Self { instructions, positions, names, decorations, group_words: 0 };
        for (position, instruction) in instructions.iter().enumerate() {
            if let Some(id) = instruction.result_id {
                ensure!(index.positions.insert(id, position).is_none(), Invalid, "%{id} is defined twice");
            }
        }
        for instruction in instructions {
            index.annotate(instruction)?;
        }
        ensure!(index.all(Op::MemoryModel).count() == 1, Invalid, "a module needs exactly one OpMemoryModel");
        Ok(index)
    }

    /// The instructions with this opcode, in order.
    pub fn all(&self, opcode: Op) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.instructions.iter().filter(move |instruction| instruction.class.opcode == opcode)
    }

    pub fn position(&self, id: Word) -> Result<usize> {
        let Some(&position) = self.positions.get(&id) else { bail!(Invalid, "%{id} is used but never defined") };
        Ok(position)
    }

    pub fn definition(&self, id: Word) -> Result<&'a Instruction> {
        Ok(&self.instructions[self.position(id)?])
    }

    /// The name of an id or of one of its members, unless that is missing or empty.
    pub fn name(&self, id: Word, member: Option<u32>) -> Option<Arc<str>> {
        self.names.get(&(id, member)).filter(|name| !name.is_empty()).cloned()
    }

    /// The decorations of an id and of its members, groups included.
    pub fn decorations(&self, id: Word) -> &[Decoration] {
        self.decorations.get(&id).map_or(&[], Vec::as_slice)
    }

    fn annotate(&mut self, instruction: &Instruction) -> Result<()> {
        match (instruction.class.opcode, instruction.operands.as_slice()) {
            (Op::Name, [IdRef(id), LiteralString(name)]) => {
                self.names.insert((*id, None), name.as_str().into());
            }
            (Op::MemberName, [IdRef(id), LiteralBit32(member), LiteralString(name)]) => {
                self.names.insert((*id, Some(*member)), name.as_str().into());
            }
            (Op::GroupDecorate, [IdRef(group), targets @ ..]) => {
                for target in targets.iter().filter_map(Operand::id_ref_any) {
                    self.apply_group(*group, target, None)?;
                }
            }
            (Op::GroupMemberDecorate, [IdRef(group), targets @ ..]) => {
                for pair in targets.chunks(2) {
                    if let [IdRef(target), LiteralBit32(member)] = *pair {
                        self.apply_group(*group, target, Some(member))?;
                    }
                }
            }
            (_, [IdRef(id), Operand::Decoration(kind), operands @ ..]) => self.decorate(*id, None, *kind, operands)?,
            (_, [IdRef(id), LiteralBit32(member), Operand::Decoration(kind), operands @ ..]) => {
                self.decorate(*id, Some(*member), *kind, operands)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, id: Word, member: Option<u32>, kind: spirv::Decoration, operands: &[Operand]) -> Result<()> {
        self.position(id)?;
        self.decorations.entry(id).or_default().push(Decoration { member, kind, operands: operands.to_vec() });
        Ok(())
    }

    fn apply_group(&mut self, group: Word, target: Word, member: Option<u32>) -> Result<()> {
        ensure!(self.definition(group)?.class.opcode == Op::DecorationGroup, Invalid, "%{group} is not a group");
        for decoration in self.decorations(group).to_vec() {
            self.group_words += 1 + decoration.operand_words().len();
            ensure!(
                self.group_words <= MAX_GROUP_WORDS,
                Limit,
                "decoration groups expand past {MAX_GROUP_WORDS} words"
            );
            self.decorate(target, member, decoration.kind, &decoration.operands)?;
        }
        Ok(())
    }
}

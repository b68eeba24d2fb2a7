//! Writes types back as instructions.

use std::collections::HashMap;

use rspirv::dr::Instruction;
use rspirv::dr::Operand::{self, IdRef, LiteralBit32, LiteralBit64, LiteralString};
use rspirv::spirv::{Op, Word};

use super::graph::{self, Link, Node};
use super::{Decoration, Type};
use crate::Result;
use crate::error::ensure;

/// An instruction's length has 16 bits, and counts the opcode, the result and its type.
const MAX_OPERANDS: usize = u16::MAX as usize - 2;

/// Turns types from any modules into the instructions that declare them. Equal types are declared once.
#[derive(Debug)]
pub struct TypeWriter {
    written: Declarations,
    ids: HashMap<Type, Word>,
    /// Pointers that are announced, and still have to be declared.
    announced: Vec<(Type, Word)>,
}

/// What a [`TypeWriter`] wrote, by the section of a module in which it belongs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Declarations {
    /// The debug names.
    pub names: Vec<Instruction>,
    /// The decorations.
    pub annotations: Vec<Instruction>,
    /// The types and the constants that they use, each after its operands or their forward declarations.
    pub types: Vec<Instruction>,
    /// The first id that is still free.
    pub bound: Word,
}

impl TypeWriter {
    /// Makes a writer that gives out ids from `first_id` on, or from 1 if that is 0.
    pub fn new(first_id: Word) -> Self {
        let written = Declarations { bound: first_id.max(1), ..Declarations::default() };
        Self { written, ids: HashMap::new(), announced: Vec::new() }
    }

    /// Declares a type and all that it uses, and returns its id. A forward pointer gives the id of its pointer.
    ///
    /// Fails if the ids run out, or if a struct has more members than one instruction holds.
    pub fn write(&mut self, ty: &Type) -> Result<Word> {
        let id = self.id(ty)?;
        while let Some((pointer, id)) = self.announced.pop() {
            let links = self.link_ids(&pointer)?;
            self.declare(&pointer, id, links)?;
        }
        Ok(id)
    }

    /// The instructions for all types written so far.
    pub fn finish(self) -> Declarations {
        self.written
    }

    fn id(&mut self, ty: &Type) -> Result<Word> {
        let node = ty.node();
        if node.label.opcode == Op::TypeForwardPointer {
            return self.id(&ty.link(0));
        }
        if let Some(&id) = self.ids.get(ty) {
            return Ok(id);
        }
        if node.is_forward {
            let id = self.assign(ty)?;
            let operands = vec![IdRef(id), node.label.operands[0].clone()];
            self.written.types.push(Instruction::new(Op::TypeForwardPointer, None, None, operands));
            self.announced.push((ty.clone(), id));
            return Ok(id);
        }
        let links = self.link_ids(ty)?;
        // A recursive type can be equal to one of its own parts, which has then just been written.
        if let Some(&id) = self.ids.get(ty) {
            return Ok(id);
        }
        let id = self.assign(ty)?;
        self.declare(ty, id, links)?;
        Ok(id)
    }

    fn link_ids(&mut self, ty: &Type) -> Result<Vec<Word>> {
        ty.links().map(|link| self.id(&link)).collect()
    }

    fn assign(&mut self, ty: &Type) -> Result<Word> {
        let id = self.written.bound;
        ensure!(id < Word::MAX, Limit, "no id is left for {ty}");
        self.written.bound += 1;
        self.ids.insert(ty.clone(), id);
        Ok(id)
    }

    fn declare(&mut self, ty: &Type, id: Word, links: Vec<Word>) -> Result<()> {
        let Node { label, name, member_names, .. } = ty.node();
        ensure!(label.operands.len() <= MAX_OPERANDS, Limit, "{ty} is too long for one instruction");
        let mut links = links.into_iter();
        let has_result_type = !graph::is_type(label.opcode) && matches!(label.operands.first(), Some(IdRef(_)));
        let result_type = if has_result_type { links.next() } else { None };
        let operands = self.operands(&label.operands[has_result_type.into()..], &mut links)?;
        self.written.types.push(Instruction::new(label.opcode, result_type, Some(id), operands));

        for decoration in &label.decorations {
            let mut operands = target(id, decoration.member);
            operands.push(Operand::Decoration(decoration.kind));
            operands.extend(self.operands(&decoration.operands, &mut links)?);
            self.written.annotations.push(Instruction::new(annotation(decoration), None, None, operands));
        }
        for (member, name) in std::iter::once((None, name)).chain((0..).map(Some).zip(member_names)) {
            let Some(name) = name else { continue };
            let mut operands = target(id, member);
            operands.push(LiteralString(name.to_string()));
            let opcode = if member.is_some() { Op::MemberName } else { Op::Name };
            self.written.names.push(Instruction::new(opcode, None, None, operands));
        }
        Ok(())
    }

    /// Puts ids back into a label's operands.
    fn operands(&mut self, label: &[Operand], links: &mut impl Iterator<Item = Word>) -> Result<Vec<Operand>> {
        let mut operands = label.to_vec();
        for (place, id) in operands.iter_mut().filter_map(Operand::id_ref_any_mut).zip(links) {
            *place = id;
        }
        for operand in &mut operands {
            if let LiteralBit64(count) = *operand {
                *operand = IdRef(self.id(&unsigned_constant(count))?);
            }
        }
        Ok(operands)
    }
}

fn target(id: Word, member: Option<u32>) -> Vec<Operand> {
    std::iter::once(IdRef(id)).chain(member.map(LiteralBit32)).collect()
}

/// The instruction that can carry a decoration's operands.
fn annotation(decoration: &Decoration) -> Op {
    let operands = &decoration.operands;
    let [on_type, on_member] = if operands.iter().any(|operand| operand.id_ref_any().is_some()) {
        [Op::DecorateId, Op::MemberDecorateIdEXT]
    } else if !operands.is_empty() && operands.iter().all(|operand| matches!(operand, LiteralString(_))) {
        [Op::DecorateString, Op::MemberDecorateString]
    } else {
        [Op::Decorate, Op::MemberDecorate]
    };
    if decoration.member.is_some() { on_member } else { on_type }
}

/// A `u32` constant, or a `u64` if it needs that.
fn unsigned_constant(value: u64) -> Type {
    let mut operands = vec![IdRef(0), LiteralBit32(value as u32)];
    operands.extend((value >> 32 != 0).then_some(LiteralBit32((value >> 32) as u32)));
    let width = 32 * (operands.len() as u32 - 1);
    let integer = Node::new(Op::TypeInt, vec![LiteralBit32(width), LiteralBit32(0)], Vec::new());
    Type { nodes: graph::seal(vec![integer, Node::new(Op::Constant, operands, vec![Link::Local(0)])]), index: 1 }
}

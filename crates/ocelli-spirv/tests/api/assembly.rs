//! Puts modules together from words, valid or not.

use ocelli_spirv::spirv::{Decoration, MAGIC_NUMBER, Op, StorageClass};
use ocelli_spirv::{Module, Result, Type};

pub const BUFFER_POINTER: u32 = StorageClass::PhysicalStorageBuffer as u32;

#[derive(Clone)]
pub struct Assembly {
    pub words: Vec<u32>,
    last_id: u32,
}

impl Assembly {
    pub fn new() -> Self {
        let mut assembly = Self { words: vec![MAGIC_NUMBER, 0x10600, 0, u32::MAX, 0], last_id: 0 };
        assembly.push(Op::MemoryModel, &[0, 1]);
        assembly
    }

    pub fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn push(&mut self, opcode: Op, operands: &[u32]) {
        self.words.push((operands.len() as u32 + 1) << 16 | opcode as u32);
        self.words.extend(operands);
    }

    pub fn ty(&mut self, opcode: Op, operands: &[u32]) -> u32 {
        let id = self.id();
        self.push(opcode, &[&[id], operands].concat());
        id
    }

    pub fn value(&mut self, opcode: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.push(opcode, &[&[ty, id], operands].concat());
        id
    }

    pub fn uint(&mut self) -> u32 {
        self.ty(Op::TypeInt, &[32, 0])
    }

    pub fn float(&mut self) -> u32 {
        self.ty(Op::TypeFloat, &[32])
    }

    /// A struct of members at offsets.
    pub fn structure(&mut self, members: &[(u32, u32)]) -> u32 {
        let id = self.ty(Op::TypeStruct, &members.iter().map(|&(ty, _)| ty).collect::<Vec<_>>());
        for (index, &(_, offset)) in (0..).zip(members) {
            self.push(Op::MemberDecorate, &[id, index, Decoration::Offset as u32, offset]);
        }
        id
    }

    pub fn decorate(&mut self, id: u32, decoration: Decoration, operand: u32) {
        self.push(Op::Decorate, &[id, decoration as u32, operand]);
    }

    pub fn binding(&mut self, class: StorageClass, block: u32, number: u32) {
        let pointer = self.ty(Op::TypePointer, &[class as u32, block]);
        let variable = self.value(Op::Variable, pointer, &[class as u32]);
        self.decorate(variable, Decoration::Binding, number);
    }

    pub fn load(&self) -> Result<Module> {
        Module::from_words(self.words.clone())
    }

    pub fn types<const N: usize>(&self, ids: [u32; N]) -> [Type; N] {
        let module = self.load().unwrap();
        ids.map(|id| module.type_with_id(id).unwrap().clone())
    }
}

//! A decoration on a type or on a struct's member.

use std::fmt;

use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv::{self, Word};

/// A decoration with its operands, such as `ArrayStride(16)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decoration {
    pub(crate) member: Option<u32>,
    pub(crate) kind: spirv::Decoration,
    pub(crate) operands: Vec<Operand>,
}

impl Decoration {
    /// Which decoration this is.
    pub fn kind(&self) -> spirv::Decoration {
        self.kind
    }

    /// Its operands. An id reads as 0, because it means nothing outside its module; the constant behind it still counts
    /// when types are compared, and is written back.
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    pub(crate) fn operand_words(&self) -> Vec<Word> {
        self.operands.iter().flat_map(Operand::assemble).collect()
    }
}

impl fmt::Display for Decoration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.kind)?;
        if self.operands.is_empty() {
            return Ok(());
        }
        write!(f, "({})", self.operands.iter().map(Operand::to_string).collect::<Vec<_>>().join(", "))
    }
}

pub(crate) fn has(decorations: &[Decoration], kind: spirv::Decoration) -> bool {
    decorations.iter().any(|decoration| decoration.kind == kind)
}

/// The operand of a decoration that is one number.
pub(crate) fn number(decorations: &[Decoration], kind: spirv::Decoration) -> Option<u32> {
    match decorations.iter().find(|decoration| decoration.kind == kind)?.operands[..] {
        [Operand::LiteralBit32(number)] => Some(number),
        _ => None,
    }
}

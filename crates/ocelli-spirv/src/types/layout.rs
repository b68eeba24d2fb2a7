//! Sizes, offsets and strides, as a module's decorations state them.

use rspirv::dr::Operand::{self, LiteralBit32};
use rspirv::spirv::Decoration::{ArrayStride, MatrixStride, Offset, RowMajor};
use rspirv::spirv::{Op, StorageClass};

use super::graph::Cursor;
use super::{Decoration, Type, decoration, kind};

/// A member of a struct. Sizes, offsets and strides are in bytes.
#[derive(Clone, Debug)]
pub struct Member {
    pub(super) parent: Type,
    pub(super) index: usize,
}

impl Member {
    /// The debug name that its module gives it.
    pub fn name(&self) -> Option<&str> {
        self.parent.node().member_names[self.index].as_deref()
    }

    /// Its type.
    pub fn ty(&self) -> Type {
        self.parent.link(self.index)
    }

    /// Its decorations, sorted.
    pub fn decorations(&self) -> &[Decoration] {
        self.parent.node().decorations(Some(self.index as u32))
    }

    /// Its distance from the start of the struct.
    pub fn offset(&self) -> Option<u32> {
        decoration::number(self.decorations(), Offset)
    }

    /// As [`Type::size`], but a matrix has one too, because its stride is on the member.
    pub fn size(&self) -> Option<u64> {
        member_size(self.ty().cursor(), self.decorations())
    }

    /// The distance between the columns of a matrix, or between its rows if it [is row-major](Self::is_row_major).
    pub fn matrix_stride(&self) -> Option<u32> {
        decoration::number(self.decorations(), MatrixStride)
    }

    /// Whether its matrices are stored row by row.
    pub fn is_row_major(&self) -> bool {
        decoration::has(self.decorations(), RowMajor)
    }
}

impl Type {
    /// The bytes that a value takes in a buffer, or `None` if the module does not fix that.
    ///
    /// A struct ends with its furthest member, without padding. A run-time array counts as empty, and a specialisation
    /// constant at its default.
    pub fn size(&self) -> Option<u64> {
        self.node().size
    }

    /// The distance in bytes between the elements of an array.
    pub fn array_stride(&self) -> Option<u32> {
        decoration::number(self.decorations(), ArrayStride)
    }
}

/// The size of a node, from the sizes that its links already have.
pub(super) fn measure(ty: Cursor<'_>) -> Option<u64> {
    let node = ty.node();
    match (node.label.opcode, &node.label.operands[..]) {
        (Op::TypeInt | Op::TypeFloat, &[LiteralBit32(width), ..]) => {
            width.is_multiple_of(8).then_some(u64::from(width) / 8)
        }
        (Op::TypePointer, [Operand::StorageClass(StorageClass::PhysicalStorageBuffer), _]) => Some(8),
        (Op::TypeVector, &[_, LiteralBit32(count)]) => ty.links().next()?.node().size?.checked_mul(count.into()),
        (Op::TypeArray, _) => {
            let stride = decoration::number(node.decorations(None), ArrayStride)?;
            kind::counts(ty)?.first()?.value()?.checked_mul(stride.into())
        }
        (Op::TypeRuntimeArray, _) => Some(0),
        (Op::TypeStruct, members) => {
            (0..members.len() as u32).zip(ty.links()).try_fold(0, |end: u64, (index, member)| {
                let decorations = node.decorations(Some(index));
                let offset = decoration::number(decorations, Offset)?;
                Some(end.max(member_size(member, decorations)?.checked_add(offset.into())?))
            })
        }
        _ => None,
    }
}

fn member_size(ty: Cursor<'_>, decorations: &[Decoration]) -> Option<u64> {
    if ty.node().label.opcode != Op::TypeMatrix {
        return ty.node().size;
    }
    let lines = if decoration::has(decorations, RowMajor) { ty.links().next()? } else { ty };
    let [_, LiteralBit32(count)] = lines.node().label.operands[..] else { return None };
    Some(u64::from(count) * u64::from(decoration::number(decorations, MatrixStride)?))
}

//! The variables through which a pipeline hands data to a module.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use rspirv::dr::Operand::IdRef;
use rspirv::spirv::Decoration::{self as Mark, BufferBlock, DescriptorSet, NonReadable, NonWritable};
use rspirv::spirv::{Op, StorageClass, Word};

use crate::error::bail;
use crate::index::Index;
use crate::types::{Types, decoration};
use crate::{Argument, Kind, Result, Type, argument};

/// A descriptor, or a block of push constants.
#[derive(Clone, Debug)]
pub struct Binding {
    pub(crate) id: Word,
    name: Option<Arc<str>>,
    slot: Option<Slot>,
    resource: Resource,
    access: Access,
    ty: Type,
}

/// Where a descriptor is bound. It prints as `set.binding`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot {
    /// The descriptor set, which WGSL calls the group.
    pub set: u32,
    /// The number within the set.
    pub binding: u32,
}

/// What stands behind a [`Binding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resource {
    /// A storage buffer.
    Storage,
    /// A uniform buffer.
    Uniform,
    /// A block of push constants.
    PushConstants,
    /// An image, a sampler or an acceleration structure; [`Binding::ty`] says which.
    Handle,
}

/// What a module declares that it may do to a [`Binding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// It does not write.
    Read,
    /// It does not read.
    Write,
    /// It may do both.
    ReadWrite,
}

impl Binding {
    /// The variable's name, or else its block's, or else its slot as `set.binding`, or else `push_constants`.
    pub fn name(&self) -> Cow<'_, str> {
        match (self.name.as_deref().or(self.ty.name()), self.slot) {
            (Some(name), _) => name.into(),
            (None, Some(slot)) => slot.to_string().into(),
            (None, None) => "push_constants".into(),
        }
    }

    /// Where the descriptor is bound. Push constants have no slot.
    pub fn slot(&self) -> Option<Slot> {
        self.slot
    }

    /// What stands behind it.
    pub fn resource(&self) -> Resource {
        self.resource
    }

    /// The access that is declared, on the variable or on all members of its block.
    pub fn access(&self) -> Access {
        self.access
    }

    /// The variable's type: a block or a handle, or an array of either for an array of descriptors.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// The type as its author wrote it: without the nameless block that `naga` puts around a WGSL variable.
    pub fn contents(&self) -> Type {
        match &self.ty.members()[..] {
            [only] if self.ty.name().is_none() && only.name().is_none() && only.offset() == Some(0) => only.ty(),
            _ => self.ty.clone(),
        }
    }

    /// The tensor or the scalars that have this binding's layout.
    ///
    /// Fails with the reason if there are none, as for an image, or an array of structs that mix types or have padding.
    pub fn argument(&self) -> Result<Argument> {
        argument::of(self)
    }
}

/// The push constants, then the descriptors by slot.
pub(crate) fn read(index: &Index<'_>, types: &Types) -> Result<Vec<Binding>> {
    let mut bindings = Vec::new();
    let mut blocks = HashMap::new();
    for variable in index.all(Op::Variable).chain(index.all(Op::UntypedVariableKHR)) {
        let (Some(id), Some(pointer)) = (variable.result_id, variable.result_type) else { continue };
        let storage_class = variable.operands[0].unwrap_storage_class();
        let ty = match (types.by_id.get(&pointer).map(Type::kind), variable.operands.get(1)) {
            (Some(Kind::Pointer { pointee, .. }), _) => Some(pointee),
            (Some(Kind::Unknown { opcode: Op::TypeUntypedPointerKHR }), Some(IdRef(data))) => {
                types.by_id.get(data).cloned()
            }
            (Some(Kind::Unknown { opcode: Op::TypeUntypedPointerKHR }), None) => continue,
            _ => None,
        };
        let Some(ty) = ty else { bail!(Invalid, "variable %{id} does not point to a type") };
        let decorations = index.decorations(id);
        let slot = decoration::number(decorations, Mark::Binding)
            .map(|binding| Slot { set: decoration::number(decorations, DescriptorSet).unwrap_or(0), binding });
        let block = blocks.entry(ty.address()).or_insert_with(|| Block::of(&ty));
        let (resource, slot) = match (storage_class, slot) {
            (StorageClass::PushConstant, _) => (Resource::PushConstants, None),
            (StorageClass::StorageBuffer, Some(_)) => (Resource::Storage, slot),
            (StorageClass::Uniform, Some(_)) if block.is_buffer => (Resource::Storage, slot),
            (StorageClass::Uniform, Some(_)) => (Resource::Uniform, slot),
            (StorageClass::StorageBuffer | StorageClass::Uniform, None) => {
                bail!(Invalid, "buffer %{id} has no binding")
            }
            (_, Some(_)) => (Resource::Handle, slot),
            (_, None) => continue,
        };
        let is_storage = resource == Resource::Storage || block.is_storage_image;
        let access = if !is_storage || block.is_read_only || decoration::has(decorations, NonWritable) {
            Access::Read
        } else if block.is_write_only || decoration::has(decorations, NonReadable) {
            Access::Write
        } else {
            Access::ReadWrite
        };
        bindings.push(Binding { id, name: index.name(id, None), slot, resource, access, ty });
    }
    bindings.sort_by_key(|binding| binding.slot);
    Ok(bindings)
}

/// What a variable's type says about its use.
struct Block {
    /// Before SPIR-V 1.3, a storage buffer is a uniform with this decoration.
    is_buffer: bool,
    is_storage_image: bool,
    is_read_only: bool,
    is_write_only: bool,
}

impl Block {
    fn of(ty: &Type) -> Self {
        if let Kind::Array { element, .. } | Kind::RuntimeArray { element } = ty.kind() {
            return Self::of(&element);
        }
        let members = ty.members();
        let all = |mark| !members.is_empty() && members.iter().all(|each| decoration::has(each.decorations(), mark));
        Self {
            is_buffer: decoration::has(ty.decorations(), BufferBlock),
            is_storage_image: matches!(ty.kind(), Kind::Image(image) if image.sampled == Some(false)),
            is_read_only: all(NonWritable),
            is_write_only: all(NonReadable),
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.set, self.binding)
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Storage => "storage buffer",
            Self::Uniform => "uniform buffer",
            Self::PushConstants => "push constants",
            Self::Handle => "handle",
        })
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::ReadWrite => "read and write",
        })
    }
}

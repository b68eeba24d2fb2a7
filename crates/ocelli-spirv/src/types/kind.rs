//! The typed view of a type's operands, and the rules that they must keep.

use std::fmt;

use rspirv::dr::Operand::{self, IdRef, LiteralBit32, LiteralBit64, LiteralString};
use rspirv::spirv::{self, AccessQualifier, Dim, FPEncoding, ImageFormat, Op, StorageClass, Word};

use super::graph::{self, Cursor};
use super::{Member, Type, decoration};

/// A kind of type with its operands. Each variant but the last is the `OpType` instruction of that name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// No value.
    Void,
    /// A truth value, which has no size.
    Bool,
    /// An integer.
    Int {
        /// The number of bits.
        width: u32,
        /// Whether it is signed.
        signed: bool,
    },
    /// A floating-point number.
    Float {
        /// The number of bits.
        width: u32,
        /// The format, if it is not IEEE 754.
        encoding: Option<FPEncoding>,
    },
    /// Two or more scalars.
    Vector {
        /// The type of each.
        component: Type,
        /// How many there are.
        count: u32,
    },
    /// Two or more vectors.
    Matrix {
        /// The type of each column.
        column: Type,
        /// How many columns there are.
        count: u32,
    },
    /// An image.
    Image(Image),
    /// A sampler.
    Sampler,
    /// An image with its sampler.
    SampledImage {
        /// The image's type.
        image: Type,
    },
    /// An array whose length is known when the pipeline is made.
    Array {
        /// The type of each element.
        element: Type,
        /// How many there are.
        length: Constant,
    },
    /// An array that reaches to the end of its buffer.
    RuntimeArray {
        /// The type of each element.
        element: Type,
    },
    /// A struct.
    Struct {
        /// Its members in order.
        members: Vec<Member>,
    },
    /// A struct whose body is not given.
    Opaque {
        /// Its name, which is part of the type.
        name: String,
    },
    /// A pointer.
    Pointer {
        /// The memory that it points into.
        storage_class: StorageClass,
        /// The type that it points to.
        pointee: Type,
    },
    /// A function.
    Function {
        /// The return type.
        returns: Type,
        /// The parameters' types.
        parameters: Vec<Type>,
    },
    /// An OpenCL event.
    Event,
    /// An OpenCL event on the device.
    DeviceEvent,
    /// An OpenCL reservation in a pipe.
    ReserveId,
    /// An OpenCL queue.
    Queue,
    /// An OpenCL pipe.
    Pipe {
        /// Which end this is.
        access: AccessQualifier,
    },
    /// The announcement of a pointer that is declared later. Other types refer to that pointer, never to this.
    ForwardPointer {
        /// The memory that the pointer points into.
        storage_class: StorageClass,
        /// The pointer's type.
        pointer: Type,
    },
    /// The storage of an OpenCL pipe.
    PipeStorage,
    /// A named barrier.
    NamedBarrier,
    /// An acceleration structure for ray tracing.
    AccelerationStructure,
    /// A matrix that is spread over several invocations, in the KHR or the NV form.
    CooperativeMatrix {
        /// The type of each component.
        component: Type,
        /// The invocations that share it, as a [`spirv::Scope`].
        scope: Constant,
        /// The number of rows.
        rows: Constant,
        /// The number of columns.
        columns: Constant,
        /// Its role in a product, as a [`spirv::CooperativeMatrixUse`]. The NV form has none.
        usage: Option<Constant>,
    },
    /// A ray query.
    RayQuery,
    /// A newer kind. Its operands are kept: they count in equality, are printed, and are written back.
    Unknown {
        /// The instruction that declares it.
        opcode: Op,
    },
}

/// The operands of an image type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// The type of the components that reading it gives.
    pub sampled_type: Type,
    /// Its dimensionality.
    pub dim: Dim,
    /// Whether it is a depth image, if the module says.
    pub depth: Option<bool>,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples per texel.
    pub multisampled: bool,
    /// Whether it is used with a sampler, as against being a storage image, if that is known before run time.
    pub sampled: Option<bool>,
    /// The format of its texels.
    pub format: ImageFormat,
    /// The access that an OpenCL kernel has.
    pub access: Option<AccessQualifier>,
}

/// A count that a module gives by id, such as an array's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// A plain number.
    Literal(u64),
    /// A specialisation constant.
    Specialized {
        /// Its `SpecId`.
        spec_id: u32,
        /// The value that it has unless the pipeline sets another.
        default: u64,
    },
    /// Anything else, such as an expression of specialisation constants. Types compare the definition, not the id.
    Defined {
        /// The id of the defining instruction in its module.
        id: Word,
    },
}

impl Kind {
    /// Decodes a type, unless its operands break the rules of its kind.
    pub(super) fn of(ty: &Type) -> Option<Self> {
        let label = &ty.node().label;
        let part = |position| Some(ty.link(position)).filter(is_operand_type);
        let data = |position| part(position).filter(|part| !matches!(opcode(part), Op::TypeVoid | Op::TypeFunction));
        let first_of = |opcodes: &[Op]| part(0).filter(|part| opcodes.contains(&opcode(part)));
        Some(match (label.opcode, &label.operands[..]) {
            (Op::TypeVoid, _) => Self::Void,
            (Op::TypeBool, _) => Self::Bool,
            (Op::TypeInt, &[LiteralBit32(width @ 1..), LiteralBit32(signed)]) => {
                Self::Int { width, signed: flag(signed)? }
            }
            (Op::TypeFloat, &[LiteralBit32(width @ 1..)]) => Self::Float { width, encoding: None },
            (Op::TypeFloat, &[LiteralBit32(width @ 1..), Operand::FPEncoding(encoding)]) => {
                Self::Float { width, encoding: Some(encoding) }
            }
            (Op::TypeVector, &[_, LiteralBit32(count @ 2..)]) => {
                let scalars = [Op::TypeBool, Op::TypeInt, Op::TypeFloat, Op::TypePointer, Op::TypeUntypedPointerKHR];
                Self::Vector { component: first_of(&scalars)?, count }
            }
            (Op::TypeMatrix, &[_, LiteralBit32(count @ 2..)]) => {
                Self::Matrix { column: first_of(&[Op::TypeVector, Op::TypeVectorIdEXT])?, count }
            }
            (Op::TypeImage, [_, operands @ ..]) => {
                Self::Image(Image::of(first_of(&[Op::TypeVoid, Op::TypeInt, Op::TypeFloat])?, operands)?)
            }
            (Op::TypeSampler, _) => Self::Sampler,
            (Op::TypeSampledImage, _) => Self::SampledImage { image: first_of(&[Op::TypeImage])? },
            (Op::TypeArray, [IdRef(_), _]) => match counts(ty.cursor())?[..] {
                [length] if length != Constant::Literal(0) => Self::Array { element: data(0)?, length },
                _ => return None,
            },
            (Op::TypeRuntimeArray, _) => Self::RuntimeArray { element: data(0)? },
            (Op::TypeStruct, operands) if (0..operands.len()).all(|position| data(position).is_some()) => {
                Self::Struct { members: ty.members() }
            }
            (Op::TypeOpaque, [LiteralString(name)]) => Self::Opaque { name: name.clone() },
            (Op::TypePointer, &[Operand::StorageClass(storage_class), _]) => {
                Self::Pointer { storage_class, pointee: part(0)? }
            }
            (Op::TypeFunction, operands) => {
                Self::Function { returns: part(0)?, parameters: (1..operands.len()).map(data).collect::<Option<_>>()? }
            }
            (Op::TypeEvent, _) => Self::Event,
            (Op::TypeDeviceEvent, _) => Self::DeviceEvent,
            (Op::TypeReserveId, _) => Self::ReserveId,
            (Op::TypeQueue, _) => Self::Queue,
            (Op::TypePipe, &[Operand::AccessQualifier(access)]) => Self::Pipe { access },
            (Op::TypeForwardPointer, &[_, Operand::StorageClass(storage_class)]) => {
                Self::ForwardPointer { storage_class, pointer: part(0)? }
            }
            (Op::TypePipeStorage, _) => Self::PipeStorage,
            (Op::TypeNamedBarrier, _) => Self::NamedBarrier,
            (Op::TypeAccelerationStructureKHR, _) => Self::AccelerationStructure,
            (Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV, [IdRef(_), ..]) => {
                let [scope, rows, columns, ref usage @ ..] = counts(ty.cursor())?[..] else { return None };
                let component = first_of(&[Op::TypeInt, Op::TypeFloat])?;
                Self::CooperativeMatrix { component, scope, rows, columns, usage: usage.first().copied() }
            }
            (Op::TypeRayQueryKHR, _) => Self::RayQuery,
            (Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeStruct, _)
            | (Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV, _) => return None,
            (opcode, _) => Self::Unknown { opcode },
        })
    }
}

fn opcode(ty: &Type) -> Op {
    ty.node().label.opcode
}

/// Whether a link leads to a type that others can be made of, as against a constant or a forward declaration.
fn is_operand_type(link: &Type) -> bool {
    graph::is_type(opcode(link)) && opcode(link) != Op::TypeForwardPointer
}

fn flag(operand: u32) -> Option<bool> {
    (operand <= 1).then_some(operand == 1)
}

/// The operands after the element type of an array or a cooperative matrix.
pub(super) fn counts(ty: Cursor<'_>) -> Option<Vec<Constant>> {
    let mut links = ty.links().skip(1);
    let count = |operand: &Operand| match *operand {
        LiteralBit64(count) => Some(Constant::Literal(count)),
        _ => Constant::of(links.next()?),
    };
    ty.node().label.operands.iter().skip(1).map(count).collect()
}

impl Image {
    fn of(sampled_type: Type, operands: &[Operand]) -> Option<Self> {
        let [
            Operand::Dim(dim),
            LiteralBit32(depth @ ..=2),
            LiteralBit32(arrayed),
            LiteralBit32(multisampled),
            LiteralBit32(sampled @ ..=2),
            Operand::ImageFormat(format),
            ref access @ ..,
        ] = *operands
        else {
            return None;
        };
        Some(Self {
            sampled_type,
            dim,
            depth: flag(depth),
            arrayed: flag(arrayed)?,
            multisampled: flag(multisampled)?,
            sampled: (sampled != 0).then_some(sampled == 1),
            format,
            access: access.first().map(Operand::unwrap_access_qualifier),
        })
    }
}

impl Constant {
    /// The number, or a specialisation constant's default. An expression is not evaluated.
    pub fn value(self) -> Option<u64> {
        match self {
            Self::Literal(value) | Self::Specialized { default: value, .. } => Some(value),
            Self::Defined { .. } => None,
        }
    }

    /// Decodes a node that is an integer constant and not negative.
    pub(super) fn of(constant: Cursor<'_>) -> Option<Self> {
        let node = constant.node();
        let result_type = &constant.links().next().filter(|_| !graph::is_type(node.label.opcode))?.node().label;
        let (Op::TypeInt, &[_, LiteralBit32(signed)]) = (result_type.opcode, &result_type.operands[..]) else {
            return None;
        };
        // A signed literal is sign-extended to whole words.
        let value = || match node.label.operands[1..] {
            [.., LiteralBit32(top)] if signed == 1 && top >> 31 == 1 => None,
            [LiteralBit32(low)] => Some(u64::from(low)),
            [LiteralBit32(low), LiteralBit32(high)] => Some(u64::from(high) << 32 | u64::from(low)),
            _ => None,
        };
        Some(match (node.label.opcode, decoration::number(&node.label.decorations, spirv::Decoration::SpecId)) {
            (Op::Constant, _) => Self::Literal(value()?),
            (Op::SpecConstant, Some(spec_id)) => Self::Specialized { spec_id, default: value()? },
            _ => Self::Defined { id: node.id },
        })
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(value) => write!(f, "{value}"),
            Self::Specialized { spec_id, default } => write!(f, "spec({spec_id}) = {default}"),
            Self::Defined { id } => write!(f, "%{id}"),
        }
    }
}

//! Decides which tensor, or which scalars, have the same bytes as a binding's type.

use std::collections::HashMap;
use std::fmt;

use rspirv::spirv::FPEncoding;

use crate::error::{bail, ensure};
use crate::{Binding, Kind, Member, Resource, Result, Type};

/// How many members a uniform may have, nested ones included. Structs that share members can have exponentially many,
/// and nobody names this many arguments.
const MAX_FIELDS: usize = 1024;

/// What a [`Binding`] takes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// A dense, row-major tensor: for a storage buffer, and for a uniform that holds arrays or matrices.
    Tensor(TensorForm),
    /// One number for each field: for any other uniform, and for push constants.
    Scalars(Vec<Field>),
}

/// The tensors that fit a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorForm {
    /// The type of every element.
    pub scalar: ScalarType,
    /// The elements before the buffer's run-time array, or all of them if it has none.
    pub fixed: u64,
    /// The elements in each item of the run-time array, or 0 if there is none.
    pub step: u64,
    /// What the shape must be, beyond holding enough elements.
    pub shape: ShapeRule,
}

/// What a [`TensorForm`] asks of a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShapeRule {
    /// Nothing: the buffer sees the elements in row-major order.
    Any,
    /// `[N, columns]`: the buffer is an array of structs that hold this many scalars.
    Table(u64),
    /// The last axis has this length: the buffer is an array of shorter vectors, and the last lanes are padding.
    PaddedVectors(u64),
}

/// One number in a uniform or in push constants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The way to it from the binding, such as `gain` or `window.size.x`. A nameless member goes by its index, and the
    /// path is empty if the binding is the number itself.
    pub path: String,
    /// Its type.
    pub scalar: ScalarType,
    /// Its distance in bytes from the start of the binding.
    pub offset: u64,
}

/// The numbers that tensors hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum ScalarType {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    BF16,
    F32,
    F64,
}

impl ScalarType {
    /// The size in bytes.
    pub const fn size(self) -> u64 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::BF16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    fn of(ty: &Type) -> Result<Self> {
        Ok(match ty.kind() {
            Kind::Int { width: 8, signed: false } => Self::U8,
            Kind::Int { width: 16, signed: false } => Self::U16,
            Kind::Int { width: 32, signed: false } => Self::U32,
            Kind::Int { width: 64, signed: false } => Self::U64,
            Kind::Int { width: 8, signed: true } => Self::I8,
            Kind::Int { width: 16, signed: true } => Self::I16,
            Kind::Int { width: 32, signed: true } => Self::I32,
            Kind::Int { width: 64, signed: true } => Self::I64,
            Kind::Float { width: 16, encoding: None } => Self::F16,
            Kind::Float { width: 16, encoding: Some(FPEncoding::BFloat16KHR) } => Self::BF16,
            Kind::Float { width: 32, encoding: None } => Self::F32,
            Kind::Float { width: 64, encoding: None } => Self::F64,
            _ => bail!(Unbindable, "no dtype matches {ty}"),
        })
    }
}

pub(crate) fn of(binding: &Binding) -> Result<Argument> {
    let block = binding.ty();
    ensure!(binding.resource() != Resource::Handle, Unbindable, "{block} is not a buffer");
    ensure!(matches!(block.kind(), Kind::Struct { .. }), Unbindable, "{block} is an array of buffers");
    if binding.resource() != Resource::Storage {
        let mut fields = Fields::default();
        match fields.gather(&binding.contents(), String::new(), 0) {
            Ok(()) => return Ok(Argument::Scalars(fields.found)),
            Err(cause) if binding.resource() == Resource::PushConstants => return Err(cause),
            Err(_) => {}
        }
    }
    Packer::default().block(block).map(Argument::Tensor)
}

/// Lists the numbers in structs and vectors.
#[derive(Default)]
struct Fields {
    found: Vec<Field>,
    visited: usize,
}

impl Fields {
    fn gather(&mut self, ty: &Type, path: String, offset: u64) -> Result<()> {
        self.visited += 1;
        ensure!(self.visited <= MAX_FIELDS, Unbindable, "it has more than {MAX_FIELDS} members");
        let extend = |step: &str| if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") };
        match ty.kind() {
            Kind::Struct { members } => {
                for (index, member) in members.iter().enumerate() {
                    let path = extend(member.name().unwrap_or(&index.to_string()));
                    self.gather(&member.ty(), path, offset + stated(member.offset(), ty)?)?;
                }
            }
            Kind::Vector { component, count: count @ ..=4 } => {
                let size = ScalarType::of(&component)?.size();
                for (lane, name) in (0..count.into()).zip(["x", "y", "z", "w"]) {
                    self.gather(&component, extend(name), offset + lane * size)?;
                }
            }
            _ => self.found.push(Field { path, scalar: ScalarType::of(ty)?, offset }),
        }
        Ok(())
    }
}

/// Finds the run of scalars that a type is, if it has one scalar type and no gaps. Each struct is measured once.
#[derive(Default)]
struct Packer(HashMap<usize, TensorForm>);

impl Packer {
    /// The form of a whole buffer. Only an array that is all of the buffer puts a rule on the shape.
    fn block(&mut self, block: &Type) -> Result<TensorForm> {
        let members = block.members();
        let [only] = &members[..] else { return self.structure(block) };
        let ty = only.ty();
        let element = match ty.kind() {
            _ if only.offset() != Some(0) => return self.structure(block),
            Kind::Struct { .. } => return self.block(&ty),
            Kind::Array { element, .. } | Kind::RuntimeArray { element } => element,
            _ => return self.structure(block),
        };
        let mut item = self.value(&element, only)?;
        let stride = stated(ty.array_stride(), &ty)?;
        let shape = match element.kind() {
            Kind::Struct { .. } => ShapeRule::Table(item.fixed),
            Kind::Vector { .. } if stride > item.bytes() && stride.is_multiple_of(item.scalar.size()) => {
                item.fixed = stride / item.scalar.size();
                ShapeRule::PaddedVectors(item.fixed)
            }
            _ => ShapeRule::Any,
        };
        Ok(TensorForm { shape, ..repeat(item, &ty)? })
    }

    /// The form of `ty`, which is the type of `member` or lies inside it through arrays.
    fn value(&mut self, ty: &Type, member: &Member) -> Result<TensorForm> {
        let run = |scalar: &Type, fixed| {
            ScalarType::of(scalar).map(|scalar| TensorForm { scalar, fixed, step: 0, shape: ShapeRule::Any })
        };
        match ty.kind() {
            Kind::Struct { .. } => self.structure(ty),
            Kind::Array { element, .. } | Kind::RuntimeArray { element } => repeat(self.value(&element, member)?, ty),
            Kind::Vector { component, count } => run(&component, count.into()),
            Kind::Matrix { column, count } => {
                let column = self.value(&column, member)?;
                let line = if member.is_row_major() { count.into() } else { column.fixed };
                ensure!(
                    stated(member.matrix_stride(), ty)? == line * column.scalar.size(),
                    Unbindable,
                    "{ty} has padding"
                );
                Ok(TensorForm { fixed: column.fixed * u64::from(count), ..column })
            }
            _ => run(ty, 1),
        }
    }

    fn structure(&mut self, ty: &Type) -> Result<TensorForm> {
        if let Some(&form) = self.0.get(&ty.address()) {
            return Ok(form);
        }
        let mut whole: Option<TensorForm> = None;
        for member in ty.members() {
            let next = self.value(&member.ty(), &member)?;
            let before = whole.unwrap_or(TensorForm { fixed: 0, step: 0, ..next });
            ensure!(before.scalar == next.scalar, Unbindable, "{ty} mixes {} and {}", before.scalar, next.scalar);
            ensure!(before.step == 0, Unbindable, "{ty} has a member after its run-time array");
            ensure!(stated(member.offset(), ty)? == before.bytes(), Unbindable, "{ty} has padding between members");
            whole = Some(TensorForm { fixed: before.fixed.saturating_add(next.fixed), ..next });
        }
        let Some(whole) = whole else { bail!(Unbindable, "{ty} has no members") };
        self.0.insert(ty.address(), whole);
        Ok(whole)
    }
}

/// The form of `array`, whose elements have the form `item`.
fn repeat(item: TensorForm, array: &Type) -> Result<TensorForm> {
    let (stride, size) = (stated(array.array_stride(), array)?, item.bytes());
    ensure!(item.step == 0, Unbindable, "{array} nests a run-time array");
    ensure!(stride == size, Unbindable, "{array} has padding: its items of {size} bytes lie {stride} bytes apart");
    let Kind::Array { length, .. } = array.kind() else { return Ok(TensorForm { fixed: 0, step: item.fixed, ..item }) };
    let Some(length) = length.value() else { bail!(Unbindable, "the length of {array} is an expression") };
    Ok(TensorForm { fixed: item.fixed.saturating_mul(length), ..item })
}

fn stated(bytes: Option<u32>, ty: &Type) -> Result<u64> {
    let Some(bytes) = bytes else { bail!(Unbindable, "{ty} has no explicit layout") };
    Ok(bytes.into())
}

impl TensorForm {
    /// The fewest elements that a buffer can have: a run-time array needs one item.
    pub fn min_len(&self) -> u64 {
        self.fixed.saturating_add(self.step)
    }

    /// Whether a tensor of this shape keeps the rule and ends with a whole item. It may still be too short.
    pub fn admits(&self, shape: &[usize]) -> bool {
        let len = shape.iter().fold(1, |len: u64, &side| len.saturating_mul(side as u64));
        let keeps_rule = match (self.shape, shape) {
            (ShapeRule::Any, _) => true,
            (ShapeRule::Table(width), &[_, last]) | (ShapeRule::PaddedVectors(width), &[.., last]) => {
                last as u64 == width
            }
            _ => false,
        };
        keeps_rule && (self.step == 0 || len.saturating_sub(self.fixed).is_multiple_of(self.step))
    }

    fn bytes(&self) -> u64 {
        self.fixed.saturating_mul(self.scalar.size())
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for TensorForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tensor", self.scalar)?;
        match self.shape {
            ShapeRule::Any => {}
            ShapeRule::Table(columns) => write!(f, " [N, {columns}]")?,
            ShapeRule::PaddedVectors(lanes) => write!(f, " [.., {lanes}] (padded vectors)")?,
        }
        match (self.fixed, self.step) {
            (0, step) if step > 1 && self.shape == ShapeRule::Any => write!(f, " of a multiple of {step} elements"),
            (0, _) | (1, 0) => Ok(()),
            (_, 0 | 1) => write!(f, " of at least {} elements", self.min_len()),
            (fixed, step) => write!(f, " of {fixed} + {step} N elements"),
        }
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = match self {
            Self::Tensor(form) => return form.fmt(f),
            Self::Scalars(fields) => fields,
        };
        for (index, Field { path, scalar, .. }) in fields.iter().enumerate() {
            let (comma, colon) = (if index == 0 { "" } else { ", " }, if path.is_empty() { "" } else { ": " });
            write!(f, "{comma}{}{colon}{scalar}", path.escape_debug())?;
        }
        Ok(())
    }
}

//! SPIR-V types, and a kernel's interface read from its module.
//!
//! [`Module`] loads SPIR-V, or WGSL with the feature `wgsl`. It lists the module's [`Type`]s, which compare and hash by
//! structure across modules, and its interface: the [`EntryPoint`]s, and the [`Binding`]s with the [`Argument`] that
//! each one takes. Nothing here needs a GPU.
//!
//! ```
//! # #[cfg(feature = "wgsl")] {
//! let module = ocelli_spirv::Module::from_wgsl(
//!     "@group(0) @binding(0) var<storage, read_write> points: array<vec2<f32>>;
//!      @compute @workgroup_size(64) fn main() { points[0].x = 1.0; }",
//! )?;
//! let points = &module.bindings()[0];
//! assert_eq!(points.contents().to_string(), "array<vec2<f32>>");
//! assert_eq!(points.argument()?.to_string(), "f32 tensor of a multiple of 2 elements");
//! # }
//! # Ok::<(), ocelli_spirv::Error>(())
//! ```
//!
//! A damaged module is an [`Error`], but loading is not validation: function bodies are only checked for their grammar.

#![forbid(unsafe_code)]

mod argument;
mod binding;
mod entry_point;
mod error;
mod index;
mod module;
mod parse;
mod types;
#[cfg(feature = "wgsl")]
mod wgsl;

pub use rspirv::{self, spirv};

pub use self::argument::{Argument, Field, ScalarType, ShapeRule, TensorForm};
pub use self::binding::{Access, Binding, Resource, Slot};
pub use self::entry_point::EntryPoint;
pub use self::error::{Error, ErrorKind, Result};
pub use self::module::Module;
pub use self::types::{Constant, Declarations, Decoration, Image, Interner, Kind, MAX_DEPTH, Member, Type, TypeWriter};

//! Ocelli's tensors, its backend traits, and a plain reference backend.
//!
//! Pipeline authors add the `ocelli` crate, which re-exports all of this beside the tuned backends. Backend authors
//! add this one, and start at [`backend`]. In the examples, `device` is any [`Device`].

#![deny(unsafe_code)]
#![warn(missing_debug_implementations)]
#![expect(private_bounds, reason = "a private supertrait seals a trait, and keeps its own methods out of the API")]

/// Wraps the body of a documentation example, which may use `device` and `?`.
macro_rules! example {
    ($code:expr) => {
        concat!(
            "\n```\n# use ocelli_core::*;\n# let device = Device::new(Reference);\n",
            $code,
            "\n# Ok::<(), Error>(())\n```"
        )
    };
}

/// Implements `Clone` and `Debug` for a struct of tensors. A derive would ask both of the backend.
macro_rules! clone_and_debug {
    ($name:ident<B $(, $D:ident)?> { $($field:ident),+ }) => {
        impl<B $(, const $D: usize)?> Clone for $name<B $(, $D)?> {
            fn clone(&self) -> Self {
                Self { $($field: self.$field.clone()),+ }
            }
        }

        impl<B $(, const $D: usize)?> std::fmt::Debug for $name<B $(, $D)?> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name))$(.field(stringify!($field), &self.$field))+.finish()
            }
        }
    };
}

mod axes;
pub mod backend;
mod boxes;
mod complex;
mod compose;
mod device;
mod distance;
mod dtype;
mod element;
mod error;
mod frame;
mod holes;
mod host;
mod kind;
mod label;
mod layout;
pub mod limits;
mod mask;
mod morph;
mod nms;
mod ops;
mod quantized;
mod raw;
mod reference;
mod region;
mod scalar;
mod segment;
#[cfg(feature = "serde")]
mod serialization;
mod tensor;
mod value;

pub use backend::{Backend, ScatterOp, VisionBackend};
pub use boxes::{Boxes, Decay, Merged, Rescored};
pub use complex::ComplexTensor;
pub use device::{Counters, Device, DeviceInfo, Dyn, FallbackPolicy};
pub use dtype::DType;
pub use element::{Element, Primitive};
pub use error::{Error, ErrorKind, Result};
pub use frame::{FrameOptions, Frames, Placement};
pub use half::{bf16, f16};
pub use host::HostData;
pub use kind::{AnyKind, Bool, Float, Int, Numeric, TensorKind};
pub use label::{Components, ConnectedComponents, Connectivity};
pub use layout::Layout;
pub use mask::{Contour, Masks, Rle, UpsampleMasks, simplify};
pub use morph::{Border, Channels, MorphOptions, Morphology, StructuringElement, ToStructuringElement};
pub use nms::{BoxFormat, Metric, Nms, NmsOptions, Real, Selection};
pub use num_complex::Complex;
pub use ops::elementwise::Operand;
pub use ops::resize::Interpolation;
pub use ops::sort::SortOrder;
pub use quantized::{Quantization, Quantized};
pub use reference::Reference;
pub use region::{
    Bounds, Centroid, ComponentStats, RegionProperty, RegionTable, RegionTableOptions, Stats, StatsOptions,
};
pub use scalar::Scalar;
pub use segment::{ExpandLabels, PeakOptions, Reconstruction, Segmentation};
pub use tensor::{ANY_RANK, AnyKindOps, AnyTensor, Shape, Tensor};
pub use value::Value;

/// Keeps a public trait from being implemented outside this crate, so that it can gain methods.
trait Sealed {}

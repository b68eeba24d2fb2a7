//! Ocelli's tensors, backend traits and reference backend.
#![allow(dead_code)]

pub mod backend;
mod device;
mod dtype;
mod element;
mod error;
mod host;
mod interpolation;
mod kind;
mod label;
mod layout;
pub mod limits;
mod morph;
mod nms;
mod scalar;
mod value;

pub use dtype::DType;
pub use element::{Element, Primitive};
pub use error::{Error, ErrorKind, Result};
pub use half::{bf16, f16};
pub use host::HostData;
pub use kind::{AnyKind, Bool, Float, Int, Numeric, TensorKind};
pub use layout::Layout;
pub use num_complex::Complex;
pub use scalar::Scalar;
pub use {device::*, interpolation::*, label::*, morph::*, nms::*};

mod sealed {
    pub trait Sealed {}
}

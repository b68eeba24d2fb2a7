//! Connected components, morphology and non-maximum suppression, with the tensor operations around them.
//!
//! Code is written once against [`Backend`], and gives the same result on the CPU, on wgpu and on CUDA.
//!
//! ```
//! use ocelli::prelude::*;
//!
//! fn count_cells<B: Backend>(image: &Tensor<B, 2, Int>) -> Result<usize> {
//!     let mask = image.greater(120)?.open(StructuringElement::rect([1, 2]), MorphOptions::default())?;
//!     mask.connected_components(Connectivity::Eight)?.count()
//! }
//!
//! let image = Tensor::from_vec(vec![200u8, 210, 0, 250, 0, 180, 190], [1, 7], &ocelli::cpu()?)?;
//! assert_eq!(count_cells(&image)?, 2);
//! # Ok::<(), ocelli::Error>(())
//! ```
//!
//! Start at [`Tensor`], and at the trait for the task. In their examples, `device` is any [`Device`], such as [`cpu`]'s.
//!
//! | task | traits |
//! |---|---|
//! | prepare a picture | [`Frames`], [`Morphology`] |
//! | find, split and measure objects | [`ConnectedComponents`], [`Segmentation`], [`ExpandLabels`], and then [`Components`] |
//! | decode a detector's output | [`Nms`], [`Boxes`], [`UpsampleMasks`], [`Masks`] |
//!
//! | feature | adds |
//! |---|---|
//! | `wgpu` | the wgpu backend: Vulkan, Metal and DirectX 12 |
//! | `cuda` | the CUDA backend |
//! | `image` | conversions to and from the `image` crate's buffers |
//! | `serde` | serialisation of options, elements, statistics, tensors and values |

#![forbid(unsafe_code)]

mod devices;
#[cfg(feature = "image")]
mod images;
#[cfg(doctest)]
mod manual;

pub use devices::*;
pub use ocelli_core::*;
pub use ocelli_ndarray::{AsNdarray, Cpu, IntoNdarray, IntoTensor, SimdLevel, ndarray};
#[cfg(feature = "image")]
pub use {image, images::ImageTensor};

/// What most programs need, for `use ocelli::prelude::*`.
pub mod prelude {
    pub use ocelli_core::{
        AnyKindOps, Backend, Bool, Border, BoxFormat, Boxes, Channels, Components, ConnectedComponents, Connectivity,
        DType, Device, ExpandLabels, Float, FrameOptions, Frames, Int, Interpolation, Masks, MorphOptions, Morphology,
        Nms, NmsOptions, Result, ScatterOp, Segmentation, Selection, SortOrder, Stats, StatsOptions,
        StructuringElement, Tensor, UpsampleMasks, VisionBackend,
    };
    pub use ocelli_ndarray::{AsNdarray, Cpu, IntoNdarray, IntoTensor};

    #[cfg(feature = "cuda")]
    pub use crate::CudaTensor;
    #[cfg(feature = "image")]
    pub use crate::ImageTensor;
    #[cfg(feature = "wgpu")]
    pub use crate::WgpuTensor;
}

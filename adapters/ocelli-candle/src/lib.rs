//! Ocelli's vision operations on candle's tensors.
//!
//! | candle's tensor is on | compute on | by |
//! |---|---|---|
//! | the CPU | `ocelli::cpu()`, with the tuned kernels | [`with_tensor`] and [`into_candle`] |
//! | a CUDA card | `ocelli::cuda()`, with the tuned kernels | the module `cuda`, behind the feature of that name |
//! | any device | a [`Candle`] device, with candle's own kernels | [`from_candle`] and [`into_candle`] |
//!
//! ```
//! use ocelli::prelude::*;
//! use ocelli_candle::{candle_core, into_candle, with_tensor};
//!
//! let logits = candle_core::Tensor::new(&[[2f32, -1.0, 3.0]], &candle_core::Device::Cpu)?;
//! let found = with_tensor(&logits, &ocelli::cpu()?, |logits: Tensor<_, 2>| {
//!     logits.greater(0)?.connected_components(Connectivity::Four)
//! })?;
//! assert_eq!(into_candle(found.into_labels(), logits.device())?.to_vec2::<i32>()?, [[1, 0, 2]]);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod backend;
mod convert;
#[cfg(feature = "cuda")]
pub mod cuda;
mod host;

pub use backend::{Buffer, Candle};
pub use candle_core;
pub use convert::{from_candle, into_candle, with_tensor};

fn failed(cause: impl std::fmt::Display) -> ocelli_core::Error {
    ocelli_core::Error::new(ocelli_core::ErrorKind::Backend, format!("candle failed: {cause}"))
}

//! Ocelli's CPU backend: ndarray in and out, vector instructions chosen at run time, and rayon's threads.
//!
//! The modules form three layers, and none imports from a layer above it. `backend` routes each operation to its kernel.
//! The kernels have a folder each. Below them lies what they share: `cpu`, `simd`, `jobs`, `pool`, `dense` and the like.

mod arrays;
mod backend;
mod bits;
mod boxes;
mod cpu;
mod dense;
mod distance;
mod fork;
mod frame;
mod jobs;
mod label;
mod mask;
mod morph;
mod nms;
mod ops;
mod pool;
mod prefetch;
mod region;
mod resample;
mod segment;
mod simd;
#[cfg(test)]
mod testing;

pub use arrays::{AsNdarray, IntoNdarray, IntoTensor};
pub use cpu::Cpu;
pub use ndarray;
pub use simd::SimdLevel;

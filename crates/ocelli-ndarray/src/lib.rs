//! Ocelli's CPU backend: ndarray in and out, vector instructions chosen at run time, and rayon's threads.

mod arrays;
mod cpu;
mod dense;
mod distance;
mod jobs;
mod label;
mod morph;
mod nms;
mod ops;
mod pool;
mod prefetch;
mod region;
mod simd;
#[cfg(test)]
mod testing;

pub use arrays::{AsNdarray, IntoNdarray, IntoTensor};
pub use cpu::Cpu;
pub use ndarray;
pub use simd::SimdLevel;

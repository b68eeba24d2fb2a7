#![allow(unused)]
use crate::gpu::Input;
use crate::{Buffer, Gpu};
use ocelli_core::{backend::*, *};
pub(crate) fn distance(gpu: &Gpu, mask: Input<'_>, spacing: [f64; 3]) -> Attempt<Buffer> {
    Err(Stop::UNSUPPORTED)
}

#![allow(unused)]
use crate::gpu::Input;
use crate::{Buffer, Gpu};
use ocelli_core::{backend::*, *};
pub(crate) fn morph(gpu: &Gpu, image: Input<'_>, passes: &[MorphSpec]) -> Attempt<Buffer> {
    Err(Stop::UNSUPPORTED)
}

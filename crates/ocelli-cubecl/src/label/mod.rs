#![allow(unused)]
use crate::gpu::Input;
use crate::{Buffer, Gpu};
use ocelli_core::{backend::*, *};
pub(crate) fn label(gpu: &Gpu, image: Input<'_>, spec: &LabelSpec) -> Attempt<Labels<Buffer>> {
    Err(Stop::UNSUPPORTED)
}

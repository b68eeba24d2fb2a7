#![allow(unused)]
use crate::gpu::Input;
use crate::{Buffer, Gpu};
use ocelli_core::{backend::*, *};
pub(crate) fn nms(gpu: &Gpu, input: NmsInput<'_, Buffer>, spec: &NmsSpec) -> Attempt<Kept<Buffer>> {
    Err(Stop::UNSUPPORTED)
}
pub(crate) fn box_iou(gpu: &Gpu, first: Input<'_>, second: Input<'_>, format: BoxFormat) -> Attempt<Buffer> {
    Err(Stop::UNSUPPORTED)
}

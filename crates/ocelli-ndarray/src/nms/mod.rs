#![allow(unused)]
use crate::cpu::{Cpu, Input};
use ocelli_core::{backend::*, *};
pub(crate) fn nms(cpu: &Cpu, input: NmsInput<'_, HostData>, spec: &NmsSpec) -> Attempt<Kept<HostData>> {
    Err(Stop::UNSUPPORTED)
}
pub(crate) fn box_iou(cpu: &Cpu, first: Input<'_>, second: Input<'_>, format: BoxFormat) -> Attempt<HostData> {
    Err(Stop::UNSUPPORTED)
}

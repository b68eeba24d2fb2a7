#![allow(unused)]
use crate::cpu::{Cpu, Input};
use ocelli_core::{backend::*, *};
pub(crate) fn label(cpu: &Cpu, image: Input<'_>, spec: &LabelSpec) -> Attempt<Labels<HostData>> {
    Err(Stop::UNSUPPORTED)
}

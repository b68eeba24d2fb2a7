#![allow(unused)]
use crate::cpu::{Cpu, Input};
use ocelli_core::{backend::*, *};
pub(crate) fn morph(cpu: &Cpu, image: Input<'_>, passes: &[MorphSpec]) -> Attempt<HostData> {
    Err(Stop::UNSUPPORTED)
}

#![allow(unused)]
use crate::cpu::{Cpu, Input};
use ocelli_core::{backend::*, *};
pub(crate) fn distance(cpu: &Cpu, mask: Input<'_>, spacing: [f64; 3]) -> Attempt<HostData> {
    Err(Stop::UNSUPPORTED)
}

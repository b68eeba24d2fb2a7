#![allow(unused)]
use crate::cpu::{Cpu, Input};
use ocelli_core::{backend::*, *};
pub(crate) fn compute(cpu: &Cpu, op: &Op, inputs: &[Input<'_>]) -> Attempt<HostData> {
    Err(Stop::UNSUPPORTED)
}

#![allow(unused)]
use crate::cpu::{Cpu, Input};
use ocelli_core::{backend::*, *};
pub(crate) fn reduce(
    cpu: &Cpu,
    labels: Input<'_>,
    values: Input<'_>,
    op: ReduceOp,
    capacity: usize,
) -> Attempt<HostData> {
    Err(Stop::UNSUPPORTED)
}
pub(crate) fn min_area_rects(cpu: &Cpu, labels: Input<'_>, capacity: usize) -> Attempt<HostData> {
    Err(Stop::UNSUPPORTED)
}
pub(crate) fn measure(cpu: &Cpu, labels: Input<'_>, spec: &StatsSpec) -> Attempt<StatsColumns<HostData>> {
    Err(Stop::UNSUPPORTED)
}

#![allow(unused)]
use crate::gpu::Input;
use crate::{Buffer, Gpu};
use ocelli_core::{backend::*, *};
pub(crate) fn reduce(
    gpu: &Gpu,
    labels: Input<'_>,
    values: Input<'_>,
    op: ReduceOp,
    capacity: usize,
) -> Attempt<Buffer> {
    Err(Stop::UNSUPPORTED)
}
pub(crate) fn min_area_rects(gpu: &Gpu, labels: Input<'_>, capacity: usize) -> Attempt<Buffer> {
    Err(Stop::UNSUPPORTED)
}
pub(crate) fn measure(gpu: &Gpu, labels: Input<'_>, spec: &StatsSpec) -> Attempt<StatsColumns<Buffer>> {
    Err(Stop::UNSUPPORTED)
}

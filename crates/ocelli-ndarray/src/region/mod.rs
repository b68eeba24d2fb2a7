//! Measures the regions of a label image: statistics, folds of a second image, and least rectangles.
//!
//! All three read the labels once, as runs, so they cost little more than that read.

mod rects;
mod reduce;
mod scan;
mod stats;
#[cfg(test)]
mod tests;

use ocelli_core::HostData;
use ocelli_core::backend::{Attempt, ReduceOp, StatsColumns, StatsSpec, Stop};

use self::scan::LabelImages;
pub(crate) use self::stats::{Region, columns};
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::pool;

pub(crate) fn measure(cpu: &Cpu, labels: Input<'_>, spec: &StatsSpec) -> Attempt<StatsColumns<HostData>> {
    let [images, depth, height, width] = labels.dims();
    let (data, capacity) = (dense(cpu, labels)?, spec.capacity.ok_or(Stop::UNSUPPORTED)?);
    let labels = LabelImages { cpu, labels: data.as_slice()?, rows: depth * height, width, capacity };
    let table = labels.fold(
        |regions: &mut [Region], _, runs| {
            for run in runs {
                let (row, height) = (run.row as u32, height as u32);
                regions[run.slot].add(run.left as u32, run.end as u32 - 1, row % height, row / height);
            }
        },
        Region::merge,
    )?;
    Ok(columns(table.chunks_exact(capacity), images, capacity, spec)?)
}

pub(crate) fn reduce(
    cpu: &Cpu,
    labels: Input<'_>,
    values: Input<'_>,
    op: ReduceOp,
    capacity: usize,
) -> Attempt<HostData> {
    let [_, depth, height, width] = labels.dims();
    let data = dense(cpu, labels)?;
    let labels = LabelImages { cpu, labels: data.as_slice()?, rows: depth * height, width, capacity };
    reduce::reduce(labels, &dense(cpu, values)?, op)
}

pub(crate) fn min_area_rects(cpu: &Cpu, labels: Input<'_>, capacity: usize) -> Attempt<HostData> {
    let [_, rows, width] = labels.dims();
    let data = dense(cpu, labels)?;
    Ok(pool::share(rects::min_area_rects(LabelImages { cpu, labels: data.as_slice()?, rows, width, capacity })?))
}

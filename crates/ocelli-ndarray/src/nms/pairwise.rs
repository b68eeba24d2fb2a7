//! The overlap of every pair from two lists of boxes.

use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{BoxFormat, Element, HostData, Metric, Result};

use super::bounds::Block;
use super::boxes::{Boxes, Table, Upright};
use super::real::{LANES, Real, Vector};
use super::rotated::Rotated;
use crate::cpu::{Cpu, Input};
use crate::jobs;
use crate::pool::{self, Scratch};
use crate::simd::dispatch;

/// The pairs that pay for waking a thread: an estimated 0.1 ms.
const GRAIN: usize = 200_000;

/// The IoU `[N, M]` of the boxes `[N, columns]` and `[M, columns]`.
pub(crate) fn box_iou(cpu: &Cpu, first: Input<'_>, second: Input<'_>, format: BoxFormat) -> Attempt<HostData> {
    box_overlap(cpu, [first, second], format, Metric::Iou)
}

/// As [`box_iou`], by any metric.
pub(crate) fn box_overlap(
    cpu: &Cpu,
    [first, second]: [Input<'_>; 2],
    format: BoxFormat,
    metric: Metric,
) -> Attempt<HostData> {
    let (dtype, first, second) = (first.dtype, Table::new(cpu, first)?, Table::new(cpu, second)?);
    match_dtype!(dtype, T in [f32, f64] => {
        let lists = [first.rows::<T>(0)?, second.rows(0)?];
        let lens = lists.map(|rows| rows.len);
        Ok(match format {
            BoxFormat::Xyxy | BoxFormat::Xywh | BoxFormat::Cxcywh => {
                matrix::<T, _>(cpu, lists.map(|rows| Upright { rows, format }), lens, metric)?
            }
            BoxFormat::Rotated => {
                let lists = [Rotated::new(lists[0], 0..lens[0])?, Rotated::new(lists[1], 0..lens[1])?];
                matrix::<T, _>(cpu, lists, lens, metric)?
            }
            _ => return Err(Stop::UNSUPPORTED),
        })
    }, _ => Err(Stop::UNSUPPORTED))
}

fn matrix<T: Real, B: Boxes>(cpu: &Cpu, lists: [B; 2], [rows, len]: [usize; 2], metric: Metric) -> Result<HostData> {
    let blocks = |boxes: &B, len: usize| dispatch!(cpu.level(), simd => blocks(simd, boxes, len));
    let (first, second) = (blocks(&lists[0], rows)?, blocks(&lists[1], len)?);
    let mut output = pool::take::<T>(rows * len)?;
    jobs::for_each_chunk(&mut output, rows.div_ceil(cpu.threads(rows * len, GRAIN)) * len, &|start, output| {
        for (row, output) in (start / len..).zip(output.chunks_mut(len)) {
            dispatch!(cpu.level(), simd => fill_row(simd, &lists, row, &first[row / LANES], &second, metric, output));
        }
        Ok(())
    })?;
    Ok(pool::share(output))
}

#[inline(always)]
fn blocks<S: Simd, B: Boxes>(simd: S, boxes: &B, len: usize) -> Result<Scratch<Block<B::Real>>> {
    let mut blocks = Scratch::new(len.div_ceil(LANES))?;
    for (block, first) in blocks.iter_mut().zip((0..).step_by(LANES)) {
        boxes.bounds(simd, std::array::from_fn(|lane| (first + lane).min(len - 1))).store(block);
    }
    Ok(blocks)
}

#[inline(always)]
fn fill_row<S: Simd, T: Real, B: Boxes>(
    simd: S,
    [first, second]: &[B; 2],
    row: usize,
    block: &Block<B::Real>,
    others: &[Block<B::Real>],
    metric: Metric,
    output: &mut [T],
) {
    let (bounds, zero) = (block.splat(simd, row % LANES), Vector::<S, B::Real>::splat(simd, B::Real::ZERO));
    for ((output, others), start) in output.chunks_mut(LANES).zip(others).zip((0..).step_by(LANES)) {
        let overlaps = bounds.overlap(&others.load(simd), metric, B::TRUE_OVERLAP.is_none());
        let overlaps = overlaps.simd_gt(zero).select(overlaps, zero);
        for ((output, value), column) in output.iter_mut().zip(overlaps.as_slice()).zip(start..) {
            *output = T::rounded(match B::TRUE_OVERLAP {
                Some(overlap) if value.widened() > 0.0 => overlap(first, row, second, column, metric),
                _ => value.widened(),
            });
        }
    }
}

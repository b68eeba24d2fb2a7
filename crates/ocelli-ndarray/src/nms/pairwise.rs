//! The IoU of every pair from two lists of boxes.

use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{BoxFormat, Element, HostData, Result};
use rayon::prelude::*;

use super::bounds::Block;
use super::boxes::{Boxes, Table, Upright};
use super::real::{LANES, Real, Vector};
use super::rotated::Rotated;
use crate::cpu::{Cpu, Input};
use crate::pool::{self, Scratch};
use crate::simd::dispatch;

/// The pairs that pay for waking a thread: an estimated 0.1 ms.
const GRAIN: usize = 200_000;

/// The IoU `[N, M]` of the boxes `[N, columns]` and `[M, columns]`.
pub(crate) fn box_iou(cpu: &Cpu, first: Input<'_>, second: Input<'_>, format: BoxFormat) -> Attempt<HostData> {
    let (dtype, first, second) = (first.dtype, Table::new(cpu, first)?, Table::new(cpu, second)?);
    match_dtype!(dtype, T in [f32, f64] => {
        let lists = [first.rows::<T>(0)?, second.rows(0)?];
        let lens = lists.map(|rows| rows.len);
        Ok(match format {
            BoxFormat::Xyxy | BoxFormat::Xywh | BoxFormat::Cxcywh => {
                matrix::<T, _>(cpu, lists.map(|rows| Upright { rows, format }), lens)?
            }
            BoxFormat::Rotated => {
                matrix::<T, _>(cpu, [Rotated::new(lists[0], 0..lens[0])?, Rotated::new(lists[1], 0..lens[1])?], lens)?
            }
            _ => return Err(Stop::UNSUPPORTED),
        })
    }, _ => Err(Stop::UNSUPPORTED))
}

fn matrix<T: Real, B: Boxes>(cpu: &Cpu, lists: [B; 2], [rows, len]: [usize; 2]) -> Result<HostData> {
    let blocks = |boxes: &B, len: usize| dispatch!(cpu.level(), simd => blocks(simd, boxes, len));
    let (first, second) = (blocks(&lists[0], rows)?, blocks(&lists[1], len)?);
    let mut output = pool::take::<T>(rows * len)?;
    let fill = |(row, output): (usize, &mut [T])| {
        dispatch!(cpu.level(), simd => fill_row(simd, &lists, row, &first[row / LANES], &second, output));
    };
    if cpu.threads(rows * len, GRAIN) > 1 {
        output.par_chunks_mut(len).enumerate().for_each(fill);
    } else {
        output.chunks_mut(len).enumerate().for_each(fill);
    }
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
    output: &mut [T],
) {
    let (bounds, zero) = (block.splat(simd, row % LANES), Vector::<S, B::Real>::splat(simd, B::Real::ZERO));
    for ((output, others), start) in output.chunks_mut(LANES).zip(others).zip((0..).step_by(LANES)) {
        let ious = bounds.iou(&others.load(simd), B::TRUE_IOU.is_none());
        let ious = ious.simd_gt(zero).select(ious, zero);
        for ((output, value), column) in output.iter_mut().zip(ious.as_slice()).zip(start..) {
            let (value, true_iou) = (value.widened(), B::TRUE_IOU);
            *output = T::rounded(true_iou.filter(|_| value > 0.0).map_or(value, |iou| iou(first, row, second, column)));
        }
    }
}

//! The IoU of every pair from two lists of boxes.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{BoxFormat, HostData};
use rayon::prelude::*;

use super::rotated::Rotated;
use super::shape::{BLOCK, Block, Real, Rect, Shape, Vector, all_finite, ious, put};
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::pool::{self, Scratch};

/// The pairs that pay for waking a thread: an estimated 0.1 ms.
const GRAIN: usize = 200_000;

/// The IoU `[N, M]` of the boxes `[N, columns]` and `[M, columns]`.
pub(crate) fn box_iou(cpu: &Cpu, first: Input<'_>, second: Input<'_>, format: BoxFormat) -> Attempt<HostData> {
    let (first, second) = (dense(cpu, first)?, dense(cpu, second)?);
    match_dtype!(first.dtype(), T in [f32, f64] => {
        let (first, second) = (first.as_slice::<T>()?, second.as_slice::<T>()?);
        match format {
            BoxFormat::Xyxy | BoxFormat::Xywh | BoxFormat::Cxcywh => matrix::<T, Rect<T>>(cpu, first, second, format),
            BoxFormat::Rotated => matrix::<T, Rotated>(cpu, first, second, format),
            _ => Err(Stop::UNSUPPORTED),
        }
    }, _ => Err(Stop::UNSUPPORTED))
}

fn matrix<T: Real, B: Shape>(cpu: &Cpu, first: &[T], second: &[T], format: BoxFormat) -> Attempt<HostData> {
    let (rows, len) = (first.len() / B::COLUMNS, second.len() / B::COLUMNS);
    let shape = |row: &[T]| if all_finite(row) { B::new(row, format) } else { B::zeroed() };
    let mut others = Scratch::<B>::new(len)?;
    let mut blocks = Scratch::<Block<B::Real>>::new(len.div_ceil(BLOCK))?;
    blocks.fill(Block::default());
    for (place, row) in second.chunks_exact(B::COLUMNS).enumerate() {
        others[place] = shape(row);
        put(&mut blocks[place / BLOCK], place % BLOCK, &others[place]);
    }

    let mut output = pool::take::<T>(rows * len)?;
    let fill = |(output, row): (&mut [T], &[T])| {
        dispatch!(cpu.level(), simd => fill_row(simd, &shape(row), &others, &blocks, output));
    };
    if cpu.threads(rows * len, GRAIN) > 1 {
        output.par_chunks_mut(len).zip(first.par_chunks(B::COLUMNS)).for_each(fill);
    } else {
        output.chunks_mut(len).zip(first.chunks(B::COLUMNS)).for_each(fill);
    }
    Ok(pool::share(output))
}

#[inline(always)]
fn fill_row<S: Simd, T: Real, B: Shape>(simd: S, shape: &B, others: &[B], blocks: &[Block<B::Real>], output: &mut [T]) {
    let lanes = Vector::<S, B::Real>::LEN;
    let zero = Vector::<S, B::Real>::splat(simd, Default::default());
    for ((output, others), block) in output.chunks_mut(BLOCK).zip(others.chunks(BLOCK)).zip(blocks) {
        let mut values = [Default::default(); BLOCK];
        for (index, values) in values.chunks_exact_mut(lanes).enumerate() {
            let ious = ious(simd, shape, block, index * lanes);
            ious.simd_gt(zero).select(ious, zero).store_slice(values);
        }
        for ((output, value), other) in output.iter_mut().zip(values).zip(others) {
            let value: f64 = value.into();
            *output = T::rounded(B::TRUE_IOU.filter(|_| value > 0.0).map_or(value, |iou| iou(shape, other)));
        }
    }
}

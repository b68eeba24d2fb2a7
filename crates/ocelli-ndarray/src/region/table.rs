//! Flat tables, which have one row for each component of a batch: making them, and painting the labels through one.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{HostData, Primitive, Result};

use super::scan::LabelImages;
use super::stats::{self, Wanted};
use crate::cpu::{Cpu, Input};
use crate::dense::{dense, produce};
use crate::ops::number::convert;
use crate::simd::dispatch;

pub(crate) fn measure_stack(
    cpu: &Cpu,
    labels: Input<'_>,
    starts: Input<'_>,
    rows: usize,
    wanted: Wanted,
) -> Attempt<Vec<HostData>> {
    let [images, depth, height, width] = labels.dims();
    let (data, starts) = (dense(cpu, labels)?, dense(cpu, starts)?);
    let starts = starts.as_slice::<i32>()?;
    let start = |image: usize| starts.get(image).map_or(rows, |&start| start as usize);
    let capacity = (0..images).map(|image| start(image + 1) - start(image)).fold(1, usize::max);
    let labels = LabelImages { cpu, labels: data.as_slice()?, rows: depth * height, width, capacity };
    let table = stats::regions(labels, &start, height, depth)?;
    let columns = stats::columns(std::iter::once(&table[..]), 1, rows, wanted)?;
    Ok([columns.area].into_iter().chain(columns.bounds).chain(columns.sums).collect())
}

pub(crate) fn look_up(cpu: &Cpu, labels: Input<'_>, starts: Input<'_>, table: Input<'_>) -> Attempt<HostData> {
    let (labels, starts, table) = (dense(cpu, labels)?, dense(cpu, starts)?, dense(cpu, table)?);
    match_dtype!(table.dtype(), T in [bool, i32] => {
        Ok(paint::<T>(cpu, labels.as_slice()?, starts.as_slice()?, table.as_slice()?)?)
    }, _ => Err(Stop::UNSUPPORTED))
}

fn paint<T: Primitive>(cpu: &Cpu, labels: &[i32], starts: &[i32], table: &[T]) -> Result<HostData> {
    let size = labels.len() / starts.len();
    produce(cpu, labels.len(), 1, 2, &|mut at, mut output: &mut [T]| {
        while !output.is_empty() {
            let part = output.split_off_mut(..output.len().min(size - at % size)).expect("the part fits");
            let (labels, start) = (&labels[at..][..part.len()], starts[at / size]);
            dispatch!(cpu.level(), [as_avx2, as_sse2], simd => paint_part(simd, labels, start, table, part));
            at += part.len();
        }
        Ok(())
    })
}

/// A vector of labels takes only two look-ups if no more of them differ, as is usual.
#[inline(always)]
fn paint_part<S: Simd, T: Primitive>(simd: S, labels: &[i32], start: i32, table: &[T], output: &mut [T]) {
    let entry = |label: i32| table[std::hint::select_unpredictable(label == 0, 0, start + label) as usize];
    let one_by_one = |labels: &[i32], output: &mut [T]| {
        output.iter_mut().zip(labels).for_each(|(output, &label)| *output = entry(label));
    };
    let ((vectors, rest), (outputs, last)) = (labels.as_chunks(), output.as_chunks_mut());
    for (labels, output) in vectors.iter().zip(outputs) {
        let vector = i32x16::load_array_ref(simd, labels);
        let (least, greatest) = (vector.reduce_min(), vector.reduce_max());
        if (vector.simd_eq(least) | vector.simd_eq(greatest)).all_true() {
            let low = i32x16::splat(simd, convert(entry(least)));
            let high = i32x16::splat(simd, convert(entry(greatest)));
            *output = vector.simd_eq(least).select(low, high).to_array().map(convert);
        } else {
            one_by_one(labels, output);
        }
    }
    one_by_one(rest, last);
}

//! Operations that move elements by index, or count them.

use bytemuck::{Pod, cast_slice};
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{HostData, Layout, Primitive, Result};

use super::each_native;
use super::number::convert;
use crate::cpu::{Cpu, Input};
use crate::dense::{Cursor, GRAIN, axis_from_end, dense, for_each_block, produce};
use crate::{jobs, pool};

pub(super) fn running_count(cpu: &Cpu, mask: Input<'_>) -> Attempt<HostData> {
    let (size, dense) = (axis_from_end(mask.layout, 0).0, dense(cpu, mask)?);
    let flags = dense.as_slice::<bool>()?;
    Ok(produce(cpu, flags.len(), size, 2, &|start, output: &mut [i32]| {
        for (counts, flags) in output.chunks_mut(size).zip(flags[start..].chunks(size)) {
            let mut so_far = 0;
            for (count, &flag) in counts.iter_mut().zip(flags) {
                so_far += i32::from(flag);
                *count = so_far;
            }
        }
        Ok(())
    })?)
}

pub(super) fn nonzero(mask: Input<'_>, capacity: usize) -> Attempt<HostData> {
    /// Flags that are tested for all being false at once.
    const STRETCH: usize = 32;
    let shape = mask.layout.shape();
    let mut coordinates = pool::take::<i32>(capacity * shape.len())?;
    let mut rows = coordinates.chunks_exact_mut(shape.len());
    for_each_block(&[mask], 0..mask.layout.len(), &mut |positions, [flags, ..]| {
        let stretches = flags.chunks(STRETCH).zip(positions.step_by(STRETCH));
        for (flags, start) in stretches.filter(|(flags, _)| flags.iter().fold(0, |any, &flag| any | flag) != 0) {
            let found = flags.iter().zip(start as u32..).filter(|(flag, _)| **flag != 0);
            for ((_, mut position), row) in found.zip(&mut rows) {
                for (coordinate, &size) in row.iter_mut().zip(shape).rev() {
                    (*coordinate, position) = ((position % size as u32) as i32, position / size as u32);
                }
            }
        }
    });
    rows.for_each(|row| row.fill(-1));
    Ok(pool::share(coordinates))
}

pub(super) fn gather(cpu: &Cpu, source: Input<'_>, indices: Input<'_>, axis: usize) -> Attempt<HostData> {
    fn typed<T: Primitive>(cpu: &Cpu, source: Input<'_>, indices: Input<'_>, axis: usize) -> Result<HostData> {
        let (values, picks) = (source.buffer.as_slice::<T>()?, indices.buffer.as_slice::<i32>()?);
        let (size, step) = (source.layout.shape()[axis], source.layout.strides()[axis]);
        // Where each output's lane of the source begins, and where its index lies.
        let lanes = source.layout.slice(axis, 0..1, 1)?.broadcast_to(indices.layout.shape())?;
        let layouts = Layout::coalesce([lanes, *indices.layout]);
        let [lane_stride, pick_stride] = layouts.each_ref().map(|layout| axis_from_end(layout, 0).1);
        produce(cpu, lanes.len(), 1, 2, &|start, mut output: &mut [T]| {
            let [mut lane, mut pick] = layouts.each_ref().map(|layout| Cursor::new(layout, start));
            while !output.is_empty() {
                let row = output.split_off_mut(..lane.left(0).min(output.len())).expect("the row fits");
                if (lane_stride, pick_stride, step) == (0, 1, 1) {
                    let table = &values[lane.offset as usize..][..size];
                    for (output, &index) in row.iter_mut().zip(&picks[pick.offset as usize..]) {
                        *output = table.get(index as usize).copied().unwrap_or(T::ZERO);
                    }
                } else {
                    for (output, x) in row.iter_mut().zip(0..) {
                        let index = picks[(pick.offset + x * pick_stride) as usize] as isize;
                        let at = || (lane.offset + x * lane_stride + index * step) as usize;
                        *output = if (index as usize) < size { values[at()] } else { T::ZERO };
                    }
                }
                lane.advance(0, row.len());
                pick.advance(0, row.len());
            }
            Ok(())
        })
    }
    match_dtype!(source.dtype, T in all => Ok(typed::<T>(cpu, source, indices, axis)?), _ => Err(Stop::UNSUPPORTED))
}

pub(super) fn concat(cpu: &Cpu, parts: &[Input<'_>], axis: usize) -> Attempt<HostData> {
    fn typed<T: Primitive>(cpu: &Cpu, parts: &[Input<'_>], rows: usize) -> Attempt<HostData> {
        let mut joined = pool::take::<T>(parts.iter().map(|part| part.layout.len()).sum())?;
        let (width, mut left) = (joined.len() / rows, 0);
        for &part in parts {
            let (part, own_width) = (dense(cpu, part)?, part.layout.len() / rows);
            for (row, own) in joined.chunks_exact_mut(width).zip(part.as_slice::<T>()?.chunks_exact(own_width)) {
                row[left..left + own_width].copy_from_slice(own);
            }
            left += own_width;
        }
        Ok(pool::share(joined))
    }
    let rows = parts[0].layout.shape()[..axis].iter().product();
    match_dtype!(parts[0].dtype, T in all => typed::<T>(cpu, parts, rows), _ => Err(Stop::UNSUPPORTED))
}

/// Guesses each value's bin as if the edges were evenly spaced, and searches only where the guess is wrong.
pub(super) fn histogram(cpu: &Cpu, values: Input<'_>, edges: Input<'_>) -> Attempt<HostData> {
    fn count<T: Primitive + Pod>(values: Input<'_>, range: std::ops::Range<usize>, edges: &[T]) -> Result<Vec<i32>> {
        let (last, least) = (edges.len() - 1, convert::<T, f64>(edges[0]));
        let scale = last as f64 / (convert::<T, f64>(edges[last]) - least);
        let mut counts = pool::zeroed(edges.len())?;
        for_each_block(&[values], range, &mut |_, [values, ..]| {
            for &value in cast_slice::<_, T>(values) {
                let guess = last.min(((convert::<T, f64>(value) - least) * scale) as u32 as usize);
                let is_right = edges[guess] <= value && edges.get(guess + 1).is_none_or(|&next| value < next);
                counts[if is_right { guess } else { edges.partition_point(|&edge| edge <= value) - 1 }] += 1;
            }
        });
        Ok(counts)
    }
    let (edges, len) = (dense(cpu, edges)?, values.layout.len());
    let part = len.div_ceil(cpu.threads(len, GRAIN.max(edges.len())));
    let partials = jobs::run((0..len).step_by(part), |start| {
        let range = start..len.min(start + part);
        Ok(each_native!(values.dtype, T => count::<T>(values, range, edges.as_slice()?)))
    })?;
    let mut totals = pool::zeroed::<i32>(edges.len())?;
    for partial in partials {
        totals.iter_mut().zip(partial?).for_each(|(total, count)| *total += count);
    }
    Ok(pool::share(totals))
}

//! Upsamples logits to masks. The masks are cleared, and then only that part of each window is computed which a logit above
//! the threshold reaches. A row of logits is stretched to its columns once, and each output row compares the blend of two
//! such rows with the threshold.

use std::ops::Range;

use ocelli_core::backend::Attempt;
use ocelli_core::{HostData, Result};

use crate::cpu::{Cpu, Input};
use crate::dense::{dense, produce};
use crate::pool::Scratch;
use crate::resample::Tap;
use crate::simd::dispatch;

/// The two inputs that an output lies between, and their weights.
#[derive(Clone, Copy)]
struct Taps {
    sources: [u32; 2],
    weights: [f32; 2],
}

impl Taps {
    /// Those of some `outputs` of an axis that is resized.
    fn along(from: usize, to: usize, outputs: Range<usize>) -> Result<Vec<Self>> {
        let mut taps = Vec::new();
        taps.try_reserve_exact(outputs.len())?;
        taps.extend(outputs.map(|index| {
            let Tap { sources, share } = Tap::resizing(index, from, to);
            Self { sources: sources.map(|at| at as u32), weights: [1.0 - share as f32, share as f32] }
        }));
        Ok(taps)
    }

    /// The inputs of a stretch of outputs.
    fn sources(taps: &[Self]) -> Range<usize> {
        taps.first()
            .zip(taps.last())
            .map_or(0..0, |(first, last)| first.sources[0] as usize..last.sources[1] as usize + 1)
    }

    /// The part of a stretch of outputs that reads any of the `inputs`.
    fn reading(taps: &[Self], inputs: Range<usize>) -> Range<usize> {
        let start = taps.partition_point(|taps| (taps.sources[1] as usize) < inputs.start);
        start..start + taps[start..].partition_point(|taps| (taps.sources[0] as usize) < inputs.end)
    }

    #[inline(always)]
    fn blend(self, first: f32, second: f32) -> f32 {
        first * self.weights[0] + second * self.weights[1]
    }
}

pub(super) fn upsample(
    cpu: &Cpu,
    logits: Input<'_>,
    windows: Input<'_>,
    [height, width]: [usize; 2],
    threshold: f32,
) -> Attempt<HostData> {
    let [count, map_height, map_width] = logits.dims();
    let (logits, windows) = (dense(cpu, logits)?, dense(cpu, windows)?);
    let (logits, windows) = (logits.as_slice::<f32>()?, windows.as_slice::<i32>()?.as_chunks::<4>().0);
    // The columns and the rows that any window has.
    let [columns, rows] = [0, 1].map(|axis| {
        let edges = windows.iter().flat_map(|window| [window[axis], window[axis + 2]].map(|edge| edge as usize));
        edges.clone().min().unwrap_or(0)..edges.max().unwrap_or(0)
    });
    let (first_column, first_row) = (columns.start, rows.start);
    let (down, across) = (Taps::along(map_height, height, rows)?, Taps::along(map_width, width, columns)?);
    Ok(produce(cpu, count * height * width, height * width, 1, &|start, output: &mut [bool]| {
        // One large fill need not read the memory first, and takes a third of the time of one for each mask.
        output.fill(false);
        let mut stretched = [Scratch::<f32>::new(width)?, Scratch::new(width)?];
        for (mask, index) in output.chunks_exact_mut(height * width).zip(start / (height * width)..) {
            let [left, top, right, bottom] = windows[index].map(|edge| edge as usize);
            let down = &down[top - first_row..][..bottom.saturating_sub(top)];
            let across = &across[left - first_column..][..right.saturating_sub(left)];
            let map = &logits[index * map_height * map_width..][..map_height * map_width];
            let [rows, columns] = bounds_above(threshold, map, map_width, [down, across].map(Taps::sources));
            let (rows, columns) = (Taps::reading(down, rows), Taps::reading(across, columns));
            let (down, across) = (&down[rows.clone()], &across[columns.clone()]);
            let columns = left + columns.start..left + columns.end;
            // Neighbouring rows of logits differ in parity, so each has its own place.
            let mut held = [u32::MAX; 2];
            for (y, &down) in (top + rows.start..).zip(down) {
                for source in down.sources {
                    if std::mem::replace(&mut held[source as usize % 2], source) != source {
                        let row = &map[source as usize * map_width..][..map_width];
                        for (sample, taps) in stretched[source as usize % 2].iter_mut().zip(across) {
                            *sample = taps.blend(row[taps.sources[0] as usize], row[taps.sources[1] as usize]);
                        }
                    }
                }
                let rows = down.sources.map(|source| &stretched[source as usize % 2][..]);
                dispatch!(cpu.level(), _ => compare(rows, down, threshold, &mut mask[y * width..][columns.clone()]));
            }
        }
        Ok(())
    })?)
}

/// The rows and the columns, of those given, in which a map is above the threshold.
fn bounds_above(threshold: f32, map: &[f32], width: usize, [rows, columns]: [Range<usize>; 2]) -> [Range<usize>; 2] {
    let (mut top, mut bottom, mut left, mut right) = (rows.end, 0, columns.end, columns.start);
    for y in rows {
        let (row, is_above) = (&map[y * width..][..columns.end], |logit: &f32| *logit > threshold);
        if row[columns.start..].iter().fold(false, |any, logit| any | is_above(logit)) {
            (top, bottom) = (top.min(y), y + 1);
            left = row[columns.start..left].iter().position(is_above).map_or(left, |x| columns.start + x);
            right = row[right..].iter().rposition(is_above).map_or(right, |x| right + x + 1);
        }
    }
    [top..bottom, left..right]
}

#[inline(always)]
fn compare([above, below]: [&[f32]; 2], taps: Taps, threshold: f32, output: &mut [bool]) {
    for ((pixel, &above), &below) in output.iter_mut().zip(above).zip(below) {
        *pixel = taps.blend(above, below) > threshold;
    }
}

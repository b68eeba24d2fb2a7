//! Upsamples logits to masks. The masks are cleared, and then only each window is computed: a row of logits is stretched
//! to the window's columns once, and each output row compares the blend of two such rows with the threshold.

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
            let columns = left..right.max(left);
            // Neighbouring rows of logits differ in parity, so each has its own place.
            let mut held = [u32::MAX; 2];
            let across = &across[left - first_column..][..columns.len()];
            for (y, &down) in (top..bottom).zip(&down[top - first_row..]) {
                for source in down.sources {
                    if std::mem::replace(&mut held[source as usize % 2], source) != source {
                        let row = &logits[(index * map_height + source as usize) * map_width..][..map_width];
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

#[inline(always)]
fn compare([above, below]: [&[f32]; 2], taps: Taps, threshold: f32, output: &mut [bool]) {
    for ((pixel, &above), &below) in output.iter_mut().zip(above).zip(below) {
        *pixel = taps.blend(above, below) > threshold;
    }
}

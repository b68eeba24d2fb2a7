//! The exact Euclidean distance transform, one axis after the other (Saito and Toriwaki, 1994).
//!
//! Along the outermost axis the nearest false element is found by counting, in a sweep each way. The second sweep
//! finishes each layer while it is in the cache, by the squared distances along its one or two axes: see [`mod@line`].
//! Threads take slabs of layers. Time is linear, and working memory is one layer and a few lines per thread.
//!
//! Squares are `f32`. They are only ever added and compared, so errors stay relative: under 5e-7 in the end.

mod line;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ocelli_core::backend::{Attempt, Stop};
use ocelli_core::{HostData, Result};

use self::line::{Lines, MARGIN};
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::jobs;
use crate::pool::{self, Scratch};
use crate::simd::dispatch;

/// The least share of a thread: about 0.3 ms of work, well above the cost of waking one.
const GRAIN: usize = 1 << 17;
/// The unit of lengths. In it, the square of every allowed spacing over any axis is a normal, finite `f32`.
const UNIT: f32 = (1 << 18) as f32;
/// The count where no false element has been met.
const NONE: u32 = u32::MAX;
/// The lines that share one choice of method, and the columns that are gathered at once: a cache line of them.
const BAND: usize = 16;

pub(crate) fn distance(cpu: &Cpu, mask: Input<'_>, spacing: [f64; 3]) -> Attempt<HostData> {
    let [images, depth, height, width] = mask.dims();
    // Axes of length 1 are left out, and the others are the last ones here.
    let mut axes = [(depth, spacing[0]), (height, spacing[1]), (width, spacing[2])];
    axes.sort_by_key(|&(len, _)| len > 1);
    let [z, y, x] = axes.map(|(len, spacing)| Axis { len, step: (spacing / f64::from(UNIT)) as f32 });
    let [layers, rows, columns] = if z.len > 1 { [z, y, x] } else { [y, z, x] };
    if layers.len >= NONE as usize {
        return Err(Stop::Declined("an axis is too long for 32-bit counts".into()));
    }

    let (layer, size) = (rows.len * columns.len, depth * height * width);
    let data = dense(cpu, mask)?;
    let mask = data.as_bytes();
    let mut distances = pool::take::<f32>(images * size)?;
    // Shares begin at whole bands, so that the result does not depend on the threads.
    let unit = if rows.len > 1 { 1 } else { BAND };
    let units = layers.len.div_ceil(unit);
    let share = (images * units).div_ceil(cpu.threads(images * size, GRAIN));
    let layer_at = |index: usize| index / units * layers.len + index % units * unit;
    let mut rest = &mut distances[..];
    let shares = (0..images * units).step_by(share).filter_map(|first| {
        let range = layer_at(first)..layer_at((first + share).min(images * units));
        Some((range.start, rest.split_off_mut(..range.len() * layer)?))
    });
    jobs::run(shares, |(first, output)| {
        let mut sweeper = Sweeper::new([layers, rows, columns])?;
        for (image, slab, output) in jobs::slabs(output, first, [layers.len, layer]) {
            dispatch!(cpu.level(), simd => sweeper.sweep(simd, &mask[image * size..][..size], slab, output))?;
        }
        Ok(())
    })?;
    Ok(pool::share(distances))
}

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    /// The spacing, in [`UNIT`]s.
    step: f32,
}

/// The working memory of one thread.
struct Sweeper {
    layer_step: f32,
    height: usize,
    width: usize,
    /// For each element of a layer, the layers since the last false element.
    counts: Scratch<u32>,
    along_rows: Lines,
    down_columns: Lines,
    /// The squares in one row, between margins.
    row: Scratch<f32>,
    /// The squares in a band of columns, each between margins. Empty if a layer is one row.
    columns: Scratch<f32>,
    /// The results for a row or for a band of columns.
    results: Scratch<f32>,
}

impl Sweeper {
    fn new([layers, rows, columns]: [Axis; 3]) -> Result<Self> {
        let (height, width) = (rows.len, columns.len);
        let band = if height > 1 { BAND.min(width) * (height + MARGIN) + MARGIN } else { 0 };
        let mut sweeper = Self {
            layer_step: layers.step,
            height,
            width,
            counts: Scratch::new(height * width)?,
            along_rows: Lines::new(width, columns.step),
            down_columns: Lines::new(height, rows.step),
            row: Scratch::new(width + 2 * MARGIN)?,
            columns: Scratch::new(band)?,
            results: Scratch::new(band.max(width + MARGIN))?,
        };
        sweeper.row.fill(f32::INFINITY);
        sweeper.columns.fill(f32::INFINITY);
        Ok(sweeper)
    }

    /// Writes the distances in the layers `slab` of `image`.
    #[simd]
    fn sweep<S: Simd>(&mut self, simd: S, image: &[u8], slab: Range<usize>, output: &mut [f32]) -> Result<()> {
        let layer = self.counts.len();
        let (before, rest) = image.split_at(slab.start * layer);
        let (mask, after) = rest.split_at(output.len());

        self.count_outward(simd, &mut before.rchunks_exact(layer));
        let forward: &mut [u32] = bytemuck::cast_slice_mut(output);
        for (forward, mask) in forward.chunks_exact_mut(layer).zip(mask.chunks_exact(layer)) {
            for ((forward, count), &set) in forward.iter_mut().zip(&mut self.counts[..]).zip(mask) {
                *count = if set == 0 { 0 } else { count.saturating_add(1) };
                *forward = *count;
            }
        }

        self.count_outward(simd, &mut after.chunks_exact(layer));
        self.along_rows.retry();
        for (index, output) in slab.zip(output.chunks_exact_mut(layer)).rev() {
            square_nearer(simd, &mut self.counts, output, self.layer_step);
            if self.height > 1 {
                self.transform_columns(simd, output)?;
            }
            for (y, row) in output.chunks_exact_mut(self.width).enumerate() {
                // Layers come in falling order, so a band of them begins at its last.
                let line = if self.height > 1 { y } else { index + 1 };
                if line.is_multiple_of(BAND) {
                    self.along_rows.retry();
                }
                self.finish_row(simd, row)?;
            }
        }
        Ok(())
    }

    /// Sets the counts to those of the first of `layers`, which lead away from a slab. It stops once all are known.
    #[simd]
    fn count_outward<S: Simd>(&mut self, _: S, layers: &mut dyn Iterator<Item = &[u8]>) {
        self.counts.fill(NONE);
        for (offset, layer) in (0..).zip(layers) {
            let mut greatest = 0;
            for (count, &set) in self.counts.iter_mut().zip(layer) {
                *count = if set == 0 { offset.min(*count) } else { *count };
                greatest = greatest.max(*count);
            }
            if greatest < NONE {
                break;
            }
        }
    }

    /// Transforms the squares of a plane down its columns, which are gathered into lines a band at a time.
    #[inline(always)]
    fn transform_columns<S: Simd>(&mut self, simd: S, plane: &mut [f32]) -> Result<()> {
        let (height, width, pitch) = (self.height, self.width, self.height + MARGIN);
        for x in (0..width).step_by(BAND) {
            let band = BAND.min(width - x);
            transpose(simd, (&plane[x..], width), (&mut self.columns[MARGIN..], pitch), [height, band]);
            self.down_columns.retry();
            for first in (0..band).map(|column| column * pitch) {
                self.down_columns.transform(simd, &self.columns[first..], &mut self.results[first..])?;
            }
            transpose(simd, (&self.results, pitch), (&mut plane[x..], width), [band, height]);
        }
        Ok(())
    }

    /// Turns the squares in `row` into the distances.
    #[simd]
    fn finish_row<S: Simd>(&mut self, simd: S, row: &mut [f32]) -> Result<()> {
        self.row[MARGIN..][..row.len()].copy_from_slice(row);
        self.along_rows.transform(simd, &self.row, &mut self.results)?;
        row.iter_mut().zip(&self.results[..]).for_each(|(distance, square)| *distance = square.sqrt() * UNIT);
        Ok(())
    }
}

/// A step of the backward sweep: replaces the forward counts in the bits of `layer` by the nearer distance, squared.
#[simd]
fn square_nearer<S: Simd>(_: S, counts: &mut [u32], layer: &mut [f32], step: f32) {
    for (count, element) in counts.iter_mut().zip(layer) {
        // A forward count is of some false element, so it serves the layers before as well as a backward one.
        *count = element.to_bits().min(count.saturating_add(1));
        let length = *count as f32 * step;
        *element = if *count == NONE { f32::INFINITY } else { length * length };
    }
}

/// Copies a matrix of `rows` and `columns`, transposed. Each side comes with the distance between its rows.
#[simd]
fn transpose<S: Simd>(simd: S, from: (&[f32], usize), to: (&mut [f32], usize), [rows, columns]: [usize; 2]) {
    let ((from, from_pitch), (to, to_pitch)) = (from, to);
    let (tiled_rows, tiled_columns) = (rows / 4 * 4, columns / 4 * 4);
    for row in (0..tiled_rows).step_by(4) {
        for column in (0..tiled_columns).step_by(4) {
            let mut tile = [fearless_simd::f32x4::splat(simd, 0.0); 4];
            for (index, line) in tile.iter_mut().enumerate() {
                *line = SimdBase::from_slice(simd, &from[(row + index) * from_pitch + column..][..4]);
            }
            let (even, odd) = (tile[0].interleave(tile[2]), tile[1].interleave(tile[3]));
            let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
            for (index, line) in [low.0, low.1, high.0, high.1].iter().enumerate() {
                line.store_slice(&mut to[(column + index) * to_pitch + row..][..4]);
            }
        }
    }
    for row in if tiled_columns == columns { tiled_rows } else { 0 }..rows {
        for column in if row < tiled_rows { tiled_columns } else { 0 }..columns {
            to[column * to_pitch + row] = from[row * from_pitch + column];
        }
    }
}

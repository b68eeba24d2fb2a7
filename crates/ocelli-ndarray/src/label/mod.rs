//! Connected components of masks and of instance maps, in 2-D and 3-D, on runs of packed bits.
//!
//! ```text
//! pack the rows into bits, and number their runs      runs, numbering
//! mark where runs of neighbouring rows touch          contacts
//! unite those runs in a union-find                    join, forest
//! number the sets in the order of their first runs    forest
//! write each run's label, and add up statistics       paint, tally
//! ```
//!
//! Wide masks with 8 neighbours take the first four steps by [`pairs`] of rows, and rows too short to fill a word go to
//! [`narrow`]. Threads take whole images of a batch, or slabs of one large image: either is a [`Block`]. Time is linear in
//! the elements but for the union-find's logarithm. Working memory is at most 20 bytes per 64 elements (36 by value), and
//! 4 per run of a row or 8 per run of a pair.

mod binary;
mod block;
mod contacts;
mod forest;
mod join;
mod labelled;
mod narrow;
mod numbering;
mod paint;
mod pairs;
mod runs;
#[cfg(test)]
pub(crate) mod samples;
mod tally;
#[cfg(test)]
mod tests;

use std::ops::Range;

use ocelli_core::backend::{Attempt, LabelSpec, Labels};
use ocelli_core::{DType, HostData, Result};

use self::block::Block;
use self::labelled::Labelled;
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::jobs;
use crate::pool::{self, Scratch};
use crate::region::{self, Region};

/// The least share of a thread: about 40 µs of the easiest masks. A second thread then breaks even if it must be woken,
/// and saves a third if it is awake.
const GRAIN: usize = 3 << 16;
/// Small images are labelled together up to this many elements, whose tables then stay in the L2 cache.
const BLOCK_ELEMENTS: usize = 1 << 16;
/// Slabs overlap by a layer, so with this many layers each the extra work and memory are at most a quarter.
const SLAB_LAYERS: usize = 4;

pub(crate) fn label(cpu: &Cpu, image: Input<'_>, spec: &LabelSpec) -> Attempt<Labels<HostData>> {
    let [images, depth, height, width] = image.dims();
    let data = dense(cpu, image)?;
    let labeller = Labeller { cpu, max_steps: spec.connectivity.max_steps(), height, measures: spec.stats.is_some() };
    // Planes of one row are labelled as the rows of one plane.
    let (depth, height) = if height == 1 { (1, depth) } else { (depth, height) };
    let bytes = data.as_flags();
    let is_mask = image.dtype == DType::Bool || image.dtype.size() == 1 && binary::has_one_value(cpu, bytes)?;
    let is_paired = is_mask && depth == 1 && labeller.max_steps > 1 && height > 1 && width >= pairs::MIN_WIDTH;
    let dtype = if is_mask { DType::Bool } else { image.dtype };
    let batch = Block { bytes, dtype, images, depth, height, width, is_paired };

    let mut labels = pool::take::<i32>(images * batch.image_len())?;
    let found = labeller.batch(batch, bytemuck::cast_slice_mut(&mut labels))?;

    let mut counts = pool::take::<i32>(images)?;
    counts.iter_mut().zip(found.iter().flat_map(|found| &found.counts)).for_each(|(to, &count)| *to = count as i32);
    let stats = spec.stats.map(|stats| {
        let capacity = stats.capacity.unwrap_or_else(|| counts.iter().copied().fold(1, i32::max) as usize);
        region::columns(found.iter().flat_map(Found::images), images, capacity, &stats)
    });
    Ok(Labels { stats: stats.transpose()?, labels: pool::share(labels), counts: pool::share(counts) })
}

/// What is known of consecutive images, besides their labels.
#[derive(Default)]
struct Found {
    /// The components of each image.
    counts: Vec<usize>,
    /// The statistics of all these components, if they are wanted.
    regions: Vec<Region>,
}

impl Found {
    /// Notes the next image's count, and returns its empty regions: none unless it is `measured`.
    fn push(&mut self, count: usize, measured: bool) -> Result<&mut [Region]> {
        let (first, added) = (self.regions.len(), if measured { count } else { 0 });
        self.counts.try_reserve(1)?;
        self.counts.push(count);
        self.regions.try_reserve(added)?;
        self.regions.resize(first + added, Region::default());
        Ok(&mut self.regions[first..])
    }

    /// The regions of each measured image.
    fn images(&self) -> impl Iterator<Item = &[Region]> + Clone {
        self.counts.iter().scan(&self.regions[..], |rest, &count| rest.split_off(..count))
    }
}

struct Labeller<'a> {
    cpu: &'a Cpu,
    max_steps: usize,
    /// The rows of a plane as the caller sees it, for the coordinates in statistics.
    height: usize,
    measures: bool,
}

/// A slab of an image, labelled as if it were the whole.
struct Slab {
    labelled: Labelled,
    found: Found,
    /// The rows that are this slab's own. The layer before them is the last of the slab before.
    rows: Range<usize>,
    /// How many components the slabs before it have.
    components_before: usize,
}

impl Labeller<'_> {
    /// Labels all images, by slabs if that employs at least as many threads as whole images do.
    fn batch(&self, batch: Block<'_>, output: &mut [u32]) -> Result<Vec<Found>> {
        let size = batch.image_len();
        let threads = self.cpu.threads(output.len(), GRAIN).min(batch.images);
        let slabs = self.cpu.threads(size, GRAIN).min(batch.layers() / SLAB_LAYERS);
        if slabs > 1 && slabs >= threads && !narrow::suits(batch) {
            let mut found = Found::default();
            for (image, output) in output.chunks_exact_mut(size).enumerate() {
                self.in_slabs(batch.take_images(image, 1), slabs, output, &mut found)?;
            }
            return Ok(vec![found]);
        }
        let per_thread = batch.images.div_ceil(threads);
        let per_block = if batch.is_paired { 1 } else { BLOCK_ELEMENTS.div_ceil(size) };
        jobs::run(output.chunks_mut(per_thread * size).enumerate(), |(thread, output)| {
            let mut found = Found::default();
            for (index, output) in output.chunks_mut(per_block * size).enumerate() {
                let block = batch.take_images(thread * per_thread + index * per_block, output.len() / size);
                self.whole(block, output, &mut found)?;
            }
            Ok(found)
        })
    }

    /// Labels the images of `block` on this thread.
    fn whole(&self, block: Block<'_>, output: &mut [u32], found: &mut Found) -> Result<()> {
        if narrow::suits(block) {
            return narrow::label(block, self.max_steps, output, &mut |count, labels| {
                let regions = found.push(count, self.measures)?;
                for (index, &label) in labels.iter().enumerate().filter(|&(_, &label)| self.measures && label > 0) {
                    let (x, row) = ((index % block.width) as u32, index / block.width);
                    regions[label as usize - 1].add(x, x, (row % self.height) as u32, (row / self.height) as u32);
                }
                Ok(())
            });
        }
        Labelled::new(self, block, 0, 0, found)?.paint(self.cpu.level(), 0..block.images * block.image_rows(), output)
    }

    /// Labels one image on `count` threads: each slab alone, then the seams between them, and then paints each slab.
    fn in_slabs(&self, image: Block<'_>, count: usize, output: &mut [u32], found: &mut Found) -> Result<()> {
        let (layers, thickness) = (image.layers(), image.layers().div_ceil(count));
        let mut slabs =
            jobs::run((0..layers).step_by(thickness), |first| self.slab(image, first..layers.min(first + thickness)))?;

        let mut parts = 0;
        for slab in &mut slabs {
            slab.components_before = parts;
            parts += slab.found.counts[0];
        }
        let mut merged = close_seams(&slabs, parts, image.layer_rows())?;
        let regions = found.push(forest::number(&mut merged, 1..parts + 1), self.measures)?;
        for (part, &label) in slabs.iter().flat_map(|slab| &slab.found.regions).zip(&merged[1..]) {
            regions[label as usize - 1].merge(part);
        }

        let outputs = output.chunks_mut(thickness * image.layer_rows() * image.width);
        jobs::run(slabs.iter_mut().zip(outputs), |(slab, output)| {
            let all = slab.labelled.runs_from(0);
            forest::look_up(&mut slab.labelled.labels[all], &merged[slab.components_before..]);
            slab.labelled.paint(self.cpu.level(), slab.rows.clone(), output)
        })?;
        Ok(())
    }

    /// Labels the `own` layers of `image` together with the layer before them, and measures only its own.
    fn slab(&self, image: Block<'_>, own: Range<usize>) -> Result<Slab> {
        let (first, layer_rows) = (own.start.saturating_sub(1), image.layer_rows());
        let (block, skipped) = (image.slab(first..own.end), (own.start - first) * layer_rows);
        let mut found = Found::default();
        let labelled = Labelled::new(self, block, skipped, own.start * layer_rows, &mut found)?;
        Ok(Slab { labelled, found, rows: skipped..block.image_rows(), components_before: 0 })
    }
}

/// A second union-find, whose nodes are the slabs' components, of which there are `parts`.
///
/// Neighbouring slabs share a layer. Its runs are the last of one slab and the first of the other, in the same order, so
/// a seam is closed by uniting the two labels of each.
fn close_seams(slabs: &[Slab], parts: usize, layer_rows: usize) -> Result<Scratch<u32>> {
    let mut parents = forest::singletons(parts)?;
    for [before, after] in slabs.array_windows() {
        let shared = before.labelled.runs_from(before.rows.end - layer_rows);
        for (a, b) in before.labelled.labels[shared].iter().zip(&after.labelled.labels[1..]) {
            forest::unite(&mut parents, before.components_before as u32 + a, after.components_before as u32 + b);
        }
    }
    Ok(parents)
}

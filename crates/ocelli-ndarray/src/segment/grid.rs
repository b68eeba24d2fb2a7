//! One image in a flat buffer with walls around it, so that every element's neighbours lie at the same offsets.

use std::ops::Range;

use ocelli_core::{Connectivity, Result};

use super::keys::Key;
use crate::cpu::Cpu;
use crate::jobs;
use crate::pool::Scratch;
use crate::simd::dispatch;

/// The most lanes of any vector. The margins and the whole buffer are multiples of it.
pub(super) const MAX_LANES: usize = 64;
/// The least share of a thread: about 0.2 ms of work, well above the cost of waking one.
const GRAIN: usize = 1 << 16;

type ImageWork<'a> = dyn Fn(Range<usize>, &mut [u8]) -> Result<()> + Sync + 'a;

/// The offset to a neighbour.
#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub in_grid: isize,
    pub in_image: isize,
}

/// Where an image's elements lie. A wall follows each row and each plane, and a margin of walls lies at both ends.
pub(super) struct Grid<'a> {
    pub cpu: &'a Cpu,
    /// The threads that work on one image.
    pub threads: usize,
    /// In row-major order.
    pub neighbours: Vec<Neighbour>,
    /// No less than the offset to any neighbour.
    pub margin: usize,
    pub width: usize,
    height: usize,
    depth: usize,
    /// The distance between two rows.
    pitch: usize,
    images: usize,
}

impl<'a> Grid<'a> {
    /// The grid for keys `K`, for each image of `[N, D, H, W]`.
    pub fn new<K>(cpu: &'a Cpu, [images, mut sides @ ..]: [usize; 4], connectivity: Connectivity) -> Self {
        // Axes of length 1 come first, and so need no walls.
        sides.sort_by_key(|&side| side > 1);
        let ([depth, height, width], lanes) = (sides, MAX_LANES / size_of::<K>());
        // Where it wastes little, the vectors of all rows line up. Then each touches half as many others.
        let pitch = (width + 1).next_multiple_of(if width >= 4 * lanes { lanes } else { 1 });
        let is_neighbour = |step: &[isize; 3]| {
            let moving = || (0..3).filter(|&axis| step[axis] != 0);
            (1..=connectivity.max_steps()).contains(&moving().count()) && moving().all(|axis| sides[axis] > 1)
        };
        let offsets = |[z, y, x]: [isize; 3]| Neighbour {
            in_grid: (z * (height + 1) as isize + y) * pitch as isize + x,
            in_image: (z * height as isize + y) * width as isize + x,
        };
        let steps = (0..27).map(|n| [n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1]);
        let neighbours: Vec<_> = steps.filter(is_neighbour).map(offsets).collect();
        let margin = neighbours.last().map_or(0, |last| last.in_grid as usize).next_multiple_of(MAX_LANES);
        let size = depth * height * width;
        let threads = if images >= cpu.threads(images * size, GRAIN) { 1 } else { cpu.threads(size, GRAIN) };
        Self { cpu, threads, neighbours, margin, width, height, depth, pitch, images }
    }

    /// The elements of one image.
    pub fn size(&self) -> usize {
        self.depth * self.height * self.width
    }

    /// The elements of an image that each thread takes: whole rows.
    pub fn share(&self) -> usize {
        (self.depth * self.height).div_ceil(self.threads) * self.width
    }

    /// Where in the grid the image's `row` begins, counted through all planes.
    #[inline(always)]
    pub fn row_start(&self, row: usize) -> usize {
        self.margin + (row + row / self.height) * self.pitch
    }

    /// Has `work` write the bytes of each image, given its place in the batch. Threads take images if there are enough.
    pub fn for_each_image(&self, output: &mut [u8], work: &ImageWork<'_>) -> Result<()> {
        let (size, bytes) = (self.size(), output.len() / self.images);
        let threads = if self.threads > 1 { 1 } else { self.cpu.threads(self.images * size, GRAIN) };
        jobs::for_each_chunk(output, self.images.div_ceil(threads) * bytes, &|start, images| {
            let mut images = (start / bytes..).zip(images.chunks_exact_mut(bytes));
            images.try_for_each(|(image, output)| work(image * size..(image + 1) * size, output))
        })
    }

    /// A grid whose walls are the greatest key. `fill` writes each row, given its place in the image.
    pub fn filled<K: Key>(&self, fill: impl Fn(Range<usize>, &mut [K]) + Sync) -> Result<Scratch<K>> {
        let Self { margin, width, height, depth, pitch, .. } = *self;
        let rows = depth * (height + 1) - 1;
        // The last vector of a row may reach past its end.
        let mut keys = Scratch::new((rows * pitch + MAX_LANES).next_multiple_of(MAX_LANES) + 2 * margin)?;
        keys[..margin].fill(K::GREATEST);
        keys[margin + rows * pitch..].fill(K::GREATEST);
        let share = rows.div_ceil(self.threads) * pitch;
        jobs::for_each_chunk(&mut keys[margin..][..rows * pitch], share, &|start, rows| {
            dispatch!(self.cpu.level(), _simd => for (index, row) in (start / pitch..).zip(rows.chunks_exact_mut(pitch)) {
                let (z, y) = (index / (height + 1), index % (height + 1));
                let (row, wall) = row.split_at_mut(if y < height { width } else { 0 });
                if y < height {
                    fill((index - z) * width..(index - z + 1) * width, row);
                }
                wall.fill(K::GREATEST);
            });
            Ok(())
        })?;
        Ok(keys)
    }
}

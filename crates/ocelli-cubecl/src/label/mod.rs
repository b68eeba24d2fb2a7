//! Connected components, by a union-find over runs with a unit for each 32 pixels of a row.
//!
//! The unions are those of Playne and Hawick (2018), made only where two runs first touch, as by Hennequin,
//! Lacassagne and others (2018). A root is its component's first run, so counting the roots before it gives
//! row-major numbers.
//!
//! | launch | bytes per pixel |
//! |---|---|
//! | pack the pixels into bits and find the runs | the pixel, and 1/4 |
//! | join the runs that touch | 1/4 for its own row and each earlier neighbour row |
//! | point each run at its root, and count the roots | 1/2 |
//! | scan the counts (two launches, or one up to 131,072 pixels) | 3/8 |
//! | paint | 4 and 1/2 |
//!
//! Each run also takes a few atomic operations on 4 bytes. A mask that is not dense is copied first. Statistics are
//! taken from the labels by [`measure`], and the counts are read back only if the statistics have no capacity.

mod forest;
mod join;
mod runs;

use cubecl::prelude::*;
use ocelli_core::backend::{Attempt, LabelSpec, Labels};
use ocelli_core::{DType, Error, ErrorKind, Layout};

use self::runs::{Words, node_at};
use crate::bits::{BITS, low_bits};
use crate::element::decline_wide;
use crate::gpu::Input;
use crate::launch::Grid;
use crate::ops::scan::{Scan, exclusive_scan};
use crate::region::measure;
use crate::strided::untyped;
use crate::{Buffer, Gpu};

/// The most words of a batch, so that a word and a place in it fit one `u32`.
const MAX_WORDS: usize = 1 << 27;

pub(crate) fn label(gpu: &Gpu, image: Input<'_>, spec: &LabelSpec) -> Attempt<Labels<Buffer>> {
    decline_wide(image.dtype)?;
    let [images, depth, height, width] = image.dims();
    let pitch = width.div_ceil(BITS);
    let words = Words { count: images * depth * height * pitch, pitch, width, height, depth };
    if words.count > MAX_WORDS {
        let message = format!("a GPU labels {MAX_WORDS} row pieces of {BITS} pixels at most, not {}", words.count);
        return Err(Error::new(ErrorKind::Limit, message).into());
    }
    let mut labels = gpu.alloc(DType::I32, image.layout.len())?;
    let per_word = || gpu.alloc(DType::U32, words.count);
    let grid = Grid::units(words.count);

    let is_mask = image.dtype == DType::Bool;
    let pixels = if is_mask { image } else { untyped(image) };
    let most_runs = width.min(BITS).div_ceil(if is_mask { 2 } else { 1 });
    let (mut set, mut heads, mut parents) = (per_word()?, per_word()?, gpu.alloc(DType::U32, words.count * most_runs)?);
    if is_mask {
        gpu.launch(runs::pack_mask::expand, grid, (&gpu.dense(image)?, &mut set, &mut heads, &mut parents, words))?;
    } else {
        gpu.launch(runs::pack_values::expand, grid, (pixels, &mut set, &mut heads, &mut parents, words))?;
    }
    let max_steps = spec.connectivity.max_steps();
    gpu.launch(join::join_runs::expand, grid, (pixels, &set, &heads, &mut parents, words, max_steps))?;

    let (mut roots, mut root_counts) = (per_word()?, per_word()?);
    gpu.launch(flatten::expand, grid, (&set, &heads, &mut parents, &mut roots, &mut root_counts, words))?;
    let Scan { sums, totals: counts } = exclusive_scan(gpu, &root_counts, images, words.count / images)?;
    gpu.launch(paint::expand, Grid::units(labels.len), (&set, &heads, &parents, &roots, &sums, &mut labels, words))?;

    let mut stats = None;
    if let Some(mut wanted) = spec.stats {
        if wanted.capacity.is_none() {
            let most = gpu.read(&counts, 0..images)?.as_slice::<i32>()?.iter().fold(1, |most, &count| count.max(most));
            wanted.capacity = Some(most as usize);
        }
        stats = Some(measure(gpu, labels.view(&Layout::contiguous(image.layout.shape())?), &wanted)?);
    }
    Ok(Labels { labels, counts, stats })
}

/// Points each run at its root. Bit `i` of `roots` tells whether the word's run `i` is one.
#[cube]
fn flatten(
    set: &Array<u32>,
    heads: &Array<u32>,
    parents: &mut Array<Atomic<u32>>,
    roots: &mut Array<u32>,
    root_counts: &mut Array<u32>,
    words: Words,
) {
    let word = ABSOLUTE_POS;
    if word < words.count {
        let mut own_roots = 0u32;
        for run in 0..runs::starts(set[word], heads[word]).count_ones() {
            let node = forest::node(word, run);
            let root = forest::find(parents, node, words.count);
            if root == node {
                own_roots |= 1u32 << run;
            } else {
                parents[forest::slot(node, words.count)].fetch_min(root);
            }
        }
        roots[word] = own_roots;
        root_counts[word] = own_roots.count_ones();
    }
}

/// A unit writes one label, so that neighbouring units write side by side and read the same few words.
#[cube]
fn paint(
    set: &Array<u32>,
    heads: &Array<u32>,
    parents: &Array<u32>,
    roots: &Array<u32>,
    roots_before: &Array<u32>,
    labels: &mut Array<u32>,
    words: Words,
) {
    if ABSOLUTE_POS < labels.len() {
        let row = ABSOLUTE_POS / words.width;
        let x = ABSOLUTE_POS - row * words.width;
        let mut label = 0u32;
        if (set[row * words.pitch + x / BITS] >> (x % BITS) as u32) & 1 != 0 {
            let root = parents[forest::slot(node_at(set, heads, row * words.pitch, x), words.count)];
            let word = forest::word_of(root);
            label = roots_before[word] + (roots[word] & low_bits(forest::run_of(root))).count_ones() + 1;
        }
        labels[ABSOLUTE_POS] = label;
    }
}

//! Expanding labels: the distance transform on (squared distance, label), one axis after the other, in whole numbers.
//!
//! Along the outermost axis the nearest label is found by counting, in a sweep each way. The second sweep finishes each
//! layer while it is in the cache, along its one or two axes: see [`mod@line`]. Threads take slabs of layers, and begin
//! their sweeps as far outside as a label can travel. Time is linear, whatever the distance.

mod line;

use std::mem::swap;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ocelli_core::backend::Attempt;
use ocelli_core::{HostData, Result};

use self::line::{Axis, Nearest};
use super::keys::{Key, converted, dense_as};
use crate::cpu::{Cpu, Input};
use crate::jobs;
use crate::pool::{self, Scratch};
use crate::simd::dispatch;

/// The least share of a thread: about 0.2 ms of work, well above the cost of waking one.
const GRAIN: usize = 1 << 17;

pub(super) fn expand_labels(cpu: &Cpu, labels: Input<'_>, weights: [u64; 3], limit: u64) -> Attempt<HostData> {
    let [_, sides @ ..] = labels.dims::<4>();
    // Axes of length 1 are left out, and the others are the last ones here.
    let mut axes = [0, 1, 2].map(|axis| Axis::new(sides[axis], weights[axis], limit));
    axes.sort_by_key(|axis| axis.len > 1);
    let [z, y, x] = axes;
    let axes = if z.len > 1 { [z, y, x] } else { [y, z, x] };
    // Labels and squares share their lanes, which must hold the sum of two squares.
    let is_narrow = labels.dtype.size() <= 4 && 2 * (limit + 1) <= i32::MAX as u64;
    let expanded = if is_narrow { of_keys::<i32>(cpu, labels, axes) } else { of_keys::<i64>(cpu, labels, axes) };
    converted(cpu, &expanded?, labels.dtype)
}

fn of_keys<K: Key>(cpu: &Cpu, labels: Input<'_>, axes @ [layers, rows, columns]: [Axis; 3]) -> Attempt<HostData> {
    let wraps = !labels.dtype.is_signed() && labels.dtype.size() == size_of::<K>();
    let data = dense_as(cpu, labels, K::DTYPE)?;
    let (labels, layer) = (data.as_slice::<K>()?, rows.len * columns.len);
    let mut output = pool::take::<K>(labels.len())?;
    let share = (labels.len() / layer).div_ceil(cpu.threads(labels.len(), GRAIN)) * layer;
    jobs::for_each_chunk(&mut output, share, &|start, output| {
        let mut sweeper = Sweeper::new(axes, if wraps { K::LEAST } else { K::ZERO }, output.len())?;
        for (image, slab, output) in jobs::slabs(output, start / layer, [layers.len, layer]) {
            dispatch!(cpu.level(), simd => sweeper.sweep(simd, &labels[image * layers.len * layer..], slab, output))?;
        }
        Ok(())
    })?;
    Ok(pool::share(output))
}

/// The working memory of one thread.
struct Sweeper<K: Key> {
    axes: [Axis; 3],
    /// Turns a label's bits into a key with its order, and back.
    flip: K,
    /// For each element of a layer, the last label that the sweep has met, and in place of a square the layers since.
    last: Nearest<K>,
    /// Those counts from the forward sweep, for the whole slab. Its labels wait in the output.
    forward_counts: Scratch<K>,
    /// A layer before and after a pass along one of its axes.
    layers: [Nearest<K>; 2],
}

impl<K: Key> Sweeper<K> {
    fn new(axes @ [layers, rows, columns]: [Axis; 3], flip: K, share: usize) -> Result<Self> {
        let layer = || Nearest::new(rows.len * columns.len);
        let forward_counts = Scratch::new(share.min(layers.len * rows.len * columns.len))?;
        Ok(Self { axes, flip, last: layer()?, forward_counts, layers: [layer()?, layer()?] })
    }

    /// Writes the labels in the layers `slab` of `image`.
    #[simd]
    fn sweep<S: Simd>(&mut self, _: S, image: &[K], slab: Range<usize>, output: &mut [K]) -> Result<()> {
        let ([layers, rows, columns], size) = (self.axes, self.last.labels.len());
        let (flip, far, none) = (self.flip, K::of(layers.far), K::of(layers.reach + 1));
        let place = |layer: usize| (layer - slab.start) * size..(layer - slab.start + 1) * size;

        self.last.squares.fill(none);
        for layer in slab.start.saturating_sub(layers.reach)..slab.end {
            self.advance(&image[layer * size..], none);
            if layer >= slab.start {
                self.forward_counts[place(layer)].copy_from_slice(&self.last.squares);
                output[place(layer)].copy_from_slice(&self.last.labels);
            }
        }

        self.last.squares.fill(none);
        for layer in (slab.start..layers.len.min(slab.end + layers.reach)).rev() {
            self.advance(&image[layer * size..], none);
            if layer >= slab.end {
                continue;
            }
            let ([nearest, spare], output) = (&mut self.layers, &mut output[place(layer)]);
            nearest.copy_from(&self.last);
            nearest.offer(0, &self.forward_counts[place(layer)], output, K::ZERO);
            let (reach, weight) = (K::of(layers.reach), K::of(layers.weight));
            for count in nearest.squares.iter_mut() {
                let steps = reach.min(*count);
                *count = if *count > reach { far } else { steps * steps * weight };
            }
            for (axis, stride) in [(rows, columns.len), (columns, 1)] {
                if axis.reach > 0 {
                    axis.transform(stride, nearest, spare)?;
                    swap(nearest, spare);
                }
            }
            for ((output, &square), &label) in output.iter_mut().zip(&nearest.squares[..]).zip(&nearest.labels[..]) {
                *output = if square < far { label ^ flip } else { K::ZERO };
            }
        }
        Ok(())
    }

    /// Moves the sweep on to `layer`. The counts stop at `none`.
    #[inline(always)]
    fn advance(&mut self, layer: &[K], none: K) {
        let flip = self.flip;
        for ((count, last), &label) in self.last.squares.iter_mut().zip(&mut self.last.labels[..]).zip(layer) {
            let (old, further) = (*last, none.min(*count + K::from(true)));
            (*count, *last) = if label == K::ZERO { (further, old) } else { (K::ZERO, label ^ flip) };
        }
    }
}

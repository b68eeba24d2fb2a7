//! The centred 3x3 square on numbers, straight from the image to the result.
//!
//! With so few taps, the stream's own loads and stores would be most of the work. Here four rows are made from six
//! in registers, for one store per vector, and 1.5 loads where vectors can slide, or else 4.5.

use std::array::from_fn;

use fearless_simd::prelude::*;
use ocelli_core::backend::Chord;
use ocelli_core::{Border, DType, Result};

use super::order::{Key, Order};
use super::vector::{Slide, load, slides, store, vector_bytes};
use crate::cpu::Cpu;
use crate::jobs;
use crate::pool::Scratch;
use crate::prefetch::prefetch_run;
use crate::simd::dispatch;

/// The rows that are made together: with their six inputs, they fill the registers that address memory.
const ROWS: usize = 4;
/// The bytes that pay for waking a thread: about 0.1 ms.
const GRAIN: usize = 1 << 20;

/// One pass over images of one shape.
pub(super) struct Square<'a> {
    cpu: &'a Cpu,
    height: usize,
    width: usize,
    channels: usize,
    border: Border,
}

impl<'a> Square<'a> {
    /// The pass, if the footprint is that square, and the image is at least four rows by one vector and two pixels.
    pub fn new(cpu: &'a Cpu, dims: [usize; 5], dtype: DType, chords: &[Chord], border: Border) -> Option<Self> {
        let [_, _, height, width, channels] = dims;
        let suits = chords == [-1, 0, 1].map(|y| Chord { z: 0, y, x: -1, width: 3 })
            && dtype != DType::Bool
            && height >= ROWS
            && width.saturating_sub(2) * channels * dtype.size() >= vector_bytes(cpu.level());
        suits.then_some(Self { cpu, height, width, channels, border })
    }

    /// Fills `output`, whose rows the threads share in bands. `outside` is the constant border's bits.
    pub fn run<K: Key>(&self, order: Order<K>, outside: K, input: &[K], output: &mut [K]) -> Result<()> {
        let len = self.width * self.channels;
        let mut constant = Scratch::new(len)?;
        constant.fill(outside);
        let band_rows = (input.len() / len).div_ceil(self.cpu.threads(size_of_val(input), GRAIN));
        jobs::for_each_chunk(output, band_rows * len, &|start, mut band| {
            let mut row = start / len;
            // Stands in for the rows that the last group of a plane or a band lacks.
            let mut spare = Scratch::new((ROWS - 1) * len)?;
            while !band.is_empty() {
                let (y, plane) = (row % self.height, &input[(row - row % self.height) * len..]);
                let source = |offset| self.border.source((y + offset) as isize - 1, self.height);
                let sources = from_fn(|offset| source(offset).map_or(&constant[..], |y| &plane[y * len..][..len]));
                let count = ROWS.min(self.height - y).min(band.len() / len);
                let group = band.split_off_mut(..count * len).expect("the rows fit");
                let mut rows = group.chunks_exact_mut(len).chain(spare.chunks_exact_mut(len));
                let mut targets = from_fn(|_| rows.next().expect("a group has a row of its own"));
                self.fill_edges(order, outside, sources, &mut targets);
                dispatch!(self.cpu.level(), simd => fill_interior(simd, order, self.channels, sources, targets));
                row += count;
            }
            Ok(())
        })
    }

    /// The first and the last pixel of each row, which read the border.
    fn fill_edges<K: Key>(
        &self,
        order: Order<K>,
        outside: K,
        sources: [&[K]; ROWS + 2],
        targets: &mut [&mut [K]; ROWS],
    ) {
        let lesser = |a: (K, K), b: (K, K)| std::hint::select_unpredictable(b.0 < a.0, b, a);
        let keyed = |bits: K| (order.key(bits), bits);
        for (x, inner, outer) in [(0, 1, -1), (self.width - 1, self.width - 2, self.width as isize)] {
            let outer = self.border.source(outer, self.width);
            for channel in 0..self.channels {
                let at = |x: usize| x * self.channels + channel;
                let mut across = [keyed(outside); ROWS + 2];
                for (least, row) in across.iter_mut().zip(sources) {
                    let beyond = outer.map_or(*least, |x| keyed(row[at(x)]));
                    *least = lesser(lesser(keyed(row[at(x)]), keyed(row[at(inner)])), beyond);
                }
                for (target, &[above, middle, below]) in targets.iter_mut().zip(across.array_windows()) {
                    target[at(x)] = lesser(lesser(above, middle), below).1;
                }
            }
        }
    }
}

/// Every pixel but the first and the last of each row.
#[inline(always)]
fn fill_interior<S: Simd, K: Key>(
    simd: S,
    order: Order<K>,
    step: usize,
    sources: [&[K]; ROWS + 2],
    targets: [&mut [K]; ROWS],
) {
    // With one length for all rows, the compiler checks each position once and not once per row.
    let (lanes, len) = (K::Native::<S>::LEN, sources[0].len());
    let [a, b, c, d, e, f] = sources;
    let sources = [a, &b[..len], &c[..len], &d[..len], &e[..len], &f[..len]];
    let [a, b, c, d] = targets;
    let mut targets = [&mut a[..len], &mut b[..len], &mut c[..len], &mut d[..len]];
    let (last, mut done) = (len - 2 * step - lanes, 0);

    if slides::<S>() && 2 * step <= lanes {
        let [near, far] = [Slide::new(simd, step), Slide::new(simd, 2 * step)];
        let mut here = down::<S, K>(keys(simd, order, &sources, 0));
        while done + 2 * lanes <= len {
            let next = down::<S, K>(keys(simd, order, &sources, done + lanes));
            for row in 0..ROWS {
                here[row] = here[row].min(near.of(here[row], next[row])).min(far.of(here[row], next[row]));
            }
            write::<S, K>(order, here, sources[ROWS + 1], &mut targets, done + step);
            (here, done) = (next, done + lanes);
        }
    }
    for at in (done..last + lanes).step_by(lanes) {
        let at = at.min(last);
        let mut across = [K::Native::<S>::splat(simd, K::ZERO); ROWS + 2];
        for (across, row) in across.iter_mut().zip(&sources) {
            let neighbours =
                [load(simd, &row[at..], 0), load(simd, &row[at + step..], 0), load(simd, &row[at + 2 * step..], 0)];
            let [left, middle, right] = order.encode::<S, _>(neighbours);
            *across = left.min(middle).min(right);
        }
        write::<S, K>(order, down::<S, K>(across), sources[ROWS + 1], &mut targets, at + step);
    }
}

/// A vector of keys from each row.
#[inline(always)]
fn keys<S: Simd, K: Key>(simd: S, order: Order<K>, rows: &[&[K]; ROWS + 2], at: usize) -> [K::Native<S>; ROWS + 2] {
    let mut vectors = [K::Native::<S>::splat(simd, K::ZERO); ROWS + 2];
    for index in 0..ROWS + 2 {
        vectors[index] = load(simd, &rows[index][at..], 0);
    }
    order.encode::<S, _>(vectors)
}

/// The minimum of each three successive rows.
#[inline(always)]
fn down<S: Simd, K: Key>([a, b, c, d, e, f]: [K::Native<S>; ROWS + 2]) -> [K::Native<S>; ROWS] {
    let (upper, lower) = (b.min(c), d.min(e));
    [upper.min(a), upper.min(d), lower.min(c), lower.min(f)]
}

/// Stores a vector in each row, and asks for as much of the next group's rows, in the order in which they lie.
#[inline(always)]
fn write<S: Simd, K: Key>(
    order: Order<K>,
    minima: [K::Native<S>; ROWS],
    last_source: &[K],
    targets: &mut [&mut [K]; ROWS],
    at: usize,
) {
    let (ahead, size) = (last_source.len() + ROWS * at, ROWS * K::Native::<S>::LEN);
    prefetch_run(last_source, ahead, size);
    prefetch_run(targets[ROWS - 1], ahead, size);
    let minima = order.decode::<S, _>(minima);
    for row in 0..ROWS {
        store([minima[row]], &mut targets[row][at..]);
    }
}

//! The vector loops for masks, which run on packed bits: the minimum is an `and`, and a dilation inverts the bits.
//!
//! Between the passes of a sequence, a mask stays packed as `u64` rows, whose bits past the row's end are arbitrary.

use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, Range};

use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, Extremum, MorphSpec};
use ocelli_core::{DType, HostData, Primitive};

use super::slot::Slot;
use super::stream::{Kernels, Stream};
use super::sweep::{Sweep, cover};
use super::vector::{load, load_up_to, permutes, store, window};
use crate::bits::{WORD, lowest_bits};
use crate::pool;
use crate::prefetch::prefetch_run;
use crate::simd::dispatch;

/// The vectors of a block. The other registers are left for the shifts.
const BLOCK: usize = 12;
/// How far ahead to ask for a mask's bytes: packing is so quick that 2 KiB measured a quarter slower.
const AHEAD: usize = 8192;

/// Runs one pass over a mask of `bool` or of packed `u64`, and returns one of `C`. Each stream has a piece of
/// the footprint.
pub(super) fn apply<C: Cell>(streams: &[Stream], spec: &MorphSpec, input: &HostData) -> Attempt<HostData> {
    let mut output = pool::take::<C>(streams[0].rows * streams[0].slot.len.div_ceil(C::ELEMENTS))?;
    let spread = |bit: bool| u64::from(bit).wrapping_neg();
    let flip = spread(spec.extremum == Extremum::Max);
    let input =
        if input.dtype() == DType::Bool { Mask::Bytes(input.as_flags()) } else { Mask::Words(input.as_slice()?) };
    let outside = spread(spec.border_value.cast()) ^ flip;
    for (piece, stream) in streams.iter().enumerate() {
        stream.run(&Bits { stream, input, flip, outside, output: PhantomData }, piece > 0, &mut output)?;
    }
    Ok(pool::share(output))
}

/// What an output mask is made of.
pub(super) trait Cell: Primitive + BitAnd<Output = Self> + BitOr<Output = Self> {
    /// The elements in one cell.
    const ELEMENTS: usize;

    /// Writes `words ^ flip` to the start of `output`, as far as it goes.
    fn write<S: Simd>(simd: S, words: &[u64], flip: u64, output: &mut [Self]);
}

impl Cell for u64 {
    const ELEMENTS: usize = WORD;

    #[inline(always)]
    fn write<S: Simd>(_: S, words: &[u64], flip: u64, output: &mut [Self]) {
        output.iter_mut().zip(words).for_each(|(cell, word)| *cell = word ^ flip);
    }
}

impl Cell for bool {
    const ELEMENTS: usize = 1;

    #[inline(always)]
    fn write<S: Simd>(simd: S, words: &[u64], flip: u64, output: &mut [Self]) {
        let (whole, rest) = output.as_chunks_mut::<WORD>();
        for (cells, word) in whole.iter_mut().zip(words) {
            prefetch_run(cells, AHEAD, WORD);
            *cells = unpack(simd, word ^ flip);
        }
        if let Some(word) = words.get(whole.len()) {
            rest.copy_from_slice(&unpack(simd, word ^ flip)[..rest.len()]);
        }
    }
}

#[inline(always)]
fn unpack<S: Simd>(simd: S, word: u64) -> [bool; WORD] {
    let mut bytes = [0; WORD];
    for (index, bytes) in bytes.chunks_exact_mut(S::u8s::LEN).enumerate() {
        if permutes::<S>() {
            (S::mask8s::from_bitmask(simd, word).to_vector().cast_unsigned() & 1).store_slice(bytes);
        } else {
            let own_byte = S::u8s::from_fn(simd, |lane| ((index * S::u8s::LEN + lane) / 8) as u8);
            let spread = S::u64s::splat(simd, word.to_le()).bitcast::<S::u8s>().swizzle_dyn_within_blocks(own_byte);
            (spread & S::u8s::from_fn(simd, |lane| 1 << (lane % 8))).min(1).store_slice(bytes);
        }
    }
    let mut cells = [false; WORD];
    cells.iter_mut().zip(&bytes).for_each(|(cell, byte)| *cell = byte & 1 != 0);
    cells
}

/// The first 64 of `bytes` as bits, with zeros if they end early.
#[inline(always)]
fn pack<S: Simd>(simd: S, bytes: &[u8]) -> u64 {
    let mut zeros = 0;
    for index in 0..WORD / S::u8s::LEN {
        let at = index * S::u8s::LEN;
        zeros |= load_up_to::<S, S::u8s>(simd, &bytes[at.min(bytes.len())..]).simd_eq(0).to_bitmask() << at;
    }
    !zeros
}

#[derive(Clone, Copy)]
enum Mask<'a> {
    Bytes(&'a [u8]),
    Words(&'a [u64]),
}

struct Bits<'a, C> {
    stream: &'a Stream,
    input: Mask<'a>,
    /// All ones for a dilation.
    flip: u64,
    outside: u64,
    output: PhantomData<C>,
}

impl<C: Cell> Kernels for Bits<'_, C> {
    type Word = u64;
    type Output = C;

    fn outside(&self) -> u64 {
        self.outside
    }

    fn load(&self, first: usize, slots: &mut [u64]) {
        load_rows(self.stream, self.input, first, self.flip, self.outside, slots);
    }

    fn reduce(&self, arena: &mut [u64], taps: &[usize], target: Range<usize>) {
        reduce(self.stream, arena, taps, 0, target);
    }

    fn store(&self, arena: &mut [u64], taps: &[usize], spare: usize, rows: Range<usize>, output: &mut [C]) {
        let Stream { level, slot, .. } = self.stream;
        let target = spare..spare + rows.len() * slot.pitch;
        reduce(self.stream, arena, taps, rows.start * slot.pitch, target.clone());
        dispatch!(*level, simd => write_rows(simd, slot, &arena[target], self.flip, output));
    }

    fn merge(&self, rivals: &[C], output: &mut [C]) {
        for (own, &rival) in output.iter_mut().zip(rivals) {
            *own = if self.flip == 0 { *own & rival } else { *own | rival };
        }
    }
}

fn load_rows(stream: &Stream, input: Mask<'_>, first: usize, flip: u64, outside: u64, slots: &mut [u64]) {
    let slot = &stream.slot;
    let words = slot.len.div_ceil(WORD);
    let inside = lowest_bits(slot.len - (words - 1) * WORD);
    dispatch!(stream.level, simd => for (row, padded) in (first..).zip(slots.chunks_mut(slot.pitch)) {
        let (last, whole) = padded[slot.margin..][..words].split_last_mut().expect("no row is empty");
        let tail = match input {
            Mask::Bytes(bytes) => {
                let bytes = &bytes[row * slot.len..];
                for (word, bytes) in whole.iter_mut().zip(bytes.as_chunks::<WORD>().0) {
                    prefetch_run(bytes, AHEAD, WORD);
                    *word = pack(simd, bytes) ^ flip;
                }
                pack(simd, &bytes[whole.len() * WORD..])
            }
            Mask::Words(packed) => {
                u64::write(simd, &packed[row * words..], flip, whole);
                packed[row * words + whole.len()]
            }
        };
        *last = (tail ^ flip) & inside | outside & !inside;
        repeat_border(slot, padded);
    });
}

#[inline]
fn repeat_border(slot: &Slot, padded: &mut [u64]) {
    for &(to, from) in &slot.repeats {
        for (to, from) in (to..).zip(from..from + slot.channels) {
            let bit = padded[from / WORD] >> (from % WORD) & 1;
            padded[to / WORD] = padded[to / WORD] & !(1 << (to % WORD)) | bit << (to % WORD);
        }
    }
}

#[inline(always)]
fn write_rows<S: Simd, C: Cell>(simd: S, slot: &Slot, slots: &[u64], flip: u64, output: &mut [C]) {
    let (words, cells) = (slot.len.div_ceil(WORD), slot.len.div_ceil(C::ELEMENTS));
    for (row, padded) in slots.chunks(slot.pitch).enumerate() {
        C::write(simd, &padded[slot.margin..][..words], flip, &mut output[row * cells..]);
    }
}

/// Writes the `and` of the taps, from `skip` words into them, to `target`.
fn reduce(stream: &Stream, arena: &mut [u64], taps: &[usize], skip: usize, target: Range<usize>) {
    dispatch!(stream.level, simd => Reduce { simd, arena, taps, skip, target: target.start }.over(target.len()));
}

struct Reduce<'a, S> {
    simd: S,
    arena: &'a mut [u64],
    taps: &'a [usize],
    skip: usize,
    target: usize,
}

impl<S: Simd> Reduce<'_, S> {
    #[inline(always)]
    fn over(self, len: usize) {
        cover::<BLOCK>(S::u64s::LEN, len, self);
    }
}

impl<S: Simd> Sweep for Reduce<'_, S> {
    /// A tap inside a word takes its bits from two.
    #[inline(always)]
    fn block<const N: usize>(&mut self, at: usize) {
        let (simd, from) = (self.simd, &self.arena[self.skip + at..]);
        let mut all = [S::u64s::splat(simd, u64::MAX); N];
        // In one loop, the two cases would share their `and`, which then could not fuse with the `or`.
        for &tap in self.taps.iter().filter(|&tap| tap % WORD == 0) {
            let block = window(from, tap / WORD, N * S::u64s::LEN);
            for index in 0..N {
                all[index] &= load::<S, S::u64s>(simd, block, index);
            }
        }
        for &tap in self.taps.iter().filter(|&tap| tap % WORD != 0) {
            let (block, shift) = (window(from, tap / WORD, N * S::u64s::LEN + 1), (tap % WORD) as u32);
            for index in 0..N {
                let (low, high): (S::u64s, S::u64s) = (load(simd, block, index), load(simd, &block[1..], index));
                all[index] &= (low >> shift) | (high << (u64::BITS - shift));
            }
        }
        store(all, &mut self.arena[self.target + at..]);
    }
}

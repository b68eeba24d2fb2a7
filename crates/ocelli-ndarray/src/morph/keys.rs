//! The vector loops for numbers, which run on signed integer keys of the numbers' own size.
//!
//! The map to keys is one to one and puts the winner first, so twelve dtypes and both extrema need four minimum
//! loops, and every result is an input's own bits.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{SimdIntElement, dispatch};
use ocelli_core::backend::{Attempt, Extremum, MorphSpec, Stop, match_dtype};
use ocelli_core::{DType, HostData, Primitive, Scalar, bf16, f16};

use super::square::Square;
use super::stream::{Kernels, Slot, Stream};
use super::vector::{BLOCK, load, load_up_to, pieces, store, store_up_to, window};
use crate::pool;
use crate::prefetch::prefetch_beyond;

/// How a pass is run.
pub(super) enum Pass<'a> {
    Stream(&'a Stream),
    Square(&'a Square<'a>),
}

/// Runs one pass over numbers.
pub(super) fn apply(pass: Pass<'_>, spec: &MorphSpec, input: &HostData) -> Attempt<HostData> {
    fn typed<E: Primitive + Pod, K: Key>(pass: Pass<'_>, spec: &MorphSpec, input: &HostData) -> Attempt<HostData> {
        let mut output = pool::take::<E>(input.len())?;
        let outside = bytemuck::cast::<E, K>(spec.border_value.cast());
        let order = Order::new(E::DTYPE, spec.extremum, outside);
        let (input, keys) = (bytemuck::cast_slice(input.as_slice::<E>()?), bytemuck::cast_slice_mut(&mut output));
        match pass {
            Pass::Stream(stream) => stream.run(&Keys { stream, order, input }, keys)?,
            Pass::Square(square) => square.run(order, outside, input, keys)?,
        }
        Ok(pool::share(output))
    }
    let dtype = input.dtype();
    let apply = match dtype.size() {
        1 => match_dtype!(dtype, E in [u8, i8] => typed::<E, i8>, _ => return Err(Stop::UNSUPPORTED)),
        2 => match_dtype!(dtype, E in [u16, i16, f16, bf16] => typed::<E, i16>, _ => return Err(Stop::UNSUPPORTED)),
        4 => match_dtype!(dtype, E in [u32, i32, f32] => typed::<E, i32>, _ => return Err(Stop::UNSUPPORTED)),
        _ => match_dtype!(dtype, E in [u64, i64, f64] => typed::<E, i64>, _ => return Err(Stop::UNSUPPORTED)),
    };
    apply(pass, spec, input)
}

/// A signed integer.
pub(super) trait Key: SimdIntElement + Primitive + Pod + Into<i64> {}

impl<K: SimdIntElement + Primitive + Pod + Into<i64>> Key for K {}

/// The map from a number's bits to its key: `(bits ^ (magnitude if negative) ^ flip) + nans`, wrapping.
#[derive(Clone, Copy)]
pub(super) struct Order<K> {
    /// For floats, all bits but the sign: negative floats count the other way.
    magnitude: K,
    /// The sign bit for unsigned integers, inverted for a dilation.
    flip: K,
    /// For floats, the number of NaNs of one sign. Adding it wraps those at the losing end round to the winning one.
    nans: K,
    /// The key of the constant border.
    pub outside: K,
}

impl<K: Key> Order<K> {
    fn new(dtype: DType, extremum: Extremum, outside: K) -> Self {
        let sign = -1i64 << (8 * size_of::<K>() - 1);
        let digits = match_dtype!(dtype, E in floats => E::MANTISSA_DIGITS, _ => 1);
        let nans = (1 << (digits - 1)) - 1;
        let magnitude = if dtype.is_float() { !sign } else { 0 };
        let flip = if dtype.is_signed() { 0 } else { sign } ^ if extremum == Extremum::Max { !0 } else { 0 };
        let [magnitude, flip, nans] = [magnitude, flip, nans].map(|bits| Scalar::from(bits).cast());
        let order = Self { magnitude, flip, nans, outside };
        Self { outside: order.key(outside), ..order }
    }

    /// The key of one number.
    #[inline(always)]
    pub fn key(self, bits: K) -> K {
        let [bits, magnitude, flip, nans]: [i64; 4] = [bits, self.magnitude, self.flip, self.nans].map(Into::into);
        Scalar::from((bits ^ (bits >> 63 & magnitude) ^ flip).wrapping_add(nans)).cast()
    }

    /// No float is as small as a byte, and bytes have no vector shift.
    const MAY_BE_FLOAT: bool = size_of::<K>() > 1;

    #[inline(always)]
    fn fold_negatives<S: Simd>(self, bits: K::Native<S>) -> K::Native<S> {
        bits ^ ((bits >> (8 * size_of::<K>() as u32 - 1)) & self.magnitude)
    }

    #[inline(always)]
    pub fn encode<S: Simd>(self, bits: K::Native<S>) -> K::Native<S> {
        if Self::MAY_BE_FLOAT { (self.fold_negatives::<S>(bits) ^ self.flip) + self.nans } else { bits ^ self.flip }
    }

    #[inline(always)]
    pub fn decode<S: Simd>(self, keys: K::Native<S>) -> K::Native<S> {
        if Self::MAY_BE_FLOAT { self.fold_negatives::<S>((keys - self.nans) ^ self.flip) } else { keys ^ self.flip }
    }
}

struct Keys<'a, K> {
    stream: &'a Stream,
    order: Order<K>,
    input: &'a [K],
}

impl<K: Key> Kernels for Keys<'_, K> {
    type Word = K;
    type Output = K;

    fn outside(&self) -> K {
        self.order.outside
    }

    fn load(&self, first: usize, slots: &mut [K]) {
        let Stream { level, slot, column, .. } = self.stream;
        match column {
            Some(column) => dispatch!(*level, simd => column.load(simd, self.order, slot, self.input, first, slots)),
            None => {
                dispatch!(*level, simd => encode_rows(simd, self.order, slot, &self.input[first * slot.len..], slots))
            }
        }
        if slot.repeats.is_empty() {
            return;
        }
        for padded in slots.chunks_mut(slot.pitch) {
            match slot.channels {
                1 => slot.repeats.iter().for_each(|&(to, from)| padded[to] = padded[from]),
                channels => slot.repeats.iter().for_each(|&(to, from)| padded.copy_within(from..from + channels, to)),
            }
        }
    }

    fn reduce(&self, arena: &mut [K], taps: &[usize], target: Range<usize>) {
        dispatch!(self.stream.level, simd => reduce(simd, arena, taps, target));
    }

    fn store(&self, arena: &mut [K], taps: &[usize], _: usize, rows: Range<usize>, output: &mut [K]) {
        let Stream { level, slot, .. } = self.stream;
        dispatch!(*level, simd => decode_rows(simd, self.order, slot, arena, taps, rows, output));
    }
}

#[inline(always)]
fn encode_rows<S: Simd, K: Key>(simd: S, order: Order<K>, slot: &Slot, mut input: &[K], mut slots: &mut [K]) {
    let (lanes, len) = (K::Native::<S>::LEN, slot.len);
    while let Some((padded, rest)) = slots.split_at_mut_checked(slot.pitch) {
        let row = &mut padded[slot.margin..];
        if len >= BLOCK * lanes {
            for at in pieces(len, BLOCK * lanes) {
                let block = &input[at..][..BLOCK * lanes];
                prefetch_beyond(block);
                store(encode::<S, K, BLOCK>(simd, order, block), &mut row[at..]);
            }
        } else if len >= lanes {
            for at in pieces(len, lanes) {
                store(encode::<S, K, 1>(simd, order, &input[at..]), &mut row[at..]);
            }
        } else {
            let inside = <K::Native<S> as SimdBase<S>>::Mask::from_bitmask(simd, (1 << len) - 1);
            let outside = K::Native::<S>::splat(simd, order.outside);
            store([inside.select(order.encode::<S>(load_up_to(simd, input)), outside)], row);
        }
        (input, slots) = (&input[len..], rest);
    }
}

#[inline(always)]
pub(super) fn encode<S: Simd, K: Key, const N: usize>(simd: S, order: Order<K>, input: &[K]) -> [K::Native<S>; N] {
    let mut keys = [K::Native::<S>::splat(simd, K::ZERO); N];
    for (index, keys) in keys.iter_mut().enumerate() {
        *keys = order.encode::<S>(load(simd, input, index));
    }
    keys
}

/// The minimum over the taps of `N` vectors.
#[inline(always)]
fn least<S: Simd, K: Key, const N: usize>(simd: S, arena: &[K], taps: &[usize]) -> [K::Native<S>; N] {
    let size = N * K::Native::<S>::LEN;
    let mut least = [K::Native::<S>::splat(simd, K::ZERO); N];
    let block = window(arena, taps[0], size);
    for (index, least) in least.iter_mut().enumerate() {
        *least = load(simd, block, index);
    }
    for &tap in &taps[1..] {
        let block = window(arena, tap, size);
        for (index, least) in least.iter_mut().enumerate() {
            *least = least.min(load::<S, K::Native<S>>(simd, block, index));
        }
    }
    least
}

#[inline(always)]
fn reduce<S: Simd, K: Key>(simd: S, arena: &mut [K], taps: &[usize], target: Range<usize>) {
    let (lanes, len) = (K::Native::<S>::LEN, target.len());
    if len >= BLOCK * lanes {
        for at in pieces(len, BLOCK * lanes) {
            store(least::<S, K, BLOCK>(simd, &arena[at..], taps), &mut arena[target.start + at..]);
        }
    } else {
        for at in pieces(len, lanes) {
            store(least::<S, K, 1>(simd, &arena[at..], taps), &mut arena[target.start + at..]);
        }
    }
}

#[inline(always)]
fn decode_rows<S: Simd, K: Key>(
    simd: S,
    order: Order<K>,
    slot: &Slot,
    arena: &[K],
    taps: &[usize],
    rows: Range<usize>,
    mut output: &mut [K],
) {
    let (lanes, len) = (K::Native::<S>::LEN, slot.len);
    for row in rows {
        let arena = &arena[row * slot.pitch + slot.margin..];
        if len >= BLOCK * lanes {
            for at in pieces(len, BLOCK * lanes) {
                let mut block = least::<S, K, BLOCK>(simd, &arena[at..], taps);
                for keys in &mut block {
                    *keys = order.decode::<S>(*keys);
                }
                let output = &mut output[at..][..BLOCK * lanes];
                prefetch_beyond(output);
                store(block, output);
            }
        } else {
            for at in (0..len).step_by(lanes) {
                let [keys] = least::<S, K, 1>(simd, &arena[at..], taps);
                store_up_to(order.decode::<S>(keys), &mut output[at..]);
            }
        }
        output = &mut output[len..];
    }
}

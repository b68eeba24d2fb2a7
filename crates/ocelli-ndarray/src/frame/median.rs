//! The median filter, as a network of minima and maxima in a [`Sweep`].
//!
//! Each row of a window is sorted once, and serves every window that holds it. When the columns are then sorted too,
//! only the values near the rising diagonal can be the median, so the compiler drops the exchanges that lead elsewhere.
//! That leaves about 100 vector operations for 5x5. A NaN in a row takes the place of its least value, and wins at the end.

use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{Border, Element, HostData, Scalar};

use super::sweep::{Codec, Sweep};
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::ops::number::convert;
use crate::simd::{Lane, dispatch};

/// The shortest networks that sort three and five values.
const SORT_3: &[(usize, usize)] = &[(0, 2), (0, 1), (1, 2)];
const SORT_5: &[(usize, usize)] = &[(0, 3), (1, 4), (0, 2), (1, 3), (0, 1), (2, 4), (1, 2), (3, 4), (2, 3)];

/// Other dtypes are rare in pictures, and are left to core's composition.
pub(super) fn median(cpu: &Cpu, image: Input<'_>, side: usize, border: Border, fill: Scalar) -> Attempt<HostData> {
    match_dtype!(image.dtype, L in [u8, u16, i16, f32, f64] => match side {
        3 => of_side::<L, 3>(cpu, image, border, fill.cast()),
        5 => of_side::<L, 5>(cpu, image, border, fill.cast()),
        _ => Err(Stop::UNSUPPORTED),
    }, _ => Err(Stop::UNSUPPORTED))
}

fn of_side<L: Lane, const N: usize>(cpu: &Cpu, image: Input<'_>, border: Border, fill: L) -> Attempt<HostData> {
    let [_, height, width, channels] = image.dims();
    let across = |row: &[L], slot: &mut [L]| {
        dispatch!(cpu.level(), [as_avx2, as_sse2], simd => sort_rows::<_, L, N>(simd, row, channels, slot));
    };
    let down = |ring: &[L], starts: &[usize], output: &mut [L]| {
        dispatch!(cpu.level(), [as_avx2, as_sse2], simd => select::<_, L, N>(simd, ring, starts, output));
    };
    let sweep = Sweep {
        cpu,
        image: [height, width, channels],
        window: [N; 2],
        border,
        fill,
        input: Codec::plain(),
        output: Codec::plain(),
        across: Some((&across, N)),
        down: &down,
    };
    sweep.run(&dense(cpu, image)?)
}

/// For each vector of outputs, writes `N` vectors: their neighbours along the row, in rising order.
#[inline(always)]
fn sort_rows<S: Simd, L: Lane, const N: usize>(simd: S, row: &[L], channels: usize, slot: &mut [L]) {
    let (len, outputs) = (L::Vector::<S>::LEN, slot.len() / N);
    let shifted: [_; N] = std::array::from_fn(|cell| &row[cell * channels..][..outputs]);
    for (index, ranks) in slot.chunks_exact_mut(N * len).enumerate() {
        let values = load::<S, L, N>(simd, shifted, index * len);
        let mut ranked = sorted(values);
        ranked[0] = unless_nan::<S, L, N>(values, ranked[0]);
        for (rank, values) in ranked.iter().enumerate() {
            values.store_slice(&mut ranks[rank * len..][..len]);
        }
    }
}

#[inline(always)]
fn select<S: Simd, L: Lane, const N: usize>(simd: S, ring: &[L], starts: &[usize], output: &mut [L]) {
    let len = L::Vector::<S>::LEN;
    let slots: [_; N] = std::array::from_fn(|row| &ring[starts[row]..][..N * output.len()]);
    for (index, output) in output.chunks_exact_mut(len).enumerate() {
        let rows: [_; N] = std::array::from_fn(|row| &slots[row][index * N * len..][..N * len]);
        let least = load::<S, L, N>(simd, rows, 0);
        let (a, b, c) = (sorted(least), column::<S, L, N>(simd, rows, 1), column::<S, L, N>(simd, rows, 2));
        let candidates = if const { N == 3 } {
            [a[2], b[1], c[0]]
        } else {
            let (d, e) = (column::<S, L, N>(simd, rows, 3), column::<S, L, N>(simd, rows, 4));
            let rising = sorted([a[4], b[3], c[2], d[1], e[0]]);
            [a[3].max(b[2]).max(c[1].max(d[0])), rising[2], b[4].min(c[3]).min(d[2].min(e[1]))]
        };
        unless_nan::<S, L, N>(least, sorted(candidates)[1]).store_slice(output);
    }
}

/// The values that have this `rank` in their rows, sorted.
#[inline(always)]
fn column<S: Simd, L: Lane, const N: usize>(simd: S, rows: [&[L]; N], rank: usize) -> [L::Vector<S>; N] {
    sorted(load::<S, L, N>(simd, rows, rank * L::Vector::<S>::LEN))
}

/// The vector at `start` of each slice.
#[inline(always)]
fn load<S: Simd, L: Lane, const N: usize>(simd: S, slices: [&[L]; N], start: usize) -> [L::Vector<S>; N] {
    let mut vectors = [L::Vector::<S>::splat(simd, L::ZERO); N];
    for (vector, slice) in vectors.iter_mut().zip(slices) {
        *vector = L::Vector::<S>::from_slice(simd, &slice[start..start + L::Vector::<S>::LEN]);
    }
    vectors
}

#[inline(always)]
fn sorted<S: Simd, V: SimdBase<S>, const N: usize>(mut values: [V; N]) -> [V; N] {
    for &(low, high) in if N == 3 { SORT_3 } else { SORT_5 } {
        (values[low], values[high]) = (values[low].min(values[high]), values[low].max(values[high]));
    }
    values
}

/// `value`, but NaN where one of the `witnesses` is.
#[inline(always)]
fn unless_nan<S: Simd, L: Lane, const N: usize>(witnesses: [L::Vector<S>; N], value: L::Vector<S>) -> L::Vector<S> {
    if const { !<L as Element>::DTYPE.is_float() } {
        return value;
    }
    let mut are_numbers = witnesses[0].simd_eq(witnesses[0]);
    for &witness in &witnesses[1..] {
        are_numbers &= witness.simd_eq(witness);
    }
    are_numbers.select(value, L::Vector::<S>::splat(value.token(), convert(f32::NAN)))
}

//! Covers a row of any length with whole vectors.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// The vectors that a loop takes from one tap before it turns to the next, which spreads the cost of turning.
pub(super) const BLOCK: usize = 8;

/// The size of a vector at `level`.
pub(super) fn vector_bytes(level: Level) -> usize {
    fn bytes<S: Simd>(_: S) -> usize {
        S::u8s::LEN
    }
    dispatch!(level, simd => bytes(simd))
}

/// The starts of pieces of `size` that cover `len`, which is no less. The last piece may overlap the one before.
#[inline(always)]
pub(super) fn pieces(len: usize, size: usize) -> impl Iterator<Item = usize> {
    let last = len - size;
    (0..len.div_ceil(size)).map(move |index| (index * size).min(last))
}

/// `values[start..][..size]`, with one check where a loop holds `values` and `size` fixed.
#[inline(always)]
pub(super) fn window<T>(values: &[T], start: usize, size: usize) -> &[T] {
    assert!(values.len() >= size && start <= values.len() - size);
    &values[start..start + size]
}

/// The vector at `index` vectors into `values`.
#[inline(always)]
pub(super) fn load<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], index: usize) -> V {
    V::from_slice(simd, &values[index * V::LEN..][..V::LEN])
}

/// Writes `vectors` to the start of `values`.
#[inline(always)]
pub(super) fn store<S: Simd, V: SimdBase<S>, const N: usize>(vectors: [V; N], values: &mut [V::Element]) {
    let values = &mut values[..N * V::LEN];
    for index in 0..N {
        vectors[index].store_slice(&mut values[index * V::LEN..][..V::LEN]);
    }
}

/// The first vector of `values`, filled up with zeros if they end early.
#[inline(always)]
pub(super) fn load_up_to<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element]) -> V {
    if values.len() >= V::LEN {
        return load(simd, values, 0);
    }
    let mut vector = V::splat(simd, Default::default());
    vector.as_mut_slice()[..values.len()].copy_from_slice(values);
    vector
}

/// Writes as much of `vector` as fits `values`.
#[inline(always)]
pub(super) fn store_up_to<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element]) {
    if values.len() >= V::LEN {
        store([vector], values);
    } else {
        values.copy_from_slice(&vector.as_slice()[..values.len()]);
    }
}

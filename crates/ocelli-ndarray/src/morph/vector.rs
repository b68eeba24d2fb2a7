//! Loads and stores blocks of vectors.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::simd::dispatch;

/// The size of a vector at `level`.
pub(super) fn vector_bytes(level: Level) -> usize {
    fn bytes<S: Simd>(_: S) -> usize {
        S::u8s::LEN
    }
    dispatch!(level, simd => bytes(simd))
}

/// `values[start..start + size]`, which takes fewer instructions than slicing twice.
#[inline(always)]
pub(super) fn window<T>(values: &[T], start: usize, size: usize) -> &[T] {
    &values[start..start + size]
}

/// The vector at `index` vectors into `values`.
#[inline(always)]
pub(super) fn load<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], index: usize) -> V {
    V::from_slice(simd, &values[index * V::LEN..][..V::LEN])
}

/// The first `N` vectors of `values`.
#[inline(always)]
pub(super) fn load_block<S: Simd, V: SimdBase<S>, const N: usize>(simd: S, values: &[V::Element]) -> [V; N] {
    let mut block = [load(simd, values, 0); N];
    for index in 1..N {
        block[index] = load(simd, values, index);
    }
    block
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

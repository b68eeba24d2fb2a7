//! Loads, stores and slides blocks of vectors.

use fearless_simd::prelude::*;

/// The size of the least vectors that were seen to gain by sliding in registers: those of AVX2.
pub(super) const SLIDING_BYTES: usize = 32;
/// The size of the vectors whose [`Slide`] is one instruction: those of AVX-512.
pub(super) const PERMUTING_BYTES: usize = 64;

/// Whether to slide vectors. It is a constant, so such loops are not compiled for the other instruction sets.
#[inline(always)]
pub(super) fn slides<S: Simd>() -> bool {
    S::u8s::LEN >= SLIDING_BYTES
}

#[inline(always)]
pub(super) fn permutes<S: Simd>() -> bool {
    S::u8s::LEN == PERMUTING_BYTES
}

/// Takes a vector out of two successive ones.
#[derive(Clone, Copy)]
pub(super) struct Slide<S: Simd, V: SimdBase<S>>(V::ByteVector);

impl<S: Simd, V: SimdBase<S>> Slide<S, V> {
    /// The vector that begins `start` elements into the first. That is at most all of them.
    #[inline(always)]
    pub fn new(simd: S, start: usize) -> Self {
        Self(V::ByteVector::from_fn(simd, |byte| byte as u8) + (start * size_of::<V::Element>()) as u8)
    }

    #[inline(always)]
    pub fn of(self, first: V, second: V) -> V {
        first.concat_swizzle_dyn(second, self.0)
    }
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

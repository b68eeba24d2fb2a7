//! Asks for an image's memory before it is needed.
//!
//! A pass of morphology reads a row, computes, and then writes a row. The processor's own prefetcher rests in between and starts
//! afresh on every page, so without a hint an image that is not in cache adds its whole latency to the arithmetic.

/// How far ahead to ask. From 1 to 4 KiB measured alike.
pub(crate) const AHEAD: usize = 2048;
pub(crate) const CACHE_LINE: usize = 64;

/// Hints that the memory some way past each of `values` will soon be used. It need not exist.
#[inline(always)]
pub(crate) fn prefetch_beyond<T>(values: &[T]) {
    prefetch_run(values, AHEAD / size_of::<T>(), values.len());
}

/// Hints that the `len` elements from `start` of `values` will soon be used. They need not exist.
#[inline(always)]
pub(crate) fn prefetch_run<T>(values: &[T], start: usize, len: usize) {
    for line in 0..len * size_of::<T>() / CACHE_LINE {
        hint(values.as_ptr().wrapping_add(start).cast::<i8>().wrapping_add(line * CACHE_LINE));
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[expect(unsafe_code, reason = "a prefetch has no safe form outside a function with target features")]
fn hint(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 processor has SSE, and a prefetch of any address neither faults nor changes memory.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address) }
}

/// Stable Rust has no such hint elsewhere.
#[cfg(not(target_arch = "x86_64"))]
fn hint(_: *const i8) {}

//! Writes an output from front to back, past the cache if it is too large to stay there.
//!
//! An ordinary store first reads its cache line from memory, and pushes out the input and the tables. A streaming
//! store does neither. Only x86-64 has one here.
#![cfg_attr(target_arch = "x86_64", expect(unsafe_code, reason = "streaming stores have no safe form"))]

/// Streaming was slower for 1.6 MB, and faster for the 8 MB of a 1080p image, beside a shared L3 cache of 32 MiB.
pub(super) const STREAMED_BYTES: usize = 6 << 20;

/// It never gives access to what it has written, and dropping it waits for the streaming stores.
pub(super) struct Writer<'a> {
    rest: &'a mut [u32],
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    streams: bool,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub fn new(output: &'a mut [u32], streams: bool) -> Self {
        Self { rest: output, streams }
    }

    /// Writes the next 64 elements.
    #[inline(always)]
    pub fn push(&mut self, values: [[u32; 8]; 8]) {
        let output = self.advance(64);
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{__m128i, _mm_stream_si128};

            if self.streams
                && let Ok(output) = bytemuck::try_cast_slice_mut::<_, __m128i>(output)
            {
                for (to, value) in output.iter_mut().zip(bytemuck::cast::<_, [__m128i; 16]>(values)) {
                    // SAFETY: `to` is a reference, so valid and aligned. Nothing can touch it again before `drop`
                    // has fenced, because the writer borrows the output and has moved past it.
                    unsafe { _mm_stream_si128(to, value) };
                }
                return;
            }
        }
        output.copy_from_slice(values.as_flattened());
    }

    /// All that is not yet written.
    #[inline(always)]
    pub fn rest(&mut self) -> &mut [u32] {
        self.rest
    }

    /// Moves past `len` elements, and returns them.
    #[inline(always)]
    pub fn advance(&mut self, len: usize) -> &'a mut [u32] {
        self.rest.split_off_mut(..len).expect("the output holds every row")
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for Writer<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.streams {
            // SAFETY: every x86-64 processor has SSE.
            unsafe { std::arch::x86_64::_mm_sfence() };
        }
    }
}

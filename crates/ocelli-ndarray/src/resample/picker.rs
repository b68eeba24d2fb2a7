//! Picks the same elements from each of many rows, by one shuffle for as many as lie within a vector.
//!
//! The shuffles are worked out once, on bytes, and so serve any dtype, number of channels and scale.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ocelli_core::Result;

use crate::pool::Scratch;
use crate::simd::{MAX_VECTOR_BYTES, dispatch, vector_bytes};

pub(super) struct Picker {
    level: Level,
    /// For each shuffle, where its vector is loaded, and where its bytes end in the output. The next overwrites the rest.
    spans: Vec<[usize; 2]>,
    /// A vector of indices for each shuffle.
    shuffles: Vec<u8>,
}

impl Picker {
    /// Takes the place in a row of each element to pick, and the bytes of an element.
    pub fn new(level: Level, places: &[usize], size: usize) -> Result<Self> {
        let (mut picker, len) = (Self { level, spans: Vec::new(), shuffles: Vec::new() }, vector_bytes(level));
        let (lanes, mut rest) = (len / size, places);
        while let Some(&first) = rest.first() {
            let (mut count, mut least, mut greatest) = (0, first, first);
            while let Some(&place) = rest.get(count)
                && count < lanes
                && greatest.max(place) - least.min(place) < lanes
            {
                (count, least, greatest) = (count + 1, least.min(place), greatest.max(place));
            }
            let mut indices = [0; MAX_VECTOR_BYTES + size_of::<u64>()];
            for (lane, &place) in rest[..count].iter().enumerate() {
                // The bytes past an element's own are overwritten by the next.
                let first = ((place - least) * size) as u8;
                indices[lane * size..][..size_of::<u64>()]
                    .copy_from_slice(&[0, 1, 2, 3, 4, 5, 6, 7].map(|byte| first + byte));
            }
            rest = &rest[count..];
            picker.spans.try_reserve(1)?;
            picker.shuffles.try_reserve(len)?;
            picker.spans.push([least * size, (places.len() - rest.len()) * size]);
            picker.shuffles.extend_from_slice(&indices[..len]);
        }
        Ok(picker)
    }

    /// Picks `[pixels, channels]` elements: each pixel whole, from the `column` of its index.
    pub fn of_pixels(
        level: Level,
        [pixels, channels]: [usize; 2],
        size: usize,
        column: &dyn Fn(usize) -> usize,
    ) -> Result<Self> {
        let mut places = Scratch::new(pixels * channels)?;
        for (pixel, x) in places.chunks_exact_mut(channels).zip(0..) {
            pixel.iter_mut().zip(column(x) * channels..).for_each(|(place, from)| *place = from);
        }
        Self::new(level, &places, size)
    }

    /// Fills `output` from the row at the start of `source`.
    #[inline(never)]
    pub fn pick(&self, source: &[u8], output: &mut [u8]) {
        dispatch!(self.level, simd => self.shuffle(simd, source, output));
    }

    #[inline(always)]
    fn shuffle<S: Simd>(&self, simd: S, source: &[u8], output: &mut [u8]) {
        let (len, mut to) = (S::u8s::LEN, 0);
        for (&[from, end], indices) in self.spans.iter().zip(self.shuffles.chunks_exact(len)) {
            match (source.get(from..from + len), output.get_mut(to..to + len)) {
                (Some(source), Some(output)) => {
                    S::u8s::from_slice(simd, source).swizzle_dyn(S::u8s::from_slice(simd, indices)).store_slice(output);
                }
                _ => by_bytes(&source[from..], indices, &mut output[to..end]),
            }
            to = end;
        }
    }
}

/// For where a whole vector would pass an end.
#[cold]
fn by_bytes(source: &[u8], indices: &[u8], output: &mut [u8]) {
    output.iter_mut().zip(indices).for_each(|(byte, &index)| *byte = source[usize::from(index)]);
}

//! Packs elements that lie near each other, such as one channel of a picture, by one shuffle for each vector.
//!
//! A view is walked in *groups*: its rows if those are short, and else single elements. As many groups as fit one
//! vector, before and after, always take the same shuffle. So one loop on bytes serves every size, step and direction.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::simd::{MAX_VECTOR_BYTES, dispatch, vector_bytes};

/// A shuffle that moves fewer elements is no faster than moving them one by one.
const MIN_ELEMENTS: usize = 4;

/// Elements in groups of `len`. Both steps are in elements.
#[derive(Clone, Copy)]
pub(super) struct Groups {
    pub len: usize,
    pub within: isize,
    pub between: isize,
}

pub(super) struct Shuffle {
    level: Level,
    indices: [u8; MAX_VECTOR_BYTES],
    /// In bytes: where a vector begins from its first group's start, how far the next one is, and what each yields.
    lead: isize,
    step: isize,
    yielded: usize,
}

impl Shuffle {
    /// `None` where it would not pay.
    pub fn new(level: Level, Groups { len, within, between }: Groups, size: usize) -> Option<Self> {
        let bytes = vector_bytes(level);
        let room = (bytes / size).checked_sub(1 + (len - 1) * within.unsigned_abs())?;
        let count = (room.checked_div(between.unsigned_abs())? + 1).min(bytes / size / len);
        // SSE2 has no shuffle.
        if count * len < MIN_ELEMENTS || (cfg!(target_arch = "x86_64") && bytes == 16) {
            return None;
        }
        let lead = ((count as isize - 1) * between).min(0) + ((len as isize - 1) * within).min(0);
        let mut indices = [0; _];
        for (at, index) in indices[..count * len * size].iter_mut().enumerate() {
            let element = (at / size / len) as isize * between + (at / size % len) as isize * within;
            *index = ((element - lead) as usize * size + at % size) as u8;
        }
        let [lead, step] = [lead, count as isize * between].map(|elements| elements * size as isize);
        Some(Self { level, indices, lead, step, yielded: count * len * size })
    }

    /// Packs groups from the byte `start` on, while whole vectors fit both sides. Returns the bytes that are done.
    pub fn pack(&self, source: &[u8], start: isize, output: &mut [u8]) -> usize {
        dispatch!(self.level, simd => self.pack_vectors(simd, source, start + self.lead, output))
    }

    #[inline(always)]
    fn pack_vectors<S: Simd>(&self, simd: S, source: &[u8], mut from: isize, output: &mut [u8]) -> usize {
        let (len, step, yielded, mut to) = (S::u8s::LEN, self.step, self.yielded, 0);
        let indices = S::u8s::from_slice(simd, &self.indices[..len]);
        let (Some(last_from), Some(last_to)) = (source.len().checked_sub(len), output.len().checked_sub(len)) else {
            return 0;
        };
        while from as usize <= last_from && to <= last_to {
            let vector = S::u8s::from_slice(simd, &source[from as usize..][..len]);
            vector.swizzle_dyn(indices).store_slice(&mut output[to..][..len]);
            (from, to) = (from + step, to + yielded);
        }
        to
    }
}

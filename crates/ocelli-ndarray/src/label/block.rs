//! The piece of the input that one thread labels at a time.

use ocelli_core::DType;

/// Whole images, or a slab of one, in row-major order.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    /// The elements from the block's first to the end of the whole input, so that vector loads may overshoot.
    pub bytes: &'a [u8],
    /// Only its width matters, and whether it is Bool.
    pub dtype: DType,
    /// `[N, D, H, W]`.
    pub dims: [usize; 4],
}

impl Block<'_> {
    /// The block of shape `dims` that begins at element `first`.
    pub fn part(self, first: usize, dims: [usize; 4]) -> Self {
        Self { bytes: &self.bytes[first * self.dtype.size()..], dims, ..self }
    }

    /// The bits of an element.
    #[inline]
    pub fn value(&self, index: usize) -> u64 {
        match self.dtype.size() {
            1 => self.bytes[index].into(),
            2 => u16::from_ne_bytes(self.bytes.as_chunks().0[index]).into(),
            4 => u32::from_ne_bytes(self.bytes.as_chunks().0[index]).into(),
            _ => u64::from_ne_bytes(self.bytes.as_chunks().0[index]),
        }
    }
}

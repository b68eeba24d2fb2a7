//! The part of the input that one thread labels at a time.

use std::ops::Range;

use ocelli_core::DType;

/// Whole images, or a slab of one, in row-major order.
///
/// An image is a stack of *layers*: the planes of a volume, or else rows or pairs of rows. A *slab* is some
/// consecutive layers.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    /// The elements from the block's first to the end of the whole input, so that vector loads may overshoot.
    pub bytes: &'a [u8],
    /// Only its size matters, and whether it is Bool, where every byte but 0 is true.
    pub dtype: DType,
    pub images: usize,
    pub depth: usize,
    pub height: usize,
    pub width: usize,
    /// Whether it is labelled by [`pairs`](super::pairs) of rows.
    pub is_paired: bool,
}

impl Block<'_> {
    /// The rows of one image, counted through all its planes.
    pub fn image_rows(self) -> usize {
        self.depth * self.height
    }

    /// The elements of one image.
    pub fn image_len(self) -> usize {
        self.image_rows() * self.width
    }

    /// The rows of one layer.
    pub fn layer_rows(self) -> usize {
        if self.depth > 1 { self.height } else { 1 + usize::from(self.is_paired) }
    }

    /// The layers of one image.
    pub fn layers(self) -> usize {
        self.image_rows().div_ceil(self.layer_rows())
    }

    /// `count` of its images, from `first` on.
    pub fn take_images(self, first: usize, count: usize) -> Self {
        Self { images: count, ..self.skip(first * self.image_len()) }
    }

    /// Some layers of its first image.
    pub fn slab(self, layers: Range<usize>) -> Self {
        let rows = layers.start * self.layer_rows()..self.image_rows().min(layers.end * self.layer_rows());
        let (depth, height) = if self.depth > 1 { (layers.len(), self.height) } else { (1, rows.len()) };
        Self { images: 1, depth, height, ..self.skip(rows.start * self.width) }
    }

    fn skip(self, elements: usize) -> Self {
        Self { bytes: &self.bytes[elements * self.dtype.size()..], ..self }
    }

    /// The bits of an element.
    #[inline]
    pub fn value(&self, index: usize) -> u64 {
        match self.dtype.size() {
            1 if self.dtype == DType::Bool => (self.bytes[index] != 0).into(),
            1 => self.bytes[index].into(),
            2 => u16::from_ne_bytes(self.bytes.as_chunks().0[index]).into(),
            4 => u32::from_ne_bytes(self.bytes.as_chunks().0[index]).into(),
            _ => u64::from_ne_bytes(self.bytes.as_chunks().0[index]),
        }
    }
}

//! Masks as rows of bits. A device packs them, and the host finishes RLE and contours from them.

use super::{as_stack, set_pixels};
use crate::backend::{MaskOp, Op};
use crate::compose::Step;
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::reference::Input;
use crate::{Bool, Border, DType, HostData, Result};

/// One mask, as [`MaskOp::Pack`] gives it.
#[derive(Clone, Copy)]
pub(super) struct Bitmap<'a> {
    bytes: &'a [u8],
    pub(super) height: usize,
    pub(super) width: usize,
}

impl<'a> Bitmap<'a> {
    pub(super) fn row(self, y: usize) -> &'a [u8] {
        let len = self.width.div_ceil(8);
        &self.bytes[y * len..][..len]
    }
}

/// The 64 pixels of `row` from `x`, which is a multiple of 64, the first in the lowest bit. Those past its end are 0.
#[inline]
pub(super) fn word(row: &[u8], x: usize) -> u64 {
    let rest = &row[x / 8..];
    match rest.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// The positions of the set bits, from the lowest up.
#[inline]
pub(super) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then_some(word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lowest
    })
}

/// Reads `masks` back as bits, and gives what `finish` makes of each.
pub(super) fn read_each<T>(masks: &RawTensor, finish: impl Fn(Bitmap<'_>) -> Result<T>) -> Result<Vec<T>> {
    let masks = as_stack(masks)?;
    let [count, height, width] = masks.view().dims();
    let mut results = Vec::new();
    results.try_reserve_exact(count)?;
    let packed = if masks.layout.is_empty() {
        Vec::<u8>::new().into()
    } else {
        let shape = [count, height, width.div_ceil(8)];
        let [packed] = masks.compute_many(&Op::Mask(MaskOp::Pack), &[masks.view()], [(&shape, DType::U8)])?;
        packed.download()?
    };
    let (bytes, len) = (packed.as_slice::<u8>()?, height * width.div_ceil(8));
    for index in 0..count {
        results.push(finish(Bitmap { bytes: &bytes[index * len..][..len], height, width })?);
    }
    Ok(results)
}

/// A byte is the sum of its eight pixels, each times its power of two.
pub(super) fn compose(masks: &Step<3, Bool>) -> Result<RawTensor> {
    let [count, height, width] = masks.dims();
    let padded = masks.pad([[0, 0], [0, 0], [0, width.next_multiple_of(8) - width]], Border::Constant)?;
    let powers = Step::<1>::new(masks.raw.vector(DType::U8, (0..8).map(|bit| (1 << bit).into()))?);
    let terms = padded.reshape([count * height * width.div_ceil(8), 8])?.if_else(&powers, 0)?;
    terms.sum_axis(1)?.raw.cast(DType::U8)
}

pub(super) fn reference(masks: Input<'_>) -> Result<HostData> {
    let ([count, height, width], pixels) = (masks.dims(), set_pixels(masks)?);
    let len = width.div_ceil(8);
    let byte = |index: usize| {
        let row = &pixels[index / len * width..][..width];
        (0..8).filter(|bit| row.get(index % len * 8 + bit) == Some(&true)).map(|bit| 1u8 << bit).sum::<u8>()
    };
    Ok(try_collect((0..count * height * len).map(byte))?.into())
}

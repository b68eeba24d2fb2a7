//! Gives each output the nearest pixel, which only moves bytes.

use bytemuck::cast_slice_mut;
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{DType, HostData};

use super::picker::Picker;
use crate::cpu::Cpu;
use crate::dense::produce;
use crate::pool::Scratch;

/// The bytes of a mask that are picked at once, and stay in the first-level cache.
const BAND_BYTES: usize = 16 << 10;

/// Resizes `pixels`, which are images of the `shape` `[H, W, C]`.
pub(crate) fn nearest(cpu: &Cpu, pixels: &HostData, shape: [usize; 3], size: [usize; 2]) -> Attempt<HostData> {
    let ([rows, columns, channels], [height, width]) = (shape, size);
    let source =
        |index: usize, from: usize, to: usize| ((2 * index as u64 + 1) * from as u64 / (2 * to as u64)) as usize;
    let (element, row_len) = (pixels.dtype().size(), width * channels);
    let picker = Picker::of_pixels(cpu.level(), [width, channels], element, &|x| source(x, columns, width))?;
    let fill = |first_row: usize, output: &mut [u8]| {
        let (row_bytes, mut previous) = (row_len * element, None);
        for (at, row) in (0..output.len()).step_by(row_bytes).zip(first_row..) {
            let source = row / height * rows + source(row % height, rows, height);
            if previous.replace(source) == Some(source) {
                output.copy_within(at - row_bytes..at, at);
            } else {
                picker.pick(&pixels.as_bytes()[source * columns * channels * element..], &mut output[at..]);
            }
        }
    };
    let len = pixels.len() / (rows * columns) * height * width;
    if pixels.dtype() == DType::Bool {
        // Not every byte is a `bool`, so masks cannot be picked in place.
        return Ok(produce(cpu, len, row_len, 1, &|start, output: &mut [bool]| {
            let band_rows = BAND_BYTES.div_ceil(row_len).min(output.len() / row_len);
            let mut bytes = Scratch::new(band_rows * row_len)?;
            for (band, first_row) in output.chunks_mut(bytes.len()).zip((start / row_len..).step_by(band_rows)) {
                fill(first_row, &mut bytes[..band.len()]);
                band.iter_mut().zip(&*bytes).for_each(|(flag, &byte)| *flag = byte != 0);
            }
            Ok(())
        })?);
    }
    match_dtype!(pixels.dtype(), T in numbers => Ok(produce(cpu, len, row_len, 1, &|start, output: &mut [T]| {
        fill(start / row_len, cast_slice_mut(output));
        Ok(())
    })?), _ => Err(Stop::UNSUPPORTED))
}

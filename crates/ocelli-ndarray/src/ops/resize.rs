//! Resizes planes, with half-pixel centres.

use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{HostData, Interpolation, Result};

use crate::cpu::{Cpu, Input};
use crate::dense::{axis_from_end, dense, produce};
use crate::resample::{Sample, Stretcher, Tap, nearest};

pub(crate) fn resize(cpu: &Cpu, image: Input<'_>, size: [usize; 2], interpolation: Interpolation) -> Attempt<HostData> {
    let [rows, columns] = [1, 0].map(|back| axis_from_end(image.layout, back).0);
    let pixels = dense(cpu, image)?;
    match interpolation {
        Interpolation::Nearest => nearest(cpu, &pixels, [rows, columns, 1], size),
        Interpolation::Bilinear => match_dtype!(image.dtype, T in [f32, f64] => {
            Ok(bilinear::<T>(cpu, pixels.as_slice()?, [rows, columns], size)?)
        }, _ => Err(Stop::UNSUPPORTED)),
        _ => Err(Stop::UNSUPPORTED),
    }
}

fn bilinear<T: Sample>(cpu: &Cpu, pixels: &[T], from: [usize; 2], to: [usize; 2]) -> Result<HostData> {
    let ([rows, columns], [height, width]) = (from, to);
    produce(cpu, pixels.len() / (rows * columns) * height * width, width, 2, &|start, output: &mut [T]| {
        let mut stretcher = Stretcher::new(cpu, pixels, [columns, 1], width, &|x| Tap::resizing(x, columns, width))?;
        for (output, row) in output.chunks_exact_mut(width).zip(start / width..) {
            stretcher.fill(Tap::resizing(row % height, rows, height).after(row / height * rows), output);
        }
        Ok(())
    })
}

//! Resizes planes, with half-pixel centres.

use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{HostData, Interpolation, Result};

use crate::cpu::{Cpu, Input};
use crate::dense::{axis_from_end, dense, produce};
use crate::resample::{Sample, Tap, bilinear, nearest};

pub(crate) fn resize(cpu: &Cpu, image: Input<'_>, size: [usize; 2], interpolation: Interpolation) -> Attempt<HostData> {
    let [rows, columns] = [1, 0].map(|back| axis_from_end(image.layout, back).0);
    let pixels = dense(cpu, image)?;
    match interpolation {
        Interpolation::Nearest => nearest(cpu, &pixels, [rows, columns, 1], size),
        Interpolation::Bilinear => match_dtype!(image.dtype, T in [f32, f64] => {
            Ok(blended::<T>(cpu, pixels.as_slice()?, [rows, columns], size)?)
        }, _ => Err(Stop::UNSUPPORTED)),
        _ => Err(Stop::UNSUPPORTED),
    }
}

fn blended<T: Sample>(cpu: &Cpu, pixels: &[T], from: [usize; 2], to: [usize; 2]) -> Result<HostData> {
    let ([rows, columns], [height, width]) = (from, to);
    produce(cpu, pixels.len() / (rows * columns) * height * width, width, 2, &|start, output: &mut [T]| {
        let row = |y: usize| {
            let (image, y) = ((start / width + y) / height, (start / width + y) % height);
            Tap::resizing(y, rows, height).after(image * rows)
        };
        bilinear(cpu, pixels, [columns, 1], [&row, &|x| Tap::resizing(x, columns, width)], width, output)
    })
}

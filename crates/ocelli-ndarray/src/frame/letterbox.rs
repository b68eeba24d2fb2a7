//! A letterbox: the picture is scaled as bytes, and each row of the far larger planes is then written once.

use ocelli_core::backend::{Attempt, View, WarpSpec};
use ocelli_core::{DType, HostData, Layout};

use crate::cpu::{Cpu, Input};
use crate::dense::{Reader, produce};
use crate::ops::vectorized;

pub(super) fn letterbox(
    cpu: &Cpu,
    pictures: Input<'_>,
    warp: &WarpSpec,
    [rows, columns]: [usize; 2],
    [top, left]: [usize; 2],
    fill: u8,
) -> Attempt<HostData> {
    let ([_, images, _, _, channels], [height, width]) = (pictures.dims(), warp.size);
    let scaled = super::warp::warp(cpu, pictures, warp)?;
    let planar = Layout::contiguous(&[images, height, width, channels])?.permute(&[0, 3, 1, 2])?;
    let share = |level: u8| f32::from(level) / 255.0;
    Ok(produce(cpu, images * channels * rows * columns, columns, 1, &|start, output: &mut [f32]| {
        let mut reader = Reader::new(cpu, View { buffer: &scaled, dtype: DType::U8, layout: &planar });
        for (output, row) in output.chunks_exact_mut(columns).zip(start / columns..) {
            let Some(y) = (row % rows).checked_sub(top).filter(|&y| y < height) else {
                output.fill(share(fill));
                continue;
            };
            let first = (row / rows * height + y) * width;
            let levels = reader.read(first..first + width);
            output[..left].fill(share(fill));
            vectorized(
                cpu,
                #[inline(always)]
                || output[left..].iter_mut().zip(levels).for_each(|(output, &level)| *output = share(level)),
            );
            output[left + width..].fill(share(fill));
        }
        Ok(())
    })?)
}

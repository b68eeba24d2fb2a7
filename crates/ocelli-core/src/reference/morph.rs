//! Morphology as its definition reads: the extremum of the image shifted by each offset.

use super::{Input, elements, filled};
use crate::backend::{Extremum, MorphSpec};
use crate::dtype::each_dtype;
use crate::{HostData, Primitive, Result, Scalar};

pub(super) fn morph(image: Input<'_>, spec: &MorphSpec) -> Result<HostData> {
    each_dtype!(image.dtype, T => pass::<T>(image, spec).map(HostData::from))
}

fn pass<T: Primitive>(image: Input<'_>, spec: &MorphSpec) -> Result<Vec<T>> {
    let [_, depth, height, width, channels] = image.dims();
    let (input, outside) = (elements::<T>(image)?, spec.border_value.cast::<T>());
    let erodes = spec.extremum == Extremum::Min;
    let mut output = filled(Scalar::extremes(image.dtype)[usize::from(erodes)].cast::<T>(), input.len())?;
    let source = |position: usize, offset, size| spec.border.source(position as isize + offset, size);
    let row_len = width * channels;

    for [dz, dy, dx] in spec.footprint.offsets() {
        let column = |index| Some(source(index / channels, dx, width)? * channels + index % channels);
        let columns: Vec<_> = (0..row_len).map(column).collect();
        for (row, output) in output.chunks_mut(row_len).enumerate() {
            let (n, z, y) = (row / height / depth, row / height % depth, row % height);
            let start =
                source(z, dz, depth).zip(source(y, dy, height)).map(|(z, y)| ((n * depth + z) * height + y) * row_len);
            for (best, &column) in output.iter_mut().zip(&columns) {
                let value = match (start, column) {
                    (Some(start), Some(column)) => input[start + column],
                    _ => outside,
                };
                let is_nan = value.partial_cmp(&value).is_none();
                if is_nan || if erodes { value < *best } else { value > *best } {
                    *best = value;
                }
            }
        }
    }
    Ok(output)
}

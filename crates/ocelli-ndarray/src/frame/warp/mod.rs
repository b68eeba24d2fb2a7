//! Bilinear warps, a row at a time.
//!
//! An output row is a straight line through the input, so divisions cut it into stretches that lie inside, at the
//! edge or outside. A replicated border is inside too, on a line that runs along the edge. So only the few pixels at the
//! edge of a constant border ask where their neighbours are.
//!
//! [`scalar`] blends any pixel. Vectors take the inside of the usual pictures: as [`bytes`], or in [`lanes`] of floats. A
//! warp that is [`upright`] takes none of this.

mod bytes;
mod lanes;
mod line;
mod scalar;
mod taps;
mod upright;

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use ocelli_core::backend::{Attempt, Stop, WarpSpec, match_dtype};
use ocelli_core::{DType, HostData, Layout, Result};

use self::line::{Line, in_units};
use self::scalar::Source;
use crate::cpu::{Cpu, Input};
use crate::dense::{dense, produce};
use crate::resample::Sample;

/// What a blend costs, in copied elements.
const BLEND: usize = 8;

pub(super) fn warp(cpu: &Cpu, image: Input<'_>, spec: &WarpSpec) -> Attempt<HostData> {
    // Only what the maps reach is worth copying.
    let cropped = (!image.layout.is_contiguous()).then(|| crop(image.layout, spec)).transpose()?;
    let (layout, spec) = cropped.as_ref().map_or((image.layout, spec), |(layout, spec)| (layout, spec));
    let image = Input { layout, ..image };
    let pixels = dense(cpu, image)?;
    match_dtype!(image.dtype, T in [u8, i8, u16, i16, f32, f64] => {
        let warp = if upright::suits(image.dims(), spec) { upright::warp::<T> } else { along_lines::<T> };
        Ok(warp(cpu, pixels.as_slice()?, image.dims(), spec)?)
    }, _ => Err(Stop::UNSUPPORTED))
}

/// The part of images `[.., .., H, W, C]` that a warp reads, and the same warp of that part.
fn crop(layout: &Layout, spec: &WarpSpec) -> Result<(Layout, WarpSpec)> {
    let (mut layout, mut spec) = (*layout, spec.clone());
    let [bottom, right] = spec.size.map(|side| side as i64 - 1);
    for (coordinate, axis) in [3, 2].into_iter().enumerate() {
        let last = layout.shape()[axis] as i64 - 1;
        let corners = spec.maps.iter().map(|map| map[coordinate]).flat_map(|[across, down, shift]| {
            [shift, shift + across * right].into_iter().flat_map(move |top| [top, top + down * bottom])
        });
        let pixels = corners.map(|position| (position >> WarpSpec::UNIT_BITS).clamp(0, last));
        let (first, end) = (pixels.clone().min().unwrap_or(0), last.min(pixels.max().unwrap_or(0) + 1) + 1);
        layout = layout.slice(axis, first as usize..end as usize, 1)?;
        spec.maps.iter_mut().for_each(|map| map[coordinate][2] -= in_units(first));
    }
    Ok((layout, spec))
}

fn along_lines<T: Sample>(cpu: &Cpu, pixels: &[T], dims: [usize; 5], spec: &WarpSpec) -> Result<HostData> {
    let ([sources, images, rows, columns, channels], [height, width]) = (dims, spec.size);
    let (row_len, plane_len, sides) = (width * channels, rows * columns * channels, [columns as i64, rows as i64]);
    let (shape, fill) = ([rows, columns, channels], spec.fill.map(|fill| fill.cast::<T>()));
    produce(cpu, spec.maps.len() * images * height * row_len, row_len, BLEND, &|start, output: &mut [T]| {
        let mut bytes = (T::DTYPE == DType::U8).then(|| bytes::Blender::new(shape)).flatten();
        let mut lanes = lanes::Blender::new(shape);
        for (output, row) in output.chunks_exact_mut(row_len).zip(start / row_len..) {
            let (plane, y) = (row / height, (row % height) as i64);
            let lines = spec.maps[plane / images].map(|[step, down, shift]| Line { start: down * y + shift, step });
            let pixels = &pixels[plane % (sources * images) * plane_len..][..plane_len];
            let source = Source { pixels, sides, channels, fill, bits: spec.bits };
            for_each_stretch(lines, sides, fill.is_some(), width, &mut |outputs, place| {
                let output = &mut output[outputs.start * channels..outputs.end * channels];
                match (place, &mut bytes, &mut lanes) {
                    (Place::Outside, ..) => output.fill(fill.unwrap_or(T::ZERO)),
                    (Place::Edge(lines), ..) => source.at_edge(lines, output),
                    (Place::Inside(lines), Some(bytes), _) => {
                        bytes.blend(cpu, cast_slice(pixels), lines, cast_slice_mut(output));
                    }
                    (Place::Inside(lines), _, Some(lanes)) => lanes.blend(cpu, &source, lines, output),
                    (Place::Inside(lines), None, None) => source.inside(lines, output),
                }
            });
        }
        Ok(())
    })
}

/// Where some outputs lie, with the lines that they take along x and y.
enum Place {
    /// On the centres of the outermost pixels or between them, in an image of at least 2x2.
    Inside([Line; 2]),
    Edge([Line; 2]),
    /// They see only the constant.
    Outside,
}

/// Cuts a row of `width` outputs into stretches, none of them empty.
fn for_each_stretch(
    lines: [Line; 2],
    sides: [i64; 2],
    is_constant: bool,
    width: usize,
    visit: &mut dyn FnMut(Range<usize>, Place),
) {
    let within = |first: i64, beyond: i64| [0, 1].map(|axis| lines[axis].within(first..sides[axis] + beyond, width));
    let inside = within(0, -1);
    if inside.iter().all(|outputs| outputs.len() == width) {
        return visit(0..width, Place::Inside(lines));
    }
    let touched = if is_constant { within(-1, 0) } else { [0..width, 0..width] };
    let [a, b, c, d] = [&inside[0], &inside[1], &touched[0], &touched[1]];
    let mut cuts = [0, a.start, a.end, b.start, b.end, c.start, c.end, d.start, d.end, width];
    cuts.sort_unstable();
    for &[first, end] in cuts.array_windows().filter(|[first, end]| first < end) {
        let holds_first = |outputs: &Range<usize>| outputs.contains(&first);
        let lines = [0, 1].map(|axis| match is_constant || holds_first(&inside[axis]) {
            true => lines[axis].skip(first),
            false => Line { start: lines[axis].at(first).clamp(0, in_units(sides[axis] - 1)), step: 0 },
        });
        let is_inside = if is_constant { inside.iter().all(holds_first) } else { sides[0].min(sides[1]) > 1 };
        let place = if is_inside { Place::Inside(lines) } else { Place::Edge(lines) };
        visit(first..end, if touched.iter().all(holds_first) { place } else { Place::Outside });
    }
}

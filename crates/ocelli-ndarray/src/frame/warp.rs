//! Bilinear warps, a row at a time.
//!
//! An output row is a straight line through the input, so divisions cut it into five parts: fill, edge, inside, edge
//! and fill. Only the few pixels of the edges ask where their neighbours are. Blends are made in `f64`, which is exact
//! for integers, but the inside of a `u8` picture goes to [`Blender`].

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ocelli_core::backend::{Attempt, Stop, WarpSpec, match_dtype};
use ocelli_core::{DType, HostData, Primitive, Result};

use super::blend::Blender;
use super::line::{Line, in_units};
use crate::cpu::{Cpu, Input};
use crate::dense::{dense, produce};
use crate::ops::number::convert;

/// What a blend costs, in copied elements.
const BLEND: usize = 8;
/// Lifts any 16-bit integer above 0, where a cast rounds down.
const LIFT: i32 = 1 << 15;

pub(super) fn warp(cpu: &Cpu, image: Input<'_>, spec: &WarpSpec) -> Attempt<HostData> {
    let pixels = dense(cpu, image)?;
    match_dtype!(image.dtype, T in [u8, i8, u16, i16, f32, f64] => {
        Ok(typed::<T>(cpu, pixels.as_slice()?, image.dims(), spec)?)
    }, _ => Err(Stop::UNSUPPORTED))
}

fn typed<T: Primitive + Pod>(cpu: &Cpu, pixels: &[T], dims: [usize; 5], spec: &WarpSpec) -> Result<HostData> {
    let ([sources, images, rows, columns, channels], [height, width]) = (dims, spec.size);
    let (row_len, plane_len, sides) = (width * channels, rows * columns * channels, [columns as i64, rows as i64]);
    let blender = Blender::new([rows, columns, channels], spec.bits).filter(|_| T::DTYPE == DType::U8);
    let inner_columns = blender.as_ref().map_or(sides[0] - 1, Blender::inner_columns);
    let fill = spec.fill.map(|fill| fill.cast::<T>());
    produce(cpu, spec.maps.len() * images * height * row_len, row_len, BLEND, &|start, output: &mut [T]| {
        for (output, row) in output.chunks_exact_mut(row_len).zip(start / row_len..) {
            let (plane, y) = (row / height, (row % height) as i64);
            let lines = spec.maps[plane / images].map(|[step, down, shift]| Line { start: down * y + shift, step });
            let pixels = &pixels[plane % (sources * images) * plane_len..][..plane_len];
            let source = Source { pixels, sides, channels, fill, bits: spec.bits, lines };
            let within =
                |first, [x, y]: [i64; 2], outputs| lines[1].within(first..y, lines[0].within(first..x, outputs));
            let touched = if fill.is_some() { within(-1, sides, 0..width) } else { 0..width };
            let inside = within(0, [inner_columns, sides[1] - 1], touched.clone());
            let elements = |outputs: &Range<usize>| outputs.start * channels..outputs.end * channels;

            for outside in [0..touched.start, touched.end..width] {
                output[elements(&outside)].fill(fill.unwrap_or(T::ZERO));
            }
            for edge in [touched.start..inside.start, inside.end..touched.end] {
                source.at_edge(edge.start, &mut output[elements(&edge)]);
            }
            let output = &mut output[elements(&inside)];
            match &blender {
                Some(blender) => blender.blend(cpu, cast_slice(pixels), lines, inside.start, cast_slice_mut(output)),
                None if channels == 1 => source.inside(1, inside.start, output),
                None => source.inside(channels, inside.start, output),
            }
        }
        Ok(())
    })
}

/// One image, and the line that an output row takes through it.
struct Source<'a, T> {
    pixels: &'a [T],
    /// The width and the height, in the order of the lines.
    sides: [i64; 2],
    channels: usize,
    fill: Option<T>,
    bits: u32,
    lines: [Line; 2],
}

impl<T: Primitive> Source<'_, T> {
    /// Fills the outputs from `first` on, all of whose neighbours exist.
    #[inline(always)]
    fn inside(&self, channels: usize, first: usize, output: &mut [T]) {
        let pitch = self.sides[0] as usize * channels;
        for (output, index) in output.chunks_exact_mut(channels).zip(first..) {
            let ([x, y], weights) = self.locate([self.lines[0].at(index), self.lines[1].at(index)]);
            let window = &self.pixels[y as usize * pitch + x as usize * channels..][..pitch + 2 * channels];
            let (upper, lower) = (&window[..2 * channels], &window[pitch..][..2 * channels]);
            for at in 0..channels {
                output[at] = blend([upper[at], upper[channels + at], lower[at], lower[channels + at]], weights);
            }
        }
    }

    /// Fills the outputs from `first` on, wherever they lie.
    fn at_edge(&self, first: usize, output: &mut [T]) {
        let ([width, height], fill) = (self.sides, self.fill.unwrap_or(T::ZERO));
        let position = |axis: usize, index: usize| match self.fill {
            Some(_) => self.lines[axis].at(index),
            None => self.lines[axis].at(index).min(in_units(self.sides[axis] - 1)).max(0),
        };
        // A pixel that is outside starts past the end.
        let start = |x: i64, y: i64| match (0..width).contains(&x) & (0..height).contains(&y) {
            true => (y * width + x) as usize * self.channels,
            false => self.pixels.len(),
        };
        for (output, index) in output.chunks_exact_mut(self.channels).zip(first..) {
            let ([x, y], weights) = self.locate([position(0, index), position(1, index)]);
            let [a, b, c, d] = [start(x, y), start(x + 1, y), start(x, y + 1), start(x + 1, y + 1)];
            for (at, output) in output.iter_mut().enumerate() {
                let value = |start: usize| self.pixels.get(start + at).copied().unwrap_or(fill);
                *output = blend([value(a), value(b), value(c), value(d)], weights);
            }
        }
    }

    /// The pixel at or before a position, and the weights of it and its neighbours.
    #[inline(always)]
    fn locate(&self, [x, y]: [i64; 2]) -> ([i64; 2], [f64; 4]) {
        let (unit, pixel) = (1i64 << self.bits, [x >> WarpSpec::UNIT_BITS, y >> WarpSpec::UNIT_BITS]);
        let fraction = |position: i64| (position >> (WarpSpec::UNIT_BITS - self.bits)) & (unit - 1);
        let (u, v) = (fraction(x), fraction(y));
        let share = |steps: i64| steps as f64 * (1.0 / unit as f64);
        if T::DTYPE.is_float() {
            let (u, v) = (share(u), share(v));
            return (pixel, [(1.0 - u) * (1.0 - v), u * (1.0 - v), (1.0 - u) * v, u * v]);
        }
        let across = (u * v) >> self.bits;
        (pixel, [share(unit - u - v + across), share(u - across), share(v - across), share(across)])
    }
}

#[inline(always)]
fn blend<T: Primitive>(values: [T; 4], weights: [f64; 4]) -> T {
    let term = |corner: usize| weights[corner] * convert::<T, f64>(values[corner]);
    let sum = (term(0) + term(1)) + (term(2) + term(3));
    if !T::DTYPE.is_float() {
        return convert((sum + (f64::from(LIFT) + 0.5)) as i32 - LIFT);
    }
    convert(if sum.is_nan() { without_zeros([term(0), term(1), term(2), term(3)], weights) } else { sum })
}

/// The sum of the terms that have a weight.
#[cold]
fn without_zeros(terms: [f64; 4], weights: [f64; 4]) -> f64 {
    (0..4).filter(|&corner| weights[corner] != 0.0).map(|corner| terms[corner]).sum()
}

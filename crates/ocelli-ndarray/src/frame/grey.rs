//! Colour to grey: a function of three views, which `dense` takes apart if they interleave. The usual pictures are read
//! in one pass instead.

use bytemuck::cast_slice;
use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, Stop, View, match_dtype};
use ocelli_core::{DType, HostData, Result};

use crate::cpu::{Cpu, Input};
use crate::dense::{dense, produce};
use crate::ops::map::map_vectorized;
use crate::ops::vectorized;
use crate::simd::{BLOCK_BYTES, dispatch, load_blocks};

pub(super) fn grey(cpu: &Cpu, image: Input<'_>) -> Attempt<HostData> {
    let (layout, last) = (image.layout, image.layout.rank() - 1);
    let channels = layout.shape()[last];
    match image.dtype {
        DType::U8 if layout.is_contiguous() => return Ok(of_bytes(cpu, dense(cpu, image)?.as_bytes(), channels)?),
        DType::F32 if layout.is_contiguous() && channels == 3 => {
            return Ok(of_floats(cpu, cast_slice(dense(cpu, image)?.as_bytes()))?);
        }
        _ => {}
    }
    let planes = [layout.slice(last, 0..1, 1)?, layout.slice(last, 1..2, 1)?, layout.slice(last, 2..3, 1)?];
    let planes = planes.each_ref().map(|layout| View { layout, ..image });
    Ok(match_dtype!(image.dtype, T in [u8, i8, u16, i16] => map_vectorized(cpu, planes, |values: [T; 3]| {
        // Counted from the least value, so that the division rounds down.
        T::MIN.wrapping_add(level(values.map(|value| value.abs_diff(T::MIN).into())) as T)
    }), _ => match_dtype!(image.dtype, T in [f32, f64] => {
        map_vectorized(cpu, planes, |[r, g, b]: [T; 3]| 0.299 * r + 0.587 * g + 0.114 * b)
    }, _ => return Err(Stop::UNSUPPORTED)))?)
}

#[inline(always)]
fn level([r, g, b]: [u32; 3]) -> u32 {
    (299 * r + 587 * g + 114 * b + 500) / 1000
}

fn of_floats(cpu: &Cpu, pixels: &[[f32; 3]]) -> Result<HostData> {
    produce(cpu, pixels.len(), 1, 3, &|start, output: &mut [f32]| {
        vectorized(
            cpu,
            #[inline(always)]
            || {
                output
                    .iter_mut()
                    .zip(&pixels[start..])
                    .for_each(|(grey, [r, g, b])| *grey = 0.299 * r + 0.587 * g + 0.114 * b)
            },
        );
        Ok(())
    })
}

fn of_bytes(cpu: &Cpu, pixels: &[u8], channels: usize) -> Result<HostData> {
    produce(cpu, pixels.len() / channels, 1, 1, &|start, output: &mut [u8]| {
        let pixels = &pixels[start * channels..];
        let done = dispatch!(cpu.level(), simd => in_vectors(simd, pixels, channels, output));
        for (grey, pixel) in output.iter_mut().zip(pixels.chunks_exact(channels)).skip(done) {
            *grey = level([pixel[0], pixel[1], pixel[2]].map(u32::from)) as u8;
        }
        Ok(())
    })
}

/// Takes four pixels to a block, while whole blocks can be loaded. Returns how many pixels are done.
#[inline(always)]
fn in_vectors<S: Simd>(simd: S, pixels: &[u8], channels: usize, output: &mut [u8]) -> usize {
    let (lanes, mut done) = (S::u32s::LEN, 0);
    // Each pixel makes two pairs of 16 bits: its red and green, and its blue with a value that weighs nothing.
    let first = S::u16s::from_fn(simd, |lane| (lane % (BLOCK_BYTES / 2) / 2 * channels + lane % 2) as u16);
    let pairings = [first.to_bytes(), (first + 2).to_bytes()];
    let weights =
        [S::i16s::from_fn(simd, |lane| [299, 587][lane % 2]), S::i16s::from_fn(simd, |lane| [114, 0][lane % 2])];
    while let Some(output) = output.get_mut(done..done + 4 * lanes)
        && let Some(pixels) = pixels.get(done * channels..(done + 4 * lanes) * channels + 4)
    {
        let mut levels = [S::u32s::splat(simd, 0); 4];
        for (vector, levels) in levels.iter_mut().enumerate() {
            let blocks = load_blocks(simd, pixels, |block| (vector * lanes + 4 * block) * channels);
            let mut sums = S::i32s::splat(simd, 500);
            for (pairing, weights) in pairings.into_iter().zip(weights) {
                sums += (blocks.swizzle_dyn_within_blocks(pairing).bitcast::<S::i16s>() & 0xff)
                    .pairwise_dot_product(weights);
            }
            // For sums of bytes, this is the division by 1000.
            *levels = ((sums.cast_unsigned() >> 3) * 33_555) >> 22;
        }
        let [a, b, c, d] = levels;
        a.relaxed_narrow(b).relaxed_narrow(c.relaxed_narrow(d)).store_slice(output);
        done += 4 * lanes;
    }
    done
}

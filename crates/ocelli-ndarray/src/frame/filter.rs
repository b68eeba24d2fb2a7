//! Linear filters, as weighted sums of shifted rows in a [`Sweep`].
//!
//! Integers are summed as floats too. Core has rounded their weights so that every partial sum is exact, and so the
//! order of the terms and fused multiply-adds change nothing. One loop then serves every dtype and direction, at one
//! load and one multiply-add for each weight and vector.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, FilterSpec, Stop, Weights, match_dtype};
use ocelli_core::{DType, HostData, Primitive};

use super::sweep::{Across, Codec, Sweep};
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::ops::number::convert;
use crate::ops::vectorized;
use crate::simd::dispatch_up_to_avx2;

/// Sums in flight: two multiply-adds a cycle, each of which takes four.
const SUMS: usize = 8;
/// Adding this to a small whole `f32` leaves its two's complement in the low bits.
const LOW_BITS: f32 = (3 << 22) as f32;

trait Lane: Primitive + Pod + SimdFloatElement {}
impl Lane for f32 {}
impl Lane for f64 {}

pub(super) fn filter(cpu: &Cpu, image: Input<'_>, spec: &FilterSpec) -> Attempt<HostData> {
    if spec.is_wide { in_lanes::<f64>(cpu, image, spec) } else { in_lanes::<f32>(cpu, image, spec) }
}

/// Makes a sweep for each pass, or for a pass along the rows together with the next.
fn in_lanes<L: Lane>(cpu: &Cpu, image: Input<'_>, spec: &FilterSpec) -> Attempt<HostData> {
    let ([_, depth, height, width, channels], count) = (image.dims(), spec.passes.len());
    let is_rounded = image.dtype.is_int();
    // Between passes, integers are counted in steps.
    let steps_before = |pass| if is_rounded && (1..count).contains(&pass) { FilterSpec::STEPS.into() } else { 1.0 };
    let pass = |index: usize| {
        Pass::<L>::new(&spec.passes[index], channels, steps_before(index + 1) / steps_before(index), is_rounded)
    };
    let (mut pixels, mut first) = (dense(cpu, image)?, 0);
    while first < count {
        let is_pair =
            matches!(&spec.passes[first..], [a, b, ..] if matches!((a.shape, b.shape), ([1, 1, _], [1, _, 1])));
        let last = first + usize::from(is_pair);
        let ([layers, rows, _], columns) = (spec.passes[last].shape, spec.passes[first].shape[2]);
        let (along, down) = (pass(first), pass(last));
        let across: &Across<'_, L> = &|row, sums| along.apply(cpu, row, &[0], sums);
        let sweep = Sweep {
            cpu,
            // In depth, a whole plane is one row.
            image: if layers > 1 { [depth, height * width, channels] } else { [height, width, channels] },
            window: [layers * rows, columns],
            border: spec.border,
            fill: convert(spec.fill.cast::<f64>() * steps_before(first)),
            input: codec(pixels.dtype())?,
            output: codec(if last + 1 == count { image.dtype } else { L::DTYPE })?,
            across: is_pair.then_some((across, 1)),
            down: &|ring, starts, sums| down.apply(cpu, ring, starts, sums),
        };
        (pixels, first) = (sweep.run(&pixels)?, last + 1);
    }
    Ok(pixels)
}

struct Tap<L> {
    row: usize,
    lane: usize,
    weight: L,
}

struct Pass<L> {
    taps: Vec<Tap<L>>,
    is_rounded: bool,
}

impl<L: Lane> Pass<L> {
    fn new(weights: &Weights, channels: usize, scale: f64, is_rounded: bool) -> Self {
        let tap = |([z, y, x], weight): ([usize; 3], f64)| Tap {
            row: z + y,
            lane: x * channels,
            weight: convert(weight * scale),
        };
        Self { taps: weights.taps().map(tap).collect(), is_rounded }
    }

    /// Fills whole blocks of `output` from the rows that begin at `starts` in `lanes`.
    #[inline(never)]
    fn apply(&self, cpu: &Cpu, lanes: &[L], starts: &[usize], output: &mut [L]) {
        dispatch_up_to_avx2!(cpu.level(), simd => self.sum(simd, lanes, starts, output));
    }

    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, lanes: &[L], starts: &[usize], output: &mut [L]) {
        let (len, half) = (L::Native::<S>::LEN, convert::<f32, L>(if self.is_rounded { 0.5 } else { 0.0 }));
        for (block, output) in output.chunks_exact_mut(SUMS * len).enumerate() {
            let mut sums = [L::Native::<S>::splat(simd, half); SUMS];
            for tap in &self.taps {
                let start = starts[tap.row] + tap.lane + block * SUMS * len;
                let (terms, weight) = (&lanes[start..start + SUMS * len], L::Native::<S>::splat(simd, tap.weight));
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = L::Native::<S>::from_slice(simd, &terms[index * len..][..len]).mul_add(weight, *sum);
                }
            }
            if self.is_rounded {
                for sum in &mut sums {
                    *sum = sum.floor();
                }
            }
            for (index, sum) in sums.iter().enumerate() {
                sum.store_slice(&mut output[index * len..][..len]);
            }
        }
    }
}

fn codec<L: Lane>(dtype: DType) -> Attempt<Codec<L>> {
    match_dtype!(dtype, T in [u8, i8, u16, i16] => {
        let load_one = |bytes: &[u8], index: usize| convert::<T, L>(cast_slice(bytes)[index]);
        Ok(Codec { dtype, load_one, load: load::<T, L>, store: store::<T, L> })
    }, _ => Some(Codec::plain()).filter(|plain| plain.dtype == dtype).ok_or(Stop::UNSUPPORTED))
}

fn load<T: Primitive + Pod, L: Lane>(cpu: &Cpu, bytes: &[u8], lanes: &mut [L]) {
    vectorized(
        cpu,
        #[inline(always)]
        || lanes.iter_mut().zip(cast_slice::<u8, T>(bytes)).for_each(|(lane, &value)| *lane = convert(value)),
    );
}

/// Saturates whole numbers. A plain cast would too, but is not vectorised.
fn store<T: Primitive + Pod, L: Lane>(cpu: &Cpu, lanes: &[L], bytes: &mut [u8]) {
    vectorized(
        cpu,
        #[inline(always)]
        || {
            let [least, greatest] = [f32::MIN, f32::MAX].map(|end| convert::<T, f32>(convert(end)));
            for (value, &lane) in cast_slice_mut::<u8, T>(bytes).iter_mut().zip(lanes) {
                let whole = convert::<L, f32>(lane);
                let whole = if whole > least { whole } else { least };
                *value = convert((if whole < greatest { whole } else { greatest } + LOW_BITS).to_bits());
            }
        },
    );
}

//! Linear filters, as weighted sums of shifted rows in a [`Sweep`]. One loop serves both directions.

mod floats;
mod shorts;

use bytemuck::Pod;
use ocelli_core::backend::{Attempt, FilterSpec, Weights};
use ocelli_core::{DType, Element, HostData, Primitive};

use self::floats::Floats;
use self::shorts::Shorts;
use super::sweep::{Across, Codec, Sweep};
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::ops::number::convert;

pub(super) fn filter(cpu: &Cpu, image: Input<'_>, spec: &FilterSpec) -> Attempt<HostData> {
    match spec.is_wide {
        true => sweeps::<Floats<f64>>(cpu, image, spec),
        false if Shorts::suits(image.dtype, spec) => sweeps::<Shorts>(cpu, image, spec),
        false => sweeps::<Floats<f32>>(cpu, image, spec),
    }
}

/// The sums by one box of weights.
trait Pass: Sync {
    type Lane: Primitive + Pod;

    /// Only the sums of integers have a `rounding`.
    fn new(weights: &Weights, channels: usize, rounding: Option<Rounding>) -> Self;

    fn codec(dtype: DType) -> Attempt<Codec<Self::Lane>>;

    /// Fills whole blocks of `output` from the rows that begin at `starts` in `lanes`.
    fn apply(&self, cpu: &Cpu, lanes: &[Self::Lane], starts: &[usize], output: &mut [Self::Lane]);
}

/// The weights are multiples of `2^-bits`, and their sum is rounded after it is multiplied by `scale`, a power of two.
#[derive(Clone, Copy)]
struct Rounding {
    bits: u32,
    scale: f64,
}

/// Where a weight's terms lie: in which of the window's rows, and from which lane on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    row: usize,
    lane: usize,
}

impl Place {
    fn new([z, y, x]: [usize; 3], channels: usize) -> Self {
        Self { row: z + y, lane: x * channels }
    }

    #[inline(always)]
    fn among(self, starts: &[usize]) -> usize {
        starts[self.row] + self.lane
    }
}

/// Makes a sweep for each pass, or for a pass along the rows together with the next.
fn sweeps<P: Pass>(cpu: &Cpu, image: Input<'_>, spec: &FilterSpec) -> Attempt<HostData> {
    let ([_, depth, height, width, channels], count) = (image.dims(), spec.passes.len());
    let is_rounded = image.dtype.is_int();
    // Between passes, integers are counted in steps.
    let steps_before = |pass| if is_rounded && (1..count).contains(&pass) { FilterSpec::STEPS.into() } else { 1.0 };
    let pass = |index: usize| {
        let rounding = Rounding { bits: spec.bits, scale: steps_before(index + 1) / steps_before(index) };
        P::new(&spec.passes[index], channels, is_rounded.then_some(rounding))
    };
    let (mut pixels, mut first) = (dense(cpu, image)?, 0);
    while first < count {
        let is_pair =
            matches!(&spec.passes[first..], [a, b, ..] if matches!((a.shape, b.shape), ([1, 1, _], [1, _, 1])));
        let last = first + usize::from(is_pair);
        let ([layers, rows, _], columns) = (spec.passes[last].shape, spec.passes[first].shape[2]);
        let (along, down) = (pass(first), pass(last));
        let across: &Across<'_, P::Lane> = &|row, sums| along.apply(cpu, row, &[0], sums);
        let sweep = Sweep {
            cpu,
            // In depth, a whole plane is one row.
            image: if layers > 1 { [depth, height * width, channels] } else { [height, width, channels] },
            window: [layers * rows, columns],
            border: spec.border,
            fill: convert(spec.fill.cast::<f64>() * steps_before(first)),
            input: P::codec(pixels.dtype())?,
            output: P::codec(if last + 1 == count { image.dtype } else { P::Lane::DTYPE })?,
            across: is_pair.then_some((across, 1)),
            down: &|ring, starts, sums| down.apply(cpu, ring, starts, sums),
        };
        (pixels, first) = (sweep.run(&pixels)?, last + 1);
    }
    Ok(pixels)
}

//! The exact Euclidean distance transform.

use crate::axes::{as_volumes, check_without_channels};
use crate::backend::ScatterOp::Min;
use crate::backend::{Backend, Op};
use crate::compose::{Step, full, indices};
use crate::error::{bail, ensure};
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::reference::{Input, elements};
use crate::{Bool, DType, Float, HostData, Result, Tensor};

impl<B: Backend, const D: usize> Tensor<B, D, Bool> {
    /// The exact Euclidean distance from each element to the nearest false one, as `f32`.
    ///
    /// `spacing` is the step along each spatial axis, within 1e-12..=1e12. `[y, x]` takes `[.., H, W]`, and
    /// `[z, y, x]` takes `[.., D, H, W]`, with the axes of [labelling](crate::ConnectedComponents).
    /// What lies outside is not false, so an image without a
    /// false element is +inf throughout.
    #[doc = example!("
let mask = Tensor::from_vec(vec![false, true, true, true], [2, 2], &device)?;
assert_eq!(mask.distance_transform([3.0, 4.0])?.to_vec::<f32>()?, [0.0, 4.0, 3.0, 5.0]);
")]
    pub fn distance_transform(&self, spacing: impl AsRef<[f64]>) -> Result<Tensor<B, D>> {
        Tensor::from_operation("distance_transform", || distance(&self.raw, spacing.as_ref()))
    }
}

fn distance(mask: &RawTensor, steps: &[f64]) -> Result<RawTensor> {
    let spacing = checked_spacing(steps)?;
    check_without_channels(mask, steps.len())?;
    mask.compute(&Op::Distance { spacing }, &[as_volumes(mask, steps.len())?.view()], mask.shape(), DType::F32)
}

/// The steps along z, y and x.
pub(crate) fn checked_spacing(steps: &[f64]) -> Result<[f64; 3]> {
    let spacing = match *steps {
        // A flat image has no step in depth; an equal one keeps an even spacing even.
        [y, x] => [y, y, x],
        [z, y, x] => [z, y, x],
        _ => bail!(InvalidArgument, "the spacing {steps:?} must have 2 or 3 steps"),
    };
    let in_range = steps.iter().all(|step| (1e-12..=1e12).contains(step));
    ensure!(in_range, InvalidArgument, "each step of the spacing {steps:?} must be within 1e-12..=1e12");
    Ok(spacing)
}

/// Finds the least squared distance along one axis after another, as the reference does.
pub(crate) fn compose(mask: &RawTensor, spacing: [f64; 3]) -> Result<RawTensor> {
    let far: Step<0, Float> = full(mask, [], DType::F64, f64::INFINITY)?;
    let mut squared = Step::<4, Bool>::new(mask.clone()).if_else(&far, 0)?.raw;
    for (axis, step) in (1..4).zip(spacing).filter(|&(axis, _)| mask.shape()[axis] > 1) {
        let (lines, size) = (squared.move_axis(axis, 3)?, mask.shape()[axis]);
        mask.check_indexable(4 * size, "places along an axis")?;
        let least = least_along_lines(&Step::new(lines.reshape(&[mask.layout.len() / size, size])?), step)?;
        squared = least.raw.reshape(lines.shape())?.move_axis(3, axis)?;
    }
    Ok(Step::<4, Float>::new(squared).sqrt()?.cast::<f32>()?.raw)
}

/// The least of `squared[source] + (step * (target - source))²` for each target of each line.
///
/// The best source never moves back as the target moves on (Aggarwal and others, 1987). So a line is cut into spans,
/// each of which knows the best sources of its two ends and owns the sources between those. A round finds the best one
/// for the middle of every span, and splits the span and its sources there. There are log2(length) rounds.
fn least_along_lines(squared: &Step<2, Float>, step: f64) -> Result<Step<2, Float>> {
    let (like, [lines, size]) = (&squared.raw, squared.dims());
    let cost = |sources: &Step<2>, targets: &Step<2>| {
        squared.gather_padded(1, sources)?.add(targets.sub(sources)?.cast::<f64>()?.mul(step)?.sqr()?)
    };
    let table = |columns, value: usize| -> Result<Step<2>> { full(like, [lines, columns], DType::I32, value) };
    let (places, mut owners) = (indices(like, [lines, size], 1)?, table(size, 0)?);
    let (mut lows, mut highs) = (table(1, 0)?, table(1, size - 1)?);
    // Span `i` reaches from the target `2 * half * i - 1` to the next one's.
    for half in (0..=size.ilog2()).rev().map(|round| 1usize << round) {
        let count = lows.shape()[1];
        let own = indices(like, [lines, count], 1)?;
        let (sources, spans) = (Step::concat([&places, &lows, &highs], 1)?, Step::concat([&owners, &own, &own], 1)?);
        let costs = cost(&sources, &spans.affine(2 * half, half - 1)?)?;
        let least = full(like, [lines, count], DType::F64, f64::INFINITY)?.scatter_padded(1, &spans, &costs, Min)?;
        let winning = costs.equal(least.gather_padded(1, &spans)?)?.if_else(&spans, -1)?;
        let best = table(count, size)?.scatter_padded(1, &winning, &sources, Min)?;
        owners = owners.affine(2, places.greater(best.gather_padded(1, &owners)?)?.cast::<i32>()?)?;
        let interleave = |halves: [&Step<2>; 2]| Step::stack::<3>(halves, 2)?.reshape([lines, 2 * count]);
        (lows, highs) = (interleave([&lows, &best])?, interleave([&best, &highs])?);
    }
    cost(&lows.slice(1, 1..=size)?, &places)
}

/// A squared distance is a sum over the axes, so the least one can be sought along one axis after another.
pub(crate) fn reference(mask: Input<'_>, spacing: [f64; 3]) -> Result<HostData> {
    let [_, depth, height, width] = mask.dims();
    let mut squared = try_collect(elements(mask)?.into_iter().map(|is_set| if is_set { f64::INFINITY } else { 0.0 }))?;
    for ((stride, size), step) in [(height * width, depth), (width, height), (1, width)].into_iter().zip(spacing) {
        let nearest = |index: usize| {
            let here = index / stride % size;
            let via = |there: usize| {
                squared[index - here * stride + there * stride] + (here.abs_diff(there) as f64 * step).powi(2)
            };
            (0..size).map(via).fold(f64::INFINITY, f64::min)
        };
        squared = try_collect((0..squared.len()).map(nearest))?;
    }
    Ok(try_collect(squared.iter().map(|squared| squared.sqrt() as f32))?.into())
}

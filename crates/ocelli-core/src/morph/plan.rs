//! Turns a morphological operation into passes over `[N, D, H, W, C]`, and runs them.

use super::options::Anchor;
use super::{Border, MorphOptions, StructuringElement};
use crate::axes::{spatial_axes, with_channels};
use crate::backend::{BinaryOp, Chord, Extremum, Footprint, MorphSpec};
use crate::error::ensure;
use crate::limits::MAX_ITERATIONS;
use crate::raw::RawTensor;
use crate::{Result, Scalar};

/// An operation whose result has the input's values.
#[derive(Clone, Copy)]
pub(crate) enum Filter {
    Erode,
    Dilate,
    Open,
    Close,
}

/// An operation that subtracts one image from another; `None` stands for the input.
pub(crate) type Difference = [Option<Filter>; 2];

/// A validated call on one image.
pub(crate) struct Plan<'a> {
    input: &'a RawTensor,
    /// The input as `[N, D, H, W, C]`.
    image: RawTensor,
    footprint: Footprint,
    border_value: Option<Scalar>,
    options: &'a MorphOptions,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(input: &'a RawTensor, element: &StructuringElement, options: &'a MorphOptions) -> Result<Self> {
        let iterations = options.iterations;
        ensure!(iterations <= MAX_ITERATIONS, Limit, "{iterations} iterations are more than {MAX_ITERATIONS}");
        if let Some(value) = options.border_value {
            let border = options.border;
            ensure!(
                border == Border::Constant,
                InvalidArgument,
                "the border {border:?} takes no value, but has {value}"
            );
        }
        let misfit = |error| crate::Error::new(crate::ErrorKind::DType, format!("the border value {error}"));
        let border_value =
            options.border_value.map(|value| value.fit_dtype(input.dtype).map_err(misfit)).transpose()?;
        let chords = element.chords(anchor(element, options)?)?;

        let shape = with_channels(input, spatial_axes(input, element.shape().len(), options.channels)?);
        let sides = [shape[1], shape[2], shape[3]].map(|side| side.max(1));
        let footprint = Footprint::new(fold(chords, sides, options.border));
        Ok(Self { input, image: input.reshape(&shape)?, footprint, border_value, options })
    }

    pub(crate) fn filter(&self, filter: Filter) -> Result<RawTensor> {
        let (first, second) = match filter {
            Filter::Erode => (Extremum::Min, None),
            Filter::Dilate => (Extremum::Max, None),
            Filter::Open => (Extremum::Min, Some(Extremum::Max)),
            Filter::Close => (Extremum::Max, Some(Extremum::Min)),
        };
        let first = self.pass(first, self.footprint.clone());
        let second = second.map(|extremum| self.pass(extremum, self.footprint.mirrored()));
        let repeated = |pass| std::iter::repeat_n(pass, self.options.iterations);
        let passes: Vec<_> = [first].into_iter().chain(second).flat_map(repeated).collect();

        let (input, image) = (self.input, [self.image.view()]);
        let output = match &passes[..] {
            _ if passes.is_empty() || input.layout.is_empty() => return Ok(input.clone()),
            [pass] => input.device.run(pass, &image),
            passes => input.device.run(passes, &image),
        };
        input.output(output?, input.shape(), input.dtype)
    }

    pub(crate) fn difference(&self, [from, taken]: Difference) -> Result<RawTensor> {
        let image =
            |filter: Option<Filter>| filter.map_or_else(|| Ok(self.input.clone()), |filter| self.filter(filter));
        image(from)?.binary(BinaryOp::SaturatingSub, (&image(taken)?).into())
    }

    fn pass(&self, extremum: Extremum, footprint: Footprint) -> MorphSpec {
        let [least, greatest] = Scalar::extremes(self.input.dtype);
        let cannot_win = if extremum == Extremum::Min { greatest } else { least };
        let border_value = self.border_value.unwrap_or(cannot_win);
        MorphSpec { extremum, footprint, border: self.options.border, border_value }
    }
}

fn anchor(element: &StructuringElement, options: &MorphOptions) -> Result<[usize; 3]> {
    let (mut anchor, shape) = (element.size.map(|side| side / 2), element.shape());
    if let Some(given) = options.anchor.as_ref().map(Anchor::index) {
        let inside = given.len() == shape.len() && given.iter().zip(shape).all(|(index, side)| index < side);
        ensure!(inside, InvalidArgument, "the anchor {given:?} is not inside the element {shape:?}");
        anchor[3 - given.len()..].copy_from_slice(given);
    }
    Ok(anchor)
}

/// Replaces each offset that is farther from 0 than the image is long by a near one that always reads the same value.
///
/// So the work of a pass is bounded by the image, however large the element is.
fn fold(mut chords: Vec<Chord>, [depth, height, width]: [usize; 3], border: Border) -> Vec<Chord> {
    let nearest = |offset: isize, size: usize| match border.period(size).map(|period| period as isize) {
        Some(period) => (offset + period / 2).rem_euclid(period) - period / 2,
        None => offset.clamp(-(size as isize), size as isize),
    };
    let is_near = |offset: isize, size: usize| offset.unsigned_abs() <= size;
    let near = |offset, size| if is_near(offset, size) { offset } else { nearest(offset, size) };
    let mut wrapped = Vec::new();
    for chord in &mut chords {
        (chord.z, chord.y) = (near(chord.z, depth), near(chord.y, height));
        let last = chord.x + chord.width as isize - 1;
        if is_near(chord.x, width) && is_near(last, width) {
            continue;
        }
        chord.x = nearest(chord.x, width);
        let Some(period) = border.period(width) else {
            chord.width = (nearest(last, width) - chord.x) as usize + 1;
            continue;
        };
        // What passes the end of the period around 0 comes in again at its start.
        let start = -((period / 2) as isize);
        let (whole, room) = (chord.width.min(period), (start + period as isize - chord.x) as usize);
        chord.width = whole.min(room);
        if whole > room {
            wrapped.push(Chord { x: start, width: whole - room, ..*chord });
        }
    }
    chords.append(&mut wrapped);
    chords
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_folded_footprint_reads_the_same_pixels_from_nearby() {
        let mut rng = fastrand::Rng::with_seed(1);
        let borders = [Border::Constant, Border::Replicate, Border::Reflect, Border::Reflect101, Border::Wrap];
        for border in borders.repeat(200) {
            let (height, width) = (rng.usize(1..5), rng.usize(1..7));
            let chord = |_| Chord { z: 0, y: rng.isize(-12..12), x: rng.isize(-30..30), width: rng.usize(1..20) };
            let chords: Vec<_> = (0..2).map(chord).collect();
            let folded = Footprint::new(fold(chords.clone(), [1, height, width], border));
            assert!(folded.offsets().all(|[_, y, x]| y.unsigned_abs() <= height && x.unsigned_abs() <= width));
            let (row, column) = (rng.isize(0..height as isize), rng.isize(0..width as isize));
            let reads = |footprint: &Footprint| -> BTreeSet<_> {
                let source =
                    |[_, y, x]: [isize; 3]| border.source(row + y, height).zip(border.source(column + x, width));
                footprint.offsets().map(source).collect()
            };
            assert_eq!(reads(&folded), reads(&Footprint::new(chords)), "{border:?} on {height}x{width}");
        }
    }
}

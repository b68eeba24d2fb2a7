//! Rotated boxes and their overlap, in `f64`.
//!
//! Clipping one polygon by another must decide on which side of an edge each corner lies, and loses corners where edges
//! nearly coincide. Here nothing is decided. In the frame of the first box, clamping each point of the second's outline
//! into the first gives a closed curve around exactly their intersection, whose area is `∮ x dy` by Green's theorem.
//! That integral is continuous in the corners, so a rounding error stays a rounding error.
//!
//! Neighbours are found by upright bounds, which fit long thin boxes badly unless those are upright too. But turning the
//! plane changes no overlap, so the bounds may be taken in a frame that is [aligned](Rotated::aligned) with most boxes.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use ocelli_core::{Metric, Result};

use super::bounds::{Block, Bounds, Rect};
use super::boxes::{Boxes, Rows, TrueOverlap};
use super::real::{LANES, Real, all_finite};
use crate::pool::Scratch;

/// A rotated box. One without an area is all zeros.
#[derive(Clone, Copy, Zeroable)]
struct Turned {
    centre: [f64; 2],
    /// Half its own width and height.
    half: [f64; 2],
    cos: f64,
    sin: f64,
}

impl Turned {
    #[inline(always)]
    fn area(&self) -> f64 {
        self.half[0] * self.half[1] * 4.0
    }
}

pub(super) struct Rotated {
    boxes: Scratch<Turned>,
    /// The cosine and the sine of the angle of the frame in which bounds are upright.
    frame: [f64; 2],
}

impl Rotated {
    /// Only the boxes at `used` may be asked for.
    pub fn new<T: Real>(rows: Rows<'_, T>, used: impl Iterator<Item = usize>) -> Result<Self> {
        let mut boxes = Scratch::new(rows.len)?;
        for index in used {
            let row @ [x, y, width, height, angle] = rows.row(index).map(T::widened);
            let (sin, cos) = angle.sin_cos();
            let has_area = width > 0.0 && height > 0.0 && all_finite(&row);
            let turned = Turned { centre: [x, y], half: [width / 2.0, height / 2.0], cos, sin };
            boxes[index] = if has_area { turned } else { Turned::zeroed() };
        }
        Ok(Self { boxes, frame: [1.0, 0.0] })
    }

    /// As [`new`](Self::new), with bounds in the frame of the boxes' mean direction, such as that of a page of text.
    pub fn aligned<T: Real>(rows: Rows<'_, T>, used: impl Iterator<Item = usize> + Clone) -> Result<Self> {
        let Self { boxes, .. } = Self::new(rows, used.clone())?;
        // A quarter turn changes no bounds, so it is four times the angles that are averaged. Squares have no say.
        let doubled = |[cos, sin]: [f64; 2]| [cos * cos - sin * sin, 2.0 * cos * sin];
        let [x, y] = used.fold([0.0; 2], |[x, y], index| {
            let Turned { half: [width, height], cos, sin, .. } = boxes[index];
            let (weight, [cos, sin]) =
                (((width - height).abs() / (width + height)).greater(0.0), doubled(doubled([cos, sin])));
            [x + weight * cos, y + weight * sin]
        });
        let (sin, cos) = (y.atan2(x) / 4.0).sin_cos();
        Ok(Self { boxes, frame: [cos, sin] })
    }
}

impl Boxes for Rotated {
    type Real = f64;
    const TRUE_OVERLAP: Option<TrueOverlap<Self>> =
        Some(|first, a, second, b, metric| overlap(&first.boxes[a], &second.boxes[b], metric));

    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, indices: [usize; LANES]) -> Bounds<S, f64> {
        let mut block: Block<f64> = Zeroable::zeroed();
        for (lane, index) in indices.into_iter().enumerate() {
            block.set(lane, upright_bounds(&self.boxes[index], self.frame));
        }
        block.load(simd)
    }
}

/// The bounds that are upright in `frame`, which are inert if they overflow.
#[inline(always)]
fn upright_bounds(turned: &Turned, [frame_cos, frame_sin]: [f64; 2]) -> Rect<f64> {
    let [x, y] = into_frame(turned.centre, frame_cos, frame_sin);
    let [cos, sin] = into_frame([turned.cos, turned.sin], frame_cos, frame_sin);
    let [across, down] = half_bounds(turned.half, cos, sin);
    // Rounding must not narrow the bounds. It grows with the terms that made the centre, and with the box.
    let terms = half_bounds([turned.centre[0].abs(), turned.centre[1].abs()], frame_cos, frame_sin);
    let margin = |terms: f64| (terms + across + down) * 8.0 * f64::EPSILON;
    let (across, down) = (across + margin(terms[0]), down + margin(terms[1]));
    let (low, high) = ([x - across, y - down], [x + across, y + down]);
    if all_finite(&[high[0] - low[0], high[1] - low[1]]) {
        Rect { low, high, area: turned.area() }
    } else {
        Rect::default()
    }
}

/// The half sizes of the upright bounds of a turned box.
#[inline(always)]
fn half_bounds([half_width, half_height]: [f64; 2], cos: f64, sin: f64) -> [f64; 2] {
    [half_width * cos.abs() + half_height * sin.abs(), half_width * sin.abs() + half_height * cos.abs()]
}

/// A vector as seen from a frame that is turned by an angle.
#[inline(always)]
fn into_frame([x, y]: [f64; 2], cos: f64, sin: f64) -> [f64; 2] {
    [x * cos + y * sin, y * cos - x * sin]
}

/// The overlap of two boxes that are not inert.
fn overlap(first: &Turned, second: &Turned, metric: Metric) -> f64 {
    let Turned { centre: [x1, y1], half: [w1, h1], cos: cos1, sin: sin1 } = *first;
    let Turned { centre: [x2, y2], half: [w2, h2], cos: cos2, sin: sin2 } = *second;
    let [cos, sin] = into_frame([cos2, sin2], cos1, sin1);
    let centre = into_frame([x2 - x1, y2 - y1], cos1, sin1);

    // An axis that separates the boxes makes their overlap exactly 0, where the integral would leave a rounding error.
    let overlaps = |[x, y]: [f64; 2], [half_width, half_height]: [f64; 2], other: [f64; 2]| {
        let [across, down] = half_bounds(other, cos, sin);
        x.abs() < half_width + across && y.abs() < half_height + down
    };
    if !overlaps(centre, [w1, h1], [w2, h2]) || !overlaps(into_frame(centre, cos, sin), [w2, h2], [w1, h1]) {
        return 0.0;
    }

    let corners = [[-w2, -h2], [w2, -h2], [w2, h2], [-w2, h2]]
        .map(|[x, y]| [centre[0] + (x * cos - y * sin), centre[1] + (x * sin + y * cos)]);
    let shared: f64 = (0..4).map(|edge| clamped_integral(corners[edge], corners[(edge + 1) % 4], w1, h1)).sum();
    let (first_area, second_area) = (first.area(), second.area());
    let shared = shared.max(0.0).min(first_area).min(second_area);
    shared / if metric == Metric::Ios { first_area.min(second_area) } else { (first_area + second_area) - shared }
}

/// `∫ x dy` along a segment whose points are clamped to `±half_width` and `±half_height`.
#[inline]
fn clamped_integral([x1, y1]: [f64; 2], [x2, y2]: [f64; 2], half_width: f64, half_height: f64) -> f64 {
    let clamp = |value: f64, limit: f64| value.greater(-limit).lesser(limit);
    let [top, bottom] = [y1, y2].map(|y| clamp(y, half_height));
    if top == bottom {
        return 0.0;
    }
    let [from, to] = [top, bottom].map(|y| x1 + (x2 - x1) * ((y - y1) / (y2 - y1)));
    let (left, right) = (from.lesser(to), from.greater(to));
    let [inner_left, inner_right] = [left, right].map(|x| clamp(x, half_width));
    let middle = (inner_left + inner_right) / 2.0;
    if inner_left == inner_right {
        return middle * (bottom - top);
    }
    // The mean of the clamped x weighs the parts left of, within and right of the box by their lengths.
    let [before, within, after] = [inner_left - left, inner_right - inner_left, right - inner_right];
    ((after - before) * half_width + within * middle) / (right - left) * (bottom - top)
}

//! Rotated boxes and their IoU, in `f64`.
//!
//! Clipping one polygon by another must decide on which side of an edge each corner lies, and loses corners where edges
//! nearly coincide. Here nothing is decided. In the frame of the first box, clamping each point of the second's outline
//! into the first gives a closed curve around exactly their intersection, whose area is `∮ x dy` by Green's theorem.
//! That integral is continuous in the corners, so a rounding error stays a rounding error.

use fearless_simd::prelude::*;
use ocelli_core::Result;

use super::bounds::{Block, Bounds};
use super::boxes::{Boxes, Rows, TrueIou};
use super::real::{LANES, Real, all_finite};
use crate::pool::Scratch;
use crate::prefetch::prefetch;

/// `[cx, cy, w / 2, h / 2, cos, sin]`.
type Turned = [f64; 6];

pub(super) struct Rotated(Scratch<Turned>);

impl Rotated {
    /// Only the boxes at `used` may be asked for.
    pub fn new<T: Real>(rows: Rows<'_, T>, used: impl Iterator<Item = usize>) -> Result<Self> {
        let mut boxes = Scratch::new(rows.len)?;
        for index in used {
            let row @ [x, y, width, height, angle] = rows.row(index).map(T::widened);
            let (sin, cos) = angle.sin_cos();
            let has_area = width > 0.0 && height > 0.0 && all_finite(&row);
            boxes[index] = if has_area { [x, y, width / 2.0, height / 2.0, cos, sin] } else { [0.0; 6] };
        }
        Ok(Self(boxes))
    }
}

impl Boxes for Rotated {
    type Real = f64;
    const TRUE_IOU: Option<TrueIou<Self>> = Some(|first, a, second, b| iou(&first.0[a], &second.0[b]));

    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, indices: [usize; LANES]) -> Bounds<S, f64> {
        let mut block: Block<f64> = bytemuck::Zeroable::zeroed();
        for (lane, index) in indices.into_iter().enumerate() {
            block.set(lane, upright_bounds(&self.0[index]));
        }
        block.load(simd)
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        prefetch(&self.0, index as isize);
    }
}

/// The corners of the upright bounds, and the area.
#[inline(always)]
fn upright_bounds(turned @ &[x, y, half_width, half_height, cos, sin]: &Turned) -> [f64; 5] {
    let [across, down] = half_bounds([half_width, half_height], cos, sin);
    // Rounding must not narrow the bounds.
    let [across, down] = [(x, across), (y, down)].map(|(at, half)| half + (at.abs() + half) * 4.0 * f64::EPSILON);
    let bounds @ [x1, y1, x2, y2, _] = [x - across, y - down, x + across, y + down, area(turned)];
    if all_finite(&[x2 - x1, y2 - y1]) { bounds } else { [0.0; 5] }
}

#[inline(always)]
fn area(&[_, _, half_width, half_height, ..]: &Turned) -> f64 {
    half_width * half_height * 4.0
}

/// The half sizes of the upright bounds of a turned box.
#[inline(always)]
fn half_bounds([half_width, half_height]: [f64; 2], cos: f64, sin: f64) -> [f64; 2] {
    [half_width * cos.abs() + half_height * sin.abs(), half_width * sin.abs() + half_height * cos.abs()]
}

/// The IoU of two boxes that are not inert.
fn iou(first: &Turned, second: &Turned) -> f64 {
    let ([x1, y1, w1, h1, cos1, sin1], [x2, y2, w2, h2, cos2, sin2]) = (*first, *second);
    let into_frame = |[x, y]: [f64; 2], cos: f64, sin: f64| [x * cos + y * sin, y * cos - x * sin];
    let [cos, sin] = into_frame([cos2, sin2], cos1, sin1);
    let centre = into_frame([x2 - x1, y2 - y1], cos1, sin1);

    // An axis that separates the boxes makes their IoU exactly 0, where the integral would leave a rounding error.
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
    let (first_area, second_area) = (area(first), area(second));
    let shared = shared.max(0.0).min(first_area).min(second_area);
    shared / ((first_area + second_area) - shared)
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

//! The overlap of boxes from elementwise primitives.

use crate::compose::Step;
use crate::raw::RawTensor;
use crate::{Bool, BoxFormat, DType, Float, Metric, Result};

/// Boxes `[B, N, columns]`, or a number for each pair of boxes, `[B, N, M]`.
type Floats = Step<3, Float>;

pub(crate) fn compose(first: &RawTensor, second: &RawTensor, format: BoxFormat) -> Result<RawTensor> {
    by_metric(&precise(first, format)?, &precise(second, format)?, format, Metric::Iou)?.cast(first.dtype)
}

/// It computes in the boxes' dtype, so that a GPU can.
pub(crate) fn by_metric(first: &RawTensor, second: &RawTensor, format: BoxFormat, metric: Metric) -> Result<RawTensor> {
    let (first, second) = (Floats::new(first.unsqueeze(0)?), Floats::new(second.unsqueeze(0)?));
    let both_finite = is_finite(&first)?.and(is_finite(&second)?.permute([0, 2, 1])?)?;
    Ok(both_finite.if_else(&Overlaps::new(&first, &second, format, metric)?.quotients()?, 0)?.raw)
}

/// The boxes in `f64` if they are rotated, as the CPU takes them.
pub(in crate::nms) fn precise(boxes: &RawTensor, format: BoxFormat) -> Result<RawTensor> {
    boxes.cast(if format == BoxFormat::Rotated { DType::F64 } else { boxes.dtype })
}

/// Whether each box has only finite coordinates: `[B, N, 1]`.
pub(in crate::nms) fn is_finite(boxes: &Floats) -> Result<Step<3, Bool>> {
    boxes.abs()?.less(f64::INFINITY)?.all_axis(2)
}

/// The overlap of each pair of finite boxes: `shared / whole` where they meet, and else 0.
pub(crate) struct Overlaps {
    meet: Step<3, Bool>,
    shared: Floats,
    whole: Floats,
}

impl Overlaps {
    /// The steps are those of the definition, each rounded once.
    pub(crate) fn new(first: &Floats, second: &Floats, format: BoxFormat, metric: Metric) -> Result<Self> {
        let is_rotated = format == BoxFormat::Rotated;
        let columns = |boxes: &Floats, axes| -> Result<Vec<Floats>> {
            let boxes = boxes.convert_boxes(format, if is_rotated { format } else { BoxFormat::Xyxy })?;
            (0..format.columns()).map(|column| boxes.slice(2, column..=column)?.contiguous()?.permute(axes)).collect()
        };
        let area =
            |of: &[Floats]| if is_rotated { of[2].mul(&of[3]) } else { of[2].sub(&of[0])?.mul(of[3].sub(&of[1])?) };
        let (a, b) = (columns(first, [0, 1, 2])?, columns(second, [0, 2, 1])?);
        let (area_a, area_b) = (area(&a)?, area(&b)?);
        let (meet, shared) = if is_rotated { rotated(&a, &b, &area_b.less(&area_a)?) } else { upright(&a, &b) }?;
        Ok(match metric {
            Metric::Iou => Self { whole: area_a.add(area_b)?.sub(&shared)?, meet, shared },
            Metric::Ios => {
                let meet = meet.and(area_a.less(f64::INFINITY)?)?.and(area_b.less(f64::INFINITY)?)?;
                Self { whole: area_a.minimum(area_b)?, meet, shared }
            }
        })
    }

    pub(crate) fn quotients(&self) -> Result<Floats> {
        let quotients = self.shared.div(&self.whole)?;
        self.meet.and(quotients.greater(0)?)?.if_else(&quotients, 0)
    }

    /// Where the correctly rounded quotient is greater than `threshold`, although a GPU's division is not so exact.
    ///
    /// It is so where `shared > middle * whole`, for the middle between the threshold and the next `f32`. Cut into
    /// halves of 12 bits, the factors have exact products, and so have the differences in a close call (Dekker, 1971).
    pub(crate) fn exceed(&self, threshold: f64) -> Result<Step<3, Bool>> {
        /// Multiplying by these and subtracting twice leaves the leading 12 bits of an `f32` and of an `f64`.
        const SPLIT_F32: f64 = ((1u64 << 12) + 1) as f64;
        const SPLIT_F64: f64 = ((1u64 << 41) + 1) as f64;
        /// Below this threshold, the least product could underflow.
        const MIN_THRESHOLD: f64 = 1e-9;
        if self.whole.dtype() != DType::F32 || threshold < MIN_THRESHOLD {
            return self.quotients()?.greater(threshold);
        }
        let middle = threshold.midpoint((threshold as f32).next_up().into());
        let middle_high = middle * SPLIT_F64 - (middle * SPLIT_F64 - middle);
        let middle_low = middle - middle_high;

        // A power of two moves the areas to where no product overflows or underflows.
        let down = Floats::new(self.whole.raw.filled(&[1; 3], DType::F32, 2f64.powi(-40))?);
        let scale = self.whole.greater(1)?.if_else(&down, 2f64.powi(80))?;
        let (shared, whole) = (self.shared.mul(&scale)?, self.whole.mul(scale)?);
        let spread = whole.mul(SPLIT_F32)?;
        let high = spread.sub(spread.sub(&whole)?)?;
        let low = whole.sub(&high)?;
        let rest = shared.sub(high.mul(middle_high)?)?.sub(low.mul(middle_high)?)?.sub(high.mul(middle_low)?)?;
        rest.greater(low.mul(middle_low)?)?.and(&self.meet)
    }
}

/// Whether the boxes meet, and the area that they share if they do.
fn upright(a: &[Floats], b: &[Floats]) -> Result<(Step<3, Bool>, Floats)> {
    let common = |axis: usize| a[axis + 2].minimum(&b[axis + 2])?.sub(a[axis].maximum(&b[axis])?);
    let (width, height) = (common(0)?, common(1)?);
    Ok((width.greater(0)?.and(height.greater(0)?)?, width.mul(&height)?))
}

/// As [`upright`], in the frame where the smaller box is upright and centred. That keeps errors small beside its area.
///
/// Clamping every point of the other's outline into it gives a curve around the intersection, whose area is the integral
/// of `x dy` along it (Green's theorem). Unlike clipping a polygon, that takes the same steps for every pair.
fn rotated(a: &[Floats], b: &[Floats], b_is_smaller: &Step<3, Bool>) -> Result<(Step<3, Bool>, Floats)> {
    /// Around boxes that are apart the integral cancels, but for fewer roundings of the smaller area than this.
    const NOISE: f64 = 32.0;
    let with_direction = |of: &[Floats]| -> Result<_> { Ok([&of[..4], &[of[4].cos()?, of[4].sin()?]].concat()) };
    let (a, b) = (with_direction(a)?, with_direction(b)?);
    let either = |first: &[Floats], second: &[Floats]| -> Result<Vec<Floats>> {
        first.iter().zip(second).map(|(first, second)| b_is_smaller.if_else(first, second)).collect()
    };
    let (small, large) = (either(&b, &a)?, either(&a, &b)?);

    let turn = |[x, y]: [&Floats; 2], [cos, sin]: &[Floats; 2]| -> Result<_> {
        Ok([x.mul(cos)?.sub(y.mul(sin)?)?, x.mul(sin)?.add(y.mul(cos)?)?])
    };
    let to_frame = [small[4].clone(), small[5].neg()?];
    let centre = turn([&large[0].sub(&small[0])?, &large[1].sub(&small[1])?], &to_frame)?;
    let direction = turn([&large[4], &large[5]], &to_frame)?;
    let mut corners = Vec::new();
    for [u, v] in [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]] {
        let [x, y] = turn([&large[2].mul(u)?, &large[3].mul(v)?], &direction)?;
        corners.push([centre[0].add(x)?, centre[1].add(y)?]);
    }
    let half_sides = [small[2].mul(0.5)?, small[3].mul(0.5)?];
    let edge = |from: usize| clamped_integral(&corners[from], &corners[(from + 1) % 4], &half_sides);
    let shared = (1..4).try_fold(edge(0)?, |sum, from| sum.add(edge(from)?))?;

    let has_area = |sides: &[Floats]| sides[2].minimum(&sides[3])?.greater(0);
    let area = small[2].mul(&small[3])?;
    let epsilon = if area.dtype() == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    let meet = shared.greater(area.mul(NOISE * epsilon)?)?.and(has_area(&a)?)?.and(has_area(&b)?)?;
    Ok((meet, shared.minimum(area)?))
}

/// The integral of `x dy` along a segment whose points are clamped to within `half_sides` of the origin.
fn clamped_integral([x0, y0]: &[Floats; 2], [x1, y1]: &[Floats; 2], half_sides: &[Floats; 2]) -> Result<Floats> {
    let ([bottom, top], [enters, leaves]) = clamp_ends(y0, y1, &half_sides[1])?;
    let run = x1.sub(x0)?;
    let (from, to) = (run.mul(enters)?.add(x0)?, run.mul(leaves)?.add(x0)?);
    // While y moves, x stays at `first`, moves evenly, and stays at `last`.
    let ([first, last], [starts, stops]) = clamp_ends(&from, &to, &half_sides[0])?;
    let mean = first.sub(&last)?.mul(starts.add(stops)?.mul(0.5)?)?.add(last)?;
    mean.mul(top.sub(bottom)?)
}

/// The ends of an interval clamped to within `limit` of 0, and at which shares of its length they then lie.
fn clamp_ends(from: &Floats, to: &Floats, limit: &Floats) -> Result<([Floats; 2], [Floats; 2])> {
    let (length, low) = (to.sub(from)?, limit.neg()?);
    let length = length.not_equal(0)?.if_else(&length, 1)?;
    let ends = [from.clamp(&low, limit)?, to.clamp(&low, limit)?];
    let share = |end: &Floats| end.sub(from)?.div(&length)?.clamp(0, 1);
    let shares = [share(&ends[0])?, share(&ends[1])?];
    Ok((ends, shares))
}

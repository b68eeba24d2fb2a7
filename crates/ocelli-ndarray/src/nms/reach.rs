//! Bounds on where the boxes lie that a box can suppress.

use super::shape::{Real, Rect, Shape};

/// The area within reach grows without bound as the threshold falls. At 0.1, centres still measured three times faster.
const MIN_CENTRED_THRESHOLD: f64 = 0.1;
/// Where whole boxes are held, sizes that differ by 2 to this power lie apart, lest the large boxes widen every leaf.
const TIER_OCTAVES: u64 = 4;

/// Which boxes a box can suppress.
#[derive(Clone, Copy)]
pub(super) enum Reach<T> {
    /// Those whose centre is within this share of its width and height from its own.
    Centres(T),
    /// Any that it touches.
    Touching,
}

impl<T: Real> Reach<T> {
    /// The reach among boxes of which none has an area between 0 and `least_area`.
    pub fn new<B: Shape<Real = T>>(threshold: f64, least_area: T) -> Self {
        // Areas near the subnormals are rounded so coarsely that an IoU says little about the boxes.
        if threshold < MIN_CENTRED_THRESHOLD || least_area < T::MIN_POSITIVE / T::EPSILON {
            return Self::Touching;
        }
        // An IoU above t puts more than t of the other box within this one's width w. Along x, the other's area is
        // symmetric and densest at its centre, which thus lies within w (1 - t) / 2t of ours. For a rotated box, that
        // argument holds up to t = 1/2. The margin covers the IoU's rounding.
        let threshold = if B::TRUE_IOU.is_some() { threshold.min(0.5) } else { threshold };
        let threshold = threshold * (1.0 - 32.0 * Into::<f64>::into(T::EPSILON));
        Self::Centres(T::rounded((1.0 - threshold) / (2.0 * threshold)))
    }

    /// What a tree holds of a box.
    #[inline(always)]
    pub fn held(self, rect: Rect<T>) -> Rect<T> {
        let [x, y] = centre(rect);
        if let Self::Centres(_) = self { [x, y, x, y] } else { rect }
    }

    /// Bounds that meet what is held of every box that `rect` suppresses.
    #[inline(always)]
    pub fn sought(self, rect @ [x1, y1, x2, y2]: Rect<T>) -> Rect<T> {
        let Self::Centres(share) = self else { return rect };
        let [x, y] = centre(rect);
        let rounding = |at: T| at.greater(-at) * (T::rounded(4.0) * T::EPSILON) + T::MIN_POSITIVE;
        let (across, down) = (share * (x2 - x1) + rounding(x), share * (y2 - y1) + rounding(y));
        [x - across, y - down, x + across, y + down]
    }
}

/// Boxes of one tier are of like width and height.
#[inline]
pub(super) fn tier<T: Real>([x1, y1, x2, y2]: Rect<T>) -> u8 {
    let exponent = |size: T| Into::<f64>::into(size).to_bits() >> (f64::MANTISSA_DIGITS - 1);
    let [across, down] = [x2 - x1, y2 - y1].map(|size| (exponent(size) / TIER_OCTAVES % 16) as u8);
    across << 4 | down
}

#[inline(always)]
pub(super) fn centre<T: Real>([x1, y1, x2, y2]: Rect<T>) -> [T; 2] {
    let half = T::rounded(0.5);
    [x1 * half + x2 * half, y1 * half + y2 * half]
}

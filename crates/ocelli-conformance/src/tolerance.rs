//! How far a float result may lie from the expected one. Each operation's room chooses its tolerance.

use ocelli_core::DType;

use crate::case::Contents;
use crate::host::Host;

/// How exact a device's float arithmetic is.
///
/// Integers, masks, labels and indices are always exact, and so is every float result that is not listed here. Any
/// NaN stands for any other, except that operations which only move elements keep every bit. `ε` is that of `f64`
/// for `f64` results and else that of `f32`; where there is a tolerance, an `f16` or `bf16` result may be one more of
/// its own steps off.
///
/// The `Shader` bounds are those of WGSL's accuracy table, which count from the exact result, and ½ ε for the rounding
/// of the expected one. There `sqrt` is `1 / inverseSqrt`, `pow` is `exp2(y * log2(x))`, and a sigmoid is an `exp`, a
/// sum and a division. The suite asks more than WGSL does in these ways:
///
/// - Infinities and NaN must be kept, and `pow` and `atan2` have C's special cases, such as a negative base.
/// - Sums, products and casts must round to the nearest value, with ties to the even one.
/// - `sin` and `cos` are bounded beyond ±π too.
/// - `rem` is exact. WGSL's `x - y * trunc(x / y)` may be off by a whole divisor.
///
/// | operation | `Ieee` | `Shader` |
/// |---|---|---|
/// | `div` | exact | 3 ε, relative |
/// | `sqrt` | exact | 5 ε, relative |
/// | `log` | 4 ε, relative | 3.5 ε, relative, and 2⁻²¹ |
/// | `exp` | 4 ε, relative | (3.5 + 2\|x\|) ε, relative |
/// | `sigmoid` | 6 ε, relative, and a subnormal may be 0 | (6.5 + 2\|ln result\|) ε, relative |
/// | `sin`, `cos` | 4 ε, relative | 2⁻¹¹ and ½ ε, and beyond ±π also 2 ε \|x\| |
/// | `pow` | 4 ε, relative | (3.5 + 3\|exponent\| + 7\|ln result\|) ε, relative |
/// | `atan2` | 4 ε, relative | 4096.5 ε, relative |
/// | `affine` | exact | 2 ε of \|x · mul\| + \|add\|, for a fused multiply-add |
/// | sums, means, `cumsum`, scattered sums and `matmul` of n terms | (4 + √n + min(n, 1024) / 4) ε and 2⁻⁵² n, of the result on absolute values | the same |
/// | `softmax` of n terms | a sum's, and (10 + ln n + \|ln result\|) ε, relative; a subnormal may be 0 | the same, with both logarithms tripled |
/// | complex `div` | 16 ε of the greatest result | the same |
/// | bilinear `resize` | 128 ε and 2⁻⁵¹ (H + W), of the greatest input | the same |
/// | `gaussian_blur`, `correlate`, `warp_affine`, `to_grey` | a sum's, with each term as large as the greatest input, or 1 | the same |
/// | `soft_nms`'s scores | 10⁻⁵, or 10⁻⁴ for rotated boxes | the same |
/// | `otsu_threshold` | 4 ε of the greatest input | the same |
/// | `distance_transform` | 10⁻⁶, relative | the same |
/// | `min_area_rects` | 10⁻⁴, and 16 ε, relative | the same |
/// | rotated `box_iou` | 10⁻⁴ | the same |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Floats {
    /// As on a processor: subnormals stay, and arithmetic gives zero its IEEE sign.
    Ieee,
    /// As on a GPU: arithmetic, comparisons, casts, folds, differences and IoUs may read a subnormal as zero and give
    /// zero for one. So two boxes whose intersection has a subnormal side or area may have an IoU of 0, in NMS too.
    /// Sorting, NMS's scores and morphological filters may not.
    Shader,
}

/// What tells two floats apart, beyond their values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Likeness {
    Value,
    SignOfZero,
    Bits,
}

/// The bound on one output's error. Its parts add up.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub(crate) likeness: Likeness,
    /// Whether subnormal inputs and results may count as zero.
    pub(crate) flushes: bool,
    /// In ε of the result on absolute inputs, which bounds what cancellation leaves.
    pub(crate) of_magnitude: f64,
    /// In ε of the result.
    pub(crate) relative: f64,
    /// In ε of the result, for each factor of e between the result and 1.
    pub(crate) per_e_fold: f64,
    pub(crate) absolute: f64,
    pub(crate) growth: Option<Growth>,
}

/// An error that grows with an operand of an elementwise operation.
#[derive(Clone, Copy)]
pub(crate) struct Growth {
    pub(crate) input: usize,
    /// The error in ε, from the magnitudes of that input's element, which is finite, and of the result.
    pub(crate) steps: fn(f64, f64) -> f64,
}

/// What the bound on one element depends on, beside its expected value.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    /// The result on absolute inputs.
    pub(crate) magnitude: f64,
    /// The element of the input that the tolerance [grows](Growth) with.
    pub(crate) operand: f64,
}

/// An output that is being judged, from which a room works out its tolerance.
pub(crate) struct Judged<'a> {
    pub(crate) case: &'a Contents,
    /// The input that the case is reported under.
    pub(crate) input: &'a Host,
    pub(crate) expected: &'a Host,
    pub(crate) floats: Floats,
}

impl Judged<'_> {
    pub(crate) fn epsilon(&self) -> f64 {
        working_precision(self.expected.dtype()).0
    }

    pub(crate) fn least_normal(&self) -> f64 {
        working_precision(self.expected.dtype()).1
    }

    /// The exact value, but a shader may flush subnormals.
    pub(crate) fn computed(&self) -> Tolerance {
        Tolerance { flushes: self.floats == Floats::Shader, ..Tolerance::EXACT }
    }

    /// As [`computed`](Self::computed), and under IEEE's rules a zero has its sign too.
    pub(crate) fn rounded(&self) -> Tolerance {
        match self.floats {
            Floats::Ieee => Tolerance { likeness: Likeness::SignOfZero, ..Tolerance::EXACT },
            Floats::Shader => self.computed(),
        }
    }

    pub(crate) fn relative(&self, relative: f64) -> Tolerance {
        Tolerance { relative, ..self.computed() }
    }

    pub(crate) fn absolute(&self, absolute: f64) -> Tolerance {
        Tolerance { absolute, ..self.computed() }
    }

    /// A sum of so many `terms`, in any order.
    pub(crate) fn summed(&self, terms: usize) -> Tolerance {
        Tolerance { of_magnitude: steps_of_sum(terms, self.epsilon()), ..self.computed() }
    }
}

/// The step after 1 and the least normal number of the type in which `dtype` is computed.
pub(crate) fn working_precision(dtype: DType) -> (f64, f64) {
    match dtype {
        DType::F64 => (f64::EPSILON, f64::MIN_POSITIVE),
        _ => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
    }
}

/// The error of a sum, in `epsilon` of its terms' magnitudes.
///
/// Roundings mostly cancel, but those of equal terms add up along a chain of additions. A chain in `f32` may be 1,024
/// terms long, and one in `f64`, such as the reference's, any length.
fn steps_of_sum(terms: usize, epsilon: f64) -> f64 {
    let terms = terms as f64;
    4.0 + terms.sqrt() + terms.min(1024.0) / 4.0 + terms * f64::EPSILON / epsilon
}

impl Tolerance {
    /// The same value, where any NaN stands for any other.
    pub(crate) const EXACT: Self = Self {
        likeness: Likeness::Value,
        flushes: false,
        of_magnitude: 0.0,
        relative: 0.0,
        per_e_fold: 0.0,
        absolute: 0.0,
        growth: None,
    };

    /// For operations that only move elements.
    pub(crate) const BITS: Self = Self { likeness: Likeness::Bits, ..Self::EXACT };

    /// Whether `actual` may stand for `expected` in an output of `dtype`.
    pub(crate) fn admits(&self, expected: f64, actual: f64, context: Context, dtype: DType) -> bool {
        match self.likeness {
            Likeness::Bits => return expected.to_bits() == actual.to_bits(),
            _ if expected.is_nan() => return actual.is_nan(),
            Likeness::SignOfZero => return expected.to_bits() == actual.to_bits(),
            Likeness::Value if !expected.is_finite() => return expected == actual,
            Likeness::Value => {}
        }
        let (epsilon, least_normal) = working_precision(dtype);
        if self.flushes && actual.abs() < least_normal && expected.abs() < least_normal {
            return true;
        }
        let size = expected.abs().max(least_normal);
        let steps = (self.relative + self.per_e_fold * size.ln().abs()) * size + self.of_magnitude * context.magnitude;
        let growth = self.growth.filter(|_| context.operand.is_finite());
        let grown = growth.map_or(0.0, |growth| (growth.steps)(context.operand.abs(), size));
        let bound = (steps + grown) * epsilon + self.absolute;
        let last_rounding = match dtype {
            DType::F16 if bound > 0.0 => size.max(0.5f64.powi(14)) * 0.5f64.powi(10),
            DType::BF16 if bound > 0.0 => size * 0.5f64.powi(7),
            _ => 0.0,
        };
        (actual - expected).abs() <= bound + last_rounding
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_may_be_the_true_one_but_may_not_lack_a_term() {
        for (dtype, terms) in [(DType::F64, 478), (DType::F64, 1 << 22), (DType::F32, 256), (DType::F32, 10_000)] {
            let tolerance =
                Tolerance { of_magnitude: steps_of_sum(terms, working_precision(dtype).0), ..Tolerance::EXACT };
            let term = 7.504949651278679;
            let (in_order, exact) = (std::iter::repeat_n(term, terms).sum(), term * terms as f64);
            let context = Context { magnitude: exact, ..Context::default() };
            assert!(tolerance.admits(in_order, exact, context, dtype), "{terms} terms of {dtype}");
            assert!(!tolerance.admits(in_order, exact - term, context, dtype), "{terms} terms of {dtype}");
        }
    }
}

//! The operations of [`Backend::compute`](super::Backend::compute).

use super::{BoxOp, FrameOp, MaskOp, RegionOp, SegmentOp};
use crate::{BoxFormat, DType, Interpolation};

/// An operation. It has one output and goes to [`compute`](super::Backend::compute), unless it says otherwise.
///
/// The inputs of an elementwise operation are already broadcast to one shape, so a scalar operand is a view whose
/// strides are all 0. They share a dtype unless the variant says otherwise. `f16` and `bf16` are computed in `f32`
/// and rounded at the end.
///
/// A *composite* is a fused form of other operations. Declining it costs only that: core runs those in its place.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Op {
    /// The elements of one input, bit for bit.
    Copy,
    /// One input in another dtype, as by [`Scalar::cast`](crate::Scalar::cast).
    Cast(DType),
    /// A function of one input, elementwise.
    Unary(UnaryOp),
    /// A function of two inputs, elementwise.
    Binary(BinaryOp),
    /// A comparison of two inputs of any dtype, elementwise, as Bool. NaN is unordered, and -0 equals +0.
    Compare(CompareOp),
    /// From a Bool condition and two inputs of any dtype: the first where it is true, else the second.
    Where,
    /// Composite: `x * mul + add` of three inputs, as a `Mul` and then an `Add`, each rounded to the dtype.
    Affine,
    /// Composite: `minimum(maximum(x, low), high)` of three inputs.
    Clamp,
    /// Folds the last `axes` axes of one input. The output has the shape of the axes before them.
    Reduce {
        /// The fold.
        op: ReduceOp,
        /// How many trailing axes are folded: at least 1.
        axes: usize,
    },
    /// For a Bool input, how many elements are true up to and including each one along the last axis, as `i32`.
    RunningCount,
    /// The sum of the elements up to and including each one along the last axis of one input of any dtype.
    ///
    /// Integers wrap, and floats may be added in any order.
    CumSum {
        /// The output's dtype: that of [`ReduceOp::Sum`], or for an `i32` or `u32` input also its own.
        dtype: DType,
    },
    /// The `i32` indices that sort the last axis of one input of any dtype.
    ///
    /// NaN is the greatest value and -0 equals +0. Of equal values the lower index is first, in both directions.
    ArgSort {
        /// Whether the greatest value is first.
        descending: bool,
    },
    /// Composite: the first `k` indices of a descending [`ArgSort`](Self::ArgSort), `[.., k]`.
    TopK {
        /// At least 1, and at most the length of the last axis.
        k: usize,
    },
    /// The `i32` coordinates `[capacity, rank]` of a Bool input's first true elements in row-major order, then -1.
    Nonzero {
        /// The rows of the output.
        capacity: usize,
    },
    /// From a source of any dtype and `i32` indices: the source's element with its index on `axis` replaced.
    ///
    /// The two shapes are equal but on `axis`, and the output has that of the indices. An index that is negative or
    /// too large gives zero.
    Gather {
        /// The axis that the indices count along.
        axis: usize,
    },
    /// From a target, `i32` indices and values of the target's dtype: the target, with each value written where its
    /// own index on `axis` is replaced.
    ///
    /// The indices and the values share a shape, which is the target's but on `axis`. An index that is negative or too
    /// large is skipped.
    Scatter {
        /// The axis that the indices count along.
        axis: usize,
        /// How a value is written. `Set` takes any dtype, and the others take numbers.
        op: ScatterOp,
    },
    /// Two or more inputs of any one dtype, end to end along `axis`.
    Concat {
        /// The one axis on which the shapes may differ.
        axis: usize,
    },
    /// The products `[.., M, N]` of numeric inputs `[.., M, K]` and `[.., K, N]` with equal leading axes.
    MatMul,
    /// From numeric values of any shape and ascending lower edges `[bins]`: the `i32` count in each bin, `[bins]`.
    ///
    /// A value belongs to the last edge that is not above it. No value is NaN or below the first edge.
    Histogram,
    /// Resamples the last two axes of one input, with half-pixel centres. Bilinear inputs are floats.
    ///
    /// Along an axis resized from `from` to `to`, the output index `i` lies at `((2i + 1) * from - to) / 2to` in the
    /// input, clamped to it. The nearest index is `(2i + 1) * from / 2to`, rounded down in exact arithmetic.
    Resize {
        /// The output's height and width.
        size: [usize; 2],
        /// How samples are made.
        interpolation: Interpolation,
    },
    /// For a Bool input `[N, D, H, W]`, the `f32` Euclidean distance to the nearest false element of the same image,
    /// within 1e-6 relative, or +inf where there is none.
    Distance {
        /// The step along z, y and x, each within 1e-12..=1e12.
        spacing: [f64; 3],
    },
    /// From `i32` labels `[N, D, H, W]` and values of that shape and any dtype: a fold per label, `[N, capacity]`.
    ///
    /// Column `i` is label `i + 1`. Labels 0 and above the capacity are left out, and an absent label gives zero.
    ReduceLabels {
        /// `Sum`, `Mean`, `Min` or `Max`.
        op: ReduceOp,
        /// The columns of the output.
        capacity: usize,
    },
    /// For `i32` labels `[N, H, W]`, the least rectangle around each label's pixel centres: `f32` `[N, capacity, 5]`.
    ///
    /// Rows are as in [`ReduceLabels`](Self::ReduceLabels), and hold `cx, cy, w, h, angle` with the angle in
    /// `(-π/4, π/4]`. Of rectangles with exactly equal areas, the one whose angle is nearest 0 is taken, and then the
    /// one with the positive angle. A label's pixels are 8-connected.
    MinAreaRects {
        /// The rows of the output for each image.
        capacity: usize,
    },
    /// The IoU `[N, M]` of each pair of `f32` or `f64` boxes `[N, columns]` and `[M, columns]`, as NMS computes it.
    ///
    /// It is 0 for a box without area or with a non-finite coordinate, and where the quotient would be NaN.
    BoxIou(BoxFormat),
    /// Composite, for [`compute_many`](super::Backend::compute_many): the statistics of a batch in one flat table.
    ///
    /// The inputs are `i32` labels `[N, D, H, W]` and rising `i32` starts `[N]`. Label `i + 1` of image `n` has the row
    /// `starts[n] + i`, and each row has a label. The outputs are the [columns](super::StatsColumns) that are asked
    /// for, `[rows, ..]`. Their z counts through the images, as through one volume `[N * D, H, W]`.
    MeasureStack {
        /// The components of all images together.
        rows: usize,
        /// Whether the bounds follow the areas.
        bounds: bool,
        /// Whether the coordinate sums come last.
        sums: bool,
    },
    /// Composite: gives each label its entry in a flat table.
    ///
    /// The inputs are `i32` labels `[N, M]`, `i32` starts `[N]` and a Bool or `i32` table. The output, `[N, M]`, is
    /// `table[0]` for label 0, and `table[starts[n] + label]`, which exists, for the others.
    LookUp,
    /// For [`compute_many`](super::Backend::compute_many): an operation on label images.
    Region(RegionOp),
    /// For [`compute_many`](super::Backend::compute_many): an operation on seeds, and what grows from them.
    Segment(SegmentOp),
    /// For [`compute_many`](super::Backend::compute_many): an operation on scored boxes.
    Boxes(BoxOp),
    /// For [`compute_many`](super::Backend::compute_many): an operation on a model's masks.
    Mask(MaskOp),
    /// For [`compute_many`](super::Backend::compute_many): an operation on pictures.
    Frame(FrameOp),
}

impl Op {
    /// Whether this is one of the operations from which core composes all others. The list is closed.
    pub fn is_primitive(&self) -> bool {
        use Op::*;
        matches!(self, Copy | Cast(_) | Unary(_) | Binary(_) | Compare(_) | Where | Reduce { .. } | MatMul)
            || matches!(self, ArgSort { .. } | Gather { .. } | Scatter { .. } | Concat { .. } | CumSum { .. })
    }

    /// The operation without its sizes, so that a message about it comes once and not once per shape.
    pub(crate) fn name(&self) -> String {
        let variant = |op: &dyn std::fmt::Debug| format!("{op:?}").split(' ').take(1).collect();
        match self {
            Self::Region(op) => variant(op),
            Self::Segment(op) => variant(op),
            Self::Boxes(op) => variant(op),
            Self::Mask(op) => variant(op),
            Self::Frame(op) => variant(op),
            Self::Reduce { op, .. } => format!("Reduce({op:?})"),
            Self::Scatter { op, .. } => format!("Scatter({op:?})"),
            _ => variant(self),
        }
    }
}

/// A function of one element. The output has the input's dtype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnaryOp {
    /// `-x` of numbers. Integers wrap.
    Neg,
    /// `|x|` of numbers. Integers wrap.
    Abs,
    /// `√x` of floats.
    Sqrt,
    /// `e^x` of floats.
    Exp,
    /// The natural logarithm of floats.
    Log,
    /// `1 / (1 + e^-x)` of floats.
    Sigmoid,
    /// The nearest whole number to floats, with ties to the even one.
    Round,
    /// `!x` of Bool.
    Not,
    /// The greatest whole number that is not above `x`, of floats.
    Floor,
    /// The least whole number that is not below `x`, of floats.
    Ceil,
    /// The sine of floats, in radians.
    Sin,
    /// The cosine of floats, in radians.
    Cos,
}

/// A function of two elements. The output has the inputs' dtype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BinaryOp {
    /// `a + b` of numbers. Integers wrap.
    Add,
    /// `a - b` of numbers. Integers wrap.
    Sub,
    /// `a * b` of numbers. Integers wrap.
    Mul,
    /// `a / b` of numbers. Integers truncate toward zero and wrap, and give 0 for a division by zero.
    Div,
    /// `a - b` of any dtype. Integers saturate, and Bool gives `a & !b`.
    SaturatingSub,
    /// The lesser of two numbers. NaN wins.
    Minimum,
    /// The greater of two numbers. NaN wins.
    Maximum,
    /// `a & b` of Bool.
    And,
    /// `a | b` of Bool.
    Or,
    /// `a ^ b` of Bool.
    Xor,
    /// `a` to the power of `b`, of floats, with the special cases of C's `pow`.
    Pow,
    /// `a % b` of numbers, which has the sign of `a` and is exact. Integers give 0 for a division by zero.
    Rem,
    /// The angle of the point `(b, a)`, of floats, with the special cases of C's `atan2(a, b)`.
    Atan2,
}

/// A comparison of two elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CompareOp {
    /// `a == b`.
    Equal,
    /// `a != b`.
    NotEqual,
    /// `a < b`.
    Less,
    /// `a <= b`.
    LessEqual,
    /// `a > b`.
    Greater,
    /// `a >= b`.
    GreaterEqual,
}

/// A fold of many elements of any dtype into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReduceOp {
    /// The sum. Integers and Bool are summed exactly into 64 bits, where they wrap; floats in any order.
    Sum,
    /// The sum divided by the count. An integer sum does not wrap here.
    Mean,
    /// The least element; NaN wins. For Bool this is "all".
    Min,
    /// The greatest element; NaN wins. For Bool this is "any".
    Max,
    /// The row-major index of the first greatest element; NaN wins.
    ArgMax,
    /// The row-major index of the first least element; NaN wins.
    ArgMin,
}

impl ReduceOp {
    /// The dtype of this fold over elements of `input`.
    pub fn output_dtype(self, input: DType) -> DType {
        match self {
            Self::Sum if input.is_int() && !input.is_signed() => DType::U64,
            Self::Sum if !input.is_float() => DType::I64,
            Self::Sum | Self::Mean => input.working_float(),
            Self::Min | Self::Max => input,
            Self::ArgMax | Self::ArgMin => DType::I32,
        }
    }

    /// Whether the result is a position, and so depends on the order in which the elements are visited.
    pub(crate) fn is_position(self) -> bool {
        matches!(self, Self::ArgMax | Self::ArgMin)
    }
}

/// How [`Tensor::scatter`](crate::Tensor::scatter) writes a value. Except with `Set`, the target's own value takes part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum ScatterOp {
    /// The value takes the element's place, bit for bit. Where indices repeat, the last in row-major order stays.
    Set,
    /// The sum of numbers. Integers wrap, and floats may be added in any order.
    Add,
    /// The least value; NaN wins.
    Min,
    /// The greatest value; NaN wins.
    Max,
}

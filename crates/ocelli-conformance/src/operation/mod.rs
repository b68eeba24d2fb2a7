//! Ocelli's public operations, as data.

mod apply;

use ocelli_core::{
    BoxFormat, Connectivity, DType, Interpolation, MorphOptions, NmsOptions, Quantization, Result, SortOrder,
    StatsOptions,
};
use serde::{Deserialize, Serialize};

/// A group of related operations, which one test runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Transfers, making tensors, views and copies.
    Storage,
    /// Elementwise arithmetic, real and complex.
    Arithmetic,
    /// Comparisons, the logic of masks, and `if_else`.
    Logic,
    /// Casts and quantization.
    Casts,
    /// Folds and the matrix product.
    Reductions,
    /// Sorting, picking and joining.
    Indexing,
    /// Connected components and their statistics.
    Labelling,
    /// Filters, folds and rectangles of components, and filling holes.
    Regions,
    /// Distances, resizing and Otsu's threshold.
    Images,
    /// Erosion, dilation, and what is built from them.
    Morphology,
    /// Non-maximum suppression, IoU and box formats.
    Boxes,
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] = {
        use Family::*;
        &[Storage, Arithmetic, Logic, Casts, Reductions, Indexing, Labelling, Regions, Images, Morphology, Boxes]
    };
}

/// Defines [`Operation`] and the family of each variant.
macro_rules! operations {
    ($($family:ident: $($variant:ident $(($($field:ty),+))?),+;)+) => {
        /// A public method with its options, in the order of its parameters. Tensors and operands are a case's inputs.
        ///
        /// The operations on components label their first input. Those that make a tensor take the dtype, and any
        /// values, from theirs.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(crate) enum Operation {
            $($($variant $(($($field),+))?,)+)+
        }

        impl Operation {
            pub(crate) fn family(&self) -> Family {
                match self {
                    $($(Self::$variant { .. })|+ => Family::$family,)+
                }
            }
        }
    };
}

type Axis = usize;
type Shape = Vec<usize>;

operations! {
    Storage: ToData, ToDevice, Contiguous, Full(Shape), Zeros(Shape), Ones(Shape), Arange, Reshape(Shape),
        Permute(Vec<Axis>), Slice(Axis, [usize; 2], usize), Flip(Axis), BroadcastTo(Shape), Unsqueeze(Axis),
        Squeeze(Axis);
    Arithmetic: Add, Sub, Mul, Div, Minimum, Maximum, Neg, Abs, Sqr, Affine, Clamp, Sqrt, Exp, Log, Sigmoid, Round,
        ComplexAdd, ComplexSub, ComplexMul, ComplexDiv, ComplexConj;
    Logic: Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, And, Or, Xor, Not, IfElse;
    Casts: Cast(DType), Quantize(Scales), Dequantize(Scales);
    Reductions: Sum(Option<Axis>), Mean(Option<Axis>), Min(Option<Axis>), Max(Option<Axis>), Argmax(Option<Axis>),
        Any(Option<Axis>), All(Option<Axis>), Matmul;
    Indexing: Argsort(Axis, SortOrder), Sort(Axis, SortOrder), TopK(Axis, usize), Select(Axis), Gather(Axis),
        GatherPadded(Axis), Concat(Axis), Stack(Axis), Nonzero, NonzeroPadded(usize);
    Labelling: ConnectedComponents(Connectivity), ConnectedComponentsWithStats(Connectivity, StatsOptions),
        Stats(Connectivity, StatsOptions), ReadStats(Connectivity, StatsOptions);
    Regions: DropSmall(Connectivity, usize), KeepLargest(Connectivity, usize), ClearBorder(Connectivity),
        Retain(Connectivity), SumPerLabel(Connectivity), MeanPerLabel(Connectivity), MinPerLabel(Connectivity),
        MaxPerLabel(Connectivity), MinAreaRects(Connectivity), FillHoles(Connectivity);
    Images: DistanceTransform(Vec<f64>), Resize([usize; 2], Interpolation), OtsuThreshold;
    Morphology: Erode(Morph), Dilate(Morph), Open(Morph), Close(Morph), Gradient(Morph), Tophat(Morph), Blackhat(Morph);
    Boxes: Nms(Suppression), NmsByClass(Suppression), NmsPadded(Suppression), NmsByClassPadded(Suppression),
        BoxIou(BoxFormat), ConvertBoxes(BoxFormat, BoxFormat);
}

/// The arguments of a [`Quantization`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scales {
    pub(crate) dtype: DType,
    pub(crate) axis: Option<usize>,
    pub(crate) scales: Vec<f32>,
    pub(crate) zero_points: Vec<i32>,
}

impl Scales {
    pub(crate) fn per_tensor(dtype: DType, scale: f32, zero_point: i32) -> Self {
        Self { dtype, axis: None, scales: vec![scale], zero_points: vec![zero_point] }
    }

    /// Three channels on `axis`, whose scales are powers of two.
    pub(crate) fn per_channel(dtype: DType, axis: usize) -> Self {
        Self { dtype, axis: Some(axis), scales: vec![0.5, 0.125, 2.0], zero_points: vec![0, 100, 7] }
    }

    fn quantization(&self) -> Result<Quantization> {
        match (self.axis, &self.scales[..], &self.zero_points[..]) {
            (None, &[scale], &[zero_point]) => Quantization::per_tensor(self.dtype, scale, zero_point),
            (axis, scales, zero_points) => {
                Quantization::per_channel(self.dtype, axis.unwrap_or(0), scales, zero_points)
            }
        }
    }
}

/// The arguments of a morphological operation. With `scales`, the image is quantized.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Morph {
    pub(crate) element: Element,
    #[serde(default)]
    pub(crate) options: MorphOptions,
    pub(crate) scales: Option<Scales>,
}

/// A structuring element by its name, or as the Bool tensor that is the case's second input.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Element {
    Rect([usize; 2]),
    Cross([usize; 2]),
    Ellipse([usize; 2]),
    Disk(usize),
    Diamond(usize),
    Cuboid([usize; 3]),
    Ball(usize),
    Input,
}

/// The arguments of NMS. With `scales`, the boxes and the scores are quantized.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Suppression {
    pub(crate) options: NmsOptions,
    pub(crate) scales: Option<[Scales; 2]>,
}

impl Operation {
    /// The variant's name in snake case, with a note on the form that it takes. `first` is the first input's shape.
    pub(crate) fn name(&self, first: &[usize]) -> String {
        let mut name = String::new();
        for letter in format!("{self:?}").chars().take_while(char::is_ascii_alphabetic) {
            if letter.is_ascii_uppercase() && !name.is_empty() {
                name.push('_');
            }
            name.push(letter.to_ascii_lowercase());
        }
        self.note(first).map_or(name.clone(), |note| format!("{name} ({note})"))
    }

    fn note(&self, first: &[usize]) -> Option<&'static str> {
        use Operation::*;
        match self {
            ConnectedComponents(connectivity) | ConnectedComponentsWithStats(connectivity, _) => {
                (connectivity.spatial_rank() == 3).then_some("3-D")
            }
            DistanceTransform(spacing) => (spacing.len() == 3).then_some("3-D"),
            Resize(_, Interpolation::Bilinear) => Some("bilinear"),
            Erode(morph) | Dilate(morph) | Open(morph) | Close(morph) | Gradient(morph) | Tophat(morph)
            | Blackhat(morph) => morph.scales.as_ref().map(|_| "quantized"),
            Nms(call) | NmsByClass(call) | NmsPadded(call) | NmsByClassPadded(call) if call.scales.is_some() => {
                Some("quantized")
            }
            Nms(_) | NmsByClass(_) | NmsPadded(_) | NmsByClassPadded(_) | BoxIou(_) => {
                (first.last() == Some(&BoxFormat::Rotated.columns())).then_some("rotated")
            }
            _ => None,
        }
    }

    /// The input whose dtype the case is reported under.
    pub(crate) fn subject(&self) -> usize {
        use Operation::*;
        usize::from(matches!(self, IfElse | SumPerLabel(_) | MeanPerLabel(_) | MinPerLabel(_) | MaxPerLabel(_)))
    }
}

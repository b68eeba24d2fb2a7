//! Calls the public method that an [`Operation`] stands for.

use ocelli_core::backend::match_dtype;
use ocelli_core::{
    ANY_RANK, AnyTensor, Bool, ComplexTensor, Components, ConnectedComponents, Connectivity, DType, Dyn, Error,
    ErrorKind, Float, Int, Morphology, Nms, NmsOptions, Quantized, Real, Reference, Result, Scalar, Selection, Stats,
    StatsOptions, StructuringElement, Tensor, TensorKind, ToStructuringElement, Value,
};

use super::{Element, Morph, Operation, Scales, Suppression};
use crate::host;

type Outputs = Vec<(&'static str, AnyTensor<Dyn>)>;
type Of<K> = Tensor<Dyn, ANY_RANK, K>;

struct Inputs<'a>(&'a [Value<Dyn>]);

impl Inputs<'_> {
    fn value(&self, index: usize) -> Result<&Value<Dyn>> {
        self.0.get(index).ok_or_else(|| Error::new(ErrorKind::InvalidArgument, format!("input {index} is missing")))
    }

    fn tensor(&self, index: usize) -> Result<&AnyTensor<Dyn>> {
        self.value(index)?.as_tensor()
    }

    fn of<K: TensorKind>(&self, index: usize) -> Result<Of<K>> {
        self.tensor(index)?.typed()
    }

    fn all(&self) -> Result<Vec<&AnyTensor<Dyn>>> {
        self.0.iter().map(Value::as_tensor).collect()
    }

    fn number(&self, index: usize) -> Result<Scalar> {
        match *self.value(index)? {
            Value::Int(value) => Ok(Scalar::Int(value)),
            Value::Bool(value) => Ok(value.into()),
            ref other => other.as_float().map(Scalar::from),
        }
    }

    fn complex(&self, index: usize) -> Result<ComplexTensor<Dyn, ANY_RANK>> {
        ComplexTensor::from_pairs(&self.of::<Float>(index)?)
    }

    fn quantized(&self, index: usize, scales: &Scales) -> Result<Quantized<Dyn, ANY_RANK>> {
        Quantized::new(self.of(index)?, scales.quantization()?)
    }

    fn components(&self, connectivity: Connectivity) -> Result<Components<Dyn, ANY_RANK>> {
        match self.of::<Bool>(0) {
            Ok(mask) => mask.connected_components(connectivity),
            Err(_) => self.of::<Int>(0)?.connected_components(connectivity),
        }
    }

    fn components_with_stats(
        &self,
        connectivity: Connectivity,
        options: StatsOptions,
    ) -> Result<(Components<Dyn, ANY_RANK>, Stats<Dyn>)> {
        match self.of::<Bool>(0) {
            Ok(mask) => mask.connected_components_with_stats(connectivity, options),
            Err(_) => self.of::<Int>(0)?.connected_components_with_stats(connectivity, options),
        }
    }
}

/// Evaluates `$body` with each `$name` bound to an input, be that a tensor or a number.
macro_rules! with_operands {
    ($inputs:ident, [] => $body:expr) => { $body };
    ($inputs:ident, [$name:ident = $index:literal $(, $names:ident = $indices:literal)*] => $body:expr) => {
        if let Value::Tensor(tensor) = $inputs.value($index)? {
            let $name = tensor.typed::<ANY_RANK, _>()?;
            with_operands!($inputs, [$($names = $indices),*] => $body)
        } else {
            let $name = $inputs.number($index)?;
            with_operands!($inputs, [$($names = $indices),*] => $body)
        }
    };
}

fn named<const D: usize, K: TensorKind>(
    name: &'static str,
    tensor: &Tensor<Dyn, D, K>,
) -> (&'static str, AnyTensor<Dyn>) {
    (name, tensor.clone().into_any())
}

fn one<const D: usize, K: TensorKind>(result: Result<Tensor<Dyn, D, K>>) -> Result<Outputs> {
    Ok(vec![named("result", &result?)])
}

impl Operation {
    pub(crate) fn apply(&self, inputs: &[Value<Dyn>]) -> Result<Outputs> {
        use Operation::*;
        let inputs = &Inputs(inputs);
        let x = inputs.tensor(0)?;
        let (float, mask) = (|| inputs.of::<Float>(0), || inputs.of::<Bool>(0));
        let pairs = |result: Result<ComplexTensor<Dyn, ANY_RANK>>| one(result.map(|complex| complex.pairs().clone()));
        macro_rules! binary {
            ($receiver:expr, $method:ident) => {{
                let receiver = $receiver;
                with_operands!(inputs, [other = 1] => one(receiver.$method(other)))
            }};
        }
        macro_rules! fold {
            ($receiver:expr, $axis:expr, $whole:ident, $along:ident) => {
                match $axis {
                    None => one($receiver.$whole()),
                    Some(axis) => one($receiver.$along(axis)),
                }
            };
        }
        macro_rules! morph {
            ($morph:expr, $method:ident, $from_quantized:expr) => {{
                let (element, options) = ($morph.element(inputs)?, $morph.options);
                match &$morph.scales {
                    None => one(x.$method(element, options)),
                    Some(scales) => one(inputs.quantized(0, scales)?.$method(element, options).map($from_quantized)),
                }
            }};
        }
        let stored = |quantized: Quantized<Dyn, ANY_RANK>| quantized.values().clone();

        match *self {
            ToData => one(Ok(x.clone())),
            ToDevice => one(x.to_device(&Reference::device())?.to_device(&x.device())),
            Contiguous => one(x.contiguous()),
            Full(ref shape) => one(AnyTensor::full(&shape[..], inputs.number(1)?, x.dtype(), &x.device())),
            Zeros(ref shape) => one(AnyTensor::zeros(&shape[..], x.dtype(), &x.device())),
            Ones(ref shape) => one(AnyTensor::ones(&shape[..], x.dtype(), &x.device())),
            Arange => match_dtype!(x.dtype(),
                T in numbers => {
                    let [start, end, step] = [inputs.number(1)?, inputs.number(2)?, inputs.number(3)?];
                    one(Tensor::arange(start.fit::<T>()?, end.fit()?, step.fit()?, &x.device()))
                },
                _ => Err(Error::new(ErrorKind::DType, "a range takes numbers")),
            ),
            Reshape(ref shape) => one(x.reshape(&shape[..])),
            Permute(ref axes) => one(x.permute(&axes[..])),
            Slice(axis, [start, end], step) => one(x.slice_step(axis, start..end, step)),
            Flip(axis) => one(x.flip(axis)),
            BroadcastTo(ref shape) => one(x.broadcast_to(&shape[..])),
            Unsqueeze(axis) => one(x.unsqueeze::<ANY_RANK>(axis)),
            Squeeze(axis) => one(x.squeeze::<ANY_RANK>(axis)),

            Add => binary!(x, add),
            Sub => binary!(x, sub),
            Mul => binary!(x, mul),
            Div => binary!(x, div),
            Minimum => binary!(x, minimum),
            Maximum => binary!(x, maximum),
            Neg => one(x.neg()),
            Abs => one(x.abs()),
            Sqr => one(x.sqr()),
            Affine => with_operands!(inputs, [mul = 1, add = 2] => one(x.affine(mul, add))),
            Clamp => with_operands!(inputs, [low = 1, high = 2] => one(x.clamp(low, high))),
            Sqrt => one(float()?.sqrt()),
            Exp => one(float()?.exp()),
            Log => one(float()?.log()),
            Sigmoid => one(float()?.sigmoid()),
            Round => one(float()?.round()),
            ComplexAdd => pairs(inputs.complex(0)?.add(&inputs.complex(1)?)),
            ComplexSub => pairs(inputs.complex(0)?.sub(&inputs.complex(1)?)),
            ComplexMul => pairs(inputs.complex(0)?.mul(&inputs.complex(1)?)),
            ComplexDiv => pairs(inputs.complex(0)?.div(&inputs.complex(1)?)),
            ComplexConj => pairs(inputs.complex(0)?.conj()),

            Equal => binary!(x, equal),
            NotEqual => binary!(x, not_equal),
            Less => binary!(x, less),
            LessEqual => binary!(x, less_equal),
            Greater => binary!(x, greater),
            GreaterEqual => binary!(x, greater_equal),
            And => binary!(mask()?, and),
            Or => binary!(mask()?, or),
            Xor => binary!(mask()?, xor),
            Not => one(mask()?.not()),
            IfElse => with_operands!(inputs, [other = 2] => one(mask()?.if_else(inputs.tensor(1)?, other))),

            Cast(dtype) => one(x.cast_to::<ocelli_core::AnyKind>(dtype)),
            Quantize(ref scales) => one(float()?.quantize(&scales.quantization()?).map(stored)),
            Dequantize(ref scales) => one(inputs.quantized(0, scales)?.dequantize()),

            Sum(axis) => fold!(x, axis, sum, sum_axis),
            Mean(axis) => fold!(x, axis, mean, mean_axis),
            Min(axis) => fold!(x, axis, min, min_axis),
            Max(axis) => fold!(x, axis, max, max_axis),
            Argmax(axis) => fold!(x, axis, argmax, argmax_axis),
            Any(axis) => fold!(mask()?, axis, any, any_axis),
            All(axis) => fold!(mask()?, axis, all, all_axis),
            Matmul => one(x.matmul(inputs.tensor(1)?)),

            Argsort(axis, order) => one(x.argsort(axis, order)),
            Sort(axis, order) => one(x.sort(axis, order)),
            TopK(axis, k) => x.top_k(axis, k).map(|top| vec![named("values", &top.0), named("indices", &top.1)]),
            Select(axis) => one(x.select(axis, &inputs.tensor(1)?.typed()?)),
            Gather(axis) => one(x.gather(axis, &inputs.of(1)?)),
            GatherPadded(axis) => one(x.gather_padded(axis, &inputs.of(1)?)),
            Concat(axis) => one(Tensor::concat(inputs.all()?, axis)),
            Stack(axis) => one(AnyTensor::stack::<ANY_RANK>(inputs.all()?, axis)),
            Nonzero => one(mask()?.nonzero()),
            NonzeroPadded(capacity) => {
                let (rows, count) = mask()?.nonzero_padded(capacity)?;
                Ok(vec![named("rows", &rows), named("count", &count)])
            }

            ConnectedComponents(connectivity) => inputs.components(connectivity).map(labels),
            ConnectedComponentsWithStats(connectivity, options) => {
                let (components, stats) = inputs.components_with_stats(connectivity, options)?;
                Ok([labels(components), columns(&stats)].concat())
            }
            Stats(connectivity, options) => Ok(columns(&inputs.components(connectivity)?.stats(options)?)),
            ReadStats(connectivity, options) => rows(&inputs.components_with_stats(connectivity, options)?.1),
            DropSmall(connectivity, area) => inputs.components(connectivity)?.drop_small(area).map(labels),
            KeepLargest(connectivity, count) => inputs.components(connectivity)?.keep_largest(count).map(labels),
            ClearBorder(connectivity) => inputs.components(connectivity)?.clear_border().map(labels),
            Retain(connectivity) => {
                // The second input marks elements, and a component that holds a mark stays.
                let components = inputs.components(connectivity)?;
                components.retain(&components.max(&inputs.of::<Bool>(1)?)?).map(labels)
            }
            SumPerLabel(connectivity) => one(inputs.components(connectivity)?.sum(inputs.tensor(1)?)),
            MeanPerLabel(connectivity) => one(inputs.components(connectivity)?.mean(inputs.tensor(1)?)),
            MinPerLabel(connectivity) => one(inputs.components(connectivity)?.min(inputs.tensor(1)?)),
            MaxPerLabel(connectivity) => one(inputs.components(connectivity)?.max(inputs.tensor(1)?)),
            MinAreaRects(connectivity) => one(inputs.components(connectivity)?.min_area_rects()),
            FillHoles(connectivity) => one(mask()?.fill_holes(connectivity)),

            DistanceTransform(ref spacing) => one(mask()?.distance_transform(spacing)),
            Resize(size, interpolation) => one(x.resize(size, interpolation)),
            OtsuThreshold => {
                let dtype = if matches!(x.dtype(), DType::F16 | DType::BF16) { DType::F32 } else { x.dtype() };
                one(Ok(host::tensor(dtype, &[], [x.otsu_threshold()?]).erase()))
            }

            Erode(ref morph) => morph!(morph, erode, stored),
            Dilate(ref morph) => morph!(morph, dilate, stored),
            Open(ref morph) => morph!(morph, open, stored),
            Close(ref morph) => morph!(morph, close, stored),
            Gradient(ref morph) => morph!(morph, gradient, std::convert::identity),
            Tophat(ref morph) => morph!(morph, tophat, std::convert::identity),
            Blackhat(ref morph) => morph!(morph, blackhat, std::convert::identity),

            Nms(ref call) => call.apply(inputs, None, false),
            NmsByClass(ref call) => call.apply(inputs, Some(inputs.of(2)?), false),
            NmsPadded(ref call) => call.apply(inputs, None, true),
            NmsByClassPadded(ref call) => call.apply(inputs, Some(inputs.of(2)?), true),
            BoxIou(format) => one(x.typed::<2, Float>()?.box_iou(&inputs.tensor(1)?.typed()?, format)),
            ConvertBoxes(from, to) => one(float()?.convert_boxes(from, to)),
        }
    }
}

fn labels(components: Components<Dyn, ANY_RANK>) -> Outputs {
    vec![named("labels", components.labels()), named("counts", components.counts())]
}

fn columns(stats: &Stats<Dyn>) -> Outputs {
    let bounds = stats.bounds().map(|bounds| named("bounds", bounds));
    let sums = stats.coordinate_sums().map(|sums| named("sums", sums));
    [named("area", stats.area())].into_iter().chain(bounds).chain(sums).collect()
}

/// A row for each component: its image, label and area, and its centroid's x, y and z.
fn rows(stats: &Stats<Dyn>) -> Result<Outputs> {
    let rows = stats.to_vec()?;
    let cells = rows.iter().flat_map(|row| {
        let [x, y, z] = row.centroid.map_or([f64::NAN; 3], |centroid| [centroid.x, centroid.y, centroid.z]);
        [row.image as f64, row.label as f64, row.area as f64, x, y, z]
    });
    one(Ok(host::tensor(DType::F64, &[rows.len(), 6], cells).erase()))
}

impl Morph {
    fn element(&self, inputs: &Inputs<'_>) -> Result<StructuringElement> {
        Ok(match self.element {
            Element::Rect(size) => StructuringElement::rect(size),
            Element::Cross(size) => StructuringElement::cross(size),
            Element::Ellipse(size) => StructuringElement::ellipse(size),
            Element::Disk(radius) => StructuringElement::disk(radius),
            Element::Diamond(radius) => StructuringElement::diamond(radius),
            Element::Cuboid(size) => StructuringElement::cuboid(size),
            Element::Ball(radius) => StructuringElement::ball(radius),
            Element::Input => inputs.of::<Bool>(1)?.to_structuring_element()?,
        })
    }
}

impl Suppression {
    fn apply(&self, inputs: &Inputs<'_>, classes: Option<Of<Int>>, padded: bool) -> Result<Outputs> {
        match &self.scales {
            None => suppress(&inputs.of::<Float>(0)?, &inputs.of::<Float>(1)?, classes, self.options, padded),
            Some([boxes, scores]) => {
                suppress(&inputs.quantized(0, boxes)?, &inputs.quantized(1, scores)?, classes, self.options, padded)
            }
        }
    }
}

fn suppress(
    boxes: &impl Nms<Dyn>,
    scores: &impl Real<Dyn>,
    classes: Option<Of<Int>>,
    options: NmsOptions,
    padded: bool,
) -> Result<Outputs> {
    let parts = |kept: Selection<Dyn>| vec![named("indices", kept.indices()), named("counts", kept.counts())];
    match (classes, padded) {
        (None, false) => one(boxes.nms(scores, options)),
        (Some(classes), false) => one(boxes.nms_by_class(scores, &classes, options)),
        (None, true) => boxes.nms_padded(scores, options).map(parts),
        (Some(classes), true) => boxes.nms_by_class_padded(scores, &classes, options).map(parts),
    }
}

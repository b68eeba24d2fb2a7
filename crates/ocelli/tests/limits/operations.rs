//! One call of each kernel and each way of reading, on inputs of any shape.

use ocelli::Connectivity::{Eight, Four, Six};
use ocelli::prelude::*;
use ocelli::{AnyTensor, Quantization, TensorKind, f16};

pub struct Inputs {
    /// `[N, H, W]`, as are the next two.
    floats: Tensor<Cpu, 3>,
    bytes: Tensor<Cpu, 3, Int>,
    mask: Tensor<Cpu, 3, Bool>,
    /// `[N, boxes, 5]`: a rotated box, whose angle serves as its score.
    boxes: Tensor<Cpu, 3>,
}

impl Inputs {
    pub fn new(shape @ [images, height, width]: [usize; 3], seed: u64) -> Result<Self> {
        let (mut rng, len) = (fastrand::Rng::with_seed(seed), images * height * width);
        let floats = Tensor::from_vec((0..len).map(|_| 255.0 * rng.f32()).collect(), shape, &ocelli::cpu()?)?;
        let count = (height * width).div_ceil(6);
        let scales = [1e4, 1e4, 20.0, 20.0, 1.0].repeat(images * count);
        let rows = scales.into_iter().map(|scale| scale * rng.f32()).collect();
        let boxes = Tensor::from_vec(rows, [images, count, 5], &floats.device())?;
        Ok(Self { bytes: floats.cast::<u8>()?, mask: floats.greater(140)?, floats, boxes })
    }

    fn components(&self) -> Result<Components<Cpu, 3>> {
        self.mask.connected_components(Four)
    }

    fn flat(&self) -> Result<Tensor<Cpu, 1>> {
        self.floats.reshape([self.floats.len()])
    }

    fn scores(&self) -> Result<Tensor<Cpu, 2>> {
        self.boxes.slice(2, 4..)?.squeeze(2)
    }

    fn upright(&self) -> Result<Tensor<Cpu, 3>> {
        self.boxes.slice(2, ..4)
    }

    fn all_boxes(&self) -> Result<Tensor<Cpu, 2>> {
        self.boxes.reshape([self.boxes.len() / 5, 5])
    }
}

pub type Operation = fn(&Inputs) -> Result<AnyTensor<Cpu>>;

fn any<const D: usize, K: TensorKind>(tensor: Tensor<Cpu, D, K>) -> Result<AnyTensor<Cpu>> {
    Ok(tensor.into_any())
}

/// Stands for a result on the host.
fn number(value: usize) -> Result<AnyTensor<Cpu>> {
    any(Tensor::from_vec(vec![value as u64], [1], &ocelli::cpu()?)?)
}

fn stack() -> MorphOptions {
    MorphOptions::default().channels(Channels::First)
}

fn suppression() -> NmsOptions {
    NmsOptions::iou(0.3).format(BoxFormat::Xywh)
}

pub const OPERATIONS: &[(&str, Operation)] = &[
    ("full", |x| any(Tensor::<Cpu, 1>::full([x.floats.len()], 2.0, DType::F64, &x.floats.device())?.contiguous()?)),
    ("arange", |x| any(Tensor::arange(0, x.floats.len() as i32, 1, &x.floats.device())?)),
    ("transpose", |x| any(x.floats.permute([0, 2, 1])?.contiguous()?)),
    ("to_vec", |x| number(x.floats.flip(2)?.to_vec::<f32>()?.len())),
    ("to_vec, widened", |x| number(x.bytes.to_vec::<usize>()?.len())),
    ("into_ndarray", |x| number(x.floats.clone().into_ndarray::<f32>()?.len())),
    ("add", |x| any(x.floats.add(&x.floats.flip(1)?)?)),
    ("half floats", |x| any(x.floats.cast::<f16>()?.sigmoid()?)),
    ("if_else", |x| any(x.mask.if_else(&x.floats, 0.0)?)),
    ("quantize", |x| any(x.floats.quantize(&Quantization::per_tensor(DType::U8, 2.0, 0)?)?.dequantize()?)),
    ("sum of columns", |x| any(x.bytes.sum_axis(1)?)),
    ("argmax of rows", |x| any(x.floats.argmax_axis(2)?)),
    ("matmul", |x| any(x.all_boxes()?.matmul(&x.all_boxes()?.slice(0, ..1)?.permute([1, 0])?)?)),
    ("sort", |x| any(x.floats.sort(2, SortOrder::Descending)?)),
    ("top_k", |x| any(x.flat()?.top_k(0, 1)?.1)),
    ("select", |x| any(x.flat()?.select(0, &x.bytes.reshape([x.bytes.len()])?.minimum(1)?)?)),
    ("concat", |x| any(Tensor::concat([&x.floats, &x.floats], 2)?)),
    ("nonzero", |x| any(x.mask.nonzero()?)),
    ("resize", |x| any(x.floats.resize([x.floats.shape()[1], x.floats.shape()[2] + 1], Interpolation::Bilinear)?)),
    ("otsu of floats", |x| any(x.floats.greater(x.floats.otsu_threshold()?)?)),
    ("otsu of wide integers", |x| number(x.floats.mul(1e6)?.cast::<i32>()?.otsu_threshold()?.cast::<u64>() as usize)),
    ("label a volume", |x| any(x.mask.connected_components(Six)?.labels().clone())),
    ("label by value", |x| any(x.bytes.connected_components(Eight)?.labels().clone())),
    ("label with stats", |x| {
        number(x.mask.connected_components_with_stats(Four, Default::default())?.1.to_vec()?.len())
    }),
    ("stats", |x| any(x.components()?.stats(StatsOptions::default())?.area().clone())),
    ("keep_largest", |x| any(x.components()?.keep_largest(3)?.labels().clone())),
    ("mean per label", |x| any(x.components()?.mean(&x.floats)?)),
    ("min_area_rects", |x| any(x.components()?.min_area_rects()?)),
    ("fill_holes", |x| any(x.mask.fill_holes(Four)?)),
    ("distance", |x| any(x.floats.greater(0.1)?.distance_transform([1.0, 2.0])?)),
    ("erode bytes", |x| any(x.bytes.erode(StructuringElement::rect([3, 3]), stack())?)),
    ("open a mask", |x| any(x.mask.open(StructuringElement::cross([3, 3]), stack().border(Border::Wrap))?)),
    ("gradient of floats", |x| any(x.floats.gradient(StructuringElement::disk(2), stack().border(Border::Reflect))?)),
    ("nms", |x| any(x.upright()?.nms_padded(&x.scores()?, suppression())?.indices().clone())),
    ("nms by class", |x| {
        let classes = x.scores()?.mul(1e4)?.cast::<i32>()?;
        number(x.upright()?.nms_by_class_padded(&x.scores()?, &classes, suppression())?.to_vec()?.len())
    }),
    ("rotated nms", |x| {
        any(x.boxes.nms_padded(&x.scores()?, suppression().format(BoxFormat::Rotated))?.counts().clone())
    }),
    ("box_iou", |x| any(x.all_boxes()?.slice(0, ..1)?.box_iou(&x.all_boxes()?, BoxFormat::Rotated)?)),
    ("convert_boxes", |x| any(x.upright()?.convert_boxes(BoxFormat::Xywh, BoxFormat::Cxcywh)?)),
];

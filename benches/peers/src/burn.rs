//! burn-vision on its CPU backend, Flex.
//!
//! Where they can, the calls go straight to the backend, as the tensor method for statistics prints a line each time. They consume
//! their inputs and would copy shared ones, so each call gets its own.

use anyhow::Result;
use burn_backend::{Element, IntDType, TensorData};
use burn_core::tensor::ops::PadMode;
use burn_core::tensor::{Device, Tensor};
use burn_flex::{Flex, FlexTensor};
use burn_vision::{
    BoolVisionOps, ConnectedStatsOptions, ConnectedStatsPrimitive, Connectivity, FloatVisionOps, IntVisionOps,
    MorphOptions, NmsOptions, Transform2D, filter2d, median,
};
use ocelli::{DType, Primitive, StructuringElement};
use ocelli_benches::boxes::Boxes;
use ocelli_benches::compare::{Answer, Contender, Entry, Step, Task};
use ocelli_benches::pictures::Images;

pub fn enter(task: &Task) -> Result<Entry<'_>> {
    let (contender, tensors) = match task {
        Task::Label { masks, connectivity, stats } => (label(masks, *connectivity, *stats), masks.shape[0]),
        Task::Erode { images, element } => {
            let contender = match images.pixels.dtype() {
                DType::Bool => erode::<bool>(images, element, Flex::bool_erode),
                DType::U8 => erode::<u8>(images, element, Flex::int_erode),
                _ => erode::<f32>(images, element, Flex::float_erode),
            };
            (contender, 2 * images.shape[0])
        }
        Task::Nms { boxes, iou } => (nms(boxes, *iou), 2 * boxes.by_class().len()),
        Task::Frame(_, Step::Resize(_) | Step::Grey) => return Ok(Entry::Absent),
        Task::Frame(picture, step) if picture.pixels.dtype() == DType::F32 => return Ok(frame(picture, *step)?.into()),
        _ => return Ok(Entry::Absent),
    };
    Ok(contender.less(conversions(tensors)).into())
}

/// A call unwraps each of its input tensors and wraps its result, in a time that does not depend on their size.
fn conversions(tensors: usize) -> Contender<'static> {
    Contender::new(
        move || Ok((0..tensors).map(|_| tensor(&[0u8], &[1, 1])).collect()),
        |tensor: FlexTensor| Ok(FlexTensor::from_data(tensor.into_data())),
        pixels,
    )
}

fn label(masks: &Images, connectivity: u32, stats: bool) -> Contender<'_> {
    let connectivity = if connectivity == 4 { Connectivity::Four } else { Connectivity::Eight };
    let prepare = || Ok(masks.each::<bool>()?.map(|mask| tensor(mask, &masks.shape[1..3])).collect());
    if !stats {
        let label = move |mask| Ok(Flex::connected_components(mask, connectivity, IntDType::I32));
        return Contender::new(prepare, label, pixels);
    }
    let options = ConnectedStatsOptions::all();
    Contender::new(
        prepare,
        move |mask| Ok(Flex::connected_components_with_stats(mask, connectivity, options, IntDType::I32)),
        |(labels, stats)| Ok(Answer { stats: rows(stats), ..pixels(labels)? }),
    )
}

fn erode<'a, T: Element + Primitive>(
    images: &'a Images,
    element: &'a StructuringElement,
    erode: fn(FlexTensor, FlexTensor, MorphOptions) -> FlexTensor,
) -> Contender<'a> {
    let prepare = || {
        let cells = element.to_vec()?;
        let inputs = |image| (tensor(image, &images.shape[1..]), tensor(&cells, element.shape()));
        Ok(images.each::<T>()?.map(inputs).collect())
    };
    Contender::new(prepare, move |(image, element)| Ok(erode(image, element, MorphOptions::default())), pixels)
}

/// Its filters and warps take planes of floats, and are made of tensor operations. The blur is one along each axis.
fn frame(picture: &Images, step: Step) -> Result<Contender<'_>> {
    fn on_flex<const D: usize>(values: &[f32], shape: [usize; D]) -> Tensor<D> {
        Tensor::from_data(TensorData::new(values.to_vec(), shape), &Device::flex())
    }
    let image = on_flex(picture.pixels.as_slice()?, [1, 1, picture.shape[1], picture.shape[2]]);
    let apply = move |image| {
        Ok(match step {
            Step::Blur(sigma) => {
                let bell = |at: usize| (-0.5 * (at as f32 / sigma as f32 - 4.0).powi(2)).exp();
                let bell: Vec<f32> = (0..=8 * sigma).map(bell).collect();
                let row = on_flex(&bell, [1, bell.len()]) / bell.iter().sum::<f32>();
                filter2d(filter2d(image, row.clone(), PadMode::Reflect), row.transpose(), PadMode::Reflect)
            }
            Step::Correlate(weights) => filter2d(image, on_flex(weights.as_flattened(), [5, 5]), PadMode::Reflect),
            Step::Median(side) => median(image, side),
            Step::Turn(angle) => Transform2D::rotation(angle as f32, 0.0, 0.0).transform(image),
            Step::Resize(_) | Step::Grey => unreachable!("these are not entered"),
        })
    };
    Ok(Contender::new(move || Ok(vec![image.clone()]), apply, |result| Ok(result.into_data().iter::<f32>().collect())))
}

fn nms(boxes: &Boxes, iou: f64) -> Contender<'_> {
    let options = NmsOptions { iou_threshold: iou as f32, ..NmsOptions::default() };
    let inputs = |class: Boxes| {
        let count = class.scores.len();
        (tensor(class.corners.as_flattened(), &[count, 4]), tensor(&class.scores, &[count]), class.scores)
    };
    Contender::new(
        move || Ok(boxes.by_class().into_iter().map(inputs).collect()),
        move |(corners, scores, names)| Ok((Flex::nms(corners, scores, options, IntDType::I32), names)),
        |(kept, scores): (_, Vec<f32>)| Ok(integers(kept).into_iter().map(|at| scores[at as usize]).collect()),
    )
}

fn tensor<T: Element>(values: &[T], shape: &[usize]) -> FlexTensor {
    FlexTensor::from_data(TensorData::new(values.to_vec(), shape.to_vec()))
}

fn integers(tensor: FlexTensor) -> Vec<i32> {
    tensor.into_data().iter().collect()
}

fn pixels(tensor: FlexTensor) -> Result<Answer> {
    Ok(tensor.into_data().iter::<f32>().collect())
}

/// The first row is the background's.
fn rows(stats: ConnectedStatsPrimitive<Flex>) -> Vec<[i32; 5]> {
    let columns = [stats.area, stats.left, stats.top, stats.right, stats.bottom].map(integers);
    (1..columns[0].len()).map(|row| columns.each_ref().map(|column| column[row])).collect()
}

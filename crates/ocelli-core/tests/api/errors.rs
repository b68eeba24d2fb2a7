//! Bad input is an error that names the operation and the cause.

use std::fmt::Debug;

use ocelli_core::ErrorKind::{DType as WrongDType, DeviceMismatch, InvalidArgument, Limit, Shape};
use ocelli_core::*;

#[track_caller]
fn refused<T: Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.expect_err("the call is refused");
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error} lacks one of {words:?}");
}

fn zeros<const D: usize, K: TensorKind>(shape: [usize; D], dtype: DType) -> Tensor<Reference, D, K> {
    Tensor::zeros(shape, dtype, &Reference::device()).unwrap()
}

fn floats<const D: usize>(shape: [usize; D]) -> Tensor<Reference, D> {
    zeros(shape, DType::F32)
}

fn mask<const D: usize>(shape: [usize; D]) -> Tensor<Reference, D, Bool> {
    zeros(shape, DType::Bool)
}

#[test]
fn mismatched_operands_are_both_named() -> Result<()> {
    let x = floats([2, 3]);
    refused(x.add(floats([4])), Shape, &["add:", "f32[2, 3]", "f32[4]"]);
    refused(&x * floats([1, 2, 3]), Shape, &["mul:", "f32[2, 3]", "f32[1, 2, 3]"]);
    refused(x.less(x.cast::<f64>()?), WrongDType, &["less:", "f32[2, 3]", "f64[2, 3]"]);
    refused(x.sub(x.to_device(&Device::new(Reference))?), DeviceMismatch, &["sub:", "another device"]);
    refused(x.matmul(&x), Shape, &["matmul:", "columns of f32[2, 3]", "rows of f32[2, 3]"]);
    refused(Tensor::concat([&x, &floats([2, 4])], 0), Shape, &["concat:", "f32[2, 3]", "f32[2, 4]"]);
    refused(Tensor::stack::<3>([&x, &floats([1, 3])], 0), Shape, &["stack:", "f32[2, 3]", "f32[1, 3]"]);
    refused(mask([2]).into_any().add(1), WrongDType, &["add:", "bool[2]"]);
    refused(zeros::<1, Int>([2], DType::U8).add(256), WrongDType, &["add:", "256 does not fit u8"]);
    Ok(())
}

#[test]
fn a_stray_axis_index_or_shape_is_named() -> Result<()> {
    let (x, device) = (floats([2, 3]), Reference::device());
    refused(x.sum_axis(2), Shape, &["sum_axis:", "no axis 2"]);
    refused(x.slice(1, 2..=3), Shape, &["slice:", "2..4", "[2, 3]"]);
    refused(x.slice_step(1, .., 0), InvalidArgument, &["step is 0"]);
    refused(x.permute([0, 0]), Shape, &["permute:", "[0, 0]"]);
    refused(x.reshape([7]), Shape, &["reshape:", "[2, 3]", "[7]"]);
    refused(x.unsqueeze::<2>(0), Shape, &["unsqueeze:", "rank 2"]);
    refused(x.top_k(1, 4), Shape, &["top_k:", "fewer than 4"]);
    refused(x.select(0, &Tensor::from_vec(vec![1i64 << 32], [1], &device)?), Shape, &["select:", "4294967296"]);
    refused(floats([0, 3]).max_axis(0), Shape, &["max_axis:", "f32[0, 3]"]);
    refused(Tensor::from_vec(vec![1u8; 5], [2, 3], &device), Shape, &["from_vec:", "[2, 3]", "5 elements"]);
    refused(AnyTensor::from_strided(vec![1u8; 5].into(), Layout::new(&[2], &[5], 0)?, &device), Shape, &["past 5"]);
    refused(Tensor::arange(0, 9, 0, &device), InvalidArgument, &["arange:", "no end"]);
    Ok(())
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let device = Reference::device();
    refused(AnyTensor::zeros(vec![usize::MAX, 0, 9], DType::U8, &device), Limit, &["elements"]);
    refused(AnyTensor::zeros(vec![1; 9], DType::U8, &device), Limit, &["more than 8 axes"]);
    refused(mask([1 << 16, 1 << 15]).connected_components(Connectivity::Four), Limit, &["i32"]);
    refused(
        mask([3, 3]).erode(StructuringElement::rect([1 << 15, 1 << 15]), MorphOptions::default()),
        Limit,
        &["cells"],
    );
    refused(mask([3, 3]).erode(StructuringElement::disk(usize::MAX), MorphOptions::default()), Limit, &["cells"]);
    refused(
        mask([3, 3]).erode(StructuringElement::disk(1), MorphOptions::default().iterations(1 << 30)),
        Limit,
        &["iterations"],
    );
}

#[test]
fn a_buffer_that_does_not_hold_its_tensor_is_refused() -> Result<()> {
    let (five, device) = (|| HostData::from(vec![1u8; 5]), Reference::device());
    refused(AnyTensor::from_buffer(five(), vec![2, 3], DType::U8, &device), Shape, &["from_buffer:", "5 elements"]);
    refused(AnyTensor::from_buffer(five(), vec![5], DType::I8, &device), WrongDType, &["u8", "i8"]);
    refused(AnyTensor::from_strided_buffer(five(), Layout::new(&[2], &[4], 1)?, DType::U8, &device), Shape, &["past"]);
    let erased = AnyTensor::from_buffer(five(), vec![2, 2], DType::U8, &device)?.erase();
    refused(
        AnyTensor::from_buffer(erased.view().buffer.clone(), vec![6], DType::U8, &device.erase()),
        Shape,
        &["past"],
    );
    Ok(())
}

#[test]
fn labelling_names_what_is_wrong() -> Result<()> {
    refused(
        mask([4]).connected_components(Connectivity::Eight),
        Shape,
        &["connected_components:", "[.., H, W]", "bool[4]"],
    );
    refused(mask([4, 4]).connected_components(Connectivity::Six), Shape, &["[.., D, H, W]", "bool[4, 4]"]);
    refused(Connectivity::try_from(5), InvalidArgument, &["not 5"]);
    let dots = Tensor::from_vec(vec![true, false, true], [1, 3], &Reference::device())?;
    let (components, stats) =
        dots.connected_components_with_stats(Connectivity::Four, StatsOptions::default().capacity(1))?;
    refused(stats.to_vec(), Limit, &["2 components", "capacity is 1"]);
    refused(components.mean(&floats([3, 1])), Shape, &["mean:", "i32[1, 3]", "f32[3, 1]"]);
    refused(components.retain(&mask([1, 1])), Shape, &["retain:", "[1, 2]"]);
    refused(components.retain(&mask([2, 2])), Shape, &["retain:", "[1, 2]"]);
    refused(floats([2, 2]).into_any().connected_components(Connectivity::Four), WrongDType, &["f32[2, 2]"]);
    refused(floats([2, 2]).into_any().fill_holes(Connectivity::Four), WrongDType, &["fill_holes:", "no Bool"]);
    refused(dots.distance_transform([1.0, 0.0]), InvalidArgument, &["distance_transform:", "[1.0, 0.0]"]);
    Ok(())
}

#[test]
fn morphology_names_what_is_wrong() {
    let (image, disk, options) =
        (zeros::<2, Int>([4, 4], DType::U8), StructuringElement::disk(1), MorphOptions::default);
    refused(image.erode(mask([3, 3]), options()), InvalidArgument, &["erode:", "no set cell"]);
    refused(image.dilate(StructuringElement::rect([0, 3]), options()), InvalidArgument, &["dilate:", "no set cell"]);
    refused(image.open(&disk, options().anchor([0, 3])), InvalidArgument, &["open:", "[0, 3]", "[3, 3]"]);
    refused(image.open(&disk, options().anchor([0; 9])), InvalidArgument, &["open:", "anchor", "[3, 3]"]);
    refused(image.close(&disk, options().border_value(-1)), WrongDType, &["border value -1 does not fit u8"]);
    refused(image.erode(&disk, options().border(Border::Wrap).border_value(1)), InvalidArgument, &["Wrap"]);
    refused(image.tophat(StructuringElement::ball(1), options()), Shape, &["tophat:", "in 3-D", "u8[4, 4]"]);
    refused(mask([2, 9, 9]).erode(&disk, options()), Shape, &["bool[2, 9, 9]", "first or last"]);
}

#[test]
fn suppression_names_what_is_wrong() -> Result<()> {
    let (boxes, scores, options) = (floats([5, 4]), floats([5]), NmsOptions::default());
    refused(boxes.nms(&floats([4]), options), Shape, &["nms:", "f32[5, 4]", "f32[4]"]);
    refused(boxes.nms(&scores.cast::<f64>()?, options), WrongDType, &["f32[5, 4]", "f64[5]"]);
    refused(boxes.nms_by_class(&scores, &zeros([6], DType::U8), options), Shape, &["classes", "u8[6]"]);
    refused(boxes.nms(&scores, options.format(BoxFormat::Rotated)), Shape, &["5 columns", "f32[5, 4]"]);
    refused(boxes.nms(&scores, NmsOptions::iou(f64::NAN)), InvalidArgument, &["IoU threshold NaN"]);
    refused(boxes.nms(&scores, options.score(f64::NAN)), InvalidArgument, &["score threshold"]);
    refused(floats([2, 5, 4]).nms(&floats([2, 5]), options), Shape, &["batch", "padded"]);
    refused(floats([1, 5]).convert_boxes(BoxFormat::Rotated, BoxFormat::Xyxy), InvalidArgument, &["rotated"]);
    Ok(())
}

#[test]
fn quantization_names_what_is_wrong() -> Result<()> {
    refused(Quantization::per_tensor(DType::U8, -1.0, 0), InvalidArgument, &["scale -1"]);
    refused(Quantization::per_tensor(DType::I8, 1.0, 128), WrongDType, &["128", "i8"]);
    let by_row = Quantization::per_channel(DType::U8, 0, &[0.5, 2.0], &[0, 0])?;
    refused(floats([3, 3]).quantize(&by_row), Shape, &["quantize:", "2 channels"]);
    let (disk, options) = (StructuringElement::disk(1), MorphOptions::default());
    refused(floats([2, 3]).quantize(&by_row)?.erode(&disk, options), Shape, &["spatial axis 0"]);
    let halves = floats([2, 3]).quantize(&Quantization::per_tensor(DType::U8, 0.5, 0)?)?;
    refused(halves.erode(&disk, options.border_value(0.3)), WrongDType, &["no u8 stands for 0.3"]);
    Ok(())
}

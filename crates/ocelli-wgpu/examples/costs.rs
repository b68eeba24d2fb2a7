//! Prints what each operation costs on a GPU, from the device's counters, as a Markdown table.

use ocelli_core::*;
use ocelli_wgpu::Wgpu;

const HEIGHT: usize = 1080;
const WIDTH: usize = 1920;

/// Prints one row. The operation runs with fallback denied.
fn row<T>(name: &str, operation: impl FnOnce() -> Result<T>) -> Result<()> {
    let device = Wgpu::device()?;
    let before = device.counters();
    operation()?;
    device.sync()?;
    let Counters { launches, allocated_bytes, uploaded_bytes, downloaded_bytes, .. } = device.counters().since(before);
    let megabytes = allocated_bytes as f64 / 1e6;
    println!("| {name} | {launches} | {megabytes:.2} | {uploaded_bytes} | {downloaded_bytes} |");
    Ok(())
}

fn main() -> Result<()> {
    let device = Wgpu::device()?;
    device.set_fallback_policy(FallbackPolicy::Deny);
    // A grid of 40-pixel squares, which are 576 components.
    let squares = (0..HEIGHT * WIDTH).map(|at| if at % WIDTH % 60 < 40 && at / WIDTH % 60 < 40 { 200u8 } else { 20 });
    let grey = Tensor::from_vec(squares.collect(), [HEIGHT, WIDTH], &device)?;
    println!("| operation | launches | MB of buffers | bytes up | bytes down |\n|---|--:|--:|--:|--:|");
    morphology(&grey)?;
    regions(&grey)?;
    boxes(&device)?;
    tensors(&grey)
}

fn morphology(grey: &Tensor<Wgpu, 2, Int>) -> Result<()> {
    let (mask, floats, options) = (grey.greater(120)?, grey.cast::<f32>()?, MorphOptions::default);
    let volume = grey.reshape([27, 240, 320])?;
    row("erode `u8`, 15x15 square", || grey.erode(StructuringElement::rect([15, 15]), options()))?;
    row("erode `u8`, disk 7", || grey.erode(StructuringElement::disk(7), options()))?;
    row("erode `u8`, disk 25", || grey.erode(StructuringElement::disk(25), options()))?;
    row("erode `f32`, 15x15 square", || floats.erode(StructuringElement::rect([15, 15]), options()))?;
    row("erode `u8` volume, ball 2", || volume.erode(StructuringElement::ball(2), options()))?;
    row("open Bool, disk 2", || mask.open(StructuringElement::disk(2), options()))?;
    row("gradient `u8`, disk 2", || grey.gradient(StructuringElement::disk(2), options()))
}

fn regions(grey: &Tensor<Wgpu, 2, Int>) -> Result<()> {
    let (mask, floats, eight) = (grey.greater(120)?, grey.cast::<f32>()?, Connectivity::Eight);
    let (volume, stats) = (mask.reshape([27, 240, 320])?, StatsOptions::default());
    row("label a mask", || mask.connected_components(eight))?;
    row("label `u8` by value", || grey.connected_components(eight))?;
    row("label a volume", || volume.connected_components(Connectivity::TwentySix))?;
    row("label with statistics", || mask.connected_components_with_stats(eight, stats))?;
    row("label with statistics, capacity 1,024", || mask.connected_components_with_stats(eight, stats.capacity(1024)))?;
    let components = mask.connected_components(eight)?;
    row("count the components", || components.max_count())?;
    row("drop small components", || components.drop_small(50))?;
    row("keep the largest", || components.keep_largest(3))?;
    row("clear the border", || components.clear_border())?;
    row("sum, min or max of `u8` per label", || components.sum(grey))?;
    row("mean of `f32` per label", || components.mean(&floats))?;
    row("minimum-area rectangles", || components.min_area_rects())?;
    row("fill holes", || mask.fill_holes(Connectivity::Four))?;
    row("distance transform", || mask.distance_transform([1.0, 1.0]))
}

fn boxes(device: &Device<Wgpu>) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut random = |rows, columns| {
        Tensor::from_vec((0..rows * columns).map(|_| 100.0 * rng.f32()).collect(), [rows, columns], device)
    };
    let options = NmsOptions::iou(0.5);
    for (name, count) in [("2,000", 2_000), ("8,400", 8_400), ("100,000", 100_000)] {
        let (boxes, scores) = (random(count, 4)?, random(count, 1)?.reshape([count])?);
        row(&format!("NMS, {name} boxes, padded"), || boxes.nms_padded(&scores, options))?;
    }
    let (boxes, rotated, scores) = (random(2000, 4)?, random(2000, 5)?, random(2000, 1)?.reshape([2000])?);
    row("NMS, 2,000 boxes, exact", || boxes.nms(&scores, options))?;
    row("NMS, 2,000 rotated boxes, padded", || rotated.nms_padded(&scores, options.format(BoxFormat::Rotated)))?;
    row("IoU of 2,000 by 2,000 boxes", || boxes.box_iou(&boxes, BoxFormat::Xyxy))?;
    row("convert 2,000 boxes to corners", || boxes.convert_boxes(BoxFormat::Cxcywh, BoxFormat::Xyxy))
}

fn tensors(grey: &Tensor<Wgpu, 2, Int>) -> Result<()> {
    let (mask, floats) = (grey.greater(120)?, grey.cast::<f32>()?);
    let (rows, block) = (Tensor::arange(0, 100, 1, &grey.device())?, floats.slice(0, ..32)?.slice(1, ..100)?);
    row("compare `u8` with a number", || grey.greater(120))?;
    row("add two `f32` images", || floats.add(&floats))?;
    row("cast `u8` to `f32`", || grey.cast::<f32>())?;
    row("copy a transposed `u8` view", || grey.permute([1, 0])?.contiguous())?;
    row("sum `u8`", || grey.sum())?;
    row("mean, min, max or argmax of `f32`", || floats.mean())?;
    row("sort each row's indices", || floats.argsort(1, SortOrder::Ascending))?;
    row("sort all indices", || floats.reshape([HEIGHT * WIDTH])?.argsort(0, SortOrder::Ascending))?;
    row("top 10 of each row", || floats.top_k(1, 10))?;
    row("nonzero, capacity 1,024", || mask.nonzero_padded(1024))?;
    row("select 100 `f32` rows", || floats.select(0, &rows))?;
    row("concatenate two `u8` images", || Tensor::concat([grey, grey], 1))?;
    row("`f32` product of 100x32 and 32x1920", || block.permute([1, 0])?.matmul(&floats.slice(0, ..32)?))?;
    row("resize `f32` to 640x640", || floats.resize([640, 640], Interpolation::Bilinear))?;
    row("Otsu's threshold of `u8`", || grey.otsu_threshold())
}

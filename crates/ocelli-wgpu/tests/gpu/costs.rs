//! What operations cost, by the device's counters.
//!
//! The suite's cases hold every operation to a bound. The table in `docs/gpu.md` is a sample at the size of real frames,
//! to which a new operation need not be added.

use ocelli_conformance::Family;
use ocelli_core::*;
use ocelli_wgpu::Wgpu;

/// The most that a case may allocate, in multiples of its inputs and outputs. Filling the holes of masks comes nearest.
const MOST_MEMORY: u64 = 16;

/// The room for counts, flags and other data that does not grow with the input.
const SMALL_BYTES: u64 = 1024;

/// How the names of the operations end whose purpose is to read.
const READERS: [&str; 4] = ["otsu_threshold", "read_stats", "region_table", "region_table_with_image"];

#[test]
fn every_case_takes_linear_memory_and_reads_back_only_counts_and_flags() {
    let device = crate::fresh_device();
    for case in Family::ALL.iter().flat_map(|family| family.cases()) {
        let before = device.counters();
        let outputs = match case.run_on(&device) {
            Ok(outputs) => outputs,
            Err(error) if error.kind() == ErrorKind::Declined || case.run_on(&Reference::device()).is_err() => continue,
            Err(error) => panic!("{error}\n{case}"),
        };
        let (cost, name) = (device.counters().since(before), case.operation());
        let output_bytes: usize = outputs.iter().map(|output| output.len() * output.dtype().size()).sum();
        let data_bytes = cost.uploaded_bytes + output_bytes as u64 + SMALL_BYTES;
        // A case that gives its statistics a capacity has asked for a table of that size, which need not be an output.
        let asks_for_more = || case.to_string().contains("capacity: Some");
        // The count is a total, in which each step of a composition takes its result anew.
        let is_bounded = cost.allocated_bytes <= MOST_MEMORY * data_bytes || cost.compositions > 0;
        assert!(is_bounded || asks_for_more(), "{cost:?}\n{case}");
        let most_read = if name.contains("_padded") { 0 } else { SMALL_BYTES };
        let is_reader = READERS.iter().any(|reader| name.ends_with(reader));
        assert!(cost.downloaded_bytes <= most_read || is_reader, "{cost:?}\n{case}");
    }
}

const HEIGHT: usize = 1080;
const WIDTH: usize = 1920;

const HEADER: &str =
    "| operation | launches | buffers | MB in them | bytes up | bytes down |\n|---|--:|--:|--:|--:|--:|\n";

struct Costs {
    device: Device<Wgpu>,
    table: String,
}

impl Costs {
    fn row<T>(&mut self, name: &str, operation: impl FnOnce() -> Result<T>) -> Result<()> {
        let before = self.device.counters();
        operation()?;
        self.device.sync()?;
        let Counters { launches, allocations, allocated_bytes, uploaded_bytes: up, downloaded_bytes: down, .. } =
            self.device.counters().since(before);
        let megabytes = allocated_bytes as f64 / 1e6;
        self.table += &format!("| {name} | {launches} | {allocations} | {megabytes:.2} | {up} | {down} |\n");
        Ok(())
    }
}

#[test]
fn the_sample_costs_what_the_gpu_page_says() -> Result<()> {
    let device = crate::fresh_device();
    // A grid of 40-pixel squares, which are 576 components.
    let squares = (0..HEIGHT * WIDTH).map(|at| if at % WIDTH % 60 < 40 && at / WIDTH % 60 < 40 { 200u8 } else { 20 });
    let grey = Tensor::from_vec(squares.collect(), [HEIGHT, WIDTH], &device)?;
    let mut costs = Costs { device: device.clone(), table: HEADER.into() };
    morphology(&mut costs, &grey)?;
    regions(&mut costs, &grey)?;
    boxes(&mut costs, &device)?;
    tensors(&mut costs, &grey)?;
    crate::page::assert_shows("gpu.md", &costs.table);
    Ok(())
}

fn morphology(costs: &mut Costs, grey: &Tensor<Wgpu, 2, Int>) -> Result<()> {
    let (mask, floats, options) = (grey.greater(120)?, grey.cast::<f32>()?, MorphOptions::default);
    let volume = grey.reshape([27, 240, 320])?;
    costs.row("erode `u8`, 15x15 square", || grey.erode(StructuringElement::rect([15, 15]), options()))?;
    costs.row("erode `u8`, disk 7", || grey.erode(StructuringElement::disk(7), options()))?;
    costs.row("erode `u8`, disk 25", || grey.erode(StructuringElement::disk(25), options()))?;
    costs.row("erode `f32`, 15x15 square", || floats.erode(StructuringElement::rect([15, 15]), options()))?;
    costs.row("erode `u8` volume, ball 2", || volume.erode(StructuringElement::ball(2), options()))?;
    costs.row("open Bool, disk 2", || mask.open(StructuringElement::disk(2), options()))?;
    costs.row("erode `u8`, disk 1, 8 times", || grey.erode(StructuringElement::disk(1), options().iterations(8)))?;
    costs.row("erode Bool, disk 2", || mask.erode(StructuringElement::disk(2), options()))?;
    costs.row("gradient `u8`, disk 2", || grey.gradient(StructuringElement::disk(2), options()))
}

fn regions(costs: &mut Costs, grey: &Tensor<Wgpu, 2, Int>) -> Result<()> {
    let (mask, floats, eight) = (grey.greater(120)?, grey.cast::<f32>()?, Connectivity::Eight);
    let (volume, stats) = (mask.reshape([27, 240, 320])?, StatsOptions::default());
    costs.row("label a mask", || mask.connected_components(eight))?;
    costs.row("label `u8` by value", || grey.connected_components(eight))?;
    costs.row("label a volume", || volume.connected_components(Connectivity::TwentySix))?;
    costs.row("label with statistics", || mask.connected_components_with_stats(eight, stats))?;
    costs.row("label with statistics, capacity 1,024", || {
        mask.connected_components_with_stats(eight, stats.capacity(1024))
    })?;
    let components = mask.connected_components(eight)?;
    costs.row("count the components", || components.max_count())?;
    costs.row("statistics of earlier labels", || components.stats(stats))?;
    costs.row("drop small components", || components.drop_small(50))?;
    costs.row("keep the largest", || components.keep_largest(3))?;
    costs.row("clear the border", || components.clear_border())?;
    costs.row("sum, min or max of `u8` per label", || components.sum(grey))?;
    costs.row("mean of `f32` per label", || components.mean(&floats))?;
    costs.row("minimum-area rectangles", || components.min_area_rects())?;
    costs.row("fill holes", || mask.fill_holes(Connectivity::Four))?;
    costs.row("distance transform", || mask.distance_transform([1.0, 1.0]))
}

fn boxes(costs: &mut Costs, device: &Device<Wgpu>) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut random = |rows, columns| {
        Tensor::from_vec((0..rows * columns).map(|_| 100.0 * rng.f32()).collect(), [rows, columns], device)
    };
    let options = NmsOptions::iou(0.5);
    for (name, count) in [("2,000", 2_000), ("8,400", 8_400), ("100,000", 100_000)] {
        let (boxes, scores) = (random(count, 4)?, random(count, 1)?.reshape([count])?);
        costs.row(&format!("NMS, {name} boxes, padded"), || boxes.nms_padded(&scores, options))?;
    }
    let (boxes, rotated, scores) = (random(2000, 4)?, random(2000, 5)?, random(2000, 1)?.reshape([2000])?);
    costs.row("NMS, 2,000 boxes, exact", || boxes.nms(&scores, options))?;
    costs
        .row("NMS, 2,000 rotated boxes, padded", || rotated.nms_padded(&scores, options.format(BoxFormat::Rotated)))?;
    costs.row("IoU of 2,000 by 2,000 boxes", || boxes.box_iou(&boxes, BoxFormat::Xyxy))?;
    costs.row("convert 2,000 boxes to corners", || boxes.convert_boxes(BoxFormat::Cxcywh, BoxFormat::Xyxy))
}

fn tensors(costs: &mut Costs, grey: &Tensor<Wgpu, 2, Int>) -> Result<()> {
    let (mask, floats) = (grey.greater(120)?, grey.cast::<f32>()?);
    let (rows, block) = (Tensor::arange(0, 100, 1, &grey.device())?, floats.slice(0, ..32)?.slice(1, ..100)?);
    costs.row("compare `u8` with a number", || grey.greater(120))?;
    costs.row("add two `f32` images", || floats.add(&floats))?;
    costs.row("cast `u8` to `f32`", || grey.cast::<f32>())?;
    costs.row("copy a transposed `u8` view", || grey.permute([1, 0])?.contiguous())?;
    costs.row("sum `u8`", || grey.sum())?;
    costs.row("mean, min, max or argmax of `f32`", || floats.mean())?;
    costs.row("cumulative sum of each `f32` row", || floats.cumsum(1))?;
    costs.row("sort each row's indices", || floats.argsort(1, SortOrder::Ascending))?;
    costs.row("sort all indices", || floats.reshape([HEIGHT * WIDTH])?.argsort(0, SortOrder::Ascending))?;
    costs.row("top 10 of each row", || floats.top_k(1, 10))?;
    costs.row("top 100 of all", || floats.reshape([HEIGHT * WIDTH])?.top_k(0, 100))?;
    costs.row("nonzero, capacity 1,024", || mask.nonzero_padded(1024))?;
    costs.row("select 100 `f32` rows", || floats.select(0, &rows))?;
    let places = grey.cast::<i32>()?;
    costs.row("scatter `u8` along rows, padded", || grey.scatter_padded(1, &places, grey, ScatterOp::Set))?;
    costs.row("scatter and add `f32`, padded", || floats.scatter_padded(1, &places, &floats, ScatterOp::Add))?;
    costs.row("concatenate two `u8` images", || Tensor::concat([grey, grey], 1))?;
    costs.row("`f32` product of 100x32 and 32x1920", || block.permute([1, 0])?.matmul(&floats.slice(0, ..32)?))?;
    costs.row("resize `f32` to 640x640", || floats.resize([640, 640], Interpolation::Bilinear))?;
    costs.row("Otsu's threshold of `u8`", || grey.otsu_threshold())
}

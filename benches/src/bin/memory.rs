//! Measures the most memory that a call allocates at once, beyond its input and its result.
//!
//! The CPU backend reuses freed blocks, which would hide them from a later call. So each row has its own process.

use std::env;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use ocelli::prelude::*;
use ocelli::{AnyKind, TensorKind};
use ocelli_benches::Session;
use ocelli_benches::boxes::Boxes;
use ocelli_benches::pictures::{Images, balls, coins, grey, noise, scattered, text};
use peak_alloc::PeakAlloc;

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

/// Holds the name of the row that a child process measures.
const ROW_VARIABLE: &str = "OCELLI_BENCH_ROW";
const HD: [usize; 2] = [1080, 1920];

/// In bytes.
struct Usage {
    result: usize,
    extra: usize,
}

type Row = (&'static str, fn() -> Result<Usage>);

const ROWS: &[Row] = &[
    ("label coins, 1920x1080", || label::<Bool>(coins(HD), 8)),
    ("label text, 1920x1080", || label::<Bool>(text(HD)?, 8)),
    ("label text, 20,000x20,000", || label::<Bool>(text([20_000; 2])?, 8)),
    ("label balls, 512³", || label::<Bool>(balls(512).map(|ball| ball != 0), 26)),
    ("label noise, 1920x1080", || label::<Bool>(noise(HD, 0.5), 4)),
    ("label dots on every other row and column, 1920x1080", || label::<Bool>(dots(), 8)),
    ("label a checkerboard, 1920x1080", || label::<Bool>(checkerboard([1, 1080, 1920]), 4)),
    ("label a checkerboard, 128³", || label::<Bool>(checkerboard([128; 3]), 6)),
    ("label a checkerboard, 1 pixel wide", || label::<Bool>(checkerboard([1, 2_000_000, 1]), 8)),
    ("label a checkerboard, 1 pixel high", || label::<Bool>(checkerboard([1, 1, 2_000_000]), 8)),
    ("label a checkerboard, 2x2x500,000", || label::<Bool>(checkerboard([500_000, 2, 2]), 6)),
    ("label integers that all differ, 1920x1080", || label::<Int>(all_different([1, 1080, 1920]), 8)),
    ("label integers that all differ, 1 pixel wide", || label::<Int>(all_different([1, 2_000_000, 1]), 8)),
    ("erode u8, 51x51 rectangle, 1920x1,000", || erode(grey(HD), [1, 1000, 1920], rectangle())),
    ("erode u8, 51x51 rectangle, 1920x10,000", || erode(grey(HD), [1, 10_000, 1920], rectangle())),
    ("erode u8, 51x51 ellipse, 1920x1,000", || erode(grey(HD), [1, 1000, 1920], ellipse())),
    ("erode u8, 51x51 ellipse, 1920x10,000", || erode(grey(HD), [1, 10_000, 1920], ellipse())),
    ("erode a mask, 51x51 ellipse, 1920x1,000", || erode(coins(HD), [1, 1000, 1920], ellipse())),
    ("erode a mask, 51x51 ellipse, 1920x10,000", || erode(coins(HD), [1, 10_000, 1920], ellipse())),
    ("erode u8, ball of radius 3, 512x512x51", || erode(balls(64), [51, 512, 512], StructuringElement::ball(3))),
    ("erode u8, ball of radius 3, 512³", || erode(balls(64), [512; 3], StructuringElement::ball(3))),
    ("erode u8, 255³ box, 256x256x128", || erode(balls(64), [128, 256, 256], StructuringElement::cuboid([255; 3]))),
    ("erode u8, disk of radius 500, 1920x1080", || erode(grey(HD), [1, 1080, 1920], StructuringElement::disk(500))),
    ("erode u8, 1% of 1001x1001 cells, 1920x1080", || erode(grey(HD), [1, 1080, 1920], scattered([1001; 2], 0.01)?)),
    ("NMS, 100,000 boxes, all kept", || nms(100_000)),
    ("NMS, 1,000,000 boxes, all kept", || nms(1_000_000)),
];

fn main() -> Result<()> {
    let session = Session::start()?;
    let own_row = env::var(ROW_VARIABLE).unwrap_or_default();
    if let Some((name, measure)) = ROWS.iter().find(|(name, _)| *name == own_row) {
        let [result, extra] =
            measure().map(|Usage { result, extra }| [result, extra].map(|bytes| bytes as f64 / 1e6))?;
        print!("| {name} | {result:.1} | {extra:.2} | {:.2} |", extra / result);
        return Ok(());
    }

    let mut lines = vec!["| call | result, MB | extra, MB | extra / result |\n|---|--:|--:|--:|".to_owned()];
    println!("{}", lines[0]);
    for (name, _) in session.select(ROWS.to_vec(), |(name, _)| name.to_string())? {
        let child = Command::new(env::current_exe()?).env(ROW_VARIABLE, name).stderr(Stdio::inherit()).output()?;
        ensure!(child.status.success(), "{name}: {}", child.status);
        let line = String::from_utf8(child.stdout)?;
        println!("{line}");
        lines.push(line);
    }
    session.publish("memory", &lines.join("\n"))
}

fn label<K: TensorKind>(input: Images, connectivity: u32) -> Result<Usage>
where
    Tensor<Cpu, 3, K>: ConnectedComponents<Cpu, 3>,
{
    let (input, connectivity) = (input.planes::<K>(&ocelli::cpu()?)?, Connectivity::try_from(connectivity)?);
    usage(|| Ok(input.connected_components(connectivity)?.into_labels()))
}

fn erode(tile: Images, shape: [usize; 3], element: StructuringElement) -> Result<Usage> {
    let input = tile.tiled(shape)?.planes::<AnyKind>(&ocelli::cpu()?)?;
    usage(|| input.erode(&element, MorphOptions::default().channels(Channels::First)))
}

fn nms(count: usize) -> Result<Usage> {
    let (corners, scores) = Boxes::piles(count, count).tensors(&ocelli::cpu()?)?;
    usage(|| corners.nms(&scores, NmsOptions::iou(0.5)))
}

fn usage<const D: usize, K: TensorKind>(call: impl FnOnce() -> ocelli::Result<Tensor<Cpu, D, K>>) -> Result<Usage> {
    ALLOCATOR.reset_peak_usage();
    let before = ALLOCATOR.current_usage();
    let output = call()?;
    let (peak, result) = (ALLOCATOR.peak_usage() - before, output.len() * output.dtype().size());
    ensure!(peak >= result, "the result's memory was not counted");
    Ok(Usage { result, extra: peak - result })
}

fn checkerboard(shape: [usize; 3]) -> Images {
    Images::from_fn(shape, |[z, y, x]| (z + y + x) % 2 == 0)
}

fn dots() -> Images {
    Images::from_fn([1, 1080, 1920], |[_, y, x]| (y | x) % 2 == 0)
}

fn all_different(shape: [usize; 3]) -> Images {
    Images::from_fn(shape, |[_, y, x]| (y * shape[2] + x + 1) as u32)
}

fn rectangle() -> StructuringElement {
    StructuringElement::rect([51, 51])
}

fn ellipse() -> StructuringElement {
    StructuringElement::ellipse([51, 51])
}

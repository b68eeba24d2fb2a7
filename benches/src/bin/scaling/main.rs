//! Times each operation at two sizes about ten times apart, both too large for the caches, and checks the results.

mod instances;

use std::hint::black_box;

use anyhow::{Result, ensure};
use ocelli::prelude::*;
use ocelli::{AnyKind, TensorKind};
use ocelli_benches::boxes::Boxes;
use ocelli_benches::pictures::{Images, balls, coins, grey, noise, text};
use ocelli_benches::{Session, race};

/// Large inputs repeat a tile with blank edges, so that the result on one tile says what theirs must be.
const TILE: [usize; 2] = [400, 400];
const IMAGES: [[usize; 3]; 2] = [[1, 6400, 6400], [1, 20_000, 20_000]];
const VOLUME_TILE: usize = 64;
const VOLUMES: [[usize; 3]; 2] = [[192, 256, 256], [512, 512, 512]];
const BOXES: [usize; 2] = [1_000_000, 10_000_000];

/// The nanoseconds for each pixel or box, at the smaller size and at the larger.
type Times = [f64; 2];
type Row = (&'static str, fn(&Device<Cpu>) -> Result<Times>);

const ROWS: &[Row] = &[
    ("label coins", |device| label(coins(TILE), IMAGES, Connectivity::Eight, device)),
    ("label text", |device| label(text(TILE)?, IMAGES, Connectivity::Eight, device)),
    ("label a volume", |device| {
        label(balls(VOLUME_TILE).map(|ball| ball != 0), VOLUMES, Connectivity::TwentySix, device)
    }),
    ("erode u8, 3x3 rectangle", |device| erode(grey(TILE), StructuringElement::rect([3, 3]), device)),
    ("erode u8, 15x15 ellipse", |device| erode(grey(TILE), StructuringElement::ellipse([15, 15]), device)),
    ("erode a mask, 15x15 ellipse", |device| erode(coins(TILE), StructuringElement::ellipse([15, 15]), device)),
    ("distance", |device| {
        filter(noise(TILE, 0.999), device, |mask: &Tensor<Cpu, 3, Bool>| mask.distance_transform([1.0, 1.0]))
    }),
    ("NMS, one box kept", |device| nms(|_| 1, device)),
    ("NMS, one in five kept", |device| nms(|count| count / 5, device)),
    ("NMS, all kept", |device| nms(|count| count, device)),
];

fn main() -> Result<()> {
    let session = Session::start()?;
    let header = "| nanoseconds for each pixel or box | smaller | larger | growth |\n|---|--:|--:|--:|";
    let mut lines = vec![format!("{}.\n\n{header}", session.machine()?)];
    println!("{}", lines[0]);
    for (name, measure) in session.select([ROWS, instances::ROWS].concat(), |(name, _)| name.to_string())? {
        let [small, large] = measure(&session.device)?;
        let decimals = if small < 10.0 { 2 } else { 0 };
        let line = format!("| {name} | {small:.decimals$} | {large:.decimals$} | {:.2}× |", large / small);
        println!("{line}");
        lines.push(line);
    }
    session.publish("scaling", &lines.join("\n"))
}

fn label(tile: Images, shapes: [[usize; 3]; 2], connectivity: Connectivity, device: &Device<Cpu>) -> Result<Times> {
    let tile = blank_edges(&tile)?;
    let in_tile = tile.planes::<Bool>(device)?.connected_components(connectivity)?.count()?;
    at_both(shapes, |shape| {
        let mask = tile.tiled(shape)?.planes::<Bool>(device)?;
        let (time, components) = time(mask.len(), || mask.connected_components(connectivity))?;
        let (found, expected) = (components.count()?, in_tile * (mask.len() / tile.pixels.len()));
        ensure!(found == expected, "{shape:?} has {found} components, and should have {expected}");
        Ok(time)
    })
}

fn erode(tile: Images, element: StructuringElement, device: &Device<Cpu>) -> Result<Times> {
    let options = MorphOptions::default().channels(Channels::First);
    filter(tile, device, |image: &Tensor<Cpu, 3, AnyKind>| image.erode(&element, options))
}

/// Times an operation from images to images, which no pixel's influence carries across a blank edge.
fn filter<K: TensorKind, L: TensorKind>(
    tile: Images,
    device: &Device<Cpu>,
    operation: impl Fn(&Tensor<Cpu, 3, K>) -> ocelli::Result<Tensor<Cpu, 3, L>>,
) -> Result<Times> {
    let tile = blank_edges(&tile)?;
    let expected = operation(&tile.planes(device)?)?.cast::<f32>()?.to_vec::<f32>()?;
    at_both(IMAGES, |shape| {
        let image = tile.tiled(shape)?.planes(device)?;
        let (time, result) = time(image.len(), || operation(&image))?;
        let last_tile = result.slice(1, shape[1] - TILE[0]..)?.slice(2, shape[2] - TILE[1]..)?;
        ensure!(last_tile.cast::<f32>()?.to_vec::<f32>()? == expected, "the last tile of {shape:?} is wrong");
        Ok(time)
    })
}

fn nms(piles: fn(usize) -> usize, device: &Device<Cpu>) -> Result<Times> {
    at_both(BOXES, |count| {
        let (corners, scores) = Boxes::piles(count, piles(count)).tensors(device)?;
        let (time, kept) = time(count, || corners.nms(&scores, NmsOptions::iou(0.5)))?;
        ensure!(kept.len() == piles(count), "{} of {count} boxes were kept, and not {}", kept.len(), piles(count));
        Ok(time)
    })
}

fn at_both<S>([small, large]: [S; 2], measure: impl Fn(S) -> Result<f64>) -> Result<Times> {
    Ok([measure(small)?, measure(large)?])
}

/// The nanoseconds of a call for each of its `items`, and its result.
fn time<T>(items: usize, call: impl Fn() -> ocelli::Result<T>) -> Result<(f64, T)> {
    let mut last = None;
    let [seconds] = race([&mut || {
        last = None; // Frees its memory for the call.
        last = Some(black_box(call()));
    }]);
    Ok((seconds * 1e9 / items as f64, last.expect("a race calls at least once")?))
}

/// Clears the outermost pixels of an image or a volume.
fn blank_edges(tile: &Images) -> Result<Images> {
    let ([depth, height, width, _], mut bytes) = (tile.shape, tile.pixels.as_bytes().to_vec());
    let on_edge = |at: usize, side: usize| side > 1 && (at == 0 || at == side - 1);
    for (at, byte) in bytes.iter_mut().enumerate() {
        if on_edge(at % width, width) || on_edge(at / width % height, height) || on_edge(at / width / height, depth) {
            *byte = 0;
        }
    }
    Ok(Images { pixels: ocelli::HostData::from_bytes(tile.pixels.dtype(), &bytes)?, shape: tile.shape })
}

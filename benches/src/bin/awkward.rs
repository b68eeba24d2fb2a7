//! Times each operation on an awkward input beside a usual one of the same size.

use std::f32::consts::FRAC_PI_4;
use std::hint::black_box;

use anyhow::{Result, ensure};
use fastrand::Rng;
use ocelli::prelude::*;
use ocelli::{AnyKind, Primitive};
use ocelli_benches::boxes::Boxes;
use ocelli_benches::pictures::{Images, grey, scattered};
use ocelli_benches::{Session, race};

const HD: [usize; 2] = [1080, 1920];
const VOLUME: [usize; 3] = [64, 256, 256];
/// Milliseconds since 1970.
const FAR: f64 = 1.7e12;

/// The seconds of a call on the usual input, and on the awkward one.
type Times = [f64; 2];
/// The call and its usual input, what makes the other awkward, and the measurement.
type Row = (&'static str, &'static str, fn(&Device<Cpu>) -> Result<Times>);

const ROWS: &[Row] = &[
    ("erode a 256x256x64 f32 volume twice by a 3x3x3 box", "200 times", |device| {
        iterations(Images::from_fn(VOLUME, random(Rng::f32)), Border::Constant, device)
    }),
    ("the same with a reflected border", "200 times", |device| {
        iterations(Images::from_fn(VOLUME, random(Rng::f32)), Border::Reflect, device)
    }),
    ("the same on a mask", "200 times", |device| {
        iterations(Images::from_fn(VOLUME, random(Rng::bool)), Border::Constant, device)
    }),
    ("erode u8 by a disk of radius 500, in 1,001 chords", "10,000 scattered cells", sparse_element),
    ("NMS of 100,000 f64 boxes", "1.7e12 along x", |device| moved::<f64>(BoxFormat::Cxcywh, |_| [FAR, 0.0], device)),
    ("NMS of 100,000 f64 boxes", "in 3 far clusters", |device| {
        moved::<f64>(BoxFormat::Cxcywh, |object| [[-FAR, FAR], [0.0, -FAR], [9.0 * FAR, 0.0]][object % 3], device)
    }),
    ("NMS of 100,000 f64 boxes", "one object at 1e15", |device| {
        moved::<f64>(BoxFormat::Cxcywh, |object| [if object == 0 { 1e15 } else { 0.0 }; 2], device)
    }),
    ("NMS of 100,000 f32 boxes", "-8e6 along both axes", |device| {
        moved::<f32>(BoxFormat::Cxcywh, |_| [-8e6; 2], device)
    }),
    ("NMS of 100,000 rotated f64 boxes", "1.7e12 along both axes", |device| {
        moved::<f64>(BoxFormat::Rotated, |_| [FAR; 2], device)
    }),
    ("NMS of 1,000 long thin boxes, side by side at 45°", "10,000 of them", slanted_lines),
    ("Otsu's threshold of 2000x2000 integers of 12 bits", "30 bits", wide_integers),
    ("`drop_small` on 3,000 masks of 128x128", "one has 4,096 specks", one_noisy_image),
];

fn main() -> Result<()> {
    let session = Session::start()?;
    let header = "| usual call | awkward call | usual, ms | awkward, ms | ratio |\n|---|---|--:|--:|--:|";
    let mut lines = vec![format!("{}.\n\n{header}", session.machine()?)];
    println!("{}", lines[0]);
    for (usual, awkward, measure) in
        session.select(ROWS.to_vec(), |(usual, awkward, _)| format!("{usual} {awkward}"))?
    {
        let [before, after] = measure(&session.device)?.map(|seconds| seconds * 1e3);
        let line = format!("| {usual} | {awkward} | {before:.1} | {after:.1} | {:.1}× |", after / before);
        println!("{line}");
        lines.push(line);
    }
    session.publish("awkward", &lines.join("\n"))
}

/// Times `call` on the usual input and on the awkward one, in turns.
fn both<I, T>([usual, awkward]: &[I; 2], call: impl Fn(&I) -> ocelli::Result<T>) -> Result<Times> {
    call(usual).and(call(awkward))?;
    Ok(race([&mut || drop(black_box(call(usual))), &mut || drop(black_box(call(awkward)))]))
}

fn random<T>(draw: impl Fn(&mut Rng) -> T) -> impl FnMut([usize; 3]) -> T {
    let mut rng = Rng::with_seed(0);
    move |_| draw(&mut rng)
}

fn iterations(volume: Images, border: Border, device: &Device<Cpu>) -> Result<Times> {
    let (volume, cube) = (volume.planes::<AnyKind>(device)?, StructuringElement::cuboid([3; 3]));
    both(&[2, 200], |&times| volume.erode(&cube, MorphOptions::default().border(border).iterations(times)))
}

fn sparse_element(device: &Device<Cpu>) -> Result<Times> {
    let image = grey(HD).planes::<Int>(device)?.reshape(HD)?;
    let elements = [StructuringElement::disk(500), scattered([1001; 2], 0.01)?];
    both(&elements, |element| image.erode(element, MorphOptions::default()))
}

/// Suppresses a scene where it is, and with each of its objects moved by `offset`.
fn moved<T: Primitive<Kind = Float>>(
    format: BoxFormat,
    offset: fn(usize) -> [f64; 2],
    device: &Device<Cpu>,
) -> Result<Times> {
    let (count, objects) = (100_000, 20_000);
    let scene = Boxes::detections(count, objects, 7000.0, 12.0..40.0);
    let boxes = |offset: fn(usize) -> [f64; 2]| {
        let row = |(index, corners): (usize, &[f32; 4])| {
            let ([x1, y1, x2, y2], [x, y]) = (corners.map(f64::from), offset(index % objects));
            let angle = (index % objects) as f64;
            [x + x1.midpoint(x2), y + y1.midpoint(y2), x2 - x1, y2 - y1, angle].into_iter().take(format.columns())
        };
        let rows: Vec<f64> = scene.corners.iter().enumerate().flat_map(row).collect();
        Tensor::from_vec(rows, [count, format.columns()], device)?.cast::<T>()
    };
    let scores = Tensor::from_slice(&scene.scores, [count], device)?.cast::<T>()?;
    both(&[boxes(|_| [0.0; 2])?, boxes(offset)?], |boxes| boxes.nms(&scores, NmsOptions::iou(0.5).format(format)))
}

fn slanted_lines(device: &Device<Cpu>) -> Result<Times> {
    let lines = |count: usize| -> Result<_> {
        let line = |index: usize| [-8.0 * index as f32, 8.0 * index as f32, 200_000.0, 10.0, FRAC_PI_4];
        let scores = Images::from_fn([1, 1, count], random(Rng::f32)).pixels;
        let boxes = Tensor::from_vec((0..count).flat_map(line).collect(), [count, 5], device)?;
        Ok((boxes, Tensor::<_, 1>::from_data(scores, [count], device)?))
    };
    let options = NmsOptions::default().format(BoxFormat::Rotated);
    both(&[lines(1000)?, lines(10_000)?], |(boxes, scores)| boxes.nms(scores, options))
}

fn wide_integers(device: &Device<Cpu>) -> Result<Times> {
    let image = |bits: u32| Images::from_fn([1, 2000, 2000], random(|rng| rng.i32(0..1 << bits))).planes::<Int>(device);
    both(&[image(12)?, image(30)?], Tensor::otsu_threshold)
}

fn one_noisy_image(device: &Device<Cpu>) -> Result<Times> {
    let components = |noisy: Option<usize>| -> Result<_> {
        let pixel = |[image, y, x]: [usize; 3]| match noisy == Some(image) {
            true => y % 2 == 0 && x % 2 == 0,
            false => (9..50).contains(&y) && (9..50).contains(&x),
        };
        Ok(Images::from_fn([3000, 128, 128], pixel)
            .planes::<Bool>(device)?
            .connected_components(Connectivity::Eight)?)
    };
    let batches = [components(None)?, components(Some(1500))?];
    let left: i32 = batches[1].drop_small(2)?.counts().to_vec::<i32>()?.iter().sum();
    ensure!(left == 2999, "{left} components are left, and not 2999");
    both(&batches, |components| components.drop_small(2))
}

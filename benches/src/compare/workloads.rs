//! The rows of the table.

use std::array;

use anyhow::Result;
use ocelli::StructuringElement as Element;

use super::{Step, Task};
use crate::boxes::Boxes;
use crate::pictures::{Images, balls, bars, coins, crops, grey, noise, noise_cube, rgb, text};

/// The size of an image whose row names none.
const HD: [usize; 2] = [1080, 1920];
const UHD: [usize; 2] = [2160, 3840];
const ODD: [usize; 2] = [751, 1001];
const SQUARE: [usize; 2] = [640, 640];
const SMALL: [usize; 2] = [64, 64];

pub(super) struct Workload {
    pub(super) family: &'static str,
    pub(super) name: &'static str,
    pub(super) task: fn() -> Result<Task>,
}

pub(super) fn all() -> Vec<Workload> {
    let families = [
        ("label", LABEL),
        ("volume", VOLUME),
        ("distance", DISTANCE),
        ("NMS", NMS),
        ("erode", ERODE),
        ("open", OPEN),
        ("frame", FRAME),
    ];
    let rows = |(family, rows): (_, Rows)| rows.iter().map(move |&(name, task)| Workload { family, name, task });
    families.into_iter().flat_map(rows).collect()
}

/// The name of each row, and what makes its task.
type Rows = &'static [(&'static str, fn() -> Result<Task>)];

const LABEL: Rows = &[
    ("coins", || label(coins(HD), 8)),
    ("text", || label(text(HD)?, 8)),
    ("text, 4K, 4-connected", || label(text(UHD)?, 4)),
    ("noise, 1% set", || label(noise(HD, 0.01), 8)),
    ("noise, 50% set", || label(noise(HD, 0.5), 8)),
    ("noise, 95% set", || label(noise(HD, 0.95), 8)),
    ("long horizontal runs", || label(bars(HD), 8)),
    ("coins, 1001x751", || label(coins(ODD), 8)),
    ("coins, 64x64", || label(coins(SMALL), 8)),
    ("2,000 masks of 32x32", || label(crops(2000, 32), 8)),
    ("coins, with statistics", || Ok(Task::Label { masks: coins(HD), connectivity: 8, stats: true })),
    ("text, with statistics", || Ok(Task::Label { masks: text(HD)?, connectivity: 8, stats: true })),
];

const VOLUME: Rows = &[
    ("192³, 6-connected", || Ok(Task::LabelVolume { volume: balls(192).map(|ball| ball != 0), connectivity: 6 })),
    ("192³, 26-connected", || Ok(Task::LabelVolume { volume: balls(192).map(|ball| ball != 0), connectivity: 26 })),
    ("192³ u32, 26-connected", || Ok(Task::LabelVolume { volume: balls(192).map(u32::from), connectivity: 26 })),
    ("192³ noise, 30% set, 6-connected", || Ok(Task::LabelVolume { volume: noise_cube(192, 0.3), connectivity: 6 })),
    ("192³ noise, 30% set, 26-connected", || Ok(Task::LabelVolume { volume: noise_cube(192, 0.3), connectivity: 26 })),
];

const DISTANCE: Rows = &[
    ("coins", || Ok(Task::Distance(coins(HD)))),
    ("noise, 99.9% set", || Ok(Task::Distance(noise(HD, 0.999)))),
    ("coins, 1001x751", || Ok(Task::Distance(coins(ODD)))),
    ("coins, 64x64", || Ok(Task::Distance(coins(SMALL)))),
];

const ERODE: Rows = &[
    ("u8, 3x3 rectangle", || erode(grey(HD), Element::rect([3, 3]))),
    ("u8, 5x5 rectangle", || erode(grey(HD), Element::rect([5, 5]))),
    ("u8, 5x5 cross", || erode(grey(HD), Element::cross([5, 5]))),
    ("u8, 15x15 rectangle", || erode(grey(HD), Element::rect([15, 15]))),
    ("u8, 51x51 rectangle", || erode(grey(HD), Element::rect([51, 51]))),
    ("u8, 5x5 ellipse", || erode(grey(HD), Element::ellipse([5, 5]))),
    ("u8, 15x15 ellipse", || erode(grey(HD), Element::ellipse([15, 15]))),
    ("u8, 51x51 ellipse", || erode(grey(HD), Element::ellipse([51, 51]))),
    ("u8, 21x21 diagonal line", || erode(grey(HD), drawn(21, |y, x| x == y)?)),
    ("u8, 21x21 ring", || erode(grey(HD), drawn(21, |y, x| y.hypot(x).round() == 10.0)?)),
    ("u8, 1001x751, 5x5 cross", || erode(grey(ODD), Element::cross([5, 5]))),
    ("u8, 64x64, 3x3 rectangle", || erode(grey(SMALL), Element::rect([3, 3]))),
    ("RGB, 7x7 rectangle", || erode(rgb(HD), Element::rect([7, 7]))),
    ("f32, 3x3 rectangle", || erode(grey(HD).map(f32::from), Element::rect([3, 3]))),
    ("f32, 21x21 ellipse", || erode(grey(HD).map(f32::from), Element::ellipse([21, 21]))),
    ("mask, 15x15 ellipse", || erode(coins(HD), Element::ellipse([15, 15]))),
    ("mask, 4K, 25x3 rectangle", || erode(text(UHD)?.map(|ink| ink == 0), Element::rect([3, 25]))),
    ("2,000 masks of 32x32, 3x3", || erode(crops(2000, 32), Element::rect([3, 3]))),
];

const OPEN: Rows = &[
    ("u8, 9x9 rectangle", || Ok(Task::Open { images: grey(HD), element: Element::rect([9, 9]) })),
    ("f32, disk of radius 6", || Ok(Task::Open { images: grey(HD).map(f32::from), element: Element::disk(6) })),
];

const FRAME: Rows = &[
    ("blur u8, sigma 1", || Ok(Task::Frame(grey(HD), Step::Blur(1)))),
    ("blur RGB, sigma 2", || Ok(Task::Frame(rgb(HD), Step::Blur(2)))),
    ("blur f32, sigma 4", || Ok(Task::Frame(grey(HD).map(f32::from), Step::Blur(4)))),
    ("correlate f32, 5x5", || {
        let weights = array::from_fn(|y| array::from_fn(|x| ((5 * y + x) as f32).sin().abs() / 16.0));
        Ok(Task::Frame(grey(HD).map(f32::from), Step::Correlate(weights)))
    }),
    ("median u8, 5x5", || Ok(Task::Frame(grey(HD), Step::Median(5)))),
    ("median f32, 640x640, 3x3", || Ok(Task::Frame(grey(SQUARE).map(f32::from), Step::Median(3)))),
    ("turn RGB, 640x640", || Ok(Task::Frame(rgb(SQUARE), Step::Turn(0.3)))),
    ("turn f32, 640x640", || Ok(Task::Frame(grey(SQUARE).map(f32::from), Step::Turn(0.3)))),
    ("resize RGB to 224x224", || Ok(Task::Frame(rgb(HD), Step::Resize([224, 224])))),
    ("resize RGB to 640x360", || Ok(Task::Frame(rgb(HD), Step::Resize([360, 640])))),
    ("resize RGB to 960x540", || Ok(Task::Frame(rgb(HD), Step::Resize([540, 960])))),
    ("resize RGB to 1333x750", || Ok(Task::Frame(rgb(HD), Step::Resize([750, 1333])))),
    ("resize f32 to 1333x750", || Ok(Task::Frame(grey(HD).map(f32::from), Step::Resize([750, 1333])))),
    ("resize f32, 640x640 to 1920x1080", || Ok(Task::Frame(grey(SQUARE).map(f32::from), Step::Resize(HD)))),
    ("RGB to grey", || Ok(Task::Frame(rgb(HD), Step::Grey))),
];

const NMS: Rows = &[
    ("300 boxes, 15 objects", || nms(Boxes::detections(300, 15, 640.0, 16.0..200.0), 0.5)),
    ("2,000 boxes, 60 objects", || nms(Boxes::detections(2000, 60, 640.0, 16.0..200.0), 0.5)),
    ("8,400 boxes, 5 objects", || nms(Boxes::detections(8400, 5, 640.0, 100.0..300.0), 0.5)),
    ("8,400 boxes, 200 objects", || nms(Boxes::detections(8400, 200, 640.0, 16.0..200.0), 0.7)),
    ("10,000 boxes, sides 4 to 1,000", || nms(Boxes::detections(10_000, 1000, 2000.0, 4.0..1000.0), 0.5)),
    ("30,000 boxes, 80 classes", || nms(Boxes::detections(30_000, 300, 640.0, 16.0..200.0).with_classes(300, 80), 0.7)),
    ("200,000 boxes, 20,000 objects", || nms(Boxes::detections(200_000, 20_000, 8000.0, 12.0..40.0), 0.5)),
];

fn label(masks: Images, connectivity: u32) -> Result<Task> {
    Ok(Task::Label { masks, connectivity, stats: false })
}

fn erode(images: Images, element: Element) -> Result<Task> {
    Ok(Task::Erode { images, element })
}

fn nms(boxes: Boxes, iou: f64) -> Result<Task> {
    Ok(Task::Nms { boxes, iou })
}

/// A square element whose cells are set by their `y` and `x` from the centre.
fn drawn(side: usize, is_set: fn(f32, f32) -> bool) -> Result<Element> {
    let offset = |at: usize| at as f32 - (side / 2) as f32;
    let cells: Vec<_> = (0..side * side).map(|cell| is_set(offset(cell / side), offset(cell % side))).collect();
    Ok(Element::from_cells(&cells, [side, side])?)
}

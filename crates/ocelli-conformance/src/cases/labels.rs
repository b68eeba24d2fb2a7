//! Cases of labelling, and of what is asked of components.

use ocelli_core::Connectivity::{self, Eight, Eighteen, Four, Six, TwentySix};
use ocelli_core::{DType, StatsOptions};

use super::draw::{Draw, edges};
use super::{Cases, LENGTHS, dtypes, inputs};
use crate::host::{self, Host};
use crate::operation::Operation::*;

pub(super) const CONNECTIVITIES: [Connectivity; 5] = [Four, Eight, Six, Eighteen, TwentySix];

/// The shape of one image or a small batch, with rows of `width`.
fn shape(draw: &Draw, connectivity: Connectivity, width: usize) -> Vec<usize> {
    let sides = match connectivity.spatial_rank() {
        2 => vec![draw.size(1..=11), width],
        _ => vec![draw.size(1..=4), draw.size(1..=5), width],
    };
    [draw.pick(&[&[][..], &[], &[2]]), &sides].concat()
}

/// Noise near the density at which components begin to span the image, where they are most tangled.
pub(super) fn noise(draw: &Draw, connectivity: Connectivity, shape: &[usize]) -> Host {
    let critical = match connectivity {
        Four => 0.59,
        Eight => 0.41,
        Six => 0.31,
        Eighteen | TwentySix => 0.13,
    };
    draw.mask(shape, critical * (0.6 + 0.7 * draw.unit()))
}

fn picture([height, width]: [usize; 2], is_set: impl Fn(usize, usize) -> bool) -> Host {
    host::tensor(DType::Bool, &[height, width], (0..height * width).map(|index| is_set(index / width, index % width)))
}

/// Masks that strain a labeller: the most components, the longest paths, and merges that come late.
pub(super) fn patterns(size @ [height, width]: [usize; 2]) -> [Host; 8] {
    [
        picture(size, |_, _| false),
        picture(size, |_, _| true),
        picture(size, |y, x| (y + x) % 2 == 0),
        picture(size, |y, x| y % 2 == 0 || x == if y % 4 == 1 { width - 1 } else { 0 }),
        picture(size, |y, x| x % 2 == 0 || y == if x % 4 == 1 { height - 1 } else { 0 }),
        picture(size, |y, x| x % 2 == 0 || y == height - 1),
        picture(size, |y, x| (y + x) % 3 == 0),
        picture(size, |y, x| y.min(x).min(height - 1 - y).min(width - 1 - x) % 2 == 0),
    ]
}

/// Shapes without an element.
const EMPTY: [&[usize]; 3] = [&[0, 5], &[2, 4, 0], &[0, 3, 3]];

pub(super) fn labelling(cases: &mut Cases, draw: &Draw) {
    let all = StatsOptions::default();
    for connectivity in CONNECTIVITIES {
        let (label, measure) = (ConnectedComponents(connectivity), ConnectedComponentsWithStats(connectivity, all));
        let mask = |width| noise(draw, connectivity, &shape(draw, connectivity, width));
        for (index, width) in LENGTHS.into_iter().enumerate() {
            cases.dense(if index % 3 == 0 { &measure } else { &label }, inputs![mask(width)]);
        }
        cases.in_every_arrangement(&label, inputs![noise(draw, connectivity, &[3, 5, 35])]);
        cases.dense(&measure, inputs![draw.mask(&[3, 4, 33], 0.9)]);
        for options in [all.bounds(false), all.centroid(false), all.bounds(false).centroid(false)] {
            cases.odd(&ConnectedComponentsWithStats(connectivity, options), inputs![mask(19)]);
        }
        for options in [all, all.capacity(1), all.capacity(3), all.capacity(300).bounds(false)] {
            cases.dense(&ConnectedComponentsWithStats(connectivity, options), inputs![mask(37)]);
            cases.dense(&Stats(connectivity, options), inputs![mask(37)]);
        }
        cases.dense(&ReadStats(connectivity, all.capacity(200)), inputs![mask(21)]);
    }
    for dtype in dtypes(DType::is_int) {
        // Values that differ in their high bits alone, or in their low bits alone.
        let edges = edges(dtype);
        let values = [edges[0], edges[1], edges[7], edges[8], edges[11]];
        for connectivity in CONNECTIVITIES {
            let image = |width, values| draw.among(dtype, &shape(draw, connectivity, width), values);
            cases.dense(&ConnectedComponents(connectivity), inputs![image(draw.pick(&[9, 33, 65]), &values[..])]);
            cases.odd(&ConnectedComponentsWithStats(connectivity, all), inputs![image(17, &values[1..4])]);
        }
    }
    for connectivity in [Four, Eight] {
        let measure = ConnectedComponentsWithStats(connectivity, all);
        for mask in patterns([35, 67]) {
            cases.dense(&measure, inputs![mask]);
        }
        for shape in EMPTY.into_iter().chain([&[300, 1][..], &[1, 2100], &[70, 2, 3], &[150, 270]]) {
            cases.dense(&measure, inputs![noise(draw, connectivity, shape)]);
        }
    }
    cases.dense(&ConnectedComponentsWithStats(Six, all), inputs![noise(draw, Six, &[19, 18, 35])]);
    // The sum of x passes 32 bits.
    cases.dense(&ConnectedComponentsWithStats(Four, all), inputs![picture([1, 93_000], |_, _| true)]);
    cases.refused(&ReadStats(Four, all.capacity(4)), inputs![picture([3, 3], |y, x| (y + x) % 2 == 0)]);
}

pub(super) fn regions(cases: &mut Cases, draw: &Draw) {
    for connectivity in CONNECTIVITIES {
        let shapes: [&[usize]; 2] = match connectivity.spatial_rank() {
            2 => [&[13, 35], &[3, 9, 12]],
            _ => [&[6, 7, 9], &[2, 5, 6, 7]],
        };
        for shape in shapes {
            let mask = || noise(draw, connectivity, shape);
            for count in [0, 2, 1000] {
                cases.dense(&DropSmall(connectivity, count), inputs![mask()]);
                cases.odd(&KeepLargest(connectivity, count), inputs![mask()]);
            }
            cases.odd(&ClearBorder(connectivity), inputs![mask()]);
            cases.odd(&Retain(connectivity), inputs![mask(), draw.mask(shape, 0.2)]);
            cases.dense(&FillHoles(connectivity), inputs![draw.mask(shape, 0.7)]);
            cases.odd(&FillHoles(connectivity), inputs![draw.mask(shape, 0.85)]);
        }
    }
    for dtype in dtypes(|_| true) {
        for (fold, spikes) in
            [(SumPerLabel as fn(_) -> _, 0.0), (MeanPerLabel, 0.0), (MinPerLabel, 0.2), (MaxPerLabel, 0.2)]
        {
            let pair = |connectivity, shape: &[usize]| {
                inputs![noise(draw, connectivity, shape), draw.spiked(dtype, shape, spikes)]
            };
            let connectivity = draw.pick(&CONNECTIVITIES);
            cases.dense(&fold(Four), pair(Four, &[7, 37]));
            cases.odd(&fold(connectivity), pair(connectivity, &[3, 5, 9]));
        }
    }
    for dtype in [DType::U32, DType::I32, DType::F32] {
        cases.dense(&SumPerLabel(Eight), inputs![draw.mask(&[40, 130], 0.9), draw.plain(dtype, &[40, 130])]);
    }
    for mask in patterns([12, 35]) {
        for operation in
            &[DropSmall(Four, 2), KeepLargest(Four, 3), ClearBorder(Eight), FillHoles(Four), MinAreaRects(Eight)]
        {
            cases.dense(operation, inputs![&mask]);
        }
    }
    for shape in EMPTY {
        let mask = draw.mask(shape, 0.5);
        for operation in
            &[DropSmall(Four, 2), KeepLargest(Four, 1), ClearBorder(Four), FillHoles(Four), MinAreaRects(Four)]
        {
            cases.dense(operation, inputs![&mask]);
        }
        cases.dense(&SumPerLabel(Four), inputs![&mask, &mask]);
    }
    rectangles(cases, draw);
}

fn rectangles(cases: &mut Cases, draw: &Draw) {
    for connectivity in [Four, Eight] {
        for shape in [&[1, 1][..], &[1, 40], &[40, 1], &[3, 9, 12], &[33, 65]] {
            cases.odd(&MinAreaRects(connectivity), inputs![noise(draw, connectivity, shape)]);
        }
    }
    for step in 0..12 {
        let (sin, cos) = (f64::from(step) * 0.27).sin_cos();
        let ellipse = picture([41, 45], |y, x| {
            let (y, x) = (y as f64 - 20.2, x as f64 - 21.7);
            ((x * cos + y * sin) / 19.0).hypot((y * cos - x * sin) / 6.0) < 1.0
        });
        cases.dense(&MinAreaRects(Eight), inputs![ellipse]);
    }
}

//! Random cases of labelling, of what is asked of components, and of the other operations on whole images.

use ocelli_core::{Connectivity, DType, Interpolation, Scalar, StatsOptions};

use super::Call;
use crate::cases::draw::{Draw, edges};
use crate::cases::labels::{CONNECTIVITIES, noise, patterns};
use crate::cases::{inputs, is_number};
use crate::host::{self, Host};
use crate::operation::Operation::*;

/// The steps of the reference's distance transform, which compares all pairs on each line, per element of room.
const DISTANCE_STEPS: usize = 150;

/// Ragged patches of any size, with values from `choices`: most elements repeat a neighbour on one of the last axes.
fn patches(draw: &Draw, dtype: DType, shape: &[usize], choices: &[Scalar]) -> Host {
    let stride = |axes: usize| shape.iter().rev().take(axes).product::<usize>();
    let (len, fresh) = (stride(shape.len()), 0.5 / draw.magnitude(2000) as f64);
    let strides = draw.pick(&[&[1, stride(1)][..], &[1, stride(1), stride(2)], &[1], &[stride(1)]]).to_vec();
    let mut values = Vec::with_capacity(len);
    for index in 0..len {
        let neighbour = index.checked_sub(draw.pick(&strides)).filter(|_| !draw.chance(fresh));
        values.push(neighbour.map_or_else(|| draw.pick(choices), |neighbour| values[neighbour]));
    }
    host::tensor(dtype, shape, values)
}

fn mask(draw: &Draw, connectivity: Connectivity, shape: &[usize]) -> Host {
    let (width, others) = shape.split_last().expect("an image has axes");
    match draw.size(0..=6) {
        0 | 1 => noise(draw, connectivity, shape),
        2 => draw.any_mask(shape),
        3 => draw.pick(&patterns([others.iter().product(), *width])).reshape(shape).expect("the sizes agree"),
        _ => patches(draw, DType::Bool, shape, &edges(DType::Bool)),
    }
}

/// A mask, or integers that join by value.
fn subject(draw: &Draw, connectivity: Connectivity, shape: &[usize]) -> Host {
    if draw.chance(0.7) {
        return mask(draw, connectivity, shape);
    }
    let dtype = draw.dtype(DType::is_int);
    patches(draw, dtype, shape, &draw.shuffled(edges(dtype))[..draw.size(2..=6)])
}

pub(super) fn labelling(draw: &Draw, room: usize) -> Call {
    let connectivity = draw.pick(&CONNECTIVITIES);
    let shape = draw.images(connectivity.spatial_rank(), room);
    let mut options = StatsOptions::default().bounds(draw.chance(0.7)).centroid(draw.chance(0.7));
    if draw.chance(0.3) {
        options = options.capacity(draw.magnitude(shape.iter().rev().take(connectivity.spatial_rank()).product()));
    }
    let operation = draw.pick(&[
        ConnectedComponents(connectivity),
        ConnectedComponentsWithStats(connectivity, options),
        Stats(connectivity, options),
        ReadStats(connectivity, options),
    ]);
    (operation, inputs![subject(draw, connectivity, &shape)])
}

pub(super) fn regions(draw: &Draw, room: usize) -> Call {
    let (joins, count) = (draw.pick(&CONNECTIVITIES), draw.magnitude(room) - 1);
    let (dtype, shape) = (draw.dtype(|_| true), draw.images(joins.spatial_rank(), room));
    let image = || subject(draw, joins, &shape);
    match draw.size(0..=6) {
        0 => (draw.pick(&[DropSmall(joins, count), KeepLargest(joins, count), ClearBorder(joins)]), inputs![image()]),
        1 => (Retain(joins), inputs![image(), draw.any_mask(&shape)]),
        2 => (draw.pick(&[SumPerLabel(joins), MeanPerLabel(joins)]), inputs![image(), draw.plain(dtype, &shape)]),
        3 => (draw.pick(&[MinPerLabel(joins), MaxPerLabel(joins)]), inputs![image(), draw.values(dtype, &shape)]),
        4 => (FillHoles(joins), inputs![mask(draw, joins, &shape)]),
        _ => {
            let joins = draw.pick(&CONNECTIVITIES[..2]);
            (MinAreaRects(joins), inputs![subject(draw, joins, &draw.images(2, room))])
        }
    }
}

pub(super) fn images(draw: &Draw, room: usize) -> Call {
    let shape = draw.images(2, room);
    match draw.size(0..=5) {
        0 => {
            let dtype = draw.dtype(is_number);
            let few_values = draw.below(dtype, &shape, draw.magnitude(127));
            (OtsuThreshold, inputs![if draw.chance(0.5) { few_values } else { draw.plain(dtype, &shape) }])
        }
        1 | 2 => {
            let size = draw.shape(2, draw.magnitude(room / shape[..shape.len() - 2].iter().product::<usize>()));
            let (interpolation, image) = match draw.chance(0.5) {
                true => (Interpolation::Nearest, draw.values(draw.dtype(|_| true), &shape)),
                false => (Interpolation::Bilinear, draw.plain(draw.dtype(DType::is_float), &shape)),
            };
            (Resize([size[0], size[1]], interpolation), inputs![image])
        }
        _ => distance(draw, room),
    }
}

fn distance(draw: &Draw, room: usize) -> Call {
    let rank = draw.pick(&[2, 2, 3]);
    let steps = |shape: &[usize]| shape.iter().product::<usize>() * shape.iter().rev().take(rank).sum::<usize>();
    let mut shapes = (0..).map(|halvings| draw.images(rank, room >> halvings));
    let shape = shapes.find(|shape| steps(shape) <= DISTANCE_STEPS * room).expect("a small shape is affordable");
    let decades = draw.pick(&[0.0, 0.0, 1.0, 12.0]);
    let spacing = (0..rank).map(|_| 10f64.powf(decades * (2.0 * draw.unit() - 1.0))).collect();
    let mask = if draw.chance(0.5) { draw.any_mask(&shape) } else { mask(draw, Connectivity::Four, &shape) };
    (DistanceTransform(spacing), inputs![mask])
}

//! The overlap of each pair, as its definition reads.

use crate::reference::{Input, floats};
use crate::{BoxFormat, DType, HostData, Metric, Result, Scalar};

pub(crate) fn reference(first: Input<'_>, second: Input<'_>, format: BoxFormat) -> Result<HostData> {
    by_metric(first, second, format, Metric::Iou)
}

pub(crate) fn by_metric(first: Input<'_>, second: Input<'_>, format: BoxFormat, metric: Metric) -> Result<HostData> {
    let ([rows, columns], [others, _]) = (first.dims(), second.dims());
    let (a, b) = (floats(first)?, floats(second)?);
    let pair = |index: usize| {
        let (a, b) = (&a[index / others * columns..][..columns], &b[index % others * columns..][..columns]);
        Scalar::Float(if is_finite(a) && is_finite(b) { overlap(a, b, format, metric, first.dtype) } else { 0.0 })
    };
    HostData::from_scalars(first.dtype, (0..rows * others).map(pair))
}

pub(in crate::nms) fn is_finite(coordinates: &[f64]) -> bool {
    coordinates.iter().all(|coordinate| coordinate.is_finite())
}

pub(in crate::nms) fn overlap(a: &[f64], b: &[f64], format: BoxFormat, metric: Metric, dtype: DType) -> f64 {
    // One step in `f64`, rounded to `f32`, is that step in `f32`.
    let round = |value: f64| if dtype == DType::F32 { f64::from(value as f32) } else { value };
    // A box's interval along x (0) or y (1).
    let extent = |row: &[f64], axis: usize| {
        let (position, size) = (row[axis], row[axis + 2]);
        match format {
            BoxFormat::Xyxy => (position.min(size), position.max(size)),
            BoxFormat::Xywh => (position, round(position + size)),
            _ => (round(position - round(size / 2.0)), round(position + round(size / 2.0))),
        }
    };
    let quotient = |shared: f64, [a, b]: [f64; 2], round: &dyn Fn(f64) -> f64| match metric {
        Metric::Iou => shared / round(round(a + b) - shared),
        Metric::Ios if a.is_finite() && b.is_finite() => shared / a.min(b),
        Metric::Ios => 0.0,
    };
    let overlap = if format == BoxFormat::Rotated {
        let shared = rotated_intersection(a, b);
        if shared > 0.0 { quotient(shared, [a[2] * a[3], b[2] * b[3]], &|exact| exact).clamp(0.0, 1.0) } else { 0.0 }
    } else {
        let common = |axis| round(extent(a, axis).1.min(extent(b, axis).1) - extent(a, axis).0.max(extent(b, axis).0));
        let side = |row, axis| round(extent(row, axis).1 - extent(row, axis).0);
        let area = |row| round(side(row, 0) * side(row, 1));
        let shared = round(common(0) * common(1));
        if common(0) > 0.0 && common(1) > 0.0 { quotient(shared, [area(a), area(b)], &round) } else { 0.0 }
    };
    if overlap.is_nan() { 0.0 } else { round(overlap) }
}

/// Clips `b` to the four sides of `a` (Sutherland and Hodgman), in the frame where `a` is upright and centred.
fn rotated_intersection(a: &[f64], b: &[f64]) -> f64 {
    if [a[2], a[3], b[2], b[3]].iter().any(|&side| side <= 0.0) {
        return 0.0;
    }
    let turn = |[x, y]: [f64; 2], angle: f64| [x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()];
    let corner = |[u, v]: [f64; 2]| {
        let [x, y] = turn([u * b[2], v * b[3]], b[4]);
        turn([x + (b[0] - a[0]), y + (b[1] - a[1])], -a[4])
    };
    let mut polygon = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(corner).to_vec();
    let edges =
        |polygon: Vec<[f64; 2]>| (0..polygon.len()).map(move |i| (polygon[i], polygon[(i + 1) % polygon.len()]));
    for (axis, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
        let depth = |point: [f64; 2]| a[2 + axis] / 2.0 - sign * point[axis];
        for (from, to) in edges(std::mem::take(&mut polygon)) {
            if depth(from) >= 0.0 {
                polygon.push(from);
            }
            if (depth(from) >= 0.0) != (depth(to) >= 0.0) {
                let share = depth(from) / (depth(from) - depth(to));
                polygon.push([0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis])));
            }
        }
    }
    edges(polygon).map(|(from, to)| from[0] * to[1] - to[0] * from[1]).sum::<f64>().abs() / 2.0
}

//! Resampling, distances and enclosing rectangles.

use super::reduce::members;
use super::{Input, dense, elements, floats};
use crate::host::try_collect;
use crate::{HostData, Interpolation, Result, Scalar};

pub(super) fn resize(image: Input<'_>, [height, width]: [usize; 2], interpolation: Interpolation) -> Result<HostData> {
    let last = image.layout.rank() - 1;
    let (rows, columns) = (image.layout.shape()[last - 1], image.layout.shape()[last]);
    let outputs = 0..image.layout.len() / (rows * columns) * height * width;
    let outputs = outputs.map(|index| (index / width / height, index / width % height, index % width));
    let at = |plane: usize, y: usize, x: usize| (plane * rows + y) * columns + x;

    if interpolation == Interpolation::Nearest {
        let nearest =
            |index: usize, from: usize, to: usize| ((2 * index as u64 + 1) * from as u64 / (2 * to as u64)) as usize;
        let mut sources = outputs.map(|(plane, y, x)| at(plane, nearest(y, rows, height), nearest(x, columns, width)));
        return dense(image)?.pick(&mut sources);
    }
    // The two neighbours of an output's position, with their weights.
    let taps = |index: usize, from: usize, to: usize| {
        let position = ((index as f64 + 0.5) * from as f64 / to as f64 - 0.5).clamp(0.0, from as f64 - 1.0);
        [(position as usize, 1.0 - position.fract()), ((position as usize + 1).min(from - 1), position.fract())]
    };
    let values = floats(image)?;
    let blend = |(plane, y, x)| {
        let row = |y| taps(x, columns, width).iter().map(|&(x, weight)| weight * values[at(plane, y, x)]).sum::<f64>();
        Scalar::Float(taps(y, rows, height).iter().map(|&(y, weight)| weight * row(y)).sum())
    };
    HostData::from_scalars(image.dtype, outputs.map(blend))
}

/// A squared distance is a sum over the axes, so the least one can be sought along one axis after another.
pub(super) fn distance(mask: Input<'_>, spacing: [f64; 3]) -> Result<HostData> {
    let [_, depth, height, width] = mask.dims();
    let mut squared = try_collect(elements(mask)?.into_iter().map(|is_set| if is_set { f64::INFINITY } else { 0.0 }))?;
    for ((stride, size), step) in [(height * width, depth), (width, height), (1, width)].into_iter().zip(spacing) {
        let nearest = |index: usize| {
            let here = index / stride % size;
            let via = |there: usize| {
                squared[index - here * stride + there * stride] + (here.abs_diff(there) as f64 * step).powi(2)
            };
            (0..size).map(via).fold(f64::INFINITY, f64::min)
        };
        squared = try_collect((0..squared.len()).map(nearest))?;
    }
    Ok(try_collect(squared.iter().map(|squared| squared.sqrt() as f32))?.into())
}

type Point = [i128; 2];

pub(super) fn min_area_rects(labels: Input<'_>, capacity: usize) -> Result<HostData> {
    let [images, height, width] = labels.dims();
    let mut rects = Vec::new();
    for indices in members(&elements(labels)?, images, capacity)? {
        let points: Vec<Point> =
            indices.iter().map(|index| [(index % width) as i128, (index / width % height) as i128]).collect();
        rects.extend(if points.is_empty() { [0.0; 5] } else { min_area_rect(&points) });
    }
    Ok(rects.into())
}

/// One side of the least rectangle lies along an edge of the convex hull (Freeman and Shapira), so try each.
fn min_area_rect(points: &[Point]) -> [f32; 5] {
    let chains = [hull_chain(points.iter()), hull_chain(points.iter().rev())];
    let edges =
        chains.iter().flat_map(|chain| chain.windows(2)).map(|edge| [edge[1][0] - edge[0][0], edge[1][1] - edge[0][1]]);
    let upright = |[x, y]: Point| [[x, y], [-y, x], [-x, -y], [y, -x]].into_iter().find(|&[x, y]| -x < y && y <= x);
    // The least and greatest projection on a direction and on its normal, each times the direction's length.
    let spans = |[dx, dy]: Point| {
        [[dx, dy], [-dy, dx]].map(|[dx, dy]| {
            let projections = chains.iter().flatten().map(|[x, y]| x * dx + y * dy);
            projections.fold([i128::MAX, i128::MIN], |[least, greatest], next| [least.min(next), greatest.max(next)])
        })
    };
    let scaled_area = |direction| spans(direction).iter().map(|[least, greatest]| greatest - least).product::<i128>();
    let norm = |[x, y]: Point| x * x + y * y;
    let best = edges.filter_map(upright).min_by(|&a, &b| {
        let by_area = (scaled_area(a) * norm(b)).cmp(&(scaled_area(b) * norm(a)));
        by_area.then((a[1].abs() * b[0]).cmp(&(b[1].abs() * a[0]))).then(b[1].signum().cmp(&a[1].signum()))
    });
    let best = best.unwrap_or([1, 0]);
    let (length, [dx, dy]) = ((norm(best) as f64).sqrt(), best.map(|step| step as f64));
    let [u, v] = spans(best).map(|[least, greatest]| (least + greatest) as f64 / 2.0 / norm(best) as f64);
    let [width, height] = spans(best).map(|[least, greatest]| (greatest - least) as f64 / length);
    [u * dx - v * dy, u * dy + v * dx, width, height, dy.atan2(dx)].map(|value| value as f32)
}

/// One side of the convex hull of points that are sorted by row and column (Andrew's monotone chain).
fn hull_chain<'a>(points: impl Iterator<Item = &'a Point>) -> Vec<Point> {
    let mut chain: Vec<Point> = Vec::new();
    for &[x, y] in points {
        while let [.., [ax, ay], [bx, by]] = chain[..]
            && (bx - ax) * (y - ay) <= (by - ay) * (x - ax)
        {
            chain.pop();
        }
        chain.push([x, y]);
    }
    chain
}

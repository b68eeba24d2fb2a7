//! Simplifying closed polygons (Douglas and Peucker, 1973).

use std::ops::Range;

use crate::Result;
use crate::error::{ensure, named};
use crate::host::try_collect;
use crate::reference::filled;

/// The depth from which a chain is split within its middle half.
///
/// On a comb or a spiral the farthest point is always near an end, and the time would be quadratic. Other polygons stay
/// well short of this depth, and get the textbook's result.
const MAX_FREE_DEPTH: usize = 48;

type Point = [f64; 2];

/// Some of a closed polygon's points, in their order, with none of the rest farther than `epsilon` from the result.
///
/// This is Douglas and Peucker's method, from two points that lie far apart. Any polygon takes `O(n log n)` time.
///
/// # Errors
///
/// `InvalidArgument` for a negative or NaN `epsilon`, and for a coordinate that is not finite as an `f32`.
#[doc = example!("
let dented = [[0, 0], [0, 9], [9, 9], [9, 0], [5, 1]];
assert_eq!(simplify(&dented, 1.5)?, dented[..4]);
assert_eq!(simplify(&dented, 0.5)?, dented);
")]
pub fn simplify<T: Copy + Into<f64>>(polygon: &[[T; 2]], epsilon: f64) -> Result<Vec<[T; 2]>> {
    named("simplify", || {
        let mut is_kept = select(&try_collect(polygon.iter().map(|point| point.map(T::into)))?, epsilon)?.into_iter();
        let mut kept = try_collect(polygon.iter().copied())?;
        kept.retain(|_| is_kept.next() == Some(true));
        kept.shrink_to_fit();
        Ok(kept)
    })
}

/// Whether each point stays.
fn select(points: &[Point], epsilon: f64) -> Result<Vec<bool>> {
    ensure!(epsilon >= 0.0, InvalidArgument, "epsilon must be at least 0, not {epsilon}");
    let stray = points.iter().position(|point| point.iter().any(|&coordinate| !(coordinate as f32).is_finite()));
    ensure!(stray.is_none(), InvalidArgument, "point {} of the polygon is not finite", stray.unwrap_or(0));
    let (len, mut is_kept) = (points.len(), filled(false, points.len())?);
    if len == 0 {
        return Ok(is_kept);
    }
    // Indices from `len` go round a second time.
    let at = |index: usize| points[if index < len { index } else { index - len }];
    // The first of the points in `range` that is farthest from the segment between two others, and its squared distance.
    let farthest = |range: Range<usize>, [start, end]: [usize; 2]| {
        let distances = range.clone().map(|index| (index, squared_distance(at(index), at(start), at(end))));
        distances.fold((range.start, 0.0), |best, next| if next.1 > best.1 { next } else { best })
    };
    let one = farthest(0..len, [0, 0]).0;
    let other = farthest(one..one + len, [one, one]).0;

    // Each split takes a chain and leaves two, so there are never more than the depth.
    let mut chains = vec![([one, other], 0), ([other, one + len], 0)];
    while let Some((ends @ [start, end], depth)) = chains.pop() {
        let (mut split, distance) = farthest(start + 1..end, ends);
        if distance <= epsilon * epsilon {
            is_kept[start % len] = true;
            continue;
        }
        if depth >= MAX_FREE_DEPTH {
            let margin = (end - start) / 4;
            split = farthest(start + 1 + margin..end - margin, ends).0;
        }
        chains.extend([([start, split], depth + 1), ([split, end], depth + 1)]);
    }
    Ok(is_kept)
}

/// The square of the distance from `point` to the segment from `start` to `end`.
fn squared_distance(point: Point, start: Point, end: Point) -> f64 {
    let (minus, dot) =
        (|a: Point, b: Point| [a[0] - b[0], a[1] - b[1]], |a: Point, b: Point| a[0] * b[0] + a[1] * b[1]);
    let (segment, offset, past_end) = (minus(end, start), minus(point, start), minus(point, end));
    if dot(offset, segment) <= 0.0 {
        dot(offset, offset)
    } else if dot(past_end, segment) >= 0.0 {
        dot(past_end, past_end)
    } else {
        dot(offset, [-segment[1], segment[0]]).powi(2) / dot(segment, segment)
    }
}

//! The number of pixels in a flat region's convex hull, at a cost that follows its runs and not its bounds.
//!
//! The ends of the runs are already sorted, so each side of their hull takes one pass (Andrew, 1979). The hull that
//! counts is that of the midpoints of the pixels' edges. It has the same edges, moved outward by half a pixel along x
//! if they are steep, and along y if they are flat. The pixels beside one edge are then a sum of rounded quotients,
//! which has a closed form (Graham, Knuth and Patashnik, *Concrete Mathematics*, section 3.5).

use crate::Result;
use crate::region::runs::Run;

/// x and y.
pub(super) type Point = [i64; 2];

/// The pixels in the hull of one or more runs in row-major order. `chain` is working memory.
pub(super) fn convex_area(runs: &[Run], chain: &mut Vec<Point>) -> Result<u64> {
    chain.try_reserve(runs.len().saturating_sub(chain.len()))?;
    let rights = sum_of_right_ends(runs.iter().map(|run| [i64::from(run.end) - 1, run.y.into()]), chain);
    // The left side is the right one after a half turn.
    let lefts = -sum_of_right_ends(runs.iter().rev().map(|run| [-i64::from(run.left), -i64::from(run.y)]), chain);
    let rows = runs[runs.len() - 1].y - runs[0].y + 1;
    Ok((rights - lefts) as u64 + u64::from(rows))
}

/// The sum over the hull's rows of the last column in each, for points in row-major order.
fn sum_of_right_ends(points: impl Iterator<Item = Point>, chain: &mut Vec<Point>) -> i64 {
    chain.clear();
    for [x, y] in points {
        while let [.., [ax, ay], [bx, by]] = chain[..]
            && (bx - ax) * (y - ay) <= (x - ax) * (by - ay)
        {
            chain.pop();
        }
        chain.push([x, y]);
    }
    // Each edge has the row of its left end, and not that of its right one. So the rightmost corner's is left over.
    let edges = chain.iter().zip(&chain[1..]);
    let sums = edges.map(|(&[ax, ay], &[bx, by])| (by - ay) * ax.min(bx) + overhang((bx - ax).abs(), by - ay));
    sums.sum::<i64>() + chain.iter().map(|&[x, _]| x).fold(i64::MIN, i64::max)
}

/// The sum of `floor((dx * row + max(dx, dy) / 2) / dy)` over the rows `0..dy` of an edge.
fn overhang(dx: i64, dy: i64) -> i64 {
    let (mut divisor, mut rest) = (dx.max(dy) as u32, dx.min(dy) as u32);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    let (longer, divisor) = (dx.max(dy), i64::from(divisor));
    let is_odd_multiple = longer.trailing_zeros() == divisor.trailing_zeros();
    ((dx - 1) * (dy - 1) + divisor - 1 + longer - i64::from(is_odd_multiple) * divisor) / 2
}

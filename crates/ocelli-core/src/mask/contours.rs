//! The borders of a mask's components and holes, as Suzuki and Abe (1985) define them.
//!
//! No pixel is visited and no label is painted. The lines between set and clear pixels form closed *outlines* with
//! level and upright *sides*, whose corners two rows of bits give for 64 columns at once. Along a row, corners pair up
//! as the ends of level sides, and along a column as the ends of upright ones. A border is the pixels just inside an
//! outline: a side of length `n` is `n - 1` straight steps, and a concave corner is a diagonal step.
//!
//! The cost is a pass over the bits, and a few steps for each corner.

use std::hint::select_unpredictable;

use super::bits::{Bitmap, set_bits, word};
use crate::Result;
use crate::error::ensure;
use crate::host::try_collect;
use crate::limits::MAX_INDEXED;
use crate::reference::filled;

/// The closed border of a component, or of a hole in one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Contour {
    /// The `[x, y]` of the component's pixels at which the border changes direction, as OpenCV's `findContours` gives
    /// them with `CHAIN_APPROX_SIMPLE`. With y pointing down, the component is on the left of the way they take.
    pub points: Vec<[i32; 2]>,
    /// Whether it goes around a hole.
    pub is_hole: bool,
}

/// A corner of an outline, at the top left of the pixel `(x, y)`. Corners `2i` and `2i + 1` are the ends of a level side.
#[derive(Clone, Copy)]
struct Corner {
    x: i32,
    y: i32,
    /// The corner at the other end of its upright side.
    partner: u32,
    is_concave: bool,
    is_traced: bool,
}

pub(super) fn trace(mask: Bitmap<'_>, with_holes: bool) -> Result<Vec<Contour>> {
    let (mut corners, mut turns, mut contours) = (find_corners(mask)?, Vec::new(), Vec::new());
    for first in (0..corners.len()).step_by(2) {
        // An outline is first met at the top left of its component, which is convex, or of its hole, which is concave.
        let Corner { is_concave: is_hole, is_traced, .. } = corners[first];
        if is_traced {
            continue;
        }
        let len = follow(&mut corners, first + usize::from(is_hole), &mut turns)?;
        if with_holes || !is_hole {
            contours.try_reserve(1)?;
            contours.push(Contour {
                points: try_collect(turns[..len].iter().map(|&at| [at as i32, (at >> 32) as i32]))?,
                is_hole,
            });
        }
    }
    Ok(contours)
}

/// Every corner, in row-major order.
fn find_corners(mask: Bitmap<'_>) -> Result<Vec<Corner>> {
    let Bitmap { height, width, .. } = mask;
    let mut corners = Vec::new();
    if height * width == 0 {
        return Ok(corners);
    }
    // For each column, its latest corner: the top of the upright side that is open, if one is.
    let (mut tops, blank) = (filled(0u32, width + 1)?, filled(0, width.div_ceil(8))?);
    let row = |y: usize| if y < height { mask.row(y) } else { &blank };
    for y in 0..=height {
        let (above, below) = (row(y.wrapping_sub(1)), row(y));
        if above == below {
            continue;
        }
        let words = || above.as_chunks::<8>().0.iter().zip(below.as_chunks::<8>().0);
        let first = 64 * words().take_while(|(above, below)| above == below).count();
        let mut previous = [above, below].map(|row| first.checked_sub(64).map_or(0, |before| word(row, before)));
        for start in (first..=width).step_by(64) {
            // The four pixels around each of 64 points.
            let (north_east, south_east) = (word(above, start), word(below, start));
            let (north_west, south_west) = (north_east << 1 | previous[0] >> 63, south_east << 1 | previous[1] >> 63);
            previous = [north_east, south_east];
            if (north_east ^ south_east) | (north_west ^ south_west) == 0 {
                continue;
            }
            let (upward, downward) = (north_west ^ north_east, south_west ^ south_east);
            // Where set pixels touch only diagonally, two concave corners meet, so that those pixels are connected.
            let doubles = upward & downward & (north_west ^ south_west);
            let (turns, concave) = (upward ^ downward | doubles, north_west & south_east | north_east & south_west);
            corners.try_reserve(2 * 64)?;
            for bit in set_bits(turns) {
                let (x, index, has) = (start + bit, corners.len() as u32, |bits: u64| bits >> bit & 1 == 1);
                let top = tops[x];
                let corner =
                    Corner { x: x as i32, y: y as i32, partner: top, is_concave: has(concave), is_traced: false };
                corners.push(corner);
                if has(doubles) {
                    corners.push(corner);
                    corners[top as usize].partner = index + u32::from(has(north_west));
                    tops[x] = index + u32::from(has(north_east));
                } else {
                    // A corner that opens a side is its own partner, until the one that closes it comes.
                    corners[select_unpredictable(has(upward), top, index) as usize].partner = index;
                    tops[x] = index;
                }
            }
            ensure!(corners.len() <= MAX_INDEXED, Limit, "the outlines of a mask have more than {MAX_INDEXED} corners");
        }
    }
    Ok(corners)
}

/// A pixel, or a step from one to another, as `x + y * DOWN`.
type Vector = i64;
const DOWN: Vector = 1 << 32;

/// Writes the border along the outline that goes down from `start`, which is an end of its topmost side, to the start
/// of `turns`. Returns its length.
fn follow(corners: &mut [Corner], start: usize, turns: &mut Vec<Vector>) -> Result<usize> {
    let mut from = corners[start];
    let hole = i64::from(from.is_concave);
    let mut across = 2 * hole - 1;
    let (mut at, mut heading, mut len) = (i64::from(from.x) - hole + (i64::from(from.y) - hole) * DOWN, 0, 0);
    loop {
        if turns.len() < len + 4 {
            turns.try_reserve(len + 4)?;
            turns.resize(2 * len + 4, 0);
        }
        let index = from.partner as usize ^ 1;
        let (via, to) = (corners[index ^ 1], corners[index]);
        corners[index & !1].is_traced = true;

        // Whether steps make a turn is hard to predict, so nothing here branches on it.
        let mut walk = |step: Vector, count: i64| {
            turns[len] = at;
            len += usize::from((count > 0) & (step != heading));
            heading = select_unpredictable(count > 0, step, heading);
            at += count * step;
        };
        // No side is without length.
        let (height, width) = (i64::from(via.y - from.y), i64::from(to.x - via.x));
        let down = (height >> 63 | 1) * DOWN;
        walk(across + down, from.is_concave.into());
        walk(down, height.abs() - 1);
        across = width >> 63 | 1;
        walk(across + down, via.is_concave.into());
        walk(across, width.abs() - 1);
        if index == start {
            // A lone pixel takes no step, and is its own border.
            return Ok(len.max(1));
        }
        from = to;
    }
}

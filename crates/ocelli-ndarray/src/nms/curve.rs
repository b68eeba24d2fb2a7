//! Orders points along a Hilbert curve, so that neighbours in the order are neighbours in the plane.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use ocelli_core::Result;

use super::shape::{BLOCK, Real};
use super::sort::{entry, item, key, same_key, sort};
use crate::pool::Scratch;

/// The most bits of a coordinate. Two of them leave the top byte of a key for the group.
const AXIS_BITS: u32 = 12;
/// A cell with more points than this is ordered again at its own scale: two leaves of the tree.
const CROWDED: usize = 2 * BLOCK;

/// The entry that [`arrange`] takes for an item.
#[inline]
pub(super) fn member(group: u8, item: usize) -> u64 {
    entry(u32::from(group) << (2 * AXIS_BITS), item)
}

/// Sorts members by their group, then along the curve. `locate` gives an item's finite position.
///
/// The grid spans the points, so a far outlier puts all others in one cell. Such a cell gets a grid of its own.
pub(super) fn arrange<T: Real>(level: Level, members: &mut [u64], locate: impl Fn(usize) -> [T; 2]) -> Result<()> {
    let mut points = Scratch::<[[T; BLOCK]; 2]>::new(members.len().div_ceil(BLOCK))?;
    let mut crowded = vec![members];
    while let Some(members) = crowded.pop() {
        let (mut least, mut greatest) = ([T::INFINITY; 2], [-T::INFINITY; 2]);
        for ([xs, ys], members) in points.iter_mut().zip(members.chunks(BLOCK)) {
            for (at, &member) in members.iter().enumerate() {
                // Halving keeps the differences finite.
                let [x, y] = locate(item(member)).map(|at| at * T::rounded(0.5));
                (xs[at], ys[at]) = (x, y);
                least = [least[0].lesser(x), least[1].lesser(y)];
                greatest = [greatest[0].greater(x), greatest[1].greater(y)];
            }
        }
        let side = (greatest[0] - least[0]).greater(greatest[1] - least[1]).greater(T::MIN_POSITIVE);
        dispatch!(level, simd => set_keys(simd, members, &points, least, T::ONE / side));
        sort(level, members)?;

        let len = members.len();
        let samples = members.iter().step_by(CROWDED / 2);
        if samples.clone().zip(samples.skip(1)).any(|(first, second)| same_key(first, second)) {
            crowded.extend(members.chunk_by_mut(same_key).filter(|cell| (CROWDED + 1..len).contains(&cell.len())));
        }
    }
    Ok(())
}

/// Gives each member its distance along the curve through the unit square of `(point - origin) * scale`.
#[inline(always)]
fn set_keys<S: Simd, T: Real>(simd: S, members: &mut [u64], points: &[[[T; BLOCK]; 2]], origin: [T; 2], scale: T) {
    // A cell or two for each point is enough, and short keys are made and sorted faster.
    let bits = (members.len().max(1).ilog2() / 2 + 1).min(AXIS_BITS);
    for (members, point) in members.chunks_mut(BLOCK).zip(points) {
        let mut fractions = [[0; BLOCK]; 2];
        for axis in 0..2 {
            for (fraction, &at) in fractions[axis].iter_mut().zip(&point[axis]) {
                // Within 1..2, the mantissa is the fraction.
                let unit = Into::<f64>::into((at - origin[axis]) * scale) as f32;
                *fraction = ((unit * 0.999 + 1.0).to_bits() << (33 - f32::MANTISSA_DIGITS)) as i32;
            }
        }
        let mut distances = [0; BLOCK];
        for index in 0..BLOCK / S::i32s::LEN {
            let lanes = index * S::i32s::LEN..(index + 1) * S::i32s::LEN;
            let x = S::i32s::from_slice(simd, &fractions[0][lanes.clone()]);
            let y = S::i32s::from_slice(simd, &fractions[1][lanes.clone()]);
            distance(simd, x, y, bits).store_slice(&mut distances[lanes]);
        }
        for (member, distance) in members.iter_mut().zip(&distances) {
            *member = entry(key(*member) & (u32::MAX << (2 * AXIS_BITS)) | *distance as u32, item(*member));
        }
    }
}

/// How far along the curve lies the cell that the top `bits` of `x` and `y` name.
#[inline(always)]
fn distance<S: Simd>(simd: S, mut x: S::i32s, mut y: S::i32s, bits: u32) -> S::i32s {
    let mut distance = S::i32s::splat(simd, 0);
    for _ in 0..bits {
        let (right, far) = (x >> 31, y >> 31);
        distance = (distance << 2) | ((right & 3) ^ (far & 1));
        // In the two near quadrants the curve is transposed, and in the right one mirrored as well.
        let turn = (x ^ y ^ right) & !far;
        (x, y) = ((x ^ turn) << 1, (y ^ turn) << 1);
    }
    distance
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_is_walked_in_single_steps_even_beside_a_far_outlier() {
        let point =
            |index: usize| if index == 1024 { [1e300; 2] } else { [index % 32, index / 32].map(|at| at as f64) };
        let mut members: Vec<u64> = (0..=1024).map(|index| member(0, index)).collect();
        arrange(Level::new(), &mut members, point).unwrap();
        for pair in members[..1024].windows(2) {
            let ([x1, y1], [x2, y2]) = (point(item(pair[0])), point(item(pair[1])));
            assert_eq!((x1 - x2).abs() + (y1 - y2).abs(), 1.0);
        }
    }
}

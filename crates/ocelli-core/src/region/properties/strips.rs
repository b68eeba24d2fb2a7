//! A flat region as bits, and the perimeter and the Euler number, which are counts of small patterns in them.
//!
//! The region is cut into upright strips, each row of which is one word. A word overlaps the strips beside it by as
//! much as a pattern reaches, so strips are counted on their own. Only the rows that have a pixel are stored, with one
//! blank word for each gap, so the cost follows the runs however far apart a region's pieces lie.

use std::f64::consts::SQRT_2;

use crate::Result;
use crate::region::runs::Run;

/// How far a pattern reaches: to the neighbours of a pixel's neighbours.
const MARGIN: usize = 2;
/// The columns that a strip counts.
const WIDTH: usize = 64 - 2 * MARGIN;
/// Their bits.
const COUNTED: u64 = ((1 << WIDTH) - 1) << MARGIN;

#[derive(Default)]
struct Strip {
    rows: Vec<u64>,
    /// The y of the last row.
    bottom: u32,
}

/// One region at a time, in memory that serves the next one too.
#[derive(Default)]
pub(super) struct Strips {
    strips: Vec<Strip>,
    /// The indices of the strips that have rows.
    used: Vec<usize>,
}

impl Strips {
    /// Replaces the region by that of `runs`, which are in row-major order and within the columns `left..end`.
    pub(super) fn draw(&mut self, runs: &[Run], left: usize, end: usize) -> Result<()> {
        self.used.drain(..).for_each(|index| self.strips[index].rows.clear());
        let count = self.strips.len().max((end - left + MARGIN).div_ceil(WIDTH));
        self.used.try_reserve(count)?;
        self.strips.try_reserve(count - self.strips.len())?;
        self.strips.resize_with(count, Strip::default);
        for run in runs {
            let [first, last] = [run.left, run.end - 1].map(|x| x as usize - left + MARGIN);
            for index in first.saturating_sub(2 * MARGIN) / WIDTH..last / WIDTH + 1 {
                let (Strip { rows, bottom }, origin) = (&mut self.strips[index], index * WIDTH);
                let bits = u64::MAX << first.saturating_sub(origin) & u64::MAX >> (origin + 63).saturating_sub(last);
                rows.try_reserve(2)?;
                match rows.last_mut() {
                    Some(row) if run.y == *bottom => *row |= bits,
                    Some(_) if run.y == *bottom + 1 => rows.push(bits),
                    Some(_) => rows.extend([0, bits]),
                    None => {
                        self.used.push(index);
                        rows.push(bits);
                    }
                }
                *bottom = run.y;
            }
        }
        Ok(())
    }

    fn rows(&self) -> impl Iterator<Item = &[u64]> {
        self.used.iter().map(|&index| &self.strips[index].rows[..])
    }

    /// A border pixel has a side that is not shared with the region. Each adds a length that depends on how many
    /// border pixels are at its sides and at its corners (Benkrid, Crookes and Benkrid, 2000).
    pub(super) fn perimeter(&self) -> f64 {
        let [mut straight, mut diagonal, mut bent] = [0; 3];
        for rows in self.rows() {
            let ([mut above, mut here], [mut north, mut centre]) = ([0u64; 2], [0u64; 2]);
            for &below in rows.iter().chain(&[0, 0]) {
                let south = here & !(above & below & here << 1 & here >> 1);
                let sides = exactly([north, south, centre << 1, centre >> 1]);
                let corners = exactly([north << 1, north >> 1, south << 1, south >> 1]);
                straight += count(centre & (sides[2] | sides[3]) & (corners[0] | corners[1] | corners[2]));
                diagonal += count(centre & (sides[0] & corners[2] | sides[1] & corners[3]));
                bent += count(centre & sides[1] & (corners[1] | corners[2]));
                (above, here, north, centre) = (here, below, centre, south);
            }
        }
        straight as f64 + diagonal as f64 * SQRT_2 + bent as f64 * (1.0 + SQRT_2) / 2.0
    }

    /// The outward corners less the inward ones, of those that face up and left (Gray, 1971).
    pub(super) fn euler_number(&self) -> i64 {
        let pairs = self.rows().flat_map(|rows| [&0].into_iter().chain(rows).zip(rows));
        let outward = |above: u64, here: u64| count(here & !(here << 1 | above | above << 1));
        let inward = |above: u64, here: u64| count(above & here << 1 & !(above << 1));
        pairs.map(|(&above, &here)| outward(above, here) - inward(above, here)).sum()
    }
}

fn count(bits: u64) -> i64 {
    (bits & COUNTED).count_ones().into()
}

/// The bits that are set in exactly 0, 1, 2 and 3 of the words.
fn exactly([a, b, c, d]: [u64; 4]) -> [u64; 4] {
    let (ones, twos) = (a ^ b ^ c ^ d, (a & b) ^ (c & d) ^ ((a ^ b) & (c ^ d)));
    [!(a | b | c | d), ones & !twos, twos & !ones, ones & twos]
}

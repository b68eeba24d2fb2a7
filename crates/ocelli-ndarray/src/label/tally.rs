//! Adds up the statistics of labelled runs.

use super::numbering::{Numbering, Row};
use crate::bits::WORD;
use crate::region::Region;

/// Adds the runs of `rows`, of `width` elements each, to the region of their label, `regions[label - 1]`.
///
/// The first of them is row `origin` of an image whose planes have `height` rows.
#[inline(always)]
pub(super) fn tally<'a>(
    rows: impl Iterator<Item = Row<'a>>,
    labels: &[u32],
    origin: usize,
    [height, width]: [usize; 2],
    regions: &mut [Region],
) {
    let (mut y, mut z) = (origin % height, origin / height);
    for Row { filled, starts, runs_before } in rows {
        let words = filled[..width.div_ceil(WORD)].iter().zip(starts).zip(runs_before);
        for (column, ((&filled, &starts), &runs_before)) in words.enumerate() {
            // A run is added in pieces if it crosses words, or is that of a pair of rows.
            let continuing = filled & filled << 1 & !starts;
            let (mut firsts, mut lasts) = (filled & !continuing, filled & !(continuing >> 1));
            while firsts != 0 {
                let [left, right] = [firsts, lasts].map(|bits| (column * WORD) as u32 + bits.trailing_zeros());
                let label = labels[Numbering { runs_before, starts }.run_at(firsts) as usize];
                regions[label as usize - 1].add(left, right, y as u32, z as u32);
                (firsts, lasts) = (firsts & (firsts - 1), lasts & (lasts - 1));
            }
        }
        (y, z) = if y + 1 == height { (0, z + 1) } else { (y + 1, z) };
    }
}

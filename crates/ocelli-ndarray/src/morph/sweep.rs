//! Covers a row with blocks of vectors.

/// The vectors of a block at the end of a row, and in short rows.
const SMALL: usize = 4;

/// The body of a loop along a row.
pub(super) trait Sweep {
    /// Handles the `N` vectors from word `at` on.
    fn block<const N: usize>(&mut self, at: usize);
}

/// Covers `len` words, or one vector of `lanes` if that is more. Blocks may overlap.
///
/// A loop takes a block from one tap before it turns to the next, so `LARGE` is as many vectors as registers hold.
#[inline(always)]
pub(super) fn cover<const LARGE: usize>(lanes: usize, len: usize, mut sweep: impl Sweep) {
    let mut done = 0;
    if len >= LARGE * lanes {
        while done + (LARGE / 2) * lanes < len {
            sweep.block::<LARGE>(done.min(len - LARGE * lanes));
            done += LARGE * lanes;
        }
    }
    if len >= SMALL * lanes {
        while done + lanes < len {
            sweep.block::<SMALL>(done.min(len - SMALL * lanes));
            done += SMALL * lanes;
        }
    }
    while done < len {
        sweep.block::<1>(done.min(len.saturating_sub(lanes)));
        done += lanes;
    }
}

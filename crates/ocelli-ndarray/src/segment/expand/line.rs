//! One axis of the expansion: each place `x` of a line takes the least `(squares[i] + weight * (x - i)², labels[i])`.
//!
//! A short reach tries every offset, by vectors. A longer one takes the lower envelope of the parabolas (Felzenszwalb and
//! Huttenlocher, 2012), in linear time. Two of them cross once, and where that is on a place the lower label has it.

use ocelli_core::Result;

use super::super::keys::Key;
use crate::pool::Scratch;

/// The longest reach whose offsets are all tried.
const MAX_TRIED: usize = 16;

/// For each element of a layer, the nearest label so far and its squared distance.
pub(super) struct Nearest<K: Key> {
    pub squares: Scratch<K>,
    pub labels: Scratch<K>,
}

impl<K: Key> Nearest<K> {
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self { squares: Scratch::new(len)?, labels: Scratch::new(len)? })
    }

    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        self.squares.copy_from_slice(&other.squares);
        self.labels.copy_from_slice(&other.labels);
    }

    /// Lets the elements from `start` on take the `labels` that are nearer, though `extra` is added to their `squares`.
    #[inline(always)]
    pub fn offer(&mut self, start: usize, squares: &[K], labels: &[K], extra: K) {
        let own = self.squares[start..].iter_mut().zip(&mut self.labels[start..]);
        for ((best, best_label), (&square, &label)) in own.zip(squares.iter().zip(labels)) {
            let (old, new) = (*best, square + extra);
            let if_not_farther = if new < old { label } else { label.min(*best_label) };
            (*best, *best_label) = (old.min(new), if new > old { *best_label } else { if_not_farther });
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub len: usize,
    /// The farthest that a label travels.
    pub reach: usize,
    pub weight: i64,
    /// The square of what is out of reach: one more than the limit.
    pub far: i64,
}

/// A parabola of the lower envelope.
#[derive(Clone, Copy)]
struct Piece<K> {
    /// Its position in the line.
    site: i64,
    square: i64,
    label: K,
    /// From where on it is the lowest.
    from: i64,
}

impl Axis {
    pub fn new(len: usize, weight: u64, limit: u64) -> Self {
        let reach = (limit / weight).isqrt().min(len as u64 - 1) as usize;
        Self { len, reach, weight: weight as i64, far: limit as i64 + 1 }
    }

    /// Transforms every line of a layer, along which the elements lie `stride` apart.
    #[inline(always)]
    pub fn transform<K: Key>(self, stride: usize, from: &Nearest<K>, to: &mut Nearest<K>) -> Result<()> {
        let (span, len) = (self.len * stride, from.labels.len());
        if self.reach > MAX_TRIED {
            let (mut pieces, lines) = (Vec::new(), (0..len).step_by(span).flat_map(|first| first..first + stride));
            pieces.try_reserve_exact(self.len)?;
            lines.for_each(|first| self.by_envelope([first, stride], from, to, &mut pieces));
            return Ok(());
        }
        to.copy_from(from);
        for first in (0..len).step_by(span) {
            let (squares, labels) = (&from.squares[first..][..span], &from.labels[first..][..span]);
            for offset in 1..self.reach + 1 {
                let (shift, extra) = (offset * stride, K::of(self.weight * (offset * offset) as i64));
                to.offer(first + shift, &squares[..span - shift], labels, extra);
                to.offer(first, &squares[shift..], &labels[shift..], extra);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn by_envelope<K: Key>(
        self,
        [first, stride]: [usize; 2],
        from: &Nearest<K>,
        to: &mut Nearest<K>,
        pieces: &mut Vec<Piece<K>>,
    ) {
        let (len, reach, at) = (self.len as i64, self.reach as i64, |x: i64| first + x as usize * stride);
        pieces.clear();
        for site in 0..len {
            let mut piece =
                Piece { site, square: from.squares[at(site)].into(), label: from.labels[at(site)], from: 0 };
            to.squares[at(site)] = K::of(self.far);
            if piece.square < self.far {
                while let Some(last) = pieces.last() {
                    let from = self.overtakes(last, &piece);
                    if from > last.from {
                        piece.from = from;
                        break;
                    }
                    pieces.pop();
                }
                pieces.push(piece);
            }
        }
        let mut end = len;
        for &Piece { site, square, label, from } in pieces.iter().rev() {
            for x in from.max(site - reach)..end.min(site + reach + 1) {
                to.squares[at(x)] = K::of(self.far.min(square + self.weight * (x - site).pow(2)));
                to.labels[at(x)] = label;
            }
            end = end.min(from);
        }
    }

    /// The first place at which `later` beats `earlier`. If none is within reach of both, any between them serves.
    #[inline(always)]
    fn overtakes<K: Key>(self, earlier: &Piece<K>, later: &Piece<K>) -> i64 {
        let (gap, reach) = (later.site - earlier.site, self.reach as i64);
        if gap > 2 * reach {
            return later.site - reach;
        }
        let lead = later.square + self.weight * gap * gap - earlier.square - i64::from(later.label < earlier.label);
        earlier.site + lead.div_euclid(2 * self.weight * gap) + 1
    }
}

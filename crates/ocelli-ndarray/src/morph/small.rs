//! Small centred squares and crosses on numbers, straight from the image to the result.
//!
//! With so few taps, the stream's own loads and stores would be most of the work. Here four rows are made at once in
//! registers, for one store per vector. A square takes the minima down the columns, and slides those along the row. A
//! cross loads its arms.

use std::array::from_fn;

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ocelli_core::backend::Chord;
use ocelli_core::{Border, DType, Result};

use super::order::{Key, Order};
use super::shape::Images;
use super::vector::{SLIDING_BYTES, load, store, vector_bytes, window};
use crate::cpu::Cpu;
use crate::jobs;
use crate::pool::Scratch;
use crate::prefetch::prefetch_run;
use crate::simd::{dispatch, dispatch_up_to_avx2};

/// The rows that are made together.
const ROWS: usize = 4;
/// The greatest radii. Beyond them the stream is faster.
const MAX_SQUARE: usize = 3;
const MAX_CROSS: usize = 2;
/// From this many vectors on, it pays to write one more so that the others are aligned.
const ALIGNED_ROW_VECTORS: usize = 12;
/// The bytes that pay for waking a thread: about 0.1 ms.
const GRAIN: usize = 1 << 20;

/// One pass over images of one shape.
pub(super) struct Small<'a> {
    cpu: &'a Cpu,
    height: usize,
    width: usize,
    channels: usize,
    radius: usize,
    is_cross: bool,
    /// Otherwise the border repeats a pixel of the same window, and so changes nothing.
    is_constant: bool,
}

impl<'a> Small<'a> {
    /// The pass, if the footprint suits, a pixel fits a vector, and a row has a vector between the margins.
    pub fn new(images: &Images<'a>, chords: &[Chord]) -> Option<Self> {
        let Images { cpu, dims: [_, _, height, width, channels], dtype, border } = *images;
        let (radius, pixel, vector) = (chords.len() / 2, channels * dtype.size(), vector_bytes(cpu.level()));
        let has_shape = |is_cross: bool| {
            let chord = |y: isize| match is_cross && y != 0 {
                true => Chord { z: 0, y, x: 0, width: 1 },
                false => Chord { z: 0, y, x: -(radius as isize), width: 2 * radius + 1 },
            };
            chords.iter().copied().eq((-(radius as isize)..=radius as isize).map(chord))
        };
        // Wider numbers are costly to make keys of, and with AVX-512 the stream slides in registers too.
        let is_narrow = dtype.size() <= 2 && vector < SLIDING_BYTES;
        let can_slide = matches!(channels, 1 | 3) && 2 * radius * pixel <= vector;
        let is_cross = !has_shape(false);
        let suits = match is_cross {
            true => radius <= MAX_CROSS && is_narrow && has_shape(true),
            false => radius == 1 || (2..=MAX_SQUARE).contains(&radius) && is_narrow && can_slide,
        };
        let is_constant = match border {
            Border::Constant => true,
            Border::Replicate | Border::Reflect | Border::Reflect101 => false,
            _ => return None,
        };
        let fits = height >= ROWS && (pixel..=width.saturating_sub(2 * radius) * pixel).contains(&vector);
        (suits && fits && dtype != DType::Bool).then_some(Self {
            cpu,
            height,
            width,
            channels,
            radius,
            is_cross,
            is_constant,
        })
    }

    /// Fills `output`, whose rows the threads share in bands. `outside` is the constant border's bits.
    pub fn run<K: Key>(&self, order: Order<K>, outside: K, input: &[K], output: &mut [K]) -> Result<()> {
        let (len, step) = (self.width * self.channels, self.channels);
        let mut constant = Scratch::new(len)?;
        constant.fill(outside);
        let (beyond, fill) = (if self.is_constant { order.outside } else { Order::<K>::last() }, self.kernel());
        let band_rows = (input.len() / len).div_ceil(self.cpu.threads(size_of_val(input), GRAIN));
        jobs::for_each_chunk(output, band_rows * len, &|start, mut band| {
            let mut row = start / len;
            // Stands in for the rows that the last group of a plane or a band lacks.
            let mut spare = Scratch::new((ROWS - 1) * len)?;
            while !band.is_empty() {
                let (y, plane) = (row % self.height, &input[(row - row % self.height) * len..]);
                let mut sources = [&constant[..]; _];
                for (source, below) in sources.iter_mut().take(ROWS + 2 * self.radius).zip(y..) {
                    let nearest = below.clamp(self.radius, self.height - 1 + self.radius);
                    if below == nearest || !self.is_constant {
                        *source = window(plane, (nearest - self.radius) * len, len);
                    }
                }
                let count = ROWS.min(self.height - y).min(band.len() / len);
                let group = band.split_off_mut(..count * len).expect("the rows fit");
                let mut rows = group.chunks_exact_mut(len).chain(spare.chunks_exact_mut(len));
                let targets = from_fn(|_| rows.next().expect("a group has a row of its own"));
                fill(self.cpu.level(), Rows { order, beyond, step, sources, targets });
                row += count;
            }
            Ok(())
        })
    }

    fn kernel<K: Key>(&self) -> fn(Level, Rows<'_, K>) {
        fn narrow<K: Key, const RADIUS: usize, const CROSS: bool>(level: Level, rows: Rows<'_, K>) {
            if const { size_of::<K>() <= 2 } {
                dispatch_up_to_avx2!(level, simd => Group::<_, K, RADIUS, CROSS>::new(simd, rows).fill());
            }
        }
        match (self.radius, self.is_cross) {
            (1, false) => |level, rows| dispatch!(level, simd => Group::<_, K, 1, false>::new(simd, rows).fill()),
            (2, false) => narrow::<K, 2, false>,
            (_, false) => narrow::<K, MAX_SQUARE, false>,
            (1, true) => narrow::<K, 1, true>,
            (_, true) => narrow::<K, MAX_CROSS, true>,
        }
    }
}

/// A vector for each row that is being made.
type Minima<S, K> = [<K as fearless_simd::SimdIntElement>::Native<S>; ROWS];

/// The rows that are made together, and those that they are made from.
struct Rows<'a, K> {
    order: Order<K>,
    /// The key past either end of a row.
    beyond: K,
    /// The elements of a pixel.
    step: usize,
    sources: [&'a [K]; ROWS + 2 * MAX_SQUARE],
    targets: [&'a mut [K]; ROWS],
}

struct Group<'a, S, K, const RADIUS: usize, const CROSS: bool> {
    simd: S,
    rows: Rows<'a, K>,
}

impl<'a, S: Simd, K: Key, const RADIUS: usize, const CROSS: bool> Group<'a, S, K, RADIUS, CROSS> {
    /// With one length for all rows, the compiler checks each position once and not once per row.
    #[inline(always)]
    fn new(simd: S, mut rows: Rows<'a, K>) -> Self {
        let len = rows.sources[0].len();
        for row in 1..ROWS + 2 * RADIUS {
            rows.sources[row] = &rows.sources[row][..len];
        }
        let [a, b, c, d] = rows.targets;
        Self { simd, rows: Rows { targets: [&mut a[..len], &mut b[..len], &mut c[..len], &mut d[..len]], ..rows } }
    }

    #[inline(always)]
    fn fill(mut self) {
        let (lanes, len, step) = (K::Native::<S>::LEN, self.rows.sources[0].len(), self.rows.step);
        // Each of these vectors is right only in its outermost pixel. The others are written again.
        for (end, pixel) in (0..2 * RADIUS).map(|index| (index % 2, index / 2)) {
            let at = [pixel * step, len - lanes - pixel * step][end];
            let minima = self.by_loads(at, at - [pixel, RADIUS][end] * step, pixel + 1 + RADIUS, step);
            self.write(at, least::<S, K>(minima, [K::Native::<S>::splat(self.simd, self.rows.beyond); ROWS]));
        }

        let margin = RADIUS * step;
        let done = match step {
            1 if CROSS => self.write_arms(),
            1 => self.write_by_slides::<1>(),
            3 if !CROSS => self.write_by_slides::<3>(),
            _ => margin,
        };
        for at in (done..len - margin).step_by(lanes) {
            self.write_by_loads(at.min(len - margin - lanes), step);
        }
    }

    /// Goes on from the margin while whole vectors can be read, and returns how far it got. A pixel has `STEP` elements.
    #[inline(always)]
    fn write_by_slides<const STEP: usize>(&mut self) -> usize {
        let (lanes, len, margin) = (K::Native::<S>::LEN, self.rows.sources[0].len(), RADIUS * STEP);
        if 2 * margin > lanes || len < 2 * lanes {
            return margin;
        }
        let mut start = 0;
        if len >= ALIGNED_ROW_VECTORS * lanes {
            self.write_by_loads(margin, STEP);
            start = self.rows.targets[0][margin..].as_ptr().addr().wrapping_neg() / size_of::<K>() % lanes;
        }
        let mut left = self.down(start);
        while start + 2 * lanes <= len {
            let (next, mut minima) = (self.down(start + lanes), left);
            macro_rules! slide_by {
                ($($shift:literal)+) => {$(
                    if const { $shift % STEP == 0 && $shift <= 2 * RADIUS * STEP } {
                        for row in 0..ROWS {
                            minima[row] = minima[row].min(left[row].slide::<$shift>(next[row]));
                        }
                    }
                )+};
            }
            slide_by!(1 2 3 4 5 6 9 12 15 18);
            self.write(start + margin, minima);
            (left, start) = (next, start + lanes);
        }
        start + margin
    }

    /// The same for a cross on one channel, where the compiler can then drop the checks of its loads.
    #[inline(always)]
    fn write_arms(&mut self) -> usize {
        let (lanes, len, mut start) = (K::Native::<S>::LEN, self.rows.sources[0].len(), 0);
        while start + lanes + 2 * RADIUS <= len {
            self.write_by_loads(start + RADIUS, 1);
            start += lanes;
        }
        start + RADIUS
    }

    #[inline(always)]
    fn write_by_loads(&mut self, at: usize, step: usize) {
        self.write(at, self.by_loads(at, at - RADIUS * step, 2 * RADIUS + 1, step));
    }

    /// The minima for the vector at `at`, over `count` columns of the element from the vector at `first` on.
    #[inline(always)]
    fn by_loads(&self, at: usize, first: usize, count: usize, step: usize) -> Minima<S, K> {
        let mut minima =
            if CROSS { self.down(at) } else { [K::Native::<S>::splat(self.simd, Order::<K>::last()); ROWS] };
        for column in (0..count).map(|column| first + column * step) {
            minima = least::<S, K>(minima, if CROSS { self.keys(RADIUS, column) } else { self.down(column) });
        }
        minima
    }

    /// The minima down the element's height, for the vector at `at`.
    #[inline(always)]
    fn down(&self, at: usize) -> Minima<S, K> {
        let ([a, b, c], [x, y, z]) = (self.keys(0, at), self.keys(2 * RADIUS + 1, at));
        let (mut upper, mut lower) = (b.min(c), x.min(y));
        if RADIUS > 1 {
            let [mut shared] = self.keys(3, at);
            for row in 4..=2 * RADIUS {
                shared = shared.min(self.keys::<1>(row, at)[0]);
            }
            (upper, lower) = (upper.min(shared), lower.min(shared));
        }
        [upper.min(a), upper.min(x), lower.min(c), lower.min(z)]
    }

    /// The vector at `at` of `N` sources from `first` on.
    #[inline(always)]
    fn keys<const N: usize>(&self, first: usize, at: usize) -> [K::Native<S>; N] {
        let mut vectors = [K::Native::<S>::splat(self.simd, K::ZERO); N];
        for row in 0..N {
            vectors[row] = load(self.simd, window(self.rows.sources[first + row], at, K::Native::<S>::LEN), 0);
        }
        self.rows.order.encode::<S, _>(vectors)
    }

    /// Stores a vector in each row, and asks for as much of the next group's rows, in the order in which they lie.
    #[inline(always)]
    fn write(&mut self, at: usize, minima: Minima<S, K>) {
        let Rows { order, sources, targets, .. } = &mut self.rows;
        let (lanes, ahead) = (K::Native::<S>::LEN, sources[0].len() + ROWS * at);
        prefetch_run(sources[ROWS + 2 * RADIUS - 1], ahead, ROWS * lanes);
        prefetch_run(targets[ROWS - 1], ahead, ROWS * lanes);
        let minima = order.decode::<S, _>(minima);
        for row in 0..ROWS {
            store([minima[row]], &mut targets[row][at..at + lanes]);
        }
    }
}

#[inline(always)]
fn least<S: Simd, K: Key>(mut minima: Minima<S, K>, others: Minima<S, K>) -> Minima<S, K> {
    for row in 0..ROWS {
        minima[row] = minima[row].min(others[row]);
    }
    minima
}

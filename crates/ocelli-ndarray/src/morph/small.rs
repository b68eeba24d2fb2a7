//! Small centred squares, crosses and ellipses on numbers, straight from the image to the result.
//!
//! With so few taps, the stream's own loads and stores would be most of the work. Here four rows are made at once in
//! registers, for one store per vector. Each of these elements is a bar of its full width, and a stem of one column:
//!
//! ```text
//! # # # # #      . . # . .      . . # . .
//! # # # # #      # # # # #      . . # . .
//! # # # # #      # # # # #      # # # # #
//! # # # # #      # # # # #      . . # . .
//! # # # # #      . . # . .      . . # . .
//! ```
//!
//! The minima down the bar are slid along the row, and then meet those down the stem.

use std::array::from_fn;

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ocelli_core::backend::Chord;
use ocelli_core::{Border, DType, Result};

use super::order::{Key, Order};
use super::shape::Images;
use super::vector::{SLIDING_BYTES, Slide, load, store, window};
use crate::cpu::Cpu;
use crate::jobs;
use crate::pool::Scratch;
use crate::prefetch::prefetch_run;
use crate::simd::{dispatch, vector_bytes};

/// The rows that are made together.
const ROWS: usize = 4;
/// Beyond it, the stream is faster.
const MAX_RADIUS: usize = 4;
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
    /// How many rows of the bar lie above the centre.
    bar: usize,
    /// Otherwise the border repeats a pixel of the same window, and so changes nothing.
    is_constant: bool,
}

impl<'a> Small<'a> {
    /// The pass, if there is a kernel for the element and the pixels, and a row has two vectors.
    pub fn new(images: &Images<'a>, chords: &[Chord]) -> Option<Self> {
        let Images { cpu, dims: [_, _, height, width, channels], dtype, border } = *images;
        let (radius, pixel, vector) = (chords.len() / 2, channels * dtype.size(), vector_bytes(cpu.level()));
        let bar = chords.iter().filter(|chord| chord.width > 1).count() / 2;
        let chord = |y: isize| match y.unsigned_abs() <= bar {
            true => Chord { z: 0, y, x: -(radius as isize), width: 2 * radius + 1 },
            false => Chord { z: 0, y, x: 0, width: 1 },
        };
        // AVX2 has no minimum of wider numbers. With AVX-512 the stream is as fast, and SSE2 cannot slide.
        let is_narrow = dtype.size() <= 4 && (vector == SLIDING_BYTES || !cfg!(target_arch = "x86_64"));
        let has_kernel = match (radius, bar) {
            (1, 1) => matches!(channels, 1 | 3 | 4),
            (1, 0) | (2, _) | (3, 3) | (4, 4) => is_narrow && matches!(channels, 1 | 3),
            _ => false,
        };
        let suits = has_kernel
            && dtype != DType::Bool
            && chords.iter().copied().eq((-(radius as isize)..=radius as isize).map(chord))
            && height >= ROWS
            && (2 * radius * pixel..=width * pixel / 2).contains(&vector);
        let is_constant = match border {
            Border::Constant => true,
            Border::Replicate | Border::Reflect | Border::Reflect101 => false,
            _ => return None,
        };
        suits.then_some(Self { cpu, height, width, channels, radius, bar, is_constant })
    }

    /// Fills `output`, whose rows the threads share in bands. `outside` is the constant border's bits.
    pub fn run<K: Key>(&self, order: Order<K>, outside: K, input: &[K], output: &mut [K]) -> Result<()> {
        let (len, step) = (self.width * self.channels, self.channels);
        let mut constant = Scratch::new(len)?;
        constant.fill(outside);
        let (level, fill) = (self.cpu.level(), self.kernel());
        let band_rows = (input.len() / len).div_ceil(self.cpu.threads(size_of_val(input), GRAIN));
        jobs::for_each_chunk(output, band_rows * len, &|start, mut band| {
            let mut row = start / len;
            // With AVX2, it pays to order floats as integers until a row forbids it.
            let mut quick = order.of_plain_floats(outside).filter(|_| vector_bytes(level) == SLIDING_BYTES);
            let mut checked = row.saturating_sub(self.radius) * len;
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
                let unchecked = &input[checked..input.len().min((row + count + self.radius) * len)];
                quick = quick.filter(|_| dispatch!(level, [as_avx2], _ => order.are_plain(unchecked)));
                checked += unchecked.len();
                let order = quick.unwrap_or(order);
                let beyond = if self.is_constant { order.outside } else { Order::<K>::last() };
                fill(level, Rows { order, beyond, step, sources, targets });
                row += count;
            }
            Ok(())
        })
    }

    fn kernel<K: Key>(&self) -> fn(Level, Rows<'_, K>) {
        fn narrow<K: Key, const RADIUS: usize, const BAR: usize>(level: Level, rows: Rows<'_, K>) {
            match const { size_of::<K>() <= 4 } {
                true => dispatch!(level, [as_avx2], simd => Group::<_, K, RADIUS, BAR>::new(simd, rows).fill()),
                false => unreachable!("wide numbers have only the least square"),
            }
        }
        match (self.radius, self.bar) {
            (1, 1) => |level, rows| dispatch!(level, simd => Group::<_, K, 1, 1>::new(simd, rows).fill()),
            (1, _) => narrow::<K, 1, 0>,
            (2, 0) => narrow::<K, 2, 0>,
            (2, 1) => narrow::<K, 2, 1>,
            (2, _) => narrow::<K, 2, 2>,
            (3, _) => narrow::<K, 3, 3>,
            _ => narrow::<K, MAX_RADIUS, MAX_RADIUS>,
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
    sources: [&'a [K]; ROWS + 2 * MAX_RADIUS],
    targets: [&'a mut [K]; ROWS],
}

struct Group<'a, S, K, const RADIUS: usize, const BAR: usize> {
    simd: S,
    rows: Rows<'a, K>,
}

impl<'a, S: Simd, K: Key, const RADIUS: usize, const BAR: usize> Group<'a, S, K, RADIUS, BAR> {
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
        match self.rows.step {
            1 => self.fill_pixels_of::<1>(),
            3 => self.fill_pixels_of::<3>(),
            _ if const { RADIUS == 1 && BAR == 1 } => self.fill_pixels_of::<4>(),
            _ => unreachable!("only the least square has a kernel for four channels"),
        }
    }

    #[inline(always)]
    fn fill_pixels_of<const STEP: usize>(&mut self) {
        let (lanes, len, margin) = (K::Native::<S>::LEN, self.rows.sources[0].len(), RADIUS * STEP);
        assert!(2 * margin <= lanes && 2 * lanes <= len);
        self.write_ends::<STEP>();
        let misalignment = self.rows.targets[0][margin..].as_ptr().addr().wrapping_neg() / size_of::<K>() % lanes;
        let mut start = if len >= ALIGNED_ROW_VECTORS * lanes { misalignment } else { lanes };
        let mut left = self.down::<BAR>(start);
        while start + 2 * lanes <= len {
            let right = self.down::<BAR>(start + lanes);
            self.write(start + margin, Self::across::<STEP>(left, right));
            (left, start) = (right, start + lanes);
        }
    }

    /// Writes a vector and the margin at each end of the rows.
    #[inline(always)]
    fn write_ends<const STEP: usize>(&mut self) {
        let (lanes, len, margin) = (K::Native::<S>::LEN, self.rows.sources[0].len(), RADIUS * STEP);
        let beyond = [K::Native::<S>::splat(self.simd, self.rows.beyond); ROWS];
        let slide = Slide::new(self.simd, lanes - margin);
        for (is_last, at) in [(false, 0), (true, len - 2 * lanes)] {
            let (left, right) = (self.down::<BAR>(at), self.down::<BAR>(at + lanes));
            let inner = Self::across::<STEP>(left, right);
            let (left, right) = if is_last { (right, beyond) } else { (beyond, left) };
            let outer = Self::across::<STEP>(left, right);
            let (mut end, next) = if is_last { (inner, outer) } else { (outer, inner) };
            for row in 0..ROWS {
                end[row] = slide.of(end[row], next[row]);
            }
            self.write(at + margin, inner);
            self.write(if is_last { len - lanes } else { 0 }, end);
        }
    }

    /// The minima across the bar, given those down it for two successive vectors. They belong a margin into the first.
    #[inline(always)]
    fn across<const STEP: usize>(left: Minima<S, K>, right: Minima<S, K>) -> Minima<S, K> {
        let mut minima = left;
        macro_rules! slide_by {
            ($($shift:literal)+) => {$(
                if const { $shift % STEP == 0 && $shift <= 2 * RADIUS * STEP } {
                    for row in 0..ROWS {
                        minima[row] = minima[row].min(left[row].slide::<$shift>(right[row]));
                    }
                }
            )+};
        }
        slide_by!(1 2 3 4 5 6 7 8 9 12 15 18 21 24);
        minima
    }

    /// The minima from `REACH` rows above to as many below, for the vector at `at`.
    #[inline(always)]
    fn down<const REACH: usize>(&self, at: usize) -> Minima<S, K> {
        let top = RADIUS - REACH;
        if REACH == 0 {
            return self.keys(top, at);
        }
        let ([a, b, c], [x, y, z]) = (self.keys(top, at), self.keys(top + 2 * REACH + 1, at));
        let (mut upper, mut lower) = (b.min(c), x.min(y));
        if REACH > 1 {
            let [mut shared] = self.keys(top + 3, at);
            for row in 4..=2 * REACH {
                shared = shared.min(self.keys::<1>(top + row, at)[0]);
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

    /// Adds the stem to the bar's minima, and stores them. It also asks for as much of the next group's rows, in the order
    /// in which they lie.
    #[inline(always)]
    fn write(&mut self, at: usize, mut minima: Minima<S, K>) {
        if BAR < RADIUS {
            minima = least::<S, K>(minima, self.down::<RADIUS>(at));
        }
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

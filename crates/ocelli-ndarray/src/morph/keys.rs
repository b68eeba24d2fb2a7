//! The vector loops for numbers, which run on their [keys](super::order).

use std::ops::Range;

use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, MorphSpec, Stop, match_dtype};
use ocelli_core::{HostData, Result};

use super::chain::Chain;
use super::order::{Key, Order};
use super::small::Small;
use super::stream::{Kernels, Stream};
use super::sweep::{Sweep, cover};
use super::vector::{load, load_block, load_up_to, slides, store, store_up_to, window};
use crate::pool;
use crate::prefetch::prefetch_beyond;
use crate::simd::dispatch;

/// The vectors of a block: the registers of AVX2, which a minimum with an operand in memory can all use.
const BLOCK: usize = 16;

/// How a pass is run.
#[derive(Clone, Copy)]
pub(super) enum Pass<'a> {
    /// A stream for each piece of the footprint.
    Streams(&'a [Stream]),
    Small(&'a Small<'a>),
}

/// Runs one pass over numbers.
pub(super) fn apply(pass: Pass<'_>, spec: &MorphSpec, input: &HostData) -> Attempt<HostData> {
    fn keyed<K: Key>(
        pass: Pass<'_>,
        spec: &MorphSpec,
        input: &HostData,
        outside: &[u8],
        output: &mut [u8],
    ) -> Result<()> {
        let outside = bytemuck::pod_read_unaligned(outside);
        let order = Order::<K>::new(input.dtype(), spec.extremum, outside);
        let (input, output) = (bytemuck::cast_slice(input.as_bytes()), bytemuck::cast_slice_mut(output));
        match pass {
            Pass::Streams(streams) => streams
                .iter()
                .enumerate()
                .try_for_each(|(piece, stream)| stream.run(&Keys { stream, order, input }, piece > 0, output)),
            Pass::Small(small) => small.run(order, outside, input, output),
        }
    }
    let keyed = match input.dtype().size() {
        1 => keyed::<i8>,
        2 => keyed::<i16>,
        4 => keyed::<i32>,
        _ => keyed::<i64>,
    };
    match_dtype!(input.dtype(), T in numbers => {
        let (mut output, outside) = (pool::take::<T>(input.len())?, spec.border_value.cast::<T>());
        keyed(pass, spec, input, bytemuck::bytes_of(&outside), bytemuck::cast_slice_mut(&mut output))?;
        Ok(pool::share(output))
    }, _ => Err(Stop::UNSUPPORTED))
}

struct Keys<'a, K> {
    stream: &'a Stream,
    order: Order<K>,
    input: &'a [K],
}

impl<K: Key> Kernels for Keys<'_, K> {
    type Word = K;
    type Output = K;

    fn outside(&self) -> K {
        self.order.outside
    }

    fn load(&self, first: usize, slots: &mut [K]) {
        let Stream { level, slot, column, .. } = self.stream;
        match column {
            Some(column) => dispatch!(*level, simd => column.load(simd, self.order, slot, self.input, first, slots)),
            None => dispatch!(*level, simd => self.encode_rows(simd, &self.input[first * slot.len..], slots)),
        }
        if slot.repeats.is_empty() {
            return;
        }
        for padded in slots.chunks_mut(slot.pitch) {
            match slot.channels {
                1 => slot.repeats.iter().for_each(|&(to, from)| padded[to] = padded[from]),
                channels => slot.repeats.iter().for_each(|&(to, from)| padded.copy_within(from..from + channels, to)),
            }
        }
    }

    fn reduce(&self, arena: &mut [K], taps: &[usize], target: Range<usize>) {
        dispatch!(self.stream.level, simd => Reduce { simd, arena, taps, target: target.start }.over(target.len()));
    }

    fn store(&self, arena: &mut [K], taps: &[usize], _: usize, rows: Range<usize>, output: &mut [K]) {
        dispatch!(self.stream.level, simd => self.decode_rows(simd, arena, taps, rows, output));
    }

    fn merge(&self, rivals: &[K], output: &mut [K]) {
        dispatch!(self.stream.level, simd => merge(simd, self.order, rivals, output));
    }
}

impl<K: Key> Keys<'_, K> {
    #[inline(always)]
    fn encode_rows<S: Simd>(&self, simd: S, mut from: &[K], mut slots: &mut [K]) {
        let (order, len, margin) = (self.order, self.stream.slot.len, self.stream.slot.margin);
        while let Some((padded, rest)) = slots.split_at_mut_checked(self.stream.slot.pitch) {
            let to = &mut padded[margin..];
            if len < K::Native::<S>::LEN {
                let inside = <K::Native<S> as SimdBase<S>>::Mask::from_bitmask(simd, (1 << len) - 1);
                let [keys] = order.encode::<S, _>([load_up_to(simd, from)]);
                store([inside.select(keys, K::Native::<S>::splat(simd, order.outside))], to);
            } else {
                cover::<BLOCK>(K::Native::<S>::LEN, len, Encode { simd, order, from, to });
            }
            (from, slots) = (&from[len..], rest);
        }
    }

    #[inline(always)]
    fn decode_rows<S: Simd>(&self, simd: S, arena: &[K], taps: &[usize], rows: Range<usize>, mut to: &mut [K]) {
        let (order, slot, len) = (self.order, &self.stream.slot, self.stream.slot.len);
        if slides::<S>() && !self.stream.plan.links.is_empty() {
            let chain = Chain::new(simd, order, arena, taps, &self.stream.plan.links, slot.channels);
            for row in rows {
                chain.write_row(row * slot.pitch + slot.margin, to.split_off_mut(..len).expect("the rows fit"));
            }
            return;
        }
        for row in rows {
            let from = &arena[row * slot.pitch + slot.margin..];
            if len < K::Native::<S>::LEN {
                store_up_to(order.decode::<S, _>(least::<S, K, 1>(simd, from, taps))[0], to);
            } else {
                cover::<BLOCK>(K::Native::<S>::LEN, len, Decode { simd, order, from, taps, to });
            }
            to = &mut to[len..];
        }
    }
}

#[inline(always)]
fn merge<S: Simd, K: Key>(simd: S, order: Order<K>, rivals: &[K], output: &mut [K]) {
    let lanes = K::Native::<S>::LEN;
    for (rivals, output) in rivals.chunks(lanes).zip(output.chunks_mut(lanes)) {
        let [rival, own] = order.encode::<S, _>([load_up_to(simd, rivals), load_up_to(simd, output)]);
        store_up_to(order.decode::<S, _>([rival.min(own)])[0], output);
    }
}

/// The minimum over the taps of `N` vectors.
#[inline(always)]
fn least<S: Simd, K: Key, const N: usize>(simd: S, arena: &[K], taps: &[usize]) -> [K::Native<S>; N] {
    let size = N * K::Native::<S>::LEN;
    let mut least: [K::Native<S>; N] = load_block(simd, window(arena, taps[0], size));
    for &tap in &taps[1..] {
        let block = window(arena, tap, size);
        for index in 0..N {
            least[index] = least[index].min(load::<S, K::Native<S>>(simd, block, index));
        }
    }
    least
}

/// From the image into the arena.
struct Encode<'a, S, K> {
    simd: S,
    order: Order<K>,
    from: &'a [K],
    to: &'a mut [K],
}

impl<S: Simd, K: Key> Sweep for Encode<'_, S, K> {
    #[inline(always)]
    fn block<const N: usize>(&mut self, at: usize) {
        let (simd, from) = (self.simd, window(self.from, at, N * K::Native::<S>::LEN));
        prefetch_beyond(from);
        store(self.order.encode::<S, _>(load_block::<S, _, N>(simd, from)), &mut self.to[at..]);
    }
}

/// Within the arena.
struct Reduce<'a, S, K> {
    simd: S,
    arena: &'a mut [K],
    taps: &'a [usize],
    target: usize,
}

impl<S: Simd, K: Key> Reduce<'_, S, K> {
    #[inline(always)]
    fn over(self, len: usize) {
        cover::<BLOCK>(K::Native::<S>::LEN, len, self);
    }
}

impl<S: Simd, K: Key> Sweep for Reduce<'_, S, K> {
    #[inline(always)]
    fn block<const N: usize>(&mut self, at: usize) {
        let least = least::<S, K, N>(self.simd, &self.arena[at..], self.taps);
        store(least, &mut self.arena[self.target + at..]);
    }
}

/// From the arena to the result.
struct Decode<'a, S, K> {
    simd: S,
    order: Order<K>,
    from: &'a [K],
    taps: &'a [usize],
    to: &'a mut [K],
}

impl<S: Simd, K: Key> Sweep for Decode<'_, S, K> {
    #[inline(always)]
    fn block<const N: usize>(&mut self, at: usize) {
        let (simd, to) = (self.simd, &mut self.to[at..][..N * K::Native::<S>::LEN]);
        prefetch_beyond(to);
        store(self.order.decode::<S, _>(least::<S, K, N>(simd, &self.from[at..], self.taps)), to);
    }
}

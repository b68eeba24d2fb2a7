//! Numbers the ids of label images in rising order, in memory that does not depend on how large they are.
//!
//! The images are read once, as runs. A small cache gives each run the entry that its id was last given, so there are
//! about as many entries as ids. Only the entries are sorted, and the labels are painted from the runs. An id that
//! drops out of the cache gets a second entry, which costs time and changes no result.

use bytemuck::{Pod, cast_slice};
use fearless_simd::{SimdIntElement, prelude::*};
use fearless_simd_macros::simd;
use ocelli_core::backend::Attempt;
use ocelli_core::limits::MAX_INDEXED;
use ocelli_core::{DType, HostData, Result};

use super::scan::{GRAIN, defaults};
use crate::bits::{WORD, equal_bits, lowest_bits, set_bits};
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::simd::dispatch;
use crate::{jobs, pool};

/// The cache has 2^12 places: more than the ids in a row of most images, and half of the L1 cache.
const CACHE_BITS: u32 = 12;
/// 2^64 over the golden ratio, which spreads consecutive ids evenly over the cache (Fibonacci hashing).
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
/// Runs up to this length are painted by a store of fixed size, which spares a branch that is hard to predict.
const SHORT: usize = 32;

pub(super) fn number_ids(cpu: &Cpu, ids: Input<'_>) -> Attempt<Vec<HostData>> {
    let ([images, size], data) = (ids.dims(), dense(cpu, ids)?);
    let (len, width) = (images * size, ids.dtype.size());
    let share = len.div_ceil(cpu.threads(len, GRAIN)).min(MAX_INDEXED);
    let parts = jobs::run(data.as_bytes().chunks(share * width).enumerate(), |(index, bytes)| {
        dispatch!(cpu.level(), simd => match width {
            1 => Part::read::<_, u8>(simd, bytes, index * share, size),
            2 => Part::read::<_, u16>(simd, bytes, index * share, size),
            4 => Part::read::<_, u32>(simd, bytes, index * share, size),
            _ => Part::read::<_, u64>(simd, bytes, index * share, size),
        })
    })?;

    let [numbers, counts] = number(&parts, images)?;
    // Labels that were made by counting are their own numbers.
    let entries = parts.iter().flat_map(|part| &part.entries);
    if ids.dtype == DType::I32 && entries.zip(&numbers).all(|(entry, &number)| entry.id == number as u64) {
        return Ok(vec![data, counts.into()]);
    }
    let (mut labels, mut rest) = (pool::take::<i32>(len)?, &numbers[..]);
    let own_numbers = parts.iter().map(|part| (part, rest.split_off(..part.entries.len()).expect("each has a number")));
    jobs::run(own_numbers.zip(labels.chunks_mut(share)), |((part, numbers), labels)| {
        dispatch!(cpu.level(), simd => part.paint(simd, numbers, labels));
        Ok(())
    })?;
    Ok(vec![pool::share(labels), counts.into()])
}

/// The label of each entry, part after part, and the count of each image.
fn number(parts: &[Part], images: usize) -> Result<[Vec<i32>; 2]> {
    let mut entries = Vec::new();
    entries.try_reserve_exact(parts.iter().map(|part| part.entries.len()).sum())?;
    entries.extend(parts.iter().flat_map(|part| &part.entries).copied().zip(0usize..));
    entries.sort_unstable_by_key(|&(entry, _)| entry);
    let (mut numbers, mut counts) = (defaults(entries.len())?, defaults(images)?);
    for equals in entries.chunk_by(|a, b| a.0 == b.0) {
        let Entry { image, id } = equals[0].0;
        counts[image] += i32::from(id != 0);
        equals.iter().for_each(|&(_, index)| numbers[index] = counts[image]);
    }
    Ok([numbers, counts])
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    image: usize,
    id: u64,
}

struct Run {
    len: u32,
    entry: u32,
}

/// One thread's stretch of the batch, as runs that go on through the rows of an image. The background has runs too.
#[derive(Default)]
struct Part {
    runs: Vec<Run>,
    entries: Vec<Entry>,
}

impl Part {
    /// Reads ids that begin at the element `start` of a batch, whose images have `size` elements.
    #[simd]
    fn read<S: Simd, T: SimdIntElement + Pod + Into<u64>>(
        simd: S,
        bytes: &[u8],
        start: usize,
        size: usize,
    ) -> Result<Self> {
        let (mut part, mut cache) = (Self::default(), [0u32; 1 << CACHE_BITS]);
        let all: &[T] = cast_slice(bytes);
        let (first, others) = all.split_at(all.len().min(size - start % size));
        for (image, ids) in (start / size..).zip([first].into_iter().chain(others.chunks(size))) {
            let mut left = 0;
            for x in (0..ids.len()).step_by(WORD) {
                let within = lowest_bits(ids.len() - x);
                part.runs.try_reserve(WORD)?;
                for last in set_bits(!equal_bits(simd, &ids[x..], &ids[x + 1..]) & within) {
                    let (entry, end) = (Entry { image, id: ids[x + last].into() }, x + last + 1);
                    let cached = &mut cache[(entry.id.wrapping_mul(SPREAD) >> (u64::BITS - CACHE_BITS)) as usize];
                    if part.entries.get(*cached as usize) != Some(&entry) {
                        *cached = part.entries.len() as u32;
                        part.entries.try_reserve(1)?;
                        part.entries.push(entry);
                    }
                    part.runs.push(Run { len: (end - left) as u32, entry: *cached });
                    left = end;
                }
            }
        }
        Ok(part)
    }

    /// Fills `labels` with the number of each run's entry. A short run writes past its end, and the next mends that.
    #[simd]
    fn paint<S: Simd>(&self, _simd: S, numbers: &[i32], mut labels: &mut [i32]) {
        for run in &self.runs {
            let (len, label) = (run.len as usize, numbers[run.entry as usize]);
            match labels.first_chunk_mut::<SHORT>() {
                Some(chunk) if len <= SHORT => *chunk = [label; SHORT],
                _ => labels[..len].fill(label),
            }
            labels = &mut labels[len..];
        }
    }
}

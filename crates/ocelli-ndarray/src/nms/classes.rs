//! Groups ranked candidates by class.

use std::ops::Range;

use fearless_simd::Level;
use ocelli_core::{DType, HostData, Result};

use super::sort::{entry, item, same_key, sort};
use crate::pool::Scratch;

/// The class ids of one image's boxes.
#[derive(Clone, Copy)]
pub(super) enum Classes<'a> {
    Narrow(&'a [i32]),
    Wide(&'a [i64]),
}

impl<'a> Classes<'a> {
    pub fn new(data: &'a HostData, range: Range<usize>) -> Result<Self> {
        Ok(match data.dtype() {
            DType::I32 => Self::Narrow(&data.as_slice()?[range]),
            _ => Self::Wide(&data.as_slice()?[range]),
        })
    }

    #[inline]
    fn id(self, index: usize) -> i64 {
        match self {
            Self::Narrow(ids) => ids[index].into(),
            Self::Wide(ids) => ids[index],
        }
    }

    /// An entry for each rank in `ranked`, sorted by a key that is equal within a class and only there.
    pub fn group(self, level: Level, ranked: &[u64]) -> Result<Scratch<u64>> {
        let id = |rank: usize| self.id(item(ranked[rank]));
        let mut members = Scratch::new(ranked.len())?;
        let mut all_fit = true;
        for (rank, member) in members.iter_mut().enumerate() {
            all_fit &= i32::try_from(id(rank)).is_ok();
            *member = entry(id(rank) as u32 ^ (1 << 31), rank);
        }
        if all_fit {
            sort(level, &mut members)?;
        } else {
            members.sort_unstable_by_key(|&member| (id(item(member)), item(member)));
            for (key, class) in (0..).zip(members.chunk_by_mut(|&a, &b| id(item(a)) == id(item(b)))) {
                class.iter_mut().for_each(|member| *member = entry(key, item(*member)));
            }
        }
        Ok(members)
    }
}

/// Splits grouped members into at most `count` shares of whole classes, as evenly as that allows.
pub(super) fn shares(mut members: &mut [u64], count: usize) -> impl Iterator<Item = &mut [u64]> {
    let even = members.len().div_ceil(count);
    std::iter::from_fn(move || {
        let last = *members[..even.min(members.len())].last()?;
        let end = members.partition_point(|member| *member < last || same_key(member, &last));
        members.split_off_mut(..end)
    })
}

//! Recognises bytes that are a mask in all but their dtype, as OpenCV's of 0 and 255 are.
//!
//! Labelled as a mask, they give the same result as by value, and much sooner.

use ocelli_core::Result;

use crate::cpu::Cpu;
use crate::dense::GRAIN;
use crate::jobs;
use crate::simd::dispatch;

/// The bytes that are searched at once. The search ends with the first such stretch that has a second value.
const STRETCH: usize = 4096;

/// Whether all of `bytes` that are not zero are equal.
pub(super) fn has_one_value(cpu: &Cpu, bytes: &[u8]) -> Result<bool> {
    let share = bytes.len().div_ceil(cpu.threads(bytes.len(), GRAIN));
    let spans = jobs::run(bytes.chunks(share), |bytes| Ok(dispatch!(cpu.level(), _ => Span::of(bytes))))?;
    Ok(spans.into_iter().fold(Span::EMPTY, Span::union).is_one_value())
}

/// The least and the greatest byte besides zero.
#[derive(Clone, Copy)]
struct Span {
    /// Less one, zero wraps round and is never the least.
    least_less_one: u8,
    greatest: u8,
}

impl Span {
    const EMPTY: Self = Self { least_less_one: u8::MAX, greatest: 0 };

    /// That of `bytes`, as far as they have one value.
    #[inline(always)]
    fn of(bytes: &[u8]) -> Self {
        let mut span = Self::EMPTY;
        for stretch in bytes.chunks(STRETCH) {
            for &byte in stretch {
                span = span.union(Self { least_less_one: byte.wrapping_sub(1), greatest: byte });
            }
            if !span.is_one_value() {
                break;
            }
        }
        span
    }

    #[inline(always)]
    fn union(self, other: Self) -> Self {
        Self {
            least_less_one: self.least_less_one.min(other.least_less_one),
            greatest: self.greatest.max(other.greatest),
        }
    }

    #[inline(always)]
    fn is_one_value(self) -> bool {
        self.least_less_one == self.greatest.wrapping_sub(1)
    }
}

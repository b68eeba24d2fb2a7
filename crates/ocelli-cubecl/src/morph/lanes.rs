//! A word as lanes of 1, 8, 16 or 32 bits, in which every extremum of every dtype is an unsigned minimum of keys.

use cubecl::prelude::*;
use ocelli_core::DType;
use ocelli_core::backend::Extremum;

use crate::argument::scalars;
use crate::element;

/// The bits of a lane.
pub(super) fn width(dtype: DType) -> u32 {
    if dtype == DType::Bool { 1 } else { element::width(dtype) }
}

/// A word with `value` in each lane.
pub(super) fn splat(value: u32, bits: u32) -> u32 {
    value * (u32::MAX / (u32::MAX >> (32 - bits)))
}

/// The highest bit of each lane.
fn signs(bits: u32) -> u32 {
    splat(1 << (bits - 1), bits)
}

scalars! {
    /// How values become keys. These are run-time values, so that all dtypes of a size share one kernel.
    pub(super) struct Order {
        /// The bits that are flipped first. For an integer that is all; a float is negated for a maximum.
        flip: u32,
        /// A float's fraction bits in each lane, or 0 for other dtypes.
        fraction: u32,
    }
}

impl Order {
    pub(super) fn new(dtype: DType, extremum: Extremum) -> Self {
        let bits = width(dtype);
        let reverse = if extremum == Extremum::Max { u32::MAX } else { 0 };
        if dtype.is_float() {
            let fraction = element::sign_bit(dtype) - 1 - element::infinity(dtype);
            Self { flip: reverse & signs(bits), fraction: splat(fraction, bits) }
        } else {
            Self { flip: reverse ^ if dtype.is_signed() { signs(bits) } else { 0 }, fraction: 0 }
        }
    }
}

/// Fills the lanes whose highest bit is set in `marks`, which has no other bits.
#[cube]
fn fill(marks: u32, #[comptime] bits: u32) -> u32 {
    marks | (marks - (marks >> comptime!(bits - 1)))
}

/// The keys of a word of values.
#[cube]
pub(super) fn to_keys(values: u32, order: Order, #[comptime] bits: u32) -> u32 {
    let signs = comptime!(signs(bits));
    let flipped = values ^ order.flip;
    // Only a NaN's magnitude carries into the sign bit, and a negative NaN is below every number.
    let negative = (flipped | ((flipped & !signs) + order.fraction)) & signs;
    let floats = (flipped | negative) ^ (fill(negative, bits) | signs);
    select(order.fraction == 0, flipped, floats)
}

/// The values of a word of keys.
#[cube]
pub(super) fn to_values(keys: u32, order: Order, #[comptime] bits: u32) -> u32 {
    let signs = comptime!(signs(bits));
    select(order.fraction == 0, keys, keys ^ (fill(!keys & signs, bits) | signs)) ^ order.flip
}

/// The lesser key in each lane.
#[cube]
pub(super) fn least(a: u32, b: u32, #[comptime] bits: u32) -> u32 {
    if comptime!(bits == 1) {
        a & b
    } else if comptime!(bits == 32) {
        a.min(b)
    } else {
        let signs = comptime!(signs(bits));
        // The set sign bit stops each lane's borrow, and survives if the rest of `a` is at least the rest of `b`.
        let rest = (a | signs) - (b & !signs);
        let take_b = fill(((a & !b) | (!(a ^ b) & rest)) & signs, bits);
        a ^ ((a ^ b) & take_b)
    }
}

//! Words as rows of 32 bits, inside kernels. No shift here reaches 32, which WGSL and CUDA treat differently.

use cubecl::prelude::*;

/// The bits in a word.
pub(crate) const BITS: usize = 32;

/// A word whose lowest `count` bits are set, for a count of up to 32.
#[cube]
pub(crate) fn low_bits(count: u32) -> u32 {
    select(count < 32, (1u32 << (count & 31)) - 1, u32::MAX)
}

/// The 32 bits that start `shift` bits into `low` and go on in `high`, for a shift below 32.
#[cube]
pub(crate) fn funnel(low: u32, high: u32, shift: u32) -> u32 {
    (low >> shift) | ((high << 1) << (31 - shift))
}

/// The sum of the places of a word's set bits. Each term takes one binary digit of the places.
#[cube]
pub(crate) fn sum_of_places(word: u32) -> u32 {
    (word & 0xaaaa_aaaau32).count_ones()
        + 2 * (word & 0xcccc_ccccu32).count_ones()
        + 4 * (word & 0xf0f0_f0f0u32).count_ones()
        + 8 * (word & 0xff00_ff00u32).count_ones()
        + 16 * (word >> 16).count_ones()
}

/// The high word of a product.
#[cube]
pub(crate) fn high_product(a: u32, b: u32) -> u32 {
    let middle = (a >> 16) * (b & 0xffff) + (((a & 0xffff) * (b & 0xffff)) >> 16);
    let other_middle = (a & 0xffff) * (b >> 16) + (middle & 0xffff);
    (a >> 16) * (b >> 16) + (middle >> 16) + (other_middle >> 16)
}

/// The four Bool elements of a word as four bits. The product moves the low bit of byte `i` to bit `24 + i`.
#[cube]
fn pack_nibble(bools: u32) -> u32 {
    ((bools & 0x0101_0101) * 0x0102_0408) >> 24
}

/// The low four bits as a word of Bool elements. The product moves bit `i` to the low bit of byte `i`.
#[cube]
pub(crate) fn unpack_nibble(bits: u32) -> u32 {
    ((bits & 0xf) * 0x0020_4081) & 0x0101_0101
}

/// The 32 elements of a dense Bool buffer from `first` on, low bit first.
#[cube]
pub(crate) fn packed_from(bools: &Array<u32>, first: usize) -> u32 {
    let mut low = 0u32;
    #[unroll]
    for nibble in 0..8usize {
        low |= pack_nibble(bools[first / 4 + nibble]) << comptime!(4 * nibble as u32);
    }
    funnel(low, pack_nibble(bools[first / 4 + 8]), (first % 4) as u32)
}

/// Word `index` of a dense Bool buffer whose rows of `len` elements are each packed into whole words.
#[cube]
pub(crate) fn packed_word(bools: &Array<u32>, index: usize, len: usize) -> u32 {
    let pitch = len.div_ceil(BITS);
    let x = index % pitch * BITS;
    packed_from(bools, index / pitch * len + x) & low_bits((len - x).min(BITS) as u32)
}

//! An image as two bits per pixel: whether it is *set*, and whether it is the *head* of a run of equal pixels.
//!
//! A run that goes on from the word before has no head in this word, but is a node of its own there.

use cubecl::prelude::*;

use super::forest;
use crate::argument::scalars;
use crate::bits::{BITS, low_bits, packed_word};
use crate::strided::Strided;

scalars! {
    /// A batch of images whose rows are cut into words of 32 pixels.
    pub(super) struct Words {
        count: usize,
        /// The words in a row.
        pitch: usize,
        width: usize,
        height: usize,
        depth: usize,
    }
}

/// The first pixel of each of a word's nodes.
#[cube]
pub(super) fn starts(set: u32, heads: u32) -> u32 {
    heads | (set & 1)
}

/// The node of the set pixel `x` in the row that begins at the word `row`.
#[cube]
pub(super) fn node_at(set: &Array<u32>, heads: &Array<u32>, row: usize, x: usize) -> u32 {
    let word = row + x / BITS;
    forest::node(word, (starts(set[word], heads[word]) & low_bits((x % BITS) as u32 + 1)).count_ones() - 1)
}

/// Makes each of a word's nodes a root.
#[cube]
fn plant(parents: &mut Array<u32>, word: usize, starts: u32, words: usize) {
    for run in 0..starts.count_ones() {
        let node = forest::node(word, run);
        parents[forest::slot(node, words)] = node;
    }
}

/// Finds the runs of a dense mask.
#[cube]
pub(super) fn pack_mask(
    mask: &Array<u32>,
    set: &mut Array<u32>,
    heads: &mut Array<u32>,
    parents: &mut Array<u32>,
    words: Words,
) {
    let word = ABSOLUTE_POS;
    if word < words.count {
        let bits = packed_word(mask, word, words.width);
        let mut carry = 0u32;
        let x = word % words.pitch * BITS;
        if x > 0 {
            let before = word / words.pitch * words.width + x - 1;
            carry = (mask[before / 4] >> (before % 4 * 8) as u32) & 1;
        }
        let own_heads = bits & !((bits << 1) | carry);
        set[word] = bits;
        heads[word] = own_heads;
        plant(parents, word, starts(bits, own_heads), words.count);
    }
}

/// Finds the runs of equal integers.
#[cube]
pub(super) fn pack_values(
    pixels: &Strided,
    set: &mut Array<u32>,
    heads: &mut Array<u32>,
    parents: &mut Array<u32>,
    words: Words,
) {
    let word = ABSOLUTE_POS;
    if word < words.count {
        let x = word % words.pitch * BITS;
        let first = word / words.pitch * words.width + x;
        let mut previous = 0u32;
        if x > 0 {
            previous = pixels.bits(first - 1);
        }
        let mut bits = 0u32;
        let mut changes = 0u32;
        for bit in 0..(words.width - x).min(BITS) {
            let value = pixels.bits(first + bit);
            bits |= u32::cast_from(value != 0) << bit as u32;
            changes |= u32::cast_from(value != previous) << bit as u32;
            previous = value;
        }
        set[word] = bits;
        heads[word] = bits & changes;
        plant(parents, word, starts(bits, bits & changes), words.count);
    }
}

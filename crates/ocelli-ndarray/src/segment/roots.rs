//! Gives each element of a forest the label of its root.
//!
//! A sweep forward shortens every path that leads backward, without a branch. After it, a sweep backward finds most roots
//! one or two links away, and halves the longer paths, which bounds the time by O(n log n). Each thread does so in a slab
//! of its own. A path can leave a slab only for the edge of another, so one thread then resolves those edges.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ocelli_core::{HostData, Result};

use super::grid::Grid;
use crate::jobs;

/// Writes the bytes of the `labels` at each element's root, or 0 where it is not `inside`. A root is its own parent.
pub(super) fn paint(
    grid: &Grid<'_>,
    parents: &mut [u32],
    labels: &HostData,
    inside: &[u8],
    output: &mut [u8],
) -> Result<()> {
    let (size, share) = (parents.len(), grid.share());
    jobs::for_each_chunk(parents, share, &|start, parents| {
        let mut slab = Slab { start: start as u32, parents };
        for index in 0..slab.parents.len() {
            slab.parents[index] = slab.parent(slab.parents[index]);
        }
        (0..slab.parents.len()).rev().for_each(|index| slab.resolve(index));
        Ok(())
    })?;
    let (edge, mut whole) =
        (grid.neighbours.last().map_or(0, |last| last.in_image as usize), Slab { start: 0, parents });
    for cut in (share..size).step_by(share) {
        (cut.saturating_sub(edge)..size.min(cut + edge)).for_each(|index| whole.resolve(index));
    }
    let copy = match labels.dtype().size() {
        1 => copy::<u8>,
        2 => copy::<u16>,
        4 => copy::<u32>,
        _ => copy::<u64>,
    };
    copy(parents, labels.as_bytes(), inside, share, output)
}

/// The parents of the elements from `start` on. An element outside counts as a root.
struct Slab<'a> {
    start: u32,
    parents: &'a mut [u32],
}

impl Slab<'_> {
    #[inline(always)]
    fn parent(&self, element: u32) -> u32 {
        self.parents.get(element.wrapping_sub(self.start) as usize).copied().unwrap_or(element)
    }

    /// Points the slab's element at `index` to its root.
    #[inline(always)]
    fn resolve(&mut self, index: usize) {
        let mut element = self.parents[index];
        self.parents[index] = loop {
            let parent = self.parent(element);
            let grandparent = self.parent(parent);
            if grandparent == parent {
                break parent;
            }
            self.parents[(element - self.start) as usize] = grandparent;
            element = grandparent;
        };
    }
}

/// Each element's parent is a root, or at an edge and so the child of one.
fn copy<L: Pod + Send + Sync>(
    parents: &[u32],
    labels: &[u8],
    inside: &[u8],
    share: usize,
    output: &mut [u8],
) -> Result<()> {
    let labels: &[L] = cast_slice(labels);
    jobs::for_each_chunk(cast_slice_mut(output), share, &|start, output| {
        for ((output, &parent), &inside) in output.iter_mut().zip(&parents[start..]).zip(&inside[start..]) {
            let label = labels[parents[parent as usize] as usize];
            *output = std::hint::select_unpredictable(inside != 0, label, L::zeroed());
        }
        Ok(())
    })
}

//! Greedy suppression by any metric, which also tells which kept box was first to suppress each other one.
//!
//! Each box that remains in its turn is kept, and removes the neighbours that it overlaps too much. So a box is met by
//! its first suppressor and by no later one. The cost is that of one search for each kept box: about linear.

use ocelli_core::{Metric, Result};

use crate::nms::{Image, Real};
use crate::pool::Scratch;

/// Writes the kept boxes' `indices`, and each box's place among them or that of its suppressor. Returns their number.
pub(super) fn suppress<T: Real>(
    image: &Image<'_, T>,
    metric: Metric,
    indices: &mut [i32],
    places: &mut [i32],
) -> Result<usize> {
    let (entries, mut suppressors) = (image.ranked()?, Scratch::<u32>::new(places.len())?);
    image.for_each_class(&entries, metric, image.spec.iou_threshold, &mut |class, neighbours| {
        for (position, winner) in class.iter().map(|entry| entry.index()).enumerate() {
            if neighbours.remains(position) {
                suppressors[winner] = winner as u32;
                neighbours.take(position, &mut |other, _| {
                    suppressors[class[other].index()] = winner as u32;
                    false
                });
            }
        }
        Ok(())
    })?;

    places.fill(-1);
    let mut count = 0;
    for index in entries.iter().map(|entry| entry.index()) {
        if suppressors[index] as usize != index {
            places[index] = places[suppressors[index] as usize];
        } else if count < indices.len() {
            (indices[count], places[index]) = (index as i32, count as i32);
            count += 1;
        }
    }
    Ok(count)
}

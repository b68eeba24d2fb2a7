//! What is measured for each label: statistics, folds of a second tensor, and least rectangles.

mod calipers;
mod hull;
mod measure;
mod reduce;
mod strips;
pub(crate) mod table;
mod wide;

pub(crate) use hull::min_area_rects;
pub(crate) use measure::measure;
pub(crate) use reduce::reduce;

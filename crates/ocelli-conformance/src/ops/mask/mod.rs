//! The operations on a model's masks.

pub(crate) mod contours;
pub(crate) mod overlap;
pub(crate) mod rle;
pub(crate) mod upsample;

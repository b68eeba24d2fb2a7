//! The operations on scored boxes.

pub(crate) mod geometry;
pub(crate) mod merge;
pub(crate) mod multiclass;
pub(crate) mod soft;

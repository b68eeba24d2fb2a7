//! The operations on pictures.

pub(crate) mod blur;
pub(crate) mod letterbox;
pub(crate) mod median;
pub(crate) mod warp;

//! Filters and warps of pictures.

crate::functions!();

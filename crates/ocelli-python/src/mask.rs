//! A model's masks.

crate::functions!();

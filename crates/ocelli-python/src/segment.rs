//! Seeds, and what grows from them.

crate::functions!();

//! What is asked of components. Each call labels its first input, or takes it as labels.

pub(crate) mod filter;
pub(crate) mod fold;
pub(crate) mod instances;
pub(crate) mod properties;
pub(crate) mod rects;
pub(crate) mod stats;

//! The operations on a model's masks.

/// An operation on a model's masks, for [`compute_many`](super::Backend::compute_many).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum MaskOp {}

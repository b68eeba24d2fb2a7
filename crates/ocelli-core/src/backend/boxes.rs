//! The operations on scored boxes.

/// An operation on scored boxes, for [`compute_many`](super::Backend::compute_many).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum BoxOp {}

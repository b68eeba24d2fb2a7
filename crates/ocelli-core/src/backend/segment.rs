//! The operations on seeds, and what grows from them.

/// An operation on seeds, and what grows from them, for [`compute_many`](super::Backend::compute_many).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SegmentOp {}

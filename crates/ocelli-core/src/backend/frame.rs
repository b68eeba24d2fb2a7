//! The operations on pictures.

/// An operation on pictures, for [`compute_many`](super::Backend::compute_many).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum FrameOp {}

//! The operations on label images.

/// An operation on label images, for [`compute_many`](super::Backend::compute_many).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum RegionOp {}

//! The operations on seeds, and what grows from them.

pub(crate) mod expand;
pub(crate) mod peaks;
pub(crate) mod reconstruct;
pub(crate) mod watershed;

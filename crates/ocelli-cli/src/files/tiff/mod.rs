//! TIFF pictures and stacks, of any dtype.

mod read;
mod write;

pub use read::read;
pub use write::write;

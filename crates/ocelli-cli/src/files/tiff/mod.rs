//! TIFF pictures and stacks, of any dtype.

mod colour;
mod jpeg;
mod page;
mod read;
mod write;

pub use read::read;
pub use write::write;

/// A decoder over a copy of the whole file, which may be changed.
type Decoder = tiff::decoder::Decoder<std::io::Cursor<Vec<u8>>>;

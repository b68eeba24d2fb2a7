//! TIFF pictures and stacks, of any dtype, with what ImageJ, OME, tifffile and GDAL say about them.

mod colour;
mod decode;
mod dialect;
#[cfg(test)]
mod fuzz;
mod heritage;
mod jpeg;
mod page;
mod read;
mod write;

pub use heritage::Heritage;
pub use read::read;
pub use write::write;

/// A decoder over a copy of the whole file, which may be changed.
type Decoder = tiff::decoder::Decoder<std::io::Cursor<Vec<u8>>>;

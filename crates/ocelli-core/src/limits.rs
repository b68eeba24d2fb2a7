//! The largest inputs that Ocelli takes. Anything larger is refused at once, with [`ErrorKind::Limit`].
//!
//! A later release may raise a limit.
//!
//! [`ErrorKind::Limit`]: crate::ErrorKind::Limit

/// The most axes of a tensor.
pub const MAX_RANK: usize = 8;

/// The most elements of a tensor, views included: 2^36, or a sixteenth of the address space if that is less.
pub const MAX_ELEMENTS: usize = 1 << if usize::BITS > 40 { 36 } else { usize::BITS - 4 };

/// The most items that labels, counts and indices can number, because they are `i32`: the pixels of one image to
/// label, the boxes of one image, the length of a sorted axis.
pub const MAX_INDEXED: usize = i32::MAX as usize;

/// The most cells in the box of a structuring element.
pub const MAX_ELEMENT_CELLS: usize = 1 << 24;

/// The most iterations of a morphological operation.
pub const MAX_ITERATIONS: usize = 1 << 16;

/// The longest side of an image whose minimum-area rectangles are taken, which keeps their arithmetic exact.
pub const MAX_RECT_SIDE: usize = 1 << 20;

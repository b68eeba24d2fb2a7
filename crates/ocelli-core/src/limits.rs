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

/// The greatest sigma of a Gaussian blur.
pub const MAX_SIGMA: f64 = 4096.0;

/// The most weights of a correlation.
pub const MAX_WEIGHTS: usize = 1 << 16;

/// The longest side of a warp's output, and how far from the input's origin its positions may lie, in pixels. This
/// keeps them within 64 bits. It binds a letterbox too, and a bilinear resize of integers or with channels last.
pub const MAX_WARP_REACH: usize = 1 << 21;

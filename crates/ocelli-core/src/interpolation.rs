/// How [`Tensor::resize`](crate::Tensor::resize) makes a sample. Pixel centres lie at half-integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest pixel, as PyTorch's `nearest-exact`. For any dtype.
    Nearest,
    /// A blend of the four nearest pixels, as PyTorch's `bilinear` without `align_corners`. For floats.
    Bilinear,
}

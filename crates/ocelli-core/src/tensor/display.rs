//! Printing tensors, with the middle of large ones left out.

use std::fmt;

use super::Tensor;
use crate::backend::Backend;
use crate::dtype::each_dtype;
use crate::raw::RawTensor;
use crate::{Result, Scalar};

/// A tensor with more elements is elided.
const MAX_WHOLE: usize = 256;
/// How many indices are shown at each end of an elided axis.
const EDGE: usize = 3;

/// Shows the dtype, shape and device, and reads nothing.
impl<B, const D: usize, K> fmt::Debug for Tensor<B, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({} on {})", self.raw, self.raw.device.backend.info())
    }
}

/// Shows the elements, and reads back only the rows that it shows. A precision applies to floats.
#[doc = example!(r#"
let x = Tensor::arange(0, 1000, 1, &device)?;
assert_eq!(x.to_string(), "[  0,   1,   2, ..., 997, 998, 999] i32[1000]");
"#)]
impl<B, const D: usize, K> fmt::Display for Tensor<B, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let raw = &self.raw;
        match Cells::read(raw, raw.layout.len() > MAX_WHOLE, f.precision()) {
            Ok(cells) => cells.write(f, cells.width(), 0, raw.rank())?,
            Err(error) => write!(f, "<{error}>")?,
        }
        write!(f, " {raw}")
    }
}

/// The text of the shown elements, nested by axis.
enum Cells {
    One(String),
    Gap,
    List(Vec<Cells>),
}

impl Cells {
    fn read(tensor: &RawTensor, elide: bool, precision: Option<usize>) -> Result<Self> {
        let text = |tensor: &RawTensor| -> Result<Vec<Self>> {
            let (data, precision) = (tensor.download()?, precision.filter(|_| tensor.dtype.is_float()));
            let one = |value: Scalar| each_dtype!(data.dtype(), T => Self::one(&value.cast::<T>(), precision));
            Ok(data.scalars()?.into_iter().map(one).collect())
        };
        let Some((&size, inner)) = tensor.shape().split_first() else { return Ok(text(tensor)?.remove(0)) };
        let size = if tensor.layout.is_empty() { 0 } else { size };
        let (head, tail) = if elide && size > 2 * EDGE { (0..EDGE, Some(size - EDGE..size)) } else { (0..size, None) };
        let mut items = Vec::new();
        for range in [head].into_iter().chain(tail) {
            if range.start > 0 {
                items.push(Self::Gap);
            }
            if inner.is_empty() {
                items.extend(text(&tensor.slice(0, range)?)?);
                continue;
            }
            for index in range {
                items.push(Self::read(&tensor.slice(0, index..index + 1)?.reshape(inner)?, elide, precision)?);
            }
        }
        Ok(Self::List(items))
    }

    fn one(value: &dyn fmt::Debug, precision: Option<usize>) -> Self {
        Self::One(precision.map_or_else(|| format!("{value:?}"), |digits| format!("{value:.digits$?}")))
    }

    fn width(&self) -> usize {
        match self {
            Self::One(text) => text.len(),
            Self::Gap => 0,
            Self::List(items) => items.iter().map(Self::width).max().unwrap_or(0),
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, width: usize, depth: usize, rank: usize) -> fmt::Result {
        let items = match self {
            Self::One(text) => return write!(f, "{text:>width$}"),
            Self::Gap => return f.write_str("..."),
            Self::List(items) => items,
        };
        let breaks = rank - depth - 1;
        let separator =
            format!(",{}{}", "\n".repeat(breaks.min(2)), " ".repeat(if breaks == 0 { 1 } else { depth + 1 }));
        f.write_str("[")?;
        for (index, item) in items.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { &separator })?;
            item.write(f, width, depth + 1, rank)?;
        }
        f.write_str("]")
    }
}

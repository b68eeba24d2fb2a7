//! Elements in host memory: what goes to a device and what comes back.

mod borrowed;
mod strided;

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use borrowed::read_in_place;

use crate::dtype::each_dtype;
use crate::error::ensure;
use crate::{DType, Primitive, Result, Scalar};

/// A flat, immutable, shared slice of one dtype, with any owner. Cloning and slicing it copy nothing.
///
/// ```
/// # use ocelli_core::HostData;
/// let frame: std::sync::Arc<[u8]> = [1, 2, 3, 4].into();
/// let data = HostData::from_owner(frame.clone()).slice(1..3)?;
/// assert!(std::ptr::eq(data.as_slice::<u8>()?, &frame[1..3]));
/// # Ok::<(), ocelli_core::Error>(())
/// ```
#[derive(Clone)]
pub struct HostData {
    dtype: DType,
    /// An `Owner<T>` of the dtype's primitive, or one that points into other memory.
    owner: Arc<dyn Any + Send + Sync>,
    range: Range<usize>,
    /// Whether the owner is a loan, which each call of a kernel asks.
    is_lent: bool,
}

/// How many elements are held beside their reference count: a scalar operand, a count, or a box with its score.
const INLINE: usize = 8;

/// Why reading data as its own dtype does not fail.
const READABLE: &str = "there is memory for the copy of borrowed data";

enum Owner<T> {
    Vec {
        values: Vec<T>,
        recycle: fn(Vec<T>),
    },
    /// A few elements, and zeros after them.
    Inline([T; INLINE]),
    Foreign(Box<dyn AsRef<[T]> + Send + Sync>),
}

impl<T> Owner<T> {
    #[inline]
    fn values(&self) -> &[T] {
        match self {
            Self::Vec { values, .. } => values,
            Self::Inline(values) => values,
            Self::Foreign(owner) => (**owner).as_ref(),
        }
    }
}

impl<T> Drop for Owner<T> {
    fn drop(&mut self) {
        if let Self::Vec { values, recycle } = self {
            recycle(std::mem::take(values));
        }
    }
}

impl HostData {
    #[inline]
    fn new<T: Primitive>(owner: Owner<T>) -> Self {
        Self { dtype: T::DTYPE, range: 0..owner.values().len(), owner: Arc::new(owner), is_lent: false }
    }

    /// Shares the elements of any owner, such as an `Arc<[u8]>`. It must give the same slice every time.
    pub fn from_owner<T: Primitive>(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        Self::new(Owner::Foreign(Box::new(owner)))
    }

    /// Takes a `Vec`, and hands it to `recycle` when the last clone is dropped, so that a pool can use it again.
    #[inline]
    pub fn recycled<T: Primitive>(values: Vec<T>, recycle: fn(Vec<T>)) -> Self {
        Self::new(Owner::Vec { values, recycle })
    }

    /// Copies elements from their bytes, which are in the host's byte order and need no alignment.
    ///
    /// Fails unless the bytes are a whole number of elements, and each `bool` is 0 or 1.
    pub fn from_bytes(dtype: DType, bytes: &[u8]) -> Result<Self> {
        let length = bytes.len();
        ensure!(length.is_multiple_of(dtype.size()), Shape, "{length} bytes are no whole number of {dtype} elements");
        if dtype == DType::Bool {
            check_bools(bytes)?;
        }
        each_dtype!(dtype, T => {
            let values = bytes.chunks_exact(size_of::<T>()).map(bytemuck::checked::pod_read_unaligned::<T>);
            Ok(try_collect(values)?.into())
        })
    }

    /// Copies `values`.
    #[inline]
    pub fn from_slice<T: Primitive>(values: &[T]) -> Result<Self> {
        if values.len() > INLINE {
            return Ok(try_collect(values.iter().copied())?.into());
        }
        let inline = std::array::from_fn(|index| values.get(index).copied().unwrap_or(T::ZERO));
        Ok(Self { dtype: T::DTYPE, range: 0..values.len(), owner: Arc::new(Owner::Inline(inline)), is_lent: false })
    }

    /// The one element `value`, which must fit `dtype`.
    pub(crate) fn from_scalar(dtype: DType, value: Scalar) -> Result<Self> {
        each_dtype!(dtype, T => Self::from_slice(&[value.fit::<T>()?]))
    }

    /// Casts each of `values` to `dtype`.
    pub(crate) fn from_scalars(dtype: DType, mut values: impl ExactSizeIterator<Item = Scalar>) -> Result<Self> {
        fn collect(dtype: DType, values: &mut dyn ExactSizeIterator<Item = Scalar>) -> Result<HostData> {
            each_dtype!(dtype, T => Ok(try_collect(values.map(Scalar::cast::<T>))?.into()))
        }
        collect(dtype, &mut values)
    }

    /// The element at `index`, which is below the length.
    pub(crate) fn scalar(&self, index: usize) -> Scalar {
        each_dtype!(self.dtype, T => self.with_slice(|elements: &[T]| elements[index].into()).expect(READABLE))
    }

    /// Every element, without its type.
    pub(crate) fn scalars(&self) -> Result<Vec<Scalar>> {
        each_dtype!(self.dtype, T => self.with_slice(|elements: &[T]| try_collect(elements.iter().map(|&element| element.into())))?)
    }

    /// The elements at `positions`, bit for bit. A position past the end gives zero.
    pub(crate) fn pick(&self, positions: &mut dyn ExactSizeIterator<Item = usize>) -> Result<Self> {
        each_dtype!(self.dtype, T => self.with_slice(|elements: &[T]| {
            Ok(try_collect(positions.map(|at| if at < elements.len() { elements[at] } else { T::default() }))?.into())
        })?)
    }

    /// The elements, where `T` is known to be their type.
    #[inline(never)]
    fn elements<T: Primitive>(&self) -> &[T] {
        self.as_slice().expect(READABLE)
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.range.len()
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// Shares the elements in `range`, which must lie inside the data.
    pub fn slice(&self, range: Range<usize>) -> Result<Self> {
        let len = self.len();
        ensure!(range.start <= range.end && range.end <= len, Shape, "the range {range:?} is outside {len} elements");
        Ok(Self { range: self.range.start + range.start..self.range.start + range.end, ..self.clone() })
    }

    /// The elements. Fails unless `T` is exactly their type. Of [lent](Self::lend) data, these are a copy.
    #[inline]
    pub fn as_slice<T: Primitive>(&self) -> Result<&[T]> {
        match self.owner.downcast_ref::<Owner<T>>() {
            Some(owner) => Ok(&owner.values()[self.range.clone()]),
            None => self.borrowed_slice(),
        }
    }

    /// The elements' bytes, in the host's byte order. Of [lent](Self::lend) data, these are a copy.
    ///
    /// # Panics
    ///
    /// If there is no memory for that copy, or for that of [`as_bool`](Self::as_bool).
    /// [`with_bytes`](Self::with_bytes) returns an error instead.
    pub fn as_bytes(&self) -> &[u8] {
        each_dtype!(self.dtype, T => bytemuck::cast_slice(self.elements::<T>()))
    }

    /// The elements, to be written: where they lie if this is their only owner, and otherwise in a copy that it keeps.
    ///
    /// Fails unless `T` is exactly their type.
    ///
    /// ```
    /// # use ocelli_core::HostData;
    /// let mut data = HostData::from(vec![1u8, 2]);
    /// let earlier = data.clone();
    /// data.make_mut::<u8>()?[0] = 9;
    /// assert_eq!((data.as_slice::<u8>()?, earlier.as_slice::<u8>()?), (&[9, 2][..], &[1, 2][..]));
    /// # Ok::<(), ocelli_core::Error>(())
    /// ```
    pub fn make_mut<T: Primitive>(&mut self) -> Result<&mut [T]> {
        if self.own_vec::<T>().is_none() {
            *self = self.with_slice(|elements: &[T]| try_collect(elements.iter().copied()))??.into();
        }
        let range = self.range.clone();
        Ok(&mut self.own_vec().expect("nothing shares a fresh copy")[range])
    }

    /// The `Vec` that holds the elements, unless something else shares it.
    fn own_vec<T: Primitive>(&mut self) -> Option<&mut Vec<T>> {
        match Arc::get_mut(&mut self.owner)?.downcast_mut()? {
            Owner::Vec { values, .. } => Some(values),
            _ => None,
        }
    }

    /// Whether other data has the same owner.
    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.owner) > 1
    }

    /// The elements as a `Vec`: the very one that went in if nothing else shares it, or else a copy.
    ///
    /// Fails unless `T` is exactly their type.
    pub fn into_vec<T: Primitive>(mut self) -> Result<Vec<T>> {
        if let Range { start: 0, end } = self.range
            && let Some(values) = self.own_vec()
        {
            values.truncate(end);
            return Ok(std::mem::take(values));
        }
        self.with_slice(|elements| try_collect(elements.iter().copied()))?
    }
}

impl<T: Primitive> From<Vec<T>> for HostData {
    fn from(values: Vec<T>) -> Self {
        Self::recycled(values, drop)
    }
}

impl fmt::Debug for HostData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostData({}[{}])", self.dtype, self.len())
    }
}

fn check_bools(bytes: &[u8]) -> Result<()> {
    let greatest = bytes.iter().copied().fold(0, u8::max);
    ensure!(greatest <= 1, DType, "a bool is the byte 0 or 1, not {greatest}");
    Ok(())
}

/// Collects into a `Vec`, with an error where the allocator refuses.
pub(crate) fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(items.len())?;
    values.extend(items);
    Ok(values)
}

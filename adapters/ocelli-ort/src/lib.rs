//! Conversions between Ocelli's tensors and the values of ONNX Runtime, through `ort`.
//!
//! This crate leaves it to your own dependency on `ort` to say how ONNX Runtime is found.
//!
//! ```
//! use ocelli::prelude::*;
//! use ocelli_ort::{from_ort, into_ort, ort};
//!
//! let logits = ort::value::Tensor::from_array(([1usize, 3], vec![2f32, -1.0, 3.0]))?;
//! let logits: Tensor<_, 2> = from_ort(logits, &ocelli::cpu()?)?;
//! let labels = into_ort(logits.greater(0)?.connected_components(Connectivity::Four)?.into_labels())?;
//! assert_eq!(labels.try_extract_tensor::<i32>()?.1, [1, 0, 2]);
//! # Ok::<(), anyhow::Error>(())
//! ```

#[cfg(feature = "cuda")]
pub mod cuda;

use std::fmt::{Debug, Display};

use ocelli_core::backend::match_dtype;
use ocelli_core::{Backend, DType, Device, Error, ErrorKind, HostData, Layout, Result, Tensor, TensorKind};
pub use ort;
use ort::value::{
    DynTensor, IntoTensorElementType, PrimitiveTensorElementType, TensorValueType, TensorValueTypeMarker, Value,
    ValueType,
};

/// Runs generic code with the type of a dtype.
macro_rules! each_dtype {
    ($dtype:expr, $T:ident => $body:expr) => {
        match_dtype!(
            $dtype, $T in all => $body,
            _ => Err(Error::new(ErrorKind::DType, format!("ort has no {} tensors; cast it first", $dtype)))
        )
    };
}

#[cfg(feature = "cuda")]
use each_dtype;

/// Takes a tensor in host memory, such as an output that `SessionOutputs::remove` gave. The CPU backend copies nothing.
///
/// Fails unless it has the rank `D` and the kind `K`. The next run overwrites an output of an `IoBinding`, so give such a
/// one to [`with_tensor`]. The [crate's example](crate) shows this.
pub fn from_ort<B: Backend, const D: usize, K: TensorKind>(
    value: Value<impl TensorValueTypeMarker + ?Sized>,
    device: &Device<B>,
) -> Result<Tensor<B, D, K>> {
    let convert = || {
        let (dtype, layout) = describe(value.dtype())?;
        let data = each_dtype!(dtype, T => {
            value.try_extract_tensor::<T>().map_err(unreadable)?;
            Ok(HostData::from_owner::<T>(Owner(value.into_dyn().downcast::<TensorValueType<T>>().map_err(failed)?)))
        })?;
        Tensor::from_strided(data, layout, device)
    };
    convert().map_err(|error| error.during("from_ort"))
}

/// Calls `borrower` with a tensor in host memory, on [loan](HostData::lend). The CPU backend copies nothing.
///
/// ```
/// # use ocelli::prelude::*;
/// let scores = ocelli_ort::ort::value::Tensor::from_array(([2usize], vec![0.5f32, 0.9]))?;
/// let best = ocelli_ort::with_tensor(&scores, &ocelli::cpu()?, |scores: Tensor<_, 1>| scores.argmax())?;
/// assert_eq!(best.item::<usize>()?, 1);
/// # Ok::<(), anyhow::Error>(())
/// ```
pub fn with_tensor<B: Backend, const D: usize, K: TensorKind, R>(
    value: &Value<impl TensorValueTypeMarker + ?Sized>,
    device: &Device<B>,
    borrower: impl FnOnce(Tensor<B, D, K>) -> Result<R>,
) -> Result<R> {
    let (dtype, layout) = describe(value.dtype())?;
    let borrower = |data| borrower(Tensor::from_strided(data, layout, device)?);
    each_dtype!(dtype, T => HostData::lend(value.try_extract_tensor::<T>().map_err(unreadable)?.1, borrower))
}

/// The tensor as a value in host memory, such as a session's input.
///
/// A dense CPU tensor that is its buffer's only user gives that memory away. The [crate's example](crate) shows this.
pub fn into_ort<B: Backend, const D: usize, K: TensorKind>(tensor: Tensor<B, D, K>) -> Result<DynTensor> {
    let (dtype, shape) = (tensor.dtype(), tensor.shape().to_vec());
    let convert = || {
        each_dtype!(dtype, T => {
            Ok(ort::value::Tensor::from_array((shape, tensor.into_vec::<T>()?)).map_err(failed)?.upcast())
        })
    };
    convert().map_err(|error| error.during("into_ort"))
}

/// A tensor that is known to lie in host memory.
struct Owner<T: PrimitiveTensorElementType + Debug>(ort::value::Tensor<T>);

impl<T: PrimitiveTensorElementType + Debug> AsRef<[T]> for Owner<T> {
    fn as_ref(&self) -> &[T] {
        self.0.extract_tensor().1
    }
}

/// The dtype and the layout of a tensor. ONNX Runtime's are always dense.
fn describe(value: &ValueType) -> Result<(DType, Layout)> {
    let refused = || Error::new(ErrorKind::DType, format!("{value} is no tensor of a dtype that Ocelli has"));
    let ValueType::Tensor { ty, shape, .. } = value else { return Err(refused()) };
    let is_same = |&dtype: &DType| match_dtype!(dtype, T in all => T::into_tensor_element_type() == *ty, _ => false);
    let dtype = DType::ALL.iter().copied().find(is_same).ok_or_else(refused)?;
    Ok((dtype, Layout::contiguous(&Vec::from_iter(shape.iter().map(|&size| size as usize)))?))
}

/// With the right dtype, a tensor is unreadable only if it is on another device than the host.
fn unreadable(cause: ort::Error) -> Error {
    Error::new(ErrorKind::DeviceMismatch, format!("the value is not in host memory: {cause}"))
}

fn failed(cause: impl Display) -> Error {
    Error::new(ErrorKind::Backend, format!("ort failed: {cause}"))
}

//! One argument of any sort, for calls whose signature is known only at run time.

use std::fmt;

use crate::backend::Backend;
use crate::error::bail;
use crate::{AnyTensor, Device, Result, Scalar, Tensor, TensorKind, bf16, f16};

/// Nothing, a number, a truth value, a tensor or a list of tensors.
///
/// With the `serde` feature it is stored as host data, and comes back as a `Value<Reference>`.
#[doc = example!("
let value = Value::from(Tensor::arange(0, 3, 1, &device)?);
assert_eq!(value.as_tensor()?.shape(), [3]);
assert!(value.as_int().is_err());
")]
#[derive(Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(
        rename_all = "lowercase",
        bound(serialize = "B: Backend", deserialize = "AnyTensor<B>: serde::Deserialize<'de>")
    )
)]
#[non_exhaustive]
pub enum Value<B> {
    /// No value.
    #[default]
    None,
    /// An integer of any width and sign.
    Int(i128),
    /// A float.
    Float(#[cfg_attr(feature = "serde", serde(with = "crate::serialization::float_text"))] f64),
    /// A truth value.
    Bool(bool),
    /// A tensor.
    Tensor(AnyTensor<B>),
    /// A list of tensors.
    List(Vec<AnyTensor<B>>),
}

macro_rules! accessors {
    ($($name:ident -> $output:ty, $wanted:literal: $pattern:pat => $found:expr;)+) => {$(
        #[doc = concat!("The value, or an error unless it is ", $wanted, ".")]
        pub fn $name(&self) -> Result<$output> {
            match self {
                $pattern => Ok($found),
                _ => bail!(DType, "expected {}, but got {self}", $wanted),
            }
        }
    )+};
}

impl<B: Backend> Value<B> {
    /// Whether there is no value.
    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    accessors! {
        as_int -> i128, "an int": Self::Int(value) => *value;
        as_float -> f64, "a float": Self::Float(value) => *value;
        as_bool -> bool, "a bool": Self::Bool(value) => *value;
        as_tensor -> &AnyTensor<B>, "a tensor": Self::Tensor(tensor) => tensor;
        as_list -> &[AnyTensor<B>], "a list of tensors": Self::List(tensors) => tensors;
    }

    /// The value with its tensors on `device`.
    pub fn to_device<C: Backend>(&self, device: &Device<C>) -> Result<Value<C>> {
        self.convert(|tensor| tensor.to_device(device))
    }

    fn convert<C: Backend, E>(&self, each: impl Fn(&AnyTensor<B>) -> Result<AnyTensor<C>, E>) -> Result<Value<C>, E> {
        Ok(match self {
            Self::None => Value::None,
            Self::Int(value) => Value::Int(*value),
            Self::Float(value) => Value::Float(*value),
            Self::Bool(value) => Value::Bool(*value),
            Self::Tensor(tensor) => Value::Tensor(each(tensor)?),
            Self::List(tensors) => Value::List(tensors.iter().map(each).collect::<Result<_, E>>()?),
        })
    }
}

impl<B: Backend> Clone for Value<B> {
    fn clone(&self) -> Self {
        let Ok(clone) = self.convert::<B, std::convert::Infallible>(|tensor| Ok(tensor.clone()));
        clone
    }
}

impl<B> fmt::Debug for Value<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({self})")
    }
}

/// Describes the value for a message, as in `the int 3` or `a tensor f32[2, 3]`. It reads nothing from a device.
impl<B> fmt::Display for Value<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("no value"),
            Self::Int(value) => write!(f, "the int {value}"),
            Self::Float(value) => write!(f, "the float {value:?}"),
            Self::Bool(value) => write!(f, "the bool {value}"),
            Self::Tensor(tensor) => write!(f, "a tensor {}", tensor.raw),
            Self::List(tensors) => write!(f, "a list of {} tensors", tensors.len()),
        }
    }
}

impl<B> From<Scalar> for Value<B> {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool(value) => Self::Bool(value),
            Scalar::Int(value) => Self::Int(value),
            Scalar::Float(value) => Self::Float(value),
        }
    }
}

macro_rules! value_from {
    ($($type:ty),+) => {$(
        impl<B> From<$type> for Value<B> {
            fn from(value: $type) -> Self {
                Scalar::from(value).into()
            }
        }
    )+};
}

value_from!(bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f16, bf16, f32, f64);

impl<B: Backend, const D: usize, K: TensorKind> From<Tensor<B, D, K>> for Value<B> {
    fn from(tensor: Tensor<B, D, K>) -> Self {
        Self::Tensor(tensor.into_any())
    }
}

impl<B: Backend, const D: usize, K: TensorKind> From<&Tensor<B, D, K>> for Value<B> {
    fn from(tensor: &Tensor<B, D, K>) -> Self {
        tensor.clone().into()
    }
}

impl<B: Backend, const D: usize, K: TensorKind> From<Vec<Tensor<B, D, K>>> for Value<B> {
    fn from(tensors: Vec<Tensor<B, D, K>>) -> Self {
        Self::List(tensors.into_iter().map(Tensor::into_any).collect())
    }
}

impl<B, T: Into<Self>> From<Option<T>> for Value<B> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

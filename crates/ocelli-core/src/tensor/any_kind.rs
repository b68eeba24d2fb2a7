//! The methods of float tensors and of masks, for a tensor whose kind is known only at run time.
//!
//! They form a trait so that the typed methods stay the only inherent ones of their names. The compiler then infers a
//! kind from the call, as in `x.cast_to(dtype)?.sqrt()?`, which a method that is generic over kinds would prevent.

use super::Tensor;
use crate::backend::Backend;
use crate::error::named;
use crate::{AnyKind, Bool, BoxFormat, Connectivity, Float, Int, Operand, Quantization, Quantized, Result, TensorKind};

/// Declares methods that check the kind, and call the typed method of the same name. `=>` converts what is passed on.
macro_rules! checked_methods {
    ($($kind:ty: $($name:ident($($argument:ident: $type:ty => $passed:expr)?)),+ -> $output:ty;)+) => {$(
        checked_methods!(@each $kind, $output, $($name($($argument: $type => $passed)?))+);
    )+};
    (@each $kind:ty, $output:ty, $($name:ident($($argument:ident: $type:ty => $passed:expr)?))+) => {$(
        #[doc = concat!("[`Tensor::", stringify!($name), "`] of a [`", stringify!($kind), "`] tensor.")]
        fn $name(&self $(, $argument: $type)?) -> Result<$output> {
            Ok(Tensor::new(self.of_kind::<$kind>(stringify!($name))?.$name($($passed)?)?.raw))
        }
    )+};
}

/// Gives a tensor of [`AnyKind`] the methods of float tensors and of masks. With another dtype they fail with
/// [`ErrorKind::DType`](crate::ErrorKind::DType).
///
/// Indices are always [`Int`] tensors: pass an [`AnyTensor`](crate::AnyTensor) as `&indices.typed()?`, which checks it.
#[doc = example!("
let any = Tensor::from_vec(vec![4.0f32, 9.0], [2], &device)?.into_any();
let indices = Tensor::from_vec(vec![1], [1], &device)?.into_any();
assert_eq!(any.sqrt()?.gather(0, &indices.typed()?)?.to_vec::<f32>()?, [3.0]);
assert_eq!(any.not().unwrap_err().kind(), ErrorKind::DType);
")]
pub trait AnyKindOps<B: Backend, const D: usize>: OfKind<B, D> {
    checked_methods! {
        Float: sqrt(), exp(), log(), sigmoid(), round(), floor(), ceil(), sin(), cos() -> Tensor<B, D, AnyKind>;
        Float: pow(exponent: impl Operand<B, AnyKind> => exponent.as_argument()) -> Tensor<B, D, AnyKind>;
        Float: atan2(x: impl Operand<B, AnyKind> => x.as_argument()) -> Tensor<B, D, AnyKind>;
        Float: softmax(axis: usize => axis) -> Tensor<B, D, AnyKind>;
        Bool: not() -> Tensor<B, D, AnyKind>;
        Bool: and(other: impl Operand<B, AnyKind> => other.as_argument()) -> Tensor<B, D, AnyKind>;
        Bool: or(other: impl Operand<B, AnyKind> => other.as_argument()) -> Tensor<B, D, AnyKind>;
        Bool: xor(other: impl Operand<B, AnyKind> => other.as_argument()) -> Tensor<B, D, AnyKind>;
        Bool: any(), all() -> Tensor<B, 0, Bool>;
        Bool: any_axis(axis: usize => axis), all_axis(axis: usize => axis) -> Tensor<B, D, Bool>;
        Bool: nonzero() -> Tensor<B, 2, Int>;
        Bool: fill_holes(connectivity: Connectivity => connectivity) -> Tensor<B, D, AnyKind>;
        Bool: distance_transform(spacing: impl AsRef<[f64]> => spacing) -> Tensor<B, D>;
    }

    /// [`Tensor::box_iou`] of [`Float`] tensors.
    fn box_iou(&self, other: &Self, format: BoxFormat) -> Result<Tensor<B, D, AnyKind>> {
        self.of_kind::<Float>("box_iou")?.box_iou(&other.of_kind("box_iou")?, format)?.typed()
    }

    /// [`Tensor::convert_boxes`] of a [`Float`] tensor.
    fn convert_boxes(&self, from: BoxFormat, to: BoxFormat) -> Result<Tensor<B, D, AnyKind>> {
        self.of_kind::<Float>("convert_boxes")?.convert_boxes(from, to)?.typed()
    }

    /// [`Tensor::fill_small_holes`] of a [`Bool`] tensor.
    fn fill_small_holes(&self, connectivity: Connectivity, max_area: usize) -> Result<Tensor<B, D, AnyKind>> {
        self.of_kind::<Bool>("fill_small_holes")?.fill_small_holes(connectivity, max_area)?.typed()
    }

    /// [`Tensor::nonzero_padded`] of a [`Bool`] tensor.
    fn nonzero_padded(&self, capacity: usize) -> Result<(Tensor<B, 2, Int>, Tensor<B, 0, Int>)> {
        self.of_kind::<Bool>("nonzero_padded")?.nonzero_padded(capacity)
    }

    /// [`Tensor::if_else`] of a [`Bool`] tensor.
    fn if_else<const R: usize, K: TensorKind>(
        &self,
        if_true: &Tensor<B, R, K>,
        if_false: impl Operand<B, K>,
    ) -> Result<Tensor<B, D, K>> {
        self.of_kind::<Bool>("if_else")?.if_else(if_true, if_false)
    }

    /// [`Tensor::quantize`] of a [`Float`] tensor.
    fn quantize(&self, quantization: &Quantization) -> Result<Quantized<B, D>> {
        self.of_kind::<Float>("quantize")?.quantize(quantization)
    }
}

/// Seals [`AnyKindOps`].
pub(crate) trait OfKind<B, const D: usize> {
    /// The tensor with the kind that `operation` needs.
    fn of_kind<K: TensorKind>(&self, operation: &'static str) -> Result<Tensor<B, D, K>>;
}

impl<B: Backend, const D: usize> OfKind<B, D> for Tensor<B, D, AnyKind> {
    fn of_kind<K: TensorKind>(&self, operation: &'static str) -> Result<Tensor<B, D, K>> {
        named(operation, || self.typed())
    }
}

impl<B: Backend, const D: usize> AnyKindOps<B, D> for Tensor<B, D, AnyKind> {}

//! Conversions between Ocelli's tensors and Burn's. The rank, the kind and the dtype carry over.
//!
//! ```
//! use ocelli::prelude::*;
//! use ocelli_burn::{burn_tensor as burn, from_burn, into_burn};
//!
//! let device = burn::Device::flex();
//! let logits = burn::Tensor::<2>::from_data([[2.0, -1.0, 3.0]], &device);
//! let found = from_burn(logits, &ocelli::cpu()?)?.greater(0)?.connected_components(Connectivity::Four)?;
//! assert_eq!(into_burn(found.into_labels(), &device)?.into_data().as_slice::<i32>()?, [1, 0, 2]);
//! # Ok::<(), anyhow::Error>(())
//! ```

#![expect(private_bounds, reason = "a private supertrait seals a trait")]

mod data;

pub use burn_tensor;
use burn_tensor::kind::Basic;
use burn_tensor::{self as burn, TensorData};
use ocelli_core::backend::match_dtype;
use ocelli_core::{Backend, Device, Error, ErrorKind, Result, Tensor, TensorKind};

/// The kind `Float`, `Int` or `Bool` of either library.
pub trait Kind: Sealed {
    /// The other library's kind of the same name.
    type Twin;
}

trait Sealed {}

macro_rules! twins {
    ($($kind:ident),+) => {$(
        twins!(burn::$kind => ocelli_core::$kind);
        twins!(ocelli_core::$kind => burn::$kind);
    )+};
    ($kind:ty => $twin:ty) => {
        impl Sealed for $kind {}

        impl Kind for $kind {
            type Twin = $twin;
        }
    };
}

twins!(Float, Int, Bool);

/// Burn's tensor on `device`. Fails for a quantized one.
///
/// With the default feature `flex`, Ocelli's CPU backend reads a tensor of Burn's Flex backend where it lies, in any
/// layout. Any other tensor, and one under autodiff, comes by `into_data`: that copies it if it is on a GPU, shared or
/// strided. The [crate's example](crate) shows it.
pub fn from_burn<B: Backend, const D: usize, K: Basic + Kind<Twin: TensorKind>>(
    tensor: burn::Tensor<D, K>,
    device: &Device<B>,
) -> Result<Tensor<B, D, K::Twin>> {
    let convert = || {
        let (data, layout) = data::take(tensor)?;
        Tensor::from_strided(data, layout, device)
    };
    convert().map_err(|error| error.during("from_burn"))
}

/// The tensor as Burn's, on `device`. Fails for a tensor without axes, and for a dtype that `device` lacks.
///
/// From Ocelli's CPU backend to Burn's Flex backend, a dense result that is its buffer's only user gives that memory
/// away. Others are copied. The [crate's example](crate) shows it.
pub fn into_burn<B: Backend, const D: usize, K: TensorKind + Kind<Twin: Basic>>(
    tensor: Tensor<B, D, K>,
    device: &burn::Device,
) -> Result<burn::Tensor<D, K::Twin>> {
    let refused = |kind, message: String| Err(Error::new(kind, message).during("into_burn"));
    let (dtype, shape) = (tensor.dtype(), tensor.shape().to_vec());
    if D == 0 || D != shape.len() {
        return refused(ErrorKind::Shape, format!("Burn needs a static rank of at least 1; reshape {dtype}{shape:?}"));
    }
    let data = match_dtype!(dtype, T in all => Some(TensorData::new(tensor.into_vec::<T>()?, shape)), _ => None);
    // Each device stores Bool in its own way, which Burn converts to.
    match data.filter(|data| data.dtype().is_bool() || device.supports_dtype(data.dtype())) {
        Some(data) => {
            let options = (device, data.dtype());
            Ok(burn::Tensor::from_data(data, options))
        }
        None => refused(ErrorKind::DType, format!("Burn's {device:?} has no {dtype} tensors; cast it first")),
    }
}

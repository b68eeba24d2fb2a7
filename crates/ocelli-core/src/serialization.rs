//! How tensors and values are stored through `serde`: as host data, so that any device can take them later.
//!
//! A tensor is its dtype, its shape, and its row-major elements as little-endian bytes. Data comes back on the
//! [`Reference`] device.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::backend::Backend;
use crate::{AnyTensor, DType, HostData, Quantization, Reference, Result, Tensor, TensorKind};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Tensor")]
struct Stored {
    dtype: DType,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

/// Converts between the host's byte order and little-endian, in either direction.
fn reorder(bytes: &mut [u8], dtype: DType) {
    if cfg!(target_endian = "big") {
        bytes.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
    }
}

impl<B: Backend, const D: usize, K: TensorKind> Serialize for Tensor<B, D, K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = self.to_data().map_err(ser::Error::custom)?.as_bytes().to_vec();
        reorder(&mut bytes, self.dtype());
        Stored { dtype: self.dtype(), shape: self.shape().to_vec(), bytes }.serialize(serializer)
    }
}

impl<'de, const D: usize, K: TensorKind> Deserialize<'de> for Tensor<Reference, D, K> {
    fn deserialize<De: Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
        let Stored { dtype, shape, mut bytes } = Stored::deserialize(deserializer)?;
        reorder(&mut bytes, dtype);
        let load = || AnyTensor::from_data(HostData::from_bytes(dtype, &bytes)?, shape, &Reference::device())?.typed();
        load().map_err(de::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Quantization {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename = "Quantization", deny_unknown_fields)]
        struct Unchecked {
            dtype: DType,
            axis: Option<usize>,
            scales: Vec<f32>,
            zero_points: Vec<i32>,
        }

        let Unchecked { dtype, axis, scales, zero_points } = Unchecked::deserialize(deserializer)?;
        let checked = match (axis, &scales[..], &zero_points[..]) {
            (Some(axis), ..) => Self::per_channel(dtype, axis, &scales, &zero_points),
            (None, &[scale], &[zero_point]) => Self::per_tensor(dtype, scale, zero_point),
            _ => return Err(de::Error::custom("a quantization without an axis has one scale and one zero point")),
        };
        checked.map_err(de::Error::custom)
    }
}

/// Refuses an optional float that JSON would write as `null`, and so read back as none.
pub(crate) fn finite<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) if !value.is_finite() => Err(ser::Error::custom(format!("the threshold {value} cannot be stored"))),
        _ => value.serialize(serializer),
    }
}

/// Stores a float as its shortest decimal text, because JSON has no NaN and no infinity.
pub(crate) mod float_text {
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub(crate) fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{value:?}"))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

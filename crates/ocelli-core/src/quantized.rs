//! 8-bit quantized tensors.

use crate::backend::Backend;
use crate::error::{bail, ensure, named};
use crate::{ANY_RANK, DType, Float, Int, Result, Scalar, Tensor};

/// How 8-bit integers stand for real numbers: `real = (stored - zero_point) * scale`, in `f32`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Quantization {
    dtype: DType,
    axis: Option<usize>,
    scales: Vec<f32>,
    zero_points: Vec<i32>,
}

impl Quantization {
    /// One scale and zero point for a whole tensor of `dtype`, which is `u8` or `i8`.
    ///
    /// Fails unless the scale is positive and finite, and the zero point fits the dtype.
    pub fn per_tensor(dtype: DType, scale: f32, zero_point: i32) -> Result<Self> {
        Self { dtype, axis: None, scales: vec![scale], zero_points: vec![zero_point] }.checked()
    }

    /// As [`per_tensor`](Self::per_tensor), with a scale and a zero point for each index of `axis`.
    pub fn per_channel(dtype: DType, axis: usize, scales: &[f32], zero_points: &[i32]) -> Result<Self> {
        Self { dtype, axis: Some(axis), scales: scales.into(), zero_points: zero_points.into() }.checked()
    }

    fn checked(self) -> Result<Self> {
        named("quantization", || {
            let (dtype, scales, zero_points) = (self.dtype, self.scales.len(), self.zero_points.len());
            ensure!(matches!(dtype, DType::U8 | DType::I8), DType, "the stored dtype is u8 or i8, not {dtype}");
            ensure!(scales == zero_points, Shape, "there are {scales} scales but {zero_points} zero points");
            for (&scale, &zero_point) in self.scales.iter().zip(&self.zero_points) {
                ensure!(
                    scale > 0.0 && scale.is_finite(),
                    InvalidArgument,
                    "the scale {scale} is not positive and finite"
                );
                let fits = Scalar::from(zero_point).fit_dtype(dtype).is_ok();
                ensure!(fits, DType, "the zero point {zero_point} does not fit {dtype}");
            }
            Ok(())
        })?;
        Ok(self)
    }

    /// The dtype of the stored integers.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The channel axis, or `None` for one scale per tensor.
    pub fn axis(&self) -> Option<usize> {
        self.axis
    }

    /// The scale of each channel, or the only one.
    pub fn scales(&self) -> &[f32] {
        &self.scales
    }

    /// The zero point of each channel, or the only one.
    pub fn zero_points(&self) -> &[i32] {
        &self.zero_points
    }

    /// The integer that stands for `real` in each channel. Fails where none does.
    pub(crate) fn encode_exactly(&self, real: f32) -> Result<Vec<i32>> {
        let encode = |(&scale, &zero_point): (&f32, &i32)| {
            let steps = (real / scale).round_ties_even();
            match Scalar::from(steps + zero_point as f32).fit_dtype(self.dtype) {
                Ok(stored) if steps * scale == real => Ok(stored.cast()),
                _ => bail!(DType, "no {} stands for {real} at scale {scale} and zero point {zero_point}", self.dtype),
            }
        };
        self.scales.iter().zip(&self.zero_points).map(encode).collect()
    }

    /// The shape in which the scales broadcast over a tensor of `shape`.
    fn broadcast_shape(&self, shape: &[usize]) -> Result<Vec<usize>> {
        let Some(axis) = self.axis else { return Ok(Vec::new()) };
        let channels = self.scales.len();
        ensure!(
            shape.get(axis) == Some(&channels),
            Shape,
            "axis {axis} of {shape:?} does not have {channels} channels"
        );
        Ok([channels].into_iter().chain(std::iter::repeat_n(1, shape.len() - axis - 1)).collect())
    }

    /// The scales and zero points as floats that broadcast over `like`.
    fn upload<B: Backend, const D: usize>(&self, like: &Tensor<B, D>) -> Result<[Tensor<B, ANY_RANK>; 2]> {
        let (shape, device) = (self.broadcast_shape(like.shape())?, like.device());
        let zero_points = self.zero_points.iter().map(|&zero_point| zero_point as f32).collect();
        Ok([Tensor::from_slice(&self.scales, &shape[..], &device)?, Tensor::from_vec(zero_points, shape, &device)?])
    }
}

/// 8-bit integers on a device that stand for real numbers. [`Morphology`](crate::Morphology) and
/// [`Nms`](crate::Nms) take it in place of floats.
#[must_use]
pub struct Quantized<B, const D: usize> {
    values: Tensor<B, D, Int>,
    quantization: Quantization,
}

clone_and_debug!(Quantized<B, D> { values, quantization });

impl<B: Backend, const D: usize> Quantized<B, D> {
    /// Wraps integers that are quantized already. Fails unless their dtype and channels are the quantization's.
    pub fn new(values: Tensor<B, D, Int>, quantization: Quantization) -> Result<Self> {
        named("quantized", || {
            ensure!(values.dtype() == quantization.dtype, DType, "{} is not {}", values.raw, quantization.dtype);
            quantization.broadcast_shape(values.shape())?;
            Ok(Self { values, quantization })
        })
    }

    /// The stored integers.
    pub fn values(&self) -> &Tensor<B, D, Int> {
        &self.values
    }

    /// What the integers stand for.
    pub fn quantization(&self) -> &Quantization {
        &self.quantization
    }

    /// The real numbers, as `f32`.
    #[doc = example!("
let stored = Tensor::from_vec(vec![8u8, 13], [2], &device)?;
let x = Quantized::new(stored, Quantization::per_tensor(DType::U8, 0.5, 10)?)?;
assert_eq!(x.dequantize()?.to_vec::<f32>()?, [-1.0, 1.5]);
")]
    pub fn dequantize(&self) -> Result<Tensor<B, D>> {
        named("dequantize", || {
            let stored = self.values.cast::<f32>()?;
            let [scales, zero_points] = self.quantization.upload(&stored)?;
            stored.sub(zero_points)?.mul(scales)
        })
    }
}

impl<B: Backend, const D: usize> Tensor<B, D, Float> {
    /// `round(self / scale) + zero_point` in `f32`, with ties to even, saturated to the stored dtype. NaN is stored as 0.
    #[doc = example!("
let x = Tensor::from_vec(vec![-1.0f32, 1.25, 900.0], [3], &device)?;
let quantized = x.quantize(&Quantization::per_tensor(DType::U8, 0.5, 10)?)?;
assert_eq!(quantized.values().to_vec::<u8>()?, [8, 12, 255]);
")]
    pub fn quantize(&self, quantization: &Quantization) -> Result<Quantized<B, D>> {
        named("quantize", || {
            let [scales, zero_points] = quantization.upload(self)?;
            let values = self.cast::<f32>()?.div(scales)?.round()?.add(zero_points)?.cast_to(quantization.dtype)?;
            Ok(Quantized { values, quantization: quantization.clone() })
        })
    }
}

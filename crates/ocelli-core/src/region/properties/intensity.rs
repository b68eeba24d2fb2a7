//! The values of one channel in each region, folded on the device.

use super::RegionProperty::{self, IntensityMax, IntensityMean, IntensityMin, IntensityStd};
use super::table::Region;
use crate::backend::{BinaryOp, Op, ReduceOp};
use crate::host::try_collect;
use crate::raw::{Argument, RawTensor};
use crate::reference::filled;
use crate::{DType, Result, Scalar};

/// What no property needs is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Intensity {
    #[cfg_attr(feature = "serde", serde(with = "crate::serialization::float_text"))]
    pub(super) sum: f64,
    /// The sum of the squared distances from the mean. A sum of plain squares would lose a small spread of large values.
    #[cfg_attr(feature = "serde", serde(with = "crate::serialization::float_text"))]
    pub(super) squares: f64,
    #[cfg_attr(feature = "serde", serde(with = "crate::serialization::float_text"))]
    pub(super) min: f64,
    #[cfg_attr(feature = "serde", serde(with = "crate::serialization::float_text"))]
    pub(super) max: f64,
}

impl Intensity {
    /// Joins the values of two parts with these numbers of elements (Chan, Golub and LeVeque, 1979).
    pub(super) fn merge(&mut self, other: &Self, [count, other_count]: [f64; 2]) {
        let gap = other.sum / other_count - self.sum / count;
        self.squares += other.squares + gap * gap * count * other_count / (count + other_count);
        self.sum += other.sum;
        self.min = if other.min < self.min || other.min.is_nan() { other.min } else { self.min };
        self.max = if other.max > self.max || other.max.is_nan() { other.max } else { self.max };
    }
}

/// A volume `[1, D, H, W]` whose label `i + 1` is region `i`.
pub(super) struct Labelled<'a> {
    pub(super) labels: &'a RawTensor,
    pub(super) regions: &'a [Region],
}

impl Labelled<'_> {
    /// What the `properties` need of `values`, which has an element for each of the volume's.
    pub(super) fn intensities(&self, values: &RawTensor, properties: &[RegionProperty]) -> Result<Vec<Intensity>> {
        // A sum of 64-bit integers could wrap.
        let dtype = if values.dtype.size() == 8 { DType::F64 } else { values.dtype };
        let values = values.cast(dtype)?.contiguous()?.reshape(self.labels.shape())?;
        let column = |needers: &[RegionProperty], make: &dyn Fn() -> Result<Vec<f64>>| {
            if needers.iter().any(|needer| properties.contains(needer)) {
                make()
            } else {
                filled(0.0, self.regions.len())
            }
        };
        let sum = column(&[IntensityMean, IntensityStd], &|| self.read(ReduceOp::Sum, &values))?;
        let squares = column(&[IntensityStd], &|| self.squares(&values))?;
        let min = column(&[IntensityMin], &|| self.read(ReduceOp::Min, &values))?;
        let max = column(&[IntensityMax], &|| self.read(ReduceOp::Max, &values))?;
        let row = |row: usize| Intensity { sum: sum[row], squares: squares[row], min: min[row], max: max[row] };
        try_collect((0..self.regions.len()).map(row))
    }

    fn squares(&self, values: &RawTensor) -> Result<Vec<f64>> {
        let floats = match values.dtype {
            // `f32` may not hold these, but their distances from the least are as exact as their spread needs.
            DType::I32 | DType::U32 => self.less_own(ReduceOp::Min, values)?.cast(DType::U32)?.cast(DType::F32)?,
            dtype => values.cast(dtype.working_float())?,
        };
        let distances = self.less_own(ReduceOp::Mean, &floats)?;
        let mut squares = self.read(ReduceOp::Sum, &distances.binary(BinaryOp::Mul, (&distances).into())?)?;
        // The means were rounded, and the distances' own sums show by how much.
        for ((squares, sum), region) in squares.iter_mut().zip(self.read(ReduceOp::Sum, &distances)?).zip(self.regions)
        {
            *squares = (*squares - sum * sum / region.moments.count as f64).clamp(0.0, f64::INFINITY);
        }
        Ok(squares)
    }

    /// Each value less the fold of its label's.
    fn less_own(&self, op: ReduceOp, values: &RawTensor) -> Result<RawTensor> {
        let rows = self.labels.binary(BinaryOp::Sub, Argument::Scalar(1.into()))?.reshape(&[1, values.layout.len()])?;
        let own = self.fold(op, values)?.gather(1, &rows)?.reshape(values.shape())?;
        values.binary(BinaryOp::Sub, (&own).into())
    }

    fn fold(&self, op: ReduceOp, values: &RawTensor) -> Result<RawTensor> {
        let (inputs, capacity) = ([self.labels.view(), values.view()], self.regions.len());
        values.compute(&Op::ReduceLabels { op, capacity }, &inputs, &[1, capacity], op.output_dtype(values.dtype))
    }

    fn read(&self, op: ReduceOp, values: &RawTensor) -> Result<Vec<f64>> {
        try_collect(self.fold(op, values)?.download()?.scalars()?.into_iter().map(Scalar::cast))
    }
}

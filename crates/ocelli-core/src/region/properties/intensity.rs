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
    squares: Squares,
    #[cfg_attr(feature = "serde", serde(with = "crate::serialization::float_text"))]
    pub(super) min: f64,
    #[cfg_attr(feature = "serde", serde(with = "crate::serialization::float_text"))]
    pub(super) max: f64,
}

/// What the variance follows from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
enum Squares {
    /// The exact sum of the squares, for integers of up to 16 bits.
    Whole(u128),
    /// The sum of the squared distances from the mean. A sum of plain squares would lose a small spread of large values.
    Centred(#[cfg_attr(feature = "serde", serde(with = "crate::serialization::float_text"))] f64),
}

impl Default for Squares {
    fn default() -> Self {
        Self::Whole(0)
    }
}

impl Intensity {
    /// The sum of the squared distances from the mean of `count` elements.
    pub(super) fn spread(&self, count: u64) -> f64 {
        match self.squares {
            Squares::Whole(squares) => {
                let scaled =
                    squares.saturating_mul(count.into()).saturating_sub((self.sum.abs() as u128).saturating_pow(2));
                scaled as f64 / count as f64
            }
            Squares::Centred(spread) => spread,
        }
    }

    /// Joins the values of two parts with these numbers of elements (Chan, Golub and LeVeque, 1979).
    pub(super) fn merge(&mut self, other: &Self, counts: [u64; 2]) {
        let [count, other_count] = counts.map(|count| count as f64);
        let gap = other.sum / other_count - self.sum / count;
        let between = gap * gap * count * other_count / (count + other_count);
        self.squares = match (self.squares, other.squares) {
            (Squares::Whole(own), Squares::Whole(others)) => Squares::Whole(own.saturating_add(others)),
            _ => Squares::Centred(self.spread(counts[0]) + other.spread(counts[1]) + between),
        };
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
        let squares = match properties.contains(&IntensityStd) {
            true if !dtype.is_float() && dtype.size() <= 2 => self.whole_squares(&values)?,
            true => try_collect(self.spreads(&values)?.into_iter().map(Squares::Centred))?,
            false => filled(Squares::default(), self.regions.len())?,
        };
        let min = column(&[IntensityMin], &|| self.read(ReduceOp::Min, &values))?;
        let max = column(&[IntensityMax], &|| self.read(ReduceOp::Max, &values))?;
        let row = |row: usize| Intensity { sum: sum[row], squares: squares[row], min: min[row], max: max[row] };
        try_collect((0..self.regions.len()).map(row))
    }

    fn whole_squares(&self, values: &RawTensor) -> Result<Vec<Squares>> {
        // A negative value wraps, but its square is right.
        let values = values.cast(DType::U32)?;
        let sums = self.fold(ReduceOp::Sum, &values.binary(BinaryOp::Mul, (&values).into())?)?.download()?;
        try_collect(sums.as_slice::<u64>()?.iter().map(|&sum| Squares::Whole(sum.into())))
    }

    fn spreads(&self, values: &RawTensor) -> Result<Vec<f64>> {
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

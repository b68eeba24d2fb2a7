//! Otsu's threshold ("A threshold selection method from gray-level histograms", 1979).
//!
//! The device counts, and the host chooses from the counts, so that every backend gives the same threshold.

use super::Tensor;
use crate::backend::{Backend, CompareOp, Op, ReduceOp};
use crate::error::{ensure, named};
use crate::raw::RawTensor;
use crate::{DType, Numeric, Result, Scalar};

/// The bins of a float histogram, as in scikit-image.
const FLOAT_BINS: usize = 256;
/// Integers with a wider range than 16-bit pictures have are sorted, not counted in a table.
const MAX_TABLE_BINS: i128 = 1 << 16;

/// Ascending values and how often each occurs.
type Histogram = (Vec<Scalar>, Vec<i32>);

impl<B: Backend, const D: usize, K: Numeric> Tensor<B, D, K> {
    /// The threshold that best splits all elements in two, as scikit-image's `threshold_otsu`.
    ///
    /// The foreground is what is greater. Integers have a bin for each value, and floats 256 bins; the histogram is
    /// read back. Fails if there is no element, or one is NaN or infinite.
    #[doc = example!("
let image = Tensor::from_vec(vec![10u8, 12, 200, 210], [2, 2], &device)?;
let mask = image.greater(image.otsu_threshold()?)?;
assert_eq!(mask.to_vec::<bool>()?, [false, false, true, true]);
")]
    pub fn otsu_threshold(&self) -> Result<Scalar> {
        named("otsu_threshold", || threshold(&self.raw))
    }
}

fn threshold(image: &RawTensor) -> Result<Scalar> {
    image.check_numeric()?;
    image.check_indexable(image.layout.len(), "elements")?;
    let least = image.reduce(ReduceOp::Min, None, None)?.scalar()?;
    let greatest = image.reduce(ReduceOp::Max, None, None)?.scalar()?;
    for end in [least, greatest] {
        ensure!(end.cast::<f64>().is_finite(), InvalidArgument, "{image} holds {end}, but must be finite");
    }
    if least == greatest {
        return Ok(least);
    }
    let (values, counts) = match (least, greatest) {
        (Scalar::Int(least), Scalar::Int(greatest)) if greatest - least < MAX_TABLE_BINS => {
            let values: Vec<_> = (least..=greatest).map(Scalar::Int).collect();
            let counts = count(image, &values)?;
            (values, counts)
        }
        (Scalar::Int(_), _) => distinct_values(image)?,
        _ => float_bins(&image.cast(image.dtype.working_float())?, least.cast(), greatest.cast())?,
    };
    Ok(values[best_split(&values, &counts)])
}

fn count(image: &RawTensor, lower_edges: &[Scalar]) -> Result<Vec<i32>> {
    let edges = image.vector(image.dtype, lower_edges.iter().copied())?;
    image.compute(&Op::Histogram, &[image.view(), edges.view()], edges.shape(), DType::I32)?.download()?.into_vec()
}

fn float_bins(image: &RawTensor, least: f64, greatest: f64) -> Result<Histogram> {
    // A blend of the ends, because their difference may overflow.
    let at = |bin: f64| {
        let share = bin / FLOAT_BINS as f64;
        Scalar::Float((least * (1.0 - share) + greatest * share).clamp(least, greatest))
    };
    let mut edges: Vec<_> = (0..FLOAT_BINS).map(|bin| at(bin as f64)).collect();
    edges.sort_unstable_by(|a, b| a.cast::<f64>().total_cmp(&b.cast()));
    let centres = (0..FLOAT_BINS).map(|bin| at(bin as f64 + 0.5).fit_dtype(image.dtype));
    Ok((centres.collect::<Result<_>>()?, count(image, &edges)?))
}

/// Sorts the elements, of which at least two differ, and reads back each distinct one.
fn distinct_values(image: &RawTensor) -> Result<Histogram> {
    let len = image.layout.len();
    let flat = image.reshape(&[len])?;
    let sorted = flat.gather(0, &flat.argsort(0, false, None)?)?;
    let changes = sorted.slice(0, 1..len)?.compare(CompareOp::NotEqual, (&sorted.slice(0, 0..len - 1)?).into())?;
    let starts = RawTensor::concat(&[&image.filled(&[1], DType::Bool, true)?, &changes], 0)?;
    let distinct = starts.count_true()?.scalar()?.whole() as usize;
    let values = sorted.gather(0, &starts.nonzero(distinct)?.reshape(&[distinct])?)?.download()?.scalars()?;
    let counts = count(image, &values)?;
    Ok((values, counts))
}

/// The first bin that, as the last of the lower class, gives the greatest variance between the classes.
fn best_split(values: &[Scalar], counts: &[i32]) -> usize {
    // The choice does not change with offset or scale, and small positions keep the sums exact.
    let position = |bin: usize| match values[bin] {
        Scalar::Int(value) => (value - values[0].whole()) as f64,
        _ => bin as f64,
    };
    let bins = || counts.iter().enumerate().map(|(bin, &count)| (f64::from(count), f64::from(count) * position(bin)));
    let (all_weight, all_sum) = bins().fold((0.0, 0.0), |total, bin| (total.0 + bin.0, total.1 + bin.1));
    let (mut weight, mut sum, mut best) = (0.0, 0.0, (0, 0.0));
    for (bin, (count, moment)) in bins().enumerate() {
        (weight, sum) = (weight + count, sum + moment);
        let gap = sum / weight - (all_sum - sum) / (all_weight - weight);
        // An empty class makes this NaN, which is never greater.
        let variance = weight * (all_weight - weight) * gap * gap;
        if variance > best.1 {
            best = (bin, variance);
        }
    }
    best.0
}

//! Otsu's threshold ("A threshold selection method from gray-level histograms", 1979).
//!
//! The device counts, and the host chooses from the counts, so that every backend gives the same threshold. Integers
//! with too wide a range for a bin each are counted coarsely first. That rules out most bins, and only the elements
//! of the others are sorted.

use std::ops::RangeInclusive;

use crate::backend::{Backend, Op, ReduceOp};
use crate::error::{bail, ensure, named};
use crate::raw::RawTensor;
use crate::{Bool, DType, Dyn, Int, Numeric, Result, Scalar, SortOrder, Tensor};

/// The bins of a float histogram, as in scikit-image.
const FLOAT_BINS: usize = 256;
/// The most bins of an integer histogram: one for each value of a 16-bit picture.
const MAX_INT_BINS: i128 = 1 << 16;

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
    let image = &image.in_memory_order()?;
    match (least, greatest) {
        (Scalar::Int(least), Scalar::Int(greatest)) => of_integers(image, least, greatest).map(Scalar::Int),
        _ => of_floats(&image.cast(image.dtype.working_float())?, least.cast(), greatest.cast()),
    }
}

fn histogram(image: &RawTensor, lower_edges: impl ExactSizeIterator<Item = Scalar>) -> Result<Vec<i32>> {
    let edges = image.vector(image.dtype, lower_edges)?;
    image.compute(&Op::Histogram, &[image.view(), edges.view()], edges.shape(), DType::I32)?.download()?.into_vec()
}

fn of_floats(image: &RawTensor, least: f64, greatest: f64) -> Result<Scalar> {
    // A blend of the ends, because their difference may overflow.
    let at = |bin: f64| {
        let share = bin / FLOAT_BINS as f64;
        (least * (1.0 - share) + greatest * share).clamp(least, greatest)
    };
    let mut edges: Vec<_> = (0..FLOAT_BINS).map(|bin| at(bin as f64)).collect();
    edges.sort_unstable_by(f64::total_cmp);
    let bin = best_bin(&histogram(image, edges.into_iter().map(Scalar::Float))?);
    Scalar::Float(at(bin as f64 + 0.5)).fit_dtype(image.dtype)
}

fn of_integers(image: &RawTensor, least: i128, greatest: i128) -> Result<i128> {
    let most_bins =
        if greatest - least < MAX_INT_BINS { MAX_INT_BINS } else { MAX_INT_BINS.min(image.layout.len() as i128) };
    let width = (greatest - least) / most_bins + 1;
    let edge = |bin: usize| least + bin as i128 * width;
    let bins = ((greatest - least) / width) as usize + 1;
    let counts = histogram(image, (0..bins).map(|bin| Scalar::Int(edge(bin))))?;
    if width == 1 {
        return Ok(least + best_bin(&counts));
    }
    let bins = promising_bins(&counts)?;
    let (low, high) = (edge(*bins.start()), greatest.min(edge(bins.end() + 1) - 1));
    let image = Integers::new(image.reshape(&[image.layout.len()])?);
    // Positions count from the least value, as those of the bins do.
    let class = |values: &Integers, count: i128| {
        Ok::<_, crate::Error>(Class { count, sum: exact_sum(values)? - count * least })
    };
    let all = class(&image, image.len() as i128)?;
    let count_below = counts[..*bins.start()].iter().copied().map(i128::from).sum();
    let below = class(&image.less(Scalar::Int(low))?.if_else(&image, 0)?, count_below)?;
    let inside = image.greater_equal(Scalar::Int(low))?.and(image.less_equal(Scalar::Int(high))?)?;
    let (values, counts) = distinct(&image.gather_padded(0, &positions(&inside)?)?)?;
    Ok(least + best_split(values.iter().map(|value| value.whole() - least).zip(counts), below, all))
}

type Integers = Tensor<Dyn, 1, Int>;

fn positions(mask: &Tensor<Dyn, 1, Bool>) -> Result<Integers> {
    mask.nonzero()?.squeeze(1)
}

/// The sum, which for 64-bit values is taken in halves, so that it cannot wrap.
fn exact_sum(values: &Integers) -> Result<i128> {
    const HALF: i64 = 1 << 32;
    let sum = |values: &Integers| Ok::<_, crate::Error>(values.sum()?.raw.scalar()?.whole());
    if values.dtype().size() < 8 {
        return sum(values);
    }
    let high = values.div(HALF)?;
    Ok(sum(&high)? * i128::from(HALF) + sum(&values.sub(high.mul(HALF)?)?)?)
}

/// Reads back the distinct ones of one or more values, in rising order, and how often each occurs.
fn distinct(values: &Integers) -> Result<(Vec<Scalar>, impl Iterator<Item = i32> + use<>)> {
    let (sorted, len) = (values.sort(0, SortOrder::Ascending)?, values.len());
    let changes = sorted.slice(0, ..len - 1)?.not_equal(sorted.slice(0, 1..)?)?;
    let lasts = positions(&Tensor::concat([&changes, &Tensor::ones([1], DType::Bool, &values.device())?], 0)?)?;
    let values = sorted.gather_padded(0, &lasts)?.to_data()?.scalars()?;
    let counts =
        lasts.into_vec::<i32>()?.into_iter().scan(-1, |before, last| Some(last - std::mem::replace(before, last)));
    Ok((values, counts))
}

/// Some elements: how many they are, and the sum of their positions. The choice does not change with offset or scale.
#[derive(Clone, Copy, Default)]
struct Class {
    count: i128,
    sum: i128,
}

impl Class {
    fn with(self, (position, count): (i128, i32)) -> Self {
        Self { count: self.count + i128::from(count), sum: self.sum + position * i128::from(count) }
    }

    fn without(self, part: Self) -> Self {
        Self { count: self.count - part.count, sum: self.sum - part.sum }
    }

    fn mean(self) -> Option<f64> {
        (self.count > 0).then(|| float(self.sum) / float(self.count))
    }

    /// The variance between the two classes if `lower` of these elements are the first and their means are `gap` apart,
    /// up to a constant factor.
    fn variance(self, lower: i128, gap: f64) -> f64 {
        float(lower) * float(self.count - lower) * gap * gap
    }

    /// How far the mean of `lower` lies below that of the rest, or 0 if either is empty.
    fn gap(self, lower: Self) -> f64 {
        self.without(lower).mean().zip(lower.mean()).map_or(0.0, |(upper, lower)| upper - lower)
    }
}

/// `whole as f64`, which is a call unless it goes by 64 bits.
fn float(whole: i128) -> f64 {
    #[cold]
    #[inline(never)]
    fn wide(whole: i128) -> f64 {
        whole as f64
    }
    i64::try_from(whole).map_or_else(|_| wide(whole), |narrow| narrow as f64)
}

/// Each bin's position and count.
fn bins(counts: &[i32]) -> impl Iterator<Item = (i128, i32)> + Clone {
    (0..).zip(counts.iter().copied())
}

fn best_bin(counts: &[i32]) -> i128 {
    best_split(bins(counts), Class::default(), bins(counts).fold(Class::default(), Class::with))
}

/// The first of the rising positions that, as the last of the lower class, gives the greatest variance between the
/// classes. `lower` holds the elements before them.
fn best_split(bins: impl Iterator<Item = (i128, i32)>, mut lower: Class, all: Class) -> i128 {
    let mut best = (0, 0.0);
    for bin in bins {
        lower = lower.with(bin);
        let variance = all.variance(lower.count, all.gap(lower));
        if variance > best.1 {
            best = (bin.0, variance);
        }
    }
    best.0
}

/// The first to the last coarse bin in which the best split may lie.
///
/// A mean is known to within a bin. So each split between bins has a least variance, and the splits inside a bin have
/// a greatest one. A bin is ruled out if its greatest is below the least of any other.
fn promising_bins(counts: &[i32]) -> Result<RangeInclusive<usize>> {
    /// One bin, and a margin for rounding.
    const DOUBT: f64 = 1.001;
    let all = bins(counts).fold(Class::default(), Class::with);
    let (mut before, mut assured, mut at_most) = (Class::default(), 0.0f64, Vec::new());
    at_most.try_reserve_exact(counts.len())?;
    for bin in bins(counts) {
        let (through, position) = (before.with(bin), bin.0 as f64);
        assured = assured.max(all.variance(through.count, (all.gap(through) - DOUBT).max(0.0)));
        let widest = all.without(through).mean().unwrap_or(position) + DOUBT - before.mean().unwrap_or(position);
        at_most.push(all.variance((all.count / 2).clamp(before.count, through.count), widest));
        before = through;
    }
    let mut promising = (0..counts.len()).filter(|&bin| counts[bin] > 0 && at_most[bin] >= assured);
    // The bin that assures a variance also allows it, so there is one unless the counts are wrong.
    let Some(first) = promising.next() else { bail!(Backend, "the histogram has counted nothing") };
    Ok(first..=promising.next_back().unwrap_or(first))
}

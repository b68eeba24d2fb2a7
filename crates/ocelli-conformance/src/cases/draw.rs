//! Seeded inputs.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use fastrand::Rng;
use ocelli_core::{DType, Scalar};

use super::LENGTHS;
use crate::host::{self, Host};

/// A source of inputs. It is shared by reference, so that one call's arguments can each draw from it.
pub(super) struct Draw(RefCell<Rng>);

impl Draw {
    pub(super) fn new(seed: u64) -> Self {
        Self(RefCell::new(Rng::with_seed(seed)))
    }

    pub(super) fn size(&self, range: RangeInclusive<usize>) -> usize {
        self.0.borrow_mut().usize(range)
    }

    /// A number in `0..1`.
    pub(super) fn unit(&self) -> f64 {
        self.0.borrow_mut().f64()
    }

    pub(super) fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.size(0..=choices.len() - 1)].clone()
    }

    pub(super) fn shuffled<T>(&self, mut items: Vec<T>) -> Vec<T> {
        self.0.borrow_mut().shuffle(&mut items);
        items
    }

    /// A length beside the size of a word, a vector or a workgroup.
    pub(super) fn length(&self) -> usize {
        self.pick(&LENGTHS)
    }

    fn tensor(&self, dtype: DType, shape: &[usize], element: impl Fn() -> Scalar) -> Host {
        host::tensor(dtype, shape, (0..shape.iter().product()).map(|_: usize| element()))
    }

    fn plain_element(&self, dtype: DType) -> Scalar {
        match dtype {
            DType::Bool => (self.unit() < 0.5).into(),
            _ if dtype.is_float() => (self.unit() * 16.0 - 8.0).into(),
            _ => self.0.borrow_mut().u64(..).into(),
        }
    }

    /// Integers from the whole range, or floats within ±8, whose sums and products do not overflow.
    pub(super) fn plain(&self, dtype: DType, shape: &[usize]) -> Host {
        self.tensor(dtype, shape, || self.plain_element(dtype))
    }

    /// As [`plain`](Self::plain), where the given `share` of the elements are [`edges`].
    pub(super) fn spiked(&self, dtype: DType, shape: &[usize], share: f64) -> Host {
        let edges = edges(dtype);
        self.tensor(dtype, shape, || if self.unit() < share { self.pick(&edges) } else { self.plain_element(dtype) })
    }

    /// A middling value, but for the given `share` of [`plain`](Self::plain) elements.
    pub(super) fn speckled(&self, dtype: DType, shape: &[usize], share: f64) -> Host {
        self.tensor(dtype, shape, || if self.unit() < share { self.plain_element(dtype) } else { 64.into() })
    }

    /// Elements from `choices`.
    pub(super) fn among<S: Into<Scalar> + Copy>(&self, dtype: DType, shape: &[usize], choices: &[S]) -> Host {
        self.tensor(dtype, shape, || self.pick(choices).into())
    }

    /// Whole numbers below `end`.
    pub(super) fn below(&self, dtype: DType, shape: &[usize], end: usize) -> Host {
        self.tensor(dtype, shape, || self.size(0..=end - 1).into())
    }

    /// A mask of which about `density` is true.
    pub(super) fn mask(&self, shape: &[usize], density: f64) -> Host {
        self.tensor(DType::Bool, shape, || (self.unit() < density).into())
    }
}

/// The values of `dtype` at which operations tend to go wrong.
pub(super) fn edges(dtype: DType) -> Vec<Scalar> {
    // A subnormal, and a large number whose reciprocal is still normal, as WGSL's division asks.
    let (tiny, huge) = match dtype {
        DType::Bool => return vec![false.into(), true.into()],
        DType::F16 => (3e-7, 6e4),
        DType::BF16 | DType::F32 => (3e-39, 4e37),
        DType::F64 => (3e-310, 2e307),
        _ => {
            // Each wraps into the dtype, so that both signed and unsigned ends are among them.
            let half = 1i128 << (8 * dtype.size() - 1);
            let values = [0, 1, 2, 7, -1, -2, -7, half, half + 1, half - 1, half - 2, 1 << (4 * dtype.size())];
            return values.map(Scalar::Int).into();
        }
    };
    let magnitudes = [0.0, tiny, 0.5, 1.0, 2.5, huge, f64::INFINITY, f64::NAN];
    magnitudes.into_iter().flat_map(|magnitude| [magnitude, -magnitude]).map(Scalar::from).collect()
}

/// The [`edges`] as a vector.
pub(super) fn edge_vector(dtype: DType) -> Host {
    let edges = edges(dtype);
    host::tensor(dtype, &[edges.len()], edges)
}

/// Two vectors that hold every pair of [`edges`].
pub(super) fn edge_pairs(dtype: DType) -> [Host; 2] {
    let edges = edges(dtype);
    let count = edges.len();
    [count, 1]
        .map(|period| host::tensor(dtype, &[count * count], (0..count * count).map(|n| edges[n / period % count])))
}

//! A region's bounds and coordinate sums, and the centroid and the ellipse that follow from them.
//!
//! A run adds to the sums in closed form. They are integers, so they do not depend on how a region was cut into parts,
//! and a covariance is rounded only after its two large terms have cancelled.

use std::array::from_fn;
use std::f64::consts::FRAC_PI_4;

use crate::region::runs::Run;

/// The two axes of each product of coordinates.
const PAIRS: [[usize; 2]; 6] = [[0, 0], [0, 1], [0, 2], [1, 1], [1, 2], [2, 2]];

/// Jacobi's method converges quadratically, and brings a 3x3 matrix to rounding within five sweeps.
const SWEEPS: usize = 6;

/// Axes are in the order z, y, x.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Moments {
    pub(super) count: u64,
    /// The least coordinates.
    pub(super) start: [u64; 3],
    /// One more than the greatest coordinates.
    pub(super) end: [u64; 3],
    sums: [u128; 3],
    /// The sums of the products of [`PAIRS`].
    products: [u128; 6],
}

impl Moments {
    /// Of one or more runs in row-major order, whose z counts from `first_z`. Only an ellipse needs the products.
    pub(super) fn of(runs: &[Run], first_z: u32, with_products: bool) -> Self {
        let times = |a: u64, b: u64| u128::from(a) * u128::from(b);
        let (mut count, mut sums, mut products) = (0, [0; 3], [0; 6]);
        let (mut start, mut end) = ([u64::MAX; 3], [0; 3]);
        for run in runs {
            // An image has fewer than 2^31 elements, so no product or sum in 64 bits overflows.
            let [z, y, left, right] = [run.z - first_z, run.y, run.left, run.end - 1].map(u64::from);
            let len = right + 1 - left;
            let [of_z, of_y, of_x] = [len * z, len * y, len * (left + right) / 2];
            if with_products {
                let thrice_xx = times(3 * len * left, right) + times(len * (len - 1) / 2, 2 * len - 1);
                let terms = [times(of_z, z), times(of_z, y), times(of_x, z), times(of_y, y), times(of_x, y), thrice_xx];
                products = from_fn(|pair| products[pair] + terms[pair]);
            }
            count += len;
            sums = from_fn(|axis| sums[axis] + [of_z, of_y, of_x][axis]);
            start = from_fn(|axis| start[axis].min([z, y, left][axis]));
            end = from_fn(|axis| end[axis].max([z, y, right][axis] + 1));
        }
        products[5] /= 3;
        Self { count, start, end, sums: sums.map(u128::from), products }
    }

    /// Adds `origin` to every coordinate.
    pub(super) fn shift(&mut self, origin: [u64; 3]) {
        let (steps, before) = (origin.map(u128::from), self.sums);
        for axis in 0..3 {
            self.start[axis] += origin[axis];
            self.end[axis] += origin[axis];
            self.sums[axis] += steps[axis] * u128::from(self.count);
        }
        for (product, [a, b]) in self.products.iter_mut().zip(PAIRS) {
            *product += steps[a] * self.sums[b] + steps[b] * before[a];
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.start = from_fn(|axis| self.start[axis].min(other.start[axis]));
        self.end = from_fn(|axis| self.end[axis].max(other.end[axis]));
        self.sums = from_fn(|axis| self.sums[axis] + other.sums[axis]);
        self.products = from_fn(|pair| self.products[pair] + other.products[pair]);
    }

    pub(super) fn centroid(&self, axis: usize) -> f64 {
        self.sums[axis] as f64 / self.count as f64
    }

    /// The variances along the principal axes, from the greatest down.
    pub(super) fn principal_variances(&self, spacing: [f64; 3]) -> [f64; 3] {
        let mut variances = eigenvalues(self.covariance(spacing)).map(|variance| variance.max(0.0));
        variances.sort_by(|a, b| b.total_cmp(a));
        variances
    }

    /// The angle of the longest principal axis in the plane, from y toward x.
    pub(super) fn orientation(&self, spacing: [f64; 3]) -> f64 {
        let [_, [_, yy, yx], [_, _, xx]] = self.covariance(spacing);
        match yy == xx {
            true if yx > 0.0 => FRAC_PI_4,
            true => -FRAC_PI_4,
            false => (2.0 * yx).atan2(yy - xx) / 2.0,
        }
    }

    fn covariance(&self, spacing: [f64; 3]) -> [[f64; 3]; 3] {
        let mut matrix = [[0.0; 3]; 3];
        for (product, [a, b]) in self.products.into_iter().zip(PAIRS) {
            // The terms may wrap, but their difference fits while the count times the longest side is below 2^64.
            let scaled = product.wrapping_mul(self.count.into()).wrapping_sub(self.sums[a].wrapping_mul(self.sums[b]));
            matrix[a][b] = scaled.cast_signed() as f64 / (self.count as f64).powi(2) * spacing[a] * spacing[b];
            matrix[b][a] = matrix[a][b];
        }
        matrix
    }
}

/// The eigenvalues of a symmetric matrix, by Jacobi's rotations. The closed form would lose the least of a thin region.
fn eigenvalues(mut m: [[f64; 3]; 3]) -> [f64; 3] {
    for _ in 0..SWEEPS {
        for [p, q, r] in [[0, 1, 2], [0, 2, 1], [1, 2, 0]] {
            if m[p][q].abs() <= f64::EPSILON * m[p][p].min(m[q][q]).abs() {
                continue;
            }
            let cotangent = (m[q][q] - m[p][p]) / (2.0 * m[p][q]);
            let tan = cotangent.signum() / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
            let cos = (tan * tan + 1.0).sqrt().recip();
            (m[p][p], m[q][q]) = (m[p][p] - tan * m[p][q], m[q][q] + tan * m[p][q]);
            (m[p][r], m[q][r]) = (cos * (m[p][r] - tan * m[q][r]), cos * (m[q][r] + tan * m[p][r]));
            (m[p][q], m[q][p], m[r][p], m[r][q]) = (0.0, 0.0, m[p][r], m[q][r]);
        }
    }
    from_fn(|axis| m[axis][axis])
}

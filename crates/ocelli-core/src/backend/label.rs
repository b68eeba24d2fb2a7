//! What labelling is handed, and what it returns.

use crate::Connectivity;

/// How to label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LabelSpec {
    /// Which elements are neighbours. With 4 or 8, `D` is 1.
    pub connectivity: Connectivity,
    /// The statistics to take along, if any.
    pub stats: Option<StatsSpec>,
}

/// Which statistics to take. Areas are always taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StatsSpec {
    /// The rows per image, at least 1. With `None`, the backend takes the greatest count of any image, or 1.
    pub capacity: Option<usize>,
    /// Whether to fill [`StatsColumns::bounds`].
    pub bounds: bool,
    /// Whether to fill [`StatsColumns::sums`].
    pub sums: bool,
}

/// The result of labelling.
#[derive(Clone, Debug)]
pub struct Labels<Buffer> {
    /// `i32` `[N, D, H, W]`: 0 for the background, and 1..=count in row-major order of each component's first element.
    pub labels: Buffer,
    /// `i32` `[N]`: the components of each image, whatever the capacity of the statistics.
    pub counts: Buffer,
    /// The statistics, if the spec asks for them.
    pub stats: Option<StatsColumns<Buffer>>,
}

/// Statistics with a row per label, from label 1 up. The rows of absent labels are all zero.
#[derive(Clone, Debug)]
pub struct StatsColumns<Buffer> {
    /// The rows per image.
    pub capacity: usize,
    /// `i32` `[N, capacity]`: the number of elements.
    pub area: Buffer,
    /// `i32` `[N, capacity, 6]`: the least x, y and z, then the greatest x, y and z.
    pub bounds: Option<Buffer>,
    /// `i64` `[N, capacity, 3]`: the sums of x, y and z.
    pub sums: Option<Buffer>,
}

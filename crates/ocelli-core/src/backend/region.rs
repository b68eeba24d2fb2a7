//! The operations on label images.

/// An operation on label images, for [`compute_many`](super::Backend::compute_many).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum RegionOp {
    /// Numbers the ids in integer images `[N, M]`, none of which is negative.
    ///
    /// The outputs are `i32` labels `[N, M]` and `i32` counts `[N]`. 0 stays 0, and each image's other ids become
    /// 1..=count in rising order.
    NumberIds,
    /// Lists the runs in `i32` labels `[H, W]`: the longest stretches of a row that have one label other than 0.
    ///
    /// The outputs are their `i32` count `[1]` and the `i32` runs `[max(count, 1), 4]`, in row-major order. Each is
    /// its label, its row, its first column and the column after its last. Without a run, the one row is arbitrary.
    Runs,
}

//! What the benchmarks share. `cargo xtask bench` runs them.

mod timing;

pub use timing::race;

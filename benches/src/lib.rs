//! What the benchmarks share. `cargo xtask bench` runs them.
//!
//! [`compare`] is the whole comparison with other libraries, but for the calls into them, which are in `peers/`.

pub mod boxes;
pub mod compare;
pub mod pictures;
mod session;
mod timing;

pub use session::Session;
pub use timing::race;

//! The Rust peers' calls for `cargo xtask bench peers`, which also provides the Python that `OCELLI_BENCH_PYTHON` names.

mod burn;
mod imageproc;
mod kornia;
mod powerboxes;

use std::env;

use anyhow::{Context, Result};
use ocelli_benches::Session;
use ocelli_benches::compare::{self, Peer};

fn main() -> Result<()> {
    let session = Session::start()?;
    let python = env::var_os("OCELLI_BENCH_PYTHON").context("run this with `cargo xtask bench peers`")?;
    let [opencv, cc3d] = compare::python_peers(python.as_ref())?;
    let peers = [
        opencv,
        Peer::new("burn-vision", version("burn-vision")?, burn::enter),
        Peer::new("kornia", version("kornia-imgproc")?, kornia::enter),
        Peer::new("imageproc", version("imageproc")?, imageproc::enter),
        Peer::new("powerboxes", version("powerboxesrs")?, powerboxes::enter),
        cc3d,
    ];
    compare::run(&session, &peers)
}

/// The version of a crate that this was built with.
fn version(name: &str) -> Result<&'static str> {
    let entry = include_str!("../Cargo.lock").split_once(&format!("name = \"{name}\"\nversion = \""));
    entry.and_then(|(_, rest)| rest.split('"').next()).with_context(|| format!("Cargo.lock lacks {name}"))
}

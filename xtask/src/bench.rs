//! Builds and runs the benchmarks.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use xshell::{Shell, cmd};

/// The workspace that holds the other libraries.
pub const PEERS_MANIFEST: &str = "benches/peers/Cargo.toml";

/// Has glibc keep freed memory, as Ocelli's pool does, so that no peer pays for page faults either.
const KEEP_FREED_MEMORY: [(&str, &str); 2] = [("MALLOC_MMAP_MAX_", "0"), ("MALLOC_TRIM_THRESHOLD_", "4000000000")];

#[derive(Subcommand)]
pub enum Benchmark {
    /// The vision operations beside other libraries, and whole jobs from Python, which the filter `jobs` picks
    Peers(Rows),
    /// The time for each pixel or box, at two large sizes. It needs 6 GB of memory
    Scaling(Rows),
    /// The time on awkward inputs beside that on usual ones
    Awkward(Rows),
    /// The memory that a call needs beyond its input and its result
    Memory(Rows),
    /// Tensor operations beside plain ndarray
    Tensor,
}

#[derive(clap::Args)]
pub struct Rows {
    /// Only print the rows whose names contain this. Without it, the table in docs/performance.md is rewritten
    filter: Option<String>,
}

/// The shell is in the workspace's root.
pub fn run(sh: &Shell, benchmark: Benchmark) -> Result<()> {
    let (name, filter) = match benchmark {
        Benchmark::Peers(rows) => return peers(sh, rows),
        Benchmark::Scaling(rows) => ("scaling", rows.filter),
        Benchmark::Awkward(rows) => ("awkward", rows.filter),
        Benchmark::Memory(rows) => ("memory", rows.filter),
        Benchmark::Tensor => ("tensor", None),
    };
    Ok(cmd!(sh, "cargo run --release --package ocelli-benches --bin {name} -- {filter...}").run()?)
}

fn peers(sh: &Shell, Rows { filter }: Rows) -> Result<()> {
    let python = python_with_peers(sh)?;
    let filter = filter.as_deref();
    if filter != Some("jobs") {
        let compare = cmd!(sh, "cargo run --release --manifest-path {PEERS_MANIFEST} -- {filter...}");
        compare.env("OCELLI_BENCH_PYTHON", &python).envs(KEEP_FREED_MEMORY).run()?;
    }
    if filter.is_none_or(|filter| filter == "jobs") {
        cmd!(sh, "{python} -m pip install --quiet --disable-pip-version-check --no-deps .").run()?;
        let modules = std::env::join_paths(["benches/peers", "python/examples"])?;
        let jobs = cmd!(sh, "{python} -m jobs").env("PYTHONPATH", modules).env("OPENBLAS_NUM_THREADS", "1");
        jobs.envs(KEEP_FREED_MEMORY).run()?;
    }
    Ok(())
}

/// Installs the Python peers into an environment of their own, and returns its interpreter.
fn python_with_peers(sh: &Shell) -> Result<PathBuf> {
    let environment = sh.current_dir().join("benches/peers/target/python");
    let python = environment.join(if cfg!(windows) { "Scripts" } else { "bin" }).join(format!("python{EXE_SUFFIX}"));
    if !python.exists() {
        cmd!(sh, "python3 -m venv {environment}").run()?;
    }
    cmd!(sh, "{python} -m pip install --quiet --disable-pip-version-check -r benches/peers/requirements.txt").run()?;
    Ok(python)
}

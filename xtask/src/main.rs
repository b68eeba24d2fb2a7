//! The project's chores: `cargo xtask --help`.

mod api;
mod bench;
mod gpu_kit;
mod install;
mod python;
mod soundness;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{self, Command};

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

/// Ocelli's checks and benchmarks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check the formatting and the listing of the public API, and run clippy and rustdoc with warnings denied
    Lint,
    /// Renew the listing of the public API in api/
    Api,
    /// Run the tests that `cargo test` leaves out. They need a wgpu adapter, NVRTC, g++, NumPy and the Khronos tools
    TestGpu,
    /// Install the Python package into the active environment, and run ruff, mypy and pytest. It needs PyTorch,
    /// python/requirements-dev.txt, a wgpu adapter and g++
    TestPython,
    /// Run a command on a simulated CUDA card. It needs x86-64 Linux and g++ 12 or later
    CudaSim {
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<OsString>,
    },
    /// Check random calls on the CPU against the reference, on every instruction set and several thread counts
    Fuzz {
        /// How long to run. With 0, one case is run
        #[arg(long, default_value_t = 60)]
        seconds: u64,
        /// The first case; the others follow it. The default is random
        #[arg(long)]
        seed: Option<u64>,
    },
    /// Run the tests of core and of the CPU backend under AddressSanitizer
    Sanitize,
    /// Package every crate, then install the library, the command and the Python package from packages and from git
    Install {
        /// Do not build each package on its own, which is slow for the GPU backends
        #[arg(long)]
        no_verify: bool,
    },
    /// Print the time of a CPU user's clean release build
    BuildTime,
    /// Build a folder that tests and times the GPU backends on a machine without Rust
    GpuKit,
    /// Run a benchmark, and print its table
    #[command(subcommand)]
    Bench(bench::Benchmark),
}

fn main() -> Result<()> {
    if std::env::var_os(api::AS_RUSTDOC).is_some() {
        return api::run_as_rustdoc();
    }
    let task = Task::parse();
    let sh = Shell::new()?;
    sh.change_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    match task {
        Task::Lint => lint(&sh),
        Task::Api => api::renew(&sh),
        Task::TestGpu => test_gpu(&sh),
        Task::TestPython => python::test(&sh),
        Task::CudaSim { command } => cuda_sim(&command),
        Task::Fuzz { seconds, seed } => soundness::fuzz(&sh, seconds, seed),
        Task::Sanitize => soundness::sanitize(&sh),
        Task::Install { no_verify } => install::check(&sh, no_verify),
        Task::BuildTime => install::time_build(&sh),
        Task::GpuKit => gpu_kit::build(&sh),
        Task::Bench(benchmark) => bench::run(&sh, benchmark),
    }
}

/// Cargo's target folder, for a shell in the workspace's root.
fn target_dir(sh: &Shell) -> PathBuf {
    sh.current_dir().join(sh.var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

fn lint(sh: &Shell) -> Result<()> {
    let (peers, adapters) = (bench::PEERS_MANIFEST, "--manifest-path=adapters/Cargo.toml");
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo fmt --check --manifest-path {peers}").run()?;
    cmd!(sh, "cargo fmt --all --check {adapters}").run()?;
    cmd!(sh, "cargo clippy --locked --workspace --all-targets --all-features -- -D warnings").run()?;
    cmd!(sh, "cargo clippy --locked --all-targets --manifest-path {peers} -- -D warnings").run()?;
    // candle's `cuda` feature needs the CUDA toolkit.
    cmd!(sh, "cargo clippy --locked --all-targets {adapters} --features ocelli-ort/cuda -- -D warnings").run()?;
    // candle's `cuda` feature turns these on for every user of cudarc.
    let beside_candle = "cudarc/dynamic-linking,cudarc/cuda-12080";
    cmd!(sh, "cargo clippy --locked -p ocelli-cuda --features {beside_candle} -- -D warnings").run()?;
    let rustdoc = cmd!(sh, "cargo doc --locked --workspace --all-features --no-deps");
    rustdoc.env("RUSTDOCFLAGS", "-D warnings").run()?;
    api::check(sh)
}

/// The command keeps the caller's folder and streams, and its exit status is passed on.
fn cuda_sim(command: &[OsString]) -> Result<()> {
    let status = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/cuda-sim/run")).args(command).status()?;
    process::exit(status.code().unwrap_or(1))
}

fn test_gpu(sh: &Shell) -> Result<()> {
    let crates = ["ocelli", "ocelli-cli", "ocelli-cubecl", "ocelli-cuda", "ocelli-spirv", "ocelli-wgpu", "xtask"];
    let packages = crates.iter().flat_map(|name| ["--package", name]);
    // With backtraces on, a sixth of the time goes into those of errors that are handled.
    cmd!(sh, "cargo test --locked --all-features {packages...}").env("RUST_LIB_BACKTRACE", "0").run()?;
    gpu_kit::simulate(sh)
}

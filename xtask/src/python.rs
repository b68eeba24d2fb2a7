//! Builds the Python package into the active environment, and checks it there.

use anyhow::Result;
use xshell::{Shell, cmd};

/// Runs ruff, mypy and pytest: on a release build for the CPU, and then on a debug build with both GPU backends.
pub fn test(sh: &Shell) -> Result<()> {
    cmd!(sh, "python -m ruff check --no-cache").run()?;
    cmd!(sh, "python -m ruff format --no-cache --check").run()?;
    cmd!(sh, "python -m mypy").run()?;

    install(sh, "--profile release")?;
    cmd!(sh, "python -m pytest -m 'not gpu'").run()?;
    install(sh, "--profile dev --features wgpu,cuda")?;
    Ok(cmd!(sh, "xtask/cuda-sim/run python -m pytest -m gpu").env("OCELLI_TEST_GPUS", "wgpu,cuda").run()?)
}

fn install(sh: &Shell, build: &str) -> Result<()> {
    let pip = cmd!(sh, "python -m pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps -e .");
    Ok(pip.env("MATURIN_PEP517_ARGS", build).run()?)
}

//! The GPU kit's conformance program: it runs the whole suite on the backend that its argument names.

use std::process::ExitCode;

use ocelli_conformance::{Fallback, Family, Floats, Rules, Suite};

/// The exit status that tells `run.py` to skip the backend.
const NO_DEVICE: u8 = 3;

fn main() -> anyhow::Result<ExitCode> {
    let backend = std::env::args().nth(1).unwrap_or_default();
    let device = match ocelli::open(&backend) {
        Err(missing) if missing.kind() == ocelli::ErrorKind::Unavailable => {
            println!("conformance on {backend}: skipped, as {missing}");
            return Ok(NO_DEVICE.into());
        }
        device => device?,
    };
    println!("conformance on {}: running", device.info());
    let report = Suite::new(&device, Rules::new(Fallback::Wide).floats(Floats::Shader)).run(Family::ALL);
    println!("{report}");
    Ok(if report.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

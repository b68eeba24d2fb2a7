//! The conformance suite on the first CUDA card, with fallback denied below 64 bits.
//!
//! Without a card it says that it is skipped, which Rust's test harness cannot do. If the environment variable
//! `OCELLI_REQUIRE_CUDA` is set, it fails instead.

use ocelli_conformance::{Fallback, Family, Floats, Rules, Suite};
use ocelli_core::ErrorKind;
use ocelli_cuda::Cuda;

fn main() {
    let device = match Cuda::device() {
        Ok(device) => device,
        Err(missing) => {
            assert_eq!(missing.kind(), ErrorKind::Unavailable, "{missing}");
            assert!(std::env::var_os("OCELLI_REQUIRE_CUDA").is_none(), "CUDA is required, but {missing}");
            println!("conformance on CUDA: SKIPPED, as {missing}");
            return;
        }
    };
    let report = Suite::new(&device, Rules::new(Fallback::Wide).floats(Floats::Shader)).run(Family::ALL);
    println!("{report}");
    assert!(report.passed());
}

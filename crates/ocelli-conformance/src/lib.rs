//! The test suite that every Ocelli backend runs.
//!
//! One line in a test file turns it into ordinary `cargo test` cases, one for each [`Family`] of operations:
//!
//! ```
//! # use ocelli_core::{Device, Reference as MyBackend};
//! ocelli_conformance::suite!(Ok(Device::new(MyBackend)), ocelli_conformance::Fallback::Any);
//! ```
//!
//! A [`Case`] is data: an operation, its inputs, and how they lie in memory. Its result is compared with the reference
//! backend's, or with values that are written out. A case that fails is cut down to a small input, shown, and saved as
//! JSON, and if it was composed, the failure names the primitive that was wrong.
//!
//! [`Floats`] states every tolerance, and [`Suite`] runs the same cases without a test harness.
//! [`Family::random_case`] makes cases for fuzzing.

#![forbid(unsafe_code)]

mod advice;
mod arrangement;
mod case;
mod cases;
mod compare;
mod draw;
mod family;
mod host;
mod ops;
mod report;
mod room;
mod rules;
mod saved;
mod shrink;
mod suite;
mod tolerance;
mod watch;
mod written;

pub use case::Case;
pub use family::Family;
pub use report::{Failure, Report, Status, support_table};
pub use rules::{Fallback, Rules};
pub use suite::Suite;
pub use tolerance::Floats;

/// Defines a `#[test]` for each [`Family`], from an expression that opens a device and the [`Rules`] to hold it to.
///
/// The expression gives a `Result<Device<B>>`, and an error fails every test. A [`Fallback`] serves as rules.
/// Cases that fail are saved under `conformance/` in Cargo's directory for test files, `target/tmp`.
#[macro_export]
macro_rules! suite {
    ($open:expr, $rules:expr $(,)?) => {
        $crate::suite!(@tests $open, $rules;
            storage: Storage, arithmetic: Arithmetic, logic: Logic, casts: Casts, reductions: Reductions,
            indexing: Indexing, labelling: Labelling, regions: Regions, images: Images, morphology: Morphology,
            boxes: Boxes, instances: Instances, segmentation: Segmentation, detections: Detections, masks: Masks,
            frames: Frames
        );
    };
    (@tests $open:expr, $rules:expr; $($test:ident: $family:ident),+) => {
        const _: () = assert!([$($crate::Family::$family),+].len() == $crate::Family::ALL.len());
        $(
            #[test]
            fn $test() {
                $crate::test_family($open, $rules, $crate::Family::$family, option_env!("CARGO_TARGET_TMPDIR"));
            }
        )+
    };
}

#[doc(hidden)]
pub use suite::test_family;

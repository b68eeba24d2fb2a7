//! Runs cases on a device.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use ocelli_core::{Backend, Device, Dyn, FallbackPolicy, Result};

use crate::case::Contents;
use crate::compare::judge;
use crate::isolated::isolate;
use crate::shrink::shrink;
use crate::{Case, Failure, Fallback, Family, Report, Rules, Status};

/// A device, and the rules that it is held to.
///
/// The suite leaves the device's fallback policy alone and does not read its counters, so other threads may use it.
///
/// ```
/// # use ocelli_conformance::{Fallback, Family, Suite};
/// # let device = ocelli_core::Reference::device();
/// let report = Suite::new(&device, Fallback::Never).run(&[Family::Casts]);
/// assert!(report.passed(), "{report}");
/// ```
#[derive(Clone, Debug)]
pub struct Suite {
    device: Device<Dyn>,
    rules: Rules,
}

impl Suite {
    /// Prepares to test `device`.
    pub fn new<B: Backend>(device: &Device<B>, rules: impl Into<Rules>) -> Self {
        Self { device: device.erase(), rules: rules.into() }
    }

    /// Runs every case of `families`; [`Family::ALL`] is the whole suite.
    pub fn run(&self, families: &[Family]) -> Report {
        let mut report = Report::new(self.device.info());
        for case in families.iter().flat_map(|family| family.cases()) {
            let status = self.status(&case).unwrap_or_else(|description| {
                if report.wants_failure(&case) {
                    report.failures.push(self.shrink(&case, description));
                }
                Status::Failed
            });
            report.record(&case, status);
        }
        report
    }

    /// Runs one case, such as a saved one. A failure holds the smallest input found that still fails.
    pub fn check(&self, case: &Case) -> Result<Status, Box<Failure>> {
        self.status(case).map_err(|description| Box::new(self.shrink(case, description)))
    }

    fn status(&self, case: &Case) -> Result<Status, String> {
        if (self.rules.skips)(&case.operation(), case.dtype()) { Ok(Status::Skipped) } else { self.attempt(&case.0) }
    }

    fn attempt(&self, case: &Contents) -> Result<Status, String> {
        let may_fall_back = match self.rules.fallback {
            Fallback::Never => false,
            Fallback::Wide => case.is_wide(),
            Fallback::Any => true,
        };
        let device = isolate(&self.device, if may_fall_back { FallbackPolicy::Allow } else { FallbackPolicy::Deny });
        let actual = catch_unwind(AssertUnwindSafe(|| case.run(&device))).map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            format!("it panicked: {}", message.unwrap_or("without a message"))
        })?;
        judge(case, actual, self.rules.floats)?;
        Ok(if device.counters().fallbacks == 0 { Status::Native } else { Status::Fallback })
    }

    fn shrink(&self, case: &Case, description: String) -> Failure {
        let (case, description) = shrink(case.0.clone(), description, |simpler| self.attempt(simpler).err());
        Failure { case: Case(case), description }
    }
}

/// The body of each test that [`suite!`](crate::suite!) defines.
pub fn test_family<B: Backend>(
    device: Result<Device<B>>,
    rules: impl Into<Rules>,
    family: Family,
    scratch: Option<&str>,
) {
    let device = device.unwrap_or_else(|error| panic!("the device did not open: {error}"));
    let report = Suite::new(&device, rules).run(&[family]);
    println!("{report}");
    if !report.passed() {
        let directory = scratch.map_or_else(env::temp_dir, PathBuf::from).join("conformance");
        let stem = format!("{}-{family:?}", device.info().backend).to_lowercase();
        match save(&report, &directory, &stem) {
            Ok(()) => panic!("{family:?} failed; the cases shown are saved as {}/{stem}-*.json", directory.display()),
            Err(error) => panic!("{family:?} failed, and so did saving its cases in {}: {error}", directory.display()),
        }
    }
}

fn save(report: &Report, directory: &Path, stem: &str) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    for (index, failure) in report.failures().iter().enumerate() {
        fs::write(directory.join(format!("{stem}-{index}.json")), failure.case().to_json())?;
    }
    Ok(())
}

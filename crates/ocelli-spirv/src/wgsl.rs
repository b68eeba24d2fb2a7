//! Compiles WGSL to SPIR-V with `naga`.

use std::fmt::Display;

use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::{Error, ErrorKind, Result};

pub(crate) fn compile(source: &str) -> Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(source).map_err(|error| invalid(error.emit_to_string(source)))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(&module)
        .map_err(|error| invalid(error.emit_to_string(source)))?;
    let (module, info) =
        pipeline_constants::process_overrides(&module, &info, None, &Default::default()).map_err(invalid)?;
    // `DEBUG` keeps the names, by which arguments find their bindings. Subgroup operations need SPIR-V 1.3.
    let options = spv::Options { lang_version: (1, 3), flags: spv::WriterFlags::DEBUG, ..Default::default() };
    spv::write_vec(&module, &info, &options, None).map_err(invalid)
}

fn invalid(cause: impl Display) -> Error {
    let cause = cause.to_string();
    Error::new(ErrorKind::Invalid, format!("invalid WGSL: {}", cause.trim_start_matches("error: ").trim_end()))
}

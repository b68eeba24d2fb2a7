//! Compiles WGSL to SPIR-V with `naga`.

use std::fmt::Display;
use std::thread;

use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::error::bail;
use crate::{Error, ErrorKind, Result};

/// `naga` recurses along chains such as `a + b + ...` and `else if`, without a limit, and each link has a punctuation
/// mark. Unoptimised, it takes 37 KiB for an `else if`, which has two. Unused stack costs no memory.
const STACK_PER_MARK: usize = 32 << 10;

/// The stack of a program's main thread on Linux.
const BASE_STACK: usize = 8 << 20;

/// Compiles on a thread whose stack the source cannot exhaust.
pub(crate) fn compile(source: &str) -> Result<Vec<u32>> {
    let marks = source.bytes().filter(u8::is_ascii_punctuation).count();
    let compiler = thread::Builder::new().stack_size(marks.saturating_mul(STACK_PER_MARK).saturating_add(BASE_STACK));
    thread::scope(|scope| match compiler.spawn_scoped(scope, || translate(source)) {
        Ok(compiler) => compiler.join().unwrap_or_else(|_| Err(invalid("naga fails on it"))),
        Err(cause) => bail!(Limit, "no thread can compile {} bytes of WGSL: {cause}", source.len()),
    })
}

fn translate(source: &str) -> Result<Vec<u32>> {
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

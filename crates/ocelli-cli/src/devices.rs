//! `ocelli devices`: each backend's devices with their limits, or why it has none.

use std::fmt::Write;

use anyhow::Result;

use crate::terminal;

pub fn run() -> Result<()> {
    let mut listing = String::new();
    for backend in ocelli::BACKENDS {
        match ocelli::devices(backend) {
            Err(error) => writeln!(listing, "{backend}: {error}")?,
            Ok(devices) => {
                for info in devices.iter().map(ocelli::Device::info) {
                    writeln!(listing, "{backend}: {}", info.name)?;
                    info.properties.iter().try_for_each(|(name, value)| writeln!(listing, "  {name}: {value}"))?;
                }
            }
        }
    }
    terminal::print(&listing)
}

//! The region table as CSV.

use std::io::Write;

use anyhow::{Result, bail};
use ocelli::backend::match_dtype;
use ocelli::{HostData, RegionTable};

/// Writes the tables of the input's pieces as one. Where there are several, each is one image.
pub fn write(tables: &[RegionTable], is_batch: bool, file: impl Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    for (piece, table) in tables.iter().enumerate() {
        let mut columns = table.columns()?;
        if is_batch && columns.first().is_none_or(|(name, _)| name != "image") {
            columns.insert(0, ("image".into(), vec![piece as i64; table.len()].into()));
        }
        if piece == 0 {
            csv.write_record(columns.iter().map(|(name, _)| name))?;
        }
        for row in 0..table.len() {
            csv.write_record(columns.iter().map(|(_, values)| cell(values, row)).collect::<Result<Vec<_>>>()?)?;
        }
    }
    Ok(csv.flush()?)
}

fn cell(values: &HostData, row: usize) -> Result<String> {
    match_dtype!(values.dtype(), T in numbers => Ok(values.as_slice::<T>()?[row].to_string()),
        _ => bail!("a table has no {} column", values.dtype()))
}

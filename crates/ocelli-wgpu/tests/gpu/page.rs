//! Keeps a table in `docs/` equal to what a test finds. `OCELLI_UPDATE_DOCS=1` rewrites it.

use std::{env, fs};

const MARKER: &str = "<!-- A test generates this table. -->\n\n";

/// Checks the table that follows the marker in the page `name`.
#[track_caller]
pub(crate) fn assert_shows(name: &str, table: &str) {
    let path = format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(MARKER).expect("the page marks where its table starts");
    let (shown, after) = rest.split_at(rest.find("\n\n").map_or(rest.len(), |end| end + 1));
    if env::var_os("OCELLI_UPDATE_DOCS").is_some() {
        fs::write(path, [before, MARKER, table, after].concat()).unwrap();
    } else {
        assert!(
            shown == table,
            "docs/{name} differs, and OCELLI_UPDATE_DOCS=1 would change\n{}to\n{}",
            rows_beyond(shown, table),
            rows_beyond(table, shown)
        );
    }
}

/// The rows of `table` that `other` lacks.
fn rows_beyond(table: &str, other: &str) -> String {
    table.split_inclusive('\n').filter(|row| !other.contains(row)).collect()
}

//! The table in `docs/support.md` is what the conformance suite reports. `OCELLI_UPDATE_DOCS=1` rewrites it.

use std::{env, fs};

use ocelli_conformance::{Fallback, Family, Floats, Rules, Suite, support_table};
use ocelli_ndarray::Cpu;
use ocelli_wgpu::Wgpu;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/support.md");
const MARKER: &str = "<!-- The rest of this page is generated. -->\n\n";

#[test]
fn the_support_table_is_up_to_date() {
    let cpu = Suite::new(&Cpu::device().unwrap(), Fallback::Never);
    let wgpu = Suite::new(&Wgpu::device().unwrap(), Rules::new(Fallback::Wide).floats(Floats::Shader));
    let reports = [cpu, wgpu].map(|suite| suite.run(Family::ALL));
    for report in &reports {
        assert!(report.passed(), "{report}");
    }
    let (page, table) = (fs::read_to_string(PAGE).unwrap(), support_table(&reports));
    let (text, shown) = page.split_once(MARKER).expect("the page marks where its table starts");
    if env::var_os("OCELLI_UPDATE_DOCS").is_some() {
        fs::write(PAGE, [text, MARKER, &table].concat()).unwrap();
    } else {
        assert!(shown == table, "docs/support.md is stale; run this with OCELLI_UPDATE_DOCS=1 to get:\n{table}");
    }
}

//! The conformance suite, with fallback denied below 64 bits.

use ocelli_conformance::{Fallback, Family, Floats, Rules, Suite, support_table};
use ocelli_wgpu::Wgpu;

#[test]
fn the_suite_passes_as_the_support_page_says() {
    let rules = Rules::new(Fallback::Wide).floats(Floats::Shader);
    let report = Suite::new(&Wgpu::device().unwrap(), rules).run(Family::ALL);
    assert!(report.passed(), "{report}");
    crate::page::assert_shows("support.md", &support_table(&[report]));
}

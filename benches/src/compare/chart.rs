//! The chart of the speed-ups: a bar for each row, on a logarithmic scale, in two panels.

use super::Peer;
use super::table::{Family, geometric_mean, times};

const PANEL_WIDTH: f64 = 450.0;
/// Where a panel's bars start, at a speed-up of 1. A bar for less points left.
const ORIGIN: f64 = 215.0;
/// The length of a factor of ten.
const DECADE: f64 = 80.0;
const TICKS: [f64; 5] = [1.0, 3.0, 10.0, 30.0, 100.0];
/// The names end here, which leaves room for short bars that point left.
const NAMES_END: f64 = ORIGIN - 24.0;
const TOP: f64 = 66.0;
const LINE: f64 = 17.0;

const STYLE: &str = "text { font: 12px Helvetica, Arial, sans-serif; fill: #1f2328 } .title { font-size: 16px } \
    .title, .family { font-weight: bold } .note { fill: #656d76 } line { stroke: #e4e7eb } \
    .ahead { fill: #2a7ab9 } .behind { fill: #d1452e }";

pub(super) fn svg(families: &[Family], peers: &[Peer], machine: &str) -> String {
    let families: Vec<_> = families.iter().filter(|family| !family.leads().is_empty()).collect();
    let tallest = |split: usize| height(&families[..split]).max(height(&families[split..]));
    let split = (0..families.len()).min_by(|&a, &b| tallest(a).total_cmp(&tallest(b))).unwrap_or(0);
    let (width, height) = (2.0 * PANEL_WIDTH, TOP + tallest(split) + LINE);
    let [left, right] = [&families[..split], &families[split..]].map(|families| panel(families, peers));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}">
<style>{STYLE}</style>
<rect width="100%" height="100%" fill="white"/>
<text class="title" x="16" y="28">Ocelli's speed-up over the fastest peer of each row</text>
<text class="note" x="16" y="47">{machine}. Images are 1920x1080 unless a size is given.</text>
<g transform="translate(0 {TOP})">
{left}
</g>
<g transform="translate({PANEL_WIDTH} {TOP})">
{right}
</g>
</svg>
"#
    )
}

/// Each family has a heading, its rows and a gap.
fn height(families: &[&Family]) -> f64 {
    families.iter().map(|family| (family.rows.len() as f64 + 1.5) * LINE).sum()
}

fn position(ratio: f64) -> f64 {
    (ORIGIN + DECADE * ratio.log10()).round()
}

fn panel(families: &[&Family], peers: &[Peer]) -> String {
    let (mut shapes, bottom) = (Vec::new(), height(families));
    for tick in TICKS {
        let (x, y) = (position(tick), bottom + 6.0);
        shapes.push(format!(r#"<line x1="{x}" x2="{x}" y1="{LINE}" y2="{}"/>"#, bottom - 7.0));
        shapes.push(format!(r#"<text class="note" x="{x}" y="{y}" text-anchor="middle">{tick}×</text>"#));
    }
    for (index, family) in families.iter().enumerate() {
        let (mut y, mean) = (height(&families[..index]) + 12.0, times(geometric_mean(&family.leads())));
        shapes.push(format!(r#"<text class="family" x="16" y="{y}">{}: {mean} on average</text>"#, family.name));
        for row in &family.rows {
            y += LINE;
            if let Some((peer, lead)) = row.lead() {
                shapes.push(bar(y, row.name, lead, peers[peer].name));
            }
        }
    }
    shapes.join("\n")
}

/// One row, whose text stands on `y`.
fn bar(y: f64, name: &str, lead: f64, peer: &str) -> String {
    let (start, end) = (position(lead).min(ORIGIN), position(lead).max(ORIGIN));
    let (class, width, top, label) = (if lead > 1.0 { "ahead" } else { "behind" }, end - start, y - 10.0, end + 5.0);
    format!(
        r#"<text x="{NAMES_END}" y="{y}" text-anchor="end">{name}</text>
<rect class="{class}" x="{start}" y="{top}" width="{width}" height="12"/>
<text x="{label}" y="{y}">{} <tspan class="note">{peer}</tspan></text>"#,
        times(lead)
    )
}

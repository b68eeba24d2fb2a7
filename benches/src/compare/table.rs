//! The measured times, and their Markdown.

use super::Peer;

/// The rows of one operation.
pub(super) struct Family {
    pub(super) name: &'static str,
    pub(super) rows: Vec<Row>,
}

/// The seconds that each library took for one task.
pub(super) struct Row {
    pub(super) name: &'static str,
    pub(super) copy: f64,
    pub(super) ours: f64,
    pub(super) peers: Vec<Cell>,
}

#[derive(Clone, Copy)]
pub(super) enum Cell {
    Absent,
    TooSlow,
    Seconds(f64),
}

impl Cell {
    pub(super) fn seconds(self) -> Option<f64> {
        if let Self::Seconds(seconds) = self { Some(seconds) } else { None }
    }
}

impl Row {
    /// The fastest peer's index, and Ocelli's speed-up over it.
    pub(super) fn lead(&self) -> Option<(usize, f64)> {
        let leads = (0..self.peers.len()).filter_map(|peer| Some((peer, self.lead_over(peer)?)));
        leads.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn lead_over(&self, peer: usize) -> Option<f64> {
        Some(self.peers[peer].seconds()? / self.ours)
    }

    fn markdown(&self, family: &str) -> String {
        let peers = self.peers.iter().map(|cell| match *cell {
            Cell::Absent => String::new(),
            Cell::TooSlow => "slow".to_owned(),
            Cell::Seconds(seconds) => milliseconds(seconds),
        });
        let ours = [format!("{family} {}", self.name), milliseconds(self.copy), milliseconds(self.ours)];
        line(ours.into_iter().chain(peers).chain([self.lead().map(|(_, lead)| times(lead)).unwrap_or_default()]))
    }
}

impl Family {
    /// The speed-ups over the fastest peer of each row that has one.
    pub(super) fn leads(&self) -> Vec<f64> {
        self.rows.iter().filter_map(|row| Some(row.lead()?.1)).collect()
    }

    /// The rows, and then the mean and the least speed-up over each peer.
    pub(super) fn markdown(&self) -> String {
        let mut lines: Vec<_> = self.rows.iter().map(|row| row.markdown(self.name)).collect();
        if !self.leads().is_empty() {
            lines.push(self.summary("mean", geometric_mean));
            lines.push(self.summary("least", |leads| leads.iter().copied().fold(f64::INFINITY, f64::min)));
        }
        lines.join("\n")
    }

    fn summary(&self, name: &str, summarise: fn(&[f64]) -> f64) -> String {
        let over = |peer| self.rows.iter().filter_map(|row| row.lead_over(peer)).collect();
        let cell = |leads: Vec<f64>| match leads.is_empty() {
            true => String::new(),
            false => format!("**{}**", times(summarise(&leads))),
        };
        let cells = (0..self.rows[0].peers.len()).map(over).chain([self.leads()]).map(cell);
        line([format!("**{}: {name} speed-up**", self.name), String::new(), String::new()].into_iter().chain(cells))
    }
}

pub(super) fn header(peers: &[Peer]) -> String {
    let names = ["milliseconds", "copy", "Ocelli"].into_iter().chain(peers.iter().map(|peer| peer.name));
    format!("{}\n|---|{}", line(names.chain(["speed-up"]).map(String::from)), "--:|".repeat(peers.len() + 3))
}

pub(super) fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// A ratio, to two digits or more.
pub(super) fn times(ratio: f64) -> String {
    format!("{}×", significant(ratio, 2))
}

fn milliseconds(seconds: f64) -> String {
    significant(seconds * 1e3, 3)
}

/// At least `digits` significant digits, but no more than four decimals.
fn significant(value: f64, digits: i32) -> String {
    let decimals = (digits - 1 - value.log10().floor() as i32).clamp(0, 4) as usize;
    format!("{value:.decimals$}")
}

fn line(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
}

//! One run of a benchmark: the rows that it covers, and where its figures go.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use ocelli::{Cpu, Device};

/// A run on one thread. The program's argument, if it has one, picks the rows whose names contain it.
pub struct Session {
    /// The CPU backend.
    pub device: Device<Cpu>,
    filter: Option<String>,
}

impl Session {
    /// Makes the calling thread rayon's only one, so that no library pays for handing work over.
    pub fn start() -> Result<Self> {
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
        Ok(Self { device: ocelli::cpu()?, filter: env::args().nth(1).map(|filter| filter.to_lowercase()) })
    }

    /// The rows that were asked for.
    pub fn select<R>(&self, mut rows: Vec<R>, name: impl Fn(&R) -> String) -> Result<Vec<R>> {
        if let Some(filter) = &self.filter {
            rows.retain(|row| name(row).to_lowercase().contains(filter));
            ensure!(!rows.is_empty(), "no row's name contains {filter:?}");
        }
        Ok(rows)
    }

    /// The processor, the vector instructions that Ocelli uses, and the compiler.
    pub fn machine(&self) -> Result<String> {
        let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpuinfo.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let processor = model.map_or(env::consts::ARCH, |(_, name)| name);
        let info = self.device.info();
        let (_, simd) = info
            .properties
            .iter()
            .find(|(name, _)| *name == "vector instructions")
            .context("the CPU names no vector instructions")?;
        let rustc = String::from_utf8(Command::new("rustc").arg("--version").output()?.stdout)?;
        let rust = rustc.split(' ').nth(1).context("rustc names no version")?;
        Ok(format!("One thread of {processor}, with {simd} and Rust {rust}"))
    }

    /// After a run of all rows, puts `text` between the benchmark's marks in docs/performance.md.
    pub fn publish(&self, benchmark: &str, text: &str) -> Result<()> {
        let page = fs::read_to_string(docs().join("performance.md"))?;
        let (start, end) = (format!("<!-- written by cargo xtask bench {benchmark} -->"), "<!-- end -->");
        let parts = page.split_once(&start).and_then(|(before, rest)| Some((before, rest.split_once(end)?.1)));
        let (before, after) = parts.with_context(|| format!("docs/performance.md lacks {start} or {end}"))?;
        self.save("performance.md", &format!("{before}{start}\n\n{text}\n\n{end}{after}"))
    }

    /// After a run of all rows, writes a file under docs/.
    pub fn save(&self, path: &str, text: &str) -> Result<()> {
        if self.filter.is_none() {
            fs::write(docs().join(path), text).with_context(|| format!("cannot write docs/{path}"))?;
            eprintln!("Wrote docs/{path}.");
        }
        Ok(())
    }
}

fn docs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs")
}

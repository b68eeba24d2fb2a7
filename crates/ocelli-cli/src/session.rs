//! One run of an operation: its device, its timing, its summary and its output files.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ocelli::{AnyTensor, Device, Dyn, Tensor};
use serde_json::{Value, json};

use crate::files::Outputs;
use crate::options::Options;
use crate::pixels::{Array, Image};
use crate::terminal::{self, Progress};

/// How long to repeat an operation before timing it, so that kernels are compiled and caches and pools are filled.
const WARM_UP: Duration = Duration::from_millis(20);

pub struct Session<'a> {
    pub device: Device<Dyn>,
    /// The files to write, none of which appears before [`finish`](Self::finish).
    pub outputs: Outputs,
    /// A result for standard output that no file takes.
    pub printed: Option<String>,
    options: &'a Options,
    progress: Progress,
    timing: Option<Value>,
}

impl<'a> Session<'a> {
    pub fn start(options: &'a Options) -> Result<Self> {
        if let Some(threads) = options.threads {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into());
            pool.build_global().with_context(|| format!("cannot start {threads} threads"))?;
        }
        let device = ocelli::open(&options.backend)?;
        device.set_fallback_policy(options.fallback.into());
        let progress = Progress::start(format!("reading {}", options.input.display()));
        Ok(Self { device, outputs: Outputs::default(), printed: None, options, progress, timing: None })
    }

    pub fn input(&self) -> &Path {
        &self.options.input
    }

    /// Runs steps that work on the input, and names that file in their error.
    pub fn on_input<T>(&self, steps: impl FnOnce() -> Result<T>) -> Result<T> {
        steps().with_context(|| self.input().display().to_string())
    }

    /// Puts an array on the device, in its own dtype and layout.
    pub fn upload(&self, array: Array) -> Result<AnyTensor<Dyn>> {
        self.on_input(|| Ok(Tensor::from_strided(array.data, array.layout, &self.device)?))
    }

    /// Runs the operation once, or as `--time` asks, and returns its last result.
    pub fn compute<T>(&mut self, operation: impl Fn() -> Result<T>) -> Result<T> {
        self.progress.enter(format!("computing on {}", self.options.backend));
        let run = || {
            let start = Instant::now();
            let result = self.on_input(&operation)?;
            self.on_input(|| Ok(self.device.sync()?))?;
            anyhow::Ok((result, start.elapsed()))
        };
        let mut result = run()?.0;
        if let Some(runs) = self.options.time {
            self.progress.enter(format!("timing {runs} runs on {}", self.options.backend));
            let (warm, mut times) = (Instant::now() + WARM_UP, Vec::new());
            while times.len() < runs as usize {
                drop(result);
                let (is_warm, (latest, time)) = (Instant::now() >= warm, run()?);
                times.extend(is_warm.then_some(time.as_secs_f64() * 1e3));
                result = latest;
            }
            times.sort_by(f64::total_cmp);
            let median = times[(times.len() - 1) / 2].midpoint(times[times.len() / 2]);
            self.timing = Some(json!({ "median_ms": median, "min_ms": times[0], "runs": runs }));
        }
        self.progress.enter("writing the results".into());
        Ok(result)
    }

    /// Prepares the file that `-o` names, if it was given.
    pub fn output(&mut self, result: impl FnOnce() -> Result<Image>) -> Result<()> {
        let Some(path) = &self.options.output else { return Ok(()) };
        let image = self.on_input(result)?;
        self.outputs.add_image(path, &image)
    }

    /// Prints the summary and any timing, and only then puts the files in place, so that no failure can follow that.
    pub fn finish(mut self, summary: &str) -> Result<()> {
        drop(self.progress);
        let is_taken = self.printed.is_some() || self.outputs.use_standard_output();
        let print = if is_taken { terminal::print_aside } else { terminal::print };
        self.outputs.send_streams()?;
        self.printed.as_deref().map_or(Ok(()), terminal::print)?;
        let timing = self.timing.map(|timing| format!("{timing}\n")).unwrap_or_default();
        print(&format!("{summary}\n{timing}"))?;
        self.outputs.commit()
    }
}

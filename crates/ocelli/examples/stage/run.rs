//! The flags that pick a pipeline's backend and time it.

use std::num::NonZeroUsize;
use std::time::Instant;

use ocelli::{Device, Dyn, Result};

#[derive(clap::Args)]
pub struct Runner {
    /// Where to compute: cpu, or wgpu or cuda if built with that feature
    #[arg(long, default_value = "cpu")]
    backend: String,
    /// Run N more times, and print the median time from the upload to the answer on the host
    #[arg(long, value_name = "N")]
    time: Option<NonZeroUsize>,
}

impl Runner {
    /// Runs a pipeline from its input on the host to its answer on the host, and prints what came back on the way.
    pub fn run<T>(&self, pipeline: impl Fn(&Device<Dyn>) -> Result<T>) -> Result<T> {
        let device = ocelli::open(&self.backend)?;
        let answer = pipeline(&device)?;
        let ocelli::Counters { downloads, downloaded_bytes, fallbacks, .. } = device.counters();
        println!(
            "On {}: {downloads} downloads of {downloaded_bytes} bytes in all, {fallbacks} fallbacks",
            device.info()
        );

        if let Some(runs) = self.time {
            let timed = |_| {
                let start = Instant::now();
                pipeline(&device).map(|_answer| start.elapsed())
            };
            let mut times = (0..runs.get()).map(timed).collect::<Result<Vec<_>>>()?;
            times.sort();
            println!("End to end: {:.2?}, the median of {runs} runs", times[times.len() / 2]);
        }
        Ok(answer)
    }
}

//! Times NMS on very many boxes, on one thread, and measures its memory. Both should grow with the boxes' number.

use std::hint::black_box;

use anyhow::ensure;
use ocelli::prelude::*;
use ocelli_benches::race;

fn main() -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let (device, mut rng) = (ocelli::cpu()?, fastrand::Rng::with_seed(0));
    println!("| boxes | kept | ms | ns per box | peak MB of the process |\n|---|--:|--:|--:|--:|");
    for count in [40_000, 400_000, 4_000_000] {
        for (name, pitch) in [("identical", 0), ("disjoint", 12)] {
            let square = |index: usize| {
                let (x, y) = (index % 2000 * pitch, index / 2000 * pitch);
                [x, y, x + 10, y + 10].map(|coordinate| coordinate as f32)
            };
            let boxes = Tensor::from_vec((0..count).flat_map(square).collect(), [count, 4], &device)?;
            let scores = Tensor::from_vec((0..count).map(|_| rng.f32()).collect(), [count], &device)?;
            let suppress = || boxes.nms(&scores, NmsOptions::default());
            let kept = suppress()?.len();
            ensure!(kept == if pitch == 0 { 1 } else { count }, "{kept} of {count} {name} boxes were kept");
            let [time] = race([&mut || drop(black_box(suppress()))]);
            let (ms, each, peak) = (time * 1e3, time * 1e9 / count as f64, peak_megabytes());
            println!("| {count} {name} | {kept} | {ms:.1} | {each:.0} | {} |", peak.as_deref().unwrap_or("unknown"));
        }
    }
    Ok(())
}

/// The most memory that the process has held so far, where Linux tells it.
fn peak_megabytes() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(format!("{:.0}", kibibytes * 1024.0 / 1e6))
}

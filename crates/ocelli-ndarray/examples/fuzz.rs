//! Checks random cases against the reference, on every instruction set and several thread counts: `cargo xtask fuzz`.
//!
//! The arguments are the seconds to run and the first seed. A seed determines its case and its setups.

use std::collections::BTreeMap;
use std::panic::catch_unwind;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use ocelli_conformance::{Fallback, Family, Suite};
use ocelli_core::Device;
use ocelli_ndarray::{Cpu, SimdLevel};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Enough for every kernel to split its work among threads, and to write past the cache.
const MAX_ELEMENTS: usize = 1 << 22;
const THREADS: [usize; 6] = [1, 2, 3, 4, 7, 16];
/// The families with the most paths get more of the seeds.
const FAVOURED: [Family; 4] = [Family::Morphology, Family::Morphology, Family::Labelling, Family::Boxes];
/// After a crash or a hang, the last line of progress gives a seed from which to run again.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(15);

/// The operation that failed, and how.
type Fault = (String, String);

fn main() -> ExitCode {
    let arguments: Result<Vec<u64>, _> = std::env::args().skip(1).map(|argument| argument.parse()).collect();
    let Ok(&[seconds, first_seed]) = arguments.as_deref() else {
        eprintln!("usage: fuzz SECONDS FIRST_SEED");
        return ExitCode::from(2);
    };
    let pools = THREADS.map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start"));
    let (start, mut next_progress) = (Instant::now(), Duration::ZERO);
    let (mut cases, mut failures) = (0, BTreeMap::<String, usize>::new());
    while cases == 0 || start.elapsed().as_secs() < seconds {
        let seed = first_seed.wrapping_add(cases);
        if start.elapsed() >= next_progress {
            eprintln!("{} s: at seed {seed}", start.elapsed().as_secs());
            next_progress = start.elapsed() + PROGRESS_INTERVAL;
        }
        if let Err((operation, description)) = check(seed, &pools) {
            let count = failures.entry(operation.clone()).or_default();
            if *count == 0 {
                println!("{description}");
            }
            *count += 1;
            println!("{operation} failed. To repeat it: cargo xtask fuzz --seconds 0 --seed {seed}\n");
        }
        cases += 1;
    }
    let levels: Vec<_> = SimdLevel::available().iter().map(ToString::to_string).collect();
    println!(
        "{cases} cases from seed {first_seed} on {}: {} failed",
        levels.join(", "),
        failures.values().sum::<usize>()
    );
    failures.iter().for_each(|(operation, count)| println!("  {operation}: {count}"));
    if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Runs the seed's case on each instruction set, with one thread and with several.
fn check(seed: u64, pools: &[ThreadPool]) -> Result<(), Fault> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let family = rng.choice([Family::ALL, &FAVOURED, &FAVOURED].concat()).expect("there are families");
    let case_seed = rng.u64(..);
    let case = catch_unwind(|| family.random_case(case_seed, MAX_ELEMENTS))
        .map_err(|_| (format!("{family:?}"), "drawing the case, or the reference, panicked".into()))?;
    for level in SimdLevel::available() {
        let suite = Suite::new(&Device::new(Cpu::with_simd(level)), Fallback::Never);
        for pool in [&pools[0], &pools[rng.usize(1..pools.len())]] {
            let describe = |failure| format!("With {level} on {} threads, {failure}", pool.current_num_threads());
            pool.install(|| suite.check(&case)).map_err(|failure| (case.operation(), describe(failure)))?;
        }
    }
    Ok(())
}

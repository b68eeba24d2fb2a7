//! Times contenders against each other.

use std::time::{Duration, Instant};

/// The time spent on each contender.
const BUDGET: Duration = Duration::from_millis(120);
/// Calls are timed in batches at least this long, so that reading the clock costs nothing.
const BATCH: Duration = Duration::from_millis(2);
/// The fewest batches that a median is taken of.
const MIN_ROUNDS: usize = 5;

/// The median time of one call of each contender, in seconds.
///
/// After a warm-up they take turns, so that a busy moment of the machine slows them all.
pub fn race<const N: usize>(mut contenders: [&mut dyn FnMut(); N]) -> [f64; N] {
    let time = |call: &mut dyn FnMut(), calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| call());
        start.elapsed()
    };
    let batches = contenders.each_mut().map(|call| {
        call();
        (0..30).map(|doublings| 1 << doublings).find(|&calls| time(call, calls) >= BATCH).unwrap_or(1 << 30)
    });
    let (start, mut samples) = (Instant::now(), [const { Vec::new() }; N]);
    while samples.iter().any(|samples| samples.len() < MIN_ROUNDS) || start.elapsed() < BUDGET * N as u32 {
        for ((call, calls), samples) in contenders.iter_mut().zip(batches).zip(&mut samples) {
            samples.push(time(call, calls).as_secs_f64() / f64::from(calls));
        }
    }
    samples.map(|mut samples| {
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    })
}

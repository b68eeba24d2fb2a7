//! Times contenders against each other.

use std::convert::Infallible;
use std::time::{Duration, Instant};

/// Calls are timed in batches at least this long, so that reading the clock costs nothing.
const BATCH: Duration = Duration::from_millis(4);
/// The batches that a median is taken of.
const ROUNDS: usize = 15;
/// After so many rounds, a contender that has had this much time sits out the rest.
const MIN_ROUNDS: usize = 3;
const PATIENCE: Duration = Duration::from_millis(500);

/// The median time of one call of each contender, in seconds.
///
/// After a warm-up they take turns, so that a busy moment of the machine slows them all.
pub fn race<const N: usize>(mut contenders: [&mut dyn FnMut(); N]) -> [f64; N] {
    let Ok(times) = take_turns(N, |contender, calls| {
        let start = Instant::now();
        (0..calls).for_each(|_| contenders[contender]());
        Ok::<_, Infallible>(start.elapsed())
    });
    std::array::from_fn(|contender| times[contender])
}

/// As [`race`], for contenders that keep their own clock: `time(contender, calls)` is how long those calls took.
pub(crate) fn take_turns<E>(
    contenders: usize,
    mut time: impl FnMut(usize, u32) -> Result<Duration, E>,
) -> Result<Vec<f64>, E> {
    let mut records = Vec::new();
    for contender in 0..contenders {
        records.push(Record::warm_up(|calls| time(contender, calls))?);
    }
    for _ in 0..ROUNDS {
        for (contender, record) in records.iter_mut().enumerate() {
            if record.batches.len() < MIN_ROUNDS || record.batches.iter().sum::<Duration>() < PATIENCE {
                record.batches.push(time(contender, record.calls)?);
            }
        }
    }
    Ok(records.into_iter().map(Record::median).collect())
}

/// The times of one contender's batches of `calls` calls.
struct Record {
    calls: u32,
    batches: Vec<Duration>,
}

impl Record {
    /// Finds the size of a batch.
    fn warm_up<E>(mut time: impl FnMut(u32) -> Result<Duration, E>) -> Result<Self, E> {
        let mut calls = 1;
        if time(calls)? >= PATIENCE {
            return Ok(Self { calls, batches: Vec::new() });
        }
        while time(calls)? < BATCH && calls < 1 << 30 {
            calls *= 2;
        }
        Ok(Self { calls, batches: Vec::new() })
    }

    fn median(mut self) -> f64 {
        self.batches.sort();
        self.batches[self.batches.len() / 2].as_secs_f64() / f64::from(self.calls)
    }
}

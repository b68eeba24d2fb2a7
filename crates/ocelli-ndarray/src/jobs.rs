//! Runs a few jobs side by side, one for each thread that `Cpu::threads` grants.

use std::iter::repeat_with;
use std::mem::take;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ocelli_core::Result;

use crate::fork;

/// How long the caller stays awake for the other threads: a few times what falling asleep and waking would cost.
const PATIENCE: Duration = Duration::from_micros(200);

/// Fills the part of an output that begins at the given index.
pub(crate) type Fill<'a, T> = dyn Fn(usize, &mut [T]) -> Result<()> + Sync + 'a;

/// The most threads that one call may use.
pub(crate) static THREAD_LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The threads that can take jobs: those of the caller's rayon pool, or the caller alone if a fork has ended them.
#[inline]
pub(crate) fn available_threads() -> usize {
    match THREAD_LIMIT.load(Relaxed) {
        limit @ 2.. if fork::has_live_workers() => limit.min(rayon::current_num_threads()),
        _ => 1,
    }
}

/// Fills each chunk of `size` elements as a job of its own.
pub(crate) fn for_each_chunk<T: Send>(output: &mut [T], size: usize, fill: &Fill<'_, T>) -> Result<()> {
    if size >= output.len() {
        return fill(0, output);
    }
    let (count, chunks) = (output.len().div_ceil(size), Mutex::new(output.chunks_mut(size).enumerate()));
    side_by_side(count, &|_| {
        let (index, chunk) = lock(&chunks).next().expect("there is a chunk for each job");
        fill(index * size, chunk)
    })
}

/// Cuts a thread's `output` where images end, and gives each piece with its image's index and its layers in that image.
///
/// An image has `layers` of `layer_len` elements, and `output` begins with the batch's layer `first`.
pub(crate) fn slabs<T>(
    mut output: &mut [T],
    mut first: usize,
    [layers, layer_len]: [usize; 2],
) -> impl Iterator<Item = (usize, Range<usize>, &mut [T])> {
    std::iter::from_fn(move || {
        let (image, start) = (first / layers, first % layers);
        let slab = start..layers.min(start + output.len() / layer_len);
        first += slab.len();
        output
            .split_off_mut(..slab.len() * layer_len)
            .filter(|piece| !piece.is_empty())
            .map(|piece| (image, slab, piece))
    })
}

/// The results of `work` on each job, in order.
pub(crate) fn run<J: Send, R: Send>(
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let slots: Vec<_> = jobs.into_iter().map(|job| Mutex::new((Some(job), None))).collect();
    side_by_side(slots.len(), &|index| {
        let (job, result) = &mut *lock(&slots[index]);
        *result = job.take().map(&work).transpose()?;
        Ok(())
    })?;
    let mut results = Vec::with_capacity(slots.len());
    slots.iter().for_each(|slot| results.extend(lock(slot).1.take()));
    Ok(results)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `count` jobs, and returns the error of the earliest that fails.
///
/// The calling thread works too, so a lone job wakes nobody, and it takes the jobs of threads that wake late. This is
/// not generic, so that rayon's machinery is compiled once and not for every kernel and dtype.
fn side_by_side(count: usize, job: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    let helpers = if count < 2 { 0 } else { count.min(available_threads()) - 1 };
    if helpers == 0 {
        return (0..count).try_for_each(job);
    }
    let (results, next, helping) = (Mutex::new(vec![Ok(()); count]), AtomicUsize::new(1), AtomicUsize::new(helpers));
    let run = |index: usize| {
        let result = job(index);
        lock(&results)[index] = result;
    };
    let run_others = || repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < count).for_each(run);
    rayon::in_place_scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(|_| {
                run_others();
                helping.fetch_sub(1, Relaxed);
            });
        }
        run(0);
        run_others();
        // The scope would put a thread outside the pool to sleep at once.
        let start = Instant::now();
        while rayon::current_thread_index().is_none() && helping.load(Relaxed) > 0 && start.elapsed() < PATIENCE {
            std::thread::yield_now();
        }
    });
    take(&mut *lock(&results)).into_iter().collect()
}

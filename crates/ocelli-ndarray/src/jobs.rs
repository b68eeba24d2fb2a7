//! Runs a few jobs side by side, one for each thread that `Cpu::threads` grants.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ocelli_core::Result;

/// Fills the part of an output that begins at the given index.
pub(crate) type Fill<'a, T> = dyn Fn(usize, &mut [T]) -> Result<()> + Sync + 'a;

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
/// The first runs on the calling thread, so a lone one wakes nobody. This is not generic, so that rayon's machinery is
/// compiled once and not for every kernel and dtype.
fn side_by_side(count: usize, job: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    if count < 2 {
        return (0..count).try_for_each(job);
    }
    let mut results = vec![Ok(()); count];
    rayon::in_place_scope(|scope| {
        let (first, others) = results.split_first_mut().expect("there are two jobs");
        others.iter_mut().zip(1..).for_each(|(result, index)| scope.spawn(move |_| *result = job(index)));
        *first = job(0);
    });
    results.into_iter().collect()
}

//! Runs a few jobs side by side, one for each thread that `Cpu::threads` grants.

use ocelli_core::Result;

/// The results of `work` on each job, in order. The first job runs on the calling thread, so a lone one wakes nobody.
pub(crate) fn run<J: Send, R: Send>(
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut slots: Vec<_> = jobs.into_iter().map(|job| (Some(job), None)).collect();
    let fill = |(job, result): &mut (Option<J>, Option<Result<R>>)| *result = job.take().map(&work);
    match &mut slots[..] {
        [] => {}
        [only] => fill(only),
        [first, rest @ ..] => rayon::in_place_scope(|scope| {
            rest.iter_mut().for_each(|slot| scope.spawn(|_| fill(slot)));
            fill(first);
        }),
    }
    slots.into_iter().filter_map(|(_, result)| result).collect()
}

//! Runs a few jobs side by side, one for each thread that `Cpu::threads` grants.

use std::sync::Mutex;

use ocelli_core::Result;

/// The results of `work` on each job, in order. The first job runs on the calling thread, so a lone one wakes nobody.
pub(crate) fn run<J: Send, R: Send>(
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let slots: Vec<_> = jobs.into_iter().map(|job| Mutex::new((Some(job), None))).collect();
    side_by_side(slots.len(), &|index| {
        let (job, result) = &mut *slots[index].lock().expect("each slot has one user");
        *result = job.take().map(&work);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.1).collect()
}

/// Not generic, so that rayon's machinery is compiled once and not for every kernel and dtype.
fn side_by_side(count: usize, job: &(dyn Fn(usize) + Sync)) {
    match count {
        0 => {}
        1 => job(0),
        _ => rayon::in_place_scope(|scope| {
            (1..count).for_each(|index| scope.spawn(move |_| job(index)));
            job(0);
        }),
    }
}

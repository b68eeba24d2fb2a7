//! What every kernel is given: the instruction set and the threads that it may use, and its inputs.

use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;

use ocelli_core::HostData;
use ocelli_core::backend::View;

use crate::simd::SimdLevel;
use crate::{jobs, pool};

/// A tensor as this backend's kernels see it.
pub(crate) type Input<'a> = View<'a, HostData>;

/// The CPU backend. Its buffers are [`HostData`], so nothing is copied on the way in or out.
///
/// Large jobs are shared among the threads of the rayon pool that the caller runs in. A child of `fork` has none of its
/// parent's threads, so there a call runs on one thread, unless it is made inside a pool that the child has built.
///
/// Large blocks of memory that results and kernels free are kept in a pool for later calls, because fresh pages cost
/// more than most kernels. There is one such pool for the process: see [`set_pool_limit`](Self::set_pool_limit).
#[derive(Clone, Debug)]
pub struct Cpu {
    pub(crate) simd: SimdLevel,
    /// Splits even the smallest job, so that tests reach the seams between threads.
    eager: bool,
}

impl Cpu {
    /// A backend that uses the given instruction set.
    pub fn with_simd(simd: SimdLevel) -> Self {
        Self { simd, eager: false }
    }

    /// The most threads that a call from here would use.
    pub fn thread_count() -> usize {
        jobs::available_threads()
    }

    /// Lets no later call of this process use more than `threads` of its rayon pool.
    ///
    /// ```
    /// use ocelli_ndarray::Cpu;
    ///
    /// Cpu::set_thread_limit(std::num::NonZero::<usize>::MIN);
    /// assert_eq!(Cpu::thread_count(), 1);
    /// ```
    pub fn set_thread_limit(threads: NonZero<usize>) {
        jobs::THREAD_LIMIT.store(threads.get(), Relaxed);
    }

    /// The bytes of freed memory that the pool holds now.
    pub fn pooled_bytes() -> usize {
        pool::bytes()
    }

    /// The most bytes of freed memory that the pool may hold. It starts at 256 MiB.
    pub fn pool_limit() -> usize {
        pool::limit()
    }

    /// Sets the most bytes of freed memory that the pool may hold, and frees the oldest blocks beyond that.
    ///
    /// With 0, every block goes straight back to the allocator. A greater limit speeds up repeated calls whose results
    /// are larger than the old one.
    ///
    /// ```
    /// use ocelli_ndarray::Cpu;
    ///
    /// Cpu::set_pool_limit(0);
    /// drop(ocelli_core::Tensor::arange(0, 100_000, 1, &Cpu::device()?)?.mul(2)?);
    /// assert_eq!((Cpu::pool_limit(), Cpu::pooled_bytes()), (0, 0));
    /// # Ok::<(), ocelli_core::Error>(())
    /// ```
    pub fn set_pool_limit(bytes: usize) {
        pool::set_limit(bytes);
    }

    /// Gives all that the pool holds back to the allocator. Tensors and the pool's limit stay as they are.
    ///
    /// ```
    /// use ocelli_ndarray::Cpu;
    ///
    /// drop(ocelli_core::Tensor::arange(0, 100_000, 1, &Cpu::device()?)?.mul(2)?);
    /// assert!(Cpu::pooled_bytes() >= 400_000);
    /// Cpu::empty_pool();
    /// assert_eq!(Cpu::pooled_bytes(), 0);
    /// # Ok::<(), ocelli_core::Error>(())
    /// ```
    pub fn empty_pool() {
        pool::empty();
    }

    /// A backend that splits every job among all threads.
    #[cfg(test)]
    pub(crate) fn eager(simd: SimdLevel) -> Self {
        Self { simd, eager: true }
    }

    /// The level to hand to `fearless_simd::dispatch!`.
    #[inline]
    pub(crate) fn level(&self) -> fearless_simd::Level {
        self.simd.level
    }

    /// Among how many threads to split `work`, if a thread pays off from `grain` of it. With 1, stay off the pool.
    #[inline]
    pub(crate) fn threads(&self, work: usize, grain: usize) -> usize {
        match if self.eager { work } else { work / grain } {
            0 | 1 => 1,
            shares => shares.min(jobs::available_threads()),
        }
    }
}

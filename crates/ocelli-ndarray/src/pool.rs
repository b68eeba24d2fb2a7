//! Reuses large freed `Vec`s, because a fresh block costs a page fault every 4 KiB: more than most kernels take.
//!
//! A reused block keeps its old elements, so it is always initialised.

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::Zeroable;
use ocelli_core::{Error, ErrorKind, HostData, Primitive, Result};

/// Smaller blocks are left to the allocator, which keeps them mapped anyway.
const MIN_BYTES: usize = 32 << 10;
/// The limit until the user sets another: enough for a pipeline's intermediate results on 4K pictures.
const DEFAULT_LIMIT: usize = 256 << 20;
/// Bounds the search for a block.
const MAX_BLOCKS: usize = 64;

/// The freed blocks, oldest first.
static BLOCKS: Mutex<VecDeque<Block>> = Mutex::new(VecDeque::new());
/// The most bytes that they may have together.
static LIMIT: AtomicUsize = AtomicUsize::new(DEFAULT_LIMIT);
/// Whether the lock on the blocks is held by a thread that a fork has ended.
static IS_ABANDONED: AtomicBool = AtomicBool::new(false);

struct Block {
    /// A `Vec<T>`.
    values: Box<dyn Any + Send>,
    bytes: usize,
}

/// The blocks, unless they are abandoned. The process then does without a pool.
fn blocks() -> Option<MutexGuard<'static, VecDeque<Block>>> {
    (!IS_ABANDONED.load(Relaxed)).then(|| BLOCKS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// For a child of `fork`, while it has one thread: whoever holds the lock is gone, and may have left a change half made.
#[cfg(all(unix, not(target_os = "emscripten")))]
pub(crate) fn abandon_if_locked() {
    IS_ABANDONED.store(matches!(BLOCKS.try_lock(), Err(std::sync::TryLockError::WouldBlock)), Relaxed);
}

pub(crate) fn bytes() -> usize {
    blocks().map_or(0, |blocks| blocks.iter().map(|block| block.bytes).sum())
}

pub(crate) fn limit() -> usize {
    LIMIT.load(Relaxed)
}

pub(crate) fn set_limit(bytes: usize) {
    LIMIT.store(bytes, Relaxed);
    if let Some(mut blocks) = blocks() {
        trim(&mut blocks);
    }
}

pub(crate) fn empty() {
    if let Some(mut blocks) = blocks() {
        blocks.clear();
    }
}

/// `len` elements with arbitrary values, for the caller to overwrite.
pub(crate) fn take<T: Zeroable + Copy + Send + 'static>(len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    let reused = if bytes < MIN_BYTES { None } else { reuse::<T>(bytes) };
    // `calloc` gives untouched pages. But it takes a lock for a small block, and cannot align a block further.
    if reused.is_none() && bytes >= MIN_BYTES && align_of::<T>() <= align_of::<u128>() {
        let refused = |()| Error::new(ErrorKind::OutOfMemory, format!("out of host memory for {bytes} bytes"));
        let mut values = bytemuck::try_zeroed_vec(len).map_err(refused)?;
        prefer_huge_pages(&mut values);
        return Ok(values);
    }
    let mut values = reused.unwrap_or_default();
    if values.capacity() < len {
        values.try_reserve_exact(len)?;
        prefer_huge_pages(values.spare_capacity_mut());
    }
    values.resize(len, T::zeroed());
    Ok(values)
}

/// Asks for pages of 2 MiB where they fit inside a fresh block. They fault in faster, and miss the TLB less.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "advice to the kernel has no safe form")]
fn prefer_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (values.as_mut_ptr().cast::<u8>(), size_of_val(values));
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let whole = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if whole > 0 {
        // SAFETY: The range lies within `values`, and this advice changes no contents. A refusal is harmless.
        unsafe { libc::madvise(start.wrapping_add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}

/// `len` zeros.
pub(crate) fn zeroed<T: Zeroable + Copy + Send + 'static>(len: usize) -> Result<Vec<T>> {
    let mut values = take(len)?;
    values.fill(T::zeroed());
    Ok(values)
}

fn reuse<T: 'static>(bytes: usize) -> Option<Vec<T>> {
    remove_best(TypeId::of::<Vec<T>>(), bytes)?.downcast().ok().map(|values| *values)
}

/// The best-fitting block that wastes at most half of itself; of equal ones the newest, which may still be cached.
fn remove_best(kind: TypeId, bytes: usize) -> Option<Box<dyn Any + Send>> {
    let mut blocks = blocks()?;
    let fits = |block: &Block| block.bytes >= bytes && block.bytes / 2 <= bytes && (*block.values).type_id() == kind;
    let (best, _) =
        blocks.iter().enumerate().rev().filter(|(_, block)| fits(block)).min_by_key(|(_, block)| block.bytes)?;
    Some(blocks.remove(best)?.values)
}

fn recycle<T: Send + 'static>(values: Vec<T>) {
    let bytes = values.capacity() * size_of::<T>();
    if (MIN_BYTES..=limit()).contains(&bytes) {
        keep(Block { values: Box::new(values), bytes });
    }
}

fn keep(block: Block) {
    if let Some(mut blocks) = blocks() {
        blocks.push_back(block);
        trim(&mut blocks);
    }
}

/// Frees the oldest blocks until the others are within the limits.
fn trim(blocks: &mut VecDeque<Block>) {
    while blocks.len() > MAX_BLOCKS || blocks.iter().map(|block| block.bytes).sum::<usize>() > limit() {
        blocks.pop_front();
    }
}

/// Makes an output of `values`, whose block comes back to the pool when its last tensor is dropped.
pub(crate) fn share<T: Primitive>(values: Vec<T>) -> HostData {
    HostData::recycled(values, recycle)
}

/// Working memory that goes back to the pool when it is dropped.
pub(crate) struct Scratch<T: Send + 'static>(Vec<T>);

impl<T: Zeroable + Copy + Send + 'static> Scratch<T> {
    /// `len` elements with arbitrary values.
    pub(crate) fn new(len: usize) -> Result<Self> {
        take(len).map(Self)
    }

    /// The first `len` elements, with arbitrary values. It grows if it has fewer.
    pub(crate) fn reused(&mut self, len: usize) -> Result<&mut [T]> {
        if self.len() < len {
            *self = Self::new(len)?;
        }
        Ok(&mut self[..len])
    }
}

/// No elements, and no memory.
impl<T: Send + 'static> Default for Scratch<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Send + 'static> Deref for Scratch<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Send + 'static> DerefMut for Scratch<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Send + 'static> Drop for Scratch<T> {
    fn drop(&mut self) {
        recycle(std::mem::take(&mut self.0));
    }
}

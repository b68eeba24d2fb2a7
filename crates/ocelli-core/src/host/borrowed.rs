//! Host data that points into memory which it does not own: a slice on loan, or another's bytes seen as Bool.
//!
//! This is the crate's only unsafe code.
//!
//! # Why a loan is sound
//!
//! [`HostData`] has no lifetime, and `as_slice` returns a plain reference. Safe code can leak a clone and so keep that
//! reference for ever, which nothing could take back. So safe code never gets a reference to lent memory that can
//! outlast a call:
//!
//! - `as_slice` and `as_bytes` return a copy that the [`Loan`] owns, made when it is first needed.
//! - `with_bytes` hands the memory to a closure, from which no reference can escape.
//! - [`read_in_place`] lets a backend's kernels call `as_slice` on the memory itself. It is unsafe, and its caller
//!   promises to keep no reference.
//!
//! The last two hold a [`Reader`] meanwhile. The loan ends in the destructor of a local of `lend`, which the borrower
//! cannot forget and which a panic runs too. It admits no more readers, waits for those on other threads, and then
//! forgets the address. If any handle is left by then, it first makes the copy, so that handle keeps its values.
//!
//! # Why the casts are sound
//!
//! Data whose owner is [`Borrowed`] has a range whose bytes are aligned and valid for its dtype. `lend` starts from a
//! typed slice, the copy has that slice's type, each byte is checked before it is seen as a `bool`, and slicing only
//! narrows a range.

#![expect(unsafe_code, reason = "a borrow's lifetime is enforced at run time")]

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

use super::{HostData, check_bools, try_collect};
use crate::backend::View;
use crate::dtype::each_dtype;
use crate::error::{bail, ensure};
use crate::{DType, Primitive, Result};

/// The owner of data that points elsewhere.
enum Borrowed {
    /// Another's bytes, seen as Bool.
    Flags(Flags),
    /// A slice on loan. `in_place` is set only while a [`Window`] holds a reader for this very owner.
    Lent { loan: Arc<Loan>, in_place: AtomicBool },
}

struct Flags {
    bytes: RawBytes,
    /// Being shared, it is never moved or written.
    _owner: HostData,
    /// What [`copy_unless_bools`] makes of the bytes, once they are needed as `bool`s.
    copy: OnceLock<Option<HostData>>,
}

impl Flags {
    fn unchecked(&self) -> &[u8] {
        // SAFETY: The owner lives as long as `self`, and is only ever borrowed immutably.
        unsafe { &*self.bytes.0 }
    }

    /// The flags as 0 and 1.
    fn checked(&self) -> Result<&[u8]> {
        let copy = match self.copy.get() {
            Some(copy) => copy,
            // The cell is not held during the pass, as a fork would leave it so.
            None => {
                let copy = copy_unless_bools(self.unchecked())?;
                self.copy.get_or_init(|| copy)
            }
        };
        Ok(copy.as_ref().map_or(self.unchecked(), HostData::as_bytes))
    }
}

/// Whether each byte is not 0, or `None` if the bytes are valid `bool`s already.
fn copy_unless_bools(bytes: &[u8]) -> Result<Option<HostData>> {
    let copy = || Ok(try_collect(bytes.iter().map(|&byte| byte != 0))?.into());
    check_bools(bytes).is_err().then(copy).transpose()
}

/// A `&[u8]` without its lifetime.
#[derive(Clone, Copy)]
struct RawBytes(*const [u8]);

// SAFETY: It stands for a shared slice of bytes, which any thread may hold.
unsafe impl Send for RawBytes {}
// SAFETY: As above.
unsafe impl Sync for RawBytes {}

impl HostData {
    /// Lends `values` to `borrower` as data, without a copy.
    ///
    /// The CPU backend computes on the slice where it lies, and so does [`with_bytes`](Self::with_bytes). Whatever could
    /// outlive the loan gets a copy instead, which is made once: a slice from [`as_slice`](Self::as_slice) or
    /// [`as_bytes`](Self::as_bytes), and any clone or tensor that is still alive at the end. Before it returns, this waits
    /// for any read that another thread has begun.
    ///
    /// ```
    /// # use ocelli_core::HostData;
    /// let mut frame = [1u8, 2, 3];
    /// let kept = HostData::lend(&frame, |data| data.slice(1..3))?;
    /// frame.fill(0);
    /// assert_eq!(kept.as_slice::<u8>()?, [2, 3]);
    /// # Ok::<(), ocelli_core::Error>(())
    /// ```
    pub fn lend<T: Primitive, R>(values: &[T], borrower: impl FnOnce(Self) -> R) -> R {
        let lender = Lender(Arc::new(Loan::new(T::DTYPE, bytemuck::cast_slice(values))));
        let owner = Arc::new(Borrowed::Lent { loan: lender.0.clone(), in_place: false.into() });
        borrower(Self { dtype: T::DTYPE, owner, range: 0..values.len(), is_lent: true })
    }

    /// The same `u8` elements as Bool: true unless they are 0, as other languages may store any byte in a boolean.
    ///
    /// They are copied only if some byte is neither 0 nor 1. Unless they are lent, that is checked when they are first
    /// read.
    ///
    /// ```
    /// # use ocelli_core::HostData;
    /// assert_eq!(HostData::from(vec![255u8, 0]).as_bool()?.as_slice::<bool>()?, [true, false]);
    /// # Ok::<(), ocelli_core::Error>(())
    /// ```
    pub fn as_bool(&self) -> Result<Self> {
        ensure!(self.dtype == DType::U8, DType, "only u8 data can be seen as bool, not {}", self.dtype);
        if self.is_lent {
            let copy = self.with_bytes(copy_unless_bools)??;
            return Ok(copy.unwrap_or_else(|| Self { dtype: DType::Bool, ..self.clone() }));
        }
        // A foreign owner is asked for its slice once, as it could give other bytes the next time.
        let flags = Flags { bytes: RawBytes(self.as_bytes()), _owner: self.clone(), copy: OnceLock::new() };
        Ok(Self { dtype: DType::Bool, owner: Arc::new(Borrowed::Flags(flags)), range: 0..self.len(), is_lent: false })
    }

    /// As [`as_bytes`](Self::as_bytes), but a true Bool may be any byte but 0. That spares the check of
    /// [`as_bool`](Self::as_bool), and its copy.
    ///
    /// ```
    /// # use ocelli_core::HostData;
    /// let mask = HostData::from(vec![255u8, 0]).as_bool()?;
    /// assert_eq!((mask.as_flags(), mask.as_bytes()), (&[255, 0][..], &[1, 0][..]));
    /// # Ok::<(), ocelli_core::Error>(())
    /// ```
    pub fn as_flags(&self) -> &[u8] {
        match self.owner.downcast_ref() {
            Some(Borrowed::Flags(flags)) => &flags.unchecked()[self.range.clone()],
            _ => self.as_bytes(),
        }
    }

    /// Calls `read` on the elements' bytes where they lie, even if they are [lent](Self::lend). That suits an upload.
    ///
    /// ```
    /// # use ocelli_core::HostData;
    /// let frame = [1u8, 2];
    /// assert_eq!(HostData::lend(&frame, |data| data.with_bytes(<[u8]>::as_ptr))?, frame.as_ptr());
    /// # Ok::<(), ocelli_core::Error>(())
    /// ```
    pub fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> R) -> Result<R> {
        let window = Window::open(self);
        let data = window.as_ref().map_or(self, |window| &window.data);
        Ok(read(each_dtype!(data.dtype, T => bytemuck::cast_slice(data.as_slice::<T>()?))))
    }

    /// As [`with_bytes`](Self::with_bytes), for the elements.
    pub(super) fn with_slice<T: Primitive, R>(&self, read: impl FnOnce(&[T]) -> R) -> Result<R> {
        let window = Window::open(self);
        Ok(read(window.as_ref().map_or(self, |window| &window.data).as_slice()?))
    }

    /// `as_slice` for all but the owners of `T` itself.
    #[cold]
    pub(super) fn borrowed_slice<T: Primitive>(&self) -> Result<&[T]> {
        let Some(owner) = self.owner.downcast_ref::<Borrowed>().filter(|_| self.dtype == T::DTYPE) else {
            bail!(DType, "the data is {}, not {}", self.dtype, T::DTYPE);
        };
        let bytes = &owner.bytes()?[self.range.start * size_of::<T>()..self.range.end * size_of::<T>()];
        // SAFETY: `T` is the dtype's type, for which these bytes are aligned and valid: see the module's comment.
        Ok(unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), self.range.len()) })
    }
}

impl Borrowed {
    fn bytes(&self) -> Result<&[u8]> {
        match self {
            Self::Flags(flags) => flags.checked(),
            // SAFETY: The window's reader keeps the loan from ending, and no slice is used after the window closes.
            Self::Lent { loan, in_place } if in_place.load(SeqCst) => Ok(unsafe { &*loan.memory.0 }),
            Self::Lent { loan, .. } => loan.copy().map(HostData::as_bytes),
        }
    }
}

/// Runs a host backend's `kernel` on inputs whose [`as_slice`](HostData::as_slice) and [`as_bytes`](HostData::as_bytes)
/// reach [lent](HostData::lend) memory itself. Without this a kernel is just as right, but reads a copy.
///
/// The kernel may keep or return clones of the buffers.
///
/// # Safety
///
/// A slice that is taken from those buffers or their clones while `kernel` runs must not be used after it has returned or
/// panicked. That holds if it leaks no buffer, and hands none to other code or to a thread that it does not wait for.
#[inline]
pub unsafe fn read_in_place<R>(inputs: &[View<'_, HostData>], kernel: impl FnOnce(&[View<'_, HostData>]) -> R) -> R {
    let (windows, views): (Vec<_>, Vec<_>);
    let mut inputs = inputs;
    if inputs.iter().any(|input| input.buffer.is_lent) {
        windows = inputs.iter().map(|input| Window::open(input.buffer)).collect();
        let buffers = windows.iter().map(|window| window.as_ref().map(|window| &window.data));
        views = buffers
            .zip(inputs)
            .map(|(buffer, &input)| View { buffer: buffer.unwrap_or(input.buffer), ..input })
            .collect();
        inputs = &views;
    }
    kernel(inputs)
}

/// Data whose slices are the lent memory itself. Once this is dropped, its clones read the copy like any others.
struct Window {
    data: HostData,
    _reader: Reader,
}

impl Window {
    /// `None` unless `data` is on a loan that still admits readers.
    fn open(data: &HostData) -> Option<Self> {
        if !data.is_lent {
            return None;
        }
        let Borrowed::Lent { loan, .. } = data.owner.downcast_ref()? else { return None };
        let _reader = Reader::admit(loan)?;
        let owner = Arc::new(Borrowed::Lent { loan: loan.clone(), in_place: true.into() });
        Some(Self { data: HostData { owner, range: data.range.clone(), ..*data }, _reader })
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        if let Some(Borrowed::Lent { in_place, .. }) = self.data.owner.downcast_ref() {
            in_place.store(false, SeqCst);
        }
    }
}

/// A borrowed slice, and the copy that stands in for it.
struct Loan {
    dtype: DType,
    /// Valid until the phase is `Over`.
    memory: RawBytes,
    state: Mutex<State>,
    no_readers: Condvar,
    /// Set under the lock of `state`.
    copy: OnceLock<Result<HostData>>,
}

struct State {
    phase: Phase,
    readers: usize,
}

#[derive(PartialEq)]
enum Phase {
    Open,
    /// The lender waits for the last readers.
    Ending,
    Over,
}

impl Loan {
    fn new(dtype: DType, bytes: &[u8]) -> Self {
        let state = Mutex::new(State { phase: Phase::Open, readers: 0 });
        Self { dtype, memory: RawBytes(bytes), state, no_readers: Condvar::new(), copy: OnceLock::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn copy(&self) -> Result<&HostData> {
        let copy = self.copy.get().unwrap_or_else(|| {
            let state = self.state();
            self.copy.get_or_init(|| {
                assert!(state.phase != Phase::Over, "a loan that is outlived has left a copy");
                // SAFETY: The loan is not over, and cannot end while its state is locked.
                HostData::from_bytes(self.dtype, unsafe { &*self.memory.0 })
            })
        });
        copy.as_ref().map_err(Clone::clone)
    }
}

/// Keeps a loan from ending.
struct Reader(Arc<Loan>);

impl Reader {
    fn admit(loan: &Arc<Loan>) -> Option<Self> {
        let mut state = loan.state();
        (state.phase == Phase::Open).then(|| {
            state.readers += 1;
            Self(loan.clone())
        })
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.readers -= 1;
        if state.readers == 0 && state.phase == Phase::Ending {
            self.0.no_readers.notify_one();
        }
    }
}

/// Ends a loan when it is dropped, which is before the borrow of the slice ends.
struct Lender(Arc<Loan>);

impl Drop for Lender {
    fn drop(&mut self) {
        let loan = &*self.0;
        let mut state = loan.state();
        state.phase = Phase::Ending;
        state = loan.no_readers.wait_while(state, |state| state.readers > 0).unwrap_or_else(PoisonError::into_inner);
        state.phase = Phase::Over;
        if Arc::strong_count(&self.0) > 1 {
            // SAFETY: The slice is borrowed until this destructor returns.
            loan.copy.get_or_init(|| HostData::from_bytes(loan.dtype, unsafe { &*loan.memory.0 }));
        }
    }
}

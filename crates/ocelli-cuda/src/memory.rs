//! The memory behind buffers, Ocelli's own or an application's, and when each is let go.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use ocelli_core::{Error, ErrorKind, Result};
use ocelli_cubecl::Memory;

use crate::lock;
use crate::sys::Address;
use crate::sys::card::{Card, Context};
use crate::sys::pool::Pool;
use crate::sys::stream::{Event, Stream};

/// What the pool keeps beyond twice the live bytes: 256 MiB, less a step of its growth.
const SPARE_BYTES: u64 = 224 << 20;

/// What keeps an application's memory alive.
pub(crate) type Keeper = Box<dyn Send + Sync>;

/// The memory that one stream works on. Its methods need the context to be entered.
pub(crate) struct Heap {
    context: Context,
    stream: Stream,
    pool: Pool,
    live_bytes: AtomicU64,
    /// Keepers whose tensors are gone, each with the place in the stream until which queued work may read its memory.
    retired: Mutex<VecDeque<(Event, Keeper)>>,
}

impl Heap {
    pub(crate) fn new(card: &Card, context: Context, stream: Stream) -> Result<Arc<Self>> {
        let pool = Pool::new(card, stream)?;
        Ok(Arc::new(Self { context, stream, pool, live_bytes: AtomicU64::new(0), retired: Mutex::default() }))
    }

    /// Takes memory. If the card has none, it waits, gives back all that it can, and tries once more.
    pub(crate) fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Memory> {
        let is_refusal = |error: &Error| error.kind() == ErrorKind::OutOfMemory;
        let address = match self.pool.allocate(bytes) {
            Err(error) if is_refusal(&error) => {
                self.stream.wait()?;
                self.release_keepers();
                self.pool.trim()?;
                self.pool.allocate(bytes).map_err(|error| match is_refusal(&error) {
                    true => Error::new(ErrorKind::OutOfMemory, format!("the GPU refused {bytes} bytes")),
                    false => error,
                })
            }
            outcome => outcome,
        }?;
        self.live_bytes.fetch_add(bytes as u64, Ordering::Relaxed);
        Ok(Memory::new(Block { heap: self.clone(), address, bytes, keeper: None }, bytes))
    }

    /// An application's memory, which is there for as long as `keeper` is.
    pub(crate) fn borrow(self: &Arc<Self>, address: Address, bytes: usize, keeper: Keeper) -> Memory {
        Memory::new(Block { heap: self.clone(), address, bytes, keeper: Some(keeper) }, bytes)
    }

    /// Where memory starts. Fails if it is another card's.
    pub(crate) fn address(self: &Arc<Self>, memory: &Memory) -> Result<Address> {
        match memory.resource::<Block>()? {
            block if Arc::ptr_eq(&block.heap, self) => Ok(block.address),
            _ => Err(Error::new(ErrorKind::DeviceMismatch, "the buffer is on another card")),
        }
    }

    /// Whether memory is the pool's, and nothing else refers to it.
    pub(crate) fn is_unshared(memory: &Memory) -> bool {
        !memory.is_shared() && memory.resource::<Block>().is_ok_and(|block| block.keeper.is_none())
    }

    /// Lets the pool shrink to what the live buffers justify, when the host next waits.
    pub(crate) fn limit_pool(&self) -> Result<()> {
        self.pool.keep_at_most(2 * self.live_bytes.load(Ordering::Relaxed) + SPARE_BYTES)
    }

    /// Drops the keepers whose memory no queued work reads. They are the application's code, so no lock is held.
    pub(crate) fn release_keepers(&self) {
        let next = || lock(&self.retired).pop_front_if(|(event, _)| !event.is_pending());
        while let Some(released) = next() {
            drop(released);
        }
    }
}

struct Block {
    heap: Arc<Heap>,
    address: Address,
    bytes: usize,
    /// None for memory of the pool.
    keeper: Option<Keeper>,
}

impl Drop for Block {
    fn drop(&mut self) {
        let (heap, keeper) = (&self.heap, self.keeper.take());
        // That fails in a forked child and while the process ends, where nothing needs to be freed.
        let Ok(_entered) = heap.context.enter() else { return mem::forget(keeper) };
        match keeper {
            None => {
                heap.live_bytes.fetch_sub(self.bytes as u64, Ordering::Relaxed);
                let _ = heap.pool.free(self.address);
            }
            Some(keeper) => match heap.stream.mark() {
                Ok(event) => lock(&heap.retired).push_back((event, keeper)),
                Err(_) => _ = heap.stream.wait(),
            },
        }
    }
}

//! How a library enters the comparison.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Answer, Task};

/// Another library.
pub struct Peer {
    pub(super) name: &'static str,
    pub(super) version: String,
    pub(super) enter: Box<Enter>,
}

type Enter = dyn Fn(&Task) -> Result<Entry<'_>>;

impl Peer {
    /// `enter` says how the library does a task.
    pub fn new(name: &'static str, version: &str, enter: impl Fn(&Task) -> Result<Entry<'_>> + 'static) -> Self {
        Self { name, version: version.to_owned(), enter: Box::new(enter) }
    }
}

/// What a peer has for a task.
pub enum Entry<'a> {
    /// It lacks the operation, the dtype or the element.
    Absent,
    /// A call would take seconds, where another peer takes a small part of that.
    TooSlow,
    /// Its ways to do the task. The fastest counts.
    Calls(Vec<Contender<'a>>),
}

impl<'a> From<Contender<'a>> for Entry<'a> {
    fn from(contender: Contender<'a>) -> Self {
        Self::Calls(vec![contender])
    }
}

/// One way to do a task.
pub struct Contender<'a>(pub(super) Box<dyn Timed + 'a>);

pub(super) trait Timed {
    /// Does the task `calls` times, and says how long the library took.
    fn time(&mut self, calls: u32) -> Result<Duration>;

    /// The result of the last call.
    fn answer(&mut self) -> Result<Answer>;
}

impl<'a> Contender<'a> {
    /// Does a task in parts: one for each image or class. Only `call` is timed, with the freeing of its results.
    ///
    /// `prepare` makes each part's input in the library's own types, anew for every call, which may thus consume it.
    pub fn new<I, O: 'a>(
        prepare: impl Fn() -> Result<Vec<I>> + 'a,
        call: impl FnMut(I) -> Result<O> + 'a,
        read: impl Fn(O) -> Result<Answer> + 'a,
    ) -> Self {
        Self(Box::new(InParts { prepare, call, read, results: Vec::new() }))
    }

    /// Takes off the time of `overhead`: the conversions that the library makes within the timed call.
    pub fn less(self, overhead: Self) -> Self {
        Self(Box::new(Net { gross: self, overhead }))
    }

    /// Does a task with one call, which needs no preparation.
    pub(super) fn once<O: 'a>(call: impl FnMut(()) -> Result<O> + 'a, read: impl Fn(O) -> Result<Answer> + 'a) -> Self {
        Self::new(|| Ok(vec![()]), call, read)
    }

    pub(super) fn time(&mut self, calls: u32) -> Result<Duration> {
        self.0.time(calls)
    }

    pub(super) fn answer(&mut self) -> Result<Answer> {
        self.0.answer()
    }
}

struct InParts<P, C, R, O> {
    prepare: P,
    call: C,
    read: R,
    results: Vec<O>,
}

impl<I, O, P, C, R> Timed for InParts<P, C, R, O>
where
    P: Fn() -> Result<Vec<I>>,
    C: FnMut(I) -> Result<O>,
    R: Fn(O) -> Result<Answer>,
{
    fn time(&mut self, calls: u32) -> Result<Duration> {
        let mut total = Duration::ZERO;
        for _ in 0..calls {
            let parts = black_box((self.prepare)()?);
            let start = Instant::now();
            self.results.clear();
            for part in parts {
                self.results.push(black_box((self.call)(part)?));
            }
            total += start.elapsed();
        }
        Ok(total)
    }

    fn answer(&mut self) -> Result<Answer> {
        let mut whole = Answer::default();
        for result in self.results.drain(..) {
            let part = (self.read)(result)?;
            whole.values.extend(part.values);
            whole.stats.extend(part.stats);
        }
        Ok(whole)
    }
}

struct Net<'a> {
    gross: Contender<'a>,
    overhead: Contender<'a>,
}

impl Timed for Net<'_> {
    fn time(&mut self, calls: u32) -> Result<Duration> {
        Ok(self.gross.time(calls)?.saturating_sub(self.overhead.time(calls)?))
    }

    fn answer(&mut self) -> Result<Answer> {
        self.gross.answer()
    }
}

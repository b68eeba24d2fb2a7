//! Gives every backend method one form, so that erasing a backend and falling back are each written once.

use crate::Result;
use crate::backend::{
    Attempt, Kept, LabelSpec, Labels, MorphSpec, NmsInput, NmsSpec, Op, StatsColumns, StatsSpec, View, VisionBackend,
};

/// A spec, which stands for the backend method that takes it.
pub(crate) trait Call {
    /// What the method returns, around any type of buffer.
    type Output<T>;

    /// The operation's name in messages.
    fn name(&self) -> String;

    fn run<B: VisionBackend + ?Sized>(&self, on: &B, inputs: &Inputs<'_, B>) -> Attempt<Self::Output<B::Buffer>>;

    /// Converts each buffer of an output.
    fn convert<T, U>(output: Self::Output<T>, each: impl Fn(T) -> Result<U>) -> Result<Self::Output<U>>;
}

type Inputs<'a, B> = [View<'a, <B as crate::backend::Backend>::Buffer>];

macro_rules! call_with_one_output {
    ($spec:ty, $name:expr, |$this:ident, $on:ident, $inputs:ident| $run:expr) => {
        impl Call for $spec {
            type Output<T> = T;

            fn name(&self) -> String {
                $name(self)
            }

            #[inline]
            fn run<B: VisionBackend + ?Sized>(&$this, $on: &B, $inputs: &Inputs<'_, B>) -> Attempt<B::Buffer> {
                $run
            }

            #[inline]
            fn convert<T, U>(output: T, each: impl Fn(T) -> Result<U>) -> Result<U> {
                each(output)
            }
        }
    };
}

call_with_one_output!(Op, op_name, |self, on, inputs| on.compute(self, inputs));
call_with_one_output!(MorphSpec, |_| "morph".into(), |self, on, inputs| on.morph(inputs[0], self));
call_with_one_output!([MorphSpec], |_| "morph".into(), |self, on, inputs| on.morph_sequence(inputs[0], self));

/// An operation without its sizes, so that a warning comes once and not once per shape.
fn op_name(op: &Op) -> String {
    match op {
        Op::Reduce { op, .. } => format!("Reduce({op:?})"),
        _ => format!("{op:?}").split(' ').take(1).collect(),
    }
}

impl Call for LabelSpec {
    type Output<T> = Labels<T>;

    fn name(&self) -> String {
        "label".into()
    }

    fn run<B: VisionBackend + ?Sized>(&self, on: &B, inputs: &Inputs<'_, B>) -> Attempt<Labels<B::Buffer>> {
        on.label(inputs[0], self)
    }

    fn convert<T, U>(output: Labels<T>, each: impl Fn(T) -> Result<U>) -> Result<Labels<U>> {
        let stats = output.stats.map(|stats| StatsSpec::convert(stats, &each)).transpose()?;
        Ok(Labels { labels: each(output.labels)?, counts: each(output.counts)?, stats })
    }
}

impl Call for StatsSpec {
    type Output<T> = StatsColumns<T>;

    fn name(&self) -> String {
        "measure".into()
    }

    fn run<B: VisionBackend + ?Sized>(&self, on: &B, inputs: &Inputs<'_, B>) -> Attempt<StatsColumns<B::Buffer>> {
        on.measure(inputs[0], self)
    }

    fn convert<T, U>(output: StatsColumns<T>, each: impl Fn(T) -> Result<U>) -> Result<StatsColumns<U>> {
        Ok(StatsColumns {
            capacity: output.capacity,
            area: each(output.area)?,
            bounds: output.bounds.map(&each).transpose()?,
            sums: output.sums.map(&each).transpose()?,
        })
    }
}

impl Call for NmsSpec {
    type Output<T> = Kept<T>;

    fn name(&self) -> String {
        "nms".into()
    }

    fn run<B: VisionBackend + ?Sized>(&self, on: &B, inputs: &Inputs<'_, B>) -> Attempt<Kept<B::Buffer>> {
        on.nms(NmsInput::new(inputs[0], inputs[1], inputs.get(2).copied()), self)
    }

    fn convert<T, U>(output: Kept<T>, each: impl Fn(T) -> Result<U>) -> Result<Kept<U>> {
        Ok(Kept { indices: each(output.indices)?, counts: each(output.counts)? })
    }
}

//! Resamples pictures along their own axes, a row at a time.
//!
//! Every row then takes the same columns, which a [`picker`] gathers by shuffles. That is all of [`mod@nearest`]. For
//! [`bilinear`] samples it gathers pairs, which are blended as their [`sample`] says. Where the pairs lie close together,
//! [`blocks`] are a shorter way.

mod bilinear;
mod blocks;
mod nearest;
mod picker;
mod sample;

pub(crate) use self::bilinear::{Stretcher, Tap};
pub(crate) use self::nearest::nearest;
pub(crate) use self::sample::Sample;

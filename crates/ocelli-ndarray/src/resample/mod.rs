//! Resamples pictures along their own axes, a row at a time.
//!
//! Every row then takes the same columns, which a [`picker`] gathers by shuffles. That is all of [`mod@nearest`]. For
//! [`mod@bilinear`] samples it gathers pairs, which are blended as their [`sample`] says. There are two shorter ways:
//! [`blocks`] where the pairs lie close together, and [`thin`] where a picture shrinks a whole number of times.

mod bilinear;
mod blocks;
mod nearest;
mod picker;
mod sample;
mod thin;

pub(crate) use self::bilinear::{Tap, bilinear};
pub(crate) use self::nearest::nearest;
pub(crate) use self::sample::Sample;

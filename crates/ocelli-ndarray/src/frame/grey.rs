//! Colour to grey: an elementwise function of three views, which `dense` takes apart if they interleave.

use ocelli_core::HostData;
use ocelli_core::backend::{Attempt, Stop, match_dtype};

use crate::cpu::{Cpu, Input};
use crate::ops::map::map_vectorized;

pub(super) fn grey(cpu: &Cpu, channels: [Input<'_>; 3]) -> Attempt<HostData> {
    let dtype = channels[0].dtype;
    Ok(match_dtype!(dtype, T in [u8, i8, u16, i16] => map_vectorized(cpu, channels, |values: [T; 3]| {
        // Counted from the least value, so that the division rounds down.
        let [r, g, b] = values.map(|value| u32::from(value.abs_diff(T::MIN)));
        T::MIN.wrapping_add(((299 * r + 587 * g + 114 * b + 500) / 1000) as T)
    }), _ => match_dtype!(dtype, T in [f32, f64] => {
        map_vectorized(cpu, channels, |[r, g, b]: [T; 3]| 0.299 * r + 0.587 * g + 0.114 * b)
    }, _ => return Err(Stop::UNSUPPORTED)))?)
}

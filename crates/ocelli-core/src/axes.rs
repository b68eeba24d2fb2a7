//! Which axes of an input are a batch, which are an image, and which are channels.
//!
//! Where two readings are both likely, the call is refused: a guess would give a wrong result without a sign of it.

use std::ops::Range;

use crate::error::{bail, ensure};
use crate::raw::RawTensor;
use crate::{Channels, Result};

/// The longest axis that looks like channels: RGBA.
const MAX_USUAL_CHANNELS: usize = 4;

/// Whether a shape ends as pictures with channels do: in a short axis behind two long ones.
fn ends_in_channels(shape: &[usize]) -> bool {
    matches!(*shape, [.., a, b, last] if last <= MAX_USUAL_CHANNELS && a.min(b) > MAX_USUAL_CHANNELS)
}

/// Checks the input of an operation without channels, whose last `spatial_rank` axes are an image and the rest a batch.
pub(crate) fn check_without_channels(image: &RawTensor, spatial_rank: usize) -> Result<()> {
    let (shape, narrow) =
        if spatial_rank == 2 { ("[.., H, W]", "images as [N, 1, H, W] or") } else { ("[.., D, H, W]", "volumes") };
    ensure!(image.rank() >= spatial_rank, Shape, "in {spatial_rank}-D it takes {shape}, not {image}");
    ensure!(
        image.rank() == spatial_rank || !ends_in_channels(image.shape()),
        Shape,
        "the last axis of {image} looks like channels, but it takes {shape}; drop the channel axis or move it to the \
         front, or give narrow {narrow} one by one"
    );
    Ok(())
}

/// An input that has passed [`check_without_channels`], as `[N, D, H, W]`.
pub(crate) fn as_volumes(image: &RawTensor, spatial_rank: usize) -> Result<RawTensor> {
    let (batch, sides) = image.shape().split_at(image.rank() - spatial_rank);
    image.check_indexable(sides.iter().product(), "elements in one image")?;
    let mut shape = [batch.iter().product(), 1, 1, 1];
    shape[4 - spatial_rank..].copy_from_slice(sides);
    image.reshape(&shape)
}

/// The spatial axes of the input of an operation with channels. Those before them are a batch, and any after is channels.
pub(crate) fn spatial_axes(image: &RawTensor, spatial_rank: usize, channels: Option<Channels>) -> Result<Range<usize>> {
    let (rank, shape) = (image.rank(), image.shape());
    ensure!(rank >= spatial_rank, Shape, "in {spatial_rank}-D it takes at least {spatial_rank} axes, not {image}");
    let is_batch_of_volumes = (spatial_rank, rank) == (3, 4);
    let channels_last = match channels {
        _ if rank == spatial_rank => false,
        Some(channels) => channels == Channels::Last,
        None if is_batch_of_volumes && !ends_in_channels(shape) => false,
        None if !is_batch_of_volumes && shape[rank - 1] <= MAX_USUAL_CHANNELS => true,
        None => bail!(Shape, "the last axis of {image} may be a side or channels; say whether they are first or last"),
    };
    let end = rank - usize::from(channels_last);
    Ok(end - spatial_rank..end)
}

/// The shape of an input with these [`spatial_axes`], as `[N, D, H, W, C]`.
pub(crate) fn with_channels(image: &RawTensor, spatial: Range<usize>) -> [usize; 5] {
    let sizes = image.shape();
    let mut shape = [sizes[..spatial.start].iter().product(), 1, 1, 1, sizes[spatial.end..].iter().product()];
    shape[4 - spatial.len()..4].copy_from_slice(&sizes[spatial]);
    shape
}

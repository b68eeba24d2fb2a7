//! The ways in which an input can lie in its buffer.

use ocelli_core::{AnyTensor, Backend, DType, Device, Dyn, HostData, Reference, Result};
use serde::{Deserialize, Serialize};

use crate::host::{self, Host};

/// How a tensor's elements lie on the device. Every arrangement shows the same values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Arrangement {
    /// Row-major, from the start of the buffer.
    Dense,
    /// Row-major, from an offset that no word or vector is aligned with.
    Offset,
    /// Column-major.
    Transposed,
    /// With every axis reversed.
    Flipped,
    /// From the start of the buffer, with a gap after each element.
    Stepped,
    /// A window in longer rows.
    Cropped,
    /// With stride 0 on the first axis longer than 1, along which the values [are made](Self::fit) equal.
    Broadcast,
    /// With its axes in an order, and each with a step, a margin and a direction, that this seed picks.
    Scrambled(u64),
}

/// The elements before an offset tensor, and on each side of a cropped row.
const MARGIN: usize = 3;

impl Arrangement {
    /// The fixed ones but [`Dense`](Self::Dense).
    pub(crate) const ODD: [Self; 6] =
        [Self::Offset, Self::Transposed, Self::Flipped, Self::Stepped, Self::Cropped, Self::Broadcast];

    /// The nearest values to `tensor` that this arrangement can hold.
    pub(crate) fn fit(self, tensor: &Host) -> Result<Host> {
        match (self, first_long_axis(tensor.shape())) {
            (Self::Broadcast, Some(axis)) => tensor.slice(axis, ..1)?.broadcast_to(tensor.shape()),
            _ => Ok(tensor.clone()),
        }
    }

    /// Puts `tensor` on `device` as a view of a buffer, whose other elements are not zero.
    pub(crate) fn place(self, tensor: &Host, device: &Device<Dyn>) -> Result<AnyTensor<Dyn>> {
        let (dtype, shape, values) = (tensor.dtype(), tensor.shape(), host::data(tensor));
        if self == Self::Dense || shape.is_empty() || tensor.is_empty() {
            return AnyTensor::from_data(values, shape, device);
        }
        let (stored, size) = (self.stored_shape(shape), dtype.size());
        let mut bytes = vec![if dtype == DType::Bool { 1 } else { 0x55 }; stored.iter().product::<usize>() * size];
        let blank = Host::from_data(HostData::from_bytes(dtype, &bytes)?, &stored[..], &Reference::device())?;
        for (offset, element) in self.view(blank, shape)?.view().layout.offsets().zip(values.as_bytes().chunks(size)) {
            bytes[offset * size..][..size].copy_from_slice(element);
        }
        self.view(AnyTensor::from_data(HostData::from_bytes(dtype, &bytes)?, stored, device)?, shape)
    }

    fn stored_shape(self, shape: &[usize]) -> Vec<usize> {
        let (mut stored, last) = (shape.to_vec(), shape.len() - 1);
        match self {
            Self::Dense | Self::Flipped => {}
            Self::Offset => stored = vec![shape.iter().product::<usize>() + 2 * MARGIN],
            Self::Transposed => stored.reverse(),
            Self::Stepped => stored[last] *= 2,
            Self::Cropped => stored[last] += 2 * MARGIN,
            Self::Broadcast => stored[first_long_axis(shape).unwrap_or(0)] = 1,
            Self::Scrambled(seed) => {
                let (walks, positions) = scramble(seed, shape.len());
                for (axis, walk) in walks.iter().enumerate() {
                    stored[positions[axis]] = walk.start + shape[axis] * walk.step;
                }
            }
        }
        stored
    }

    fn view<B: Backend>(self, stored: AnyTensor<B>, shape: &[usize]) -> Result<AnyTensor<B>> {
        let last = shape.len() - 1;
        match self {
            Self::Dense => Ok(stored),
            Self::Offset => stored.slice(0, MARGIN..stored.len() - MARGIN)?.reshape(shape),
            Self::Transposed => stored.permute((0..=last).rev().collect::<Vec<_>>()),
            Self::Flipped => (0..=last).try_fold(stored, |tensor, axis| tensor.flip(axis)),
            Self::Stepped => stored.slice_step(last, .., 2),
            Self::Cropped => stored.slice(last, MARGIN..MARGIN + shape[last]),
            Self::Broadcast => stored.broadcast_to(shape),
            Self::Scrambled(seed) => {
                let (walks, positions) = scramble(seed, shape.len());
                walks.iter().enumerate().try_fold(stored.permute(positions)?, |tensor, (axis, walk)| {
                    let part = tensor.slice_step(axis, walk.start.., walk.step)?;
                    if walk.backwards { part.flip(axis) } else { Ok(part) }
                })
            }
        }
    }
}

/// How one axis of a scrambled tensor runs along its stored axis.
struct Walk {
    start: usize,
    step: usize,
    backwards: bool,
}

/// Each axis's walk, and its position among the stored axes. Only two axes have gaps, which bounds the buffer.
fn scramble(seed: u64, rank: usize) -> (Vec<Walk>, Vec<usize>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut positions: Vec<_> = (0..rank).collect();
    if rng.bool() {
        rng.shuffle(&mut positions);
    }
    let (cropped, stepped) = (rng.usize(..=rank), rng.usize(..=rank));
    let walk = |axis| Walk {
        start: if axis == cropped { rng.usize(1..=MARGIN) } else { 0 },
        step: if axis == stepped { rng.usize(2..=3) } else { 1 },
        backwards: rng.u8(..3) == 0,
    };
    ((0..rank).map(walk).collect(), positions)
}

fn first_long_axis(shape: &[usize]) -> Option<usize> {
    shape.iter().position(|&size| size > 1)
}

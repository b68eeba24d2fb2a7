//! Cutting touching objects apart: a watershed of the distance to the background, from its peaks.

use crate::compose::{Step, full};
use crate::error::ensure;
use crate::raw::RawTensor;
use crate::{
    ANY_RANK, AnyKind, Bool, Channels, ConnectedComponents, Connectivity, DType, Int, MorphOptions, Morphology,
    PeakOptions, Result, ScatterOp, Segmentation, StructuringElement,
};

type Image<K = Int> = Step<ANY_RANK, K>;

/// An `i32` image whose components by value are the objects of a mask or of an integer image.
pub(super) fn objects(
    image: &RawTensor,
    connectivity: Connectivity,
    min_distance: &[usize],
    spacing: &[f64],
) -> Result<RawTensor> {
    let rank = connectivity.spatial_rank();
    let fits = [min_distance.len(), spacing.len()] == [rank; 2];
    ensure!(
        fits,
        InvalidArgument,
        "in {rank}-D, min_distance {min_distance:?} and spacing {spacing:?} need {rank} numbers"
    );
    image.check_indexable(image.layout.len(), "elements")?;
    let image = Image::<AnyKind>::new(image.clone());
    let mask = image.cast::<bool>()?;
    let flood = |inside: &Image<Bool>| {
        let depth = inside.distance_transform(spacing)?;
        let peaks = depth.peaks(min_distance, PeakOptions::default().threshold(0))?;
        depth.neg()?.watershed(&markers(&peaks, &mask)?, Some(&mask), connectivity)
    };
    if image.dtype() == DType::Bool {
        let (basins, unreached): (_, Step<0>) = (flood(&mask)?, full(&mask.raw, [], DType::I32, -1)?);
        return Ok(basins.equal(0)?.and(&mask)?.if_else(&unreached, &basins)?.raw);
    }
    // Where values meet, the distance ends. A flood that still crosses there is undone.
    let whole = image.connected_components(connectivity)?.into_labels();
    let basins = flood(&apart_from_others(&whole, rank)?.and(&mask)?)?;
    let flat = |image: &Image| image.reshape([image.len()]);
    let sources = flat(&whole)?.gather_padded(0, &flat(&basins)?.sub(1)?)?.reshape(whole.shape())?;
    Ok(sources.equal(&whole)?.if_else(&basins, whole.neg()?)?.raw)
}

/// An image in the shape of `like`, in which each peak has one more than its row-major index.
fn markers(peaks: &Step<2>, like: &Image<Bool>) -> Result<Image> {
    let strides = (0..like.rank()).map(|axis| like.shape()[axis + 1..].iter().product::<usize>().into());
    let strides = Step::<1>::new(like.raw.vector(DType::I32, strides)?);
    let places = peaks.mul(strides)?.sum_axis(1)?.cast::<i32>()?.squeeze::<1>(1)?;
    let blank: Step<1> = full(&like.raw, [like.len()], DType::I32, 0)?;
    blank.scatter_padded(0, &places, places.add(1)?, ScatterOp::Set)?.reshape(like.shape())
}

/// The labelled elements that have no other label around them.
fn apart_from_others(labels: &Image, rank: usize) -> Result<Image<Bool>> {
    let around = if rank == 2 { StructuringElement::rect([3; 2]) } else { StructuringElement::cuboid([3; 3]) };
    let options = MorphOptions::default().channels(Channels::First);
    let least = labels.greater(0)?.if_else(labels, i32::MAX)?.erode(&around, options)?;
    labels.dilate(&around, options)?.equal(least)
}

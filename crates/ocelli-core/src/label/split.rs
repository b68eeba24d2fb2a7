//! Cutting touching objects apart: a watershed of the distance to the background, from its peaks.

use crate::compose::{Step, full};
use crate::error::ensure;
use crate::raw::RawTensor;
use crate::{
    ANY_RANK, AnyKind, Bool, Channels, Components, ConnectedComponents, Connectivity, DType, Int, MorphOptions,
    Morphology, PeakOptions, Result, ScatterOp, Segmentation, StructuringElement,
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
    // Where values meet, the distance ends.
    let whole = image.connected_components(connectivity)?.into_labels();
    confine(&flood(&apart_from_others(&whole, rank)?.and(&mask)?)?, &whole, connectivity)
}

/// Undoes each flood where it has left its component of `whole`. What it took there joins a basin of its own component,
/// and a component without one stays whole.
fn confine(basins: &Image, whole: &Image, connectivity: Connectivity) -> Result<RawTensor> {
    let flat = |image: &Image| image.reshape([image.len()]);
    let look_up = |table: &Step<1>, places: &Image| table.gather_padded(0, &flat(places)?)?.reshape(whole.shape());
    let is_as_at_peak =
        |image: &Image| -> Result<Image<Bool>> { image.equal(look_up(&flat(image)?, &basins.sub(1)?)?) };
    let pieces = |image: Image| image.connected_components(connectivity).map(Components::into_labels);

    let at_home = pieces(is_as_at_peak(whole)?.if_else(basins, 0)?)?;
    let kept = is_as_at_peak(&at_home)?.if_else(basins, 0)?;
    let strays = pieces(kept.equal(0)?.if_else(whole, 0)?)?.sub(1)?;
    let offers = flat(&greatest_in_component(&kept, whole, connectivity)?)?;
    let none: Step<1> = full(&whole.raw, [whole.len()], DType::I32, 0)?;
    let joined = kept.maximum(look_up(&none.scatter_padded(0, &flat(&strays)?, offers, ScatterOp::Max)?, &strays)?)?;
    Ok(joined.greater(0)?.if_else(&joined, whole.neg()?)?.raw)
}

/// The greatest of `values` among each element's neighbours in its component of `whole`.
fn greatest_in_component(values: &Image, whole: &Image, connectivity: Connectivity) -> Result<Image> {
    let (shape, first) = (whole.shape(), whole.rank() - connectivity.spatial_rank());
    let widths: Vec<_> = (0..shape.len()).map(|axis| [usize::from(axis >= first); 2]).collect();
    let (padded_values, padded_whole) = (values.pad_constant(&widths, 0)?, whole.pad_constant(&widths, 0)?);
    let mut greatest = values.clone();
    for cell in 0..3usize.pow(connectivity.spatial_rank() as u32) {
        let starts = || (first..shape.len()).map(|axis| (axis, cell / 3usize.pow((axis - first) as u32) % 3));
        let shifted = |padded: &Image| {
            starts().try_fold(padded.clone(), |image, (axis, at)| image.slice(axis, at..at + shape[axis]))
        };
        if (1..=connectivity.max_steps()).contains(&starts().filter(|&(_, at)| at != 1).count()) {
            greatest =
                greatest.maximum(shifted(&padded_whole)?.equal(whole)?.if_else(&shifted(&padded_values)?, 0)?)?;
        }
    }
    Ok(greatest)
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

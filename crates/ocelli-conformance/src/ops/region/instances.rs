//! Existing label images, the filters that keep their ids, and splitting objects.

use ocelli_core::Connectivity::{self, Eight, Four, Six};
use ocelli_core::{ANY_RANK, Components, ConnectedComponents as _, Dyn, StatsOptions};

use self::Call::*;
use super::stats::columns;
use crate::draw::masks::*;
use crate::ops::label::{axes, components, labels};
use crate::room::*;

/// The first number of a call on ids is their spatial rank.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    /// With the ids and the statistics.
    FromLabels(usize),
    /// After dropping the components below an area, and those on the border if that area is odd.
    IdImage(usize, usize),
    RectsOfIds,
    KeepLargestPerClass(Connectivity, usize),
    FillSmallHoles(Connectivity, usize),
    /// With the least distance of peaks on every axis, and a spacing of 1.
    SplitTouching(Connectivity, usize),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        match *self {
            FromLabels(rank) => {
                let components = existing(inputs, rank)?;
                let (ids, stats) = (named("ids", &components.ids()?), components.stats(StatsOptions::default())?);
                Ok([labels(components), vec![ids], columns(&stats)].concat())
            }
            IdImage(rank, area) => {
                let large = existing(inputs, rank)?.drop_small(area)?;
                one(if area % 2 == 1 { large.clear_border()?.id_image() } else { large.id_image() })
            }
            RectsOfIds => one(existing(inputs, 2)?.min_area_rects()),
            KeepLargestPerClass(connectivity, count) => {
                components(inputs, connectivity)?.keep_largest_per_class(count, inputs.tensor(0)?).map(labels)
            }
            FillSmallHoles(connectivity, area) => one(inputs.tensor(0)?.fill_small_holes(connectivity, area)),
            SplitTouching(connectivity, distance) => {
                let rank = connectivity.spatial_rank();
                inputs.tensor(0)?.split_touching(connectivity, vec![distance; rank], vec![1.0; rank]).map(labels)
            }
        }
    }

    fn tolerance(&self, judged: &Judged<'_>) -> Tolerance {
        Tolerance { relative: 16.0, ..judged.absolute(1e-4) }
    }
}

/// The components of the first input.
pub(super) fn existing(inputs: &Arguments<'_>, rank: usize) -> Result<Components<Dyn, ANY_RANK>> {
    Components::from_labels(inputs.tensor(0)?, rank)
}

/// Patches and specks with a few sparse ids, the greatest of `dtype` among them. Most are in several pieces.
pub(super) fn ids(draw: &Draw, dtype: DType, shape: &[usize]) -> Host {
    let greatest = u64::MAX >> (64 - 8 * dtype.size() + usize::from(dtype.is_signed()));
    let among = |choices: &[u64]| draw.among(dtype, shape, choices);
    let specks = draw.mask(shape, draw.pick(&[0.02, 0.3]));
    let choices = [0, 1, 7, greatest / 2 + 1, greatest - 1, greatest];
    let layers = (0..3).fold(among(&[0]), |below, _| {
        let patches = mask(draw, Four, shape);
        patches.if_else(&among(&[draw.pick(&choices)]), below).expect("the layers are alike")
    });
    specks.if_else(&among(&choices), layers).expect("the layers are alike")
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    for dtype in dtypes(DType::is_int) {
        cases.dense(&FromLabels(2), inputs![ids(draw, dtype, &[7, 37])]);
        cases.odd(&IdImage(3, 20), inputs![ids(draw, dtype, &[2, 3, 5, 9])]);
        cases.odd(&KeepLargestPerClass(Four, 2), inputs![ids(draw, dtype, &[2, 7, 12])]);
    }
    cases.odd(&FromLabels(3), inputs![draw.below(DType::U16, &[3, 4, 5, 9], 500)]);
    cases.odd(&IdImage(2, 1), inputs![draw.below(DType::I32, &[2, 9, 12], 90)]);
    for shape in EMPTY {
        for call in &[FromLabels(2), IdImage(2, 1), KeepLargestPerClass(Four, 1), SplitTouching(Four, 1)] {
            cases.dense(call, inputs![ids(draw, DType::I32, shape)]);
        }
    }
    for batch in uneven_batches(draw, Eight) {
        cases.dense(&KeepLargestPerClass(Eight, 3), inputs![&batch]);
        cases.dense(&FromLabels(2), inputs![host::tensor(DType::U8, batch.shape(), host::scalars(&batch))]);
    }
    for count in [0, 1, usize::MAX] {
        cases.dense(&KeepLargestPerClass(Six, count), inputs![draw.below(DType::U8, &[4, 5, 9], 4)]);
        cases.dense(&FillSmallHoles(Four, count), inputs![draw.mask(&[2, 9, 12], 0.7)]);
    }
    cases.odd(&FillSmallHoles(Six, 2), inputs![draw.mask(&[6, 7, 9], 0.8)]);
    cases.dense(&SplitTouching(Eight, 2), inputs![draw.mask(&[11, 17], 0.85)]);
    cases.dense(&SplitTouching(Four, 1), inputs![draw.mask(&[3, 5], 1.0)]);
    cases.odd(&SplitTouching(Six, 1), inputs![draw.mask(&[2, 3, 4, 5], 0.7)]);
    cases.odd(&SplitTouching(Four, 2), inputs![ids(draw, DType::U16, &[2, 7, 9])]);
    axes(cases, 2, &FromLabels(2), |shape| inputs![draw.below(DType::U8, shape, 5)]);

    let row = |dtype, ids: [i32; 4]| inputs![host::tensor(dtype, &[1, 4], ids)];
    cases.dense(&RectsOfIds, row(DType::I32, [9, 9, 0, 4]));
    cases.refused(&RectsOfIds, row(DType::I32, [9, 4, 0, 9]));
    cases.refused(&FromLabels(2), row(DType::I16, [9, -1, 0, 4]));
    cases.refused(&FromLabels(2), row(DType::F32, [9, 9, 0, 4]));
    cases.refused(&FromLabels(2), row(DType::Bool, [1, 1, 0, 1]));
    cases.refused(&SplitTouching(Four, 1), row(DType::F32, [9, 9, 0, 4]));
    cases.refused(&FromLabels(1), row(DType::I32, [9, 9, 0, 4]));
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let joins = draw.pick(&CONNECTIVITIES);
    let (rank, count) = (joins.spatial_rank(), draw.magnitude(budget) - 1);
    let shape = draw.unambiguous_images(rank, budget);
    match draw.size(0..=5) {
        0 => (FillSmallHoles(joins, count), inputs![mask(draw, joins, &shape)]),
        1 => (KeepLargestPerClass(joins, count), inputs![subject(draw, joins, &shape)]),
        2 => {
            let shape = draw.unambiguous_images(rank, budget / 16);
            (SplitTouching(joins, draw.size(0..=3)), inputs![subject(draw, joins, &shape)])
        }
        3 => {
            let found = mask(draw, Connectivity::Eight, &draw.unambiguous_images(2, budget));
            let ids = found.connected_components(Connectivity::Eight).and_then(|found| found.labels().mul(7));
            (RectsOfIds, inputs![ids.expect("it is a batch of masks").into_any()])
        }
        _ => (draw.pick(&[FromLabels(rank), IdImage(rank, count)]), inputs![any_ids(draw, &shape)]),
    }
}

/// A few ids or many, of any dtype.
pub(super) fn any_ids(draw: &Draw, shape: &[usize]) -> Host {
    match draw.chance(0.7) {
        true => ids(draw, draw.dtype(DType::is_int), shape),
        false => draw.below(DType::U32, shape, draw.magnitude(1 + shape.iter().product::<usize>())),
    }
}

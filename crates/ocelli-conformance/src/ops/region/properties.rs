//! The region table of an existing label image.

use ocelli_core::RegionProperty::{Area, Bbox, IntensityMax, IntensityStd, Perimeter, Solidity};
use ocelli_core::{Reference, RegionProperty, RegionTableOptions};

use self::Call::*;
use super::instances::{any_ids, existing, ids};
use crate::draw::masks::*;
use crate::room::*;

/// The number is the spatial rank.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    RegionTable(usize, RegionTableOptions),
    RegionTableWithImage(usize, RegionTableOptions),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        columns(&match self {
            RegionTable(rank, options) => existing(inputs, *rank)?.region_table(options.clone())?,
            RegionTableWithImage(rank, options) => {
                existing(inputs, *rank)?.region_table_with_image(inputs.tensor(1)?, options.clone())?
            }
        })
    }

    /// Only the means and the deviations are `f32`.
    fn tolerance(&self, judged: &Judged<'_>) -> Tolerance {
        match judged.expected.dtype() {
            DType::F32 => judged.absolute(1e-5 * host::greatest_magnitude(judged.input)),
            _ => judged.computed(),
        }
    }

    fn subject(&self) -> usize {
        usize::from(matches!(self, RegionTableWithImage(..)))
    }
}

/// Each column under its property's name. Those that come from the device's sums are rounded to `f32`.
fn columns(table: &ocelli_core::RegionTable) -> Result<Outputs> {
    let column = |(name, data): (String, _)| {
        let name = name.split('-').next().and_then(|name| name.parse().ok()).map_or("image", RegionProperty::name);
        let column = Host::from_data(data, vec![table.len()], &Reference::device())?;
        let is_summed = matches!(name, "intensity_mean" | "intensity_std");
        Ok((name, if is_summed { column.cast_to(DType::F32)? } else { column }.erase()))
    };
    table.columns()?.into_iter().map(column).collect()
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let all = RegionTableOptions::default;
    for dtype in dtypes(DType::is_int) {
        cases.odd(&RegionTable(2, all()), inputs![ids(draw, dtype, &[7, 70])]);
    }
    for dtype in dtypes(|_| true) {
        let pair = inputs![ids(draw, DType::U16, &[5, 21]), draw.plain(dtype, &[5, 21])];
        cases.dense(&RegionTableWithImage(2, all()), pair);
    }
    let pair = |shape: &[usize], channels: &[usize]| {
        inputs![ids(draw, DType::I32, shape), draw.plain(DType::U8, &[shape, channels].concat())]
    };
    cases.odd(&RegionTableWithImage(3, all().spacing([2.0, 0.5, 0.25])), pair(&[2, 3, 5, 9], &[]));
    cases.odd(&RegionTableWithImage(2, all().properties([IntensityStd, Bbox])), pair(&[3, 5, 9], &[2]));
    cases.dense(&RegionTableWithImage(2, all().spacing([1.0, 3.0])), pair(&[5, 9], &[0]));
    for shape in EMPTY {
        cases.dense(&RegionTableWithImage(2, all()), pair(shape, &[3]));
    }
    let spiked = inputs![draw.below(DType::U8, &[5, 21], 30), draw.spiked(DType::F32, &[5, 21], 0.2)];
    cases.dense(&RegionTableWithImage(2, all().properties([IntensityMax])), spiked);
    for batch in uneven_batches(draw, ocelli_core::Connectivity::Eight) {
        let batch = host::tensor(DType::U8, batch.shape(), host::scalars(&batch));
        cases.dense(&RegionTable(2, all()), inputs![batch]);
    }

    cases.refused(&RegionTableWithImage(2, all()), pair(&[5, 9], &[2, 2]));
    cases.refused(&RegionTable(3, all().properties([Solidity])), inputs![ids(draw, DType::U8, &[2, 3, 5])]);
    for options in [
        all().properties([Area, IntensityMax]),
        all().properties([Perimeter]).spacing([1.0, 2.0]),
        all().properties([]),
        all().spacing([1.0, 0.0]),
        all().spacing([1.0; 3]),
    ] {
        cases.refused(&RegionTable(2, options), inputs![ids(draw, DType::U8, &[3, 5])]);
    }
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let rank = draw.size(2..=3);
    let (shape, steps) = (draw.unambiguous_images(rank, budget / 4), [(); 3].map(|()| 0.1 + draw.unit()));
    let options = draw.pick(&[RegionTableOptions::default(), RegionTableOptions::default().spacing(&steps[..rank])]);
    if draw.chance(0.4) {
        return (RegionTable(rank, options), inputs![any_ids(draw, &shape)]);
    }
    let image = draw.plain(draw.dtype(|_| true), &[&shape[..], draw.pick(&[&[][..], &[2]])].concat());
    (RegionTableWithImage(rank, options), inputs![any_ids(draw, &shape), image])
}

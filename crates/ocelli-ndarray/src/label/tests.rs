use fastrand::Rng;
use ocelli_core::Connectivity::{self, Eight, Eighteen, Four, Six, TwentySix};
use ocelli_core::{
    ANY_RANK, Backend, Bool, ConnectedComponents, DType, Device, HostData, Int, Reference, Result, StatsOptions, Tensor,
};

use super::samples::{WIDTHS, sample};
use crate::testing::{as_any_bytes, on_every_cpu};

struct Case {
    data: HostData,
    shape: Vec<usize>,
    connectivity: Connectivity,
    options: StatsOptions,
}

impl Case {
    /// The values differ in one byte, which may be any of the dtype's.
    fn new(rng: &mut Rng, dims: [usize; 4], dtype: DType, connectivity: Connectivity) -> Self {
        let (values, byte) = (if dtype == DType::Bool { 1 } else { rng.u8(1..4) }, rng.usize(..dtype.size()));
        let widen = |value| (0..dtype.size()).map(move |at| if at == byte { value } else { 0 });
        let bytes: Vec<u8> = sample(rng, dims, values).into_iter().flat_map(widen).collect();
        let options = StatsOptions::default().bounds(rng.u8(..4) > 0).centroid(rng.u8(..4) > 0);
        Self {
            data: match dtype {
                DType::Bool => as_any_bytes(rng, &bytes),
                _ => HostData::from_bytes(dtype, &bytes).unwrap(),
            },
            shape: if connectivity.spatial_rank() == 3 { dims.into() } else { vec![dims[0], dims[2], dims[3]] },
            connectivity,
            options: if rng.u8(..4) == 0 { options.capacity(rng.usize(1..20)) } else { options },
        }
    }

    /// The labels and counts, taken without and with statistics, and the statistics' columns.
    fn outcome<B: Backend>(&self, device: &Device<B>) -> Result<Vec<Vec<i64>>> {
        let (data, shape) = (self.data.clone(), self.shape.clone());
        let image: &dyn ConnectedComponents<B, ANY_RANK> = match data.dtype() {
            DType::Bool => &Tensor::<B, ANY_RANK, Bool>::from_data(data, shape, device)?,
            _ => &Tensor::<B, ANY_RANK, Int>::from_data(data, shape, device)?,
        };
        let plain = image.connected_components(self.connectivity)?;
        let (measured, stats) = image.connected_components_with_stats(self.connectivity, self.options)?;
        assert_eq!(plain.labels().to_vec::<i32>()?, measured.labels().to_vec::<i32>()?);
        let optional = [stats.bounds(), stats.coordinate_sums()].into_iter().flatten().map(Tensor::to_vec);
        [plain.labels().to_vec(), plain.counts().to_vec(), stats.area().to_vec()].into_iter().chain(optional).collect()
    }
}

fn assert_as_the_reference(cases: &[Case]) {
    let expected: Vec<_> = cases.iter().map(|case| case.outcome(&Reference::device()).unwrap()).collect();
    on_every_cpu(|device, setup| {
        for (index, (case, expected)) in cases.iter().zip(&expected).enumerate() {
            let Case { data, shape, connectivity, .. } = case;
            assert!(
                case.outcome(device).unwrap() == *expected,
                "{setup}, {index}: {data:?} {shape:?} {connectivity:?}"
            );
        }
    });
}

/// Cases for each width and connectivity. A tenth are so tall that they are cut into many slabs.
fn cases(seed: u64, connectivities: &[Connectivity], dtypes: &[DType]) -> Vec<Case> {
    let (mut rng, mut cases) = (Rng::with_seed(seed), Vec::new());
    for width in WIDTHS.repeat(2) {
        for &connectivity in connectivities {
            let (images, layers) = (rng.usize(..5).max(2) - 1, if rng.u8(..10) == 0 { 33 } else { rng.usize(1..14) });
            let dims = match connectivity.spatial_rank() {
                2 => [images, 1, layers * 2 - 1, width],
                // In a batch, a short axis behind two long ones would be refused as channels.
                _ => [images, layers, rng.usize(1..if width <= 4 { 5 } else { 6 }), width],
            };
            let dtype = dtypes[rng.usize(..dtypes.len())];
            cases.push(Case::new(&mut rng, dims, dtype, connectivity));
        }
    }
    cases
}

fn integers() -> Vec<DType> {
    DType::ALL.iter().copied().filter(|dtype| dtype.is_int()).collect()
}

#[test]
fn masks_are_labelled_as_by_the_reference() {
    assert_as_the_reference(&cases(1, &[Four, Eight], &[DType::Bool]));
}

#[test]
fn wide_masks_are_labelled_by_pairs_of_rows_as_by_the_reference() {
    let (mut rng, mut cases) = (Rng::with_seed(7), Vec::new());
    for width in [224, 255, 256, 257, 320].repeat(10).into_iter().chain([2048, 2113, 4096, 4161]) {
        let most_rows = if width < 2048 && rng.bool() { 60 } else { 8 };
        let (images, height) = (rng.usize(..5).max(2) - 1, rng.usize(2..=most_rows));
        cases.push(Case::new(&mut rng, [images, 1, height, width], DType::Bool, Eight));
    }
    cases.push(Case::new(&mut rng, [1, 17, 1, 300], DType::Bool, Eighteen));
    assert_as_the_reference(&cases);
}

#[test]
fn a_pair_repeats_the_one_above_only_if_all_four_rows_are_equal() {
    // Their runs are as many, but begin in other words.
    let row = |first: usize| Vec::from_iter((0..256).map(|x| (first..66).contains(&x) || x == 130));
    let rows = [vec![false; 256], row(64), row(62)];
    let mask: Vec<bool> =
        (0..81).flat_map(|image| [1, 3, 9, 27].map(|y| &rows[image / y % 3])).flatten().copied().collect();
    let options = StatsOptions::default();
    assert_as_the_reference(&[Case { data: mask.into(), shape: vec![81, 4, 256], connectivity: Eight, options }]);
}

#[test]
fn volumes_are_labelled_as_by_the_reference() {
    assert_as_the_reference(&cases(2, &[Six, Eighteen, TwentySix], &[DType::Bool]));
}

#[test]
fn images_are_labelled_by_value_as_by_the_reference() {
    assert_as_the_reference(&cases(3, &[Four, Eight], &integers()));
}

#[test]
fn volumes_are_labelled_by_value_as_by_the_reference() {
    assert_as_the_reference(&cases(4, &[Six, Eighteen, TwentySix], &integers()));
}

#[test]
fn inputs_larger_than_a_chunk_a_band_or_a_block_are_labelled_as_by_the_reference() {
    let mut rng = Rng::with_seed(5);
    assert_as_the_reference(&[
        Case::new(&mut rng, [1, 1, 5, 65 * 64], DType::Bool, Eight),
        Case::new(&mut rng, [1, 2, 2, 64 * 64 + 1], DType::U8, TwentySix),
        Case::new(&mut rng, [1, 60, 19, 9], DType::Bool, TwentySix),
        Case::new(&mut rng, [1, 60, 19, 9], DType::U16, Eighteen),
        Case::new(&mut rng, [300, 1, 4, 60], DType::Bool, Four),
    ]);
}

#[test]
fn bytes_are_labelled_by_value_wherever_their_second_value_lies() {
    let (mut rng, mut cases) = (Rng::with_seed(6), Vec::new());
    for (usual, other) in [(255, 255), (255, 1), (1, 2), (128, 127)] {
        for (connectivity, shape) in [(Eight, vec![36, 260]), (Six, vec![12, 6, 130])] {
            let mask: Vec<u8> = sample(&mut rng, [1, 12, 6, 130], 1).into_iter().map(|set| set * usual).collect();
            for at in [0, 4095, 4096, 36 * 130 - 2, mask.len() - 2] {
                let mut bytes = mask.clone();
                bytes[at..at + 2].copy_from_slice(&[usual, other]);
                cases.push(Case { data: bytes.into(), shape: shape.clone(), connectivity, options: <_>::default() });
            }
        }
    }
    assert_as_the_reference(&cases);
}

#[test]
fn the_end_of_a_row_does_not_touch_the_start_of_another() {
    let ends = |index: usize| [0, 63].contains(&(index % 64));
    let mask: Vec<bool> = (0..4 * 4 * 64).map(|index| ends(index) && (index / 64 + index) % 2 == 0).collect();
    let crossed: Vec<bool> =
        (0..4 * 4 * 64).map(|index| [63, 128, 5 * 64, 8 * 64 + 63, 9 * 64].contains(&index)).collect();
    let case = |mask: Vec<bool>| Case {
        data: mask.into(),
        shape: vec![4, 4, 64],
        connectivity: TwentySix,
        options: StatsOptions::default(),
    };
    assert_as_the_reference(&[case(mask), case(crossed)]);
}

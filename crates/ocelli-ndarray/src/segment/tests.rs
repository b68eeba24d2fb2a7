use fastrand::Rng;
use ocelli_core::backend::match_dtype;
use ocelli_core::{
    AnyKind, Connectivity, DType, Device, Dyn, ExpandLabels, HostData, PeakOptions, Reconstruction, Reference, Result,
    Scalar, Segmentation, Tensor, TensorKind,
};

use crate::label::samples::{WIDTHS, sample};
use crate::testing::on_every_cpu;

/// A batch `[N, D, H, W]`, as one dtype.
struct Images {
    data: HostData,
    dims: [usize; 4],
}

impl Images {
    fn new(dtype: DType, dims: [usize; 4], values: impl IntoIterator<Item = impl Into<Scalar>>) -> Self {
        let values = values.into_iter().map(Into::into);
        let data =
            match_dtype!(dtype, T in all => values.map(Scalar::cast).collect::<Vec<T>>().into(), _ => unreachable!());
        Self { data, dims }
    }

    /// Plateaus and noise, among whose values are both ends of the dtype.
    fn relief(rng: &mut Rng, dtype: DType, dims: [usize; 4]) -> Self {
        let count = [2, 5, 200][rng.usize(..3)];
        let value = |value: u8| match value {
            1 => f64::INFINITY,
            3 => f64::NEG_INFINITY,
            4 => -0.0,
            _ => f64::from(value) * if dtype.is_signed() && value.is_multiple_of(2) { -0.5 } else { 1.0 },
        };
        Self::new(dtype, dims, sample(rng, dims, count).into_iter().map(value))
    }

    /// Integer labels of any size and sign, on a few elements or on many.
    fn labels(rng: &mut Rng, dims: [usize; 4]) -> Self {
        let dtype = [DType::I32, DType::I32, DType::U8, DType::I16, DType::U32, DType::I64, DType::U64][rng.usize(..7)];
        let (share, ids) = ([0.003, 0.03, 0.3][rng.usize(..3)], [(); 5].map(|()| rng.i64(..)));
        let label = |_| if rng.f32() < share { ids[rng.usize(..ids.len())] } else { 0 };
        Self::new(dtype, dims, (0..dims.iter().product()).map(label))
    }

    fn on<K: TensorKind>(&self, device: &Device<Dyn>) -> Result<Tensor<Dyn, 4, K>> {
        Tensor::from_data(self.data.clone(), self.dims, device)
    }
}

/// A shape for each of the [`WIDTHS`], with a connectivity and a dtype.
fn setups(rng: &mut Rng) -> Vec<([usize; 4], Connectivity, DType)> {
    let setup = |(width, &dtype): (usize, &DType)| {
        let connectivity = Connectivity::try_from([4, 8, 6, 18, 26][rng.usize(..5)]).unwrap();
        let [depth, height] = match connectivity.spatial_rank() {
            2 => [1, rng.usize(1..24)],
            _ => [rng.usize(1..5), rng.usize(1..5)],
        };
        ([rng.usize(1..3), depth, height, width], connectivity, dtype)
    };
    WIDTHS.into_iter().chain([260, 300, 80, 70]).zip(DType::ALL.iter().cycle()).map(setup).collect()
}

/// Asserts that each case gives the reference's result on every setup.
fn assert_as_reference<C: Sync, const D: usize, K: TensorKind>(
    cases: &[C],
    call: impl Fn(&C, &Device<Dyn>) -> Result<Tensor<Dyn, D, K>> + Sync,
) {
    let reference = Reference::device().erase();
    let expected: Vec<_> = cases.iter().map(|case| call(case, &reference).unwrap()).collect();
    on_every_cpu(|device, setup| {
        for (index, (case, expected)) in cases.iter().zip(&expected).enumerate() {
            let (result, expected) =
                (call(case, &device.erase()).unwrap(), expected.to_device(&device.erase()).unwrap());
            assert_eq!((result.shape(), result.dtype()), (expected.shape(), expected.dtype()), "{setup}, case {index}");
            assert!(result.equal(expected).unwrap().all().unwrap().item::<bool>().unwrap(), "{setup}, case {index}");
        }
    });
}

#[test]
fn reconstructions_are_those_of_the_reference() {
    let rng = &mut Rng::with_seed(1);
    let cases = setups(rng).into_iter().map(|(dims, connectivity, dtype)| {
        let method = if rng.bool() { Reconstruction::Dilation } else { Reconstruction::Erosion };
        (Images::relief(rng, dtype, dims), Images::relief(rng, dtype, dims), connectivity, method)
    });
    assert_as_reference(&cases.collect::<Vec<_>>(), |(seed, limit, connectivity, method), device| {
        seed.on::<AnyKind>(device)?.reconstruct(&limit.on(device)?, *connectivity, *method)
    });
}

/// Each seed is higher than the one before, and has to travel the whole path behind it.
#[test]
fn a_winding_path_that_outlasts_the_sweeps_takes_its_highest_seed() {
    let dims @ [_, _, height, width] = [1, 1, 70, 99];
    let is_path =
        |at: usize| (at % width).is_multiple_of(2) || at / width == if at % width % 4 == 1 { height - 1 } else { 0 };
    let along_path = |value: &dyn Fn(usize) -> usize| -> Vec<_> {
        (0..height * width).map(|at| if is_path(at) { value(at) } else { 0 }).collect()
    };
    let seed = along_path(&|at| if at / width == height / 2 { at % width } else { 0 });
    // The limit narrows once, so what lies before that is lower.
    let limit = along_path(&|at| if at == 5 * width + 20 { 60 } else { 200 });
    let is_before = |at: usize| at % width < 20 || at % width == 20 && at / width <= 5;
    let expected = along_path(&|at| if is_before(at) { 60 } else { width - 1 });
    on_every_cpu(|device, setup| {
        for dtype in [DType::U8, DType::F32] {
            let [seed, limit] =
                [&seed, &limit].map(|values| Images::new(dtype, dims, values.clone()).on::<AnyKind>(&device.erase()));
            let grown = seed.unwrap().reconstruct(&limit.unwrap(), Connectivity::Four, Reconstruction::Dilation);
            assert!(grown.unwrap().cast::<u32>().unwrap().to_vec::<usize>().unwrap() == expected, "{setup}, {dtype}");
        }
    });
}

#[test]
fn peaks_are_those_of_the_reference() {
    let rng = &mut Rng::with_seed(2);
    let cases = setups(rng).into_iter().map(|(dims, _, dtype)| {
        let reach = [(); 3].map(|()| [0, 1, 1, 2, 4, 11, usize::MAX][rng.usize(..7)]);
        let options = if rng.bool() { PeakOptions::default() } else { PeakOptions::default().threshold(-1) };
        (Images::relief(rng, dtype, dims), reach, options)
    });
    assert_as_reference(&cases.collect::<Vec<_>>(), |(image, reach, options), device| {
        image.on::<AnyKind>(device)?.peaks(reach, *options)
    });
}

#[test]
fn watersheds_are_those_of_the_reference() {
    let rng = &mut Rng::with_seed(3);
    let cases = setups(rng).into_iter().map(|(dims, connectivity, dtype)| {
        let share = [0.6, 0.9, 1.0][rng.usize(..3)];
        let mask = Images::new(DType::Bool, dims, (0..dims.iter().product()).map(|_: usize| rng.f32() < share));
        (Images::relief(rng, dtype, dims), Images::labels(rng, dims), mask, connectivity)
    });
    assert_as_reference(&cases.collect::<Vec<_>>(), |(image, markers, mask, connectivity), device| {
        image.on::<AnyKind>(device)?.watershed(&markers.on(device)?, Some(&mask.on(device)?), *connectivity)
    });
}

#[test]
fn expanded_labels_are_those_of_the_reference() {
    let rng = &mut Rng::with_seed(4);
    let shapes = setups(rng).into_iter().map(|(dims, ..)| dims).chain([[1, 2, 40, 30], [1, 3, 70, 9]].repeat(3));
    let cases = shapes.map(|dims| {
        let spacing = [[1.0; 3], [1.0; 3], [3.0, 2.0, 1.0], [0.3, 1.1, 0.7], [1.0, 4e4, 3e4]][rng.usize(..5)];
        let distance = [0.0, 1.5, 5.0, 19.0, 30.0, f64::INFINITY][rng.usize(..6)] * spacing[2];
        (Images::labels(rng, dims), distance, spacing)
    });
    assert_as_reference(&cases.collect::<Vec<_>>(), |(labels, distance, spacing), device| {
        labels.on::<AnyKind>(device)?.expand_labels(*distance, spacing)
    });
}

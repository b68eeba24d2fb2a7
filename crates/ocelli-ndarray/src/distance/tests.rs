use fastrand::Rng;
use ocelli_core::{Backend, Bool, Device, Reference, Tensor};

use crate::Cpu;
use crate::label::samples::{WIDTHS, sample};
use crate::testing::on_every_cpu;

struct Case {
    mask: Vec<bool>,
    dims: [usize; 4],
    spacing: [f64; 3],
}

impl Case {
    fn distances<B: Backend>(&self, device: &Device<B>) -> Vec<f32> {
        let mask = Tensor::<B, 4, Bool>::from_slice(&self.mask, self.dims, device).unwrap();
        mask.distance_transform(self.spacing).unwrap().into_vec().unwrap()
    }

    /// The distances by their definition: quick where few elements are false, and there is one image.
    fn by_definition(&self) -> Vec<f32> {
        let [_, _, height, width] = self.dims;
        let position = |index: usize| [index / width / height, index / width % height, index % width];
        let sites: Vec<_> = (0..self.mask.len()).filter(|&index| !self.mask[index]).map(position).collect();
        let nearest = |here: [usize; 3]| {
            let along = |site: &[usize; 3], axis: usize| here[axis].abs_diff(site[axis]) as f64 * self.spacing[axis];
            let squares = sites.iter().map(|site| (0..3).map(|axis| along(site, axis).powi(2)).sum());
            squares.fold(f64::INFINITY, f64::min).sqrt() as f32
        };
        (0..self.mask.len()).map(position).map(nearest).collect()
    }
}

fn spacing(rng: &mut Rng) -> [f64; 3] {
    match rng.u8(..4) {
        0 | 1 => [1.0; 3],
        2 => [(); 3].map(|()| 0.1 + 5.0 * rng.f64()),
        _ => [(); 3].map(|()| [1e-12, 0.03, 1.0, 70.0, 1e12][rng.usize(..5)]),
    }
}

/// Asserts that each case is within 1e-6 of what is expected, with the same bits on every setup.
fn assert_exact(cases: &[Case], expected: impl Fn(&Case) -> Vec<f32>) {
    let results: Vec<_> = cases.iter().map(|case| case.distances(&Cpu::device().unwrap())).collect();
    for (case, result) in cases.iter().zip(&results) {
        for (index, (&got, want)) in result.iter().zip(expected(case)).enumerate() {
            let is_close = got == want || want.is_finite() && (got - want).abs() <= 1e-6 * want;
            assert!(is_close, "{:?} by {:?}: {got} at {index} is not {want}", case.dims, case.spacing);
        }
    }
    on_every_cpu(|device, setup| {
        for (case, result) in cases.iter().zip(&results) {
            assert!(case.distances(device) == *result, "{setup}, {:?} by {:?}", case.dims, case.spacing);
        }
    });
}

#[test]
fn distances_are_those_of_the_reference() {
    let mut rng = Rng::with_seed(1);
    let cases = WIDTHS.repeat(2).into_iter().map(|width| {
        let [depth, height] = if rng.bool() { [1, rng.usize(1..40)] } else { [rng.usize(2..6), rng.usize(1..7)] };
        let (dims, inverted) = ([rng.usize(1..3), depth, height, width], rng.bool());
        let mask = sample(&mut rng, dims, 1).iter().map(|&value| (value > 0) != inverted).collect();
        Case { mask, dims, spacing: spacing(&mut rng) }
    });
    assert_exact(&cases.collect::<Vec<_>>(), |case| case.distances(&Reference::device()));
}

#[test]
fn distances_beyond_the_search_are_exact_along_every_axis() {
    let mut rng = Rng::with_seed(2);
    let shapes = [[1, 1, 1, 700], [1, 1, 700, 1], [1, 1, 20, 400], [1, 1, 150, 37], [1, 2, 330, 5], [1, 3, 4, 290]];
    let cases = shapes.repeat(3).into_iter().enumerate().map(|(index, dims)| {
        let mut mask = vec![true; dims.iter().product()];
        // None, a few anywhere, or many that leave the far end empty.
        for _ in 0..[0, 3, 25][index / shapes.len()] {
            let row = rng.usize(..mask.len() / dims[3]);
            let column = rng.usize(..if index < 2 * shapes.len() { dims[3] } else { dims[3].div_ceil(3) });
            mask[row * dims[3] + column] = false;
        }
        Case { mask, dims, spacing: spacing(&mut rng) }
    });
    assert_exact(&cases.collect::<Vec<_>>(), Case::by_definition);
}

#[test]
fn squares_past_32_bits_and_the_extreme_spacings_do_not_overflow() {
    let long = 70_000;
    let mut mask = vec![true; long];
    mask[0] = false;
    for (dims, step) in [([1, 1, 1, long], 1e12), ([1, 1, long / 2, 2], 1e-12), ([1, 2, long / 2, 1], 1.0)] {
        let case = Case { mask: mask.clone(), dims, spacing: [step; 3] };
        let (got, want) = (case.distances(&Cpu::device().unwrap()), case.by_definition());
        assert!(got.iter().zip(want).all(|(got, want)| (got - want).abs() <= 1e-6 * want), "{dims:?}");
    }
}

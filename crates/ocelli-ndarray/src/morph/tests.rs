//! Compares every instruction set and thread count with the reference backend.

use fastrand::Rng;
use ocelli_core::backend::{Backend, match_dtype};
use ocelli_core::{
    AnyKind, Border, Channels, DType, Device, HostData, MorphOptions, Morphology, Reference, Scalar,
    StructuringElement, Tensor,
};

use crate::testing::{as_any_bytes, on_every_cpu};

const BORDERS: [Border; 5] = [Border::Constant, Border::Replicate, Border::Reflect, Border::Reflect101, Border::Wrap];

#[derive(Debug)]
struct Case {
    image: HostData,
    /// `[N, D, H, W, C]`.
    shape: [usize; 5],
    element: StructuringElement,
    options: MorphOptions,
    /// Erode, dilate, open or close.
    operation: usize,
}

impl Case {
    /// A case with a random image, anchor, border and operation.
    fn random(rng: &mut Rng, dtype: DType, shape: [usize; 5], size: [usize; 3], cells: &[bool]) -> Self {
        let operation = rng.usize(..4);
        let set = cells.iter().filter(|&&cell| cell).count();
        let image = image(rng, dtype, shape.iter().product(), set, operation.is_multiple_of(2));
        let image = if dtype == DType::Bool { as_any_bytes(rng, image.as_bytes()) } else { image };
        let border = BORDERS[rng.usize(..BORDERS.len())];
        let mut options = MorphOptions::default().border(border).anchor(size.map(|side| rng.usize(..side)));
        if border == Border::Constant && rng.bool() {
            options = options.border_value(scalars(&image)[0]);
        }
        Self { image, shape, element: StructuringElement::from_cells(cells, size).unwrap(), options, operation }
    }

    fn run<B: Backend>(&self, device: &Device<B>) -> Vec<Scalar> {
        let image = Tensor::<B, 5, AnyKind>::from_data(self.image.clone(), self.shape, device).unwrap();
        let (element, options) = (&self.element, self.options.channels(Channels::Last));
        let result = match self.operation {
            0 => image.erode(element, options),
            1 => image.dilate(element, options),
            2 => image.open(element, options),
            _ => image.close(element, options),
        };
        scalars(&result.unwrap().to_data().unwrap())
    }
}

fn scalars(data: &HostData) -> Vec<Scalar> {
    match_dtype!(data.dtype(), T in all => {
        data.as_slice::<T>().unwrap().iter().map(|&value| value.into()).collect()
    }, _ => panic!())
}

/// Random bit patterns. About one value in `cells` wins outright, as more would be all that is left.
fn image(rng: &mut Rng, dtype: DType, len: usize, cells: usize, erodes: bool) -> HostData {
    if dtype == DType::Bool {
        return (0..len).map(|_| (rng.usize(..=cells) == 0) != erodes).collect::<Vec<_>>().into();
    }
    let special = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0];
    match_dtype!(dtype, T in numbers => {
        let mut value = || loop {
            let value: T = bytemuck::pod_read_unaligned(&rng.u64(..).to_ne_bytes()[..size_of::<T>()]);
            if rng.usize(..4 * cells) == 0 {
                break Scalar::from(special[rng.usize(..special.len())]).cast();
            } else if !Scalar::from(value).cast::<f64>().is_nan() || rng.usize(..cells) == 0 {
                break value;
            }
        };
        (0..len).map(|_| value()).collect::<Vec<T>>().into()
    }, _ => panic!())
}

/// The cells `[z, y, x]` of a box of `size` for which `is_set` holds, and at least the first.
fn cells(size @ [_, height, width]: [usize; 3], mut is_set: impl FnMut([usize; 3]) -> bool) -> Vec<bool> {
    let cell = |index: usize| is_set([index / width / height, index / width % height, index % width]);
    let mut cells: Vec<_> = (0..size.iter().product()).map(cell).collect();
    cells[0] |= !cells.contains(&true);
    cells
}

fn assert_all_agree(cases: &[Case]) {
    let reference = Reference::device();
    let expected: Vec<_> = cases.iter().map(|case| case.run(&reference)).collect();
    on_every_cpu(|device, setup| {
        for (case, expected) in cases.iter().zip(&expected) {
            let is_nan = |value: &Scalar| value.cast::<f64>().is_nan();
            let found = case.run(device);
            assert_eq!(found.len(), expected.len());
            let wrong = found.iter().zip(expected).position(|(a, b)| a != b && !(is_nan(a) && is_nan(b)));
            assert_eq!(wrong, None, "{setup}: {case:?}");
        }
    });
}

#[test]
fn rows_around_every_vector_block_and_word_boundary_agree_in_every_dtype() {
    let (mut rng, mut cases) = (Rng::with_seed(1), Vec::new());
    for &dtype in DType::ALL {
        let bits = if dtype == DType::Bool { 1 } else { 8 * dtype.size() };
        for boundary in (6..=13).map(|power| (1 << power) / bits) {
            for width in [boundary - 1, boundary, boundary + 1].into_iter().filter(|&width| width > 0) {
                let size = [1, rng.usize(1..4), rng.usize(1..5)];
                let cells = cells(size, |_| rng.u8(..4) > 0);
                cases.push(Case::random(&mut rng, dtype, [1, 1, 3, width, 1], size, &cells));
            }
        }
    }
    assert_all_agree(&cases);
}

#[test]
fn any_element_agrees_on_batches_of_volumes_with_channels() {
    let mut rng = Rng::with_seed(2);
    let case = |index: usize| {
        let dtype = [DType::Bool, DType::U8, DType::F32][index % 3];
        let shape = [rng.usize(1..3), rng.usize(1..4), rng.usize(1..7), rng.usize(1..12), rng.usize(1..4)];
        let (size, density) = ([rng.usize(1..4), rng.usize(1..7), rng.usize(1..9)], rng.f32());
        let cells = cells(size, |_| rng.f32() < density);
        Case::random(&mut rng, dtype, shape, size, &cells)
    };
    assert_all_agree(&(0..120).map(case).collect::<Vec<_>>());
}

#[test]
fn elements_that_use_tables_or_many_widths_agree_on_images_that_go_round_the_rings() {
    type Pattern = fn([usize; 3]) -> bool;
    let elements: [([usize; 5], [usize; 3], Pattern); 8] = [
        ([1, 1, 150, 9, 1], [1, 53, 2], |_| true),
        ([1, 1, 3, 200, 1], [1, 1, 131], |_| true),
        ([1, 14, 13, 5, 1], [11, 11, 2], |_| true),
        ([2, 1, 40, 24, 1], [1, 23, 23], |[_, y, x]| x + y == 22),
        ([1, 1, 45, 24, 2], [1, 36, 24], |[_, y, x]| x == y * 2 / 3),
        ([1, 1, 40, 20, 1], [1, 17, 17], |[_, y, x]| x == 8 || y == 8),
        ([1, 1, 20, 20, 1], [1, 13, 13], |[_, y, x]| x.abs_diff(6).pow(2) + y.abs_diff(6).pow(2) <= 40),
        ([1, 1, 14, 300, 1], [1, 5, 9], |[_, y, x]| (x + y) % 2 == 0),
    ];
    let (mut rng, mut cases) = (Rng::with_seed(3), Vec::new());
    for (shape, size, pattern) in elements {
        for dtype in [DType::Bool, DType::U16, DType::I64] {
            cases.push(Case::random(&mut rng, dtype, shape, size, &cells(size, pattern)));
        }
    }
    assert_all_agree(&cases);
}

#[test]
fn the_centred_square_agrees_from_the_least_width_that_takes_its_own_way_to_aligned_rows() {
    let mut rng = Rng::with_seed(5);
    let case = |index: usize| {
        let (dtype, channels) = (DType::ALL[1 + index % 12], rng.usize(1..5));
        let width = ((16 << rng.u8(..7)) / dtype.size()).div_ceil(channels) + rng.usize(1..5);
        let shape = [rng.usize(1..3), 1, rng.usize(3..10), width, channels];
        let case = Case::random(&mut rng, dtype, shape, [1, 3, 3], &[true; 9]);
        Case { options: case.options.anchor([0, 1, 1]), ..case }
    };
    assert_all_agree(&(0..120).map(case).collect::<Vec<_>>());
}

#[test]
fn small_squares_agree_on_floats_that_are_positive_but_for_one() {
    let mut rng = Rng::with_seed(13);
    let case = |index: usize| {
        let (dtype, shape) = ([DType::F16, DType::F32, DType::F64][index % 3], [2, 1, rng.usize(4..14), 35, 1]);
        let side = [3, 3, 5, 7, 9][index % 5];
        let mut values: Vec<f64> = (0..shape.iter().product()).map(|_| rng.f64()).collect();
        let [odd, outside] = [(); 2].map(|()| [f64::NAN, -f64::NAN, f64::INFINITY, -0.5, 0.5][rng.usize(..5)]);
        let at = rng.usize(1..values.len());
        (values[at - 1], values[at]) = (odd / 2.0, odd);
        let image = match_dtype!(dtype, T in floats => {
            Vec::<T>::from_iter(values.iter().map(|&value| Scalar::from(value).cast())).into()
        }, _ => panic!());
        let options = MorphOptions::default();
        let options = if rng.bool() { options.border_value(outside) } else { options };
        Case { image, options, ..Case::random(&mut rng, dtype, shape, [1, side, side], &vec![true; side * side]) }
    };
    assert_all_agree(&(0..150).map(case).collect::<Vec<_>>());
}

#[test]
fn small_squares_crosses_and_ellipses_agree_on_narrow_numbers() {
    let mut rng = Rng::with_seed(12);
    let case = |index: usize| {
        let (dtype, channels) = (
            [DType::U8, DType::I8, DType::U16, DType::F16, DType::I32, DType::F32][index % 6],
            [1, 1, 3, 4][rng.usize(..4)],
        );
        let (radius, bar) = [(1, 0), (2, 0), (2, 1), (2, 2), (3, 3), (4, 4)][index / 6 % 6];
        let width = ([32, 64, 64, 96, 384][rng.usize(..5)] / dtype.size()).div_ceil(channels) + rng.usize(..7) - 1;
        let (shape, size) = ([1, 1, rng.usize(4..11), width, channels], [1, 2 * radius + 1, 2 * radius + 1]);
        let cells = cells(size, |[_, y, x]| y.abs_diff(radius) <= bar || x == radius);
        let case = Case::random(&mut rng, dtype, shape, size, &cells);
        Case { options: case.options.anchor([0, radius, radius]), ..case }
    };
    assert_all_agree(&(0..216).map(case).collect::<Vec<_>>());
}

#[test]
fn lines_agree_at_every_distance_that_a_link_slides() {
    let mut rng = Rng::with_seed(14);
    let lines = [DType::U8, DType::I16, DType::F32, DType::I64].into_iter().flat_map(|dtype| {
        let most = 16 / dtype.size();
        (1..=most).map(move |distance| (dtype, most + distance))
    });
    let case = |(dtype, len): (DType, usize)| {
        let shape = [1, 1, 1, rng.usize(128..800) / dtype.size() + 1, 1];
        Case::random(&mut rng, dtype, shape, [1, 1, len], &vec![true; len])
    };
    assert_all_agree(&lines.map(case).collect::<Vec<_>>());
}

#[test]
fn rectangles_agree_around_the_heights_and_the_width_that_read_the_image_directly() {
    let mut rng = Rng::with_seed(6);
    let case = |height: usize| {
        let (dtype, size) = (DType::ALL[rng.usize(1..DType::ALL.len())], [1, height, rng.usize(1..3)]);
        let shape = [rng.usize(1..3), 1, rng.usize(1..height + 20), 128 / dtype.size() + rng.usize(..3), 2];
        Case::random(&mut rng, dtype, shape, size, &cells(size, |_| true))
    };
    assert_all_agree(&[2, 3, 3, 4, 5, 6, 7, 7, 8, 9, 15, 16, 64, 65].map(case));
}

#[test]
fn elements_agree_around_the_widths_and_row_lengths_of_every_halo_and_block() {
    let mut rng = Rng::with_seed(7);
    let case = |index: usize| {
        let (dtype, channels) = ([DType::U8, DType::F16, DType::I32, DType::F64][index % 4], rng.usize(1..10));
        let pixel = channels * dtype.size();
        let width = (64 * [1, 1, 2, 3, 5][index % 5] / pixel + rng.usize(..3)).max(2);
        let size @ [_, height, _] = [1, rng.usize(1..4), width];
        let chords: Vec<_> =
            (0..height).map(|_| rng.usize(..width.div_ceil(2))..rng.usize(width / 2..width) + 1).collect();
        let cells = cells(size, |[_, y, x]| y == 0 || chords[y].contains(&x));
        let shape = [1, 1, 2, rng.usize(240..1400) / pixel + 1, channels];
        Case::random(&mut rng, dtype, shape, size, &cells)
    };
    assert_all_agree(&(0..40).map(case).collect::<Vec<_>>());
}

#[test]
fn iterations_are_that_many_passes_whether_or_not_they_merge_into_one_box() {
    let mut rng = Rng::with_seed(4);
    let case = |index: usize| {
        let (dtype, is_box) = ([DType::Bool, DType::I16][index % 2], index % 8 < 6);
        let (shape, size) =
            ([1, rng.usize(1..4), rng.usize(1..9), rng.usize(1..20), 1], [2, 3, 3].map(|most| rng.usize(1..=most)));
        let (cells, iterations) = (cells(size, |_| is_box || rng.bool()), rng.usize(2..5));
        let case = Case::random(&mut rng, dtype, shape, size, &cells);
        let image =
            image(&mut rng, dtype, case.image.len(), cells.len() * iterations.pow(2), case.operation.is_multiple_of(2));
        Case { image, options: case.options.iterations(iterations), ..case }
    };
    assert_all_agree(&(0..80).map(case).collect::<Vec<_>>());
}

#[test]
fn boxes_that_grow_past_the_image_agree_as_lines_under_every_border() {
    let mut rng = Rng::with_seed(8);
    let case = |index: usize| {
        let (dtype, border) = ([DType::Bool, DType::I16][index % 2], BORDERS[index % 5]);
        // Either way the box has more than 1,024 chords. Only the symmetric one merges under a mirroring border.
        let (size, anchor, iterations) =
            if index < 10 { ([5, 5, 1], [2, 2, 0], 9) } else { ([33, 32, 2], [9, 20, 1], 2) };
        let case = Case::random(&mut rng, dtype, [1, 17, 21, 2, 1], size, &cells(size, |_| true));
        // One winner in each image, as more would cover it all.
        let image = image(&mut rng, dtype, case.image.len(), case.image.len(), index % 4 < 2);
        let options = MorphOptions::default().border(border).anchor(anchor).iterations(iterations);
        Case { image, options, operation: index % 4 / 2, ..case }
    };
    assert_all_agree(&(0..20).map(case).collect::<Vec<_>>());
}

#[test]
fn elements_whose_window_outweighs_the_image_agree_in_pieces() {
    let mut rng = Rng::with_seed(9);
    let case = |(dtype, shape, size): (DType, [usize; 5], [usize; 3])| {
        let len: usize = size.iter().product();
        let cells = cells(size, |_| rng.usize(..len) < 20);
        let case = Case::random(&mut rng, dtype, shape, size, &cells);
        Case { options: case.options.anchor(size.map(|side| side / 2)), operation: case.operation % 2, ..case }
    };
    assert_all_agree(
        &[
            (DType::F64, [1, 10, 16, 30, 8], [21, 33, 61]),
            (DType::U64, [2, 1, 60, 50, 24], [1, 121, 101]),
            (DType::Bool, [1, 5, 8, 8, 1 << 12], [11, 17, 17]),
        ]
        .map(case),
    );
}

use fastrand::Rng;
use ocelli_core::backend::{View, match_dtype};
use ocelli_core::{DType, HostData, Layout, Scalar};

use super::{copy, for_each_block};
use crate::testing::on_every_cpu;

/// Sides around those of a vector and of a tile, and of a picture's channels.
const SHAPES: [&[usize]; 7] =
    [&[8, 33], &[131, 70], &[3, 9, 67], &[17, 2, 64], &[20, 9, 3], &[2, 9, 11, 3], &[2, 9, 5, 16]];

/// A dense array's layout with its axes in any order and direction, and one of them perhaps cropped or thinned.
fn scrambled(rng: &mut Rng, shape: &[usize]) -> Layout {
    let mut order: Vec<_> = (0..shape.len()).collect();
    rng.shuffle(&mut order);
    let (mut layout, axis) = (Layout::contiguous(shape).unwrap(), rng.usize(..shape.len()));
    layout = layout.slice(axis, rng.usize(..2)..shape[axis], [1, 1, 1, 2][rng.usize(..4)]).unwrap();
    for axis in (0..shape.len()).filter(|_| rng.u8(..4) == 0) {
        layout = layout.flip(axis).unwrap();
    }
    layout.permute(&order).unwrap()
}

#[test]
fn any_view_is_read_in_row_major_order() {
    let mut rng = Rng::with_seed(1);
    for (shape, dtype) in SHAPES
        .iter()
        .flat_map(|shape| [DType::Bool, DType::U8, DType::I16, DType::U32, DType::I64].map(|dtype| (shape, dtype)))
    {
        let numbers = (0..shape.iter().product()).map(|_: usize| Scalar::from(rng.i64(..) * i64::from(rng.bool())));
        let buffer: HostData =
            match_dtype!(dtype, T in all => numbers.map(Scalar::cast).collect::<Vec<T>>().into(), _ => unreachable!());
        let element = |offset: usize| &buffer.as_bytes()[offset * dtype.size()..][..dtype.size()];
        let cases = [(); 20].map(|()| scrambled(&mut rng, shape)).map(|layout| {
            let expected: Vec<u8> = layout.offsets().flat_map(element).copied().collect();
            (layout, expected)
        });
        on_every_cpu(|device, setup| {
            for (layout, expected) in &cases {
                let (cpu, view) = (device.backend(), View { buffer: &buffer, dtype, layout });
                assert!(copy(cpu, view).unwrap().as_bytes() == expected, "{setup}, {dtype}, {layout:?}");
                let (start, mut read) = (layout.len() / 7, Vec::<u8>::new());
                for_each_block(cpu, &[view], start..layout.len(), &mut |_, [bytes, ..]| read.extend(bytes));
                assert!(read == expected[start * dtype.size()..], "{setup}, {dtype}, {layout:?}");
            }
        });
    }
}

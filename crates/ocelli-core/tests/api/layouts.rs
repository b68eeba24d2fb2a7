//! Stride arithmetic, on random views.

use fastrand::Rng;
use ocelli_core::{AnyTensor, Layout, Reference};

fn random_layout(rng: &mut Rng) -> Layout {
    let shape: Vec<_> = (0..rng.usize(1..5)).map(|_| rng.usize(1..5)).collect();
    let mut layout = Layout::contiguous(&shape).unwrap();
    for _ in 0..rng.usize(..4) {
        let (axis, mut order) = (rng.usize(..shape.len()), Vec::from_iter(0..shape.len()));
        let size = layout.shape()[axis];
        rng.shuffle(&mut order);
        layout = match rng.u8(..4) {
            0 => layout.permute(&order),
            1 => layout.flip(axis),
            2 => layout.slice(axis, rng.usize(..size)..size, rng.usize(1..3)),
            _ => layout.slice(axis, 0..1, 1).and_then(|slice| slice.broadcast_to(layout.shape())),
        }
        .unwrap();
    }
    layout
}

fn for_random_layouts(mut check: impl FnMut(Layout, Vec<usize>, &mut Rng)) {
    let rng = &mut Rng::with_seed(0);
    for _ in 0..2000 {
        let layout = random_layout(rng);
        check(layout, layout.offsets().collect(), rng);
    }
}

#[test]
fn the_span_and_contiguity_describe_the_offsets() {
    for_random_layouts(|layout, offsets, _| {
        assert_eq!(layout.span(), *offsets.iter().min().unwrap()..offsets.iter().max().unwrap() + 1);
        assert_eq!(layout.is_contiguous(), offsets.iter().copied().eq(layout.span()), "{layout:?}");
    });
}

#[test]
fn coalescing_and_reshaping_keep_the_elements_and_their_order() {
    for_random_layouts(|layout, offsets, rng| {
        let [merged] = Layout::coalesce([layout]);
        assert!(merged.offsets().eq(offsets.iter().copied()), "{layout:?}");
        let mut shape = layout.shape().to_vec();
        assert!(merged.reshape(&shape).unwrap().is_some(), "{layout:?}");
        rng.shuffle(&mut shape);
        let reshaped = layout.reshape(&shape).unwrap();
        assert!(reshaped.is_none_or(|reshaped| reshaped.offsets().eq(offsets)), "{layout:?} as {shape:?}");
    });
}

#[test]
fn an_elementwise_result_has_the_view_s_order_whatever_its_own_layout() {
    for_random_layouts(|layout, offsets, _| {
        let stored = Vec::from_iter(0..layout.span().end as u64);
        let view = AnyTensor::from_strided(stored.into(), layout, &Reference::device()).unwrap();
        let restored = view.affine(3, &view).and_then(|fourfold| fourfold.div(4)).unwrap();
        assert_eq!(restored.to_vec::<usize>().unwrap(), offsets, "{layout:?}");
    });
}

#[test]
fn a_layout_cannot_leave_the_address_space() {
    assert!(Layout::new(&[3], &[-1], 1).is_err());
    assert!(Layout::new(&[3, 3], &[isize::MAX, 1], 0).is_err());
}

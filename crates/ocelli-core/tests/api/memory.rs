//! Memory that the caller owns: slices on loan, outputs in any layout, bytes as Bool, and crops.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::thread;

use fastrand::Rng;
use ocelli_core::backend::{View, read_in_place};
use ocelli_core::*;

const VALUES: [i32; 4] = [1, 2, 3, 4];

type Ints = Tensor<Reference, 1, Int>;

/// What `escape` makes of a tensor on loan, after the lender has overwritten and freed the memory.
fn after_a_loan<R>(escape: impl FnOnce(Ints) -> R) -> R {
    let mut memory = VALUES.to_vec();
    let escaped = Tensor::with_slice(&memory, [4], &Reference::device(), |tensor| Ok(escape(tensor))).unwrap();
    std::hint::black_box(&mut memory).fill(-1);
    escaped
}

fn address(data: &HostData) -> *const u8 {
    data.with_bytes(<[u8]>::as_ptr).unwrap()
}

#[test]
fn a_loan_is_read_where_it_lies() {
    let memory = VALUES.to_vec();
    HostData::lend(&memory, |data| assert_eq!(address(&data.slice(1..3).unwrap()), memory[1..].as_ptr().cast()));
    HostData::lend::<f64, _>(&[], |data| assert!(data.as_slice::<f64>().unwrap().is_empty()));
    HostData::lend(&memory, |data| assert_eq!(data.as_slice::<u32>().unwrap_err().kind(), ErrorKind::DType));
}

#[test]
fn a_tensor_that_outlives_its_loan_keeps_its_values() -> Result<()> {
    assert_eq!(after_a_loan(|tensor| tensor.clone()).add(1)?.to_vec::<i32>()?, [2, 3, 4, 5]);
    assert_eq!(after_a_loan(|tensor| tensor.flip(0)?.slice(0, 1..))?.to_vec::<i32>()?, [3, 2, 1]);
    assert_eq!(after_a_loan(|tensor| tensor.to_data())?.into_vec::<i32>()?, VALUES);
    Ok(())
}

#[test]
fn a_slice_of_a_forgotten_tensor_keeps_its_values() -> Result<()> {
    // These are never dropped, and the sanitizer sees no leak in them.
    static FORGOTTEN: [OnceLock<Tensor<Reference, 1, Int>>; 2] = [const { OnceLock::new() }; _];
    let slice: &'static [i32] = after_a_loan(|tensor| FORGOTTEN[0].get_or_init(|| tensor).view().buffer.as_slice())?;
    assert_eq!(slice, VALUES);
    let bytes: &'static [u8] = after_a_loan(|tensor| FORGOTTEN[1].get_or_init(|| tensor).view().buffer.as_bytes());
    assert_eq!(bytes[..4], 1i32.to_ne_bytes());
    Ok(())
}

#[test]
fn a_tensor_that_a_panic_leaves_behind_keeps_its_values() -> Result<()> {
    let (mut memory, mut left) = (VALUES.to_vec(), None);
    let borrower = |data| {
        left = Some(data);
        panic!("the borrower fails");
    };
    assert!(catch_unwind(AssertUnwindSafe(|| HostData::lend(&memory, borrower))).is_err());
    memory.fill(-1);
    assert_eq!(left.unwrap().as_slice::<i32>()?, VALUES);
    Ok(())
}

#[test]
fn a_thread_may_go_on_computing_while_the_loan_ends() {
    for _ in 0..if cfg!(miri) { 2 } else { 50 } {
        let sums = |tensor: Ints| (0..10).map(|_| tensor.sum()?.item::<i32>()).collect::<Result<Vec<_>>>();
        let thread = after_a_loan(|tensor| thread::spawn(move || sums(tensor)));
        assert_eq!(thread.join().unwrap().unwrap(), [10; 10]);
    }
}

#[test]
fn a_loan_ends_only_after_a_read_that_another_thread_has_begun() {
    let (memory, is_done) = (VALUES.to_vec(), Arc::new(AtomicBool::new(false)));
    let reader = HostData::lend(&memory, |data| {
        let ((begun, has_begun), is_done) = (mpsc::channel(), is_done.clone());
        let reader = thread::spawn(move || {
            data.with_bytes(|lent| {
                begun.send(()).unwrap();
                // A new read gets the copy from the moment that the lender begins to wait.
                while address(&data) == lent.as_ptr() {
                    thread::yield_now();
                }
                is_done.store(true, SeqCst);
            })
        });
        has_begun.recv().unwrap();
        reader
    });
    assert!(is_done.load(SeqCst));
    reader.join().unwrap().unwrap();
}

#[test]
#[expect(unsafe_code, reason = "it tests what a backend does")]
fn a_buffer_that_a_kernel_returns_no_longer_reaches_the_loan() -> Result<()> {
    let (memory, layout) = (VALUES.to_vec(), Layout::contiguous(&[4])?);
    HostData::lend(&memory, |data| {
        let kernel = |inputs: &[View<'_, HostData>]| (inputs[1].buffer.as_bytes().as_ptr(), inputs[0].buffer.clone());
        // SAFETY: The kernel keeps no slice.
        let (seen, output) =
            unsafe { read_in_place(&[View { buffer: &data, dtype: DType::I32, layout: &layout }; 2], kernel) };
        assert_eq!(seen, memory.as_ptr().cast());
        assert_ne!(output.as_bytes().as_ptr(), seen);
        assert_eq!(output.as_slice::<i32>()?, VALUES);
        Ok(())
    })
}

#[test]
fn any_bytes_are_seen_as_bool_and_those_of_zero_and_one_where_they_lie() -> Result<()> {
    let check = |bytes: HostData| -> Result<HostData> {
        assert_eq!(bytes.as_bool()?.slice(0..3)?.into_vec::<bool>()?, [true, false, true]);
        assert_eq!(bytes.as_bool()?.as_bytes(), [1, 0, 1, 0]);
        let mask = bytes.slice(1..4)?.as_bool()?;
        assert_eq!(address(&mask), address(&bytes).wrapping_add(1));
        assert!(mask.as_slice::<u8>().is_err());
        mask.slice(1..3)
    };
    let bytes = [2u8, 0, 1, 0];
    for mask in [check(bytes.to_vec().into())?, check(HostData::from_slice(&bytes)?)?, HostData::lend(&bytes, check)?] {
        assert_eq!(mask.into_vec::<bool>()?, [true, false]);
    }
    assert_eq!(HostData::from(vec![0u8, 1, 2, 3]).slice(1..4)?.as_bool()?.slice(1..3)?.as_flags(), [2, 3]);
    assert_eq!(HostData::from(vec![1u16]).as_bool().unwrap_err().kind(), ErrorKind::DType);
    Ok(())
}

/// A part of a dense buffer of `LEN` elements, with steps, reversed axes and any order of axes.
fn random_part(rng: &mut Rng) -> Result<Layout> {
    let mut layout = Layout::contiguous(&[3, 4, 6])?;
    for axis in 0..3 {
        let size = layout.shape()[axis];
        layout = layout.slice(axis, rng.usize(..=size / 2)..rng.usize(size / 2..=size), rng.usize(1..3))?;
        layout = if rng.bool() { layout.flip(axis)? } else { layout };
    }
    let mut order = [0, 1, 2];
    rng.shuffle(&mut order);
    layout.permute(&order)
}

const LEN: usize = 3 * 4 * 6;
const ROUNDS: u64 = if cfg!(miri) { 5 } else { 300 };

#[test]
fn writing_changes_exactly_the_elements_of_the_layout() -> Result<()> {
    for seed in 0..ROUNDS {
        let layout = random_part(&mut Rng::with_seed(seed))?;
        let tensor =
            Tensor::arange(0, layout.len() as i32, 1, &Reference::device())?.reshape(layout.shape())?.flip(1)?;
        let (mut output, mut expected) = ([-1; LEN], [-1; LEN]);
        layout.offsets().zip(tensor.to_vec()?).for_each(|(at, value)| expected[at] = value);
        tensor.write_to::<i32>(&mut output, &layout)?;
        assert_eq!(output, expected, "{layout:?}");
    }
    Ok(())
}

#[test]
fn an_output_that_does_not_fit_is_refused_and_left_alone() -> Result<()> {
    let (tensor, mut output) = (Tensor::from_slice(&VALUES, [2, 2], &Reference::device())?, [0; 4]);
    for (shape, strides, kind) in [
        ([2, 2], [0, 1], ErrorKind::InvalidArgument),
        ([2, 2], [1, 1], ErrorKind::InvalidArgument),
        ([2, 2], [3, 1], ErrorKind::Shape),
        ([1, 4], [4, 1], ErrorKind::Shape),
    ] {
        assert_eq!(tensor.write_to::<i32>(&mut output, &Layout::new(&shape, &strides, 0)?).unwrap_err().kind(), kind);
    }
    assert_eq!(output, [0; 4]);
    assert_eq!(tensor.write_to(&mut [0u32; 4], &Layout::contiguous(&[2, 2])?).unwrap_err().kind(), ErrorKind::DType);
    Ok(())
}

/// A backend with buffers of its own type, as a GPU's has.
struct Remote;

impl Backend for Remote {
    type Buffer = [HostData; 1];

    fn info(&self) -> DeviceInfo {
        DeviceInfo::new("remote", "test")
    }

    fn upload(&self, data: HostData) -> Result<[HostData; 1]> {
        Ok([data])
    }

    fn download(&self, [data]: &[HostData; 1], range: Range<usize>) -> Result<HostData> {
        data.slice(range)
    }
}

impl VisionBackend for Remote {}

#[test]
fn a_crop_is_uploaded_without_its_gaps_and_stays_in_place_on_the_host() -> Result<()> {
    let (remote, data) = (Device::new(Remote).erase(), HostData::from((0..LEN as u8).collect::<Vec<_>>()));
    for seed in 0..ROUNDS {
        let part = random_part(&mut Rng::with_seed(seed))?;
        let (layout, before) = (part.broadcast_to(&[&[5], part.shape()].concat())?, remote.counters());
        let crop = AnyTensor::from_strided(data.clone(), layout, &remote)?;
        assert!(remote.counters().since(before).uploaded_bytes as usize <= part.len() * 4 / 3, "{layout:?}");
        assert_eq!(crop.to_vec::<usize>()?, layout.offsets().collect::<Vec<_>>(), "{layout:?}");
        let on_host = AnyTensor::from_strided(data.clone(), layout, &Reference::device())?;
        assert_eq!(address(on_host.view().buffer), address(&data).wrapping_add(layout.span().start));
    }
    Ok(())
}

/// Keeps the `Vec` that it is given, as a framework's CPU device does.
struct Keeper;

impl Backend for Keeper {
    type Buffer = Vec<i32>;

    fn info(&self) -> DeviceInfo {
        DeviceInfo::new("keeper", "test")
    }

    fn upload(&self, data: HostData) -> Result<Vec<i32>> {
        data.into_vec()
    }

    fn download(&self, buffer: &Vec<i32>, range: Range<usize>) -> Result<HostData> {
        HostData::from_slice(&buffer[range])
    }
}

impl VisionBackend for Keeper {}

#[test]
fn a_backend_can_keep_the_vec_that_it_is_given() -> Result<()> {
    let values = VALUES.to_vec();
    let address = values.as_ptr();
    assert_eq!(Tensor::from_vec(values, [4], &Device::new(Keeper))?.view().buffer.as_ptr(), address);
    Ok(())
}

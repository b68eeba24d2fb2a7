//! How tensors print.

use ocelli_core::*;

#[test]
fn a_small_tensor_is_shown_whole_in_aligned_rows() -> Result<()> {
    let x = Tensor::from_vec(vec![1.0f32, -2.25, 30.0, 4.0], [2, 2], &Reference::device())?;
    assert_eq!(format!("{x:.1}"), "[[ 1.0, -2.2],\n [30.0,  4.0]] f32[2, 2]");
    assert_eq!(x.max()?.to_string(), "30.0 f32[]");
    assert_eq!(x.slice(1, ..0)?.to_string(), "[] f32[2, 0]");
    Ok(())
}

#[test]
fn a_large_tensor_is_elided_and_not_read_whole() -> Result<()> {
    let device = Device::new(Reference);
    let text = Tensor::arange(0u16, 10_000, 1, &device)?.reshape([100, 100])?.to_string();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[..4], ["[[   0,    1,    2, ...,   97,   98,   99],", lines[1], lines[2], " ...,"]);
    assert_eq!(lines[6..], [" [9900, 9901, 9902, ..., 9997, 9998, 9999]] u16[100, 100]"]);
    assert_eq!(device.counters().downloaded_bytes, 6 * 6 * 2);
    Ok(())
}

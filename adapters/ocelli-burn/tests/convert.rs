//! What the conversions share, what they copy and what they refuse.

use anyhow::Result;
use burn_tensor::{self as burn, TensorData};
use ocelli::prelude::*;
use ocelli::{ANY_RANK, ErrorKind};
use ocelli_burn::{from_burn, into_burn};

/// The numbers 0 to 11 in three rows, and where they lie.
fn grid() -> (burn::Tensor<2>, *const u8) {
    let values: Vec<f32> = (0..12u8).map(f32::from).collect();
    let at = values.as_ptr().cast();
    (burn::Tensor::from_data(TensorData::new(values, [3, 4]), &burn::Device::flex()), at)
}

#[test]
fn a_dense_tensor_gives_its_memory_to_ocelli() -> Result<()> {
    let (grid, at) = grid();
    assert_eq!(from_burn(grid, &ocelli::cpu()?)?.view().buffer.as_bytes().as_ptr(), at);
    Ok(())
}

#[test]
#[cfg(feature = "flex")]
fn a_flex_tensor_is_shared_in_any_layout_and_burn_does_not_change_it() -> Result<()> {
    let (grid, at) = grid();
    for view in [grid.clone(), grid.clone().transpose(), grid.clone().flip([1]), grid.narrow(1, 0, 2)] {
        let (shared, expected) = (from_burn(view.clone(), &ocelli::cpu()?)?, view.to_data());
        assert_eq!(shared.view().buffer.as_bytes().as_ptr(), at);
        drop(view.add_scalar(1.0));
        assert_eq!(shared.to_vec::<f32>()?, expected.as_slice::<f32>()?);
    }
    Ok(())
}

#[test]
fn a_result_gives_its_memory_to_burn_and_comes_back() -> Result<()> {
    let (cpu, flex) = (ocelli::cpu()?, burn::Device::flex());
    let mask = Tensor::arange(0, 100, 1, &cpu)?.greater(97)?;
    let at = mask.view().buffer.as_bytes().as_ptr();
    assert_ne!(into_burn(mask.clone(), &flex)?.into_data().as_bytes().as_ptr(), at);
    let back = from_burn(into_burn(mask, &flex)?, &cpu)?;
    assert_eq!((back.view().buffer.as_bytes().as_ptr(), &back.to_vec::<bool>()?[97..]), (at, &[false, true, true][..]));
    Ok(())
}

#[test]
fn every_dtype_comes_back() -> Result<()> {
    let (cpu, flex) = (ocelli::cpu()?, burn::Device::flex());
    let grid = from_burn(grid().0, &cpu)?;
    for original in [grid.permute([1, 0])?, grid.slice(0, 0..0)?] {
        for &dtype in DType::ALL {
            let back = match dtype {
                DType::Bool => from_burn(into_burn(original.cast::<bool>()?, &flex)?, &cpu)?.into_any(),
                _ if dtype.is_int() => from_burn(into_burn(original.cast_to::<Int>(dtype)?, &flex)?, &cpu)?.into_any(),
                _ => from_burn(into_burn(original.cast_to::<Float>(dtype)?, &flex)?, &cpu)?.into_any(),
            };
            let expected = original.cast_to::<ocelli::AnyKind>(dtype)?.to_data()?;
            assert_eq!((back.dtype(), back.shape()), (dtype, original.shape()));
            assert_eq!(back.to_data()?.as_bytes(), expected.as_bytes());
        }
    }
    Ok(())
}

#[test]
fn a_rank_that_burn_lacks_is_refused() -> Result<()> {
    let (numbers, flex) = (Tensor::arange(0, 3, 1, &ocelli::cpu()?)?, burn::Device::flex());
    assert_eq!(into_burn(numbers.max()?, &flex).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(into_burn(numbers.typed::<ANY_RANK, Int>()?, &flex).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

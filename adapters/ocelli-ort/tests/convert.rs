//! What the conversions share, what they copy and what they refuse. `ORT_DYLIB_PATH` names ONNX Runtime's library.

#[path = "../examples/ort_objects/model.rs"]
mod model;

use anyhow::Result;
use ocelli::prelude::*;
use ocelli::{AnyKind, AnyTensor, ErrorKind};
use ocelli_ort::{from_ort, into_ort, with_tensor};

#[test]
fn an_output_is_read_where_it_lies_and_outlives_its_session() -> Result<()> {
    let (cpu, mut session) = (ocelli::cpu()?, model::session()?);
    let mut run = |logit: f32| -> Result<_> {
        let logits = into_ort(Tensor::<_, 2>::full([2, 3], logit, DType::F32, &cpu)?)?;
        Ok(session.run(ort::inputs![logits])?.remove("probabilities").unwrap())
    };
    let output = run(0.0)?;
    let at = output.try_extract_tensor::<f32>()?.1.as_ptr().cast();
    assert_eq!(with_tensor(&output, &cpu, |lent: Tensor<_, 2>| lent.view().buffer.with_bytes(<[u8]>::as_ptr))?, at);
    let kept: Tensor<_, 2> = from_ort(output, &cpu)?;
    assert_eq!(kept.view().buffer.as_bytes().as_ptr(), at);

    run(9.0)?;
    drop(session);
    assert_eq!((kept.dims(), kept.to_vec::<f32>()?), ([2, 3], vec![0.5; 6]));
    Ok(())
}

#[test]
fn a_result_gives_its_memory_to_ort_unless_it_is_shared() -> Result<()> {
    let mask = Tensor::arange(0, 100, 1, &ocelli::cpu()?)?.greater(97)?;
    let at = mask.view().buffer.as_bytes().as_ptr().cast();
    assert_ne!(into_ort(mask.clone())?.data_ptr(), at);
    let moved = into_ort(mask)?;
    assert_eq!((moved.data_ptr(), &moved.try_extract_tensor::<bool>()?.1[97..]), (at, &[false, true, true][..]));
    Ok(())
}

#[test]
fn every_dtype_comes_back() -> Result<()> {
    let cpu = ocelli::cpu()?;
    let grid = Tensor::arange(0, 12, 1, &cpu)?.reshape([3, 4])?;
    for original in [grid.permute([1, 0])?.into_any(), grid.slice(0, 0..0)?.into_any(), grid.max()?.into_any()] {
        for &dtype in DType::ALL {
            let original = original.cast_to::<AnyKind>(dtype)?;
            let back: AnyTensor<_> = from_ort(into_ort(original.clone())?, &cpu)?;
            assert_eq!((back.dtype(), back.shape()), (dtype, original.shape()));
            assert_eq!(back.to_data()?.as_bytes(), original.to_data()?.as_bytes());
        }
    }
    Ok(())
}

#[test]
fn a_wrong_rank_kind_or_dtype_is_refused() -> Result<()> {
    let cpu = ocelli::cpu()?;
    let refusal = |value: ort::value::DynValue| from_ort::<_, 1, Float>(value, &cpu).unwrap_err().kind();
    assert_eq!(refusal(ort::value::Tensor::from_array(([1usize, 1], vec![1f32]))?.into()), ErrorKind::Shape);
    assert_eq!(refusal(ort::value::Tensor::from_array(([1usize], vec![1u8]))?.into()), ErrorKind::DType);
    assert_eq!(refusal(ort::value::Tensor::from_string_array(([1usize], &["cell"][..]))?.into()), ErrorKind::DType);
    Ok(())
}

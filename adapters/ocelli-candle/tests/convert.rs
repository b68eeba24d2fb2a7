//! What the conversions share, what they copy and what they refuse.

use anyhow::Result;
use candle_core::Device::Cpu as HOST;
use candle_core::{self as candle, Storage, WithDType};
use ocelli::prelude::*;
use ocelli::{AnyTensor, ErrorKind};
use ocelli_candle::{Candle, from_candle, into_candle, with_tensor};

/// Where the first element of candle's tensor lies.
fn address<T: WithDType>(tensor: &candle::Tensor) -> *const u8 {
    let (storage, layout) = tensor.storage_and_layout();
    let Storage::Cpu(storage) = &*storage else { panic!("it is not on the CPU") };
    storage.as_slice::<T>().unwrap()[layout.start_offset()..].as_ptr().cast()
}

fn grid() -> Result<candle::Tensor> {
    Ok(candle::Tensor::arange(0f32, 12.0, &HOST)?.reshape((3, 4))?)
}

#[test]
fn a_lent_tensor_is_read_where_it_lies_in_any_layout() -> Result<()> {
    for view in [grid()?, grid()?.t()?, grid()?.narrow(1, 1, 2)?, grid()?.narrow(0, 2, 1)?.expand((5, 4))?] {
        let (at, doubled) = with_tensor(&view, &ocelli::cpu()?, |x: Tensor<_, 2>| {
            Ok((x.view().buffer.with_bytes(<[u8]>::as_ptr)?, x.mul(2)?))
        })?;
        assert_eq!(at, address::<f32>(&view));
        assert_eq!(into_candle(doubled, &HOST)?.to_vec2::<f32>()?, (view * 2.0)?.to_vec2::<f32>()?);
    }
    Ok(())
}

#[test]
fn a_result_gives_its_memory_to_candle_unless_it_is_shared() -> Result<()> {
    let mask = Tensor::arange(0, 100, 1, &ocelli::cpu()?)?.greater(97)?;
    let at = mask.view().buffer.as_bytes().as_ptr();
    assert_ne!(address::<u8>(&into_candle(mask.clone(), &HOST)?), at);
    let moved = into_candle(mask, &HOST)?;
    assert_eq!((address::<u8>(&moved), &moved.to_vec1::<u8>()?[97..]), (at, &[0, 1, 1][..]));
    Ok(())
}

#[test]
fn the_backend_shares_dense_tensors_both_ways_and_transfers_nothing() -> Result<()> {
    let (rows, device) = (grid()?.narrow(0, 1, 2)?, Device::new(Candle::new(&HOST)).erase());
    let shared: Tensor<_, 2> = with_tensor(&rows, &device, Ok)?;
    assert_eq!(address::<f32>(&into_candle(shared.clone(), &HOST)?), address::<f32>(&rows));
    assert_eq!(into_candle(shared.flip(1)?, &HOST)?.to_vec2::<f32>()?, [[7.0, 6.0, 5.0, 4.0], [11.0, 10.0, 9.0, 8.0]]);
    assert_eq!((device.counters().uploads, device.counters().downloads), (0, 0));

    let values = vec![0f32; 100];
    let at = values.as_ptr().cast();
    assert_eq!(address::<f32>(&into_candle(Tensor::from_vec(values, [100], &device)?, &HOST)?), at);
    Ok(())
}

#[test]
fn every_shared_dtype_comes_back_on_every_device() -> Result<()> {
    use candle::DType::*;
    let values = |x: &candle::Tensor| x.to_dtype(F64)?.flatten_all()?.to_vec1::<f64>();
    for device in [ocelli::cpu()?.erase(), Device::new(Candle::new(&HOST)).erase()] {
        for dtype in [U8, U32, I16, I32, I64, F16, BF16, F32, F64] {
            let grid = grid()?.to_dtype(dtype)?;
            for original in [grid.t()?, grid.get(1)?.get(2)?, grid.narrow(1, 0, 0)?] {
                let lent: AnyTensor<_> = with_tensor(&original, &device, Ok)?;
                for tensor in [lent, from_candle(&original, &device)?] {
                    let back = into_candle(tensor, &HOST)?;
                    assert_eq!(
                        (back.dtype(), back.dims(), values(&back)?),
                        (dtype, original.dims(), values(&original)?)
                    );
                }
            }
        }
    }
    Ok(())
}

#[test]
fn a_wrong_rank_kind_or_dtype_is_refused() -> Result<()> {
    for device in [ocelli::cpu()?.erase(), Device::new(Candle::new(&HOST)).erase()] {
        let refusal = |x| from_candle::<_, 2, Float>(&x, &device).unwrap_err().kind();
        assert_eq!(refusal(grid()?.get(0)?), ErrorKind::Shape);
        assert_eq!(refusal(grid()?.to_dtype(candle::DType::U8)?), ErrorKind::DType);
        assert_eq!(refusal(grid()?.to_dtype(candle::DType::F8E4M3)?), ErrorKind::DType);
        let error = into_candle(Tensor::from_vec(vec![1u16], [1], &device)?, &HOST).unwrap_err();
        assert_eq!(error.to_string(), "into_candle: candle has no u16 tensors; cast it first");
    }
    Ok(())
}

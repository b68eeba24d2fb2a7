//! The primitives that work along an axis: folds, sorting, gathering, scattering and the matrix product.

use candle_core::DType::F32;
use candle_core::{D, Result, Tensor};
use ocelli_core::DType;
use ocelli_core::backend::ReduceOp;

use super::cast::{widen, widen_to_sum};
use super::elementwise::ordered;
use super::{constant, integers};

pub(super) fn reduce(op: ReduceOp, x: &Tensor, axes: usize, dtype: DType) -> Result<Option<Tensor>> {
    let len: usize = x.dims().iter().rev().take(axes).product();
    let rows = x.reshape(((), len))?;
    let extreme = |fold: fn(&Tensor, usize) -> Result<Tensor>| {
        let best = ordered(&fold(&ordered(&rows, dtype)?, 1)?, dtype)?;
        if !dtype.is_float() {
            return Ok(best);
        }
        rows.ne(&rows)?.max_keepdim(1)?.where_cond(&constant(&best, f32::NAN)?, &best)
    };
    // candle's own positions pass over NaN, and on a GPU need not be the first.
    let locate = |best: Tensor| {
        let places = Tensor::arange(0, len as i64, x.device())?.broadcast_as(rows.shape())?;
        let is_best = rows.broadcast_eq(&best)?.maximum(&rows.ne(&rows)?)?;
        is_best.where_cond(&places, &constant(&places, i64::MAX)?)?.min(1)
    };
    Ok(Some(match op {
        ReduceOp::Sum if dtype.is_float() => widen_to_sum(&rows)?.sum(1)?,
        ReduceOp::Sum => integers::linear(&[&rows], dtype, |x| x[0].sum(1))?,
        ReduceOp::Mean if dtype == DType::U64 => mean(&integers::unsigned_to_float(&rows, F32)?)?,
        ReduceOp::Mean => mean(&rows)?,
        ReduceOp::Min => extreme(Tensor::min_keepdim)?,
        ReduceOp::Max => extreme(Tensor::max_keepdim)?,
        ReduceOp::ArgMin => locate(extreme(Tensor::min_keepdim)?)?,
        ReduceOp::ArgMax => locate(extreme(Tensor::max_keepdim)?)?,
        _ => return Ok(None),
    }))
}

/// Where the sum of a row overflows, it is taken of scaled elements.
fn mean(rows: &Tensor) -> Result<Tensor> {
    let (rows, len) = (widen_to_sum(rows)?, rows.dim(1)?);
    let average = |rows: &Tensor| rows.sum(1).and_then(|sums| sums.div(&constant(&sums, len as f64)?));
    let (plain, headroom) = (average(&rows)?, 2.0 * len.next_power_of_two() as f64);
    plain.abs()?.lt(f32::INFINITY)?.where_cond(&plain, &(average(&(rows / headroom)?)? * headroom)?)
}

/// On the CPU candle's sort is stable, but cannot order NaN. So a second sort moves those to their end.
pub(super) fn arg_sort(x: &Tensor, descending: bool, dtype: DType) -> Result<Tensor> {
    let sort = |keys: Tensor| keys.contiguous()?.arg_sort_last_dim(!descending);
    if !dtype.is_float() {
        return sort(ordered(x, dtype)?);
    }
    let is_nan = x.ne(x)?;
    let order = sort(is_nan.where_cond(&constant(x, 0u8)?, x)?)?;
    order.gather(&sort(is_nan.gather(&order, D::Minus1)?)?, D::Minus1)
}

/// candle refuses an index outside the axis, except for the greatest integer: that gathers zero, and is not scattered.
fn padded(indices: &Tensor, size: usize) -> Result<Tensor> {
    indices.ge(0i64)?.minimum(&indices.lt(size as i64)?)?.where_cond(indices, &constant(indices, i64::MAX)?)
}

pub(super) fn gather(source: &Tensor, indices: &Tensor, axis: usize) -> Result<Tensor> {
    let indices = padded(indices, source.dim(axis)?)?;
    let mut others = (0..source.rank()).filter(|&other| other != axis);
    if others.clone().any(|other| source.dims()[other] > 1 && source.stride()[other] != 0) {
        return source.contiguous()?.gather(&indices, axis);
    }
    // One table serves every lane, and is not written out for each.
    let table = others.try_fold(source.clone(), |table, other| table.narrow(other, 0, 1))?;
    table.contiguous()?.flatten_all()?.gather(&indices.flatten_all()?, 0)
}

pub(super) fn scatter(target: &Tensor, indices: &Tensor, values: &Tensor, axis: usize) -> Result<Tensor> {
    target.scatter(&padded(indices, target.dim(axis)?)?, &values.contiguous()?, axis)
}

pub(super) fn scatter_add(
    target: &Tensor,
    indices: &Tensor,
    values: &Tensor,
    axis: usize,
    dtype: DType,
) -> Result<Tensor> {
    let indices = padded(indices, target.dim(axis)?)?;
    let add = |x: &[Tensor]| x[0].scatter_add(&indices, &x[1].contiguous()?, axis);
    if dtype.is_float() {
        return add(&[widen_to_sum(target)?, widen_to_sum(values)?]);
    }
    integers::wrap(&integers::linear(&[target, values], dtype, add)?, dtype)
}

/// candle multiplies only matrices of floats, so integers add up the product of one column and one row at a time.
pub(super) fn matmul(a: &Tensor, b: &Tensor, dtype: DType) -> Result<Tensor> {
    let (rows, inner, columns) = (a.dim(D::Minus2)?, a.dim(D::Minus1)?, b.dim(D::Minus1)?);
    let (a, b) = (a.reshape(((), rows, inner))?, b.reshape(((), inner, columns))?);
    if dtype.is_float() {
        return widen(&a)?.matmul(&widen(&b)?);
    }
    let shape = (a.dim(0)?, rows, columns);
    let term = |k| integers::mul(&a.narrow(2, k, 1)?.expand(shape)?, &b.narrow(1, k, 1)?.expand(shape)?, dtype);
    (1..inner).try_fold(term(0)?, |sum, k| integers::add(&sum, &term(k)?, dtype))
}

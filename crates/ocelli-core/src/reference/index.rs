//! Operations that move elements, or say where they are.

use super::{Input, compare, dense, elements, filled, is_nan, scalars, sort};
use crate::host::try_collect;
use crate::{HostData, Result};

pub(super) fn argsort(input: Input<'_>, descending: bool) -> Result<HostData> {
    let (values, size) = (scalars(input)?, input.layout.shape()[input.layout.rank() - 1]);
    let mut order = try_collect((0..values.len()).map(|index| index % size))?;
    for (order, lane) in order.chunks_mut(size).zip(values.chunks(size)) {
        sort(order, &|first, second| {
            let (a, b) = (lane[first], lane[second]);
            let ascending = compare(a, b).unwrap_or(is_nan(a).cmp(&is_nan(b)));
            if descending { ascending.reverse() } else { ascending }
        });
    }
    Ok(try_collect(order.into_iter().map(|index| index as i32))?.into())
}

pub(super) fn nonzero(mask: Input<'_>, capacity: usize) -> Result<HostData> {
    let shape = mask.layout.shape();
    let mut rows = filled(-1i32, capacity * shape.len())?;
    let found = elements::<bool>(mask)?.into_iter().enumerate().filter(|&(_, is_set)| is_set);
    for (row, (mut index, _)) in rows.chunks_mut(shape.len()).zip(found) {
        for (coordinate, size) in row.iter_mut().zip(shape).rev() {
            *coordinate = (index % size) as i32;
            index /= size;
        }
    }
    Ok(rows.into())
}

pub(super) fn gather(source: Input<'_>, indices: Input<'_>, axis: usize) -> Result<HostData> {
    let (size, picks) = (source.layout.shape()[axis], indices.layout.shape()[axis]);
    let inner: usize = source.layout.shape()[axis + 1..].iter().product();
    let positions = elements::<i32>(indices)?.into_iter().enumerate().map(|(output, index)| {
        let index = usize::try_from(index).ok().filter(|&index| index < size)?;
        Some((output / (picks * inner) * size + index) * inner + output % inner)
    });
    dense(source)?.pick(&mut positions.map(|position| position.unwrap_or(usize::MAX)))
}

pub(super) fn concat(parts: &[Input<'_>], axis: usize) -> Result<HostData> {
    let outer: usize = parts[0].layout.shape()[..axis].iter().product();
    let parts = parts.iter().map(|&part| dense(part)).collect::<Result<Vec<_>>>()?;
    let bytes: Vec<_> = parts.iter().map(HostData::as_bytes).collect();
    let mut joined = Vec::new();
    joined.try_reserve_exact(bytes.iter().map(|part| part.len()).sum())?;
    for index in 0..outer {
        for part in &bytes {
            joined.extend_from_slice(&part[index * (part.len() / outer)..][..part.len() / outer]);
        }
    }
    HostData::from_bytes(parts[0].dtype(), &joined)
}

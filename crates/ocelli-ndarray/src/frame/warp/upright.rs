//! Warps that only scale, mirror and shift, with a replicated border. A resize and a letterbox are such.

use ocelli_core::backend::WarpSpec;
use ocelli_core::{HostData, Result};

use super::line::{Line, in_units};
use crate::cpu::Cpu;
use crate::dense::produce;
use crate::jobs;
use crate::resample::{Sample, Tap, bilinear};

/// Fewer rows for a map do not pay for its tables. It is an estimate.
const MIN_ROWS: usize = 8;

pub(super) fn suits([_, images, ..]: [usize; 5], spec: &WarpSpec) -> bool {
    images * spec.size[0] >= MIN_ROWS
        && spec.fill.is_none()
        && spec.maps.iter().all(|map| matches!(map, [[_, 0, _], [0, _, _]]))
}

pub(super) fn warp<T: Sample>(cpu: &Cpu, pixels: &[T], dims: [usize; 5], spec: &WarpSpec) -> Result<HostData> {
    let ([sources, images, rows, columns, channels], [height, width]) = (dims, spec.size);
    let (row_len, map_rows) = (width * channels, images * height);
    produce(cpu, spec.maps.len() * map_rows * row_len, row_len, 2, &|start, output: &mut [T]| {
        for (map, own_rows, output) in jobs::slabs(output, start / row_len, [map_rows, row_len]) {
            let [[across, _, left], [_, down, top]] = spec.maps[map];
            let column = |x: usize| tap(Line { start: left, step: across }.at(x), columns, spec.bits);
            let row = |y: usize| {
                let (image, y) = ((own_rows.start + y) / height, (own_rows.start + y) % height);
                tap(Line { start: top, step: down }.at(y), rows, spec.bits)
                    .after((map % sources * images + image) * rows)
            };
            bilinear(cpu, pixels, [columns, channels], [&row, &column], width, output)?;
        }
        Ok(())
    })
}

fn tap(position: i64, side: usize, bits: u32) -> Tap {
    let steps = position.clamp(0, in_units(side as i64 - 1)) >> (WarpSpec::UNIT_BITS - bits);
    match ((steps >> bits) as usize, steps % (1 << bits)) {
        // A neighbour without weight takes no part, and an infinity must not meet a weight of 0.
        (pixel, 0) => Tap { sources: [pixel; 2], share: 0.5 },
        (pixel, beyond) => Tap { sources: [pixel, pixel + 1], share: beyond as f64 / (1i64 << bits) as f64 },
    }
}

//! The kernels of the tensor operations, one module each, and what they share: `map`, `number` and `widen`.
//!
//! Their loops run over dense blocks, which `dense` makes from any strides, and the compiler vectorises them.

pub(crate) mod cast;
pub(crate) mod concat;
pub(crate) mod copy;
pub(crate) mod cumsum;
pub(crate) mod elementwise;
pub(crate) mod gather;
pub(crate) mod histogram;
pub(crate) mod map;
pub(crate) mod matmul;
pub(crate) mod nonzero;
pub(crate) mod number;
pub(crate) mod reduce;
pub(crate) mod resize;
pub(crate) mod scatter;
pub(crate) mod sort;
#[cfg(test)]
mod tests;
pub(crate) mod widen;

use ocelli_core::DType;

use crate::cpu::Cpu;

/// Runs a plain loop, compiled for AVX2 where the backend may use that.
///
/// These loops wait for memory, so a copy for each further instruction set would only lengthen the build.
#[inline(always)]
pub(crate) fn vectorized<R>(cpu: &Cpu, body: impl FnOnce() -> R) -> R {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = cpu.level().as_avx2() {
        return fearless_simd::Simd::vectorize(avx2, body);
    }
    let _ = cpu;
    body()
}

/// The dtype in which elements are read: a mask is bytes of 0 and 1, so it needs no loops of its own.
fn bool_as_byte(dtype: DType) -> DType {
    if dtype == DType::Bool { DType::U8 } else { dtype }
}

fn is_half(dtype: DType) -> bool {
    matches!(dtype, DType::F16 | DType::BF16)
}

/// As `match_dtype!` for the types that the processor computes in. Any other is declined.
macro_rules! each_native {
    ($dtype:expr, $T:ident => $body:expr) => {
        ocelli_core::backend::match_dtype!(
            $dtype, $T in [f32, u8, i32, f64, u16, u32, u64, i8, i16, i64] => Ok($body?),
            _ => Err(ocelli_core::backend::Stop::UNSUPPORTED)
        )
    };
}

use each_native;

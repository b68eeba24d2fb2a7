//! The instruction sets that kernels are compiled for, and the choice among them.

use std::fmt;

use bytemuck::Pod;
use fearless_simd::{Level, Simd, SimdBase};
use ocelli_core::{Error, ErrorKind, Primitive, Result};

/// The environment variable that caps the instruction set.
const CAP_VARIABLE: &str = "OCELLI_SIMD";

/// Evaluates `$body`, compiled for `$level`, with `$simd` as its token.
///
/// On x86-64 there are copies for AVX-512, AVX2 and SSE2, and none for SSE4.2, which few processors stop at. A long
/// kernel may name fewer, the widest first, as in `[as_avx2, as_sse2]`, if the others gain too little to pay for their
/// build. The level must have one of them.
macro_rules! dispatch {
    ($level:expr, [$($token_of:ident),+], $simd:pat => $body:expr) => {{
        let level: fearless_simd::Level = $level;
        #[cfg(target_arch = "x86_64")]
        let result = $(if let Some(token) = level.$token_of() {
            let $simd = token;
            fearless_simd::Simd::vectorize(token, #[inline(always)] || $body)
        } else)+ {
            unreachable!("the kernel has no copy for {level:?}")
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, $simd => $body);
        result
    }};
    ($level:expr, $simd:pat => $body:expr) => {
        $crate::simd::dispatch!($level, [as_avx512, as_avx2, as_sse2], $simd => $body)
    };
}

pub(crate) use dispatch;

/// The size of the widest vector.
pub(crate) const MAX_VECTOR_BYTES: usize = 64;
/// The bytes within which a vector is shuffled most cheaply.
pub(crate) const BLOCK_BYTES: usize = 16;
/// The 32-bit lanes of a block.
pub(crate) const QUAD: usize = BLOCK_BYTES / size_of::<u32>();

/// A number that vectors hold, whether it is whole or not.
pub(crate) trait Lane: Primitive + Pod {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;
}

macro_rules! lanes {
    ($($type:ty: $vector:ident),+) => {$(
        impl Lane for $type {
            type Vector<S: Simd> = S::$vector;
        }
    )+};
}

lanes!(u8: u8s, u16: u16s, i16: i16s, u32: u32s, i32: i32s, u64: u64s, i64: i64s, f32: f32s, f64: f64s);

/// A vector whose blocks each lie at a `start` of their own in `bytes`.
#[inline(always)]
pub(crate) fn load_blocks<S: Simd>(simd: S, bytes: &[u8], start: impl Fn(usize) -> usize) -> S::u8s {
    let mut vector = [0; MAX_VECTOR_BYTES];
    for (index, block) in vector[..S::u8s::LEN].as_chunks_mut::<BLOCK_BYTES>().0.iter_mut().enumerate() {
        block.copy_from_slice(&bytes[start(index)..][..BLOCK_BYTES]);
    }
    S::u8s::from_slice(simd, &vector[..S::u8s::LEN])
}

/// The size of a vector at `level`.
pub(crate) fn vector_bytes(level: Level) -> usize {
    fn bytes<S: Simd>(_: S) -> usize {
        S::u8s::LEN
    }
    dispatch!(level, simd => bytes(simd))
}

/// A vector instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel {
    name: &'static str,
    pub(crate) level: Level,
}

impl SimdLevel {
    /// Every level that this processor has, the widest first. There is at least one.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let known = [
            ("avx512", best.as_avx512().map(Level::Avx512)),
            ("avx2", best.as_avx2().map(Level::Avx2)),
            ("baseline", Some(Level::baseline())),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let known = [(if cfg!(target_arch = "aarch64") { "neon" } else { "baseline" }, Some(best))];
        known.into_iter().filter_map(|(name, level)| Some(Self { name, level: level? })).collect()
    }

    /// The widest level that the processor has and `OCELLI_SIMD` allows.
    pub(crate) fn from_environment() -> Result<Self> {
        Self::capped(&std::env::var_os(CAP_VARIABLE).unwrap_or_default().to_string_lossy())
    }

    fn capped(cap: &str) -> Result<Self> {
        const WIDEST_FIRST: [&str; 4] = ["avx512", "avx2", "neon", "baseline"];
        let available = Self::available();
        let Some(widest) = WIDEST_FIRST.iter().position(|name| cap.is_empty() || cap.eq_ignore_ascii_case(name)) else {
            let message = format!("{CAP_VARIABLE} is {cap:?}, but must be one of {}", WIDEST_FIRST.join(", "));
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        };
        let allowed = available.iter().find(|level| WIDEST_FIRST[widest..].contains(&level.name));
        Ok(*allowed.unwrap_or(&available[available.len() - 1]))
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_picks_that_level_and_no_cap_the_widest() {
        let available = SimdLevel::available();
        assert_eq!(SimdLevel::capped("").unwrap().name, available[0].name);
        for level in available {
            assert_eq!(SimdLevel::capped(level.name).unwrap().name, level.name);
        }
    }

    #[test]
    fn an_unknown_cap_is_an_error() {
        assert!(SimdLevel::capped("mmx").unwrap_err().to_string().contains("OCELLI_SIMD is \"mmx\""));
    }
}

//! The conformance suite, with fallback denied below 64 bits.

use ocelli_conformance::{Fallback, Floats, Rules};

ocelli_conformance::suite!(ocelli_wgpu::Wgpu::device(), Rules::new(Fallback::Wide).floats(Floats::Shader));

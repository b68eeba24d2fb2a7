//! The CPU backend computes every operation itself, and rightly.

use ocelli_conformance::Fallback;
use ocelli_ndarray::Cpu;

ocelli_conformance::suite!(Cpu::device(), Fallback::Never);

//! Ocelli's GPU kernels, written once for every CubeCL runtime.

//! Ocelli's CUDA backend.

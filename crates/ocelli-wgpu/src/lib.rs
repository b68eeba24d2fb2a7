//! Ocelli's wgpu backend.

//! Connected components, morphology and non-maximum suppression on the CPU, wgpu and CUDA.

//! Ocelli's CPU backend: ndarray in and out, SIMD and threads.

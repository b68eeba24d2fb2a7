//! Ocelli's tensors, backend traits and reference backend.

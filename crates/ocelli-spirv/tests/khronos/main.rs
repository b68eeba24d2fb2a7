//! Checks the crate against Khronos's tools, on modules that they build from `sources/`.
//!
//! Needs `glslangValidator`, `spirv-as`, `spirv-val` and `spirv-cross` on the path, and fails without them.

mod fuzz;
mod kinds;
mod reflection;
mod tools;
mod write_back;

//! SPIR-V types, and a kernel's interface read from its module.

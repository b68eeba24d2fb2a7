//! The ocelli command: label, erode and suppress files.

fn main() {}

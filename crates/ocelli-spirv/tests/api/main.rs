//! Tests that need no outside tool. Their modules are put together word by word, or compiled from WGSL.

#[cfg(feature = "wgsl")]
mod arguments;
mod assembly;
mod damage;
mod equality;
mod types;

//! Runs the `ocelli` command on files, as a user does.

mod axes;
mod coco;
mod colours;
mod failures;
mod folder;
mod formats;
mod inspect;
mod instances;
#[cfg(target_os = "linux")]
mod limits;
mod missing;
mod operations;
mod scale;
#[cfg(unix)]
mod streams;
mod tiffs;

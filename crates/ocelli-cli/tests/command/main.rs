//! Runs the `ocelli` command on files, as a user does.

mod coco;
mod failures;
mod folder;
mod formats;
mod inspect;
mod operations;

//! JSON trees, paths, quantities, times and text. Nothing in this crate knows about Kubernetes kinds.

pub mod abridge;
pub mod budget;
pub mod bytes;
mod edit;
pub mod glob;
pub mod json;
pub mod owned_path;
pub mod pairing;
pub mod path;
pub mod pattern;
pub mod quantity;
pub mod text;
pub mod time;
pub mod undo;
pub mod url;

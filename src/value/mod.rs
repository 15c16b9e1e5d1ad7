//! JSON, paths, quantities, time and text. Nothing here knows of kinds.

pub mod abridge;
pub mod budget;
mod edit;
pub mod glob;
pub mod json;
pub mod pairing;
pub mod path;
pub mod pattern;
#[cfg(not(target_arch = "wasm32"))]
pub mod placeholder;
pub mod quantity;
pub mod text;
pub mod time;
pub mod url;

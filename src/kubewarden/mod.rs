//! Kubewarden's payload, host calls and response.

pub mod admission;
#[cfg(target_arch = "wasm32")]
mod guest;
pub mod host;
pub mod response;
mod wording;

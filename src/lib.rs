//! write-guard: tells a writer when Kubernetes will refuse a write, or store something else.
//!
//! There is one way through: bytes, [`Write`], rules, [`Finding`]s with their actions, [`Response`].
//! The rules are pure; the clock and the CRD look-up come from a [`Host`].

mod admission;
pub mod builtin;
mod cel;
mod compare;
pub mod crd;
mod findings;
pub mod glob;
#[cfg(target_arch = "wasm32")]
mod guest;
pub mod json;
mod managed_fields;
pub mod path;
pub mod pattern;
pub mod quantity;
mod repair;
mod request;
mod response;
mod review;
pub mod rules;
pub mod settings;
pub mod text;
pub mod time;

pub use admission::{validate, validate_settings};
pub use findings::Finding;
pub use request::{Operation, Write};
pub use response::{LogLine, Response};
pub use review::{Host, findings};

//! What the server refuses in an object, whatever else is in the cluster.
//!
//! No JSON Schema crate fits: the server has Go's patterns and formats, and lets an unchanged value pass.

#[cfg(not(target_arch = "wasm32"))]
mod builtin;
mod correlation;
#[cfg(not(target_arch = "wasm32"))]
mod custom;
mod keywords;
#[cfg(not(target_arch = "wasm32"))]
mod rules;
#[cfg(not(target_arch = "wasm32"))]
mod substitution;
mod violation;

#[cfg(not(target_arch = "wasm32"))]
pub use builtin::{of_built_in, of_namespace};
#[cfg(not(target_arch = "wasm32"))]
pub use custom::{Edit, of_custom};
pub(crate) use keywords::of_value;
pub use violation::{Cause, Form, Violation};

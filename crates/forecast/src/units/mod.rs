//! What Flux and Argo CD make of the objects that tell them what to deploy. A unit is what they deploy as one.

pub mod application_set;
pub mod claims;
mod definition;
pub mod edits;
mod fields;
mod selector;
pub mod substitution;

pub use definition::{Definition, Kind};
pub use fields::{Fields, is_disabled_in_flux, is_zero, overlay};

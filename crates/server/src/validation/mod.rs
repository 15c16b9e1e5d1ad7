//! Checks a value against the OpenAPI keywords of a CRD's schema.
//!
//! No JSON Schema crate fits: the server has Go's patterns and formats, and lets an unchanged value pass.

pub mod correlation;
mod keywords;
mod violation;

pub use keywords::Keywords;
pub(crate) use keywords::of_value;
pub use violation::{Cause, Expected, Form, Violation};

//! write-guard tells a writer when Kubernetes will refuse a write, or will store something other than what was sent.
//!
//! [`validate`] and [`validate_settings`] answer Kubewarden's calls. They get the clock and the CRD look-up from a
//! [`Host`]. The `write-guard` command runs the same rules through the public modules.

pub mod claim;
pub mod crd_report;
pub mod evaluate;
pub mod finding;
mod kubewarden;
mod locks;
pub mod lookup;
pub mod registration;
mod repair;
pub mod report;
pub mod review;
pub mod rule;
pub mod rules;
mod scope;
pub mod settings;
pub mod settings_reader;
pub mod subject;
mod transition_rules;
pub mod undeclared;

pub use kubewarden::admission::{validate, validate_settings};
pub use kubewarden::host::Host;
pub use kubewarden::response::{LogLine, Response};

//! Finds what the API server refuses in an object, whatever is stored. Only the command uses this crate, because in a
//! cluster the server's own error already names the field.

mod built_in;
mod cel;
mod cel_rules;
mod crd;
mod custom;
mod go_regexp;
pub mod placeholder;
pub mod pod_security;
mod refusal;
mod remedy;
pub mod served;
mod substitution;

pub use built_in::{of_built_in, of_namespace};
pub use crd::of_crd;
pub use custom::{Edit, of_custom};
pub use remedy::remedy;
pub use substitution::awaits_substitution;

//! A model of what the Kubernetes API server does with a write: decoding, defaults, pruning, validation, CEL rules and
//! field ownership.

pub mod cel;
pub mod compare;
pub mod conversion;
pub mod crd;
pub mod crd_changes;
mod decode;
pub mod defaults;
pub mod field_set;
pub mod formats;
pub mod kinds;
pub mod metadata;
pub mod origin;
pub mod ownership;
mod patterns;
pub mod privacy;
pub mod prune;
pub mod shape;
pub mod spellings;
pub mod transitions;
pub mod unions;
pub mod validation;
pub mod versions;
pub mod write;

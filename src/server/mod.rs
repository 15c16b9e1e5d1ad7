//! What the API server does with a write.

pub mod apply;
pub(crate) mod cel;
pub mod compare;
pub mod conversion;
pub mod crd;
pub mod crd_changes;
mod decode;
pub mod defaults;
pub(crate) mod field_set;
pub(crate) mod formats;
pub mod kinds;
pub mod metadata;
pub mod ownership;
pub mod privacy;
pub mod prune;
#[cfg(not(target_arch = "wasm32"))]
pub mod served;
pub mod shape;
pub mod spellings;
pub mod transitions;
pub(crate) mod unions;
pub mod validation;
pub mod versions;
pub mod write;

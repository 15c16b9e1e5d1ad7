//! What the API server does with a write.

pub(crate) mod cel;
pub mod compare;
pub mod crd;
mod decode;
pub(crate) mod formats;
pub mod kinds;
pub mod metadata;
pub mod ownership;
pub mod privacy;
pub mod prune;
pub mod shape;
pub mod spellings;
pub mod transitions;
pub mod versions;
pub mod write;

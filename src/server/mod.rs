//! What the API server does with a write.

pub(crate) mod cel;
pub mod compare;
pub mod crd;
pub(crate) mod formats;
pub mod kinds;
pub mod ownership;
pub mod prune;
pub mod schema;
pub mod transitions;
pub mod versions;
pub mod write;

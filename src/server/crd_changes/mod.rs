//! What becomes of stored objects when their CRD changes.

mod change;
mod constraints;
mod pruning;
mod refusals;
#[cfg(not(target_arch = "wasm32"))]
mod stored;
mod upgrade;

pub use change::{Change, Effect, Field};
#[cfg(not(target_arch = "wasm32"))]
pub use stored::harms;
pub use upgrade::Upgrade;

//! Works out what happens to stored objects when their CRD changes.

mod change;
mod constraints;
mod pruning;
mod refusals;
mod upgrade;

pub use change::{Change, Effect, Field};
pub use constraints::{KEEP_OUT_OF_SET, UNAPPLIABLE_SET};
pub use upgrade::{CrdUpgrade, of_version, prunes, subresource_change, version};

//! Locks: the user's own rules about what may be changed, set or deleted.

mod allowed;
pub mod breaches;
pub mod indirect;
pub mod lock;
pub mod misses;
pub mod slips;
pub mod untouched;
pub mod when;

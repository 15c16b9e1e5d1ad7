//! Tests the rules on streams from a small model of the API server, with a clock that the test moves. The end-to-end
//! tests play the main cases on a real server too.

// Tests may panic.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic)]

mod deletions;
mod fights;
mod loops;
mod lost_updates;
mod owners;
mod properties;
mod recreations;
mod refusals;
mod support;
mod watches;

//! Counts and ranks what the policy has found in a cluster, and what the writes in an audit log show.

mod audit_log;
mod logged;
mod merge;
mod policy_log;
mod read;
pub mod report;
mod tally;

pub use merge::add_logs;
pub use tally::Tally;

//! Counts and ranks what the policy has found in a cluster, from policy-server's log or an audit log.

mod audit_log;
mod logged;
mod policy_log;
mod read;
pub mod report;
mod tally;

pub use read::add_log;
pub use tally::Tally;

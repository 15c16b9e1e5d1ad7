//! The checks that need more than one write. The policy crate has the table of all rules, and each rule's page.

pub mod apply_conflict;
pub mod clashing_fields;
pub mod colliding_objects;
pub mod crd_upgrade;
pub mod destructive_removal;
pub mod immutable_field;
pub mod invalid_value;
pub mod kept_value;
pub mod locked_field;
pub mod lost_hook;
pub mod not_checked;
pub mod prerequisites;
pub mod pruned_field;
pub mod refused_pods;
pub mod release_size;
pub mod retired_deployer;
pub mod unserved_api;
mod wording;

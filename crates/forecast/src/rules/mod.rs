//! The checks that need more than one write. The policy crate has the table of all rules, and each rule's page.

pub mod apply_conflict;
pub mod clashing_fields;
pub mod crd_upgrade;
pub mod destructive_removal;
pub mod immutable_field;
pub mod invalid_value;
pub mod kept_value;
pub mod locked_field;
pub mod not_checked;
pub mod prerequisites;
pub mod pruned_field;
pub mod unserved_api;

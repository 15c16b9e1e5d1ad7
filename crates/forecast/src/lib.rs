//! What a deployment will do: how each tool merges a manifest into a stored object, and what the rules find in that.
//!
//! The caller reads [`Object`]s, describes them in a [`Deployment`], and asks an [`Inspector`] about each. Nothing here
//! reads a file or a cluster.

mod among_others;
pub mod appliers;
pub mod catalog;
mod crd_harms;
mod deployment;
mod fingerprint;
mod inspection;
mod inspector;
mod kubectl;
pub mod kustomize;
mod ledger;
mod namespaces;
mod neighbours;
mod object;
pub mod pairing;
pub mod pod_security;
mod release;
mod rules;
pub mod streams;
mod unfinished;
pub mod units;
mod update;

pub use deployment::{Deployment, Inputs, Presence};
pub use fingerprint::sha256;
pub use inspector::{Inspector, Unknowns, is_for_want_of_crd};
pub use object::{Draft, DuplicateKey, Object};

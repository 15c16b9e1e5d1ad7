//! Validation of the core API group, which is large enough for one file for each topic.

pub(super) mod affinity;
pub(super) mod claims;
pub(super) mod config;
pub(super) mod containers;
pub(super) mod environment;
pub(super) mod nodes;
pub(super) mod plugins;
pub(super) mod pod_annotations;
pub(super) mod pods;
pub(super) mod quotas;
pub(super) mod resources;
pub(super) mod security;
pub(super) mod services;
mod surroundings;
pub(super) mod volumes;

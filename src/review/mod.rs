//! Settings, findings and the rules. Nothing here knows of an engine.

pub mod context;
pub mod findings;
pub mod lookup;
mod repair;
pub mod rules;
pub mod settings;

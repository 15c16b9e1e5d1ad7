//! Settings, findings and the rules. Nothing here knows of an engine.

pub mod context;
mod crd_report;
#[cfg(not(target_arch = "wasm32"))]
pub mod crd_upgrade;
#[cfg(not(target_arch = "wasm32"))]
pub mod deployment;
pub mod findings;
mod kubectl;
mod locks;
pub mod lookup;
#[cfg(not(target_arch = "wasm32"))]
pub mod neighbours;
#[cfg(not(target_arch = "wasm32"))]
mod prerequisites;
mod repair;
pub mod rule;
pub mod rules;
pub mod run;
pub mod settings;
pub mod settings_reader;
mod transition_rules;
pub mod undeclared;

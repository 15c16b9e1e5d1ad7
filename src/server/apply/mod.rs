//! What the deployment tools do with an object, and what the server makes of that.
#![cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "only the command knows of deployments"))]

mod assumed;
mod client_side;
pub mod course;
pub(crate) mod expansion;
pub(crate) mod forecast;
pub(crate) mod history;
pub(crate) mod hooks;
pub(crate) mod last_applied;
pub(crate) mod leftovers;
pub(crate) mod pod_creation;
pub(crate) mod server_side;
pub mod tool;

//! Models how each deployment tool sends an object, and what the API server then stores.

mod assumed;
mod client_side;
pub(crate) mod expansion;
pub(crate) mod forecast;
pub(crate) mod history;
pub(crate) mod hooks;
pub(crate) mod last_applied;
pub(crate) mod leftovers;
pub(crate) mod plan;
pub(crate) mod pod_creation;
pub(crate) mod server_side;
pub mod tool;

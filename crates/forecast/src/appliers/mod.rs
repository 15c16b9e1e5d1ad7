//! Models how each deployment tool sends an object, and what the API server then stores.

mod argo;
mod assumed;
mod client_side;
pub(crate) mod decide;
pub(crate) mod definition;
pub(crate) mod expansion;
pub(crate) mod flux;
pub(crate) mod forecast;
pub(crate) mod helm;
pub(crate) mod history;
pub(crate) mod hooks;
pub(crate) mod ignored;
mod kubectl;
pub(crate) mod last_applied;
pub(crate) mod leftovers;
pub(crate) mod method;
pub(crate) mod plan;
pub(crate) mod pod_creation;
pub(crate) mod server_side;
pub mod tool;

//! What the deployment tools do with an object, and what the server makes of that.

mod assumed;
mod client_side;
pub mod course;
pub(crate) mod expansion;
pub(crate) mod forecast;
pub(crate) mod history;
pub(crate) mod leftovers;
pub(crate) mod server_side;
pub mod tool;

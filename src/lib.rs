//! write-guard: tells a writer when Kubernetes will refuse a write, or store something else.
//!
//! There is one way through: bytes, [`Write`], rules, [`Finding`]s with their actions, [`Response`].
//! The rules are pure; the clock and the CRD look-up come from a [`Host`].

mod kubewarden;
mod review;
mod server;
mod value;

pub use kubewarden::admission::{validate, validate_settings};
pub use kubewarden::response::{LogLine, Response};
pub use review::context::{Host, findings};
pub use review::findings::Finding;
pub use review::{rules, settings};
pub use server::write::{Operation, Write};
pub use server::{crd, kinds as builtin};
pub use value::{glob, json, path, pattern, quantity, text, time};

/// What the `write-guard` command is built on. This is no interface: any release may change it.
#[doc(hidden)]
pub mod internal {
    pub mod value {
        pub use crate::value::*;
    }
    pub mod server {
        pub use crate::server::*;
    }
    pub mod review {
        pub use crate::review::*;
    }
}

//! write-guard: tells a writer when Kubernetes will refuse a write, or store something else.
//!
//! [`validate`] and [`validate_settings`] answer Kubewarden's calls, with the clock and the CRD look-up from a [`Host`].
//! The deprecated items are the first release's interface to the `write-guard` command, and keep working.

mod kubewarden;
mod released;
mod review;
mod server;
mod value;

pub use kubewarden::admission::{validate, validate_settings};
pub use kubewarden::host::Host;
pub use kubewarden::response::{LogLine, Response};
#[allow(deprecated)]
pub use released::*;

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

//! Reads files and texts into Kubernetes objects.

mod classify;
mod collection;
mod documents;
mod events;
pub mod files;
mod json;
mod json_events;
pub mod kustomize;
pub mod locate;
mod object;
mod padding;
mod read;
mod recognise;
mod scalars;
mod source;
pub mod templates;
mod values;
mod yaml;

pub use collection::{Input, Reason, Unread};
pub use files::is_stdin;
pub use object::{Identity, Object};
pub use source::{CLUSTER_NAME, Origin, Source};
pub use values::{read_settings, read_single, values_in};

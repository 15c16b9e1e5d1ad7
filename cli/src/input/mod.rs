//! Reads files and texts into Kubernetes objects.

mod collection;
mod documents;
mod events;
pub mod files;
mod json;
mod json_events;
pub mod kustomize;
pub mod locate;
mod object;
mod read;
mod recognise;
mod scalars;
mod sort;
mod source;
pub mod templates;
mod values;
mod yaml;

pub use collection::{Input, Reason, Unread};
pub use events::silence_parser_panics;
pub use files::{Exclusions, is_stdin};
pub use object::Object;
pub use source::{CLUSTER_NAME, Origin, Source};
pub use values::{read_single, values_in};

//! The policy as its host sees it, run natively: bytes in, response out.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::string_slice)]

mod builtin_kinds;
mod cel_library;
mod clashes;
mod custom_resources;
mod enforce;
mod erased_values;
mod every_kind;
mod kind_table;
mod layers;
mod lock_keys;
mod lock_properties;
mod lock_settings;
mod locks;
mod messages;
mod owners_and_deletions;
mod parsers;
mod pointer;
mod properties;
mod refused_pods;
mod settings;
mod status_metadata;
mod support;
mod table_schema;
mod time_rules;
mod values;

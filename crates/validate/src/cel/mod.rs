//! Compiles CEL as the server does before it stores an expression: syntax, types, literals and the estimated cost.
//!
//! The `cel` crate only parses and evaluates, so the checker and the estimator are the project's own.

mod checker;
mod cost;
mod declared;
mod environment;
mod library;
mod literals;
mod mistakes;
mod prices;
mod signature;
mod syntax;
mod trails;
mod tree;
mod types;
mod unify;

pub(crate) use checker::{Checked, compile};
pub(crate) use cost::{Cap, Era, Sizes, shown_cost};
pub(crate) use declared::{Declared, Limit, REQUEST_BYTES, RESERVED_WORDS};
pub(crate) use environment::{Environment, Purpose};
pub(crate) use types::Type;

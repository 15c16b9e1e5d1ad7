//! Compiles CEL as the server does before it stores an expression: syntax, types, literals and the estimated cost.
//!
//! The `cel` crate only parses and evaluates, so the checker and the estimator are the project's own.

mod checked;
mod checker;
mod cost;
mod declared;
mod environment;
mod estimate;
mod expansion;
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

pub(crate) use checked::Checked;
pub(crate) use checker::compile;
pub(crate) use declared::REQUEST_BYTES;
pub(crate) use environment::{Environment, Purpose};
pub(crate) use estimate::{Cap, Era, Sizes, shown_cost};
pub(crate) use types::{Declared, Limit, Type};

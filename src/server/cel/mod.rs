//! Evaluates CEL with the `cel` crate, adapted to Kubernetes' types and functions and held to a budget.

mod budget;
mod collection;
mod equality;
mod error;
mod evaluator;
mod library;
mod macros;
mod program;
mod reads;
mod rewrite;
mod scalar;
mod tree;
mod values;

pub(crate) use error::CelError;
pub(crate) use evaluator::{Evaluator, failure_message, field_path};
pub(crate) use program::Program;
pub(crate) use reads::{Read, members_read, only_members};
pub(crate) use values::{Operands, aligned};

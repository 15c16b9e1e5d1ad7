//! Evaluates CEL with the `cel` crate, adapted to Kubernetes' types and functions, and with a limit on the work.

mod budget;
mod code;
mod collection;
mod condition;
mod equality;
mod error;
mod evaluator;
mod library;
mod macros;
mod program;
mod reads;
mod rewrite;
mod scalar;
mod shortcut;
mod tree;
mod values;

pub use condition::{Condition, ConditionError};
pub use error::{CelError, Failure, Unsupported};
pub use evaluator::{Evaluator, failure_message, field_path};
pub use program::{OldSelf, Program};
pub use reads::{Read, members_read, only_members};
pub use shortcut::Shortcut;
pub use values::Operands;
pub(crate) use values::aligned;

/// The words that CEL does not take as a name, in order.
#[rustfmt::skip]
pub const RESERVED_WORDS: [&str; 21] = [
    "as", "break", "const", "continue", "else", "false", "for", "function", "if", "import", "in", "let", "loop",
    "namespace", "null", "package", "return", "true", "var", "void", "while",
];

//! The reasons why a CEL rule has no result, and whether the API server would fail on it too.

use std::cell::Cell;

use cel::ExecutionError;

/// Why a CEL rule has no result. No variant holds a value from the object, so each is safe to show.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CelError {
    /// The rule cannot be compiled.
    #[error("it cannot be parsed, or is too long or too deeply nested")]
    Syntax,
    /// The rule calls a function that write-guard does not implement.
    #[error("write-guard does not have the function {0}")]
    UnknownFunction(String),
    /// The limit on work was reached.
    #[error("the rules need more work than the cap allows")]
    Budget,
    /// The rule needs something that write-guard cannot do.
    #[error("it needs {0}")]
    Unsupported(Unsupported),
    /// The evaluation failed in a way that the server's may not.
    #[error("a value does not have the type that the rule needs")]
    Evaluation,
    /// The server's evaluation fails in the same way, and so the server refuses the write.
    #[error("{0}")]
    Fails(Failure),
}

/// What the server can evaluate and write-guard cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    /// A quantity that does not fit write-guard's representation.
    #[error("a quantity that has no digits or is beyond 10^29")]
    Quantity,
    /// A regular expression that cannot be compiled here.
    #[error("a pattern that is too large or has Unicode classes")]
    Pattern,
    /// Any named time zone, in a build without the time zone database.
    #[error("a named time zone, which only the command has")]
    NamedTimeZone,
    /// A name that the time zone database lacks.
    #[error("a time zone that write-guard does not know")]
    UnknownTimeZone,
    /// A very long semantic version.
    #[error("a version of more than 256 bytes")]
    LongVersion,
}

/// How a rule fails, both here and in the API server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The rule selects an absent field or key.
    #[error("needs a field that is not set")]
    MissingField,
    /// The rule indexes past the end of a list.
    #[error("needs an item that is not there")]
    MissingItem,
    /// The rule divides by zero, or takes such a remainder.
    #[error("divides by zero")]
    DivisionByZero,
    /// The rule's arithmetic overflows.
    #[error("overflows")]
    Overflow,
    /// A function refuses its argument, or a value does not match its schema.
    #[error("cannot be evaluated for this value")]
    BadValue,
}

pub(super) type Result<T, E = ExecutionError> = std::result::Result<T, E>;

/// The function name under which [`fails`] reports its errors.
const SHARED: &str = "kubernetes";
/// The functions of the `cel` crate that fail on the same values as the server's.
const FAIL_ALIKE: [&str; 9] = [SHARED, "bool", "double", "int", "uint", "value", "charAt", "substring", "slice"];

thread_local! {
    // Remembers that write-guard gave up on part of a rule. If it gives up on `a` in `a || b`, the evaluation may end
    // with the error of `b`, while the server gets `true` from `a`. That error must not count as the server's.
    static GAVE_UP: Cell<Option<CelError>> = const { Cell::new(None) };
}

fn give_up(cause: CelError) -> ExecutionError {
    GAVE_UP.set(Some(cause));
    ExecutionError::InternalError(String::new())
}

/// Gives up on an argument whose type write-guard has no overload for.
pub(super) fn mistyped() -> ExecutionError {
    give_up(CelError::Evaluation)
}

pub(super) fn unsupported(need: Unsupported) -> ExecutionError {
    give_up(CelError::Unsupported(need))
}

pub(super) fn over_budget() -> ExecutionError {
    give_up(CelError::Budget)
}

/// Returns an error that the server has too. It has no details, because they could quote a private value.
pub(super) fn fails() -> ExecutionError {
    ExecutionError::function_error(SHARED, "")
}

/// Runs one evaluation, and turns its error into a [`CelError`].
pub(super) fn classified<T>(evaluate: impl FnOnce() -> Result<T>) -> Result<T, CelError> {
    GAVE_UP.set(None);
    evaluate().map_err(|error| {
        GAVE_UP.take().unwrap_or(match error {
            ExecutionError::NoSuchKey(_) => CelError::Fails(Failure::MissingField),
            ExecutionError::IndexOutOfBounds(_) => CelError::Fails(Failure::MissingItem),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
                CelError::Fails(Failure::DivisionByZero)
            }
            ExecutionError::Overflow(..) => CelError::Fails(Failure::Overflow),
            ExecutionError::FunctionError { function, .. } if FAIL_ALIKE.contains(&function.as_str()) => {
                CelError::Fails(Failure::BadValue)
            }
            _ => CelError::Evaluation,
        })
    })
}

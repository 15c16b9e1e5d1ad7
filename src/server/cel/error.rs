//! Why a rule has no result, and whether the server would have none either.

use std::cell::Cell;

use cel::ExecutionError;

/// No variant holds a value from the object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum CelError {
    #[error("it cannot be parsed, or is too long or too deeply nested")]
    Syntax,
    #[error("write-guard does not have the function {0}")]
    UnknownFunction(String),
    #[error("the rules need more work than the cap allows")]
    Budget,
    #[error("it needs {0}")]
    Unsupported(&'static str),
    #[error("a value does not have the type that the rule needs")]
    Evaluation,
    /// The server's evaluation ends in the same error, and that refuses the write.
    #[error("{0}")]
    Fails(&'static str),
}

pub(super) type Result<T, E = ExecutionError> = std::result::Result<T, E>;

pub(super) const BAD_VALUE: &str = "cannot be evaluated for this value";
const SHARED: &str = "kubernetes";
/// The crate's functions that fail on the same values as the server's.
const FAIL_ALIKE: [&str; 9] = [SHARED, "bool", "double", "int", "uint", "value", "charAt", "substring", "slice"];

thread_local! {
    // `a || b` may end with the error of `b`, where the server gets `true` from the `a` that was given up on.
    static GAVE_UP: Cell<Option<CelError>> = const { Cell::new(None) };
}

fn give_up(cause: CelError) -> ExecutionError {
    GAVE_UP.set(Some(cause));
    ExecutionError::InternalError(String::new())
}

/// An argument of a type that write-guard has no overload for.
pub(super) fn mistyped() -> ExecutionError {
    give_up(CelError::Evaluation)
}

pub(super) fn unsupported(need: &'static str) -> ExecutionError {
    give_up(CelError::Unsupported(need))
}

pub(super) fn over_budget() -> ExecutionError {
    give_up(CelError::Budget)
}

/// An error that the server has too. Its details could quote a private value, so it has none.
pub(super) fn fails() -> ExecutionError {
    ExecutionError::function_error(SHARED, "")
}

/// Runs one evaluation, and tells its errors apart.
pub(super) fn classified<T>(evaluate: impl FnOnce() -> Result<T>) -> Result<T, CelError> {
    GAVE_UP.set(None);
    evaluate().map_err(|error| {
        GAVE_UP.take().unwrap_or(match error {
            ExecutionError::NoSuchKey(_) => CelError::Fails("needs a field that is not set"),
            ExecutionError::IndexOutOfBounds(_) => CelError::Fails("needs an item that is not there"),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
                CelError::Fails("divides by zero")
            }
            ExecutionError::Overflow(..) => CelError::Fails("overflows"),
            ExecutionError::FunctionError { function, .. } if FAIL_ALIKE.contains(&function.as_str()) => {
                CelError::Fails(BAD_VALUE)
            }
            _ => CelError::Evaluation,
        })
    })
}

//! Why settings are refused.

use write_guard_server::cel::ConditionError;
use write_guard_server::crd::CrdError;
use write_guard_value::pattern::PatternError;

/// Why settings are refused.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// A key, rule, action, preset or mode that does not exist.
    #[error("{key}: unknown {what} {value}; did you mean \"{nearest}\"? Valid: {valid}")]
    Unknown {
        /// The place in the settings.
        key: String,
        /// What sort of name it should be.
        what: &'static str,
        /// What was written.
        value: String,
        /// The valid name that is most like it.
        nearest: &'static str,
        /// All valid names.
        valid: String,
    },
    /// A value of the wrong type or form.
    #[error("{key}: expected {expected}, found {value}")]
    Invalid {
        /// The place in the settings.
        key: String,
        /// What would be right.
        expected: &'static str,
        /// What was written.
        value: String,
    },
    /// A path that cannot be read.
    #[error("{key}: {value} is not a path: {cause}")]
    Path {
        /// The place in the settings.
        key: String,
        /// What was written.
        value: String,
        /// What is wrong with it.
        cause: PatternError,
    },
    /// A lock's `when` that cannot be compiled.
    #[error("{key}: {cause}")]
    Condition {
        /// The place in the settings.
        key: String,
        /// What is wrong with it.
        cause: ConditionError,
    },
    /// A lock that can match nothing.
    #[error("{key}: the lock can match nothing, as {cause}. {remedy}")]
    Idle {
        /// The place in the settings.
        key: String,
        /// Why it cannot, as a clause.
        cause: String,
        /// The nearest valid form, in whole sentences.
        remedy: String,
    },
    /// A malformed CRD.
    #[error("crds[{index}] ({name}): {cause}")]
    Crd {
        /// Its place in `crds`.
        index: usize,
        /// Its `metadata.name`.
        name: String,
        /// What is wrong with it.
        cause: CrdError,
    },
}

pub(super) type Result<T> = std::result::Result<T, SettingsError>;

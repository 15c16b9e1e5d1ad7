//! A compiled rule of a CRD, and its evaluation.

use cel::common::types::{CelBool, CelOptional, CelString};
use cel::common::value::Val;
use write_guard_value::json::Json;

use super::code::{Code, parse};
use super::collection::holds_invalid;
use super::error::{CelError, Failure};
use super::reads::{self, Read};
use super::values::Operands;

/// A compiled rule or `messageExpression`.
pub struct Program {
    code: Code,
    reads: Vec<Read>,
    /// The members of `self` and `oldSelf` that the expression may read, or `None` if it may read any.
    pub members: Option<Vec<String>>,
    /// Whether the expression reads `oldSelf`, which makes it a transition rule.
    pub reads_old: bool,
}

/// The type that a rule expects `oldSelf` to have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OldSelf {
    /// The old value itself.
    Plain,
    /// An optional, which is empty if there is no old value.
    Optional,
}

impl OldSelf {
    /// Reads a rule's `optionalOldSelf`.
    pub fn of(rule: Json<'_>) -> Self {
        if rule.get("optionalOldSelf").is_true() { Self::Optional } else { Self::Plain }
    }
}

impl Program {
    pub(super) fn new(source: &str) -> Result<Self, CelError> {
        let parsed = parse(source).map_err(|(error, _)| error)?;
        // This refuses an expression that nests too deep for the walks that follow.
        let code = Code::new(&parsed)?;
        let reads = reads::of(&parsed, &["self", "oldSelf"]);
        let members = reads::members_read(source);
        Ok(Self { reads, members, reads_old: reads::names_old(&parsed), code })
    }

    /// Returns the fields that the expression reads and that differ between `old` and `new`.
    pub fn changed_reads<'a>(&self, old: Json<'a>, new: Json<'a>) -> Vec<&Read> {
        let differs = |read: &&Read| {
            let [old, new] = [old, new].map(|value| read.keys.iter().fold(value, |value, key| value.get(key)));
            if read.is_presence { old.is_set() != new.is_set() } else { old != new }
        };
        self.reads.iter().filter(differs).collect()
    }

    /// Evaluates the expression as a rule, and returns whether it is true.
    pub fn holds(&self, operands: &Operands, old_self: OldSelf) -> Result<bool, CelError> {
        self.evaluate(operands, old_self, |result| result.downcast_ref::<CelBool>().map(|result| *result.inner()))
    }

    pub(super) fn text(&self, operands: &Operands, old_self: OldSelf) -> Result<String, CelError> {
        self.evaluate(operands, old_self, |result| {
            result.downcast_ref::<CelString>().map(|result| result.inner().into())
        })
    }

    fn evaluate<T>(
        &self,
        operands: &Operands,
        old_self: OldSelf,
        read: fn(&dyn Val) -> Option<T>,
    ) -> Result<T, CelError> {
        let is_optional = old_self == OldSelf::Optional;
        let optional = match operands.old.as_deref().filter(|_| is_optional) {
            Some(old) => CelOptional::of(old.clone_as_boxed()),
            None => CelOptional::none(),
        };
        let old = operands.old.as_deref().filter(|_| !is_optional).unwrap_or(&optional);
        match self.code.run(&[("self", operands.new.as_ref()), ("oldSelf", old)], read) {
            // The server has checked the rule's types against the schema, so the value is to blame.
            Err(CelError::Evaluation) if holds_invalid(operands.new.as_ref()) => {
                Err(CelError::Fails(Failure::BadValue))
            }
            outcome => outcome,
        }
    }
}

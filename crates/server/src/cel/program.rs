//! A compiled CEL expression, and its evaluation.

use std::sync::Arc;

use cel::common::types::{CelBool, CelOptional, CelString};
use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use cel::parser::PrattParser;
use cel::{Context, Env, IdedExpr, Value};
use write_guard_value::json::Json;

use super::collection::holds_invalid;
use super::error::{self, CelError, Failure};
use super::reads::{self, Read};
use super::values::Operands;
use super::{budget, library, rewrite};

/// A compiled rule or `messageExpression`.
pub struct Program {
    expression: IdedExpr,
    env: Arc<Env>,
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

/// Lends the operands to an evaluation, so that several rules share one copy.
struct Variables<'o> {
    new: &'o (dyn Val + 'static),
    old: &'o (dyn Val + 'static),
}

impl VariableResolver for Variables<'_> {
    fn resolve<'b>(&'b self, variable: &str) -> Option<CowVal<'b, 'b>> {
        match variable {
            "self" => Some(CowVal::Borrowed(self.new)),
            "oldSelf" => Some(CowVal::Borrowed(self.old)),
            _ => None,
        }
    }
}

impl Program {
    pub(super) fn new(source: &str) -> Result<Self, CelError> {
        let limits = budget::limits();
        if source.len() > limits.source_bytes {
            return Err(CelError::Syntax);
        }
        budget::charge(200 + 2 * source.len()).map_err(|_| CelError::Budget)?;
        let step = |depth: usize, byte| match byte {
            b'(' => Some(depth + 1).filter(|depth| *depth <= limits.depth.into()),
            b')' => Some(depth.saturating_sub(1)),
            _ => Some(depth),
        };
        // The parser's depth limit does not count plain parentheses.
        source.bytes().try_fold(0, step).ok_or(CelError::Syntax)?;
        // It does not count prefix operators either, although the parser recurses for each.
        if source.bytes().filter(|byte| matches!(byte, b'!' | b'-')).count() > limits.source_bytes / 10 {
            return Err(CelError::Syntax);
        }
        let parser = PrattParser::new().enable_optional_syntax(true).max_recursion_depth(limits.depth);
        let parsed = parser.parse(source).map_err(|_| CelError::Syntax)?;
        let (expression, functions) = rewrite::for_kubernetes(&parsed)?;
        let env = library::environment(&functions)?;
        let reads = reads::of(&parsed);
        let members = reads::members_read(source);
        Ok(Self { reads, members, reads_old: reads::names_old(&parsed), env, expression })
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
        let outcome = error::classified(|| {
            budget::charge(budget::UNITS_PER_EVALUATION)?;
            let is_optional = old_self == OldSelf::Optional;
            let optional = match operands.old.as_deref().filter(|_| is_optional) {
                Some(old) => CelOptional::of(old.clone_as_boxed()),
                None => CelOptional::none(),
            };
            let old = operands.old.as_deref().filter(|_| !is_optional).unwrap_or(&optional);
            let variables = Variables { new: operands.new.as_ref(), old };
            let mut context = Context::with_env(Arc::clone(&self.env));
            context.set_variable_resolver(&variables);
            read(Value::resolve_val(&self.expression, &context)?.as_ref()).ok_or_else(error::mistyped)
        });
        let is_spent = budget::is_spent();
        budget::start_evaluation();
        if is_spent {
            return Err(CelError::Budget);
        }
        match outcome {
            // The server has checked the rule's types against the schema, so the value is to blame.
            Err(CelError::Evaluation) if holds_invalid(operands.new.as_ref()) => {
                Err(CelError::Fails(Failure::BadValue))
            }
            outcome => outcome,
        }
    }
}

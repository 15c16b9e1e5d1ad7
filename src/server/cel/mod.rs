//! Evaluates CEL with the `cel` crate, adapted to Kubernetes' types and functions and held to a budget.

mod budget;
mod equality;
mod library;
mod reads;
mod rewrite;
mod values;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use cel::common::types::{CelBool, CelOptional, CelString};
use cel::common::value::Val;
use cel::parser::PrattParser;
use cel::{Context, Env, ExecutionError, IdedExpr, Value};

use crate::server::crd::Schema;
use crate::value::json::Json;

pub(crate) use reads::{Read, may_read};
pub(crate) use values::aligned;

/// The interpreter recurses, and the module's stack is small.
const MAX_DEPTH: u16 = 48;
/// The parser builds a chain such as `a.b.c` of any length, and freeing it recurses too.
const MAX_BYTES: usize = 4_096;

/// Why a rule has no result. No variant holds a value from the object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum CelError {
    #[error("it cannot be parsed, or is too long or too deeply nested")]
    Syntax,
    #[error("write-guard does not have the function {0}")]
    UnknownFunction(String),
    #[error("the request's rules need more work than the cap allows")]
    Budget,
    #[error("it reads a field that is not set")]
    NoSuchField,
    #[error("a value does not have the type or format that the rule needs")]
    Evaluation,
}

/// Compiles each rule of a request once. All its programs draw on one budget.
pub(crate) struct Evaluator<'a> {
    compiled: HashMap<&'a str, Result<Rc<Program>, CelError>>,
}

pub(crate) struct Program {
    expression: IdedExpr,
    env: Arc<Env>,
    pub reads: Vec<Read>,
}

pub(crate) enum Outcome {
    Bool(bool),
    Text(String),
    Other,
}

impl<'a> Evaluator<'a> {
    pub fn new() -> Self {
        budget::refill();
        Self { compiled: HashMap::new() }
    }

    pub fn compile(&mut self, source: &'a str) -> Result<Rc<Program>, CelError> {
        budget::charge(1 + source.len() / 64).map_err(|_| CelError::Budget)?;
        self.compiled.entry(source).or_insert_with(|| Program::new(source).map(Rc::new)).clone()
    }
}

impl Program {
    fn new(source: &str) -> Result<Self, CelError> {
        if source.len() > MAX_BYTES {
            return Err(CelError::Syntax);
        }
        budget::charge(200 + 2 * source.len()).map_err(|_| CelError::Budget)?;
        let step = |depth: usize, byte| match byte {
            b'(' => Some(depth + 1).filter(|depth| *depth <= MAX_DEPTH.into()),
            b')' => Some(depth.saturating_sub(1)),
            _ => Some(depth),
        };
        // The parser does not count plain parentheses.
        source.bytes().try_fold(0, step).ok_or(CelError::Syntax)?;
        let parser = PrattParser::new().enable_optional_syntax(true).max_recursion_depth(MAX_DEPTH);
        let parsed = parser.parse(source).map_err(|_| CelError::Syntax)?;
        let (expression, functions) = rewrite::for_kubernetes(&parsed)?;
        Ok(Self { reads: reads::of(&parsed), env: Arc::new(library::environment(&functions)?), expression })
    }

    /// With `is_optional`, `oldSelf` is an optional, which is empty if `old` is not set.
    pub fn run<'a>(
        &self,
        schema: Schema<'a>,
        old: Json<'a>,
        new: Json<'a>,
        is_optional: bool,
    ) -> Result<Outcome, CelError> {
        let outcome = || {
            budget::charge(budget::UNITS_PER_RUN)?;
            let old: Box<dyn Val> = match (is_optional, old.is_set()) {
                (false, _) => values::typed(schema, old)?,
                (true, true) => Box::new(CelOptional::of(values::typed(schema, old)?)),
                (true, false) => Box::new(CelOptional::none()),
            };
            let mut context = Context::with_env(Arc::clone(&self.env));
            context.add_variable_as_val("oldSelf", old);
            context.add_variable_as_val("self", values::typed(schema, new)?);
            let result = Value::resolve_val(&self.expression, &context)?;
            let as_bool = result.downcast_ref::<CelBool>().map(|result| Outcome::Bool(*result.inner()));
            let as_text = || result.downcast_ref::<CelString>().map(|result| Outcome::Text(result.inner().into()));
            Ok(as_bool.or_else(as_text).unwrap_or(Outcome::Other))
        };
        match outcome() {
            _ if budget::is_spent() => Err(CelError::Budget),
            Ok(outcome) => Ok(outcome),
            Err(ExecutionError::NoSuchKey(_)) => Err(CelError::NoSuchField),
            Err(_) => Err(CelError::Evaluation),
        }
    }
}

impl Outcome {
    pub fn is_true(&self) -> Result<bool, CelError> {
        if let Self::Bool(result) = self { Ok(*result) } else { Err(CelError::Evaluation) }
    }

    pub fn into_text(self) -> Option<String> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// Charged before a value is copied for a rule, so that one past the cap is turned away cheaply.
pub(crate) fn pay_for_operand(value: Json<'_>) -> Result<(), CelError> {
    budget::charge(1 + value.members().len()).map_err(|_| CelError::Budget)?;
    value
        .items()
        .iter()
        .chain(value.members().iter().map(|member| &member.1))
        .try_for_each(|part| pay_for_operand(*part))
}

/// Any failure of the project's own functions. Its details could quote a private value, so it has none.
fn failure() -> ExecutionError {
    ExecutionError::InternalError(String::new())
}

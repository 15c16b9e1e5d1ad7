//! Evaluates CEL with the `cel` crate, adapted to Kubernetes' types and functions and held to a budget.

mod budget;
mod collection;
mod equality;
mod error;
mod library;
mod macros;
mod reads;
mod rewrite;
mod scalar;
mod tree;
mod values;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use cel::common::types::{CelBool, CelOptional, CelString};
use cel::common::value::Val;
use cel::parser::PrattParser;
use cel::{Context, Env, IdedExpr, Value};

use crate::server::shape::Shape;
use crate::value::json::Json;

pub(crate) use error::CelError;
pub(crate) use reads::{Read, may_read};
pub(crate) use values::aligned;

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
        budget::start_object();
        Self { compiled: HashMap::new() }
    }

    pub fn compile(&mut self, source: &'a str) -> Result<Rc<Program>, CelError> {
        budget::charge(1 + source.len() / 64).map_err(|_| CelError::Budget)?;
        self.compiled.entry(source).or_insert_with(|| Program::new(source).map(Rc::new)).clone()
    }
}

impl Program {
    fn new(source: &str) -> Result<Self, CelError> {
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
        // The parser does not count plain parentheses.
        source.bytes().try_fold(0, step).ok_or(CelError::Syntax)?;
        let parser = PrattParser::new().enable_optional_syntax(true).max_recursion_depth(limits.depth);
        let parsed = parser.parse(source).map_err(|_| CelError::Syntax)?;
        let (expression, functions) = rewrite::for_kubernetes(&parsed)?;
        Ok(Self { reads: reads::of(&parsed), env: Arc::new(library::environment(&functions)?), expression })
    }

    /// With `is_optional`, `oldSelf` is an optional, which is empty if `old` is not set.
    pub fn run<'a>(
        &self,
        schema: Shape<'a>,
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
        let outcome = error::classified(outcome);
        let is_spent = budget::is_spent();
        budget::start_run();
        if is_spent { Err(CelError::Budget) } else { outcome }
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

//! Parses, prepares and runs any CEL expression within the limits, whatever its variables are.

use std::sync::Arc;

use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use cel::parser::PrattParser;
use cel::{Context, Env, IdedExpr, Value};

use super::error::{self, CelError};
use super::{budget, library, rewrite};

/// A line and a column in an expression, both counted from 1.
pub(super) type Position = (isize, isize);

/// Parses an expression. An error comes with its position, if the parser has found it.
pub(super) fn parse(source: &str) -> Result<IdedExpr, (CelError, Option<Position>)> {
    check_size(source).map_err(|error| (error, None))?;
    let parser = PrattParser::new().enable_optional_syntax(true).max_recursion_depth(budget::limits().depth);
    parser.parse(source).map_err(|found| (CelError::Syntax, found.errors.first().map(|error| error.pos)))
}

fn check_size(source: &str) -> Result<(), CelError> {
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
    Ok(())
}

/// An expression that is ready to run, with the functions that it calls.
pub(super) struct Code {
    pub expression: IdedExpr,
    env: Arc<Env>,
}

/// Lends the values to an evaluation, so that several expressions share one copy.
struct Variables<'v>(&'v [(&'v str, &'v (dyn Val + 'static))]);

impl VariableResolver for Variables<'_> {
    fn resolve<'b>(&'b self, variable: &str) -> Option<CowVal<'b, 'b>> {
        self.0.iter().find(|(name, _)| *name == variable).map(|&(_, value)| CowVal::Borrowed(value))
    }
}

impl Code {
    pub fn new(parsed: &IdedExpr) -> Result<Self, CelError> {
        let (expression, functions) = rewrite::for_kubernetes(parsed)?;
        Ok(Self { env: library::environment(&functions)?, expression })
    }

    /// Evaluates the expression. `read` returns `None` for a result of the wrong type.
    pub fn run<T>(
        &self,
        variables: &[(&str, &(dyn Val + 'static))],
        read: fn(&dyn Val) -> Option<T>,
    ) -> Result<T, CelError> {
        let outcome = error::classified(|| {
            budget::charge(budget::UNITS_PER_EVALUATION)?;
            let variables = Variables(variables);
            let mut context = Context::with_env(Arc::clone(&self.env));
            context.set_variable_resolver(&variables);
            read(Value::resolve_val(&self.expression, &context)?.as_ref()).ok_or_else(error::mistyped)
        });
        let is_spent = budget::is_spent();
        budget::start_evaluation();
        if is_spent { Err(CelError::Budget) } else { outcome }
    }
}

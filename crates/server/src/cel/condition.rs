//! A condition over `object`, `oldObject` and `request`, as a ValidatingAdmissionPolicy has them.

use cel::IdedExpr;
use cel::common::ast::Expr;
use cel::common::types::CelBool;
use write_guard_value::json::{Arena, Json};
use write_guard_value::text::{nearest, shorten};

use super::budget;
use super::code::{Code, parse};
use super::error::CelError;
use super::reads::{self, Read};
use super::tree::children;
use super::values::Operands;
use crate::origin::Origin;
use crate::shape::Shape;

const VARIABLES: [&str; 3] = ["object", "oldObject", "request"];
/// The names that CEL itself gives a meaning. `google` begins the names of the types of times.
const TYPES: [&str; 12] =
    ["bool", "bytes", "double", "google", "int", "list", "map", "null_type", "optional_type", "string", "type", "uint"];

/// Why a condition cannot be compiled.
#[derive(Debug, thiserror::Error)]
pub enum ConditionError {
    /// The parser has stopped at this line and column.
    #[error("it cannot be parsed at line {0}, column {1}")]
    Syntax(isize, isize),
    /// It names a variable that a condition does not have.
    #[error("unknown variable {name}; did you mean {nearest}? Valid: object, oldObject, request")]
    UnknownVariable {
        /// What was written.
        name: String,
        /// The variable that is most like it.
        nearest: &'static str,
    },
    /// It is past a limit, or calls an unknown function.
    #[error(transparent)]
    Other(#[from] CelError),
}

/// A compiled condition.
pub struct Condition {
    code: Code,
    /// What it reads in each of [`VARIABLES`].
    reads: [Vec<Read>; 3],
}

impl Condition {
    /// Compiles a condition, with a fresh budget for its evaluation.
    pub fn new(source: &str, origin: Origin) -> Result<Self, ConditionError> {
        budget::start_object(origin);
        let parsed = parse(source).map_err(|(error, position)| match position {
            Some((line, column)) => ConditionError::Syntax(line, column),
            None => error.into(),
        })?;
        let code = Code::new(&parsed)?;
        if let Some(name) = unknown_variable(&code.expression, &[]) {
            let renamed = [("self", "object"), ("oldSelf", "oldObject")].into_iter().find(|(old, _)| *old == name);
            let by_edits = || nearest(name, VARIABLES, usize::MAX).map_or("object", |(_, nearest)| nearest);
            let nearest = renamed.map_or_else(by_edits, |(_, new)| new);
            return Err(ConditionError::UnknownVariable { name: shorten(name, 40), nearest });
        }
        Ok(Self { code, reads: VARIABLES.map(|variable| reads::of(&parsed, &[variable])) })
    }

    /// Yields each field that the condition reads, as its variable and the keys that lead to it.
    pub fn reads(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        let of_each = VARIABLES.into_iter().zip(&self.reads);
        of_each.flat_map(|(variable, reads)| reads.iter().map(move |read| (variable, read.keys.as_slice())))
    }

    /// Evaluates the condition. Only the parts that it reads are converted, so a large object costs no more.
    pub fn holds<'a>(&self, arena: &'a Arena, [old, new]: [Json<'a>; 2], request: Json<'a>) -> Result<bool, CelError> {
        let request = arena.with(arena.with(request, "object", Json::Null), "oldObject", Json::Null);
        let mut operands = Vec::new();
        for (value, reads) in [new, old, request].into_iter().zip(&self.reads) {
            let paths: Vec<_> = reads.iter().map(|read| read.keys.as_slice()).collect();
            let part = if paths.is_empty() { Json::Null } else { only_paths(arena, value, &paths) };
            Operands::pay_for(part)?;
            operands.push(Operands::new(Shape::default(), Json::Null, part)?.new);
        }
        let variables: Vec<_> = VARIABLES.into_iter().zip(operands.iter().map(Box::as_ref)).collect();
        self.code.run(&variables, |result| result.downcast_ref::<CelBool>().map(|result| *result.inner()))
    }
}

/// Finds a name that is no variable, no type, and not `bound` by a loop around it.
fn unknown_variable<'e>(expression: &'e IdedExpr, bound: &[&'e str]) -> Option<&'e str> {
    match &expression.expr {
        Expr::Ident(name) => {
            Some(name.as_str()).filter(|name| ![bound, &VARIABLES, &TYPES].iter().any(|names| names.contains(name)))
        }
        Expr::Comprehension(fold) => {
            let inside = [bound, &[fold.iter_var.as_str(), fold.accu_var.as_str()]].concat();
            let parts = [&fold.loop_cond, &fold.loop_step, &fold.result];
            let outside =
                [&fold.iter_range, &fold.accu_init].into_iter().find_map(|part| unknown_variable(part, bound));
            outside.or_else(|| parts.into_iter().find_map(|part| unknown_variable(part, &inside)))
        }
        _ => children(expression).into_iter().find_map(|child| unknown_variable(child, bound)),
    }
}

/// Returns a value with only the members that lie on one of these paths, or under one.
fn only_paths<'a>(arena: &'a Arena, value: Json<'a>, paths: &[&[String]]) -> Json<'a> {
    if !value.is_map() || paths.iter().any(|path| path.is_empty()) {
        return value;
    }
    let mut keys: Vec<_> = paths.iter().filter_map(|path| path.first()).collect();
    keys.sort();
    keys.dedup();
    arena.map(keys.into_iter().filter_map(|key| {
        let inner: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(std::slice::from_ref(key))).collect();
        Some((arena.text(key), only_paths(arena, value.member(key)?, &inner)))
    }))
}

//! Compiles the rules of `x-kubernetes-validations`, and works out their messages and field paths.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::{Pattern, Token};
use write_guard_value::text::shorten;

use super::budget;
use super::error::{CelError, Failure};
use super::program::{OldSelf, Program};
use super::values::Operands;
use crate::origin::Origin;
use crate::privacy;
use crate::shape::Shape;

type Compiled = Result<Rc<Program>, CelError>;

/// Compiles the rules for one object, each only once. All of its programs share that object's budget.
pub struct Evaluator<'a> {
    origin: Origin,
    compiled: HashMap<&'a str, Compiled>,
}

/// Compiles through a cache that outlives the object, because the command meets the same rules in many objects.
fn compile_cached(source: &str) -> Compiled {
    thread_local! {
        static COMPILED: RefCell<FxHashMap<String, Compiled>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(known) = compiled.get(source) {
            return known.clone();
        }
        let program = Program::new(source).map(Rc::new);
        if !matches!(program, Err(CelError::Budget)) {
            compiled.insert(source.into(), program.clone());
        }
        program
    })
}

impl<'a> Evaluator<'a> {
    /// Starts on a new object, with a fresh budget.
    pub fn new(origin: Origin) -> Self {
        budget::start_object(origin);
        Self { origin, compiled: HashMap::new() }
    }

    /// Compiles a rule, or returns the program that was compiled before.
    pub fn compile(&mut self, source: &'a str) -> Compiled {
        budget::charge(1 + source.len() / budget::BYTES_PER_UNIT).map_err(|_| CelError::Budget)?;
        if !self.origin.has_deadline() {
            return compile_cached(source);
        }
        self.compiled.entry(source).or_insert_with(|| Program::new(source).map(Rc::new)).clone()
    }

    /// Returns the message that the server gives when a rule is false. `values` returns the parts of the old and the
    /// new value that a `messageExpression` reads, or `None` if they are private.
    pub fn message(
        &mut self,
        rule: Json<'a>,
        shape: Shape<'a>,
        values: impl FnOnce(&Program) -> Option<[Json<'a>; 2]>,
    ) -> String {
        let computed = rule.get("messageExpression").as_text().and_then(|source| {
            let program = self.compile(source).ok()?;
            let [old, new] = values(&program).filter(|values| !values.iter().copied().any(privacy::holds_private))?;
            program.text(&Operands::new(shape, old, new).ok()?, OldSelf::of(rule)).ok()
        });
        match computed.as_deref().filter(|message| !message.trim().is_empty()).or(rule.get("message").as_text()) {
            Some(message) => one_line(message),
            None => format!("failed rule: {}", one_line(rule.get("rule").text())),
        }
    }
}

fn one_line(text: &str) -> String {
    shorten(text, 600).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns the message for a rule that ends in [`CelError::Fails`].
pub fn failure_message(rule: Json<'_>, failure: Failure) -> String {
    format!("the rule {} {failure}", one_line(rule.get("rule").text()))
}

/// Returns a rule's `fieldPath`: the field that it blames, relative to the schema node that has the rule.
pub fn field_path(rule: Json<'_>) -> Path<'_> {
    let tokens = Pattern::known(rule.get("fieldPath").text().trim_start_matches('.')).0;
    Path(
        tokens
            .into_iter()
            .filter_map(|token| if let Token::Key(key) = token { Some(Step::Key(key)) } else { None })
            .collect(),
    )
}

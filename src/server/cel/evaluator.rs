//! The entries of `x-kubernetes-validations`: their programs, messages and field paths.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::budget;
use super::error::CelError;
use super::program::Program;
use super::values::Operands;
use crate::server::privacy;
use crate::server::shape::Shape;
use crate::value::json::Json;
use crate::value::path::{Path, Step};
use crate::value::pattern::{Pattern, Token};
use crate::value::text::shorten;

type Compiled = Result<Rc<Program>, CelError>;

/// Compiles each rule once. All its programs draw on one budget, which is that of one object.
pub(crate) struct Evaluator<'a> {
    compiled: HashMap<&'a str, Compiled>,
}

/// For the command, which meets the same rules in object after object.
fn compile_for_good(source: &str) -> Compiled {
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
    pub fn new() -> Self {
        budget::start_object();
        Self { compiled: HashMap::new() }
    }

    pub fn compile(&mut self, source: &'a str) -> Compiled {
        budget::charge(1 + source.len() / budget::BYTES_PER_UNIT).map_err(|_| CelError::Budget)?;
        if !budget::is_tight() {
            return compile_for_good(source);
        }
        self.compiled.entry(source).or_insert_with(|| Program::new(source).map(Rc::new)).clone()
    }

    /// What the server says when a rule is false. `values` gives what an expression reads of the old and the new value,
    /// or nothing if that is private.
    pub fn message(
        &mut self,
        rule: Json<'a>,
        shape: Shape<'a>,
        values: impl FnOnce(&Program) -> Option<[Json<'a>; 2]>,
    ) -> String {
        let computed = rule.get("messageExpression").as_text().and_then(|source| {
            let program = self.compile(source).ok()?;
            let [old, new] = values(&program).filter(|values| !values.iter().copied().any(privacy::holds_private))?;
            program.text(&Operands::new(shape, old, new).ok()?, rule.get("optionalOldSelf").is_true()).ok()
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

/// For a rule that ends in [`CelError::Fails`].
pub(crate) fn failure_message(rule: Json<'_>, how: &str) -> String {
    format!("the rule {} {how}", one_line(rule.get("rule").text()))
}

/// The field that a rule blames, from its node.
pub(crate) fn field_path(rule: Json<'_>) -> Path<'_> {
    let tokens = Pattern::known(rule.get("fieldPath").text().trim_start_matches('.')).0;
    Path(
        tokens
            .into_iter()
            .filter_map(|token| if let Token::Key(key) = token { Some(Step::Key(key)) } else { None })
            .collect(),
    )
}

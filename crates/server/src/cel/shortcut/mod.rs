//! Proves that an ordinary rule is true, straight from the JSON and many times faster than the `cel` crate.
//!
//! Nearly all rules are true for nearly all objects, and most only test and compare strings, integers and booleans. A
//! shortcut gives up on any other type or function, and on any error. Whatever it cannot prove goes to the full
//! evaluation, so no finding ever rests on it.

mod run;
mod term;
mod value;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use write_guard_value::json::Json;

use self::term::Term;
use self::value::Subject;
use super::code::parse;
use super::program::Program;
use crate::shape::Shape;

/// One value, ready for all the rules of its schema node.
pub struct Shortcut<'a>(Subject<'a>);

impl<'a> Shortcut<'a> {
    /// Reads the value. An [`Evaluator`](super::Evaluator) must have started on its object.
    pub fn new(shape: Shape<'a>, value: Json<'a>) -> Self {
        Self(Subject::new(shape, value))
    }

    /// Whether a rule is certainly true. `false` means only that it needs the full evaluation, as every rule over
    /// `oldSelf` does.
    pub fn proves(&self, source: &str) -> bool {
        compiled(source).is_some_and(|term| run::is_true(&term, &self.0))
    }
}

fn compiled(source: &str) -> Option<Rc<Term>> {
    thread_local! {
        static COMPILED: RefCell<FxHashMap<String, Option<Rc<Term>>>> = RefCell::default();
    }
    // A rule that the full evaluation cannot compile stays `not-checked`.
    let compile = || {
        Program::new(source).ok().filter(|program| !program.reads_old)?;
        Some(Rc::new(Term::of(&parse(source).ok()?, &["self"])))
    };
    COMPILED.with_borrow_mut(|compiled| match compiled.get(source) {
        Some(known) => known.clone(),
        None => compiled.entry(source.into()).or_insert(compile()).clone(),
    })
}

#[cfg(test)]
mod tests;

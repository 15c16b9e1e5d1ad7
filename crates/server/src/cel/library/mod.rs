//! The functions that a rule may call: those of the `cel` crate, Kubernetes' own by topic, and the internal hooks.

mod declare;
mod hooks;
mod lists;
mod network;
mod quantities;
mod strings;
mod times;
mod versions;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use cel::common::types::DYN_TYPE;
use cel::{Env, extensions};
use write_guard_value::text::shorten;

use super::budget;
use super::error::CelError;
use super::scalar::{DURATION_TYPE, TIMESTAMP_TYPE};
use declare::{Declaration, Form};

#[rustfmt::skip]
const STANDARD: &[&str] = &[
    "bool", "bytes", "contains", "double", "dyn", "endsWith", "hasValue", "int", "optional.none", "optional.of",
    "optional.ofNonZeroValue", "or", "orValue", "size", "startsWith", "string", "type", "uint", "value",
];
#[rustfmt::skip]
const STRINGS: &[&str] = &[
    "charAt", "format", "indexOf", "lastIndexOf", "lowerAscii", "split", "strings.quote", "substring", "trim",
    "upperAscii",
];
const LISTS: &[&str] = &["@sortByAssociatedKeys", "flatten", "reverse", "slice", "sort"];

fn declarations() -> impl Iterator<Item = &'static Declaration> {
    let topics = [
        hooks::FUNCTIONS,
        lists::FUNCTIONS,
        network::FUNCTIONS,
        quantities::FUNCTIONS,
        strings::FUNCTIONS,
        times::FUNCTIONS,
        versions::FUNCTIONS,
    ];
    topics.into_iter().flatten()
}

pub(super) fn has(name: &str) -> bool {
    declarations().any(|&(declared, ..)| declared == name)
        || [STANDARD, STRINGS, LISTS].iter().any(|names| names.contains(&name))
}

/// Returns an environment that has these functions. Under a deadline it has no others, because declaring them all would
/// cost more than evaluating most rules.
pub(super) fn environment(functions: &BTreeSet<String>) -> Result<Arc<Env>, CelError> {
    static WHOLE: OnceLock<Result<Arc<Env>, CelError>> = OnceLock::new();
    if let Some(unknown) = functions.iter().find(|name| !has(name)) {
        return Err(CelError::UnknownFunction(shorten(unknown, 40)));
    }
    if budget::origin().has_deadline() {
        declare(&|name| functions.contains(name))
    } else {
        WHOLE.get_or_init(|| declare(&|_| true)).clone()
    }
}

fn declare(is_used: &dyn Fn(&str) -> bool) -> Result<Arc<Env>, CelError> {
    let uses = |names: &[&str]| names.iter().any(|name| is_used(name));
    let mut env = if uses(STANDARD) { Env::default().with_stdlib() } else { Env::default() };
    let mut declared = Ok(());
    if uses(&["type"]) {
        declared = declared.and(env.add_type(TIMESTAMP_TYPE)).and(env.add_type(DURATION_TYPE));
    }
    if uses(STRINGS) {
        declared = declared.and(extensions::strings(&mut env));
    }
    if uses(LISTS) {
        declared = declared.and(extensions::lists(&mut env));
    }
    // The first matching overload wins, so these only receive the types that the `cel` crate's do not accept.
    for (index, &(name, form, function)) in declarations().enumerate().filter(|(_, (name, ..))| is_used(name)) {
        let id = index.to_string();
        let any = |count| (0..count).map(|_| DYN_TYPE).collect();
        declared = declared.and(match form {
            Form::Global(count) => env.add_overload(name, &id, any(count), function),
            Form::Method(count) => env.add_member_overload(name, &id, DYN_TYPE, any(count), function),
        });
    }
    declared.map(|()| Arc::new(env)).map_err(|_| CelError::Evaluation)
}

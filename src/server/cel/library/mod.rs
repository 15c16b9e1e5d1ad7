//! The functions that a rule may call: the crate's, Kubernetes' own by topic, and the `#` hooks of the rewriting.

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

use super::budget;
use super::error::CelError;
use super::scalar::{DURATION_TYPE, TIMESTAMP_TYPE};
use crate::value::text::shorten;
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

fn own() -> impl Iterator<Item = &'static Declaration> {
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
    own().any(|own| own.0 == name) || [STANDARD, STRINGS, LISTS].iter().any(|names| names.contains(&name))
}

/// In the module, an environment with just these functions: declaring them all would cost more than most rules do.
pub(super) fn environment(functions: &BTreeSet<String>) -> Result<Arc<Env>, CelError> {
    static WHOLE: OnceLock<Result<Arc<Env>, CelError>> = OnceLock::new();
    if let Some(unknown) = functions.iter().find(|name| !has(name)) {
        return Err(CelError::UnknownFunction(shorten(unknown, 40)));
    }
    if budget::is_tight() {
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
    // The first overload that fits is taken, so these serve the types that the crate's do not.
    for (index, &(name, form, function)) in own().enumerate().filter(|(_, own)| is_used(own.0)) {
        let (id, any) = (index.to_string(), |count| (0..count).map(|_| DYN_TYPE).collect());
        declared = declared.and(match form {
            Form::Global(count) => env.add_overload(name, &id, any(count), function),
            Form::Method(count) => env.add_member_overload(name, &id, DYN_TYPE, any(count), function),
        });
    }
    declared.map(|()| Arc::new(env)).map_err(|_| CelError::Evaluation)
}

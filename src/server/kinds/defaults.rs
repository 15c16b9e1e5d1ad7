//! Fills in the table's defaults, as the server does before admission.

use serde_json::Value;

use super::entry::{Defaults, Kind};
use super::table;
use crate::value::glob;
use crate::value::pattern::{Pattern, Token};

impl Kind {
    /// Adds the defaults that depend on nothing but the presence or `type` of the object around them.
    pub fn fill_defaults(&self, object: &mut Value) {
        fill_all(object, self.defaults);
        if let Some(at) = self.pod_spec {
            each_at(object, at, &mut |spec| fill_all(spec, table::POD_SPEC_DEFAULTS));
        }
    }
}

fn fill_all(object: &mut Value, all: &[Defaults]) {
    for defaults in all {
        each_at(object, defaults.at, &mut |place| {
            if defaults.for_type.is_none_or(|wanted| place.get("type").is_some_and(|found| found == wanted)) {
                fill(place, serde_json::from_str(defaults.values).unwrap_or_default());
            }
        });
    }
}

/// Adds to `place` what it lacks of `defaults`, at any depth.
pub fn fill(place: &mut Value, defaults: Value) {
    match (place, defaults) {
        (Value::Object(members), Value::Object(defaults)) => {
            defaults.into_iter().for_each(|(key, value)| fill(members.entry(key).or_insert(Value::Null), value));
        }
        (place @ Value::Null, defaults) => *place = defaults,
        _ => {}
    }
}

/// Visits each object at a pattern of the table.
pub fn each_at(value: &mut Value, pattern: &str, visit: &mut dyn FnMut(&mut Value)) {
    each_match(value, &Pattern::known(pattern).0, visit);
}

fn each_match(value: &mut Value, tokens: &[Token<'_>], visit: &mut dyn FnMut(&mut Value)) {
    match (tokens.split_first(), value) {
        (None, value @ Value::Object(_)) => visit(value),
        (Some((Token::Key(pattern), rest)), Value::Object(members)) => {
            let matching = members.iter_mut().filter(|member| glob::matches(pattern, member.0));
            matching.for_each(|member| each_match(member.1, rest, visit));
        }
        (Some((Token::Any, rest)), Value::Array(items)) => {
            items.iter_mut().for_each(|item| each_match(item, rest, visit))
        }
        _ => {}
    }
}

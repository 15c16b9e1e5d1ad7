//! `write-guard explain`: shows a rule's page, or what cannot be changed in a kind.

use write_guard_policy::rules;
use write_guard_server::kinds::{self, Kind};
use write_guard_server::shape;
use write_guard_value::text::nearest;

use crate::error::Error;
use crate::exit::{ERROR, Exit};

pub fn execute(topic: Option<&str>) -> Exit {
    match page(topic) {
        Ok(page) => Exit::clean(page),
        Err(message) => Exit::new(String::new(), vec![Error::general(message)], ERROR),
    }
}

fn page(topic: Option<&str>) -> Result<String, String> {
    let Some(topic) = topic else { return Ok(index()) };
    if let Some(rule) = rules::find(&topic.to_ascii_lowercase()) {
        return Ok(rule.describe());
    }
    let is_named = |name: &str| name.eq_ignore_ascii_case(topic);
    if let Some(resource) = shape::resources().find(|resource| is_named(resource.kind) || is_named(resource.plural)) {
        let tabled: Vec<_> = kinds::kinds().filter(|kind| kind.name == resource.kind).collect();
        let mut page: String = tabled.iter().map(|kind| kind.describe() + "\n").collect();
        if tabled.is_empty() {
            page = format!("## {}\n\n- Nothing of its own is fixed or discarded\n\n", resource.kind);
        }
        return Ok(page + &Kind::describe_shared(tabled));
    }
    let known = rules::all().map(|rule| rule.id).chain(shape::resources().map(|resource| resource.kind));
    let hint = nearest(topic, known, topic.len() / 3 + 1);
    Err(format!(
        "{topic:?} is neither a rule nor a built-in kind. {}",
        hint.map_or("`write-guard explain` lists both.".into(), |(_, name)| format!("Did you mean {name}?"))
    ))
}

fn index() -> String {
    let rules: String = rules::all().map(|rule| format!("  {:28}{}\n", rule.id, rule.page.summary)).collect();
    let mut kinds: Vec<_> = kinds::kinds().map(|kind| kind.name).collect();
    kinds.sort_unstable();
    let kinds: String = kinds.chunks(4).map(|row| format!("  {}\n", row.join(", "))).collect();
    format!("Rules:\n{rules}\nKinds with fixed or discarded fields:\n{kinds}")
}

//! `write-guard explain`.

use write_guard_policy::builtin::{self, Kind};
use write_guard_policy::rules::Rule;
use write_guard_policy::text::nearest;

pub fn page(topic: Option<&str>) -> Result<String, String> {
    let Some(topic) = topic else { return Ok(index()) };
    if let Some(rule) = Rule::ALL.into_iter().find(|rule| rule.id().eq_ignore_ascii_case(topic)) {
        return Ok(rule.describe());
    }
    if let Some(kind) = builtin::kinds().find(|kind| kind.name.eq_ignore_ascii_case(topic)) {
        return Ok(format!("{}\n{}", kind.describe(), Kind::describe_shared(kind.pod_spec.is_some())));
    }
    let known = Rule::ALL.map(Rule::id).into_iter().chain(builtin::kinds().map(|kind| kind.name));
    let hint = nearest(topic, known, topic.len() / 3 + 1);
    Err(format!(
        "{topic:?} is neither a rule nor a built-in kind with fixed or discarded fields. {}",
        hint.map_or("`write-guard explain` lists both.".into(), |(_, name)| format!("Did you mean {name}?"))
    ))
}

fn index() -> String {
    let rules: String = Rule::ALL.iter().map(|rule| format!("  {:28}{}\n", rule.id(), rule.page().summary)).collect();
    let mut kinds: Vec<_> = builtin::kinds().map(|kind| kind.name).collect();
    kinds.sort_unstable();
    let kinds: String = kinds.chunks(4).map(|row| format!("  {}\n", row.join(", "))).collect();
    format!("Rules:\n{rules}\nKinds:\n{kinds}")
}

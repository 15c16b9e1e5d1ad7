//! Reads the server's `unknown field` warnings.

use hyper::body::Bytes;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

/// What the proxy alone knows of a write that the server has stored.
pub struct StoredWrite {
    pub body: Bytes,
    pub warnings: Vec<String>,
    /// It was sent with `fieldValidation=Ignore`, so that the server names no pruned field.
    pub hides_pruning: bool,
}

impl StoredWrite {
    /// The server stops sending warnings once it has sent 4,096 characters of them.
    pub fn may_lack_warnings(&self) -> bool {
        self.warnings.iter().filter_map(|warning| text_of(warning)).map(|text| text.chars().count()).sum::<usize>()
            >= 4_096
    }
}

/// The field in a `Warning` header such as `299 - "unknown field \"spec.a\""`.
pub fn field_in(warning: &str) -> Option<String> {
    let text = text_of(warning)?;
    let quoted = text.strip_prefix("unknown field ")?;
    Some(serde_json::from_str(quoted).unwrap_or_else(|_| quoted.trim_matches('"').into()))
}

/// Unquotes the text of a `Warning` header. Apart from control characters, it is escaped as a JSON string is.
fn text_of(warning: &str) -> Option<String> {
    serde_json::from_str(warning.get(warning.find('"')?..)?).ok()
}

/// Parses the field that a warning names. Returns `None` if the body shows that it was empty, like Go's
/// `creationTimestamp: null`.
///
/// The server joins keys with dots even if they contain some, so the request's body decides where it can.
pub fn lost_path<'a>(field: &'a str, body: Json<'a>) -> Option<Path<'a>> {
    let mut path = Path::default();
    match follow(field, body, &mut path) {
        Some(value) => holds_something(value).then_some(path),
        None => Some(Path(field.split('.').flat_map(key_and_indices).collect())),
    }
}

/// Finds the value that the dotted path `rest` names, and appends its steps to `path`. It tries every key that fits.
fn follow<'a>(rest: &'a str, value: Json<'a>, path: &mut Path<'a>) -> Option<Json<'a>> {
    if rest.is_empty() {
        return Some(value);
    }
    let index = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let item = index.and_then(|(index, rest)| {
        let index = index.parse().ok()?;
        Some((Step::Index(index), *value.items().get(index)?, rest))
    });
    let keys = if path.0.is_empty() { Some(rest) } else { rest.strip_prefix('.') };
    let members =
        value.members().iter().filter_map(|(key, member)| Some((Step::Key(key), *member, keys?.strip_prefix(key)?)));
    item.into_iter().chain(members).find_map(|(step, inner, rest)| {
        path.0.push(step);
        let found = follow(rest, inner, path);
        if found.is_none() {
            path.0.pop();
        }
        found
    })
}

/// Splits a part such as `ports[0]` into a key and its indices.
fn key_and_indices(part: &str) -> impl Iterator<Item = Step<'_>> {
    part.split('[')
        .map(|piece| piece.strip_suffix(']').and_then(|index| index.parse().ok()).map_or(Step::Key(piece), Step::Index))
}

fn holds_something(value: Json<'_>) -> bool {
    match value.read() {
        Json::Map(members) => members.iter().any(|(_, member)| holds_something(*member)),
        Json::List(items) => !items.is_empty(),
        other => other.is_set(),
    }
}

#[cfg(test)]
mod tests {
    use write_guard_value::json::Arena;

    use super::*;

    fn pointer(field: &str, body: &str) -> Option<String> {
        let arena = Arena::default();
        lost_path(field, arena.read(body).unwrap()).map(|path| path.pointer())
    }

    #[test]
    fn only_unknown_fields_are_taken_from_warnings() {
        assert_eq!(field_in(r#"299 - "unknown field \"spec.a\\\"b\"""#).as_deref(), Some("spec.a\"b"));
        assert_eq!(field_in(r#"299 - "v1 Endpoints is deprecated""#), None);
    }

    #[test]
    fn the_body_tells_a_dotted_key_from_two_keys() {
        let body = r#"{"status": {"example": {"org": 1}, "example.com/a": [{"b": false}]}}"#;
        assert_eq!(pointer("status.example.com/a[0].b", body).as_deref(), Some("/status/example.com~1a/0/b"));
    }

    #[test]
    fn a_json_patch_leaves_only_the_warning_to_go_by() {
        assert_eq!(pointer("spec.ports[1].nmae", r#"[{"op": "add"}]"#).as_deref(), Some("/spec/ports/1/nmae"));
    }

    #[test]
    fn what_holds_nothing_is_no_loss() {
        let body = r#"{"spec": {"metadata": {"creationTimestamp": null}, "size": 0}, "status": {}}"#;
        assert_eq!(pointer("spec.metadata", body), None);
        assert_eq!(pointer("status", body), None);
        assert_eq!(pointer("spec.size", body).as_deref(), Some("/spec/size"));
    }
}

//! The `kubectl patch` command that a remedy prints.

use write_guard_server::field_set::{Cursor, Keys};
use write_guard_server::privacy;
use write_guard_server::write::Write;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::text::is_unprintable;

/// A JSON patch to a stored object.
pub(crate) struct Patch<'w, 'a> {
    write: &'w Write<'a>,
    stored: Cursor<'a>,
    operations: Vec<Json<'a>>,
    shows_private: bool,
}

impl<'w, 'a> Patch<'w, 'a> {
    pub fn new(write: &'w Write<'a>, stored: Cursor<'a>) -> Self {
        Self { write, stored, operations: Vec::new(), shows_private: false }
    }

    pub fn remove(self, path: &Path<'a>) -> Self {
        self.change("remove", path, Json::Null)
    }

    /// Sets a member of a map, whether or not it exists yet.
    pub fn set(self, path: &Path<'a>, value: Json<'a>) -> Self {
        self.change("add", path, value)
    }

    pub fn replace(self, path: &Path<'a>, value: Json<'a>) -> Self {
        self.change("replace", path, value)
    }

    fn change(mut self, operation: &'static str, path: &Path<'a>, value: Json<'a>) -> Self {
        if self.operations.is_empty() {
            self.test_items(path);
        }
        self.push_value(operation, path, value);
        self
    }

    /// Adds a `test` operation for each list item on the path, so that the patch fails if the item has moved by then.
    fn test_items(&mut self, path: &Path<'a>) {
        let mut here = self.stored;
        let mut reached = Path::default();
        for step in &path.0 {
            let keys = Keys::of(here.arena, here.shape).filter(|_| matches!(step, Step::Index(_)));
            here = here.enter(*step);
            reached.0.push(*step);
            match keys.as_ref().map(|keys| keys.members.first()) {
                // The name of an item is never private, even in a list whose values are.
                Some(Some(("name", _))) => {
                    self.push("test", &reached.join(&[Step::Key("name")]), here.object.get("name"))
                }
                Some(Some((key, _))) => self.push_value("test", &reached.join(&[Step::Key(key)]), here.object.get(key)),
                Some(None) => self.push_value("test", &reached, here.object),
                None => {}
            }
        }
    }

    fn push_value(&mut self, operation: &'static str, path: &Path<'a>, value: Json<'a>) {
        self.shows_private |=
            value.is_set() && (privacy::is_private(self.write.kind, path) || privacy::holds_private(value));
        self.push(operation, path, value);
    }

    fn push(&mut self, operation: &'static str, path: &Path<'a>, value: Json<'a>) {
        let arena = self.stored.arena;
        self.shows_private |= path.keys().chain([value.text()]).any(privacy::embeds_private);
        let members =
            [("op", Json::Text(operation)), ("path", Json::Text(arena.text(&path.pointer()))), ("value", value)];
        self.operations.push(arena.map(members.into_iter().filter(|(_, value)| value.is_set())));
    }

    /// Ends a sentence of advice with the command, on a line of its own, or with a full stop if it cannot be shown.
    pub fn after(self, advice: &str) -> String {
        self.command().map_or_else(|| format!("{advice}."), |command| format!("{advice}:\n{command}"))
    }

    /// Returns `None` if the command would show a private value, or cannot be printed as it is.
    fn command(self) -> Option<String> {
        let Write { group, kind, name, namespace, .. } = *self.write;
        let target = format!("{}{}{group}/{name}", kind.to_lowercase(), if group.is_empty() { "" } else { "." });
        let namespace = if namespace.is_empty() { String::new() } else { format!(" -n {}", quoted(namespace)) };
        let patch = self.stored.arena.list(self.operations).to_string();
        let command = format!("kubectl patch {}{namespace} --type json -p {}", quoted(&target), quoted(&patch));
        (!self.shows_private && !command.contains(is_unprintable)).then_some(command)
    }
}

/// Quotes text so that a POSIX shell reads it as one word.
fn quoted(word: &str) -> String {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-./:_".contains(&byte));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

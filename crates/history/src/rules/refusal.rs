//! Reads the `Status` of a refusal: whether a retry can mend it, and what may be shown of it.

use write_guard_policy::report::Words;
use write_guard_server::privacy;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::text::shorten;

use crate::event::Event;
use crate::input::Verb;

/// The beginnings of the messages with which the server answers a faulty request with 500.
const FAULTY_REQUESTS: [&str; 2] = ["failed to create typed patch object", "etcdserver: request is too large"];
/// Parts of the messages with which the server tells a writer to wait.
const WAITS: [&str; 4] = [
    "exceeded quota",
    "status unknown for quota",
    "because it is being terminated",
    "custom resource definition is terminating",
];

#[derive(Clone, Copy)]
pub struct Refusal<'a> {
    pub code: u16,
    pub verb: Verb,
    pub status: Json<'a>,
}

impl<'a> Refusal<'a> {
    pub fn message(self) -> &'a str {
        self.status.get("message").text()
    }

    /// Whether the request itself is at fault, so that neither waiting nor ignoring the answer is right.
    pub fn is_lasting(self) -> bool {
        match self.code {
            401 | 408 | 410 | 429 => false,
            404 if self.verb == Verb::Delete => false,
            409 if self.verb == Verb::Create => false,
            400..500 => !WAITS.iter().any(|wait| self.message().contains(wait)),
            _ => FAULTY_REQUESTS.iter().any(|start| self.message().starts_with(start)),
        }
    }

    fn cause(self) -> Json<'a> {
        self.status.at("details.causes").item(0)
    }

    /// The first field that the server names, which it writes as in `spec.ports[0].port` or `data[key]`.
    pub fn path(self) -> Path<'a> {
        let mut rest = self.cause().get("field").text().trim_start_matches('.');
        let mut steps = Vec::new();
        while !rest.is_empty() && !rest.starts_with('<') {
            let (step, after) = match rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                // An apply names an item by its keys, which may be private.
                Some((inside, _)) if inside.is_empty() || inside.contains('=') => break,
                Some((inside, after)) => (inside.parse().map_or(Step::Key(inside), Step::Index), after),
                None => {
                    let end =
                        rest.char_indices().skip(1).find(|(_, c)| matches!(c, '.' | '[')).map_or(rest.len(), |at| at.0);
                    let (key, after) = rest.split_at(end);
                    (Step::Key(key), after)
                }
            };
            steps.push(step);
            rest = after.trim_start_matches('.');
        }
        Path(steps)
    }

    /// Says why the server has refused, and the remedy. The server's own words may quote any value of the object, so
    /// they are cut short unless nothing in it is private.
    pub fn words(self, event: &Event<'_, 'a>, exists: bool) -> Words {
        let (path, message) = (self.path(), self.message());
        let seen = [event.body, event.object, event.admitted.get("object")];
        let is_public = !privacy::is_private(event.target.kind, &path)
            && seen.iter().any(|object| object.get("metadata").get("name").is_set())
            && !seen.into_iter().any(privacy::holds_private);
        let shown = |text: &str| {
            let first_line = text.split(['\n', '{']).next().unwrap_or_default();
            let gist = first_line.split(": ").next().filter(|gist| !gist.contains(['=', '`'])).unwrap_or_default();
            let is_immutable = if text.ends_with("field is immutable") { ": field is immutable" } else { "" };
            if is_public && first_line == text {
                shorten(text, 200)
            } else {
                format!("{}{is_immutable}", shorten(gist, 100))
            }
        };
        let mend = "Mend the request: sending it again cannot succeed.";
        let (reason, remedy) = match self.code {
            409 if self.cause().get("reason").text() == "FieldManagerConflict" => (
                format!("{path}: {}", shown(self.cause().get("message").text())),
                "Leave the field out of the apply, or force it if the field is yours.",
            ),
            409 => ("it is for a version that is no longer stored".into(), "Read the object again before each retry."),
            404 if exists && !event.subresource().is_empty() => (
                format!("its kind has no {} subresource", event.subresource()),
                "Turn the subresource on in the CRD, or write to the object itself.",
            ),
            404 => (shorten(message, 200), "Stop retrying when the object is gone, or create what is missing first."),
            403 if message.contains("\" cannot ") && message.contains(": User \"") => (
                shorten(message.split_once(": ").map_or(message, |(_, rest)| rest), 200),
                "Grant that permission with RBAC.",
            ),
            _ if path.0.is_empty() => (shown(message), mend),
            _ => (format!("{path}: {}", shown(self.cause().get("message").text())), mend),
        };
        (reason, remedy.into())
    }
}

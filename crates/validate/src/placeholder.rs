//! Placeholders in text, as envsubst, Flux, Kustomize's `vars`, Go templates and Argo CD's Vault plugin write them.

use write_guard_value::json::Json;

/// How each kind of placeholder opens and closes. `$NAME` is the one other kind.
const BRACKETS: [(&str, &str); 4] = [("${", "}"), ("$(", ")"), ("{{", "}}"), ("<path:", ">")];

/// A text with at least one placeholder.
pub struct Unfilled<'t> {
    /// The text before, between and after the placeholders, which no substitution changes.
    literals: Vec<&'t str>,
}

impl<'t> Unfilled<'t> {
    /// Returns `None` if the text has no placeholder. It also does for a text of several lines, which is probably a
    /// script or a file with variables of its own.
    pub fn of(text: &'t str) -> Option<Self> {
        if text.trim_end().contains('\n') {
            return None;
        }
        let mut literals = Vec::new();
        let mut start = 0;
        for (at, _) in text.match_indices(['$', '{', '<']) {
            if let Some(length) = text.get(at..).filter(|_| at >= start).and_then(placeholder_length) {
                literals.push(text.get(start..at)?);
                start = at + length;
            }
        }
        (start > 0).then(|| {
            literals.extend(text.get(start..));
            Self { literals }
        })
    }

    /// Whether the text consists only of placeholders, so that it may become any value.
    pub fn is_whole(&self) -> bool {
        self.literals.iter().all(|literal| literal.trim().is_empty())
    }

    /// Returns the text with every placeholder replaced by `filling`.
    pub fn filled_with(&self, filling: &str) -> String {
        self.literals.join(filling)
    }

    /// Whether some substitution turns it into this value.
    pub fn may_become(&self, value: Json<'_>) -> bool {
        match value.read() {
            Json::Text(text) => self.fits(text).is_some(),
            Json::Null | Json::List(_) | Json::Map(_) => self.is_whole(),
            scalar => self.fits(&scalar.to_string()).is_some(),
        }
    }

    fn fits(&self, text: &str) -> Option<()> {
        let [first, middle @ .., last] = self.literals.as_slice() else { return None };
        let inner = text.strip_prefix(first)?.strip_suffix(last)?;
        middle.iter().try_fold(inner, |rest, literal| Some(rest.split_once(literal)?.1)).map(drop)
    }
}

/// The length of the placeholder that a text begins with. One that is never closed takes the rest of the text.
fn placeholder_length(text: &str) -> Option<usize> {
    if let Some((_, closing)) = BRACKETS.iter().find(|(opening, _)| text.starts_with(opening)) {
        let end = text.find(closing).map_or(text.len(), |at| at + closing.len());
        // A default may hold a placeholder of its own, as in `${A:-${B}}`.
        return Some(end + text.get(end..)?.bytes().take_while(|byte| *byte == b'}').count());
    }
    let name = text.strip_prefix('$').filter(|name| name.starts_with(|c: char| c.is_ascii_uppercase()))?;
    Some(1 + name.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count())
}

/// Whether any key or string in a value passes the test.
pub fn any_text(value: Json<'_>, test: &impl Fn(&str) -> bool) -> bool {
    test(value.text())
        || value.items().iter().any(|item| any_text(*item, test))
        || value.members().iter().any(|(key, value)| test(key) || any_text(*value, test))
}

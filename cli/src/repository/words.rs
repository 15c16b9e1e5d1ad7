//! Searches the text that a unit is rendered from. A unit that never mentions a name need not be rendered to look for it.

use memchr::memmem;

use crate::input::files;
use crate::render::Content;

pub struct Words(Vec<Content>);

impl Words {
    pub fn of(contents: Vec<Content>) -> Self {
        let is_utf16 = |content: &Content| content.starts_with(&[0xff, 0xfe]) || content.starts_with(&[0xfe, 0xff]);
        Self(
            contents
                .into_iter()
                .map(|content| if is_utf16(&content) { files::decode(&content).as_bytes().into() } else { content })
                .collect(),
        )
    }

    /// Whether the text has this, with no letter or digit on either side.
    pub fn has(&self, word: &str) -> bool {
        let finder = memmem::Finder::new(word);
        self.0.iter().any(|content| {
            let is_edge =
                |at: Option<usize>| at.and_then(|at| content.get(at)).is_none_or(|byte| !byte.is_ascii_alphanumeric());
            // In JSON, a line of a longer text begins after `\n`.
            let begins = |at: usize| is_edge(at.checked_sub(1)) || content[..at].ends_with(b"\\n");
            finder.find_iter(content).any(|at| begins(at) && is_edge(Some(at + word.len())))
        })
    }

    /// Whether it has an object of this kind, or a template for one.
    pub fn has_kind(&self, kind: &str) -> bool {
        let forms = [
            format!("kind: {kind}"),
            format!("kind: \"{kind}"),
            format!("kind: '{kind}"),
            format!("kind\":\"{kind}"),
            format!("kind\": \"{kind}"),
        ];
        self.has(kind) && forms.iter().any(|form| self.has(form))
    }
}

/// The parts that prefixes, variables and templates put a name together from.
pub fn parts_of(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty())
}

/// Whether a name as it is written in a file may become this name in a rendering.
pub fn may_become(written: &str, rendered: &str) -> bool {
    !written.is_empty() && (rendered.contains(written) || written.contains("${"))
}

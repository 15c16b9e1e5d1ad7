//! Pads a YAML text so that libyaml-safer reads it as kubectl does.
//!
//! The two parsers differ at three pieces of syntax. Only a parser can tell whether such a piece stands inside a string
//! or a comment, so the padding is chosen to do no harm there: it is text, which [`strip`] removes from the string.
//!
//! | Text      | Without padding                             | With padding (`_`)                             |
//! |-----------|---------------------------------------------|------------------------------------------------|
//! | `"it\'s"` | An error, though kubectl knows this escape  | `"it\\_'s"` is read, and stripped to `it's`    |
//! | `[a:, b]` | An error, though kubectl reads `a:` as text | `[a:_, b]` is read, and `a:_` stripped to `a:` |
//! | `[!a, b]` | A panic                                     | `[!_a, b]` is an ordinary syntax error         |

use std::borrow::Cow;

/// A Unicode noncharacter, which is reserved for a program's own use.
const PAD: &str = "\u{fde7}";
const BACKSLASH_AND_PAD: &str = "\\\u{fde7}";

/// Where a text was padded.
#[derive(Default)]
pub struct Padding(Vec<Insertion>);

struct Insertion {
    /// The offset just after it, in the padded text.
    end: usize,
    /// The bytes that were added up to there.
    total_added: usize,
}

impl Padding {
    /// Turns an offset in the padded text into one in the original.
    pub fn original_offset(&self, offset: usize) -> usize {
        let earlier = &self.0[..self.count_before(offset)];
        offset - earlier.last().map_or(0, |insertion| insertion.total_added)
    }

    /// Whether there is any padding between two offsets of the padded text.
    pub fn is_between(&self, start: usize, end: usize) -> bool {
        self.count_before(start) < self.count_before(end)
    }

    fn count_before(&self, offset: usize) -> usize {
        self.0.partition_point(|insertion| insertion.end <= offset)
    }
}

/// Returns the text to give to the parser. Most texts need no padding, and are not copied.
pub fn pad(text: &str) -> (Cow<'_, [u8]>, Padding) {
    let mut padded = String::new();
    let mut insertions = Vec::new();
    let mut copied = 0;
    for at in memchr::memchr3_iter(b'\\', b':', b'!', text.as_bytes()) {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let padding = match text.as_bytes()[at] {
            b'\\' if escapes_an_apostrophe(before, after) => BACKSLASH_AND_PAD,
            b':' if is_colon_in_plain_text(before, after) => PAD,
            b'!' if is_tag_before_comma(after) => PAD,
            _ => continue,
        };
        padded.push_str(&text[copied..=at]);
        padded.push_str(padding);
        copied = at + 1;
        insertions.push(Insertion { end: padded.len(), total_added: padded.len() - copied });
    }
    if insertions.is_empty() {
        return (text.as_bytes().into(), Padding::default());
    }
    padded.push_str(&text[copied..]);
    (padded.into_bytes().into(), Padding(insertions))
}

/// Takes the padding out of a scalar's value.
pub fn strip(value: &str) -> String {
    value.replace(BACKSLASH_AND_PAD, "").replace(PAD, "")
}

fn escapes_an_apostrophe(before: &str, after: &str) -> bool {
    let earlier_backslashes = || before.bytes().rev().take_while(|byte| *byte == b'\\').count();
    after.starts_with('\'') && earlier_backslashes().is_multiple_of(2)
}

/// Whether a colon touches a bracket, a comma or a `?`, and belongs to unquoted text. In `{"a":[1]}` it ends a key.
fn is_colon_in_plain_text(before: &str, after: &str) -> bool {
    if !after.starts_with([',', '?', '[', ']', '{', '}']) {
        return false;
    }
    let before = before.trim_end();
    !before.is_empty() && !before.ends_with(['"', '\'', '[', ']', '{', '}', ',']) && !ends_with_alias_or_tag(before)
}

/// Whether a text ends with an alias or a tag, as `{*name` and `key: !name` do. In `[a *b` the `*` is only text.
fn ends_with_alias_or_tag(text: &str) -> bool {
    let before_name = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    let before = before_name.trim_end_matches(['*', '!']);
    let begins_a_node = || before.ends_with(": ") || before.trim_end().ends_with(['{', '[', ',', '?']);
    before_name.ends_with(['*', '!']) && begins_a_node()
}

/// Whether the text after a `!` runs into a comma. Of several `!` in one tag, it is enough to pad the last.
fn is_tag_before_comma(after: &str) -> bool {
    let tag = after.split(|c: char| c.is_whitespace() || c == '!').next().unwrap_or_default();
    // A tag in angle brackets may hold commas, as `!<tag:yaml.org,2002:str>` does.
    if tag.starts_with('<') { tag.contains(">,") } else { tag.contains(',') }
}

//! Reads valid JSON as YAML events. The YAML parser itself refuses some JSON, such as an escaped emoji or a long key.

use libyaml_safer::{EventData, MappingStyle, ScalarStyle, SequenceStyle};
use serde_json::Value;

/// Returns the next event at or after `from`, with its start and its end, or `None` if the text there is not JSON.
pub fn next(text: &str, from: usize) -> Option<(EventData, usize, usize)> {
    let rest = text[from..].trim_start_matches(|c: char| c.is_ascii_whitespace() || c == ',' || c == ':');
    let start = text.len() - rest.len();
    let (anchor, tag, implicit) = (None, None, true);
    let bracket = match rest.bytes().next() {
        None => return Some((EventData::StreamEnd, start, start)),
        Some(b'{') => EventData::MappingStart { anchor, tag, implicit, style: MappingStyle::Flow },
        Some(b'[') => EventData::SequenceStart { anchor, tag, implicit, style: SequenceStyle::Flow },
        Some(b'}') => EventData::MappingEnd,
        Some(b']') => EventData::SequenceEnd,
        Some(_) => {
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
            let (value, style) = match values.next()?.ok()? {
                Value::String(text) => (text, ScalarStyle::DoubleQuoted),
                _ => (rest[..values.byte_offset()].into(), ScalarStyle::Plain),
            };
            let scalar = EventData::Scalar { anchor, tag, value, plain_implicit: true, quoted_implicit: true, style };
            return Some((scalar, start, start + values.byte_offset()));
        }
    };
    Some((bracket, start, start + 1))
}

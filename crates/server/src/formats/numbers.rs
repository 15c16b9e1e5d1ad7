//! Formats that encode numbers or bytes.

/// Whether the text has the syntax of a quantity. The server accepts one of any size, and even one without digits.
pub fn is_quantity(text: &str) -> bool {
    let digits = |text| str::trim_start_matches(text, |c: char| c.is_ascii_digit());
    let rest = digits(text.strip_prefix(['+', '-']).unwrap_or(text));
    let suffix = rest.strip_prefix('.').map_or(rest, digits);
    let units = ["", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let is_exponent = suffix.strip_prefix(['e', 'E']).is_some_and(|power| power.parse::<i64>().is_ok());
    !text.is_empty() && (units.contains(&suffix) || is_exponent)
}

/// Whether the text is padded base64, and not empty.
pub(crate) fn is_base64(text: &str) -> bool {
    let content = text.strip_suffix("==").or(text.strip_suffix('=')).unwrap_or(text);
    let is_digit = |c: u8| c.is_ascii_alphanumeric() || c == b'+' || c == b'/';
    !text.is_empty() && text.len().is_multiple_of(4) && content.bytes().all(is_digit)
}

/// Whether the text is a UUID, of `version` if one is given. Each of its dashes is optional.
pub(super) fn is_uuid(text: &str, version: Option<char>) -> bool {
    let mut rest = text;
    for (group, length) in [8, 4, 4, 4, 12].into_iter().enumerate() {
        let start = if group > 0 { rest.strip_prefix('-').unwrap_or(rest) } else { rest };
        let Some((digits, after)) = start.split_at_checked(length) else { return false };
        let is_marked = match (group, version) {
            (2, Some(version)) => digits.starts_with(version),
            (3, Some('4' | '5')) => digits.starts_with(['8', '9', 'a', 'b', 'A', 'B']),
            _ => true,
        };
        if !is_marked || !digits.bytes().all(|c| c.is_ascii_hexdigit()) {
            return false;
        }
        rest = after;
    }
    rest.is_empty()
}

//! Shortens a message to a number of bytes, dropping whole words and whole steps of a path.

use super::text::shorten;

const GAP: &str = "...";
/// A path is never shortened to fewer bytes than this to make room for the other words.
const SHORT_PATH: usize = 24;

/// Shortens a clause that names a field. The path loses its leading steps first, and then the clause loses its last
/// words. The field's own name always stays.
pub fn clause(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let mut words: Vec<String> = outside_quotes(text, |c| c == ' ').map(|word| word.trim_start().into()).collect();
    let is_path = |word: &str| word.starts_with(char::is_alphabetic) && word.trim_end_matches('.').contains(['.', '[']);
    let path = words.iter().enumerate().filter(|(_, word)| is_path(word)).max_by_key(|(_, word)| word.len());
    let path = path.map(|(at, _)| at);
    if let Some(word) = path.and_then(|at| words.get_mut(at)) {
        let room = bytes.saturating_sub(text.len() - word.len()).max(SHORT_PATH);
        *word = shorten(&inner_steps(word, room), bytes.saturating_sub(2 * (GAP.len() + 1)));
    }
    let mut length = words.iter().map(|word| word.len() + 1).sum::<usize>().saturating_sub(1);
    if length > bytes {
        // One ellipsis stands for the words dropped after the path, and one for those dropped before it.
        let mut side_with_gap = None;
        for (at, word) in words.iter_mut().enumerate().rev().filter(|(at, _)| Some(*at) != path) {
            if length <= bytes {
                break;
            }
            length -= std::mem::take(word).len() + 1;
            let side = Some(at).cmp(&path);
            if side_with_gap != Some(side) {
                side_with_gap = Some(side);
                *word = GAP.into();
                length += GAP.len() + 1;
            }
        }
    }
    words.retain(|word| !word.is_empty());
    shorten(&words.join(" "), bytes)
}

/// Keeps the leading sentences that fit. If the first sentence is too long, it is cut before an ", or", or else after a
/// word.
pub fn sentences(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let head = text.get(..text.floor_char_boundary(bytes + 1)).unwrap_or_default();
    if let Some((whole, _)) = head.rsplit_once(". ").or_else(|| head.rsplit_once(", or ")) {
        return format!("{whole}.");
    }
    let head = text.get(..text.floor_char_boundary(bytes.saturating_sub(GAP.len()))).unwrap_or_default();
    head.rsplit_once(' ').map(|(words, _)| format!("{words} {GAP}")).unwrap_or_default()
}

/// Keeps as many of a path's last steps as fit, and at least its last name.
fn inner_steps(path: &str, bytes: usize) -> String {
    if path.len() <= bytes {
        return path.into();
    }
    let steps: Vec<&str> = outside_quotes(path, |c| c == '.' || c == '[').collect();
    let (mut tail, mut has_name) = (String::new(), false);
    for step in steps.iter().rev() {
        if has_name && GAP.len() + step.len() + tail.len() > bytes {
            return format!("{GAP}{}", tail.trim_start_matches('.'));
        }
        has_name |= !step.starts_with('[') || step.starts_with("[\"");
        tail.insert_str(0, step);
    }
    tail
}

/// Splits before each separator that is not inside double quotes.
fn outside_quotes(text: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped, mut start) = (false, false, 0);
    let separators = text.char_indices().filter(move |&(at, c)| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        at > 0 && !is_quoted && is_separator(c)
    });
    let ends = separators.map(|(at, _)| at).chain([text.len()]);
    ends.filter_map(move |end| text.get(std::mem::replace(&mut start, end)..end))
}

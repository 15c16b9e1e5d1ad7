//! Shortens a message by whole sentences, whole values and whole steps of a path, and never by single words.

const GAP: &str = "...";
/// A path is not shortened to fewer bytes than this, because the last name alone often says too little.
const SHORT_PATH: usize = 40;

/// Fits a clause into `bytes` by dropping the leading steps of its paths, the longest first. Returns `None` if that is
/// not enough.
pub fn with_shorter_paths(clause: &str, bytes: usize) -> Option<String> {
    let mut words: Vec<String> = outside_quotes(clause, |c| c == ' ').map(|word| word.trim_start().into()).collect();
    let mut excess = clause.len().saturating_sub(bytes);
    let is_path = |word: &&mut String| word.starts_with(char::is_alphabetic) && word.contains(['.', '[']);
    // No clause has more than two paths.
    for _ in 0..2 {
        if let Some(path) = words.iter_mut().filter(is_path).max_by_key(|path| path.len()).filter(|_| excess > 0) {
            let shorter = inner_steps(path, path.len().saturating_sub(excess).max(SHORT_PATH));
            if shorter.len() < path.len() {
                excess = excess.saturating_sub(path.len() - shorter.len());
                *path = shorter;
            }
        }
    }
    (excess == 0).then(|| words.join(" "))
}

/// Drops the part of a clause that reads `(old -> new)`.
pub fn without_values(clause: &str) -> String {
    let mut parts = outside_quotes(clause, |c| c == '(' || c == ')').peekable();
    let mut kept = String::new();
    while let Some(part) = parts.next() {
        match parts.next_if(|next| part.starts_with('(') && part.contains(" -> ") && next.starts_with(')')) {
            Some(after) => kept = kept.trim_end().to_owned() + after.get(1..).unwrap_or_default(),
            None => kept.push_str(part),
        }
    }
    kept
}

/// Returns a text's first sentence.
pub fn first_sentence(text: &str) -> &str {
    text.find(". ").and_then(|end| text.get(..=end)).unwrap_or(text)
}

/// Keeps the leading sentences that fit into `bytes`, which may be none.
pub fn sentences(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let head = text.get(..text.floor_char_boundary(bytes + 1)).unwrap_or_default();
    head.rfind(". ").and_then(|end| text.get(..=end)).unwrap_or_default()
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
            // An index says nothing without the name of its list.
            let is_index = |step: &&str| step.starts_with('[') && !step.starts_with("[\"");
            let named: String = outside_quotes(&tail, |c| c == '.' || c == '[').skip_while(is_index).collect();
            return format!("{GAP}{}", named.trim_start_matches('.'));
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

//! Paths with wildcards, as used in locks, in overrides and in the table of built-in kinds.

use std::fmt;

use super::json::{Json, zip_members};
use super::pairing::{Pair, pair_items, pair_items_by};
use super::path::{Path, Step};
use super::{budget, glob};

/// One step of a [`Pattern`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A member's name, in which `*` is a wildcard.
    Key(&'a str),
    /// One item.
    Index(usize),
    /// `[*]`: every item or member.
    Any,
}

impl Token<'_> {
    /// Whether it selects the member that has this key.
    pub fn selects(self, key: &str) -> bool {
        self == Self::Any || matches!(self, Self::Key(pattern) if matches_key(pattern, key))
    }
}

/// A path such as `spec.containers[*].name` or `metadata.labels["example.com/*"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pattern<'a>(pub Vec<Token<'a>>);

/// Why a text is not a valid [`Pattern`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} at character {position}")]
pub struct PatternError {
    /// What the parser expected to find.
    pub expected: &'static str,
    /// The position of the character at fault, counted from 1.
    pub position: usize,
}

/// Returns the keys that identify the items of the list at a path. Without keys, items are paired by index.
pub type ListKeys<'k, 'a> = dyn FnMut(&Path<'a>) -> Vec<&'a str> + 'k;
/// Receives a path with its old and its new value.
pub type Visit<'v, 'a> = dyn FnMut(&mut Path<'a>, Json<'a>, Json<'a>) + 'v;

impl<'a> Pattern<'a> {
    /// Reads a pattern.
    pub fn parse(text: &'a str) -> Result<Self, PatternError> {
        budget::charge(500 + 60 * text.len());
        let mut tokens = Vec::new();
        let mut rest = text;
        while !rest.is_empty() || tokens.is_empty() {
            let position = || text.chars().count() - rest.chars().count() + 1;
            let (token, after) =
                next_token(rest, &tokens).map_err(|expected| PatternError { expected, position: position() })?;
            tokens.push(token);
            rest = after;
        }
        Ok(Self(tokens))
    }

    /// Reads a pattern that is known to be valid, such as one from the project's own tables. An empty or invalid text
    /// gives the root.
    pub fn known(text: &'a str) -> Self {
        Self::parse(text).unwrap_or_default()
    }

    /// Whether `path` is a match or lies under one.
    pub fn covers(&self, path: &Path<'_>) -> bool {
        budget::charge(20) && self.0.len() <= path.0.len() && self.overlaps(path)
    }

    /// Whether `path` is a match, or lies under or above one.
    pub fn overlaps(&self, path: &Path<'_>) -> bool {
        budget::charge_each(self.0.len(), 40)
            && self.0.iter().zip(&path.0).all(|pair| match pair {
                (Token::Any, _) => true,
                (Token::Key(pattern), Step::Key(key) | Step::Named(key)) => matches_key(pattern, key),
                (Token::Index(wanted), Step::Index(index) | Step::Removed(index)) => wanted == index,
                _ => false,
            })
    }

    /// Whether some path is, or lies under, a match of both.
    pub fn meets(&self, other: &Pattern<'_>) -> bool {
        self.0.iter().zip(&other.0).all(|pair| match pair {
            (Token::Any, _) | (_, Token::Any) => true,
            (Token::Key(a), Token::Key(b)) => matches_key(a, b) || matches_key(b, a),
            (a, b) => a == b,
        })
    }

    /// Whether every match of `other` is, or lies under, a match of this pattern. `other` has no globs.
    pub fn includes(&self, other: &Pattern<'_>) -> bool {
        self.0.len() <= other.0.len() && self.meets(other)
    }

    /// Returns the keys before the first index or `[*]`, as a path.
    pub fn leading_keys(&self) -> Path<'a> {
        Path(
            self.0
                .iter()
                .map_while(|token| if let Token::Key(key) = token { Some(Step::Key(key)) } else { None })
                .collect(),
        )
    }

    /// Visits each match whose old and new values differ.
    pub fn changed<'j>(&self, old: Json<'j>, new: Json<'j>, keys: &mut ListKeys<'_, 'j>, visit: &mut Visit<'_, 'j>)
    where
        'a: 'j,
    {
        descend(&self.0, &mut Path::default(), old, new, keys, visit);
    }

    /// Like [`Self::changed`], pairing items by index as the server's own checks do.
    pub fn changed_in_place<'j>(&self, old: Json<'j>, new: Json<'j>, visit: &mut Visit<'_, 'j>)
    where
        'a: 'j,
    {
        self.changed(old, new, &mut |_| Vec::new(), visit);
    }
}

impl fmt::Display for Pattern<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_name = |key: &str| !key.is_empty() && key.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        self.0.iter().enumerate().try_for_each(|(at, token)| match token {
            Token::Key(key) if is_name(key) => write!(f, "{}{key}", if at == 0 { "" } else { "." }),
            Token::Key(key) => write!(f, "[\"{key}\"]"),
            Token::Index(index) => write!(f, "[{index}]"),
            Token::Any => f.write_str("[*]"),
        })
    }
}

/// Reads the token that follows `earlier`, and returns it with the rest of the text. An error says what was expected.
fn next_token<'a>(text: &'a str, earlier: &[Token<'_>]) -> Result<(Token<'a>, &'a str), &'static str> {
    if let Some(inner) = text.strip_prefix('[') {
        if let Some((quoted, end)) =
            inner.strip_prefix('"').zip(Some("\"]")).or(inner.strip_prefix('\'').zip(Some("']")))
        {
            let (key, rest) = quoted.split_once(end).ok_or("a closing quote and ] for the key")?;
            return Ok((Token::Key(key), rest));
        }
        let (index, rest) = inner.split_once(']').ok_or("a closing ] for the [")?;
        return match index {
            "*" => Ok((Token::Any, rest)),
            _ => Ok((Token::Index(index.parse().map_err(|_| "*, a number or a quoted key in the brackets")?), rest)),
        };
    }
    let text =
        if earlier.is_empty() { text } else { text.strip_prefix('.').ok_or(". or [ (write odd keys as [\"a/b\"])")? };
    let ends_name = |c: char| matches!(c, '.' | '[' | ']' | '"' | '\'' | '/' | '$' | ',') || c.is_whitespace();
    match text.split_at_checked(text.find(ends_name).unwrap_or(text.len())) {
        Some((name, rest)) if !name.is_empty() => Ok((Token::Key(name), rest)),
        _ => Err("a field name, as in spec.replicas,"),
    }
}

fn descend<'a>(
    tokens: &[Token<'a>],
    path: &mut Path<'a>,
    old: Json<'a>,
    new: Json<'a>,
    keys: &mut ListKeys<'_, 'a>,
    visit: &mut Visit<'_, 'a>,
) {
    // Following a plain key is cheaper than comparing, so values are compared only at a wildcard, at the end, and where
    // that may save parsing them.
    let is_plain = matches!(tokens.first(), Some(Token::Key(key)) if is_literal(key));
    let is_same = if is_plain { !old.is_parsed() && old.is_plainly_equal(new) } else { old == new };
    if is_same {
        return;
    }
    let Some((token, rest)) = tokens.split_first() else { return visit(path, old, new) };
    let has_items = old.is_list() || new.is_list();
    let mut steps: Vec<Pair<'a>> = match *token {
        Token::Key(key) if is_plain && !has_items => {
            return path.within(Step::Key(key), |path| descend(rest, path, old.get(key), new.get(key), keys, visit));
        }
        Token::Index(index) => vec![(Step::Index(index), old.item(index), new.item(index))],
        Token::Any if has_items => pair_items(old, new, &keys(path)),
        Token::Key(pattern) if has_items => named_items(pattern, old, new, rest),
        Token::Any | Token::Key(_) => Vec::new(),
    };
    // One side may be a map although the other is a list.
    steps.extend(
        zip_members(old, new).filter(|&(key, ..)| token.selects(key)).map(|(key, old, new)| (Step::Key(key), old, new)),
    );
    for (step, old, new) in steps {
        path.within(step, |path| descend(rest, path, old, new, keys, visit));
    }
}

/// Whether a key in a pattern matches only itself.
pub fn is_literal(key: &str) -> bool {
    !key.bytes().any(|byte| byte == b'*' || byte == b'\\')
}

/// Whether a pattern matches a key, either as it is or as messages print it, with special characters escaped.
fn matches_key(pattern: &str, key: &str) -> bool {
    let as_printed = || {
        let printed = if budget::charge_each(key.len(), 100) { format!("{key:?}") } else { String::new() };
        glob::matches(pattern, printed.get(1..printed.len().saturating_sub(1)).unwrap_or_default())
    };
    glob::matches(pattern, key) || pattern.contains('\\') && as_printed()
}

/// The members that may be a list item's key: its name, a condition's type, and a taint's key.
pub const ITEM_KEYS: [&str; 3] = ["name", "type", "key"];

/// Returns the key of a list item, if the pattern matches it. A string, such as a finalizer, is its own key, and an
/// item that has a name has no other.
pub(crate) fn selected_key<'a>(pattern: &str, item: Json<'a>) -> Option<&'a str> {
    let [name, others @ ..] = ITEM_KEYS;
    match item.as_text().or_else(|| item.get(name).as_text()) {
        Some(key) => matches_key(pattern, key).then_some(key),
        None => others.iter().filter_map(|member| item.get(member).as_text()).find(|key| matches_key(pattern, key)),
    }
}

/// Pairs the items that a key selects in a list. `rest` is the remainder of the pattern.
pub(crate) fn named_items<'a>(pattern: &str, old: Json<'a>, new: Json<'a>, rest: &[Token<'_>]) -> Vec<Pair<'a>> {
    let named = |(step, old, new): Pair<'a>| {
        let key = selected_key(pattern, old).or_else(|| selected_key(pattern, new))?;
        Some((if rest.is_empty() { Step::Named(key) } else { step }, old, new))
    };
    pair_items_by(old, new, |_, item| selected_key(pattern, item)).into_iter().filter_map(named).collect()
}

//! Paths with wildcards, as locks, overrides and the table of built-in kinds write them.

use std::hash::Hash;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::value::glob;
use crate::value::json::{Json, zip_members};
use crate::value::path::{Path, Step};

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

/// A path such as `spec.containers[*].name` or `metadata.labels["example.com/*"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pattern<'a>(pub Vec<Token<'a>>);

/// Why a text is no [`Pattern`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} at character {position}")]
pub struct PatternError {
    /// What would have been right.
    pub expected: &'static str,
    /// Counted from 1.
    pub position: usize,
}

/// Gives the members that identify the items of the list at a path; none pairs them by index.
pub(crate) type ListKeys<'k, 'a> = dyn FnMut(&Path<'a>, Json<'a>) -> Vec<&'a str> + 'k;
/// Receives a place with its old and new value.
pub(crate) type Visit<'v, 'a> = dyn FnMut(&mut Path<'a>, Json<'a>, Json<'a>) + 'v;

impl<'a> Pattern<'a> {
    /// Reads a pattern.
    pub fn parse(text: &'a str) -> Result<Self, PatternError> {
        let mut tokens = Vec::new();
        let mut rest = text;
        while !rest.is_empty() || tokens.is_empty() {
            let position = || text.chars().count() - rest.chars().count() + 1;
            let (token, after) = next_token(rest, tokens.is_empty())
                .map_err(|expected| PatternError { expected, position: position() })?;
            tokens.push(token);
            rest = after;
        }
        Ok(Self(tokens))
    }

    /// For the project's own tables, whose patterns a test checks. The empty text is the root.
    pub(crate) fn known(text: &'a str) -> Self {
        Self::parse(text).unwrap_or_default()
    }

    /// Whether `path` is a match or lies under one.
    pub fn covers(&self, path: &Path<'_>) -> bool {
        self.0.len() <= path.0.len() && self.overlaps(path)
    }

    /// Whether `path` is a match, or lies under or above one.
    pub(crate) fn overlaps(&self, path: &Path<'_>) -> bool {
        self.0.iter().zip(&path.0).all(|pair| match pair {
            (Token::Any, _) => true,
            (Token::Key(pattern), Step::Key(key) | Step::Named(key)) => glob::matches(pattern, key),
            (Token::Index(wanted), Step::Index(index) | Step::Removed(index)) => wanted == index,
            _ => false,
        })
    }

    /// Visits each match whose old and new values differ.
    pub(crate) fn changed<'j>(
        &self,
        old: Json<'j>,
        new: Json<'j>,
        keys: &mut ListKeys<'_, 'j>,
        visit: &mut Visit<'_, 'j>,
    ) where
        'a: 'j,
    {
        descend(&self.0, &mut Path::default(), old, new, keys, visit);
    }

    /// Like [`Self::changed`], pairing items by index as the server's own checks do.
    pub(crate) fn changed_in_place<'j>(&self, old: Json<'j>, new: Json<'j>, visit: &mut Visit<'_, 'j>)
    where
        'a: 'j,
    {
        self.changed(old, new, &mut |_, _| Vec::new(), visit);
    }
}

fn next_token(text: &str, is_first: bool) -> Result<(Token<'_>, &str), &'static str> {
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
    let text = if is_first { text } else { text.strip_prefix('.').ok_or(". or [ (write odd keys as [\"a/b\"])")? };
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
    // A plain step is cheaper than a comparison, so compare only before fanning out and at the end.
    let is_plain = matches!(tokens.first(), Some(Token::Key(key)) if !glob::has_wildcard(key));
    if (!is_plain || old.source().is_some()) && old == new {
        return;
    }
    let Some((token, rest)) = tokens.split_first() else { return visit(path, old, new) };
    let is_list = !old.items().is_empty() || !new.items().is_empty();
    let steps = match *token {
        Token::Key(key) if is_plain => {
            return path.within(Step::Key(key), |path| descend(rest, path, old.get(key), new.get(key), keys, visit));
        }
        Token::Index(index) => vec![(Step::Index(index), old.item(index), new.item(index))],
        Token::Any if is_list => pair_items(old, new, &keys(path, if new.items().is_empty() { old } else { new })),
        Token::Any | Token::Key(_) => zip_members(old, new)
            .filter(|member| !matches!(token, Token::Key(pattern) if !glob::matches(pattern, member.0)))
            .map(|(key, old, new)| (Step::Key(key), old, new))
            .collect(),
    };
    for (step, old, new) in steps {
        path.within(step, |path| descend(rest, path, old, new, keys, visit));
    }
}

/// Pairs the items of two lists by the members `keys`, or by index if there are none.
pub(crate) fn pair_items<'a>(old: Json<'a>, new: Json<'a>, keys: &[&str]) -> Vec<(Step<'a>, Json<'a>, Json<'a>)> {
    match keys {
        [] => pair_items_by(old, new, |index, _| index),
        [key] => pair_items_by(old, new, |_, item| item.get(key)),
        _ => pair_items_by(old, new, |_, item| keys.iter().map(|key| item.get(key)).collect::<Vec<_>>()),
    }
}

/// The new items in order, each beside the old one of the same identity; then the old items that are left.
pub(crate) fn pair_items_by<'a, K: Hash + Eq>(
    old: Json<'a>,
    new: Json<'a>,
    identity: impl Fn(usize, Json<'a>) -> K,
) -> Vec<(Step<'a>, Json<'a>, Json<'a>)> {
    let mut pairs = Vec::with_capacity(new.items().len());
    each_pair(old.items(), new.items(), identity, |step, old, new| pairs.push((step, old, new)));
    pairs
}

/// Like [`pair_items_by`], without keeping the pairs.
pub(crate) fn each_pair<'a, K: Hash + Eq>(
    old: &[Json<'a>],
    new: &[Json<'a>],
    identity: impl Fn(usize, Json<'a>) -> K,
    mut visit: impl FnMut(Step<'a>, Json<'a>, Json<'a>),
) {
    let in_step =
        old.iter().zip(new).enumerate().take_while(|(at, (old, new))| identity(*at, **old) == identity(*at, **new));
    let start = in_step.map(|(at, (old, new))| visit(Step::Index(at), *old, *new)).count();
    // For each identity the first old item that is still unpaired, and for each old item the next of its identity.
    let mut first = FxHashMap::with_capacity_and_hasher(old.len() - start, FxBuildHasher);
    let mut next: Vec<_> = old
        .iter()
        .enumerate()
        .skip(start)
        .rev()
        .map(|(at, item)| first.insert(identity(at, *item), Some(at)))
        .collect();
    next.reverse();
    let mut is_paired = vec![false; old.len()];
    for (at, item) in new.iter().enumerate().skip(start) {
        let partner = first.get_mut(&identity(at, *item)).and_then(|slot| {
            let partner = (*slot)?;
            *slot = next.get(partner - start)?.flatten();
            *is_paired.get_mut(partner)? = true;
            old.get(partner).copied()
        });
        visit(Step::Index(at), partner.unwrap_or_default(), *item);
    }
    let left = old.iter().zip(is_paired).enumerate().skip(start).filter(|(_, (_, is_paired))| !is_paired);
    left.for_each(|(at, (item, _))| visit(Step::Removed(at), *item, Json::Null));
}

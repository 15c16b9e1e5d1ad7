//! Finds the groups, kinds and paths in a lock that name nothing, and the nearest that do.

use write_guard_server::kinds::{self, is_builtin_group};
use write_guard_server::metadata::SERVER_METADATA;
use write_guard_server::shape::{self, Resource, Shape, Type};
use write_guard_value::budget;
use write_guard_value::glob::has_wildcard;
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::{Pattern, Token};
use write_guard_value::text::{nearest, shorten};

use super::lock::LockedPath;
use crate::undeclared;

/// The step at which a path leaves a shape.
#[derive(Clone, Copy)]
pub struct Miss<'a> {
    root: Shape<'a>,
    /// The shape of the value that lacks the step.
    parent: Shape<'a>,
    step: usize,
}

/// Returns `None` if the path can match something in an object that has one of these shapes.
pub fn of_path<'a>(path: &LockedPath<'_>, roots: impl IntoIterator<Item = Shape<'a>>) -> Option<Miss<'a>> {
    let mut furthest = None::<Miss<'a>>;
    for root in roots {
        let (step, parent) = if is_kept_by_server(path) { (1, root) } else { follow(path, 0, root).err()? };
        furthest = furthest.filter(|miss| miss.step >= step).or(Some(Miss { root, parent, step }));
    }
    furthest
}

/// Whether the rest of a path can match something in the shape that its first `steps` lead to.
pub fn is_field_in(path: &LockedPath<'_>, steps: usize, shape: Shape<'_>) -> bool {
    !is_kept_by_server(path) && follow(path, steps, shape).is_ok()
}

fn is_kept_by_server(path: &LockedPath<'_>) -> bool {
    matches!(path.pattern.0.as_slice(), [Token::Key("metadata"), Token::Key(key), ..] if SERVER_METADATA.contains(key))
}

/// Follows a path from one of its steps on. The error is the step that leads nowhere, and the shape before it.
fn follow<'a>(path: &LockedPath<'_>, step: usize, shape: Shape<'a>) -> Result<(), (usize, Shape<'a>)> {
    let Some(&token) = path.pattern.0.get(step) else { return Ok(()) };
    // A path of many wildcards visits much of a shape. Once the budget is spent, no answer counts.
    if !budget::charge(1_500) {
        return Ok(());
    }
    let next = |inner| follow(path, step + 1, inner);
    let value_type = shape.value_type();
    match token {
        Token::Key(key) if value_type == Type::List && is_field_of_items(path, key, shape) => Err((step, shape)),
        _ if value_type == Type::List => next(shape.items()),
        Token::Key(key) if !has_wildcard(key) => match shape.member(key) {
            Some(member) => next(member),
            None if is_open(shape) => Ok(()),
            None => Err((step, shape)),
        },
        Token::Index(_) if value_type != Type::Any => Err((step, shape)),
        _ if is_open(shape) => Ok(()),
        _ => {
            let selected = shape.fields().filter(|(name, _)| token.selects(name)).map(|(_, field)| field);
            let values = shape.member("").filter(|_| value_type == Type::Map);
            values.into_iter().chain(selected).map(next).reduce(Result::or).unwrap_or(Err((step, shape)))
        }
    }
}

fn is_open(shape: Shape<'_>) -> bool {
    shape.keeps_unknown() || shape.value_type() == Type::Any
}

/// Whether a key after a list is a field of its items that lacks its `[*]`. In quotes it is always an item's own key.
fn is_field_of_items(path: &LockedPath<'_>, key: &str, list: Shape<'_>) -> bool {
    let is_quoted = || ['"', '\''].iter().any(|quote| path.text.contains(&format!("[{quote}{key}{quote}]")));
    list.items().value_type() == Type::Struct && list.items().member(key).is_some() && !is_quoted()
}

impl<'a> Miss<'a> {
    /// Says what to write instead, in whole sentences.
    pub fn remedy(self, path: &LockedPath<'a>) -> String {
        let (before, rest) = path.pattern.0.split_at_checked(self.step).unwrap_or_default();
        let suggest = |parts: &[&[Token<'_>]]| format!("Did you mean {}?", Pattern(parts.concat()));
        let key_of = |token: &Token<'_>| if let Token::Key(key) = token { Some(key.to_string()) } else { None };
        match (self.parent.value_type(), rest.split_first(), before.split_last()) {
            _ if is_kept_by_server(path) => {
                "The server keeps that field. To stop a deletion, lock the operation DELETE.".into()
            }
            (Type::List, ..) => suggest(&[before, &[Token::Any], rest]),
            (Type::Struct, Some((Token::Key(key), after)), _) => {
                match nearest(key, self.parent.fields().map(|field| field.0), key.len().div_ceil(3)) {
                    Some((_, name)) => suggest(&[before, &[Token::Key(name)], after]),
                    None => undeclared::hint(self.root, &as_path(before).join(&[Step::Key(key)]))
                        .unwrap_or_else(|| "`kubectl explain` lists the fields.".into()),
                }
            }
            // A key with dots in it, such as a label's, has been read as several steps.
            (_, _, Some((last, map))) if self.root.at(&as_path(map)).value_type() == Type::Map => {
                let key: Vec<_> = [last].into_iter().chain(rest).filter_map(key_of).collect();
                suggest(&[map, &[Token::Key(&key.join("."))]])
            }
            _ => suggest(&[before]),
        }
    }
}

/// A path that has the same shape as the matches of these tokens.
fn as_path<'a>(tokens: &[Token<'a>]) -> Path<'a> {
    Path(tokens.iter().map(|token| if let Token::Key(key) = token { Step::Key(key) } else { Step::Index(0) }).collect())
}

/// Whether `written` is another way to write a kind: in other capitals, in the plural, or with its group.
pub fn respells(written: &str, kind: &str) -> bool {
    let starts_alike =
        written.as_bytes().first().zip(kind.as_bytes().first()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
    if !starts_alike && !written.contains('/') || written == kind {
        return false;
    }
    let bare = written.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
    let follows = |stem: &str, endings: &[&str]| {
        let parts = bare.split_at_checked(stem.len());
        parts.is_some_and(|(head, ending)| head.eq_ignore_ascii_case(stem) && endings.contains(&ending))
    };
    follows(kind, &["", "s", "es"]) || kind.strip_suffix('y').is_some_and(|stem| follows(stem, &["ies"]))
}

/// Returns the nearest API group, if no group can have this name.
pub fn of_group(written: &str) -> Option<String> {
    let is_malformed = written.bytes().any(|c| !matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'*'));
    let group = written.split('/').next().unwrap_or_default().trim().to_ascii_lowercase();
    if matches!(group.as_str(), "v1" | "core") {
        return Some(String::new());
    }
    // The group of a CRD has a dot, so one without can only be a slip for a built-in group.
    if group.contains(['.', '*']) || is_builtin_group(&group) {
        return is_malformed.then(|| shorten(&group, 253));
    }
    let is_near = |known: &&str| nearest(&group, known.split('.').next(), 1).is_some() && !known.is_empty();
    shape::resources().map(|resource| resource.group).find(is_near).map(String::from)
}

/// Returns the built-in kind that was meant, if it is not to be expected that any CRD has this kind.
///
/// A custom kind may differ from a built-in one by its plural or in how it writes an acronym, as `IpAddress` does.
pub fn of_kind(written: &str) -> Option<&'static Resource> {
    let has_acronym = |kind: &str| kind.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase));
    let is_unusual = !written.starts_with(char::is_uppercase) || written.contains(['.', '/']);
    let is_slip = |kind: &str| is_unusual || written.len() == kind.len() && !has_acronym(kind);
    let meant = shape::resources().find(|resource| respells(written, resource.kind) && is_slip(resource.kind));
    meant.filter(|_| !is_builtin_kind(written))
}

pub fn is_builtin_kind(name: &str) -> bool {
    shape::resources().any(|resource| resource.kind == name)
}

/// Whether the objects of a built-in kind can have a namespace in a request. A Namespace counts as its own.
pub fn has_namespace(resource: &Resource) -> bool {
    !kinds::is_cluster_scoped(resource.group, resource.kind) || resource.kind == "Namespace"
}

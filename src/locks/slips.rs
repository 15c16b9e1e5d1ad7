//! The slips in a lock that only a write can show, because the settings alone do not make them certain.

use std::cell::LazyCell;

use write_guard_server::crd::Definition;
use write_guard_server::shape::{self, RESOURCE_MEMBERS, Resource};
use write_guard_server::write::{Operation, Write};
use write_guard_value::json::{Json, zip_members};
use write_guard_value::pattern::Pattern;
use write_guard_value::text::shorten;

use super::breaches;
use super::lock::{Lock, LockedPath};
use super::misses::{self, Miss};
use crate::lookup::Parts;
use crate::report::Words;
use crate::review::Review;
use crate::scope::Fit;
use crate::subject::Subject;

pub enum Slip<'l, 'a> {
    /// The lock has this spelling of the write's kind.
    Kind(&'a str),
    /// The kind has no field at this path.
    Field(&'l LockedPath<'a>, Miss<'a>),
}

impl<'a> Slip<'_, 'a> {
    /// Words the slip in a lock, for a write to this kind.
    pub fn words(self, lock: &Lock<'a>, kind: &str) -> Words {
        let title = lock.title();
        match self {
            Self::Kind(written) => (
                format!("{title} is for the kind {written}, and so does not cover this write"),
                format!("Did you mean {kind}?"),
            ),
            Self::Field(path, miss) => {
                let problem = format!(
                    "{title} names {}, which is no field of this kind that can change",
                    shorten(path.text, 200)
                );
                (problem, miss.remedy(path))
            }
        }
    }
}

/// Finds that a write would break the lock, if the lock spelt its kind as Kubernetes does.
pub fn misspelt_kind<'l, 'a>(review: &Review<'_, 'a>, lock: &Lock<'a>, subject: &Subject<'a>) -> Option<Slip<'l, 'a>> {
    let (kind, kinds) = (subject.kind, &lock.scope.kinds);
    let is_slip = |written: &&&str| misses::respells(written, kind) && !misses::is_builtin_kind(written);
    let written = *kinds.iter().find(is_slip).filter(|_| !kind.is_empty() && !kinds.contains(&kind))?;
    let would_apply = lock.scope.fit(&Subject { kind: written, ..*subject }) != Fit::No;
    (would_apply && breaches::any(review, lock, subject)).then_some(Slip::Kind(written))
}

/// Finds that a lock names the write's kind, and no field of it. If it names no other kind, each path must be a field.
pub fn missing_field<'l, 'a>(review: &Review<'_, 'a>, lock: &'l Lock<'a>) -> Option<Slip<'l, 'a>> {
    let write = review.write;
    (write.operation != Operation::Delete && lock.scope.kinds.contains(&write.kind)).then_some(())?;
    let changes_content = LazyCell::new(|| {
        zip_members(write.old, write.new).any(|(key, old, new)| !RESOURCE_MEMBERS.contains(&key) && old != new)
    });
    let miss = |path: &LockedPath<'a>| {
        // A controller's many status writes are no place for a warning about the spec.
        let is_written_here = write.subresource.is_empty() || path.pattern.leading_keys().is_under(write.subresource);
        is_written_here.then_some(())?;
        let miss = misses::of_path(path, [review.shape()]);
        if !review.is_custom {
            // A value shows that a later release has the field.
            miss.filter(|_| !has_value(&path.pattern, write))?;
            return misses::of_path(path, shape::versions_of(write.group, write.kind).map(Resource::shape));
        }
        // The CRD is not looked up for a path that has a value, or for a write that changes only metadata.
        let keys = path.pattern.leading_keys();
        if miss.is_some() || keys.is_under("metadata") || has_value(&path.pattern, write) || !*changes_content {
            return miss;
        }
        let definition = review.definition_if_at_hand(Parts::of(keys.keys().take(1)))?;
        misses::of_path(path, definition.prunes().then(|| definition.all_versions().map(Definition::shape))?)
    };
    let mut missing = lock.paths.iter().map(|path| Some((path, miss(path)?)));
    let (path, miss) = match lock.scope.kinds.len() {
        1 => missing.find_map(|found| found)?,
        _ => *missing.collect::<Option<Vec<_>>>()?.first()?,
    };
    Some(Slip::Field(path, miss))
}

fn has_value<'a>(pattern: &Pattern<'a>, write: &Write<'a>) -> bool {
    let mut is_found = false;
    for object in [write.old, write.new] {
        pattern.changed_in_place(Json::Null, object, &mut |_, _, _| is_found = true);
    }
    is_found
}

//! The part of `immutable-field` that is for custom resources: the CRD's rules over `oldSelf`.

use std::collections::HashSet;

use write_guard_server::metadata::SERVER_METADATA;
use write_guard_server::shape::{RESOURCE_MEMBERS, Shape};
use write_guard_server::transitions::{self, Verdict, Walk};
use write_guard_server::write::Write;
use write_guard_server::{cel, crd};
use write_guard_value::budget;
use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::path::Path;

use crate::lookup::Parts;
use crate::report::Report;
use crate::review::Review;
use crate::rule::Rule;

pub(crate) fn check<'a>(rule: &'static Rule, review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (write, arena) = (review.write, review.arena);
    let on_status = write.subresource == "status";
    let changed = zip_members(write.old, write.new).filter(|(key, old, new)| {
        !RESOURCE_MEMBERS.contains(key) && (!on_status || *key == "status") && !old.is_plainly_equal(*new)
    });
    let parts = match Parts::of(changed.map(|member| member.0)) {
        // Only `self == oldSelf` on the root can refuse a change of metadata, which is not worth a look-up.
        Parts::NONE if on_status || crd::defining(review.given_crds, review.write).is_none() => return,
        Parts::NONE => Parts::ALL,
        parts => parts.for_changes_in(write),
    };
    let Some(definition) = review.definition(parts) else { return };
    let root_rules: Vec<_> = transitions::rules_of(definition.shape()).collect();
    let is_narrow = parts.include(Parts::SPEC_CHANGES) && !parts.include(Parts::SPEC);
    let needed = match root_rules.as_slice() {
        [] if is_narrow && reads_unchanged(definition.shape(), write) => Parts::SPEC,
        [] => parts,
        _ => Parts::ALL,
    };
    let Some(definition) = review.definition(needed) else { return };

    // The server validates what it would store.
    let new = match (on_status, definition.has_status()) {
        (true, _) => arena.with(write.old, "status", write.new.get("status")),
        (false, true) => arena.with(write.new, "status", write.old.get("status")),
        (false, false) => write.new,
    };
    let visible = if root_rules.is_empty() {
        Visible::Nothing
    } else if root_rules.iter().any(|rule| cel::members_read(rule.get("rule").text()).is_none()) {
        Visible::All
    } else {
        Visible::Names
    };
    let [old, new] = [write.old, new].map(|object| with_visible_metadata(arena, object, visible));

    let (kind, mut reported, mut gave_up) = (report.kind, HashSet::new(), Vec::new());
    let mut found = |path: &Path<'a>, verdict: Verdict<'_, 'a>| match verdict {
        Verdict::Refused { old, new, message } if is_first(&mut reported, path) => {
            let remedy = || format!("The CRD says: {}. Keep the stored value.", message.trim_end_matches('.'));
            report.add_change(rule, "the server will refuse", path, [old, new], remedy);
        }
        Verdict::Unknown(error) if !gave_up.contains(&error) && gave_up.len() < 10 => {
            let problem = format!("a transition rule on {path} was not evaluated: {error}");
            report.not_checked(path, || (problem, "The server will still apply it; try --dry-run=server.".into()));
            gave_up.push(error);
        }
        _ => {}
    };
    Walk::new(arena, kind, write.origin, &mut found).node(&mut Path::default(), definition.shape(), old, new);
}

/// Whether a rule on the spec reads a member that the write changes, and also one that it does not.
fn reads_unchanged<'a>(root: Shape<'a>, write: &Write<'a>) -> bool {
    let is_changed = |member: &String| write.old.get("spec").get(member) != write.new.get("spec").get(member);
    transitions::rules_of(root.member("spec").unwrap_or_default()).any(|rule| {
        let [read, worded] = ["rule", "messageExpression"].map(|key| cel::members_read(rule.get(key).text()));
        let Some(read) = read else { return true };
        read.iter().any(is_changed) && !worded.is_some_and(|worded| read.iter().chain(&worded).all(is_changed))
    })
}

/// How much of an object's metadata the rules on the root of its schema can see.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Visible {
    /// There is no such rule.
    Nothing,
    /// A rule can select only `name` and `generateName`.
    Names,
    /// A rule that compares whole objects also takes in the labels and the rest.
    All,
}

fn with_visible_metadata<'a>(arena: &'a Arena, object: Json<'a>, visible: Visible) -> Json<'a> {
    if visible == Visible::Nothing {
        return arena.with(object, "metadata", Json::Null);
    }
    let sees_all = visible == Visible::All;
    let is_visible = |key| {
        matches!(key, "name" | "generateName") || sees_all && key != "namespace" && !SERVER_METADATA.contains(&key)
    };
    let members = object.get("metadata").members().iter().filter(|(key, _)| is_visible(*key));
    arena.with(object, "metadata", arena.map(members.copied()))
}

/// Whether a path is reported for the first time, as two checks may blame the same value. Only the first 200 paths are
/// remembered, which is more than a response shows.
pub(crate) fn is_first<'a>(reported: &mut HashSet<Path<'a>>, path: &Path<'a>) -> bool {
    let bytes: usize = path.keys().map(str::len).sum();
    reported.len() > 200 || budget::charge(20 * bytes) && reported.insert(path.clone())
}

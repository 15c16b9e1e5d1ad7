//! `erased-value`: an update that removes what another manager owns.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use write_guard_server::defaults::service;
use write_guard_server::field_set::OwnedFields;
use write_guard_server::origin::Origin;
use write_guard_server::write::{Operation, Write};
use write_guard_server::{ownership, privacy};
use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::path::{Path, Step};
use write_guard_value::{budget, text};

use crate::lookup::Parts;
use crate::report::{Report, Words};
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "erased-value",
    strictness: Strictness::Warns,
    page: Page {
        summary: "A controller's update removes a finalizer, a status field or the whole spec, which another manager owns.",
        server: "An old client's PUT wipes the status fields that it does not know, and a merge patch from a stale copy \
            replaces a whole list of finalizers or conditions. The server answers 200, and the owner is not told.",
        details: "Controllers remove others' annotations, taints and scheduling gates on purpose, and finalizers during \
            deletion. So by default the rule covers only status, a spec that goes whole, and the finalizers of an object \
            that is not being deleted, \
            and only writes by service accounts outside kube-system; `write-guard run` covers every writer of the suite. \
            A spec goes whole if the update leaves nothing in it but zeros and defaults. \
            Where you set the rule yourself, it covers every field and every writer. Owners are those in the stored \
            `managedFields`. The writer must be known: it is the request's `fieldManager`, or the entry that is new, newer \
            or gained fields, so a write that only removes is missed without `fieldManager`. A list of conditions that the \
            CRD leaves atomic belongs wholly to its last writer. Entries that one component leaves for another to take \
            away, such as a disruption budget's `status.disruptedPods`, do not count by default. Metadata on `/status` is left to \
            `status-overwrites-metadata`.\n\n\
            `write-guard run` also sees reads, so it reports a lost update in any field: a client reads an object, another \
            writer changes it, and the client then makes a change of its own without a `resourceVersion`, which undoes \
            the other's. That is not reported if the client watches the kind, names what it removes, or patches a value \
            of its own back.",
        example: "erased-value: Widget a: this update by operator would remove metadata.finalizers[\"example.com/backup\"], \
            owned by backup. Patch from the stored list, with its resourceVersion.",
        remedy: "Patch or apply only your own fields. A merge patch replaces a whole list, so build it from the stored list \
            and send the `resourceVersion` that was read: the server then answers 409 if the copy is stale.",
    },
};

const UNITS_PER_CLAIM: usize = 600;

/// The fields in which one of Kubernetes' components leaves an entry for another to take away, with group and kind.
const HANDED_OVER: [(&str, &str, &str); 6] = [
    ("policy", "PodDisruptionBudget", "status.disruptedPods"),
    ("", "PersistentVolumeClaim", "status.allocatedResourceStatuses"),
    ("", "Pod", "status.nominatedNodeName"),
    ("", "ResourceQuota", "status.used"),
    ("resource.k8s.io", "ResourceClaim", "status.allocation"),
    ("resource.k8s.io", "ResourceClaim", "status.reservedFor"),
];

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    if write.operation != Operation::Update || write.subresource == "scale" {
        return;
    }
    let covers_all = report.actions.is_chosen_anywhere(&RULE);
    let is_watched = LazyCell::new(|| write.origin == Origin::TestSuite || is_controller(write));
    let is_deleting = || write.old.at("metadata.deletionTimestamp").is_set();
    let may_erase = |keys| may_remove(write.old.at(keys), write.new.at(keys));
    if *is_watched && write.subresource.is_empty() {
        check_whole_spec(review, report);
    }
    if !covers_all && !(*is_watched && (may_erase("status") || may_erase("metadata.finalizers") && !is_deleting())) {
        return;
    }

    let writer = LazyCell::new(|| ownership::writer(write));
    let mut visit = |path: &Path<'a>, item: Json<'a>, holders: &[OwnedFields<'a>]| {
        let is_default_field = path.is_under("status") || path.is_under("metadata.finalizers") && !is_deleting();
        let is_covered = is_default_field && *is_watched && !is_handed_over(write, path)
            || report.actions.chosen(&RULE, path).is_some();
        let Some(writer) = (*writer).filter(|_| is_covered) else { return };
        if let Some(owner) = other_owner(holders, writer)
            && is_stored(review, path)
        {
            let kind = report.kind;
            report.add(&RULE, path, || words(kind, path, item, writer, owner));
        }
    };
    let holders: Vec<_> = ownership::entries(write.old).map(OwnedFields::root).collect();
    let mut walk = Removals { arena: review.arena, path: Path::default(), visit: &mut visit };
    // After admission a Service gets back the addresses and ports that the update leaves out.
    let is_service = covers_all && (write.group, write.kind) == ("", "Service");
    let new = if is_service { service::after_update(review.arena, write.old, write.new) } else { write.new };
    for (key, old, new) in zip_members(write.old, new) {
        let is_wanted = match key {
            "metadata" => write.subresource != "status",
            _ => covers_all || key == "status",
        };
        if is_wanted {
            walk.member(key, old, new, &holders);
        }
    }
}

/// Reports an update that leaves nothing of another manager's spec, as the PUT of a client that never read it does.
fn check_whole_spec<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (write, arena) = (review.write, review.arena);
    let (old, new) = (write.old.get("spec"), write.new.get("spec"));
    // A Node's spec may hold nothing but taints and a cordon, which controllers take away on purpose.
    if old.is_plainly_equal(new) || !review.is_custom && (write.kind == "Node" || !new.is_zero()) {
        return;
    }
    let is_lost = |&(_, old, new): &(&str, Json<'a>, Json<'a>)| !old.is_zero() && old != new;
    let lost: Vec<_> = zip_members(old, new).filter(is_lost).collect();
    let holds_only_defaults = || {
        let definition = review.definition(Parts::SPEC)?;
        Some(definition.shape().member("spec")?.decoded(arena, Json::Map(&[])) == new)
    };
    let goes_whole = match lost.as_slice() {
        [] => false,
        _ if !new.is_set() => true,
        // A typed client leaves out a switch that it turns off.
        [(_, only, _)] => new.is_zero() && !only.is_true(),
        _ => new.is_zero() || lost.iter().any(|(.., new)| !new.is_set()) && holds_only_defaults() == Some(true),
    };
    let path = Path::of("spec");
    // A rule that the user has set for the spec reports each of its fields instead.
    if !goes_whole || report.actions.chosen(&RULE, &path).is_some() {
        return;
    }
    let Some(writer) = ownership::writer(write) else { return };
    let owns_lost = |spec: &OwnedFields<'a>| {
        spec.fields.members().is_empty() || lost.iter().any(|(key, ..)| spec.member(key).is_some())
    };
    let holders = ownership::entries(write.old).filter_map(|entry| OwnedFields::root(entry).member("spec"));
    if let Some(owner) = holders.filter(owns_lost).map(|spec| spec.entry.manager()).find(|owner| *owner != writer) {
        report.add(&RULE, &path, || {
            let (problem, _) = words("", &path, Json::Null, writer, owner);
            (problem, "Patch only your own fields, or send the object as it was read.".into())
        });
    }
}

fn is_handed_over(write: &Write<'_>, path: &Path<'_>) -> bool {
    HANDED_OVER.iter().any(|&(group, kind, field)| (group, kind) == (write.group, write.kind) && path.is_under(field))
}

fn is_controller(write: &Write<'_>) -> bool {
    write.user().strip_prefix("system:serviceaccount:").is_some_and(|account| !account.starts_with("kube-system:"))
}

/// Tells cheaply whether anything may be gone, before `managedFields` are parsed. Only those tell a list's items
/// apart, so any change to a list counts.
fn may_remove<'a>(old: Json<'a>, new: Json<'a>) -> bool {
    old.is_set()
        && !old.is_plainly_equal(new)
        && match old.read() {
            Json::Map(_) => zip_members(old, new).any(|(_, old, new)| may_remove(old, new)),
            Json::List(items) => !items.is_empty(),
            _ => !new.is_set(),
        }
}

/// Finds an owner other than the writer. Whoever made an item may remove it, even if others have set fields in it.
fn other_owner<'a>(holders: &[OwnedFields<'a>], writer: &str) -> Option<&'a str> {
    let has_maker = holders.iter().any(|held| held.is_whole());
    let owners = holders.iter().filter(|held| held.is_whole() || !has_maker);
    owners.map(|held| held.entry.manager()).find(|owner| *owner != writer)
}

/// Whether the endpoint would store the removal: a PUT that omits status removes nothing.
fn is_stored<'a>(review: &Review<'_, 'a>, path: &Path<'a>) -> bool {
    if !review.is_custom {
        return review.endpoint(review.builtin).is_none_or(|endpoint| endpoint.stores_change(review.write, path));
    }
    match (review.write.subresource, path.is_under("status")) {
        ("status", is_status) => is_status,
        (_, false) => true,
        (_, true) => review.definition(Parts::NONE).is_some_and(|definition| !definition.has_status()),
    }
}

/// `item` holds the keys of a list item that is removed.
fn words(kind: &str, path: &Path<'_>, item: Json<'_>, writer: &str, owner: &str) -> Words {
    let keys = item.members().iter().map(|(key, value)| format!("{key} {}", privacy::value(kind, path, *value)));
    let keys = keys.collect::<Vec<_>>().join(", ");
    let keys = if keys.is_empty() { keys } else { format!(" ({keys})") };
    let [writer, owner] = [writer, owner].map(|manager| text::shorten(manager, 40));
    let remedy = if path.0.iter().all(|step| matches!(step, Step::Key(_))) {
        "Patch or apply only your own fields."
    } else {
        "Patch from the stored list, with its resourceVersion."
    };
    (format!("this update by {writer} would remove {path}{keys}, owned by {owner}"), remedy.into())
}

/// Finds the values that are gone, among those that some manager holds.
struct Removals<'v, 'a> {
    arena: &'a Arena,
    path: Path<'a>,
    /// It is called with the path, the keys if the value is a list item, and the managers that hold the value.
    visit: &'v mut dyn FnMut(&Path<'a>, Json<'a>, &[OwnedFields<'a>]),
}

impl<'a> Removals<'_, 'a> {
    fn member(&mut self, key: &'a str, old: Json<'a>, new: Json<'a>, parents: &[OwnedFields<'a>]) {
        if !old.is_set() || key == "managedFields" && self.path.0.len() == 1 || old.is_plainly_equal(new) {
            return;
        }
        let holders: Vec<_> = parents.iter().filter_map(|held| held.member(key)).collect();
        if !holders.is_empty() && budget::charge_each(parents.len(), UNITS_PER_CLAIM) {
            self.path.0.push(Step::Key(key));
            self.value(old, new, &holders);
            self.path.0.pop();
        }
    }

    fn value(&mut self, old: Json<'a>, new: Json<'a>, holders: &[OwnedFields<'a>]) {
        // The manager that made a map or a list keeps a claim to it. That claim covers the content only if no manager
        // claims a part of it.
        let is_atomic = holders.iter().all(|held| held.fields.members().is_empty());
        // A value that has one owner and is removed whole is reported once. In metadata, each key is reported.
        let goes_whole = !new.is_set()
            && self.path.0.len() > 1
            && !self.path.is_under("metadata")
            && matches!(holders, [only] if only.is_whole());
        match old.read() {
            Json::Map(_) if !is_atomic && !goes_whole => {
                zip_members(old, new).for_each(|(key, old, new)| self.member(key, old, new, holders))
            }
            Json::List(_) if !is_atomic => self.keyed_items(old, new, holders),
            _ if is_blank(old) || self.path.0.len() == 1 && old.is_map() => {}
            _ if !new.is_set() || new.read() == Json::List(&[]) => (self.visit)(&self.path, Json::Null, holders),
            _ => self.conditions(old, new, holders),
        }
    }

    /// `fieldsV1` names the items of a map list by their keys, and those of a set by their values.
    fn keyed_items(&mut self, old: Json<'a>, new: Json<'a>, holders: &[OwnedFields<'a>]) {
        let arena = self.arena;
        let mut claims: FxHashMap<Json<'a>, Vec<OwnedFields<'a>>> = FxHashMap::default();
        let mut keys: &[_] = &[];
        for held in holders {
            if !budget::charge_each(held.fields.members().len(), UNITS_PER_CLAIM) {
                return;
            }
            for (name, fields) in held.fields.members() {
                let Some(Ok(identity)) = name.get(2..).map(|identity| arena.read(identity)) else { continue };
                keys = if name.starts_with("k:") { identity.members() } else { &[] };
                claims.entry(identity).or_default().push(OwnedFields { fields: *fields, ..*held });
            }
        }
        let identity = |item: Json<'a>| {
            if keys.is_empty() { item } else { arena.map(keys.iter().map(|key| (key.0, item.get(key.0)))) }
        };
        let kept: FxHashMap<_, _> =
            new.items().iter().enumerate().map(|(at, item)| (identity(*item), (at, *item))).collect();
        for (index, item) in old.items().iter().enumerate() {
            let identity = identity(*item);
            let Some(holders) = claims.get(&identity) else { continue };
            match kept.get(&identity) {
                None => self.removed(index, identity, holders),
                Some((_, after)) if item.is_plainly_equal(*after) => {}
                Some((at, after)) => {
                    self.path.0.push(Step::Index(*at));
                    zip_members(*item, *after).for_each(|(key, old, new)| self.member(key, old, new, holders));
                    self.path.0.pop();
                }
            }
        }
    }

    /// Finds removed conditions in an atomic list. Its items have no keys, but by convention a condition's `type` is one.
    fn conditions(&mut self, old: Json<'a>, new: Json<'a>, holders: &[OwnedFields<'a>]) {
        let kept: FxHashSet<_> = new.items().iter().map(|item| item.get("type").text()).collect();
        for (index, item) in old.items().iter().enumerate() {
            let is_condition = matches!(item.get("status").text(), "True" | "False" | "Unknown");
            if let Some(name) = item.get("type").as_text().filter(|name| is_condition && !kept.contains(name)) {
                self.removed(index, self.arena.map([("type", Json::Text(name))]), holders);
            }
        }
    }

    fn removed(&mut self, index: usize, identity: Json<'a>, holders: &[OwnedFields<'a>]) {
        let finalizer = identity.as_text().filter(|_| self.path.is_under("metadata.finalizers"));
        let path = self.path.join(&[finalizer.map_or(Step::Removed(index), Step::Named)]);
        (self.visit)(&path, identity, holders);
    }
}

/// Whether a value holds nothing. Typed clients leave such values out or send them as they please, and lose nothing.
fn is_blank(value: Json<'_>) -> bool {
    match value.read() {
        Json::Map(members) => members.iter().all(|member| is_blank(member.1)),
        other => matches!(other, Json::Null | Json::Text("") | Json::List([])),
    }
}

//! `pruned-field`: a field that the schema prunes.

use std::cell::LazyCell;

use write_guard_server::conversion::{Conversion, storage_version};
use write_guard_server::crd::{self, Definition};
use write_guard_server::origin::Origin;
use write_guard_server::ownership;
use write_guard_server::privacy::LAST_APPLIED;
use write_guard_server::prune::pruned;
use write_guard_server::shape::{RESOURCE_MEMBERS, Shape};
use write_guard_server::write::Operation;
use write_guard_value::json::Json;
use write_guard_value::path::Path;

use crate::lookup::Parts;
use crate::report::Report;
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};
use crate::undeclared::remedy;

/// The rule.
pub static RULE: Rule = Rule {
    id: "pruned-field",
    strictness: Strictness::Enforceable,
    page: Page {
        summary: "A field that the schema prunes, with the nearest declared name or the level where it belongs.",
        server: "The server removes what the schema does not declare, and answers 200 unless the client asked for strict \
            field validation.",
        details: "Pruning comes before admission. In a cluster the field can therefore be seen only in a changed \
            `last-applied-configuration` annotation, as client-side `kubectl apply` writes it. Offline, in `kwctl run` and \
            the command, the object itself is checked. The rule follows `x-kubernetes-preserve-unknown-fields`, embedded \
            resources, `additionalProperties` and metadata as the server does. Without a conversion webhook it also \
            reports a field that the storage version lacks. A `null` loses nothing and is no finding. The command also \
            covers built-in kinds, where a field of any supported release passes unless `kubernetesVersion` is set, and a \
            key that a file gives twice with different values.",
        example: "pruned-field: Widget a: the server will prune spec.replcas, which the CRD does not declare. Did you mean replicas?",
        remedy: "Correct or move the field, or declare it in the CRD.",
    },
};

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    report_undeclared(review, report, "the server will prune");
}

/// Reports the fields that a custom resource's schema lacks. `lead` says what becomes of them, before their path.
pub fn report_undeclared<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>, lead: &str) {
    let (write, arena) = (review.write, review.arena);
    let is_write = matches!(write.operation, Operation::Create | Operation::Update);
    if !review.is_custom || !is_write || !matches!(write.subresource, "" | "status") {
        return;
    }
    let mut has_odd_metadata = false;
    let metadata = Shape::of_any_kind().at(&Path::of("metadata"));
    let _ = pruned(&mut Path::default(), metadata, write.new.get("metadata"), &mut |_, _| has_odd_metadata = true);
    let is_news = |&(key, value): &(&str, Json<'a>)| match key {
        "metadata" => has_odd_metadata,
        _ => !RESOURCE_MEMBERS.contains(&key) && value.is_set() && !value.is_plainly_equal(write.old.get(key)),
    };
    let sent = arena.map(write.new.members().iter().copied().filter(is_news));
    let applied = changed_manifest(review);
    if sent.members().is_empty() && !applied.is_set() {
        return;
    }
    // A part that the write leaves out may still have a transition rule, and the one look-up should serve that too.
    let left_out =
        write.old.members().iter().filter(|member| write.subresource.is_empty() && !write.new.get(member.0).is_set());
    let parts = Parts::of(sent.members().iter().chain(applied.members()).chain(left_out).map(|member| member.0));
    // A member that is as it was stored has been through pruning, and so has all of a manifest that the object holds.
    let needed =
        if holds_all(write.new.get("spec"), applied.get("spec")) { parts.for_changes_in(write) } else { parts };
    let [sent, applied] = match needed == parts {
        true => [sent, applied],
        false => [only_changes_in_spec(review, sent), arena.with(applied, "spec", Json::Null)],
    };
    let Some(definition) = review.definition(needed).filter(|definition| definition.prunes()) else {
        return;
    };
    let root = definition.shape();
    in_storage_version(review, definition, sent, report);
    let mut add = |path: &Path<'a>| {
        report.add(&RULE, path, || {
            let whole = review.definition(parts).map_or(root, Definition::shape);
            (format!("{lead} {path}, which the CRD does not declare"), remedy(whole, path))
        });
    };
    // A field that has a manager has got past pruning: the CRD at hand is then older than the server's.
    let managers = LazyCell::new(|| ownership::entries(write.new).take(32).collect::<Vec<_>>());
    let is_tracked = |path: &Path<'a>| managers.iter().any(|entry| entry.names(&path.0));
    let result = pruned(&mut Path::default(), root, sent, &mut |path, _| {
        if !is_tracked(path) {
            add(path);
        }
    });
    let result = result.and(pruned(&mut Path::default(), root, applied, &mut |path, _| {
        if !path.find(write.new).is_set() {
            add(path);
        }
    }));
    if let Err(error) = result {
        let problem = format!("the CRD is malformed: the schema's {error}");
        report.not_checked(&Path::default(), || (problem, "Give a sound copy in the crds setting.".into()));
    }
}

/// Whether an object has every member that a manifest has, at any depth.
fn holds_all<'a>(object: Json<'a>, manifest: Json<'a>) -> bool {
    let has_member = |&(key, value): &(&str, Json<'a>)| {
        !value.is_set() || object.get(key).is_set() && holds_all(object.get(key), value)
    };
    manifest.members().iter().all(has_member)
        && manifest.items().iter().enumerate().all(|(index, item)| holds_all(object.item(index), *item))
}

fn only_changes_in_spec<'a>(review: &Review<'_, 'a>, sent: Json<'a>) -> Json<'a> {
    let stored = review.write.old.get("spec");
    review.arena.change_at(sent, "spec", |spec| {
        review
            .arena
            .map(spec.members().iter().copied().filter(|(key, value)| !stored.get(key).is_plainly_equal(*value)))
    })
}

/// Reports the fields that the write's own version declares, but the storage version does not.
fn in_storage_version<'a>(
    review: &Review<'_, 'a>,
    definition: Definition<'a>,
    sent: Json<'a>,
    report: &mut Report<'_, 'a>,
) {
    let (write, name) = (review.write, storage_version(definition.spec()));
    let Some(storage) = definition.in_version(name).filter(|_| name != write.version) else { return };
    let crd =
        crd::defining(review.given_crds, write).unwrap_or_else(|| review.arena.map([("spec", definition.spec())]));
    let conversion = Conversion::of(crd);
    let is_forecast = write.origin == Origin::Forecast;
    if conversion == Conversion::Webhook || conversion == Conversion::Unknown && !is_forecast {
        return;
    }
    let own = definition.shape();
    let _ = pruned(&mut Path::default(), storage.shape(), own.decoded(review.arena, sent), &mut |path, value| {
        let field = own.at(path);
        let is_default = value == field.decoded(review.arena, field.default_value(review.arena));
        // A stored value shows that the CRD at hand is not the server's.
        if is_default || !path.find(sent).is_set() || path.find(write.old).is_set() && !is_forecast {
            return;
        }
        let words = |doubt| {
            let problem =
                format!("the server will prune {path}, which the storage version {name:.63} does not declare{doubt}");
            (problem, "Declare it in the storage version too, or add a conversion webhook.".into())
        };
        match conversion {
            Conversion::Unknown => report.note(&RULE, path, || words(", unless a patch adds a conversion webhook")),
            _ => report.add(&RULE, path, || words("")),
        }
    });
}

/// Returns the manifest in the last-applied annotation, if this write changes it and it has this kind and version.
fn changed_manifest<'a>(review: &Review<'_, 'a>) -> Json<'a> {
    let write = review.write;
    let annotations = |object: Json<'a>| object.at("metadata.annotations");
    let (old, new) = (annotations(write.old), annotations(write.new));
    if old.is_plainly_equal(new) || old.get(LAST_APPLIED) == new.get(LAST_APPLIED) {
        return Json::Null;
    }
    let manifest = review.arena.read(new.get(LAST_APPLIED).text()).unwrap_or_default();
    if ["apiVersion", "kind"].iter().all(|key| manifest.get(key) == write.new.get(key)) { manifest } else { Json::Null }
}

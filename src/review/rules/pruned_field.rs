//! `pruned-field`: a field that the schema prunes.

use std::cell::LazyCell;

use crate::review::context::Review;
use crate::review::findings::Report;
use crate::review::lookup::Parts;
use crate::review::rule::{Page, Rule, Strictness};
use crate::review::undeclared::remedy;
use crate::server::conversion::{Conversion, storage_version};
use crate::server::crd::{self, Definition};
use crate::server::ownership;
use crate::server::privacy::LAST_APPLIED;
use crate::server::prune::pruned;
use crate::server::shape::{RESOURCE_MEMBERS, Shape};
use crate::server::write::Operation;
use crate::value::json::Json;
use crate::value::path::Path;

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
    #[cfg(not(target_arch = "wasm32"))]
    if !review.is_custom && review.is_modelled() && review.write.operation == Operation::Create {
        in_built_in(review, report);
    }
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
        _ => !RESOURCE_MEMBERS.contains(&key) && value.is_set() && !value.is_plainly(write.old.get(key)),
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
    let Some(definition) = review.definition(parts).filter(|definition| definition.prunes()) else {
        return;
    };
    let root = definition.shape();
    in_storage_version(review, definition, sent, report);
    let mut add = |path: &Path<'a>| {
        report.add(&RULE, path, || {
            (format!("the server will prune {path}, which the CRD does not declare"), remedy(root, path))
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

/// In a cluster the server has decoded the object before admission, and the module needs no such walk.
#[cfg(not(target_arch = "wasm32"))]
fn in_built_in<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (write, releases) = (review.write, review.settings.versions);
    let Some(root) = crate::server::served::resource(write, releases).map(|resource| resource.shape()) else { return };
    let _ = crate::server::prune::undeclared(&mut Path::default(), root, write.new, releases, &mut |path, value| {
        let words = |fate| (format!("{fate} {path}, which {} does not have", write.kind), remedy(root, path));
        if value.is_set() {
            report.add(&RULE, path, || words("the server will prune"));
        } else {
            report.note(&RULE, path, || words("strict validation will refuse the empty"));
        }
    });
}

/// What the write's own version declares, and the version in which it is stored does not.
fn in_storage_version<'a>(
    review: &Review<'_, 'a>,
    definition: Definition<'a>,
    sent: Json<'a>,
    report: &mut Report<'_, 'a>,
) {
    let (write, name) = (review.write, storage_version(definition.spec()));
    let Some(storage) = definition.in_version(name).filter(|_| name != write.version) else { return };
    let crd =
        crd::defining(review.settings.crds, write).unwrap_or_else(|| review.arena.map([("spec", definition.spec())]));
    let conversion = Conversion::of(crd);
    if conversion == Conversion::Webhook || conversion == Conversion::Unknown && !review.is_modelled() {
        return;
    }
    let own = definition.shape();
    let _ = pruned(&mut Path::default(), storage.shape(), own.decoded(review.arena, sent), &mut |path, value| {
        let field = own.at(path);
        let is_default = value == field.decoded(review.arena, field.default_value(review.arena));
        // A stored value shows that the CRD at hand is not the server's.
        if is_default || !path.find(sent).is_set() || path.find(write.old).is_set() && !review.is_modelled() {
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

/// The manifest in the last-applied annotation, if this write changes it and it describes this kind and version.
fn changed_manifest<'a>(review: &Review<'_, 'a>) -> Json<'a> {
    let write = review.write;
    let annotations = |object: Json<'a>| object.at("metadata.annotations");
    let (old, new) = (annotations(write.old), annotations(write.new));
    if old.is_plainly(new) || old.get(LAST_APPLIED) == new.get(LAST_APPLIED) {
        return Json::Null;
    }
    let manifest = review.arena.read(new.get(LAST_APPLIED).text()).unwrap_or_default();
    if ["apiVersion", "kind"].iter().all(|key| manifest.get(key) == write.new.get(key)) { manifest } else { Json::Null }
}

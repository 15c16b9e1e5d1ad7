//! `pruned-field`: a field that the CRD's schema prunes.

use std::cell::LazyCell;

use crate::review::context::Review;
use crate::review::findings::Report;
use crate::review::lookup::Parts;
use crate::review::rule::{Page, Rule, Strictness};
use crate::server::crd::{self, Edge};
use crate::server::ownership;
use crate::server::privacy::LAST_APPLIED;
use crate::server::prune::pruned;
use crate::server::shape::{RESOURCE_MEMBERS, Shape};
use crate::server::write::Operation;
use crate::value::json::Json;
use crate::value::path::Path;
use crate::value::text;

/// The rule.
pub static RULE: Rule = Rule {
    id: "pruned-field",
    strictness: Strictness::Enforceable,
    page: Page {
        summary: "A field that the CRD's schema prunes, with the nearest declared name for a typo.",
        server: "The server removes what the schema does not declare, and answers 200 unless the client asked for strict \
            field validation.",
        details: "Pruning comes before admission. In a cluster the field can therefore be seen only in a changed \
            `last-applied-configuration` annotation, as client-side `kubectl apply` writes it. Offline, in `kwctl run` and the \
            command, the object itself is checked. The rule follows `x-kubernetes-preserve-unknown-fields`, embedded \
            resources, `additionalProperties` and metadata as the server does. A `null` loses nothing and is not reported.",
        example: "pruned-field: Widget a: the server will prune spec.replcas, which the CRD does not declare. Did you mean replicas?",
        remedy: "Correct or move the field, or declare it in the CRD.",
    },
};

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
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
    let Some(definition) = review.definition(parts, &[sent, applied]).filter(|definition| definition.prunes()) else {
        return;
    };
    let root = definition.shape();
    let mut add = |path: &Path<'a>, declared| {
        report.add(&RULE, path, || {
            (format!("the server will prune {path}, which the CRD does not declare"), remedy(root, path, declared))
        });
    };
    // A field that has a manager has got past pruning: the CRD at hand is then older than the server's.
    let managers = LazyCell::new(|| ownership::entries(write.new).take(32).collect::<Vec<_>>());
    let is_tracked = |path: &Path<'a>| managers.iter().any(|entry| entry.names(&path.0));
    let result = pruned(&mut Path::default(), root, sent, &mut |path, declared| {
        if !is_tracked(path) {
            add(path, declared);
        }
    });
    let result = result.and(pruned(&mut Path::default(), root, applied, &mut |path, declared| {
        if !path.find(write.new).is_set() {
            add(path, declared);
        }
    }));
    if let Err(error) = result {
        let problem = format!("the CRD is malformed: the schema's {error}");
        report.not_checked(&Path::default(), || (problem, "Give a sound copy in the crds setting.".into()));
    }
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

fn remedy<'a>(root: Shape<'a>, path: &Path<'a>, schema: Shape<'a>) -> String {
    let name = path.keys().next_back().unwrap_or_default();
    let suggest = |most| {
        let known = schema.fields().map(|field| field.0);
        text::nearest(name, known, most).map(|(_, known)| format!("Did you mean {known}?"))
    };
    let elsewhere = || {
        let parent = Path(path.0.split_last().map(|split| split.1.to_vec()).unwrap_or_default());
        let below = if parent.0.is_empty() { None } else { declared_under(schema, &parent.to_string(), name) };
        below.or_else(|| declared_under(root, "", name))
    };
    suggest(usize::from(name.len() > 2))
        .or_else(|| elsewhere().map(|place| format!("That name is declared at {place}.")))
        .or_else(|| suggest(name.len() / 3))
        .unwrap_or_else(|| "Remove it, or declare it in the CRD.".into())
}

/// The shallowest place that declares `name`. Schemas whose text lacks the name are not parsed.
fn declared_under<'a>(schema: Shape<'a>, place: &str, name: &'a str) -> Option<String> {
    const MOST_NODES: usize = 2_000;
    let declaration = format!("{}:", Json::Text(name));
    let may_declare =
        |schema: Shape<'_>| schema.schema().source().is_none() || schema.schema().may_mention(&declaration);
    // Each with the index of its parent, and the way from there.
    let mut queue = vec![(schema, None)];
    let found = (0..MOST_NODES).find(|index| {
        let Some(&(schema, _)) = queue.get(*index) else { return true };
        queue.extend(
            crd::children(schema)
                .filter(|child| may_declare(child.1))
                .map(|(edge, child)| (child, Some((*index, edge)))),
        );
        Edge::Property(name).follow(schema).schema().is_set()
    })?;
    let way = std::iter::successors(queue.get(found)?.1, |(parent, _)| queue.get(*parent)?.1);
    let edges: Vec<_> = [Edge::Property(name)].into_iter().chain(way.map(|step| step.1)).collect();
    Some(edges.iter().rfold(place.to_owned(), |parent, edge| edge.after(&parent)))
}

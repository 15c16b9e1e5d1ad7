//! `lossy-crd`: a CRD that will lose data.

use crate::review::context::Review;
use crate::review::findings::Report;
use crate::review::rule::{Page, Rule, Strictness};
use crate::server::crd::{Edge, children};
use crate::server::shape::{RESOURCE_MEMBERS, Shape};
use crate::server::write::Operation;
use crate::value::json::Json;
use crate::value::pairing::pair_items;
use crate::value::path::{Path, Step};

/// The rule.
pub static RULE: Rule = Rule {
    id: "lossy-crd",
    strictness: Strictness::Enforceable,
    page: Page {
        summary: "A CRD that will lose data: a bare object, a removed field, or a withdrawn \
            `x-kubernetes-preserve-unknown-fields`.",
        server: "The server accepts the CRD. It then prunes whatever is put into an object that declares no properties, and \
            drops the stored values of a removed field at the next read.",
        details: "For every version that is served or used for storage, on a create, an update and an audit. An update \
            reports only what is new. Objects that are empty on purpose are left alone: those with `maxProperties: 0` or \
            `additionalProperties`, and well-known markers such as `emptyDir`.",
        example: "lossy-crd: CustomResourceDefinition chores.example.com: in v1, status is an object with no properties, so all \
            that is put in it is pruned. Declare its properties, or set x-kubernetes-preserve-unknown-fields.",
        remedy: "Declare the properties, or set `x-kubernetes-preserve-unknown-fields: true`. For embedded metadata, run \
            controller-gen with `generateEmbeddedObjectMeta=true`. Retire a field in a new version, not in a stored one.",
    },
};

/// Objects that choose an alternative by being there: volume sources, and OpenShift's TLS and audit profiles.
const MARKERS: [&str; 5] = ["emptyDir", "none", "old", "intermediate", "modern"];

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    let is_crd = write.kind == "CustomResourceDefinition" && write.group == "apiextensions.k8s.io";
    if !is_crd || !write.subresource.is_empty() || write.operation == Operation::Delete {
        return;
    }
    let prunes = |crd: Json<'a>| !crd.at("spec.preserveUnknownFields").is_true();
    if !prunes(write.new) || prunes(write.old) && !write.touches("spec.versions") {
        return;
    }
    let is_in_use = |version: Json<'a>| version.get("served").is_true() || version.get("storage").is_true();
    let schema = |version: Json<'a>| {
        Shape::of_schema(if is_in_use(version) { version.at("schema.openAPIV3Schema") } else { Json::Null })
    };
    let stored = if prunes(write.old) { write.old.at("spec.versions") } else { Json::Null };
    for (step, old, new) in pair_items(stored, write.new.at("spec.versions"), &["name"]) {
        let root = Path::of("spec.versions").join(&[step, Step::Key("schema"), Step::Key("openAPIV3Schema")]);
        Comparison { report, version: new.get("name").text(), root, edges: Vec::new() }.node(
            schema(old),
            schema(new),
            [false; 2],
        );
    }
}

struct Comparison<'c, 's, 'a> {
    report: &'c mut Report<'s, 'a>,
    version: &'a str,
    root: Path<'a>,
    edges: Vec<Edge<'a>>,
}

fn is_bare(schema: Shape<'_>, is_open: bool) -> bool {
    schema.keyword("type").text() == "object"
        && !is_open
        && schema.fields().next().is_none()
        && !schema.keyword("additionalProperties").is_set()
}

impl<'a> Comparison<'_, '_, 'a> {
    /// `in_open_list` says, before and after, whether a list around the node preserves unknown fields for it.
    fn node(&mut self, old: Shape<'a>, new: Shape<'a>, in_open_list: [bool; 2]) {
        if !new.schema().is_set() || old.schema() == new.schema() && in_open_list == [false; 2] {
            return;
        }
        let [was_in_open_list, is_in_open_list] = in_open_list;
        let (was_open, is_open) = (was_in_open_list || old.keeps_unknown(), is_in_open_list || new.keeps_unknown());
        let is_comparable = old.keyword("type").text() == new.keyword("type").text();
        if old.keeps_unknown() && !is_open && (is_comparable || new.keyword("type").text() == "object") {
            return self.after_withdrawal(old, new);
        }
        if is_bare(new, is_open) {
            let had_content = is_comparable && !is_bare(old, was_open);
            let is_marker = matches!(self.edges.last(), Some(Edge::Property(name)) if MARKERS.contains(name));
            let is_on_purpose = is_marker || new.keyword("maxProperties").int() == Some(0);
            if had_content || !is_bare(old, was_open) && !is_on_purpose {
                self.add(
                    "is an object with no properties, so all that is put in it is pruned",
                    "Declare its properties, or set x-kubernetes-preserve-unknown-fields.",
                );
            }
            return;
        }
        self.children(if is_comparable { old } else { Shape::of_schema(Json::Null) }, new, [was_open, is_open]);
    }

    fn after_withdrawal(&mut self, old: Shape<'a>, new: Shape<'a>) {
        if !new.keyword("additionalProperties").is_set() {
            self.add(
                "no longer preserves unknown fields, so stored ones will be lost",
                "Keep x-kubernetes-preserve-unknown-fields, or withdraw it in a new version.",
            );
        }
        if !is_bare(new, false) {
            self.children(old, new, [false; 2]);
        }
    }

    fn children(&mut self, old: Shape<'a>, new: Shape<'a>, open: [bool; 2]) {
        let is_resource = self.edges.is_empty() || new.is_resource();
        let is_ours =
            |edge: &Edge<'_>| !(is_resource && matches!(edge, Edge::Property(name) if RESOURCE_MEMBERS.contains(name)));
        let [_, is_open] = open;
        let keeps_undeclared = is_open || new.keyword("additionalProperties").is_set();
        for (edge, _) in
            children(old).filter(|(edge, _)| is_ours(edge) && !keeps_undeclared && !edge.follow(new).schema().is_set())
        {
            self.edges.push(edge);
            self.add(
                "is no longer declared, so its stored values will be lost",
                "Keep the field, or drop it in a new version.",
            );
            self.edges.pop();
        }
        for (edge, child) in children(new).filter(|(edge, _)| is_ours(edge)) {
            self.edges.push(edge);
            self.node(edge.follow(old), child, if edge == Edge::Items { open } else { [false; 2] });
            self.edges.pop();
        }
    }

    fn add(&mut self, problem: &str, remedy: &str) {
        let path = self.root.join(&self.edges.iter().flat_map(|edge| edge.steps()).collect::<Vec<_>>());
        self.report.add(&RULE, &path, || {
            let field = self.edges.iter().fold(String::new(), |parent, edge| edge.after(&parent));
            (
                format!("in {}, {} {problem}", self.version, if field.is_empty() { "the root" } else { &field }),
                remedy.into(),
            )
        });
    }
}

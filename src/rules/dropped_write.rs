//! `dropped-write`: a value that the server will discard with a 2xx.

use std::cell::LazyCell;

use write_guard_server::compare;
use write_guard_server::defaults::{Defaults, service};
use write_guard_server::kinds::{Cause, Endpoint, Kind, Unstored};
use write_guard_server::metadata::SECTIONS;
use write_guard_server::origin::Origin;
use write_guard_server::ownership::{self, ManagedFieldsEntry};
use write_guard_server::privacy::LAST_APPLIED;
use write_guard_server::shape::{RESOURCE_MEMBERS, Shape};
use write_guard_server::versions::Versions;
use write_guard_server::write::{Operation, Write};
use write_guard_value::budget;
use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::Pattern;

use crate::claim::Claim;
use crate::lookup::Parts;
use crate::report::Report;
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};
use crate::rules::immutable_field;

/// The rule.
pub static RULE: Rule = Rule {
    id: "dropped-write",
    strictness: Strictness::PartlyEnforceable("deny, but warn for the status in a manifest"),
    page: Page {
        summary: "A value that the server will discard with a 2xx, and the endpoint that would keep it.",
        server: "Each endpoint stores its own part of an object and silently ignores the rest: status on a create or on \
            the main endpoint, spec on `/status`, and for some kinds and all custom resources metadata on `/status`.",
        details: "Only for a value that the writer meant. These do not count: omitted keys, zero values, metadata that the \
            server keeps, a spec or status that holds only defaults, and a value that the server would set anyway. These \
            do: an item removed from a list that is still sent, and values that no endpoint keeps, such as a certificate \
            request's spec, retired fields, and what a Service's type has no use for. A field whose feature gate is off by \
            default counts only with `kubernetesVersion` set, since any later release may turn it on; without it, the command \
            notes it. The values that one endpoint would keep share one warning. A status counts as part of a manifest, as \
            in YAML that was exported from a cluster, if kubectl, Helm, Argo CD or Flux sends it, or if the last-applied \
            annotation has it.",
        example: "dropped-write: Deployment web: the server will discard status.readyReplicas (1 -> 3). Send it to the \
            status subresource.",
        remedy: "Send the value to the endpoint that stores it: `write-guard explain KIND` lists them. write-guard cannot see a cluster's feature gates: \
            for one that you have turned on, switch the rule off for its paths with `overrides`.",
    },
};

const LEAD: &str = "the server will discard";

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    let is_create = write.operation == Operation::Create && write.subresource.is_empty();
    if !is_create && write.operation != Operation::Update || write.subresource == "scale" {
        return;
    }
    let parts = discarded_parts(review);
    let kind = match review.builtin {
        None if !parts.is_empty() => {
            review.definition(Parts::of(parts.iter().filter_map(|part| part.keys().next()))).and(review.behaviour())
        }
        builtin => builtin,
    };
    let Some(kind) = kind else { return };
    let endpoint = review.endpoint(Some(kind));
    for part in parts {
        wrong_endpoint(review, report, kind, endpoint, part);
    }
    unstored(review, report, kind, endpoint);
    let is_main_update = !is_create && write.subresource.is_empty();
    if kind.name == "Service" && is_main_update && write.origin != Origin::Forecast && write.touches("spec") {
        cleared_from_apply(review, report);
    }
}

/// A patch or a PUT carries a Service's stored values along, so only an apply shows which of them the writer means.
fn cleared_from_apply<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (write, arena) = (review.write, review.arena);
    let [before, now] = [write.old, write.new].map(|service| service.at("metadata.annotations").get(LAST_APPLIED));
    if now != before {
        return report_cleared(arena, report, write, arena.read(now.text()).unwrap_or_default(), |_| true);
    }
    let appliers = LazyCell::new(|| appliers_entries(write));
    // What is new to the applier, and equal to the stored value, came from a copy of the stored object.
    let is_applied = |path: &Path<'a>| appliers.is_some_and(|entries| entries.iter().all(|entry| entry.names(&path.0)));
    report_cleared(arena, report, write, write.new, is_applied);
}

/// Returns the writer's entry in `managedFields` before and after the write, if the write is its server-side apply.
fn appliers_entries<'a>(write: &Write<'a>) -> Option<[ManagedFieldsEntry<'a>; 2]> {
    let writer = ownership::writer(write)?;
    let own = |service| ownership::entries(service).find(|entry| entry.is_apply() && entry.manager() == writer);
    let (before, now) = (own(write.old)?, own(write.new)?);
    // One manager may both apply and patch. Within a second, only the owner of the new type tells which it did.
    let kind = Path::of("spec.type");
    let is_patched = ownership::entries(write.new).any(|entry| !entry.is_apply() && entry.names(&kind.0));
    let is_type_applied = kind.find(write.old) != kind.find(write.new) && !is_patched;
    (now.time() > before.time() || is_type_applied).then_some([before, now])
}

/// Reports what a Service's update asks for again, and the server clears because the new type has no use for it.
pub fn report_cleared<'a>(
    arena: &'a Arena,
    report: &mut Report<'_, 'a>,
    write: &Write<'a>,
    asked: Json<'a>,
    is_meant: impl Fn(&Path<'a>) -> bool,
) {
    let (mut spec, settled) = (Path::of("spec"), service::after_update(arena, write.old, asked));
    let shape = write.shape().at(&spec);
    compare::changes(&mut spec, shape, asked.get("spec"), settled.get("spec"), &mut |path, value, kept| {
        if !kept.is_set() && !value.is_zero() && is_meant(path) {
            let remedy = "The Service no longer has a use for it, so take it out of the manifest.";
            report.add(&RULE, path, || (format!("{LEAD} {path}"), remedy.into()));
        }
    });
}

/// Reports the values that no endpoint keeps.
fn unstored<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>, kind: &Kind, endpoint: Option<&Endpoint>) {
    let (write, versions) = (review.write, review.settings.versions);
    let is_forecast = write.origin == Origin::Forecast;
    // A later release may have turned a feature gate on. The policy would then warn wrongly on every such write, so
    // only a forecast reports the field, as a note.
    let is_doubtful = |field: &Unstored| matches!(field.cause, Cause::Gate(_)) && versions.may_be_later();
    let is_for_admission = |field: &Unstored| !is_doubtful(field) && !matches!(field.cause, Cause::OnArrival(_));
    let is_wanted = |field: &Unstored| field.versions.include(versions) && (is_forecast || is_for_admission(field));
    for (pattern, field) in kind.unstored_in(write, is_wanted) {
        pattern.changed_in_place(write.old, write.new, &mut |path, old, new| {
            let is_stored_here = write.operation == Operation::Create && !path.is_under("status")
                || endpoint.is_none_or(|at| at.stores_change(write, path));
            // In a manifest, `pruned-field` reports a field that the release does not have.
            let is_pruned = is_forecast && !write.shape().at(path).releases().meet(versions);
            // If the field is immutable, the server refuses the write, and so discards nothing.
            let is_refused = || report.has_finding(&immutable_field::RULE, path);
            if !is_stored_here || is_pruned || !field.loses(write, new) || !field.leaves_unchanged(old) && is_refused()
            {
                return;
            }
            if is_doubtful(field) {
                let problem = || {
                    format!("the server may discard {path}, as {} up to 1.{}", field.cause.reason(), Versions::NEWEST)
                };
                report.note(&RULE, path, || (problem(), "Name your release with --kubernetes-version.".into()));
            } else {
                report.add_change(&RULE, LEAD, path, [old, new], || {
                    format!("No endpoint keeps it: {}.", field.cause.reason())
                });
            }
        });
    }
}

/// Finds the changed parts that this endpoint does not store. For a custom resource they are only candidates, until
/// its CRD shows that it has the status subresource.
fn discarded_parts<'a>(review: &Review<'_, 'a>) -> Vec<Path<'a>> {
    let write = review.write;
    let mut parts = match (review.endpoint(review.builtin), write.subresource) {
        (Some(_), _) if write.operation == Operation::Create => {
            review.builtin.iter().filter(|kind| !kind.creates_with_status).map(|_| Path::of("status")).collect()
        }
        (Some(endpoint), _) => {
            let parts = endpoint.discards.iter().copied().chain(endpoint.discards_some.map(|some| some.path));
            parts.filter(|part| write.touches(part)).map(Path::of).collect()
        }
        (None, "") if review.is_custom => vec![Path::of("status")],
        (None, "status") if review.is_custom => {
            let keys = zip_members(write.old, write.new).map(|member| member.0);
            let others = keys
                .filter(|key| *key != "status" && !RESOURCE_MEMBERS.contains(key))
                .map(|key| Path(vec![Step::Key(key)]));
            others.chain(SECTIONS.map(|section| Path(vec![Step::Key("metadata"), Step::Key(section)]))).collect()
        }
        (None, _) => Vec::new(),
    };
    parts.retain(|part| {
        let (old, new) = (part.find(write.old), part.find(write.new));
        !old.is_plainly_equal(new) && !new.is_zero()
    });
    parts
}

/// Reports the values in one part that the writer meant, and that only another endpoint would store.
fn wrong_endpoint<'a>(
    review: &Review<'_, 'a>,
    report: &mut Report<'_, 'a>,
    kind: &Kind,
    endpoint: Option<&Endpoint>,
    mut part: Path<'a>,
) {
    let (write, arena) = (review.write, review.arena);
    let (old, new) = (part.find(write.old), part.find(write.new));
    let root = review.definition(Parts::NONE).map_or_else(|| write.shape(), |definition| definition.shape());
    let defaults = LazyCell::new(|| DefaultAt::of(arena, root));
    let set_by_server = LazyCell::new(|| (kind.sets_itself)(write));
    let is_default = |path: &Path<'a>, value| defaults.at(arena, path).covers(arena, value);
    if is_default(&part, new) {
        return;
    }
    let is_in_manifest = LazyCell::new(|| write.subresource.is_empty() && sends_manifest_with_status(review));
    let shape = root.at(&part);
    compare::changes(&mut part, shape, old, new, &mut |path, old, new| {
        // Without a merge key a custom resource's list is one value, zeros and all.
        let is_in_list = review.is_custom && path.0.iter().any(|step| matches!(step, Step::Index(_)));
        let is_meant = matches!(path.0.last(), Some(Step::Removed(_))) || !new.is_zero() || is_in_list && new.is_set();
        let is_filled_in = || {
            !old.is_set() && !is_in_list && is_default(path, new) || set_by_server.iter().any(|at| path.is_under(at))
        };
        let may_be_stored = |endpoint: &Endpoint| {
            let later = endpoint.stores_behind_gate.filter(|_| review.settings.versions.may_be_later());
            endpoint.stores_change(write, path) || later.is_some_and(|later| Pattern::known(later).overlaps(path))
        };
        if is_meant && !endpoint.is_none_or(may_be_stored) && !is_filled_in() {
            let is_tolerable = path.is_under("status") && *is_in_manifest;
            let cause = if is_tolerable { IN_MANIFEST } else { keeper(review, kind, path) };
            let claim = Claim { is_tolerable, cause, ..Claim::certain(&RULE, path) };
            report.submit_change(claim, LEAD, [old, new], || remedy(write, cause));
        }
    });
}

/// Whether the write's status comes from a file, and not from a controller that wants it stored.
fn sends_manifest_with_status(review: &Review<'_, '_>) -> bool {
    const DEPLOYERS: [&str; 7] = [
        "kubectl",
        "kubectl-client-side-apply",
        "kubectl-create",
        "kubectl-replace",
        "argocd-controller",
        "kustomize-controller",
        "helm-controller",
    ];
    let write = review.write;
    let [before, now] = [write.old, write.new].map(|object| object.at("metadata.annotations").get(LAST_APPLIED));
    // Helm takes the name of its own program, which may end in its version.
    let is_helm = |manager: &str| manager.trim_end_matches(".exe").trim_end_matches(char::is_numeric) == "helm";
    write.origin == Origin::Forecast
        || ownership::writer(write).is_some_and(|manager| DEPLOYERS.contains(&manager) || is_helm(manager))
        || now != before && review.arena.read(now.text()).is_ok_and(|manifest| manifest.get("status").is_set())
}

/// The causes that are no subresource's name.
const IN_MANIFEST: &str = "the manifest";
const MAIN_ENDPOINT: &str = "the main endpoint";
const NO_ENDPOINT: &str = "no endpoint";

/// Names the endpoint that would store a value.
fn keeper<'a>(review: &Review<'_, 'a>, kind: &Kind, path: &Path<'a>) -> &'static str {
    budget::charge(4_000);
    let main = kind.endpoint("", review.settings.versions);
    let keepers = || kind.endpoints.iter().filter(|endpoint| endpoint.stores_change(review.write, path));
    let keeper = keepers().find(|endpoint| (endpoint.alone_accepts)(review.write)).or(keepers().next());
    // A main endpoint that is not in the table stores everything.
    match keeper.map(|endpoint| endpoint.name) {
        _ if main.is_none() => MAIN_ENDPOINT,
        Some("") => MAIN_ENDPOINT,
        name => name.unwrap_or(NO_ENDPOINT),
    }
}

fn remedy(write: &Write<'_>, cause: &str) -> String {
    match cause {
        IN_MANIFEST => "Remove status from the manifest.".into(),
        NO_ENDPOINT => "No endpoint keeps it: create a new object instead.".into(),
        MAIN_ENDPOINT => "Send it to the main endpoint.".into(),
        name if write.operation == Operation::Create => {
            format!("Create the object, then send it to the {name} subresource.")
        }
        name => format!("Send it to the {name} subresource."),
    }
}

/// The default at one place of an object. It is the field's own, or a part of the default of something around it.
#[derive(Clone, Copy)]
struct DefaultAt<'a> {
    shape: Shape<'a>,
    inherited: Json<'a>,
}

impl<'a> DefaultAt<'a> {
    fn of(arena: &'a Arena, root: Shape<'a>) -> Self {
        let empty = arena.map([("spec", Json::Map(&[]))]);
        let inherited = if root.is_built_in() { Defaults::new(arena).filled(root, empty) } else { Json::Null };
        Self { shape: root, inherited }
    }

    fn member(self, arena: &'a Arena, key: &str) -> Self {
        let shape = self.shape.step(Step::Key(key));
        Self { shape, inherited: self.inherited.member(key).unwrap_or_else(|| shape.default_value(arena)) }
    }

    fn at(self, arena: &'a Arena, path: &Path<'_>) -> Self {
        path.keys().fold(self, |defaults, key| defaults.member(arena, key))
    }

    /// Whether the value holds nothing but zeros and defaults. It follows the value rather than build the default in
    /// full, because nested defaults can multiply without end.
    fn covers(self, arena: &'a Arena, value: Json<'a>) -> bool {
        match value.read() {
            Json::Map(_) => value.members().iter().all(|(key, value)| self.member(arena, key).covers(arena, *value)),
            Json::List(sent @ [_, ..]) => {
                let (shape, defaults) = (self.shape.items(), self.inherited.items());
                sent.len() == defaults.len()
                    && sent
                        .iter()
                        .zip(defaults)
                        .all(|(item, &inherited)| Self { shape, inherited }.covers(arena, *item))
            }
            _ => value.is_zero() || value == self.inherited,
        }
    }
}

//! Predicts one update: what is stored before it, and what the server validates after the merge.

use write_guard_server::compare;
use write_guard_server::defaults::{Defaults, service};
use write_guard_server::field_set::{Cursor, OwnedFields};
use write_guard_server::metadata::SERVER_METADATA;
use write_guard_server::ownership::ManagedFieldsEntry;
use write_guard_server::privacy::LAST_APPLIED;
use write_guard_server::shape::GoStruct;
use write_guard_server::shape::Shape;
use write_guard_server::versions::Versions;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;

use super::assumed::{self, Assumption};
use super::client_side::{Patch, Patcher};
use super::flux;
use super::history::{History, as_manifest};
use super::method::{Mechanism, Method};
use super::plan::Upgrade;
use super::server_side::{self, Conflict, MergeInputs, Repeat};
use super::tool::{Applier, MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE};

/// The predicted result of one update.
pub(crate) struct Forecast<'a> {
    pub method: Method,
    /// What the server validates, and then stores.
    pub result: Cursor<'a>,
    pub stored: Json<'a>,
    /// What the tool sends.
    pub manifest: Json<'a>,
    /// The last manifest, as far as it is known.
    pub previous: Json<'a>,
    /// What a fresh install of `previous` stored.
    pub installed: Json<'a>,
    /// Whether the patch is worked out without a look at the stored object.
    pub is_two_way: bool,
    /// Repeated merge keys that make the server refuse the tool's patch.
    pub disordered: Vec<Repeat<'a>>,
    /// Nulls in a custom resource that make the server refuse a server-side apply.
    pub nulls: Vec<Path<'a>>,
    pub doubts: Vec<Doubt<'a>>,
    /// Whether it is known what the last deployment set. If not, leftover values cannot be told from others.
    pub knows_leftovers: bool,
    /// The fields that other managers own.
    others: Vec<OwnedFields<'a>>,
}

/// Something that cannot be decided from the old object, and so is reported as not checked.
pub(crate) enum Doubt<'a> {
    /// The manifest sets a value that the cluster chose earlier, and the two may differ.
    Assigned(&'static str),
    /// The manifest omits a value that the last one may have set.
    Omitted(Path<'a>),
    /// A replace omits whatever the cluster has added to a claim or a pod.
    Additions,
    /// The tool may pair the items of this long list in several ways.
    Pairing(Path<'a>),
}

fn is_server_metadata(key: &str) -> bool {
    key == "namespace" || SERVER_METADATA.contains(&key)
}

/// Merges one manifest into one stored object, as the applier would.
struct Merge<'m, 'a> {
    defaults: &'m Defaults<'a>,
    method: Method,
    shape: Shape<'a>,
    stored: Json<'a>,
    manifest: Json<'a>,
    others: &'m [OwnedFields<'a>],
}

impl<'a> Forecast<'a> {
    pub fn of(defaults: &Defaults<'a>, upgrade: &Upgrade<'a>, method: Method, releases: Versions) -> Self {
        let arena = defaults.arena;
        let Upgrade { old, new, .. } = *upgrade;
        let as_sent = |manifest| as_sent(arena, method, manifest, upgrade);
        let history = History::of(defaults, upgrade, method);
        let (manifest, previous) = (as_sent(new.object), as_sent(history.previous));
        let last = history.inherited.map_or(previous, as_sent);
        let is_built_in = new.shape.is_built_in();
        let mut doubts = Vec::new();

        // Without the status subresource, a custom resource's status is stored like any other field.
        let installed =
            defaults.complete(old.shape, if is_built_in { arena.with_at(last, "status", Json::Null) } else { last });
        let stored = if old.is_stored {
            defaults.complete(old.shape, old.object)
        } else {
            let assumption = Assumption::after_creation(arena, old.shape, installed, manifest, releases);
            doubts.extend(assumption.adopted.into_iter().map(Doubt::Assigned));
            let gains_fields =
                matches!(old.shape.go_struct(), GoStruct::CoreV1PersistentVolumeClaim | GoStruct::CoreV1Pod);
            doubts.extend((method.mechanism == Mechanism::Replace && gains_fields).then_some(Doubt::Additions));
            assumption.object
        };
        let stored = if is_built_in {
            stored
        } else {
            new.shape.decoded(arena, arena.with(stored, "apiVersion", manifest.get("apiVersion")))
        };

        let merge = Merge { defaults, method, shape: new.shape, stored, manifest, others: &history.others };
        let (merged, Patcher { disordered, undecided, .. }) = merge.apply(previous);
        doubts.extend(undecided.into_iter().map(Doubt::Pairing));
        let result = merge.settled(merged);
        let nulls = if method.is_server_side() { nulls(arena, new.shape, merged) } else { Vec::new() };
        let mut knows_leftovers = true;
        if let Some(at_most) = history.at_most {
            let omitted = merge.first_difference(Json::Null, as_sent(as_manifest(arena, at_most)));
            knows_leftovers = omitted.is_none() || history.previous.is_set();
            doubts.extend(omitted.map(Doubt::Omitted));
        }
        Self {
            method,
            result: Cursor { arena, shape: new.shape, object: result },
            stored,
            manifest,
            previous: last,
            installed,
            is_two_way: merge.is_two_way(),
            disordered,
            nulls,
            doubts,
            knows_leftovers,
            others: history.others,
        }
    }

    /// Whether a `managedFields` entry of the stored object is the applier's own, or one that the applier takes over.
    pub fn is_own(&self, entry: ManagedFieldsEntry<'a>) -> bool {
        !self.others.iter().any(|held| held.entry.identity() == entry.identity())
    }

    /// Returns the conflicts that an unforced server-side apply would meet.
    pub fn conflicts(&self) -> Vec<Conflict<'a>> {
        let Cursor { arena, shape, .. } = self.result;
        let mut found = Vec::new();
        // The main endpoint disregards status before it looks for conflicts.
        let manifest = arena.with_at(self.manifest, "status", Json::Null);
        server_side::conflicts(arena, shape, &mut Path::default(), self.stored, manifest, &self.others, &mut found);
        found
    }
}

/// Finds list items with a repeated key. The server refuses any server-side apply of such a manifest.
pub(crate) fn repeats<'a>(arena: &'a Arena, shape: Shape<'a>, manifest: Json<'a>) -> Vec<Repeat<'a>> {
    let mut found = Vec::new();
    server_side::repeats(arena, shape, &mut Path::default(), manifest, &mut found);
    found
}

/// Finds the nulls in a custom resource that make the server refuse a server-side apply.
pub(crate) fn nulls<'a>(arena: &'a Arena, shape: Shape<'a>, object: Json<'a>) -> Vec<Path<'a>> {
    let mut found = Vec::new();
    server_side::nulls(arena, shape, &mut Path::default(), object, &mut found);
    found
}

/// Adds the labels and annotations that the tool itself sets. The annotations are assumed to keep their stored values.
fn as_sent<'a>(arena: &'a Arena, method: Method, manifest: Json<'a>, upgrade: &Upgrade<'a>) -> Json<'a> {
    if !manifest.is_set() {
        return manifest;
    }
    let mut manifest = arena.drop_members(manifest, "metadata", is_server_metadata);
    let stored = upgrade.old.object.at("metadata.annotations");
    let marks = [RELEASE_NAME, RELEASE_NAMESPACE, LAST_APPLIED].map(|key| (key, stored.get(key)));
    let marks = arena.map(marks.into_iter().filter(|(_, value)| value.is_set() && upgrade.old.is_stored));
    if method.applier.is_helm() || !method.is_server_side() {
        manifest =
            arena.with_at(manifest, "metadata.annotations", arena.overlay(manifest.at("metadata.annotations"), marks));
    }
    if method.applier == Applier::Flux {
        manifest = flux::normalised(arena, upgrade.new.shape, manifest);
    }
    if method.applier.is_helm() && !upgrade.new.is_in_crds_folder {
        manifest = arena.with_at(
            manifest,
            "metadata.labels",
            arena.with(manifest.at("metadata.labels"), MANAGED_BY, Json::Text("Helm")),
        );
    }
    manifest
}

impl<'a> Merge<'_, 'a> {
    /// Helm 3 makes a three-way patch only for kinds whose Go types it has, which are client-go's and the CRD kind.
    fn is_two_way(&self) -> bool {
        self.method.mechanism == Mechanism::HelmPatch
            && (!self.shape.is_built_in() || self.shape.go_struct() == GoStruct::ApiregistrationV1APIService)
    }

    /// Returns the first path at which the result depends on whether the last manifest was `least` or `most`.
    fn first_difference(&self, least: Json<'a>, most: Json<'a>) -> Option<Path<'a>> {
        let result_after = |previous| {
            let (merged, _) = self.apply(previous);
            self.settled(merged)
        };
        let mut first = None;
        compare::changes(
            &mut Path::default(),
            self.shape,
            result_after(least),
            result_after(most),
            &mut |path, _, _| {
                first.get_or_insert_with(|| path.clone());
            },
        );
        first
    }

    /// Returns the merged object, and the patcher with the problems that it met. `previous` is the last manifest.
    fn apply(&self, previous: Json<'a>) -> (Json<'a>, Patcher<'a>) {
        let Self { shape, stored, manifest, .. } = *self;
        let arena = self.defaults.arena;
        let mut patcher = Patcher::new(arena);
        let merged = match self.method.mechanism {
            Mechanism::ServerSide => server_side::merged(
                arena,
                shape,
                MergeInputs { stored, previous: Some(previous), manifest: Some(manifest) },
                self.others,
            ),
            Mechanism::Replace => {
                let kept = arena
                    .map(stored.get("metadata").members().iter().copied().filter(|(key, _)| is_server_metadata(key)));
                arena.with(manifest, "metadata", arena.overlay(manifest.get("metadata"), kept))
            }
            _ if self.is_two_way() => {
                patcher.apply(Shape::default(), Patch { previous, manifest, base: previous }, stored)
            }
            _ => {
                let shape = if shape.is_built_in() { shape } else { Shape::default() };
                patcher.apply(shape, Patch { previous, manifest, base: stored }, stored)
            }
        };
        (merged, patcher)
    }

    /// Applies defaults to a merged object, and restores the values that the server keeps from the stored one.
    fn settled(&self, merged: Json<'a>) -> Json<'a> {
        let Self { shape, stored, manifest, .. } = *self;
        let arena = self.defaults.arena;
        let keeps_status = shape.is_built_in() && !manifest.get("status").is_set();
        let result = self
            .defaults
            .complete(shape, if keeps_status { arena.with(merged, "status", stored.get("status")) } else { merged });
        match shape.go_struct() {
            GoStruct::AppsV1DaemonSet => {
                let generation = stored.at("metadata.annotations").get(assumed::TEMPLATE_GENERATION);
                let annotations =
                    arena.with(result.at("metadata.annotations"), assumed::TEMPLATE_GENERATION, generation);
                if generation.is_set() { arena.with_at(result, "metadata.annotations", annotations) } else { result }
            }
            GoStruct::CoreV1Pod => assumed::after_update_admission(arena, stored, result),
            GoStruct::CoreV1Service => service::after_update(arena, stored, result),
            _ => result,
        }
    }
}

//! What is stored before an update, and what the server validates after it.

use super::assumed::{self, Assumption};
use super::client_side::{Patch, Patcher};
use super::history::{History, as_manifest};
use super::plan::Upgrade;
use super::server_side::{self, Conflict, Repeat, Versions};
use super::tool::{Applier, MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE};
use write_guard_server::compare;
use write_guard_server::defaults::{Defaults, service};
use write_guard_server::field_set::{Cursor, OwnedFields};
use write_guard_server::metadata::SERVER_METADATA;
use write_guard_server::ownership::ManagedFieldsEntry;
use write_guard_server::privacy::LAST_APPLIED;
use write_guard_server::shape::GoStruct;
use write_guard_server::shape::Shape;
use write_guard_server::versions::Versions as Releases;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;

/// One update, foretold.
pub(crate) struct Forecast<'a> {
    pub applier: Applier,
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
    /// Repeats for which the tool's patch is refused.
    pub disordered: Vec<Repeat<'a>>,
    /// Nulls in a custom resource for which a server-side apply is refused.
    pub nulls: Vec<Path<'a>>,
    pub doubts: Vec<Doubt<'a>>,
    /// False where nothing tells what the last deployment set, so that anything may be left over or not.
    pub knows_leftovers: bool,
    others: Vec<OwnedFields<'a>>,
}

/// Something that the old object does not tell.
pub(crate) enum Doubt<'a> {
    /// The manifest spells out a value that the cluster chose.
    Assigned(&'static str),
    /// The manifest omits a value that the last one may have set.
    Omitted(Path<'a>),
    /// A replace omits whatever the cluster has added to a claim or a pod.
    Additions,
    /// A long list of the manifest, whose items the tool may pair in several ways.
    Pairing(Path<'a>),
}

fn is_the_servers(key: &str) -> bool {
    key == "namespace" || SERVER_METADATA.contains(&key)
}

struct Merge<'m, 'a> {
    defaults: &'m Defaults<'a>,
    applier: Applier,
    shape: Shape<'a>,
    stored: Json<'a>,
    manifest: Json<'a>,
    others: &'m [OwnedFields<'a>],
}

impl<'a> Forecast<'a> {
    pub fn of(defaults: &Defaults<'a>, upgrade: &Upgrade<'a>, applier: Applier, releases: Releases) -> Self {
        let (arena, Upgrade { old, new, .. }) = (defaults.arena, *upgrade);
        let as_sent = |manifest| as_sent(arena, applier, manifest, upgrade);
        let history = History::of(defaults, upgrade, applier);
        let (manifest, previous) = (as_sent(new.object), as_sent(history.previous));
        let last = history.inherited.map_or(previous, as_sent);
        let (mut doubts, is_built_in) = (Vec::new(), new.shape.is_built_in());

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
            doubts.extend((applier == Applier::Replace && gains_fields).then_some(Doubt::Additions));
            assumption.object
        };
        let stored = if is_built_in {
            stored
        } else {
            new.shape.decoded(arena, arena.with(stored, "apiVersion", manifest.get("apiVersion")))
        };

        let merge = Merge { defaults, applier, shape: new.shape, stored, manifest, others: &history.others };
        let (merged, Patcher { disordered, undecided, .. }) = merge.from(previous);
        doubts.extend(undecided.into_iter().map(Doubt::Pairing));
        let result = merge.settled(merged);
        let nulls = if applier.is_server_side() { nulls(arena, new.shape, merged) } else { Vec::new() };
        let mut knows_leftovers = true;
        if let Some(at_most) = history.at_most {
            let [least, most] = [Json::Null, as_manifest(arena, at_most)]
                .map(|previous| merge.settled(merge.from(as_sent(previous)).0));
            let mut omitted = None;
            compare::changes(&mut Path::default(), new.shape, least, most, &mut |path, _, _| {
                omitted.get_or_insert_with(|| path.clone());
            });
            knows_leftovers = omitted.is_none() || history.previous.is_set();
            doubts.extend(omitted.map(Doubt::Omitted));
        }
        Self {
            applier,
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

    /// Whether an entry of the stored object is the applier's own, or gives way to it.
    pub fn is_own(&self, entry: ManagedFieldsEntry<'a>) -> bool {
        !self.others.iter().any(|held| held.entry.identity() == entry.identity())
    }

    /// What the apply would be refused for, were it not forced.
    pub fn conflicts(&self) -> Vec<Conflict<'a>> {
        let (Cursor { arena, shape, .. }, mut found) = (self.result, Vec::new());
        // The main endpoint disregards status before it looks for conflicts.
        let manifest = arena.with_at(self.manifest, "status", Json::Null);
        server_side::conflicts(arena, shape, &mut Path::default(), [self.stored, manifest], &self.others, &mut found);
        found
    }
}

/// The repeats in a manifest for which the server refuses any server-side apply of it.
pub(crate) fn repeats<'a>(arena: &'a Arena, shape: Shape<'a>, manifest: Json<'a>) -> Vec<Repeat<'a>> {
    let mut found = Vec::new();
    server_side::repeats(arena, shape, &mut Path::default(), manifest, &mut found);
    found
}

/// The nulls in a custom resource for which the server refuses a server-side apply.
pub(crate) fn nulls<'a>(arena: &'a Arena, shape: Shape<'a>, object: Json<'a>) -> Vec<Path<'a>> {
    let mut found = Vec::new();
    server_side::nulls(arena, shape, &mut Path::default(), object, &mut found);
    found
}

/// A manifest with the tool's own marks. They are taken to be as they are stored.
fn as_sent<'a>(arena: &'a Arena, applier: Applier, manifest: Json<'a>, upgrade: &Upgrade<'a>) -> Json<'a> {
    if !manifest.is_set() {
        return manifest;
    }
    let mut manifest = arena.drop_members(manifest, "metadata", is_the_servers);
    let stored = upgrade.old.object.at("metadata.annotations");
    let marks = [RELEASE_NAME, RELEASE_NAMESPACE, LAST_APPLIED].map(|key| (key, stored.get(key)));
    let marks = arena.map(marks.into_iter().filter(|mark| mark.1.is_set() && upgrade.old.is_stored));
    if applier != Applier::ServerSide {
        manifest =
            arena.with_at(manifest, "metadata.annotations", arena.overlay(manifest.at("metadata.annotations"), marks));
    }
    if applier.is_helm() {
        manifest = arena.with_at(
            manifest,
            "metadata.labels",
            arena.with(manifest.at("metadata.labels"), MANAGED_BY, Json::Text("Helm")),
        );
    }
    manifest
}

impl<'a> Merge<'_, 'a> {
    /// Helm 3 knows the Go types of client-go and of CRDs.
    fn is_two_way(&self) -> bool {
        self.applier == Applier::Helm3
            && (!self.shape.is_built_in() || self.shape.go_struct() == GoStruct::ApiregistrationV1APIService)
    }

    fn from(&self, previous: Json<'a>) -> (Json<'a>, Patcher<'a>) {
        let Self { shape, stored, manifest, .. } = *self;
        let arena = self.defaults.arena;
        let mut patcher = Patcher::new(arena);
        let merged = match self.applier {
            Applier::ServerSide | Applier::Helm4 => server_side::merged(
                arena,
                shape,
                Versions { stored, previous: Some(previous), manifest: Some(manifest) },
                self.others,
            ),
            Applier::Replace => {
                let kept = arena
                    .map(stored.get("metadata").members().iter().copied().filter(|member| is_the_servers(member.0)));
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

    /// A merged object after decoding, defaults, and what the server keeps of the stored one.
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
            GoStruct::CoreV1Pod => assumed::readmitted(arena, stored, result),
            GoStruct::CoreV1Service => service::after_update(arena, stored, result),
            _ => result,
        }
    }
}

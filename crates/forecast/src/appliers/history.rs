//! Works out from the old object what the last deployment set, and which fields other managers own.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use write_guard_server::defaults::Defaults;
use write_guard_server::field_set::{Keys, OwnedFields};
use write_guard_server::metadata::SERVER_METADATA;
use write_guard_server::ownership::{self, ManagedFieldsEntry};
use write_guard_server::privacy::LAST_APPLIED;
use write_guard_server::shape::GoStruct;
use write_guard_server::shape::Shape;
use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::path::Step;

use super::method::{Mechanism, Method};
use super::plan::Upgrade;
use super::tool::{Applier, CLIENT_SIDE_APPLY, Marks, is_apply, is_helms};
use super::{assumed, server_side};

/// The field managers of deployment tools. If several managers have applied to an object, one of these deploys it.
const DEPLOYERS: [&str; 5] = ["argocd-controller", "helm", "helm-controller", "kubectl", "kustomize-controller"];

/// What is known about the last deployment of an object.
pub(super) struct History<'a> {
    /// The applier's last manifest. It removes the fields that this has and the new manifest lacks.
    pub previous: Json<'a>,
    /// The last manifest, if a different applier deployed it.
    pub inherited: Option<Json<'a>>,
    /// The fields that other managers own. Only a server-side apply needs them.
    pub others: Vec<OwnedFields<'a>>,
    /// If `previous` is only a guess, this has every field that the last manifest can have set.
    pub at_most: Option<Json<'a>>,
}

impl<'a> History<'a> {
    fn known(previous: Json<'a>) -> Self {
        Self { previous, inherited: None, others: Vec::new(), at_most: None }
    }

    pub fn of(defaults: &Defaults<'a>, upgrade: &Upgrade<'a>, method: Method) -> Self {
        let arena = defaults.arena;
        let Upgrade { old, previous, .. } = *upgrade;
        if !old.is_stored {
            return Self::known(old.object);
        }
        let last_applied =
            || arena.read(Marks(old.object).annotation(LAST_APPLIED)).ok().filter(|manifest| manifest.is_map());
        let known = match method.mechanism {
            // When Helm adopts an object, it uses the new manifest as the previous one.
            Mechanism::HelmPatch if previous == Some(Json::Null) => Some(Self::known(upgrade.new.object)),
            Mechanism::HelmPatch => previous.map(Self::known).or_else(|| Self::from_helms_fields(defaults, upgrade)),
            Mechanism::Replace => Some(Self::known(as_manifest(arena, old.object))),
            Mechanism::ClientSide => last_applied().or(previous).map(Self::known),
            Mechanism::ServerSide => Self::server_side(arena, upgrade, method.applier, &last_applied),
        };
        known.unwrap_or_else(|| Self {
            at_most: Some(assumed::without_additions(arena, old.shape, old.object)),
            ..Self::known(Json::Null)
        })
    }

    /// Rebuilds Helm 3's last manifest from `managedFields`, where Helm owns what it sent and the defaults for that.
    fn from_helms_fields(defaults: &Defaults<'a>, upgrade: &Upgrade<'a>) -> Option<Self> {
        let Upgrade { old, new, .. } = *upgrade;
        let entry = ownership::entries(old.object).filter(|entry| is_helms(*entry)).max_by_key(|entry| entry.time())?;
        let held = server_side::extract(defaults.arena, old.shape, old.object, OwnedFields::root(entry));
        Some(Self { at_most: Some(held), ..Self::known(without_defaults(defaults, old.shape, held, new.object)) })
    }

    fn server_side(
        arena: &'a Arena,
        upgrade: &Upgrade<'a>,
        applier: Applier,
        last_applied: &dyn Fn() -> Option<Json<'a>>,
    ) -> Option<Self> {
        let Upgrade { old, tool, previous, .. } = *upgrade;
        let marks = Marks(old.object);
        let others = |is_mine: &dyn Fn(ManagedFieldsEntry<'a>) -> bool| {
            ownership::entries(old.object).filter(|entry| !is_mine(*entry)).map(OwnedFields::root).collect()
        };
        let own = match (tool.field_manager, applier) {
            (Some(manager), _) => marks.appliers().find(|entry| entry.manager() == manager),
            (None, Applier::Helm4) => marks.appliers().find(|entry| is_helms(*entry)),
            (None, Applier::ArgoCd) => marks.appliers().find(|entry| entry.manager() == "argocd-controller"),
            (None, Applier::Flux) => marks.appliers().find(|entry| entry.manager() == "kustomize-controller"),
            (None, Applier::FluxHelm) => marks.appliers().find(|entry| entry.manager() == "helm-controller"),
            (None, _) => sole(marks.appliers())
                .or_else(|| sole(marks.appliers().filter(|entry| DEPLOYERS.contains(&entry.manager())))),
        };
        // kubectl, Argo CD and Flux take over the fields of client-side applies, whatever their own manager's name is.
        // Helm does not.
        let merges = [marks, Marks(upgrade.new.object)].iter().any(|marks| marks.has_flux_setting("ssa", "Merge"));
        let takes_over = if applier == Applier::Flux { !merges } else { !applier.is_helm() };
        let is_taken_over = |entry: ManagedFieldsEntry<'a>| {
            let annotation = ["metadata", "annotations", LAST_APPLIED].map(Step::Key);
            let is_client_side =
                !entry.is_apply() && (entry.manager() == CLIENT_SIDE_APPLY || entry.names(&annotation));
            takes_over && if applier == Applier::Flux { is_undone_by_flux(entry) } else { is_client_side }
        };
        if let Some(own) = own {
            let others: Vec<_> =
                others(&|entry| is_apply(entry) && entry.manager() == own.manager() || is_taken_over(entry));
            let stored = with_string_data(arena, old.shape, old.object, &others);
            let taken_over = ownership::entries(old.object).filter(|entry| is_taken_over(*entry));
            let fields = taken_over.fold(own.fields(), |fields, entry| union_of(arena, fields, entry.fields()));
            let previous = server_side::extract(arena, old.shape, stored, OwnedFields { entry: own, fields });
            let previous = arena.drop_members(previous, "metadata.annotations", |key| key == LAST_APPLIED);
            return Some(Self { others, ..Self::known(previous) });
        }
        let is_anonymous = tool.field_manager.is_none() && applier == Applier::ServerSide;
        let has_entries = ownership::entries(old.object).next().is_some();
        match last_applied().or(previous.filter(|_| !has_entries)) {
            Some(manifest) if takes_over || !has_entries => {
                Some(Self { others: others(&is_taken_over), ..Self::known(manifest) })
            }
            None if is_anonymous || !has_entries => None,
            inherited => Some(Self { others: others(&|_| false), inherited, ..Self::known(Json::Null) }),
        }
    }
}

/// Flux takes over whatever kubectl has set in any way, and so removes what its manifest lacks.
fn is_undone_by_flux(entry: ManagedFieldsEntry<'_>) -> bool {
    entry.subresource().is_empty()
        && (entry.manager().starts_with("kubectl") || entry.manager() == "before-first-apply")
}

/// Turns a stored object into a manifest, by removing its status and the metadata that the server sets.
pub(crate) fn as_manifest<'a>(arena: &'a Arena, stored: Json<'a>) -> Json<'a> {
    arena.drop_members(arena.with(stored, "status", Json::Null), "metadata", |key| SERVER_METADATA.contains(&key))
}

/// Returns the union of two `fieldsV1` sets.
fn union_of<'a>(arena: &'a Arena, one: Json<'a>, other: Json<'a>) -> Json<'a> {
    arena.map(zip_members(one, other).map(|(key, one, other)| (key, union_of(arena, one, other))))
}

/// Returns the item if there is exactly one.
fn sole<T>(mut all: impl Iterator<Item = T>) -> Option<T> {
    all.next().filter(|_| all.next().is_none())
}

/// Rebuilds a Secret's `stringData` from `data`. An applier owns keys of the former, but the server stores the latter.
fn with_string_data<'a>(arena: &'a Arena, shape: Shape<'a>, stored: Json<'a>, others: &[OwnedFields<'a>]) -> Json<'a> {
    if shape.go_struct() != GoStruct::CoreV1Secret {
        return stored;
    }
    let is_taken = |key| others.iter().any(|held| held.member("data").and_then(|data| data.member(key)).is_some());
    let plain = stored.get("data").members().iter().filter(|(key, _)| !is_taken(*key)).filter_map(|(key, value)| {
        let text = String::from_utf8(BASE64_STANDARD.decode(value.text()).ok()?).ok()?;
        Some((*key, Json::Text(arena.text(&text))))
    });
    arena.with(stored, "stringData", arena.map(plain))
}

/// Removes from `held` the members that `manifest` lacks and that only have their default value.
fn without_defaults<'a>(defaults: &Defaults<'a>, shape: Shape<'a>, held: Json<'a>, manifest: Json<'a>) -> Json<'a> {
    let arena = defaults.arena;
    match (held.read(), Keys::of(arena, shape)) {
        (Json::Map(members), _) => arena.map(members.iter().filter_map(|(key, value)| {
            let member = shape.member(key).unwrap_or_default();
            let is_default = || match shape.go_struct() {
                GoStruct::None => member.default_value(arena) == *value,
                _ => {
                    defaults.complete(shape, arena.with(held, key, Json::Null)).get(key)
                        == defaults.complete(member, *value)
                }
            };
            match manifest.get(key) {
                Json::Null => (!is_default()).then_some((*key, *value)),
                stated => Some((*key, without_defaults(defaults, member, *value, stated))),
            }
        })),
        (Json::List(items), Some(keys)) => {
            let stated = keys.index(manifest);
            arena.list(items.iter().map(|item| match stated.get(&keys.identity(*item)) {
                Some(stated) => without_defaults(defaults, shape.items(), *item, *stated),
                None => *item,
            }))
        }
        _ => held,
    }
}

//! What a tool sets out to do with one object: create, update, recreate, leave or delete it.

use write_guard_server::compare;
use write_guard_server::crd::Definition;
use write_guard_server::defaults::Defaults;
use write_guard_server::shape::Shape;
use write_guard_value::json::{Arena, Json};

use super::method::{Method, Occasion};
use super::tool::Tool;
use crate::object::Object;

/// One side's copy of an object.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// The object as it was read, without defaults.
    pub object: Json<'a>,
    /// Its schema. For a custom resource it comes from this side's CRD.
    pub shape: Shape<'a>,
    /// Whether it was read from a cluster, rather than from a manifest.
    pub is_stored: bool,
    /// Whether Helm rendered it, as a `# Source:` comment shows.
    pub is_from_chart: bool,
    /// Whether it comes from a chart's `crds/` folder.
    pub is_in_crds_folder: bool,
}

impl<'a> Side<'a> {
    /// Parses an object. `crd` is the one that this side has for its kind.
    pub(crate) fn of(arena: &'a Arena, object: &'a Object, crd: Option<Json<'a>>) -> Self {
        let of_crd = || Some(Definition::new(crd?, &object.version)?.shape());
        let shape = Shape::of_kind(&object.group, &object.version, &object.kind).or_else(of_crd);
        Self {
            object: arena.read(&object.json).unwrap_or_default(),
            shape: shape.unwrap_or_else(Shape::of_any_kind),
            is_stored: object.is_stored,
            is_from_chart: object.helm_source.is_some(),
            is_in_crds_folder: object.is_from_crds_folder(),
        }
    }
}

/// An object that is there already, and its new manifest.
#[derive(Clone, Copy)]
pub struct Upgrade<'a> {
    /// The tool that deploys.
    pub tool: Tool<'a>,
    /// Whether the tool installs its release, although this object is there.
    pub is_first_install: bool,
    /// The object that is deployed now.
    pub old: Side<'a>,
    /// The manifest that a stored `old` came from. `Some(Null)` if the last deployment is known and lacked the object.
    pub previous: Option<Json<'a>>,
    /// The manifest that is to be deployed.
    pub new: Side<'a>,
}

/// What the tool sets out to do with an object that is there already.
#[derive(Clone, Copy)]
pub(crate) enum Plan {
    /// The old object is gone by then.
    Create,
    /// The tool deletes the old object, and creates the new one.
    Recreate(Recreation),
    /// No tool was named, and it is a Helm hook that Argo CD would recreate and Helm would not.
    MayRecreate,
    /// The tool recreates it only where the server refuses the update.
    UpdateOrRecreate(Method, Recreation),
    Update(Method),
    /// A hook that the tool applies over the old object, and deletes once it has run.
    UpdateThenDelete(Method, Recreation),
    /// The tool has been told not to touch it.
    Leave,
    /// It is in `crds/`, which the tool does not upgrade. With `is_deleted` it has moved there from the templates, so Helm
    /// deletes it.
    CrdsFolder {
        is_deleted: bool,
    },
    /// Helm will not take it over.
    NotAdopted(AdoptionFailure),
    /// A hook that a client-side Helm cannot create, as an object of its name is still there.
    HookInTheWay,
}

/// Why a tool deletes an object that the new manifests still have.
#[derive(Clone, Copy)]
pub(crate) enum Recreation {
    /// It was an ordinary part of a Helm release, and is now a hook.
    BecomesHelmHook,
    /// Helm deletes the hook before it runs.
    BeforeHelmHook,
    /// Helm deletes the hook once it has run.
    AfterHelmHook,
    /// Argo CD, or a tool that was not named, deletes the hook before it runs.
    BeforeHook,
    /// Argo CD, or a tool that was not named, deletes the hook once it has run.
    AfterHook,
    /// Argo CD has the sync options `Force=true,Replace=true`.
    ArgoForcedReplace,
    /// Argo CD has the sync option `Force=true`, and the update is refused.
    ArgoForce,
    /// Flux has `force: enabled`, and the update is refused.
    FluxForce,
    /// The Flux Kustomization has `force: true`, and the update is refused.
    KustomizationForce,
    /// Argo CD prunes it, because it is now a hook.
    BecomesArgoHook,
    /// Argo CD binds another role.
    ArgoRebinding,
}

/// Why an object is not part of a release.
#[derive(Clone, Copy)]
pub(crate) enum AdoptionFailure {
    Unmarked,
    OtherRelease,
    WasInCrdsFolder,
    WasHook,
}

impl<'a> Upgrade<'a> {
    pub(crate) fn occasion(&self) -> Occasion<'a> {
        let Self { tool, is_first_install, old, new, .. } = *self;
        Occasion { tool, is_first_install, old: old.object, is_old_stored: old.is_stored, new: new.object }
    }

    pub(crate) fn method(&self) -> Method {
        self.occasion().method()
    }

    pub(crate) fn is_unchanged(&self) -> bool {
        is_unchanged(self.old.object, self.new.object, self.old.is_stored)
    }

    pub(crate) fn changes_spec(&self, defaults: &Defaults<'a>) -> bool {
        let [old, new] = [self.old, self.new].map(|side| defaults.complete(side.shape, side.object).get("spec"));
        compare::differ(self.new.shape.member("spec").unwrap_or_default(), old, new)
    }
}

/// Whether a manifest, or a part of it, asks for nothing new. A stored object also has what the server has added.
pub(crate) fn is_unchanged<'a>(old: Json<'a>, new: Json<'a>, is_old_stored: bool) -> bool {
    if is_old_stored { includes(old, new) } else { old == new }
}

fn includes<'a>(stored: Json<'a>, stated: Json<'a>) -> bool {
    match stated.read() {
        Json::Map(members) => members.iter().all(|(key, value)| includes(stored.get(key), *value)),
        Json::List(items) => {
            items.len() == stored.items().len()
                && stored.items().iter().zip(items).all(|(stored, stated)| includes(*stored, *stated))
        }
        Json::Null => true,
        value => value == stored,
    }
}

/// What becomes of an object that the new manifests lack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    /// The tool does not count it as its own, or does not prune.
    Untouched,
    /// An annotation exempts it.
    Exempt,
    Deleted,
    /// Helm would delete it, and it came from Helm, but Helm was not named.
    Undecided,
}

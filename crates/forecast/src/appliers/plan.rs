//! What a tool sets out to do with one object: create, update, recreate, leave or delete it.

use write_guard_server::compare;
use write_guard_server::crd::Definition;
use write_guard_server::defaults::Defaults;
use write_guard_server::shape::GoStruct;
use write_guard_server::shape::Shape;
use write_guard_value::json::{Arena, Json};

use super::hooks::{ArgoHook, HelmHook};
use super::tool::{Applier, Marks, Tool};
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
    UpdateOrRecreate(Applier, Recreation),
    Update(Applier),
    /// A hook that the tool applies over the old object, and deletes once it has run.
    UpdateThenDelete(Applier, Recreation),
    /// The tool has been told not to touch it.
    Leave,
    /// It is in `crds/`, which Helm never upgrades. With `is_deleted` it has moved there from the templates, so Helm
    /// deletes it.
    CrdsFolder {
        is_deleted: bool,
    },
    /// Helm will not take it over.
    NotAdopted(AdoptionFailure),
    /// A hook that Helm 3 cannot create, as the last one is still there.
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
    /// Returns the applier that the stored object's metadata points to, if that overrides the flags or their default.
    pub fn shown_applier(&self) -> Option<Applier> {
        let shown = Marks(self.old.object).client_side_applier().filter(|_| self.old.is_stored)?;
        match self.tool.applier {
            None if self.tool.field_manager.is_none() => Some(shown),
            // Helm 4 goes on patching a release that Helm 3 installed.
            Some(Applier::Helm4)
                if shown == Applier::Helm3 && self.old.object.at("metadata.managedFields").is_set() =>
            {
                Some(shown)
            }
            _ => None,
        }
    }

    pub(crate) fn changes_spec(&self, defaults: &Defaults<'a>) -> bool {
        let [old, new] = [self.old, self.new].map(|side| defaults.complete(side.shape, side.object).get("spec"));
        compare::differ(self.new.shape.member("spec").unwrap_or_default(), old, new)
    }

    /// Returns the applier for this object, which Argo CD's sync options may choose.
    pub(crate) fn applier(&self) -> Applier {
        let applier = self.shown_applier().or(self.tool.applier).unwrap_or(Applier::ServerSide);
        if self.tool.is_helm() {
            applier
        } else if Marks(self.old.object).has_argo_option("Replace=true") {
            Applier::Replace
        } else {
            Marks(self.new.object).argo_applier().unwrap_or(applier)
        }
    }

    pub(crate) fn plan(&self) -> Plan {
        let applier = self.applier();
        if self.tool.is_helm() { self.helm_plan(applier) } else { self.gitops_plan(applier) }
    }

    /// Whether the last deployment holds the object as an ordinary part of the release.
    fn is_in_release(&self) -> bool {
        let old = Marks(self.old.object);
        match self.previous {
            _ if !self.old.is_stored => !self.old.is_in_crds_folder && !old.is_helm_hook(),
            Some(previous) => previous.is_set() && !Marks(previous).is_helm_hook(),
            None => old.is_released_by(self.tool) && !old.is_helm_hook(),
        }
    }

    fn helm_plan(&self, applier: Applier) -> Plan {
        let (old, new) = (Marks(self.old.object), Marks(self.new.object));
        if self.new.is_in_crds_folder {
            return Plan::CrdsFolder { is_deleted: self.is_in_release() && !is_kept_by_helm(old) };
        }
        let is_gone = !self.old.is_stored && HelmHook::of(old).is_some_and(|hook| !hook.outlasts_its_run());
        if let Some(hook) = HelmHook::of(new) {
            return if self.is_in_release() && !is_kept_by_helm(old) {
                Plan::Recreate(Recreation::BecomesHelmHook)
            } else if !hook.runs_in_an_upgrade() {
                Plan::Leave
            } else if is_gone {
                Plan::Create
            } else if hook.is_deleted_before() {
                Plan::Recreate(Recreation::BeforeHelmHook)
            } else if applier == Applier::Helm3 {
                Plan::HookInTheWay
            } else if hook.is_deleted_after() {
                Plan::UpdateThenDelete(applier, Recreation::AfterHelmHook)
            } else {
                Plan::Update(applier)
            };
        }
        if is_gone {
            Plan::Create
        } else if self.is_in_release() || old.is_released_by(self.tool) {
            Plan::Update(applier)
        } else if old.is_released() {
            Plan::NotAdopted(AdoptionFailure::OtherRelease)
        } else if old.is_helm_hook() {
            Plan::NotAdopted(AdoptionFailure::WasHook)
        } else if self.old.is_in_crds_folder {
            Plan::NotAdopted(AdoptionFailure::WasInCrdsFolder)
        } else {
            Plan::NotAdopted(AdoptionFailure::Unmarked)
        }
    }

    /// The plan of any tool but Helm. It follows the annotations of both Argo CD and Flux, as either may be the tool.
    fn gitops_plan(&self, applier: Applier) -> Plan {
        let (old, new) = (Marks(self.old.object), Marks(self.new.object));
        let is_left = ["IfNotPresent", "Ignore"].iter().any(|policy| new.has_flux_setting("ssa", policy))
            || [old, new].iter().any(|marks| marks.has_flux_setting("reconcile", "disabled"))
            || ArgoHook::of(new).is_some_and(|hook| !hook.runs_in_a_sync());
        let is_gone = !self.old.is_stored && ArgoHook::of(old).is_some_and(|hook| !hook.outlasts_its_run());
        // Both tools read their force option from the live object as well as from the manifest.
        let is_forced_by_argo = [old, new].iter().any(|marks| marks.has_argo_option("Force=true"));
        let is_forced_by_flux = [old, new].iter().any(|marks| marks.has_flux_setting("force", "enabled"));
        // Argo CD never replaces these two kinds, because deleting them would delete other objects too.
        let is_spared = matches!(
            self.new.shape.go_struct(),
            GoStruct::ApiextensionsV1CustomResourceDefinition | GoStruct::CoreV1Namespace
        );
        let only_argo_recreates = || {
            self.tool.applier.is_none() && !new.is_argo_hook() && !matches!(self.helm_plan(applier), Plan::Recreate(_))
        };
        match ArgoHook::of(new) {
            _ if is_left => Plan::Leave,
            _ if is_gone => Plan::Create,
            Some(hook) if hook.is_deleted_before() && only_argo_recreates() => Plan::MayRecreate,
            Some(hook) if hook.is_deleted_before() => Plan::Recreate(Recreation::BeforeHook),
            Some(hook) if hook.is_deleted_after() => Plan::UpdateThenDelete(applier, Recreation::AfterHook),
            _ if is_forced_by_argo && applier == Applier::Replace && !is_spared => {
                Plan::Recreate(Recreation::ArgoForcedReplace)
            }
            _ if is_forced_by_argo && applier == Applier::ClientSide => {
                Plan::UpdateOrRecreate(applier, Recreation::ArgoForce)
            }
            _ if is_forced_by_flux => Plan::UpdateOrRecreate(applier, Recreation::FluxForce),
            _ => Plan::Update(applier),
        }
    }
}

fn is_kept_by_helm(marks: Marks<'_>) -> bool {
    marks.annotation("helm.sh/resource-policy") == "keep"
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

/// Decides what the tool does with an old object that has no new manifest. `previous` is as in [`Upgrade`].
pub(crate) fn fate<'a>(tool: Tool<'a>, old: Side<'a>, previous: Option<Json<'a>>) -> Fate {
    let marks = Marks(old.object);
    let is_in_release = Upgrade { tool, old, previous, new: old }.is_in_release();
    if tool.is_helm() {
        return if !is_in_release {
            Fate::Untouched
        } else if is_kept_by_helm(marks) {
            Fate::Exempt
        } else {
            Fate::Deleted
        };
    }
    if !tool.prunes {
        let is_helms = tool.applier.is_none() && (old.is_stored || old.is_from_chart) && is_in_release;
        return if is_helms && !is_kept_by_helm(marks) { Fate::Undecided } else { Fate::Untouched };
    }
    let was_deployed = match previous {
        _ if !old.is_stored => true,
        Some(previous) => previous.is_set(),
        None => may_be_own(tool, old.object),
    };
    let is_exempt = ["Prune=false", "Prune=confirm"].iter().any(|option| marks.has_argo_option(option))
        || ["prune", "reconcile"].iter().any(|setting| marks.has_flux_setting(setting, "disabled"))
        || marks.has_flux_setting("ssa", "Ignore");
    if !was_deployed || marks.is_argo_hook() || marks.is_helm_hook() {
        Fate::Untouched
    } else if is_exempt {
        Fate::Exempt
    } else {
        Fate::Deleted
    }
}

/// Whether a stored object may belong to the tool's last deployment, by its marks alone.
pub fn may_be_own(tool: Tool<'_>, stored: Json<'_>) -> bool {
    let marks = Marks(stored);
    let is_applied = || marks.appliers().next().is_some() || marks.client_side_applier() == Some(Applier::ClientSide);
    if tool.is_helm() { marks.is_released_by(tool) } else { tool.prunes && is_applied() }
}

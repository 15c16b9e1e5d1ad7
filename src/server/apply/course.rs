//! What a tool sets out to do with one object: create, update, recreate, leave or delete it.

use super::hooks::{ArgoHook, HelmHook};
use super::tool::{Applier, Marks, Tool};
use crate::server::compare;
use crate::server::defaults::Defaults;
use crate::server::shape::Shape;
use crate::value::json::Json;

/// One side's copy of an object.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// As it was read.
    pub object: Json<'a>,
    /// By that side's CRD.
    pub shape: Shape<'a>,
    /// Read from a cluster, rather than a manifest.
    pub is_stored: bool,
    /// Rendered by Helm, as a `# Source:` comment shows.
    pub is_from_chart: bool,
    /// Rendered from a chart's `crds/`.
    pub is_in_crds_folder: bool,
}

/// An object that is there already, and its new manifest.
#[derive(Clone, Copy)]
pub struct Upgrade<'a> {
    /// Who deploys.
    pub tool: Tool<'a>,
    /// What is deployed.
    pub old: Side<'a>,
    /// The manifest that a stored `old` came from. `Some(Null)` if the last deployment is known and lacked the object.
    pub previous: Option<Json<'a>>,
    /// What is to be deployed.
    pub new: Side<'a>,
}

pub(crate) enum Course {
    /// The old object is gone by then.
    Create,
    /// The tool deletes the old object, and creates the new one.
    Recreate(&'static str),
    /// Argo CD would do so, as it runs Helm's hooks as its own. Helm would not, and no tool was named.
    MayRecreate,
    /// The tool recreates it only where the server refuses the update.
    UpdateOrRecreate(Applier, &'static str),
    Update(Applier),
    /// A hook that the tool applies over the old object, and deletes once it has run.
    UpdateThenDelete(Applier, &'static str),
    /// The tool has been told not to touch it.
    Leave,
    /// It is in `crds/`, which Helm never upgrades. With `true` it has moved there, and Helm deletes it.
    CrdsFolder {
        is_deleted: bool,
    },
    /// Helm will not take it over.
    NotAdopted(Stranger),
    /// A hook that Helm 3 cannot create, as the last one is still there.
    HookInTheWay,
}

/// Why an object is not part of a release.
#[derive(Clone, Copy)]
pub(crate) enum Stranger {
    Unmarked,
    OtherRelease,
    WasInCrdsFolder,
    WasHook,
}

impl<'a> Upgrade<'a> {
    /// The applier that a stored object shows, where that decides.
    pub fn shown_applier(&self) -> Option<Applier> {
        let shown = Marks(self.old.object).client().filter(|_| self.old.is_stored)?;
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

    /// How the manifest reaches the server, if it does.
    pub(crate) fn applier(&self) -> Applier {
        let applier = self.shown_applier().or(self.tool.applier).unwrap_or(Applier::ServerSide);
        match () {
            () if self.tool.is_helm() => applier,
            () if Marks(self.old.object).has_argo_option("Replace=true") => Applier::Replace,
            () => Marks(self.new.object).argo_applier().unwrap_or(applier),
        }
    }

    pub(crate) fn course(&self) -> Course {
        let applier = self.applier();
        if self.tool.is_helm() { self.helms_course(applier) } else { self.others_course(applier) }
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

    fn helms_course(&self, applier: Applier) -> Course {
        let (old, new) = (Marks(self.old.object), Marks(self.new.object));
        if self.new.is_in_crds_folder {
            return Course::CrdsFolder { is_deleted: self.is_in_release() && !is_kept_by_helm(old) };
        }
        let is_gone = !self.old.is_stored && HelmHook::of(old).is_some_and(|hook| !hook.outlasts_its_run());
        if let Some(hook) = HelmHook::of(new) {
            return match () {
                () if self.is_in_release() && !is_kept_by_helm(old) => Course::Recreate("Helm, as it becomes a hook,"),
                () if !hook.runs_in_an_upgrade() => Course::Leave,
                () if is_gone => Course::Create,
                () if hook.is_deleted_before() => Course::Recreate("Helm, which deletes a hook before it runs,"),
                () if applier == Applier::Helm3 => Course::HookInTheWay,
                () if hook.is_deleted_after() => Course::UpdateThenDelete(applier, "Helm, once the hook has run,"),
                () => Course::Update(applier),
            };
        }
        match () {
            () if is_gone => Course::Create,
            () if self.is_in_release() || old.is_released_by(self.tool) => Course::Update(applier),
            () if old.is_released() => Course::NotAdopted(Stranger::OtherRelease),
            () if old.is_helm_hook() => Course::NotAdopted(Stranger::WasHook),
            () if self.old.is_in_crds_folder => Course::NotAdopted(Stranger::WasInCrdsFolder),
            () => Course::NotAdopted(Stranger::Unmarked),
        }
    }

    /// Argo CD and Flux go by annotations, and Argo CD runs Helm's hooks as its own.
    fn others_course(&self, applier: Applier) -> Course {
        let (old, new) = (Marks(self.old.object), Marks(self.new.object));
        let is_left = ["IfNotPresent", "Ignore"].iter().any(|policy| new.has_flux_setting("ssa", policy))
            || [old, new].iter().any(|marks| marks.has_flux_setting("reconcile", "disabled"))
            || ArgoHook::of(new).is_some_and(|hook| !hook.runs_in_a_sync());
        let is_gone = !self.old.is_stored && ArgoHook::of(old).is_some_and(|hook| !hook.outlasts_its_run());
        // Both tools read the order to force from the live object as well as from the manifest.
        let is_forced_by_argo = [old, new].iter().any(|marks| marks.has_argo_option("Force=true"));
        let is_forced_by_flux = [old, new].iter().any(|marks| marks.has_flux_setting("force", "enabled"));
        // In place of a replace, Argo CD updates these two, which would take other objects with them.
        let is_spared =
            matches!(self.new.shape.go_type(), "apiextensions/v1.CustomResourceDefinition" | "core/v1.Namespace");
        let is_only_argos_doing = || {
            self.tool.applier.is_none()
                && !new.is_argo_hook()
                && !matches!(self.helms_course(applier), Course::Recreate(_))
        };
        match ArgoHook::of(new) {
            _ if is_left => Course::Leave,
            _ if is_gone => Course::Create,
            Some(hook) if hook.is_deleted_before() && is_only_argos_doing() => Course::MayRecreate,
            Some(hook) if hook.is_deleted_before() => {
                Course::Recreate("the tool, which deletes a hook before it runs,")
            }
            Some(hook) if hook.is_deleted_after() => {
                Course::UpdateThenDelete(applier, "the tool, once the hook has run,")
            }
            _ if is_forced_by_argo && applier == Applier::Replace && !is_spared => {
                Course::Recreate("Argo CD, with Force=true,Replace=true,")
            }
            _ if is_forced_by_argo && applier == Applier::ClientSide => {
                Course::UpdateOrRecreate(applier, "the server will refuse the update, so Argo CD, with Force=true,")
            }
            _ if is_forced_by_flux => Course::UpdateOrRecreate(applier, "the server will refuse the update, so Flux"),
            _ => Course::Update(applier),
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

/// `previous` is as in [`Upgrade`].
pub(crate) fn fate<'a>(tool: Tool<'a>, old: Side<'a>, previous: Option<Json<'a>>) -> Fate {
    let marks = Marks(old.object);
    let is_in_release = Upgrade { tool, old, previous, new: old }.is_in_release();
    if tool.is_helm() {
        return match () {
            () if !is_in_release => Fate::Untouched,
            () if is_kept_by_helm(marks) => Fate::Exempt,
            () => Fate::Deleted,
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
    match () {
        () if !was_deployed || marks.is_argo_hook() || marks.is_helm_hook() => Fate::Untouched,
        () if is_exempt => Fate::Exempt,
        () => Fate::Deleted,
    }
}

/// Whether a stored object may belong to the tool's last deployment, by its marks alone.
pub fn may_be_own(tool: Tool<'_>, stored: Json<'_>) -> bool {
    let marks = Marks(stored);
    let is_applied = || marks.appliers().next().is_some() || marks.client() == Some(Applier::ClientSide);
    if tool.is_helm() { marks.is_released_by(tool) } else { tool.prunes && is_applied() }
}

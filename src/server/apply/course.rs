//! What a tool sets out to do with one object: create, update, recreate, leave or delete it.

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
    /// The same, but only where the server refuses the update.
    UpdateOrRecreate(Applier),
    Update(Applier),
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

const HELM_HOOK: &str = "helm.sh/hook";
const HELM_DELETION: &str = "helm.sh/hook-delete-policy";
const ARGO_DELETION: &str = "argocd.argoproj.io/hook-delete-policy";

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

    pub(crate) fn course(&self) -> Course {
        let applier = self.shown_applier().or(self.tool.applier).unwrap_or(Applier::ServerSide);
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
        let is_gone = !self.old.is_stored && old.is_helm_hook() && !outlasts_its_run(old);
        if new.is_helm_hook() {
            return match () {
                () if self.is_in_release() && !is_kept_by_helm(old) => Course::Recreate("Helm, as it becomes a hook,"),
                () if !new.lists(HELM_HOOK, "pre-upgrade") && !new.lists(HELM_HOOK, "post-upgrade") => Course::Leave,
                () if is_gone => Course::Create,
                () if new.annotation(HELM_DELETION).is_empty() || new.lists(HELM_DELETION, "before-hook-creation") => {
                    Course::Recreate("Helm, which deletes a hook before it runs,")
                }
                () if applier == Applier::Helm3 => Course::HookInTheWay,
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
            || new.lists("argocd.argoproj.io/hook", "Skip");
        let argo_hook_stays = |marks: Marks<'_>| {
            marks.is_argo_hook() && marks.annotation(ARGO_DELETION).trim().eq_ignore_ascii_case("HookFailed")
        };
        let is_hook = |marks: Marks<'_>| (marks.is_helm_hook() || marks.is_argo_hook()) && !argo_hook_stays(marks);
        let applier = match () {
            () if new.has_argo_option("Replace=true") => Applier::Replace,
            () if new.has_argo_option("ServerSideApply=true") => Applier::ServerSide,
            () if new.has_argo_option("ServerSideApply=false") => Applier::ClientSide,
            () => applier,
        };
        match () {
            () if is_left => Course::Leave,
            () if is_hook(new) || is_hook(old) && !self.old.is_stored => Course::Create,
            () if new.has_argo_option("Force=true") && applier == Applier::Replace => {
                Course::Recreate("Argo CD, with Force=true,Replace=true,")
            }
            () if new.has_flux_setting("force", "enabled") => Course::UpdateOrRecreate(applier),
            () => Course::Update(applier),
        }
    }
}

fn is_kept_by_helm(marks: Marks<'_>) -> bool {
    marks.annotation("helm.sh/resource-policy") == "keep"
}

/// Whether a hook of an install or an upgrade is still there after it has succeeded.
fn outlasts_its_run(hook: Marks<'_>) -> bool {
    let has_run =
        ["pre-install", "post-install", "pre-upgrade", "post-upgrade"].iter().any(|event| hook.lists(HELM_HOOK, event));
    has_run && !hook.lists(HELM_DELETION, "hook-succeeded") && !hook.0.at("spec.ttlSecondsAfterFinished").is_set()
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
        None => marks.appliers().next().is_some() || marks.client() == Some(Applier::ClientSide),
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

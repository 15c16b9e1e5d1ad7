//! Asks the model of the tool that deploys what it does with an object.

use write_guard_value::json::Json;

use super::definition::{Application, HelmRelease, Kustomization};
use super::hooks::{ArgoHook, HelmHook};
use super::plan::{Fate, Plan, Side, Upgrade};
use super::tool::{Applier, Marks, Tool};
use super::{argo, flux, helm, kubectl};

/// What the tool does with an object that both sides have.
pub(crate) fn plan(upgrade: &Upgrade<'_>) -> Plan {
    if let Some(application) = Application::of(upgrade.tool) {
        argo::plan(upgrade, application)
    } else if let Some(kustomization) = Kustomization::of(upgrade.tool) {
        flux::plan(upgrade, kustomization)
    } else if upgrade.tool.is_helm() {
        helm::plan(upgrade)
    } else {
        kubectl::plan(upgrade)
    }
}

/// Whether the tool never sends this manifest to the server, so that nothing in it can be refused.
pub(crate) fn is_never_sent(tool: Tool<'_>, new: Side<'_>) -> bool {
    let marks = Marks(new.object);
    match tool.applier {
        Some(Applier::ArgoCd) => ArgoHook::of(marks, tool).is_some_and(ArgoHook::never_runs),
        Some(Applier::Flux) => flux::is_excluded(marks),
        Some(Applier::FluxHelm) => HelmHook::of(marks).is_some_and(|hook| {
            let runs_hooks = |is_install| HelmRelease::of(tool, is_install).is_some_and(HelmRelease::runs_hooks);
            let is_disabled = hook.only_deploys() && !runs_hooks(true) && !runs_hooks(false);
            is_disabled || hook.only_tests() && !HelmRelease::of(tool, false).is_some_and(HelmRelease::runs_tests)
        }),
        _ => false,
    }
}

/// Whether the tool creates the object, and then leaves it alone.
pub(crate) fn is_only_created(tool: Tool<'_>, new: Side<'_>) -> bool {
    let may_be_flux = tool.applier == Some(Applier::Flux) || tool.heeds_both_gitops_tools();
    may_be_flux && Marks(new.object).has_flux_setting("ssa", "IfNotPresent")
}

/// What the tool does with an old object that has no new manifest. `previous` is as in [`Upgrade`].
pub(crate) fn fate<'a>(tool: Tool<'a>, old: Side<'a>, previous: Option<Json<'a>>) -> Fate {
    if tool.is_helm() {
        return helm::fate(tool, old, previous);
    }
    if !tool.prunes {
        let may_be_helms = tool.applier.is_none() && (old.is_stored || old.is_from_chart);
        let helm_deletes = may_be_helms && helm::fate(tool, old, previous) == Fate::Deleted;
        return if helm_deletes { Fate::Undecided } else { Fate::Untouched };
    }
    let was_deployed = match previous {
        _ if !old.is_stored => true,
        Some(previous) => previous.is_set(),
        None => may_be_own(tool, old.object),
    };
    match Application::of(tool) {
        _ if !was_deployed => Fate::Untouched,
        Some(application) => argo::fate(tool, application, old),
        None if tool.applier == Some(Applier::Flux) => flux::fate(tool, Marks(old.object)),
        None => kubectl::fate(tool, Marks(old.object)),
    }
}

/// Whether a stored object may belong to the tool's last deployment, by its marks alone.
pub(crate) fn may_be_own(tool: Tool<'_>, stored: Json<'_>) -> bool {
    let marks = Marks(stored);
    let is_applied = || marks.appliers().next().is_some() || marks.client_side_applier() == Some(Applier::ClientSide);
    match tool.applier {
        Some(Applier::ArgoCd) => argo::is_own(tool, marks),
        Some(Applier::Flux) => flux::is_own(tool, marks),
        _ if tool.is_helm() => marks.is_released_by(tool),
        _ => tool.prunes && is_applied(),
    }
}

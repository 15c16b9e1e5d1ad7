//! What Helm sets out to do with an object, on its own or inside Flux's helm-controller.

use write_guard_value::json::Json;

use super::definition::{CrdPolicy, HelmRelease};
use super::hooks::HelmHook;
use super::method::{Mechanism, Method};
use super::plan::{AdoptionFailure, Fate, Plan, Recreation, Side, Upgrade};
use super::tool::{Marks, Tool};

pub(super) fn plan(upgrade: &Upgrade<'_>) -> Plan {
    let (old, new) = (Marks(upgrade.old.object), Marks(upgrade.new.object));
    let (method, release) = (upgrade.method(), HelmRelease::of(upgrade.tool, upgrade.is_first_install));
    let is_in_release = is_in_release(upgrade.tool, upgrade.old, upgrade.previous);
    let leaves_release = is_in_release && !is_kept(old);
    if upgrade.new.is_in_crds_folder {
        return match release.and_then(|release| crd_method(release, method)) {
            Some(method) if !leaves_release => Plan::Update(method),
            _ => Plan::CrdsFolder { is_deleted: leaves_release },
        };
    }
    let runs_hooks = release.is_none_or(HelmRelease::runs_hooks);
    let is_gone = !upgrade.old.is_stored && HelmHook::of(old).is_some_and(|hook| !hook.outlasts_its_run());
    if let Some(hook) = HelmHook::of(new) {
        let is_created_over_it = runs_hooks && hook.runs_at("pre-upgrade") && !hook.is_deleted_before();
        return if leaves_release && is_created_over_it && !method.is_server_side() {
            Plan::HookInTheWay
        } else if leaves_release {
            Plan::Recreate(Recreation::BecomesHelmHook)
        } else if !hook.runs_in_an_upgrade() || !runs_hooks {
            Plan::Leave
        } else if is_gone {
            Plan::Create
        } else if hook.is_deleted_before() {
            Plan::Recreate(Recreation::BeforeHelmHook)
        } else if !method.is_server_side() {
            Plan::HookInTheWay
        } else if hook.is_deleted_after() {
            Plan::UpdateThenDelete(method, Recreation::AfterHelmHook)
        } else {
            Plan::Update(method)
        };
    }
    if is_gone {
        Plan::Create
    } else if is_in_release || old.is_released_by(upgrade.tool) || release.is_some_and(HelmRelease::takes_ownership) {
        Plan::Update(method)
    } else if old.is_released() {
        Plan::NotAdopted(AdoptionFailure::OtherRelease)
    } else if old.is_helm_hook() {
        Plan::NotAdopted(AdoptionFailure::WasHook)
    } else if upgrade.old.is_in_crds_folder {
        Plan::NotAdopted(AdoptionFailure::WasInCrdsFolder)
    } else {
        Plan::NotAdopted(AdoptionFailure::Unmarked)
    }
}

/// How Flux updates an installed CRD from `crds/`, if it does. Its `Create` is an apply wherever the release is applied
/// server-side, and so updates too.
pub(crate) fn crd_method(release: HelmRelease<'_>, method: Method) -> Option<Method> {
    match release.crds() {
        CrdPolicy::Skip => None,
        _ if method.is_server_side() => Some(method),
        CrdPolicy::Create => None,
        CrdPolicy::CreateReplace => Some(Method { mechanism: Mechanism::Replace, ..method }),
    }
}

/// Whether the last deployment holds the object as an ordinary part of the release. `previous` is as in [`Upgrade`].
pub(super) fn is_in_release(tool: Tool<'_>, old: Side<'_>, previous: Option<Json<'_>>) -> bool {
    let marks = Marks(old.object);
    match previous {
        _ if !old.is_stored => !old.is_in_crds_folder && !marks.is_helm_hook(),
        Some(previous) => previous.is_set() && !Marks(previous).is_helm_hook(),
        None => marks.is_released_by(tool) && !marks.is_helm_hook(),
    }
}

pub(crate) fn is_kept(marks: Marks<'_>) -> bool {
    marks.annotation("helm.sh/resource-policy") == "keep"
}

/// What becomes of an object that the new manifests lack.
pub(super) fn fate(tool: Tool<'_>, old: Side<'_>, previous: Option<Json<'_>>) -> Fate {
    if !is_in_release(tool, old, previous) {
        Fate::Untouched
    } else if is_kept(Marks(old.object)) {
        Fate::Exempt
    } else {
        Fate::Deleted
    }
}

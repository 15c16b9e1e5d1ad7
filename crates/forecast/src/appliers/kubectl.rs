//! What kubectl, or a tool that was not named, sets out to do with an object.
//!
//! These appliers may stand for Argo CD or for Flux, so they follow the annotations of both.

use super::hooks::ArgoHook;
use super::method::Mechanism;
use super::plan::{Fate, Plan, Recreation, Upgrade};
use super::tool::{Marks, Tool};
use super::{argo, flux, helm};

pub(super) fn plan(upgrade: &Upgrade<'_>) -> Plan {
    let (tool, method) = (upgrade.tool, upgrade.method());
    let (old, new) = (Marks(upgrade.old.object), Marks(upgrade.new.object));
    let is_left = ["IfNotPresent", "Ignore"].iter().any(|policy| new.has_flux_setting("ssa", policy))
        || [old, new].iter().any(|marks| marks.has_flux_setting("reconcile", "disabled"))
        || ArgoHook::of(new, tool).is_some_and(|hook| !hook.runs_in_a_sync());
    let is_gone = !upgrade.old.is_stored && ArgoHook::of(old, tool).is_some_and(|hook| !hook.outlasts_its_run());
    // Both tools read their force option from the live object as well as from the manifest.
    let is_forced_by_argo = [old, new].iter().any(|marks| marks.has_argo_option_in_any_case("Force=true"));
    let is_forced_by_flux = [old, new].iter().any(|marks| marks.has_flux_setting("force", "enabled"));
    let only_argo_recreates =
        || tool.applier.is_none() && !new.is_argo_hook() && !matches!(helm::plan(upgrade), Plan::Recreate(_));
    match (ArgoHook::of(new, tool), method.mechanism) {
        _ if is_left => Plan::Leave,
        _ if is_gone => Plan::Create,
        (Some(hook), _) if hook.is_deleted_before() && only_argo_recreates() => Plan::MayRecreate,
        (Some(hook), _) if hook.is_deleted_before() => Plan::Recreate(Recreation::BeforeHook),
        (Some(hook), _) if hook.is_deleted_after() => Plan::UpdateThenDelete(method, Recreation::AfterHook),
        (_, Mechanism::Replace) if is_forced_by_argo && !argo::is_spared(upgrade.new) => {
            Plan::Recreate(Recreation::ArgoForcedReplace)
        }
        (_, Mechanism::ClientSide) if is_forced_by_argo => Plan::UpdateOrRecreate(method, Recreation::ArgoForce),
        _ if is_forced_by_flux => Plan::UpdateOrRecreate(method, Recreation::FluxForce),
        _ => Plan::Update(method),
    }
}

/// What becomes of an object that a pruning tool has deployed, and that the new manifests lack.
pub(super) fn fate(tool: Tool<'_>, old: Marks<'_>) -> Fate {
    if old.is_argo_hook() || old.is_helm_hook() {
        Fate::Untouched
    } else if ["Prune=false", "Prune=confirm"].iter().any(|option| old.has_argo_option_in_any_case(option)) {
        Fate::Exempt
    } else {
        flux::fate(tool, old)
    }
}

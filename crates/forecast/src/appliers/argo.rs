//! What Argo CD sets out to do with an object.

use write_guard_server::shape::GoStruct;

use super::definition::Application;
use super::hooks::ArgoHook;
use super::method::Mechanism;
use super::plan::{Fate, Plan, Recreation, Side, Upgrade};
use super::tool::{Marks, Tool};

const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
/// Before release 3, Argo CD tracked its objects by this label.
const INSTANCE: &str = "app.kubernetes.io/instance";

pub(super) fn plan(upgrade: &Upgrade<'_>, application: Application<'_>) -> Plan {
    let (tool, method) = (upgrade.tool, upgrade.method());
    let (old, new) = (Marks(upgrade.old.object), Marks(upgrade.new.object));
    let hook = ArgoHook::of(new, tool);
    // A hook is no part of what Argo CD compares, so the ordinary object of its name seems to have been removed.
    let is_pruned = hook.is_some_and(|hook| !hook.is_skipped() && !hook.runs_before_a_sync())
        && fate(tool, application, upgrade.old) == Fate::Deleted;
    let is_gone = !upgrade.old.is_stored && ArgoHook::of(old, tool).is_some_and(|hook| !hook.outlasts_its_run());
    // An Application's own sync options cannot force.
    let is_forced = [old, new].iter().any(|marks| marks.has_argo_option("Force=true"));
    match (hook, method.mechanism) {
        _ if is_pruned => Plan::Recreate(Recreation::BecomesArgoHook),
        (Some(hook), _) if !hook.runs_in_a_sync() => Plan::Leave,
        _ if is_gone => Plan::Create,
        (None, _) if application.has("ApplyOutOfSyncOnly=true") && upgrade.is_unchanged() && is_forced => Plan::Leave,
        (Some(hook), _) if hook.is_deleted_before() => Plan::Recreate(Recreation::BeforeHook),
        (Some(hook), _) if hook.is_deleted_after() => Plan::UpdateThenDelete(method, Recreation::AfterHook),
        (_, Mechanism::Replace) if is_forced && !is_spared(upgrade.new) => {
            Plan::Recreate(Recreation::ArgoForcedReplace)
        }
        (_, Mechanism::ClientSide) if changes_role(upgrade) => Plan::Recreate(Recreation::ArgoRebinding),
        (_, Mechanism::ClientSide) if is_forced => Plan::UpdateOrRecreate(method, Recreation::ArgoForce),
        _ => Plan::Update(method),
    }
}

/// Argo CD never deletes these two kinds in order to replace them, because other objects would go with them.
pub(super) fn is_spared(side: Side<'_>) -> bool {
    matches!(side.shape.go_struct(), GoStruct::ApiextensionsV1CustomResourceDefinition | GoStruct::CoreV1Namespace)
}

/// Before a client-side apply, Argo CD runs `kubectl auth reconcile`, which recreates a binding that gets another role.
fn changes_role(upgrade: &Upgrade<'_>) -> bool {
    let Upgrade { old, new, .. } = *upgrade;
    matches!(new.shape.go_struct(), GoStruct::RbacV1RoleBinding | GoStruct::RbacV1ClusterRoleBinding)
        && ["roleRef.kind", "roleRef.name"].iter().any(|part| old.object.at(part) != new.object.at(part))
}

/// What becomes of an object that Argo CD has deployed, and that the new manifests lack.
pub(super) fn fate(tool: Tool<'_>, application: Application<'_>, old: Side<'_>) -> Fate {
    let marks = Marks(old.object);
    // Argo CD puts no mark of its own on a CRD, and so does not find it again.
    let is_untracked = old.shape.go_struct() == GoStruct::ApiextensionsV1CustomResourceDefinition
        && marks.annotation(TRACKING_ID).is_empty();
    let option = prune_option(marks.argo_options()).or_else(|| prune_option(application.sync_options()));
    if tool.is_retired {
        // Deleting an Application heeds other marks than pruning does.
        let is_kept = ["Delete=false", "Delete=confirm"]
            .iter()
            .any(|option| marks.has_argo_option(option) || application.has(option))
            || marks.annotation("helm.sh/resource-policy") == "keep"
            || old.shape.go_struct() == GoStruct::ApiextensionsV1CustomResourceDefinition;
        if is_kept { Fate::Exempt } else { Fate::Deleted }
    } else if !tool.prunes || is_untracked || ArgoHook::of(marks, tool).is_some() {
        Fate::Untouched
    } else if matches!(option, Some("false" | "confirm")) {
        Fate::Exempt
    } else {
        Fate::Deleted
    }
}

fn prune_option<'o>(mut options: impl Iterator<Item = &'o str>) -> Option<&'o str> {
    options.find_map(|option| option.strip_prefix("Prune="))
}

/// Whether a stored object bears the mark of the tool's Application, or of any if that is not known.
pub(super) fn is_own(tool: Tool<'_>, stored: Marks<'_>) -> bool {
    let owner = stored.annotation(TRACKING_ID).split_once(':').map_or(stored.label(INSTANCE), |(owner, _)| owner);
    // An Application outside Argo CD's own namespace is written as NAMESPACE_NAME.
    let owner = owner.rsplit('_').next().unwrap_or_default();
    !owner.is_empty() && tool.definition_name().is_none_or(|name| name == owner)
}

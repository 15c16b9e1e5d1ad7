//! `destructive-removal` for a hook that holds no data, but that the running deployment needs.

use write_guard_policy::claim::Claim;
use write_guard_policy::finding::Certainty::{Certain, Possible};
use write_guard_policy::report::Report;
use write_guard_policy::rules::destructive_removal::RULE;
use write_guard_server::kinds;
use write_guard_server::shape::GoStruct;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;

use crate::appliers::helm::is_kept;
use crate::appliers::hooks::HelmHook;
use crate::appliers::plan::{Recreation, Upgrade, is_unchanged};
use crate::appliers::tool::Marks;
use crate::deployment::Deployment;
use crate::object::Object;

/// Reports what is lost when a tool deletes a hook.
pub fn report(
    report: &mut Report<'_, '_>,
    deployment: &Deployment<'_>,
    object: &Object,
    upgrade: &Upgrade<'_>,
    cause: Recreation,
) {
    let is_reported =
        matches!(cause, Recreation::BecomesHelmHook) && report_left_absent(report, deployment, object, upgrade);
    let is_hook = matches!(
        cause,
        Recreation::BecomesHelmHook | Recreation::BecomesArgoHook | Recreation::BeforeHelmHook | Recreation::BeforeHook
    );
    // kubectl, which the first three appliers may also be, runs no hooks.
    let is_known = !upgrade.tool.heeds_both_gitops_tools();
    if !is_reported && is_hook && is_known && upgrade.new.shape.go_struct() == GoStruct::CoreV1ServiceAccount {
        report_account(report, deployment, object, upgrade);
    }
}

/// Helm deletes what has left the release after the pre-upgrade hooks have run, and so deletes the new hook.
fn report_left_absent(
    report: &mut Report<'_, '_>,
    deployment: &Deployment<'_>,
    object: &Object,
    upgrade: &Upgrade<'_>,
) -> bool {
    let marks = Marks(upgrade.new.object);
    let Some(hook) = HelmHook::of(marks) else { return false };
    let runs_at = |event| hook.runs_at(event) && deployment.helm_release().is_none_or(|release| release.runs_hooks());
    let survives = !hook.is_deleted_after() && (runs_at("post-upgrade") || runs_at("pre-upgrade") && is_kept(marks));
    let has_done_its_work = matches!(upgrade.new.shape.go_struct(), GoStruct::BatchV1Job | GoStruct::CoreV1Pod);
    if survives || has_done_its_work {
        return false;
    }
    let needs_it = |workload: &&&Object| {
        let arena = Arena::default();
        needs(pod_spec(&arena, workload), object)
    };
    let user = deployment.neighbours.workloads_in(&object.namespace).iter().find(needs_it);
    // A fresh install would not leave it either.
    if user.is_none() && !hook.outlasts_its_run() {
        return false;
    }
    let need = user.map(|user| format!(", although {} {} needs it", user.kind, user.name)).unwrap_or_default();
    let problem = format!("it becomes a hook and so leaves the release: Helm will delete it{need}");
    let remedy = if hook.outlasts_its_run() {
        "Give the hook another name, or first deploy the object with helm.sh/resource-policy: keep and leave that on the hook."
    } else {
        "Keep it as an ordinary object, and give the hook another name."
    };
    report.add(&RULE, &Path::default(), || (problem, remedy.into()));
    true
}

/// A token is bound to its account's uid, which a new account of the same name does not have.
fn report_account(report: &mut Report<'_, '_>, deployment: &Deployment<'_>, account: &Object, upgrade: &Upgrade<'_>) {
    let mounts_by_default = upgrade.old.object.get("automountServiceAccountToken");
    let is_off = |setting: Json<'_>| setting.is_set() && !setting.is_true();
    let holds_token = |workload: &Object| {
        let arena = Arena::default();
        let pod = pod_spec(&arena, workload);
        let mounts = pod.get("automountServiceAccountToken");
        account_of(pod) == account.name && if mounts.is_set() { mounts.is_true() } else { !is_off(mounts_by_default) }
    };
    let running = deployment.old_neighbours.workloads_in(&account.namespace).iter().filter(|old| old.kind != "CronJob");
    let users = running.filter(|old| holds_token(old)).filter_map(|old| Some((*old, deployment.new.get(old)?)));
    let Some((keeps_pods, user)) = users.map(|(old, new)| (keeps_pods(old, new), old)).max_by_key(|(keeps, _)| *keeps)
    else {
        return;
    };
    let until = if keeps_pods { "until their tokens are renewed" } else { "until they are replaced" };
    let problem = format!(
        "the hook is deleted and made again, so the server will refuse the running pods of {} {} {until}",
        user.kind, user.name
    );
    let whole = Path::default();
    let claim = Claim { certainty: if keeps_pods { Certain } else { Possible }, ..Claim::certain(&RULE, &whole) };
    report.submit(claim, || (problem, "Give the workload an ordinary ServiceAccount, and the hooks their own.".into()));
}

/// Whether the deployment leaves a workload's pods running.
fn keeps_pods(old: &Object, new: &Object) -> bool {
    let arena = Arena::default();
    let [before, after] = [old, new].map(|workload| arena.read(&workload.json).unwrap_or_default().get("spec"));
    let [before_template, after_template] = [before, after].map(|spec| spec.get("template"));
    before.get("replicas").int() != Some(0) && is_unchanged(before_template, after_template, old.is_stored)
}

fn pod_spec<'a>(arena: &'a Arena, workload: &'a Object) -> Json<'a> {
    let path = kinds::find(&workload.group, &workload.kind).and_then(|kind| kind.pod_spec);
    path.zip(arena.read(&workload.json).ok()).map(|(path, root)| root.at(path)).unwrap_or_default()
}

fn account_of(pod: Json<'_>) -> &str {
    let mut names = ["serviceAccountName", "serviceAccount"].into_iter().map(|key| pod.get(key).text());
    names.find(|name| !name.is_empty()).unwrap_or("default")
}

/// Whether a pod cannot start without this object.
fn needs(pod: Json<'_>, object: &Object) -> bool {
    match (&*object.group, &*object.kind) {
        ("", "ServiceAccount") => account_of(pod) == object.name,
        ("", "ConfigMap") => refers_to(pod, &["configMap", "configMapKeyRef", "configMapRef"], &object.name),
        ("", "Secret") => refers_to(pod, &["secret", "secretKeyRef", "secretRef"], &object.name),
        _ => false,
    }
}

fn refers_to(value: Json<'_>, keys: &[&str], name: &str) -> bool {
    let is_reference = |key: &str, reference: Json<'_>| {
        keys.contains(&key)
            && !reference.get("optional").is_true()
            && ["name", "secretName"].iter().any(|member| reference.get(member).text() == name)
    };
    value.members().iter().any(|(key, member)| is_reference(key, *member) || refers_to(*member, keys, name))
        || value.items().iter().any(|item| refers_to(*item, keys, name))
}

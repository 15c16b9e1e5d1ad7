//! Locks in `diff`: what a deployment creates, changes and deletes.

use crate::support::{CLEAN, CRD, Folder, OTHER, job, object};

const KEPT: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: {kept: 'yes'}}\ndata: {k: one}\n";
const ON_DELETE: &str = "name: kept, match: {labels: {kept: 'yes'}}, operations: [DELETE]";
const DELETED: [&str; 1] = ["locked-field "];
const UNDECIDED: [&str; 1] = ["not-checked "];

fn folder(lock: &str, old: &str, new: &str) -> Folder {
    Folder::with(&[("s", &format!("preset: none\nlocks: [{{{lock}}}]")), ("old", old), ("new", new), ("crd", CRD)])
}

fn diff(lock: &str, old: &str, new: &str, flags: &str) -> Vec<String> {
    folder(lock, old, new).found(format!("diff old new --settings s {flags}").trim())
}

fn change(lock: &str, flags: &str) -> Vec<String> {
    diff(&format!("paths: [data], {lock}"), KEPT, &KEPT.replace("one", "two"), flags)
}

#[test]
fn pruning_is_a_deletion() {
    let old = format!("{KEPT}---\n{OTHER}");
    assert_eq!(diff(ON_DELETE, &old, OTHER, "--prune"), DELETED);
    assert_eq!(diff(ON_DELETE, &old, OTHER, "--applier helm4"), DELETED);
    assert_eq!(diff(ON_DELETE, &old, OTHER, ""), CLEAN);
    assert_eq!(diff(ON_DELETE, &old, KEPT, "--prune"), CLEAN);
    assert_eq!(diff(ON_DELETE, &format!("# Source: c/templates/a.yaml\n{old}"), OTHER, ""), UNDECIDED);
    let exempt = old.replace("name: a,", "name: a, annotations: {helm.sh/resource-policy: keep},");
    assert_eq!(diff(ON_DELETE, &exempt, OTHER, "--applier helm4"), CLEAN);
    assert_eq!(
        folder(ON_DELETE, &old, OTHER).report("diff old new --settings s --prune")["findings"][0]["lock"],
        "kept"
    );
}

#[test]
fn so_is_a_recreation() {
    let forced = |container| {
        job(container).replace(
            "{name: a}",
            "{name: a, labels: {kept: 'yes'}, annotations: {kustomize.toolkit.fluxcd.io/force: enabled}}",
        )
    };
    let run = |new| {
        let folder = folder(ON_DELETE, &forced(""), &forced(new));
        folder.and("s", format!("locks: [{{{ON_DELETE}}}]").as_bytes()).found("diff old new --settings s")
    };
    assert_eq!(run("args: [b]"), DELETED);
    assert_eq!(run(""), CLEAN);
}

#[test]
fn only_a_new_object_is_created() {
    let lock = "paths: [data], operations: [CREATE]";
    assert_eq!(diff(lock, OTHER, KEPT, ""), ["locked-field /data/k"]);
    assert_eq!(diff(lock, KEPT, &KEPT.replace("one", "two"), ""), CLEAN);
    assert_eq!(folder(lock, OTHER, KEPT).found("check new --settings s"), CLEAN);
}

#[test]
fn the_old_objects_labels_count() {
    let lock = "paths: [data], match: {labels: {kept: 'yes'}}";
    let without = KEPT.replace("'yes'", "'no'").replace("one", "two");
    assert_eq!(diff(lock, KEPT, &without, ""), ["locked-field /data/k"]);
    assert_eq!(diff(lock, &without, KEPT, ""), CLEAN);
}

#[test]
fn a_condition_sees_defaults_and_the_request() {
    let service = object("v1", "Service", "spec: {ports: [{port: 80}]}");
    let old = format!("{service}---\n{OTHER}");
    let lock =
        |kind| format!("operations: [DELETE], when: oldObject.spec.type == '{kind}' && request.operation == 'DELETE'");
    assert_eq!(diff(&lock("ClusterIP"), &old, OTHER, "--prune"), DELETED);
    assert_eq!(diff(&lock("NodePort"), &old, OTHER, "--prune"), CLEAN);
}

#[test]
fn what_manifests_do_not_tell_is_not_checked() {
    for lock in [
        "match: {namespaces: ['db-*']}",
        "except: [{namespaces: [test]}]",
        "match: {users: [flux]}",
        "when: request.userInfo.username != 'flux'",
        "when: has(oldObject.status)",
        "when: has(oldObject.metadata.deletionTimestamp)",
    ] {
        assert_eq!(change(lock, ""), UNDECIDED, "{lock}");
        assert_eq!(diff(&format!("paths: [data], {lock}"), KEPT, &KEPT.replace("'yes'", "'no'"), ""), CLEAN, "{lock}");
    }
    assert_eq!(change("match: {namespaces: ['db-*']}", "--namespace db-1"), ["locked-field /data/k"]);
    assert_eq!(change("match: {namespaces: ['db-*']}", "--namespace web"), CLEAN);
    // Whoever deploys is taken to be nobody special.
    assert_eq!(change("except: [{groups: [admins]}]", ""), ["locked-field /data/k"]);
}

#[test]
fn a_stored_object_tells_its_status() {
    let widget = |size, more: &str| format!("apiVersion: example.com/v1\nkind: Widget\nspec: {{size: {size}}}\n{more}");
    let lock = "paths: [spec.size], when: oldObject.status.phase == 'Up'";
    for (phase, expected) in [("Up", &["locked-field /spec/size"][..]), ("Down", &[])] {
        let stored =
            widget(1, &format!("metadata: {{name: a, uid: u, resourceVersion: '1'}}\nstatus: {{phase: {phase}}}"));
        assert_eq!(diff(lock, &stored, &widget(2, "metadata: {name: a}"), "--crds crd"), expected);
    }
}

#[test]
fn an_object_in_no_namespace_is_outside_a_lock_by_namespace() {
    let lock = "paths: [metadata.labels], match: {namespaces: [a]}";
    let relabel =
        |manifest: String| diff(lock, &manifest, &manifest.replace("{name: a}", "{name: a, labels: {b: c}}"), "");
    assert_eq!(relabel(object("rbac.authorization.k8s.io/v1", "ClusterRole", "")), CLEAN);
    assert_eq!(relabel(object("v1", "Namespace", "")), ["locked-field /metadata/labels/b"]);
}

#[test]
fn a_key_given_twice_in_the_settings_is_an_error() {
    let folder = Folder::with(&[("s", "preset: none\nlocks: [{paths: [a]}]\nlocks: [{paths: [b]}]\n"), ("new", OTHER)]);
    folder.fails("check new --settings s", "s:2: locks is given again further down");
}

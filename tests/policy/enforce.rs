//! What the preset `enforce` only warns of, because a denial would do more harm than the fault.

use serde_json::json;

use crate::custom_resources::crd_update;
use crate::support::Case;

fn is_denied(case: Case) -> bool {
    let response = case.settings("preset: enforce").run();
    assert!(!response.warnings.is_empty());
    !response.accepted
}

#[test]
fn of_a_crds_faults_only_a_bare_root_spec_or_status_is_denied() {
    let open = "@/x-kubernetes-preserve-unknown-fields: true";
    assert!(is_denied(Case::recorded("crd-bare-status")));
    assert!(is_denied(crd_update("", "@: {type: object}")));
    assert!(is_denied(crd_update(open, "@: {type: object}")));
    assert!(is_denied(crd_update("", "/spec/versions/0/schema/openAPIV3Schema: {type: object}")));
    assert!(!is_denied(crd_update("", "@/properties/colour: null")));
    assert!(!is_denied(crd_update("", "@/properties/storage: {type: object}")));
    assert!(!is_denied(crd_update(
        "",
        "@/properties/template: {type: object, properties: {metadata: {type: object}}}"
    )));
    assert!(!is_denied(crd_update(open, "@/x-kubernetes-preserve-unknown-fields: false")));
}

#[test]
fn an_action_that_the_user_has_set_covers_every_case() {
    assert!(!crd_update("", "@/properties/colour: null").settings("rules: {lossy-crd: deny}").run().accepted);
    assert!(!exported("kubectl-create").settings("rules: {dropped-write: deny}").run().accepted);
}

/// The create of a Deployment that has a status with many values.
fn exported(manager: &str) -> Case {
    let mut case = Case::create("apps/Deployment", "status: {replicas: 3, readyReplicas: 3}");
    case.request["object"]["status"]["conditions"] = json!([{"type": "Available", "status": "True"}]);
    case.edit(&format!("/options/fieldManager: {manager}"))
}

#[test]
fn the_status_in_a_manifest_gets_one_warning_and_no_denial() {
    let mut applied = exported("my-pipeline");
    applied.request["object"]["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": r#"{"status": {"replicas": 3}}"#});
    for case in
        ["kubectl", "kubectl-create", "helm", "helm3", "argocd-controller"].map(exported).into_iter().chain([applied])
    {
        let case = case.settings("preset: enforce");
        let expected = "dropped-write: Deployment a: the server will discard status.conditions (unset -> 1 item) and 2 more \
            values. Remove status from the manifest.";
        assert_eq!((case.run().accepted, case.run().warnings), (true, vec![expected.into()]));
        assert_eq!(case.findings().len(), 3);
    }
}

#[test]
fn a_controllers_status_gets_one_warning_and_is_denied() {
    for manager in ["operator", "kubectl-patch", "helmet"] {
        let response = exported(manager).settings("preset: enforce").run();
        assert!(!response.accepted && response.warnings.len() == 1, "{response:?}");
        assert!(
            response.warnings[0]
                .ends_with("and 2 more values. Create the object, then send it to the status subresource.")
        );
    }
}

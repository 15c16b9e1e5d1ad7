//! What each applier is said to do with a field that the schema does not declare.

use crate::support::{CRD, Folder, OTHER, object};

#[test]
fn the_message_fits_the_applier() {
    let new =
        [object("v1", "ConfigMap", "extra: x"), object("example.com/v1", "Widget", "spec: {extra: x}")].join("---\n");
    let folder = Folder::with(&[("old.yaml", OTHER), ("new.yaml", &new), ("crd.yaml", CRD)]);
    for (flag, leads) in [
        ("", ["the server will prune"; 2]),
        (" --applier server-side", ["the server will refuse"; 2]),
        (" --applier client-side", ["strict validation will refuse"; 2]),
        (" --applier replace", ["strict validation will refuse"; 2]),
        (" --applier helm3", ["the server will prune"; 2]),
        (" --applier helm4", ["the server will refuse"; 2]),
        (" --applier argocd", ["the server will prune"; 2]),
        (" --applier flux", ["Flux will drop", "the server will refuse"]),
        (" --applier flux-helm", ["the server will refuse or prune"; 2]),
    ] {
        for old in ["old.yaml", "new.yaml"] {
            let report = folder.report(&format!("diff {old} new.yaml --crds crd.yaml{flag}"));
            let findings = report["findings"].as_array().unwrap();
            assert_eq!(findings.len(), 2, "{flag}: {report}");
            for ((finding, lead), path) in findings.iter().zip(leads).zip(["extra", "spec.extra"]) {
                assert!(finding["message"].as_str().unwrap().contains(&format!("{lead} {path},")), "{flag}: {finding}");
            }
        }
    }
}

#[test]
fn a_server_side_apply_refuses_even_an_empty_one() {
    let folder = Folder::with(&[("old.yaml", OTHER), ("new.yaml", &object("v1", "ConfigMap", "extra:"))]);
    let found = |applier| folder.found(&format!("diff old.yaml new.yaml --applier {applier}")).join(", ");
    assert_eq!(["helm4", "helm3", "flux"].map(found), ["pruned-field /extra", "", ""]);
}

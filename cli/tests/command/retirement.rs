//! Objects of Argo CD and Flux that take what they have deployed with them.

use crate::support::{Folder, OTHER};

const KUSTOMIZATION: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: old}\n\
    spec: {path: ./db, prune: true, sourceRef: {kind: GitRepository, name: shop}}\n";
const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: old}\nspec: {chart: {spec: {chart: db}}, values: {size: 1}}\n";
const APPLICATION: &str = "apiVersion: argoproj.io/v1alpha1\nkind: Application\n\
    metadata: {name: old, finalizers: [resources-finalizer.argocd.argoproj.io]}\nspec: {source: {path: db}, destination: {namespace: db}}\n";
const SET: &str = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: old}\nspec: {template: {spec: {source: {path: db}}}}\n";

/// The numbers of findings and of notes.
fn counts(old: &str, new: &str, flags: &str) -> [usize; 2] {
    let report =
        Folder::with(&[("old.yaml", old), ("new.yaml", new)]).report(&format!("diff old.yaml new.yaml -n shop{flags}"));
    ["findings", "notes"].map(|list| report[list].as_array().unwrap().len())
}

fn renamed(old: &str) -> String {
    old.replace("name: old", "name: new")
}

fn with(object: &str, member: &str) -> String {
    object.replacen("\nspec: {", &format!("\nspec: {{{member}, "), 1)
}

#[test]
fn a_rename_is_a_finding_and_a_removal_a_note() {
    for old in [KUSTOMIZATION, RELEASE, APPLICATION, SET] {
        assert_eq!(counts(old, &renamed(old), " --prune"), [1, 0], "{old}");
        assert_eq!(counts(old, &renamed(old), ""), [0, 0], "{old}");
        assert_eq!(counts(old, OTHER, " --prune"), [0, 1], "{old}");
        assert_eq!(counts(old, &renamed(old).replace("db", "web"), " --prune"), [0, 1], "{old}");
    }
    // One chart serves many applications.
    assert_eq!(counts(RELEASE, &renamed(RELEASE).replace("size: 1", "size: 2"), " --prune"), [0, 1]);
}

#[test]
fn what_does_not_cascade_may_be_renamed() {
    for old in [
        KUSTOMIZATION.replace("prune: true", "prune: false"),
        with(KUSTOMIZATION, "deletionPolicy: Orphan"),
        KUSTOMIZATION.replace("name: old", "name: old, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}"),
        with(RELEASE, "suspend: true"),
        APPLICATION.replace("resources-finalizer.argocd.argoproj.io", ""),
        with(SET, "syncPolicy: {preserveResourcesOnDeletion: true}"),
    ] {
        assert_eq!(counts(&old, &renamed(&old), " --prune"), [0, 0], "{old}");
    }
}

#[test]
fn a_helm_release_that_names_another_release_uninstalls_its_own() {
    for (member, findings) in [
        ("releaseName: other", 1),
        ("releaseName: old", 0),
        ("targetNamespace: shop", 1),
        ("targetNamespace: shop, releaseName: old", 0),
        ("storageNamespace: other", 1),
    ] {
        assert_eq!(counts(RELEASE, &with(RELEASE, member), ""), [findings, 0], "{member}");
    }
}

//! The appliers `argocd`, `flux` and `flux-helm`.
//!
//! These tests ask the forecast directly, so that they can give it an Application, a Kustomization or a HelmRelease
//! without anything being rendered.

#[path = "../../../e2e-tests/tests/e2e/gitops/cases.rs"]
mod cases;

use serde_json::{Value, json};
use write_guard_forecast::appliers::tool::{Applier, Tool};
use write_guard_forecast::catalog::Catalog;
use write_guard_forecast::{Deployment, Inputs, Inspector, Object, Unknowns, pairing};
use write_guard_policy::finding::Finding;
use write_guard_policy::lookup::Surroundings;
use write_guard_policy::settings::Settings;
use write_guard_value::json::Arena;
use write_guard_value::time::Nanos;

use self::cases::{Case, stream};
use crate::support::{CLEAN, Folder};

/// An annotation by which a test puts an object into a chart's `crds/`.
const IN_CRDS: &str = "example.com/in-crds";

struct Timeless;

impl Surroundings for Timeless {
    fn now(&self) -> Option<Nanos> {
        None
    }
}

fn model(manifest: &Value) -> Object {
    let text = |pointer| manifest.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let (group, version) = text("/apiVersion").rsplit_once('/').unwrap_or(("", text("/apiVersion")));
    let has = |key: &str| !manifest["metadata"]["annotations"][key].is_null();
    Object {
        group: group.into(),
        version: version.into(),
        kind: text("/kind").into(),
        namespace: text("/metadata/namespace").into(),
        name: text("/metadata/name").into(),
        json: manifest.to_string(),
        is_stored: !text("/metadata/uid").is_empty(),
        is_hook: has("helm.sh/hook") || has("argocd.argoproj.io/hook"),
        helm_source: has(IN_CRDS).then(|| "shop/crds/all.yaml".into()),
        is_rendered_here: true,
        ..Object::default()
    }
}

fn forecast(applier: Applier, definition: &Value, old: &[Value], new: &[Value]) -> Vec<Finding> {
    let [mut old, mut new] = [old, new].map(|side| side.iter().map(model).collect::<Vec<_>>());
    let mut installed = Catalog::default();
    installed.add_from(&old);
    let mut catalog = installed.clone();
    catalog.add_deployed(&new, Some(applier));
    old.iter_mut().chain(&mut new).for_each(|object| pairing::settle_namespace(object, &catalog, Some("shop")));
    let (settings, arena) = (Settings::default(), Arena::default());
    let deployment = Deployment::new(Inputs {
        new: new.iter().collect(),
        old: Some(old.iter().collect()),
        previous: None,
        context: Vec::new(),
        is_complete: false,
        is_first_install: old.is_empty(),
        namespaces: None,
        catalog: &catalog,
        old_catalog: &installed,
        installed: &installed,
        settings: &settings,
        chart_files: &[],
        tool: Tool {
            applier: Some(applier),
            namespace: Some("shop"),
            prunes: true,
            definition: Some(definition),
            ..Tool::default()
        },
    });
    let mut inspector = Inspector::new(&arena, &deployment, &Timeless);
    let mut findings: Vec<_> = new.iter().flat_map(|object| inspector.inspect(object, Unknowns::default())).collect();
    findings.extend(
        old.iter().filter(|object| deployment.may_miss(object)).flat_map(|object| inspector.inspect_removal(object)),
    );
    findings
}

/// Each finding as its rule and path. A note begins with "note".
fn listed(findings: &[Finding]) -> Vec<String> {
    let line = |finding: &Finding| {
        let grade = if finding.is_note() { "note" } else { "" };
        format!("{grade} {} {}", finding.rule().id, finding.shown_pointer()).trim().to_owned()
    };
    findings.iter().map(line).collect()
}

fn fixture() -> Value {
    serde_saphyr::from_str(include_str!("../../../test_data/gitops.yaml")).unwrap()
}

/// One of the fixture's parts, with a merge patch.
fn part(name: &str, patch: Value) -> Value {
    let mut fixture = fixture();
    fixture["one"] = json!([{"name": "part", "new": [{name: patch}]}]);
    Case::all(&fixture, "one").remove(0).new.remove(0)
}

fn annotated(name: &str, annotations: Value) -> Value {
    part(name, json!({"metadata": {"annotations": annotations}}))
}

fn under_flux_helm(spec: Value, old: &[Value], new: &[Value]) -> Vec<Finding> {
    forecast(Applier::FluxHelm, &json!({"spec": spec}), old, new)
}

#[test]
fn the_model_finds_what_the_cases_say() {
    let mut wrong = Vec::new();
    for applier in [Applier::ArgoCd, Applier::Flux] {
        for case in Case::all(&fixture(), applier.id()) {
            let definition = if applier == Applier::Flux { case.kustomization() } else { case.application(".") };
            let found = listed(&forecast(applier, &definition, &case.old, &case.new));
            if json!(found) != *case.row.get("finds").unwrap_or(&json!([])) {
                wrong.push(format!("{}: {found:?}", case.name));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_tool_is_advised_only_its_own_exemption() {
    let old = stream(&[part("claim", json!({})), part("config", json!({}))]);
    let folder = Folder::with(&[("old.yaml", &old), ("new.yaml", &stream(&[part("config", json!({}))]))]);
    for (applier, expected) in [("argocd", [true, false]), ("flux", [false, true]), ("client-side", [true, true])] {
        let text = folder.run(&format!("diff old.yaml new.yaml --prune --applier {applier}")).stdout;
        assert_eq!(["Prune=false", "prune: disabled"].map(|words| text.contains(words)), expected, "{text}");
    }
}

#[test]
fn a_stored_object_is_pruned_only_by_the_unit_that_it_names() {
    let stored = |metadata: Value| {
        let mut claim = part("claim", json!({"metadata": metadata}));
        claim["metadata"]["uid"] = "1".into();
        claim
    };
    let of_argo =
        stored(json!({"annotations": {"argocd.argoproj.io/tracking-id": "shop:/PersistentVolumeClaim:shop/a"}}));
    let of_flux = stored(json!({"labels": {"kustomize.toolkit.fluxcd.io/name": "shop"}}));
    for (applier, name, expected) in [
        (Applier::ArgoCd, "shop", [1, 0]),
        (Applier::Flux, "shop", [0, 1]),
        (Applier::ArgoCd, "till", [0, 0]),
        (Applier::Flux, "till", [0, 0]),
    ] {
        let count =
            |old: &Value| forecast(applier, &json!({"metadata": {"name": name}}), std::slice::from_ref(old), &[]).len();
        assert_eq!([&of_argo, &of_flux].map(count), expected, "{applier:?} {name}");
    }
}

#[test]
fn flux_does_not_recreate_a_claim_that_may_not_grow() {
    let claim =
        |size| part("claim", json!({"spec": {"storageClassName": "", "resources": {"requests": {"storage": size}}}}));
    let forced =
        |size| listed(&forecast(Applier::Flux, &json!({"spec": {"force": true}}), &[claim("2Gi")], &[claim(size)]));
    assert_eq!(forced("3Gi"), ["immutable-field /spec/resources/requests/storage"]);
    assert_eq!(forced("1Gi"), ["destructive-removal"]);
}

#[test]
fn a_change_that_argo_cd_may_ignore_in_part_is_not_checked() {
    let rule = json!({"group": "*", "kind": "*", "jqPathExpressions": [".spec.accessModes[] | select(. != \"\")"]});
    let application = json!({"spec": {"ignoreDifferences": [rule], "syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]}}});
    let claims = ["ReadWriteOnce", "ReadWriteMany"].map(|mode| part("claim", json!({"spec": {"accessModes": [mode]}})));
    assert_eq!(
        listed(&forecast(Applier::ArgoCd, &application, &claims[..1], &claims[1..])),
        ["not-checked /spec/accessModes"]
    );
}

#[test]
fn replicas_that_a_tool_leaves_alone_do_not_collide() {
    let all = [part("web", json!({"spec": {"replicas": 1}})), part("autoscaler", json!({}))];
    let ignored =
        json!([{"group": "apps", "kind": "Deployment", "managedFieldsManagers": ["kube-controller-manager"]}]);
    let respect = json!({"syncOptions": ["RespectIgnoreDifferences=true"]});
    let of_flux = |kind| json!({"ignore": [{"paths": ["/spec/replicas"], "target": {"kind": kind}}]});
    for (applier, spec, expected) in [
        (Applier::ArgoCd, json!({"ignoreDifferences": ignored}), "colliding-objects /spec/replicas"),
        (Applier::ArgoCd, json!({"syncPolicy": respect}), "note colliding-objects /spec/replicas"),
        (Applier::ArgoCd, json!({"ignoreDifferences": ignored, "syncPolicy": respect}), ""),
        (Applier::Flux, of_flux("Deployment"), ""),
        (Applier::Flux, of_flux("StatefulSet"), "colliding-objects /spec/replicas"),
    ] {
        assert_eq!(listed(&forecast(applier, &json!({"spec": spec}), &all, &all)).join(", "), expected, "{spec}");
    }
}

#[test]
fn a_helm_release_takes_ownership_unless_it_is_told_not_to() {
    let (old, new) = ([annotated("config", json!({"helm.sh/hook": "pre-install"}))], [part("config", json!({}))]);
    assert_eq!(listed(&under_flux_helm(json!({}), &old, &new)), CLEAN);
    let refused = under_flux_helm(json!({"upgrade": {"disableTakeOwnership": true}}), &old, &new);
    assert_eq!(listed(&refused), ["apply-conflict"]);
    assert!(refused[0].remedy().starts_with("Unset spec.upgrade.disableTakeOwnership"), "{}", refused[0].remedy());
}

#[test]
fn a_helm_release_merges_as_it_is_told_or_as_it_did_before() {
    const CLASH: &str = "clashing-fields /spec/strategy/rollingUpdate";
    let (old, new) = ([part("web", json!({}))], [part("web", json!({"spec": {"strategy": {"type": "Recreate"}}}))]);
    for (spec, expected) in [
        (json!({}), CLASH),
        (json!({"install": {"serverSideApply": false}}), ""),
        (json!({"upgrade": {"serverSideApply": "disabled"}}), ""),
        (json!({"upgrade": {"serverSideApply": "disabled", "force": true}}), ""),
        (
            json!({"install": {"serverSideApply": false}, "upgrade": {"serverSideApply": "enabled", "force": true}}),
            CLASH,
        ),
    ] {
        assert_eq!(listed(&under_flux_helm(spec.clone(), &old, &new)).join(", "), expected, "{spec}");
    }
}

#[test]
fn a_helm_release_forces_conflicts() {
    let entry = |manager, operation, fields| json!({"manager": manager, "operation": operation, "fieldsV1": {"f:data": fields}});
    let managers =
        [entry("helm-controller", "Apply", json!({})), entry("kubectl-edit", "Update", json!({"f:mode": {}}))];
    let marks = json!({"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "shop"});
    let metadata = json!({"uid": "1", "managedFields": managers, "annotations": marks, "labels": {"app.kubernetes.io/managed-by": "Helm"}});
    let (old, new) =
        ([part("config", json!({"metadata": metadata, "data": {"mode": "edited"}}))], [part("config", json!({}))]);
    assert_eq!(listed(&under_flux_helm(json!({}), &old, &new)), CLEAN);
    assert_eq!(listed(&forecast(Applier::Helm4, &Value::Null, &old, &new)), ["apply-conflict /data/mode"]);
}

#[test]
fn a_helm_release_has_a_policy_for_crds() {
    let old = annotated("crd", json!({IN_CRDS: "true"}));
    let mut new = old.clone();
    let field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";
    new.pointer_mut(field).unwrap()["colour"] = json!({"type": "string"});
    let new = [new, part("gear", json!({"spec": {"colour": "red"}}))];
    let stale = format!("kept-value {field}/colour/type, pruned-field /spec/colour");
    for (upgrade, expected) in [
        (json!({}), "note kept-value /spec"),
        (json!({"serverSideApply": "enabled"}), ""),
        (json!({"crds": "CreateReplace"}), ""),
        (json!({"crds": "CreateReplace", "serverSideApply": "disabled"}), ""),
        (json!({"serverSideApply": "disabled"}), &stale),
        (json!({"crds": "Skip"}), &format!("note {stale}")),
    ] {
        let found = under_flux_helm(json!({"upgrade": upgrade}), std::slice::from_ref(&old), &new);
        assert_eq!(listed(&found).join(", "), expected, "{upgrade}");
    }
    let before = [part("config", json!({}))];
    assert_eq!(listed(&under_flux_helm(json!({}), &before, &new)), CLEAN);
    let skipped = under_flux_helm(json!({"upgrade": {"crds": "Skip"}}), &before, &new);
    assert_eq!(listed(&skipped), ["note kept-value", "note unserved-api /kind"]);
}

#[test]
fn a_helm_release_may_run_no_hooks() {
    let hook = [annotated("claim", json!({"helm.sh/hook": "pre-install,pre-upgrade"}))];
    assert_eq!(listed(&under_flux_helm(json!({}), &hook, &hook)), ["destructive-removal"]);
    assert_eq!(listed(&under_flux_helm(json!({"upgrade": {"disableHooks": true}}), &hook, &hook)), CLEAN);

    let test = [part("config", json!({"metadata": {"annotations": {"helm.sh/hook": "test"}}, "extra": "x"}))];
    assert_eq!(listed(&under_flux_helm(json!({}), &[], &test)), CLEAN);
    assert_eq!(listed(&under_flux_helm(json!({"test": {"enable": true}}), &[], &test)), ["pruned-field /extra"]);
}

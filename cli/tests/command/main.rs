//! The command as people run it.

mod appliers;
mod base;
mod cluster;
mod collisions;
mod crd_upgrades;
mod crd_validation;
mod discarded;
mod files;
mod gate;
mod gitops;
mod histories;
mod hooks;
mod locks;
mod mendable;
mod pod_security;
mod prerequisites;
mod private_values;
mod refusals;
mod refused_pods;
mod reports;
mod repository;
mod retirement;
mod run;
mod scaffold;
mod schemas;
mod summary;
mod support;
mod undeclared;
mod units;
mod unread;

use support::{CHART_LABEL, CRD, Folder, NEW, OLD, diff, job, object};

#[test]
fn exit_statuses() {
    let folder = Folder::with(&[
        ("clean.yaml", OLD),
        ("widget.yaml", &object("example.com/v1", "Widget", "")),
        ("empty.yaml", "# Source: a\n---\n"),
    ]);
    let cases = [
        ("check clean.yaml", 0, ""),
        ("check widget.yaml", 0, ""),
        ("check widget.yaml --strict", 2, "--strict"),
        ("check empty.yaml", 2, "no Kubernetes object in empty.yaml"),
        ("diff clean.yaml -", 2, "no Kubernetes object in <stdin>"),
        ("diff empty.yaml clean.yaml", 2, "no Kubernetes object in empty.yaml"),
        ("diff - -", 2, "only once"),
        ("check missing.yaml clean.yaml", 2, "missing.yaml: cannot be read"),
        ("check clean.yaml --crds clean.yaml", 2, "no CustomResourceDefinition"),
        ("check clean.yaml --settings clean.yaml", 2, "clean.yaml: settings: unknown key"),
        ("check clean.yaml --kubernetes-version 1.20", 2, "1.32, 1.33"),
        ("explain statefulset", 0, ""),
        ("explain droped-write", 2, "Did you mean dropped-write?"),
        ("completions zsh", 0, ""),
    ];
    for (args, status, error) in cases {
        let run = folder.run(args);
        assert!(
            run.status == status && run.stderr.contains(error) && run.stderr.is_empty() == error.is_empty(),
            "{args}: {}",
            run.stderr
        );
    }
}

#[test]
fn what_the_server_would_make_the_same_is_no_change() {
    assert_eq!(diff(&job(""), &job("imagePullPolicy: IfNotPresent, tty: false, env: [], resources: {}")), [""; 0]);
    assert_eq!(diff(&job("resources: {limits: {cpu: 0.5}}"), &job("resources: {limits: {cpu: 500m}}")), [""; 0]);
    let secret = |data: &str| object("v1", "Secret", &format!("immutable: true\n{data}"));
    assert_eq!(diff(&secret("data: {a: Yg==}"), &secret("type: Opaque\nstringData: {a: b}")), [""; 0]);
    assert_eq!(diff(&secret("data: {a: Yg==}"), &secret("stringData: {a: c}")), ["immutable-field /data/a"]);
    let hook = |text: String| text.replace("{name: a}", "{name: a, annotations: {argocd.argoproj.io/hook: PreSync}}");
    assert_eq!(diff(&hook(job("")), &hook(job("tty: true"))), [""; 0]);
}

#[test]
fn manifests_are_taken_to_have_run() {
    let claim = |size: &str| {
        object("v1", "PersistentVolumeClaim", &format!("spec: {{resources: {{requests: {{storage: {size}}}}}}}"))
    };
    assert_eq!(diff(&claim("2Gi"), &claim("3Gi")), ["not-checked /spec/resources/requests/storage"]);
    assert_eq!(diff(&claim("2Gi"), &claim("1Gi")), ["immutable-field /spec/resources/requests/storage"]);
    let service = |spec: &str| object("v1", "Service", &format!("spec: {{{spec}}}"));
    assert_eq!(diff(&service("type: ClusterIP"), &service("clusterIP: None")), ["immutable-field /spec/clusterIP"]);
    assert_eq!(diff(&service("type: ClusterIP"), &service("clusterIP: 10.0.0.1")), ["not-checked /spec/clusterIP"]);
    assert_eq!(diff(CRD, &CRD.replace("Namespaced", "Cluster")), ["immutable-field /spec/scope"]);
}

#[test]
fn ownership_decides_what_an_omission_does() {
    let stored = |metadata: &str| {
        format!(
            "{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: a, uid: u, {metadata}}}, provisioner: p, parameters: {{a: b}}}}"
        )
    };
    let entry = |manager: &str| {
        format!("{{manager: {manager}, operation: Apply, fieldsV1: {{'f:parameters': {{'f:a': {{}}}}}}}}")
    };
    let found = |metadata: &str, flags: &str| {
        let new = object("storage.k8s.io/v1", "StorageClass", "provisioner: p");
        Folder::with(&[("old.yaml", &stored(metadata)), ("new.yaml", &new)])
            .found(&format!("diff old.yaml new.yaml{flags}"))
    };
    let (one, two) =
        (format!("managedFields: [{}]", entry("me")), format!("managedFields: [{}, {}]", entry("me"), entry("you")));
    let last_applied = r#"annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"parameters":{"a":"b"}}'}"#;
    assert_eq!(found(&one, ""), ["immutable-field /parameters/a"]);
    assert_eq!(found(last_applied, ""), ["immutable-field /parameters/a"]);
    assert_eq!(found(&one, " --field-manager you"), [""; 0]);
    assert_eq!(found(&two, " --field-manager me"), [""; 0]);
    assert_eq!(found(&two, ""), ["not-checked "]);
    assert_eq!(found("", ""), ["not-checked "]);
}

#[test]
fn namespaces_pair_objects() {
    let folder =
        Folder::with(&[("old.yaml", &OLD.replacen("name: zk", "name: zk\n  namespace: shop", 1)), ("new.yaml", NEW)]);
    assert!(
        folder.report("diff old.yaml new.yaml")["notChecked"][0]["message"].as_str().unwrap().contains("--namespace")
    );
    assert_eq!(folder.found("diff old.yaml new.yaml --namespace shop"), [CHART_LABEL]);
    assert_eq!(folder.found("diff old.yaml new.yaml --namespace other"), [""; 0]);
}

#[test]
fn crds_are_compared_and_apply_to_their_neighbours() {
    let widget = |spec: &str| object("example.com/v1", "Widget", &format!("spec: {{{spec}}}"));
    let narrowed = CRD.replace("                colour: {type: string}\n", "");
    let found = diff(
        &format!("{CRD}---\n{}", widget("colour: red")),
        &format!("{narrowed}---\n{}", widget("colour: red, tier: gold")),
    );
    let lost = "lossy-crd /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/colour";
    assert_eq!(found, [lost, "pruned-field /spec/colour", "immutable-field /spec/tier"]);
}

#[test]
fn a_stored_objects_status_is_no_dropped_write_but_can_show_a_stall() {
    let deployment = |metadata: &str| {
        let spec = "{selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}";
        format!(
            "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a, {metadata}}}, spec: {spec}, status: {{observedGeneration: 1}}}}"
        )
    };
    let stored = deployment(
        "uid: u, generation: 2, managedFields: [{manager: a, time: '2020-01-01T00:00:00Z', fieldsV1: {'f:spec': {}}}]",
    );
    let folder = Folder::with(&[("stored.yaml", &stored), ("manifest.yaml", &deployment(""))]);
    assert_eq!(folder.found("check stored.yaml"), ["stalled-controller /status/observedGeneration"]);
    assert_eq!(folder.found("check manifest.yaml"), ["dropped-write /status/observedGeneration"]);
}

#[test]
fn settings_bring_locks_and_exemptions() {
    let settings = "rules: {immutable-field: off}\nlocks: [{paths: ['spec.template.spec.containers[*].image']}]";
    let folder = Folder::with(&[("old.yaml", OLD), ("new.yaml", NEW), ("settings.yaml", settings)]);
    assert_eq!(
        folder.found("diff old.yaml new.yaml --settings settings.yaml"),
        ["locked-field /spec/template/spec/containers/0/image"]
    );
}

#[test]
fn a_misspelt_kind_is_not_served() {
    assert_eq!(diff(OLD, &NEW.replace("StatefulSet", "Statefulset")), ["unserved-api /kind"]);
}

#[test]
fn values_of_the_wrong_type_are_no_crash() {
    let kinds = [
        "v1 Pod",
        "v1 Service",
        "v1 Secret",
        "v1 Node",
        "v1 PersistentVolumeClaim",
        "batch/v1 Job",
        "apps/v1 StatefulSet",
    ];
    let junk = ["x", "1", "[x, [], {}]", "{}", "null"];
    let places = [
        "spec: @",
        "data: @\nstringData: {a: @}",
        "spec: {template: @, containers: @, ports: @, tolerations: @, volumeClaimTemplates: @}",
        "spec: {hostNetwork: true, containers: [{name: @, ports: @, resources: @}], volumes: @, clusterIPs: @, podCIDRs: @, dataSource: @}",
    ];
    let side = |shift: usize| {
        let all = kinds
            .iter()
            .flat_map(|kind| places.iter().flat_map(move |place| (0..25).map(move |index| (kind, place, index))));
        let document = |(number, (kind, place, index)): (usize, (&&str, &&str, usize))| {
            let (version, kind) = kind.split_once(' ').unwrap();
            object(version, kind, &place.replace('@', junk[[index % 5, index / 5][shift]]))
                .replace("{name: a}", &format!("{{name: a{number}}}"))
        };
        all.enumerate().map(document).collect::<Vec<_>>().join("---\n")
    };
    let run = Folder::with(&[("old.yaml", &side(0)), ("new.yaml", &side(1))]).run("diff old.yaml new.yaml");
    assert!(run.status == 1 && run.stdout.contains("Checked 700 objects"), "{}", run.stderr);
}

//! `colliding-objects`, and a release that is too large.

use crate::support::{Folder, OTHER};

/// Findings and then notes, each as its path. A note begins with "note".
fn graded(folder: &Folder, args: &str) -> String {
    let report = folder.report(args);
    assert_eq!(report["errors"], serde_json::json!([]), "{args}");
    let paths = |list: &str, grade: &str| {
        let entries = report[list].as_array().unwrap().iter();
        entries.map(|entry| format!("{grade}{}", entry["path"].as_str().unwrap())).collect::<Vec<_>>()
    };
    [paths("findings", ""), paths("notes", "note ")].concat().join(", ")
}

fn diff(old: &[&str], new: &[&str], flags: &str) -> String {
    let folder = Folder::with(&[("old.yaml", &old.join("---\n")), ("new.yaml", &new.join("---\n"))]);
    graded(&folder, format!("diff old.yaml new.yaml {flags}").trim_end())
}

fn check(files: &[(&str, &str)]) -> String {
    graded(&Folder::with(files), "check .")
}

fn config(name: &str, value: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{key: {value}}}\n")
}

fn service(name: &str, port: u16) -> String {
    format!(
        "apiVersion: v1\nkind: Service\nmetadata: {{name: {name}}}\nspec: {{type: NodePort, ports: [{{port: 80, nodePort: {port}}}]}}\n"
    )
}

fn web(replicas: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: a}}\nspec:\n  {replicas}\n  selector: {{matchLabels: {{app: a}}}}\n  \
         template: {{metadata: {{labels: {{app: a}}}}, spec: {{containers: [{{name: a, image: 'a:1'}}]}}}}\n"
    )
}

const AUTOSCALER: &str = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: a}\n\
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, minReplicas: 3, maxReplicas: 9}\n";
const KEDA: &str = "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: a}\nspec: {scaleTargetRef: {name: a}, minReplicaCount: 2}\n";
const ROLE: &str = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\n";
const NAME: &str = "/metadata/name";
const PORT: &str = "/spec/ports/0/nodePort";
const REPLICAS: &str = "/spec/replicas";

fn note(path: &str) -> String {
    format!("note {path}")
}

#[test]
fn one_name_twice_in_one_file() {
    let (first, second) = (config("a", "hunter2"), config("a", "other"));
    assert_eq!(diff(&[OTHER], &[&first, &second], ""), NAME);
    assert_eq!(diff(&[&first, &second], &[&first, &second], ""), note(NAME));
    assert_eq!(diff(&[&first, &second], &[&second], ""), "");
    let equal = |applier| diff(&[OTHER], &[&first, &first], &format!("--applier {applier}"));
    assert_eq!(["helm4", "argocd", "helm3", "flux-helm"].map(equal), ["", "", NAME, NAME]);

    let folder = Folder::with(&[("all.yaml", &format!("{first}---\n{second}"))]);
    assert_eq!(graded(&folder, "check ."), NAME);
    assert!(!folder.run("check .").stdout.contains("hunter2"));
}

#[test]
fn environments_may_repeat_a_name() {
    assert_eq!(check(&[("dev.yaml", &config("a", "dev")), ("prod.yaml", &config("a", "prod"))]), "");
    let joined =
        ["dev", "prod"].map(|value| format!("{}---\n{}", config("a", value), config("b", value))).join("---\n");
    let folder = Folder::with(&[("all.yaml", &joined)]);
    assert_eq!(graded(&folder, "check all.yaml"), "");
    folder.fails("diff all.yaml all.yaml", "is given twice");
}

#[test]
fn one_node_port_in_two_services() {
    let (a, b) = (service("a", 30001), service("b", 30001));
    assert_eq!(diff(&[OTHER], &[&a, &b], ""), PORT);
    assert_eq!(diff(&[OTHER], &[&a, &service("b", 30002)], ""), "");
    // The Service that has the port already keeps it.
    let folder = Folder::with(&[("old.yaml", &b), ("new.yaml", &format!("{a}---\n{b}"))]);
    assert_eq!(folder.report("diff old.yaml new.yaml")["findings"][0]["name"], "a");

    assert_eq!(check(&[("a.yaml", &a), ("b.yaml", &b)]), note(PORT));
    assert_eq!(check(&[("dev/a.yaml", &a), ("prod/b.yaml", &b)]), "");
}

#[test]
fn a_renamed_service_meets_its_old_self() {
    let renamed = |flags| diff(&[&service("a", 30001)], &[&service("b", 30001)], flags);
    let flags = ["--applier helm4", "--applier flux --prune", "--applier argocd --prune", "--prune"];
    assert_eq!(flags.map(renamed), [PORT, PORT, "", &note(PORT)]);
}

#[test]
fn replicas_beside_an_autoscaler() {
    for (replicas, autoscaler, expected) in [
        ("replicas: 1", AUTOSCALER, REPLICAS),
        ("replicas: 10", AUTOSCALER, REPLICAS),
        ("replicas: 3", AUTOSCALER, &note(REPLICAS)),
        ("replicas: 3", &AUTOSCALER.replace("maxReplicas: 9", "maxReplicas: 3"), ""),
        ("replicas: 0", AUTOSCALER, ""),
        ("", AUTOSCALER, ""),
        ("replicas: 1", &AUTOSCALER.replace("Deployment", "StatefulSet"), ""),
        ("replicas: 1", KEDA, REPLICAS),
        ("replicas: 1", &KEDA.replace("a}\nspec", "a, annotations: {autoscaling.keda.sh/paused: 'true'}}\nspec"), ""),
    ] {
        assert_eq!(
            check(&[("all.yaml", &format!("{}---\n{autoscaler}", web(replicas)))]),
            expected,
            "{replicas} {autoscaler}"
        );
    }
    assert_eq!(check(&[("base/web.yaml", &web("replicas: 1")), ("prod/scale.yaml", AUTOSCALER)]), "");
}

#[test]
fn replicas_handed_to_an_autoscaler() {
    let handed = |old: &[&str], applier| diff(old, &[&web(""), AUTOSCALER], &format!("--applier {applier}"));
    for applier in ["server-side", "client-side", "replace", "helm3", "helm4", "argocd", "flux", "flux-helm"] {
        assert_eq!(handed(&[&web("replicas: 5")], applier), REPLICAS, "{applier}");
        assert_eq!(handed(&[&web("replicas: 1")], applier), "", "{applier}");
    }
    // An autoscaler that has scaled the workload owns the field, which only a server-side apply respects.
    let scaled = |applier| handed(&[&web("replicas: 1"), AUTOSCALER], applier);
    assert_eq!(["server-side", "helm3"].map(scaled), ["", REPLICAS]);
    assert_eq!(handed(&[&web("replicas: 5"), AUTOSCALER], "server-side"), note(REPLICAS));
    let unchanged = |applier| handed(&[&web(""), AUTOSCALER], applier);
    assert_eq!(["client-side", "replace"].map(unchanged), ["", REPLICAS]);
    assert_eq!(diff(&[&web("replicas: 5")], &[&web("")], ""), "");
}

#[test]
fn rules_in_an_aggregated_role() {
    let rules = "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]";
    let part = format!("{ROLE}metadata: {{name: part, labels: {{of: all}}}}\n{rules}\n");
    let all = |rules| {
        format!(
            "{ROLE}metadata: {{name: all}}\naggregationRule: {{clusterRoleSelectors: [{{matchLabels: {{of: all}}}}]}}\n{rules}\n"
        )
    };
    for (stated, expected) in [("rules: []", "/rules"), ("rules:", "/rules"), (rules, "/rules"), ("", "")] {
        assert_eq!(diff(&[&part], &[&part, &all(stated)], ""), expected, "{stated}");
    }
    assert_eq!(diff(&[OTHER], &[&all("rules: []")], ""), note("/rules"));
    let both = [part.as_str(), &all("rules: []")];
    assert_eq!(
        ["--applier helm3", "--applier helm4"].map(|flags| diff(&both, &both, flags)),
        [&note("/rules"), "/rules"]
    );
}

#[test]
fn a_release_must_fit_its_secret() {
    // Each word holds 4 bytes that do not compress.
    let mut state = 1_u64;
    let mut word = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        format!("{:08x}", state >> 32)
    };
    let tables: Vec<_> = (0..10)
        .map(|index| config(&format!("t{index}"), &format!("x{}", (0..21_000).map(|_| word()).collect::<String>())))
        .collect();
    let tables: Vec<_> = tables.iter().map(String::as_str).collect();
    let rules = |count: usize, applier| {
        let folder = Folder::with(&[("old.yaml", OTHER), ("new.yaml", &tables[..count].join("---\n"))]);
        let report = folder.report(&format!("diff old.yaml new.yaml --applier {applier}"));
        ["findings", "notes"].map(|list| report[list].as_array().unwrap().len())
    };
    assert_eq!([10, 8, 6].map(|count| rules(count, "helm4")), [[1, 0], [0, 1], [0, 0]]);
    assert_eq!(rules(10, "argocd"), [0, 0]);
}

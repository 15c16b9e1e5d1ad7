//! Deploys what only a set of objects shows with real kubectl and Helm, and tries the remedies that the findings give.

use anyhow::{Result, ensure};
use e2e_tests::cluster::Cluster;
use e2e_tests::process::wait_until;
use e2e_tests::site::Site;
use serde_json::{Value, json};

use crate::support::{PLAIN_CLUSTER, cases};

const AUTOSCALER: &str = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, \
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, minReplicas: 3, maxReplicas: 9}}";
const EARLY_HOOK: &str = "helm.sh/hook: 'pre-install,pre-upgrade'";
const KEEP: &str = "helm.sh/resource-policy: keep";

fn core(kind: &str, annotations: &str, rest: &str) -> String {
    format!("{{apiVersion: v1, kind: {kind}, metadata: {{name: a, annotations: {{{annotations}}}}}, {rest}}}")
}

fn web(replicas: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a}}, spec: {{{replicas} selector: {{matchLabels: {{app: a}}}}, \
         template: {{metadata: {{labels: {{app: a}}}}, spec: {{serviceAccountName: a, containers: [{{name: a, image: a}}]}}}}}}}}"
    )
}

/// Writes both charts, and deploys the old one.
fn site<'c>(cluster: &'c Cluster, applier: &'static str, name: &str, [old, new]: [&[&str]; 2]) -> Result<Site<'c>> {
    let site = Site::new(cluster, applier, name)?;
    for (tree, objects) in [("base", old), ("head", new)] {
        let stream: String = objects.iter().map(|object| format!("---\n{object}\n")).collect();
        site.write(&format!("{tree}/chart/templates/all.yaml"), &stream)?;
    }
    site.install_base()?;
    Ok(site)
}

/// The rules of the findings for the upgrade.
fn foretold(site: &Site<'_>) -> Result<Value> {
    let sides =
        if site.is_helm() { "base/chart head/chart --render" } else { "base/chart/templates head/chart/templates" };
    let report = site.report(&format!("write-guard diff {sides} -n {} --applier {}", site.namespace, site.applier))?;
    Ok(report["findings"].as_array().into_iter().flatten().map(|finding| finding["rule"].clone()).collect())
}

fn upgrade_fails(site: &Site<'_>, words: &str) -> Result<()> {
    let (has_succeeded, said) = site.deploy("head")?;
    ensure!(!has_succeeded && said.contains(words), "{}: {said}", site.namespace);
    Ok(())
}

/// Upgrades, and returns the object `a` of a collection, or null if it is not there.
fn upgraded(site: &Site<'_>, api: &str, plural: &str) -> Result<Value> {
    let (has_succeeded, said) = site.deploy("head")?;
    ensure!(has_succeeded, "{}: {said}", site.namespace);
    Ok(site.cluster.admin.get(&format!("/{api}/namespaces/{}/{plural}/a", site.namespace)).unwrap_or_default())
}

fn check_hooks(applier: &'static str) -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    let both = format!("{EARLY_HOOK}, {KEEP}");
    for (name, old, new, is_lost) in [
        ("early-hook", "", EARLY_HOOK, true),
        ("late-hook", "", "helm.sh/hook: post-upgrade", false),
        ("kept-hook", KEEP, &both, false),
    ] {
        let site = site(&cluster, applier, name, [&[&core("ConfigMap", old, "")], &[&core("ConfigMap", new, "")]])?;
        assert_eq!(foretold(&site)?, if is_lost { json!(["destructive-removal"]) } else { json!([]) }, "{name}");
        assert_eq!(upgraded(&site, "api/v1", "configmaps")?.is_null(), is_lost, "{name}");
    }

    let lasting = core("ConfigMap", "helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-failed", "");
    let in_the_way = site(&cluster, applier, "hook-in-the-way", [&[&core("ConfigMap", "", "")], &[&lasting]])?;
    if applier == "helm3" {
        assert_eq!(foretold(&in_the_way)?, json!(["apply-conflict"]));
        upgrade_fails(&in_the_way, "already exists")?;
    } else {
        assert_eq!(foretold(&in_the_way)?, json!(["destructive-removal"]));
        assert!(upgraded(&in_the_way, "api/v1", "configmaps")?.is_null());
    }

    let objects: &[&str] = &[&core("ServiceAccount", EARLY_HOOK, ""), &web("")];
    let site = site(&cluster, applier, "account-hook", [objects; 2])?;
    assert_eq!(foretold(&site)?, json!(["destructive-removal"]));
    let tokens = format!("/api/v1/namespaces/{}/serviceaccounts/a/token", site.namespace);
    let status_with = |issued: Value| {
        let client = cluster.admin.as_user(issued["status"]["token"].as_str().unwrap_or_default());
        client.with_user_agent("pod").send("GET", "/api", "application/json", &Value::Null).map(|reply| reply.code)
    };
    let issued = cluster.admin.create(&tokens, &json!({}))?;
    upgraded(&site, "api/v1", "serviceaccounts")?;
    assert_eq!([status_with(issued)?, status_with(cluster.admin.create(&tokens, &json!({}))?)?], [401, 200]);
    Ok(())
}

fn check_renamed_service(applier: &'static str, port: u16) -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    let old = core("Service", "", &format!("spec: {{type: NodePort, ports: [{{port: 80, nodePort: {port}}}]}}"));
    let site = site(&cluster, applier, "renamed-service", [&[&old], &[&old.replace("name: a", "name: b")]])?;
    assert_eq!(foretold(&site)?, json!(["colliding-objects"]));
    upgrade_fails(&site, "already allocated")
}

/// The estimate leaves a band around the limit undecided. These two sizes lie on either side of it.
fn check_release_size(applier: &'static str) -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    let tables = |rows: u32| {
        format!(
            "{{{{- range $table := until 8 }}}}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: t{{{{ $table }}}}}}\ndata:\n  rows: |\n    \
             {{{{- range $row := until {rows} }}}}\n    {{{{ printf \"%d/%d\" $table $row | sha256sum }}}}\n    {{{{- end }}}}\n{{{{- end }}}}"
        )
    };
    let site = site(&cluster, applier, "large", [&[&tables(2100)], &[&tables(2800)]])?;
    let fitting = site.report(&format!("write-guard diff base/chart base/chart --render --applier {applier}"))?;
    assert_eq!([&fitting["findings"], &fitting["notes"]], [&json!([]); 2]);
    assert_eq!(foretold(&site)?, json!(["invalid-value"]));
    upgrade_fails(&site, "1048576")
}

/// No autoscaler runs, so the number stays where the deployment has put it.
fn check_handover(applier: &'static str, remedy: &str) -> Result<()> {
    let cluster = PLAIN_CLUSTER.get()?;
    for (name, remedy, replicas) in [("handed", "true", 1), ("handed-with-care", remedy, 5)] {
        let site = site(&cluster, applier, name, [&[&web("replicas: 5,")], &[&web(""), AUTOSCALER]])?;
        assert_eq!(foretold(&site)?, json!(["colliding-objects"]));
        site.must_run(&remedy.replace("kubectl", &format!("kubectl -n {}", site.namespace)))?;
        assert_eq!(upgraded(&site, "apis/apps/v1", "deployments")?["spec"]["replicas"], replicas, "{name}");
    }
    Ok(())
}

const SECOND_OWNER: &str = "echo '{\"apiVersion\": \"apps/v1\", \"kind\": \"Deployment\", \"metadata\": {\"name\": \"a\"}, \
    \"spec\": {\"replicas\": 5}}' | kubectl apply --server-side --field-manager=handover -f -";
const EDIT_LAST_APPLIED: &str = "KUBE_EDITOR='sed -i /replicas/d' kubectl apply edit-last-applied deployment a";

fn check_aggregated_role() -> Result<()> {
    let cluster = Cluster::start()?;
    let _controllers = cluster.start_controllers("clusterrole-aggregation")?;
    let role = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole";
    let rules = "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]";
    for (name, stated) in [("stated", "rules: []"), ("left-out", "")] {
        let part = format!("{{{role}, metadata: {{name: {name}-part, labels: {{of: {name}}}}}, {rules}}}");
        let selectors = format!("clusterRoleSelectors: [{{matchLabels: {{of: {name}}}}}]");
        let all = format!("{{{role}, metadata: {{name: {name}}}, aggregationRule: {{{selectors}}}, {stated}}}");
        let site = site(&cluster, "helm4", name, [&[&part, &all], &[&part, &all]])?;
        let path = format!("/apis/rbac.authorization.k8s.io/v1/clusterroles/{name}");
        wait_until(|| cluster.admin.get(&path).is_ok_and(|role| role["rules"][0].is_object()))?;
        let (found, (has_succeeded, said)) = (foretold(&site)?, site.deploy("head")?);
        let expected = if stated.is_empty() { json!([]) } else { json!(["colliding-objects"]) };
        assert!(found == expected && has_succeeded == stated.is_empty(), "{name}: {found} {said}");
    }
    Ok(())
}

cases! {
    #[ignore = "needs a control plane, kubectl, helm and helm3: make e2e-tests"]
    helm_3_loses_what_becomes_a_hook: check_hooks("helm3");
    helm_4_loses_what_becomes_a_hook: check_hooks("helm4");
    helm_3_cannot_move_a_node_port: check_renamed_service("helm3", 30003);
    helm_4_cannot_move_a_node_port: check_renamed_service("helm4", 30004);
    helm_3_cannot_store_a_large_release: check_release_size("helm3");
    helm_4_cannot_store_a_large_release: check_release_size("helm4");
    replicas_survive_a_server_side_handover_as_advised: check_handover("server-side", SECOND_OWNER);
    replicas_survive_helm_4s_handover_as_advised: check_handover("helm4", SECOND_OWNER);
    replicas_survive_a_client_side_handover_as_advised: check_handover("client-side", EDIT_LAST_APPLIED);
    helm_4_is_refused_the_rules_of_an_aggregated_role: check_aggregated_role();
}

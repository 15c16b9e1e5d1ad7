//! What the server demands of several fields together. Members that exclude one another are in `unions`.

use std::collections::HashSet;

use super::metadata::of_identity;
use super::size;
use crate::server::validation::violation::{Cause, Violation};
use crate::server::versions::Versions;
use crate::value::json::Json;
use crate::value::path::{Path, Step};
use crate::value::quantity::Quantity;

/// Older releases store a StatefulSet whatever its templates hold, and then cannot create its pods.
pub(super) const STATEFUL_SET_TEMPLATES: Versions = Versions::since(34);

type Found<'a> = Vec<Violation<'a>>;

pub(super) fn check<'a>(path: &Path<'a>, go_type: &str, value: Json<'a>, found: &mut Found<'a>) {
    let at = |keys: &'static str| path.join(&Path::of(keys).0);
    match go_type {
        "apps/v1.DaemonSetSpec" | "apps/v1.DeploymentSpec" | "apps/v1.ReplicaSetSpec" | "apps/v1.StatefulSetSpec" => {
            selector(path, value, found);
            restart_policy(path, value, &["Always", ""], found);
            let releases = if go_type == "apps/v1.StatefulSetSpec" { STATEFUL_SET_TEMPLATES } else { Versions::ALL };
            found.extend(template(path, value).into_iter().map(|found| found.only_in(releases)));
        }
        "core/v1.ReplicationControllerSpec" if value.get("template").is_set() => {
            template_labels(path, value, value.get("selector"), Json::Null, found);
            restart_policy(path, value, &["Always", ""], found);
            found.extend(template(path, value));
        }
        "batch/v1.JobSpec" => {
            restart_policy(path, value, &["Never", "OnFailure"], found);
            found.extend(template(path, value));
        }
        "core/v1.Pod" if value.at("spec.containers").is_set() => {
            mounts(&at("spec"), value.get("spec"), Json::Null, found)
        }
        "core/v1.PersistentVolumeClaimTemplate" | "core/v1.PodTemplateSpec" if value.get("metadata").is_set() => {
            of_identity(&at("metadata"), value.get("metadata"), found);
        }
        "core/v1.PersistentVolumeClaimSpec" if value.at("resources.requests").member("storage").is_none() => {
            found.push(Violation::missing(&at("resources.requests.storage")));
        }
        "core/v1.Container" if value.get("resources").is_set() => {
            resources(&at("resources"), value.get("resources"), found)
        }
        "core/v1.ConfigMap" => found.extend(size::of_config_map(value)),
        "core/v1.Secret" => found.extend(size::of_secret(value).into_iter().chain(of_members(path, go_type, value))),
        "core/v1.ServiceSpec" => service_ports(path, value, found),
        "networking/v1.HTTPIngressPath" if matches!(value.get("pathType").text(), "Exact" | "Prefix") => {
            let is_absolute = value.get("path").text().starts_with('/');
            found
                .extend((!is_absolute).then(|| Violation::must_be(&at("path"), value.get("path"), "an absolute path")));
        }
        _ => found.extend(of_members(path, go_type, value)),
    }
}

fn is_empty(value: Json<'_>) -> bool {
    matches!(value.read(), Json::Null | Json::Text("") | Json::List([]))
}

/// A member that is needed, or ruled out, by those beside it.
fn of_members<'a>(path: &Path<'a>, go_type: &str, object: Json<'a>) -> Option<Violation<'a>> {
    let (lacks, text) = (|key: &str| is_empty(object.get(key)), |key: &str| object.get(key).text());
    let at = |key: &'static str| path.join(&Path::of(key).0);
    let needs = |key: &'static str| lacks(key).then(|| Violation::missing(&at(key)));
    let must_be = |key: &'static str, what: &str, others: &[&'static str]| {
        Some(Violation::must_be(&at(key), object.at(key), what).reading(others.iter().map(|other| at(other))))
    };
    let needs_one_of = |keys: &[&str]| {
        let demand = || format!("it must have one of {}", keys.join(", "));
        keys.iter().all(|key| lacks(key)).then(|| Violation::new(Cause::Missing, path, object, demand()))
    };
    match go_type {
        "apiextensions/v1.CustomResourceDefinition" => {
            let due = format!("{}.{}", object.at("spec.names.plural").text(), object.at("spec.group").text());
            must_be("metadata.name", "the plural, a dot and the group", &["spec.names.plural", "spec.group"])
                .filter(|_| object.at("metadata.name").text() != due)
        }
        "autoscaling/v1.HorizontalPodAutoscalerSpec" | "autoscaling/v2.HorizontalPodAutoscalerSpec" => {
            let (least, most) = object.get("minReplicas").int().zip(object.get("maxReplicas").int())?;
            (0 < most && most < least).then(|| must_be("maxReplicas", "at least minReplicas", &["minReplicas"]))?
        }
        "core/v1.EnvFromSource" => needs_one_of(&["configMapRef", "secretRef"]),
        "core/v1.EnvVarSource" => {
            needs_one_of(&["configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"])
        }
        "core/v1.Probe" => needs_one_of(&["exec", "grpc", "httpGet", "tcpSocket"]),
        "core/v1.NodeSelectorRequirement" | "meta/v1.LabelSelectorRequirement" => match text("operator") {
            "In" | "NotIn" => needs("values"),
            "Exists" | "DoesNotExist" if !lacks("values") => {
                must_be("values", "empty with this operator", &["operator"])
            }
            _ => None,
        },
        "core/v1.Secret" => {
            let keys: &[&str] = match text("type") {
                "kubernetes.io/tls" => &["tls.crt", "tls.key"],
                "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
                _ => &[],
            };
            let absent = keys
                .iter()
                .find(|key| ["data", "stringData"].iter().all(|map| object.get(map).member(key).is_none()))?;
            Some(Violation::new(
                Cause::Missing,
                &at("data").join(&[Step::Key(absent)]),
                Json::Null,
                "the Secret's type requires it",
            ))
        }
        "core/v1.Toleration" if lacks("key") && text("operator") != "Exists" => {
            must_be("operator", "Exists where there is no key", &["key"])
        }
        "core/v1.Toleration" if !lacks("value") && text("operator") == "Exists" => {
            must_be("value", "empty with the operator Exists", &["operator"])
        }
        "networking/v1.IngressBackend" => needs_one_of(&["resource", "service"]),
        "networking/v1.IngressSpec" => needs_one_of(&["defaultBackend", "rules"]),
        "networking/v1.NetworkPolicyPeer" => needs_one_of(&["ipBlock", "namespaceSelector", "podSelector"]),
        "networking/v1.ServiceBackendPort" => needs_one_of(&["name", "number"]),
        "rbac/v1.PolicyRule" if lacks("nonResourceURLs") => needs("apiGroups").or_else(|| needs("resources")),
        _ => None,
    }
}

fn selector<'a>(path: &Path<'a>, spec: Json<'a>, found: &mut Found<'a>) {
    let selector = spec.get("selector");
    if selector.is_map() && selector.members().iter().all(|member| is_empty(member.1) || member.1 == Json::Map(&[])) {
        found.push(Violation::new(
            Cause::Value,
            &path.join(&[Step::Key("selector")]),
            selector,
            "it must not be empty",
        ));
    }
    template_labels(path, spec, selector.get("matchLabels"), selector.get("matchExpressions"), found);
}

fn template_labels<'a>(path: &Path<'a>, spec: Json<'a>, pairs: Json<'a>, expressions: Json<'a>, found: &mut Found<'a>) {
    let (labels, pairs, expressions) = (spec.at("template.metadata.labels"), pairs.members(), expressions.items());
    let label = |key: &str| labels.member(key).map(Json::text);
    let is_met = |expression: &Json<'a>| {
        let label = label(expression.get("key").text());
        let is_listed = expression.get("values").items().iter().any(|value| Some(value.text()) == label);
        match expression.get("operator").text() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            _ => true,
        }
    };
    let missed_pairs = pairs.iter().filter(|(key, wanted)| label(key) != Some(wanted.text())).map(|pair| pair.0);
    let missed_expressions =
        expressions.iter().filter(|expression| !is_met(expression)).map(|missed| missed.get("key").text());
    for key in missed_pairs.chain(missed_expressions) {
        let at = path.join(&[Step::Key("template"), Step::Key("metadata"), Step::Key("labels"), Step::Key(key)]);
        let selector = path.join(&[Step::Key("selector")]);
        let wanted =
            [&[Step::Key("matchLabels"), Step::Key(key)][..], &[Step::Key("matchExpressions")], &[Step::Key(key)]];
        let violation = Violation::new(Cause::Value, &at, labels.get(key), "it must match the selector");
        found.push(violation.reading(wanted.map(|steps| selector.join(steps))));
    }
}

fn restart_policy<'a>(path: &Path<'a>, spec: Json<'a>, allowed: &[&'static str], found: &mut Found<'a>) {
    const PLACE: &str = "template.spec.restartPolicy";
    if spec.at("template.spec").is_set() && !allowed.contains(&spec.at(PLACE).text()) {
        let named = allowed.iter().filter(|policy| !policy.is_empty()).map(|policy| Json::Text(policy));
        found.push(Violation::not_among(&path.join(&Path::of(PLACE).0), spec.at(PLACE), named));
    }
}

/// The pod template of a workload's spec.
fn template<'a>(path: &Path<'a>, spec: Json<'a>) -> Found<'a> {
    let (mut found, at) = (Vec::new(), path.join(&Path::of("template.spec").0));
    mounts(&at, spec.at("template.spec"), spec.get("volumeClaimTemplates"), &mut found);
    found
}

fn mounts<'a>(path: &Path<'a>, pod: Json<'a>, claims: Json<'a>, found: &mut Found<'a>) {
    let claimed = claims.items().iter().map(|claim| claim.at("metadata.name"));
    let volumes: HashSet<_> =
        pod.get("volumes").items().iter().map(|volume| volume.get("name")).chain(claimed).collect();
    for list in ["initContainers", "containers"] {
        for (container, members) in pod.get(list).items().iter().enumerate() {
            let names = members.get("volumeMounts").items().iter().map(|mount| mount.get("name")).enumerate();
            for (mount, name) in names.filter(|(_, name)| !name.text().is_empty() && !volumes.contains(name)) {
                let steps = [Step::Key(list), Step::Index(container), Step::Key("volumeMounts"), Step::Index(mount)];
                let at = path.join(&steps).join(&[Step::Key("name")]);
                let names =
                    [path.join(&Path::of("volumes.name").0), Path::of("spec.volumeClaimTemplates.metadata.name")];
                found.push(Violation::must_be(&at, name, "the name of a volume").reading(names));
            }
        }
    }
}

fn resources<'a>(path: &Path<'a>, resources: Json<'a>, found: &mut Found<'a>) {
    // The server first rounds up to thousandths.
    let amount = |value| Quantity::of(value).map(|amount| amount.0.signum() * ((amount.0.abs() + 999_999) / 1_000_000));
    for list in ["limits", "requests"] {
        for &(name, value) in resources.get(list).members() {
            let demand = match (amount(value), amount(resources.get("limits").get(name))) {
                (Some(..0), _) => "at least 0",
                (Some(request), Some(limit)) if request > limit => "at most its limit",
                _ => continue,
            };
            let at = |list| path.join(&[Step::Key(list), Step::Key(name)]);
            found.push(Violation::must_be(&at(list), value, demand).reading([at("limits")]));
        }
    }
}

fn service_ports<'a>(path: &Path<'a>, spec: Json<'a>, found: &mut Found<'a>) {
    let (at, ports) = (|| path.join(&[Step::Key("ports")]), spec.get("ports").items());
    let is_headless = [spec.get("clusterIP"), spec.get("clusterIPs").item(0)].contains(&Json::Text("None"));
    if is_empty(spec.get("ports")) && !is_headless && spec.get("type").text() != "ExternalName" {
        found.push(Violation::missing(&at()).reading(["type", "clusterIP"].map(|key| path.join(&[Step::Key(key)]))));
    }
    let unnamed = ports.iter().enumerate().filter(|(_, port)| ports.len() > 1 && is_empty(port.get("name")));
    for (index, _) in unnamed {
        let name = at().join(&[Step::Index(index), Step::Key("name")]);
        found.push(Violation::new(Cause::Missing, &name, Json::Null, "it is required where there are several ports"));
    }
}

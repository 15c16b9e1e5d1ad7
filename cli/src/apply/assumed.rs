//! What a cluster adds to an object, which a manifest does not show.

use serde_json::{Value, json};
use write_guard_policy::builtin::Kind;
use write_guard_policy::builtin::defaults::fill;

use super::Doubt;

/// Stands for a value that the cluster chose.
const ASSIGNED: &str = "(assigned by the cluster)";

/// Brings an old manifest to the state that it is taken to have reached.
pub fn after_creation(kind: &Kind, old: &mut Value, new: &Value, doubts: &mut Vec<Doubt>) {
    if !old["spec"].is_object() {
        return;
    }
    let (spec, wanted) = (old["spec"].clone(), &new["spec"]);
    // A value that NEW spells out for the first time may well be the one that the cluster chose.
    let mut adopt = |old: &mut Value, path: &'static str| {
        let keys = || path.split('.').skip(1);
        let [stored, value] = [&spec, wanted].map(|spec| keys().fold(spec, |value, key| &value[key]));
        if stored.is_null() && !value.is_null() && value != "" {
            fill(
                &mut old["spec"],
                keys().collect::<Vec<_>>().into_iter().rfold(value.clone(), |inner, key| json!({key: inner})),
            );
            let problem = format!("{path} is taken to be what the cluster assigned; another value would be refused");
            doubts.push(Doubt::new(path, problem, "Give the stored object as OLD."));
        }
    };
    match kind.name {
        "PersistentVolumeClaim" => {
            adopt(old, "spec.volumeName");
            adopt(old, "spec.storageClassName");
            old["status"] = json!({"phase": "Bound", "capacity": {"storage": spec["resources"]["requests"]["storage"]},
                "currentVolumeAttributesClassName": spec["volumeAttributesClassName"]});
        }
        "Service" if spec["type"] != "ExternalName" => {
            if wanted["clusterIP"] != "None" {
                adopt(old, "spec.clusterIP");
            }
            adopt(old, "spec.healthCheckNodePort");
            let first = wanted["clusterIPs"].get(0).filter(|address| *address != "None").cloned();
            fill(&mut old["spec"], json!({"clusterIP": first.unwrap_or(ASSIGNED.into())}));
        }
        "Job" => {
            old["status"] = json!({"startTime": ASSIGNED, "active": 1});
            if spec["manualSelector"] != true {
                adopt(old, "spec.selector");
                generated_labels(old, wanted);
            }
        }
        "Pod" => {
            if spec["priorityClassName"].is_null() {
                fill(&mut old["spec"], json!({"priority": 0, "preemptionPolicy": "PreemptLowerPriority"}));
            } else {
                adopt(old, "spec.priority");
                adopt(old, "spec.preemptionPolicy");
            }
            if !spec["resources"]["limits"].is_null() {
                adopt(old, "spec.resources.requests");
            }
            if !spec["runtimeClassName"].is_null() {
                adopt(old, "spec.overhead");
            }
            fill(&mut old["spec"], json!({"serviceAccountName": "default", "serviceAccount": "default"}));
            add_default_tolerations(old);
        }
        "CustomResourceDefinition" => {
            let versions = spec["versions"].as_array().into_iter().flatten();
            let stored: Vec<_> =
                versions.filter(|version| version["storage"] == true).map(|version| &version["name"]).collect();
            old["status"] =
                json!({"conditions": [{"type": "Established", "status": "True"}], "storedVersions": stored});
        }
        _ => {}
    }
}

fn generated_labels(job: &mut Value, wanted: &Value) {
    let name = job["metadata"]["name"].clone();
    let uid = |key: &str| wanted["template"]["metadata"]["labels"].get(key).cloned().unwrap_or(ASSIGNED.into());
    let labels = json!({"job-name": name, "batch.kubernetes.io/job-name": name,
        "controller-uid": uid("controller-uid"), "batch.kubernetes.io/controller-uid": uid("batch.kubernetes.io/controller-uid")});
    fill(&mut job["spec"], json!({"template": {"metadata": {"labels": labels}}}));
}

const TOLERATED_BY_DEFAULT: [&str; 2] = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

fn add_default_tolerations(pod: &mut Value) {
    fill(pod, json!({"spec": {"tolerations": []}}));
    let Some(tolerations) = pod.pointer_mut("/spec/tolerations").and_then(Value::as_array_mut) else { return };
    for key in TOLERATED_BY_DEFAULT {
        let covers = |toleration: &Value| {
            [("key", key), ("effect", "NoExecute")]
                .iter()
                .all(|(member, value)| toleration.get(member).is_none_or(|found| found == value))
        };
        if !tolerations.iter().any(covers) {
            tolerations
                .push(json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}));
        }
    }
}

/// The admission plug-in that gave a pod its default tolerations runs on updates too.
pub fn after_admission(old: &Value, new: &mut Value) {
    let mut tolerations = old["spec"]["tolerations"].as_array().into_iter().flatten();
    if new["kind"] == "Pod"
        && tolerations.any(|toleration| TOLERATED_BY_DEFAULT.iter().any(|key| toleration["key"] == *key))
    {
        add_default_tolerations(new);
    }
}

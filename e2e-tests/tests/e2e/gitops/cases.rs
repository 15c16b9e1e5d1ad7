//! Reads the cases of test_data/gitops.yaml. The command's tests include this file too, so it uses only serde_json.

use serde_json::{Value, json};

/// One upgrade under Argo CD or Flux.
pub struct Case {
    /// It is also the namespace.
    pub name: String,
    pub old: Vec<Value>,
    pub new: Vec<Value>,
    /// The row of the fixture.
    pub row: Value,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn merge(target: &mut Value, patch: &Value) {
    match patch.as_object() {
        Some(members) => members.iter().for_each(|(key, value)| merge(&mut target[key], value)),
        None => *target = patch.clone(),
    }
}

impl Case {
    /// The cases of `argocd` or `flux`.
    pub fn all(fixture: &Value, applier: &str) -> Vec<Self> {
        let case = |row: &Value| {
            let name = format!("{applier}-{}", row["name"].as_str().unwrap_or_default());
            let object = |entry: &Value| {
                let patched = entry.as_object().and_then(|entry| entry.iter().next());
                let mut object =
                    fixture["parts"][patched.map_or(entry.as_str().unwrap_or_default(), |(part, _)| part)].clone();
                patched.into_iter().for_each(|(_, patch)| merge(&mut object, patch));
                serde_json::from_str(&object.to_string().replace("CASE", &name)).expect("an object")
            };
            let [old, new] = ["old", "new"].map(|side| items(&row[side]).iter().map(object).collect());
            Self { name, old, new, row: row.clone() }
        };
        items(&fixture[applier]).iter().map(case).collect()
    }

    /// The Application that deploys the case from the folder of its name.
    pub fn application(&self, repository: &str) -> Value {
        self.with_spec(json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": self.name, "namespace": "argocd"},
            "spec": {
                "project": "default",
                "source": {"repoURL": repository, "path": self.name},
                "destination": {"server": "https://kubernetes.default.svc", "namespace": self.name},
            },
        }))
    }

    /// The Kustomization that deploys the case from the folder of its name.
    pub fn kustomization(&self) -> Value {
        self.with_spec(json!({
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
            "metadata": {"name": self.name, "namespace": self.name},
            "spec": {
                "interval": "1h", "path": self.name, "prune": true, "targetNamespace": self.name,
                "sourceRef": {"kind": "GitRepository", "name": "all"},
            },
        }))
    }

    fn with_spec(&self, mut object: Value) -> Value {
        self.row.get("spec").into_iter().for_each(|spec| merge(&mut object["spec"], spec));
        object
    }
}

/// Writes objects as a stream of YAML documents.
pub fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

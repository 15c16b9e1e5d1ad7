//! Works out which paths of which objects a kustomization may change, and so whether it could correct an invalid value.
#![expect(clippy::indexing_slicing, reason = "a serde_json value gives null for a member that it lacks")]

use serde_json::{Value, json};
use write_guard_server::shape::Shape;
use write_guard_value::path::Step;

/// One change that a kustomization makes.
pub struct Edit {
    /// The kind and name of the target, as a patch gives them. An empty one matches every object.
    kind: String,
    name: String,
    /// The change as a strategic merge patch, in which `null` stands for any value.
    patch: Value,
}

impl Edit {
    fn new(target: &Value, patch: Value) -> Self {
        let [kind, name] = ["kind", "name"].map(|key| target[key].as_str().unwrap_or_default().to_owned());
        Self { kind, name, patch }
    }

    fn of_all(patch: Value) -> Self {
        Self::new(&Value::Null, patch)
    }

    /// Whether it may write to this place of an object.
    pub(crate) fn touches(&self, kind: &str, name: &str, shape: Shape<'_>, place: &[Step<'_>]) -> bool {
        // A target is a regular expression, and may name the object with the prefix that a kustomization gave it.
        let is_pattern = |target: &str| target.is_empty() || target.contains(['*', '+', '?', '|', '(', '[', '^', '$']);
        (is_pattern(&self.kind) || self.kind == kind)
            && (is_pattern(&self.name) || self.name.contains(name))
            && writes_to(&self.patch, shape, place)
    }
}

fn writes_to(patch: &Value, shape: Shape<'_>, place: &[Step<'_>]) -> bool {
    let Some((step, rest)) = place.split_first() else { return true };
    match (patch, step) {
        (Value::Object(members), _) if members.contains_key("$patch") => true,
        (Value::Object(members), Step::Key(key)) => {
            members.get(*key).is_some_and(|inner| writes_to(inner, shape.step(*step), rest))
        }
        (Value::Object(_), _) => writes_to(patch, shape.items(), rest),
        (Value::Array(items), _) if shape.patch_merges() => {
            let inside = if matches!(step, Step::Key(_)) { place } else { rest };
            items.iter().any(|item| writes_to(item, shape.items(), inside))
        }
        // It replaces the whole value.
        _ => true,
    }
}

/// Reads the documents of the file that a kustomization names, or else those of the given text itself.
pub type Documents<'d> = &'d dyn Fn(&str) -> Option<Vec<Value>>;

/// The edits of a kustomization, without those of its components.
pub fn edits_of(kustomization: &Value, documents: Documents<'_>) -> Vec<Edit> {
    let list = |key: &str| kustomization[key].as_array().into_iter().flatten();
    let has = |key: &str| kustomization[key].as_str().is_some_and(|text| !text.is_empty());
    let mut edits = Vec::new();
    edits.extend(
        kustomization.get("commonLabels").map(|pairs| of_labels(&json!({"pairs": pairs, "includeSelectors": true}))),
    );
    edits.extend(list("labels").map(of_labels));
    edits.extend(kustomization.get("commonAnnotations").map(|pairs| {
        let metadata = json!({"metadata": {"annotations": pairs}});
        Edit::of_all(json!({"metadata": metadata["metadata"], "spec": {"template": metadata}}))
    }));
    edits.extend(list("replicas").map(|entry| Edit::new(entry, json!({"spec": {"replicas": null}}))));
    if has("namePrefix") || has("nameSuffix") {
        edits.push(Edit::of_all(json!({"metadata": {"name": null}})));
    }
    if has("namespace") {
        let named = json!({"namespace": null});
        let service = json!({"service": named});
        edits.push(Edit::new(&json!({"kind": "Namespace"}), json!({"metadata": {"name": null}})));
        edits.push(Edit::of_all(json!({"metadata": named, "subjects": named, "webhooks": {"clientConfig": service}})));
        edits.push(Edit::new(&json!({"kind": "APIService"}), json!({"spec": service})));
    }
    for entry in ["patches", "patchesJson6902", "patchesStrategicMerge"].into_iter().flat_map(list) {
        edits.extend(of_patch(entry, documents));
    }
    edits.extend(list("replacements").flat_map(|entry| of_replacement(entry, documents)));
    // A transformer may do anything.
    edits.extend(list("transformers").next().map(|_| Edit::of_all(Value::Null)));
    edits
}

fn of_labels(entry: &Value) -> Edit {
    let labels = json!({"labels": entry["pairs"]});
    let in_selectors = entry["includeSelectors"] == true;
    if entry["fields"].is_array() {
        return Edit::of_all(Value::Null);
    }
    if !in_selectors && entry["includeTemplates"] != true {
        return Edit::of_all(json!({"metadata": labels}));
    }
    let mut spec = json!({"template": {"metadata": labels}});
    spec["jobTemplate"] = json!({"metadata": labels, "spec": spec});
    if in_selectors {
        spec["selector"] = entry["pairs"].as_object().cloned().unwrap_or_default().into();
        spec["selector"]["matchLabels"] = entry["pairs"].clone();
    }
    Edit::of_all(json!({"metadata": labels, "spec": spec}))
}

fn of_patch(entry: &Value, documents: Documents<'_>) -> Vec<Edit> {
    let given = entry.as_str().or(entry["path"].as_str()).or(entry["patch"].as_str()).unwrap_or_default();
    let target = &entry["target"];
    let edits = |patch: Value| match patch {
        Value::Array(operations) => {
            let pointers = operations.iter().flat_map(|operation| [&operation["path"], &operation["from"]]);
            let keys = |pointer: &str| {
                pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
            };
            pointers.filter_map(Value::as_str).map(|pointer| Edit::new(target, anything_at(keys(pointer)))).collect()
        }
        _ if target.is_null() => {
            vec![Edit::new(&json!({"kind": patch["kind"], "name": patch["metadata"]["name"]}), patch)]
        }
        _ => vec![Edit::new(target, patch)],
    };
    documents(given).unwrap_or(vec![Value::Null]).into_iter().flat_map(edits).collect()
}

fn of_replacement(entry: &Value, documents: Documents<'_>) -> Vec<Edit> {
    let Some(values) = entry["path"].as_str().map_or(Some(vec![entry.clone()]), documents) else {
        return vec![Edit::of_all(Value::Null)];
    };
    let replacements =
        values.iter().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let mut edits = Vec::new();
    for target in replacements.filter_map(|replacement| replacement["targets"].as_array()).flatten() {
        let stated = target["fieldPaths"].as_array().into_iter().flatten().filter_map(Value::as_str);
        for path in stated.chain(target["fieldPaths"].is_null().then_some("metadata.name")) {
            // The path is cut at the first selector or bracketed key, so that everything below it counts as changed.
            let keys = path.split('.').take_while(|key| !key.contains(['[', '\\'])).map(String::from).collect();
            edits.push(Edit::new(&target["select"], anything_at(keys)));
        }
    }
    edits
}

/// Builds a patch that writes any value at `keys`. List indices are dropped, so it covers every item of a list.
fn anything_at(keys: Vec<String>) -> Value {
    let names = keys.into_iter().filter(|key| key != "-" && key != "*" && key.parse::<usize>().is_err());
    names.rfold(Value::Null, |inner, key| json!({key: inner}))
}

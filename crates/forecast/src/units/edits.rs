//! What Flux and Argo CD write into a kustomization before they build it. They change the file itself, which is not the
//! same as building it under another one.

use serde_json::{Map, Value, json};

use super::fields::Fields;

/// The members of a kustomization.
pub type Kustomization = Map<String, Value>;

fn append(kustomization: &mut Kustomization, key: &str, items: impl IntoIterator<Item = Value>) {
    let mut all = kustomization.get(key).and_then(Value::as_array).cloned().unwrap_or_default();
    all.extend(items);
    if !all.is_empty() {
        kustomization.insert(key.into(), all.into());
    }
}

/// Changes the item of a list that has this name, and adds it first if there is none.
fn change_named(kustomization: &mut Kustomization, key: &str, name: &str, change: impl FnOnce(&mut Kustomization)) {
    let is_it = |item: &Value| item.text("name") == name;
    if !kustomization.get(key).and_then(Value::as_array).is_some_and(|items| items.iter().any(is_it)) {
        append(kustomization, key, [json!({"name": name})]);
    }
    let mut items = kustomization.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
    if let Some(item) = items.find(|item| is_it(item)).and_then(Value::as_object_mut) {
        change(item);
    }
}

/// Adds the members of the map under a key to the map under the same key, which need not be there yet.
fn set_members(to: &mut Map<String, Value>, from: &Value, key: &str) {
    let Some(added) = from.at(key).as_object() else { return };
    let mut all = to.get(key).and_then(Value::as_object).cloned().unwrap_or_default();
    all.extend(added.clone());
    to.insert(key.into(), all.into());
}

fn copy_texts(to: &mut Kustomization, from: &Value, keys: &[&str]) {
    for key in keys.iter().filter(|key| !from.text(key).is_empty()) {
        to.insert((*key).into(), from.at(key).clone());
    }
}

/// The edits that both tools spell alike. `exists` tells whether a component is there.
fn common(kustomization: &mut Kustomization, options: &Value, exists: &dyn Fn(&str) -> bool) {
    copy_texts(kustomization, options, &["namePrefix", "nameSuffix"]);
    append(kustomization, "patches", options.items("patches").to_vec());
    let is_wanted = |component: &&str| !options.is_on("ignoreMissingComponents") || exists(component);
    append(kustomization, "components", options.texts("components").into_iter().filter(is_wanted).map(Value::from));
}

/// Flux reads the file more leniently than Kustomize: it may be empty, unknown keys go, and any scalar can be a string.
fn as_flux_reads(kustomization: &mut Kustomization) {
    const KEYS: &str = "apiVersion bases buildMetadata commonAnnotations commonLabels components configMapGenerator \
        configurations crds generatorOptions generators helmChartInflationGenerator helmCharts helmGlobals images imageTags \
        kind labels namePrefix namespace nameSuffix openapi patches patchesJson6902 patchesStrategicMerge replacements \
        replicas resources secretGenerator sortOptions transformers validators vars";
    kustomization.retain(|key, value| !value.is_null() && KEYS.split(' ').any(|known| known.eq_ignore_ascii_case(key)));
    kustomization.entry("resources").or_insert(json!([]));
    for (key, value) in kustomization {
        match (key.as_str(), value) {
            ("commonAnnotations" | "commonLabels", map) => make_texts(map),
            ("images", Value::Array(images)) => images.iter_mut().for_each(make_texts),
            ("labels", Value::Array(sets)) => {
                sets.iter_mut().filter_map(|set| set.get_mut("pairs")).for_each(make_texts)
            }
            _ => {}
        }
    }
}

/// Turns the numbers and booleans among a map's values into strings.
pub fn make_texts(map: &mut Value) {
    let values = map.as_object_mut().into_iter().flat_map(Map::values_mut);
    for value in values.filter(|value| value.is_number() || value.is_boolean()) {
        *value = value.to_string().into();
    }
}

/// Makes the edits of a Flux Kustomization's `spec`, or of a HelmRelease's post-renderer.
pub fn as_flux(kustomization: &mut Kustomization, spec: &Value, exists: &dyn Fn(&str) -> bool) {
    as_flux_reads(kustomization);
    common(kustomization, spec, exists);
    if !spec.text("targetNamespace").is_empty() {
        kustomization.insert("namespace".into(), spec.at("targetNamespace").clone());
    }
    let merges = spec.items("patchesStrategicMerge").iter().map(|patch| patch.to_string().into());
    append(kustomization, "patchesStrategicMerge", merges);
    let as_text = |patch: &Value| json!({"target": patch.at("target"), "patch": patch.at("patch").to_string()});
    append(kustomization, "patchesJson6902", spec.items("patchesJson6902").iter().map(as_text));
    for image in spec.items("images") {
        change_named(kustomization, "images", image.text("name"), |own| {
            if !image.first_text(&["newTag", "digest"]).is_empty() {
                own.retain(|key, _| key != "newTag" && key != "digest");
            }
            copy_texts(own, image, &["newName", "newTag", "digest"]);
        });
    }
}

/// Makes the edits of the `kustomize` options of an Application's source.
pub fn as_argo_cd(kustomization: &mut Kustomization, options: &Value, exists: &dyn Fn(&str) -> bool) {
    let listed = kustomization.get("components").and_then(Value::as_array).cloned().unwrap_or_default();
    let mut options = options.clone();
    if let Some(Value::Array(components)) = options.get_mut("components") {
        components.retain(|component| !listed.contains(component));
    }
    let options = &options;
    common(kustomization, options, exists);
    copy_texts(kustomization, options, &["namespace"]);
    for image in options.texts("images") {
        let (name, wanted) = image_override(image);
        change_named(kustomization, "images", name, |own| {
            own.retain(|key, _| key == "name" || wanted.text(key) == "*");
            let given = ["newName", "newTag", "digest"].into_iter().filter(|key| wanted.text(key) != "*");
            copy_texts(own, &wanted, &given.collect::<Vec<_>>());
        });
    }
    for replica in options.items("replicas") {
        let count = replica.text("count").parse::<u64>().map_or_else(|_| replica.at("count").clone(), Value::from);
        change_named(kustomization, "replicas", replica.text("name"), |own| {
            own.insert("count".into(), count);
        });
    }
    set_members(kustomization, options, "commonAnnotations");
    if !options.is_on("labelWithoutSelector") {
        set_members(kustomization, options, "commonLabels");
    } else if options.at("commonLabels").is_object() {
        let labels =
            json!({"pairs": options.at("commonLabels"), "includeTemplates": options.is_on("labelIncludeTemplates")});
        append(kustomization, "labels", [labels]);
    }
}

/// Reads `[NAME=]IMAGE[:TAG][@DIGEST]` into the name of the image to change, and the members of its entry.
fn image_override(text: &str) -> (&str, Value) {
    let (name, image) = text.split_once('=').map_or((None, text), |(name, image)| (Some(name), image));
    let (image, digest) = image.split_once('@').unwrap_or((image, ""));
    // A colon before the last slash belongs to the registry's port.
    let (image, tag) = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((image, ""));
    (name.unwrap_or(image), json!({"newName": name.map(|_| image), "newTag": tag, "digest": digest}))
}

/// Gives an object the `commonMetadata` of a Kustomization or a HelmRelease, which reaches no template and no selector.
pub fn add_common_metadata(object: &mut Value, common: &Value) {
    let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else { return };
    for key in ["labels", "annotations"] {
        set_members(metadata, common, key);
    }
}

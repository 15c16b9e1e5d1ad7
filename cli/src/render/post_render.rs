//! Changes a chart's output as Flux and Argo CD do before they apply it.

use std::path::Path;

use serde_json::{Map, Value, json};
use write_guard_forecast::units::{Fields, edits};

use super::kustomization::{self, FILE_NAME};
use super::obstacle::Obstacle;
use super::stage::Stage;
use crate::input::{self, Input, Object};

fn as_document(template: Option<&str>, json: &str) -> String {
    format!("---\n{}{json}\n", template.map(|template| format!("# Source: {template}\n")).unwrap_or_default())
}

/// Returns the objects of a rendering. If it has an error, it is left as it is, so that the error is reported.
fn objects_of(text: &str) -> Option<Vec<Object>> {
    let input = Input::from_texts("", vec![text.into()]);
    input.errors.is_empty().then_some(input.objects)
}

pub fn without_crds_folder(text: String) -> String {
    let Some(objects) = objects_of(&text) else { return text };
    let kept = objects.iter().filter(|object| !object.is_from_crds_folder());
    kept.map(|object| as_document(object.helm_source.as_deref(), &object.json)).collect()
}

/// Marks the objects of a kustomization's chart as Kustomize does. Since 5.8 it leaves their namespaces alone.
pub fn as_inflated(text: &str) -> String {
    let Some(objects) = objects_of(text) else { return text.into() };
    let mark = json!({"annotations": {"internal.config.kubernetes.io/helm-generated": "true"}});
    let marked = |object: &Object| {
        let mut json = serde_json::from_str(&object.json).unwrap_or_default();
        edits::add_common_metadata(&mut json, &mark);
        as_document(None, &json.to_string())
    };
    objects.iter().map(marked).collect()
}

/// Runs the Kustomize post-renderer of a HelmRelease. It does not see `crds/`.
pub fn with_kustomize(text: String, options: &Value) -> Result<String, Obstacle> {
    let Some(objects) = objects_of(&text) else { return Ok(text) };
    let has_namesake = |hook: &Object| objects.iter().filter(|object| object.identity() == hook.identity()).count() > 1;
    let (apart, patched): (Vec<_>, Vec<_>) =
        objects.iter().partition(|object| object.is_from_crds_folder() || object.is_hook && has_namesake(object));
    if patched.is_empty() {
        return Ok(text);
    }
    let mut settings = Map::from_iter([("resources".into(), vec!["chart.yaml"].into())]);
    let only_patches =
        ["patches", "images", "patchesStrategicMerge", "patchesJson6902"].map(|key| (key, options.at(key).clone()));
    edits::as_flux(&mut settings, &Value::from_iter(only_patches), &|_| false);
    if settings
        .get("patches")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .any(|patch| patch.text("patch").is_empty())
    {
        return Err(Obstacle::Fault("a patch of a post-renderer has no text under the key patch".into()));
    }
    let manifests: String = patched.iter().map(|object| as_document(None, &object.json)).collect();
    let files = [("chart.yaml", manifests), (FILE_NAME, Value::from(settings).to_string())];
    let stage =
        Stage { files: files.map(|(name, text)| (name.into(), text.as_bytes().into())).into(), ..Stage::default() };
    let output = kustomization::run(&stage, Path::new(""))?;

    let mut result: String =
        apart.iter().map(|object| as_document(object.helm_source.as_deref(), &object.json)).collect();
    for object in input::values_in("the post-renderer's output".into(), output)? {
        let is_it =
            |before: &&&Object| before.kind == object.text("kind") && before.name == object.text("metadata.name");
        let before = patched.iter().find(is_it).or(patched.first());
        result += &as_document(before.and_then(|before| before.helm_source.as_deref()), &object.to_string());
    }
    Ok(result)
}

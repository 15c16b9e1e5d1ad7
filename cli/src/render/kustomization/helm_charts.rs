//! Turns the `helmCharts` of a kustomization into renderings of our own. Kustomize would pull past the cache, and the
//! one in kubectl 1.34 cannot run Helm 4.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use write_guard_forecast::units::Fields;
use write_guard_forecast::units::edits::Kustomization;

use crate::render::chart::{Chart, ChartJob, LocalChart, Values};
use crate::render::obstacle::Obstacle;
use crate::render::pull::Published;
use crate::render::tree::{Miss, Tree, missed};

/// Removes the charts from a kustomization, and returns them.
pub fn take(tree: &Tree, folder: &Path, kustomization: &mut Kustomization) -> Result<Vec<ChartJob>, Obstacle> {
    if kustomization.contains_key("helmChartInflationGenerator") {
        return Err(Obstacle::Unknown((
            "helmChartInflationGenerator is not run".into(),
            "Use helmCharts, its successor.",
        )));
    }
    let globals = kustomization.remove("helmGlobals").unwrap_or_default();
    let charts = kustomization.remove("helmCharts").unwrap_or_default();
    let home = Some(globals.text("chartHome")).filter(|home| !home.is_empty()).unwrap_or("charts");
    let namespace = kustomization.get("namespace").and_then(Value::as_str).unwrap_or_default();
    charts.as_array().into_iter().flatten().map(|entry| job(tree, folder, home, namespace, entry)).collect()
}

fn job(tree: &Tree, folder: &Path, home: &str, namespace: &str, entry: &Value) -> Result<ChartJob, Obstacle> {
    let [name, repository, version] = ["name", "repo", "version"].map(|key| entry.text(key));
    let is_versioned = !repository.is_empty() && !version.is_empty();
    let place = Path::new(home).join(if is_versioned { format!("{name}-{version}") } else { String::new() }).join(name);
    let chart = match tree.resolve(folder, &place) {
        Ok(path) => Chart::Local(Arc::new(LocalChart::gather(tree, &path))),
        Err(Miss::Absent) if !repository.is_empty() => Chart::Published(Published::new(repository, name, version)),
        Err(miss) => return Err(missed(&folder.join(place), miss)),
    };
    let or = |own, other| Some(entry.text(own)).filter(|text| !text.is_empty()).unwrap_or(other);
    let mut job = ChartJob::new(chart, or("releaseName", "release-name"), or("namespace", namespace));

    let file = match entry.text("valuesFile") {
        "" => Values::InChart { name: "values.yaml".into(), is_optional: true },
        name => job.read(tree, folder, name)?,
    };
    job.values = match (Values::of(entry.at("valuesInline")), entry.text("valuesMerge")) {
        (None, _) if entry.text("valuesFile").is_empty() => Vec::new(),
        (None, _) => vec![file],
        (Some(inline), "replace") => vec![inline],
        (Some(inline), "merge") => vec![inline, file],
        (Some(inline), _) => vec![file, inline],
    };
    for name in entry.texts("additionalValuesFiles") {
        let values = job.read(tree, folder, name)?;
        job.values.push(values);
    }
    let flags = [("skipTests", "--skip-tests"), ("skipHooks", "--no-hooks")];
    job.flags = flags.into_iter().filter(|(key, _)| entry.is_on(key)).map(|(_, flag)| flag.into()).collect();
    job.skips_crds = !entry.is_on("includeCRDs");
    job.apis = entry.texts("apiVersions").into_iter().map(String::from).collect();
    job.kubernetes_version = entry.at("kubeVersion").as_str().map(String::from);
    Ok(job)
}

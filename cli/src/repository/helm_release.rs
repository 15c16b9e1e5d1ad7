//! The recipe of a HelmRelease: its chart, its values and its post-renderers.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use write_guard_forecast::units::{Definition, Fields, Kind};

use super::checkout::Checkout;
use super::estate::Estate;
use super::flux;
use super::recipe::{CHECK_IT_THERE, Completeness, Part, Recipe};
use super::references::{Reference, data_of};
use crate::render::chart::{Chart, ChartJob, Values};
use crate::render::pull::Published;
use crate::render::{Miss, Obstacle};

const KEEP_APART: &str =
    "Keep each private value under a key of its own in a Secret, and name it in valuesFrom with a targetPath.";
const ADD_IT: &str = "Add it to the repository, or run write-guard on the folder that holds both.";

pub fn recipe(estate: &Estate<'_>, index: usize, release: &Definition) -> Recipe {
    Recipe::made_by(|recipe| {
        let mut maker = Maker { estate, index, release, recipe };
        let mut job = maker.chart()?;
        for source in release.spec().items("valuesFrom") {
            maker.add_values(&mut job, source)?;
        }
        job.values.extend(Values::of(release.spec().at("values")));
        job.post_renderers =
            release.spec().items("postRenderers").iter().map(|renderer| renderer.at("kustomize").clone()).collect();
        job.flags
            .extend(release.spec().is_on("upgrade.disableSchemaValidation").then(|| "--skip-schema-validation".into()));
        job.skips_crds = ["install.crds", "upgrade.crds"].iter().all(|keys| release.spec().text(keys) == "Skip");
        let read = recipe.consulted.iter().map(|read| &read.object).chain([&release.object]);
        if !are_variables_filled(estate, index) && read.into_iter().any(|object| object.to_string().contains("${")) {
            recipe.completeness = recipe.completeness.max(Completeness::HasPlaceholders);
        }
        if release.spec().at("values").to_string().contains("ENC[") {
            recipe.completeness = Completeness::LacksValues;
            recipe.gaps.push(("some of its values are encrypted".into(), KEEP_APART));
        }
        recipe.parts.push(Part::Chart(Arc::new(job)));
        Ok(())
    })
}

/// Whether a `${` in a HelmRelease is meant as it stands.
fn are_variables_filled(estate: &Estate<'_>, index: usize) -> bool {
    let parent = estate.units[index].parent.filter(|parent| estate.units[*parent].is(Kind::Kustomization));
    parent.is_some_and(|parent| estate.output(parent).as_ref().is_ok_and(|output| !output.has_placeholders))
}

/// The files of the repository that a HelmRelease names, which can be told without rendering the unit that has it.
pub fn local_recipe(checkout: &Checkout<'_>, release: &Definition) -> Recipe {
    let template = release.spec().at("chart.spec");
    Recipe::made_by(|recipe| {
        if template.text("sourceRef.kind") == "GitRepository" {
            let job = in_git(checkout, recipe, release, template, &release.namespace)?;
            recipe.parts.push(Part::Chart(Arc::new(job)));
        }
        Ok(())
    })
}

fn job_for(chart: Chart, release: &Definition) -> ChartJob {
    ChartJob::new(chart, &release.release_name(), release.target_namespace())
}

fn values_files(template: &Value) -> Vec<&str> {
    let names: Vec<_> = template.at("valuesFile").as_str().into_iter().chain(template.texts("valuesFiles")).collect();
    // Flux takes this list to mean the chart's own file, wherever the chart lies.
    if matches!(names.as_slice(), ["values.yaml" | "./values.yaml"]) { Vec::new() } else { names }
}

/// `template` is the `spec` of a HelmChart, or what a HelmRelease makes one from.
fn in_git(
    checkout: &Checkout<'_>,
    recipe: &mut Recipe,
    release: &Definition,
    template: &Value,
    namespace: &str,
) -> Result<ChartJob, Obstacle> {
    let source = flux::git_source(checkout, template.at("sourceRef"), namespace);
    let path = recipe.locate(checkout, &source, template.text("chart"))?;
    let mut job = job_for(Chart::Local(checkout.chart(&path)), release);
    let top = checkout.base_of(template.text("chart")).unwrap_or(Path::new(""));
    for name in values_files(template).into_iter().map(|name| name.trim_start_matches('/')) {
        if !template.is_on("ignoreMissingValuesFiles") || checkout.tree.resolve(top, name) != Err(Miss::Absent) {
            let values = job.read(&checkout.tree, top, name)?;
            job.defaults.push(values);
        }
    }
    if template.text("reconcileStrategy") == "Revision" {
        // The commit is not known, and is the same on both sides.
        job.version_suffix = "abcdef012345";
    }
    Ok(job)
}

struct Maker<'m, 'e> {
    estate: &'m Estate<'e>,
    index: usize,
    release: &'m Definition,
    recipe: &'m mut Recipe,
}

impl Maker<'_, '_> {
    /// Finds the object that a reference names. `namespace` is that of the object that has the reference.
    fn consult(&mut self, reference: &Value, namespace: &str) -> Option<Value> {
        let namespace = reference.at("namespace").as_str().unwrap_or(namespace);
        let reference = Reference { kind: reference.text("kind"), namespace, name: reference.text("name") };
        let found = self.estate.find(self.index, &reference, Estate::output)?;
        let object = found.object.clone();
        self.recipe.consulted.push(found);
        Some(object)
    }

    fn source(&mut self, reference: &Value, namespace: &str) -> Result<Value, Obstacle> {
        let (kind, name) = (reference.text("kind"), reference.text("name"));
        if !matches!(kind, "HelmRepository" | "OCIRepository" | "HelmChart") {
            return Err(Obstacle::Unknown((format!("its chart comes from the {kind} {name}"), CHECK_IT_THERE)));
        }
        self.consult(reference, namespace)
            .ok_or(Obstacle::Unknown((format!("its {kind} {name} is not in the repository"), ADD_IT)))
    }

    fn chart(&mut self) -> Result<ChartJob, Obstacle> {
        let Definition { namespace, .. } = self.release;
        let reference = self.release.spec().at("chartRef");
        if reference.is_null() {
            return self.of_template(self.release.spec().at("chart.spec"), namespace);
        }
        let source = self.source(reference, namespace)?;
        let spec = source.at("spec");
        if reference.text("kind") == "HelmChart" {
            return self.of_template(spec, reference.at("namespace").as_str().unwrap_or(namespace));
        }
        let version = match spec.first_text(&["ref.digest", "ref.semver"]) {
            // A tag has an underscore where the version has a plus.
            "" => spec.text("ref.tag").replace('_', "+"),
            version => version.into(),
        };
        self.published(Published::at(spec.text("url"), &version))
    }

    fn of_template(&mut self, template: &Value, namespace: &str) -> Result<ChartJob, Obstacle> {
        if template.text("sourceRef.kind") == "GitRepository" {
            return in_git(&self.estate.checkout, self.recipe, self.release, template, namespace);
        }
        let source = self.source(template.at("sourceRef"), namespace)?;
        let mut job =
            self.published(Published::new(source.text("spec.url"), template.text("chart"), template.text("version")))?;
        let is_optional = template.is_on("ignoreMissingValuesFiles");
        job.defaults
            .extend(values_files(template).into_iter().map(|name| Values::InChart { name: name.into(), is_optional }));

        Ok(job)
    }

    fn published(&self, chart: Published) -> Result<ChartJob, Obstacle> {
        if chart.to_string().contains("${") {
            let problem = format!("the chart {chart} is named with a variable that is not known");
            return Err(Obstacle::Unknown((problem, "Set the variable in a ConfigMap of the repository.")));
        }
        Ok(job_for(Chart::Published(chart), self.release))
    }

    fn add_values(&mut self, job: &mut ChartJob, source: &Value) -> Result<(), Obstacle> {
        let (kind, name, target) = (source.text("kind"), source.text("name"), source.text("targetPath"));
        let key = source.at("valuesKey").as_str().unwrap_or("values.yaml");
        let object = self.consult(source, &self.release.namespace);
        let entry = object.as_ref().map(|object| data_of(object).into_iter().rfind(|(own, _)| *own == key));
        let mut lacks =
            |completeness: Completeness| self.recipe.completeness = self.recipe.completeness.max(completeness);
        match entry {
            Some(None) | None if source.is_on("optional") => lacks(Completeness::MayLackValues),
            Some(None) => return Err(Obstacle::Fault(format!("the {kind} {name} in its valuesFrom has no key {key}"))),
            Some(Some((_, Some(text)))) if target.is_empty() => job.values.push(Values::Given(text.as_bytes().into())),
            Some(Some((_, Some(text)))) => job.flags.push(assignment(target, &text, source.is_on("literal"))),
            _ if !target.is_empty() => {
                job.flags.push(assignment(target, "${VALUE}", true));
                lacks(Completeness::HasPlaceholders);
            }
            _ => {
                lacks(Completeness::LacksValues);
                let problem = format!("its values in the {kind} {name} are encrypted or not in the repository");
                self.recipe.gaps.push((problem, KEEP_APART));
            }
        }
        Ok(())
    }
}

/// The flag that sets a value at a `targetPath` as Flux does. Quotes make the value a string.
fn assignment(path: &str, text: &str, is_literal: bool) -> String {
    let is_quoted = ['"', '\''].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote));
    if is_literal {
        let escaped: String =
            text.chars().flat_map(|c| "\\,[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect();
        format!("--set-string={path}={escaped}")
    } else if is_quoted {
        format!("--set-string={path}={}", text.trim_matches(['"', '\'']))
    } else {
        format!("--set={path}={text}")
    }
}

//! The recipe of an Argo CD Application: each of its sources, with the options for its tool.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use write_guard_forecast::units::edits::{self, Kustomization};
use write_guard_forecast::units::{Definition, Fields, is_zero};

use super::checkout::Checkout;
use super::generators::glob;
use super::recipe::{CHECK_IT_THERE, Completeness, GitSource, Part, Recipe};
use crate::input::files;
use crate::render::chart::{Chart, ChartJob, Values};
use crate::render::kustomization::{Build, Reach};
use crate::render::pull::Published;
use crate::render::{Content, Miss, Obstacle, missed};

const RENDER_IT: &str = "Render it yourself, and check the output with --applier argocd.";
/// A file that has this is left out of a folder of manifests.
const SKIP_MARK: &str = "+argocd:skip-file-rendering";

const WILDCARDS: [char; 3] = ['*', '?', '['];

fn is_pattern(name: &str) -> bool {
    name.contains(WILDCARDS)
}

pub fn recipe(checkout: &Checkout<'_>, application: &Definition) -> Recipe {
    let sources = match application.spec().items("sources") {
        [] => std::slice::from_ref(application.spec().at("source")),
        several => several,
    };
    let mut recipe = Recipe::default();
    for source in sources {
        // The other sources are still gathered, so that it is known which files belong to the Application.
        let outcome = Maker { checkout, application, sources, recipe: &mut recipe }.add(source);
        recipe.obstacle = recipe.obstacle.or(outcome.err());
    }
    recipe
}

struct Maker<'m, 'c> {
    checkout: &'m Checkout<'c>,
    application: &'m Definition,
    sources: &'m [Value],
    recipe: &'m mut Recipe,
}

impl Maker<'_, '_> {
    fn add(&mut self, source: &Value) -> Result<(), Obstacle> {
        let [url, chart, path, revision] = ["repoURL", "chart", "path", "targetRevision"].map(|key| source.text(key));
        if url.is_empty() || [url, path, chart].iter().any(|text| text.contains("{{")) {
            return Err(Obstacle::Unknown(("its source is not named, or holds a placeholder".into(), RENDER_IT)));
        }
        let options = &self.with_environment(source, source);
        if !chart.is_empty() {
            // Argo CD names a registry without a scheme.
            let url = if url.contains("://") { url.into() } else { format!("oci://{url}") };
            return self.add_chart(Chart::Published(Published::new(&url, chart, revision)), None, options.at("helm"));
        }
        if url.starts_with("oci://") && source.at("helm").is_object() && matches!(path, "" | ".") {
            return self.add_chart(Chart::Published(Published::at(url, revision)), None, options.at("helm"));
        }
        if url.starts_with("oci://") {
            return Err(Obstacle::Unknown((format!("its source is the artifact {url}"), CHECK_IT_THERE)));
        }
        if path.is_empty() && !source.text("ref").is_empty() {
            return Ok(());
        }
        let folder = self.locate(source, path)?;
        let tree = &*self.checkout.tree;
        if !tree.is_folder(&folder) {
            return Err(Obstacle::Fault(format!("its path {path} is no folder")));
        }
        let options = self.with_overrides(source, &folder);
        let options = self.with_environment(&options, source);
        // Argo CD drops a tool's options if they are all empty.
        let is_named = |tool| !is_zero(options.at(tool));
        if ["helm", "kustomize", "directory"].into_iter().filter(|tool| is_named(tool)).count() > 1 {
            return Err(Obstacle::Fault(
                "its source has options for more than one of helm, kustomize and directory".into(),
            ));
        }
        if options.at("plugin").is_object() {
            return self.pass_over_plugin(&folder, options.text("plugin.name"));
        }
        let is_kustomization = is_named("kustomize")
            || !is_named("helm") && !is_named("directory") && tree.kustomization_in(&folder).is_some();
        if is_kustomization {
            let exists = |component: &str| tree.resolve(&folder, component) != Err(Miss::Absent);
            let edit =
                |kustomization: &mut Kustomization| edits::as_argo_cd(kustomization, options.at("kustomize"), &exists);
            let build = Build::gather_edited(tree, &folder, Reach::default(), None, edit);
            self.recipe.parts.push(Part::Kustomization(Arc::new(build)));
            Ok(())
        } else if is_named("helm") || !is_named("directory") && tree.is_chart(&folder) {
            let top = self.checkout.base_of(path).unwrap_or(Path::new(""));
            self.add_chart(Chart::Local(self.checkout.chart(&folder)), Some((top, &folder)), options.at("helm"))
        } else {
            self.add_folder(&folder, options.at("directory"))
        }
    }

    fn locate(&mut self, source: &Value, path: &str) -> Result<PathBuf, Obstacle> {
        let url = source.text("repoURL");
        let source = GitSource {
            name: url.into(),
            revisions: [source.text("targetRevision").into()].into(),
            is_here: self.checkout.remotes.include(url),
        };
        self.recipe.locate(self.checkout, &source, path)
    }

    /// Returns a source with what the `.argocd-source` files of its folder set.
    fn with_overrides(&mut self, source: &Value, folder: &Path) -> Value {
        let mut merged = source.clone();
        for name in [".argocd-source.yaml".into(), format!(".argocd-source-{}.yaml", self.application.name())] {
            let Ok(file) = self.checkout.tree.file(folder, &name) else { continue };
            let overrides = self.checkout.tree.first_document(folder, &name);
            if overrides.is_object() {
                json_patch::merge(&mut merged, &overrides);
            }
            self.recipe.other_files.push(file);
        }
        merged
    }

    /// Fills Argo CD's own variables into the options that take them.
    fn with_environment(&self, options: &Value, source: &Value) -> Value {
        let spec = self.application.spec();
        // A longer name comes before one that it begins with. The commit is not known, and is the same on both sides.
        let variables = [
            ("NAMESPACE", spec.text("destination.namespace")),
            ("NAME", self.application.name()),
            ("PROJECT_NAME", spec.text("project")),
            ("SOURCE_PATH", source.text("path")),
            ("SOURCE_REPO_URL", source.text("repoURL")),
            ("SOURCE_TARGET_REVISION", source.text("targetRevision")),
            ("REVISION_SHORT_8", "abcdef01"),
            ("REVISION_SHORT", "abcdef0"),
            ("REVISION", "abcdef0123456789abcdef0123456789abcdef01"),
        ];
        let mut options = options.clone();
        let places = [
            "/helm/parameters",
            "/helm/valueFiles",
            "/helm/fileParameters",
            "/kustomize/images",
            "/kustomize/commonLabels",
        ];
        let annotations =
            options.is_on("kustomize.commonAnnotationsEnvsubst").then_some("/kustomize/commonAnnotations");
        for place in places.into_iter().chain(annotations) {
            let Some(value) = options.pointer_mut(place) else { continue };
            let fill = |json: String, (name, text): &(&str, &str)| {
                let quoted = Value::from(*text).to_string();
                let text = &quoted[1..quoted.len() - 1];
                json.replace(&format!("${{ARGOCD_APP_{name}}}"), text).replace(&format!("$ARGOCD_APP_{name}"), text)
            };
            *value = serde_json::from_str(&variables.iter().fold(value.to_string(), fill)).unwrap_or_default();
        }
        options
    }

    /// A plugin is not run. Its folder is no unit's then, so a chart or kustomization there is checked on its own.
    fn pass_over_plugin(&mut self, folder: &Path, name: &str) -> Result<(), Obstacle> {
        self.recipe.watch(self.checkout, folder);
        Err(Obstacle::Unknown((format!("the plugin {name} is not run").replace("  ", " "), RENDER_IT)))
    }

    /// `place` has the top of the repository and the chart's folder, if the chart is in git.
    fn add_chart(&mut self, chart: Chart, place: Option<(&Path, &Path)>, helm: &Value) -> Result<(), Obstacle> {
        let or = |key, other| Some(helm.text(key)).filter(|text| !text.is_empty()).unwrap_or(other);
        let mut job = ChartJob::new(
            chart,
            or("releaseName", self.application.name()),
            or("namespace", self.application.target_namespace()),
        );
        let outcome = self.add_values(&mut job, place, helm);
        for parameter in helm.items("parameters") {
            let flag = if parameter.is_on("forceString") { "--set-string" } else { "--set" };
            let value = parameter.text("value");
            // Only a list in braces keeps its commas.
            let is_list = value.starts_with('{') && value.ends_with('}');
            let value = if is_list { value.into() } else { value.replace("\\,", ",").replace(',', "\\,") };
            job.flags.push(format!("{flag}={}={value}", parameter.text("name")));
        }
        let flags = [("skipTests", "--skip-tests"), ("skipSchemaValidation", "--skip-schema-validation")];
        job.flags.extend(flags.into_iter().filter(|(key, _)| helm.is_on(key)).map(|(_, flag)| flag.into()));
        job.skips_crds = helm.is_on("skipCrds");
        job.apis = helm.texts("apiVersions").into_iter().map(String::from).collect();
        job.kubernetes_version = helm.at("kubeVersion").as_str().map(String::from);
        let has_placeholder =
            |values: &Values| matches!(values, Values::Given(text) if files::decode(text).contains("<path:"));
        if job.values.iter().any(has_placeholder) {
            self.recipe.completeness = Completeness::HasPlaceholders;
        }
        self.recipe.parts.push(Part::Chart(Arc::new(job)));
        outcome
    }

    fn add_values(&mut self, job: &mut ChartJob, place: Option<(&Path, &Path)>, helm: &Value) -> Result<(), Obstacle> {
        let mut lists = Vec::new();
        for name in helm.texts("valueFiles") {
            lists.push((is_pattern(name), self.values_named(job, place, name, helm.is_on("ignoreMissingValueFiles"))?));
        }
        // A file that is also named on its own counts only there.
        let is_named = |file: &&Values| lists.iter().any(|(is_pattern, files)| !is_pattern && files.contains(file));
        for (is_pattern, files) in &lists {
            job.values.extend(files.iter().filter(|file| !is_pattern || !is_named(file)).cloned());
        }
        let as_text = helm.at("values").as_str().map(|text| Values::Given(text.as_bytes().into()));
        job.values.extend(Values::of(helm.at("valuesObject")).or(as_text));
        for parameter in helm.items("fileParameters") {
            let files = self.values_named(job, place, parameter.text("path"), false)?;
            job.files_to_set.extend(files.into_iter().map(|file| (parameter.text("name").into(), file)));
        }
        Ok(())
    }

    /// Reads the files that a name or a pattern stands for. It may begin with `$REF`, for another source's top.
    fn values_named(
        &mut self,
        job: &mut ChartJob,
        place: Option<(&Path, &Path)>,
        name: &str,
        is_optional: bool,
    ) -> Result<Vec<Values>, Obstacle> {
        let (checkout, tree) = (self.checkout, &*self.checkout.tree);
        let (first, rest) = name.split_once('/').unwrap_or((name, ""));
        let referred =
            self.sources.iter().find(|source| first.strip_prefix('$').is_some_and(|own| own == source.text("ref")));
        let (folder, name) = match (referred, place) {
            (Some(source), _) => {
                let fixed = if is_optional || is_pattern(rest) {
                    rest.split_once('/').map_or("", |(first, _)| first)
                } else {
                    rest
                };
                let fixed = if is_optional && checkout.locate(fixed).is_err() { "" } else { fixed };
                self.locate(source, fixed)?;
                (checkout.base_of(fixed).unwrap_or(Path::new("")), rest)
            }
            (None, Some((top, _))) if name.starts_with('/') => (top, name.trim_start_matches('/')),
            (None, Some((_, folder))) => (folder, name),
            (None, None) if name.contains("://") => (Path::new(""), name),
            (None, None) => return Ok(vec![Values::InChart { name: name.into(), is_optional }]),
        };
        let mut names = vec![name.to_owned()];
        if let Some(at) = name.find(WILDCARDS).filter(|_| !name.contains("://")) {
            let (outer, pattern) = name.split_at(name[..at].rfind('/').map_or(0, |slash| slash + 1));
            let matcher = glob(pattern, false).map_err(Obstacle::Fault)?;
            let entries =
                tree.resolve(folder, outer).ok().map(|outer| tree.files_under(&outer, &|_, _| true)).transpose()?;
            let mut fitting: Vec<_> =
                entries.into_iter().flatten().map(|entry| entry.name).filter(|name| matcher.is_match(name)).collect();
            // A folder's own files come before those of its folders.
            fitting.sort_by_key(|name| name.parent().map(PathBuf::from));
            names = fitting.iter().map(|name| format!("{outer}{}", name.display())).collect();
            if names.is_empty() && !is_optional {
                return Err(Obstacle::Fault(format!("no values file fits {name}")));
            }
        }
        names.retain(|name| !is_optional || name.contains("://") || tree.resolve(folder, name) != Err(Miss::Absent));
        names.iter().map(|name| job.read(tree, folder, name)).collect()
    }

    fn add_folder(&mut self, folder: &Path, options: &Value) -> Result<(), Obstacle> {
        let tree = &self.checkout.tree;
        let matcher = |key| {
            Some(options.text(key)).filter(|pattern| !pattern.is_empty()).map(|pattern| glob(pattern, true)).transpose()
        };
        let (include, exclude) =
            (matcher("include").map_err(Obstacle::Fault)?, matcher("exclude").map_err(Obstacle::Fault)?);
        let mut manifests: Vec<(PathBuf, Content)> = Vec::new();
        for entry in tree.files_under(folder, &|_, _| options.is_on("recurse"))? {
            let extension = entry.name.extension().unwrap_or_default();
            let is_wanted = ["yaml", "yml", "json", "jsonnet"].iter().any(|known| extension == *known)
                && include.as_ref().is_none_or(|include| include.is_match(&entry.name))
                && exclude.as_ref().is_none_or(|exclude| !exclude.is_match(&entry.name));
            let path = match entry.path {
                Ok(path) if is_wanted && !tree.is_folder(&path) && !self.checkout.is_excluded(&path) => path,
                Err(miss @ Miss::Outside) if is_wanted => return Err(missed(&folder.join(&entry.name), miss)),
                _ => continue,
            };
            let content = tree.content(&path)?;
            if extension == "jsonnet" {
                self.recipe.gaps.push((format!("the Jsonnet in {} is not run", files::name(&path)), RENDER_IT));
                self.recipe.watched.push(content);
            } else if memchr::memmem::find(&content, SKIP_MARK.as_bytes()).is_none() {
                manifests.push((path, content));
            }
        }
        self.recipe.parts.push(Part::Files(manifests));
        Ok(())
    }
}

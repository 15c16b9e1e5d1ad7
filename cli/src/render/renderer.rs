//! Runs the renderings of one command. Equal renderings run once, whichever side or unit asks for them.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use write_guard_forecast::units::overlay;

use super::chart::{Chart, ChartJob, Values, metadata_of};
use super::helm::{self, Apis, Occasion, Release, Rendering};
use super::kustomization::{self, Build};
use super::memo::Memo;
use super::obstacle::Obstacle;
use super::pull::Cache;
use super::stage::{Content, Stage, without_folder};
use super::{capabilities, post_render, schemas};
use crate::args::Options;
use crate::input::{self, files};

pub struct Renderer {
    cache: Cache,
    apis: Apis,
    kubernetes_version: Option<String>,
    /// Tells whether the repository shows that its clusters serve an API group.
    serves: Box<dyn Fn(&str) -> bool + Send + Sync>,
    builds: Memo<Arc<Build>, Result<Arc<str>, Obstacle>>,
    installs: Memo<Arc<ChartJob>, Result<Arc<str>, Obstacle>>,
}

impl Renderer {
    pub fn new(options: &Options, apis: Apis, serves: Box<dyn Fn(&str) -> bool + Send + Sync>) -> Self {
        Self {
            cache: Cache::new(options.input.chart_cache.as_deref(), options.input.offline),
            apis,
            kubernetes_version: options.kubernetes_version.map(|version| version.to_string()),
            serves,
            builds: Memo::default(),
            installs: Memo::default(),
        }
    }

    /// Builds a kustomization. Its charts are rendered here, so Kustomize never runs Helm.
    pub fn build(&self, build: &Arc<Build>) -> Result<Arc<str>, Obstacle> {
        self.builds.get(Arc::clone(build), || {
            build.obstacle.clone().map_or(Ok(()), Err)?;
            let mut stage = build.stage.clone();
            for (file, job) in &build.charts {
                stage.files.insert(file.clone(), post_render::as_inflated(&self.install(job)?).as_bytes().into());
            }
            // A patch may be meant for an object in the part that was left out.
            kustomization::run(&stage, &build.folder).map(Arc::from).map_err(|failure| {
                match (failure, build.gaps.first()) {
                    (Obstacle::Fault(message), Some((problem, remedy))) if !message.starts_with("cannot run") => {
                        Obstacle::Unknown((format!("{problem}, and the rest does not build without it"), remedy))
                    }
                    (failure, _) => failure,
                }
            })
        })
    }

    /// Renders a chart as a first install.
    pub fn install(&self, job: &Arc<ChartJob>) -> Result<Arc<str>, Obstacle> {
        self.installs.get(Arc::clone(job), || Ok(self.chart(job, None, &[])?.text.into()))
    }

    /// Returns the files of a chart with those of its dependencies, and pulls what that takes.
    pub fn files_of(&self, chart: &Chart) -> Result<Stage, Obstacle> {
        match chart {
            Chart::Published(published) => Ok(Stage::clone(&*self.cache.get(published)?)),
            Chart::Local(local) => {
                local.obstacle.clone().map_or(Ok(()), Err)?;
                let mut stage = local.stage.clone();
                for (place, dependency) in &local.to_pull {
                    stage.include(place, &*self.cache.get(dependency)?);
                }
                Ok(stage)
            }
        }
    }

    /// Renders a chart. `kinds` are served besides those that every chart is told of.
    pub fn chart(
        &self,
        job: &ChartJob,
        occasion: Option<Occasion<'_>>,
        kinds: &[[String; 3]],
    ) -> Result<Rendering, Obstacle> {
        let mut files = self.files_of(&job.chart)?;
        let mut stage = Stage::default();
        let mut add = |values: &Values| {
            let Some(content) = content_of(values, &files)? else { return Ok(None) };
            let name = PathBuf::from(format!("values-{}.yaml", stage.files.len() + 1));
            stage.files.insert(name.clone(), content);
            Ok::<_, Obstacle>(Some(name))
        };
        let values = job.values.iter().map(&mut add).collect::<Result<Vec<_>, _>>()?;
        let to_set = job.files_to_set.iter().map(|(_, file)| add(file)).collect::<Result<Vec<_>, _>>()?;
        as_packaged(job, &mut files)?;
        stage.include(Path::new("chart"), &files);
        let folder = stage.write()?;

        let mut flags = job.flags.clone();
        for ((key, _), file) in job.files_to_set.iter().zip(to_set.iter().flatten()) {
            // A comma would begin another assignment, which could name any file of this machine.
            let key = key.split([',', '=']).next().unwrap_or_default().trim_end_matches('\\');
            flags.push(format!("--set-file={key}={}", folder.path().join(file).display()));
        }
        flags.extend(schemas::refer_elsewhere(&files, false).then(|| "--skip-schema-validation".into()));
        let (served, unknown): (Vec<_>, Vec<_>) =
            capabilities::asked_by(&files).into_iter().partition(|name| (self.serves)(capabilities::group_of(name)));
        let apis = self.apis.clone().with(kinds.iter().cloned()).with_names(job.apis.iter().cloned().chain(served));
        let render = |apis: Apis| {
            let mut release = Release {
                name: job.release.clone(),
                namespace: Some(&job.namespace),
                kubernetes_version: job.kubernetes_version.clone().or(self.kubernetes_version.clone()),
                values: values.iter().flatten().map(|name| folder.path().join(name)).collect(),
                flags: flags.clone(),
                apis,
                occasion,
            };
            release.render(&folder.path().join("chart")).map_err(|error| without_folder(&error.message, folder.path()))
        };
        // Many charts fail unless the API of an object that their values ask for is served. It will be, where they run.
        let rendering = render(apis.clone()).or_else(|message| {
            let needed: Vec<_> = unknown.into_iter().filter(|name| !name.contains("openshift")).collect();
            let may_be_the_cause = helm::is_deliberate(&message) && !needed.is_empty();
            may_be_the_cause.then(|| render(apis.with_names(needed)).ok()).flatten().ok_or(Obstacle::Fault(message))
        })?;
        let finish = |text| {
            let text = if job.skips_crds { post_render::without_crds_folder(text) } else { text };
            job.post_renderers.iter().try_fold(text, post_render::with_kustomize)
        };
        Ok(Rendering { text: finish(rendering.text)?, second: rendering.second.map(finish).transpose()? })
    }
}

fn content_of(values: &Values, chart: &Stage) -> Result<Option<Content>, Obstacle> {
    match values {
        Values::Given(content) => Ok(Some(Arc::clone(content))),
        Values::InChart { name, is_optional } => {
            let path: PathBuf = Path::new(name).components().filter(|part| *part != Component::CurDir).collect();
            match chart.files.get(&path) {
                None if !is_optional => Err(Obstacle::Fault(format!("the chart has no file {name}"))),
                content => Ok(content.cloned()),
            }
        }
    }
}

/// Changes a chart as Flux does when it packages it.
fn as_packaged(job: &ChartJob, chart: &mut Stage) -> Result<(), Obstacle> {
    let mut replace = Vec::new();
    if !job.defaults.is_empty() {
        let mut defaults = json!({});
        for content in job
            .defaults
            .iter()
            .map(|values| content_of(values, chart))
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
        {
            let documents = input::values_in("a file of valuesFiles".into(), files::decode(&content))?;
            documents.iter().take(1).for_each(|values| overlay(&mut defaults, values));
        }
        replace.push(("values.yaml", defaults));
    }
    let mut metadata = if job.version_suffix.is_empty() { Value::Null } else { metadata_of(chart) };
    if let Some(Value::String(version)) = metadata.get_mut("version") {
        *version = format!("{}+{}", version.split('+').next().unwrap_or_default(), job.version_suffix);
        replace.push(("Chart.yaml", metadata));
    }
    chart.files.extend(replace.into_iter().map(|(name, value)| (name.into(), value.to_string().as_bytes().into())));
    Ok(())
}

//! `check` and `diff`: read, pair, inspect, report.

use std::path::PathBuf;

use serde_json::Value;
use write_guard_policy::internal::review::settings::Settings;
use write_guard_policy::internal::server::apply::tool::{Applier, Tool};
use write_guard_policy::internal::server::versions::Versions;
use write_guard_policy::internal::value::json::Arena;

use crate::args::Options;
use crate::catalog::{Catalog, served_by};
use crate::cluster::{self, Cluster, Deployment, Gap, Snapshot};
use crate::input::{self, Error, Input, Object};
use crate::inspect::{Inspected, Run};
use crate::output::{Outcome, count};
use crate::sides::lookups::Question;
use crate::sides::{self, Apis, Occasion, Old, Side, Sides, Target};
use crate::tool::ToolArgs;
use crate::{pairing, reports, upgrade};

/// Without a path, the cluster's stored objects are the input.
pub fn check(paths: &[PathBuf], options: &mut Options) -> Outcome {
    run(None, paths, &ToolArgs::default(), options).unwrap_or_else(Outcome::failed)
}

pub fn diff(old: Old<'_>, new: PathBuf, tool: &ToolArgs, options: &mut Options) -> Outcome {
    run(Some(old), &[new], tool, options).unwrap_or_else(Outcome::failed)
}

fn run(old: Option<Old<'_>>, paths: &[PathBuf], tool: &ToolArgs, options: &mut Options) -> Result<Outcome, Error> {
    let old_path = if let Some(Old::Path(path)) = old { Some(path) } else { None };
    let files =
        options.settings.iter().chain(&options.verdict.baseline).chain(&tool.previous).chain(&options.input.values);
    let all_paths = paths.iter().chain(&options.crds).chain(files).map(PathBuf::as_path).chain(old_path);
    if all_paths.filter(|path| input::is_stdin(path)).count() > 1 {
        return Err(Error::general("standard input (-) can be read only once".into()));
    }
    let cluster = Cluster::connect(options)?;
    let job = Job { old, paths, sides: Sides::new(paths, options)?, tool, options, cluster: cluster.as_ref() };
    // The walks over a tree recurse, and some of their frames are large.
    let pool = rayon::ThreadPoolBuilder::new().stack_size(32 << 20).build();
    let pool = pool.map_err(|error| Error::general(error.to_string()))?;
    let mut outcome = pool.install(|| job.outcome())?;
    options.verdict.apply(&mut outcome);
    Ok(outcome)
}

/// One `check` or `diff`.
struct Job<'j> {
    /// `None` for `check`.
    old: Option<Old<'j>>,
    paths: &'j [PathBuf],
    sides: Sides<'j>,
    tool: &'j ToolArgs,
    options: &'j Options,
    cluster: Option<&'j Cluster>,
}

impl Job<'_> {
    fn is_diff(&self) -> bool {
        self.old.is_some()
    }

    fn outcome(&self) -> Result<Outcome, Error> {
        let (settings, crds_in_settings) = read_settings(self.options.settings.as_deref())?;
        let mut given_crds = read_crds(&self.options.crds);
        let deployment = self.deployment()?;
        let given =
            crds_in_settings.iter().map(Value::to_string).chain(given_crds.objects.iter().map(|crd| crd.json.clone()));
        let (old, new, gaps_in_new) = self.read_sides(&deployment, given)?;
        // A new application has nothing to be compared with.
        let is_compared = self.is_diff() && (self.cluster.is_some() || !old.is_empty());
        let mut errors = if is_compared { Side::unread_changes(&old, &new) } else { Vec::new() };
        let (Side { input: old, assumptions: of_old, .. }, mut new) = (old, new.input);
        let definitions = self.cluster.map(|cluster| cluster.definitions(&new.objects)).transpose()?;

        let mut old_catalog = Catalog::default();
        // An old CRD that cannot be used is what the upgrade may be there to mend.
        let _ = old_catalog.add_from(definitions.as_ref().map_or(&old.objects, |stored| &stored.crds.objects));
        let mut installed = old_catalog.clone();
        errors.extend(
            crds_in_settings.iter().filter_map(|crd| installed.add(&crd.to_string()).err()).map(Error::general),
        );
        errors.extend(installed.add_from(&given_crds.objects).into_iter().chain(given_crds.errors));
        new.unread
            .extend(given_crds.unread.extract_if(.., |unread| unread.source.text.contains("CustomResourceDefinition")));
        let mut catalog = installed.clone();
        errors.extend(catalog.add_deployed(&new.objects, deployment.applier.is_some_and(Applier::is_helm)));

        errors.extend(self.settle(&mut new, &catalog));
        let mut before = match self.cluster.zip(definitions.as_ref()) {
            Some((cluster, definitions)) if self.is_diff() => {
                cluster.snapshot(definitions, &new.objects, deployment)?
            }
            _ => Snapshot { deployment, is_first_install: old.objects.is_empty(), stored: old, ..Snapshot::default() },
        };
        for input in [&mut before.stored, &mut before.context].into_iter().chain(&mut before.deployment.previous) {
            errors.extend(self.settle(input, &catalog));
        }

        let run = Run {
            new: &new.objects,
            old: self.is_diff().then_some(&before.stored.objects),
            previous: before.deployment.previous.as_ref().map(|previous| previous.objects.as_slice()),
            context: &before.context.objects,
            is_complete: before.is_complete,
            is_first_install: before.is_first_install,
            namespaces: self.cluster.map(|_| &before.namespaces),
            catalog: &catalog,
            installed: &installed,
            old_catalog: &old_catalog,
            settings: &settings,
            versions: self.options.kubernetes_version,
            tool: self.tool(&before.deployment),
        };
        let Inspected { mut remarks, compared, assumptions } = run.inspect();
        remarks.extend(Run { new: &new.patches, old: None, previous: None, ..run }.inspect().remarks);
        if let Some(definitions) = &definitions {
            remarks.iter_mut().for_each(|(object, remarks)| definitions.explain(object, remarks));
        }
        let gaps = self.cluster.and_then(Cluster::gap).into_iter().chain(gaps_in_new).chain(before.gaps);
        let (fatal, gaps): (Vec<_>, Vec<_>) = gaps.partition(Gap::is_error);
        let unplaced = cluster::report_gaps(gaps, &mut remarks, &settings);
        errors.extend(cluster::errors_of(fatal));
        errors.sort();
        errors.dedup();

        let assumptions = [of_old, assumptions].concat();
        let mut outcome = Outcome { errors, assumptions, ..self.extent(&new, compared) };
        for report in reports::of(remarks, &new, &settings).into_iter().chain(unplaced) {
            outcome.add(cluster::without_place_in_cluster(report));
        }
        Ok(outcome)
    }

    /// OLD and NEW, and what a cluster would not give of NEW. `crds` are those that the user has given, as JSON.
    fn read_sides(
        &self,
        deployment: &Deployment,
        crds: impl Iterator<Item = String>,
    ) -> Result<(Side, Side, Vec<Gap<'static>>), Error> {
        if let Some(cluster) = self.cluster.filter(|_| self.paths.is_empty()) {
            let (stored, gaps) = cluster.stored_objects()?;
            return Ok((Side::default(), Side::of(stored), gaps));
        }
        let (chart, mut gaps) = (self.sides.chart(), Vec::new());
        let mut apis = Apis::default();
        if self.options.input.render {
            apis = Apis::built_in(self.options.kubernetes_version.unwrap_or(Versions::ALL))
                .with(crds.flat_map(|crd| served_by(&crd)));
        }
        if let Some(cluster) = self.cluster.filter(|_| chart.is_some()) {
            let (served, unread) = cluster.served_kinds()?;
            (apis, gaps) = (apis.with(served), unread);
        }
        let target = Target { apis: &apis, occasion: None };
        let Some(old) = self.old else { return Ok((Side::default(), Side::of(self.sides.read_all(target)?), gaps)) };
        let (mut old, mut new) = if chart.is_some() {
            let old = self.sides.read_old(old, &apis)?;
            let new = self.render_over(&old.input.objects, deployment, apis)?;
            (old, new)
        } else {
            let (new, old) = rayon::join(|| self.sides.read_new(target), || self.sides.read_old(old, &apis));
            let new = new?;
            (old?, new)
        };
        self.sides.forget_release_namespace(&mut old.input, &mut new.input);
        Ok((old, new, gaps))
    }

    /// Renders NEW's chart as its tool will, once OLD is deployed.
    fn render_over(&self, old: &[Object], deployment: &Deployment, apis: Apis) -> Result<Side, Error> {
        let apis = upgrade::apis_after(apis, old);
        if !deployment.applier.is_some_and(Applier::is_helm) {
            return self.sides.read_new(Target { apis: &apis, occasion: None });
        }
        let release = deployment.release.clone().or_else(|| sides::chart_name(&self.sides.chart()?));
        let revision = match self.cluster.zip(release.as_deref()) {
            Some((cluster, release)) => cluster.next_revision(release)?,
            None if self.cluster.is_some() => None,
            None => Some(upgrade::revision_after(old)),
        };
        let look_up = |question: &Question| match self.cluster {
            Some(cluster) => cluster.look_up(release.as_deref(), question),
            None => Ok(upgrade::look_up(old, release.as_deref(), question)),
        };
        let occasion = Occasion { revision: revision.unwrap_or(upgrade::UNKNOWN_REVISION), look_up: &look_up };
        self.sides.read_new(Target { apis: &apis, occasion: Some(occasion) })
    }

    fn deployment(&self) -> Result<Deployment, Error> {
        let chart = self.sides.chart();
        // A chart that is rendered here is taken to be deployed by the same Helm.
        let applier = match self.tool.applier {
            None if self.is_diff() && chart.is_some() => {
                Some(if sides::is_helm_3()? { Applier::Helm3 } else { Applier::Helm4 })
            }
            named => named,
        };
        let release_to_look_up = || chart.filter(|_| self.cluster.is_some()).as_deref().and_then(sides::chart_name);
        Ok(Deployment {
            applier,
            release: self.options.input.release.clone().or_else(release_to_look_up),
            previous: self.tool.previous.is_some().then(|| read_previous(self.tool.previous.as_slice())),
            prunes: self.tool.prune,
        })
    }

    fn tool<'t>(&'t self, deployment: &'t Deployment) -> Tool<'t> {
        Tool {
            applier: deployment.applier,
            field_manager: self.options.field_manager.as_deref(),
            release: deployment.release.as_deref(),
            namespace: self.options.namespace.as_deref(),
            prunes: deployment.prunes,
        }
    }

    /// Gives an input's objects their namespaces, and takes its errors.
    fn settle(&self, input: &mut Input, catalog: &Catalog) -> Vec<Error> {
        pairing::settle(input, catalog, self.options.namespace.as_deref());
        // A repository holds an object once for each environment, but one deployment cannot.
        if self.is_diff() {
            input.refuse_repeats();
        }
        std::mem::take(&mut input.errors)
    }

    /// How much was checked. `compared` objects had an old self.
    fn extent(&self, new: &Input, compared: usize) -> Outcome {
        let objects = new.objects.len() + new.patches.len();
        let place = if self.paths.is_empty() { "the cluster".into() } else { count(new.files, "file") };
        let mut checked = format!("{} in {place}", count(objects, "object"));
        if self.is_diff() {
            let hooks = new.objects.iter().filter(|object| object.is_hook).count();
            let hooks = if hooks > 0 { format!(", {} not compared", count(hooks, "hook")) } else { String::new() };
            let old = if self.cluster.is_some() { "the cluster" } else { "OLD" };
            checked += &format!(" ({compared} compared with {old}{hooks})");
        }
        Outcome { objects, checked, skipped: new.skipped, ..Outcome::default() }
    }
}

fn read_previous(paths: &[PathBuf]) -> Input {
    let mut previous = Input::read(paths);
    for unread in previous.unread.iter().filter(|unread| unread.reason.hides_objects()) {
        let message = "--previous takes manifests, and this is a template, plain text or encrypted";
        previous.errors.push(Error::in_file(&unread.source.name, None, message.into()));
    }
    previous
}

fn read_crds(paths: &[PathBuf]) -> Input {
    let mut crds = if paths.is_empty() { Input::default() } else { Input::read(paths) };
    if !crds.objects.is_empty() && !crds.objects.iter().any(Object::is_crd) {
        crds.errors.push(Error::general("--crds leads to no CustomResourceDefinition".into()));
    }
    crds
}

/// The settings without their CRDs, and those.
pub fn read_settings(path: Option<&std::path::Path>) -> Result<(Value, Vec<Value>), Error> {
    let Some(path) = path else { return Ok(Default::default()) };
    let (arena, mut settings) = (Arena::default(), input::read_single(path)?);
    let checked = Settings::read(arena.copy(&settings)).and_then(|settings| settings.check_crds());
    checked.map_err(|error| Error::in_file(&path.display().to_string(), None, error.to_string()))?;
    let crds = settings.get_mut("crds").and_then(Value::as_array_mut).map(std::mem::take);
    Ok((settings, crds.unwrap_or_default()))
}

//! What `check` and `diff` share: they read their input, have it inspected, and report.

use std::path::PathBuf;

use write_guard_forecast::appliers::tool::{Applier, Tool};
use write_guard_forecast::catalog::{Catalog, served_by};
use write_guard_forecast::{Deployment, Inputs};
use write_guard_policy::settings::Settings;
use write_guard_server::versions::Versions;

use crate::args::{Options, ToolArgs};
use crate::cluster::{self, Cluster, Definitions, DeploymentFacts, MissingInput, Snapshot};
use crate::error::Error;
use crate::exit::Exit;
use crate::input::{self, Input, Object};
use crate::inspect::Inspection;
use crate::output::{Outcome, count};
use crate::sides::lookups::Question;
use crate::sides::{self, Apis, Occasion, Old, Side, Sides, Target, upgrade};
use crate::{diagnose, settings, verdict};

/// The stack size of the worker threads. The rules recurse as deep as objects nest, with some large frames.
const STACK_BYTES: usize = 32 << 20;

/// Judges the objects under `paths`: as a deployment over `old`, or each on its own if there is no `old`.
pub fn judge(old: Option<Old<'_>>, paths: &[PathBuf], tool: &ToolArgs, mut options: Options) -> Exit {
    let outcome = outcome(old, paths, tool, &mut options).unwrap_or_else(Outcome::failed);
    verdict::conclude(outcome, options.output)
}

fn outcome(old: Option<Old<'_>>, paths: &[PathBuf], tool: &ToolArgs, options: &mut Options) -> Result<Outcome, Error> {
    refuse_repeated_stdin(old, paths, tool, options)?;
    let cluster = Cluster::connect(options)?;
    let job = Job { old, paths, sides: Sides::new(paths, options)?, tool, options, cluster: cluster.as_ref() };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| Error::general(error.to_string()))?;
    let mut outcome = pool.install(|| job.outcome())?;
    verdict::apply(&options.verdict, &mut outcome);
    Ok(outcome)
}

fn refuse_repeated_stdin(
    old: Option<Old<'_>>,
    paths: &[PathBuf],
    tool: &ToolArgs,
    options: &Options,
) -> Result<(), Error> {
    let old_path = if let Some(Old::Path(path)) = old { Some(path) } else { None };
    let files =
        options.settings.iter().chain(&options.verdict.baseline).chain(&tool.previous).chain(&options.input.values);
    let all_paths = paths.iter().chain(&options.crds).chain(files).map(PathBuf::as_path).chain(old_path);
    if all_paths.filter(|path| input::is_stdin(path)).count() > 1 {
        return Err(Error::general("standard input (-) can be read only once".into()));
    }
    Ok(())
}

/// The CRDs that are known at each stage of a deployment.
struct Catalogs {
    /// Those of OLD, or of the cluster.
    old: Catalog,
    /// `old`, with those from the settings and from `--crds`.
    installed: Catalog,
    /// `installed`, with those that NEW deploys.
    new: Catalog,
}

impl Catalogs {
    /// Adds to `errors` each CRD that is malformed, except in `old`.
    fn build(
        old: &Input,
        in_settings: &[String],
        given: &Input,
        new: &Input,
        applier: Option<Applier>,
        errors: &mut Vec<Error>,
    ) -> Self {
        let mut old_catalog = Catalog::default();
        // An old CRD that is malformed is no error, because the upgrade may be there to mend it.
        old_catalog.add_from(old.models());
        let mut installed = old_catalog.clone();
        errors.extend(in_settings.iter().filter_map(|crd| installed.add(crd).err()).map(Error::general));
        errors.extend(malformed_crds(given, installed.add_from(given.models())));
        let mut new_catalog = installed.clone();
        errors.extend(malformed_crds(new, new_catalog.add_deployed(new.models(), applier)));
        Self { old: old_catalog, installed, new: new_catalog }
    }
}

/// Everything that has been read for one `check` or `diff`.
struct Gathered<'e> {
    settings: &'e Settings<'static>,
    catalogs: &'e Catalogs,
    definitions: Option<&'e Definitions>,
    before: &'e Snapshot<'e>,
    new: &'e Input,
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

    /// Reads all of the input, and inspects it.
    fn outcome(&self) -> Result<Outcome, Error> {
        let settings::Loaded { mut settings, crds: crds_in_settings } =
            settings::load(self.options.settings.as_deref())?;
        settings.versions = self.options.kubernetes_version.unwrap_or(settings.versions);
        let mut given_crds = Input::read_crds(&self.options.crds);
        let deployment = self.deployment()?;
        let given = crds_in_settings.iter().chain(given_crds.objects.iter().map(|crd| &crd.json));
        let (old, new, missing_in_new) = self.read_sides(&deployment, given.flat_map(|crd| served_by(crd)))?;
        // A new application has nothing to be compared with.
        let is_compared = self.is_diff() && (self.cluster.is_some() || !old.is_empty());
        let mut errors = if is_compared { Side::unread_changes(&old, &new) } else { Vec::new() };
        let Side { input: old, assumptions: assumptions_about_old, .. } = old;
        let mut new = new.input;

        let definitions = self.cluster.map(|cluster| cluster.definitions(&new.objects)).transpose()?;
        let definitions = definitions.as_ref();
        let old_crds = definitions.map_or(&old, |stored| &stored.crds);
        let catalogs = Catalogs::build(old_crds, &crds_in_settings, &given_crds, &new, deployment.applier, &mut errors);
        errors.append(&mut given_crds.errors);
        new.unread
            .extend(given_crds.unread.extract_if(.., |unread| unread.source.text.contains("CustomResourceDefinition")));

        errors.extend(self.settle(&mut new, &catalogs.new));
        let mut before = self.state_before(old, &new, definitions, deployment)?;
        for input in [&mut before.stored, &mut before.context].into_iter().chain(&mut before.deployment.previous) {
            errors.extend(self.settle(input, &catalogs.new));
        }

        let missing = self.cluster.and_then(Cluster::missing_input).into_iter().chain(missing_in_new);
        let (essential, missing): (Vec<_>, Vec<_>) =
            missing.chain(std::mem::take(&mut before.missing)).partition(MissingInput::is_error);
        errors.extend(cluster::errors_of(essential));
        errors.sort();
        errors.dedup();

        let gathered = Gathered { settings: &settings, catalogs: &catalogs, definitions, before: &before, new: &new };
        let outcome = self.inspect(gathered, missing);
        Ok(Outcome { errors, assumptions: [assumptions_about_old, outcome.assumptions].concat(), ..outcome })
    }

    /// Returns what exists before the deployment: the cluster's objects for `diff --cluster`, and otherwise OLD.
    fn state_before<'n>(
        &self,
        old: Input,
        new: &'n Input,
        definitions: Option<&Definitions>,
        deployment: DeploymentFacts,
    ) -> Result<Snapshot<'n>, Error> {
        match self.cluster.zip(definitions) {
            Some((cluster, definitions)) if self.is_diff() => cluster.snapshot(definitions, &new.objects, deployment),
            _ => Ok(Snapshot {
                deployment,
                is_first_install: old.objects.is_empty(),
                stored: old,
                ..Snapshot::default()
            }),
        }
    }

    /// Runs the rules. Each of the `missing` inputs is reported as not checked.
    fn inspect<'e>(&'e self, gathered: Gathered<'e>, missing: Vec<MissingInput<'e>>) -> Outcome {
        let Gathered { settings, catalogs, definitions, before, new } = gathered;
        let (about_objects, about_the_run): (Vec<_>, Vec<_>) =
            missing.into_iter().partition(|input| input.object.is_some());
        let previous = before.deployment.previous.as_ref();
        let deployment = Deployment::new(Inputs {
            new: new.models(),
            old: self.is_diff().then(|| before.stored.models()),
            previous: previous.map(Input::models),
            context: before.context.models(),
            is_complete: before.is_complete,
            is_first_install: before.is_first_install,
            namespaces: self.cluster.map(|_| &before.namespaces),
            catalog: &catalogs.new,
            old_catalog: &catalogs.old,
            installed: &catalogs.installed,
            settings,
            chart_files: &[],
            tool: self.tool(&before.deployment),
        });
        let inspection = Inspection::new(&deployment, definitions, about_objects);
        let (mut findings, assumptions) = inspection.of_new(new);
        findings.extend(inspection.of_removed(&before.stored, previous));

        let compared = new.objects.iter().filter(|object| !object.is_hook && deployment.has_old(object)).count();
        let mut outcome = Outcome { assumptions, ..self.extent(new, compared) };
        outcome.extend(diagnose::objects(findings));
        outcome.extend(new.unread.iter().filter_map(|unread| diagnose::unread(settings, unread)));
        outcome.extend(about_the_run.into_iter().filter_map(|input| diagnose::whole_run(settings, input.into_words())));
        outcome
    }

    /// Returns OLD, NEW, and what could not be read from the cluster for NEW. `given_kinds` are the kinds that the
    /// user's CRDs serve.
    fn read_sides(
        &self,
        deployment: &DeploymentFacts,
        given_kinds: impl Iterator<Item = [String; 3]>,
    ) -> Result<(Side, Side, Vec<MissingInput<'static>>), Error> {
        if let Some(cluster) = self.cluster.filter(|_| self.paths.is_empty()) {
            let (stored, missing) = cluster.stored_objects()?;
            return Ok((Side::default(), Side::of(stored), missing));
        }
        let chart = self.sides.chart();
        let mut missing = Vec::new();
        let mut apis = Apis::default();
        if self.options.input.render {
            apis = Apis::built_in(self.options.kubernetes_version.unwrap_or(Versions::ALL)).with(given_kinds);
        }
        if let Some(cluster) = self.cluster.filter(|_| chart.is_some()) {
            let (served, unread) = cluster.served_kinds()?;
            apis = apis.with(served);
            missing = unread;
        }
        let target = Target { apis: &apis, occasion: None };
        let Some(old) = self.old else { return Ok((Side::default(), Side::of(self.sides.read_all(target)?), missing)) };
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
        Ok((old, new, missing))
    }

    /// Renders NEW's chart as its tool will, once OLD is deployed.
    fn render_over(&self, old: &[Object], deployment: &DeploymentFacts, apis: Apis) -> Result<Side, Error> {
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

    fn deployment(&self) -> Result<DeploymentFacts, Error> {
        let chart = self.sides.chart();
        // A chart that is rendered here is taken to be deployed by the same Helm.
        let applier = match self.tool.applier {
            None if self.is_diff() && chart.is_some() => {
                Some(if sides::is_helm_3()? { Applier::Helm3 } else { Applier::Helm4 })
            }
            named => named,
        };
        let release_to_look_up = || chart.filter(|_| self.cluster.is_some()).as_deref().and_then(sides::chart_name);
        Ok(DeploymentFacts {
            applier,
            release: self.options.input.release.clone().or_else(release_to_look_up),
            previous: self.tool.previous.is_some().then(|| read_previous(self.tool.previous.as_slice())),
            prunes: self.tool.prune,
        })
    }

    fn tool<'t>(&'t self, deployment: &'t DeploymentFacts) -> Tool<'t> {
        Tool {
            applier: deployment.applier,
            field_manager: self.options.field_manager.as_deref(),
            release: deployment.release.as_deref(),
            namespace: self.options.namespace.as_deref(),
            prunes: deployment.prunes,
            definition: None,
        }
    }

    /// Gives an input's objects their namespaces, and takes its errors.
    fn settle(&self, input: &mut Input, catalog: &Catalog) -> Vec<Error> {
        input.settle_namespaces(catalog, self.options.namespace.as_deref());
        // A repository holds an object once for each environment, but one deployment cannot.
        if self.is_diff() {
            input.refuse_repeats();
        }
        std::mem::take(&mut input.errors)
    }

    /// Starts an outcome that says how much was checked. `compared` is the number of objects that OLD has too.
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

/// An error for each CRD that a catalog has refused, at its place in the input.
fn malformed_crds(input: &Input, refused: Vec<(usize, String)>) -> impl Iterator<Item = Error> {
    refused.into_iter().map(|(index, cause)| {
        let crd = &input.objects[index];
        crd.error(format!("CRD {}: {cause}", crd.name))
    })
}

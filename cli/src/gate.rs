//! What `check` and `diff` share: they read their input, have it inspected, and report.

use std::path::PathBuf;

use write_guard_forecast::appliers::tool::{Applier, Tool};
use write_guard_forecast::catalog::Catalog;
use write_guard_forecast::{Deployment, Inputs};
use write_guard_policy::settings::Settings;

use crate::args::{Options, ToolArgs};
use crate::catalogs::Catalogs;
use crate::cluster::{self, Cluster, Definitions, DeploymentFacts, MissingInput, Snapshot};
use crate::error::Error;
use crate::exit::Exit;
use crate::given::Given;
use crate::input::{self, Input, Object};
use crate::inspect::Inspection;
use crate::output::{self, Outcome, count};
use crate::render::helm::{self, Apis, Occasion};
use crate::render::lookups::Question;
use crate::render::upgrade;
use crate::sides::{self, Old, Side, Sides, Target};
use crate::{diagnose, repository, verdict};

/// Judges the objects under `paths`: as a deployment over `old`, or each on its own if there is no `old`.
pub fn judge(old: Option<Old<'_>>, paths: &[PathBuf], tool: &ToolArgs, mut options: Options) -> Exit {
    let outcome = outcome(old, paths, tool, &mut options).unwrap_or_else(Outcome::failed);
    verdict::conclude(outcome, options.output)
}

fn outcome(old: Option<Old<'_>>, paths: &[PathBuf], tool: &ToolArgs, options: &mut Options) -> Result<Outcome, Error> {
    refuse_repeated_stdin(old, paths, tool, options)?;
    // This fails only if the threads have been started before, and they serve just as well.
    let _ = rayon::ThreadPoolBuilder::new().stack_size(repository::STACK_BYTES).build_global();
    let mut outcome = if repository::is_asked_for(paths, options) {
        outcome_of_repository(old, paths, tool, options)?
    } else {
        let cluster = Cluster::connect(options)?;
        let job = Job { old, paths, sides: Sides::new(paths, options)?, tool, options, cluster: cluster.as_ref() };
        rayon::scope(|_| job.outcome())?
    };
    verdict::apply(&options.verdict, &mut outcome);
    Ok(outcome)
}

fn outcome_of_repository(
    old: Option<Old<'_>>,
    paths: &[PathBuf],
    flags: &ToolArgs,
    options: &Options,
) -> Result<Outcome, Error> {
    let Given { settings, catalog, apis, errors, unread } = Given::read(options)?;
    let mut outcome =
        repository::Job { old, flags, options, settings: &settings, given: &catalog, apis: &apis }.outcome(paths)?;
    outcome.errors.extend(errors);
    outcome.extend(unread.iter().filter_map(|unread| diagnose::unread(&settings, unread)));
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

/// Everything that has been read for one `check` or `diff`.
struct Gathered<'e> {
    settings: &'e Settings<'static>,
    catalogs: &'e Catalogs,
    definitions: Option<&'e Definitions>,
    before: &'e Snapshot<'e>,
    new: &'e Input,
    chart_files: &'e [(String, Vec<u8>)],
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
        let Given { settings, catalog, apis, mut errors, unread } = Given::read(self.options)?;
        let deployment = self.deployment()?;
        let (old, new, missing_in_new) = self.read_sides(&deployment, apis)?;
        // A new application has nothing to be compared with.
        let is_compared = self.is_diff() && (self.cluster.is_some() || !old.is_empty());
        errors.extend(if is_compared { Side::unread_changes(&old, &new) } else { Vec::new() });
        let Side { input: old, assumptions: assumptions_about_old, failure, .. } = old;
        let Side { input: mut new, chart_files, .. } = new;

        let definitions = self.cluster.map(|cluster| cluster.definitions(&new.objects)).transpose()?;
        let definitions = definitions.as_ref();
        let old_crds = definitions.map_or(&old, |stored| &stored.crds);
        let catalogs = Catalogs::of(old_crds, &catalog, &new, deployment.applier, &mut errors);
        new.unread.extend(unread);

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

        let gathered = Gathered {
            settings: &settings,
            catalogs: &catalogs,
            definitions,
            before: &before,
            new: &new,
            chart_files: &chart_files,
        };
        let mut outcome = self.inspect(gathered, missing);
        let not_compared = failure.map(|failure| sides::unrendered_base(&output::error_text(&failure)));
        outcome.extend(
            not_compared.and_then(|(problem, remedy)| diagnose::whole_run(&settings, (problem, remedy.into()))),
        );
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
        let mut state = match self.cluster.zip(definitions) {
            Some((cluster, definitions)) if self.is_diff() => {
                cluster.snapshot(definitions, &new.objects, deployment)?
            }
            _ => Snapshot { deployment, is_first_install: old.objects.is_empty(), stored: old, ..Snapshot::default() },
        };
        if let Some(cluster) = self.cluster {
            let (context, missing) = cluster.pod_security(&new.objects)?;
            state.context = state.context.joined(context);
            state.missing.extend(missing);
        }
        Ok(state)
    }

    /// Runs the rules. Each of the `missing` inputs is reported as not checked.
    fn inspect<'e>(&'e self, gathered: Gathered<'e>, missing: Vec<MissingInput<'e>>) -> Outcome {
        let Gathered { settings, catalogs, definitions, before, new, chart_files } = gathered;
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
            chart_files,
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

    /// Returns OLD, NEW, and what could not be read from the cluster for NEW.
    fn read_sides(
        &self,
        deployment: &DeploymentFacts,
        mut apis: Apis,
    ) -> Result<(Side, Side, Vec<MissingInput<'static>>), Error> {
        if let Some(cluster) = self.cluster.filter(|_| self.paths.is_empty()) {
            let (stored, missing) = cluster.stored_objects()?;
            return Ok((Side::default(), Side::of(stored), missing));
        }
        let chart = self.sides.chart();
        let mut missing = Vec::new();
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
        let apis = apis.with(upgrade::kinds_after(old));
        if !deployment.applier.is_some_and(Applier::is_helm) {
            return self.sides.read_new(Target { apis: &apis, occasion: None });
        }
        let release = deployment.release.clone().or_else(|| helm::chart_name(&self.sides.chart()?));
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
            None if self.is_diff() && chart.is_some() => Some(helm::applier()?),
            named => named,
        };
        let release_to_look_up = || chart.filter(|_| self.cluster.is_some()).as_deref().and_then(helm::chart_name);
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
            is_retired: false,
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

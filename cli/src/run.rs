//! `check` and `diff`: read, pair, inspect, report.

use std::path::PathBuf;

use serde_json::Value;
use write_guard_policy::internal::review::settings::Settings;
use write_guard_policy::internal::server::apply::tool::{Applier, Tool};
use write_guard_policy::internal::value::json::Arena;

use crate::args::Options;
use crate::catalog::Catalog;
use crate::cluster::{self, Cluster, Deployment, Snapshot};
use crate::input::{self, Error, Input, Object};
use crate::inspect::{Inspected, Run};
use crate::output::{Outcome, count};
use crate::sides::{self, Old, Sides};
use crate::tool::ToolArgs;
use crate::{pairing, reports};

/// Without a path, the cluster's stored objects are the input.
pub fn check(paths: &[PathBuf], options: &mut Options) -> Outcome {
    run(None, paths, &ToolArgs::default(), options).unwrap_or_else(Outcome::failed)
}

pub fn diff(old: Old<'_>, new: PathBuf, tool: &ToolArgs, options: &mut Options) -> Outcome {
    run(Some(old), &[new], tool, options).unwrap_or_else(Outcome::failed)
}

fn run(old: Option<Old<'_>>, paths: &[PathBuf], tool: &ToolArgs, options: &mut Options) -> Result<Outcome, Error> {
    let old_path = if let Some(Old::Path(path)) = old { Some(path) } else { None };
    let others = paths.iter().chain(&options.crds).chain(&options.settings).chain(&options.verdict.baseline);
    if others.chain(&tool.previous).map(PathBuf::as_path).chain(old_path).filter(|path| input::is_stdin(path)).count()
        > 1
    {
        return Err(Error::general("standard input (-) can be read only once".into()));
    }
    let cluster = Cluster::connect(options)?;
    // The walks over a tree recurse, and some of their frames are large.
    let pool = rayon::ThreadPoolBuilder::new().stack_size(32 << 20).build();
    let pool = pool.map_err(|error| Error::general(error.to_string()))?;
    let mut outcome = pool.install(|| read_and_inspect(old, paths, tool, options, cluster.as_ref()))?;
    options.verdict.apply(&mut outcome);
    Ok(outcome)
}

fn read_and_inspect(
    old_side: Option<Old<'_>>,
    paths: &[PathBuf],
    tool: &ToolArgs,
    options: &Options,
    cluster: Option<&Cluster>,
) -> Result<Outcome, Error> {
    let (settings, given_crds) = read_settings(options.settings.as_deref())?;
    let sides = Sides::new(paths, options)?;
    let is_diff = old_side.is_some();
    let (new, old) = rayon::join(
        || match cluster {
            Some(cluster) if paths.is_empty() => cluster.stored_objects(),
            _ => sides.read_new(options.input.allow_empty && !is_diff).map(|new| (new, Vec::new())),
        },
        || old_side.map(|old| sides.read_old(old)).transpose(),
    );
    let ((mut new, gaps), mut old, crds) = (new?, old?.unwrap_or_default(), read_crds(&options.crds));
    sides.forget_release_namespace(&mut old, &mut new);
    let definitions = cluster.map(|cluster| cluster.definitions(&new.objects)).transpose()?;
    // A chart that is rendered here is taken to be deployed by the same Helm.
    let applier = match tool.applier {
        None if is_diff && sides.chart().is_some() => {
            Some(if sides::is_helm_3()? { Applier::Helm3 } else { Applier::Helm4 })
        }
        named => named,
    };

    let mut old_catalog = Catalog::default();
    // An old CRD that cannot be used is what the upgrade may be there to mend.
    let _ = old_catalog.add_from(definitions.as_ref().map_or(&old.objects, |stored| &stored.crds.objects));
    let mut catalog = old_catalog.clone();
    given_crds.iter().try_for_each(|crd| catalog.add(&crd.to_string())).map_err(Error::general)?;
    let by_helm = applier.is_some_and(Applier::is_helm);
    let mut errors =
        [catalog.add_from(&crds.objects), catalog.add_deployed(&new.objects, by_helm), crds.errors].concat();
    let mut settle = |input: &mut Input| {
        pairing::settle(input, &catalog, options.namespace.as_deref());
        // A repository holds an object once for each environment, but one deployment cannot.
        if is_diff {
            input.refuse_repeats();
        }
        errors.append(&mut input.errors);
    };
    settle(&mut new);
    let previous = tool.previous.is_some().then(|| Input::read(tool.previous.as_slice()));
    let release = options.input.release.clone().or_else(|| sides::chart_name(&cluster.and(sides.chart())?));
    let deployment = Deployment { applier, release, previous, prunes: tool.prune };
    let Snapshot { mut deployment, stored: mut old, mut context, is_complete, gaps: more_gaps } =
        match cluster.zip(definitions.as_ref()) {
            Some((cluster, definitions)) if is_diff => cluster.snapshot(definitions, &new.objects, deployment)?,
            _ => Snapshot { deployment, stored: old, ..Snapshot::default() },
        };
    [&mut old, &mut context].into_iter().chain(&mut deployment.previous).for_each(settle);
    errors.sort();
    errors.dedup();

    let run = Run {
        new: &new.objects,
        old: is_diff.then_some(&old.objects),
        previous: deployment.previous.as_ref().map(|previous| previous.objects.as_slice()),
        context: &context.objects,
        is_complete,
        catalog: &catalog,
        old_catalog: &old_catalog,
        settings: &settings,
        versions: options.kubernetes_version,
        tool: Tool {
            applier: deployment.applier,
            field_manager: options.field_manager.as_deref(),
            release: deployment.release.as_deref(),
            namespace: options.namespace.as_deref(),
            prunes: tool.prune,
        },
    };
    let Inspected { mut remarks, compared, assumptions } = run.inspect();
    remarks.extend(Run { new: &new.patches, old: None, previous: None, ..run }.inspect().remarks);

    if let Some(definitions) = &definitions {
        remarks.iter_mut().for_each(|(object, remarks)| definitions.explain(object, remarks));
    }
    let gaps = cluster.and_then(Cluster::gap).into_iter().chain(gaps).chain(more_gaps).collect();
    let unplaced = cluster::report_gaps(gaps, &mut remarks, &settings);

    let mut outcome =
        Outcome { errors, assumptions, ..extent(&new, is_diff.then_some(compared), cluster.is_some(), paths) };
    reports::of(remarks, &new, &old.objects, &settings)
        .into_iter()
        .chain(unplaced)
        .for_each(|report| outcome.add(report));
    Ok(outcome)
}

/// How much was checked. For `diff`, `compared` objects had an old self.
fn extent(new: &Input, compared: Option<usize>, has_cluster: bool, paths: &[PathBuf]) -> Outcome {
    let objects = new.objects.len() + new.patches.len();
    let place = if paths.is_empty() { "the cluster".into() } else { count(new.files, "file") };
    let mut checked = format!("{} in {place}", count(objects, "object"));
    if let Some(compared) = compared {
        let hooks = new.objects.iter().filter(|object| object.is_hook).count();
        let hooks = if hooks > 0 { format!(", {} not compared", count(hooks, "hook")) } else { String::new() };
        checked += &format!(" ({compared} compared with {}{hooks})", if has_cluster { "the cluster" } else { "OLD" });
    }
    Outcome { objects, checked, skipped: new.skipped, ..Outcome::default() }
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

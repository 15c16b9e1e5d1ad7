//! Puts each affected unit to the rules, with its own applier, namespace and release.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use write_guard_forecast::appliers::tool::{Applier, Tool};
use write_guard_forecast::catalog::Catalog;
use write_guard_forecast::units::{Definition, Kind};
use write_guard_forecast::{Deployment, Inputs};
use write_guard_policy::rules::{invalid_value, pruned_field};
use write_guard_policy::settings::Settings;

use super::blame::Blame;
use super::case::Case;
use super::change::Change;
use super::estate::Estate;
use super::moves::{Departure, Moves};
use super::neighbours::Neighbours;
use super::recipe::{Completeness, Part};
use super::rivals::Rivals;
use super::shared_crds::{GroupKind, defined_by};
use super::unit::Role;
use crate::args::ToolArgs;
use crate::catalogs::Catalogs;
use crate::diagnose;
use crate::error::Error;
use crate::input::{Input, Object};
use crate::inspect::Inspection;
use crate::output::Diagnostic;
use crate::render::chart;

/// What was found in one unit.
#[derive(Default)]
pub struct Verdict {
    pub diagnostics: Vec<Diagnostic>,
    pub errors: Vec<Error>,
    pub objects: usize,
    pub compared: usize,
    pub skipped: usize,
}

pub struct Judge<'j, 'e> {
    pub change: &'j Change<'e>,
    pub cases: &'j [Case],
    pub settings: &'j Settings<'static>,
    /// The CRDs of the settings and of `--crds`.
    pub given: &'j Catalog,
    pub flags: &'j ToolArgs,
    /// The applier of a chart that no tool's definition names.
    pub helm: Option<Applier>,
    pub departures: Vec<Departure>,
    pub moves: Moves,
    rivals: Rivals<'j>,
    pub neighbours: &'j Neighbours,
    /// For each custom kind, the rendered units that have its CRD.
    pub crds: HashMap<GroupKind, Vec<(usize, &'j Object)>>,
}

impl<'j, 'e> Judge<'j, 'e> {
    pub fn new(
        change: &'j Change<'e>,
        cases: &'j [Case],
        neighbours: &'j Neighbours,
        (settings, given): (&'j Settings<'static>, &'j Catalog),
        (flags, helm): (&'j ToolArgs, Option<Applier>),
    ) -> Self {
        let departures: Vec<_> = cases.iter().map(|case| change.departure(case, flags.prune)).collect();
        let moves = change.moves(cases, &departures);
        let mut crds = HashMap::<_, Vec<_>>::new();
        for (index, output) in &neighbours.0 {
            for (kind, crd) in
                output.objects().iter().filter(|object| object.is_crd()).filter_map(|crd| Some((defined_by(crd)?, crd)))
            {
                crds.entry(kind).or_default().push((*index, crd));
            }
        }
        let rivals = Rivals::of(change, cases, neighbours);
        Self { change, cases, settings, given, flags, helm, departures, moves, rivals, neighbours, crds }
    }

    pub fn verdict(&self, position: usize) -> Verdict {
        let case = &self.cases[position];
        let mut verdict = Verdict::default();
        let old = self.old_objects(position);
        let is_deleted = matches!(self.departures[position], Departure::Deleted | Departure::MayBeDeleted);
        let Some((index, output)) = case.pair.new.zip(case.new.as_ref()) else {
            if case.pair.new.is_none() && self.departures[position] != Departure::Stay {
                self.judge_removal(position, old, &mut verdict);
            }
            return verdict;
        };
        let mut new = self.change.new.read(index, output);
        let mut old = match case.starts_anew {
            true if is_deleted => {
                self.judge_removal(position, old, &mut verdict);
                Input::default()
            }
            true => Input::default(),
            false => old,
        };
        for (from, identity) in self.moves.arrivals.get(&position).into_iter().flatten() {
            let moved = self.cases[*from]
                .old
                .iter()
                .flat_map(|output| output.objects())
                .find(|object| object.identity() == *identity);
            old.objects.extend(moved.cloned());
        }
        if self.moves.in_doubt.contains(&position) {
            let problem =
                "some of its objects are not compared, as it is not certain where they were deployed from before";
            let gap = (problem.into(), "Rearrange the folders in a change of its own.");
            verdict.diagnostics.extend(Blame::new(self.change, case).of_gap(self.settings, gap));
        }
        if let Some(kinds) = &case.only_kinds {
            for input in [&mut old, &mut new] {
                input.objects.retain(|object| kinds.contains(&[object.group.clone(), object.kind.clone()]));
            }
        }
        for (old, new) in self.deployments(index, old, new) {
            self.judge_deployment(position, index, old, new, &mut verdict);
        }
        verdict
    }

    fn old_objects(&self, position: usize) -> Input {
        let case = &self.cases[position];
        let side = self.change.old_unit(case.pair).zip(case.old.as_ref());
        side.map(|((old, index), output)| old.read(index, output)).unwrap_or_default()
    }

    /// A folder may hold one object in several files, as alternatives. Each file is then a deployment of its own.
    fn deployments(&self, index: usize, old: Input, new: Input) -> Vec<(Input, Input)> {
        let has_repeats = |input: &Input| {
            let mut files = HashMap::new();
            input.objects.iter().any(|object| *files.entry(object.identity()).or_insert(&object.file) != &object.file)
        };
        let is_loose = matches!(self.change.new.units[index].role, Role::Manifests);
        if !is_loose || !has_repeats(&old) && !has_repeats(&new) {
            return vec![(old, new)];
        }
        let (mut old, mut new) = (old, new);
        let mut files = BTreeMap::<_, (Input, Input)>::new();
        let name = |object: &Object| {
            Path::new(object.file.rsplit(':').next().unwrap_or_default()).file_name().map(ToOwned::to_owned)
        };
        old.objects.drain(..).for_each(|object| files.entry(name(&object)).or_default().0.objects.push(object));
        new.objects.drain(..).for_each(|object| files.entry(name(&object)).or_default().1.objects.push(object));
        files.into_values().filter(|(_, new)| !new.objects.is_empty()).chain([(old, new)]).collect()
    }

    pub fn tool<'t>(&'t self, estate: &'t Estate<'_>, index: usize) -> Tool<'t> {
        let definition = estate.units[index].definition();
        let is_chart = matches!(estate.units[index].role, Role::Chart { .. });
        let chart = estate
            .recipe(index)
            .parts
            .iter()
            .find_map(|part| if let Part::Chart(job) = part { Some(job) } else { None });
        Tool {
            applier: definition.map(Definition::applier).or(if is_chart { self.helm } else { self.flags.applier }),
            field_manager: estate.options.field_manager.as_deref(),
            release: chart.map(|job| job.release.as_str()),
            namespace: estate.namespace(index),
            // Whoever syncs an Application by hand may prune, and says so with the flag.
            prunes: definition.is_some_and(Definition::prunes)
                || self.flags.prune && definition.is_none_or(|own| own.kind == Kind::Application),
            definition: definition.map(|definition| &definition.object),
            is_retired: false,
        }
    }

    fn judge_deployment(&self, position: usize, index: usize, mut old: Input, mut new: Input, verdict: &mut Verdict) {
        let (case, estate) = (&self.cases[position], &self.change.new);
        let tool = self.tool(estate, index);
        let catalogs =
            Catalogs::of(&old, &self.installed(index, &new.objects), &new, tool.applier, &mut verdict.errors);
        new.settle_namespaces(&catalogs.new, tool.namespace);
        old.settle_namespaces(
            &catalogs.new,
            self.change.old_unit(case.pair).map_or(tool.namespace, |(old, index)| old.namespace(index)),
        );
        verdict.errors.append(&mut new.errors);
        // A fault in a file of OLD is one that the change may be there to mend.
        let unread_in_old =
            old.errors.first().map(|error| crate::sides::unrendered_base(&crate::output::error_text(error)));

        let job = estate.recipe(index).charts().next().filter(|_| tool.is_helm());
        let chart_files =
            job.and_then(|job| estate.renderer.files_of(&job.chart).ok()).map(|files| chart::stored_files(&files));
        let mut context = self.storage_classes(index, &new.objects);
        context.objects.extend(self.namespaces(index, &new.objects).into_iter().chain(self.tenants(case, index)));
        let autoscalers = self.autoscalers(case, &old.objects, &new.objects);
        // A unit of Flux or Argo CD is known to be deployed, and by which tool, so `check` judges its first install.
        let is_deployed = self.change.old.is_some() || tool.definition.is_some();
        let deployment = Deployment::new(Inputs {
            new: [new.models(), autoscalers.new.iter().map(|object| &object.model).collect()].concat(),
            old: is_deployed
                .then(|| [old.models(), autoscalers.old.iter().map(|object| &object.model).collect()].concat()),
            previous: None,
            context: context.models(),
            is_complete: false,
            is_first_install: old.objects.is_empty(),
            namespaces: None,
            catalog: &catalogs.new,
            old_catalog: &catalogs.old,
            installed: &catalogs.installed,
            settings: self.settings,
            chart_files: chart_files.as_deref().unwrap_or_default(),
            tool,
        });
        let inspection = Inspection::new(&deployment, None, Vec::new());
        let (mut found, _) = inspection.of_new(&new);
        let before: HashMap<_, _> = old.objects.iter().map(|object| (object.identity(), object)).collect();
        let is_unchanged = |object: &Object| before.get(&object.identity()).is_some_and(|old| old.json == object.json);
        for (object, findings) in &mut found {
            // What cannot be checked in an object that stays as it is says nothing about the change.
            findings.retain(|finding| !finding.is_not_checked() || !is_unchanged(object));
            findings.extend(self.rivals.findings(self.settings, position, object));
        }
        verdict.objects += new.objects.len() + new.patches.len();
        verdict.compared += new.objects.iter().filter(|object| !object.is_hook && deployment.has_old(object)).count();
        verdict.skipped += new.skipped;

        let blame = Blame::new(self.change, case);
        for (object, findings) in found
            .into_iter()
            .filter(|(object, findings)| !findings.is_empty() && !estate.is_excluded_object(index, object))
        {
            let before = before.get(&object.identity()).copied();
            let diagnostics = diagnose::objects(vec![(object, findings)])
                .into_iter()
                .map(|diagnostic| blame.of_object(diagnostic, object, before));
            verdict.diagnostics.extend(diagnostics.map(|diagnostic| self.with_caveat(case, diagnostic)));
        }
        if self.departures[position] == Departure::Pruned && case.only_kinds.is_none() {
            let removed = self.removals(position, inspection.of_removed(&old, None), &blame);
            verdict.diagnostics.extend(removed.into_iter().map(|diagnostic| self.with_caveat(case, diagnostic)));
        }
        verdict.diagnostics.extend(new.unread.iter().filter_map(|unread| diagnose::unread(self.settings, unread)));
        verdict.diagnostics.extend(unread_in_old.and_then(|gap| blame.of_gap(self.settings, gap)));
    }

    /// Makes a note of a finding about what may not be deployed at all, or about what unknown values may undo. Those do
    /// not undo a change of the HelmRelease's own values, which override them.
    fn with_caveat(&self, case: &Case, diagnostic: Diagnostic) -> Diagnostic {
        let Some(index) = case.pair.new.filter(|_| !diagnostic.finding.is_not_checked()) else { return diagnostic };
        if self.change.is_dormant(index) {
            return Diagnostic {
                caveat: Some("if it is deployed, although no kustomization lists it".into()),
                ..diagnostic
            };
        }
        let new = self.change.new.recipe(index);
        let old = self.change.old_unit(case.pair).map(|(old, index)| old.recipe(index));
        let is_same_but_for_values = old.is_some_and(|old| {
            old.charts().map(|job| &job.chart).eq(new.charts().map(|job| &job.chart)) && old.gaps == new.gaps
        });
        let rule = diagnostic.finding.rule();
        let is_sure = is_same_but_for_values && rule != &invalid_value::RULE || rule == &pruned_field::RULE;
        let lacks_values =
            new.completeness.max(old.map(|old| old.completeness).unwrap_or_default()) == Completeness::LacksValues;
        if !lacks_values || is_sure {
            return diagnostic;
        }
        Diagnostic { caveat: Some("unless the values that are not in the repository change that".into()), ..diagnostic }
    }
}

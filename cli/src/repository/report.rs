//! Gathers the verdicts on a repository's units into one outcome.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use write_guard_forecast::units::{Fields, Kind};
use write_guard_policy::settings::Settings;

use super::blame::Blame;
use super::case::{Case, with_absent_path};
use super::change::Change;
use super::estate::Estate;
use super::judge::Verdict;
use super::pairing::Pair;
use super::references::data_of;
use super::unit::Role;
use crate::args::Options;
use crate::error::Error;
use crate::input::files;
use crate::output::{Diagnostic, Outcome, UnitCounts, count};
use crate::render::redact::PrivateValues;
use crate::render::{Gap, Obstacle};

#[derive(Default)]
pub struct Tally {
    outcome: Outcome,
    units: UnitCounts,
    compared: usize,
    /// What the units have read from Secrets.
    private: Arc<PrivateValues>,
    /// Whether OLD, or NEW, has anything that could be deployed.
    has_old: bool,
    has_new: bool,
}

impl Tally {
    pub fn add(
        &mut self,
        change: &Change<'_>,
        cases: &[Case],
        verdicts: Vec<Verdict>,
        settings: &Settings<'_>,
        sources_here: &BTreeSet<String>,
    ) {
        let mut private = PrivateValues::default();
        change.old.iter().chain([&change.new]).for_each(|estate| add_secrets(estate, &mut private));
        self.private = Arc::new(private);
        let mut seen = HashSet::new();
        for (case, verdict) in cases.iter().zip(verdicts) {
            let is_rendered = case.new.is_some() || case.pair.new.is_none() && case.gaps.is_empty();
            if !case.errors.is_empty() || !is_rendered || !verdict.errors.is_empty() {
                self.units.not_checked += 1;
            } else if is_counted(change, case.pair)
                && (verdict.objects > 0
                    || !is_loose(change, case.pair)
                    || case.old.as_ref().is_some_and(|old| !old.objects().is_empty()))
            {
                self.units.judged += 1;
            }
            self.outcome.objects += verdict.objects;
            self.outcome.skipped += verdict.skipped;
            self.compared += verdict.compared;
            self.add_case(change, case, verdict, settings, &mut seen);
        }

        let judged: HashSet<_> = cases.iter().filter_map(|case| case.pair.new).collect();
        for &pair in &change.pairs {
            let Some(index) = pair.new.filter(|index| !judged.contains(index) && !change.new.is_excluded(*index))
            else {
                continue;
            };
            match standing_fault(change, index, sources_here) {
                Some(gap) => {
                    let case = Case { gaps: vec![gap], ..Case::of(pair) };
                    self.add_case(change, &case, Verdict::default(), settings, &mut seen);
                    self.units.not_checked += 1;
                }
                None => self.units.unchanged += usize::from(is_counted(change, pair)),
            }
        }
        self.units.unchanged += change.unopened_releases();
        self.outcome.errors.extend(
            change
                .old
                .iter()
                .chain([&change.new])
                .flat_map(|estate| &estate.checkout.errors)
                .map(|(_, error)| error.clone()),
        );
        self.has_old |= change.old.as_ref().is_some_and(|old| !old.units.is_empty());
        self.has_new |= !change.new.units.is_empty();
    }

    /// `seen` keeps a chart from being reported once for each of its values files.
    fn add_case(
        &mut self,
        change: &Change<'_>,
        case: &Case,
        verdict: Verdict,
        settings: &Settings<'_>,
        seen: &mut HashSet<String>,
    ) {
        let Some((estate, index)) = change.sides(case.pair).last() else { return };
        let private = &self.private;
        if verdict.diagnostics.is_empty() && verdict.errors.is_empty() && case.gaps.is_empty() && case.errors.is_empty()
        {
            return;
        }
        let title: Arc<str> = private.hide_in(&estate.full_title(index)).into();
        let blame = Blame::new(change, case);

        let gaps = case.gaps.iter().filter_map(|gap| blame.of_gap(settings, gap.clone()));
        let diagnostics = verdict.diagnostics.into_iter().chain(gaps);
        let mut diagnostics: Vec<_> = diagnostics
            .map(|diagnostic| Diagnostic { unit: Some(Arc::clone(&title)), ..diagnostic }.hiding(private))
            .collect();
        if estate.units[index].definition().is_none() {
            let folder = estate.units[index].root.display();
            let file =
                |diagnostic: &Diagnostic| diagnostic.location.as_ref().map(|location| location.position().to_string());
            diagnostics
                .retain(|diagnostic| seen.insert(format!("{folder} {:?} {}", file(diagnostic), diagnostic.message())));
        }
        self.outcome.extend(diagnostics);

        let position = blame.of_unit().map(|location| location.position());
        let of_unit = |message: &String| Error {
            file: position.as_ref().map(|at| at.file.clone()),
            line: position.as_ref().and_then(|at| at.line),
            message: message.clone(),
        };
        let in_rendering = |error: Error| match error.file.as_ref().is_some_and(|file| file.ends_with("(rendered)")) {
            true => of_unit(&format!("in its rendering, {}", error.message)),
            false => error,
        };
        let errors = case.errors.iter().map(of_unit).chain(verdict.errors.into_iter().map(in_rendering));
        self.outcome.errors.extend(errors.map(|error| Error {
            message: Error::general(format!("{title}: {}", private.hide_in(&error.message))).message,
            ..error
        }));
    }

    pub fn into_outcome(self, paths: &[PathBuf], is_diff: bool, options: &Options) -> Outcome {
        let Self { mut outcome, units, compared, has_old, has_new, .. } = self;
        let place = paths.iter().map(|path| files::name(path)).collect::<Vec<_>>().join(", ");
        let holds_nothing = !has_new || !is_diff && outcome.objects == 0 && units.not_checked == 0;
        // An empty side usually means a wrong path.
        if !options.input.allow_empty && outcome.errors.is_empty() {
            if holds_nothing {
                outcome.errors.push(Error::general(format!(
                    "no Kubernetes object in {place}: if none is left, add --allow-empty"
                )));
            } else if is_diff && !has_old {
                outcome.errors.push(Error::general(
                    "no Kubernetes object in OLD: for a new repository, add --allow-empty".into(),
                ));
            }
        }
        outcome.errors.sort();
        outcome.errors.dedup();
        let compared = if is_diff { format!(" ({compared} compared with OLD)") } else { String::new() };
        Outcome { checked: count(outcome.objects, "object") + &compared, units: Some(units), ..outcome }
    }
}

/// An ApplicationSet is counted by its Applications.
fn is_counted(change: &Change<'_>, pair: Pair) -> bool {
    !change.sides(pair).any(|(estate, index)| estate.units[index].is(Kind::ApplicationSet))
}

fn is_loose(change: &Change<'_>, pair: Pair) -> bool {
    change.sides(pair).any(|(estate, index)| matches!(estate.units[index].role, Role::Manifests))
}

/// Says that a unit of Flux or Argo CD is broken as it was in OLD, or generates what is not known. The change is not to
/// blame, but the units that it defines are not known.
fn standing_fault(change: &Change<'_>, index: usize, sources_here: &BTreeSet<String>) -> Option<Gap> {
    let (estate, unit) = (&change.new, &change.new.units[index]);
    if unit.definition().is_none() || change.new_party().is_stray(index) {
        return None;
    }
    let obstacle = estate
        .known_obstacle(index)
        .map(|obstacle| with_absent_path(obstacle.clone(), estate.recipe(index), sources_here));
    let fault = match obstacle {
        // A unit that was only rendered to look for its neighbours' CRDs hides nothing.
        Some(Obstacle::Fault(message) | Obstacle::Unpulled(message))
            if estate.recipe(index).known_obstacle().is_some()
                || estate.may_define(estate.recipe(index), &Kind::ALL) =>
        {
            Some(message)
        }
        _ => estate.faults.get(&index).cloned(),
    };
    let gap = fault.map(|message| {
        (format!("it has not changed, and fails as in OLD: {message}"), "Mend it, or leave it out with --exclude.")
    });
    gap.or_else(|| unit.is(Kind::ApplicationSet).then(|| estate.recipe(index).gaps.first().cloned())?)
}

/// Adds what any unit has read from a Secret. It may have reached any other, through a ConfigMap or a definition.
fn add_secrets(estate: &Estate<'_>, private: &mut PrivateValues) {
    for unit in &estate.units {
        unit.variables
            .get()
            .iter()
            .flat_map(|variables| &variables.private)
            .for_each(|value| private.add_secret(value));
        let secrets = unit
            .recipe
            .get()
            .into_iter()
            .flat_map(|recipe| &recipe.consulted)
            .filter(|read| read.object.text("kind") == "Secret");
        for text in secrets.flat_map(|secret| data_of(&secret.object)).filter_map(|(_, text)| text) {
            text.lines().for_each(|line| private.add_secret(line.split_once(": ").map_or(line, |(_, value)| value)));
            private.add_values(&text);
        }
    }
}

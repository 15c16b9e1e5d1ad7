//! Renders both sides of an affected unit, and settles what a failure on either side means.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use write_guard_forecast::appliers::tool::Applier;
use write_guard_forecast::units::{Fields, Kind};

use super::change::Change;
use super::estate::Estate;
use super::output::{Output, Rendered};
use super::pairing::Pair;
use super::recipe::{Recipe, missing_path};
use super::unit::Role;
use crate::input::Object;
use crate::render::chart::{Chart, metadata_of};
use crate::render::{Gap, Miss, Obstacle, helm};
use crate::sides::unrendered_base;

/// A unit that is to be judged.
pub struct Case {
    pub pair: Pair,
    /// A side is `None` if it lacks the unit, or could not render it.
    pub old: Option<Arc<Output>>,
    pub new: Option<Arc<Output>>,
    /// Whether NEW is installed afresh, with no regard to OLD: as another release, or in another cluster.
    pub starts_anew: bool,
    /// What could not be checked.
    pub gaps: Vec<Gap>,
    pub errors: Vec<String>,
    /// If only a CRD of another unit has changed: the groups and kinds of the objects that this affects.
    pub only_kinds: Option<BTreeSet<[String; 2]>>,
}

impl Case {
    /// A case of which nothing is known yet.
    pub fn of(pair: Pair) -> Self {
        Self { pair, old: None, new: None, starts_anew: false, gaps: Vec::new(), errors: Vec::new(), only_kinds: None }
    }

    /// The objects of NEW that OLD does not have just so, each with its self in OLD.
    pub fn changed_objects(&self) -> Vec<(&Object, Option<&Object>)> {
        let old = self.old.iter().flat_map(|old| old.objects()).map(|object| (object.identity(), object));
        let old: BTreeMap<_, _> = old.collect();
        let new = self.new.iter().flat_map(|new| new.objects()).filter(|_| self.only_kinds.is_none());
        let paired = new.map(|object| (object, old.get(&object.identity()).copied()));
        paired.filter(|(object, old)| old.is_none_or(|old| old.json != object.json)).collect()
    }
}

impl Change<'_> {
    /// `helm` is the applier of a chart that no tool's definition names.
    pub fn case(&self, pair: Pair, helm: Option<Applier>, sources_here: &BTreeSet<String>) -> Case {
        let mut case = Case { starts_anew: self.starts_anew(pair), ..Case::of(pair) };
        let is_only_a_chart =
            |estate: &Estate<'_>, index: usize| matches!(estate.units[index].role, Role::Chart { .. });
        // A chart that leaves the repository is uninstalled nowhere.
        let old = self.old_unit(pair).filter(|(old, index)| pair.new.is_some() || !is_only_a_chart(old, *index));
        let before = old.map(|(old, index)| old.output(index).clone().and_then(readable));
        case.old = before.clone().and_then(Result::ok);
        let Some(index) = pair.new else {
            match before {
                Some(Err(Obstacle::Unknown((why, remedy)))) => {
                    case.gaps.push((format!("what its removal deletes is not known, as {why}"), remedy))
                }
                Some(Err(Obstacle::Unpulled(message))) => case.errors.push(format!("in OLD, {message}")),
                _ => {}
            }
            return case;
        };

        let is_helm = self.new.units[index].is(Kind::HelmRelease)
            || is_only_a_chart(&self.new, index) && helm.is_some_and(Applier::is_helm);
        let after = match case.old.as_ref().filter(|old| is_helm && !case.starts_anew && !old.objects().is_empty()) {
            Some(old) => self.new.render(index, self.new.variables(index), Some(old.objects())),
            None => self.new.output(index).clone(),
        };
        let recipe = self.new.recipe(index);
        case.gaps.extend(recipe.all_gaps());
        case.errors.extend(self.new.faults.get(&index).cloned());
        match after.map_err(|obstacle| with_absent_path(obstacle, recipe, sources_here)) {
            Ok(output) => case.new = Some(output),
            Err(Obstacle::Unknown(gap)) => {
                case.gaps.retain(|(part, _)| !gap.0.starts_with(part));
                case.gaps.push(gap);
            }
            Err(Obstacle::Fault(message)) if self.needs_values(index, &message) && case.old.is_none() => {
                let remedy = "It is checked with each of its ci/*-values.yaml.";
                case.gaps.push((format!("the chart does not take its default values: {message}"), remedy));
            }
            Err(Obstacle::Fault(message)) if self.new.units[index].parent.is_some() && self.is_dormant(index) => {
                case.gaps.push((
                    format!("no kustomization lists it, and it does not render: {message}"),
                    "Mend it before you list it.",
                ));
            }
            Err(Obstacle::Fault(message) | Obstacle::Unpulled(message)) => case.errors.push(message),
        }
        match before.filter(|_| case.new.is_some()) {
            None if case.new.is_some() && self.was_hidden(index) => {
                case.gaps.push(unrendered_base("the unit that defines it fails there"))
            }
            // The change may be there to leave a repository that is dead.
            Some(Err(Obstacle::Unpulled(message)))
                if recipe.published().any(|chart| message.contains(&format!("{}:", chart.repository))) =>
            {
                case.errors.push(format!("in OLD, {message}"));
            }
            Some(Err(Obstacle::Fault(message) | Obstacle::Unpulled(message) | Obstacle::Unknown((message, _)))) => {
                case.gaps.push(unrendered_base(&message))
            }
            _ => {}
        }
        if self.is_resettled(pair) {
            let problem =
                "it is checked alone, as it names another cluster or namespace than in OLD, which may be the same one";
            case.gaps.push((problem.into(), "Make that change on its own."));
        }
        if old.is_some_and(|(old, before)| old.recipe(before).is_repointed_in(recipe)) {
            let problem =
                "it asks for another revision of this repository, and is judged by the files as they are here";
            case.gaps.push((problem.into(), "Compare the two revisions, with --base."));
        }
        case
    }

    /// Whether a chart has turned down its own defaults, as one does that needs a password or a host name.
    fn needs_values(&self, index: usize, message: &str) -> bool {
        matches!(self.new.units[index].role, Role::Chart { values: None, .. }) && helm::is_deliberate(message)
    }

    fn starts_anew(&self, pair: Pair) -> bool {
        let Some(((old, before), after)) = self.old_unit(pair).zip(pair.new) else { return false };
        let Some((was, is)) = old.units[before].definition().zip(self.new.units[after].definition()) else {
            return false;
        };
        let chart_name = |recipe: &Recipe| {
            recipe.charts().next().map(|job| match &job.chart {
                Chart::Local(chart) => chart.metadata().text("name").to_owned(),
                Chart::Published(chart) => chart.name.clone(),
            })
        };
        let names = chart_name(old.recipe(before))
            .zip(chart_name(self.new.recipe(after)))
            .filter(|_| was.kind == Kind::HelmRelease);
        // A registry may keep a chart under any name, so there only the chart itself tells.
        let own_name = |estate: &Estate<'_>, index: usize| {
            let files = estate.renderer.files_of(&estate.recipe(index).charts().next()?.chart).ok()?;
            Some(metadata_of(&files).text("name").to_owned())
        };
        let is_another_chart = names.is_some_and(|(one, other)| one != other)
            && own_name(old, before).zip(own_name(&self.new, after)).is_some_and(|(one, other)| one != other);
        was.names_another_release(is) || is_another_chart || self.is_resettled(pair)
    }

    /// Whether a unit's objects may or may not go where they went. A cluster has both a name and an address.
    pub fn is_resettled(&self, pair: Pair) -> bool {
        let places: Vec<_> = self
            .sides(pair)
            .filter_map(|(estate, index)| Some((estate.units[index].definition()?, estate.namespace(index))))
            .collect();
        let &[(was, before), (is, after)] = places.as_slice() else { return false };
        let was_unknown =
            was.kind == Kind::HelmRelease && (was.target_namespace().is_empty() || is.target_namespace().is_empty());
        was.destination() != is.destination() || was_unknown && before != after
    }
}

/// A rendering of OLD that is no YAML could not be deployed either.
fn readable(output: Arc<Output>) -> Rendered {
    match output.input.errors.first() {
        Some(error) if output.is_rendered() => Err(error.clone().into()),
        _ => Ok(output),
    }
}

/// A path is missing, and not in another repository, if other paths of its source are here or were here.
pub fn with_absent_path(obstacle: Obstacle, recipe: &Recipe, sources_here: &BTreeSet<String>) -> Obstacle {
    match &recipe.absent {
        Some((source, path)) if sources_here.contains(source) => missing_path(path, Miss::Absent),
        _ => obstacle,
    }
}

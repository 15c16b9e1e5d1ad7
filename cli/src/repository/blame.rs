//! Points a diagnostic at the line that the user has changed, in place of a rendering that they never see.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use similar::{DiffTag, TextDiff};
use write_guard_forecast::units::Kind;
use write_guard_policy::settings::Settings;
use write_guard_value::path::Step;

use super::case::Case;
use super::change::Change;
use super::estate::Estate;
use super::spots::Spot;
use super::words::Words;
use crate::diagnose;
use crate::input::locate::{Excerpt, Outline, Place};
use crate::input::{Object, Origin, Source};
use crate::output::{Diagnostic, Location};
use crate::render::Gap;

/// A line is a better guess if it has the finding's value, then if it has its key, then if it is in the object's own text.
const HAS_VALUE: u8 = 4;
const HAS_KEY: u8 = 2;
const IS_OWN: u8 = 1;

/// A line of NEW that differs from OLD, or before which OLD had more.
struct Edit {
    file: PathBuf,
    source: Arc<Source>,
    line: usize,
    /// The line and what it replaces.
    text: String,
}

impl Edit {
    /// Those of some lines of a file that lie in a spot.
    fn all_in(spot: &Spot, source: &Arc<Source>, lines: &[(usize, String)]) -> Vec<Self> {
        let edit = |(line, text): &(usize, String)| Self {
            file: spot.file.clone(),
            source: Arc::clone(source),
            line: *line,
            text: text.clone(),
        };
        lines.iter().filter(|(line, _)| spot.covers(&spot.file, *line)).map(edit).collect()
    }
}

pub struct Blame<'b, 'e> {
    change: &'b Change<'e>,
    case: &'b Case,
    edits: OnceCell<Vec<Edit>>,
}

impl<'b, 'e> Blame<'b, 'e> {
    pub fn new(change: &'b Change<'e>, case: &'b Case) -> Self {
        Self { change, case, edits: OnceCell::new() }
    }

    /// For an object of NEW, which was `before` in OLD.
    pub fn of_object(&self, diagnostic: Diagnostic, object: &Object, before: Option<&Object>) -> Diagnostic {
        let is_a_file = matches!(object.source.origin, Origin::Found(_));
        let Some(index) = self.case.pair.new.filter(|_| !is_a_file) else { return diagnostic };
        let estate = &self.change.new;
        let own = estate.spot_of(index, object);
        let path = diagnostic.finding.path_in_manifest();
        let json: Value = serde_json::from_str(&object.json).unwrap_or_default();
        // A fault that OLD had too is not the doing of any changed line.
        let was_so = |before: &Object| {
            let was: Value = serde_json::from_str(&before.json).unwrap_or_default();
            was.pointer(&path.pointer()) == json.pointer(&path.pointer())
        };
        let is_changed = self.case.old.is_some() && !before.is_some_and(was_so);
        let value = json.pointer(&path.pointer()).filter(|value| !value.is_object() && !value.is_array());
        let value = value
            .map(|value| value.as_str().map_or_else(|| value.to_string(), String::from))
            .filter(|value| !value.is_empty());
        let key = path.0.iter().rev().find_map(|step| if let Step::Key(key) = step { Some(*key) } else { None });
        let score = |edit: &&Edit| {
            let words = Words::of(vec![edit.text.as_bytes().into()]);
            let is_own = own.as_ref().is_some_and(|own| own.covers(&edit.file, edit.line));
            [
                (value.as_deref().is_some_and(|value| words.has(value)), HAS_VALUE),
                (key.is_some_and(|key| words.has(key)), HAS_KEY),
                (is_own, IS_OWN),
            ]
            .iter()
            .map(|(holds, points)| u8::from(*holds) * points)
            .sum::<u8>()
        };
        let is_written = own.as_ref().is_some_and(|own| own.object.is_some());
        let is_new = self.case.old.is_none() && !is_written;
        let best = (is_changed || is_new).then(|| self.edits().iter().rev().max_by_key(score)).flatten();
        let best = best.filter(|edit| is_changed || score(edit) >= HAS_VALUE);
        let location = match (best, &own) {
            (Some(edit), Some(own)) if own.object.is_some() && own.covers(&edit.file, edit.line) => {
                at_path(own, &path.0)
            }
            (Some(edit), _) => at_line(&edit.source, Some(edit.line)),
            (None, Some(own)) => at_path(own, &path.0),
            (None, None) => return self.placed(diagnostic, self.of_unit()),
        };
        self.placed(diagnostic, Some(location))
    }

    /// For an object that NEW lacks.
    pub fn of_removal(&self, diagnostic: Diagnostic, object: &Object) -> Diagnostic {
        let Some((old, index)) = self.change.old_unit(self.case.pair) else { return diagnostic };
        let own = old.spot_of(index, object);
        let file_name =
            own.as_ref().and_then(|own| own.file.file_name()).map(|name| name.to_string_lossy().into_owned());
        let unit_names = old.lineage(index).filter_map(|index| Some(old.units[index].definition()?.name().to_owned()));
        let names: Vec<_> = [object.name.clone()].into_iter().chain(file_name).chain(unit_names).collect();
        let score = |edit: &&Edit| names.iter().filter(|name| edit.text.contains(*name)).count();
        match (self.edits().iter().rev().max_by_key(score), own) {
            (Some(edit), _) => self.placed(diagnostic, Some(at_line(&edit.source, Some(edit.line)))),
            (None, Some(own)) => self.placed(diagnostic, Some(at_path(&own, &[]))),
            (None, None) => self.placed(diagnostic, self.of_unit()),
        }
    }

    /// Says that something about the unit as a whole was not checked.
    pub fn of_gap(&self, settings: &Settings<'_>, (problem, remedy): Gap) -> Option<Diagnostic> {
        Some(Diagnostic { location: self.of_unit(), ..diagnose::whole_run(settings, (problem, remedy.into()))? })
    }

    /// Where the unit's definition names what it deploys, or else the unit's main file.
    pub fn of_unit(&self) -> Option<Location> {
        let (estate, index) = self.change.sides(self.case.pair).last()?;
        let spot = estate.spot_of_unit(index)?;
        let keys = ["spec", if estate.units[index].is(Kind::HelmRelease) { "chart" } else { "source" }];
        let mut location = at_path(&spot, &keys.map(Step::Key));
        location.place = location.place.map(|place| Place { line: place.line, ..Place::default() });
        Some(location)
    }

    /// Moves a diagnostic. It keeps its excerpt of the rendering, unless the new place has its own.
    fn placed(&self, diagnostic: Diagnostic, location: Option<Location>) -> Diagnostic {
        let Some((mut location, rendered)) = location.zip(diagnostic.location.as_ref()) else { return diagnostic };
        location.template.clone_from(&rendered.template);
        if let Some(place) = location.place.as_mut().filter(|place| place.column.is_none()) {
            place.excerpt = rendered.place.as_ref().map(|place| place.excerpt.clone()).unwrap_or_default();
        }
        Diagnostic { location: Some(location), ..diagnostic }
    }

    /// The edits in what the unit reads. If there is none, those in what the units above it read, such as a patch.
    fn edits(&self) -> &[Edit] {
        self.edits.get_or_init(|| {
            let Some(old) = &self.change.old else { return self.settings() };
            let old_lineage = self.case.pair.old.into_iter().flat_map(|index| old.lineage(index));
            let mut successors =
                old_lineage.filter_map(|index| self.change.pairs.iter().find(|pair| pair.old == Some(index))?.new);
            let nearest = self.case.pair.new.or_else(|| successors.next());
            let former: Vec<_> = self.case.pair.old.map(|index| old.spots(index)).unwrap_or_default();
            let of_unit = |index| self.edits_in(old, &former, &self.change.new.spots(index));
            nearest
                .into_iter()
                .flat_map(|index| self.change.new.lineage(index))
                .map(of_unit)
                .find(|edits| !edits.is_empty())
                .unwrap_or_default()
        })
    }

    /// Without OLD, the lines that may be to blame are those with which the unit sets its charts up.
    fn settings(&self) -> Vec<Edit> {
        let (estate, Some(index)) = (&self.change.new, self.case.pair.new) else { return Vec::new() };
        let has_values = |file: &PathBuf| estate.recipe(index).charts().any(|job| job.origins.contains(file));
        let mut edits = Vec::new();
        for spot in estate.spots(index).iter().filter(|spot| spot.object.is_some() || has_values(&spot.file)) {
            let Ok(source) = estate.checkout.source(&spot.file).map(Arc::new) else { continue };
            edits.extend(Edit::all_in(spot, &source, &changed_lines("", &source.text)));
        }
        edits
    }

    /// `former` are the spots of the unit in OLD, where a file that has moved is found by its name.
    fn edits_in(&self, old: &Estate<'_>, former: &[Spot], spots: &[Spot]) -> Vec<Edit> {
        let mut edits = Vec::new();
        let mut diffs = HashMap::<&Path, Vec<(usize, String)>>::new();
        for spot in spots.iter().filter(|spot| self.change.has_changed(&spot.file)) {
            let in_place = old.checkout.with_key(&self.change.new.checkout.key(&spot.file));
            let moved = || {
                former
                    .iter()
                    .find(|former| former.file.file_name() == spot.file.file_name())
                    .map(|former| former.file.clone())
            };
            let Ok(source) = self.change.new.checkout.source(&spot.file).map(Arc::new) else { continue };
            let before =
                || in_place.or_else(moved).and_then(|file| old.checkout.tree.text(&file).ok()).unwrap_or_default();
            let lines = diffs.entry(&spot.file).or_insert_with(|| changed_lines(&before(), &source.text));
            edits.extend(Edit::all_in(spot, &source, lines));
        }
        // Another version of a published chart is the likeliest cause. A chart's own version changes with everything.
        edits.sort_by_key(|edit| {
            let is_about = |keys: &[&str]| keys.iter().any(|key| edit.text.trim_start().starts_with(key));
            let is_aside = edit.file.extension().is_some_and(|end| end == "md")
                || is_about(&["#", "interval:", "retryInterval:", "timeout:"]);
            (is_aside, edit.file.ends_with("Chart.yaml"), !is_about(&["version:", "targetRevision:"]))
        });
        edits
    }
}

/// Returns the lines of `new` that differ, counted from 1. Lines that are only removed go with the line after them.
fn changed_lines(old: &str, new: &str) -> Vec<(usize, String)> {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    let mut lines = Vec::new();
    for (tag, removed, added) in diff.ops().iter().map(similar::DiffOp::as_tag_tuple) {
        match tag {
            DiffTag::Equal => {}
            DiffTag::Delete => lines.push((new.len().min(added.start + 1).max(1), old[removed].join("\n"))),
            _ => lines.extend(added.map(|index| (index + 1, new[index].to_owned()))),
        }
    }
    lines
}

fn at_line(source: &Arc<Source>, line: Option<usize>) -> Location {
    Location {
        source: Arc::clone(source),
        template: None,
        is_in_repository: true,
        place: line.map(|line| Place { line, ..Place::default() }),
    }
}

/// The place of a path in an object as it is written. Any other spot is pointed at as a whole.
fn at_path(spot: &Spot, steps: &[Step<'_>]) -> Location {
    let Some(object) = &spot.object else { return at_line(&spot.source(), None) };
    let place = Outline::around(object).find(object, steps, Excerpt::Key);
    Location { source: Arc::clone(&object.source), template: None, is_in_repository: true, place: Some(place) }
}

//! `lossy-crd` and `breaking-crd` for a CRD whose objects are at hand. They decide what is a finding.

use std::collections::HashMap;

use crate::review::findings::{Detail, Finding, Report};
use crate::review::rule::{NOT_CHECKED, Rule};
use crate::review::rules::{breaking_crd, lossy_crd};
use crate::review::settings::Settings;
use crate::server::crd::Edge;
use crate::server::crd_changes::{Change, Effect, Field, Upgrade, harms};
use crate::server::write::Write;
use crate::value::json::{Arena, Json};

/// Objects that share one arena, and so one copy of the CRDs.
const BATCH: usize = 512;
const NAMES_SHOWN: usize = 5;

/// An old object of a CRD's kind.
pub struct Instance<'j> {
    /// The object, as JSON.
    pub json: &'j str,
    /// The manifest that is deployed over it.
    pub successor: Option<&'j str>,
    /// It is stored and no part of the deployment, so whoever gave it has listed the kind's objects.
    pub is_bystander: bool,
}

/// The findings of both rules for the update of a CRD.
///
/// Any object can show that a change does harm. That it does none takes all of them: `is_complete`, or a listing.
pub fn with_stored<'a>(
    arena: &'a Arena,
    write: &Write<'a>,
    settings: &Settings<'a>,
    objects: &[Instance<'_>],
    is_complete: bool,
) -> Vec<Finding<'a>> {
    let Some(upgrade) = Upgrade::of(write) else { return Vec::new() };
    let lossy = upgrade.prunings().into_iter().map(|change| Entry::new(&lossy_crd::RULE, change));
    let breaking = upgrade.breaks(arena, true).into_iter().map(|change| Entry::new(&breaking_crd::RULE, change));
    let mut tally = Tally { arena, entries: lossy.chain(breaking).collect(), known: HashMap::new() };
    let is_decisive = is_complete || objects.iter().any(|object| object.is_bystander);

    let [old, new] = [upgrade.old, upgrade.new].map(Json::to_value);
    for batch in objects.chunks(BATCH) {
        let scratch = Arena::default();
        let upgrade = Upgrade { old: scratch.copy(&old), new: scratch.copy(&new) };
        let read = |json: &str| scratch.read(scratch.text(json)).unwrap_or_default();
        for Instance { json, successor, .. } in batch {
            let (object, successor) = (read(json), successor.map(read).unwrap_or_default());
            tally.count(object, &harms(&scratch, upgrade, settings.versions, object, successor));
        }
    }

    let mut report = Report::new(settings, write, write.kind, Detail::EVERYTHING);
    for entry in tally.entries.iter().filter(|entry| !tally.is_superseded(entry)) {
        let depends_on_objects = !matches!(entry.change.effect, Effect::Hole | Effect::PossibleHole | Effect::Refused);
        let (is_note, suffix) = match entry.count {
            0 if depends_on_objects && is_decisive => (true, "; no stored object is affected now".into()),
            0 => (!entry.change.effect.is_certain(), String::new()),
            _ => (false, entry.affected()),
        };
        report.add_for_crd(entry.rule, upgrade, &entry.change, is_note, &suffix);
    }
    report.findings
}

struct Entry<'a> {
    rule: &'static Rule,
    change: Change<'a>,
    /// Of the objects that it affects.
    count: usize,
    first_names: Vec<String>,
}

impl<'a> Entry<'a> {
    fn new(rule: &'static Rule, change: Change<'a>) -> Self {
        Self { rule, change, count: 0, first_names: Vec::new() }
    }

    fn affected(&self) -> String {
        match self.count - self.first_names.len() {
            0 => format!("; this affects {}", self.first_names.join(", ")),
            more => format!("; this affects {} and {more} more", self.first_names.join(", ")),
        }
    }
}

struct Tally<'a> {
    arena: &'a Arena,
    entries: Vec<Entry<'a>>,
    /// The entry for each harm that has been met, by its words.
    known: HashMap<String, Option<usize>>,
}

fn edges<'c, 'a>(change: &'c Change<'a>) -> &'c [Edge<'a>] {
    change.field.as_ref().map_or(&[], |field| &field.0)
}

impl<'a> Tally<'a> {
    fn count(&mut self, object: Json<'_>, harms: &[Change<'_>]) {
        let metadata = object.get("metadata");
        let mut indexes: Vec<_> = harms.iter().filter_map(|harm| self.entry_for(harm)).collect();
        indexes.sort_unstable();
        indexes.dedup();
        for index in indexes {
            let Some(entry) = self.entries.get_mut(index) else { continue };
            entry.count += 1;
            if entry.first_names.len() < NAMES_SHOWN {
                let name = format!("{}/{}", metadata.get("namespace").text(), metadata.get("name").text());
                entry.first_names.push(name.trim_start_matches('/').into());
            }
        }
    }

    fn entry_for(&mut self, harm: &Change<'_>) -> Option<usize> {
        if let Some(known) = self.known.get(&harm.to_string()) {
            return *known;
        }
        let words = harm.to_string();
        let harm = self.kept(harm);
        let explains = |change: &Change<'a>| match (harm.effect, change.effect) {
            _ if change.version != harm.version => false,
            (Effect::Lost, Effect::Pruned | Effect::Lost) => edges(&harm).starts_with(edges(change)),
            (Effect::Unserved, Effect::Unserved) => true,
            _ => change.problem == harm.problem && change.field == harm.field,
        };
        let causes = self.entries.iter().enumerate().filter(|(_, entry)| explains(&entry.change));
        let index = causes.max_by_key(|(_, entry)| edges(&entry.change).len()).map(|cause| cause.0).or_else(|| {
            // A stored version that is removed has no entry here.
            (harm.effect != Effect::Unserved).then(|| {
                let rule = if harm.effect == Effect::Unknown { &NOT_CHECKED } else { &breaking_crd::RULE };
                self.entries.push(Entry::new(rule, harm.clone()));
                self.entries.len() - 1
            })
        });
        self.known.insert(words, index);
        index
    }

    /// A copy that outlives its batch.
    fn kept(&self, harm: &Change<'_>) -> Change<'a> {
        let edge = |edge: &Edge<'_>| match edge {
            Edge::Property(name) => Edge::Property(self.arena.text(name)),
            Edge::Values => Edge::Values,
            Edge::Items => Edge::Items,
        };
        let field = harm.field.as_ref().map(|field| Field(field.0.iter().map(edge).collect()));
        Change {
            version: self.arena.text(harm.version),
            field,
            effect: harm.effect,
            problem: harm.problem.clone(),
            remedy: harm.remedy,
        }
    }

    /// Whether an object has shown what this risk, or one around it, comes to.
    fn is_superseded(&self, risk: &Entry<'a>) -> bool {
        let shows_it = |entry: &Entry<'a>| {
            entry.count > 0
                && entry.change.version == risk.change.version
                && edges(&entry.change).starts_with(edges(&risk.change))
        };
        risk.change.effect == Effect::Risk
            && risk.count == 0
            && risk.change.field.is_some()
            && self.entries.iter().any(shows_it)
    }
}

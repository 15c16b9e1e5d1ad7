//! `lossy-crd` and `breaking-crd` in a deployment. If objects of the CRD's kind are given, a change is graded by its
//! effect on them.

use std::collections::HashMap;

use write_guard_policy::crd_report::{self, certainty_of, words_for};
use write_guard_policy::finding::Certainty;
use write_guard_policy::report::Report;
use write_guard_policy::rule::{NOT_CHECKED, Rule};
use write_guard_policy::rules::{breaking_crd, lossy_crd};
use write_guard_server::crd::Edge;
use write_guard_server::crd_changes::{Change, CrdUpgrade, Effect, Field};
use write_guard_server::write::Write;
use write_guard_value::json::{Arena, Json};

use crate::appliers::plan::Upgrade;
use crate::crd_harms::harms;
use crate::deployment::{Deployment, Instance};

/// Objects are checked in batches of this size. Each batch has one arena, with one copy of the CRDs.
const BATCH: usize = 512;
const NAMES_SHOWN: usize = 5;

/// Reports the places where a new CRD prunes whatever is written.
pub fn report_holes<'a>(report: &mut Report<'_, 'a>, create: &Write<'a>) {
    let Some(crd) = CrdUpgrade::of(create).filter(|_| report.is_on(&lossy_crd::RULE)) else { return };
    for change in &crd.prunings() {
        crd_report::add(report, &lossy_crd::RULE, crd, change, certainty_of(change), || words_for(change));
    }
}

/// Reports for both rules, if the write is the update of a CRD.
pub fn report_update<'a>(
    report: &mut Report<'_, 'a>,
    arena: &'a Arena,
    deployment: &Deployment<'a>,
    sides: &Upgrade<'a>,
    write: &Write<'a>,
) {
    let Some(mut crd) = CrdUpgrade::of(write) else { return };
    // A manifest that lacks a conversion may yet get one from a patch, so the default does not count.
    for (merged, manifest) in [(&mut crd.old, sides.old.object), (&mut crd.new, sides.new.object)] {
        if !sides.old.is_stored && !manifest.at("spec.conversion").is_set() {
            *merged = arena.with_at(*merged, "spec.conversion", Json::Null);
        }
    }
    let lossy = crd.prunings().into_iter().map(|change| Impact::new(&lossy_crd::RULE, change));
    let breaking = crd.breaks(arena).into_iter().map(|change| Impact::new(&breaking_crd::RULE, change));
    let mut tally = Tally { arena, impacts: lossy.chain(breaking).collect(), known: HashMap::new() };

    let objects = deployment.objects_of(crd.old.at("spec.group").text(), crd.old.at("spec.names.kind").text());
    let [old, new] = [crd.old, crd.new].map(Json::to_value);
    for batch in objects.chunks(BATCH) {
        let scratch = Arena::default();
        let copy = CrdUpgrade { old: scratch.copy(&old), new: scratch.copy(&new), origin: crd.origin };
        let read = |json: &str| scratch.read(scratch.text(json)).unwrap_or_default();
        for Instance { json, successor, .. } in batch {
            let object = read(json);
            let successor = successor.map(read).unwrap_or_default();
            tally.count(object, &harms(&scratch, copy, deployment.inputs.settings.versions, object, successor));
        }
    }

    // One object can prove that a change does harm, but it takes all of them to prove that it does none.
    let has_all_objects = deployment.inputs.is_complete || objects.iter().any(|object| object.is_bystander);
    for impact in tally.impacts.iter().filter(|impact| !tally.is_superseded(impact)) {
        let change = &impact.change;
        let depends_on_objects =
            !matches!(change.effect, Effect::EmptySchema | Effect::PossiblyEmptySchema | Effect::Refused);
        let (certainty, extent) = match impact.count {
            0 if depends_on_objects && has_all_objects => {
                (Certainty::Possible, "; no stored object is affected now".into())
            }
            0 => (certainty_of(change), String::new()),
            _ => (Certainty::Certain, impact.affected()),
        };
        crd_report::add(report, impact.rule, crd, change, certainty, || {
            (format!("{change}{extent}"), change.remedy.into())
        });
    }
}

/// One change to a CRD, and the stored objects that it affects.
struct Impact<'a> {
    rule: &'static Rule,
    change: Change<'a>,
    /// The number of objects that the change affects.
    count: usize,
    first_names: Vec<String>,
}

impl<'a> Impact<'a> {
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

/// Counts the objects that each change affects.
struct Tally<'a> {
    arena: &'a Arena,
    impacts: Vec<Impact<'a>>,
    /// Caches the index in `impacts` for each harm, by the harm's message.
    known: HashMap<String, Option<usize>>,
}

fn edges<'c, 'a>(change: &'c Change<'a>) -> &'c [Edge<'a>] {
    change.field.as_ref().map_or(&[], |field| &field.0)
}

/// Whether one change is at or below the field of another. A member may have a name in one schema, and be one of a map's
/// values in the other.
fn lies_within<'a>(inner: &Change<'a>, outer: &Change<'a>) -> bool {
    let is_same = |pair: (&Edge<'a>, &Edge<'a>)| {
        matches!(pair, (Edge::Property(_), Edge::Values) | (Edge::Values, Edge::Property(_))) || pair.0 == pair.1
    };
    edges(inner).len() >= edges(outer).len() && edges(inner).iter().zip(edges(outer)).all(is_same)
}

impl<'a> Tally<'a> {
    fn count(&mut self, object: Json<'_>, harms: &[Change<'_>]) {
        let metadata = object.get("metadata");
        let mut indexes: Vec<_> = harms.iter().filter_map(|harm| self.impact_of(harm)).collect();
        indexes.sort_unstable();
        indexes.dedup();
        for index in indexes {
            let Some(impact) = self.impacts.get_mut(index) else { continue };
            impact.count += 1;
            if impact.first_names.len() < NAMES_SHOWN {
                let name = format!("{}/{}", metadata.get("namespace").text(), metadata.get("name").text());
                impact.first_names.push(name.trim_start_matches('/').into());
            }
        }
    }

    /// Returns the index of the most specific change that explains a harm. If none does, the harm is added as a new
    /// one.
    fn impact_of(&mut self, harm: &Change<'_>) -> Option<usize> {
        let words = harm.to_string();
        if let Some(known) = self.known.get(&words) {
            return *known;
        }
        let harm = self.copy_of(harm);
        let explains = |change: &Change<'a>| match (harm.effect, change.effect) {
            _ if change.version != harm.version => false,
            (Effect::Lost, Effect::Pruned | Effect::Lost) => lies_within(&harm, change),
            (Effect::Unserved, Effect::Unserved) => true,
            _ => change.problem == harm.problem && change.field == harm.field,
        };
        let causes = self.impacts.iter().enumerate().filter(|(_, impact)| explains(&impact.change));
        let index =
            causes.max_by_key(|(_, impact)| edges(&impact.change).len()).map(|(index, _)| index).or_else(|| {
                // The removal of a stored version is not listed as an impact.
                (harm.effect != Effect::Unserved).then(|| {
                    let rule = if harm.effect == Effect::Unknown { &NOT_CHECKED } else { &breaking_crd::RULE };
                    self.impacts.push(Impact::new(rule, harm.clone()));
                    self.impacts.len() - 1
                })
            });
        self.known.insert(words, index);
        index
    }

    /// Copies a harm out of its batch's arena, so that it outlives the batch.
    fn copy_of(&self, harm: &Change<'_>) -> Change<'a> {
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

    /// Whether a possible harm need not be reported, because an object has shown a real one at or below its field.
    fn is_superseded(&self, risk: &Impact<'a>) -> bool {
        let shows_it = |impact: &Impact<'a>| {
            impact.count > 0
                && impact.change.version == risk.change.version
                && lies_within(&impact.change, &risk.change)
        };
        risk.change.effect == Effect::Risk
            && risk.count == 0
            && risk.change.field.is_some()
            && self.impacts.iter().any(shows_it)
    }
}
